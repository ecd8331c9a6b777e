//! The module behind the npm package. Only the wrapper in `lib/` calls it.
//!
//! Data comes in as the bytes that `reading` describes, and goes out onto the wrapper's stack, through `giving`. An engine,
//! a program or a file is a number in `objects`. An exported function gives 0 if it failed, and then the error is on that stack.

mod chat;
mod compiled;
mod engine;
mod files;
mod giving;
mod host;
mod objects;
mod reading;

#[cfg(target_family = "wasm")]
mod memory {
    use cap::Cap;
    use talc::wasm::{WasmDynamicTalc, new_wasm_dynamic_allocator};
    use wasm_bindgen::prelude::*;

    #[global_allocator]
    static ALLOCATOR: Cap<WasmDynamicTalc> = Cap::new(new_wasm_dynamic_allocator(), usize::MAX);

    #[wasm_bindgen(js_name = bytesInUse)]
    pub fn bytes_in_use() -> usize {
        ALLOCATOR.allocated()
    }
}

use hognose::{Error, ErrorKind, Result};

/// The status of a call that worked, and made no object.
const DONE: u32 = 1;

/// What an exported function gives for its work.
#[inline]
fn status(work: impl FnOnce() -> Result<u32>) -> u32 {
    work().unwrap_or_else(|error| {
        giving::error(&error);
        0
    })
}

fn refusal(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Request, message)
}
