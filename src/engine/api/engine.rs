//! The engine: settings, the host's macros, and caches.

use std::fmt;
use std::sync::Arc;

use super::checker::Checker;
use super::program::Program;
use super::request::Request;
use super::response::Response;
use super::template::Template;
use crate::base::error::Result;
use crate::base::limits::{Cancel, Limits};
use crate::base::meter::Meter;
use crate::compiler::compile;
use crate::data::{Value, Variables};
use crate::engine::exec::{Job, Outcome, Shared};
use crate::runtime::options::{Dialect, Options, Policy, Settings, TokenCounter};
use crate::runtime::vocabulary::{Arguments, HostFunction};
use crate::semantics::time::Clock;
use crate::template::{Compiled, HostMacros, MacroCall, Source};

/// Compiles and runs code and templates under one configuration.
///
/// Make one and share it: it is `Send + Sync`, a clone is cheap, and it keeps compiled code, templates and patterns in bounded
/// caches. No run can see another's values.
///
/// ```
/// use hognose::{Engine, Variables};
///
/// let engine = Engine::new();
/// let is_hurt = engine.compile("vars['hp'] < 50")?;
/// assert_eq!(is_hurt.eval(&Variables::from_json(r#"{"hp": 42}"#)?)?, "True");
/// assert_eq!(is_hurt.eval(&Variables::from_json(r#"{"hp": 99}"#)?)?, "False");
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Shared>);

impl Engine {
    /// An engine with the default limits, the `standard` dialect, the system's clock, and fresh randomness.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Starts to configure an engine.
    pub fn builder() -> EngineBuilder {
        EngineBuilder::default()
    }

    /// The limits that no request can go past.
    pub fn limits(&self) -> Limits {
        self.0.settings.limits
    }

    /// Compiles code, to run many times.
    ///
    /// # Errors
    /// If the code is refused, or is past a limit.
    pub fn compile(&self, code: &str) -> Result<Program> {
        let compiled = compile::paid(code, &self.0.settings.vocabulary, &mut Meter::new(&self.0.settings.limits))?;
        Ok(Program::new(Arc::clone(&self.0), compiled))
    }

    /// Compiles a template, to render many times.
    ///
    /// # Errors
    /// If it is past a limit. In the `standard` dialect, also for each mistake that its text alone shows.
    pub fn template(&self, text: &str) -> Result<Template> {
        self.template_in(self.0.settings.dialect, text)
    }

    /// As [`template`](Self::template), in a dialect that need not be the engine's.
    ///
    /// # Errors
    /// As `template`.
    pub fn template_in(&self, dialect: Dialect, text: &str) -> Result<Template> {
        let compiled =
            Compiled::new(text, dialect, self.0.templates.host_names(), &mut Meter::new(&self.0.settings.limits))?;
        Ok(Template::new(Arc::clone(&self.0), compiled))
    }

    /// Starts to set up a check for mistakes.
    pub fn checker(&self) -> Checker {
        Checker::new(Arc::clone(&self.0))
    }

    /// Runs code once, and gives its result.
    ///
    /// # Errors
    /// If the code is refused, fails, or reaches a limit.
    pub fn eval(&self, code: &str, variables: &Variables) -> Result<String> {
        self.eval_with(code, variables, &Options::new())
    }

    /// As [`eval`](Self::eval), with options for this run.
    ///
    /// # Errors
    /// As `eval`.
    pub fn eval_with(&self, code: &str, variables: &Variables, options: &Options) -> Result<String> {
        Job::new(&self.0, variables).options(options).output(|run| run.source(code))
    }

    /// Runs code once, and gives its result as a value. See [`Program::value`].
    ///
    /// # Errors
    /// As [`eval`](Self::eval), or if the result is not data.
    pub fn value(&self, code: &str, variables: &Variables) -> Result<Value> {
        self.value_with(code, variables, &Options::new())
    }

    /// As [`value`](Self::value), with options for this run.
    ///
    /// # Errors
    /// As `value`.
    pub fn value_with(&self, code: &str, variables: &Variables, options: &Options) -> Result<Value> {
        Job::new(&self.0, variables).options(options).output(|run| run.value_of_source(code))
    }

