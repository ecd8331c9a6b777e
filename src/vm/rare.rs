//! The instructions that are rare, or that do so much that one more call is no matter.

use super::Reader;
use super::printing::{capture, emit};
use super::stack::Stack;
use crate::base::error::{Error, Quoted, Result, Span, error};
use crate::compiler::bytecode::{Code, Instruction};
use crate::data::{Id, Text, Val};
use crate::runtime::{Runtime, builtins};
use crate::semantics::operators::Binary;
use crate::semantics::spelling;

#[inline(never)]
pub(super) fn step(
    (runtime, out): (&mut Runtime, &mut String),
    stack: &mut Stack,
    reader: &Reader,
    instruction: &Instruction,
    constants: Text,
) -> Result<()> {
    let code = reader.code;
    match *instruction {
        Instruction::LongText(at) => {
            if let Val::Str(text) = code.constants[at as usize] {
                stack.push(Val::Str(constants.slice(text.range())));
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
        Instruction::HasVariable(at) => {
            let is_defined = reader.at_hand(runtime, at).is_some()
                || !reader.surely_lacks(runtime, at) && runtime.is_defined(code.path(at))?;
            stack.push(is_defined.into());
        }
        Instruction::HasPath => {
            stack.top = runtime.with_path_of(stack.top, |runtime, path| runtime.is_defined(path))?.into()
        }

        Instruction::FindLocal(slot) => stack.push(stack.values[slot as usize]),
        Instruction::Reset(slot) => stack.values[slot as usize] = code.locals[slot as usize],
        Instruction::Step => stack.top = runtime.step(stack.under(), stack.top)?,

        Instruction::EmitMacro(site) => {
            let site = &code.macros[site as usize];
            let printed = (site.run)(runtime, stack.take(site.count))?;
            emit((runtime, out), printed)?;
        }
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
pub(super) fn unbound(runtime: &mut Runtime, code: &Code, span: &Span) -> Result<Val> {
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
