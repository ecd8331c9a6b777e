//! The loop.

use super::printing::emit;
use super::rare::{self, unbound};
use super::stack::Stack;
use super::{Frame, Machine, Reader};
use crate::base::error::Result;
use crate::base::meter::Writer;
use crate::compiler::bytecode::{Code, Gives, Instruction, Placed};
use crate::data::{Id, Text, Val};
use crate::runtime::{Runtime, builtins};
use crate::semantics::operators::{Binary, Comparison, Unary};
use crate::semantics::text::part;

/// Runs the common instructions itself, and leaves the others to [`rare::step`]. If it gives nothing, the frame has the error.
#[inline(never)]
pub(super) fn dispatch<'a, M: Machine<'a>>(frame: &mut Frame<M>, values: &mut [Val]) -> Option<Val> {
    // Otherwise all that the frame leads to is loaded ahead of the loop, and there are no registers to keep it in.
    let frame = std::hint::black_box(frame);
    let mut stack = Stack { values, height: frame.reader.code.locals.len(), top: Val::Absent };
    let mut ahead = frame.reader.code.instructions.iter();
    while let Some(Placed { instruction, span }) = ahead.next() {
        let Frame { machine, reader, source, constants, .. } = &mut *frame;
        macro_rules! runtime {
            () => {
                machine.parts().0
            };
        }
        macro_rules! attempt {
            ($outcome:expr) => {
                match $outcome {
                    Ok(value) => value,
                    Err(error) => return frame.fail(error, span),
                }
            };
        }
        macro_rules! jump {
            ($target:expr) => {
                ahead = reader.code.instructions[$target as usize..].iter()
            };
        }
        macro_rules! binary {
            ($op:expr) => {
                stack.top = attempt!(runtime!().binary($op, stack.under(), stack.top))
            };
            ($op:expr, $right:expr) => {
                stack.top = attempt!(runtime!().binary($op, stack.top, Val::Int($right.into())))
            };
        }
        macro_rules! read {
            ($at:expr, $otherwise:ident) => {
                match reader.quickly(runtime!(), $at) {
                    Some(value) => value,
                    None => attempt!(reader.$otherwise(runtime!(), $at)),
                }
            };
        }
        macro_rules! print {
            ($at:expr, $otherwise:ident) => {
                if let Some(text) = reader.text_in_slot(runtime!(), $at) {
                    let (runtime, out) = machine.parts();
                    attempt!(Writer::new(out, &mut runtime.meter).push_str(text));
                } else {
                    let value = read!($at, $otherwise);
                    attempt!(emit(machine.parts(), value));
                }
            };
        }

        match *instruction {
            Instruction::Int(n) => stack.push(Val::Int(n.into())),
            Instruction::Constant(at) => stack.push(reader.code.constants[at as usize]),
            Instruction::Text(len, start) => {
                stack.push(Val::Str(constants.slice(start as usize..start as usize + usize::from(len))))
            }

            Instruction::Load(slot) => match stack.values[slot as usize] {
                Val::Absent => stack.push(attempt!(unbound(runtime!(), reader.code, span))),
                value => stack.push(value),
            },
            Instruction::Store(slot) => stack.values[slot as usize] = stack.pop(),
            Instruction::GetVariable(at) => stack.push(read!(at, variable)),
            Instruction::GetName(at) => stack.push(read!(at, name)),
            Instruction::FindName(at) => stack.push(attempt!(reader.find(runtime!(), at)).unwrap_or(Val::Absent)),
            Instruction::SetVariable(at) => attempt!(set_variable(runtime!(), reader, at, *constants, stack.pop())),
            Instruction::TryKey(parent, target) | Instruction::TryIndex(parent, target) => {
                let is_key = matches!(instruction, Instruction::TryKey(..));
                if let Some(child) = attempt!(reader.child(runtime!(), parent.into(), stack.top, is_key)) {
                    stack.under();
                    stack.top = child;
                    jump!(target);
                }
            }
            Instruction::Pop => _ = stack.pop(),

            Instruction::Unary(Unary::Not) => stack.top = (!runtime!().heap.is_true(stack.top)).into(),
            Instruction::Binary(op) => binary!(op),
            Instruction::BinaryInt(op, n) => binary!(op, n),
            Instruction::Add => binary!(Binary::Add),
            Instruction::Subtract => binary!(Binary::Subtract),
            Instruction::Multiply => binary!(Binary::Multiply),
            Instruction::Divide => binary!(Binary::Divide),
            Instruction::AddInt(n) => binary!(Binary::Add, n),
            Instruction::SubtractInt(n) => binary!(Binary::Subtract, n),
            Instruction::MultiplyInt(n) => binary!(Binary::Multiply, n),
            Instruction::Compare(op) => stack.top = attempt!(compare(runtime!(), op, stack.under(), stack.top)).into(),
            Instruction::CompareInt(op, n) => stack.top = attempt!(compare_to_int(runtime!(), op, stack.top, n)).into(),
            Instruction::Among(op, count) => {
                let values = stack.operands(count as usize + 1);
                let Runtime { heap, meter, .. } = runtime!();
                let is_among = attempt!(heap.is_among(values[0], &values[1..], meter));
                stack.top = (is_among == (op == Comparison::In)).into();
            }
            Instruction::CompareAndGoOn(op, target) => {
                if !attempt!(compare(runtime!(), op, stack.under(), stack.top)) {
                    stack.top = Val::False;
                    jump!(target);
                }
            }

            Instruction::Jump(target) => jump!(target),
            Instruction::JumpIfFalse(target) => {
                if !runtime!().heap.is_true(stack.pop()) {
                    jump!(target);
                }
            }
            Instruction::JumpUnless(op, target) => {
                let right = stack.pop();
                if !attempt!(compare(runtime!(), op, stack.pop(), right)) {
                    jump!(target);
                }
            }
            Instruction::JumpUnlessInt(op, n, target) => {
                if !attempt!(compare_to_int(runtime!(), op, stack.pop(), n.into())) {
                    jump!(target);
                }
            }
            Instruction::KeepIfFalse(target) if !runtime!().heap.is_true(stack.top) => jump!(target),
            Instruction::KeepIfTrue(target) if runtime!().heap.is_true(stack.top) => jump!(target),
            Instruction::KeepIfFound(target) if !matches!(stack.top, Val::Absent) => jump!(target),
            Instruction::KeepIfFalse(_) | Instruction::KeepIfTrue(_) | Instruction::KeepIfFound(_) => _ = stack.pop(),

            Instruction::Freeze if !needs_freezing(stack.top) => {}
            Instruction::FormatWith(at) => stack.top = attempt!(format_with(runtime!(), reader.code, at, stack.top)),
            Instruction::Concatenate(count) => {
                stack.top = attempt!(runtime!().concatenate(stack.operands(count as usize)))
            }
            Instruction::CallBuiltin(entry, count) => {
                stack.top = attempt!(builtins::call_function(runtime!(), entry.into(), stack.operands(count as usize)));
            }
            Instruction::LoadMethod(like) if let Some(method) = builtins::method(stack.top, Id::new(like.into())) => {
                stack.push(Val::Function(method));
            }
            Instruction::CallMethod(count) => {
                stack.top = attempt!(call_method(runtime!(), stack.operands(count as usize + 2)))
            }
            Instruction::CallAttribute(like, count) => {
                let values = stack.operands(count as usize + 1);
                stack.top =
                    attempt!(builtins::call_attribute(runtime!(), values[0], Id::new(like.into()), &values[1..]));
            }

            Instruction::EmitText => {
                let (runtime, out) = machine.parts();
                attempt!(Writer::new(out, &mut runtime.meter).push_str(part(source, span.range())))
            }
            Instruction::Emit => attempt!(emit(machine.parts(), stack.pop())),
            Instruction::EmitVariable(at) => print!(at, variable),
            Instruction::EmitName(at) => print!(at, name),
            Instruction::EmitIfDefined(at) if reader.surely_lacks(runtime!(), at) => {}
            Instruction::EmitIfDefined(at) => {
                if let Some(value) = attempt!(reader.find(runtime!(), at)) {
                    attempt!(emit(machine.parts(), value));
                    ahead.next();
                }
            }
            Instruction::BeginCapture => stack.push(Val::Int(machine.parts().1.len() as i64)),
            Instruction::NextRound(target) => {
                if !runtime!().next_round(stack.top) {
                    stack.pop();
                    jump!(target);
                }
            }
            Instruction::Pay(price) => attempt!(runtime!().meter.charge(price as usize)),
            Instruction::Perform(count, gives, step) => {
                let operands = if count == 0 { &[] } else { stack.take(count.into()) };
                let value = attempt!(machine.perform(step, operands, reader));
                if gives == Gives::Value {
                    stack.push(value);
                }
            }

            Instruction::Return => break,
            Instruction::ReturnLocal(slot) => return Some(stack.values[slot as usize]),
            _ => {
                let mut in_memory = Stack { values: stack.values, ..stack };
                attempt!(rare::step(machine.parts(), &mut in_memory, reader, instruction, *constants));
                (stack.height, stack.top) = (in_memory.height, in_memory.top);
            }
        }
    }
    Some(stack.top)
}

