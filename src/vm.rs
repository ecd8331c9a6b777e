//! The dispatch loop.

use crate::builtins;
use crate::bytecode::{Code, Instruction};
use crate::data::{Id, Val};
use crate::error::{Error, Quoted, Result, error};
use crate::runtime::Runtime;

/// Runs `code`, and gives its result: `Absent` if it has none. An error carries its span.
#[inline]
pub(crate) fn execute(runtime: &mut Runtime, stack: &mut Vec<Val>, code: &Code) -> Result<Val> {
    runtime.meter.charge(code.price)?;
    let text_start = runtime.heap.text_end();
    if !code.text.is_empty() {
        runtime.heap.add_text(&code.text, &mut runtime.meter)?;
    }
    if stack.len() < code.stack_size || code.stack_size > SMALL_STACK {
        return execute_with_room(runtime, stack, code, text_start);
    }
    dispatch(runtime, stack, code, text_start)
}

/// The values that a thread's own stack holds. It is not charged for.
const SMALL_STACK: usize = 256;

#[cold]
fn execute_with_room(runtime: &mut Runtime, stack: &mut Vec<Val>, code: &Code, text_start: usize) -> Result<Val> {
    if code.stack_size <= SMALL_STACK {
        stack.resize(SMALL_STACK, Val::Absent);
        return dispatch(runtime, stack, code, text_start);
    }
    runtime.meter.allocate_items::<Val>(code.stack_size)?;
    let outcome = dispatch(runtime, &mut vec![Val::Absent; code.stack_size], code, text_start);
    runtime.meter.release(code.stack_size * size_of::<Val>());
    outcome
}

