//! The built-in macros. To add one, add a row and write its function. `check` reads the same rows.

use std::ops::RangeInclusive;

use num_bigint::BigInt;
use once_cell::race::OnceBox;
use rand::RngExt;

use self::Expansion::{Always, FromCard, Never};
use super::variables::Operation::{self, Add, Decrement, Delete, Get, Has, Increment, Set};
use crate::base::error::{Result, fail};
use crate::base::limits::INTEGER_DIGITS;
use crate::data::Val;
use crate::runtime::Runtime;
use crate::runtime::builtins::random::randint;
use crate::runtime::store::Scope::{self, Global, Local};
use crate::semantics::time::{Now, moment};
use crate::semantics::{int, numerals, text};
use crate::template::observation::Observation;

/// The variable of the first greeting. That of an alternate one has `_` and its number after this.
pub(crate) const GREETING: &str = "char_first_message";

/// Whether the text of a fixed variable has its macros expanded.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Expansion {
    Never,
    Always,
    /// Only where the host filled the variables from a card.
    FromCard,
}

pub(super) struct Row {
    pub name: &'static str,
    /// How many arguments it takes.
    pub arguments: RangeInclusive<usize>,
    pub action: Action,
    /// Says what is amiss with a lone argument that is typed out, for `check`.
    pub pitfall: Option<fn(&str) -> Option<Observation>>,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    /// Prints nothing, once its arguments have run.
    Nothing,
    Comment,
    Trim,
    /// Prints its body.
    Body,
    If,
    Else,
    Python,
    /// Prints a fixed variable.
    Name(&'static str, Expansion),
    /// The same, with what it prints if that variable is unset.
    NameOr(&'static str, &'static str),
    /// Prints the first variable, which a group has, or else the second.
    OfGroup(&'static str, &'static str),
    /// Prints a fixed variable as blocks of examples.
    Examples(&'static str),
    Greeting,
    Original,
    Outlet,
    Variable(Scope, Operation),
    Choose {
        is_stable: bool,
    },
    /// Prints a character as many times as its argument says.
    Repeat(char),
    /// A function of up to two arguments. One that is left out is empty.
    Run(fn(&mut Runtime, [&str; 2]) -> Result<Val>),
}

impl Row {
    /// `trim` as a block.
    pub const BODY: Self = row("trim", 1..=1, Action::Body);

    /// The fixed variable that it prints.
    pub fn variable(&self) -> Option<&'static str> {
        match self.action {
            Action::Name(variable, _) | Action::NameOr(variable, _) | Action::Examples(variable) => Some(variable),
            Action::OfGroup(_, variable) => Some(variable),
            Action::Greeting => Some(GREETING),
            Action::Original => Some("original"),
            _ => None,
        }
    }

    const fn with_pitfall(self, pitfall: fn(&str) -> Option<Observation>) -> Self {
        Self { pitfall: Some(pitfall), ..self }
    }
}

const fn row(name: &'static str, arguments: RangeInclusive<usize>, action: Action) -> Row {
    Row { name, arguments, action, pitfall: None }
}

const fn name(name: &'static str, variable: &'static str, expansion: Expansion) -> Row {
    row(name, 0..=0, Action::Name(variable, expansion))
}

const fn variable(name: &'static str, scope: Scope, operation: Operation) -> Row {
    row(name, if matches!(operation, Set | Add) { 2..=2 } else { 1..=1 }, Action::Variable(scope, operation))
}

#[rustfmt::skip]
static TABLE: &[Row] = &[
    row("//", 0..=1, Action::Comment),
    row("comment", 0..=1, Action::Comment),
    row("trim", 0..=1, Action::Trim),
    row("if", 2..=2, Action::If),
    row("else", 0..=0, Action::Else),
    row("python", 1..=1, Action::Python),

    variable("getvar", Local, Get), variable("getglobalvar", Global, Get),
    variable("setvar", Local, Set), variable("setglobalvar", Global, Set),
    variable("addvar", Local, Add), variable("addglobalvar", Global, Add),
    variable("incvar", Local, Increment), variable("incglobalvar", Global, Increment),
    variable("decvar", Local, Decrement), variable("decglobalvar", Global, Decrement),
    variable("hasvar", Local, Has), variable("hasglobalvar", Global, Has),
    variable("deletevar", Local, Delete), variable("deleteglobalvar", Global, Delete),
    variable("varexists", Local, Has), variable("globalvarexists", Global, Has),
    variable("flushvar", Local, Delete), variable("flushglobalvar", Global, Delete),

    name("user", "user_name", Never),
    row("notChar", 0..=0, Action::OfGroup("group_others", "user_name")),
    name("char", "character_name", Never),
    row("group", 0..=0, Action::OfGroup("group_members", "character_name")),
    row("groupNotMuted", 0..=0, Action::OfGroup("group_not_muted", "character_name")),
    row("charIfNotGroup", 0..=0, Action::OfGroup("group_members", "character_name")),
    name("description", "character_description", Always),
    name("charDescription", "character_description", Always),
    name("personality", "character_personality", Always),
    name("charPersonality", "character_personality", Always),
    name("scenario", "scenario_description", Always),
    name("charScenario", "scenario_description", Always),
    name("persona", "persona_description", Always),
    name("input", "user_input_text", Never),
    name("lastMessage", "chat_last_message", Never),
    name("lastUserMessage", "chat_last_user_message", Never),
    name("lastCharMessage", "chat_last_assistant_message", Never),
    row("mesExamples", 0..=0, Action::Examples("mes_examples")),
    name("mesExamplesRaw", "mes_examples_raw", FromCard),
    name("charPrompt", "char_prompt", FromCard),
    name("charInstruction", "char_instruction", FromCard),
    row("charFirstMessage", 0..=1, Action::Greeting), row("greeting", 0..=1, Action::Greeting),
    name("charDepthPrompt", "char_depth_prompt", FromCard),
    name("creatorNotes", "creator_notes", FromCard), name("charCreatorNotes", "creator_notes", FromCard),
    name("charVersion", "char_version", FromCard), name("char_version", "char_version", FromCard), name("version", "char_version", FromCard),
    row("original", 0..=0, Action::Original),
    row("outlet", 1..=1, Action::Outlet),
    name("model", "model", Never),
    name("lastMessageId", "last_message_id", Never),
    name("lastGenerationType", "last_generation_type", Never),
    row("idleDuration", 0..=0, Action::NameOr("idle_duration", "just now")),
    row("idle_duration", 0..=0, Action::NameOr("idle_duration", "just now")),
    name("summary", "summary", Never),
    name("authorsNote", "authors_note", Never),
    name("lastSwipeId", "last_swipe_id", Never),
    name("currentSwipeId", "current_swipe_id", Never),
    name("firstIncludedMessageId", "first_included_message_id", Never),
    name("allChatRange", "all_chat_range", Never),
    name("maxContextTokens", "max_context_tokens", Never), name("maxContext", "max_context_tokens", Never),
    name("maxResponseTokens", "max_response_tokens", Never), name("maxResponse", "max_response_tokens", Never),
    name("maxPromptTokens", "max_prompt_tokens", Never), name("maxPrompt", "max_prompt_tokens", Never),

    // These print the state of SillyTavern's page, or its settings for text completion. Only a host can fill them.
    row("isMobile", 0..=0, Action::NameOr("is_mobile", "false")),
    row("hasExtension", 1..=1, Action::Run(|_, _| Ok(Val::False))),
    name("firstDisplayedMessageId", "first_displayed_message_id", Never),
    name("charAuthorsNote", "char_authors_note", Never),
    name("defaultAuthorsNote", "default_authors_note", Never),
    name("charPrefix", "char_prefix", Never),
    name("charNegativePrefix", "char_negative_prefix", Never),
    name("reasoningPrefix", "reasoning_prefix", Never),
    name("reasoningSuffix", "reasoning_suffix", Never),
    name("reasoningSeparator", "reasoning_separator", Never),
    name("systemPrompt", "system_prompt", Never),
    name("defaultSystemPrompt", "default_system_prompt", Never), name("instructSystem", "default_system_prompt", Never), name("instructSystemPrompt", "default_system_prompt", Never),
    name("exampleSeparator", "example_separator", Never), name("chatSeparator", "example_separator", Never),
    name("chatStart", "chat_start", Never),
    name("instructStoryStringPrefix", "instruct_story_string_prefix", Never),
    name("instructStoryStringSuffix", "instruct_story_string_suffix", Never),
    name("instructUserPrefix", "instruct_user_prefix", Never), name("instructInput", "instruct_user_prefix", Never),
    name("instructUserSuffix", "instruct_user_suffix", Never),
    name("instructAssistantPrefix", "instruct_assistant_prefix", Never), name("instructOutput", "instruct_assistant_prefix", Never),
    name("instructAssistantSuffix", "instruct_assistant_suffix", Never), name("instructSeparator", "instruct_assistant_suffix", Never),
    name("instructSystemPrefix", "instruct_system_prefix", Never),
    name("instructSystemSuffix", "instruct_system_suffix", Never),
    name("instructFirstAssistantPrefix", "instruct_first_assistant_prefix", Never), name("instructFirstOutputPrefix", "instruct_first_assistant_prefix", Never),
    name("instructLastAssistantPrefix", "instruct_last_assistant_prefix", Never), name("instructLastOutputPrefix", "instruct_last_assistant_prefix", Never),
    name("instructFirstUserPrefix", "instruct_first_user_prefix", Never), name("instructFirstInput", "instruct_first_user_prefix", Never),
    name("instructLastUserPrefix", "instruct_last_user_prefix", Never), name("instructLastInput", "instruct_last_user_prefix", Never),
    name("instructSystemInstructionPrefix", "instruct_system_instruction_prefix", Never),
    name("instructStop", "instruct_stop", Never),
    name("instructUserFiller", "instruct_user_filler", Never),

    row("noop", 0..=0, Action::Nothing),
    row("banned", 1..=1, Action::Nothing),
    row("newline", 0..=1, Action::Repeat('\n')).with_pitfall(is_no_count),
    row("space", 0..=1, Action::Repeat(' ')).with_pitfall(is_no_count),
    row("reverse", 1..=1, Action::Run(|runtime, [given, _]| runtime.write_text(|out| text::write_reversed(out, given)))),
    row("random", 0..=usize::MAX, Action::Choose { is_stable: false }),
    row("pick", 0..=usize::MAX, Action::Choose { is_stable: true }),
    row("roll", 1..=1, Action::Run(roll)).with_pitfall(are_no_dice),

    row("time", 0..=1, Action::Run(time)),
    row("date", 0..=0, Action::Run(|runtime, _| local_time(runtime, "LL"))),
    row("weekday", 0..=0, Action::Run(|runtime, _| local_time(runtime, "dddd"))),
    row("isotime", 0..=0, Action::Run(|runtime, _| local_time(runtime, "HH:mm"))),
    row("isodate", 0..=0, Action::Run(|runtime, _| local_time(runtime, "YYYY-MM-DD"))),
    row("datetimeformat", 1..=1, Action::Run(|runtime, [given, _]| local_time(runtime, if given.is_empty() { "YYYY-MM-DDTHH:mm:ssZ" } else { given }))).with_pitfall(has_directives),
    row("timeDiff", 2..=2, Action::Run(time_difference)),
];

pub(super) fn find(name: &str) -> Option<&'static Row> {
    /// The rows, by the length of their names.
    static BY_LENGTH: OnceBox<Vec<Vec<&Row>>> = OnceBox::new();
    let by_length = BY_LENGTH.get_or_init(|| {
        let longest = names().map(str::len).max().unwrap_or(0);
        Box::new((0..=longest).map(|len| TABLE.iter().filter(|row| row.name.len() == len).collect()).collect())
    });
    let first = name.as_bytes().first()?;
    let is_named =
        |row: &&Row| row.name.as_bytes()[0].eq_ignore_ascii_case(first) && row.name.eq_ignore_ascii_case(name);
    by_length.get(name.len())?.iter().copied().find(is_named)
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().map(|row| row.name)
}

