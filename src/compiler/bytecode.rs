//! The instructions of the stack machine, and a compiled piece of code.
//!
//! Python source compiles only to forward jumps, so its run executes each instruction at most once, and pays for all of
//! them at the start. A plan and a template's `each` jump back, and pay for each round as it begins. There is no general
//! subscript: the only way from source into a container is a path that starts at a variable.

use std::sync::Arc;

use num_bigint::BigInt;

use crate::base::error::{Result, Span};
use crate::data::Val;
use crate::data::path::{Path, Paths, Site};
use crate::runtime::Runtime;
use crate::semantics::format::Spec;
use crate::semantics::format::percent::Layout;
use crate::semantics::operators::{Binary, Comparison, Conversion, Unary};

/// Operands that are `u32` index a table of the [`Code`], count values on the stack, or are the target of a jump.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Instruction {
    Int(i32),
    Constant(u32),
    /// The length and the start of a part of the code's text.
    Text(u16, u32),
    /// A constant that is a longer part of it.
    LongText(u32),
    Big(u32),

    Load(u32),
    Store(u32),
    /// As `Load`, but it pushes `Absent` for a local that is unbound.
    FindLocal(u32),
    /// Gives a local back what it held at the start.
    Reset(u32),
    /// These three take a literal path from the code.
    GetVariable(u32),
    SetVariable(u32),
    HasVariable(u32),
    /// As `GetVariable`, for a plain name, which must be defined.
    GetName(u32),
    /// The same, but it pushes `Absent` for one that is not.
    FindName(u32),
    /// One more step of a path that starts at a variable, with the key or the index on top.
    Step,
    /// These three take the path from the top of the stack.
    GetPath,
    SetPath,
    HasPath,
    /// These two stand before the code for a path that is a literal, a value and perhaps a `]`. If the literal path from
    /// the code leads to a container that has the top value as a key or an index, they jump with what is there.
    TryKey(u16, u32),
    TryIndex(u16, u32),

    Pop,
    Duplicate,
    Swap,

    Unary(Unary),
    Binary(Binary),
    /// `Int` and `Binary` in one.
    BinaryInt(Binary, i32),
    /// The commonest cases of those two, which need no second dispatch on the operator.
    Add,
    Subtract,
    Multiply,
    Divide,
    AddInt(i32),
    SubtractInt(i32),
    MultiplyInt(i32),
    Augment(Binary),
    Compare(Comparison),
    /// `Int` and `Compare` in one.
    CompareInt(Comparison, i32),
    /// `in` or `not in`, with the items of a display that is never built.
    Among(Comparison, u32),
    /// A link of `a < b < c`. If it holds, the right operand stays; if not, `False` does, and it jumps.
    CompareAndGoOn(Comparison, u32),

    Jump(u32),
    JumpIfFalse(u32),
    /// `Compare` and `JumpIfFalse` in one, and the same for `CompareInt`.
    JumpUnless(Comparison, u32),
    JumpUnlessInt(Comparison, i16, u32),
    /// `and`: jumps with the value if it is false, and else drops it.
    KeepIfFalse(u32),
    /// `or`.
    KeepIfTrue(u32),
    /// Jumps with the value unless it is `Absent`, and else drops it.
    KeepIfFound(u32),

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
    /// The same, with a spec from the code.
    FormatWith(u32),
    Convert(Conversion),
    Concatenate(u32),
    /// `text % (a, b)`, with the layout of that text from the code. The tuple is never built.
    FillLayout(u32),
    /// `text % value`, for a layout with one conversion.
    ModuloLayout(u32),

    /// Reads the attribute that has the name of this entry in the table of builtins.
    Attribute(u16),
    /// Reads a dict's key, or another value's attribute, whose name is a literal path from the code.
    KeyOrAttribute(u32),
    /// Calls an entry in the table of builtins with this many positional arguments.
    CallBuiltin(u16, u32),
    /// As `Attribute`, but it pushes a method's function above its owner. Under any other attribute it leaves `Absent`.
    LoadMethod(u16),
    /// Calls what `LoadMethod` left, with this many positional arguments.
    CallMethod(u32),
    /// Both in one, where the arguments cannot fail, and so may come before the owner's check.
    CallAttribute(u16, u32),
    /// Calls the value that is below its arguments.
    Call(u32),

    /// Prints the source that it is placed at. From here to `Perform`, they are only in templates.
    EmitText,
    /// Prints the top value.
    Emit,
    /// `GetVariable` and `Emit` in one, and the same for `GetName`.
    EmitVariable(u32),
    EmitName(u32),
    /// If the plain name is defined, it prints that and skips the next instruction.
    EmitIfDefined(u32),
    /// Calls one of the code's macros with its arguments, and prints what that gives.
    EmitMacro(u32),
    /// Notes where the output ends. `Capture` then takes back all that follows, as a text.
    BeginCapture,
    Capture,
    /// Opens a loop over the top value, which stays. The operand is the path that is the item's name.
    OpenLoop(u32),
    /// Begins a round, or else closes the loop, drops its value and jumps.
    NextRound(u32),
    /// Pays for the instructions of one round.
    Pay(u32),
    /// Has the template's dialect do one of its own steps, which takes this many values, and may give one.
    Perform(u8, Gives, u32),

    /// Ends the run with the top value.
    Return,
    /// Ends the run with a local, which may be unbound.
    ReturnLocal(u32),
}

