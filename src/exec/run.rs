//! A job under way, and the steps that every kind of work is made of.

use super::Output;
use crate::bytecode::Code;
use crate::data::{Val, json_writer};
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::store::{Allowance, Ending};
use crate::template::Context;
use crate::vm;

pub(crate) struct Run<'r, 'a> {
    pub context: Context<'r, 'a>,
    /// What pays for writing out the variables, if the caller wants them.
    pub(super) allowance: Option<Allowance<'a>>,
}

impl Run<'_, '_> {
    /// Does `work`, unless the run has been cancelled already.
    #[inline(always)]
    pub fn start<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.context.runtime.meter.check_cancel()?;
        work(self)
    }

    /// Runs compiled code, and gives its result as text.
    #[inline(always)]
    pub fn code(&mut self, code: &Code) -> Result<String> {
        let outcome = vm::execute(self.context.runtime, self.context.stack, code);
        self.result_text(outcome, &code.source)
    }

    /// As [`Self::code`], for source.
    #[inline(always)]
    pub fn source(&mut self, source: &str) -> Result<String> {
        let Context { runtime, stack, library, .. } = &mut self.context;
        let outcome = library.code(source, &mut runtime.meter).and_then(|code| vm::execute_held(runtime, stack, &code));
        self.result_text(outcome, source)
    }

    #[inline(always)]
    fn result_text(&mut self, outcome: Result<Val>, source: &str) -> Result<String> {
        match outcome {
            Ok(value) => self.context.runtime.result_text(value),
            Err(error) => Err(self.reported(error, source)),
        }
    }

    /// The error of code is also a diagnostic, if it has a place.
    #[cold]
    fn reported(&mut self, error: Error, source: &str) -> Error {
        let error = error.located(source);
        if error.line().is_some() {
            self.context.diagnostics.list.push(error.clone());
        }
        error
    }

    /// Fails if a variable has come to hold what is not data.
    #[inline(always)]
    pub fn check_variables(&mut self) -> Result<()> {
        self.context.runtime.store.check(&self.context.runtime.heap)
    }

    /// Ends the work on one table. Unless that `is_last`, the run may start again from the same variables.
    #[inline(always)]
    pub fn finish(&mut self, is_last: bool) -> Ending {
        let Runtime { store, heap, meter, .. } = self.context.runtime;
        match &mut self.allowance {
            Some(allowance) => store.finish(heap, meter.memory_used(), is_last, allowance),
            None => Ending { error: store.check(heap).err(), ..Ending::default() },
        }
    }

    /// Ends a run of the host's own, and gives its writes, which are paid for apart from the run.
    pub fn finish_with_writes(&mut self) -> Ending {
        self.allowance = Some(Allowance::new(self.context.runtime.terms().host_limits()));
        self.finish(true)
    }

    /// Pays for the room that escapes take in the response's JSON.
    #[inline(always)]
    pub(super) fn pay_for_json(&mut self, output: &Output) -> Result<()> {
        match &mut self.allowance {
            Some(allowance) if !json_writer::is_sure_to_fit(output.rendered_bytes(), allowance) => {
                pay_for_escapes(output, allowance)
            }
            _ => Ok(()),
        }
    }
}

#[cold]
fn pay_for_escapes(output: &Output, allowance: &mut Allowance) -> Result<()> {
    for text in output.rendered() {
        let escaped_len = json_writer::escaped_len(text, allowance)?;
        allowance.allocate(escaped_len - text.len())?;
    }
    Ok(())
}
