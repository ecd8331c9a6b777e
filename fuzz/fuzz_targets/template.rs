//! A text in the `standard` dialect renders the same compiled or not, `check` foresees each refusal, and no value acts.

#![no_main]

use std::sync::LazyLock;

use hognose::{Engine, Request, Severity};
use hognose_fuzz::{VARIABLES, builder, check, hit_limit};

static ENGINE: LazyLock<Engine> = LazyLock::new(|| builder().extended(true).names(true).build());

libfuzzer_sys::fuzz_target!(|text: &str| {
    let direct = ENGINE.respond(&Request::text(text).variables(&VARIABLES));
    check(&direct, text);
    assert!(direct.error().and_then(|error| error.span()).is_none_or(|span| text.get(span).is_some()));
    let report = ENGINE.checker().template(text);
    assert!(report.iter().flat_map(|report| report.findings()).all(|finding| text.get(finding.span()).is_some()));
    let Ok(template) = ENGINE.template(text) else {
        let is_foreseen = |report: hognose::Report| report.findings().iter().any(|it| it.severity() == Severity::Error);
        return assert!(hit_limit(&direct) || report.map_or(true, is_foreseen));
    };
    template.disassemble();
    let compiled = template.run(&VARIABLES);
    if !hit_limit(&compiled) && !hit_limit(&direct) {
        assert_eq!(compiled.to_json(), direct.to_json());
        // The last of these is a lean run, if the template has one.
        for _ in 0..if text.len() < 200 { 18 } else { 0 } {
            assert!(template.render(&VARIABLES).ok().is_none_or(|rendered| rendered == compiled.text()));
        }
    }
    // The variable `m` holds a macro that would set `n` to "0", which this text could not do itself.
    if !text.to_lowercase().contains("var") && !text.contains("legacy") && text.is_ascii() {
        assert_eq!(compiled.variables().get("n"), Some(7.into()));
    }
});
