//! The loop of a lean run.

use super::operations::{Operations, push};
use super::source::{Fields, Given, Read, Table};
use super::{Lean, Op, VALUES};
use crate::data::{Field, Val, Variables};
use crate::runtime::of_plain_numbers;
use crate::semantics::operators::Comparison;

/// The top value is kept apart, as in the full run. No place needs a check, because each is taken modulo the size.
struct Stack {
    values: [Val; VALUES],
}

impl Stack {
    #[inline(always)]
    fn at(&mut self, place: impl Into<usize>) -> &mut Val {
        &mut self.values[place.into() % VALUES]
    }
}

#[inline(always)]
fn defined(value: Val) -> Option<Val> {
    if let Val::Absent = value { None } else { Some(value) }
}

#[inline(never)]
pub(super) fn on_table(
    lean: &Lean,
    table: &Variables,
    is_whole: bool,
    made: &mut String,
    out: &mut String,
) -> Option<Val> {
    run(lean, Table::new(table, is_whole)?, made, out)
}

#[inline(never)]
pub(super) fn on_fields(lean: &Lean, fields: &[Field], made: &mut String, out: &mut String) -> Option<Val> {
    run(lean, Fields(fields), made, out)
}

/// Gives the result, which is `Absent` if there is none.
#[inline(always)]
fn run<'r, G: Given<'r>>(lean: &'r Lean, given: G, made: &'r mut String, out: &mut String) -> Option<Val> {
    let mut python = Operations::new(given, &lean.constants, made);
    let mut stack = Stack { values: [Val::Absent; VALUES] };
    let mut height = lean.local_count;
    let mut top = Val::Absent;
    let mut ahead = lean.ops.iter();

    macro_rules! push {
        ($value:expr) => {{
            let value = $value;
            *stack.at(height) = top;
            height += 1;
            top = value;
        }};
    }
    macro_rules! under {
        () => {{
            height -= 1;
            *stack.at(height)
        }};
    }
    macro_rules! pop {
        () => {
            std::mem::replace(&mut top, under!())
        };
    }
    // Takes the top values. `top` is then free for the result.
    macro_rules! operands {
        ($count:expr) => {{
            *stack.at(height) = top;
            height = height + 1 - usize::from($count);
            stack.values.get(height..height + usize::from($count))?
        }};
    }
    macro_rules! jump {
        ($target:expr) => {
            ahead = lean.ops.get($target as usize..)?.iter()
        };
    }

    while let Some(op) = ahead.next() {
        match *op {
            Op::Push(value) => push!(value),
            Op::Pop => top = under!(),
            Op::Duplicate => push!(top),
            Op::Swap => top = std::mem::replace(stack.at(height - 1), top),
            Op::Load(place) => push!(defined(*stack.at(place))?),
            Op::Peek(place) => push!(*stack.at(place)),
            Op::Write(_)
                if !matches!(top, Val::None | Val::True | Val::False | Val::Int(_) | Val::Float(_) | Val::Str(_)) =>
            {
                return None;
            }
            Op::Store(place) | Op::Write(place) => *stack.at(place) = pop!(),
            Op::Read(ref read) => push!(defined(python.given.find(read)?)?),
            Op::ReadOver(place, ref read) => match *stack.at(place) {
                Val::Absent => push!(defined(python.given.find(read)?)?),
                _ if read.has_steps() => return None,
                written => push!(written),
            },
            Op::Descend(ref read) => top = read.descend(top, python.given.document()?)?,
            Op::Has(ref read) => push!(Val::from(python.given.find(read)? != Val::Absent)),
            Op::Step => top = python.step(under!(), top)?,
            Op::TryStep { is_key, target } => {
                top = python.step_of_path(top, under!(), is_key)?;
                height -= 1;
                jump!(target);
            }

            Op::Not => top = (!python.is_true(top)?).into(),
            Op::Negate => {
                top = match top {
                    Val::Int(n) => Val::Int(n.checked_neg()?),
                    Val::Float(x) => (-x.get()).into(),
                    _ => return None,
                }
            }
            Op::Binary(op) => top = python.binary(op, under!(), top)?,
            Op::BinaryWith(op, right) => top = python.binary(op, top, right)?,
            Op::BinaryWithInt(op, right) => top = of_plain_numbers(op, top, Val::Int(right))?,
            Op::CompareWithInt(op, right) => {
                top = match top {
                    Val::Int(left) => op.holds(Some(left.cmp(&right))),
                    _ => python.compare(op, top, Val::Int(right))?,
                }
                .into()
            }
            Op::Compare(op) => top = python.compare(op, under!(), top)?.into(),
            Op::CompareWith(op, right) => top = python.compare(op, top, right)?.into(),
            Op::CompareAndGoOn(op, target) => {
                if !python.compare(op, under!(), top)? {
                    top = Val::False;
                    jump!(target);
                }
            }
            Op::Among(op, count) => {
                let (&item, items) = operands!(count + 1).split_first()?;
                top = (python.is_among(item, items)? == (op == Comparison::In)).into();
            }
            Op::AmongConstants(op, ref items) => top = (python.is_among(top, items)? == (op == Comparison::In)).into(),
            Op::Call(function, count) => top = python.call(function, operands!(count))?,
            Op::Format(ref spec) => top = python.format(top, spec)?,
            Op::Concatenate(count) => top = python.concatenate(operands!(count))?,
            Op::Judge(ref judge) => {
                top = match top {
                    Val::Str(text) => {
                        let (text, meter) = python.text(text);
                        judge(top, text, meter)?
                    }
                    _ => judge(top, "", &mut python.meter)?,
                }
            }

            Op::Jump(target) => jump!(target),
            Op::JumpIfFalse(target) => {
                if !python.is_true(pop!())? {
                    jump!(target);
                }
            }
            Op::KeepIfFalse(target) if !python.is_true(top)? => jump!(target),
            Op::KeepIfTrue(target) if python.is_true(top)? => jump!(target),
            Op::KeepIfFound(target) if !matches!(top, Val::Absent) => jump!(target),
            Op::KeepIfFalse(_) | Op::KeepIfTrue(_) | Op::KeepIfFound(_) => top = under!(),
            Op::OpenLoop(first) => *stack.at(first + 1) = Val::Int(0),
            Op::NextRound { first, price, target } => {
                let items = python.items(top)?;
                let begun = stack.at(first + 1).as_small()?;
                if let Some(&item) = items.get(begun as usize) {
                    python.meter.charge(price as usize).ok()?;
                    *stack.at(first) = item;
                    *stack.at(first + 1) = Val::Int(begun + 1);
                    *stack.at(first + 2) = Val::Int(items.len() as i64 - begun - 1);
                } else {
                    top = under!();
                    jump!(target);
                }
            }

            Op::PrintText(ref text) => push(out, text, &mut python.meter)?,
            Op::Print => python.print(out, pop!())?,
            Op::PrintRead(ref text, ref read) => {
                push(out, text, &mut python.meter)?;
                print_if_defined(&mut python, out, read)?.then_some(())?;
            }
            Op::PrintIfDefined(ref read, target) => {
                if print_if_defined(&mut python, out, read)? {
                    jump!(target);
                }
            }
            Op::Mark => push!(Val::Int(out.len() as i64)),
            Op::Check(passes) => {
                let printed = out.get(pop!().as_small()? as usize..)?;
                python.meter.charge_bulk(printed.len()).ok()?;
                passes(printed).then_some(())?;
            }

            Op::Return => break,
            Op::Leave => return None,
        }
    }
    Some(top)
}

/// Says whether it is defined.
#[inline(always)]
fn print_if_defined<'r, G: Given<'r>>(python: &mut Operations<'r, G>, out: &mut String, read: &Read) -> Option<bool> {
    if let Some(text) = python.given.find_text(read) {
        return push(out, text, &mut python.meter).map(|()| true);
    }
    match python.given.find(read)? {
        Val::Str(text) => push(out, python.given.text(text), &mut python.meter).map(|()| true),
        value => python.print_other(out, value).map(|()| !matches!(value, Val::Absent)),
    }
}
