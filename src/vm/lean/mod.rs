//! The lean run: code that only reads, tests, adds up and prints needs no heap, no store and no errors.
//!
//! Code that is run often is [translated](translate) so that every name is bound: to a slot of the row, to an address in the
//! table's directory, or to a place on the stack. A lean run has no effect but its output. So at anything that it does not
//! know, at any error, and past a small budget of its own, it just gives nothing, and the caller starts a full run. These
//! hold, and tests check them:
//!
//! - Whatever a lean run gives, the full run would have given.
//! - It is tried only under limits so far above its own that the full run could not have reached them.

mod calls;
mod methods;
mod operations;
mod run;
mod source;
mod translate;

use std::time::Duration;

use source::Read;
pub(crate) use source::Source;
pub(crate) use translate::Translator;

use self::calls::Function;
use self::operations::write_scalar;
use crate::base::limits::Limits;
use crate::base::meter::Meter;
use crate::compiler::bytecode::Code;
use crate::data::{Content, Val};
use crate::semantics::format::Spec;
use crate::semantics::operators::{Binary, Comparison};

/// The locals, the stack, the loops and the variables that are written all fit in this many values.
const VALUES: usize = 16;
/// The budget of a lean run, which is over before the clock would be read.
static BUDGET: Limits = Limits::new().instructions(1 << 13).memory_bytes(256 << 10);
/// The full run pays less than this many times as much for the same work.
const MARGIN: usize = 16;
const LEAST_TIME: Duration = Duration::from_millis(50);
/// Room for the texts that a run makes, so that most are made without growing.
const MADE_BYTES: usize = 120;

/// A dialect's own view of the top value, which comes with its text if it has one.
pub(crate) type Judge = dyn Fn(Val, &str, &mut Meter) -> Option<Val> + Send + Sync;

/// A `u8` is a place among the values, and a `u32` the target of a jump.
enum Op {
    Push(Val),
    Pop,
    Duplicate,
    Swap,
    /// It must not be `Absent`, which `Peek` allows.
    Load(u8),
    Peek(u8),
    Store(u8),
    /// As `Store`, for a variable.
    Write(u8),
    Read(Box<Read>),
    /// What the run has written to the path's variable, if anything, and else as `Read`.
    ReadOver(u8, Box<Read>),
    /// What the path's steps lead to from the top value.
    Descend(Box<Read>),
    Has(Box<Read>),
    /// A subscript.
    Step,
    /// As `TryKey` or `TryIndex`, with the container on top.
    TryStep {
        is_key: bool,
        target: u32,
    },

    Not,
    Negate,
    Binary(Binary),
    BinaryWith(Binary, Val),
    BinaryWithInt(Binary, i64),
    /// The comparison is by value.
    CompareWithInt(Comparison, i64),
    Compare(Comparison),
    CompareWith(Comparison, Val),
    CompareAndGoOn(Comparison, u32),
    Among(Comparison, u8),
    AmongConstants(Comparison, Box<[Val]>),
    Call(Function, u8),
    Format(Box<Spec>),
    Concatenate(u8),
    Judge(Box<Judge>),

    Jump(u32),
    JumpIfFalse(u32),
    KeepIfFalse(u32),
    KeepIfTrue(u32),
    KeepIfFound(u32),
    /// The item, the number of the round, and how many are left, are at three places from this one on.
    OpenLoop(u8),
    NextRound {
        first: u8,
        price: u32,
        target: u32,
    },

    PrintText(Box<str>),
    Print,
    /// `PrintText`, `Read` and `Print` in one.
    PrintRead(Box<str>, Box<Read>),
    /// Prints the variable and jumps, unless it is sure to be undefined.
    PrintIfDefined(Box<Read>, u32),
    /// Notes where the output ends. `Check` then takes that, and has all that follows tested.
    Mark,
    Check(fn(&str) -> bool),

    Return,
    /// Leaves the work to a full run.
    Leave,
}

pub(crate) struct Lean {
    ops: Box<[Op]>,
    /// The text of the string constants.
    constants: Box<str>,
    local_count: usize,
}

impl Lean {
    /// That of code which has no dialect's steps. `slots` are those of its sites.
    pub fn of(code: &Code, slots: &[u32]) -> Option<Self> {
        Translator::new(code, &code.source, slots).translate(&|_, _| None, None)
    }

    /// Whether no run that fits the lean budget could reach these limits.
    pub fn is_within(limits: &Limits) -> bool {
        limits.instructions >= MARGIN as u64 * BUDGET.instructions
            && limits.memory_bytes >= MARGIN * BUDGET.memory_bytes
            && limits.timeout >= LEAST_TIME
    }

    #[inline(always)]
    fn run(&self, source: Source, made: &mut String, out: &mut String) -> Option<Val> {
        match source {
            Source::Table(variables, is_whole) => run::on_table(self, variables, is_whole, made, out),
            Source::Fields(fields) => run::on_fields(self, fields, made, out),
        }
    }

    /// Prints a template to the end of `out`, or else leaves that as it was.
    #[inline(always)]
    pub fn render(&self, source: Source, out: &mut String) -> Option<()> {
        let start = out.len();
        if self.run(source, &mut String::new(), out).is_none() {
            out.truncate(start);
            return None;
        }
        Some(())
    }

    /// The result of code, if it is no container. `made` is room for a text.
    #[inline(always)]
    pub fn result<'r>(&'r self, source: Source<'r>, made: &'r mut String) -> Option<Content<'r>> {
        made.clear();
        match self.run(source, made, &mut String::new())?.or(Val::None) {
            value @ (Val::None | Val::True | Val::False | Val::Int(_) | Val::Float(_)) => Some(Content::Scalar(value)),
            Val::Str(text) if text.len() <= BUDGET.memory_bytes => {
                Some(Content::Text(source.text(text, &self.constants, made)))
            }
            _ => None,
        }
    }

    /// `str` of that result, or nothing for `None`.
    #[inline(always)]
    pub fn result_text(&self, source: Source) -> Option<String> {
        let mut made = String::new();
        match self.run(source, &mut made, &mut String::new())? {
            Val::Absent | Val::None => Some(String::new()),
            Val::Str(text) if text.is_on_heap() && text.len() == made.len() => Some(made),
            Val::Str(text) if text.len() <= BUDGET.memory_bytes => {
                Some(source.text(text, &self.constants, &made).to_owned())
            }
            value => write_scalar(value, str::to_owned),
        }
    }
}
