//! Calls and attributes, where the whitelist is applied to names.

use std::borrow::Cow;

use super::Compiler;
use crate::base::error::{Error, Quoted, Result, Span, error};
use crate::base::platform::HashSet;
use crate::compiler::bytecode::Instruction;
use crate::compiler::syntax::ast::{List, Node, NodeKind};
use crate::compiler::syntax::{refuse_attribute, refuse_call};
use crate::data::{Id, Val};
use crate::runtime::builtins::{self, Effect};

fn saying_if_extended(refusal: Error, is_extended: bool) -> Error {
    let message = format!("{}: it is in the extended whitelist, which the host has not turned on", refusal.message());
    if is_extended { refusal.reworded(message) } else { refusal }
}

fn is_literal(node: &Node) -> bool {
    matches!(node.kind, NodeKind::None | NodeKind::Bool(_) | NodeKind::Int(_) | NodeKind::Float(_) | NodeKind::Str(_))
}

impl<'c> Compiler<'c> {
    /// The builtin, or the function of a module or class, that `node` is sure to be.
    fn known(&self, node: &Node, dots: usize) -> Option<Val> {
        match node.kind {
            NodeKind::Name(name) => self.builtin(&self.word(name)),
            NodeKind::Attribute(owner, name) => {
                builtins::member(self.known(&self.ast[owner], dots.checked_sub(1)?)?, &self.word(name), self.vocabulary)
            }
            _ => None,
        }
    }

    /// `datetime.datetime.now` is the longest name that is known before the run.
    #[inline(never)]
    pub(super) fn resolved(&self, node: &Node) -> Option<Val> {
        self.known(node, 2)
    }

    pub(super) fn attribute(&mut self, node: &Node, owner: &Node, name: Span) -> Result<()> {
        if let Some(function) = self.resolved(node) {
            self.out.constant(function, node.span);
            return Ok(());
        }
        self.owner(owner)?;
        let entry = self.attribute_entry(owner, name)?;
        self.out.emit(Instruction::Attribute(entry), node.span);
        Ok(())
    }

    /// An entry of the table that has this name.
    #[inline(never)]
    fn attribute_entry(&self, owner: &Node, name: Span) -> Result<u16> {
        match builtins::any_attribute(&self.word(name), self.vocabulary) {
            Some(entry) => Ok(entry.index() as u16),
            None => Err(self.unknown_attribute(owner, name)),
        }
    }

    #[cold]
    fn unknown_attribute(&self, owner: &Node, name: Span) -> Error {
        let known = self.resolved(owner);
        let others = known.map(|known| builtins::attributes(known, self.vocabulary).collect::<Vec<_>>());
        let owner = crate::semantics::text::prefix(&self.ast.source[owner.span.range()], 40);
        let others = others.filter(|others| !others.is_empty()).map(|others| (owner, others));
        let is_extended = builtins::is_extended_attribute(known.filter(|_| others.is_some()), &self.word(name));
        saying_if_extended(refuse_attribute(&self.word(name), others, self.vocabulary.is_extended), is_extended)
            .at(name)
    }

    /// How many arguments there are, if all are positional.
    #[inline(never)]
    fn positional_count(&self, arguments: List) -> Option<usize> {
        let mut count = 0;
        for argument in self.ast.items(arguments) {
            if let NodeKind::Keyword(..) = argument.kind {
                return None;
            }
            count += 1;
        }
        Some(count)
    }

    pub(super) fn call(&mut self, node: &Node, callee: &Node, arguments: List) -> Result<()> {
        let Some(count) = self.positional_count(arguments) else { return self.general_call(node, callee, arguments) };
        let function = self.resolved(callee).filter(|_| count > 0 || !self.may_be_a_method(callee));
        match (function, callee.kind) {
            (Some(Val::Function(id)), _) if builtins::accepts(id, count) => self.call_builtin(id, arguments, node.span),
            (None, NodeKind::Attribute(owner, name)) => {
                self.owner(&self.ast[owner])?;
                let entry = self.attribute_entry(&self.ast[owner], name)?;
                let can_fail = !self.ast.items(arguments).all(is_literal);
                if can_fail {
                    self.out.emit(Instruction::LoadMethod(entry), callee.span);
                }
                let count = self.each(arguments)?;
                let call =
                    if can_fail { Instruction::CallMethod(count) } else { Instruction::CallAttribute(entry, count) };
                self.out.emit(call, node.span);
                Ok(())
            }
            _ => self.general_call(node, callee, arguments),
        }
    }

    /// Whether this is such as `datetime.time`, which under plain names is a method if a variable has the module's name.
    fn may_be_a_method(&self, callee: &Node) -> bool {
        let NodeKind::Attribute(owner, name) = callee.kind else { return false };
        self.has_names && matches!(self.ast[owner].kind, NodeKind::Name(_)) && builtins::is_method(&self.word(name))
    }

