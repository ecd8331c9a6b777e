//! A text in the `sillytavern` dialect renders the same compiled or not, and both dialects' checks point into it.

#![no_main]

use hognose::{Dialect, Options, Request};
use hognose_fuzz::{ENGINE, VARIABLES, check, hit_limit};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for dialect in [Dialect::SmartTavern, Dialect::SillyTavern] {
        if let Ok(report) = ENGINE.checker().dialect(dialect).template(text) {
            assert!(report.findings().iter().all(|finding| text.get(finding.span()).is_some()));
        }
    }
    let Ok(template) = ENGINE.template_in(Dialect::SillyTavern, text) else { return };
    for options in [Options::new(), Options::new().verbatim("m").verbatim("s").globals(&VARIABLES)] {
        let compiled = template.run_with(&VARIABLES, &options);
        let direct =
            ENGINE.respond(&Request::text(text).variables(&VARIABLES).options(options.dialect(Dialect::SillyTavern)));
        check(&direct, text);
        if !hit_limit(&compiled) && !hit_limit(&direct) {
            assert_eq!(compiled.to_json(), direct.to_json());
        }
    }
});
