//! What a survey of a template reports, in any dialect.

use crate::base::error::{Error, Span};
use crate::runtime::store::Scope;

/// Something that stands at one place in a template. A span inside it is that of a macro's name.
pub(crate) enum Observation {
    Unknown(Span),
    /// The name, how many arguments it has, and what it takes.
    ArgumentCount(Span, usize, String),
    /// An argument that cannot work, and why.
    BadArgument(&'static str),
    /// An opener that nothing closes.
    Unclosed,
    UnclosedBlock(Span),
    StrayCloser(Span),
    /// A condition that is plain text, and so always true.
    ConstantCondition,
    /// What was written for another dialect, and how this one reads it.
    Foreign(&'static str),
    /// The place is the source of a snippet.
    Code,
    /// The place is the source of an expression, which has plain names.
    Expression,
    /// The place is the body of a loop, in which the name at this span is its item.
    Loop(Span),
    Variable(Scope, Access, String),
    /// What fails with this error, whatever the variables hold.
    Refused(Fault, Error),
}

/// The kind of mistake that a template is refused for.
#[derive(Clone, Copy)]
pub(crate) enum Fault {
    UnknownMacro,
    UnclosedMacro,
    UnclosedBlock,
    StrayCloser,
    BadArgument,
    Code,
    OtherLanguage,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    /// A read of a variable that the host is expected to give, or that is allowed to be unset.
    Optional,
    Write,
    /// A write of a name that is only known to start with this.
    WriteAnyFrom,
}

pub(crate) type Observations = Vec<(Span, Observation)>;

/// What one observation is charged, with the finding that may come of it.
pub(super) const OBSERVATION_BYTES: usize = 2 * size_of::<(Span, Observation)>();
