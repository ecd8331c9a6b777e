//! Names that last from one snippet to the next.

use std::sync::{Mutex, TryLockError};

use pyo3::exceptions::{PyKeyError, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::types::PyString;
use pyo3::{PyTraverseError, PyVisit};

use crate::convert;
use crate::reader::{Converter, Reader};
use crate::running::{OrRaise, try_detached};

/// Does `work` on a session without the GIL. It never waits for its turn, because the caller may be the one that has it.
pub fn in_turn<S: Send, T: Send>(
    py: Python<'_>,
    session: &Mutex<S>,
    work: impl FnOnce(&mut S) -> hognose::Result<T> + Send,
) -> PyResult<T> {
    let mut guard = match session.try_lock() {
        Ok(guard) => guard,
        Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
        Err(TryLockError::WouldBlock) => return Err(PyRuntimeError::new_err("the session is busy with another call")),
    };
    let session = &mut *guard;
    try_detached(py, || work(session))
}

/// Runs snippets one after another, from `Engine.session`. Each has its own budget, and one that fails leaves the session
/// usable. It serves one call at a time.
#[pyclass(frozen, module = "hognose")]
pub struct Session {
    pub inner: Mutex<hognose::Session>,
    pub engine: Py<PyAny>,
    /// The engine's.
    pub default: Converter,
}

#[pymethods]
impl Session {
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.engine)
    }

    /// Runs a snippet, and gives str() of `result` if it assigns that, or else of its last expression.
    fn run(&self, py: Python<'_>, code: &Bound<'_, PyString>) -> PyResult<String> {
        let code = convert::text(code)?;
        in_turn(py, &self.inner, |session| session.run(&code))
    }

    /// A copy of what a name holds, as plain data. A name that is not set raises `KeyError`.
    fn get_global<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let value = in_turn(py, &self.inner, |session| session.get_global(name))?;
        convert::object(py, &value.ok_or_else(|| PyKeyError::new_err(name.to_owned()))?)
    }

    /// Sets a name to a copy of plain data.
    fn set_global(&self, py: Python<'_>, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let value = Reader::new(0).for_code(&self.default).read(value).or_raise(py)?;
        in_turn(py, &self.inner, |session| session.set_global(name, value))
    }

    /// Forgets a name, and says whether it was there.
    fn remove_global(&self, py: Python<'_>, name: &str) -> PyResult<bool> {
        in_turn(py, &self.inner, |session| Ok(session.remove_global(name)))
    }

    /// The names that are set, sorted.
    fn names(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        in_turn(py, &self.inner, |session| Ok(session.names().map(String::from).collect()))
    }

    /// A copy of the table behind `vars`.
    fn variables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert::object(py, in_turn(py, &self.inner, hognose::Session::variables)?.as_value())
    }
}
