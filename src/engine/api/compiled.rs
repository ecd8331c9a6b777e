//! Code and templates that are compiled once and run many times.

use std::fmt;
use std::sync::Arc;

use super::response::Response;
use crate::base::cache::FromSource;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::compiler::bytecode::Code;
use crate::compiler::compile;
use crate::compiler::disassemble::disassemble;
use crate::data::{Value, Variables};
use crate::engine::exec::{Job, Output, Shared};
use crate::runtime::options::{Dialect, Options};
use crate::template::Compiled;
use crate::template::observation::Observation;
use crate::template::survey;

/// Compiled code, from [`Engine::compile`](crate::Engine::compile). It is immutable, `Send + Sync` and cheap to clone.
///
/// ```
/// use hognose::{Engine, Variables};
///
/// let heal = Engine::new().compile("vars['hp'] += 5; result = vars['hp']")?;
/// let response = heal.run(&Variables::new().with("hp", 40)?);
/// assert_eq!(response.text(), "45");
/// assert_eq!(heal.eval(&response.variables())?, "50");
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone)]
pub struct Program(Arc<(Arc<Shared>, Code)>);

impl Program {
    pub(super) fn new(shared: Arc<Shared>, code: Code) -> Self {
        Self(Arc::new((shared, code)))
    }

    /// Runs it, and gives only the result: `str()` of a lone expression, or else of the local `result`.
    ///
    /// # Errors
    /// If the code fails, or reaches a limit.
    #[inline]
    pub fn eval(&self, variables: &Variables) -> Result<String> {
        self.eval_with(variables, &Options::new())
    }

    /// As [`eval`](Self::eval), with options for this run.
    ///
    /// # Errors
    /// As `eval`.
    pub fn eval_with(&self, variables: &Variables, options: &Options) -> Result<String> {
        let (shared, code) = &*self.0;
        Job::new(shared, variables).options(options).output(
            #[inline(always)]
            |run| run.code(code),
        )
    }

    /// Runs it, and gives the value of a lone expression, or else of `result`, or else `None`.
    ///
    /// ```
    /// use hognose::{Engine, Variables};
    ///
    /// let is_hurt = Engine::new().compile("vars['hp'] < 50")?;
    /// assert_eq!(is_hurt.value(&Variables::new().with("hp", 42)?)?.as_bool(), Some(true));
    /// # Ok::<(), hognose::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`eval`](Self::eval), or a `TypeError` if the result is not data, as a function or a match is not.
    #[inline]
    pub fn value(&self, variables: &Variables) -> Result<Value> {
        self.value_with(variables, &Options::new())
    }

    /// As [`value`](Self::value), with options for this run.
    ///
    /// # Errors
    /// As `value`.
    pub fn value_with(&self, variables: &Variables, options: &Options) -> Result<Value> {
        let (shared, code) = &*self.0;
        Job::new(shared, variables).options(options).output(|run| run.value(code))
    }

    /// Runs it, and gives the result or the error, with the variables as it left them.
    pub fn run(&self, variables: &Variables) -> Response {
        self.run_with(variables, &Options::new())
    }

    /// As [`run`](Self::run), with settings for this run alone.
    pub fn run_with(&self, variables: &Variables, options: &Options) -> Response {
        let (shared, code) = &*self.0;
        let job = Job::new(shared, variables).options(options);
        Response::new(&job, job.outcome(|| Output::Code(String::new()), |run| run.code(code).map(Output::Code)))
    }

    /// The source. This is what to store: bytecode is not a stable format.
    pub fn source(&self) -> &str {
        &self.0.1.source
    }

    /// The bytecode beside the source, for people to read. The layout may change.
    pub fn disassemble(&self) -> String {
        disassemble(&self.0.1)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program").field(&self.source()).finish()
    }
}

/// A compiled template, from [`Engine::template`](crate::Engine::template). It is immutable, `Send + Sync` and cheap
/// to clone.
///
/// ```
/// use hognose::{Engine, Variables};
///
/// let list = Engine::new().template("{{#each item in bag}}{{loop.index}}. {{item}} {{/each}}")?;
/// assert_eq!(list.render(&Variables::from_json(r#"{"bag": ["rope", "lamp"]}"#)?)?, "1. rope 2. lamp ");
/// assert_eq!(list.render(&Variables::new()).unwrap_err().column(), Some(17));
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone)]
pub struct Template(Arc<(Arc<Shared>, Compiled)>);

impl Template {
    pub(super) fn new(shared: Arc<Shared>, compiled: Compiled) -> Self {
        Self(Arc::new((shared, compiled)))
    }

    /// Renders it, and gives only the text.
    ///
    /// # Errors
    /// If a macro or an expression fails, a limit is reached, or a variable comes to hold what is not data. Outside the
    /// `standard` dialect a macro that fails only prints nothing, and [`run`](Self::run) says why.
    #[inline]
    pub fn render(&self, variables: &Variables) -> Result<String> {
        self.render_with(variables, &Options::new())
    }

    /// As [`render`](Self::render), with options for this run.
    ///
    /// # Errors
    /// As `render`, or if a macro fails and the options are [strict](Options::strict).
    pub fn render_with(&self, variables: &Variables, options: &Options) -> Result<String> {
        let (shared, compiled) = &*self.0;
        Job::new(shared, variables).options(options).output(
            #[inline(always)]
            |run| run.template(compiled),
        )
    }

    /// Renders it, and gives the text or the error, with the diagnostics and the variables as it left them.
    pub fn run(&self, variables: &Variables) -> Response {
        self.run_with(variables, &Options::new())
    }

    /// As [`run`](Self::run), with settings for this run alone.
    pub fn run_with(&self, variables: &Variables, options: &Options) -> Response {
        let (shared, compiled) = &*self.0;
        let job = Job::new(shared, variables).options(options);
        Response::new(&job, job.outcome(|| Output::Text(String::new()), |run| run.template(compiled).map(Output::Text)))
    }

    /// The bytecode beside the source, for people to read. Outside the `standard` dialect, only the code in `python` macros
    /// has any. The layout may change.
    pub fn disassemble(&self) -> String {
        let (shared, compiled) = &*self.0;
        if let Some(code) = compiled.code() {
            return disassemble(code);
        }
        let source = self.source();
        let meter = &mut Meter::new(&shared.settings.limits);
        let observations =
            survey::survey(source, compiled.dialect(), &shared.templates.hosts, meter).unwrap_or_default();
        let sources = observations
            .iter()
            .filter(|(_, observation)| matches!(observation, Observation::Code))
            .map(|(span, _)| &source[span.range()]);
        let listings = sources
            .filter_map(|source| compile::paid(source, &shared.settings.vocabulary, meter).ok())
            .map(|code| disassemble(&code));
        listings.collect::<Vec<_>>().join("\n")
    }

    /// The dialect that it was compiled in.
    pub fn dialect(&self) -> Dialect {
        self.0.1.dialect()
    }

    /// The text that it was compiled from.
    pub fn source(&self) -> &str {
        self.0.1.source()
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Template").field(&self.source()).finish()
    }
}