const _: () = assert!(size_of::<Instruction>() == 8);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Gives {
    Nothing,
    Value,
}

impl Instruction {
    #[inline]
    pub fn binary(op: Binary) -> Self {
        match op {
            Binary::Add => Self::Add,
            Binary::Subtract => Self::Subtract,
            Binary::Multiply => Self::Multiply,
            Binary::Divide => Self::Divide,
            _ => Self::Binary(op),
        }
    }

    #[inline]
    pub fn binary_int(op: Binary, right: i32) -> Self {
        match op {
            Binary::Add => Self::AddInt(right),
            Binary::Subtract => Self::SubtractInt(right),
            Binary::Multiply => Self::MultiplyInt(right),
            _ => Self::BinaryInt(op, right),
        }
    }

    /// Where it may jump to.
    #[inline]
    pub fn target_mut(&mut self) -> Option<&mut u32> {
        use Instruction::*;
        match self {
            Jump(to) | JumpIfFalse(to) | KeepIfFalse(to) | KeepIfTrue(to) => Some(to),
            CompareAndGoOn(_, to) | JumpUnless(_, to) | JumpUnlessInt(_, _, to) => Some(to),
            TryKey(_, to) | TryIndex(_, to) | KeepIfFound(to) | NextRound(to) => Some(to),
            _ => None,
        }
    }
}

/// An instruction, and the source that it came from.
#[derive(Clone, Copy)]
pub(crate) struct Placed {
    pub instruction: Instruction,
    pub span: Span,
}

/// The arguments of a call.
pub(crate) struct CallSite {
    pub count: usize,
    /// The names of the last of them.
    pub keywords: Box<[Box<str>]>,
}

/// What a macro does with the texts of its arguments.
pub(crate) type MacroFunction = dyn Fn(&mut Runtime, &[Val]) -> Result<Val> + Send + Sync;

/// One use of a macro in a template.
pub(crate) struct MacroSite {
    pub name: Span,
    pub count: usize,
    pub run: Box<MacroFunction>,
}

