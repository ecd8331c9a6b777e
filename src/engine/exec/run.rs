//! A job under way, and the steps that every kind of work is made of.

use super::Output;
use crate::base::cache::FromSource;
use crate::base::error::{Error, ErrorKind, Result};
use crate::compiler::bytecode::Code;
use crate::data::{Val, Value, json_writer};
use crate::runtime::Runtime;
use crate::runtime::options::Dialect;
use crate::runtime::store::{Allowance, Ending};
use crate::template::{Compiled, Context, Source, finished_output, new_output};
use crate::vm;

/// What each message or text costs, beside rendering it.
const ITEM_PRICE: usize = 4;

pub(crate) struct Run<'r, 'a> {
    pub context: Context<'r, 'a>,
    /// What pays for writing out the variables, if the caller wants them.
    pub(super) allowance: Option<Allowance<'a>>,
    /// The first error that a partial response went past.
    pub(super) passed: Option<Error>,
}

impl Run<'_, '_> {
    /// Does `work`, unless the run has been cancelled already.
    #[inline(always)]
    pub fn start<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.context.runtime.meter.check_cancel()?;
        let made = work(self)?;
        match self.context.diagnostics.list.first() {
            Some(failure) if self.context.runtime.terms().is_strict() => Err(failure.clone()),
            _ => Ok(made),
        }
    }

    /// Does `work` as the whole of the run. It fails too if a variable has come to hold what is not data.
    #[inline(always)]
    pub fn output<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let made = self.start(work)?;
        self.check_variables()?;
        self.passed.take().map_or(Ok(made), Err)
    }

    #[inline(always)]
    pub fn template(&mut self, compiled: &Compiled) -> Result<String> {
        let mut out = new_output(compiled.source(), self.context.runtime.meter.memory_left());
        let outcome = self.context.render_compiled(&mut out, compiled, &[]);
        finished_output(out, outcome, &mut self.context.runtime.meter)
    }

    /// Renders one text of a request. If the response may be partial, a text that reaches a limit stays as it is.
    #[inline(always)]
    pub fn text(&mut self, source: Source, dialect: Dialect) -> Result<String> {
        if self.context.runtime.terms().is_partial() {
            return self.text_or_as_typed(source, dialect);
        }
        self.context.render(source, dialect)
    }

    #[inline(never)]
    fn text_or_as_typed(&mut self, source: Source, dialect: Dialect) -> Result<String> {
        let is_over = self.passed.as_ref().is_some_and(|error| error.kind() == ErrorKind::Timeout);
        if !is_over {
            match self.context.render(source, dialect) {
                Err(error) if self.goes_past(&error) => self.pass(error),
                outcome => return outcome,
            }
        }
        Ok(source.text().into())
    }

    fn goes_past(&self, error: &Error) -> bool {
        self.context.runtime.terms().is_partial() && matches!(error.kind(), ErrorKind::Limit | ErrorKind::Timeout)
    }

    pub(super) fn pass(&mut self, error: Error) {
        // The macro that was cut off may have stored what it read.
        self.context.runtime.store.settle_taint(true);
        if self.passed.is_none() || error.kind() == ErrorKind::Timeout {
            self.passed = Some(error);
        }
    }

    /// As [`Self::text`], for the message or the text at `index`.
    pub fn item(&mut self, index: usize, text: &str, dialect: Dialect) -> Result<String> {
        self.context.diagnostics.index = Some(index);
        self.context.runtime.meter.check_cancel()?;
        match self.context.runtime.meter.charge(ITEM_PRICE) {
            Err(error) if self.goes_past(&error) => self.pass(error),
            paid => paid?,
        }
        self.text(Source::Borrowed(text), dialect)
    }

    /// Runs source, and gives its result as it is.
    #[inline(always)]
    pub fn value_of_source(&mut self, source: &str) -> Result<Value> {
        let value = self.execute_source(source).map_err(|error| error.located(source))?;
        self.context.runtime.result_value(value)
    }

    /// Runs compiled code, and gives its result as text.
    #[inline(always)]
    pub fn code(&mut self, code: &Code) -> Result<String> {
        let outcome = vm::execute(self.context.runtime, code);
        self.note_no_result(&outcome, code);
        self.result_text(outcome, &code.source)
    }

    /// As [`Self::code`], for source.
    #[inline(always)]
    pub fn source(&mut self, source: &str) -> Result<String> {
        let outcome = self.execute_source(source);
        self.result_text(outcome, source)
    }

    /// As [`Self::source`], and it also gives the result as a variable would hold it.
    pub fn source_with_value(&mut self, source: &str) -> Result<(String, Value)> {
        let result = self.execute_source(source).map_err(|error| self.reported(error, source))?.or(Val::None);
        let runtime = &mut *self.context.runtime;
        let (value, _) = runtime.export_held(result)?;
        Ok((runtime.result_text(result)?, value))
    }

    #[inline(always)]
    fn execute_source(&mut self, source: &str) -> Result<Val> {
        let Context { runtime, code: cache, .. } = &mut self.context;
        let code = cache.obtain(source, &mut runtime.meter)?;
        let outcome = vm::execute_held(runtime, &code);
        self.note_no_result(&outcome, &code);
        outcome
    }

    /// Only a whole response has room for the hint. It must not fail a strict run, and SmartTavern's own functions, whose
    /// responses may be partial, never give one.
    #[inline(always)]
    fn note_no_result(&mut self, outcome: &Result<Val>, code: &Code) {
        if self.allowance.is_some() && matches!(outcome, Ok(Val::Absent)) {
            let terms = self.context.runtime.terms();
            let hint = if terms.is_strict() || terms.is_partial() { None } else { code.missing_result() };
            self.context.diagnostics.list.extend(hint.map(|hint| hint.located(&code.source)));
        }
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
