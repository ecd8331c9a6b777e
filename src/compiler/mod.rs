//! From source to bytecode: the syntax tree, the instructions, the pass between them, and the listing.

pub(crate) mod binding;
pub(crate) mod bytecode;
pub(crate) mod cache;
pub(crate) mod compile;
pub(crate) mod disassemble;
pub(crate) mod syntax;
