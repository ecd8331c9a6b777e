//! The built-in macros that the `standard` and `smarttavern` dialects share.

mod arguments;
pub(super) mod keywords;
pub(super) mod table;
mod variables;

pub(super) use arguments::{Arguments, Split};
pub(super) use variables::Operation;
