//! A parsed template, in a few flat buffers. Its spans point into the source, which is kept beside it.

use super::table::{Expansion, Row};
use super::variables::Operation;
use crate::base::error::Span;
use crate::data::Key;
use crate::runtime::store::Scope;
use crate::template::python::Snippet;

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub span: Span,
    pub kind: NodeKind,
}

/// A `u32` indexes one of the buffers of the [`Tree`].
#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum NodeKind {
    Text,
    /// `{{trim}}`.
    Trim,
    /// A macro of the table, and the span of its arguments.
    Macro(Span, &'static Row),
    Host(u32, Span),
    /// Whether the text of a fixed variable has its macros expanded, and its name.
    Name(Expansion, &'static str),
    /// The path at this span, in place of a macro's name.
    PlainName(Span),
    /// A local variable that is set to text typed at this span, which most of a preset's macros are.
    SetTyped(Span, Name),
    Variable(Scope, Operation, Operand, Variable),
    /// With the first of three arguments: the condition, and the two branches.
    If(Condition, u32),
    /// An index into the holes of the scene.
    Hole(u32),
    /// An index into the snippets.
    TypedCode(u32),
    /// The argument that prints the code, less its indentation.
    IndentedCode(u32),
    /// Code that has a `{{` in it, and so fails.
    CodeWithMacros,
}

#[derive(Clone, Copy)]
pub(super) struct Condition {
    pub is_negated: bool,
    /// Whether macros print it, so that it may turn out to name a variable or another macro.
    pub is_printed: bool,
}

/// The name of a variable, as it stands in the source.
#[derive(Clone, Copy)]
pub(super) struct Name {
    pub span: Span,
    hash: u64,
}

impl Name {
    pub fn new(source: &str, span: Span) -> Self {
        Self { span, hash: Key::new(&source[span.range()]).hash }
    }

    #[inline(always)]
    pub fn key(self, source: &str) -> Key<'_> {
        Key::hashed(source, self.span, self.hash)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Variable {
    Named(Name),
    /// The argument that prints the name.
    Computed(u32),
}

/// What is on the right of an operation on a variable.
#[derive(Clone, Copy)]
pub(super) enum Operand {
    /// Text with no macro in it. It is empty for an operation that has nothing on its right.
    Typed(Span),
    Printed(u32),
    /// A shorthand strips what its right side prints.
    Stripped(u32),
}

#[derive(Clone, Copy)]
pub(super) struct Argument {
    pub span: Span,
    pub nodes: Span,
    /// Whether what it prints is dedented and stripped, as the body of a block is.
    pub is_tidied: bool,
}

#[derive(Default)]
pub(super) struct Tree {
    pub root: Vec<Node>,
    /// The nodes of all the arguments.
    pub nodes: Vec<Node>,
    pub arguments: Vec<Argument>,
    pub snippets: Vec<Snippet>,
    /// How deep its macros are nested.
    pub height: usize,
    /// How much typed text it stores in variables.
    pub stored_bytes: usize,
    /// A hash of the source that is the same in every process, if a `pick` needs one.
    pub fingerprint: Option<u64>,
}

impl Tree {
    /// Where the text of an argument that always prints the same is.
    #[inline]
    pub fn literal(&self, argument: u32) -> Option<Span> {
        let argument = &self.arguments[argument as usize];
        match self.nodes[argument.nodes.range()] {
            [] => Some(Span::default()),
            [Node { kind: NodeKind::Text, span }] if !argument.is_tidied => Some(span),
            _ => None,
        }
    }

    #[inline]
    pub fn nodes_of(&self, argument: u32) -> &[Node] {
        &self.nodes[self.arguments[argument as usize].nodes.range()]
    }
}
