//! What a program and a template both hold.

use std::sync::Arc;

use once_cell::race::OnceBox;

use super::row::Row;
use crate::base::earned::Earned;
use crate::base::limits::Cancel;
use crate::compiler::binding::Binding;
use crate::compiler::bytecode::Code;
use crate::engine::exec::{Job, Shared};
use crate::runtime::lookup::{PathStep, steps_of};
use crate::runtime::options::{Options, Terms};
use crate::template::Compiled;
use crate::vm::lean::{Lean, Source};

/// By this many runs, lean ones would have saved about what the translation costs.
const WORTH_RUNS: u32 = 16;

/// Compiled code, or a compiled template.
pub(crate) trait Runnable {
    fn bytecode(&self) -> Option<&Code>;

    /// `slots` are those of its sites.
    fn translated(&self, slots: &[u32]) -> Option<Lean>;
}

impl Runnable for Box<Code> {
    #[inline(always)]
    fn bytecode(&self) -> Option<&Code> {
        Some(self)
    }

    fn translated(&self, slots: &[u32]) -> Option<Lean> {
        Lean::of(self, slots)
    }
}

impl Runnable for Compiled {
    #[inline(always)]
    fn bytecode(&self) -> Option<&Code> {
        self.code()
    }

    fn translated(&self, slots: &[u32]) -> Option<Lean> {
        self.lean(slots)
    }
}

pub(crate) struct Prepared<T> {
    pub shared: Arc<Shared>,
    pub compiled: T,
    /// It is worked out when it is first needed.
    binding: OnceBox<Binding>,
    lean: Earned<Option<Lean>>,
}

impl<T: Runnable> Prepared<T> {
    pub fn new(shared: Arc<Shared>, compiled: T) -> Arc<Self> {
        Arc::new(Self { shared, compiled, binding: OnceBox::new(), lean: Earned::default() })
    }

    #[inline]
    pub fn binding(&self) -> &Binding {
        self.binding.get_or_init(|| Box::new(self.compiled.bytecode().map(Binding::of).unwrap_or_default()))
    }

    /// The path of each slot, from the name of its variable on.
    pub fn paths(&self) -> Vec<Vec<PathStep<'_>>> {
        let paths = self.binding().sites.iter().filter_map(|&site| Some(self.compiled.bytecode()?.path(site)));
        paths.map(|path| [PathStep::Key(path.variable().name())].into_iter().chain(steps_of(path)).collect()).collect()
    }

    fn translate(&self) -> Option<Lean> {
        Lean::is_within(&self.shared.settings.limits).then(|| self.compiled.translated(&self.binding().slots))?
    }

    /// Whether a lean run may stand in for one with these options.
    #[inline(always)]
    fn allows_lean(&self, options: &Options) -> bool {
        let terms = Terms::of(&self.shared.settings).with(options);
        terms.own_limits().is_none()
            && terms.own_dialect().is_none()
            && !terms.cancel().as_ref().is_some_and(Cancel::is_cancelled)
    }

    /// Counts a run, and gives what to try a lean one with, if that may stand in for it.
    #[inline(always)]
    pub fn lean_for<'r>(&self, row: &Row<'r>, options: &Options) -> Option<(&Lean, Source<'r>)> {
        let lean = self.lean.after(WORTH_RUNS, || self.translate())?.as_ref()?;
        let source = match row.variables {
            Some(table) => Source::Table(table, Terms::of(&self.shared.settings).with(options).lookup().is_none()),
            None => Source::Fields(row.fields),
        };
        self.allows_lean(options).then_some((lean, source))
    }

    /// The job for a row, and the slots that its code is to read.
    #[inline(always)]
    pub fn job_for<'j>(&'j self, row: &Row<'j>, options: &'j Options) -> (Job<'j>, &'j [u32]) {
        let job = Job::new(&self.shared, row.variables.unwrap_or(&self.shared.no_variables)).options(options);
        let slots = if row.fields.is_empty() { &[] } else { &self.binding().slots[..] };
        (job.row(row.number, row.fields, row.lookup), slots)
    }

    /// What each row of a table is to try first.
    #[cfg(feature = "arrow")]
    pub fn lean_for_table(&self, options: &Options) -> Option<&Lean> {
        self.lean.now(|| self.translate()).as_ref().filter(|_| self.allows_lean(options))
    }

    /// The job for a table, before it has been given any rows.
    #[cfg(feature = "arrow")]
    pub fn job_for_table<'j>(&'j self, options: &'j Options) -> Job<'j> {
        Job::new(&self.shared, &self.shared.no_variables).options(options)
    }
}
