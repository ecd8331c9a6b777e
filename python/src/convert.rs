//! Python's objects to the engine's values, and back.

use std::borrow::Cow;

use hognose::{Error, ErrorKind, Value, ValueBuilder};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple, PyType};

use crate::variables::Variables;

/// How deep one variable's value may be.
const NESTING: usize = 100;

/// An optional argument.
pub type Given<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// The classes whose instances a plan may use.
pub type Classes = [(Py<PyType>, String)];

fn refusal(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Request, message)
}

/// A lone surrogate reads as U+FFFD, as it does in JSON.
pub fn text<'t>(string: &'t Bound<'_, PyString>) -> PyResult<Cow<'t, str>> {
    string.to_cow().or_else(|_| {
        let encoded =
            string.py().get_type::<PyString>().call_method1("encode", (string, "utf-16-le", "surrogatepass"))?;
        let units: Vec<_> =
            encoded.cast::<PyBytes>()?.as_bytes().as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
        Ok(String::from_utf16_lossy(&units).into())
    })
}

/// The bool, int or float that a NumPy scalar holds.
fn unboxed<'py>(object: &Bound<'py, PyAny>) -> Option<Bound<'py, PyAny>> {
    let is_scalar = object.get_type().module().ok()? == "numpy" && object.getattr("ndim").ok()?.eq(0).ok()?;
    let is_number =
        is_scalar && "biuf".contains(object.getattr("dtype").ok()?.getattr("kind").ok()?.extract::<char>().ok()?);
    let item = is_number.then(|| object.call_method0("item"))?.ok()?;
    (item.is_instance_of::<PyInt>() || item.is_instance_of::<PyFloat>()).then_some(item)
}

/// Reads one Python object into a value.
pub struct Reader<'r, 'py> {
    builder: ValueBuilder,
    /// The open containers, from the outermost.
    open: Vec<Bound<'py, PyAny>>,
    deepest: usize,
    /// How much more text there may be.
    room: usize,
    /// If given, an object that is not data becomes a handle.
    classes: Option<&'r Classes>,
    /// The way to what was refused, from the inside out.
    path: Vec<String>,
}

impl<'r, 'py> Reader<'r, 'py> {
    /// `levels` is how many containers are around a variable's value: one in a table, and two in a request.
    pub fn new(levels: usize) -> Self {
        Self {
            builder: ValueBuilder::new(),
            open: Vec::new(),
            deepest: NESTING + levels,
            room: usize::MAX,
            classes: None,
            path: Vec::new(),
        }
    }

    pub fn within(self, request_bytes: usize) -> Self {
        Self { room: request_bytes, ..self }
    }

    pub fn with_handles(self, classes: Option<&'r Classes>) -> Self {
        Self { classes, ..self }
    }

    pub fn read(mut self, object: &Bound<'py, PyAny>) -> hognose::Result<Value> {
        match self.add(object) {
            Ok(()) => self.builder.finish(),
            Err(error) if self.path.is_empty() => Err(error),
            Err(error) => {
                let shown: String = self.path.iter().rev().take(8).map(String::as_str).collect();
                Err(refusal(format_args!(
                    "{}, at {shown}{}",
                    error.message(),
                    if self.path.len() > 8 { "..." } else { "" }
                )))
            }
        }
    }

    fn add_text(&mut self, string: &Bound<'py, PyString>) -> hognose::Result<()> {
        let text = text(string).map_err(refusal)?;
        self.room = (self.room.checked_sub(text.len()))
            .ok_or_else(|| refusal("the request is longer than its limit; a host raises it with request_bytes"))?;
        self.builder.text(&text).map(drop)
    }

    fn add(&mut self, object: &Bound<'py, PyAny>) -> hognose::Result<()> {
        let is_instance =
            |(class, _): &&(Py<PyType>, String)| object.is_instance(class.bind(object.py())).unwrap_or(false);
        if let Some((_, name)) = self.classes.and_then(|classes| classes.iter().find(is_instance)) {
            self.builder.value(&Value::opaque(name, object.clone().unbind()))?;
        } else if let Ok(string) = object.cast::<PyString>() {
            self.add_text(string)?;
        } else if let Ok(truth) = object.cast::<PyBool>() {
            self.builder.boolean(truth.is_true())?;
        } else if object.is_instance_of::<PyInt>() {
            match object.extract() {
                Ok(number) => self.builder.integer(number)?,
                Err(_) => {
                    let digits = object.py().get_type::<PyInt>().call_method1("__repr__", (object,));
                    self.builder.digits(&digits.and_then(|digits| digits.extract::<String>()).unwrap_or_default())?
                }
            };
        } else if let Ok(dict) = object.cast_exact::<PyDict>() {
            // Reading a value can run Python code, which could change the dict, so this goes through a copy.
            self.add_entries(object, dict.iter().collect())?;
        } else if let Ok(list) = object.cast::<PyList>() {
            self.add_items(object, list.iter())?;
        } else if object.is_none() {
            self.builder.null()?;
        } else if let Ok(number) = object.cast::<PyFloat>() {
            self.builder.float(number.value())?;
        } else {
            self.add_other(object)?;
        }
        Ok(())
    }

