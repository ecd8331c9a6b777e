//! The `python` macro, which both dialects have.

use super::Library;
use crate::bytecode::Code;
use crate::data::Val;
use crate::error::{Error, Result, error, locate_all};
use crate::meter::Meter;
use crate::runtime::Runtime;
use crate::{compile, vm};

/// Compiles code ahead of a render. What cannot be compiled is left to fail in its turn, with its diagnostic.
pub(super) fn prepare(source: &str, library: &Library, meter: &mut Meter) -> Result<Option<Code>> {
    compile::pay(source, meter)?;
    compile::compile(source, &library.vocabulary, meter)
        .ok()
        .map(|code| meter.allocate(code.bytes()).map(|()| code))
        .transpose()
}

#[inline(always)]
pub(super) fn run_prepared(runtime: &mut Runtime, stack: &mut Vec<Val>, code: &Code) -> Result<Val> {
    vm::execute(runtime, stack, code).map_err(|error| in_code(error, &code.source))
}

pub(super) fn run(runtime: &mut Runtime, stack: &mut Vec<Val>, library: &Library, source: &str) -> Result<Val> {
    let code = compile::cached(&library.programs, source, &library.vocabulary, &mut runtime.meter);
    code.and_then(|code| vm::execute_held(runtime, stack, &code)).map_err(|error| in_code(error, source))
}

#[cold]
pub(super) fn tainted_source() -> Error {
    error!(NotAllowed, "verbatim text cannot become Python source")
        .with_help("read the variable inside the code instead, with getvar('name')")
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
