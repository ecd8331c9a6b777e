//! The dispatch loop.

use crate::base::error::{Error, Quoted, Result, Span, error};
use crate::compiler::bytecode::{Code, Instruction, Placed};
use crate::data::path::{Path, position};
use crate::data::{Id, Text, Val};
use crate::runtime::Runtime;
use crate::runtime::builtins;
use crate::semantics::operators::{Binary, Comparison, Unary};
use crate::semantics::search::find_byte;
use crate::semantics::spelling;

/// The values that a thread's own stack holds. It is not charged for.
const SMALL_STACK: usize = 256;

/// Runs `code`, and gives its result: `Absent` if it has none. An error carries its span.
#[inline(always)]
pub(crate) fn execute(runtime: &mut Runtime, values: &mut Vec<Val>, code: &Code) -> Result<Val> {
    runtime.meter.charge(code.price)?;
    if values.len() < code.stack_size {
        return execute_with_room(runtime, values, code);
    }
    dispatch(runtime, values, code)
}

/// As [`execute`], for code that the request compiled itself, and so is charged for holding.
pub(crate) fn execute_held(runtime: &mut Runtime, values: &mut Vec<Val>, code: &Code) -> Result<Val> {
    let bytes = code.bytes();
    runtime.meter.hold(bytes)?;
    let outcome = execute(runtime, values, code);
    runtime.meter.release(bytes);
    outcome
}

#[cold]
fn execute_with_room(runtime: &mut Runtime, values: &mut Vec<Val>, code: &Code) -> Result<Val> {
    if code.stack_size <= SMALL_STACK {
        values.resize(SMALL_STACK, Val::Absent);
        return dispatch(runtime, values, code);
    }
    runtime.meter.allocate_items::<Val>(code.stack_size)?;
    let outcome = dispatch(runtime, &mut vec![Val::Absent; code.stack_size], code);
    runtime.meter.release(code.stack_size * size_of::<Val>());
    outcome
}

/// The locals are at the bottom of `values`. The top value is kept apart, so most instructions touch no memory; the
/// first push spills a placeholder.
struct Stack<'s> {
    values: &'s mut [Val],
    height: usize,
    top: Val,
}

impl Stack<'_> {
    #[inline(always)]
    fn push(&mut self, value: Val) {
        self.values[self.height] = std::mem::replace(&mut self.top, value);
        self.height += 1;
    }

    /// Takes the value under the top one.
    #[inline(always)]
    fn under(&mut self) -> Val {
        self.height -= 1;
        self.values[self.height]
    }

    #[inline(always)]
    fn pop(&mut self) -> Val {
        let under = self.under();
        std::mem::replace(&mut self.top, under)
    }

    /// Takes the top `count` values. `top` is then free for the result.
    #[inline(always)]
    fn operands(&mut self, count: usize) -> &[Val] {
        self.values[self.height] = self.top;
        self.height = self.height + 1 - count;
        &self.values[self.height..][..count]
    }
}