    fn add_other(&mut self, object: &Bound<'py, PyAny>) -> hognose::Result<()> {
        if let Ok(tuple) = object.cast::<PyTuple>() {
            self.add_items(object, tuple.iter())
        } else if let Ok(table) = object.cast::<Variables>() {
            self.builder.value(table.get().0.as_value()).map(drop)
        } else if let Ok(mapping) = object.cast::<PyMapping>() {
            self.add_entries(object, mapping.items().and_then(|items| items.extract()).map_err(refusal)?)
        } else if let Some(number) = unboxed(object) {
            self.add(&number)
        } else {
            let name = object.get_type().name().map_err(refusal)?;
            match self.classes {
                // No class that is registered has such a name, so this handle has no members.
                Some(_) => {
                    self.builder.value(&Value::opaque(&format!("{name} object"), object.clone().unbind())).map(drop)
                }
                None => Err(refusal(format_args!(
                    "a value of type {name} is not data; give None, bool, int, float, str, list or dict"
                ))),
            }
        }
    }

    fn enter(&mut self, container: &Bound<'py, PyAny>) -> hognose::Result<()> {
        if self.open.len() == self.deepest {
            return Err(match self.open.iter().any(|outer| outer.is(container)) {
                true => refusal("the data is cyclic: it holds itself"),
                false => refusal(format_args!("the data is nested more than {NESTING} deep")),
            });
        }
        self.open.push(container.clone());
        Ok(())
    }

    fn leave(&mut self) -> hognose::Result<()> {
        self.open.pop();
        self.builder.close().map(drop)
    }

    fn add_items(
        &mut self,
        container: &Bound<'py, PyAny>,
        items: impl Iterator<Item = Bound<'py, PyAny>>,
    ) -> hognose::Result<()> {
        self.enter(container)?;
        self.builder.open_list()?;
        for (at, item) in items.enumerate() {
            self.add(&item).inspect_err(|_| self.path.push(format!("[{at}]")))?;
        }
        self.leave()
    }

    fn add_entries(
        &mut self,
        container: &Bound<'py, PyAny>,
        entries: Vec<(Bound<'py, PyAny>, Bound<'py, PyAny>)>,
    ) -> hognose::Result<()> {
        self.enter(container)?;
        self.builder.open_object()?;
        for (key, value) in entries {
            let Ok(key) = key.cast::<PyString>() else {
                return Err(refusal(format_args!(
                    "a key must be a str, not {}",
                    key.get_type().name().map_err(refusal)?
                )));
            };
            let shown = || format!("[{:?}]", key.to_string_lossy().chars().take(40).collect::<String>());
            self.add_text(key).and_then(|()| self.add(&value)).inspect_err(|_| self.path.push(shown()))?;
        }
        self.leave()
    }
}

pub fn object<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    if let Some(text) = value.as_str() {
        text.into_bound_py_any(py)
    } else if let Some(number) = value.as_i64() {
        number.into_bound_py_any(py)
    } else if let Some(entries) = value.entries() {
        let dict = PyDict::new(py);
        entries.into_iter().try_for_each(|(key, value)| dict.set_item(key, object(py, &value)?))?;
        Ok(dict.into_any())
    } else if let Some(items) = value.items() {
        items.map(|item| object(py, &item)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
    } else if let Some(truth) = value.as_bool() {
        truth.into_bound_py_any(py)
    } else if value.is_integer() {
        py.get_type::<PyInt>().call1((value.to_string(),))
    } else if let Some(held) = value.as_opaque::<Py<PyAny>>() {
        Ok(held.bind(py).clone())
    } else {
        value.as_f64().into_bound_py_any(py)
    }
}

/// A list of names.
pub fn names(given: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    match given.is_instance_of::<PyString>() {
        true => Err(PyTypeError::new_err("expected a list of names, not one str")),
        false => given.try_iter()?.map(|name| name?.extract()).collect(),
    }
}

/// Applies the keyword arguments that are not None to a builder. Python's own errors get the keyword's name.
pub fn settings<B>(
    given: &Bound<'_, PyDict>,
    builder: B,
    mut set: impl FnMut(B, &str, &Bound<'_, PyAny>) -> PyResult<B>,
) -> PyResult<B> {
    let py = given.py();
    given.iter().filter(|(_, value)| !value.is_none()).try_fold(builder, |builder, (name, value)| {
        set(builder, &name.to_string(), &value).map_err(|error| match format!("{name}: {}", error.value(py)) {
            message if error.is_instance_of::<PyTypeError>(py) => PyTypeError::new_err(message),
            message if error.is_instance_of::<PyValueError>(py) || error.is_instance_of::<PyOverflowError>(py) => {
                PyValueError::new_err(message)
            }
            _ => error,
        })
    })
}
