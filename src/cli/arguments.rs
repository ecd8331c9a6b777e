//! The subcommands' arguments, and the engine and variables that they describe.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};
use hognose::{Clock, Dialect, Door, Engine, EngineBuilder, Limits, Policy, Rule, Value, Variables};

use crate::{Failure, input};

#[derive(Args)]
pub struct Dis {
    #[command(flatten)]
    pub code: Code,
    /// Show the bytecode of this template, in place of a snippet's
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with_all = ["code", "file"])]
    pub template: Option<String>,
    /// Turn on the extended whitelist
    #[arg(long)]
    pub extended: bool,
    /// Let a plain name, such as order.total, read that variable
    #[arg(long)]
    pub names: bool,
}

#[derive(Args)]
pub struct Code {
    /// The code, or a .py file that holds it [default: standard input]
    #[arg(allow_hyphen_values = true, value_parser = not_a_flag)]
    pub code: Option<String>,
    /// Read the code from a file
    #[arg(short, long, conflicts_with = "code")]
    pub file: Option<PathBuf>,
}

/// Code may start with a minus sign, but a mistyped flag is not code.
fn not_a_flag(text: &str) -> Result<String, &'static str> {
    let name = text.strip_prefix("--").map(|flag| flag.split('=').next().unwrap_or(flag));
    match name.is_some_and(|name| name.len() > 1 && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-'))
    {
        true => Err("there is no such option"),
        false => Ok(text.into()),
    }
}

#[derive(Args)]
pub struct Eval {
    #[command(flatten)]
    pub code: Code,
    /// Print the whole JSON response, with the variables
    #[arg(long, conflicts_with = "rows")]
    pub json: bool,
    #[command(flatten)]
    pub rows: Rows,
    #[command(flatten)]
    pub table: Table,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Render {
    /// The template, preset, exported prompt list or card [default: standard input]
    pub file: Option<PathBuf>,
    /// Read the input as a JSON list of chat messages, and print it with each content rendered
    #[arg(long, conflicts_with = "rows")]
    pub messages: bool,
    /// Fail if any macro does, as the standard dialect always does
    #[arg(long)]
    pub strict: bool,
    /// Print the whole JSON response, with the variables and diagnostics
    #[arg(long, conflicts_with = "rows")]
    pub json: bool,
    /// Print messages as readable text, and not as a JSON list
    #[arg(long, conflicts_with_all = ["json", "rows"])]
    pub text: bool,
    #[command(flatten)]
    pub rows: Rows,
    #[command(flatten)]
    pub chat: Chat,
    #[command(flatten)]
    pub table: Table,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
#[command(next_help_heading = "Rows")]
pub struct Rows {
    /// Run once for each JSON object on a line of this file, or of - for standard input, and print one JSON value a line
    #[arg(id = "rows", long = "rows", value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// Work on this many threads; the order is kept [default: one for each core]
    #[arg(short, long, value_name = "N", requires = "rows", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub jobs: Option<u16>,
    /// Whether a row that fails ends the command, or prints null [default: raise]
    #[arg(long, value_name = "MODE", requires = "rows")]
    pub on_error: Option<OnError>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum OnError {
    Raise,
    Null,
}

impl Rows {
    /// Whether standard input is taken, by the rows or by the main input.
    pub fn take_stdin(&self, main_input_does: bool) -> Result<bool, Failure> {
        match self.file.as_deref().is_some_and(|path| path == "-") {
            true if main_input_does => {
                Err(Failure::Unusable("standard input cannot hold both the main input and --rows".into()))
            }
            rows_do => Ok(rows_do || main_input_does),
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Presets and cards")]
#[group(conflicts_with = "rows")]
pub struct Chat {
    /// A character card, as JSON, PNG or .charx
    #[arg(long, value_name = "FILE")]
    pub card: Option<PathBuf>,
    /// The user's name
    #[arg(long, value_name = "NAME")]
    pub user: Option<String>,
    /// The chat's messages so far, as a JSON list or a chat file. Their text runs no macros
    #[arg(long, value_name = "FILE")]
    pub history: Option<PathBuf>,
    /// The same as --history
    #[arg(long, value_name = "FILE", conflicts_with = "history")]
    pub chat: Option<PathBuf>,
    /// The message that the user sends now
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub input: Option<String>,
    /// The type of turn: normal, regenerate, swipe, continue, impersonate or quiet [default: normal]
    #[arg(long = "type", value_name = "TYPE")]
    pub turn_type: Option<hognose::TurnType>,
    /// What a quiet turn asks
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, requires = "turn_type")]
    pub quiet_prompt: Option<String>,
    /// The model's reply: print it as it would be stored, in place of the prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "explain")]
    pub reply: Option<String>,
    /// With --reply, print the chat file for the next turn
    #[arg(long, requires = "reply", conflicts_with_all = ["json", "text", "display"])]
    pub next: bool,
    /// Print the messages as they would be shown, in place of the prompt
    #[arg(long, conflicts_with_all = ["explain", "reply"])]
    pub display: bool,
    /// A card of a group, in place of --card (repeatable)
    #[arg(long, value_name = "FILE", conflicts_with = "card")]
    pub member: Vec<PathBuf>,
    /// Set the group's speaker, disabled_members, generation_mode or the like (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment, requires = "member")]
    pub group: Vec<(String, String)>,
    /// The user's description
    #[arg(long, value_name = "TEXT")]
    pub persona: Option<String>,
    /// A lorebook, beside the card's own (repeatable)
    #[arg(long, value_name = "FILE")]
    pub lorebook: Vec<PathBuf>,
    /// A lorebook that applies where a card, a chat or a setting names it (repeatable)
    #[arg(long, value_name = "NAME=FILE", value_parser = assignment)]
    pub named_lorebook: Vec<(String, String)>,
    /// Regex scripts, which apply before the preset's and the card's (repeatable)
    #[arg(long, value_name = "FILE")]
    pub regex: Vec<PathBuf>,
    /// Change a setting, such as note_prompt, world_info_depth or budget (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// Say where each message came from, and what became of each lore entry and script
    #[arg(long)]
    pub explain: bool,
    /// Switch on a preset's prompt, by its name or identifier (repeatable)
    #[arg(long, value_name = "PROMPT")]
    pub enable: Vec<String>,
    /// Switch off a preset's prompt, after --enable (repeatable)
    #[arg(long, value_name = "PROMPT")]
    pub disable: Vec<String>,
    /// List a preset's prompts, and render nothing
    #[arg(long)]
    pub list: bool,
    /// Which of a card's greetings to print, or with a preset to put before the history: 0 is the first, and the alternate ones follow
    #[arg(long, value_name = "N")]
    pub greeting: Option<usize>,
}

#[derive(Args)]
pub struct Check {
    /// Templates, presets, cards, lorebooks, regex scripts, or snippets in .py files [default: standard input]
    pub files: Vec<PathBuf>,
    /// Read every input as a snippet
    #[arg(long)]
    pub code: bool,
    /// Turn a rule off (repeatable, or with commas)
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = parsed::<Rule>)]
    pub allow: Vec<Rule>,
    /// The name of a macro that the host registers (repeatable)
    #[arg(long = "macro", value_name = "NAME")]
    pub macros: Vec<String>,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
    /// Show every warning at its place, however many a rule has
    #[arg(long)]
    pub all: bool,
    /// Print a JSON list of the findings
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub table: Table,
    #[command(flatten)]
    pub settings: Settings,
}

pub fn parsed<T: std::str::FromStr<Err = hognose::Error>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: hognose::Error| error.message().into())
}

