//! Code and templates that are compiled once.

use hognose::{Options, Response};
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

use crate::convert::{self, Given};
use crate::finalizing::Imported;
use crate::lazy::with_table;
use crate::reader::Converter;
use crate::respond;
use crate::running::{self, OrRaise};
use crate::variables::table;

/// The engine's method that compiles it again, and that method's arguments.
type Recipe<'py, T> = (Bound<'py, PyAny>, T);

/// A negative seed means what it does in a request.
pub fn seed(number: &Bound<'_, PyAny>) -> PyResult<u64> {
    number.extract().or_else(|_| number.extract().map(i64::cast_unsigned))
}

fn options(py: Python<'_>, number: Given, now: Option<&str>) -> PyResult<Options> {
    let options = number.map(seed).transpose()?.into_iter().fold(Options::new(), Options::seed);
    Ok(now.map(str::parse).transpose().or_raise(py)?.into_iter().fold(options, Options::clock))
}

pub fn strictly(is_strict: bool) -> Options {
    if is_strict { Options::new().strict(true) } else { Options::new() }
}

fn showing(usage: bool, response: Response) -> Response {
    if usage { response.with_usage() } else { response }
}

/// Python's `map`, which is lazy, and goes on after a row that fails. `function` also gets each row's number.
fn map<'py>(function: Bound<'py, PyAny>, rows: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    static MAP: Imported = Imported::new("builtins", "map");
    static COUNT: Imported = Imported::new("itertools", "count");
    MAP.call(rows.py(), (function, rows, COUNT.call(rows.py(), ())?))
}

#[cold]
fn in_row(py: Python<'_>, raised: PyErr, row: u64) -> PyErr {
    static NOTE_ROW: Imported = Imported::new("hognose._errors", "note_row");
    NOTE_ROW.call(py, (raised.value(py), row)).err().unwrap_or(raised)
}

/// Compiled code, from `Engine.compile`. Threads can share it, and it pickles as its source and its engine's settings.
#[pyclass(frozen, module = "hognose")]
pub struct Program {
    pub compiled: hognose::Program,
    pub engine: Py<PyAny>,
    /// The engine's.
    pub default: Converter,
}

#[pymethods]
impl Program {
    /// Runs it, and gives str() of a lone expression, or else of `result`. A failure raises `Error`.
    #[pyo3(signature = (variables = None))]
    fn eval(&self, py: Python<'_>, variables: Given) -> PyResult<String> {
        with_table(variables, &self.default, Options::new(), |table, options| {
            running::output(py, || self.compiled.eval_with(table, options))
        })
    }

    /// Runs it, and gives the value of a lone expression, or else of `result`. A failure raises `Error`.
    #[pyo3(signature = (variables = None))]
    fn value<'py>(&self, py: Python<'py>, variables: Given) -> PyResult<Bound<'py, PyAny>> {
        with_table(variables, &self.default, Options::new(), |table, options| {
            convert::object(py, &running::output(py, || self.compiled.value_with(table, options))?)
        })
    }

    /// An iterator over its `value` for each row. A row is read only when its turn comes.
    fn map<'py>(this: &Bound<'py, Self>, rows: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        map(this.getattr("_value_of_row")?, rows)
    }

    fn _value_of_row<'py>(&self, py: Python<'py>, variables: Given, row: u64) -> PyResult<Bound<'py, PyAny>> {
        self.value(py, variables).map_err(|raised| in_row(py, raised, row))
    }

    /// Runs it, and gives the whole response: `{success, result, error, variables}`.
    #[pyo3(signature = (variables = None, *, seed = None, now = None, usage = false))]
    fn run<'py>(
        &self,
        py: Python<'py>,
        variables: Given<'_, 'py>,
        seed: Given,
        now: Option<&str>,
        usage: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let options = options(py, seed, now)?;
        respond::run(py, variables, &self.default, options, |table, options| {
            showing(usage, self.compiled.run_with(table, options))
        })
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
    /// The engine's.
    pub default: Converter,
}

#[pymethods]
impl Template {
    /// Renders it. A failure raises `Error`. Outside the standard dialect a macro that fails only prints nothing, unless
    /// `strict=True`.
    #[pyo3(signature = (variables = None, *, strict = false))]
    fn render(&self, py: Python<'_>, variables: Given, strict: bool) -> PyResult<String> {
        with_table(variables, &self.default, strictly(strict), |table, options| {
            running::output(py, || self.compiled.render_with(table, options))
        })
    }

    /// An iterator over what it renders for each row. A row is read only when its turn comes.
    #[pyo3(signature = (rows, *, strict = false))]
    fn map<'py>(this: &Bound<'py, Self>, rows: &Bound<'py, PyAny>, strict: bool) -> PyResult<Bound<'py, PyAny>> {
        map(this.getattr(if strict { "_strict_text_of_row" } else { "_text_of_row" })?, rows)
    }

    fn _text_of_row(&self, py: Python<'_>, variables: Given, row: u64) -> PyResult<String> {
        self.render(py, variables, false).map_err(|raised| in_row(py, raised, row))
    }

    fn _strict_text_of_row(&self, py: Python<'_>, variables: Given, row: u64) -> PyResult<String> {
        self.render(py, variables, true).map_err(|raised| in_row(py, raised, row))
    }

    /// Renders it, and gives the whole response: `{text, variables}`, and any `diagnostics` or `error`.
    #[pyo3(signature = (variables = None, *, seed = None, now = None, globals = None, usage = false))]
    fn run<'py>(
        &self,
        py: Python<'py>,
        variables: Given<'_, 'py>,
        seed: Given,
        now: Option<&str>,
        globals: Given,
        usage: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut options = options(py, seed, now)?;
        if globals.is_some() {
            options = options.globals(&*table(globals, &self.default)?);
        }
        respond::run(py, variables, &self.default, options, |table, options| {
            showing(usage, self.compiled.run_with(table, options))
        })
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
