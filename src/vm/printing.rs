//! A template's output.

use crate::base::error::Result;
use crate::base::meter::Writer;
use crate::data::Val;
use crate::runtime::Runtime;

/// Prints `str(value)`, or nothing for `None`.
#[inline(always)]
pub(super) fn emit((runtime, out): (&mut Runtime, &mut String), value: Val) -> Result<()> {
    #[inline(never)]
    fn emit_other(runtime: &mut Runtime, out: &mut String, value: Val) -> Result<()> {
        match value {
            Val::Absent | Val::None => Ok(()),
            Val::Int(n) => Writer::new(out, &mut runtime.meter).push_str(itoa::Buffer::new().format(n)),
            _ => runtime.heap.write_str(&mut Writer::new(out, &mut runtime.meter), value),
        }
    }
    match value {
        Val::Str(text) => Writer::new(out, &mut runtime.meter).push_str(runtime.heap.text(text)),
        _ => emit_other(runtime, out, value),
    }
}

/// Takes back all that was printed since the output's length was `start`, and gives it as a text.
pub(super) fn capture(runtime: &mut Runtime, out: &mut String, start: Val) -> Result<Val> {
    let start = start.as_small().map_or(out.len(), |start| start as usize);
    let text = runtime.new_text(&out[start..])?;
    runtime.meter.release(out.len() - start);
    out.truncate(start);
    Ok(text)
}
