//! Compiling a snippet whose locals are a session's names.

use std::borrow::Cow;

use super::{Compiler, pay};
use crate::builtins;
use crate::bytecode::{Code, Instruction};
use crate::data::{Module, Val};
use crate::error::{Result, Span};
use crate::meter::Meter;
use crate::syntax::{self, ast::NodeKind};
use crate::vocabulary::Vocabulary;

/// Gives the code, and the name of each local. Its value is `result` if it assigns that, and else its last expression.
pub(crate) fn compile(
    source: &str,
    vocabulary: &Vocabulary,
    is_bound: impl Fn(&str) -> bool,
    meter: &mut Meter,
) -> Result<(Code, Vec<String>)> {
    pay(source, meter)?;
    let (ast, statements) = syntax::parse(source, meter)?;
    let (mut compiler, end) = (Compiler::new(&ast, vocabulary), Span::new(source.len(), source.len()));
    compiler.has_outer_locals = true;
    // An earlier snippet may have taken a builtin's name for itself.
    for name in builtins::global_names().chain(Module::ALL.map(Module::name)).filter(|name| is_bound(name)) {
        compiler.slot(Cow::Borrowed(name));
    }
    compiler.statements(statements.first)?;
    let instructions = &mut compiler.out.code.instructions;
    let is_assigned = |slot| instructions.iter().any(|placed| placed.instruction == Instruction::Store(slot));
    let result = compiler.locals.get("result").filter(|&slot| is_assigned(slot));
    let last_instruction = instructions.last_mut().map(|last| &mut last.instruction);
    match (result, ast.items(statements).last().map(|last| last.kind), last_instruction) {
        (Some(slot), ..) => compiler.out.emit(Instruction::ReturnLocal(slot), end),
        (_, Some(NodeKind::Expression(_)), Some(last @ Instruction::Pop)) => *last = Instruction::Return,
        _ => compiler.out.constant(Val::None, end),
    }
    let names = compiler.locals.names();
    Ok((compiler.out.finish(), names))
}