#[derive(Args)]
pub struct Batch {
    /// Files of requests, read in turn [default: standard input]
    pub files: Vec<PathBuf>,
    /// Answer on this many threads; the order is kept
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=256))]
    pub jobs: u16,
    /// Leave the variable tables out of the responses
    #[arg(long)]
    pub no_variables: bool,
    #[command(flatten)]
    pub table: Table,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Bench {
    /// A file of requests, as for batch [default: standard input]
    pub file: Option<PathBuf>,
    /// Print one line of JSON for each request
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub table: Table,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
#[command(next_help_heading = "Variables")]
pub struct Table {
    /// A file with a JSON object of variables; in batch and bench, for requests that bring none; with --rows, for names that a row lacks
    #[arg(long, value_name = "FILE")]
    pub vars: Option<PathBuf>,
    /// Set one variable or path, after --vars. VALUE is JSON if it reads as that, and else text (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    var: Vec<(String, String)>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write it as NAME=VALUE")
}

fn table_in(path: &Path, limits: &Limits) -> Result<Variables, Failure> {
    let file = input::read(Some(path), limits)?;
    file.json()?.try_into().map_err(|_| file.unusable("the variables must be a JSON object, {...}"))
}

impl Table {
    /// `stdin_is_taken` says that the command reads its main input from there.
    pub fn load(&self, limits: &Limits, stdin_is_taken: bool) -> Result<Variables, Failure> {
        if stdin_is_taken && self.vars.as_deref().is_some_and(|path| path == "-") {
            return Err(Failure::Unusable("standard input cannot hold both the main input and --vars".into()));
        }
        let mut variables = Variables::new();
        if let Some(path) = &self.vars {
            variables = table_in(path, limits)?;
        }
        for (name, text) in &self.var {
            let value = Value::from_json(text).unwrap_or_else(|_| text.as_str().into());
            variables = variables
                .with(name, value)
                .map_err(|error| Failure::Unusable(format!("--var {name}: {}", error.message())))?;
        }
        Ok(variables)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Undefined {
    Error,
    Empty,
    Raise,
}

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub struct Settings {
    /// standard, smarttavern or sillytavern [default: sillytavern for a preset or a card, and else standard]
    #[arg(long, value_name = "NAME", value_parser = parsed::<Dialect>)]
    pub dialect: Option<Dialect>,
    /// A file with a JSON object of global variables, for the sillytavern dialect
    #[arg(long, value_name = "FILE", help_heading = "Variables")]
    globals: Option<PathBuf>,
    /// Allow the common methods of texts, dicts and lists, and more functions of numbers and dates
    #[arg(long)]
    extended: bool,
    /// Let a plain name in code, such as order.total or choices[0], read that variable
    #[arg(long)]
    names: bool,
    /// Leave messages of this role as they are, so that their macros never run (repeatable, or with commas)
    #[arg(long, value_name = "ROLE", value_delimiter = ',')]
    verbatim_roles: Vec<String>,
    /// Make random choices repeatable
    #[arg(long, value_name = "INTEGER", allow_negative_numbers = true, value_parser = seed)]
    seed: Option<u64>,
    /// Fix the clock, as in 2025-03-09T14:05:07+08:00; the offset is the local zone
    #[arg(long, value_name = "INSTANT", value_parser = clock)]
    now: Option<Clock>,
    /// Whether an undefined variable reads as the error token, reads as empty text, or is a KeyError [default: raise, but
    /// error for a JSON request for code, and in the smarttavern dialect]
    #[arg(long, value_name = "MODE")]
    undefined_get: Option<Undefined>,
    /// Have an undefined variable read as this text, in which {name} is its path
    #[arg(long, value_name = "TEXT")]
    error_token: Option<String>,
    /// Units of work for one request
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = Limits::new().instructions)]
    instructions: u64,
    /// Memory for one request
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = Limits::new().memory_bytes)]
    memory_bytes: usize,
    /// Time for one request
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = Limits::new().timeout.as_millis() as u64)]
    timeout_ms: u64,
    /// Length of one piece of code
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = Limits::new().source_bytes)]
    source_bytes: usize,
    /// Length of one request or input file
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = Limits::new().request_bytes)]
    request_bytes: usize,
}

