//! A template that is compiled once and rendered many times.

use std::fmt;
use std::sync::Arc;

use super::prepared::Prepared;
use super::response::Response;
use super::row::Row;
use crate::base::cache::FromSource;
use crate::base::error::{Error, Result, error};
use crate::base::meter::Meter;
use crate::compiler::compile;
use crate::compiler::disassemble::disassemble;
use crate::data::Variables;
use crate::engine::exec::{Job, Output, Shared};
use crate::runtime::lookup::PathStep;
use crate::runtime::options::{Dialect, Options};
use crate::template::observation::Observation;
use crate::template::{Compiled, new_output, render_standard, survey, trimmed_to_size};
use crate::vm::Reader;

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
pub struct Template(pub(crate) Arc<Prepared<Compiled>>);

impl Template {
    pub(super) fn new(shared: Arc<Shared>, compiled: Compiled) -> Self {
        Self(Prepared::new(shared, compiled))
    }

    /// Fails if the options name another dialect than its own.
    #[inline(always)]
    pub(crate) fn check_dialect(&self, job: &Job) -> Result<()> {
        #[cold]
        fn other_dialect(own: Dialect, asked: Dialect) -> Error {
            error!(Request, "the template was compiled in the {own} dialect, so it cannot run in {asked}")
                .with_help("compile it again with Engine::template_in")
        }
        match job.terms().own_dialect() {
            Some(asked) if asked != self.dialect() => Err(other_dialect(self.dialect(), asked)),
            _ => Ok(()),
        }
    }

    /// Renders a row to the end of `out`. If it fails, `out` is as it was.
    #[inline(always)]
    fn append(&self, out: &mut String, row: &Row, options: &Options) -> Result<()> {
        if let Some((lean, source)) = self.0.lean_for(row, options)
            && lean.render(source, out).is_some()
        {
            return Ok(());
        }
        let compiled = &self.0.compiled;
        let (job, slots) = self.0.job_for(row, options);
        self.check_dialect(&job)?;
        let job = job.lending(compiled.constants());
        let start = out.len();
        let outcome = match compiled.standard_code() {
            Some(code) => job.bare_output(
                #[inline(always)]
                |runtime| render_standard(runtime, out, Reader { code, slots }),
            ),
            None => self.append_in_context(out, row, options),
        };
        outcome.inspect_err(|_| out.truncate(start))
    }

    /// These dialects keep places in the output in 32 bits, which a buffer of the caller's could be too long for.
    #[inline(never)]
    fn append_in_context(&self, out: &mut String, row: &Row, options: &Options) -> Result<()> {
        const LONGEST: usize = 1 << 30;
        let (job, slots) = self.0.job_for(row, options);
        let mut apart = String::new();
        let target = if out.len() > LONGEST { &mut apart } else { &mut *out };
        job.lending(self.source()).output(
            #[inline(always)]
            |run| run.context.render_compiled(target, &self.0.compiled, slots),
        )?;
        out.push_str(&apart);
        Ok(())
    }

    #[inline(always)]
    fn text(&self, variables: &Variables, options: &Options) -> Result<String> {
        let mut out = new_output(self.source(), self.0.shared.settings.limits.memory_bytes);
        self.append(&mut out, &Row::new(variables), options).map(|()| trimmed_to_size(out))
    }

    /// Renders it, and gives only the text.
    ///
    /// # Errors
    /// If a macro or an expression fails, a limit is reached, or a variable comes to hold what is not data. Outside the
    /// `standard` dialect a macro that fails only prints nothing, and [`run`](Self::run) says why.
    pub fn render(&self, variables: &Variables) -> Result<String> {
        self.text(variables, &Options::new())
    }

    /// As [`render`](Self::render), with options for this run.
    ///
    /// # Errors
    /// As `render`, or if a macro fails and the options are [strict](Options::strict).
    pub fn render_with(&self, variables: &Variables, options: &Options) -> Result<String> {
        self.text(variables, options)
    }

    /// Renders it to the end of `out`, which saves a caller who reuses a buffer the allocation.
    ///
    /// ```
    /// use hognose::{Engine, Variables};
    ///
    /// let line = Engine::new().template("{{hp}} HP. ")?;
    /// let mut out = String::new();
    /// for hp in [42, 37] {
    ///     line.render_into(&mut out, &Variables::new().with("hp", hp)?)?;
    /// }
    /// assert_eq!(out, "42 HP. 37 HP. ");
    /// # Ok::<(), hognose::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`render`](Self::render). `out` is then as it was.
    pub fn render_into(&self, out: &mut String, variables: &Variables) -> Result<()> {
        self.render_row(out, &Row::new(variables), &Options::new())
    }

    /// As [`render_into`](Self::render_into), for one of many rows, and with options.
    ///
    /// # Errors
    /// As [`render_with`](Self::render_with). `out` is then as it was.
    pub fn render_row(&self, out: &mut String, row: &Row<'_>, options: &Options) -> Result<()> {
        self.append(out, row, options)
    }

    /// The paths that a [`Row`] has fields for, each from the name of its variable on. They are the first 64 that the
    /// template spells out. The `smarttavern` dialect has none.
    pub fn paths(&self) -> Vec<Vec<PathStep<'_>>> {
        self.0.paths()
    }

    /// Renders it, and gives the text or the error, with the diagnostics and the variables as it left them.
    pub fn run(&self, variables: &Variables) -> Response {
        self.run_with(variables, &Options::new())
    }

    /// As [`run`](Self::run), with settings for this run alone.
    pub fn run_with(&self, variables: &Variables, options: &Options) -> Response {
        let job = Job::new(&self.0.shared, variables).options(options);
        let outcome = job.outcome(
            || Output::Text(String::new()),
            |run| {
                self.check_dialect(&job)?;
                run.template(&self.0.compiled).map(Output::Text)
            },
        );
        Response::new(&job, outcome)
    }

    /// The bytecode beside the source, for people to read. Outside the `standard` dialect, the code of each `python` macro
    /// follows apart, and in the `smarttavern` dialect that is all there is. The layout may change.
    pub fn disassemble(&self) -> String {
        let Prepared { shared, compiled, .. } = &*self.0;
        let source = self.source();
        let mut listings: Vec<_> = compiled.code().map(|code| disassemble(code, source)).into_iter().collect();
        if compiled.dialect() != Dialect::Standard {
            let meter = &mut Meter::new(&shared.settings.limits);
            let observations = survey::survey(source, compiled.dialect(), &shared.templates.hosts, meter);
            for (span, observation) in observations.unwrap_or_default() {
                if let Observation::Code = observation
                    && let Ok(code) = compile::paid(&source[span.range()], &shared.settings.vocabulary, meter)
                {
                    listings.push(disassemble(&code, &code.source));
                }
            }
        }
        listings.join("\n")
    }

    /// The dialect that it was compiled in.
    #[inline]
    pub fn dialect(&self) -> Dialect {
        self.0.compiled.dialect()
    }

    /// The text that it was compiled from.
    pub fn source(&self) -> &str {
        self.0.compiled.source()
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Template").field(&self.source()).finish()
    }
}
