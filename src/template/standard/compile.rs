//! From a template's tags to bytecode. An argument that has tags inside is printed, and then taken back as a text.

use smallvec::SmallVec;

use super::call::{Call, Work};
use super::parse::parse;
use super::tags::{Kind, Macro, Tag, Tags};
use crate::base::error::{Result, Span};
use crate::base::meter::Meter;
use crate::compiler::bytecode::{Code, Instruction, MacroFunction, MacroSite};
use crate::compiler::compile::embedded::{self, Role};
use crate::compiler::compile::emitter::{Emitter, Jumps, add_to};
use crate::compiler::syntax::normalised;
use crate::data::path::Paths;
use crate::semantics::text::strip;
use crate::template::host::HostNames;
use crate::template::macros::Operation;
use crate::template::macros::table::{self, Action, Row};
use crate::template::{MACRO_PRICE, Source};

/// The most that the instructions and tables of one tag take, apart from what was typed in it.
const TAG_BYTES: usize = 320;

enum Block {
    If {
        to_next: Jumps,
        to_end: Jumps,
    },
    Each {
        /// Where each round begins, and the price of the code before that.
        start: usize,
        price_before: usize,
        to_end: Jumps,
    },
}

struct Compiler<'c, 'm> {
    source: &'c str,
    /// Those that have not been compiled yet.
    tags: &'c [Tag],
    host: HostNames<'c>,
    meter: &'c mut Meter<'m>,
    out: Emitter,
    blocks: SmallVec<[Block; 4]>,
    /// What the code's macros hold, beside what the code itself knows of.
    macro_bytes: usize,
}

/// The code stays paid for. An error carries its span.
pub(in crate::template) fn compile(source: Source, host: HostNames, meter: &mut Meter) -> Result<Box<Code>> {
    let text = source.text();
    let before = meter.memory_used();
    let mut tags = Tags::new();
    parse(text, host.macros, &mut tags, &mut |_, error, _| Err(error), meter)?;
    meter.allocate(text.len())?;
    meter.hold(tags.len() * TAG_BYTES)?;
    let mut out = Emitter::new(source.to_shared(), host.vocabulary, 3 * tags.len() + 1);
    out.code.sites.reserve(tags.len() + tags.len() / 2);
    out.code.paths.reserve(16 * tags.len());
    let mut compiler =
        Compiler { source: text, tags: &tags, host, meter, out, blocks: SmallVec::new(), macro_bytes: 0 };
    compiler.stretch(Span::new(0, text.len()))?;
    let Compiler { out, macro_bytes, .. } = compiler;
    let code = out.finish();
    meter.release(meter.memory_used() - before);
    meter.hold(code.bytes() + macro_bytes)?;
    Ok(code)
}

impl Compiler<'_, '_> {
    /// Prints a stretch of the source, which starts before the next tag.
    fn stretch(&mut self, mut rest: Span) -> Result<()> {
        while let Some((tag, later)) = self.tags.split_first().filter(|(tag, _)| tag.span.start < rest.end) {
            self.tags = later;
            self.text(Span { start: rest.start, end: tag.taken.start });
            match &tag.kind {
                Kind::Macro(call) => self.call(call, tag.span),
                _ => self.tag(tag),
            }
            .map_err(|error| if error.place().is_some() { error } else { error.at(tag.span) })?;
            rest.start = tag.taken.end;
        }
        self.text(rest);
        Ok(())
    }

    #[inline]
    fn text(&mut self, span: Span) {
        if span.start < span.end {
            self.out.emit(Instruction::EmitText, span);
        }
    }

    /// Any tag that has no others inside.
    #[inline(never)]
    fn tag(&mut self, tag: &Tag) -> Result<()> {
        let span = tag.span;
        match tag.kind {
            Kind::Name(name, Some(ref row)) => self.name_or_macro(name, row, span)?,
            Kind::Name(name, None) | Kind::Path(name) => {
                let path = self.path(&self.source[name.range()])?;
                self.out.emit(Instruction::EmitName(path), span);
            }
            Kind::Expression(code) => self.code(code, Role::Value).map(|()| self.out.emit(Instruction::Emit, span))?,
            Kind::Snippet(code) => self.code(code, Role::Snippet).map(|()| self.out.emit(Instruction::Emit, span))?,
            Kind::If(test) => {
                let mut to_next = Jumps::NONE;
                self.code(test, Role::Test(&mut to_next))?;
                self.blocks.push(Block::If { to_next, to_end: Jumps::NONE });
            }
            Kind::Elif(test) => self.next_branch(Some(test), span)?,
            Kind::Else => self.next_branch(None, span)?,
            Kind::Each(item, items) => self.open_loop(item, items, span)?,
            Kind::EndIf | Kind::EndEach => self.close_block(span),
            Kind::Comment | Kind::Raw | Kind::EndRaw | Kind::Macro(_) => {}
        }
        Ok(())
    }

    fn path(&mut self, path: &str) -> Result<u32> {
        self.meter.hold(path.len().saturating_mul(2 * Paths::BYTES_PER_BYTE))?;
        self.out.path(path)
    }

    fn code(&mut self, code: Span, role: Role) -> Result<()> {
        embedded::compile(&mut self.out, (self.source, code), role, self.host.vocabulary, self.meter)
    }

    fn next_branch(&mut self, test: Option<Span>, span: Span) -> Result<()> {
        let Some(Block::If { mut to_next, mut to_end }) = self.blocks.pop() else { return Ok(()) };
        self.out.jump(&mut to_end, Instruction::Jump, span);
        self.out.land(&mut to_next);
        if let Some(test) = test {
            self.code(test, Role::Test(&mut to_next))?;
        }
        self.blocks.push(Block::If { to_next, to_end });
        Ok(())
    }