#[inline(always)]
fn compare(runtime: &mut Runtime, op: Comparison, a: Val, b: Val) -> Result<bool> {
    #[inline(never)]
    fn compare_others(runtime: &mut Runtime, op: Comparison, a: Val, b: Val) -> Result<bool> {
        runtime.heap.compare(op, a, b, &mut runtime.meter)
    }
    let Runtime { heap, meter, .. } = runtime;
    match (op, a, b) {
        (_, Val::Int(a), Val::Int(b)) if op.is_by_value() => Ok(op.holds(Some(a.cmp(&b)))),
        (Comparison::In | Comparison::NotIn, ..) => Ok(heap.contains(b, a, meter)? == (op == Comparison::In)),
        (Comparison::Equal | Comparison::NotEqual, Val::Str(a), Val::Str(b)) => {
            Ok(heap.equal_texts(a, b, meter)? == (op == Comparison::Equal))
        }
        _ => compare_others(runtime, op, a, b),
    }
}

#[inline(always)]
fn compare_to_int(runtime: &mut Runtime, op: Comparison, a: Val, b: i32) -> Result<bool> {
    match a {
        Val::Float(a) if op.is_by_value() => Ok(op.holds(a.get().partial_cmp(&b.into()))),
        _ => compare(runtime, op, a, Val::Int(b.into())),
    }
}

