//! Code that is compiled once and run many times.

use std::fmt;
use std::sync::Arc;

use super::prepared::Prepared;
use super::response::Response;
use super::row::Row;
use crate::base::error::Result;
use crate::compiler::bytecode::Code;
use crate::compiler::disassemble::disassemble;
use crate::data::{Content, Val, Value, Variables};
use crate::engine::exec::{Job, Output, Shared};
use crate::runtime::Runtime;
use crate::runtime::lookup::PathStep;
use crate::runtime::options::Options;
use crate::vm::{self, Reader};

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
pub struct Program(pub(crate) Arc<Prepared<Box<Code>>>);

impl Program {
    pub(super) fn new(shared: Arc<Shared>, code: Box<Code>) -> Self {
        Self(Prepared::new(shared, code))
    }

    /// A full run, for a caller who wants only what `finish` makes of its result.
    #[inline(always)]
    fn output<T>(
        &self,
        row: &Row,
        options: &Options,
        finish: impl FnOnce(&mut Runtime, Val) -> Result<T>,
    ) -> Result<T> {
        let code = &self.0.compiled;
        let (job, slots) = self.0.job_for(row, options);
        job.lending(&code.text).bare_output(
            #[inline(always)]
            |runtime| match vm::execute_bound(runtime, Reader { code, slots }) {
                Ok(result) => finish(runtime, result),
                Err(error) => Err(error.located(&code.source)),
            },
        )
    }

    #[inline(always)]
    fn text(&self, row: &Row, options: &Options) -> Result<String> {
        if let Some((lean, source)) = self.0.lean_for(row, options)
            && let Some(text) = lean.result_text(source)
        {
            return Ok(text);
        }
        self.output(
            row,
            options,
            #[inline(always)]
            |runtime, result| runtime.result_text(result),
        )
    }

    /// Runs it, and gives only the result: `str()` of a lone expression, or else of the local `result`.
    ///
    /// # Errors
    /// If the code fails, or reaches a limit.
    pub fn eval(&self, variables: &Variables) -> Result<String> {
        self.text(&Row::new(variables), &Options::new())
    }

    /// As [`eval`](Self::eval), with options for this run.
    ///
    /// # Errors
    /// As `eval`.
    pub fn eval_with(&self, variables: &Variables, options: &Options) -> Result<String> {
        self.eval_row(&Row::new(variables), options)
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
    pub fn value(&self, variables: &Variables) -> Result<Value> {
        self.value_of_row(&Row::new(variables), &Options::new())
    }

    /// As [`value`](Self::value), with options for this run.
    ///
    /// # Errors
    /// As `value`.
    pub fn value_with(&self, variables: &Variables, options: &Options) -> Result<Value> {
        self.value_of_row(&Row::new(variables), options)
    }

    /// As [`value_with`](Self::value_with), for one of many rows.
    ///
    /// # Errors
    /// As `value`.
    pub fn value_of_row(&self, row: &Row<'_>, options: &Options) -> Result<Value> {
        let mut made = String::new();
        match self.0.lean_for(row, options).and_then(|(lean, source)| lean.result(source, &mut made)) {
            Some(Content::Scalar(value)) => Ok(Value::scalar(value)),
            Some(Content::Text(text)) => Ok(text.into()),
            _ => self.output(row, options, |runtime, result| runtime.result_value(result)),
        }
    }

    /// As [`eval_with`](Self::eval_with), for one of many rows.
    ///
    /// # Errors
    /// As `eval`.
    pub fn eval_row(&self, row: &Row<'_>, options: &Options) -> Result<String> {
        self.text(row, options)
    }

    /// The paths that a [`Row`] has fields for, each from the name of its variable on. They are the first 64 that the code
    /// spells out.
    pub fn paths(&self) -> Vec<Vec<PathStep<'_>>> {
        self.0.paths()
    }

    /// Runs it, and gives the result or the error, with the variables as it left them.
    pub fn run(&self, variables: &Variables) -> Response {
        self.run_with(variables, &Options::new())
    }

    /// As [`run`](Self::run), with settings for this run alone.
    pub fn run_with(&self, variables: &Variables, options: &Options) -> Response {
        let code = &self.0.compiled;
        let job = Job::new(&self.0.shared, variables).options(options);
        Response::new(&job, job.outcome(|| Output::Code(String::new()), |run| run.code(code).map(Output::Code)))
    }

    /// The source. This is what to store: bytecode is not a stable format.
    pub fn source(&self) -> &str {
        &self.0.compiled.source
    }

    /// The bytecode beside the source, for people to read. The layout may change.
    pub fn disassemble(&self) -> String {
        disassemble(&self.0.compiled, self.source())
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program").field(&self.source()).finish()
    }
}
