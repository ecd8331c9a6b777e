//! What a host can set for an engine, or for one run.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::base::error::{Error, Quoted, Result, fail};
use crate::base::limits::{Cancel, Limits};
use crate::data::Variables;
use crate::runtime::lookup::Lookup;
use crate::runtime::verbatim::Verbatim;
use crate::runtime::vocabulary::Vocabulary;
use crate::semantics::time::Clock;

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
    raises: bool,
}

impl Policy {
    /// An undefined variable reads as `token`, with `{name}` replaced by its path.
    pub fn token(token: &str) -> Self {
        Self { token: token.into(), raises: false }
    }

    /// An undefined variable reads as empty text.
    pub fn empty() -> Self {
        Self::token("")
    }

    /// Reading an undefined variable is a `KeyError`, which names its path and the nearest one that exists.
    ///
    /// ```
    /// use hognose::{Engine, Policy, Variables};
    ///
    /// let engine = Engine::builder().policy(Policy::raise()).build();
    /// let error = engine.eval("vars['order.totl']", &Variables::new().with("order.total", 9)?).unwrap_err();
    /// assert_eq!(error.to_string(), "KeyError: 'order.totl' is not defined; the nearest is 'order.total'");
    /// # Ok::<(), hognose::Error>(())
    /// ```
    pub fn raise() -> Self {
        Self { raises: true, ..Self::default() }
    }

    /// Whether this is [`Policy::raise`].
    pub fn raises(&self) -> bool {
        self.raises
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
pub struct Options(Option<Box<Overrides>>);

/// What one run sets for itself.
#[derive(Clone, Debug, Default)]
struct Overrides {
    limits: Option<Limits>,
    policy: Option<Policy>,
    clock: Option<Clock>,
    seed: Option<u64>,
    verbatim: Verbatim,
    cancel: Option<Cancel>,
    dialect: Option<Dialect>,
    globals: Option<Variables>,
    verbatim_roles: Vec<Box<str>>,
    lookup: Option<Arc<dyn Lookup>>,
    is_strict: bool,
    is_partial: bool,
    explains: bool,
}

impl Options {
    /// Options that change nothing.
    pub fn new() -> Self {
        Self::default()
    }

    fn with(mut self, set: impl FnOnce(&mut Overrides)) -> Self {
        set(self.0.get_or_insert_default());
        self
    }

    /// Lowers the engine's limits. A limit that is higher than the engine's has no effect.
    pub fn limits(self, limits: Limits) -> Self {
        self.with(|own| own.limits = Some(limits))
    }

    /// Sets what an undefined variable reads as.
    pub fn policy(self, policy: Policy) -> Self {
        self.with(|own| own.policy = Some(policy))
    }

    /// Sets the clock.
    pub fn clock(self, clock: Clock) -> Self {
        self.with(|own| own.clock = Some(clock))
    }

    /// Seeds the run's randomness.
    pub fn seed(self, seed: u64) -> Self {
        self.with(|own| own.seed = Some(seed))
    }

    /// Sets the dialect in which texts are read.
    pub fn dialect(self, dialect: Dialect) -> Self {
        self.with(|own| own.dialect = Some(dialect))
    }

    /// Sets the global table, which only the `sillytavern` dialect has.
    pub fn globals(self, globals: &Variables) -> Self {
        self.with(|own| own.globals = Some(globals.clone()))
    }

    /// Lets `cancel` end the run, in place of the engine's handle.
    pub fn cancel_on(self, cancel: &Cancel) -> Self {
        self.with(|own| own.cancel = Some(cancel.clone()))
    }

    /// Marks the variable at `path` as data, beside those that the engine marks: macros in its text never run.
    pub fn verbatim(self, path: &str) -> Self {
        self.with(|own| own.verbatim.add(path))
    }

    /// Leaves each message that has this role as it is, beside those of the roles that the engine names.
    pub fn verbatim_role(self, role: &str) -> Self {
        self.with(|own| own.verbatim_roles.push(role.into()))
    }

    /// Has `lookup` asked for each variable that the table lacks, when the run first reads it.
    ///
    /// A response's tables show such a variable only if the run has changed it. The fields of a card that a preset
    /// sends are not looked up.
    pub fn lookup(self, lookup: Arc<dyn Lookup>) -> Self {
        self.with(|own| own.lookup = Some(lookup))
    }

    /// Has a render fail with the error of the first macro that fails. The macros after that one still run.
    ///
    /// ```
    /// use hognose::{Engine, Options, Variables};
    ///
    /// let (share, none) = (Engine::new().template("Each gets {{python:6 / 0}}.")?, Variables::new());
    /// assert_eq!(share.render(&none)?, "Each gets .");
    /// assert!(share.render_with(&none, &Options::new().strict(true)).is_err());
    /// # Ok::<(), hognose::Error>(())
    /// ```
    pub fn strict(self, on: bool) -> Self {
        self.with(|own| own.is_strict = on)
    }

    /// Has the response to a text, messages or texts keep its output beside its error. A text that reaches a limit stays
    /// as it was typed, and the others are rendered while budget remains.
    pub fn partial(self, on: bool) -> Self {
        self.with(|own| own.is_partial = on)
    }

    /// Has the response to a preset or a greeting say why it is as it is. See [`Response::explanation`](crate::Response::explanation).
    pub fn explain(self, on: bool) -> Self {
        self.with(|own| own.explains = on)
    }
}

/// The host's function for counting tokens.
#[derive(Clone)]
pub(crate) struct TokenCounter(pub Arc<CountTokens>);

type CountTokens = dyn Fn(&str) -> Result<usize> + Send + Sync;

impl fmt::Debug for TokenCounter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TokenCounter")
    }
}

