//! A text in the `sillytavern` dialect renders the same compiled or not, and both dialects' checks point into it.

#![no_main]

use std::collections::BTreeMap;

use hognose::{Card, Dialect, Options, Request, Value};
use hognose_fuzz::{CHAT, ENGINE, VARIABLES, build_prompt, check, hit_limit};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for dialect in [Dialect::SmartTavern, Dialect::SillyTavern] {
        if let Ok(report) = ENGINE.checker().dialect(dialect).template(text) {
            assert!(report.findings().iter().all(|finding| text.get(finding.span()).is_some()));
        }
    }
    let request = Request::text(text).variables(&VARIABLES).options(Options::new().dialect(Dialect::SillyTavern));
    check(&ENGINE.respond(&request.clone().chat(&CHAT)), text);
    // As a card's text, it runs twice, beside data.
    if let Ok(card) =
        Card::from_value(&Value::from_serialize(&BTreeMap::from([("name", "C"), ("description", text)])).unwrap())
    {
        build_prompt(&CHAT.clone().card(&card));
        build_prompt(&CHAT.clone().card(&card).set("history_macros", true).unwrap());
    }
    let Ok(template) = ENGINE.template_in(Dialect::SillyTavern, text) else { return };
    for options in [Options::new(), Options::new().globals(&VARIABLES)] {
        let compiled = template.run_with(&VARIABLES, &options);
        let direct = ENGINE.respond(&request.clone().options(options));
        check(&direct, text);
        if !hit_limit(&compiled) && !hit_limit(&direct) {
            assert_eq!(compiled.to_json(), direct.to_json());
        }
    }
});
