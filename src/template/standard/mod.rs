//! The default dialect, in which only what was typed in the template can act.
//!
//! A value is data, so a template has one tree. It is [`parse`]d to a list of tags, and those are [`compile`]d to the
//! VM's own bytecode, with `if` and `each` as jumps.

mod call;
mod card;
mod code_end;
mod compile;
mod head;
mod parse;
mod survey;
mod tags;

pub(super) use compile::compile;
pub(super) use survey::survey;
