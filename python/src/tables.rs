//! The arguments of `map_table`.

use std::num::NonZero;

use arrow_array::ArrayRef;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use hognose::{Options, TableOptions};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyString};

use crate::batches::Batches;
use crate::column::STREAM;
use crate::reader::refusal;
use crate::{finalizing, running};

pub fn options(
    threads: Option<i64>,
    on_error: &str,
    column_bytes: Option<u64>,
    of_rows: Options,
) -> PyResult<TableOptions> {
    let null_on_error = match on_error {
        "raise" => false,
        "null" => true,
        _ => return Err(PyValueError::new_err(r#"on_error must be "raise" or "null""#)),
    };
    let mut options = TableOptions::new().null_on_error(null_on_error).of_rows(of_rows);
    if let Some(count) = threads {
        let count = usize::try_from(count).ok().and_then(NonZero::new);
        options = options.threads(count.ok_or_else(|| PyValueError::new_err("threads must be at least 1"))?);
    }
    if let Some(bytes) = column_bytes {
        options = options.column_bytes(bytes);
    }
    Ok(options)
}

/// Does `work` on the batches of a caller's table, without the GIL.
pub fn map(
    table: &Bound<'_, PyAny>,
    work: impl FnOnce(Batches) -> hognose::Result<Vec<ArrayRef>> + Send,
) -> PyResult<Vec<ArrayRef>> {
    let stream = stream_of(table)?;
    running::try_detached(table.py(), || match Batches::new(stream) {
        Ok(batches) => work(batches),
        Err(error) => Err(refusal(format_args!("the table cannot be read as named columns: {error}"))),
    })
}

#[expect(unsafe_code, reason = "the C stream interface hands over a pointer")]
fn stream_of(table: &Bound<'_, PyAny>) -> PyResult<FFI_ArrowArrayStream> {
    const METHOD: &str = "__arrow_c_stream__";
    if !table.get_type().hasattr(METHOD)? {
        let name = table.get_type().name()?;
        return Err(PyTypeError::new_err(format!(
            "map_table takes a table that has {METHOD}, such as a data frame, and not a {name}; map takes dicts"
        )));
    }
    let method = finalizing::attribute(table, &PyString::new(table.py(), METHOD))?;
    let capsule = finalizing::call(&method, (), None)?.cast_into::<PyCapsule>()?;
    let stream = capsule.pointer_checked(Some(STREAM))?;
    // SAFETY: a capsule of this name holds a stream, and the protocol has its consumer move that out.
    Ok(unsafe { FFI_ArrowArrayStream::from_raw(stream.as_ptr().cast()) })
}
