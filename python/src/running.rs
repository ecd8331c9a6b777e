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

/// Each look needs the GIL, which another thread may hold for milliseconds.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

thread_local! {
    /// When signals were last looked for. `None` while this thread holds the GIL.
    static LOOKED: Cell<Option<Instant>> = const { Cell::new(None) };
    /// What a signal's handler or the host's code last raised, in this run.
    static RAISED: RefCell<Option<(PyErr, bool)>> = const { RefCell::new(None) };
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
    attached(|py| py.check_signals().map_err(|raised| RAISED.set(Some((raised, true))))).is_err()
}

pub fn watch() -> Cancel {
    Cancel::when(is_due)
}

/// Does `work` without the GIL. It fails if it was interrupted.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    detached_with_cause(py, work).map(|(outcome, _)| outcome)
}

/// It also gives the exception that the host's code last raised.
fn detached_with_cause<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<(T, Option<PyErr>)> {
    let (looked, outer) = (LOOKED.replace(Some(Instant::now())), RAISED.take());
    let outcome = py.detach(work);
    LOOKED.set(looked);
    match RAISED.replace(outer) {
        Some((interrupt, true)) => Err(interrupt),
        raised => Ok((outcome, raised.map(|(cause, _)| cause))),
    }
}

/// As [`detached`], for work whose error is to be raised.
pub fn try_detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> hognose::Result<T> + Send) -> PyResult<T> {
    let (outcome, cause) = detached_with_cause(py, work)?;
    outcome.map_err(|error| exception(py, &error)).inspect_err(|raised| raised.set_cause(py, cause))
}

fn was_ended(error: &Error) -> bool {
    error.kind() == ErrorKind::Cancelled
}

/// What `work` makes. Its error is raised.
#[inline]
pub fn output<T: Send>(py: Python<'_>, work: impl Fn() -> hognose::Result<T> + Sync) -> PyResult<T> {
    match work() {
        Err(error) if was_ended(&error) => try_detached(py, &work),
        outcome => outcome.or_raise(py),
    }
}

pub fn response(py: Python<'_>, work: impl Fn() -> hognose::Response + Sync) -> PyResult<hognose::Response> {
    let first = work();
    if first.error().is_some_and(was_ended) { detached(py, &work) } else { Ok(first) }
}

/// Calls the host's code. An exception becomes an error of the same name, or else a `HostError`.
pub fn call_back<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> hognose::Result<T> {
    use ErrorKind::{Attribute, Index, Key, Limit, Name, Overflow, Timeout, Type, Value, ZeroDivision};
    attached(|py| {
        work(py).map_err(|raised| {
            let (value, is_interrupt) = (raised.value(py), !raised.is_instance_of::<PyException>(py));
            let read = |name| value.getattr(name).and_then(|text| text.extract::<String>());
            let is_ours = error_class(py).and_then(|class| value.is_instance(&class)).unwrap_or(false);
            let own = is_ours.then(|| read("kind").ok().zip(read("message").ok())).flatten();
            let class = || value.get_type().name().map(|name| name.to_string()).unwrap_or_default();
            let (name, message) =
                own.unwrap_or_else(|| (class(), value.str().map(|text| text.to_string()).unwrap_or_default()));
            let mut kinds = [Attribute, Index, Key, Name, Overflow, Type, Value, ZeroDivision].into_iter();
            let kind = kinds
                .find(|kind| kind.name() == name)
                .or([Limit, Timeout].into_iter().find(|kind| is_ours && kind.name() == name));
            RAISED.set(Some((raised.clone_ref(py), is_interrupt)));
            match kind {
                _ if is_interrupt => Error::new(ErrorKind::Cancelled, name),
                Some(kind) => Error::new(kind, message),
                None => Error::new(ErrorKind::Host, format_args!("{name}: {message}")),
            }
        })
    })
}

fn error_class(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    py.import("hognose._errors")?.getattr("Error")
}

#[cold]
pub fn exception(py: Python<'_>, error: &Error) -> PyErr {
    let details = (error.kind().name(), error.message(), error.line(), error.column(), error.help(), error.field());
    let made = py.import("hognose._errors").and_then(|module| module.call_method1("make", details));
    made.map_or_else(|failure| failure, PyErr::from_value)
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
