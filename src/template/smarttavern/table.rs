//! The built-in macros. To add one, add a row to the table and write its function. `check` reads the same rows.

use rand::RngExt;

use super::Arguments;
use super::variables::Operation::{self, Add, Decrement, Get, Increment, Set};
use crate::base::error::Result;
use crate::data::Val;
use crate::runtime::Runtime;
use crate::runtime::builtins::helpers::{self, DATE_LAYOUT, DATETIME_LAYOUT, Dice, TIME_LAYOUT};
use crate::semantics::{numerals, text};
use crate::template::HostMacros;
use crate::template::host::LONGEST_NAME;

pub(super) const TIME_UTC: &str = "time_utc";

#[derive(Clone, Copy)]
pub(super) enum Action {
    /// Prints text that holds no delimiter.
    Print(&'static str),
    /// Prints a fixed variable.
    Name(&'static str),
    /// Prints the variable whose name stands in place of a macro's.
    PlainName,
    /// Reads or writes the variable that its arguments name.
    Variable(Operation),
    Python,
    Keywords,
    /// `time_UTC+8`.
    TimeInName,
    Host(usize),
    /// A function of its arguments, which touches no variable.
    Run(fn(&mut Runtime, Arguments) -> Result<Val>),
}

/// The arguments that a macro has a use for. Others do no harm when it runs, and `check` reports them.
#[derive(Clone, Copy)]
pub(super) enum Arity {
    Any,
    None,
    /// A list of at least one item.
    Some,
    /// A list of two items.
    Two,
    /// A name, and all that follows its colon.
    Pair,
    TwoOrPair,
}

/// Given the text before a macro, its arguments and the text after it, says how the other dialect would differ there.
type Pitfall = fn(&str, &str, &str) -> Option<&'static str>;

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub arity: Arity,
    pub action: Action,
    pub pitfall: Option<Pitfall>,
}

impl Row {
    const fn new(arity: Arity, action: Action) -> Self {
        Self { arity, action, pitfall: None }
    }

    const fn with_pitfall(self, pitfall: Pitfall) -> Self {
        Self { pitfall: Some(pitfall), ..self }
    }
}

const fn name(variable: &'static str) -> Row {
    Row::new(Arity::None, Action::Name(variable))
}

const fn print(text: &'static str) -> Row {
    Row::new(Arity::None, Action::Print(text))
}

const fn variable(arity: Arity, operation: Operation) -> Row {
    Row::new(arity, Action::Variable(operation))
}

const fn function(arity: Arity, run: fn(&mut Runtime, Arguments) -> Result<Val>) -> Row {
    Row::new(arity, Action::Run(run))
}

/// Makes the lookup and the list of names from the same rows.
macro_rules! table {
    ($($($name:literal)|+ => $row:expr,)+) => {
        const NAMES: &[&[u8]] = &[$($($name,)+)+];

        fn built_in(lower_name: &[u8]) -> Option<&'static Row> {
            Some(match lower_name {
                $($($name)|+ => const { &$row },)+
                _ => return None,
            })
        }
    };
}

table! {
    b"python" => Row::new(Arity::Any, Action::Python),
    b"keywords" => Row::new(Arity::Some, Action::Keywords),

    b"getvar" | b"getglobalvar" => variable(Arity::Any, Get),
    b"setvar" | b"setglobalvar" => variable(Arity::Pair, Set),
    b"addvar" | b"addglobalvar" => variable(Arity::TwoOrPair, Add),
    b"incvar" | b"incglobalvar" => variable(Arity::Some, Increment),
    b"decvar" | b"decglobalvar" => variable(Arity::Some, Decrement),

    b"user" => name("user_name"),
    b"char" => name("character_name"),
    b"description" => name("character_description"),
    b"personality" => name("character_personality"),
    b"scenario" => name("scenario_description"),
    b"persona" => name("persona_description"),
    b"input" => name("user_input_text"),
    b"lastmessage" => name("chat_last_message"),
    b"lastusermessage" => name("chat_last_user_message"),
    b"lastcharmessage" => name("chat_last_assistant_message"),
    b"messagecount" => name("chat_message_count"),
    b"usermessagecount" => name("chat_user_message_count"),
    b"conversationlength" => name("chat_conversation_length"),

    b"newline" => print("\n"),
    b"noop" => print(""),
    b"trim" => print("").with_pitfall(trims_nothing),
    b"enable" => print("True"),

    b"random" | b"pick" => function(Arity::Some, choose),
    b"roll" => function(Arity::Any, roll),

    b"add" => function(Arity::Two, |runtime, list| calculate(runtime, list, |a, b| a + b)),
    b"sub" => function(Arity::Two, |runtime, list| calculate(runtime, list, |a, b| a - b)),
    b"mul" => function(Arity::Two, |runtime, list| calculate(runtime, list, |a, b| a * b)),
    b"div" => function(Arity::Two, |runtime, list| calculate(runtime, list, |a, b| if b == 0.0 { 0.0 } else { a / b })),
    b"max" => function(Arity::Two, |runtime, list| calculate(runtime, list, |a, b| if b > a { b } else { a })),
    b"min" => function(Arity::Two, |runtime, list| calculate(runtime, list, |a, b| if b < a { b } else { a })),

    b"upper" => function(Arity::Any, |runtime, given| runtime.write_text(|out| text::write_upper(out, given.text))),
    b"lower" => function(Arity::Any, |runtime, given| runtime.write_text(|out| text::write_lower(out, given.text))),
    b"reverse" => function(Arity::Any, |runtime, given| runtime.write_text(|out| text::write_reversed(out, given.text))),
    b"length" => function(Arity::Any, |runtime, given| Ok(Val::Int(text::length(given.text, &mut runtime.meter)? as i64))),

    b"time" | b"isotime" => function(Arity::None, |runtime, _| local_time(runtime, TIME_LAYOUT)),
    b"date" | b"isodate" => function(Arity::None, |runtime, _| local_time(runtime, DATE_LAYOUT)),
    b"datetimeformat" => function(Arity::Any, formatted_time).with_pitfall(has_no_directive),
    b"weekday" => function(Arity::None, |runtime, _| helpers::weekday(runtime)),
    b"time_utc" => function(Arity::Any, time_utc),
    b"timediff" => function(Arity::Pair, time_difference),
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    NAMES.iter().filter_map(|name| str::from_utf8(name).ok())
}

