//! The built-in macros. To add one, add a row to the table and write its function.

use rand::RngExt;

use super::Arguments;
use crate::builtins::helpers::{self, DATE_LAYOUT, DATETIME_LAYOUT, Dice, TIME_LAYOUT};
use crate::data::Val;
use crate::error::Result;
use crate::runtime::Runtime;
use crate::semantics::{numerals, text};
use crate::template::HostMacros;
use crate::template::host::LONGEST_NAME;

pub(super) const TIME_UTC: &str = "time_utc";

#[derive(Clone, Copy)]
pub(super) enum Action {
    Print(&'static str),
    /// Reads a fixed variable.
    Read(&'static str),
    // A compiled template prepares these four.
    Get,
    Set,
    Python,
    Keywords,
    /// `time_UTC+8`.
    TimeInName,
    Host(usize),
    Run(fn(&mut Runtime, Arguments) -> Result<Val>),
}

/// Makes the lookup and the list of names from the same rows.
macro_rules! table {
    ($($($name:literal)|+ => $action:expr,)+) => {
        pub(crate) const NAMES: &[&[u8]] = &[$($($name,)+)+];

        fn built_in(name: &[u8]) -> Option<Action> {
            use Action::{Print, Read, Run};
            Some(match name {
                $($($name)|+ => $action,)+
                _ => return None,
            })
        }
    };
}

table! {
    b"python" => Action::Python,
    b"keywords" => Action::Keywords,

    b"getvar" | b"getglobalvar" => Action::Get,
    b"setvar" | b"setglobalvar" => Action::Set,
    b"addvar" | b"addglobalvar" => Run(add_to_variable),
    b"incvar" | b"incglobalvar" => Run(|runtime, name| runtime.with_path(name.stripped().text, helpers::increment)),
    b"decvar" | b"decglobalvar" => Run(|runtime, name| runtime.with_path(name.stripped().text, helpers::decrement)),

    b"user" => Read("user_name"),
    b"char" => Read("character_name"),
    b"description" => Read("character_description"),
    b"personality" => Read("character_personality"),
    b"scenario" => Read("scenario_description"),
    b"persona" => Read("persona_description"),
    b"input" => Read("user_input_text"),
    b"lastmessage" => Read("chat_last_message"),
    b"lastusermessage" => Read("chat_last_user_message"),
    b"lastcharmessage" => Read("chat_last_assistant_message"),
    b"messagecount" => Read("chat_message_count"),
    b"usermessagecount" => Read("chat_user_message_count"),
    b"conversationlength" => Read("chat_conversation_length"),

    b"newline" => Print("\n"),
    b"noop" | b"trim" => Print(""),
    b"enable" => Print("True"),

    b"random" | b"pick" => Run(choose),
    b"roll" => Run(roll),

    b"add" => Run(|runtime, list| calculate(runtime, list, |a, b| a + b)),
    b"sub" => Run(|runtime, list| calculate(runtime, list, |a, b| a - b)),
    b"mul" => Run(|runtime, list| calculate(runtime, list, |a, b| a * b)),
    b"div" => Run(|runtime, list| calculate(runtime, list, |a, b| if b == 0.0 { 0.0 } else { a / b })),
    b"max" => Run(|runtime, list| calculate(runtime, list, |a, b| if b > a { b } else { a })),
    b"min" => Run(|runtime, list| calculate(runtime, list, |a, b| if b < a { b } else { a })),

    b"upper" => Run(|runtime, given| runtime.write_text(|out| text::write_upper(out, given.text))),
    b"lower" => Run(|runtime, given| runtime.write_text(|out| text::write_lower(out, given.text))),
    b"reverse" => Run(|runtime, given| runtime.write_text(|out| text::write_reversed(out, given.text))),
    b"length" => Run(|runtime, given| Ok(Val::Int(text::length(given.text, &mut runtime.meter)? as i64))),

    b"time" | b"isotime" => Run(|runtime, _| local_time(runtime, TIME_LAYOUT)),
    b"date" | b"isodate" => Run(|runtime, _| local_time(runtime, DATE_LAYOUT)),
    b"datetimeformat" => Run(|runtime, given| local_time(runtime, if given.text.is_empty() { DATETIME_LAYOUT } else { given.text })),
    b"weekday" => Run(|runtime, _| helpers::weekday(runtime)),
    b"time_utc" => Run(time_utc),
    b"timediff" => Run(time_difference),
}

/// The macro of this name, in any case. A built-in one wins over the host's.
#[inline]
pub(super) fn look_up(name: &str, hosts: &HostMacros) -> Option<Action> {
    let mut lower = [0; 24];
    let short = lower.get_mut(..name.len()).map(|lower| {
        lower.iter_mut().zip(name.bytes()).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
        &*lower
    });
    short.and_then(built_in).or_else(|| look_up_unusual(name, hosts))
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
    built_in(name.as_bytes()).or_else(|| hosts.find(&name).map(Action::Host))
}

fn add_to_variable(runtime: &mut Runtime, given: Arguments) -> Result<Val> {
    let (name, amount) = if given.has("::") || given.has(",") || !given.has(":") {
        let mut items = given.items().map(|item| item.text);
        (items.next().unwrap_or_default(), items.next().unwrap_or("0"))
    } else {
        let (name, amount) = given.pair();
        (name.text, amount.text)
    };
    let amount = runtime.new_text(amount)?;
    runtime.with_path(name, |runtime, path| helpers::add_to(runtime, path, amount))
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

pub(super) fn time_utc(runtime: &mut Runtime, offset: Arguments) -> Result<Val> {
    let moment = helpers::plus_hours(runtime.now()?.utc, offset.text, &mut runtime.meter)?;
    moment.map_or(Ok(Val::None), |moment| helpers::time_text(runtime, moment, TIME_LAYOUT))
}

fn time_difference(runtime: &mut Runtime, given: Arguments) -> Result<Val> {
    let (start, end) = given.pair();
    let (start, end) = (runtime.new_text(start.text)?, runtime.new_text(end.stripped().text)?);
    helpers::time_difference(runtime, start, end)
}
