//! The one executor. Every front door builds a [`Job`], and asks for as much of its outcome as it needs.

mod output;
mod run;
mod task;

use std::sync::Arc;

use once_cell::race::OnceBox;

pub(crate) use output::Output;
pub(crate) use run::Run;
pub(crate) use task::Task;

use crate::base::cache::Cache;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::Limits;
use crate::compiler::cache::CodeCache;
use crate::data::{Field, Variables};
use crate::runtime::heap::Lent;
use crate::runtime::lookup::Lookup;
use crate::runtime::options::{Options, Settings, Terms};
use crate::runtime::store::{Allowance, Inputs, Writes};
use crate::runtime::{PatternCache, Runtime};
use crate::tavern::prompt::Chat;
use crate::template::{Context, Diagnostics, HostMacros, TemplateCache};

/// The most that the cache of patterns holds.
const PATTERN_BYTES: usize = 8 << 20;

/// What an engine shares with its programs and templates.
pub(crate) struct Shared {
    pub settings: Settings,
    pub code: CodeCache,
    pub templates: TemplateCache,
    patterns: PatternCache,
    /// The table of a request that brings none.
    pub no_variables: Variables,
}

impl Shared {
    pub fn new(settings: Settings, hosts: HostMacros) -> Self {
        Self {
            code: CodeCache::new(Arc::clone(&settings.vocabulary)),
            templates: TemplateCache::new(hosts, Arc::clone(&settings.vocabulary)),
            patterns: Cache::new(PATTERN_BYTES),
            settings,
            no_variables: Variables::new(),
        }
    }

    /// The default settings, for work that belongs to no engine.
    pub fn default_one() -> &'static Self {
        static DEFAULT: OnceBox<Shared> = OnceBox::new();
        DEFAULT.get_or_init(|| Box::new(Shared::new(Settings::default(), HostMacros::default())))
    }
}

/// What a run starts from, and under which settings.
#[derive(Clone, Copy)]
pub(crate) struct Job<'j> {
    inputs: Inputs<'j>,
    shared: &'j Shared,
    chat: Option<&'j Chat>,
    lent: Lent<'j>,
    row_number: u64,
}

/// All that came of a job.
#[derive(Clone)]
pub(crate) struct Outcome {
    pub output: Output,
    pub writes: Writes,
    /// The first failure.
    pub error: Option<Error>,
    /// Whether the output stands, as it does if there is no error or the response is partial.
    pub has_output: bool,
    pub diagnostics: Vec<Error>,
    pub instructions: u64,
    pub peak_memory_bytes: usize,
}

impl<'j> Job<'j> {
    #[inline(always)]
    pub fn new(shared: &'j Shared, table: &'j Variables) -> Self {
        let inputs = Inputs { terms: Terms::of(&shared.settings), table, lookup: None, supply: None };
        Self { inputs, shared, chat: None, lent: Lent::default(), row_number: 0 }
    }

    /// Runs it under other settings than its engine's.
    #[cfg(feature = "plan")]
    pub fn settings(mut self, settings: &'j Settings) -> Self {
        self.inputs.terms = Terms::of(settings);
        self
    }

    #[inline(always)]
    pub fn options(mut self, options: &'j Options) -> Self {
        self.inputs.terms = self.inputs.terms.with(options);
        self.inputs.lookup = self.inputs.terms.lookup();
        self
    }

    /// Runs it for one of many rows. Its lookup, if it has one, takes the place of that of the options.
    #[inline(always)]
    pub fn row(mut self, number: u64, fields: &'j [Field], lookup: Option<&'j dyn Lookup>) -> Self {
        self.row_number = number;
        self.lent.fields = fields;
        self.inputs.lookup = lookup.or(self.inputs.lookup);
        self
    }

    /// Has the run read the code's text where it is. That is only for a run that gives no writes, which could outlive it.
    #[inline(always)]
    pub fn lending(mut self, constants: &'j str) -> Self {
        self.lent.constants = constants;
        self
    }

    /// Has a chat fill the variables that the table lacks.
    #[inline(always)]
    pub fn chat(mut self, chat: Option<&'j Chat>) -> Self {
        if let Some(chat) = chat {
            self.chat = Some(chat);
            self.inputs.supply = Some(chat);
        }
        self
    }

