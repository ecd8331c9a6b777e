//! Runs untrusted snippets of a Python subset with Python's own results, and renders `{{macro}}` templates, never past a
//! budget.
//!
//! For a one-off, there is one call:
//!
//! ```
//! use hognose::Variables;
//!
//! let variables = Variables::from_json(r#"{"name": "Mara", "hp": 42}"#)?;
//! assert_eq!(hognose::eval("f'{vars['hp'] / 120:.0%}'", &variables)?, "35%");
//! assert_eq!(hognose::render("{{name}} is {{#if hp < 50}}hurt{{else}}fine{{/if}}.", &variables)?, "Mara is hurt.");
//! # Ok::<(), hognose::Error>(())
//! ```
//!
//! For more, make an [`Engine`], compile once, and run from as many threads as you like. This is a rule engine:
//!
//! ```
//! use hognose::{Engine, Variables};
//! use serde_json::json;
//!
//! let engine = Engine::builder().names(true).build();
//! let ships_free = engine.compile("order.total >= 50 and country in ('DE', 'FR')")?;
//! let rows = [json!({"order": {"total": 72.5}, "country": "DE"}), json!({"order": {"total": 9}, "country": "FR"})];
//! let verdict = |row| ships_free.value(&Variables::from_serialize(row)?)?.deserialize_into::<bool>();
//! assert_eq!(rows.iter().map(verdict).collect::<Result<Vec<_>, _>>()?, [true, false]);
//! # Ok::<(), hognose::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Set limits, the clock, a seed, or your own macros | [`Engine::builder`], or [`Options`] for one run |
//! | Run code many times | [`Engine::compile`], then [`Program::value`], or [`Program::eval`] for its text |
//! | Render a template many times | [`Engine::template`], then [`Template::render`] |
//! | Do either for each row of a table | `Template::map_table` and `Program::map_table`, with the feature `arrow`; or a [`Row`] |
//! | Get the variables back, or a render's diagnostics | [`Program::run`] or [`Template::run`], which give a [`Response`] |
//! | Write `order.total` in code; let a variable be missing | [`EngineBuilder::names`]; [`EngineBuilder::policy`] |
//! | Give your own data | [`Variables::from_serialize`], `collect`, or a [`Lookup`] for a table that is large |
//! | Render a list of chat messages | [`Request::messages`] and [`Engine::respond`] |
//! | Keep a chat message from running macros | [`EngineBuilder::verbatim_role`] |
//! | Read SillyTavern's or SmartTavern's macros | [`EngineBuilder::dialect`] |
//! | Build the prompt that SillyTavern would send | [`Preset`], [`Card`], [`Lorebook`], [`Chat`] and [`Request::prompt`] |
//! | Render a file of any kind | [`File::read`] and [`Request::file`] |
//! | Find mistakes without running anything | [`Engine::checker`] |
//! | Let snippets call the host, or use `split` and its kin | [`EngineBuilder::host_function`], [`EngineBuilder::extended`] |
//! | Keep names from one snippet to the next | `Engine::session` |
//! | Run what a model wrote | The modules `extract`, `plan`, `confine` and `mcp` |
//! | Speak JSON | [`Engine::handle`] |
//!
//! The language and the macros are described in the repository's `docs/`. `default-features = false` leaves out
//! the command, and sessions and the public modules, each of which has a feature of its name.

#![forbid(unsafe_code)]

// A module imports only from the groups above it. First comes the engine's core.
mod base;

mod semantics;

mod regex;

mod data;

mod runtime;

mod compiler;

mod vm;

mod template;

// The prompt builder, and the linter.
mod tavern;

mod check;

// What hosts call.
mod engine;

// Tools for agents.
mod agent;

#[cfg(feature = "confine")]
pub use agent::confine;
#[cfg(feature = "extract")]
pub use agent::extract;
#[cfg(feature = "mcp")]
pub use agent::mcp;
#[cfg(feature = "plan")]
pub use agent::plan;
pub use base::error::{Error, ErrorKind, Result};
pub use base::limits::{Cancel, Door, Limits};
pub use base::tables::{CharacterNames, TokenTables};
pub use check::{Finding, Report, Rule, Severity};
pub use data::{Field, Kind, Value, ValueBuilder, Variables};
#[cfg(feature = "session")]
pub use engine::api::Session;
pub use engine::api::{Checker, Engine, EngineBuilder, Program, Request, Response, Row, Template, Usage};
#[cfg(feature = "gateway")]
pub use engine::gateway;
#[cfg(feature = "arrow")]
pub use engine::table::TableOptions;
pub use runtime::lookup::{Lookup, PathStep, Peek};
pub use runtime::options::{Dialect, Options, Policy};
pub use runtime::vocabulary::Arguments;
pub use semantics::time::Clock;
pub use tavern::files::{Card, File, Lorebook, Preset, RegexScripts, TurnType, decode};
pub use tavern::prompt::{Chat, Cut, Group, Reply};
pub use template::MacroCall;

/// Runs code once on a default [`Engine`], and gives its result.
///
/// # Errors
/// If the code is refused, fails, or reaches a limit.
pub fn eval(code: &str, variables: &Variables) -> Result<String> {
    Engine::new().compile(code)?.eval(variables)
}

/// Renders a text once on a default [`Engine`].
///
/// # Errors
/// If the template is refused, fails, or reaches a limit.
pub fn render(text: &str, variables: &Variables) -> Result<String> {
    Engine::new().render(text, variables)
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
