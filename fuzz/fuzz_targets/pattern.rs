//! Patterns and replacements. Replacing each match with itself changes nothing, and every way to search agrees.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    let code = r"p = vars['x']; s = vars['y']; m = re.search(p, s)
result = re.sub(p, r'\g<0>', s) == s and bool(m) == bool(re.findall(p, s)) and (not re.match(p, s) or m.start() == 0)
m and (str(m), m.groups(), m.groupdict()); re.sub(p, vars['z'], s * 3, flags=2)";
    let response = hognose_fuzz::run_on(code, input);
    assert!(response.error().is_some() || response.text() == "True");
});
