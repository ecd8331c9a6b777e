//! How a macro is recognised, and run from the text of its arguments.

use super::Arguments;
use super::keywords::Query;
use super::marks::is_delimiter;
use super::table::{self, Action};
use super::variables::Operation;
use crate::base::error::{Result, Span};
use crate::base::meter::Meter;
use crate::data::Val;
use crate::runtime::builtins;
use crate::semantics::text::is_space;
use crate::template::{Context, HostMacros, python};

/// A known macro, and where in its inside the arguments are.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub action: Action,
    pub arguments: Span,
}

/// The macro that `inside` is, if any. Only its first `clean` bytes can supply the name and the separator.
///
/// The name ends at the first delimiter character, so however deep unknown macros nest, each byte is read once.
pub(super) fn recognise(inside: &str, clean: usize, hosts: &HostMacros, meter: &mut Meter) -> Result<Option<Call>> {
    let rest = inside[..clean].trim_start_matches(is_space);
    if rest.starts_with("//") {
        return Ok(Some(Call { action: Action::Print(""), arguments: Span::default() }));
    }
    let start = clean - rest.len();
    let end = start + rest.bytes().position(|byte| byte == b':' || is_delimiter(byte)).unwrap_or(rest.len());
    meter.charge(1 + end / 4)?;
    let name = inside[start..end].trim_end_matches(is_space);
    let separator = inside.as_bytes()[end..clean].iter().take(2).take_while(|&&byte| byte == b':').count();
    let call = |action, from: usize| {
        Some(Call { action, arguments: Span::new(from, from + inside[from..].trim_end_matches(is_space).len()) })
    };
    if (separator > 0 || end == inside.len())
        && let Some(action) = table::look_up(name, hosts)
    {
        return Ok(match action {
            Action::Python if separator == 0 => None,
            // The offset of `time_UTC+8` is in its name.
            Action::TimeInName => {
                Some(Call { action, arguments: Span::new(start + table::TIME_UTC.len(), start + name.len()) })
            }
            _ => call(action, end + separator),
        });
    }
    if end == inside.len() && hosts.is_plain_name(name) {
        return Ok(call(Action::PlainName, start));
    }
    let Some((word, after)) = rest.split_at_checked("getvar".len()).filter(|(_, after)| after.starts_with(is_space))
    else {
        return Ok(None);
    };
    let spaced = [("getvar", Operation::Get), ("setvar", Operation::Set)]
        .into_iter()
        .find(|(name, _)| word.eq_ignore_ascii_case(name));
    Ok(spaced
        .and_then(|(_, operation)| call(Action::Variable(operation), clean - after.trim_start_matches(is_space).len())))
}

impl Call {
    pub fn arguments_start(self) -> usize {
        self.arguments.start as usize
    }

    /// Whether the name of this call, which was recognised in `start`, is settled by a separator.
    pub fn follows_separator(self, start: &str) -> bool {
        start[..self.arguments_start()].ends_with(':')
    }

    /// The arguments, now that the whole inside is known. `None` if what came next made the `:` a `::`.
    #[inline]
    pub fn arguments_in(self, inside: &str) -> Option<&str> {
        let (start, rest) = inside.split_at(self.arguments_start());
        (!rest.starts_with(':') || start.ends_with("::")).then(|| rest.trim_end_matches(is_space))
    }
}

impl Action {
    #[inline]
    pub fn run(self, context: &mut Context, arguments: Arguments) -> Result<Val> {
        match self {
            Self::Run(run) => run(context.runtime, arguments),
            _ => self.run_special(context, arguments),
        }
    }

    #[inline(never)]
    fn run_special(self, context: &mut Context, arguments: Arguments) -> Result<Val> {
        let runtime = &mut *context.runtime;
        match self {
            Self::Print(text) => runtime.new_text(text),
            Self::Name(name) => runtime.with_path(name, |runtime, path| runtime.get(path)),
            Self::PlainName => runtime.with_path(arguments.text, builtins::read_name),
            Self::Variable(operation) => {
                let (path, operand) = operation.split(arguments);
                runtime.with_path(path.text, |runtime, path| operation.run(runtime, path, operand.map(|it| it.text)))
            }
            Self::Python if arguments.is_tainted() => Err(python::tainted_source()),
            Self::Python => python::run(context, arguments.text),
            Self::Keywords => {
                let before = runtime.meter.memory_used();
                let query = Query::parse(arguments, &mut runtime.meter);
                let bytes = runtime.meter.memory_used() - before;
                let outcome = query.and_then(|query| query.run(runtime));
                runtime.meter.release(bytes);
                outcome
            }
            Self::Host(number) => context.library.hosts.call(number, arguments.text, runtime),
            Self::Run(run) => run(runtime, arguments),
            Self::TimeInName => table::time_utc(runtime, arguments),
        }
    }
}
