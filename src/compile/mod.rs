//! From the syntax tree to bytecode, in one pass. It also refuses what the grammar cannot see: names that are not on
//! the whitelist, and targets of the wrong shape.

mod calls;
mod expressions;
#[cfg(feature = "session")]
pub(crate) mod session;
mod statements;

use std::borrow::Cow;

use foldhash::HashMap;

use crate::builtins;
use crate::bytecode::{Code, Instruction};
use crate::data::{Text, Val};
use crate::error::{Result, Span, error, fail};
use crate::limits::{Limits, how_to_raise};
use crate::meter::Meter;
use crate::path::Paths;
use crate::syntax::ast::{Ast, Kind, Node};
use crate::syntax::{self, normalised};
use crate::vocabulary::Vocabulary;

/// Pays for `source`, and compiles it. An error has its line and column.
#[inline]
pub(crate) fn paid(source: &str, vocabulary: &Vocabulary, meter: &mut Meter) -> Result<Code> {
    pay(source, meter)?;
    compile(source, vocabulary, meter).map_err(|error| error.located(source))
}

/// Charges for compiling `source`, whether that is then done or found in a cache.
#[inline]
pub(crate) fn pay(source: &str, meter: &mut Meter) -> Result<()> {
    /// The tree, the parser's stack and the code, for source in which every byte is a token.
    const BYTES_PER_BYTE: usize = 64;
    if source.len() > meter.limits.source_bytes {
        let (limit, raise) = (meter.limits.source_bytes, how_to_raise("source_bytes"));
        fail!(Limit, "the code is longer than the limit of {limit} bytes; {raise}");
    }
    meter.charge(16 + source.len())?;
    meter.borrow(source.len().saturating_mul(BYTES_PER_BYTE))
}

/// Compiles source that has been paid for. An error carries its span.
pub(crate) fn compile(source: &str, vocabulary: &Vocabulary, meter: &mut Meter) -> Result<Code> {
    let (ast, statements) = syntax::parse(source, meter)?;
    let mut compiler = Compiler::new(&ast, vocabulary);
    match statements.only().map(|only| &ast[only]) {
        Some(&Node { kind: Kind::Expression(value), span, .. }) => {
            compiler.expression(&ast[value])?;
            let end = Instruction::Jump(compiler.code.instructions.len() as u32);
            compiler
                .code
                .instructions
                .iter_mut()
                .filter(|jump| **jump == end)
                .for_each(|jump| *jump = Instruction::Return);
            compiler.emit(Instruction::Return, span);
        }
        _ => {
            compiler.statements(statements.first)?;
            let result = compiler.slot(Cow::Borrowed("result"));
            compiler.emit(Instruction::ReturnLocal(result), Span::new(source.len(), source.len()));
        }
    }
    Ok(compiler.finish())
}

/// Up to this many locals are found by going through them.
const FEW_LOCALS: usize = 8;

struct Compiler<'c> {
    ast: &'c Ast<'c>,
    vocabulary: &'c Vocabulary,
    code: Code,
    /// The first few locals, whose slots are their positions, and the slots of the rest.
    first_locals: Vec<Cow<'c, str>>,
    other_locals: Option<HashMap<Cow<'c, str>, u32>>,
    /// The height of the stack. It is not lowered between branches, so it can only be too high.
    height: isize,
    most_height: isize,
    /// The last instruction that a jump lands on. Nothing is fused across it.
    landing: usize,
    /// Prefix operators and attributes around the current node. The lexer counts brackets and blocks.
    depth: usize,
}

/// Jumps that wait for one target. Each holds the position of the one before, as its own target.
#[derive(Clone, Copy)]
struct Jumps(u32);

impl Jumps {
    const NONE: Self = Self(u32::MAX);
}

impl<'c> Compiler<'c> {
    fn new(ast: &'c Ast<'c>, vocabulary: &'c Vocabulary) -> Self {
        let room = ast.len() + 2;
        let code = Code {
            source: ast.source.into(),
            instructions: Vec::with_capacity(room),
            spans: Vec::with_capacity(room),
            ..Code::default()
        };
        Self {
            ast,
            vocabulary,
            code,
            first_locals: Vec::new(),
            other_locals: None,
            height: 0,
            most_height: 0,
            landing: 0,
            depth: 0,
        }
    }

    fn finish(mut self) -> Code {
        self.code.stack_size = self.code.locals.len() + self.most_height as usize + 1;
        self.code.price += self.code.instructions.len();
        self.code
    }

    #[inline]
    fn emit(&mut self, instruction: Instruction, span: Span) {
        self.height += self.code.stack_effect(instruction);
        self.most_height = self.most_height.max(self.height);
        self.code.instructions.push(instruction);
        self.code.spans.push(span);
    }

