//! How a macro is recognised, and run from the text of its arguments.

use rand::RngExt;

use super::marks::is_delimiter;
use crate::base::error::{Result, Span};
use crate::base::meter::Meter;
use crate::data::Val;
use crate::runtime::{Runtime, builtins};
use crate::semantics::text::is_space;
use crate::template::macros::Arguments;
use crate::template::macros::keywords::Query;
use crate::template::macros::table::{self, Action, Row};
use crate::template::{Context, HostMacros, python};

#[derive(Clone, Copy)]
pub(super) enum Target {
    Comment,
    Macro(Row),
    /// The variable whose name stands in place of a macro's, and is the argument.
    PlainName,
}

/// A known macro, and where in its inside the arguments are.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub target: Target,
    pub arguments: Span,
}

/// The macro that `inside` is, if any. Only its first `clean` bytes can supply the name and the separator.
///
/// The name ends at the first delimiter character, so however deep unknown macros nest, each byte is read once.
pub(super) fn recognise(inside: &str, clean: usize, hosts: &HostMacros, meter: &mut Meter) -> Result<Option<Call>> {
    let rest = inside[..clean].trim_start_matches(is_space);
    if rest.starts_with("//") {
        return Ok(Some(Call { target: Target::Comment, arguments: Span::default() }));
    }
    let start = clean - rest.len();
    let end = start + rest.bytes().position(|byte| byte == b':' || is_delimiter(byte)).unwrap_or(rest.len());
    meter.charge(1 + end / 4)?;
    let name = inside[start..end].trim_end_matches(is_space);
    let separator = inside.as_bytes()[end..clean].iter().take(2).take_while(|&&byte| byte == b':').count();
    let call = |target, from: usize| {
        Some(Call { target, arguments: Span::new(from, from + inside[from..].trim_end_matches(is_space).len()) })
    };
    if (separator > 0 || end == inside.len())
        && let Some(row) = table::look_up(name, hosts)
    {
        let name_end = start + name.len();
        return Ok(match (row.action, table::argument_in_name(name)) {
            (Action::Python, _) if separator == 0 => None,
            (_, Some(argument)) => {
                Some(Call { target: Target::Macro(row), arguments: Span::new(name_end - argument.len(), name_end) })
            }
            _ => call(Target::Macro(row), end + separator),
        });
    }
    if end == inside.len() && hosts.is_plain_name(name) {
        return Ok(call(Target::PlainName, start));
    }
    Ok(table::spaced(rest).and_then(|(row, after)| call(Target::Macro(row), clean - after.len())))
}

impl Target {
    /// Gives what to print.
    pub fn run(self, context: &mut Context, arguments: Arguments) -> Result<Val> {
        let runtime = &mut *context.runtime;
        let action = match self {
            Self::Comment => return Ok(Val::None),
            Self::PlainName => return runtime.with_path(arguments.text, builtins::read_name),
            Self::Macro(row) => row.action,
        };
        match action {
            Action::Print(text) => runtime.new_text(text),
            Action::Name(name) | Action::CardText(name) => runtime.with_path(name, |runtime, path| runtime.get(path)),
            Action::Variable(operation) => {
                let (path, operand) = operation.split(arguments);
                let operand = operand.map(|operand| runtime.new_text(operand.text)).transpose()?;
                runtime.with_path(path.text, |runtime, path| operation.run(runtime, path, operand))
            }
            Action::Python if arguments.holds_data() => Err(python::data_as_source()),
            Action::Python => python::run(context, arguments.text),
            Action::Keywords => keywords(runtime, arguments),
            Action::Choose => choose(runtime, arguments),
            Action::Host(number) => context.templates.hosts.get(number).call(arguments.text, runtime),
            Action::Run(split, run) => {
                let [first, second] = arguments.split(split);
                let first = runtime.heap.add_text(first.text, &mut runtime.meter)?;
                let second = runtime.heap.add_text(second.text, &mut runtime.meter)?;
                run(runtime, [first, second])
            }
        }
    }
}

#[inline(never)]
fn keywords(runtime: &mut Runtime, arguments: Arguments) -> Result<Val> {
    let before = runtime.meter.memory_used();
    let query = Query::parse(arguments, &mut |_| None, &mut runtime.meter);
    let bytes = runtime.meter.memory_used() - before;
    let outcome = query.and_then(|query| query.run(runtime, &[]));
    runtime.meter.release(bytes);
    outcome
}

#[inline(never)]
fn choose(runtime: &mut Runtime, list: Arguments) -> Result<Val> {
    runtime.meter.charge(list.text.len())?;
    let mut items = list.items();
    let chosen = runtime.random().random_range(0..items.clone().count());
    runtime.new_text(items.nth(chosen).map_or("", |item| item.text))
}
