//! SillyTavern's dialect. A text is [`parse`]d to a tree, in which blocks and `if` are already paired, and that is
//! [`compile`]d to the VM's bytecode. What a macro prints is not scanned again.

mod branch;
mod compile;
mod data;
mod head;
mod lean;
mod names;
mod output;
mod parse;
mod pick;
mod render;
mod rows;
mod steps;
mod survey;
mod table;
mod tags;
mod tree;
mod variables;

pub(super) use compile::{Variant, compile};
pub(super) use head::shorthand;
pub(super) use lean::translate;
pub(crate) use names::example_blocks;
pub(crate) use output::push_as_pattern;
pub(crate) use pick::{ChatPicks, cyrb53};
pub(super) use render::render;
pub(super) use steps::Bytecode;
pub(super) use survey::survey;
pub(crate) use table::GREETING;
pub(super) use table::{names, variables_of_names};
pub(super) use tags::marker;
