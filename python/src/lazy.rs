//! A caller's own table, whose variables are converted when a run first reads them.
//!
//! A run reads it in the same way with the GIL and without. It only keeps more when it is without, because each trip back
//! may wait for other threads.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hognose::{Lookup, Options, PathStep, Peek, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyString};

use crate::convert::{self, Given};
use crate::reader::{Converter, Reader, refusal};
use crate::running::{self, OrRaise, raised_by_data};
use crate::shape::{Form, Member, Record};
use crate::variables::{self, Variables};
use crate::{keys, shape};

/// A longer text is converted once and kept, where a shorter one is converted at each read.
const SHORT_CHARACTERS: usize = 128;
/// How much text one variable may hold, where no limit on requests holds.
const MOST_BYTES: usize = i32::MAX as usize;
/// A larger dict that lacks a key is converted, and not looked through for a key that would read as that one.
const FEW_KEYS: usize = 64;
/// After waiting this long for the GIL, a run takes all the numbers and short texts of a plain dict in one trip.
const PATIENCE: Duration = Duration::from_millis(20);
const KEPT_ANSWERS: usize = 100_000;

pub struct Lazy {
    /// What reads as a [`Record`].
    table: Py<PyAny>,
    default: Converter,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    variables: BTreeMap<String, hognose::Result<Option<Value>>>,
    digits: usize,
    /// By their paths.
    answers: BTreeMap<String, Answer>,
    waited: Duration,
}

/// What is at a path.
#[derive(Clone)]
enum Answer {
    Missing,
    Small(hognose::Result<Value>),
    /// Only the whole variable can tell.
    Open,
}

/// Where a path leads.
enum Found<'py> {
    Missing,
    Here(Bound<'py, PyAny>, Form<'py>),
    Open,
}

/// Does `work` with the table in a `variables` argument, which is looked up if it is the caller's own.
#[inline]
pub fn with_table<T>(
    given: Given,
    default: &Converter,
    options: Options,
    work: impl FnOnce(&hognose::Variables, &Options) -> PyResult<T>,
) -> PyResult<T> {
    match given.map(|table| Lazy::new(table, default).or_raise(table.py())).transpose()?.flatten() {
        Some(lazy) => work(&variables::NONE, &options.lookup(Arc::new(lazy))),
        None => work(&*variables::table(given, default)?, &options),
    }
}

impl Lazy {
    /// `None` if `table` does not read as a dict, or has been converted already.
    #[inline]
    pub fn new(table: &Bound<'_, PyAny>, default: &Converter) -> hognose::Result<Option<Self>> {
        let py = table.py();
        let record = if table.is_exact_instance_of::<PyDict>() {
            Some(table.clone())
        } else if table.is_exact_instance_of::<Variables>() {
            None
        } else {
            shape::as_table(table, default.as_deref()).map_err(|raised| raised_by_data(py, raised))?
        };
        Ok(record.map(|table| Self { table: table.unbind(), default: default.clone(), known: Mutex::default() }))
    }

    #[inline(always)]
    pub fn table(&self) -> &Py<PyAny> {
        &self.table
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline(always)]
    pub fn record<'py>(&self, py: Python<'py>) -> PyResult<Record<'py>> {
        match Form::of(self.table.bind(py), None)? {
            Form::Record(record) => Ok(record),
            _ => Ok(Record::Dict(PyDict::new(py))),
        }
    }

    /// What a run was given for this variable, if it took all of it.
    pub fn as_read(&self, name: &str) -> Option<Value> {
        self.known().variables.get(name)?.clone().ok()?
    }

    fn convert(&self, py: Python<'_>, name: &str, digits: &mut usize) -> hognose::Result<Option<Value>> {
        let reader = Reader::of_variable(name).for_code(&self.default).patient().within(MOST_BYTES);
        match self.record(py).and_then(|record| record.get(&keys::string(py, name), None)) {
            Ok(member) => member.map(|member| reader.read_among(&member, digits)).transpose(),
            Err(raised) => Err(reader.placed(&raised_by_data(py, raised))),
        }
    }

    /// Follows the path as far as it can without converting anything.
    #[inline(always)]
    fn find<'py>(&self, py: Python<'py>, read: &Peek<'_, '_, '_>) -> PyResult<Found<'py>> {
        let Some(mut member) = self.record(py)?.get(&keys::string(py, read.name()), None)? else {
            return Ok(Found::Missing);
        };
        for step in read.steps() {
            let declared = member.declared.as_ref();
            let item =
                |object: Option<Bound<'py, PyAny>>| object.map(|object| Member { object, declared: declared.cloned() });
            let found = match (Form::of(&member.object, declared)?, step) {
                (Form::Record(record), step) => {
                    let key = match step {
                        PathStep::Key(name) => keys::string(py, name).into_any(),
                        PathStep::Index(number) if !matches!(record, Record::Mapping(_)) => {
                            number.into_bound_py_any(py)?
                        }
                        _ => return Ok(Found::Open),
                    };
                    match record.get(&key, declared)? {
                        None if !has_plain_keys(&record) => return Ok(Found::Open),
                        found => found,
                    }
                }
                (Form::List(list), PathStep::Index(index)) => {
                    item(position(index, list.len()).map(|at| list.get_item(at)).transpose()?)
                }
                _ => return Ok(Found::Open),
            };
            let Some(found) = found else { return Ok(Found::Missing) };
            member = found;
        }
        let form = Form::of(&member.object, member.declared.as_ref())?;
        Ok(Found::Here(member.object, form))
    }

    fn answer_without_the_gil(&self, read: &Peek<'_, '_, '_>) -> Answer {
        let known = &mut *self.known();
        if let Some(answer) = known.answers.get(read.path()) {
            return answer.clone();
        }
        let asked = Instant::now();
        let answer = running::attached(|py| {
            let was_patient = known.waited < PATIENCE;
            known.waited += asked.elapsed();
            if was_patient && known.waited >= PATIENCE {
                self.answer_plain_names(py, &mut known.answers);
            }
            answer_of(py, self.find(py, read), read.path())
        });
        if known.answers.len() < KEPT_ANSWERS {
            known.answers.insert(read.path().into(), answer.clone());
        }
        answer
    }

    /// It runs none of the caller's code, and gives what each read would have found.
    fn answer_plain_names(&self, py: Python<'_>, answers: &mut BTreeMap<String, Answer>) {
        for (name, object) in self.table.bind(py).cast_exact::<PyDict>().into_iter().flatten().take(KEPT_ANSWERS) {
            if let Some(name) = name.cast_exact::<PyString>().ok().and_then(|name| name.to_cow().ok())
                && !name.contains(['.', '['])
                && let Some(form) = Form::of_plain(&object)
            {
                let answer = answer_of(py, Ok(Found::Here(object, form)), &name);
                answers.insert(name.into(), answer);
            }
        }
    }
}

