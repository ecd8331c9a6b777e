//! The stack machine that runs code, plans and templates.
//!
//! [`dispatch`](dispatch::dispatch) is the loop of a full run, for which a [`lean`] run often stands in. The top of its stack and its result stay in registers: a value that is
//! stored as two words and soon copied as one stalls the processor for as long as several instructions take.

pub(crate) mod lean;

mod dispatch;
mod printing;
mod rare;
mod reader;
mod stack;

pub(crate) use self::reader::Reader;
use crate::base::error::{Error, Result, Span, error};
use crate::compiler::bytecode::Code;
use crate::data::{Text, Val};
use crate::runtime::Runtime;

/// The values that fit on the native stack, and how many are not charged for.
const NATIVE_STACK: usize = 16;
const FREE_STACK: usize = 256;
/// Most code needs no more than this, and filling the rest would be a twentieth of its run.
const SMALL_STACK: usize = 6;

/// What code runs on. A dialect that has steps of its own is one.
pub(crate) trait Machine<'a> {
    /// The runtime, and the text that has been printed.
    fn parts(&mut self) -> (&mut Runtime<'a>, &mut String);

    /// Does the step of a `Perform` instruction. An error ends the run.
    fn perform(&mut self, step: u32, operands: &[Val], reader: &Reader) -> Result<Val>;
}

/// The machine of code that has no such steps.
struct Plain<'m, 'a> {
    runtime: &'m mut Runtime<'a>,
    out: &'m mut String,
}

impl<'a> Machine<'a> for Plain<'_, 'a> {
    #[inline(always)]
    fn parts(&mut self) -> (&mut Runtime<'a>, &mut String) {
        (self.runtime, self.out)
    }

    fn perform(&mut self, _: u32, _: &[Val], _: &Reader) -> Result<Val> {
        Ok(Val::Absent)
    }
}

/// One run of a piece of code.
struct Frame<'f, M> {
    machine: M,
    reader: Reader<'f>,
    /// What the spans of its instructions point into.
    source: &'f str,
    /// The text of its string constants, as a string.
    constants: Text,
    /// Why the loop gave nothing.
    error: Option<Error>,
}

/// Runs `code`, and gives its result: `Absent` if it has none. An error carries its span.
#[inline(always)]
pub(crate) fn execute(runtime: &mut Runtime, code: &Code) -> Result<Val> {
    execute_bound(runtime, Reader::new(code))
}

/// As [`execute`], for code whose paths may be bound to the slots of a row.
#[inline(always)]
pub(crate) fn execute_bound(runtime: &mut Runtime, reader: Reader) -> Result<Val> {
    run(Plain { runtime, out: &mut String::new() }, reader, &reader.code.source)
}

/// As [`execute`], for code that the request compiled itself, and so is charged for holding.
pub(crate) fn execute_held(runtime: &mut Runtime, code: &Code) -> Result<Val> {
    let bytes = code.bytes();
    runtime.meter.hold(bytes)?;
    let outcome = execute(runtime, code);
    runtime.meter.release(bytes);
    outcome
}

/// As [`execute`], for a caller who reads the locals afterwards. They are at the start of `values`.
#[cfg(any(feature = "plan", feature = "session"))]
pub(crate) fn execute_on(runtime: &mut Runtime, values: &mut [Val], code: &Code) -> Result<Val> {
    Frame::new(Plain { runtime, out: &mut String::new() }, Reader::new(code), &code.source).run(values)
}

/// Runs a standard template's code, which prints to the end of `out`.
#[inline(always)]
pub(crate) fn render(runtime: &mut Runtime, reader: Reader, out: &mut String) -> Result<()> {
    let outcome = run(Plain { runtime, out }, reader, &reader.code.source);
    outcome.map(drop).inspect_err(|_| runtime.store.close_all_loops())
}

/// Runs code on a machine. `source` is what it was compiled from.
#[inline(always)]
pub(crate) fn run<'a>(machine: impl Machine<'a>, reader: Reader, source: &str) -> Result<Val> {
    let mut frame = Frame::new(machine, reader, source);
    let (mut small, mut native);
    let values: &mut [Val] = match reader.code.stack_size {
        size if size <= SMALL_STACK => {
            small = [Val::Absent; SMALL_STACK];
            &mut small
        }
        size if size <= NATIVE_STACK => {
            native = [Val::Absent; NATIVE_STACK];
            &mut native
        }
        _ => return frame.run_on_heap().ok_or_else(|| frame.take_error()),
    };
    frame.run(values)
}

impl<'f, 'a, M: Machine<'a>> Frame<'f, M> {
    #[inline(always)]
    fn new(machine: M, reader: Reader<'f>, source: &'f str) -> Self {
        Self { machine, reader, source, constants: Text::new(0, 0), error: None }
    }

    #[inline(always)]
    fn run(&mut self, values: &mut [Val]) -> Result<Val> {
        let code = self.reader.code;
        for (value, &local) in values.iter_mut().zip(&code.locals) {
            *value = local;
        }
        let Runtime { heap, meter, .. } = self.machine.parts().0;
        meter.charge(code.price)?;
        let text_start = heap.text_end();
        self.constants = match heap.as_constants(&code.text) {
            Some(lent) => lent,
            None => heap.add_constants(&code.text, meter)?,
        };
        dispatch::dispatch(self, values).ok_or_else(|| {
            let error = self.take_error();
            self.machine.parts().0.blaming_undefined(error, text_start)
        })
    }

    /// It leaves its error as the loop does, so that the callers of both have their result in registers.
    #[inline(never)]
    fn run_on_heap(&mut self) -> Option<Val> {
        let size = self.reader.code.stack_size;
        let bytes = if size > FREE_STACK { size * size_of::<Val>() } else { 0 };
        let outcome = self.machine.parts().0.meter.allocate(bytes).and_then(|()| {
            let outcome = self.run(&mut vec![Val::Absent; size]);
            self.machine.parts().0.meter.release(bytes);
            outcome
        });
        outcome.map_err(|error| self.error = Some(error)).ok()
    }

    #[cold]
    fn fail(&mut self, error: Error, span: &Span) -> Option<Val> {
        self.error = Some(error.at(*span));
        None
    }

    #[cold]
    fn take_error(&mut self) -> Error {
        self.error.take().unwrap_or_else(|| error!(Value, "the run ended without a result"))
    }
}
