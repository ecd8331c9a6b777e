//! Python callables as the host's functions and macros.

use hognose::{Arguments, MacroCall, Value};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::convert::{self, Classes, Reader};
use crate::running::{OrRaise, call_back};

pub fn call(callable: &Bound<'_, PyAny>, arguments: &Arguments<'_>, classes: Option<&Classes>) -> PyResult<Value> {
    let (py, keywords) = (callable.py(), PyDict::new(callable.py()));
    let positional =
        arguments.positional().iter().map(|value| convert::object(py, value)).collect::<PyResult<Vec<_>>>()?;
    arguments.keywords().try_for_each(|(name, value)| keywords.set_item(name, convert::object(py, value)?))?;
    let result = callable.call(PyTuple::new(py, positional)?, Some(&keywords))?;
    Reader::new(0).with_handles(classes).read(&result).or_raise(py)
}

/// Calls `handler(parameters, variables)`, and keeps what it changed in that dict.
pub fn expand(handler: &Py<PyAny>, call: &mut MacroCall<'_>) -> hognose::Result<String> {
    let before = call.variables()?;
    let (printed, after) = call_back(|py| {
        let table = convert::object(py, before.as_value())?;
        let printed = handler.bind(py).call1((call.parameters(), &table))?;
        let printed = if printed.is_none() { String::new() } else { convert::text(&printed.str()?)?.into() };
        Ok((printed, Reader::new(1).read(&table).or_raise(py)?))
    })?;
    if after != *before.as_value() {
        call.set_variables(&after.try_into()?)?;
    }
    Ok(printed)
}
