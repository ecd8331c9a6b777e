//! Running with or without the GIL, Ctrl-C, and errors as exceptions.
//!
//! Letting go of the GIL costs more than a short run, so a run is first tried while holding it. Every engine has the
//! handle of [`watch`], which ends that try at its first look at the clock, before it has had any effect outside. The
//! run then starts again without the GIL, and the same handle looks for signals.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use hognose::{Cancel, Error, ErrorKind};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::finalizing::Imported;

static MAKE: Imported = Imported::new("hognose._errors", "make");
static NOTE_ROW: Imported = Imported::new("hognose._errors", "note_row");
static DESCRIBE: Imported = Imported::new("hognose._errors", "describe");

/// How many of a run's exceptions are kept, of which one may turn out to be the cause of its error.
const KEPT_CAUSES: usize = 16;
/// Each look needs the GIL, which another thread may hold for milliseconds.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

thread_local! {
    /// When signals were last looked for. `None` while this thread holds the GIL.
    static LOOKED: Cell<Option<Instant>> = const { Cell::new(None) };
    /// Whether `RAISED` holds anything, which is quicker to ask.
    static HAS_RAISED: Cell<bool> = const { Cell::new(false) };
    static RAISED: RefCell<Raised> = const { RefCell::new(Raised { interrupt: None, causes: Vec::new() }) };
}

/// What the caller's code has raised under this run.
#[derive(Default)]
struct Raised {
    /// One that is no `Exception`, or that a signal's handler raised. It ends the run, and is raised again as it is.
    interrupt: Option<PyErr>,
    /// The others, each with the message that stands for it in an error.
    causes: Vec<(String, PyErr)>,
}

fn take_raised() -> Raised {
    if HAS_RAISED.replace(false) { RAISED.take() } else { Raised::default() }
}

fn note_interrupt(interrupt: PyErr) -> Error {
    HAS_RAISED.set(true);
    let earlier = RAISED.with_borrow_mut(|raised| raised.interrupt.replace(interrupt));
    drop(earlier);
    Error::new(ErrorKind::Cancelled, "the run was interrupted")
}

/// The error that stands for an exception. `worded` makes it from the name, the message, and whether it is hognose's.
fn noted(py: Python<'_>, raised: PyErr, worded: impl FnOnce(&str, &str, bool) -> Error) -> Error {
    if !raised.is_instance_of::<PyException>(py) {
        return note_interrupt(raised);
    }
    let described = DESCRIBE.call(py, (raised.value(py),)).and_then(|words| words.extract::<(String, String, bool)>());
    let error = match described {
        Ok((name, message, is_ours)) => worded(&name, &message, is_ours),
        Err(interrupt) if !interrupt.is_instance_of::<PyException>(py) => return note_interrupt(interrupt),
        Err(_) => worded(&raised.get_type(py).name().map(|name| name.to_string()).unwrap_or_default(), "", false),
    };
    HAS_RAISED.set(true);
    let oldest = RAISED.with_borrow_mut(|Raised { causes, .. }| {
        causes.push((error.message().into(), raised));
        (causes.len() > KEPT_CAUSES).then(|| causes.remove(0))
    });
    drop(oldest);
    error
}

/// The error for an exception that the caller's data raised when it was read.
#[cold]
pub fn raised_by_data(py: Python<'_>, raised: PyErr) -> Error {
    noted(py, raised, |name, message, _| {
        Error::new(ErrorKind::Request, format_args!("reading the data raised {name}: {message}"))
    })
}

/// Runs Python code from inside a run. That code may start runs of its own.
pub fn attached<T>(work: impl FnOnce(Python<'_>) -> T) -> T {
    let looked = LOOKED.take();
    let outcome = Python::attach(work);
    LOOKED.set(looked);
    outcome
}

/// Whether the run that asks is a first try.
#[inline]
pub fn holds_the_gil() -> bool {
    LOOKED.get().is_none()
}

fn is_due() -> bool {
    let Some(looked) = LOOKED.get() else { return true };
    if looked.elapsed() < SIGNAL_INTERVAL {
        return false;
    }
    LOOKED.set(Some(Instant::now()));
    attached(|py| py.check_signals().map_err(note_interrupt)).is_err()
}

pub fn watch() -> Cancel {
    Cancel::when(is_due)
}

fn without_the_gil<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
    let looked = LOOKED.replace(Some(Instant::now()));
    let outcome = py.detach(work);
    LOOKED.set(looked);
    outcome
}

