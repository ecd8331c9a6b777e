//! Names that last from one snippet to the next.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::engine::Engine;
use crate::base::error::{ErrorKind, Quoted, Result, fail};
use crate::base::meter::Meter;
use crate::compiler::compile;
use crate::compiler::syntax::normalised;
use crate::data::{Val, Value, Variables};
use crate::engine::exec::{Job, Run, Shared};
use crate::runtime::options::Options;
use crate::runtime::{Kept, NAME_BYTES, Runtime};
use crate::semantics::text::invalid_in_identifier;
use crate::vm;

/// Runs snippets one after another. Their names last, with their aliasing, and so does the table behind `vars`.
///
/// Each snippet has the engine's whole budget of instructions and time. What the session holds counts against each
/// snippet's memory limit, so it never holds more than that. A snippet that fails keeps the assignments that it made.
///
/// ```
/// let mut session = hognose::Engine::new().session();
/// session.set_global("hp", 42)?;
/// session.run("hurt = hp - 15")?;
/// assert!(session.run("hurt / 0").is_err());
/// assert_eq!(session.run("hurt * 2")?, "54");
/// assert_eq!(session.get_global("hurt")?, Some(27.into()));
/// # Ok::<(), hognose::Error>(())
/// ```
pub struct Session {
    shared: Arc<Shared>,
    kept: Kept,
    names: BTreeMap<String, Val>,
}

/// Why a session is entered. Unless it is only to read, what it holds counts against the memory limit.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Read,
    Write,
    Run,
}

impl Engine {
    /// Starts a session, with no names and no variables.
    pub fn session(&self) -> Session {
        Session { shared: Arc::clone(&self.0), kept: Kept::default(), names: BTreeMap::new() }
    }

    /// Compiles code that stands alone, but gives its last expression as a session's snippet does.
    #[cfg(feature = "mcp")]
    pub(crate) fn compile_cell(&self, source: &str) -> Result<super::Program> {
        let meter = &mut Meter::new(&self.0.settings.limits);
        let compiled = compile::session::compile(source, &self.0.settings.vocabulary, None, meter);
        Ok(super::Program::new(Arc::clone(&self.0), compiled.map_err(|error| error.located(source))?.0))
    }
}

