//! Code and templates that are compiled once.

use hognose::Options;
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

use crate::convert::Given;
use crate::running::{self, OrRaise};
use crate::variables::table;

/// The engine's method that compiles it again, and that method's arguments.
type Recipe<'py, T> = (Bound<'py, PyAny>, T);

/// A negative seed means what it does in a request.
pub fn seed(number: &Bound<'_, PyAny>) -> PyResult<u64> {
    number.extract().or_else(|_| number.extract().map(i64::cast_unsigned))
}

fn options(py: Python<'_>, number: Given, now: Option<&str>, globals: Given) -> PyResult<Options> {
    let options = number.map(seed).transpose()?.into_iter().fold(Options::new(), Options::seed);
    let options = now.map(str::parse).transpose().or_raise(py)?.into_iter().fold(options, Options::clock);
    Ok(if globals.is_some() { options.globals(&*table(globals)?) } else { options })
}

/// Compiled code, from `Engine.compile`. Threads can share it, and it pickles as its source and its engine's settings.
#[pyclass(frozen, module = "hognose")]
pub struct Program {
    pub compiled: hognose::Program,
    pub engine: Py<PyAny>,
}

#[pymethods]
impl Program {
    /// Runs it, and gives str() of a lone expression, or else of `result`. A failure raises `Error`.
    #[pyo3(signature = (variables = None))]
    fn eval(&self, py: Python<'_>, variables: Given) -> PyResult<String> {
        let variables = table(variables)?;
        running::text(py, || self.compiled.eval(&variables))
    }

    /// Runs it, and gives the whole response: `{success, result, error, variables}`.
    #[pyo3(signature = (variables = None, *, seed = None, now = None))]
    fn run<'py>(
        &self,
        py: Python<'py>,
        variables: Given,
        seed: Given,
        now: Option<&str>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (variables, options) = (table(variables)?, options(py, seed, now, None)?);
        running::response(py, || self.compiled.run_with(&variables, &options))
    }

    /// The bytecode beside the source, for people to read.
    fn disassemble(&self) -> String {
        self.compiled.disassemble()
    }

    /// The code that it was compiled from.
    #[getter]
    fn source(&self) -> &str {
        self.compiled.source()
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.engine)
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.compiled)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Recipe<'py, (&str,)>> {
        Ok((self.engine.bind(py).getattr("compile")?, (self.source(),)))
    }
}

/// A compiled template, from `Engine.template`. Threads can share it, and it pickles as its source and its engine's
/// settings.
#[pyclass(frozen, module = "hognose")]
pub struct Template {
    pub compiled: hognose::Template,
    pub engine: Py<PyAny>,
}

#[pymethods]
impl Template {
    /// Renders it. A macro that fails prints nothing, and `run` says why. A limit raises `Error`.
    #[pyo3(signature = (variables = None))]
    fn render(&self, py: Python<'_>, variables: Given) -> PyResult<String> {
        let variables = table(variables)?;
        running::text(py, || self.compiled.render(&variables))
    }

    /// Renders it, and gives the whole response: `{text, variables}`, and any `diagnostics` or `error`.
    #[pyo3(signature = (variables = None, *, seed = None, now = None, globals = None))]
    fn run<'py>(
        &self,
        py: Python<'py>,
        variables: Given,
        seed: Given,
        now: Option<&str>,
        globals: Given,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (variables, options) = (table(variables)?, options(py, seed, now, globals)?);
        running::response(py, || self.compiled.run_with(&variables, &options))
    }

    /// The text that it was compiled from.
    #[getter]
    fn source(&self) -> &str {
        self.compiled.source()
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.engine)
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.compiled)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Recipe<'py, (&str, String)>> {
        Ok((self.engine.bind(py).getattr("template")?, (self.source(), self.compiled.dialect().to_string())))
    }
}
