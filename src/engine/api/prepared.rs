//! What a program and a template both hold.

use std::sync::Arc;

use once_cell::race::OnceBox;

use super::row::Row;
use crate::compiler::binding::Binding;
use crate::compiler::bytecode::Code;
use crate::engine::exec::{Job, Shared};
use crate::runtime::lookup::{PathStep, steps_of};
use crate::runtime::options::Options;

pub(crate) struct Prepared<T> {
    pub shared: Arc<Shared>,
    pub compiled: T,
    /// It is worked out when a host first asks for the paths.
    binding: OnceBox<Binding>,
}

impl<T> Prepared<T> {
    pub fn new(shared: Arc<Shared>, compiled: T) -> Arc<Self> {
        Arc::new(Self { shared, compiled, binding: OnceBox::new() })
    }

    /// `code` is its own, if it has any.
    #[inline]
    pub fn binding(&self, code: Option<&Code>) -> &Binding {
        self.binding.get_or_init(|| Box::new(code.map(Binding::of).unwrap_or_default()))
    }

    /// The path of each slot, from the name of its variable on.
    pub fn paths<'c>(&self, code: Option<&'c Code>) -> Vec<Vec<PathStep<'c>>> {
        let paths = self.binding(code).sites.iter().filter_map(|&site| Some(code?.path(site)));
        paths.map(|path| [PathStep::Key(path.variable().name())].into_iter().chain(steps_of(path)).collect()).collect()
    }

    /// The job for a row, and the slots that its code is to read.
    #[inline(always)]
    pub fn job_for<'j>(&'j self, row: &Row<'j>, code: Option<&Code>, options: &'j Options) -> (Job<'j>, &'j [u32]) {
        let job = Job::new(&self.shared, row.variables.unwrap_or(&self.shared.no_variables)).options(options);
        let slots = if row.fields.is_empty() { &[] } else { &self.binding(code).slots[..] };
        (job.row(row.number, row.fields, row.lookup), slots)
    }

    /// The job for a table, before it has been given any rows.
    #[cfg(feature = "arrow")]
    pub fn job_for_table<'j>(&'j self, options: &'j Options) -> Job<'j> {
        Job::new(&self.shared, &self.shared.no_variables).options(options)
    }
}
