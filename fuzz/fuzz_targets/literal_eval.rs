//! Whatever is read as a literal is code too, and is one whatever the variables hold.

#![no_main]

use hognose::extract::literal_eval;
use hognose::{Engine, Variables};
use hognose_fuzz::VARIABLES;

libfuzzer_sys::fuzz_target!(|source: &str| {
    if let Ok(literal) = literal_eval(source, None) {
        literal.to_value();
        let program = Engine::new().compile(source).unwrap();
        assert_eq!(program.eval(&VARIABLES), program.eval(&Variables::new()));
    }
});
