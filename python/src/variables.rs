//! A table that is converted once.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::convert;
use crate::reader::{Converter, Reader};
use crate::running::OrRaise;

pub static NONE: LazyLock<hognose::Variables> = LazyLock::new(hognose::Variables::new);

/// A copy of a dict in the engine's own form, for any number of runs and threads. No run changes it. `default` is as for `Engine`.
#[pyclass(frozen, mapping, module = "hognose")]
pub struct Variables(pub hognose::Variables);

/// The table in a `variables` argument. What is not data in it is an error only once a run reads it.
#[inline]
pub fn table<'t>(given: Option<&'t Bound<'_, PyAny>>, default: &Converter) -> PyResult<Cow<'t, hognose::Variables>> {
    read(given, Reader::new(1).for_code(default).patient())
}

/// The same for a table that is kept, all of which must be data.
pub fn kept_table<'t>(
    given: Option<&'t Bound<'_, PyAny>>,
    default: &Converter,
) -> PyResult<Cow<'t, hognose::Variables>> {
    read(given, Reader::new(1).for_code(default))
}

#[inline]
fn read<'t, 'py>(
    given: Option<&'t Bound<'py, PyAny>>,
    reader: Reader<'_, 'py>,
) -> PyResult<Cow<'t, hognose::Variables>> {
    let Some(given) = given else { return Ok(Cow::Borrowed(&NONE)) };
    match given.cast_exact::<Variables>() {
        Ok(table) => Ok(Cow::Borrowed(&table.get().0)),
        Err(_) => reader.read_table(given).map(Cow::Owned).or_raise(given.py()),
    }
}

#[pymethods]
impl Variables {
    #[new]
    #[pyo3(signature = (variables = None, *, default = None))]
    fn new(variables: Option<&Bound<'_, PyAny>>, default: Option<Py<PyAny>>) -> PyResult<Self> {
        Ok(Self(kept_table(variables, &default.map(Arc::new))?.into_owned()))
    }

    /// A copy, as a dict.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert::object(py, self.0.as_value())
    }

    fn __getitem__<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        convert::object(py, &self.0.get(name).ok_or_else(|| PyKeyError::new_err(name.to_owned()))?)
    }

    fn __contains__(&self, name: &str) -> bool {
        self.0.get(name).is_some()
    }

    fn __len__(&self) -> usize {
        self.0.as_value().entries().map_or(0, |entries| entries.len())
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("Variables({})", self.to_dict(py)?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyAny>,))> {
        Ok((py.get_type::<Self>(), (self.to_dict(py)?,)))
    }
}
