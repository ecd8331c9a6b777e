//! This dialect's steps in a lean run, which gives up on any text that would be trimmed, unescaped or read as a number.

use super::branch::is_reference;
use super::steps::{Bytecode, StepKind, Test};
use super::table::Expansion;
use super::variables::{Operation, is_falsy, is_surely_no_number};
use crate::base::limits::Limits;
use crate::base::meter::Meter;
use crate::data::Val;
use crate::runtime::store::Scope;
use crate::semantics::javascript::{self, is_space};
use crate::semantics::operators::Comparison;
use crate::vm::lean::{Judge, Lean, Translator};

pub(in crate::template) fn translate(bytecode: &Bytecode, source: &str, slots: &[u32]) -> Option<Lean> {
    let has_no_marks = |text: &str| memchr::memchr2(b'{', b'\\', text.as_bytes()).is_none();
    Translator::new(&bytecode.code, source, slots)
        .translate(&|lean, step| translate_step(lean, bytecode.steps[step as usize].kind, source), Some(has_no_marks))
}

fn translate_step<'t>(lean: &mut Translator<'t>, step: StepKind, source: &'t str) -> Option<()> {
    match step {
        StepKind::Name { site, expansion: Expansion::Never } => {
            lean.read_as_given(site)?;
            lean.judge(Box::new(|value, _, _| matches!(value, Val::Str(_)).then_some(value)));
            lean.print();
        }
        StepKind::Get { site, scope: Scope::Local } => {
            lean.read(site)?;
            lean.judge(Box::new(|value, text, _| reads_as_it_is(value, text).then_some(value)));
            lean.print();
        }
        StepKind::SetTyped(name, text) => {
            lean.push_text(&source[text.range()])?;
            lean.write(&source[name.span.range()])?;
        }
        StepKind::TestVariable(test @ Test { scope: Scope::Local, .. }) => {
            let judge = judge_of(test, &source[test.operand.range()])?;
            lean.read(test.site)?;
            lean.judge(judge);
        }
        StepKind::EndBranch { is_tidied: true } => {
            lean.check(|branch| !branch.starts_with(is_space) && !branch.ends_with(is_space))
        }
        StepKind::EndBranch { is_tidied: false } => lean.check(|_| true),
        _ => return None,
    }
    Some(())
}

/// Whether JavaScript reads and prints a value as Python does.
#[inline(always)]
fn reads_as_it_is(value: Val, text: &str) -> bool {
    match value {
        Val::Str(_) => is_surely_no_number(text.as_bytes()),
        Val::Int(n) => n.unsigned_abs() < 1 << 53,
        _ => false,
    }
}

/// What says whether the first branch is taken.
fn judge_of(test: Test, operand: &str) -> Option<Box<Judge>> {
    let condition = test.condition;
    let verdict = move |holds: bool| Some(Val::from(holds != condition.is_negated));
    Some(match test.operation {
        Operation::Get => Box::new(move |value, text, meter| match value {
            Val::True | Val::False => verdict(value == Val::True),
            Val::Int(n) => verdict(n != 0),
            _ if !reads_as_it_is(value, text) || condition.is_printed && is_reference(text) => None,
            _ => verdict(!is_falsy(text, meter).ok()?),
        }),
        Operation::Compare(comparison @ (Comparison::Equal | Comparison::NotEqual)) => {
            let operand = operand.to_owned();
            Box::new(move |value, text, meter| {
                meter.charge_bulk(operand.len()).ok()?;
                let is_equal = match value {
                    _ if !reads_as_it_is(value, text) => return None,
                    Val::Int(n) => itoa::Buffer::new().format(n) == operand,
                    _ => text == operand,
                };
                verdict(is_equal == (comparison == Comparison::Equal))
            })
        }
        Operation::Compare(comparison) => {
            let short = Limits::new().instructions(64);
            let bound = javascript::number(operand, &mut Meter::new(&short)).ok()??;
            Box::new(move |value, text, _| match value {
                Val::Int(n) if reads_as_it_is(value, text) => verdict(comparison.holds((n as f64).partial_cmp(&bound))),
                _ => None,
            })
        }
        _ => return None,
    })
}
