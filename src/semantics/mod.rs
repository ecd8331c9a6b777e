//! Python's rules, on plain Rust types. Nothing here knows of the VM.

pub(crate) mod decimal;
pub(crate) mod float;
pub(crate) mod format;
pub(crate) mod int;
pub(crate) mod javascript;
pub(crate) mod numerals;
pub(crate) mod operators;
pub(crate) mod search;
pub(crate) mod short_text;
pub(crate) mod spelling;
pub(crate) mod text;
pub(crate) mod time;
pub(crate) mod titles;
pub(crate) mod words;
