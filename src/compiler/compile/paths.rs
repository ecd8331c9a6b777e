//! Reads and writes of the variables.

use super::Compiler;
use super::emitter::Jumps;
use crate::base::error::{Result, Span};
use crate::compiler::bytecode::Instruction;
use crate::compiler::syntax::ast::{Link, Node, NodeKind};
use crate::semantics::operators::Binary;

/// A path whose last step alone is computed: `'a.' + key`, `f'a.{key}'` or `f'a[{index}]'`.
struct LastStep<'c> {
    /// The literal before the step, and the path of the container, which is that without its last character.
    start: &'c Node,
    parent: &'c str,
    /// The operand or the field that gives the step, and the expression in it.
    step: &'c Node,
    value: &'c Node,
    /// The `]` after an index.
    closer: Option<&'c Node>,
}

/// Whether a path ends between two steps, so that what is joined to it cannot change how it reads.
fn is_complete(path: &str) -> bool {
    let mut is_in_brackets = false;
    for byte in path.bytes() {
        match byte {
            b'\'' | b'"' => return false,
            b'[' | b']' => is_in_brackets = byte == b'[',
            _ => {}
        }
    }
    !is_in_brackets
}

impl<'c> Compiler<'c> {
    /// Adds a literal path to the code, and gives its index.
    pub(super) fn path(&mut self, path: &str) -> Result<u32> {
        let code = &mut self.out.code;
        if code.sites.is_empty() {
            code.paths.reserve(self.ast.path_bytes + self.ast.text.len());
            code.sites = Vec::with_capacity(self.ast.path_count.clamp(2, 1024));
        }
        self.out.path(path)
    }

    #[inline(never)]
    pub(super) fn read_literal(&mut self, path: &str, span: Span) -> Result<()> {
        let path = self.path(path)?;
        self.out.emit(Instruction::GetVariable(path), span);
        Ok(())
    }

    /// Moves the top of the stack to a literal path.
    pub(super) fn write_literal(&mut self, path: &str, span: Span) -> Result<()> {
        let path = self.path(path)?;
        self.out.set_variable(path, span);
        Ok(())
    }

    /// Moves the top of the stack to the path that an expression gives.
    pub(super) fn write(&mut self, path: &Node, span: Span) -> Result<()> {
        if let NodeKind::Str(text) = path.kind {
            return self.write_literal(self.ast.literal(text), span);
        }
        self.expression(path)?;
        self.out.emit(Instruction::SetPath, span);
        Ok(())
    }

    /// Pushes what is at the path that an expression gives.
    #[inline(never)]
    pub(super) fn read(&mut self, path: &Node, span: Span) -> Result<()> {
        if let NodeKind::Str(text) = path.kind {
            return self.read_literal(self.ast.literal(text), span);
        }
        if let Some(last) = self.last_step(path) {
            self.expression(last.start)?;
            self.expression(last.value)?;
            return self.read_last_step(&last, path.span, span);
        }
        self.expression(path)?;
        self.out.emit(Instruction::GetPath, span);
        Ok(())
    }

    #[inline(never)]
    fn last_step(&self, path: &Node) -> Option<LastStep<'c>> {
        let (NodeKind::Chain(parts) | NodeKind::Joined(parts)) = path.kind else { return None };
        let ast = self.ast;
        let mut parts = ast.items(parts);
        let (start @ &Node { kind: NodeKind::Str(text), .. }, step, closer, None) =
            (parts.next()?, parts.next()?, parts.next(), parts.next())
        else {
            return None;
        };
        let value = match step.kind {
            NodeKind::Field { value, conversion: None, spec: None } => &ast[value],
            _ if step.link == Link::Binary(Binary::Add) && closer.is_none() => step,
            _ => return None,
        };
        let parent = match closer.map(|closer| closer.kind) {
            None => ast.literal(text).strip_suffix('.')?,
            Some(NodeKind::Str(closer)) if ast.literal(closer) == "]" => ast.literal(text).strip_suffix('[')?,
            _ => return None,
        };
        is_complete(parent).then_some(LastStep { start, parent, step, value, closer })
    }

    /// With the literal and the value on the stack, tries the step, and else builds the path as any other.
    #[inline(never)]
    fn read_last_step(&mut self, last: &LastStep, path: Span, span: Span) -> Result<()> {
        let mut to_end = Jumps::NONE;
        if let Ok(parent) = u16::try_from(self.path(last.parent)?) {
            let attempt = if last.closer.is_some() { Instruction::TryIndex } else { Instruction::TryKey };
            self.out.jump(&mut to_end, |target| attempt(parent, target), span);
        }
        if let NodeKind::Field { .. } = last.step.kind {
            self.out.emit(Instruction::Freeze, last.step.span);
            if let Some(closer) = last.closer {
                self.expression(closer)?;
            }
            self.out.emit(Instruction::Concatenate(2 + u32::from(last.closer.is_some())), path);
        } else {
            self.out.emit(Instruction::Add, last.start.span.to(last.step.span));
        }
        self.out.emit(Instruction::GetPath, span);
        self.out.land(&mut to_end);
        Ok(())
    }
}
