//! Puts values on the wrapper's stack, in `lib/stack.ts`.

use std::cell::RefCell;

use hognose::{Error, Kind, PathStep, Value};
use wasm_bindgen::prelude::*;

use crate::reading::Stranger;

#[wasm_bindgen(js_namespace = host)]
extern "C" {
    #[wasm_bindgen(js_name = pushNull)]
    fn null();
    #[wasm_bindgen(js_name = pushBoolean)]
    pub fn boolean(truth: bool);
    #[wasm_bindgen(js_name = pushNumber)]
    pub fn number(number: f64);
    #[wasm_bindgen(js_name = pushBigInt)]
    fn big_integer(digits: &str);
    #[wasm_bindgen(js_name = pushDate)]
    fn date(iso: &str);
    #[wasm_bindgen(js_name = pushStranger)]
    fn stranger(number: u32);
    #[wasm_bindgen(js_name = pushBytes)]
    pub fn bytes(bytes: &[u8]);
    #[wasm_bindgen(js_name = pushAscii)]
    fn ascii(start: *const u8, length: usize);
    /// If it `goes_on`, it is added to the text on top of the stack.
    #[wasm_bindgen(js_name = pushUtf16)]
    fn utf16(start: *const u16, length: usize, goes_on: bool);
    /// These take so many items, or pairs of a key and a value, off the stack.
    #[wasm_bindgen(js_name = makeArray)]
    pub fn array(items: usize);
    #[wasm_bindgen(js_name = makeObject)]
    fn object(entries: usize);
}

/// The largest integer that a `number` is sure to hold.
const SAFE: u64 = (1 << 53) - 1;
/// A longer text that is not ASCII crosses in pieces.
const PIECE_BYTES: usize = 1 << 16;

pub fn text(text: &str) {
    if is_ascii(text) { ascii(text.as_ptr(), text.len()) } else { wide_text(text) }
}

/// The standard library's takes four bytes at a step here.
fn is_ascii(text: &str) -> bool {
    let (blocks, rest) = text.as_bytes().as_chunks::<32>();
    let is_plain = |block: &[u8; 32]| {
        let words = block.as_chunks::<8>().0;
        let word = |at: usize| u64::from_ne_bytes(words[at]);
        (word(0) | word(1) | word(2) | word(3)) & 0x8080_8080_8080_8080 == 0
    };
    blocks.iter().all(is_plain) && rest.is_ascii()
}

/// Node makes a string of UTF-16 several times faster than one of UTF-8.
fn wide_text(text: &str) {
    thread_local!(static UNITS: RefCell<Vec<u16>> = RefCell::new(vec![0; PIECE_BYTES]));
    UNITS.with_borrow_mut(|units| {
        let mut rest = text;
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
            let length = encoding_rs::mem::convert_str_to_utf16(piece, units);
            utf16(units.as_ptr(), length, rest.len() < text.len());
            rest = after;
        }
    });
}

pub fn list<T>(items: impl IntoIterator<Item = T>, mut give: impl FnMut(T)) {
    let mut count = 0;
    for item in items {
        give(item);
        count += 1;
    }
    array(count);
}

/// A value is nested no deeper than the engine's limit.
pub fn value(given: &Value) {
    match given.kind() {
        Kind::Text => text(given.as_str().unwrap_or_default()),
        Kind::Bool => boolean(given.as_bool() == Some(true)),
        Kind::Integer => match given.as_i64() {
            Some(integer) if integer.unsigned_abs() <= SAFE => number(integer as f64),
            _ => big_integer(&given.to_string()),
        },
        Kind::Float => number(given.as_f64().unwrap_or_default()),
        Kind::List | Kind::Tuple => list(given.items().into_iter().flatten(), |item| value(&item)),
        Kind::Object => {
            let mut count = 0;
            for (key, member) in given.entries().into_iter().flatten() {
                text(key);
                value(&member);
                count += 1;
            }
            object(count);
        }
        Kind::DateTime => date(given.to_string().trim_matches('"')),
        Kind::Date | Kind::Time | Kind::Decimal => text(given.to_string().trim_matches('"')),
        Kind::Duration => number(given.as_microseconds().unwrap_or_default() as f64 / 1e6),
        _ => given.as_opaque::<Stranger>().map_or_else(null, |held| stranger(held.0)),
    }
}

pub fn path<'p>(steps: impl IntoIterator<Item = PathStep<'p>>) {
    list(steps, |step| match step {
        PathStep::Key(name) => text(name),
        PathStep::Index(index) => number(index as f64),
        _ => null(),
    });
}

/// As `[kind, message, line, column, help, field]`.
#[cold]
pub fn error(error: &Error) {
    text(error.kind().name());
    text(error.message());
    for place in [error.line(), error.column()] {
        place.map_or_else(null, |place| number(place as f64));
    }
    for words in [error.help(), error.field()] {
        words.map_or_else(null, text);
    }
    array(6);
}
