//! Running Python code in a way that survives the interpreter's exit.
//!
//! Before 3.14, Python ends a daemon thread that wakes during its exit with `pthread_exit`, which unwinds the thread's
//! stack. Unwinding through Rust's frames aborts the process. So the thread is parked here for good, as later versions of
//! Python do themselves, and as PyO3 does where it waits for the GIL.
//!
//! So whatever may run Python code goes through here, and the rest of the crate touches only objects of built-in types.

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyIterator, PyTuple};

type Call = unsafe extern "C" fn(*mut PyObject, *mut PyObject, *mut PyObject) -> *mut PyObject;
type UnwindingCall = unsafe extern "C-unwind" fn(*mut PyObject, *mut PyObject, *mut PyObject) -> *mut PyObject;
type GetAttribute = unsafe extern "C" fn(*mut PyObject, *mut PyObject) -> *mut PyObject;
type UnwindingGetAttribute = unsafe extern "C-unwind" fn(*mut PyObject, *mut PyObject) -> *mut PyObject;
type Next = unsafe extern "C" fn(*mut PyObject) -> *mut PyObject;
type UnwindingNext = unsafe extern "C-unwind" fn(*mut PyObject) -> *mut PyObject;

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

/// As `object.getattr(name)`.
#[expect(unsafe_code, reason = "PyO3 declares the function as one that never unwinds")]
#[inline]
pub fn attribute<'py>(object: &Bound<'py, PyAny>, name: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: as in `call`.
    let get = unsafe { std::mem::transmute::<GetAttribute, UnwindingGetAttribute>(ffi::PyObject_GetAttr) };
    let guard = ParkOnUnwind;
    // SAFETY: the thread is attached, and these are two live objects.
    let result = unsafe { std::hint::black_box(get)(object.as_ptr(), name.as_ptr()) };
    std::mem::forget(guard);
    // SAFETY: it gives a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(object.py(), result) }
}

/// As `iterator.next().transpose()`.
#[expect(unsafe_code, reason = "PyO3 declares the function as one that never unwinds")]
#[inline]
pub fn next<'py>(iterator: &Bound<'py, PyIterator>) -> PyResult<Option<Bound<'py, PyAny>>> {
    // SAFETY: as in `call`.
    let next = unsafe { std::mem::transmute::<Next, UnwindingNext>(ffi::PyIter_Next) };
    let guard = ParkOnUnwind;
    // SAFETY: the thread is attached, and this is a live iterator.
    let result = unsafe { std::hint::black_box(next)(iterator.as_ptr()) };
    std::mem::forget(guard);
    // SAFETY: it gives a new reference, or null.
    match unsafe { Bound::from_owned_ptr_or_opt(iterator.py(), result) } {
        None => PyErr::take(iterator.py()).map_or(Ok(None), Err),
        item => Ok(item),
    }
}

/// Something in a module that the package has imported.
pub struct Imported {
    module: &'static str,
    name: &'static str,
    object: PyOnceLock<Py<PyAny>>,
}

impl Imported {
    pub const fn new(module: &'static str, name: &'static str) -> Self {
        Self { module, name, object: PyOnceLock::new() }
    }

    #[inline]
    pub fn get<'py>(&self, py: Python<'py>) -> PyResult<&Bound<'py, PyAny>> {
        self.object.import(py, self.module, self.name)
    }

    #[inline]
    pub fn call<'py>(
        &self,
        py: Python<'py>,
        arguments: impl IntoPyObject<'py, Output = Bound<'py, PyTuple>, Error: Into<PyErr>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        call(self.get(py)?, arguments, None)
    }
}
