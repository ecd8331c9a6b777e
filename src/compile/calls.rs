//! Calls and attributes, where the whitelist is applied to names.

use super::Compiler;
use crate::builtins;
use crate::bytecode::{CallSite, Instruction};
use crate::data::Val;
use crate::error::{Error, Quoted, Result, Span, error};
use crate::syntax::ast::{Kind, List, Node};
use crate::syntax::{refuse_attribute, refuse_call};

fn saying_if_extended(refusal: Error, is_extended: bool) -> Error {
    let message = format!("{}: it is in the extended whitelist, which the host has not turned on", refusal.message());
    if is_extended { refusal.reworded(message) } else { refusal }
}

impl Compiler<'_> {
    /// The builtin, or the function of a module or class, that `node` is sure to be.
    fn known(&self, node: &Node, dots: usize) -> Option<Val> {
        match node.kind {
            Kind::Name(name) => self.builtin(&self.word(name)),
            Kind::Attribute(owner, name) => {
                builtins::member(self.known(&self.ast[owner], dots.checked_sub(1)?)?, &self.word(name))
            }
            _ => None,
        }
    }

    /// `datetime.datetime.now` is the longest name that is known before the run.
    #[inline(never)]
    fn resolved(&self, node: &Node) -> Option<Val> {
        self.known(node, 2)
    }

    pub(super) fn attribute(&mut self, node: &Node, owner: &Node, name: Span) -> Result<()> {
        if let Some(function) = self.resolved(node) {
            self.constant(function, node.span);
            return Ok(());
        }
        self.nested(owner)?;
        let entry = builtins::any_attribute(&self.word(name), self.vocabulary)
            .ok_or_else(|| self.unknown_attribute(owner, name))?;
        self.emit(Instruction::Attribute(entry.index() as u16), node.span);
        Ok(())
    }

    #[cold]
    fn unknown_attribute(&self, owner: &Node, name: Span) -> Error {
        let others = self.resolved(owner).map(|known| builtins::names(Some(known)).collect::<Vec<_>>());
        let owner = crate::semantics::text::prefix(&self.ast.source[owner.span.range()], 40);
        let others = others.filter(|others| !others.is_empty()).map(|others| (owner, others));
        let is_extended = others.is_none() && builtins::is_extended(&self.word(name), false);
        saying_if_extended(refuse_attribute(&self.word(name), others, self.vocabulary.is_extended), is_extended)
            .at(name)
    }

    pub(super) fn call(&mut self, node: &Node, callee: &Node, arguments: List) -> Result<()> {
        let function = self.resolved(callee);
        let has_keywords = self.ast.items(arguments).any(|argument| matches!(argument.kind, Kind::Keyword(..)));
        let function = match function {
            Some(Val::Function(id)) if !has_keywords && builtins::accepts(id, self.ast.items(arguments).count()) => id,
            _ => return self.general_call(node, callee, arguments),
        };
        if let Some(path) = arguments.only().filter(|_| builtins::name_of(function) == "getvar") {
            return self.access(&self.ast[path], Instruction::GetVariable, Instruction::GetPath, node.span);
        }
        if self.literal_setvar(node)? {
            self.text(Span::default(), node.span);
            return Ok(());
        }
        let count =
            self.ast.items(arguments).try_fold(0, |count, argument| self.expression(argument).map(|()| count + 1))?;
        self.emit(Instruction::CallBuiltin(function.index() as u16, count), node.span);
        Ok(())
    }

    /// If `node` is `setvar('path', value)`, compiles it as an assignment, which leaves nothing on the stack.
    pub(super) fn literal_setvar(&mut self, node: &Node) -> Result<bool> {
        let Kind::Call(callee, arguments) = node.kind else { return Ok(false) };
        let mut arguments = self.ast.items(arguments);
        let (Some(&Node { kind: Kind::Str(path), .. }), Some(value), None) =
            (arguments.next(), arguments.next(), arguments.next())
        else {
            return Ok(false);
        };
        let is_setvar =
            matches!(self.resolved(&self.ast[callee]), Some(Val::Function(id)) if builtins::name_of(id) == "setvar");
        if !is_setvar || matches!(value.kind, Kind::Keyword(..)) {
            return Ok(false);
        }
        self.expression(value)?;
        let path = self.path(path)?;
        self.emit(Instruction::SetVariable(path), node.span);
        Ok(true)
    }

    #[inline(never)]
    fn general_call(&mut self, node: &Node, callee: &Node, arguments: List) -> Result<()> {
        self.check_callee(callee)?;
        self.expression(callee)?;
        for argument in self.ast.items(arguments) {
            self.expression(if let Kind::Keyword(_, value) = argument.kind { &self.ast[value] } else { argument })?;
        }
        let site = self.call_site(arguments)?;
        self.emit(Instruction::Call(site), node.span);
        Ok(())
    }

    #[inline(never)]
    fn check_callee(&self, callee: &Node) -> Result<()> {
        let error = match callee.kind {
            Kind::Attribute(..) => return Ok(()),
            Kind::Name(name) => match self.global(&self.name(name)?) {
                Some(Val::Function(_)) => return Ok(()),
                _ => {
                    let extended = ["any", "all", "list", "range"].into_iter().filter(|_| self.vocabulary.is_extended);
                    let allowed = builtins::names(None)
                        .chain(extended)
                        .map(|name| -> &str { name })
                        .chain(self.vocabulary.keys());
                    saying_if_extended(
                        refuse_call(&self.word(name), allowed),
                        builtins::is_extended(&self.word(name), true),
                    )
                }
            },
            _ => error!(NotAllowed, "calling the value of an expression is not allowed")
                .with_help("call a function by its name"),
        };
        Err(error.at(callee.span))
    }

    #[inline(never)]
    fn call_site(&mut self, arguments: List) -> Result<u32> {
        let (mut keywords, mut seen) = (Vec::new(), foldhash::HashSet::default());
        for argument in self.ast.items(arguments) {
            let error = match argument.kind {
                Kind::Keyword(name, _) if self.word(name) == "__debug__" => {
                    error!(Syntax, "cannot assign to __debug__")
                }
                Kind::Keyword(name, _) if seen.insert(self.word(name)) => {
                    keywords.push(self.word(name).into());
                    continue;
                }
                Kind::Keyword(name, _) => {
                    error!(Syntax, "the keyword argument {} is repeated", Quoted(&self.word(name)))
                }
                _ if keywords.is_empty() => continue,
                _ => error!(Syntax, "a positional argument cannot follow a keyword argument"),
            };
            return Err(error.at(argument.span));
        }
        self.code.calls.push(CallSite { count: self.ast.items(arguments).count(), keywords: keywords.into() });
        Ok(self.code.calls.len() as u32 - 1)
    }
}
