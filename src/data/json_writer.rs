//! Writes compact JSON. Only what JSON requires is escaped.

use std::fmt::Write;

use super::json_reader::plain_prefix;
use super::{Document, Val};
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::semantics::float;

pub(crate) fn string(out: &mut String, text: &str) {
    out.push('"');
    escaped(out, text);
    out.push('"');
}

/// The inside of a string.
#[inline]
pub(super) fn escaped(out: &mut String, mut text: &str) {
    loop {
        let (plain, rest) = text.split_at(plain_prefix(text.as_bytes()));
        out.push_str(plain);
        match rest.as_bytes().first() {
            None => return,
            Some(b'"') => out.push_str("\\\""),
            Some(b'\\') => out.push_str("\\\\"),
            Some(b'\n') => out.push_str("\\n"),
            Some(b'\r') => out.push_str("\\r"),
            Some(b'\t') => out.push_str("\\t"),
            Some(control) => _ = write!(out, "\\u{control:04x}"),
        }
        text = &rest[1..];
    }
}

/// How long `text` is once escaped, at most.
pub(crate) fn escaped_len(text: &str, meter: &mut Meter) -> Result<usize> {
    meter.charge_bulk(text.len() * 4)?;
    if text.len() < 32 && plain_prefix(text.as_bytes()) == text.len() {
        return Ok(text.len());
    }
    let extra = |byte: u8| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 1,
        ..0x20 => 5,
        _ => 0,
    };
    // Short sums fit a byte, which lets the compiler add many at once.
    Ok(text.len()
        + text
            .as_bytes()
            .chunks(32)
            .map(|chunk| usize::from(chunk.iter().map(|&byte| extra(byte)).sum::<u8>()))
            .sum::<usize>())
}

/// Whether `bytes` of text take at most half of the memory that is left, however much of it must be escaped.
#[inline]
pub(crate) fn is_sure_to_fit(bytes: usize, meter: &Meter) -> bool {
    /// An escape is at most this many times as long as what it stands for.
    const LONGEST_ESCAPE: usize = 6;
    bytes.saturating_mul(2 * LONGEST_ESCAPE) <= meter.memory_left()
}

/// Writes `items` between two brackets, with commas.
#[inline]
pub(crate) fn sequence<T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut String, T),
) {
    out.push(open);
    for (at, item) in items.into_iter().enumerate() {
        if at > 0 {
            out.push(',');
        }
        write(out, item);
    }
    out.push(close);
}

pub(crate) fn key(out: &mut String, key: &str) {
    string(out, key);
    out.push(':');
}

#[inline(always)]
pub(super) fn scalar(out: &mut String, scalar: Val) {
    match scalar {
        Val::True => out.push_str("true"),
        Val::False => out.push_str("false"),
        Val::Int(n) => out.push_str(itoa::Buffer::new().format(n)),
        _ => out.push_str("null"),
    }
}

pub(crate) fn value(out: &mut String, document: &Document, root: Val) {
    match root {
        Val::Big(id) => _ = write!(out, "{}", document.big(id)),
        Val::Float(x) if x.get().is_finite() => out.push_str(&float::repr(x.get())),
        Val::Float(x) => string(out, &float::repr(x.get())),
        Val::Str(text) => string(out, document.text(text)),
        Val::List(id) | Val::Tuple(id) => {
            sequence(out, ['[', ']'], document.list(id), |out, &item| value(out, document, item))
        }
        Val::Dict(id) => sequence(out, ['{', '}'], document.dict(id).entries, |out, entry| {
            key(out, document.spelling(entry.key));
            value(out, document, entry.value);
        }),
        Val::Delta(id) => value(out, document, document.delta(id).total_seconds().into()),
        Val::Date(_)
        | Val::Time(_)
        | Val::DateTime(_)
        | Val::ZonedTime(_)
        | Val::ZonedDateTime(_)
        | Val::Decimal(_)
        | Val::Opaque(_) => string(out, &document.stand_in(root).unwrap_or_default()),
        _ => scalar(out, root),
    }
}