    #[inline(always)]
    pub fn terms(&self) -> Terms<'j> {
        self.inputs.terms
    }

    #[inline(always)]
    pub fn table(&self) -> &'j Variables {
        self.inputs.table
    }

    /// Sets up a runtime alone, and tears it down.
    #[inline(always)]
    pub fn with_runtime<T>(self, work: impl FnOnce(&mut Runtime) -> T) -> T {
        let Self { inputs, shared, lent, row_number, .. } = self;
        Runtime::scoped(
            &inputs,
            lent,
            &shared.patterns,
            #[inline(always)]
            |runtime| {
                runtime.row_number = row_number;
                work(runtime)
            },
        )
    }

    /// Sets up a run, and tears it down. This alone is for moving values in and out, which a cancel does not stop.
    #[inline(always)]
    pub fn enter<T>(&self, work: impl FnOnce(&mut Run) -> T) -> T {
        self.with_runtime(
            #[inline(always)]
            |runtime| work(&mut self.run_on(runtime)),
        )
    }

    /// Its run, on a runtime that has been set up for it.
    #[inline(always)]
    pub fn run_on<'r, 'a>(&self, runtime: &'r mut Runtime<'a>) -> Run<'r, 'a>
    where
        'j: 'r,
    {
        let context = Context {
            runtime,
            code: &self.shared.code,
            templates: &self.shared.templates,
            diagnostics: Diagnostics::default(),
            has_card: self.chat.is_some_and(Chat::has_card),
            scene: None,
        };
        Run { context, allowance: None, passed: None }
    }

    /// As [`Self::output`], for compiled code that needs nothing but a runtime.
    #[inline(always)]
    pub fn bare_output<T>(self, work: impl FnOnce(&mut Runtime) -> Result<T>) -> Result<T> {
        self.with_runtime(
            #[inline(always)]
            |runtime| {
                runtime.meter.check_cancel()?;
                let made = work(runtime)?;
                runtime.store.check(&runtime.heap)?;
                Ok(made)
            },
        )
    }

    /// Does `work`, and gives only what it made.
    #[inline(always)]
    pub fn output<T>(&self, work: impl FnOnce(&mut Run) -> Result<T>) -> Result<T> {
        self.enter(
            #[inline(always)]
            |run| run.output(work),
        )
    }

    /// Does `work`, and also gives its writes, its diagnostics and what it used. `empty` is its output if it fails.
    #[inline(always)]
    pub fn outcome(&self, empty: impl Fn() -> Output, work: impl FnOnce(&mut Run) -> Result<Output>) -> Outcome {
        self.enter(
            #[inline(always)]
            |run| {
                run.allowance = Some(Allowance::new(run.context.runtime.terms().host_limits()));
                let (mut output, mut error) = match run.start(work) {
                    Ok(output) => (output, None),
                    Err(error) => (empty(), Some(error)),
                };
                let is_partial = error.is_none() && self.terms().is_partial();
                if is_partial {
                    error = run.passed.take();
                }
                // A host that cancels does not want to wait while hundreds of megabytes are written out.
                if error.as_ref().is_some_and(|error| error.kind() == ErrorKind::Cancelled) {
                    run.allowance = Some(Allowance::new(&Limits::AFTER_A_CANCEL));
                }
                let mut writes = Writes::default();
                if output.has_one_table() {
                    let ending = run.finish(true);
                    (writes, error) = (ending.writes, error.or(ending.error));
                }
                if error.is_none() {
                    error = run.pay_for_json(&output).err();
                }
                let has_output = error.is_none() || is_partial && !output.is_of_code();
                if !has_output {
                    output = empty();
                }
                let Context { runtime, diagnostics, .. } = &mut run.context;
                Outcome {
                    output,
                    writes,
                    error,
                    has_output,
                    diagnostics: std::mem::take(&mut diagnostics.list),
                    instructions: runtime.meter.instructions_used(),
                    peak_memory_bytes: runtime.meter.peak_memory(),
                }
            },
        )
    }
}

impl Outcome {
    /// That of a request that could not be read.
    pub fn rejected(error: Error) -> Self {
        let (output, writes) = (Output::Rejected, Writes::default());
        Self {
            output,
            writes,
            error: Some(error),
            has_output: false,
            diagnostics: Vec::new(),
            instructions: 0,
            peak_memory_bytes: 0,
        }
    }
}
