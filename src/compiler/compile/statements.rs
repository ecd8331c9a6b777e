//! Statements, and the targets of assignments.

use super::Compiler;
use super::emitter::Jumps;
use crate::base::error::{Error, Result, Span, error};
use crate::compiler::bytecode::Instruction;
use crate::compiler::syntax::ast::{List, Node, NodeId, NodeKind};
use crate::semantics::operators::Binary;

impl Compiler<'_> {
    pub(super) fn statements(&mut self, first: NodeId) -> Result<()> {
        let height = self.out.height;
        for node in self.ast.siblings(first) {
            match node.kind {
                NodeKind::If(branches, otherwise) => self.branches(branches, otherwise)?,
                _ => self.simple(node)?,
            }
            self.out.height = height;
        }
        Ok(())
    }

    fn branches(&mut self, branches: List, otherwise: NodeId) -> Result<()> {
        let (mut to_end, mut to_next) = (Jumps::NONE, Jumps::NONE);
        let mut branches = self.ast.items(branches).peekable();
        while let Some(&Node { kind: NodeKind::Branch(test, body), span, .. }) = branches.next() {
            self.jump_unless(&self.ast[test], &mut to_next)?;
            self.statements(body.first)?;
            if branches.peek().is_some() || self.ast.siblings(otherwise).next().is_some() {
                self.out.jump(&mut to_end, Instruction::Jump, span);
            }
            self.out.land(&mut to_next);
        }
        self.statements(otherwise)?;
        self.out.land(&mut to_end);
        Ok(())
    }

    #[inline(never)]
    fn simple(&mut self, node: &Node) -> Result<()> {
        let ast = self.ast;
        match node.kind {
            NodeKind::Expression(value) if self.write_by_call(&ast[value])? => {}
            NodeKind::Expression(value) => {
                self.expression(&ast[value]).map(|()| self.out.emit(Instruction::Pop, node.span))?
            }
            NodeKind::Assign(targets, value) => {
                // `pick = max` gives a function another name, and `result = max` is meant to read a variable.
                let is_result = ast.written(ast[targets.first].span) == "result";
                match ast[value].kind {
                    NodeKind::Name(_) if !is_result => self.value_or_function(&ast[value])?,
                    _ => self.expression(&ast[value])?,
                }
                let mut targets = ast.items(targets).peekable();
                while let Some(target) = targets.next() {
                    if targets.peek().is_some() {
                        self.out.emit(Instruction::Duplicate, target.span);
                    }
                    self.assign(target)?;
                }
            }
            NodeKind::Augment(target, op, value) => self.augment(&ast[target], op, &ast[value], node.span)?,
            NodeKind::Annotate { target, annotation, value } => {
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
        let mark = self.out.mark();
        compile(self)?;
        self.out.go_back_to(mark);
        Ok(())
    }

    /// Moves the top of the stack into `target`.
    fn assign(&mut self, target: &Node) -> Result<()> {
        match target.kind {
            NodeKind::Name(name) => {
                let slot = self.slot(self.name(name)?);
                self.out.emit(Instruction::Store(slot), name);
            }
            NodeKind::Path(path) => self.write_literal(self.ast.written(path), target.span)?,
            NodeKind::Variable(path) => self.write(&self.ast[path], target.span)?,
            NodeKind::Tuple(targets) | NodeKind::List(targets) => {
                self.out.emit(Instruction::Unpack(self.ast.items(targets).count() as u32), target.span);
                self.ast.items(targets).try_for_each(|target| self.assign(target))?;
            }
            _ => return Err(bad_target(target)),
        }
        Ok(())
    }

    fn augment(&mut self, target: &Node, op: Binary, value: &Node, span: Span) -> Result<()> {
        let computed_path = match single_target(target)?.kind {
            NodeKind::Variable(path) => Some(&self.ast[path]).filter(|path| !matches!(path.kind, NodeKind::Str(_))),
            _ => None,
        };
        self.expression(computed_path.unwrap_or(target))?;
        if computed_path.is_some() {
            self.out.emit(Instruction::Duplicate, target.span);
            self.out.emit(Instruction::GetPath, target.span);
        }
        self.expression(value)?;
        self.out.emit(Instruction::Augment(op), span);
        if computed_path.is_none() {
            return self.assign(target);
        }
        self.out.emit(Instruction::Swap, target.span);
        self.out.emit(Instruction::SetPath, target.span);
        Ok(())
    }
}

fn single_target(target: &Node) -> Result<&Node> {
    match target.kind {
        NodeKind::Name(_) | NodeKind::Path(_) | NodeKind::Variable(_) => Ok(target),
        NodeKind::Tuple(_) | NodeKind::List(_) => {
            Err(error!(Syntax, "this kind of assignment takes a single target").at(target.span))
        }
        _ => Err(bad_target(target)),
    }
}

#[cold]
fn bad_target(target: &Node) -> Error {
    let error = match target.kind {
        NodeKind::Attribute(..) => error!(NotAllowed, "assigning to an attribute is not allowed")
            .with_help("write into a dict by its path: vars['a.b'] = 1"),
        NodeKind::Step(..) => error!(NotAllowed, "assigning to a subscript is not allowed")
            .with_help("write to a variable by its path, as in: vars['name[0]'] = 1"),
        NodeKind::Call(..) => {
            error!(Syntax, "cannot assign to a call").with_help("write vars['name'] = value, or compare with ==")
        }
        _ => {
            error!(Syntax, "cannot assign to this").with_help("assign to a name or to vars['name'], or compare with ==")
        }
    };
    error.at(target.span)
}
