//! Whole responses as dicts, over a table that is looked up.

use std::sync::Arc;

use hognose::{Dialect, Limits, Options, Request, Response, Value};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::convert;
use crate::echo::{Copier, ENTRY_BYTES, merged};
use crate::lazy::Lazy;
use crate::reader::Reader;
use crate::running;
use crate::shape::Record;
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
    /// `None` if the table must be converted whole, which also says what is wrong with it.
    fn new(given: &Bound<'py, PyAny>, count: usize, manner: Manner, limits: &Limits) -> Option<Self> {
        let py = given.py();
        let mut initial = match given.cast_exact::<Variables>() {
            Ok(table) if manner.shares => convert::object(py, table.get().0.as_value()).ok()?.cast_into().ok()?,
            Ok(_) => return None,
            Err(_) => Record::of(given)?.to_dict(py).ok()?,
        };
        let mut shares = manner.shares;
        if !shares {
            let mut copier = Copier::default();
            initial = copier.table(initial).filter(|_| copier.characters <= limits.request_bytes)?;
            let further_bytes = copier.bytes.saturating_mul(2 * count.saturating_sub(1));
            shares = manner.is_partial && further_bytes > MOST_BATCH_BYTES.min(limits.memory_bytes);
            if !shares && further_bytes > limits.memory_bytes {
                return None;
            }
        }
        Some(Self { lookup: Lazy::new(&initial), initial, shares, room: limits.memory_bytes })
    }

    fn copy(&self) -> PyResult<Bound<'py, PyDict>> {
        let shallow = self.initial.copy()?;
        Ok(if self.shares { shallow } else { Copier::default().table(shallow.clone()).unwrap_or(shallow) })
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
    let typed = asked.and_then(|(request, read)| {
        Some((Copier::default().copy(&request.get_item(field).ok()??, 0)?, read.get(field)?))
    });
    match typed {
        Some((original, before)) => merged(&original, &before, rendered),
        None => convert::object(py, rendered),
    }
}

/// The response of a compiled program or template.
pub fn run<'py>(
    py: Python<'py>,
    given: Option<&Bound<'py, PyAny>>,
    options: Options,
    work: impl Fn(&hognose::Variables, &Options) -> Response + Sync,
) -> PyResult<Bound<'py, PyAny>> {
    let no_limits = Limits::new().request_bytes(usize::MAX);
    match given.and_then(|given| Table::new(given, 1, Manner::default(), &no_limits)) {
        Some(table) => {
            let options = options.lookup(Arc::<Lazy>::clone(&table.lookup));
            table.answer(&running::response(py, || work(&variables::NONE, &options))?, None)
        }
        None => {
            let variables = variables::table(given)?;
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
    request: &Bound<'py, PyAny>,
    manner: Manner,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, limits) = (request.py(), engine.limits());
    let read = |request: &Bound<'py, PyAny>| Reader::new(2).within(limits.request_bytes).read(request);
    let mut options = Options::new();
    if manner.is_partial {
        options = options.partial(true);
    }
    if let Some(dialect) = manner.dialect {
        options = options.dialect(dialect);
    }
    if let Some((rest, table)) = taken_apart(request, manner, &limits)
        && let Ok(value) = read(&rest)
    {
        let lookup = Arc::<Lazy>::clone(&table.lookup);
        let parsed = Request::from_value(&value).options(options.lookup(lookup));
        return table.answer(&running::response(py, || engine.respond(&parsed))?, Some((&rest, &value)));
    }
    let value = read(request);
    let parsed = value.as_ref().map_or_else(|error| error.clone().into(), Request::from_value).options(options);
    let response = whole(py, || engine.respond(&parsed))?;
    if let (Err(_), Ok(id)) = (value, request.get_item("id")) {
        response.set_item("id", id)?;
    }
    Ok(response)
}

/// A request without its variables, and those.
fn taken_apart<'py>(
    request: &Bound<'py, PyAny>,
    manner: Manner,
    limits: &Limits,
) -> Option<(Bound<'py, PyDict>, Table<'py>)> {
    let py = request.py();
    let rest = request.cast_exact::<PyDict>().ok()?.copy().ok()?;
    let field = |name| rest.get_item(name).ok().flatten().filter(|value| !value.is_none());
    // A prompt reads some variables before any macro does, and a chat file brings its own.
    if field(intern!(py, "preset")).is_some() {
        return None;
    }
    let count = field(intern!(py, "texts")).and_then(|texts| texts.len().ok()).unwrap_or(1);
    let given = field(intern!(py, "variables")).unwrap_or_else(|| PyDict::new(py).into_any());
    let table = Table::new(&given, count, manner, limits)?;
    rest.set_item(intern!(py, "variables"), py.None()).ok()?;
    Some((rest, table))
}
