//! The linter's settings.

use std::fmt;
use std::sync::Arc;

use crate::base::error::Result;
use crate::base::limits::Cancel;
use crate::base::meter::Meter;
use crate::check::{Check, Report, Rule};
use crate::data::Variables;
use crate::engine::exec::Shared;
use crate::runtime::options::Dialect;
use crate::tavern::files::File;

/// Finds mistakes without running anything. It is made by [`Engine::checker`](crate::Engine::checker), and has that
/// engine's macros, limits and dialect.
///
/// ```
/// use hognose::{Dialect, Engine, Rule};
///
/// let checker = Engine::new().checker().dialect(Dialect::SillyTavern);
/// let report = checker.template("{{.mood = wary}}{{chra}} has {{.hp}} HP")?;
/// let found: Vec<_> = report.findings().iter().map(|finding| (finding.rule(), finding.column())).collect();
/// assert_eq!(found, [(Rule::UnknownMacro, 17), (Rule::UnsetVariable, 30)]);
/// assert!(report.reads().eq(["hp"]) && report.writes().eq(["mood"]));
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Checker {
    shared: Arc<Shared>,
    dialect: Option<Dialect>,
    given: Option<Variables>,
    allowed: Vec<Rule>,
    cancel: Option<Cancel>,
}

impl Checker {
    pub(super) fn new(shared: Arc<Shared>) -> Self {
        let cancel = shared.settings.cancel.clone();
        Self { shared, dialect: None, given: None, allowed: Vec::new(), cancel }
    }

    /// Sets the dialect. Without this, a preset or a card is in `sillytavern`, and a template in the engine's.
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect: Some(dialect), ..self }
    }

    /// Says which variables the host will give, so that reading them is no mistake.
    pub fn given(self, variables: &Variables) -> Self {
        Self { given: Some(variables.clone()), ..self }
    }

    /// Turns a rule off.
    pub fn allow(mut self, rule: Rule) -> Self {
        self.allowed.push(rule);
        self
    }

    /// Lets `cancel` end a check, in place of the engine's handle.
    pub fn cancel_on(self, cancel: &Cancel) -> Self {
        Self { cancel: Some(cancel.clone()), ..self }
    }

    /// Checks a template.
    ///
    /// # Errors
    /// Only if checking it is past a limit.
    pub fn template(&self, text: &str) -> Result<Report> {
        self.run(self.shared.settings.dialect, |check| check.template(text))
    }

    /// Checks a snippet.
    ///
    /// # Errors
    /// Only if checking it is past a limit.
    pub fn code(&self, code: &str) -> Result<Report> {
        self.run(self.shared.settings.dialect, |check| check.code(code))
    }

    /// Checks a template, a card, a lorebook, regex scripts, or all the prompts in a preset's order, on or off. The
    /// lorebook and the scripts inside a card or a preset are checked with it.
    ///
    /// # Errors
    /// Only if checking it is past a limit.
    pub fn file(&self, file: &File) -> Result<Report> {
        if let File::Template(text) = file { self.template(text) } else { self.files([file]) }
    }

    /// Checks files that are used together, so that one may read the variables that another sets.
    ///
    /// # Errors
    /// Only if checking them is past a limit.
    pub fn files<'f>(&self, files: impl IntoIterator<Item = &'f File>) -> Result<Report> {
        self.run(Dialect::SillyTavern, |check| {
            files.into_iter().try_for_each(|file| match file {
                File::Template(text) => check.template(text),
                File::Preset(preset) => check.preset(preset),
                File::Card(card) => check.card(card),
                File::Lorebook(lorebook) => check.lorebook(lorebook),
                File::RegexScripts(scripts) => check.scripts(scripts),
            })
        })
    }

    fn run<'c>(&'c self, dialect: Dialect, work: impl FnOnce(&mut Check<'c, 'c>) -> Result<()>) -> Result<Report> {
        let Shared { settings, templates, .. } = &*self.shared;
        let mut check = Check::new(
            self.dialect.unwrap_or(dialect),
            templates.host_names(),
            &self.allowed,
            Meter::cancellable(&settings.limits, &self.cancel),
        );
        work(&mut check)?;
        check.finish([self.given.as_ref(), settings.globals.as_ref()])
    }
}

impl fmt::Debug for Checker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checker")
            .field("dialect", &self.dialect)
            .field("allowed", &self.allowed)
            .finish_non_exhaustive()
    }
}
