//! What a host can set for an engine, or for one run.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::data::Variables;
use crate::error::{Error, Quoted, Result, fail};
use crate::limits::{Cancel, Limits};
use crate::semantics::time::Clock;
use crate::vocabulary::Vocabulary;

/// Which program's macros a template is written in. It parses from, and displays as, its name in lower case.
///
/// ```
/// use hognose::{Dialect, Engine, Variables};
///
/// let engine = Engine::builder().dialect(Dialect::SillyTavern).build();
/// let variables = Variables::new().with("user_name", "Mara")?.with("hp", 12)?;
/// assert_eq!(engine.render("<user> is {{if {{.hp < 20}}}}hurt{{else}}fine{{/if}}.", &variables)?, "Mara is hurt.");
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// SmartTavern's, in which what a macro prints is scanned again.
    #[default]
    SmartTavern,
    /// SillyTavern's, with blocks, `if`, shorthands and a global table.
    SillyTavern,
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SmartTavern => "smarttavern",
            Self::SillyTavern => "sillytavern",
        })
    }
}

impl FromStr for Dialect {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            _ if name.eq_ignore_ascii_case("smarttavern") => Ok(Self::SmartTavern),
            _ if name.eq_ignore_ascii_case("sillytavern") => Ok(Self::SillyTavern),
            _ => fail!(Request, "'dialect' must be \"smarttavern\" or \"sillytavern\", not {}", Quoted(name)),
        }
    }
}

/// What reading an undefined variable gives.
///
/// ```
/// use hognose::{Engine, Policy, Variables};
///
/// let engine = Engine::builder().policy(Policy::token("<{name}?>")).build();
/// assert_eq!(engine.render("{{getvar:hp}}", &Variables::new())?, "<hp?>");
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Policy {
    pub(crate) token: Arc<str>,
}

impl Policy {
    /// An undefined variable reads as `token`, with `{name}` replaced by its path.
    pub fn token(token: &str) -> Self {
        Self { token: token.into() }
    }

    /// An undefined variable reads as empty text.
    pub fn empty() -> Self {
        Self::token("")
    }

    /// The token, which is empty for [`Policy::empty`].
    pub fn as_token(&self) -> &str {
        &self.token
    }
}

/// The token `[UndefinedVar:{name}]`.
impl Default for Policy {
    fn default() -> Self {
        Self::token("[UndefinedVar:{name}]")
    }
}

/// Settings for one run. Whatever is not set here is the engine's.
///
/// ```
/// use hognose::{Engine, Options, Variables};
///
/// let roll = Engine::new().template("{{roll:1d1000}}")?;
/// let (variables, options) = (Variables::new(), Options::new().seed(7));
/// assert_eq!(roll.run_with(&variables, &options).text(), roll.run_with(&variables, &options).text());
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    limits: Option<Limits>,
    policy: Option<Policy>,
    clock: Option<Clock>,
    seed: Option<u64>,
    verbatim: Vec<Arc<str>>,
    cancel: Option<Cancel>,
    pub(crate) dialect: Option<Dialect>,
    globals: Option<Variables>,
    /// Whether the variables hold a card's texts, all of which have their macros expanded.
    pub(crate) has_card: bool,
}

impl Options {
    /// Options that change nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lowers the engine's limits. A limit that is higher than the engine's has no effect.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits: Some(limits), ..self }
    }

    /// Sets what an undefined variable reads as.
    pub fn policy(self, policy: Policy) -> Self {
        Self { policy: Some(policy), ..self }
    }

    /// Sets the clock.
    pub fn clock(self, clock: Clock) -> Self {
        Self { clock: Some(clock), ..self }
    }

    /// Seeds the run's randomness.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Sets the dialect in which texts are read.
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect: Some(dialect), ..self }
    }

    /// Sets the global table, which only the `sillytavern` dialect has.
    pub fn globals(self, globals: &Variables) -> Self {
        Self { globals: Some(globals.clone()), ..self }
    }

    /// Lets `cancel` end the run, in place of the engine's handle.
    pub fn cancel_on(self, cancel: &Cancel) -> Self {
        Self { cancel: Some(cancel.clone()), ..self }
    }

    /// Marks the variable at `path` as data, beside those that the engine marks: macros in its text never run.
    pub fn verbatim(mut self, path: &str) -> Self {
        self.verbatim.push(path.into());
        self
    }
}

/// The settings in force for a run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub limits: Limits,
    /// The host's own limits, which bound writing out the variables however far a request lowers its own.
    pub allowance: Limits,
    pub policy: Policy,
    pub clock: Clock,
    pub seed: Option<u64>,
    pub verbatim: Vec<Arc<str>>,
    pub cancel: Option<Cancel>,
    pub dialect: Dialect,
    pub globals: Option<Variables>,
    pub has_card: bool,
    pub vocabulary: Arc<Vocabulary>,
}

impl Settings {
    pub fn with(&self, options: &Options) -> std::borrow::Cow<'_, Self> {
        let Options { limits, policy, clock, seed, verbatim, cancel, dialect, globals, has_card } = options;
        if limits.is_none()
            && policy.is_none()
            && clock.is_none()
            && seed.is_none()
            && verbatim.is_empty()
            && cancel.is_none()
            && dialect.is_none()
            && globals.is_none()
            && !has_card
        {
            return std::borrow::Cow::Borrowed(self);
        }
        std::borrow::Cow::Owned(Self {
            limits: limits.map_or(self.limits, |limits| self.limits.lowered_to(&limits)),
            allowance: self.allowance,
            policy: policy.as_ref().unwrap_or(&self.policy).clone(),
            clock: clock.unwrap_or(self.clock),
            seed: seed.or(self.seed),
            verbatim: [&self.verbatim[..], verbatim].concat(),
            cancel: cancel.as_ref().or(self.cancel.as_ref()).cloned(),
            vocabulary: Arc::clone(&self.vocabulary),
            dialect: dialect.unwrap_or(self.dialect),
            globals: globals.as_ref().or(self.globals.as_ref()).cloned(),
            has_card: *has_card,
        })
    }
}