/// Runs the common instructions itself, and leaves the rest to [`step`], so that its state stays in registers.
#[inline(never)]
fn dispatch(runtime: &mut Runtime, values: &mut [Val], code: &Code) -> Result<Val> {
    let text_start = runtime.heap.text_end();
    if !code.text.is_empty() {
        runtime.heap.add_text(&code.text, &mut runtime.meter)?;
    }
    if !code.locals.is_empty() {
        values[..code.locals.len()].copy_from_slice(&code.locals);
    }
    let (mut stack, mut ahead) =
        (Stack { values, height: code.locals.len(), top: Val::Absent }, code.instructions.iter());

    macro_rules! jump {
        ($target:expr) => {
            ahead = code.instructions[$target as usize..].iter()
        };
    }

    while let Some(Placed { instruction, span }) = ahead.next() {
        macro_rules! attempt {
            ($outcome:expr) => {
                match $outcome {
                    Ok(value) => value,
                    Err(error) => return Err(placed(error, span, runtime, text_start)),
                }
            };
        }
        macro_rules! binary {
            ($op:expr) => {
                stack.top = attempt!(runtime.binary($op, stack.under(), stack.top))
            };
            ($op:expr, $right:expr) => {
                stack.top = attempt!(runtime.binary($op, stack.top, Val::Int($right.into())))
            };
        }

        match *instruction {
            Instruction::Int(n) => stack.push(Val::Int(n.into())),
            Instruction::Constant(at) => stack.push(code.constants[at as usize]),
            Instruction::Text(len, start) => stack.push(Val::Str(Text::new(text_start + start as usize, len.into()))),

            Instruction::Load(slot) => match stack.values[slot as usize] {
                Val::Absent => stack.push(attempt!(unbound(runtime, code, *span))),
                value => stack.push(value),
            },
            Instruction::Store(slot) => stack.values[slot as usize] = stack.pop(),
            Instruction::GetVariable(at) => stack.push(attempt!(runtime.get(code.path(at)))),
            Instruction::GetName(at) => stack.push(attempt!(builtins::read_name(runtime, code.path(at)))),
            Instruction::SetVariable(at) => attempt!(runtime.set(code.path(at), stack.pop())),
            Instruction::TryKey(parent, target) | Instruction::TryIndex(parent, target) => {
                let is_key = matches!(instruction, Instruction::TryKey(..));
                if let Some(child) = attempt!(child(runtime, code.path(parent.into()), stack.top, is_key)) {
                    stack.under();
                    stack.top = child;
                    jump!(target);
                }
            }
            Instruction::Pop => _ = stack.pop(),

            Instruction::Unary(Unary::Not) => stack.top = (!runtime.heap.is_true(stack.top)).into(),
            Instruction::Binary(op) => binary!(op),
            Instruction::BinaryInt(op, n) => binary!(op, n),
            Instruction::Add => binary!(Binary::Add),
            Instruction::Subtract => binary!(Binary::Subtract),
            Instruction::Multiply => binary!(Binary::Multiply),
            Instruction::Divide => binary!(Binary::Divide),
            Instruction::AddInt(n) => binary!(Binary::Add, n),
            Instruction::SubtractInt(n) => binary!(Binary::Subtract, n),
            Instruction::MultiplyInt(n) => binary!(Binary::Multiply, n),
            Instruction::Compare(op) => {
                stack.top = attempt!(runtime.heap.compare(op, stack.under(), stack.top, &mut runtime.meter)).into();
            }
            Instruction::CompareInt(op, n) => {
                stack.top =
                    attempt!(runtime.heap.compare(op, stack.top, Val::Int(n.into()), &mut runtime.meter)).into();
            }
            Instruction::Among(op, count) => {
                let values = stack.operands(count as usize + 1);
                let is_among = attempt!(runtime.heap.is_among(values[0], &values[1..], &mut runtime.meter));
                stack.top = (is_among == (op == Comparison::In)).into();
            }
            Instruction::CompareAndGoOn(op, target) => {
                if !attempt!(runtime.heap.compare(op, stack.under(), stack.top, &mut runtime.meter)) {
                    stack.top = Val::False;
                    jump!(target);
                }
            }

            Instruction::Jump(target) => jump!(target),
            Instruction::JumpIfFalse(target) if !runtime.heap.is_true(stack.pop()) => jump!(target),
            Instruction::JumpIfFalse(_) => {}
            Instruction::JumpUnless(op, target) => {
                let (right, left) = (stack.pop(), stack.pop());
                if !attempt!(runtime.heap.compare(op, left, right, &mut runtime.meter)) {
                    jump!(target);
                }
            }
            Instruction::JumpUnlessInt(op, n, target) => {
                if !attempt!(runtime.heap.compare(op, stack.pop(), Val::Int(n.into()), &mut runtime.meter)) {
                    jump!(target);
                }
            }
            Instruction::KeepIfFalse(target) if !runtime.heap.is_true(stack.top) => jump!(target),
            Instruction::KeepIfTrue(target) if runtime.heap.is_true(stack.top) => jump!(target),
            Instruction::KeepIfFalse(_) | Instruction::KeepIfTrue(_) => _ = stack.pop(),

            Instruction::Freeze if !needs_freezing(stack.top) => {}
            Instruction::FormatWith(at) => stack.top = attempt!(format_with(runtime, code, at, stack.top)),
            Instruction::Concatenate(count) => {
                stack.top = attempt!(runtime.concatenate(stack.operands(count as usize)))
            }
            Instruction::CallBuiltin(entry, count) => {
                stack.top = attempt!(builtins::call_function(runtime, entry.into(), stack.operands(count as usize)));
            }
            Instruction::LoadMethod(like) if let Some(method) = builtins::method(stack.top, Id::new(like.into())) => {
                stack.push(Val::Function(method));
            }
            Instruction::CallMethod(count) => {
                stack.top = attempt!(call_method(runtime, stack.operands(count as usize + 2)))
            }
            Instruction::CallAttribute(like, count) => {
                let values = stack.operands(count as usize + 1);
                stack.top = attempt!(builtins::call_attribute(runtime, values[0], Id::new(like.into()), &values[1..]));
            }

            Instruction::Return => break,
            Instruction::ReturnLocal(slot) => return Ok(stack.values[slot as usize]),
            _ => {
                // A copy, so that the address of `stack` is never taken.
                let mut lent = Stack { values: &mut *stack.values, ..stack };
                attempt!(step(runtime, &mut lent, code, instruction, text_start));
                (stack.height, stack.top) = (lent.height, lent.top);
            }
        }
    }
    Ok(stack.top)
}

