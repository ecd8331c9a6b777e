//! Data from a model's reply.

use hognose::extract::{Extractor, Literal, Problem};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple, PyType};

use crate::convert;
use crate::reader::Reader;
use crate::running::{OrRaise, try_detached, watch};

/// The JSON in a model's reply, whether plain, fenced or amid prose. If there is none, `Error` says why, in words that can
/// be sent back to the model. So does a reply that holds several different values. With `strict=False`, one of those is
/// chosen: the first fenced one, or else the longest.
#[pyfunction]
#[pyo3(signature = (reply, *, strict = true))]
pub fn extract_json<'py>(py: Python<'py>, reply: &Bound<'_, PyString>, strict: bool) -> PyResult<Bound<'py, PyAny>> {
    let reply = convert::text(reply)?;
    let extractor = Extractor::new().strict(strict).cancel_on(&watch());
    convert::object(py, &try_detached(py, || extractor.json(&reply))?)
}

fn object<'py>(py: Python<'py>, literal: &Literal) -> PyResult<Bound<'py, PyAny>> {
    let all = |items: &[Literal]| items.iter().map(|item| object(py, item)).collect::<PyResult<Vec<_>>>();
    match literal {
        Literal::Scalar(value) => convert::object(py, value),
        Literal::List(items) => all(items)?.into_bound_py_any(py),
        Literal::Tuple(items) => Ok(PyTuple::new(py, all(items)?)?.into_any()),
        Literal::Dict(entries) => {
            let dict = PyDict::new(py);
            entries.iter().try_for_each(|(key, value)| dict.set_item(object(py, key)?, object(py, value)?))?;
            Ok(dict.into_any())
        }
        _ => convert::object(py, &literal.to_value()),
    }
}

/// Reads a Python literal: None, a bool, a number, a string, or a list, tuple or dict of those. Anything else raises
/// `Error`, and so does a literal that is not of the `required` type.
#[pyfunction]
#[pyo3(signature = (source, required = None))]
pub fn literal_eval<'py>(
    py: Python<'py>,
    source: &Bound<'_, PyString>,
    required: Option<&Bound<'_, PyType>>,
) -> PyResult<Bound<'py, PyAny>> {
    let (source, name) = (convert::text(source)?, required.map(|class| class.name()).transpose()?);
    let required = name.map(|name| name.to_string().parse()).transpose().or_raise(py)?;
    object(py, &try_detached(py, || hognose::extract::literal_eval(&source, required))?)
}

/// A compiled JSON Schema. It never fetches anything.
#[pyclass(frozen, module = "hognose")]
pub struct Schema {
    compiled: hognose::extract::Schema,
    source: hognose::Value,
}

impl Schema {
    fn problems(&self, value: &Bound<'_, PyAny>) -> PyResult<Vec<Problem>> {
        let read = Reader::new(1).read(value);
        try_detached(value.py(), || Ok(self.compiled.validate(&read?)))
    }
}

#[pymethods]
impl Schema {
    #[new]
    fn new(schema: &Bound<'_, PyAny>) -> PyResult<Self> {
        let source = Reader::new(1).read(schema).or_raise(schema.py())?;
        Ok(Self { compiled: hognose::extract::Schema::new(&source).or_raise(schema.py())?, source })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyAny>,))> {
        Ok((py.get_type::<Self>(), (convert::object(py, &self.source)?,)))
    }

    /// Every problem that a value has, as `{path, keyword, message}`. The path is a JSON Pointer.
    fn validate<'py>(&self, value: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let dict = |Problem { path, keyword, message, .. }| {
            pyo3::types::IntoPyDict::into_py_dict(
                [("path", path), ("keyword", keyword), ("message", message)],
                value.py(),
            )
        };
        self.problems(value)?.into_iter().map(dict).collect()
    }

    /// The problems as a message to send back to the model. It is empty if the value fits.
    fn feedback(&self, value: &Bound<'_, PyAny>) -> PyResult<String> {
        Ok(hognose::extract::feedback(&self.problems(value)?))
    }
}
