//! A macro's arguments, which are parted by what was typed. So what an inner tag prints is never a separator.

use rand::RngExt;
use smallvec::SmallVec;

use super::card;
use super::tags::{Kind, Macro, Tag};
use crate::base::error::{Result, Span, error};
use crate::base::meter::Meter;
use crate::compiler::bytecode::MacroFunction;
use crate::data::{Text, Val};
use crate::runtime::Runtime;
use crate::template::HostMacros;
use crate::template::macros::keywords::Query;
use crate::template::macros::table::Action;
use crate::template::macros::{Arguments, Operation};

/// What a macro comes to.
pub(super) enum Work {
    /// Prints this fixed variable.
    Name(&'static str),
    /// Reads or writes the path that the first argument is.
    Variable(Operation),
    Run(Box<MacroFunction>),
}

pub(super) struct Call {
    pub work: Work,
    /// In the order in which they were typed.
    pub arguments: SmallVec<[Span; 2]>,
}

/// The text of a macro's arguments, with each inner tag and block blanked out.
pub(super) fn typed_arguments(source: &str, call: &Macro, inner: &[Tag], meter: &mut Meter) -> Result<String> {
    let start = call.arguments.start as usize;
    meter.borrow(call.arguments.len())?;
    meter.charge(inner.len())?;
    let mut typed = String::with_capacity(call.arguments.len());
    let mut depth = 0;
    let mut at = 0;
    while let Some(tag) = inner.get(at) {
        if depth == 0 {
            typed.push_str(&source[start + typed.len()..tag.taken.start as usize]);
        }
        typed.extend(std::iter::repeat_n('x', tag.taken.end as usize - start - typed.len()));
        match tag.kind {
            Kind::If(_) | Kind::Each(..) | Kind::Raw => depth += 1,
            Kind::EndIf | Kind::EndEach | Kind::EndRaw => depth -= 1,
            Kind::Macro(inner) => at += inner.inner_count as usize,
            _ => {}
        }
        at += 1;
    }
    typed.push_str(&source[start + typed.len()..call.arguments.end as usize]);
    Ok(typed)
}

impl Call {
    /// `inner` are the tags inside its arguments.
    pub fn new(source: &str, call: &Macro, inner: &[Tag], hosts: &HostMacros, meter: &mut Meter) -> Result<Self> {
        let whole = &source[call.arguments.range()];
        let blanked = if inner.is_empty() { None } else { Some(typed_arguments(source, call, inner, meter)?) };
        let typed = blanked.as_deref().unwrap_or(whole);
        meter.charge_scan(typed.len())?;
        let given = Arguments::new(typed, None);
        let place = |argument: Arguments| {
            call.arguments.skip(argument.span_in(typed).start as usize).first(argument.text.len())
        };
        let mut arguments = SmallVec::new();
        let work = match call.row.action {
            Action::Name(variable) => Work::Name(variable),
            Action::CardText(variable) => run(move |runtime, _| card::text_with_names(runtime, variable)),
            Action::Print(text) => run(move |runtime, _| runtime.new_text(text)),
            Action::Variable(operation) => {
                let (path, operand) = operation.split(given);
                arguments.push(place(path));
                arguments.extend(operand.map(place));
                Work::Variable(operation)
            }
            Action::Run(split, function) => {
                arguments.extend(given.split(split).map(place));
                run(move |runtime, given| function(runtime, [text_of(given[0]), text_of(given[1])]))
            }
            Action::Choose => {
                for item in given.items() {
                    meter.allocate(64)?;
                    arguments.push(place(item));
                }
                run(|runtime, items| Ok(items[runtime.random().random_range(0..items.len())]))
            }
            Action::Keywords => {
                let mut number_of = |word: Arguments| {
                    let is_typed = word.text == &source[place(word).range()];
                    arguments.extend((!is_typed).then(|| place(word)));
                    (!is_typed).then(|| arguments.len() - 1)
                };
                let query = Query::parse(given, &mut number_of, meter)?;
                run(move |runtime, printed| query.run(runtime, printed))
            }
            Action::Host(number) => {
                arguments.push(call.arguments);
                let host = hosts.get(number).clone();
                run(move |runtime, given| {
                    runtime.meter.borrow(text_of(given[0]).len())?;
                    let parameters = runtime.heap.text(text_of(given[0])).to_owned();
                    host.call(&parameters, runtime)
                })
            }
            Action::Python => return Err(error!(Syntax, "python needs code after a colon")),
        };
        refuse_unused(inner, &arguments)?;
        Ok(Self { work, arguments })
    }
}

fn run(function: impl Fn(&mut Runtime, &[Val]) -> Result<Val> + Send + Sync + 'static) -> Work {
    Work::Run(Box::new(function))
}

/// Every argument is a text.
fn text_of(argument: Val) -> Text {
    if let Val::Str(text) = argument { text } else { Text::new(0, 0) }
}

/// A tag that is in none of the arguments would never run.
fn refuse_unused(inner: &[Tag], arguments: &[Span]) -> Result<()> {
    for tag in inner {
        let argument = arguments.get(arguments.partition_point(|argument| argument.end <= tag.span.start));
        if argument.is_none_or(|argument| tag.span.start < argument.start) {
            return Err(error!(Syntax, "the macro around this has no use for what it prints").at(tag.span));
        }
    }
    Ok(())
}