/// What is one step below `parent`, if the step is a plain key or an index, and finding it takes only a look.
#[inline(never)]
fn child(runtime: &mut Runtime, parent: Path, step: Val, is_key: bool) -> Result<Option<Val>> {
    /// A longer key is not worth a look through, which is not paid for.
    const MOST_BYTES: usize = 64;
    let Some(parent) = runtime.store.peek(parent, &runtime.heap) else { return Ok(None) };
    let Runtime { heap, meter, .. } = runtime;
    match (parent, step) {
        (Val::Dict(dict), Val::Str(key)) if is_key && (1..=MOST_BYTES).contains(&key.len()) => {
            let has_steps = find_byte(heap.bytes(key), b'.').is_some() || find_byte(heap.bytes(key), b'[').is_some();
            if has_steps { Ok(None) } else { heap.look_up(dict, step, meter) }
        }
        (Val::List(list) | Val::Tuple(list), Val::Int(index)) if !is_key => {
            let items = heap.list(list);
            Ok(position(index, items.len()).map(|at| items[at]))
        }
        _ => Ok(None),
    }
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

#[inline(never)]
fn step(
    runtime: &mut Runtime,
    stack: &mut Stack,
    code: &Code,
    instruction: &Instruction,
    text_start: usize,
) -> Result<()> {
    match *instruction {
        Instruction::LongText(at) => {
            if let Val::Str(text) = code.constants[at as usize] {
                stack.push(Val::Str(text.moved_by(text_start)));
            }
        }
        Instruction::Big(at) => {
            stack.push(runtime.heap.add_integer(code.bigs[at as usize].clone(), &mut runtime.meter)?)
        }
        Instruction::GetPath => stack.top = runtime.with_path_of(stack.top, |runtime, path| runtime.get(path))?,
        Instruction::SetPath => {
            let (name, value) = (stack.pop(), stack.pop());
            runtime.with_path_of(name, |runtime, path| runtime.set(path, value))?;
        }
        Instruction::HasVariable(at) => stack.push(runtime.is_defined(code.path(at))?.into()),
        Instruction::HasPath => {
            stack.top = runtime.with_path_of(stack.top, |runtime, path| runtime.is_defined(path))?.into()
        }

        Instruction::Duplicate => stack.push(stack.top),
        Instruction::Swap => std::mem::swap(&mut stack.top, &mut stack.values[stack.height - 1]),
        Instruction::Unary(op) => stack.top = runtime.unary(op, stack.top)?,
        Instruction::Augment(op) => stack.top = runtime.augment(op, stack.under(), stack.top)?,

        Instruction::List(count) => {
            stack.top = Val::List(runtime.heap.add_list_of(stack.operands(count as usize), &mut runtime.meter)?)
        }
        Instruction::Tuple(count) => stack.top = runtime.new_tuple(stack.operands(count as usize))?,
        Instruction::EmptyDict => stack.push(Val::Dict(runtime.heap.add_dict(&mut runtime.meter)?)),
        Instruction::Insert(pairs) => {
            if let &[Val::Dict(dict), ref pairs @ ..] = stack.operands(2 * pairs as usize + 1) {
                pairs.as_chunks().0.iter().try_for_each(|&[key, value]| runtime.insert(dict, key, value))?;
                stack.top = Val::Dict(dict);
            }
        }
        Instruction::Merge => {
            if let (other, Val::Dict(dict)) = (stack.pop(), stack.top) {
                runtime.merge(dict, other)?;
            }
        }
        Instruction::Unpack(count) => {
            let items = runtime.unpack(stack.pop(), count as usize)?;
            runtime.heap.list(items).iter().rev().for_each(|&item| stack.push(item));
        }

        Instruction::Freeze => stack.top = Val::Str(runtime.str_of(stack.top)?),
        Instruction::Format(conversion) => stack.top = runtime.format(stack.under(), conversion, stack.top)?,
        Instruction::Convert(conversion) => stack.top = runtime.convert(stack.top, conversion)?,
        Instruction::FillLayout(at) => {
            let layout = &code.layouts[at as usize];
            if let &[Val::Str(text), ref values @ ..] = stack.operands(layout.conversions + 1) {
                stack.top = runtime.fill_layout(text, layout, values)?;
            }
        }
        Instruction::ModuloLayout(at) => {
            stack.top = match (stack.under(), stack.top) {
                (Val::Str(text), value) if !matches!(value, Val::Tuple(_)) => {
                    runtime.fill_layout(text, &code.layouts[at as usize], &[value])?
                }
                (text, values) => runtime.binary(Binary::Modulo, text, values)?,
            }
        }

        Instruction::LoadMethod(like) => {
            let owner = std::mem::replace(&mut stack.top, Val::Absent);
            stack.push(builtins::attribute(runtime, owner, Id::new(like.into()))?);
        }
        Instruction::Attribute(entry) => stack.top = builtins::attribute(runtime, stack.top, Id::new(entry.into()))?,
        Instruction::KeyOrAttribute(at) => stack.top = builtins::key_or_attribute(runtime, stack.top, code.path(at))?,
        Instruction::Call(site) => {
            let site = &code.calls[site as usize];
            let values = stack.operands(site.count + 1);
            stack.top = builtins::call(runtime, values[0], &values[1..], &site.keywords)?;
        }
        _ => debug_assert!(false, "`dispatch` runs {instruction:?}"),
    }
    Ok(())
}

#[cold]
fn placed(error: Error, span: &Span, runtime: &mut Runtime, text_start: usize) -> Error {
    runtime.blaming_undefined(error, text_start).at(*span)
}

#[cold]
fn unbound(runtime: &mut Runtime, code: &Code, span: Span) -> Result<Val> {
    let name = &code.source[span.range()];
    let suggestion = |runtime: &mut Runtime| {
        let meant = spelling::meant(name, code.assigned_names(), &mut runtime.meter).ok().flatten();
        meant.map(|meant| format!("did you mean {}?", Quoted(meant)))
    };
    if code.has_names {
        let read = runtime.with_path(&crate::compiler::syntax::normalised(name), builtins::read_name);
        return read.map_err(|error| suggestion(runtime).into_iter().fold(error, Error::with_help));
    }
    let help = match name {
        _ if let Some(suggestion) = suggestion(runtime) => suggestion,
        "true" | "false" | "none" => format!("write {}{}", name[..1].to_uppercase(), &name[1..]),
        "null" => "write None".into(),
        _ => format!("a variable is read with vars[{}], and a text needs quotes", Quoted(name)),
    };
    Err(error!(Name, "name {} is not defined", Quoted(name)).with_help(help))
}
