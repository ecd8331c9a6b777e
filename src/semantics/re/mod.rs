//! Python's regular expressions.
//!
//! A pattern is parsed into a [`tree`], compiled to a [`program`], and run by the metered backtracker in [`matcher`],
//! which defines every answer. On long texts, a DFA from `regex-automata` rules out searches that cannot succeed.

mod class;
mod cursor;
mod matcher;
mod parse;
mod program;
mod replacement;
mod sieve;
mod tree;

use std::sync::Arc;

pub(crate) use matcher::{Matcher, UNSET};
pub(crate) use replacement::{Insert, parse_replacement};
pub(crate) use tree::Names;

use crate::error::Result;
use crate::meter::Meter;

/// A compiled pattern.
pub(crate) struct Pattern {
    pub source: Box<str>,
    pub flags: u32,
    /// How many groups there are, counting group 0.
    pub groups: usize,
    pub names: Arc<Names>,
    /// The instructions and the memory that compiling took, which each use of a cached pattern pays again.
    pub price: (usize, usize),
    program: program::Program,
    sieve: Option<sieve::Outline>,
}

impl Pattern {
    pub fn compile(source: &str, flags: u32, meter: &mut Meter) -> Result<Self> {
        const BYTES_PER_BYTE: usize = 160;
        meter.temporarily(|meter| {
            let before = (meter.instructions_used(), meter.memory_used());
            meter.allocate(1024 + source.len().saturating_mul(BYTES_PER_BYTE))?;
            let parsed = parse::parse(source, flags, meter)?;
            let sieve = sieve::Outline::of(&parsed);
            let (groups, names) = (parsed.groups, Arc::new(parsed.names));
            let program = program::compile(&parsed.tree, parsed.classes, parsed.reads_groups, meter)?;
            let price = ((meter.instructions_used() - before.0) as usize, meter.memory_used() - before.1);
            Ok(Self { source: source.into(), flags, groups, names, price, program, sieve })
        })
    }
}