#[inline(never)]
fn set_variable(runtime: &mut Runtime, reader: &Reader, at: u32, constants: Text, value: Val) -> Result<()> {
    let path = reader.code.path(at);
    let Some(start) = reader.code.sites[at as usize].spelling else { return runtime.set(path, value) };
    let name = path.variable();
    let spelling = constants.slice(start as usize..start as usize + name.len());
    runtime.store.set_spelt(name, spelling, value, &mut runtime.heap, &mut runtime.meter)
}

/// Whether the text of a value can change, or making it can fail.
#[inline(always)]
fn needs_freezing(value: Val) -> bool {
    value.is_container() || matches!(value, Val::Big(_) | Val::Keys(_) | Val::Values(_) | Val::Items(_))
}

#[inline(never)]
fn format_with(runtime: &mut Runtime, code: &Code, at: u32, value: Val) -> Result<Val> {
    let (spec, written) = &code.specs[at as usize];
    if let Some(text) = runtime.format_with(value, spec)? {
        return Ok(text);
    }
    let spec = runtime.new_text(&code.source[written.range()])?;
    runtime.format(value, None, spec)
}

/// `values` are the two that `LoadMethod` left, and then the arguments.
#[inline(always)]
fn call_method(runtime: &mut Runtime, values: &[Val]) -> Result<Val> {
    match (values[0], values[1]) {
        (receiver, Val::Function(method)) if !matches!(receiver, Val::Absent) => {
            builtins::call_method(runtime, receiver, method, &values[2..])
        }
        (_, callee) => builtins::call(runtime, callee, &values[2..], &[]),
    }
}
