//! A caller's own table, whose variables are converted when a run first reads them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hognose::{Lookup, Options, PathStep, Peek, Value};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyString};

use crate::convert::{self, Given};
use crate::reader::{Reader, refusal, wrong_key};
use crate::running;
use crate::shape::Record;
use crate::variables::{self, Variables};

/// A longer text is converted once and kept, where a shorter one is converted at each read.
const SHORT_CHARACTERS: usize = 128;
/// A run that has let go of the GIL may wait milliseconds for it each time. After this many, it takes all that is left.
const MOST_TRIPS: usize = 16;
/// How much text one variable may hold, where no limit on requests holds.
const MOST_BYTES: usize = i32::MAX as usize;

pub struct Lazy {
    table: Py<PyAny>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    variables: BTreeMap<String, hognose::Result<Option<Value>>>,
    trips: usize,
    digits: usize,
    is_whole: bool,
}

/// Does `work` with the table in a `variables` argument, which is looked up if it is the caller's own.
#[inline]
pub fn with_table<T>(
    given: Given,
    options: Options,
    work: impl FnOnce(&hognose::Variables, &Options) -> PyResult<T>,
) -> PyResult<T> {
    match given.filter(|table| !table.is_exact_instance_of::<Variables>() && Record::of(table).is_some()) {
        Some(table) => work(&variables::NONE, &options.lookup(Lazy::new(table))),
        None => work(&*variables::table(given)?, &options),
    }
}

impl Lazy {
    /// `table` must be a [`Record`].
    #[inline]
    pub fn new(table: &Bound<'_, PyAny>) -> Arc<Self> {
        Arc::new(Self { table: table.clone().unbind(), known: Mutex::default() })
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What a run was given for this variable, if it took all of it.
    pub fn as_read(&self, name: &str) -> Option<Value> {
        self.known().variables.get(name)?.clone().ok()?
    }

    fn convert(&self, py: Python<'_>, name: &str, digits: &mut usize) -> hognose::Result<Option<Value>> {
        let Some(record) = Record::of(self.table.bind(py)) else { return Ok(None) };
        let object = record.get(py, name).map_err(refusal)?;
        object.map(|object| Reader::of_variable(name).within(MOST_BYTES).read_among(&object, digits)).transpose()
    }

    fn keys<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        Record::of(self.table.bind(py)).map_or(Ok(Vec::new()), |record| record.keys())
    }

    fn convert_the_rest(&self, py: Python<'_>, known: &mut Known) {
        let Ok(keys) = self.keys(py) else { return };
        for name in keys.iter().filter_map(|key| key.extract::<String>().ok()) {
            known.variables.entry(name).or_insert_with_key(|name| self.convert(py, name, &mut known.digits));
        }
        known.is_whole = true;
    }
}

impl Lookup for Lazy {
    fn variable(&self, name: &str) -> hognose::Result<Option<Value>> {
        let known = &mut *self.known();
        if !known.is_whole && !known.variables.contains_key(name) {
            known.trips += usize::from(!running::holds_the_gil());
            running::attached(|py| match known.trips {
                ..MOST_TRIPS => drop(known.variables.insert(name.into(), self.convert(py, name, &mut known.digits))),
                _ => self.convert_the_rest(py, known),
            });
        }
        known.variables.get(name).cloned().unwrap_or(Ok(None))
    }

    fn names(&self) -> hognose::Result<Vec<String>> {
        let name = |key: &Bound<'_, PyAny>| {
            let string = key.cast::<PyString>().map_err(|_| wrong_key(key))?;
            convert::text(string).map(String::from).map_err(refusal)
        };
        running::attached(|py| self.keys(py).map_err(refusal)?.iter().map(name).collect())
    }

    fn peek(&self, read: Peek<'_, '_, '_>) {
        if running::holds_the_gil() {
            Python::attach(|py| match find(self.table.bind(py), &read) {
                Some(Some(object)) => answer(&object, read),
                Some(None) => read.missing(),
                None => {}
            });
        }
    }
}

/// What is at the path, if that can be told without converting anything.
#[inline]
fn find<'py>(table: &Bound<'py, PyAny>, read: &Peek<'_, '_, '_>) -> Option<Option<Bound<'py, PyAny>>> {
    let py = table.py();
    let mut found = Record::of(table)?.get(py, read.name()).ok()?;
    for step in read.steps() {
        let Some(parent) = found else { break };
        found = match step {
            PathStep::Key(key) => Record::of(&parent)?.get(py, key).ok()?,
            PathStep::Index(index) => {
                let list = parent.cast::<PyList>().ok()?;
                let at = if index < 0 { index.saturating_add(list.len() as i64) } else { index };
                usize::try_from(at).ok().filter(|&at| at < list.len()).and_then(|at| list.get_item(at).ok())
            }
            _ => return None,
        };
    }
    Some(found)
}

/// Answers with `object` if it is small, and of one of the commonest types.
#[inline]
fn answer(object: &Bound<'_, PyAny>, read: Peek<'_, '_, '_>) {
    if let Ok(string) = object.cast_exact::<PyString>() {
        if string.len().is_ok_and(|len| len <= SHORT_CHARACTERS)
            && let Ok(encoded) = string.encode_utf8()
            && let Ok(text) = str::from_utf8(encoded.as_bytes())
        {
            read.text(text);
        }
    } else if let Ok(number) = object.cast_exact::<PyInt>() {
        if let Ok(number) = number.extract() {
            read.integer(number);
        }
    } else if let Ok(number) = object.cast_exact::<PyFloat>() {
        read.float(number.value());
    } else if let Ok(truth) = object.cast_exact::<PyBool>() {
        read.boolean(truth.is_true());
    } else if object.is_none() {
        read.null();
    }
}