impl Lookup for Lazy {
    fn variable(&self, name: &str) -> hognose::Result<Option<Value>> {
        let Known { variables, digits, .. } = &mut *self.known();
        if let Some(known) = variables.get(name) {
            return known.clone();
        }
        let converted = running::attached(|py| self.convert(py, name, digits));
        variables.entry(name.into()).or_insert(converted).clone()
    }

    fn names(&self) -> hognose::Result<Vec<String>> {
        running::attached(|py| {
            let keys = self.record(py).and_then(|record| record.keys()).map_err(|raised| raised_by_data(py, raised))?;
            let names = keys.iter().filter_map(|key| key.cast::<PyString>().ok());
            names.map(|name| convert::text(name).map(String::from).map_err(refusal)).collect()
        })
    }

    fn peek(&self, read: Peek<'_, '_, '_>) {
        if !running::holds_the_gil() {
            return give(self.answer_without_the_gil(&read), read);
        }
        Python::attach(|py| match self.find(py, &read) {
            // These give what `answer_of` does, without making a value first.
            Ok(Found::Here(_, Form::Integer(number))) if let Ok(number) = number.extract() => read.integer(number),
            Ok(Found::Here(_, Form::Float(number))) => read.float(number),
            Ok(Found::Here(_, Form::Bool(truth))) => read.boolean(truth),
            Ok(Found::Here(_, Form::Null)) => read.null(),
            Ok(Found::Here(_, Form::Text(ref string)))
                if is_short(string)
                    && let Ok(text) = string.to_str() =>
            {
                read.text(text)
            }
            found => give(answer_of(py, found, read.path()), read),
        });
    }
}

fn give(answer: Answer, read: Peek<'_, '_, '_>) {
    match answer {
        Answer::Missing => read.missing(),
        Answer::Small(value) => read.value(value),
        Answer::Open => {}
    }
}

#[inline(never)]
fn answer_of<'py>(py: Python<'py>, found: PyResult<Found<'py>>, path: &str) -> Answer {
    match found {
        Ok(Found::Missing) => Answer::Missing,
        Ok(Found::Here(object, form)) if is_small(&form) => {
            Reader::new(0).read_scalar(&object, form).map_or(Answer::Open, |value| Answer::Small(Ok(value)))
        }
        Ok(_) => Answer::Open,
        Err(raised) => Answer::Small(Err(Reader::of_variable(path).placed(&raised_by_data(py, raised)))),
    }
}

#[inline]
fn is_short(string: &Bound<'_, PyString>) -> bool {
    string.is_exact_instance_of::<PyString>() && string.len().is_ok_and(|len| len <= SHORT_CHARACTERS)
}

fn is_small(form: &Form<'_>) -> bool {
    match form {
        Form::Null | Form::Bool(_) | Form::Float(_) | Form::Microseconds(_) => true,
        Form::Integer(number) => number.extract::<i64>().is_ok(),
        Form::Text(string) => is_short(string),
        Form::Written(_, text) => text.len() <= SHORT_CHARACTERS,
        _ => false,
    }
}

/// Whether a key that it lacks is sure to be missing once it is converted. A key that is an enum reads as its value.
fn has_plain_keys(record: &Record<'_>) -> bool {
    let is_plain =
        |key: Bound<'_, PyAny>| key.is_exact_instance_of::<PyString>() || key.is_exact_instance_of::<PyInt>();
    match record {
        Record::Dict(dict) => dict.len() <= FEW_KEYS && dict.iter().all(|(key, _)| is_plain(key)),
        Record::Mapping(_) => false,
        Record::Fields(..) => true,
    }
}

pub fn position(index: i64, len: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index.saturating_add(len as i64) } else { index }).ok().filter(|&at| at < len)
}
