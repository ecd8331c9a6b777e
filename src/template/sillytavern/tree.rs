//! A parsed template, in a few flat buffers. Its spans point into the source, which is kept beside it.

use super::table::Row;
use super::variables::Operation;
use crate::bytecode::Code;
use crate::error::Span;
use crate::path::{PathId, Paths};
use crate::runtime::Scope;
use crate::semantics::text::part;

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub span: Span,
    pub kind: Kind,
}

/// A `u32` indexes one of the buffers of the [`Tree`].
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Text,
    /// A macro of the table, and the span of its arguments.
    Macro(&'static Row, Span),
    Host(u32, Span),
    /// The name of a variable, and whether its text has its macros expanded.
    Name(u32, Expansion),
    /// The scope, the operation, the variable, and the argument on the right if there is one.
    Variable(Scope, Operation, Variable, Option<u32>),
    /// Whether it is negated, and the first of three arguments: the condition, and the two branches.
    If(bool, u32),
    /// An index into `code_sources` and `codes`.
    Python(u32),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Expansion {
    Never,
    Always,
    /// Only where the host filled the variables from a card.
    FromCard,
}

#[derive(Clone, Copy)]
pub(super) enum Variable {
    Named(u32),
    /// The argument that prints the name.
    Computed(u32),
}

#[derive(Clone, Copy)]
pub(super) struct Argument {
    pub span: Span,
    pub nodes: Span,
    /// Whether what it prints is dedented and stripped, as the body of a block is.
    pub is_tidied: bool,
}

#[derive(Default)]
pub(crate) struct Tree {
    pub(super) root: Vec<Node>,
    /// The nodes of all the arguments.
    pub(super) nodes: Vec<Node>,
    pub(super) arguments: Vec<Argument>,
    pub(super) paths: Paths,
    pub(super) names: Vec<PathId>,
    /// The argument of each `python` macro, and its code where that was compiled ahead.
    pub(super) code_sources: Vec<u32>,
    pub(super) codes: Vec<Option<Code>>,
    /// A hash of the source that is the same in every process, if a `pick` needs one.
    pub(super) fingerprint: Option<u64>,
}

impl Tree {
    /// The text of an argument that always prints the same.
    #[inline]
    pub(super) fn literal<'s>(&self, argument: u32, source: &'s str) -> Option<&'s str> {
        let argument = self.arguments[argument as usize];
        match self.nodes[argument.nodes.range()] {
            [] => Some(""),
            [Node { kind: Kind::Text, span }] if !argument.is_tidied => Some(part(source, span.range())),
            _ => None,
        }
    }

    pub(super) fn name(&self, number: u32) -> crate::path::Path<'_> {
        self.paths.get(&self.names[number as usize])
    }
}
