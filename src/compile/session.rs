//! Compiling a snippet whose locals are a session's names.

use std::borrow::Cow;

use super::{Compiler, pay};
use crate::builtins;
use crate::bytecode::{Code, Instruction};
use crate::data::{Module, Val};
use crate::error::{Result, Span};
use crate::meter::Meter;
use crate::syntax::{self, ast::Kind};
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
    // An earlier snippet may have taken a builtin's name for itself.
    for name in builtins::names(None).chain(Module::ALL.map(Module::name)).filter(|name| is_bound(name)) {
        compiler.slot(Cow::Borrowed(name));
    }
    compiler.statements(statements.first)?;
    let result =
        compiler.local("result").filter(|&slot| compiler.code.instructions.contains(&Instruction::Store(slot)));
    match (result, ast.items(statements).last().map(|last| last.kind), compiler.code.instructions.last_mut()) {
        (Some(slot), ..) => compiler.emit(Instruction::ReturnLocal(slot), end),
        (_, Some(Kind::Expression(_)), Some(last @ Instruction::Pop)) => *last = Instruction::Return,
        _ => compiler.constant(Val::None, end),
    }
    let mut names: Vec<_> = compiler.first_locals.iter().map(|name| name.to_string()).collect();
    names.resize(compiler.code.locals.len(), String::new());
    compiler.other_locals.iter().flatten().for_each(|(name, &slot)| names[slot as usize] = name.to_string());
    Ok((compiler.finish(), names))
}
