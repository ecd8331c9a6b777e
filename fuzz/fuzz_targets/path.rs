//! A path reads back what it wrote.

#![no_main]

libfuzzer_sys::fuzz_target!(|paths: &str| {
    let code =
        "a = vars['x']; b = vars['y']; vars[b]; vars[a] = [b]; vars[b] = 77; result = vars[b] == 77 and b in vars";
    let response = hognose_fuzz::run_on(code, paths);
    assert!(response.error().is_some() || response.text() == "True");
});
