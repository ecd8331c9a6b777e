//! Whole responses as dicts, over a table that is looked up.

use std::sync::Arc;

use hognose::{Dialect, Limits, Options, Request, Response, Value};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

use crate::convert;
use crate::echo::{Copier, ENTRY_BYTES, merged};
use crate::lazy::Lazy;
use crate::reader::{Converter, Reader, TOO_LONG, refusal};
use crate::running::{self, OrRaise, raised_by_data};
use crate::shape::{Form, Record};
use crate::variables::{self, Variables};

/// The most that SmartTavern's functions spend on a copy of the table for each text. Past it, the texts share one copy.
const MOST_BATCH_BYTES: usize = 16 << 20;

/// How a request is to be answered.
#[derive(Clone, Copy, Default)]
pub struct Manner {
    /// Whether the response's tables hold the caller's own objects, and not copies.
    pub shares: bool,
    pub is_partial: bool,
    /// In place of the engine's.
    pub dialect: Option<Dialect>,
}

/// The caller's table, as a response will show it.
struct Table<'py> {
    initial: Bound<'py, PyDict>,
    lookup: Arc<Lazy>,
    /// Whether the tables of the response may hold the same containers.
    shares: bool,
    /// How much more memory they may take.
    room: usize,
}

impl<'py> Table<'py> {
    /// `None` if the table must be converted whole.
    fn new(
        given: &Bound<'py, PyAny>,
        default: &Converter,
        count: usize,
        manner: Manner,
        limits: &Limits,
    ) -> hognose::Result<Option<Self>> {
        let py = given.py();
        let given = match given.cast_exact::<Variables>() {
            Ok(table) if manner.shares => {
                &convert::object(py, table.get().0.as_value()).map_err(|raised| raised_by_data(py, raised))?
            }
            _ => given,
        };
        let Some(lookup) = Lazy::new(given, default)?.map(Arc::new) else { return Ok(None) };
        let mut copier = Copier::new(py, Some(default));
        let initial = copier.table(&lookup.record(py).map_err(|raised| raised_by_data(py, raised))?, !manner.shares)?;
        if copier.characters > limits.request_bytes {
            return Err(refusal(TOO_LONG));
        }
        let further_bytes = copier.bytes.saturating_mul(2 * count.saturating_sub(1));
        let shares = manner.shares || manner.is_partial && further_bytes > MOST_BATCH_BYTES.min(limits.memory_bytes);
        Ok((shares || further_bytes <= limits.memory_bytes).then_some(Self {
            lookup,
            initial,
            shares,
            room: limits.memory_bytes,
        }))
    }

    fn copy(&self) -> PyResult<Bound<'py, PyDict>> {
        let py = self.initial.py();
        Copier::new(py, None).table(&Record::Dict(self.initial.clone()), !self.shares).or_raise(py)
    }

    fn after(&self, written: &Value, deleted: &[String]) -> PyResult<Bound<'py, PyDict>> {
        let table = self.copy()?;
        for name in deleted {
            if table.contains(name)? {
                table.del_item(name)?;
            }
        }
        for (name, value) in written.entries().into_iter().flatten() {
            let object = match table.get_item(name)?.zip(self.lookup.as_read(name)) {
                Some((original, before)) => merged(&original, &before, &value)?,
                None => convert::object(table.py(), &value)?,
            };
            table.set_item(name, object)?;
        }
        Ok(table)
    }

    /// `shown` is what the engine has for the tables, in which `final` holds only what was written.
    fn pair(&self, shown: &Value, response: &Response) -> PyResult<Bound<'py, PyDict>> {
        pair(&self.initial, &self.after(&written(shown), &response.deleted(0))?)
    }

    /// A pair for each text. `None` if they would take more than the memory limit.
    fn pairs(&mut self, shown: &Value, response: &Response) -> PyResult<Option<Bound<'py, PyList>>> {
        let (pairs, unchanged) = (PyList::empty(self.initial.py()), self.initial.copy()?);
        for (at, shown) in shown.items().into_iter().flatten().enumerate() {
            let (written, deleted) = (written(&shown), response.deleted(at));
            let initial = if self.shares { self.initial.clone() } else { self.copy()? };
            if self.shares && deleted.is_empty() && written.keys().is_none_or(|keys| keys.len() == 0) {
                pairs.append(pair(&initial, &unchanged)?)?;
                continue;
            }
            let Some(room) = self.room.checked_sub(if at > 0 { initial.len() * ENTRY_BYTES } else { 0 }) else {
                return Ok(None);
            };
            self.room = room;
            pairs.append(pair(&initial, &self.after(&written, &deleted)?)?)?;
        }
        Ok(Some(pairs))
    }

    /// `asked` is the request, as an object and as it was read.
    fn answer(
        mut self,
        response: &Response,
        asked: Option<(&Bound<'py, PyDict>, &Value)>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = self.initial.py();
        let (answer, whole) = (PyDict::new(py), response.to_value());
        for (field, value) in whole.entries().into_iter().flatten() {
            match field {
                "variables" => answer.set_item(intern!(py, "variables"), self.pair(&value, response)?)?,
                "variables_list" => match self.pairs(&value, response)? {
                    Some(pairs) => answer.set_item(field, pairs)?,
                    None => answer.set_item("error", TOO_MANY_TABLES)?,
                },
                "text" | "texts" | "messages" => answer.set_item(field, output(py, field, &value, asked)?)?,
                _ => answer.set_item(field, convert::object(py, &value)?)?,
            }
        }
        Ok(answer.into_any())
    }
}

const TOO_MANY_TABLES: &str = "LimitError: each text that writes reports a copy of the variables, and those are past \
    the memory limit; raise it with Engine(memory_bytes=...)";

