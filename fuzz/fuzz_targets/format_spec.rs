//! Format specs and `%` layouts, on each kind of value.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    for value in ["legacy_num(vars['y'], -2.5)", "-2 ** 70", "65", "vars['s']", "(1, 2.5, 'é')", "{'a': 1e999}"] {
        for code in [format!("f'{{ {value} :{{vars['x']}}}}'"), format!("vars['x'] % ({value})")] {
            hognose_fuzz::check(&hognose_fuzz::run_on(&code, input), &code);
        }
    }
});