/// A negative seed means what it does in a JSON request.
fn seed(text: &str) -> Result<u64, &'static str> {
    text.parse().or_else(|_| text.parse().map(i64::cast_unsigned)).map_err(|_| "expected an integer of up to 64 bits")
}

fn clock(text: &str) -> Result<Clock, &'static str> {
    text.parse().map_err(|_| "expected an RFC 3339 instant with its offset, such as 2025-03-09T14:05:07+08:00")
}

impl Settings {
    pub fn engine(&self) -> Result<Engine, Failure> {
        self.builder().map(EngineBuilder::build)
    }

    pub fn policy(&self) -> Option<Policy> {
        match (self.undefined_get, &self.error_token) {
            (Some(Undefined::Empty), _) => Some(Policy::empty()),
            (Some(Undefined::Raise), _) => Some(Policy::raise()),
            (_, Some(token)) => Some(Policy::token(token)),
            (Some(Undefined::Error), None) => Some(Policy::default()),
            (None, None) => None,
        }
    }

    pub fn builder(&self) -> Result<EngineBuilder, Failure> {
        let limits = Limits::new()
            .instructions(self.instructions)
            .memory_bytes(self.memory_bytes)
            .timeout(Duration::from_millis(self.timeout_ms))
            .source_bytes(self.source_bytes)
            .request_bytes(self.request_bytes)
            .set_at(Door::Command);
        let mut builder = Engine::builder()
            .limits(limits)
            .clock(self.now.unwrap_or_default())
            .dialect(self.dialect.unwrap_or_default())
            .extended(self.extended)
            .names(self.names);
        if let Some(policy) = self.policy() {
            builder = builder.policy(policy);
        }
        if let Some(seed) = self.seed {
            builder = builder.seed(seed);
        }
        for role in &self.verbatim_roles {
            builder = builder.verbatim_role(role);
        }
        if let Some(path) = &self.globals {
            builder = builder.globals(&table_in(path, &limits)?);
        }
        Ok(builder)
    }
}
