//! Statements, and the targets of assignments.

use super::{Compiler, Jumps};
use crate::bytecode::Instruction;
use crate::error::{Error, Result, Span, error};
use crate::semantics::operators::Binary;
use crate::syntax::ast::{Kind, List, Node, NodeId};

impl Compiler<'_> {
    pub(super) fn statements(&mut self, first: NodeId) -> Result<()> {
        for node in self.ast.siblings(first) {
            self.height = 0;
            match node.kind {
                Kind::If(branches, otherwise) => self.branches(branches, otherwise)?,
                _ => self.simple(node)?,
            }
        }
        Ok(())
    }

    fn branches(&mut self, branches: List, otherwise: NodeId) -> Result<()> {
        let (mut to_end, mut to_next) = (Jumps::NONE, Jumps::NONE);
        let mut branches = self.ast.items(branches).peekable();
        while let Some(&Node { kind: Kind::Branch(test, body), span, .. }) = branches.next() {
            self.jump_unless(&self.ast[test], &mut to_next)?;
            self.statements(body.first)?;
            if branches.peek().is_some() || self.ast.siblings(otherwise).next().is_some() {
                self.jump(&mut to_end, Instruction::Jump, span);
            }
            self.land(&mut to_next);
        }
        self.statements(otherwise)?;
        self.land(&mut to_end);
        Ok(())
    }

    #[inline(never)]
    fn simple(&mut self, node: &Node) -> Result<()> {
        let ast = self.ast;
        match node.kind {
            Kind::Expression(value) if self.literal_setvar(&ast[value])? => {}
            Kind::Expression(value) => self.expression(&ast[value]).map(|()| self.emit(Instruction::Pop, node.span))?,
            Kind::Assign(targets, value) => {
                self.expression(&ast[value])?;
                let mut targets = ast.items(targets).peekable();
                while let Some(target) = targets.next() {
                    if targets.peek().is_some() {
                        self.emit(Instruction::Duplicate, target.span);
                    }
                    self.assign(target)?;
                }
            }
            Kind::Augment(target, op, value) => self.augment(&ast[target], op, &ast[value], node.span)?,
            Kind::Annotate { target, annotation, value } => {
                let target = single_target(&ast[target])?;
                self.check_only(|this| this.expression(&ast[annotation]))?;
                match value {
                    Some(value) => self.expression(&ast[value]).and_then(|()| self.assign(target))?,
                    None => self.check_only(|this| this.expression(target))?,
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Refuses what would be refused, and emits nothing.
    fn check_only(&mut self, compile: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (length, height, landing) = (self.code.instructions.len(), self.height, self.landing);
        compile(self)?;
        self.code.instructions.truncate(length);
        self.code.spans.truncate(length);
        (self.height, self.landing) = (height, landing);
        Ok(())
    }

    /// Moves the top of the stack into `target`.
    fn assign(&mut self, target: &Node) -> Result<()> {
        match target.kind {
            Kind::Name(name) => {
                let slot = self.slot(self.name(name)?);
                self.emit(Instruction::Store(slot), name);
            }
            Kind::Variable(path) => {
                self.access(&self.ast[path], Instruction::SetVariable, Instruction::SetPath, target.span)?
            }
            Kind::Tuple(targets) | Kind::List(targets) => {
                self.emit(Instruction::Unpack(self.ast.items(targets).count() as u32), target.span);
                self.ast.items(targets).try_for_each(|target| self.assign(target))?;
            }
            _ => return Err(bad_target(target)),
        }
        Ok(())
    }

    fn augment(&mut self, target: &Node, op: Binary, value: &Node, span: Span) -> Result<()> {
        let computed_path = match single_target(target)?.kind {
            Kind::Variable(path) => Some(&self.ast[path]).filter(|path| !matches!(path.kind, Kind::Str(_))),
            _ => None,
        };
        self.expression(computed_path.unwrap_or(target))?;
        if computed_path.is_some() {
            self.emit(Instruction::Duplicate, target.span);
            self.emit(Instruction::GetPath, target.span);
        }
        self.expression(value)?;
        self.emit(Instruction::Augment(op), span);
        if computed_path.is_none() {
            return self.assign(target);
        }
        self.emit(Instruction::Swap, target.span);
        self.emit(Instruction::SetPath, target.span);
        Ok(())
    }
}

fn single_target(target: &Node) -> Result<&Node> {
    match target.kind {
        Kind::Name(_) | Kind::Variable(_) => Ok(target),
        Kind::Tuple(_) | Kind::List(_) => {
            Err(error!(Syntax, "this kind of assignment takes a single target").at(target.span))
        }
        _ => Err(bad_target(target)),
    }
}

#[cold]
fn bad_target(target: &Node) -> Error {
    let error = match target.kind {
        Kind::Attribute(..) => error!(NotAllowed, "assigning to an attribute is not allowed")
            .with_help("write into a dict by its path: vars['a.b'] = 1"),
        Kind::Call(..) => {
            error!(Syntax, "cannot assign to a call").with_help("write vars['name'] = value, or compare with ==")
        }
        _ => {
            error!(Syntax, "cannot assign to this").with_help("assign to a name or to vars['name'], or compare with ==")
        }
    };
    error.at(target.span)
}