pub(crate) fn variables_of_names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().filter_map(Row::variable)
}

/// The row for `time_UTC+8`.
pub(super) fn time_in_name(name: &str) -> Option<&'static Row> {
    let (start, zone) = name.split_at_checked("time_".len())?;
    start.eq_ignore_ascii_case("time_").then(|| utc_offset(zone)).flatten().and_then(|_| find("time"))
}

fn is_no_count(count: &str) -> Option<Observation> {
    (!is_digits(count)).then_some(Observation::BadArgument("this is not a count, so the macro stays as typed"))
}

fn are_no_dice(formula: &str) -> Option<Observation> {
    dice(formula)
        .is_none()
        .then_some(Observation::BadArgument("these are not dice such as 2d6+1, so it prints nothing"))
}

fn has_directives(layout: &str) -> Option<Observation> {
    let how = "has the % directives of the other dialects, and this one reads tokens such as HH:mm";
    layout.contains('%').then_some(Observation::Foreign(how))
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The minutes in `UTC+8`. As in moment.js, a number from 16 on is minutes already.
fn utc_offset(zone: &str) -> Option<i32> {
    let (utc, number) = zone.split_at_checked(3).filter(|_| zone.len() < 10)?;
    let number: i32 =
        number.parse().ok().filter(|_| utc.eq_ignore_ascii_case("utc") && number.starts_with(['+', '-']))?;
    Some(if number.abs() < 16 { number * 60 } else { number })
}

fn time(runtime: &mut Runtime, [zone, _]: [&str; 2]) -> Result<Val> {
    let Now { local, utc } = runtime.now()?;
    let local = utc_offset(zone).map_or(Ok(local), |minutes| utc.plus_micros(i128::from(minutes) * 60_000_000))?;
    runtime.write_text(|out| moment::format(out, Now { local, utc }, "LT"))
}

fn local_time(runtime: &mut Runtime, layout: &str) -> Result<Val> {
    let now = runtime.now()?;
    runtime.write_text(|out| moment::format(out, now, layout))
}

fn time_difference(runtime: &mut Runtime, dates: [&str; 2]) -> Result<Val> {
    runtime.meter.charge(32)?;
    let now = runtime.now()?;
    match dates.map(|date| moment::parse(date, now)) {
        [Some(a), Some(b)] => runtime.write_text(|out| moment::write_gap(out, a - b)),
        _ => runtime.new_text("Invalid date"),
    }
}

/// The count, the sides and the bonus of `[N]dM[+K|-K]`, or of `M`.
fn dice(formula: &str) -> Option<[&str; 3]> {
    let (count, rest) = formula.split_once(['d', 'D']).or(Some(("", formula)).filter(|_| is_digits(formula)))?;
    let (count, (sides, bonus)) =
        (if count.is_empty() { "1" } else { count }, rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len())));
    let is_positive = |number: &str| is_digits(number) && !number.starts_with('0');
    (is_positive(count) && is_positive(sides) && bonus.get(1..).is_none_or(is_digits)).then_some([count, sides, bonus])
}

