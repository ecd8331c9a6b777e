//! Source of any kind compiles or is refused, and runs the same whether or not it comes from the cache.

#![no_main]

use hognose::Request;
use hognose_fuzz::{ENGINE, VARIABLES, check};

libfuzzer_sys::fuzz_target!(|code: &str| {
    let request = Request::code(code).variables(&VARIABLES);
    let (first, again) = (ENGINE.respond(&request), ENGINE.respond(&request));
    check(&first, code);
    assert_eq!((first.to_json(), first.usage().instructions), (again.to_json(), again.usage().instructions));
    if let Ok(program) = ENGINE.compile(code) {
        program.disassemble();
    }
});
