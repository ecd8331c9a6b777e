//! A card's texts, which are the one case of braces in a value.

use crate::base::error::Result;
use crate::data::{Text, Val};
use crate::runtime::Runtime;
use crate::template::macros::table::{CHARACTER, USER};

/// The text of `variable`, in which `{{user}}` and `{{char}}` give those two names, and nothing else acts.
pub(super) fn text_with_names(runtime: &mut Runtime, variable: &str) -> Result<Val> {
    let value = runtime.with_path(variable, |runtime, path| runtime.get(path))?;
    let Val::Str(mut rest) = value else { return Ok(value) };
    runtime.meter.charge_bulk(rest.len())?;
    let mut pieces = smallvec::SmallVec::<[Val; 8]>::new();
    while let Some((before, name, after)) = next_name(runtime, rest)? {
        runtime.meter.hold(2 * size_of::<Val>())?;
        let name = runtime.with_path(name, |runtime, path| runtime.get(path))?;
        pieces.extend([Val::Str(before), Val::Str(runtime.text_or_empty(Some(name))?)]);
        rest = after;
    }
    if pieces.is_empty() {
        return Ok(value);
    }
    runtime.meter.release(pieces.len() * size_of::<Val>());
    pieces.push(Val::Str(rest));
    runtime.concatenate(&pieces)
}

/// The text before the first of the two macros, the variable that it prints, and the text after it.
fn next_name(runtime: &mut Runtime, text: Text) -> Result<Option<(Text, &'static str, Text)>> {
    let bytes = runtime.heap.bytes(text);
    for at in memchr::memchr_iter(b'{', bytes) {
        runtime.meter.charge(2)?;
        let Some(inside) = bytes[at..].strip_prefix(b"{{") else { continue };
        let Some((name, rest)) = inside.trim_ascii_start().split_at_checked(4) else { break };
        let variable = match name {
            _ if name.eq_ignore_ascii_case(b"user") => USER,
            _ if name.eq_ignore_ascii_case(b"char") => CHARACTER,
            _ => continue,
        };
        if let Some(after) = rest.trim_ascii_start().strip_prefix(b"}}") {
            return Ok(Some((text.slice(0..at), variable, text.slice(bytes.len() - after.len()..bytes.len()))));
        }
    }
    Ok(None)
}
