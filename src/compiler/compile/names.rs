//! Plain names, such as `order.total` and `choices[0]`, where they read variables.
//!
//! A name that is called is a function. Any other is the variable, and stands for the function or the module of that
//! name only where there is no such variable, and one of those could be of use.

use std::fmt::Write;

use super::Compiler;
use super::emitter::Jumps;
use crate::base::error::{Result, Span};
use crate::base::limits::{SOURCE_NESTING, source_too_deep};
use crate::compiler::bytecode::Instruction;
use crate::compiler::syntax::ast::{Node, NodeKind};
use crate::compiler::syntax::refuse_subscript;
use crate::data::Val;
use crate::data::path::push_key;
use crate::semantics::operators::Unary;

impl<'c> Compiler<'c> {
    fn is_local(&self, name: &str) -> bool {
        self.locals.get(name).is_some() || self.is_outer_local.is_some_and(|is_outer| is_outer(name))
    }

    /// Compiles a value that may be meant as a function, as that of `key=len` is.
    pub(super) fn value_or_function(&mut self, node: &Node) -> Result<()> {
        let before = std::mem::replace(&mut self.allows_functions, true);
        self.expression(node)?;
        self.allows_functions = before;
        Ok(())
    }

    /// Compiles what an attribute is read from, which may be a module.
    pub(super) fn owner(&mut self, node: &Node) -> Result<()> {
        if let NodeKind::Name(_) = node.kind { self.value_or_function(node) } else { self.nested(node) }
    }

    /// A name that is not called.
    #[inline(never)]
    pub(super) fn plain_name(&mut self, span: Span) -> Result<()> {
        let name = self.name(span)?;
        match self.global(&name).filter(|_| self.allows_functions) {
            Some(function) => self.first_found(span, true, function),
            None if self.is_local(&name) => {
                let slot = self.slot(name);
                self.out.emit(Instruction::Load(slot), span);
                Ok(())
            }
            None => self.path(&name).map(|path| self.out.emit(Instruction::GetName(path), span)),
        }
    }

    /// Pushes the local of the name at `span` if it is bound, or else perhaps its variable, or else `function`.
    pub(super) fn first_found(&mut self, span: Span, tries_variable: bool, function: Val) -> Result<()> {
        let name = self.name(span)?;
        let mut to_end = Jumps::NONE;
        if self.is_local(&name) {
            let slot = self.slot(name.clone());
            self.out.emit(Instruction::FindLocal(slot), span);
            self.out.jump(&mut to_end, Instruction::KeepIfFound, span);
        }
        if tries_variable {
            let path = self.path(&name)?;
            self.out.emit(Instruction::FindName(path), span);
            self.out.jump(&mut to_end, Instruction::KeepIfFound, span);
        }
        self.out.constant(function, span);
        self.out.land(&mut to_end);
        Ok(())
    }

    /// Compiles a run of `.name` and `[step]`, and what it starts at.
    #[inline(never)]
    pub(super) fn chain(&mut self, whole: &Node) -> Result<()> {
        let (start, steps) = self.taken_apart(whole)?;
        let variable = match start.kind {
            NodeKind::Name(name) => Some(self.name(name)?).filter(|name| !self.is_local(name)),
            _ => None,
        };
        if variable.is_none()
            && !matches!(start.kind, NodeKind::Path(_) | NodeKind::Variable(_))
            && let Some(subscript) = steps.iter().find(|step| matches!(step.kind, NodeKind::Step(..)))
        {
            return Err(refuse_subscript().at(subscript.span));
        }
        let done = match variable {
            Some(name) if !matches!(self.global(&name), Some(Val::Module(_))) => {
                self.literal_steps(&name, start, &steps)?
            }
            _ => self.owner(start).map(|()| 0)?,
        };
        steps[done..].iter().try_for_each(|step| self.step(step))
    }

    /// What a chain starts at, and its steps in order.
    fn taken_apart<'n>(&self, whole: &'n Node) -> Result<(&'n Node, Vec<&'n Node>)>
    where
        'c: 'n,
    {
        let mut start = whole;
        let mut steps = Vec::new();
        while let NodeKind::Attribute(owner, _) | NodeKind::Step(owner, _) = start.kind {
            if self.depth + steps.len() >= SOURCE_NESTING {
                return Err(source_too_deep().at(start.span));
            }
            steps.push(start);
            start = &self.ast[owner];
        }
        steps.reverse();
        Ok((start, steps))
    }

    /// Reads a variable and its leading literal steps as one path, so that a host need hand over no more than is at its
    /// end. Only if that finds nothing are the subscripts taken one by one. Gives how many steps it has compiled.
    #[inline(never)]
    fn literal_steps(&mut self, variable: &str, start: &Node, steps: &[&Node]) -> Result<usize> {
        let dots = steps.iter().take_while(|step| matches!(step.kind, NodeKind::Attribute(..))).count();
        let mut path = variable.to_owned();
        let mut dotted_len = path.len();
        let mut count = 0;
        while count < steps.len() && self.push_literal(&mut path, steps[count])? {
            count += 1;
            if count <= dots {
                dotted_len = path.len();
            }
        }
        let span_of = |count: usize| steps[..count].last().map_or(start.span, |last| last.span);
        let mut to_end = Jumps::NONE;
        if count > dots {
            let whole = self.path(&path)?;
            self.out.emit(Instruction::FindName(whole), span_of(count));
            self.out.jump(&mut to_end, Instruction::KeepIfFound, span_of(count));
        }
        let dotted = self.path(&path[..dotted_len])?;
        self.out.emit(Instruction::GetName(dotted), span_of(dots));
        steps[dots..count].iter().try_for_each(|step| self.step(step))?;
        self.out.land(&mut to_end);
        Ok(count)
    }

    /// Appends a step to `path`, if it is a literal that a path can spell.
    fn push_literal(&self, path: &mut String, step: &Node) -> Result<bool> {
        let subscript = match step.kind {
            NodeKind::Attribute(_, name) => return Ok(push_key(path, &self.name(name)?)),
            NodeKind::Step(_, subscript) => self.ast[subscript].kind,
            _ => return Ok(false),
        };
        Ok(match subscript {
            NodeKind::Str(key) => push_key(path, self.ast.literal(key)),
            NodeKind::Int(index) => write!(path, "[{index}]").is_ok(),
            NodeKind::Unary(Unary::Minus, operand) if let NodeKind::Int(index) = self.ast[operand].kind => {
                write!(path, "[-{index}]").is_ok()
            }
            _ => false,
        })
    }

    fn step(&mut self, step: &Node) -> Result<()> {
        match step.kind {
            NodeKind::Attribute(_, name) => {
                let key = self.path(&self.name(name)?)?;
                self.out.emit(Instruction::KeyOrAttribute(key), step.span);
            }
            NodeKind::Step(_, subscript) => {
                self.expression(&self.ast[subscript])?;
                self.out.emit(Instruction::Step, step.span);
            }
            _ => {}
        }
        Ok(())
    }
}
