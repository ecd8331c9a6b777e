//! What a host can set for an engine, or for one run.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::base::error::{Error, Quoted, Result, fail};
use crate::base::limits::{Cancel, Limits};
use crate::data::Variables;
use crate::runtime::lookup::Lookup;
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
    /// Only what was typed in the template can act, and a mistake fails the render. It has expressions, `if` and `each`.
    #[default]
    Standard,
    /// SmartTavern's, in which what a macro prints is scanned again.
    SmartTavern,
    /// SillyTavern's, with blocks, `if`, shorthands and a global table.
    SillyTavern,
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Standard => "standard",
            Self::SmartTavern => "smarttavern",
            Self::SillyTavern => "sillytavern",
        })
    }
}

impl FromStr for Dialect {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            _ if name.eq_ignore_ascii_case("standard") => Ok(Self::Standard),
            _ if name.eq_ignore_ascii_case("smarttavern") => Ok(Self::SmartTavern),
            _ if name.eq_ignore_ascii_case("sillytavern") => Ok(Self::SillyTavern),
            _ => fail!(
                Request,
                "'dialect' must be \"standard\", \"smarttavern\" or \"sillytavern\", not {}",
                Quoted(name)
            ),
        }
    }
}

/// What reading an undefined variable gives.
///
/// Where none is set, it is a `KeyError`. The `smarttavern` dialect and a JSON request for code have SmartTavern's
/// contract instead, and give the [default](Self::default) token.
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
    token: Cow<'static, str>,
    raises: bool,
}

const DEFAULT_TOKEN: &str = "[UndefinedVar:{name}]";
static MARKER: Policy = Policy { token: Cow::Borrowed(DEFAULT_TOKEN), raises: false };
static RAISE: Policy = Policy { token: Cow::Borrowed(DEFAULT_TOKEN), raises: true };

impl Policy {
    /// An undefined variable reads as `token`, with `{name}` replaced by its path.
    pub fn token(token: &str) -> Self {
        Self { token: token.to_owned().into(), raises: false }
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
        RAISE.clone()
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
        MARKER.clone()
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
    cancel: Option<Cancel>,
    dialect: Option<Dialect>,
    globals: Option<Variables>,
    verbatim_roles: Vec<Box<str>>,
    lookup: Option<Arc<dyn Lookup>>,
    is_strict: Option<bool>,
    is_partial: Option<bool>,
    explains: Option<bool>,
}

impl Options {
    /// Options that change nothing.
    pub const fn new() -> Self {
        Self(None)
    }

    fn with(mut self, set: impl FnOnce(&mut Overrides)) -> Self {
        set(self.0.get_or_insert_default());
        self
    }

    /// These options, with all that `later` sets in place of their own.
    pub(crate) fn followed_by(self, later: Self) -> Self {
        let (earlier, later) = match (self.0, later.0) {
            (Some(earlier), Some(later)) => (*earlier, *later),
            (earlier, later) => return Self(later.or(earlier)),
        };
        Self(Some(Box::new(Overrides {
            limits: later.limits.or(earlier.limits),
            policy: later.policy.or(earlier.policy),
            clock: later.clock.or(earlier.clock),
            seed: later.seed.or(earlier.seed),
            cancel: later.cancel.or(earlier.cancel),
            dialect: later.dialect.or(earlier.dialect),
            globals: later.globals.or(earlier.globals),
            verbatim_roles: [earlier.verbatim_roles, later.verbatim_roles].concat(),
            lookup: later.lookup.or(earlier.lookup),
            is_strict: later.is_strict.or(earlier.is_strict),
            is_partial: later.is_partial.or(earlier.is_partial),
            explains: later.explains.or(earlier.explains),
        })))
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

    /// Sets the dialect in which texts are read. A compiled template has its own, and naming another is an error.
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

    /// Has a render fail with the error of the first macro that fails, as it always does in the `standard` dialect. In the
    /// other two, the macros after that one still run.
    ///
    /// ```
    /// use hognose::{Dialect, Engine, Options, Variables};
    ///
    /// let share = Engine::new().template_in(Dialect::SillyTavern, "Each gets {{python:6 / 0}}.")?;
    /// assert_eq!(share.render(&Variables::new())?, "Each gets .");
    /// assert!(share.render_with(&Variables::new(), &Options::new().strict(true)).is_err());
    /// # Ok::<(), hognose::Error>(())
    /// ```
    pub fn strict(self, on: bool) -> Self {
        self.with(|own| own.is_strict = Some(on))
    }

    /// Has the response to a text, messages or texts keep its output beside its error. A text that reaches a limit stays
    /// as it was typed, and the others are rendered while budget remains.
    pub fn partial(self, on: bool) -> Self {
        self.with(|own| own.is_partial = Some(on))
    }

    /// Has the response to a preset or a greeting say why it is as it is. See [`Response::explanation`](crate::Response::explanation).
    pub fn explain(self, on: bool) -> Self {
        self.with(|own| own.explains = Some(on))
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
    pub policy: Option<Policy>,
    pub clock: Clock,
    pub seed: Option<u64>,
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

    /// The limits that the run asks for, which count where they are lower than the host's.
    #[inline(always)]
    pub fn own_limits(self) -> Option<&'a Limits> {
        self.own?.limits.as_ref()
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

    /// The policy that the run or the engine has set, if either has.
    pub fn given_policy(self) -> Option<&'a Policy> {
        self.own.and_then(|own| own.policy.as_ref()).or(self.engine.policy.as_ref())
    }

    /// The policy in force. `marks_undefined` says that SmartTavern's contract holds.
    pub fn policy(self, marks_undefined: bool) -> &'a Policy {
        self.given_policy().unwrap_or(if marks_undefined { &MARKER } else { &RAISE })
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

    pub fn has_verbatim_roles(self) -> bool {
        !self.engine.verbatim_roles.is_empty() || self.own.is_some_and(|own| !own.verbatim_roles.is_empty())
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
        self.own.is_some_and(|own| own.is_strict == Some(true))
    }

    #[inline(always)]
    pub fn is_partial(self) -> bool {
        self.own.is_some_and(|own| own.is_partial == Some(true))
    }

    pub fn token_counter(self) -> Option<&'a CountTokens> {
        self.engine.token_counter.as_ref().map(|counter| &*counter.0)
    }

    pub fn explains(self) -> bool {
        self.own.is_some_and(|own| own.explains == Some(true))
    }

    pub fn vocabulary(self) -> &'a Vocabulary {
        &self.engine.vocabulary
    }
}