fn roll(runtime: &mut Runtime, [formula, _]: [&str; 2]) -> Result<Val> {
    if formula.len() > INTEGER_DIGITS {
        fail!(Limit, "the dice have more than {INTEGER_DIGITS} digits, which is a fixed limit");
    }
    let Some([count, sides, bonus]) = dice(formula) else { return Ok(Val::None) };
    let count = count.parse().unwrap_or(usize::MAX);
    runtime.meter.charge(count)?;
    let mut total = numerals::parse_int(bonus, 10, &mut runtime.meter)?.unwrap_or_default();
    if let Ok(sides) = sides.parse::<u64>() {
        let (mut random, mut sum) = (runtime.random().clone(), 0_u128);
        runtime
            .meter
            .in_stretches(count, |stretch| stretch.for_each(|_| sum += u128::from(random.random_range(1..=sides))))?;
        (*runtime.random(), total) = (random, total + sum);
    } else {
        let sides = runtime.heap.add_integer(sides.parse::<BigInt>().unwrap_or_default(), &mut runtime.meter)?;
        for _ in 0..count {
            let face = randint(runtime, Val::Int(1), sides)?;
            total += &*runtime.heap.integer(face).unwrap_or_default();
        }
    }
    int::to_decimal(&total, &mut runtime.meter).and_then(|total| runtime.new_text(&total))
}
