//! The `python` macro, in the two dialects that go on after a macro has failed.

use std::sync::{Arc, OnceLock};

use super::Context;
use crate::base::error::{Error, Result, Span, error, locate_all};
use crate::base::meter::Meter;
use crate::compiler::bytecode::Code;
use crate::compiler::compile;
use crate::data::Val;
use crate::runtime::vocabulary::Vocabulary;
use crate::vm;

/// Code that is typed in a template.
pub(super) struct Snippet {
    pub span: Span,
    code: Slot,
}

enum Slot {
    /// Compiled and paid for with its template.
    Ready(Box<Code>),
    /// Compiled when it first runs, and paid for whenever it runs. Code that is refused stays so, and fails in its turn.
    Lazy(OnceLock<Arc<Code>>),
}

impl Snippet {
    pub fn new(span: Span, meter: &mut Meter) -> Result<Self> {
        meter.allocate_items::<Self>(1)?;
        Ok(Self { span, code: Slot::Lazy(OnceLock::new()) })
    }

    pub fn compile_now(&mut self, template: &str, vocabulary: &Vocabulary, meter: &mut Meter) -> Result<()> {
        let source = &template[self.span.range()];
        compile::pay(source, meter)?;
        if let Ok(code) = compile::compile(source, vocabulary, meter) {
            meter.allocate(code.bytes())?;
            self.code = Slot::Ready(code);
        }
        Ok(())
    }

    /// The most memory that it can come to hold. Code that is larger is looked up each time.
    pub fn most_bytes(&self) -> usize {
        1024 + 24 * self.span.len()
    }

    #[inline(always)]
    pub fn run(&self, context: &mut Context, template: &str) -> Result<Val> {
        match &self.code {
            Slot::Ready(code) => vm::execute(context.runtime, code).map_err(|error| in_code(error, &code.source)),
            Slot::Lazy(slot) => {
                let source = &template[self.span.range()];
                self.run_lazily(context, source, slot).map_err(|error| in_code(error, source))
            }
        }
    }

    #[inline(never)]
    fn run_lazily(&self, context: &mut Context, source: &str, slot: &OnceLock<Arc<Code>>) -> Result<Val> {
        if let Some(code) = slot.get() {
            compile::pay(source, &mut context.runtime.meter)?;
            return vm::execute_held(context.runtime, code);
        }
        let code = context.code.obtain(source, &mut context.runtime.meter)?;
        let outcome = vm::execute_held(context.runtime, &code);
        if code.bytes() <= self.most_bytes() {
            let _ = slot.set(code);
        }
        outcome
    }
}

/// Runs code that is known only now.
pub(super) fn run(context: &mut Context, source: &str) -> Result<Val> {
    let code = context.code.obtain(source, &mut context.runtime.meter);
    code.and_then(|code| vm::execute_held(context.runtime, &code)).map_err(|error| in_code(error, source))
}

#[cold]
pub(super) fn data_as_source() -> Error {
    error!(NotAllowed, "the text of a chat cannot become Python source")
        .with_help("read the variable inside the code instead, with vars['name']")
}

#[cold]
pub(super) fn macro_in_code() -> Error {
    error!(Syntax, "code cannot hold '{{{{', so no macro can stand inside it")
        .with_help("read the variable inside the code instead, as in vars['name']")
}

/// A diagnostic is placed at its macro, so for code of several lines the message says which line.
#[cold]
fn in_code(mut error: Error, code: &str) -> Error {
    locate_all(std::slice::from_mut(&mut error), code);
    match error.line().filter(|_| code.contains('\n')) {
        Some(line) => {
            let message = format!("{} (line {line} of the macro)", error.message());
            error.reworded(message)
        }
        None => error,
    }
}
