//! Regular expressions, in Python's syntax and in JavaScript's.
//!
//! A pattern is parsed into a [`tree`], compiled to a [`program`], and run by the metered backtracker in [`matcher`],
//! which defines every answer. On long texts, a DFA from `regex-automata` rules out searches that cannot succeed.

mod alphabet;
mod assertions;
mod class;
mod cursor;
mod javascript;
mod lead;
mod matcher;
mod ops;
mod parse;
mod program;
mod replacement;
mod sieve;
mod tree;

use std::sync::Arc;

use memchr::memmem::Finder;

pub(crate) use javascript::Flags;
pub(crate) use matcher::{Matcher, UNSET};
pub(crate) use replacement::{Insert, parse_replacement};
pub(crate) use tree::Names;

use crate::base::error::Result;
use crate::base::meter::Meter;

/// Which language a pattern is written in, and its flags there.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Syntax {
    Python(u32),
    JavaScript(Flags),
}

/// A compiled pattern.
pub(crate) struct Pattern {
    pub source: Box<str>,
    pub syntax: Syntax,
    /// How many groups there are, counting group 0.
    pub groups: usize,
    pub names: Arc<Names>,
    /// The instructions and the memory that compiling took, which each use of a cached pattern pays again.
    pub price: (usize, usize),
    program: program::Program,
    sieve: Option<sieve::Outline>,
    /// Finds a text that every match holds.
    required: Option<Box<Finder<'static>>>,
}

impl Pattern {
    pub fn compile(source: &str, syntax: Syntax, meter: &mut Meter) -> Result<Self> {
        const BYTES_PER_BYTE: usize = 160;
        meter.temporarily(|meter| {
            let before = (meter.instructions_used(), meter.memory_used());
            meter.allocate(1024 + source.len().saturating_mul(BYTES_PER_BYTE))?;
            let (parsed, required) = match syntax {
                Syntax::Python(flags) => (parse::parse(source, flags, meter)?, None),
                Syntax::JavaScript(flags) => {
                    let parsed = javascript::parse(source, flags, meter)?;
                    let required = javascript::required_text(&parsed.tree);
                    (parsed, required)
                }
            };
            let sieve = sieve::Outline::of(&parsed);
            let (groups, names) = (parsed.groups, Arc::new(parsed.names));
            let program = program::compile(&parsed.tree, parsed.classes, parsed.reads_groups, syntax, meter)?;
            let price = ((meter.instructions_used() - before.0) as usize, meter.memory_used() - before.1);
            Ok(Self { source: source.into(), syntax, groups, names, price, program, sieve, required })
        })
    }
}
