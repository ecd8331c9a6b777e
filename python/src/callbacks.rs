//! Python callables as the host's functions and macros.

use std::sync::Arc;

use hognose::gateway::Gateway;
use hognose::{Arguments, MacroCall, Value};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyTuple};

use crate::convert;
use crate::finalizing::{self, Imported};
use crate::reader::{Converter, Handles, Reader};
use crate::running::{OrRaise, call_back};

static STR: Imported = Imported::new("builtins", "str");

/// A callable that Rust's closures share. Its one owner shows it to the garbage collector, so whatever holds such a
/// closure must hold that owner too.
pub type Callable = Arc<Py<PyAny>>;

/// The names and callables of a mapping, each with its price if it has one.
pub fn callables(given: &Bound<'_, PyAny>) -> PyResult<Vec<(String, Callable, Option<u64>)>> {
    let entry = |item: PyResult<Bound<'_, PyAny>>| {
        let (name, value): (String, Bound<'_, PyAny>) = item?.extract()?;
        match value.extract().unwrap_or((value, None)) {
            (callable, price) if callable.is_callable() => Ok((name, Arc::new(callable.unbind()), price)),
            _ => Err(PyTypeError::new_err(format!("'{name}' must be a callable, or (callable, price)"))),
        }
    };
    given.call_method0("items")?.try_iter()?.map(entry).collect()
}

/// Refuses a coroutine, which nothing here would ever run.
fn finished(result: Bound<'_, PyAny>) -> PyResult<Bound<'_, PyAny>> {
    if !result.get_type().name().is_ok_and(|name| name == "coroutine") {
        return Ok(result);
    }
    finalizing::call(&result.getattr("close")?, (), None)?;
    Err(PyTypeError::new_err("an async function cannot be called from here; register one that waits for it"))
}

/// `reader` reads the result.
pub fn call<'py>(callable: &Bound<'py, PyAny>, arguments: &Arguments<'_>, reader: Reader<'_, 'py>) -> PyResult<Value> {
    let (py, keywords) = (callable.py(), PyDict::new(callable.py()));
    let positional =
        arguments.positional().iter().map(|value| convert::object(py, value)).collect::<PyResult<Vec<_>>>()?;
    arguments.keywords().try_for_each(|(name, value)| keywords.set_item(name, convert::object(py, value)?))?;
    let result = finished(finalizing::call(callable, PyTuple::new(py, positional)?, Some(&keywords))?)?;
    reader.read(&result).or_raise(py)
}

/// Calls `handler(parameters, variables)`, and keeps what it changed in that dict.
pub fn expand(handler: &Py<PyAny>, default: &Converter, call: &mut MacroCall<'_>) -> hognose::Result<String> {
    let before = call.variables()?;
    let handles = handles_in(before.as_value());
    let (printed, after) = call_back(|py| {
        let table = convert::object(py, before.as_value())?;
        let printed = finished(finalizing::call(handler.bind(py), (call.parameters(), &table), None)?)?;
        let printed =
            if printed.is_none() { String::new() } else { convert::text(STR.call(py, (printed,))?.cast()?)?.into() };
        Ok((printed, Reader::new(1).for_code(default).giving_back(&handles).read(&table).or_raise(py)?))
    })?;
    if after != *before.as_value() {
        call.set_variables(&after.try_into()?)?;
    }
    Ok(printed)
}

/// A gateway that calls `function(path, payload, namespace=...)`.
pub fn gateway(function: Callable) -> Gateway {
    Gateway::function(move |path, payload, namespace| {
        let handles = handles_in(payload);
        call_back(|py| {
            let keywords = [("namespace", namespace)].into_py_dict(py)?;
            let answer =
                finished(finalizing::call(function.bind(py), (path, convert::object(py, payload)?), Some(&keywords))?)?;
            Reader::new(2).giving_back(&handles).read(&answer).or_raise(py)
        })
    })
}

/// The objects in a table that are not data, by their address. A handler gets them as they are, and may give them back.
fn handles_in(table: &Value) -> Handles {
    let (mut handles, mut pending) = (Handles::new(), vec![table.clone()]);
    while let Some(value) = pending.pop() {
        pending.extend(value.items().into_iter().flatten());
        pending.extend(value.entries().into_iter().flatten().map(|(_, inner)| inner));
        if let Some(object) = value.as_opaque::<Py<PyAny>>() {
            handles.insert(object.as_ptr().addr(), value.clone());
        }
    }
    handles
}