/// The macro of this name, in any case. A built-in one wins over the host's.
#[inline]
pub(super) fn look_up(name: &str, hosts: &HostMacros) -> Option<Action> {
    row_of(name).map(|row| row.action).or_else(|| look_up_unusual(name, hosts))
}

/// The row of a name in ASCII, in any case.
#[inline]
pub(super) fn row_of(name: &str) -> Option<&'static Row> {
    built_in(name.as_bytes()).or_else(|| {
        let mut buffer = [0; 24];
        let lower = buffer.get_mut(..name.len())?;
        lower.copy_from_slice(name.as_bytes());
        lower.make_ascii_lowercase();
        built_in(lower)
    })
}

fn look_up_unusual(name: &str, hosts: &HostMacros) -> Option<Action> {
    if let Some((start, offset)) = name.split_at_checked(TIME_UTC.len())
        && let digits = offset.strip_prefix(['+', '-']).unwrap_or(offset)
        && start.eq_ignore_ascii_case(TIME_UTC)
        && !digits.is_empty()
        && digits.bytes().all(|byte| byte.is_ascii_digit())
    {
        return Some(Action::TimeInName);
    }
    // The Kelvin sign is the one character beyond ASCII whose lower case is within it.
    if name.len() > LONGEST_NAME || hosts.is_empty() && !name.contains('\u{212a}') {
        return None;
    }
    let name = name.to_lowercase();
    built_in(name.as_bytes()).map(|row| row.action).or_else(|| hosts.find(&name).map(Action::Host))
}

fn trims_nothing(before: &str, _: &str, after: &str) -> Option<&'static str> {
    (before.ends_with('\n') || after.starts_with(['\n', '\r']))
        .then_some("removes the line breaks around it only in the sillytavern dialect")
}

fn has_no_directive(_: &str, layout: &str, _: &str) -> Option<&'static str> {
    (!layout.is_empty() && !layout.contains('%'))
        .then_some("has no % directive, and only the sillytavern dialect reads tokens such as HH:mm")
}

fn choose(runtime: &mut Runtime, list: Arguments) -> Result<Val> {
    runtime.meter.charge(list.text.len())?;
    let mut items = list.items();
    let chosen = runtime.random().random_range(0..items.clone().count());
    runtime.new_text(items.nth(chosen).map_or("", |item| item.text))
}

fn roll(runtime: &mut Runtime, dice: Arguments) -> Result<Val> {
    let dice = Dice::parse(if dice.text.is_empty() { "1d6" } else { dice.text }, &mut runtime.meter)?;
    helpers::roll(runtime, dice)
}

/// An item that is missing, or is no number, counts as 0.
fn calculate(runtime: &mut Runtime, list: Arguments, operation: fn(f64, f64) -> f64) -> Result<Val> {
    let mut numbers = [0.0; 2];
    for (number, item) in numbers.iter_mut().zip(list.items()) {
        *number = numerals::parse_float(item.text, &mut runtime.meter)?.unwrap_or(0.0);
    }
    Ok(operation(numbers[0], numbers[1]).into())
}

fn local_time(runtime: &mut Runtime, layout: &str) -> Result<Val> {
    let now = runtime.now()?.local;
    helpers::time_text(runtime, now, layout)
}

fn formatted_time(runtime: &mut Runtime, layout: Arguments) -> Result<Val> {
    local_time(runtime, if layout.text.is_empty() { DATETIME_LAYOUT } else { layout.text })
}

pub(super) fn time_utc(runtime: &mut Runtime, offset: Arguments) -> Result<Val> {
    let moment = helpers::plus_hours(runtime.now()?.utc, offset.text, &mut runtime.meter)?;
    moment.map_or(Ok(Val::None), |moment| helpers::time_text(runtime, moment, TIME_LAYOUT))
}

fn time_difference(runtime: &mut Runtime, given: Arguments) -> Result<Val> {
    let (start, end) = given.pair();
    let (start, end) = (runtime.new_text(start.text)?, runtime.new_text(end.stripped().text)?);
    helpers::time_difference(runtime, start, end)
}