    /// The arguments are positional, and as many as `function` takes.
    #[inline(always)]
    fn call_builtin(&mut self, function: Id, arguments: List, span: Span) -> Result<()> {
        match builtins::effect(function) {
            Effect::Reads => self.read(&self.ast[arguments.first], span)?,
            Effect::Writes if self.write_to_literal(arguments, span)? => self.out.text("", span),
            _ => {
                let count = self.each(arguments)?;
                self.out.emit(Instruction::CallBuiltin(function.index() as u16, count), span);
            }
        }
        Ok(())
    }

    /// If `node` is a call such as `setvar('path', value)`, compiles it as an assignment, which pushes nothing.
    pub(super) fn write_by_call(&mut self, node: &Node) -> Result<bool> {
        if let NodeKind::Call(callee, arguments) = node.kind
            && let Some(Val::Function(id)) = self.resolved(&self.ast[callee])
            && builtins::effect(id) == Effect::Writes
            && self.positional_count(arguments).is_some_and(|count| builtins::accepts(id, count))
        {
            return self.write_to_literal(arguments, node.span);
        }
        Ok(false)
    }

    /// Stores the second argument at the path that the first is, if that is a literal.
    fn write_to_literal(&mut self, arguments: List, span: Span) -> Result<bool> {
        let first = &self.ast[arguments.first];
        let (NodeKind::Str(path), Some(value)) = (first.kind, self.ast.next_sibling(first)) else { return Ok(false) };
        self.expression(value)?;
        self.write_literal(self.ast.literal(path), span)?;
        Ok(true)
    }

    #[inline(never)]
    fn general_call(&mut self, node: &Node, callee: &Node, arguments: List) -> Result<()> {
        self.check_callee(callee)?;
        match callee.kind {
            // What is called is a method, even where a plain name could be a key.
            NodeKind::Attribute(owner, name) => self.attribute(callee, &self.ast[owner], name)?,
            NodeKind::Name(name)
                if self.has_names
                    && let Some(function) = self.global(&self.word(name)) =>
            {
                self.first_found(name, false, function)?
            }
            _ => self.expression(callee)?,
        }
        for argument in self.ast.items(arguments) {
            match argument.kind {
                NodeKind::Keyword(name, value) if self.word(name) == "key" => {
                    self.value_or_function(&self.ast[value])?
                }
                NodeKind::Keyword(_, value) => self.expression(&self.ast[value])?,
                _ => self.expression(argument)?,
            }
        }
        self.call_with_keywords(arguments, node.span)
    }

    #[inline(never)]
    fn check_callee(&self, callee: &Node) -> Result<()> {
        let error = match callee.kind {
            NodeKind::Attribute(..) => return Ok(()),
            NodeKind::Name(name) => match self.global(&self.name(name)?) {
                Some(Val::Function(_)) => return Ok(()),
                _ => {
                    let extended = builtins::extended_names().filter(|_| self.vocabulary.is_extended);
                    let allowed = builtins::global_names()
                        .chain(extended)
                        .map(|name| -> &str { name })
                        .chain(self.vocabulary.keys());
                    saying_if_extended(
                        refuse_call(&self.word(name), allowed),
                        builtins::is_extended_function(&self.word(name)),
                    )
                }
            },
            _ => error!(NotAllowed, "calling the value of an expression is not allowed")
                .with_help("call a function by its name"),
        };
        Err(error.at(callee.span))
    }

    #[inline(never)]
    fn call_with_keywords(&mut self, arguments: List, span: Span) -> Result<()> {
        /// Up to this many keywords are compared with one another. Only the rest are hashed.
        const FEW: usize = 8;
        let count = self.ast.items(arguments).filter(|argument| matches!(argument.kind, NodeKind::Keyword(..))).count();
        let (mut keywords, mut later) = (Vec::<Box<str>>::with_capacity(count), HashSet::default());
        let mut is_new = |keywords: &[Box<str>], name: Cow<'c, str>| {
            keywords.iter().take(FEW).all(|keyword| **keyword != *name) && (keywords.len() < FEW || later.insert(name))
        };
        for argument in self.ast.items(arguments) {
            let error = match argument.kind {
                NodeKind::Keyword(name, _) if self.word(name) == "__debug__" => {
                    error!(Syntax, "cannot assign to __debug__")
                }
                NodeKind::Keyword(name, _) if is_new(&keywords, self.word(name)) => {
                    keywords.push(self.word(name).into());
                    continue;
                }
                NodeKind::Keyword(name, _) => {
                    error!(Syntax, "the keyword argument {} is repeated", Quoted(&self.word(name)))
                }
                _ if keywords.is_empty() => continue,
                _ => error!(Syntax, "a positional argument cannot follow a keyword argument"),
            };
            return Err(error.at(argument.span));
        }
        self.out.call(self.ast.items(arguments).count(), keywords.into(), span);
        Ok(())
    }
}
