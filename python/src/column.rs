//! A column, which leaves through Arrow's C stream interface. The `arrow` crates export only streams of whole tables.

use std::ffi::{CStr, c_char, c_int};

use arrow_array::ArrayRef;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_schema::{DataType, Field};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::convert::Given;

/// The name of a capsule that holds a stream.
pub const STREAM: &CStr = c"arrow_array_stream";
const EINVAL: c_int = 22;

/// What `map_table` gives. `polars.Series(column)`, `pyarrow.chunked_array(column)` and `pandas.Series.from_arrow(column)` take it.
#[pyclass(frozen, module = "hognose")]
pub struct Column {
    field: Field,
    chunks: Vec<ArrayRef>,
}

impl Column {
    pub fn new(name: &str, chunks: Vec<ArrayRef>) -> Self {
        let data_type = chunks.first().map_or(DataType::Null, |chunk| chunk.data_type().clone());
        Self { field: Field::new(name, data_type, true), chunks }
    }
}

#[pymethods]
impl Column {
    /// A new stream of its chunks, which are not copied. The protocol lets it pass over `requested_schema`.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(&self, py: Python<'py>, requested_schema: Given) -> PyResult<Bound<'py, PyCapsule>> {
        let _ = requested_schema;
        let source = Source { field: self.field.clone(), chunks: self.chunks.clone().into_iter() };
        PyCapsule::new_with_value(py, source.into_stream(), STREAM)
    }

    fn __len__(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.len()).sum()
    }

    fn __repr__(&self) -> String {
        format!("<hognose.Column of {} rows of {}>", self.__len__(), self.field.data_type())
    }
}

/// The private data of a stream.
struct Source {
    field: Field,
    chunks: std::vec::IntoIter<ArrayRef>,
}

#[expect(unsafe_code, reason = "the C stream interface is a struct of callbacks")]
impl Source {
    fn into_stream(self) -> FFI_ArrowArrayStream {
        let source = Box::into_raw(Box::new(self)).cast();
        // SAFETY: the callbacks keep to the interface, and the private data is the `Source` that they expect, which is `Send`.
        unsafe {
            FFI_ArrowArrayStream::new_unchecked(
                Some(Self::schema),
                Some(Self::next),
                Some(Self::last_error),
                Some(Self::release),
                source,
            )
        }
    }

    unsafe extern "C" fn schema(stream: *mut FFI_ArrowArrayStream, out: *mut FFI_ArrowSchema) -> c_int {
        // SAFETY: the consumer gives a stream that it has not released, and uses it from one thread at a time.
        let source = unsafe { &*(*stream).private_data().cast::<Self>() };
        let Ok(schema) = FFI_ArrowSchema::try_from(&source.field) else { return EINVAL };
        // SAFETY: `out` is the consumer's room for a schema.
        unsafe { out.write(schema) };
        0
    }

    unsafe extern "C" fn next(stream: *mut FFI_ArrowArrayStream, out: *mut FFI_ArrowArray) -> c_int {
        // SAFETY: as in `schema`.
        let source = unsafe { &mut *(*stream).private_data().cast::<Self>() };
        let array =
            source.chunks.next().map_or_else(FFI_ArrowArray::empty, |chunk| FFI_ArrowArray::new(&chunk.to_data()));
        // SAFETY: `out` is the consumer's room for an array.
        unsafe { out.write(array) };
        0
    }

    unsafe extern "C" fn last_error(_: *mut FFI_ArrowArrayStream) -> *const c_char {
        c"the type of the column has no form in the C interface".as_ptr()
    }

    unsafe extern "C" fn release(stream: *mut FFI_ArrowArrayStream) {
        // SAFETY: a stream is released once, and this marks it so.
        unsafe {
            drop(Box::from_raw((*stream).private_data().cast::<Self>()));
            (*stream).set_release(None);
        }
    }
}