/// Ends a run that gives `outcome` whatever became of it. It fails if it was interrupted.
#[inline]
pub fn unless_interrupted<T>(outcome: T) -> PyResult<T> {
    if HAS_RAISED.get() { take_raised().interrupt.map_or(Ok(outcome), Err) } else { Ok(outcome) }
}

/// Does `work` without the GIL. It fails if it was interrupted.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    unless_interrupted(without_the_gil(py, work))
}

/// As [`detached`], for work whose error is to be raised.
pub fn try_detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> hognose::Result<T> + Send) -> PyResult<T> {
    without_the_gil(py, work).or_raise(py).and_then(unless_interrupted)
}

/// Whether a first try was ended only for holding the GIL.
fn is_to_start_again(error: &Error) -> bool {
    error.kind() == ErrorKind::Cancelled && RAISED.with_borrow(|raised| raised.interrupt.is_none())
}

/// What `work` makes. Its error is raised.
#[inline]
pub fn output<T: Send>(py: Python<'_>, mut work: impl FnMut() -> hognose::Result<T> + Send) -> PyResult<T> {
    match work() {
        Ok(output) => unless_interrupted(output),
        Err(error) if is_to_start_again(&error) => try_detached(py, work),
        Err(error) => Err(exception(py, &error)),
    }
}

pub fn response(py: Python<'_>, work: impl Fn() -> hognose::Response + Sync) -> PyResult<hognose::Response> {
    let first = work();
    if first.error().is_some_and(is_to_start_again) { detached(py, &work) } else { unless_interrupted(first) }
}

/// Calls the host's code. An exception becomes an error of the same name, or else a `HostError`.
pub fn call_back<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> hognose::Result<T> {
    attached(|py| work(py).map_err(|raised| noted(py, raised, error_of_host)))
}

fn error_of_host(name: &str, message: &str, is_ours: bool) -> Error {
    use ErrorKind::{
        Attribute, Index, InvalidOperation, Key, Limit, Name, Overflow, Timeout, Type, Value, ZeroDivision,
    };
    let common = [Attribute, Index, InvalidOperation, Key, Name, Overflow, Type, Value, ZeroDivision];
    let own = [Limit, Timeout].into_iter().filter(|_| is_ours);
    match common.into_iter().chain(own).find(|kind| kind.name() == name) {
        Some(kind) => Error::new(kind, message),
        None => Error::new(ErrorKind::Host, format_args!("{name}: {message}")),
    }
}

/// What to raise for an error: the interrupt that led to it, or else an `Error` whose cause is the caller's own exception.
#[cold]
pub fn exception(py: Python<'_>, error: &Error) -> PyErr {
    let Raised { interrupt, causes } = take_raised();
    if let Some(interrupt) = interrupt {
        return interrupt;
    }
    let details = (error.kind().name(), error.message(), error.line(), error.column(), error.help(), error.field());
    let exception = match MAKE.call(py, details) {
        Ok(made) => PyErr::from_value(made),
        Err(interrupt) => return interrupt,
    };
    let exception = if let Some(row) = error.row() { in_row(py, exception, row) } else { exception };
    if let Some((_, cause)) = causes.into_iter().rev().find(|(message, _)| error.message().contains(message)) {
        exception.set_cause(py, Some(cause));
    }
    exception
}

/// Has an `Error` say which row it is about.
#[cold]
pub fn in_row(py: Python<'_>, raised: PyErr, row: u64) -> PyErr {
    NOTE_ROW.call(py, (raised.value(py), row)).err().unwrap_or(raised)
}

pub trait OrRaise<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T>;
}

impl<T> OrRaise<T> for hognose::Result<T> {
    #[inline]
    fn or_raise(self, py: Python<'_>) -> PyResult<T> {
        self.map_err(|error| exception(py, &error))
    }
}