impl Session {
    /// Gives `work` a runtime that has the session's values.
    fn enter<T>(
        &mut self,
        options: &Options,
        purpose: Purpose,
        work: impl FnOnce(&mut Runtime, &mut BTreeMap<String, Val>) -> Result<T>,
    ) -> Result<T> {
        let Self { shared, kept, names } = self;
        let lend = |run: &mut Run| {
            let runtime = &mut *run.context.runtime;
            let counted = if purpose == Purpose::Read { 0 } else { kept.held };
            runtime.meter.hold(counted)?;
            runtime.exchange(kept);
            // If the host's code panics, the values go with the runtime, and so must the names.
            let mut lent = std::mem::take(names);
            let outcome = work(runtime, &mut lent);
            runtime.exchange(kept);
            (*names, kept.held) = (lent, kept.held - counted + runtime.meter.memory_used());
            outcome
        };
        let job = Job::new(shared, &shared.no_variables).options(options);
        let outcome = if purpose == Purpose::Run { job.output(lend) } else { job.enter(lend) };
        // Whatever was missed, a second try then has all the room that there is.
        if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Limit) {
            kept.release_bytes(None);
        }
        outcome
    }

    /// Frees what is needed no more, such as `replaced`, if that is worth the time.
    fn tidy(&mut self, replaced: Vec<Val>) {
        self.kept.release(replaced);
        self.kept.collect(&mut self.names, self.shared.settings.limits.memory_bytes);
    }

    /// Runs a snippet. It gives `str()` of `result` if it assigns that, and else of its last statement if that is an
    /// expression. `None` gives empty text.
    ///
    /// # Errors
    /// If the code is refused, fails, or reaches a limit.
    pub fn run(&mut self, code: &str) -> Result<String> {
        self.run_with(code, &Options::new())
    }

    /// As [`run`](Self::run), with settings for this snippet alone.
    ///
    /// # Errors
    /// As `run`.
    pub fn run_with(&mut self, source: &str, options: &Options) -> Result<String> {
        let (variable_bytes, mut replaced, mut released_bytes) =
            (self.kept.variable_bytes(self.shared.settings.limits.memory_bytes), Vec::new(), Some(0));
        let outcome = self.enter(options, Purpose::Run, |runtime, names| {
            // Compiling has memory of its own, so that a session that is full can still be told to let go.
            let mut meter = Meter::cancellable(runtime.meter.limits, runtime.terms().cancel());
            let (mut code, locals) = compile::session::compile(
                source,
                runtime.terms().vocabulary(),
                Some(&|name| names.contains_key(name)),
                &mut meter,
            )?;
            runtime.meter.charge_unhurried(meter.instructions_used())?;
            for (name, local) in locals.iter().zip(&mut code.locals) {
                match names.get(name) {
                    Some(&value) => *local = value,
                    None => runtime.meter.allocate(NAME_BYTES + name.len())?,
                }
            }
            if code.may_shorten_lists() {
                released_bytes = None;
            } else if code.may_write_variables() {
                released_bytes = variable_bytes;
            }
            let mut values = code.locals.clone();
            values.resize(code.stack_size, Val::Absent);
            let result = vm::execute_on(runtime, &mut values, &code);
            let changed =
                locals.into_iter().zip(values).zip(&code.locals).filter(|((_, after), before)| after != *before);
            for ((name, value), _) in changed {
                replaced.extend(names.insert(name, value));
            }
            let text = runtime.result_text(result?)?;
            runtime.meter.release(text.len());
            Ok(text)
        });
        self.kept.release_bytes(released_bytes);
        self.tidy(replaced);
        outcome.map_err(|error| error.located(source))
    }

    /// A copy of what a name holds, as it would stand in a response's variables.
    ///
    /// # Errors
    /// If it is not data, or is past a limit.
    pub fn get_global(&mut self, name: &str) -> Result<Option<Value>> {
        let value = self.enter(&Options::new(), Purpose::Read, |runtime, names| {
            names.get(&*normalised(name)).map(|&value| runtime.export(value)).transpose()
        });
        self.tidy(Vec::new());
        value
    }

    /// Sets a name.
    ///
    /// # Errors
    /// If no code could use that name, or the session would hold more than the memory limit.
    pub fn set_global(&mut self, name: &str, value: impl Into<Value>) -> Result<()> {
        if name.is_empty() || name == "vars" || name.starts_with("__") || invalid_in_identifier(name).is_some() {
            fail!(Name, "{} is not a name that code can use", Quoted(name));
        }
        let mut replaced = Vec::new();
        let outcome = self.enter(&Options::new(), Purpose::Write, |runtime, names| {
            runtime.meter.allocate(NAME_BYTES + name.len())?;
            replaced.extend(names.insert(normalised(name).into(), runtime.import(&value.into())?));
            Ok(())
        });
        self.tidy(replaced);
        outcome
    }

    /// Forgets a name, and says whether it was there.
    pub fn remove_global(&mut self, name: &str) -> bool {
        let removed = self.names.remove(&*normalised(name));
        self.tidy(Vec::from_iter(removed));
        removed.is_some()
    }

    /// The names that are set, sorted.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.keys().map(String::as_str)
    }

    /// A copy of the table behind `vars`.
    ///
    /// # Errors
    /// If a variable has come to hold what is not data, or it is past a limit.
    pub fn variables(&mut self) -> Result<Variables> {
        let table = self.enter(&Options::new(), Purpose::Read, |runtime, _| runtime.export_table());
        self.tidy(Vec::new());
        table
    }

    /// Writes these variables to the table behind `vars`, beside those that it has.
    ///
    /// # Errors
    /// If the session would hold more than the memory limit.
    pub fn set_variables(&mut self, variables: &Variables) -> Result<()> {
        let replaced_bytes = self.kept.variable_bytes(self.shared.settings.limits.memory_bytes);
        self.kept.release_bytes(replaced_bytes);
        let outcome = self.enter(&Options::new(), Purpose::Write, |runtime, _| {
            let mut entries = variables.as_value().entries().into_iter().flatten();
            entries.try_for_each(|(name, value)| runtime.import_variable(name, &value))
        });
        self.tidy(Vec::new());
        outcome
    }

    /// The memory that the session holds, with what it has not yet noticed that it no longer needs.
    pub fn memory_bytes(&self) -> usize {
        self.kept.held
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("names", &self.names.keys()).finish_non_exhaustive()
    }
}
