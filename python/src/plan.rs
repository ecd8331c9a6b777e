//! JSON plans over Python's callables and objects.

use std::sync::Arc;

use hognose::plan::Tools;
use hognose::{Arguments, Value};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyType};
use pyo3::{PyTraverseError, PyVisit};

use crate::callbacks::{self, Callable};
use crate::convert;
use crate::finalizing::{self, Imported};
use crate::reader::{Classes, Reader};
use crate::running::{OrRaise, call_back, detached, exception};

static BOOL: Imported = Imported::new("builtins", "bool");

/// A plan that has been checked and compiled, from `Engine.plan`.
#[pyclass(frozen, module = "hognose")]
pub struct Plan {
    compiled: hognose::plan::Plan,
    classes: Arc<Classes>,
    /// Its tools, and its engine.
    held: Vec<Callable>,
}

/// Each class, and the names that are allowed on it.
type Members<'py> = Vec<(Bound<'py, PyType>, Vec<String>)>;

fn members<'py>(given: Option<&Bound<'py, PyAny>>) -> PyResult<Members<'py>> {
    given.map_or(Ok(Vec::new()), |given| {
        given
            .call_method0("items")?
            .try_iter()?
            .map(|item| {
                let (class, names): (_, Bound<'py, PyAny>) = item?.extract()?;
                Ok((class, convert::names(&names)?))
            })
            .collect()
    })
}

/// The classes with their names, each before its bases.
fn classes_of(members: &[Members<'_>; 2]) -> PyResult<Arc<Classes>> {
    let mut all: Vec<_> = members.iter().flatten().map(|(class, _)| class).collect();
    all.sort_by_key(|class| std::cmp::Reverse(class.mro().len()));
    let mut classes: Vec<(Py<PyType>, String)> = Vec::new();
    for class in all {
        let name = class.name()?.to_string();
        match classes.iter().find(|(_, known)| *known == name) {
            Some((known, _)) if known.is(class) => {}
            Some(_) => return Err(PyValueError::new_err(format!("two classes are named {name}"))),
            None => classes.push((class.clone().unbind(), name)),
        }
    }
    Ok(classes.into())
}

impl Plan {
    pub fn new(
        (engine, owner): (&hognose::Engine, Py<PyAny>),
        plan: &Bound<'_, PyAny>,
        [functions, refs]: [Vec<(String, Callable, Option<u64>)>; 2],
        [methods, attributes]: [Option<&Bound<'_, PyAny>>; 2],
        max_steps: u64,
    ) -> PyResult<Self> {
        let (py, members) = (plan.py(), [members(methods)?, members(attributes)?]);
        let (classes, mut tools) = (classes_of(&members)?, Tools::new().max_steps(max_steps));
        let mut held = vec![Arc::new(owner)];
        tools = tools.truth(|handle| call_back(|py| BOOL.call(py, (convert::object(py, handle)?,))?.is_truthy()));
        let mut handler = |callable: Callable| {
            held.push(Arc::clone(&callable));
            let classes = Arc::clone(&classes);
            move |arguments: &Arguments<'_>| {
                call_back(|py| callbacks::call(callable.bind(py), arguments, Reader::new(0).with_handles(&classes)))
            }
        };
        tools = functions.into_iter().fold(tools, |tools, (name, callable, _)| tools.tool(&name, handler(callable)));
        tools = refs.into_iter().fold(tools, |tools, (name, callable, _)| tools.reference(&name, handler(callable)));
        for (class, type_name) in classes.iter() {
            for (is_method, allowed) in [true, false].into_iter().zip(&members) {
                let inherited = allowed.iter().filter(|(base, _)| class.bind(py).is_subclass(base).unwrap_or(false));
                for name in inherited.flat_map(|(_, names)| names) {
                    let (member, classes) = (name.clone(), Arc::clone(&classes));
                    let reach = move |handle: &Value, arguments: Option<&Arguments<'_>>| {
                        call_back(|py| {
                            let found =
                                finalizing::attribute(&convert::object(py, handle)?, &PyString::new(py, &member))?;
                            match arguments {
                                Some(arguments) => {
                                    callbacks::call(&found, arguments, Reader::new(0).with_handles(&classes))
                                }
                                None => Reader::new(0).with_handles(&classes).read(&found).or_raise(py),
                            }
                        })
                    };
                    tools = match is_method {
                        true => tools.method(type_name, name, move |handle, arguments| reach(handle, Some(arguments))),
                        false => tools.attribute(type_name, name, move |handle| reach(handle, None)),
                    };
                }
            }
        }
        Ok(Self {
            compiled: Reader::new(1).read(plan).and_then(|plan| engine.plan(&tools, &plan)).or_raise(py)?,
            classes,
            held,
        })
    }
}

#[pymethods]
impl Plan {
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.held.iter().try_for_each(|object| visit.call(&**object))
    }

    /// Runs it, and gives `{variables, steps, error}`. `error` is None, or an `Error` whose `field` is the step's path.
    #[pyo3(signature = (variables = None))]
    fn run<'py>(&self, py: Python<'py>, variables: Option<&Bound<'py, PyAny>>) -> PyResult<Bound<'py, PyDict>> {
        let read = |given| Reader::new(1).with_handles(&self.classes).read(given)?.try_into();
        let variables: hognose::Variables = variables.map(read).transpose().or_raise(py)?.unwrap_or_default();
        let (outcome, dict) = (detached(py, || self.compiled.run(&variables))?, PyDict::new(py));
        dict.set_item("variables", convert::object(py, outcome.variables.as_value())?)?;
        dict.set_item("steps", outcome.steps)?;
        dict.set_item("error", outcome.error.map(|error| exception(py, &error).into_value(py)))?;
        Ok(dict)
    }
}