fn written(tables: &Value) -> Value {
    tables.get("final").unwrap_or_else(Value::null)
}

fn pair<'py>(initial: &Bound<'py, PyDict>, last: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyDict>> {
    let (py, pair) = (initial.py(), PyDict::new(initial.py()));
    pair.set_item(intern!(py, "initial"), initial)?;
    pair.set_item(intern!(py, "final"), last).map(|()| pair)
}

/// What was rendered, in which a text that came out as it went in is the caller's own string.
fn output<'py>(
    py: Python<'py>,
    field: &str,
    rendered: &Value,
    asked: Option<(&Bound<'py, PyDict>, &Value)>,
) -> PyResult<Bound<'py, PyAny>> {
    let typed = asked.and_then(|(request, read)| Some((request.get_item(field).ok()??, read.get(field)?)));
    match typed.filter(|(original, _)| !original.is_instance_of::<PyTuple>()) {
        Some((original, before)) => {
            merged(&Copier::new(py, Some(&None)).copy(&original, 0).or_raise(py)?, &before, rendered)
        }
        None => convert::object(py, rendered),
    }
}

/// The response of a compiled program or template.
pub fn run<'py>(
    py: Python<'py>,
    given: Option<&Bound<'py, PyAny>>,
    default: &Converter,
    options: Options,
    work: impl Fn(&hognose::Variables, &Options) -> Response + Sync,
) -> PyResult<Bound<'py, PyAny>> {
    let no_limits = Limits::new().request_bytes(usize::MAX);
    let table = given.map(|given| Table::new(given, default, 1, Manner::default(), &no_limits));
    match table.transpose().or_raise(py)?.flatten() {
        Some(table) => {
            let options = options.lookup(Arc::<Lazy>::clone(&table.lookup));
            table.answer(&running::response(py, || work(&variables::NONE, &options))?, None)
        }
        None => {
            let variables = variables::table(given, default)?;
            whole(py, || work(&variables, &options))
        }
    }
}

/// A response that holds its own tables.
pub fn whole<'py>(py: Python<'py>, work: impl Fn() -> Response + Sync) -> PyResult<Bound<'py, PyAny>> {
    convert::object(py, &running::response(py, work)?.to_value())
}

/// The response to a request of any kind.
pub fn request<'py>(
    engine: &hognose::Engine,
    default: &Converter,
    request: &Bound<'py, PyAny>,
    manner: Manner,
) -> PyResult<Bound<'py, PyAny>> {
    let py = request.py();
    let mut options = Options::new();
    if manner.is_partial {
        options = options.partial(true);
    }
    if let Some(dialect) = manner.dialect {
        options = options.dialect(dialect);
    }
    let (rest, given) = match taken_apart(request) {
        Ok(parts) => parts,
        Err(error) => return refused(engine, error, request),
    };
    let value = match Reader::new(2).within(engine.limits().request_bytes).read(&rest) {
        Ok(value) => value,
        Err(error) => return refused(engine, error, request),
    };
    let parsed = Request::from_value(&value);
    let has = |name| value.get(name).filter(|field| !field.is_null());
    let count = has("texts").and_then(|texts| Some(texts.items()?.len())).unwrap_or(1);
    let no_variables = PyDict::new(py).into_any();
    // A prompt reads some variables before any macro does, and a chat file brings its own.
    let table = match has("preset") {
        None => Table::new(given.as_ref().unwrap_or(&no_variables), default, count, manner, &engine.limits()),
        Some(_) => Ok(None),
    };
    let parsed = match (table, &given) {
        (Ok(Some(table)), _) => {
            let parsed = parsed.options(options.lookup(Arc::<Lazy>::clone(&table.lookup)));
            let response = running::response(py, || engine.respond(&parsed))?;
            return table.answer(&response, rest.cast_exact().ok().map(|rest| (rest, &value)));
        }
        (Ok(None), None) => Ok(parsed),
        (Ok(None), Some(given)) if let Ok(table) = given.cast_exact::<Variables>() => {
            Ok(parsed.variables(&table.get().0))
        }
        (Ok(None), Some(given)) => {
            let reader = Reader::new(1).for_code(default).patient().within(engine.limits().request_bytes);
            reader.read_table(given).map(|table| parsed.variables(&table))
        }
        (Err(error), _) => Err(error),
    };
    match parsed.map(|parsed| parsed.options(options)) {
        Ok(parsed) => whole(py, || engine.respond(&parsed)),
        Err(error) => refused(engine, error, request),
    }
}

/// The response to a request that cannot be read.
fn refused<'py>(
    engine: &hognose::Engine,
    error: hognose::Error,
    request: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let failure = Request::from(running::unless_interrupted(error)?);
    let response = whole(request.py(), || engine.respond(&failure))?;
    if let Some(id) = request.cast::<PyDict>().ok().map(|request| request.get_item("id")).transpose()?.flatten() {
        response.set_item("id", id)?;
    }
    Ok(response)
}

/// A request without its variables, and those.
fn taken_apart<'py>(request: &Bound<'py, PyAny>) -> hognose::Result<(Bound<'py, PyAny>, Option<Bound<'py, PyAny>>)> {
    let py = request.py();
    let Form::Record(record) = Form::of(request, None).map_err(|raised| raised_by_data(py, raised))? else {
        return Ok((request.clone(), None));
    };
    let rest = Copier::new(py, None).table(&record, false)?;
    let name = intern!(py, "variables");
    let given = rest.get_item(name).and_then(|given| rest.set_item(name, py.None()).map(|()| given));
    Ok((rest.into_any(), given.map_err(|raised| raised_by_data(py, raised))?.filter(|given| !given.is_none())))
}
