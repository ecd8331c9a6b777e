//! The dispatch loop.

mod printing;
mod stack;

use self::printing::{capture, emit};
use self::stack::Stack;
use crate::base::error::{Error, Quoted, Result, Span, error};
use crate::base::meter::Writer;
use crate::compiler::bytecode::{Code, Instruction, Placed};
use crate::data::path::{Path, position};
use crate::data::{Id, Text, Val};
use crate::runtime::Runtime;
use crate::runtime::builtins;
use crate::semantics::operators::{Binary, Comparison, Unary};
use crate::semantics::search::find_byte;
use crate::semantics::spelling;
use crate::semantics::text::part;

/// The values that fit on the native stack, and how many are not charged for.
const NATIVE_STACK: usize = 16;
const FREE_STACK: usize = 256;

/// Runs `code`, and gives its result: `Absent` if it has none. An error carries its span.
#[inline(always)]
pub(crate) fn execute(runtime: &mut Runtime, code: &Code) -> Result<Val> {
    run(runtime, code, &mut String::new())
}

/// As [`execute`], for code that the request compiled itself, and so is charged for holding.
pub(crate) fn execute_held(runtime: &mut Runtime, code: &Code) -> Result<Val> {
    let bytes = code.bytes();
    runtime.meter.hold(bytes)?;
    let outcome = execute(runtime, code);
    runtime.meter.release(bytes);
    outcome
}

/// As [`execute`], for a caller who reads the locals afterwards. They are at the start of `values`.
#[cfg(any(feature = "plan", feature = "session"))]
pub(crate) fn execute_on(runtime: &mut Runtime, values: &mut [Val], code: &Code) -> Result<Val> {
    runtime.meter.charge(code.price)?;
    dispatch(runtime, values, code, &mut String::new())
}

/// Runs a template's code, which prints to the end of `out`.
#[inline(always)]
pub(crate) fn render(runtime: &mut Runtime, code: &Code, out: &mut String) -> Result<()> {
    run(runtime, code, out).map(drop).inspect_err(|_| runtime.store.close_all_loops())
}

#[inline(always)]
fn run(runtime: &mut Runtime, code: &Code, out: &mut String) -> Result<Val> {
    runtime.meter.charge(code.price)?;
    if code.stack_size > NATIVE_STACK {
        return run_on_heap(runtime, code, out);
    }
    dispatch(runtime, &mut [Val::Absent; NATIVE_STACK], code, out)
}

#[inline(never)]
fn run_on_heap(runtime: &mut Runtime, code: &Code, out: &mut String) -> Result<Val> {
    let bytes = if code.stack_size > FREE_STACK { code.stack_size * size_of::<Val>() } else { 0 };
    runtime.meter.allocate(bytes)?;
    let outcome = dispatch(runtime, &mut vec![Val::Absent; code.stack_size], code, out);
    runtime.meter.release(bytes);
    outcome
}

/// Runs the common instructions itself, and leaves the rest to [`step`], so that its state stays in registers.
#[inline(never)]
fn dispatch(runtime: &mut Runtime, values: &mut [Val], code: &Code, out: &mut String) -> Result<Val> {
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
            Instruction::KeepIfFound(target) if !matches!(stack.top, Val::Absent) => jump!(target),
            Instruction::KeepIfFalse(_) | Instruction::KeepIfTrue(_) | Instruction::KeepIfFound(_) => _ = stack.pop(),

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

            Instruction::EmitText => {
                attempt!(Writer::new(out, &mut runtime.meter).push_str(part(&code.source, span.range())))
            }
            Instruction::Emit => attempt!(emit(runtime, out, stack.pop())),
            Instruction::EmitVariable(at) => {
                let value = attempt!(runtime.get(code.path(at)));
                attempt!(emit(runtime, out, value));
            }
            Instruction::EmitName(at) => {
                let value = attempt!(builtins::read_name(runtime, code.path(at)));
                attempt!(emit(runtime, out, value));
            }
            Instruction::EmitIfDefined(at) if runtime.store.surely_lacks(code.path(at).variable()) => {}
            Instruction::EmitIfDefined(at) => {
                if let Some(value) = attempt!(runtime.find(code.path(at))) {
                    attempt!(emit(runtime, out, value));
                    ahead.next();
                }
            }
            Instruction::NextRound(target) => {
                if !runtime.next_round(stack.top) {
                    stack.pop();
                    jump!(target);
                }
            }
            Instruction::Pay(price) => attempt!(runtime.meter.charge(price as usize)),

            Instruction::Return => break,
            Instruction::ReturnLocal(slot) => return Ok(stack.values[slot as usize]),
            _ => {
                // A copy, so that the address of `stack` is never taken.
                let mut lent = Stack { values: &mut *stack.values, ..stack };
                attempt!(step(runtime, &mut lent, code, instruction, text_start, out));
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
    let Some(parent) =
        runtime.store.peek(parent, &runtime.heap).or_else(|| runtime.store.at_hand(parent, &runtime.heap))
    else {
        return Ok(None);
    };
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
    out: &mut String,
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

        Instruction::FindLocal(slot) => stack.push(stack.values[slot as usize]),
        Instruction::Reset(slot) => stack.values[slot as usize] = code.locals[slot as usize],
        Instruction::FindName(at) => {
            let path = code.path(at);
            let found = match runtime.store.peek(path, &runtime.heap) {
                None => runtime.find(path)?,
                found => found,
            };
            stack.push(found.unwrap_or(Val::Absent));
        }
        Instruction::Step => stack.top = runtime.step(stack.under(), stack.top)?,

        Instruction::EmitMacro(site) => {
            let site = &code.macros[site as usize];
            let printed = (site.run)(runtime, stack.operands(site.count))?;
            stack.pop();
            emit(runtime, out, printed)?;
        }
        Instruction::BeginCapture => stack.push(Val::Int(out.len() as i64)),
        Instruction::Capture => stack.top = capture(runtime, out, stack.top)?,
        Instruction::OpenLoop(item) => stack.top = runtime.open_loop(code.path(item).variable(), stack.top)?,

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
            for &item in runtime.heap.list(items).iter().rev() {
                stack.push(runtime.heap.readable(item)?);
            }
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
