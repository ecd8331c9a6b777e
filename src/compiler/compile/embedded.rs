//! Code that stands in a template, and is compiled into that template's own.

use super::emitter::{Emitter, Jumps};
use super::{BYTES_PER_BYTE, Compiler, pay};
use crate::base::error::{Result, Span, error};
use crate::base::meter::Meter;
use crate::compiler::bytecode::Instruction;
use crate::compiler::syntax;
use crate::compiler::syntax::ast::{Ast, List, Node, NodeKind};
use crate::runtime::vocabulary::Vocabulary;

/// What a piece of code is for.
pub(crate) enum Role<'r> {
    /// An expression, whose value is pushed. It has plain names, whatever the engine says.
    Value,
    /// The same as a test, with the jumps that are taken if it is false.
    Test(&'r mut Jumps),
    /// A snippet, whose result is pushed.
    Snippet,
}

/// Compiles what is at `span` in `template` to the end of `out`, and pays for the memory that this may keep. The spans
/// of its instructions, and of an error, are in the template.
pub(crate) fn compile(
    out: &mut Emitter,
    (template, span): (&str, Span),
    role: Role,
    vocabulary: &Vocabulary,
    meter: &mut Meter,
) -> Result<()> {
    let moved = |inner: Span| span.skip(inner.start as usize).first(inner.len());
    let first_instruction = out.here();
    let first_spec = out.code.specs.len();
    append(out, &template[span.range()], role, vocabulary, meter).map_err(|error| {
        let place = error.place().map_or(span, moved);
        error.at(place)
    })?;
    for placed in &mut out.code.instructions[first_instruction..] {
        placed.span = moved(placed.span);
    }
    for (_, written) in &mut out.code.specs[first_spec..] {
        *written = moved(*written);
    }
    Ok(())
}

fn append(out: &mut Emitter, source: &str, role: Role, vocabulary: &Vocabulary, meter: &mut Meter) -> Result<()> {
    pay(source, meter)?;
    meter.hold(source.len().saturating_mul(BYTES_PER_BYTE))?;
    let has_names = vocabulary.has_names || !matches!(role, Role::Snippet);
    let (ast, statements) = syntax::parse(source, has_names, meter)?;
    let mut compiler = Compiler::new(out, &ast, vocabulary);
    compiler.has_names = has_names;
    match (lone_expression(&ast, statements), role) {
        (Some(test), Role::Test(jumps)) => compiler.jump_unless(test, jumps),
        (Some(value), _) => compiler.expression(value),
        (None, Role::Snippet) => compiler.snippet(statements),
        (None, _) if source.trim().is_empty() => Err(error!(Syntax, "expected a name or an expression")),
        (None, _) => Err(error!(Syntax, "expected one expression")
            .with_help("compare with ==, store with {{setvar:name:text}}, and put statements in {{python:...}}")),
    }
}

fn lone_expression<'a>(ast: &'a Ast, statements: List) -> Option<&'a Node> {
    if let NodeKind::Expression(value) = ast[statements.only()?].kind { Some(&ast[value]) } else { None }
}

impl Compiler<'_> {
    /// A loop may run it again, so it leaves its locals as it found them.
    fn snippet(&mut self, statements: List) -> Result<()> {
        let first_slot = self.out.code.locals.len();
        let end = Span::new(self.ast.source.len(), self.ast.source.len());
        self.statements(statements.first)?;
        let result = self.slot("result".into());
        self.out.emit(Instruction::FindLocal(result), end);
        for slot in first_slot..self.out.code.locals.len() {
            self.out.emit(Instruction::Reset(slot as u32), end);
        }
        Ok(())
    }
}
