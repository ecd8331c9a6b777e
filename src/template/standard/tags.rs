//! A parsed template: its tags in the order in which they open. All that lies between them is text.

use smallvec::SmallVec;

use crate::base::error::Span;
use crate::template::macros::table::Row;

pub(super) type Tags = SmallVec<[Tag; 8]>;

#[derive(Clone, Copy)]
pub(super) struct Tag {
    pub span: Span,
    /// The same, with the rest of its line if it is a block's tag that stands alone there.
    pub taken: Span,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Comment,
    /// No tag stands between these two.
    Raw,
    EndRaw,
    /// One name, and the macro that it means if there is no such variable.
    Name(Span, Option<Row>),
    /// Names with dots between them, which is the commonest expression.
    Path(Span),
    Expression(Span),
    Snippet(Span),
    Macro(Macro),
    If(Span),
    Elif(Span),
    Else,
    EndIf,
    /// The item's name, and the expression for the items.
    Each(Span, Span),
    EndEach,
}

#[derive(Clone, Copy)]
pub(super) struct Macro {
    pub row: Row,
    pub name: Span,
    pub arguments: Span,
    /// How many of the tags that follow are inside its arguments.
    pub inner_count: u32,
}
