//! A compiled template: the VM's instructions, and the steps that its `Perform` instructions stand for.
//!
//! A macro's arguments are printed to the end of the output, and cut back once it has run. Where each one starts is a
//! *mark*, which waits on the VM's stack. A step that takes marks has that of its macro's start first.

use super::table::{Expansion, Row};
use super::tree::{Condition, Name};
use super::variables::Operation;
use crate::base::error::Span;
use crate::base::limits::SOURCE_NESTING;
use crate::compiler::bytecode::Code;
use crate::runtime::store::Scope;
use crate::semantics::operators::Comparison;
use crate::template::python::Snippet;

/// Its spans point into a source that is kept beside it.
pub(crate) struct Bytecode {
    pub code: Box<Code>,
    pub(super) steps: Vec<Step>,
    pub(in crate::template) snippets: Vec<Snippet>,
    /// These three are the tree's.
    pub(super) height: usize,
    pub(super) stored_bytes: usize,
    pub(super) fingerprint: Option<u64>,
}

impl Bytecode {
    /// Whether it is within the limit on nesting, if it is printed by a macro that is `depth` deep.
    #[inline]
    pub fn fits_at(&self, depth: usize) -> bool {
        depth + self.height <= SOURCE_NESTING
    }
}

pub(super) struct Step {
    /// The macro that it is a part of, and how many arguments are around that.
    pub span: Span,
    pub depth: u8,
    pub kind: StepKind,
}

/// A `site` is one of the code's paths.
#[derive(Clone, Copy)]
pub(super) enum StepKind {
    Print(&'static str),
    /// A `{{trim}}` that is in no macro. It gives whether the line breaks after it are still to be printed.
    Trim,
    Hole(u32),
    /// Prints a fixed variable.
    Name {
        site: u32,
        expansion: Expansion,
    },
    PlainName {
        site: u32,
    },
    Get {
        site: u32,
        scope: Scope,
    },
    /// Sets a local variable to the text at this span.
    SetTyped(Name, Span),
    /// Takes a mark for the name unless it has one, and a mark for the operand unless that is typed.
    Operate {
        scope: Scope,
        operation: Operation,
        name: Option<Name>,
        typed: Option<Span>,
    },
    /// The left side of `??` or `||`. It prints the variable, or else gives that the right side is needed.
    PrintOrDefault(Scope, Operation, Name),
    /// Stores what that right side has printed.
    StoreDefault(Scope, Name),
    /// Gives the value of a variable, which is compared once the right side has been printed.
    Hold(Scope, Name),
    CompareHeld(Comparison),

    /// These two give whether the first branch of an `if` is taken.
    TestVariable(Test),
    TestText(Condition),
    EndBranch {
        is_tidied: bool,
    },
    /// Takes an argument's mark, and gives it back.
    EndArgument(Ending),

    /// Gives the number of one of so many arguments.
    Draw {
        is_stable: bool,
        count: u32,
    },
    /// Takes that number and the mark of the argument with this one, and gives the number back.
    KeepIfDrawn(u32),
    /// Takes a mark for each argument, and has the span of the first.
    BuiltIn(&'static Row, Span),
    Host(u32),
    Python(Python),

    /// These three are for a source that holds data. `BeginData` gives what `EndData` restores.
    TextWithData,
    BeginData {
        is_chat: bool,
    },
    EndData,
    /// These two end a macro that stands in a script's pattern.
    EscapeAsPattern,
    UnmarkUnlessWritten(Scope, Name),
}

/// A condition that is one read of a variable, and so need not be printed.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub site: u32,
    pub scope: Scope,
    pub operation: Operation,
    pub operand: Span,
    pub condition: Condition,
    /// The whole `if`.
    pub block: Span,
}

/// What is done to an argument once it has been printed, in this order.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Ending {
    pub is_tidied: bool,
    pub taker: Taker,
    pub is_stripped: bool,
}

/// What becomes of an argument's text. If a macro takes it in with data in it, all of it becomes data, so a `{{trim}}` in
/// it cannot wait.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Taker {
    #[default]
    Output,
    Macro,
    /// A variable, which in a whole prompt remembers which stretches are data.
    Variable,
}

#[derive(Clone, Copy)]
pub(super) enum Python {
    /// An index into the snippets.
    Typed(u32),
    /// The code at this span, less its indentation.
    Indented(Span),
    /// Code that has a `{{` in it, and so fails.
    WithMacros,
}