#[derive(Default)]
pub(crate) struct Code {
    pub source: Arc<str>,
    pub instructions: Vec<Placed>,
    pub constants: Vec<Val>,
    /// The text of the string constants. A run whose strings may outlive the code starts by copying it to the heap.
    pub text: String,
    pub bigs: Vec<BigInt>,
    pub paths: Paths,
    pub sites: Vec<Site>,
    pub calls: Vec<CallSite>,
    pub macros: Vec<MacroSite>,
    /// Each literal format spec, and where the source has it: a date reads that text in its own way.
    pub specs: Vec<(Spec, Span)>,
    pub layouts: Vec<Layout>,
    /// What each local holds at the start: the builtin of its name, or nothing.
    pub locals: Vec<Val>,
    /// Whether a local that is unbound reads the variable of its name.
    pub has_names: bool,
    /// Room enough for the locals, and the values above them.
    pub stack_size: usize,
    /// What a run pays at the start: every instruction, whether or not its branch is taken.
    pub price: usize,
}

impl Code {
    #[inline(always)]
    pub fn path(&self, at: u32) -> Path<'_> {
        self.paths.get(&self.sites[at as usize].id)
    }

    /// How an instruction changes the height of the stack, where it does not jump.
    #[inline(always)]
    pub fn stack_effect(&self, instruction: Instruction) -> isize {
        use Instruction::*;
        match instruction {
            Int(_) | Constant(_) | Text(..) | LongText(_) | Big(_) | Load(_) | GetVariable(_) | HasVariable(_) => 1,
            Duplicate | EmptyDict | LoadMethod(_) | GetName(_) => 1,
            GetPath | HasPath | Swap | Unary(_) | BinaryInt(..) | AddInt(_) | SubtractInt(_) | MultiplyInt(_) => 0,
            CompareInt(..) | Jump(_) | Freeze | FormatWith(_) | Convert(_) | Attribute(_) | ReturnLocal(_) => 0,
            Store(_) | SetVariable(_) | Pop | Binary(_) | Add | Subtract | Multiply | Divide | Augment(_) => -1,
            Compare(_) | CompareAndGoOn(..) | JumpIfFalse(_) | JumpUnlessInt(..) | KeepIfFalse(_) | KeepIfTrue(_) => -1,
            Merge | Format(_) | ModuloLayout(_) | Return => -1,
            TryKey(..) | TryIndex(..) | KeyOrAttribute(_) | Reset(_) => 0,
            FindLocal(_) | FindName(_) | BeginCapture => 1,
            Step | KeepIfFound(_) | Emit => -1,
            EmitText | EmitVariable(_) | EmitName(_) | EmitIfDefined(_) => 0,
            Capture | OpenLoop(_) | NextRound(_) | Pay(_) => 0,
            EmitMacro(site) => -(self.macros[site as usize].count as isize),
            Perform(count, gives, _) => isize::from(gives == Gives::Value) - isize::from(count),
            Among(_, count) | CallAttribute(_, count) => -(count as isize),
            CallMethod(count) => -1 - count as isize,
            FillLayout(layout) => -(self.layouts[layout as usize].conversions as isize),
            SetPath | JumpUnless(..) => -2,
            List(count) | Tuple(count) | Concatenate(count) | CallBuiltin(_, count) => 1 - count as isize,
            Insert(pairs) => -2 * pairs as isize,
            Unpack(count) => count as isize - 1,
            Call(site) => -(self.calls[site as usize].count as isize),
        }
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        let constants = (self.constants.capacity() + self.locals.capacity()) * size_of::<Val>();
        let calls: usize = self.calls.iter().map(|site| 2 * size_of::<CallSite>() + 48 * site.keywords.len()).sum();
        let instructions = self.instructions.capacity() * size_of::<Placed>();
        let formats =
            self.specs.capacity() * size_of::<(Spec, Span)>() + self.layouts.iter().map(Layout::bytes).sum::<usize>();
        let text = self.source.len()
            + self.bigs.iter().map(|big| big.bits() as usize / 8).sum::<usize>()
            + self.text.capacity()
            + self.bigs.len() * 64
            + self.paths.bytes()
            + self.sites.capacity() * size_of::<Site>();
        let macros = self.macros.capacity() * 2 * size_of::<MacroSite>();
        size_of::<Self>() + constants + calls + macros + formats + instructions + text
    }
}