/// An engine's settings.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub limits: Limits,
    pub policy: Policy,
    pub clock: Clock,
    pub seed: Option<u64>,
    pub verbatim: Verbatim,
    pub verbatim_roles: Vec<Box<str>>,
    pub cancel: Option<Cancel>,
    pub dialect: Dialect,
    pub globals: Option<Variables>,
    pub vocabulary: Arc<Vocabulary>,
    pub token_counter: Option<TokenCounter>,
}

/// The settings in force for a run: its own, and else the engine's. Each is looked up when it is needed.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    engine: &'a Settings,
    own: Option<&'a Overrides>,
}

impl<'a> Terms<'a> {
    #[inline(always)]
    pub fn of(engine: &'a Settings) -> Self {
        Self { engine, own: None }
    }

    #[inline(always)]
    pub fn with(self, options: &'a Options) -> Self {
        Self { own: options.0.as_deref(), ..self }
    }

    /// The run's limits, where it has lowered the engine's.
    #[inline(always)]
    pub fn lowered_limits(self) -> Option<Limits> {
        self.own?.limits.as_ref().map(|own| self.engine.limits.lowered_to(own))
    }

    /// The host's own limits, which bound writing out the variables however far a run lowers its own.
    #[inline(always)]
    pub fn host_limits(self) -> &'a Limits {
        &self.engine.limits
    }

    #[inline(always)]
    pub fn cancel(self) -> &'a Option<Cancel> {
        match self.own {
            Some(own) if own.cancel.is_some() => &own.cancel,
            _ => &self.engine.cancel,
        }
    }

    pub fn policy(self) -> &'a Policy {
        self.own.and_then(|own| own.policy.as_ref()).unwrap_or(&self.engine.policy)
    }

    pub fn clock(self) -> Clock {
        self.own.and_then(|own| own.clock).unwrap_or(self.engine.clock)
    }

    pub fn seed(self) -> Option<u64> {
        self.own.and_then(|own| own.seed).or(self.engine.seed)
    }

    /// The dialect that the run names for itself.
    #[inline(always)]
    pub fn own_dialect(self) -> Option<Dialect> {
        self.own?.dialect
    }

    #[inline(always)]
    pub fn dialect(self) -> Dialect {
        self.own_dialect().unwrap_or(self.engine.dialect)
    }

    #[inline(always)]
    pub fn globals(self) -> Option<&'a Variables> {
        self.own.and_then(|own| own.globals.as_ref()).or(self.engine.globals.as_ref())
    }

    /// What the engine marks, and what the run marks beside it.
    #[inline(always)]
    pub fn verbatim(self) -> [Option<&'a Verbatim>; 2] {
        [Some(&self.engine.verbatim), self.own.map(|own| &own.verbatim)]
    }

    pub fn is_verbatim_role(self, role: &str) -> bool {
        let own = self.own.map_or(&[][..], |own| &own.verbatim_roles);
        self.engine.verbatim_roles.iter().chain(own).any(|named| named.eq_ignore_ascii_case(role))
    }

    #[inline(always)]
    pub fn lookup(self) -> Option<&'a dyn Lookup> {
        self.own?.lookup.as_deref()
    }

    #[inline(always)]
    pub fn is_strict(self) -> bool {
        self.own.is_some_and(|own| own.is_strict)
    }

    #[inline(always)]
    pub fn is_partial(self) -> bool {
        self.own.is_some_and(|own| own.is_partial)
    }

    pub fn token_counter(self) -> Option<&'a CountTokens> {
        self.engine.token_counter.as_ref().map(|counter| &*counter.0)
    }

    pub fn explains(self) -> bool {
        self.own.is_some_and(|own| own.explains)
    }

    pub fn vocabulary(self) -> &'a Vocabulary {
        &self.engine.vocabulary
    }
}
