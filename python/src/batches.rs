//! The batches of a caller's table, as they come through Arrow's C stream interface.
//!
//! The `arrow` crates have a reader of their own, but it refuses the arrays of nulls that polars makes.

use std::ffi::{CStr, c_int};

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchOptions, StructArray};
use arrow_schema::{ArrowError, DataType, Schema, SchemaRef};

/// How `struct ArrowArray` starts. The crate keeps its fields private.
#[repr(C)]
struct ArrayHead {
    length: i64,
    null_count: i64,
    offset: i64,
    buffer_count: i64,
    child_count: i64,
    buffers: *const (),
    children: *const *mut ArrayHead,
}

pub struct Batches {
    stream: FFI_ArrowArrayStream,
    schema: SchemaRef,
}

#[expect(unsafe_code, reason = "the C stream interface is a struct of callbacks")]
impl Batches {
    pub fn new(mut stream: FFI_ArrowArrayStream) -> Result<Self, ArrowError> {
        let Some(get_schema) = stream.release().and(stream.get_schema()) else {
            return Err(ArrowError::CDataInterface("the stream has been read already".into()));
        };
        let mut schema = FFI_ArrowSchema::empty();
        // SAFETY: the stream is live, and this is room for a schema.
        let status = unsafe { get_schema(&raw mut stream, &raw mut schema) };
        Self::check(&mut stream, status)?;
        match DataType::try_from(&schema)? {
            DataType::Struct(fields) => Ok(Self { stream, schema: Schema::new(fields).into() }),
            other => Err(ArrowError::SchemaError(format!("it is one column of {other}"))),
        }
    }

    fn check(stream: &mut FFI_ArrowArrayStream, status: c_int) -> Result<(), ArrowError> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: the stream is live, and its last call failed.
        let message = stream.get_last_error().map(|get| unsafe { get(stream) }).filter(|message| !message.is_null());
        // SAFETY: it is a C string that lasts until the next call.
        let message = message.map(|message| unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned());
        Err(ArrowError::CDataInterface(message.unwrap_or_else(|| format!("error {status}"))))
    }

    fn read(&mut self) -> Result<Option<RecordBatch>, ArrowError> {
        let Some(get_next) = self.stream.get_next() else { return Ok(None) };
        let mut array = FFI_ArrowArray::empty();
        // SAFETY: the stream is live, and this is room for an array.
        let status = unsafe { get_next(&raw mut self.stream, &raw mut array) };
        Self::check(&mut self.stream, status)?;
        if array.is_released() {
            return Ok(None);
        }
        let data_type = DataType::Struct(self.schema.fields().clone());
        // SAFETY: the producer made this array of this type, and it is ours now.
        let data = unsafe {
            Self::drop_buffers_of_nulls((&raw mut array).cast(), &data_type);
            from_ffi_and_data_type(array, data_type)?
        };
        let options = RecordBatchOptions::new().with_row_count(Some(data.len()));
        RecordBatch::try_new_with_options(self.schema.clone(), StructArray::from(data).into_parts().1, &options)
            .map(Some)
    }

    /// An array of nulls has no buffers, but polars gives it an empty one. `array` must be a live array of this type.
    unsafe fn drop_buffers_of_nulls(array: *mut ArrayHead, data_type: &DataType) {
        // SAFETY: the caller's word.
        let array = unsafe { &mut *array };
        let children = match data_type {
            DataType::Null => return array.buffer_count = 0,
            DataType::Struct(fields) => &fields[..],
            DataType::LargeList(item) | DataType::FixedSizeList(item, _) => std::slice::from_ref(item),
            _ => return,
        };
        for (at, child) in children.iter().take(array.child_count as usize).enumerate() {
            // SAFETY: it has at least so many children, each of its field's type.
            unsafe { Self::drop_buffers_of_nulls(*array.children.add(at), child.data_type()) };
        }
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
