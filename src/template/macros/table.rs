//! The built-in macros. To add one, add a row to the table and write its function. `check` reads the same rows.

use super::variables::Operation::{self, Add, Decrement, Get, Increment, Set};
use super::{Arguments, Split};
use crate::base::error::Result;
use crate::data::{Text, Val};
use crate::runtime::Runtime;
use crate::runtime::builtins::helpers::{
    self, DATE_LAYOUT, DATETIME_LAYOUT, Dice, LOWER, REVERSE, TIME_LAYOUT, UPPER, mapped,
};
use crate::semantics::{numerals, text};
use crate::template::HostMacros;
use crate::template::host::LONGEST_NAME;

const TIME_UTC: &str = "time_utc";
/// The variables that `user` and `char` print.
pub(crate) const USER: &str = "user_name";
pub(crate) const CHARACTER: &str = "character_name";

#[derive(Clone, Copy)]
pub(crate) enum Action {
    /// Prints text that holds no delimiter.
    Print(&'static str),
    /// Prints a fixed variable.
    Name(&'static str),
    /// Prints a fixed variable that is one of a card's texts.
    CardText(&'static str),
    /// Reads or writes the variable that its arguments name.
    Variable(Operation),
    Python,
    Keywords,
    /// Prints one item of its list.
    Choose,
    Host(usize),
    /// A function of up to two arguments, which touches no variable.
    Run(Split, Function),
}

/// An argument that is left out is empty.
pub(crate) type Function = fn(&mut Runtime, [Text; 2]) -> Result<Val>;

/// The arguments that a macro has a use for. Others do no harm when it runs, and `check` reports them.
#[derive(Clone, Copy)]
pub(crate) enum Arity {
    /// Any text.
    Any,
    /// The same, but it has a default.
    Optional,
    None,
    /// A list of at least one item.
    Some,
    /// A list of two items.
    Two,
    /// A name, and all that follows its colon.
    Pair,
    TwoOrPair,
}

/// Given the text before a macro, its arguments and the text after it, says how `sillytavern` would differ there.
type Pitfall = fn(&str, &str, &str) -> Option<&'static str>;

#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub arity: Arity,
    pub action: Action,
    pub pitfall: Option<Pitfall>,
}

impl Row {
    const fn new(arity: Arity, action: Action) -> Self {
        Self { arity, action, pitfall: None }
    }

    pub fn needs_arguments(&self) -> bool {
        !matches!(self.arity, Arity::None | Arity::Optional)
    }

    /// If a use has the wrong number of arguments, how many it has, and what the macro takes.
    pub fn miscount(&self, arguments: Arguments) -> Option<(usize, &'static str)> {
        let listed = if arguments.text.is_empty() { 0 } else { arguments.items().count() };
        let paired = usize::from(listed > 0) + usize::from(arguments.has(":"));
        let (given, takes, words) = match self.arity {
            Arity::Any | Arity::Optional => return None,
            Arity::None => (listed, 0, "none"),
            Arity::Some => (listed.min(1), 1, "at least 1"),
            Arity::Two => (listed, 2, "2"),
            Arity::Pair => (paired, 2, "2"),
            Arity::TwoOrPair => (listed.max(paired), 2, "2"),
        };
        (given != takes).then_some((given, words))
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

const fn card_text(variable: &'static str) -> Row {
    Row::new(Arity::None, Action::CardText(variable))
}

const fn function(arity: Arity, run: Function) -> Row {
    let split = match arity {
        Arity::Two => Split::List,
        Arity::Pair => Split::Pair,
        _ => Split::Whole,
    };
    Row::new(arity, Action::Run(split, run))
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

    b"user" => name(USER),
    b"char" => name(CHARACTER),
    b"description" => card_text("character_description"),
    b"personality" => card_text("character_personality"),
    b"scenario" => card_text("scenario_description"),
    b"persona" => card_text("persona_description"),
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

    b"random" | b"pick" => Row::new(Arity::Some, Action::Choose),
    b"roll" => function(Arity::Optional, roll),

    b"add" => function(Arity::Two, |runtime, list| calculate(runtime, list, |a, b| a + b)),
    b"sub" => function(Arity::Two, |runtime, list| calculate(runtime, list, |a, b| a - b)),
    b"mul" => function(Arity::Two, |runtime, list| calculate(runtime, list, |a, b| a * b)),
    b"div" => function(Arity::Two, |runtime, list| calculate(runtime, list, |a, b| if b == 0.0 { 0.0 } else { a / b })),
    b"max" => function(Arity::Two, |runtime, list| calculate(runtime, list, |a, b| if b > a { b } else { a })),
    b"min" => function(Arity::Two, |runtime, list| calculate(runtime, list, |a, b| if b < a { b } else { a })),

    b"upper" => function(Arity::Any, |runtime, [given, _]| mapped(runtime, Val::Str(given), UPPER)),
    b"lower" => function(Arity::Any, |runtime, [given, _]| mapped(runtime, Val::Str(given), LOWER)),
    b"reverse" => function(Arity::Any, |runtime, [given, _]| mapped(runtime, Val::Str(given), REVERSE)),
    b"length" => function(Arity::Any, length),

    b"time" | b"isotime" => function(Arity::None, |runtime, _| local_time(runtime, TIME_LAYOUT)),
    b"date" | b"isodate" => function(Arity::None, |runtime, _| local_time(runtime, DATE_LAYOUT)),
    b"datetimeformat" => function(Arity::Optional, formatted_time).with_pitfall(has_no_directive),
    b"weekday" => function(Arity::None, |runtime, _| helpers::weekday(runtime)),
    b"time_utc" => function(Arity::Optional, time_utc),
    b"timediff" => function(Arity::Pair, |runtime, [start, end]| helpers::time_difference(runtime, Val::Str(start), Val::Str(end))),
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    NAMES.iter().filter_map(|name| str::from_utf8(name).ok())
}

/// The macro of this name, in any case. A built-in one wins over the host's.
#[inline]
pub(crate) fn look_up(name: &str, hosts: &HostMacros) -> Option<Row> {
    row_of(name).copied().or_else(|| look_up_unusual(name, hosts))
}

/// The argument that is a part of a name, as the offset in `time_UTC+8` is.
pub(crate) fn argument_in_name(name: &str) -> Option<&str> {
    let (start, offset) = name.split_at_checked(TIME_UTC.len())?;
    let digits = offset.strip_prefix(['+', '-']).unwrap_or(offset);
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    (start.eq_ignore_ascii_case(TIME_UTC) && is_number).then_some(offset)
}

/// If `inside` starts with `getvar` or `setvar` and a space, that macro, and all that follows the space.
pub(crate) fn spaced(inside: &str) -> Option<(Row, &str)> {
    let (word, after) = inside.split_at_checked("getvar".len())?;
    let is_spaced = ["getvar", "setvar"].iter().any(|name| word.eq_ignore_ascii_case(name));
    if !is_spaced || !after.starts_with(text::is_space) {
        return None;
    }
    Some((*row_of(word)?, after.trim_start_matches(text::is_space)))
}

/// The row of a name in ASCII, in any case.
#[inline]
fn row_of(name: &str) -> Option<&'static Row> {
    built_in(name.as_bytes()).or_else(|| {
        let mut buffer = [0; 24];
        let lower = buffer.get_mut(..name.len())?;
        lower.copy_from_slice(name.as_bytes());
        lower.make_ascii_lowercase();
        built_in(lower)
    })
}

fn look_up_unusual(name: &str, hosts: &HostMacros) -> Option<Row> {
    if argument_in_name(name).is_some() {
        return built_in(TIME_UTC.as_bytes()).copied();
    }
    // The Kelvin sign is the one character beyond ASCII whose lower case is within it.
    const KELVIN_START: u8 = "\u{212a}".as_bytes()[0];
    if name.len() > LONGEST_NAME || hosts.is_empty() && !name.as_bytes().contains(&KELVIN_START) {
        return None;
    }
    let name = name.to_lowercase();
    built_in(name.as_bytes()).copied().or_else(|| Some(Row::new(Arity::Optional, Action::Host(hosts.find(&name)?))))
}

fn trims_nothing(before: &str, _: &str, after: &str) -> Option<&'static str> {
    (before.ends_with('\n') || after.starts_with(['\n', '\r']))
        .then_some("removes the line breaks around it only in the sillytavern dialect")
}

fn has_no_directive(_: &str, layout: &str, _: &str) -> Option<&'static str> {
    (!layout.is_empty() && !layout.contains('%'))
        .then_some("has no % directive, and only the sillytavern dialect reads tokens such as HH:mm")
}

fn length(runtime: &mut Runtime, [given, _]: [Text; 2]) -> Result<Val> {
    Ok(Val::Int(text::length(runtime.heap.text(given), &mut runtime.meter)? as i64))
}

fn roll(runtime: &mut Runtime, [dice, _]: [Text; 2]) -> Result<Val> {
    let dice = Dice::parse(if dice.len() == 0 { "1d6" } else { runtime.heap.text(dice) }, &mut runtime.meter)?;
    helpers::roll(runtime, dice)
}

/// An item that is missing, or is no number, counts as 0.
fn calculate(runtime: &mut Runtime, [left, right]: [Text; 2], operation: fn(f64, f64) -> f64) -> Result<Val> {
    let left = numerals::parse_float(runtime.heap.text(left), &mut runtime.meter)?.unwrap_or(0.0);
    let right = numerals::parse_float(runtime.heap.text(right), &mut runtime.meter)?.unwrap_or(0.0);
    Ok(operation(left, right).into())
}

fn local_time(runtime: &mut Runtime, layout: &str) -> Result<Val> {
    let now = runtime.now()?.local;
    helpers::time_text(runtime, now, layout)
}

fn formatted_time(runtime: &mut Runtime, [layout, _]: [Text; 2]) -> Result<Val> {
    if layout.len() == 0 {
        return local_time(runtime, DATETIME_LAYOUT);
    }
    let now = runtime.now()?.local;
    helpers::time_by_argument(runtime, Some(now), Val::Str(layout))
}

fn time_utc(runtime: &mut Runtime, [offset, _]: [Text; 2]) -> Result<Val> {
    let moment = helpers::plus_hours(runtime.now()?.utc, runtime.heap.text(offset), &mut runtime.meter)?;
    moment.map_or(Ok(Val::None), |moment| helpers::time_text(runtime, moment, TIME_LAYOUT))
}