/// The locals are at the bottom of `stack`. The top value is kept out of it, in `top`, so most instructions touch no
/// memory; the first push spills a placeholder.
fn dispatch(runtime: &mut Runtime, stack: &mut [Val], code: &Code, text_start: usize) -> Result<Val> {
    for (slot, &value) in stack.iter_mut().zip(&code.locals) {
        *slot = value;
    }
    let (instructions, mut next) = (&code.instructions[..], 0);
    let (mut top, mut height) = (Val::Absent, code.locals.len());

    macro_rules! push {
        ($value:expr) => {{
            let value = $value;
            stack[height] = std::mem::replace(&mut top, value);
            height += 1;
        }};
    }
    // Takes the value under the top one.
    macro_rules! under {
        () => {{
            height -= 1;
            stack[height]
        }};
    }
    macro_rules! pop {
        () => {
            std::mem::replace(&mut top, under!())
        };
    }
    // Takes the top `count` values as a slice. `top` is then free for the result.
    macro_rules! operands {
        ($count:expr) => {{
            let count = $count as usize;
            stack[height] = top;
            height = height + 1 - count;
            &stack[height..height + count]
        }};
    }
    macro_rules! attempt {
        ($outcome:expr) => {
            match $outcome {
                Ok(value) => value,
                Err(error) => return Err(placed(error, code, next)),
            }
        };
    }

    loop {
        let instruction = instructions[next];
        next += 1;
        match instruction {
            Instruction::Int(n) => push!(Val::Int(n.into())),
            Instruction::Constant(at) => push!(code.constants[at as usize]),
            Instruction::Text(at) => push!(match code.constants[at as usize] {
                Val::Str(text) => Val::Str(text.moved_by(text_start)),
                other => other,
            }),
            Instruction::Big(at) => {
                push!(attempt!(runtime.heap.add_integer(code.bigs[at as usize].clone(), &mut runtime.meter)))
            }

            Instruction::Load(slot) => push!(match stack[slot as usize] {
                Val::Absent => return Err(undefined_name(code, next)),
                value => value,
            }),
            Instruction::Store(slot) => stack[slot as usize] = pop!(),
            Instruction::GetVariable(at) => push!(attempt!(runtime.get(code.paths.get(&code.path_ids[at as usize])))),
            Instruction::SetVariable(at) => attempt!(runtime.set(code.paths.get(&code.path_ids[at as usize]), pop!())),
            Instruction::GetPath => top = attempt!(runtime.with_path_of(top, |runtime, path| runtime.get(path))),
            Instruction::SetPath => {
                let (name, value) = (pop!(), pop!());
                attempt!(runtime.with_path_of(name, |runtime, path| runtime.set(path, value)));
            }
            Instruction::HasPath => {
                top = attempt!(runtime.with_path_of(top, |runtime, path| runtime.is_defined(path))).into()
            }

            Instruction::Pop => top = under!(),
            Instruction::Duplicate => push!(top),
            Instruction::Swap => std::mem::swap(&mut top, &mut stack[height - 1]),

            Instruction::Unary(op) => top = attempt!(runtime.unary(op, top)),
            Instruction::Binary(op) => top = attempt!(runtime.binary(op, under!(), top)),
            Instruction::BinaryInt(op, n) => top = attempt!(runtime.binary(op, top, Val::Int(n.into()))),
            Instruction::Augment(op) => top = attempt!(runtime.augment(op, under!(), top)),
            Instruction::Compare(op) => {
                top = attempt!(runtime.heap.compare(op, under!(), top, &mut runtime.meter)).into()
            }
            Instruction::CompareInt(op, n) => {
                top = attempt!(runtime.heap.compare(op, top, Val::Int(n.into()), &mut runtime.meter)).into();
            }
            Instruction::CompareAndGoOn(op, target) => {
                if !attempt!(runtime.heap.compare(op, under!(), top, &mut runtime.meter)) {
                    (top, next) = (Val::False, target as usize);
                }
            }

            Instruction::Jump(target) => next = target as usize,
            Instruction::JumpIfFalse(target) => {
                if !runtime.heap.is_true(pop!()) {
                    next = target as usize;
                }
            }
            Instruction::KeepIfFalse(target) if !runtime.heap.is_true(top) => next = target as usize,
            Instruction::KeepIfTrue(target) if runtime.heap.is_true(top) => next = target as usize,
            Instruction::KeepIfFalse(_) | Instruction::KeepIfTrue(_) => top = under!(),

            Instruction::List(count) => {
                top = Val::List(attempt!(runtime.heap.add_list_of(operands!(count), &mut runtime.meter)))
            }
            Instruction::Tuple(count) => top = attempt!(runtime.new_tuple(operands!(count))),
            Instruction::EmptyDict => push!(Val::Dict(attempt!(runtime.heap.add_dict(&mut runtime.meter)))),
            Instruction::Insert(pairs) => top = attempt!(insert(runtime, operands!(2 * pairs + 1))),
            Instruction::Merge => {
                let other = pop!();
                if let Val::Dict(dict) = top {
                    attempt!(runtime.merge(dict, other));
                }
            }
            Instruction::Unpack(count) => {
                let items = attempt!(runtime.unpack(pop!(), count as usize));
                for &item in runtime.heap.list(items).iter().rev() {
                    push!(item);
                }
            }

            Instruction::Freeze => {
                if top.is_container() || matches!(top, Val::Big(_)) {
                    top = Val::Str(attempt!(runtime.str_of(top)));
                }
            }
            Instruction::Format(conversion) => top = attempt!(runtime.format(under!(), conversion, top)),
            Instruction::Concatenate(count) => top = attempt!(runtime.concatenate(operands!(count))),

            Instruction::Attribute(entry) => top = attempt!(builtins::attribute(runtime, top, Id::new(entry.into()))),
            Instruction::CallBuiltin(entry, count) => {
                top = attempt!(builtins::call_function(runtime, entry.into(), operands!(count)))
            }
            Instruction::Call(site) => {
                let site = &code.calls[site as usize];
                let values = operands!(site.count + 1);
                top = attempt!(builtins::call(runtime, values[0], &values[1..], &site.keywords));
            }

            Instruction::Return => return Ok(top),
            Instruction::ReturnLocal(slot) => return Ok(stack[slot as usize]),
        }
    }
}

/// `values` is a dict, then keys and values in turn.
fn insert(runtime: &mut Runtime, values: &[Val]) -> Result<Val> {
    if let [Val::Dict(dict), pairs @ ..] = values {
        pairs.as_chunks().0.iter().try_for_each(|&[key, value]| runtime.insert(*dict, key, value))?;
    }
    Ok(values[0])
}

#[cold]
fn placed(error: Error, code: &Code, next: usize) -> Error {
    error.at(code.spans[next - 1])
}

#[cold]
fn undefined_name(code: &Code, next: usize) -> Error {
    let name = &code.source[code.spans[next - 1].range()];
    let help = match name {
        "true" | "false" | "none" => format!("write {}{}", name[..1].to_uppercase(), &name[1..]),
        "null" => "write None".into(),
        _ => format!("a variable is read with vars[{}], and a text needs quotes", Quoted(name)),
    };
    placed(error!(Name, "name {} is not defined", Quoted(name)).with_help(help), code, next)
}
