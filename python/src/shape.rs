//! Which of Python's objects read as dicts, and which as numbers.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyFloat, PyInt, PyMapping, PyString, PyTuple, PyType};

/// A key and its value.
pub type Entry<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>);

/// An object that reads as a dict.
pub enum Record<'a, 'py> {
    Dict(&'a Bound<'py, PyDict>),
    Mapping(&'a Bound<'py, PyMapping>),
    /// A dataclass or a pydantic model, and the names of its fields.
    Fields(&'a Bound<'py, PyAny>, Bound<'py, PyTuple>),
}

impl<'a, 'py> Record<'a, 'py> {
    #[inline(always)]
    pub fn of(object: &'a Bound<'py, PyAny>) -> Option<Self> {
        object.cast_exact().ok().map(Self::Dict).or_else(|| Self::of_other(object))
    }

    #[inline(never)]
    fn of_other(object: &'a Bound<'py, PyAny>) -> Option<Self> {
        static FIELD_NAMES: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if let Ok(mapping) = object.cast() {
            return Some(Self::Mapping(mapping));
        }
        let names = FIELD_NAMES.import(object.py(), "hognose._records", "field_names").ok()?.call1((object,)).ok()?;
        Some(Self::Fields(object, names.cast_into().ok()?))
    }

    #[inline(always)]
    pub fn get(&self, py: Python<'py>, key: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        let key = crate::keys::string(py, key);
        match self {
            Self::Dict(dict) => dict.get_item(key),
            // Asking first keeps a defaultdict from adding the key.
            Self::Mapping(mapping) => mapping.contains(&key)?.then(|| mapping.get_item(key)).transpose(),
            Self::Fields(object, names) => names.contains(&key)?.then(|| object.getattr(key)).transpose(),
        }
    }

    pub fn keys(&self) -> PyResult<Vec<Bound<'py, PyAny>>> {
        Ok(match self {
            Self::Dict(dict) => dict.keys().iter().collect(),
            Self::Mapping(mapping) => mapping.keys()?.iter().collect(),
            Self::Fields(_, names) => names.iter().collect(),
        })
    }

    /// Reading a value can run Python code, which could change the record, so this is a copy.
    pub fn entries(&self) -> PyResult<Vec<Entry<'py>>> {
        match self {
            Self::Dict(dict) => Ok(dict.iter().collect()),
            Self::Mapping(mapping) => mapping.items()?.extract(),
            Self::Fields(object, names) => {
                names.iter().map(|name| Ok((name.clone(), object.getattr(name.cast::<PyString>()?)?))).collect()
            }
        }
    }

    /// A new dict that holds the same objects.
    pub fn to_dict(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        if let Self::Dict(dict) = self {
            return dict.copy();
        }
        let dict = PyDict::new(py);
        self.entries()?.into_iter().try_for_each(|(key, value)| dict.set_item(key, value)).map(|()| dict)
    }
}

/// The bool, int or float that a NumPy scalar holds.
pub fn unboxed<'py>(object: &Bound<'py, PyAny>) -> Option<Bound<'py, PyAny>> {
    let is_scalar = object.get_type().module().ok()? == "numpy" && object.getattr("ndim").ok()?.eq(0).ok()?;
    let is_number =
        is_scalar && "biuf".contains(object.getattr("dtype").ok()?.getattr("kind").ok()?.extract::<char>().ok()?);
    let item = is_number.then(|| object.call_method0("item"))?.ok()?;
    (item.is_instance_of::<PyInt>() || item.is_instance_of::<PyFloat>()).then_some(item)
}

/// The nearest float to a `Decimal`.
pub fn decimal(object: &Bound<'_, PyAny>) -> Option<f64> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let class = DECIMAL.import(object.py(), "decimal", "Decimal").ok()?;
    object.is_instance(class).ok()?.then(|| object.extract().ok())?
}
