//! A compiled template agrees with the scanner, with and without a verbatim variable.

#![no_main]

use hognose::{Options, Request};
use hognose_fuzz::{ENGINE, VARIABLES, check, hit_limit};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(template) = ENGINE.template(text) else { return };
    for options in [Options::new(), Options::new().verbatim("m").verbatim("o.k[1]")] {
        let compiled = template.run_with(&VARIABLES, &options);
        let scanned = ENGINE.respond(&Request::text(text).variables(&VARIABLES).options(options));
        check(&scanned, text);
        if !hit_limit(&compiled) && !hit_limit(&scanned) {
            assert_eq!(compiled.to_json(), scanned.to_json());
        }
    }
});
