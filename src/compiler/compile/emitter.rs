//! Appending instructions to a piece of code, for source, templates and plans alike.

use std::sync::Arc;

use num_bigint::BigInt;

use crate::base::error::{Result, Span};
use crate::base::limits::Limits;
use crate::base::meter::Meter;
use crate::compiler::bytecode::{CallSite, Code, Instruction, Placed};
use crate::data::path::{PathId, Paths, Site};
use crate::data::{Text, Val, is_plain_name};
use crate::runtime::vocabulary::Vocabulary;

#[derive(Default)]
pub(crate) struct Emitter {
    /// It is boxed because it is large, and is handed on several times before it runs.
    pub code: Box<Code>,
    /// The height of the stack. It is not lowered between branches, so it can only be too high.
    pub height: isize,
    most_height: isize,
    /// The last instruction that a jump lands on. Nothing is fused across it.
    landing: usize,
}

/// Jumps that wait for one target. Each holds the position of the one before, as its own target.
#[derive(Clone, Copy)]
pub(crate) struct Jumps(u32);

impl Jumps {
    pub const NONE: Self = Self(u32::MAX);
}

/// A state to go back to.
pub(super) struct Mark {
    length: usize,
    height: isize,
    landing: usize,
}

/// Appends to a table of the code, and gives the index.
#[inline]
pub(crate) fn add_to<T>(table: &mut Vec<T>, entry: T) -> u32 {
    table.push(entry);
    table.len() as u32 - 1
}

impl Emitter {
    /// One with room for about `instructions`.
    #[inline(always)]
    pub fn new(source: Arc<str>, vocabulary: &Vocabulary, instructions: usize) -> Self {
        let instructions = Vec::with_capacity(instructions);
        let code = Box::new(Code { source, instructions, has_names: vocabulary.has_names, ..Code::default() });
        Self { code, height: 0, most_height: 0, landing: 0 }
    }

    /// Makes the code ready to run. Its price includes each instruction once.
    #[inline]
    pub fn finish(mut self) -> Box<Code> {
        self.code.stack_size = self.code.locals.len() + self.most_height as usize + 1;
        self.code.price += self.here();
        self.code
    }

    /// The position of the next instruction.
    #[inline]
    pub fn here(&self) -> usize {
        self.code.instructions.len()
    }

    #[inline(always)]
    pub fn emit(&mut self, instruction: Instruction, span: Span) {
        self.push(instruction, span, self.code.stack_effect(instruction));
    }

    #[inline(never)]
    fn push(&mut self, instruction: Instruction, span: Span, stack_effect: isize) {
        self.height += stack_effect;
        self.most_height = self.most_height.max(self.height);
        self.code.instructions.push(Placed { instruction, span });
    }

    /// The last instruction, if the next one can only be reached through it, so that the two may be fused.
    #[inline]
    pub(super) fn last(&self) -> Option<Instruction> {
        self.code.instructions.last().filter(|_| self.landing < self.here()).map(|last| last.instruction)
    }

    /// Takes back what [`Self::last`] gave, and gives its span.
    #[inline(always)]
    pub(super) fn take_back(&mut self, last: Instruction) -> Span {
        self.height -= self.code.stack_effect(last);
        self.code.instructions.pop().map(|last| last.span).unwrap_or_default()
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { length: self.here(), height: self.height, landing: self.landing }
    }

    pub(super) fn go_back_to(&mut self, mark: Mark) {
        self.code.instructions.truncate(mark.length);
        (self.height, self.landing) = (mark.height, mark.landing);
    }

    #[inline(always)]
    pub fn jump(&mut self, jumps: &mut Jumps, instruction: impl FnOnce(u32) -> Instruction, span: Span) {
        let before = std::mem::replace(jumps, Jumps(self.here() as u32));
        self.emit(instruction(before.0), span);
    }

    /// Points `jumps` at the next instruction.
    #[inline]
    pub fn land(&mut self, jumps: &mut Jumps) {
        let here = self.here();
        while let Some(jump) = self.code.instructions.get_mut(jumps.0 as usize)
            && let Some(target) = jump.instruction.target_mut()
        {
            jumps.0 = std::mem::replace(target, here as u32);
            self.landing = here;
        }
    }

    /// Ends the run with the top value. What would jump here returns at once.
    pub(super) fn emit_return(&mut self, span: Span) {
        if self.landing == self.here() {
            let to_here = Instruction::Jump(self.here() as u32);
            for placed in &mut self.code.instructions {
                if placed.instruction == to_here {
                    placed.instruction = Instruction::Return;
                }
            }
        }
        self.emit(Instruction::Return, span);
    }

    pub fn constant(&mut self, value: Val, span: Span) {
        let at = add_to(&mut self.code.constants, value);
        self.emit(Instruction::Constant(at), span);
    }

    pub fn text(&mut self, text: &str, span: Span) {
        let start = self.code.text.len();
        self.code.text.push_str(text);
        match u16::try_from(text.len()) {
            Ok(len) => self.emit(Instruction::Text(len, start as u32), span),
            Err(_) => {
                let at = add_to(&mut self.code.constants, Val::Str(Text::new(start, text.len())));
                self.emit(Instruction::LongText(at), span);
            }
        }
    }

    #[inline(never)]
    pub fn big(&mut self, number: &BigInt, span: Span) {
        let at = add_to(&mut self.code.bigs, number.clone());
        self.emit(Instruction::Big(at), span);
    }

    /// Calls the value that is below `count` arguments, the last of which go with the `keywords`.
    pub fn call(&mut self, count: usize, keywords: Box<[Box<str>]>, span: Span) {
        let at = add_to(&mut self.code.calls, CallSite { count, keywords });
        self.emit(Instruction::Call(at), span);
    }

    /// Adds a literal path to the code, and gives its index. Its source has been paid for by its length.
    pub fn path(&mut self, path: &str) -> Result<u32> {
        if is_plain_name(path) {
            return Ok(self.name(path));
        }
        self.code.price += Paths::price(path.len());
        let id = self.code.paths.add(path, &mut Meter::new(&Limits::HIGHEST))?;
        Ok(self.site(id))
    }

    /// The same for a path that is known to be just the name of a variable.
    #[inline]
    pub fn name(&mut self, name: &str) -> u32 {
        self.code.price += Paths::price(name.len());
        let id = self.code.paths.add_name(name);
        self.site(id)
    }

    #[inline]
    fn site(&mut self, id: PathId) -> u32 {
        Site::add(id, &self.code.paths, &mut self.code.sites)
    }

    /// Moves the top of the stack to one of the code's paths.
    pub fn set_variable(&mut self, at: u32, span: Span) {
        let Code { sites, paths, text, .. } = &mut *self.code;
        let site = &mut sites[at as usize];
        let path = paths.get(&site.id);
        if path.has_variable() && !path.has_steps() {
            let start = text.len() as u32;
            text.push_str(path.variable().name());
            site.spelling = Some(start);
        }
        self.emit(Instruction::SetVariable(at), span);
    }

    /// Adds a local that starts with this value, and gives its slot.
    pub fn local(&mut self, initial: Val) -> u32 {
        add_to(&mut self.code.locals, initial)
    }
}
