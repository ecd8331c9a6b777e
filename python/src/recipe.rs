//! What one of SillyTavern's files was made from, so that it can be pickled.

use std::sync::Arc;

use hognose::Value;
use pyo3::PyTypeInfo;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyTuple, PyType};

use crate::convert;
use crate::finalizing::Imported;
use crate::reader::Reader;
use crate::running::{OrRaise, try_detached};

static CONTENT: Imported = Imported::new("hognose._files", "content");
static REMADE: Imported = Imported::new("hognose._files", "remade");

/// What `__reduce__` gives: a function, and its arguments.
pub type Reduced<'py> = (Bound<'py, PyAny>, Bound<'py, PyTuple>);

/// An argument as it was when it was given.
#[derive(Clone)]
pub enum Kept {
    /// One that cannot change, or whose changes count.
    Object(Arc<Py<PyAny>>),
    Json(Value),
}

impl Kept {
    pub fn of(object: &Bound<'_, PyAny>) -> Self {
        Self::Object(Arc::new(object.clone().unbind()))
    }

    /// Reads a file that is given as a path, as its bytes, or as its JSON.
    pub fn file<T: Send>(
        source: &Bound<'_, PyAny>,
        from_bytes: fn(&[u8]) -> hognose::Result<T>,
        from_value: fn(&Value) -> hognose::Result<T>,
    ) -> PyResult<(T, Self)> {
        let py = source.py();
        if source.is_instance_of::<PyDict>() || source.is_instance_of::<PyList>() {
            let json = Reader::new(1).read(source).or_raise(py)?;
            return Ok((try_detached(py, || from_value(&json))?, Self::Json(json)));
        }
        let content = CONTENT.call(py, (source,))?;
        let not_a_file =
            |_| PyTypeError::new_err("expected a path, the bytes of a file, or its JSON as a dict or a list");
        let bytes = content.cast::<PyBytes>().map_err(not_a_file)?.as_bytes();
        Ok((try_detached(py, || from_bytes(bytes))?, Self::of(&content)))
    }

    pub fn object<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match self {
            Self::Object(object) => Ok(object.bind(py).clone()),
            Self::Json(json) => convert::object(py, json),
        }
    }
}

#[derive(Clone)]
pub struct Recipe {
    class: fn(Python<'_>) -> Bound<'_, PyType>,
    source: Kept,
    /// The attribute of the file that is meant, if it is not the whole.
    part: Option<&'static str>,
    /// In the order in which they were last made.
    switches: Vec<(String, bool)>,
}

impl Recipe {
    pub fn new<T: PyTypeInfo>(source: Kept) -> Self {
        Self { class: T::type_object, source, part: None, switches: Vec::new() }
    }

    pub fn of_part(&self, part: &'static str) -> Self {
        Self { class: self.class, source: self.source.clone(), part: Some(part), switches: Vec::new() }
    }

    pub fn note_switch(&mut self, name: &str, on: bool) {
        self.switches.retain(|(earlier, _)| earlier != name);
        self.switches.push((name.into(), on));
    }

    pub fn reduced<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        let arguments = ((self.class)(py), self.source.object(py)?, self.part, &self.switches);
        Ok((REMADE.get(py)?.clone(), arguments.into_pyobject(py)?))
    }
}
