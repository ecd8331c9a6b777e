//! The instructions of the stack machine, and a compiled piece of code.
//!
//! Every jump goes forward, so a run executes each instruction at most once. There is no subscript instruction: the
//! only way into a container is a path into the variables.

use num_bigint::BigInt;

use crate::data::{Text, Val};
use crate::error::Span;
use crate::path::{Path, PathId, Paths};
use crate::semantics::operators::{Binary, Comparison, Conversion, Unary};

/// Operands that are `u32` index a table of the [`Code`], count values on the stack, or are the target of a jump.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Instruction {
    Int(i32),
    Constant(u32),
    Text(u32),
    Big(u32),

    Load(u32),
    Store(u32),
    /// These two take a literal path from the code.
    GetVariable(u32),
    SetVariable(u32),
    /// These three take the path from the top of the stack.
    GetPath,
    SetPath,
    HasPath,

    Pop,
    Duplicate,
    Swap,

    Unary(Unary),
    Binary(Binary),
    /// `Int` and `Binary` in one.
    BinaryInt(Binary, i32),
    Augment(Binary),
    Compare(Comparison),
    /// `Int` and `Compare` in one.
    CompareInt(Comparison, i32),
    /// A link of `a < b < c`. If it holds, the right operand stays; if not, `False` does, and it jumps.
    CompareAndGoOn(Comparison, u32),

    Jump(u32),
    JumpIfFalse(u32),
    /// `CompareInt` and `JumpIfFalse` in one.
    JumpUnless(Comparison, i16, u32),
    /// `and`: jumps with the value if it is false, and else drops it.
    KeepIfFalse(u32),
    /// `or`.
    KeepIfTrue(u32),

    List(u32),
    Tuple(u32),
    EmptyDict,
    /// Moves this many keys and values into the dict below them.
    Insert(u32),
    Merge,
    /// Replaces a value with its items, the first on top.
    Unpack(u32),

    /// Turns a value into text now, unless it is sure to give the same text later.
    Freeze,
    /// `format(value, spec)`, with the spec on top.
    Format(Option<Conversion>),
    Concatenate(u32),

    /// Reads the attribute that has the name of this entry in the table of builtins.
    Attribute(u16),
    /// Calls an entry in the table of builtins with this many positional arguments.
    CallBuiltin(u16, u32),
    /// Calls the value that is below its arguments.
    Call(u32),

    /// Ends the run with the top value.
    Return,
    /// Ends the run with a local, which may be unbound.
    ReturnLocal(u32),
}

const _: () = assert!(size_of::<Instruction>() == 8);

/// The arguments of a call.
pub(crate) struct CallSite {
    pub count: usize,
    /// The names of the last of them.
    pub keywords: Box<[Box<str>]>,
}

#[derive(Default)]
pub(crate) struct Code {
    pub source: Box<str>,
    pub instructions: Vec<Instruction>,
    /// The source of each instruction.
    pub spans: Vec<Span>,
    pub constants: Vec<Val>,
    /// The string constants, whose offsets count from the start of `text`.
    pub strings: Vec<Text>,
    /// The text of the string constants. A run starts by copying it to the heap, so its strings outlive the code.
    pub text: String,
    pub bigs: Vec<BigInt>,
    pub paths: Paths,
    pub path_ids: Vec<PathId>,
    pub calls: Vec<CallSite>,
    /// What each local holds at the start: the builtin of its name, or nothing.
    pub locals: Vec<Val>,
    /// Room enough for the locals, and the values above them.
    pub stack_size: usize,
    /// What a run pays at the start: every instruction, whether or not its branch is taken.
    pub price: usize,
}

impl Code {
    #[inline(always)]
    pub fn path(&self, at: u32) -> Path<'_> {
        self.paths.get(&self.path_ids[at as usize])
    }

    /// How an instruction changes the height of the stack, where it does not jump.
    #[inline]
    pub fn stack_effect(&self, instruction: Instruction) -> isize {
        use Instruction::*;
        match instruction {
            Int(_) | Constant(_) | Text(_) | Big(_) | Load(_) | GetVariable(_) | Duplicate | EmptyDict => 1,
            GetPath | HasPath | Swap | Unary(_) | BinaryInt(..) | CompareInt(..) | Jump(_) | Freeze | Attribute(_) => 0,
            ReturnLocal(_) => 0,
            Store(_) | SetVariable(_) | Pop | Binary(_) | Augment(_) | Compare(_) | CompareAndGoOn(..) => -1,
            JumpIfFalse(_) | JumpUnless(..) | KeepIfFalse(_) | KeepIfTrue(_) | Merge | Format(_) | Return => -1,
            SetPath => -2,
            List(count) | Tuple(count) | Concatenate(count) | CallBuiltin(_, count) => 1 - count as isize,
            Insert(pairs) => -2 * pairs as isize,
            Unpack(count) => count as isize - 1,
            Call(site) => -(self.calls[site as usize].count as isize),
        }
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        let constants = (self.constants.capacity()
            + self.strings.capacity()
            + self.locals.capacity()
            + 2 * self.path_ids.capacity())
            * size_of::<Val>();
        let calls: usize = self.calls.iter().map(|site| 2 * size_of::<CallSite>() + 48 * site.keywords.len()).sum();
        let instructions = self.instructions.capacity() * (size_of::<Instruction>() + size_of::<Span>());
        let text = 2 * self.source.len() + self.text.capacity() + self.bigs.len() * 64 + self.paths.bytes();
        size_of::<Self>() + constants + calls + instructions + text
    }
}
