//! The mistakes in a snippet, and the variables that it uses.

use std::sync::Arc;

use super::{Check, Mistake, Rule, Severity};
use crate::base::error::{Error, ErrorKind, Result, Span};
use crate::compiler::bytecode::{Code, Instruction, Placed};
use crate::compiler::compile::embedded::{self, Role};
use crate::compiler::compile::emitter::Emitter;
use crate::compiler::syntax::ast::{Ast, Link, List, Node, NodeKind};
use crate::compiler::{compile, syntax};
use crate::data::{Id, Val};
use crate::regex::{Pattern, Syntax};
use crate::runtime::builtins::{self, Effect};
use crate::runtime::store::Scope;
use crate::runtime::vocabulary::Vocabulary;
use crate::semantics::operators::Comparison;
use crate::template::observation::Access;

fn literal<'a>(ast: &'a Ast, node: Option<&Node>) -> Option<&'a str> {
    if let NodeKind::Str(text) = node?.kind { Some(&ast.text[text.range()]) } else { None }
}

/// The entry of the table that a name, or a name and an attribute, stands for.
fn builtin(ast: &Ast, callee: &Node, vocabulary: &Vocabulary) -> Option<Id> {
    let found = match callee.kind {
        NodeKind::Name(name) => builtins::global(ast.written(name)),
        NodeKind::Attribute(owner, name) if let NodeKind::Name(module) = ast[owner].kind => {
            builtins::member(builtins::global(ast.written(module))?, ast.written(name), vocabulary)
        }
        _ => None,
    };
    if let Some(Val::Function(id)) = found { Some(id) } else { None }
}

/// The argument for the parameter of `function` at this position, whether it is given there or by its name.
fn argument<'a>(ast: &'a Ast, function: Id, arguments: List, position: usize) -> Option<&'a Node> {
    let keyword = *builtins::parameters(function).get(position)?;
    ast.items(arguments).enumerate().find_map(|(at, node)| match node.kind {
        NodeKind::Keyword(name, value) => (&ast.source[name.range()] == keyword).then(|| &ast[value]),
        _ => (at == position).then_some(node),
    })
}

impl Check<'_, '_> {
    /// Checks the code at `place` in the current text.
    pub(super) fn snippet(&mut self, place: Span) -> Result<()> {
        let source = &Arc::clone(&self.texts[self.texts.len() - 1].0)[place.range()];
        compile::pay(source, &mut self.meter)?;
        let code = compile::compile(source, self.host.vocabulary, &mut self.meter);
        self.compiled((source, place), code, self.host.vocabulary.has_names)
    }

    /// The same, for an expression in a template.
    pub(super) fn expression(&mut self, place: Span) -> Result<()> {
        let source = &Arc::clone(&self.texts[self.texts.len() - 1].0)[place.range()];
        let mut out = Emitter::new(source.into(), self.host.vocabulary, 0);
        let whole = (source, Span::new(0, source.len()));
        let outcome = self
            .meter
            .temporarily(|meter| embedded::compile(&mut out, whole, Role::Value, self.host.vocabulary, meter));
        self.compiled((source, place), outcome.map(|()| out.finish()), true)
    }

    fn compiled(&mut self, (source, place): (&str, Span), code: Result<Box<Code>>, has_names: bool) -> Result<()> {
        let moved = |span: Span| place.skip(span.start as usize).first(span.len());
        let code = match code {
            Ok(code) => code,
            Err(error) => return self.failure(Rule::BadPython, error.place().map_or(place, moved), error),
        };
        if let Some(hint) = code.missing_result() {
            let (key, span) = (format!("{place:?}"), hint.place().map_or(place, moved));
            let mistake = Mistake { rule: Rule::NoResult, severity: Severity::Warning, key, problem: hint.at(span) };
            self.add(self.texts.len() - 1, mistake);
        }
        for &Placed { instruction, span } in &code.instructions {
            let (access, name) = match instruction {
                Instruction::GetVariable(path) | Instruction::GetName(path) => (Access::Read, code.path(path).text()),
                Instruction::SetVariable(path) => (Access::Write, code.path(path).text()),
                Instruction::SetPath => (Access::WriteAnyFrom, ""),
                _ => continue,
            };
            if !name.is_empty() || access == Access::WriteAnyFrom {
                self.note(Scope::Local, access, name.into(), true, moved(span))?;
            }
        }
        let vocabulary = self.host.vocabulary;
        let (ast, _) = syntax::parse(source, has_names, &mut self.meter)?;
        for node in ast.nodes() {
            let mut note = |access, name: Option<&str>| match name {
                Some(name) => self.note(Scope::Local, access, name.into(), true, moved(node.span)),
                None if access == Access::Write => {
                    self.note(Scope::Local, Access::WriteAnyFrom, String::new(), true, moved(node.span))
                }
                None => Ok(()),
            };
            match node.kind {
                NodeKind::Chain(operands) => {
                    for (left, right) in ast.items(operands).zip(ast.items(operands).skip(1)) {
                        if let (NodeKind::Table, Link::Compare(Comparison::In | Comparison::NotIn)) =
                            (right.kind, right.link)
                        {
                            note(Access::Optional, literal(&ast, Some(left)))?;
                        }
                    }
                }
                NodeKind::Call(callee, arguments) if let Some(function) = builtin(&ast, &ast[callee], vocabulary) => {
                    let first = argument(&ast, function, arguments, 0);
                    match builtins::effect(function) {
                        Effect::Writes => note(Access::Write, literal(&ast, first))?,
                        Effect::Updates => {
                            note(Access::Optional, literal(&ast, first))?;
                            note(Access::Write, literal(&ast, first))?;
                        }
                        Effect::TakesPattern => {
                            let position = builtins::parameters(function).iter().position(|&name| name == "flags");
                            let flags = position.and_then(|position| argument(&ast, function, arguments, position));
                            if let (Some(pattern), Some(text)) = (first, literal(&ast, first))
                                && let NodeKind::Int(flags) = flags.map_or(NodeKind::Int(0), |flags| flags.kind)
                                && let Err(error) =
                                    Pattern::compile(text, Syntax::Python(flags as u32), &mut self.meter)
                            {
                                self.failure(Rule::BadRegex, moved(pattern.span), error)?;
                            }
                        }
                        // A read was compiled to an instruction, and noted above.
                        Effect::Reads | Effect::None => {}
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A limit that the code is past is its own mistake. If the check's budget is spent, the next charge says so.
    fn failure(&mut self, rule: Rule, span: Span, error: Error) -> Result<()> {
        if matches!(error.kind(), ErrorKind::Timeout | ErrorKind::Cancelled) {
            return Err(error);
        }
        let (key, message) = (error.to_string(), error.to_string());
        self.add(
            self.texts.len() - 1,
            Mistake { rule, severity: Severity::Error, key, problem: error.reworded(message).at(span) },
        );
        Ok(())
    }
}
