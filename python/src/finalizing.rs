//! Calling the host's code in a way that survives the interpreter's exit.
//!
//! Before 3.14, Python ends a daemon thread that wakes during its exit with `pthread_exit`, which unwinds the thread's
//! stack. Unwinding through Rust's frames aborts the process. So the thread is parked here for good, as later versions of
//! Python do themselves, and as PyO3 does where it waits for the GIL.

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

type Call = unsafe extern "C" fn(*mut PyObject, *mut PyObject, *mut PyObject) -> *mut PyObject;
type UnwindingCall = unsafe extern "C-unwind" fn(*mut PyObject, *mut PyObject, *mut PyObject) -> *mut PyObject;

struct ParkOnUnwind;

impl Drop for ParkOnUnwind {
    fn drop(&mut self) {
        loop {
            std::thread::park();
        }
    }
}

/// As `callable.call(arguments, keywords)`.
#[expect(unsafe_code, reason = "PyO3 declares the call as one that never unwinds")]
pub fn call<'py>(
    callable: &Bound<'py, PyAny>,
    arguments: impl IntoPyObject<'py, Output = Bound<'py, PyTuple>, Error: Into<PyErr>>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let arguments = arguments.into_pyobject(callable.py()).map_err(Into::into)?;
    // SAFETY: the two ABIs differ only in whether the function may unwind.
    let call = unsafe { std::mem::transmute::<Call, UnwindingCall>(ffi::PyObject_Call) };
    let guard = ParkOnUnwind;
    // SAFETY: the thread is attached, and these are a live object, a tuple, and a dict or null. `black_box` keeps the
    // optimiser from seeing PyO3's declaration, and dropping the guard's landing pad.
    let result = unsafe {
        std::hint::black_box(call)(
            callable.as_ptr(),
            arguments.as_ptr(),
            keywords.map_or(std::ptr::null_mut(), Bound::as_ptr),
        )
    };
    std::mem::forget(guard);
    // SAFETY: the call gives a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(callable.py(), result) }
}
