//! The mistakes in a snippet, and the variables that it uses.

use super::{Check, Mistake, Rule, Severity};
use crate::bytecode::Instruction;
use crate::error::{Error, ErrorKind, Result, Span};
use crate::semantics::operators::Comparison;
use crate::semantics::re::Pattern;
use crate::store::Scope;
use crate::syntax::ast::{Ast, Kind, Link, List, Node};
use crate::template::survey::Access;
use crate::{compile, syntax};

fn literal<'a>(ast: &'a Ast, node: Option<&Node>) -> Option<&'a str> {
    if let Kind::Str(text) = node?.kind { Some(&ast.text[text.range()]) } else { None }
}

/// The argument at this position, or with this keyword.
fn argument<'a>(ast: &'a Ast, arguments: List, position: usize, keyword: &str) -> Option<&'a Node> {
    ast.items(arguments).enumerate().find_map(|(at, node)| match node.kind {
        Kind::Keyword(name, value) => (&ast.source[name.range()] == keyword).then(|| &ast[value]),
        _ => (at == position).then_some(node),
    })
}

impl Check<'_, '_> {
    /// Checks the code at `place` in the current text.
    pub(super) fn snippet(&mut self, place: Span) -> Result<()> {
        let source = &self.texts[self.texts.len() - 1].0[place.range()];
        let moved = |span: Span| place.skip(span.start as usize).first(span.len());
        compile::pay(source, &mut self.meter)?;
        let code = match compile::compile(source, &self.library.vocabulary, &mut self.meter) {
            Ok(code) => code,
            Err(error) => return self.failure(Rule::BadPython, error.place().map_or(place, moved), error),
        };
        for (instruction, &span) in code.instructions.iter().zip(&code.spans) {
            let (access, name) = match *instruction {
                Instruction::GetVariable(path) => (Access::Read, code.path(path).text()),
                Instruction::SetVariable(path) => (Access::Write, code.path(path).text()),
                Instruction::SetPath => (Access::WriteAnyFrom, ""),
                _ => continue,
            };
            if !name.is_empty() || access == Access::WriteAnyFrom {
                self.note(Scope::Local, access, name.into(), true, moved(span))?;
            }
        }
        let (ast, _) = syntax::parse(source, &mut self.meter)?;
        for node in ast.nodes() {
            let mut note = |access, name: Option<&str>| match name {
                Some(name) => self.note(Scope::Local, access, name.into(), true, moved(node.span)),
                None if access == Access::Write => {
                    self.note(Scope::Local, Access::WriteAnyFrom, String::new(), true, moved(node.span))
                }
                None => Ok(()),
            };
            match node.kind {
                Kind::Chain(operands) => {
                    for (left, right) in ast.items(operands).zip(ast.items(operands).skip(1)) {
                        if let (Kind::Table, Link::Compare(Comparison::In | Comparison::NotIn)) =
                            (right.kind, right.link)
                        {
                            note(Access::Optional, literal(&ast, Some(left)))?;
                        }
                    }
                }
                Kind::Call(callee, arguments) => match &source[ast[callee].span.range()] {
                    "setvar" => note(Access::Write, literal(&ast, argument(&ast, arguments, 0, "name")))?,
                    "legacy_inc" | "legacy_dec" | "legacy_addvar" => {
                        let name = literal(&ast, argument(&ast, arguments, 0, "var_name"));
                        note(Access::Optional, name).and_then(|()| note(Access::Write, name))?
                    }
                    name @ ("re.match" | "re.search" | "re.findall" | "re.sub") => {
                        let pattern = argument(&ast, arguments, 0, "pattern");
                        let flags = argument(&ast, arguments, if name == "re.sub" { 4 } else { 2 }, "flags");
                        if let (Some(node), Some(text), Kind::Int(flags)) =
                            (pattern, literal(&ast, pattern), flags.map_or(Kind::Int(0), |flags| flags.kind))
                            && let Err(error) = Pattern::compile(text, flags as u32, &mut self.meter)
                        {
                            self.failure(Rule::BadRegex, moved(node.span), error)?;
                        }
                    }
                    _ => {}
                },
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
