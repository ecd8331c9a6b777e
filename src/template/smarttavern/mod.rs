//! The default dialect: how a macro is recognised, prepared and run.
//!
//! The [`scanner`] defines what a text renders as. A [`compiled`] template is a list of shortcuts through that same
//! scanner, each of which does what feeding it that stretch of the text would.

mod arguments;
mod compiled;
mod keywords;
mod marks;
mod scanner;
mod survey;
mod table;

use arguments::Arguments;
pub(crate) use compiled::Compiled;
use keywords::Query;
use marks::is_delimiter;
pub(super) use scanner::Scanner;
pub(super) use survey::survey;
use table::Action;
pub(super) use table::NAMES;

use super::{HostMacros, Library, python};
use crate::bytecode::Code;
use crate::data::Val;
use crate::error::{Result, Span};
use crate::meter::Meter;
use crate::path::{Path, PathId, Paths};
use crate::runtime::Runtime;
use crate::semantics::text::{is_space, part, stripped};

const HISTORY: &str = "chat_history_text";

/// A known macro, and where in its inside the arguments are.
#[derive(Clone, Copy)]
pub(crate) struct Call {
    action: Action,
    arguments: Span,
}

/// The macro that `inside` is, if any. Only its first `clean` bytes can supply the name and the separator.
///
/// The name ends at the first delimiter character, so however deep unknown macros nest, each byte is read once.
fn recognise(inside: &str, clean: usize, hosts: &HostMacros, meter: &mut Meter) -> Result<Option<Call>> {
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
    let Some((word, after)) = rest.split_at_checked("getvar".len()).filter(|(_, after)| after.starts_with(is_space))
    else {
        return Ok(None);
    };
    let spaced = [("getvar", Action::Get), ("setvar", Action::Set)]
        .into_iter()
        .find(|(name, _)| word.eq_ignore_ascii_case(name));
    Ok(spaced.and_then(|(_, action)| call(action, clean - after.trim_start_matches(is_space).len())))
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

    #[inline(never)]
    pub fn run(self, runtime: &mut Runtime, stack: &mut Vec<Val>, library: &Library, inside: Arguments) -> Result<Val> {
        self.run_on(runtime, stack, library, inside.slice(self.arguments.range()))
    }

    #[inline]
    pub fn run_on(
        self,
        runtime: &mut Runtime,
        stack: &mut Vec<Val>,
        library: &Library,
        arguments: Arguments,
    ) -> Result<Val> {
        match self.action {
            Action::Run(run) => run(runtime, arguments),
            _ => self.run_special(runtime, stack, library, arguments),
        }
    }

    #[inline(never)]
    fn run_special(
        self,
        runtime: &mut Runtime,
        stack: &mut Vec<Val>,
        library: &Library,
        arguments: Arguments,
    ) -> Result<Val> {
        match self.action {
            Action::Print(text) => runtime.new_text(text),
            Action::Read(name) => runtime.with_path(name, |runtime, path| runtime.get(path)),
            Action::Get => runtime.with_path(arguments.stripped().text, |runtime, path| runtime.get(path)),
            Action::Set => {
                let (name, value) = arguments.pair();
                let value = runtime.new_text(value.text)?;
                runtime.with_path(name.text, |runtime, path| runtime.set(path, value)).map(|()| Val::None)
            }
            Action::Python if arguments.is_tainted() => Err(python::tainted_source()),
            Action::Python => python::run(runtime, stack, library, arguments.text),
            Action::Keywords => {
                let before = runtime.meter.memory_used();
                let query = Query::parse(arguments, &mut runtime.meter);
                let bytes = runtime.meter.memory_used() - before;
                let outcome = query
                    .and_then(|query| runtime.with_path(HISTORY, |runtime, path| test_history(runtime, path, &query)));
                runtime.meter.release(bytes);
                outcome
            }
            Action::Host(number) => library.hosts.call(number, arguments.text, runtime),
            Action::Run(run) => run(runtime, arguments),
            Action::TimeInName => table::time_utc(runtime, arguments),
        }
    }

    /// The path of the variable that this call prints, if that is all it does.
    pub fn path_read(self, inside: &str) -> Option<&str> {
        match self.action {
            Action::Read(name) => Some(name),
            Action::Get => Some(stripped(&inside[self.arguments.range()])),
            _ => None,
        }
    }

    /// Does now what does not depend on the variables. `inside` is a span of `source`.
    fn prepare(
        self,
        source: &str,
        inside: Span,
        paths: &mut Paths,
        library: &Library,
        meter: &mut Meter,
    ) -> Result<Prepared> {
        let arguments = Arguments::new(&source[inside.range()], None).slice(self.arguments.range());
        // What fails to compile is left to fail in its turn, with its diagnostic.
        let unprepared = Prepared::Other(self, inside);
        Ok(match self.action {
            Action::Print(text) => Prepared::Print(text),
            Action::Set => {
                let ((name, value), end) = (arguments.pair(), (inside.start + self.arguments.end) as usize);
                Prepared::Set(paths.add_paid(name.text, meter)?, Span::new(end - value.text.len(), end))
            }
            Action::Python => python::prepare(arguments.text, library, meter)?
                .map_or(unprepared, |code| Prepared::Python(code.into())),
            Action::Keywords => match Query::parse(arguments, meter) {
                Ok(query) => Prepared::Keywords(paths.add_paid(HISTORY, meter)?, query.into()),
                Err(error) if error.is_fatal() => return Err(error),
                Err(_) => unprepared,
            },
            _ => unprepared,
        })
    }
}

enum Prepared {
    /// Text with no delimiter in it.
    Print(&'static str),
    /// The path, and the value's span in the template.
    Set(PathId, Span),
    Python(Box<Code>),
    Keywords(PathId, Box<Query>),
    /// The call, and the span of its inside.
    Other(Call, Span),
}

impl Prepared {
    #[inline(always)]
    pub fn run(
        &self,
        runtime: &mut Runtime,
        stack: &mut Vec<Val>,
        library: &Library,
        source: &str,
        paths: &Paths,
    ) -> Result<Val> {
        match self {
            Self::Print(text) => runtime.new_text(text),
            Self::Set(path, value) => {
                let value = runtime.new_text(part(source, value.range()))?;
                runtime.set(paths.get(path), value).map(|()| Val::None)
            }
            Self::Python(code) => python::run_prepared(runtime, stack, code),
            Self::Keywords(history, query) => test_history(runtime, paths.get(history), query),
            Self::Other(call, inside) => {
                call.run(runtime, stack, library, Arguments::new(&source[inside.range()], None))
            }
        }
    }
}

#[inline(never)]
fn test_history(runtime: &mut Runtime, history: Path, query: &Query) -> Result<Val> {
    let history = runtime.find(history)?;
    let history = runtime.text_or_empty(history)?;
    let holds = query.holds(runtime.heap.text(history), &mut runtime.meter)?;
    runtime.new_text(if holds { "true" } else { "false" })
}