    /// Renders a text once.
    ///
    /// # Errors
    /// As [`template`](Self::template) and [`Template::render`].
    pub fn render(&self, text: &str, variables: &Variables) -> Result<String> {
        self.render_with(text, variables, &Options::new())
    }

    /// As [`render`](Self::render), with options for this run.
    ///
    /// # Errors
    /// As `render`, or if a macro fails and the options are [strict](Options::strict).
    pub fn render_with(&self, text: &str, variables: &Variables, options: &Options) -> Result<String> {
        let job = Job::new(&self.0, variables).options(options);
        job.output(|run| run.context.render(Source::Borrowed(text), job.terms().dialect()))
    }

    /// Answers a request of any kind, with its variables and diagnostics.
    pub fn respond(&self, request: &Request) -> Response {
        let job = request.job(&self.0);
        let outcome = match &request.task {
            Ok(task) => job.outcome(
                || task.empty_output(),
                #[inline(always)]
                |run| task.run(&job, run),
            ),
            Err(error) => Outcome::rejected(error.clone()),
        };
        let mut response = Response::with_id(&job, outcome, request.id.clone());
        response.shows_usage = request.asks_for_usage;
        response.own_variables = request.apart_from_chat_file();
        response
    }

    /// Answers a JSON request with a JSON response, on one line. Every failure is a response too.
    ///
    /// ```
    /// let response = hognose::Engine::new().handle(r#"{"code": "setvar('hp', 6 * 7)"}"#);
    /// assert_eq!(response, r#"{"success":true,"result":"","error":null,"variables":{"initial":{},"final":{"hp":42}}}"#);
    /// ```
    pub fn handle(&self, request: &str) -> String {
        self.respond(&self.read_request(request)).to_json()
    }

    /// Reads a JSON request. One that is malformed, or too long for this engine, is answered with a `RequestError`.
    pub fn read_request(&self, json: &str) -> Request {
        super::reading::from_json(json, &self.0.settings.limits)
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").field("settings", &self.0.settings).finish_non_exhaustive()
    }
}

/// Configures an [`Engine`].
#[derive(Clone, Default)]
#[must_use]
pub struct EngineBuilder {
    settings: Settings,
    hosts: HostMacros,
}