    /// Takes back the last instruction if it pushes a small integer.
    #[inline]
    fn take_int(&mut self) -> Option<i32> {
        let &Instruction::Int(n) = self.code.instructions[self.landing..].last()? else { return None };
        self.code.instructions.pop();
        self.code.spans.pop();
        self.height -= 1;
        Some(n)
    }

    fn jump(&mut self, jumps: &mut Jumps, instruction: impl FnOnce(u32) -> Instruction, span: Span) {
        let before = std::mem::replace(jumps, Jumps(self.code.instructions.len() as u32));
        self.emit(instruction(before.0), span);
    }

    /// Compiles a test, and a jump that is taken if it is false.
    fn jump_unless(&mut self, test: &Node, jumps: &mut Jumps) -> Result<()> {
        self.expression(test)?;
        if let Some(&Instruction::CompareInt(op, n)) = self.code.instructions[self.landing..].last()
            && let Ok(n) = i16::try_from(n)
        {
            self.code.instructions.pop();
            let span = self.code.spans.pop().unwrap_or(test.span);
            self.jump(jumps, |target| Instruction::JumpUnless(op, n, target), span);
        } else {
            self.jump(jumps, Instruction::JumpIfFalse, test.span);
        }
        Ok(())
    }

    /// Points `jumps` at the next instruction.
    fn land(&mut self, jumps: &mut Jumps) {
        use Instruction::{CompareAndGoOn, Jump, JumpIfFalse, JumpUnless, KeepIfFalse, KeepIfTrue};
        let here = self.code.instructions.len();
        while let Some(
            Jump(to)
            | JumpIfFalse(to)
            | KeepIfFalse(to)
            | KeepIfTrue(to)
            | CompareAndGoOn(_, to)
            | JumpUnless(_, _, to),
        ) = self.code.instructions.get_mut(jumps.0 as usize)
        {
            jumps.0 = std::mem::replace(to, here as u32);
            self.landing = here;
        }
    }

    fn constant(&mut self, value: Val, span: Span) {
        let at = self.code.constants.len() as u32;
        self.code.constants.push(value);
        self.emit(Instruction::Constant(at), span);
    }

    fn text(&mut self, text: Span, span: Span) {
        if self.code.text.capacity() == 0 && text.len() > 0 {
            self.code.text.reserve(self.ast.text.len().saturating_sub(text.start as usize));
        }
        let start = self.code.text.len();
        self.code.text.push_str(&self.ast.text[text.range()]);
        self.code.strings.push(Text::new(start, text.len()));
        self.emit(Instruction::Text(self.code.strings.len() as u32 - 1), span);
    }

    fn path(&mut self, text: Span) -> Result<u32> {
        self.code.price += Paths::price(text.len());
        if self.code.path_ids.is_empty() {
            self.code.paths.reserve(self.ast.text.len());
        }
        // The source was paid for by its length.
        let id = self.code.paths.add(&self.ast.text[text.range()], &mut Meter::new(&Limits::HIGHEST))?;
        self.code.path_ids.push(id);
        Ok(self.code.path_ids.len() as u32 - 1)
    }

    fn word(&self, span: Span) -> Cow<'c, str> {
        normalised(&self.ast.source[span.range()])
    }

    /// The name of a local or a builtin.
    fn name(&self, span: Span) -> Result<Cow<'c, str>> {
        let name = self.word(span);
        if name.starts_with("__") {
            return Err(error!(NotAllowed, "names that start with __ are not allowed")
                .with_help("use another name")
                .at(span));
        }
        Ok(name)
    }

    fn local(&self, name: &str) -> Option<u32> {
        let first = self.first_locals.iter().position(|local| local == name);
        first.map(|slot| slot as u32).or_else(|| self.other_locals.as_ref()?.get(name).copied())
    }

    fn slot(&mut self, name: Cow<'c, str>) -> u32 {
        self.local(&name).unwrap_or_else(|| {
            let slot = self.code.locals.len() as u32;
            self.code.locals.push(self.global(&name).unwrap_or(Val::Absent));
            if self.first_locals.len() < FEW_LOCALS {
                self.first_locals.push(name);
            } else {
                self.other_locals.get_or_insert_default().insert(name, slot);
            }
            slot
        })
    }

    /// What a name means until code assigns to it.
    fn global(&self, name: &str) -> Option<Val> {
        builtins::global(name).or_else(|| builtins::optional_global(name, self.vocabulary))
    }

    /// The builtin that `name` is sure to mean here. Nothing jumps back, so an assignment further on cannot count.
    fn builtin(&self, name: &str) -> Option<Val> {
        builtins::global(name).filter(|_| self.local(name).is_none())
    }
}
