//! Code and templates that are compiled once.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

use hognose::{Options, Response, Row};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyString};
use pyo3::{PyTraverseError, PyVisit};

use crate::column::Column;
use crate::convert::{self, Given};
use crate::finalizing::{self, Imported};
use crate::reader::Converter;
use crate::running::{self, OrRaise};
use crate::slots::Slots;
use crate::variables::table;
use crate::{respond, tables};

/// A thread keeps the buffer that it renders into, unless that has grown past this.
const KEPT_BYTES: usize = 1 << 20;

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

/// What is done with each row.
enum Mapped {
    Value(Py<Program>),
    Text(Py<Template>, Options),
}

/// The iterator that `map` gives. It goes on after a row that fails.
#[pyclass(frozen, module = "hognose")]
struct Map {
    mapped: Mapped,
    rows: Py<PyIterator>,
    taken: AtomicU64,
}

impl Map {
    fn new(mapped: Mapped, rows: &Bound<'_, PyAny>) -> PyResult<Self> {
        static IS_DATA_FRAME: Imported = Imported::new("hognose._data", "is_data_frame");
        static ITER: Imported = Imported::new("builtins", "iter");
        let py = rows.py();
        if IS_DATA_FRAME.call(py, (rows,))?.is_truthy()? {
            return Err(PyTypeError::new_err("map takes an iterable of dicts; give a data frame to map_table"));
        }
        Ok(Self { mapped, rows: ITER.call(py, (rows,))?.cast_into()?.unbind(), taken: 0.into() })
    }
}

#[pymethods]
impl Map {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(row) = finalizing::next(self.rows.bind(py))? else { return Ok(None) };
        // The GIL keeps these two together.
        let number = self.taken.load(Ordering::Relaxed);
        self.taken.store(number + 1, Ordering::Relaxed);
        let row = Some(&row).filter(|row| !row.is_none());
        let made = match &self.mapped {
            Mapped::Value(program) => program.get().value(py, row),
            Mapped::Text(template, options) => template.get().text(py, row, options).map(Bound::into_any),
        };
        made.map(Some).map_err(|raised| running::in_row(py, raised, number))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        match &self.mapped {
            Mapped::Value(program) => visit.call(program)?,
            Mapped::Text(template, _) => visit.call(template)?,
        }
        visit.call(&self.rows)
    }
}

/// Compiled code, from `Engine.compile`. Threads can share it, and it pickles as its source and its engine's settings.
#[pyclass(frozen, module = "hognose")]
pub struct Program {
    pub compiled: hognose::Program,
    pub engine: Py<PyAny>,
    /// The engine's.
    pub default: Converter,
    pub slots: Slots,
}

impl Program {
    #[inline(always)]
    fn output<T: Send>(
        &self,
        py: Python<'_>,
        variables: Given,
        run: impl Fn(&hognose::Program, &Row, &Options) -> hognose::Result<T> + Sync,
    ) -> PyResult<T> {
        let work = |row: &Row| running::output(py, || run(&self.compiled, row, &Options::new()));
        self.slots.with_row(|| self.compiled.paths(), variables, &self.default, work)
    }
}

#[pymethods]
impl Program {
    /// Runs it, and gives str() of a lone expression, or else of `result`. A failure raises `Error`.
    #[pyo3(signature = (variables = None))]
    fn eval(&self, py: Python<'_>, variables: Given) -> PyResult<String> {
        self.output(py, variables, hognose::Program::eval_row)
    }

    /// Runs it, and gives the value of a lone expression, or else of `result`. A failure raises `Error`.
    #[pyo3(signature = (variables = None))]
    fn value<'py>(&self, py: Python<'py>, variables: Given) -> PyResult<Bound<'py, PyAny>> {
        convert::object(py, &self.output(py, variables, hognose::Program::value_of_row)?)
    }

    /// An iterator over its `value` for each row. A row is read only when its turn comes.
    fn map(this: Py<Self>, rows: &Bound<'_, PyAny>) -> PyResult<Map> {
        Map::new(Mapped::Value(this), rows)
    }

    /// Its `value` for each row of a data frame, as a `Column` of their one type. The arguments are as for `Template.map_table`.
    #[pyo3(signature = (table, threads = None, *, on_error = "raise", seed = None, column_bytes = None))]
    fn map_table(
        &self,
        table: &Bound<'_, PyAny>,
        threads: Option<i64>,
        on_error: &str,
        seed: Given,
        column_bytes: Option<u64>,
    ) -> PyResult<Column> {
        let options = tables::options(threads, on_error, column_bytes, options(table.py(), seed, None)?)?;
        Ok(Column::new("value", tables::map(table, |batches| self.compiled.map_table(batches, &options))?))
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
    pub slots: Slots,
}

impl Template {
    fn text<'py>(&self, py: Python<'py>, variables: Given, options: &Options) -> PyResult<Bound<'py, PyString>> {
        thread_local!(static BUFFER: Cell<String> = const { Cell::new(String::new()) });
        let mut out = BUFFER.try_with(Cell::take).unwrap_or_default();
        let work = |row: &Row| running::output(py, || self.compiled.render_row(&mut out, row, options));
        self.slots.with_row(|| self.compiled.paths(), variables, &self.default, work)?;
        let text = PyString::new(py, &out);
        if out.capacity() <= KEPT_BYTES {
            out.clear();
            // This fails only while the thread is ending.
            let _ = BUFFER.try_with(|buffer| buffer.set(out));
        }
        Ok(text)
    }
}

#[pymethods]
impl Template {
    /// Renders it. A failure raises `Error`. Outside the standard dialect a macro that fails only prints nothing, unless
    /// `strict=True`.
    #[pyo3(signature = (variables = None, *, strict = false))]
    fn render<'py>(&self, py: Python<'py>, variables: Given, strict: bool) -> PyResult<Bound<'py, PyString>> {
        self.text(py, variables, &strictly(strict))
    }

    /// An iterator over what it renders for each row. A row is read only when its turn comes.
    #[pyo3(signature = (rows, *, strict = false))]
    fn map(this: Py<Self>, rows: &Bound<'_, PyAny>, strict: bool) -> PyResult<Map> {
        Map::new(Mapped::Text(this, strictly(strict)), rows)
    }

    /// What it renders for each row of a data frame, or of anything else with `__arrow_c_stream__`, as a `Column`.
    ///
    /// It uses every core unless it is given `threads`. The first row that fails raises `Error`, whose `row` names it; with
    /// `on_error="null"` such a row gives null. Under a seed, each row rolls its own dice. The column may take up to
    /// `column_bytes`, which is 4 GiB by default.
    #[pyo3(signature = (table, threads = None, *, on_error = "raise", strict = false, seed = None, column_bytes = None))]
    fn map_table(
        &self,
        table: &Bound<'_, PyAny>,
        threads: Option<i64>,
        on_error: &str,
        strict: bool,
        seed: Given,
        column_bytes: Option<u64>,
    ) -> PyResult<Column> {
        let options =
            tables::options(threads, on_error, column_bytes, options(table.py(), seed, None)?.strict(strict))?;
        Ok(Column::new("text", tables::map(table, |batches| self.compiled.map_table(batches, &options))?))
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