impl EngineBuilder {
    /// Sets the limits. A request can lower them, and never raise them.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.settings.limits = limits.lowered_to(&Limits::HIGHEST);
        self
    }

    /// Sets what an undefined variable reads as, in place of being a `KeyError`.
    pub fn policy(mut self, policy: Policy) -> Self {
        self.settings.policy = Some(policy);
        self
    }

    /// Sets the dialect in which templates are read, unless a request names another.
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.settings.dialect = dialect;
        self
    }

    /// Sets the global table that a run starts from, unless it brings its own.
    pub fn globals(mut self, globals: &Variables) -> Self {
        self.settings.globals = Some(globals.clone());
        self
    }

    /// Sets the clock.
    pub fn clock(mut self, clock: Clock) -> Self {
        self.settings.clock = clock;
        self
    }

    /// Starts every run's randomness from this seed, so that the same run always gives the same result.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = Some(seed);
        self
    }

    /// Leaves each message that has this role as it is, so that its macros never run.
    pub fn verbatim_role(mut self, role: &str) -> Self {
        self.settings.verbatim_roles.push(role.into());
        self
    }

    /// Registers a macro. Its name ignores case and cannot hold `:`, `{`, `}`, `<` or `>`; a built-in name wins.
    ///
    /// What the handler gives is printed, and only in the `smarttavern` dialect scanned again. If it fails, the macro
    /// fails. Its time counts against the request's, but it is not interrupted.
    ///
    /// ```
    /// use hognose::{Engine, Variables};
    ///
    /// let engine = Engine::builder()
    ///     .host_macro("hearts", |call| {
    ///         let count = call.get(call.parameters())?.and_then(|value| value.as_i64()).unwrap_or(0);
    ///         Ok("♥".repeat(count.clamp(0, 10) as usize))
    ///     })
    ///     .build();
    /// assert_eq!(engine.render("{{hearts:lives}}", &Variables::new().with("lives", 3)?)?, "♥♥♥");
    /// # Ok::<(), hognose::Error>(())
    /// ```
    pub fn host_macro(
        mut self,
        name: &str,
        handler: impl Fn(&mut MacroCall<'_>) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        self.hosts.register(name, Arc::new(handler));
        self
    }

    /// Registers a function that code may call. A name of the fixed whitelist wins.
    ///
    /// The handler gets copies of plain data, and what it gives is copied in. Each call costs `price` instructions,
    /// paid first. If it fails, the code fails with its error. Its time counts, but it is not interrupted.
    ///
    /// ```
    /// use hognose::{Engine, Error, ErrorKind, Variables};
    ///
    /// let engine = Engine::builder()
    ///     .host_function("price_of", 100, |arguments| match arguments.get(0, "item")?.as_str() {
    ///         Some("rope") => Ok(3.into()),
    ///         _ => Err(Error::new(ErrorKind::Key, "no such item")),
    ///     })
    ///     .build();
    /// assert_eq!(engine.eval("2 * price_of('rope')", &Variables::new())?, "6");
    /// # Ok::<(), hognose::Error>(())
    /// ```
    pub fn host_function(
        mut self,
        name: &str,
        price: u64,
        handler: impl Fn(&Arguments<'_>) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        let function = HostFunction { name: name.into(), price, handler: Arc::new(handler) };
        Arc::make_mut(&mut self.settings.vocabulary).register(&crate::compiler::syntax::normalised(name), function);
        self
    }

    /// Turns the extended whitelist on or off: the common methods of texts, dicts and lists, `any`, `all`, `list`,
    /// `range`, and more functions of numbers and dates. It is off by default, and no request can turn it on.
    ///
    /// ```
    /// let engine = hognose::Engine::builder().extended(true).build();
    /// assert_eq!(engine.eval("'-'.join('a b'.upper().split())", &Default::default())?, "A-B");
    /// # Ok::<(), hognose::Error>(())
    /// ```
    pub fn extended(mut self, on: bool) -> Self {
        Arc::make_mut(&mut self.settings.vocabulary).is_extended = on;
        self
    }

    /// Turns plain names on or off in code. A name that is not called and is no local then reads that variable, as do
    /// `order.total` and `choices[0]`. An undefined one is a `NameError`. The expressions of the `standard` dialect always
    /// have plain names. In the other two dialects, this has `{{hp}}` print a variable where no macro has that name.
    ///
    /// ```
    /// let engine = hognose::Engine::builder().names(true).build();
    /// let variables = hognose::Variables::from_json(r#"{"order": {"prices": [72, 9]}, "round": 3}"#)?;
    /// assert_eq!(engine.eval("round(order.prices[0] / round)", &variables)?, "24");
    /// # Ok::<(), hognose::Error>(())
    /// ```
    pub fn names(mut self, on: bool) -> Self {
        Arc::make_mut(&mut self.settings.vocabulary).has_names = on;
        self.hosts.has_names = on;
        self
    }

    /// Sets the function that counts the tokens of a text, for a preset's budgets and its explanation. Without one they
    /// are counted with `cl100k_base` or `o200k_base`.
    ///
    /// If it fails, the prompt fails with its error. Its time counts, but it is not interrupted.
    ///
    /// ```
    /// let engine = hognose::Engine::builder().token_counter(|text| Ok(text.split_whitespace().count())).build();
    /// ```
    pub fn token_counter(mut self, count: impl Fn(&str) -> Result<usize> + Send + Sync + 'static) -> Self {
        self.settings.token_counter = Some(TokenCounter(Arc::new(count)));
        self
    }

    /// Lets `cancel` end every run that has no handle of its own.
    pub fn cancel_on(mut self, cancel: &Cancel) -> Self {
        self.settings.cancel = Some(cancel.clone());
        self
    }

    /// Makes the engine.
    pub fn build(self) -> Engine {
        Engine(Arc::new(Shared::new(self.settings, self.hosts)))
    }
}

impl fmt::Debug for EngineBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EngineBuilder").field("settings", &self.settings).finish_non_exhaustive()
    }
}
