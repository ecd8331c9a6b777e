//! The engine's values to Python's objects, and the arguments that are not data.

use std::borrow::Cow;

use hognose::{Kind, Value};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDate, PyDateTime, PyDelta, PyDict, PyInt, PyList, PyString, PyTime, PyTuple, PyType};

use crate::finalizing::Imported;

/// An optional argument.
pub type Given<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// A lone surrogate reads as U+FFFD, as it does in JSON.
pub fn text<'t>(string: &'t Bound<'_, PyString>) -> PyResult<Cow<'t, str>> {
    string.to_str().map(Cow::Borrowed).or_else(|_| {
        let encoded =
            string.py().get_type::<PyString>().call_method1("encode", (string, "utf-16-le", "surrogatepass"))?;
        let units: Vec<_> =
            encoded.cast::<PyBytes>()?.as_bytes().as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
        Ok(String::from_utf16_lossy(&units).into())
    })
}

/// The module is imported only once a run gives a decimal.
fn decimal_class(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
    static IMPORT: Imported = Imported::new("hognose._data", "decimal_class");
    static CLASS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    Ok(CLASS.get_or_try_init(py, || IMPORT.call(py, ()).map(Bound::unbind))?.bind(py))
}

pub fn object<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    let items = || value.items().into_iter().flatten().map(|item| object(py, &item)).collect::<PyResult<Vec<_>>>();
    let from_iso =
        |class: Bound<'py, PyType>| class.call_method1("fromisoformat", (value.to_string().trim_matches('"'),));
    match value.kind() {
        Kind::Text => value.as_str().into_bound_py_any(py),
        Kind::Bool => value.as_bool().into_bound_py_any(py),
        Kind::Float => value.as_f64().into_bound_py_any(py),
        Kind::Decimal => decimal_class(py)?.call1((value.as_decimal(),)),
        Kind::Integer => match value.as_i64() {
            Some(number) => number.into_bound_py_any(py),
            None => py.get_type::<PyInt>().call1((value.to_string(),)),
        },
        Kind::List => PyList::new(py, items()?).map(Bound::into_any),
        Kind::Tuple => PyTuple::new(py, items()?).map(Bound::into_any),
        Kind::Object => {
            let dict = PyDict::new(py);
            for (key, (_, inner)) in value.keys().into_iter().flatten().zip(value.entries().into_iter().flatten()) {
                dict.set_item(object(py, &key)?, object(py, &inner)?)?;
            }
            Ok(dict.into_any())
        }
        Kind::Date => from_iso(py.get_type::<PyDate>()),
        Kind::Time => from_iso(py.get_type::<PyTime>()),
        Kind::DateTime => from_iso(py.get_type::<PyDateTime>()),
        Kind::Duration => {
            let microseconds = value.as_microseconds().unwrap_or_default();
            let (seconds, rest) = ((microseconds / 1_000_000) as i64, (microseconds % 1_000_000) as i64);
            py.get_type::<PyDelta>().call1((0, seconds, rest))
        }
        _ => value.as_opaque::<Py<PyAny>>().into_bound_py_any(py),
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
