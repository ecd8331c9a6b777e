//! Compiling a snippet whose locals are a session's names.

use std::borrow::Cow;

use super::{Compiler, emitter_for, pay};
use crate::base::error::{Result, Span};
use crate::base::meter::Meter;
use crate::compiler::bytecode::{Code, Instruction};
use crate::compiler::syntax::{self, ast::NodeKind};
use crate::data::{Id, Module, Val};
use crate::runtime::builtins::{self, Effect};
use crate::runtime::vocabulary::Vocabulary;
use crate::semantics::operators::Binary;

/// Gives the code, and the name of each local. Its value is `result` if it assigns that, and else its last expression.
/// Without `is_bound`, no other code has assigned any name.
pub(crate) fn compile(
    source: &str,
    vocabulary: &Vocabulary,
    is_bound: Option<&dyn Fn(&str) -> bool>,
    meter: &mut Meter,
) -> Result<(Box<Code>, Vec<String>)> {
    pay(source, meter)?;
    let (ast, statements) = syntax::parse(source, vocabulary.has_names, meter)?;
    let mut out = emitter_for(&ast, vocabulary);
    let mut compiler = Compiler::new(&mut out, &ast, vocabulary);
    let end = Span::new(source.len(), source.len());
    compiler.is_outer_local = is_bound;
    // An earlier snippet may have taken a builtin's name for itself.
    for name in builtins::global_names()
        .chain(Module::ALL.map(Module::name))
        .filter(|name| is_bound.is_some_and(|is_bound| is_bound(name)))
    {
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
    Ok((out.finish(), names))
}

impl Code {
    /// Whether it may take items out of a list, and so let go of values without assigning to anything.
    pub fn may_shorten_lists(&self) -> bool {
        self.instructions.iter().any(|placed| match placed.instruction {
            Instruction::Call(_) | Instruction::Augment(Binary::Multiply) => true,
            Instruction::CallMethod(_) | Instruction::CallAttribute(..) => self.source.contains("pop"),
            _ => false,
        })
    }

    pub fn may_write_variables(&self) -> bool {
        self.instructions.iter().any(|placed| match placed.instruction {
            Instruction::SetVariable(_) | Instruction::SetPath => true,
            Instruction::CallBuiltin(entry, _) => {
                matches!(builtins::effect(Id::new(entry.into())), Effect::Writes | Effect::Updates)
            }
            _ => false,
        })
    }
}