    fn open_loop(&mut self, item: Span, items: Span, span: Span) -> Result<()> {
        self.code(items, Role::Value)?;
        let item = self.path(&normalised(&self.source[item.range()]))?;
        self.out.emit(Instruction::OpenLoop(item), span);
        let start = self.out.here();
        let mut to_end = Jumps::NONE;
        self.out.jump(&mut to_end, Instruction::NextRound, span);
        self.out.emit(Instruction::Pay(0), span);
        self.blocks.push(Block::Each { start, price_before: self.out.code.price, to_end });
        Ok(())
    }

    fn close_block(&mut self, span: Span) {
        match self.blocks.pop() {
            Some(Block::If { mut to_next, mut to_end }) => {
                self.out.land(&mut to_next);
                self.out.land(&mut to_end);
            }
            Some(Block::Each { start, price_before, mut to_end }) => {
                self.out.emit(Instruction::Jump(start as u32), span);
                // Each read in the body may look through the items of all the open loops.
                let instructions = (self.out.here() - start) * (1 + self.blocks.len() / 16);
                let price = instructions + self.out.code.price - price_before;
                self.out.code.instructions[start + 1].instruction =
                    Instruction::Pay(price.try_into().unwrap_or(u32::MAX));
                self.out.land(&mut to_end);
                self.out.height -= 1;
            }
            None => {}
        }
    }

    /// The variable of this name, or else the macro.
    fn name_or_macro(&mut self, name: Span, row: &Row, span: Span) -> Result<()> {
        let typed = &self.source[name.range()];
        self.meter.hold(2 * typed.len())?;
        let path = self.out.name(typed);
        self.out.emit(Instruction::EmitIfDefined(path), span);
        if let Action::Name(variable) = row.action {
            let path = self.out.name(variable);
            self.out.emit(Instruction::EmitVariable(path), span);
            return Ok(());
        }
        let arguments = name.skip(typed.len() - table::argument_in_name(typed).unwrap_or_default().len());
        let call = Macro { row: *row, name, arguments, inner_count: 0 };
        // It skips one instruction, and this macro may take more.
        let mut to_macro = Jumps::NONE;
        let mut to_end = Jumps::NONE;
        self.out.jump(&mut to_macro, Instruction::Jump, span);
        self.out.jump(&mut to_end, Instruction::Jump, span);
        self.out.land(&mut to_macro);
        self.call(&call, span)?;
        self.out.land(&mut to_end);
        Ok(())
    }

    fn call(&mut self, call: &Macro, span: Span) -> Result<()> {
        if let (Action::Variable(Operation::Get), 0) = (call.row.action, call.inner_count) {
            let path = strip(self.source, call.arguments.range());
            return self.path(&self.source[path]).map(|path| self.out.emit(Instruction::EmitVariable(path), span));
        }
        let Call { work, arguments } = self.parted(call)?;
        let is_typed = self.tags.first().is_none_or(|tag| arguments.first().is_none_or(|it| it.end <= tag.span.start));
        let typed_path = match work {
            Work::Variable(Operation::Get | Operation::Set) if is_typed => Some(arguments[0]),
            _ => None,
        };
        for &argument in &arguments[usize::from(typed_path.is_some())..] {
            self.argument(argument)?;
        }
        self.finish_call(work, typed_path, (call.name, arguments.len()), span)
    }

    #[inline(never)]
    fn parted(&mut self, call: &Macro) -> Result<Call> {
        let before = self.meter.memory_used();
        let inner = &self.tags[..call.inner_count as usize];
        let parted = Call::new(self.source, call, inner, self.host.macros, self.meter)?;
        self.macro_bytes += self.meter.memory_used() - before;
        Ok(parted)
    }

    /// Pushes the text of an argument.
    fn argument(&mut self, span: Span) -> Result<()> {
        if self.tags.first().is_none_or(|tag| span.end <= tag.span.start) {
            self.meter.allocate(2 * span.len())?;
            self.out.text(&self.source[span.range()], span);
            return Ok(());
        }
        self.out.emit(Instruction::BeginCapture, span);
        self.stretch(span)?;
        self.out.emit(Instruction::Capture, span);
        Ok(())
    }

    /// The arguments are on the stack, but for a `typed_path`.
    #[inline(never)]
    fn finish_call(
        &mut self,
        work: Work,
        typed_path: Option<Span>,
        (name, count): (Span, usize),
        span: Span,
    ) -> Result<()> {
        let typed_path = typed_path.map(|path| &self.source[path.range()]);
        let run: Box<MacroFunction> = match (work, typed_path) {
            (Work::Name(path), _) | (Work::Variable(Operation::Get), Some(path)) => {
                return self.path(path).map(|path| self.out.emit(Instruction::EmitVariable(path), span));
            }
            (Work::Variable(_), Some(path)) => {
                return self.path(path).map(|path| self.out.set_variable(path, span));
            }
            (Work::Variable(operation), None) => Box::new(move |runtime, given| {
                runtime.with_path_of(given[0], |runtime, path| operation.run(runtime, path, given.get(1).copied()))
            }),
            (Work::Run(run), _) => run,
        };
        self.out.code.price += MACRO_PRICE;
        let site = add_to(&mut self.out.code.macros, MacroSite { name, count, run });
        self.out.emit(Instruction::EmitMacro(site), span);
        Ok(())
    }
}
