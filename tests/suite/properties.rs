//! Properties over seeded random input.

use hognose::{Dialect, Engine, ErrorKind, Request, Rule, Severity, Variables};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::cases::{self, engine};
use crate::variables;

fn table() -> Variables {
    variables(
        r#"{"user_name": "Mara", "gold": 9, "l": [1, ["a"]], "o": {"k": "v", "t": ":"}, "open": "{{", "shut": "}}", "half": "{",
            "angle": ">", "character_description": "<<user>> {", "chat_history_text": "a"}"#,
    )
}

/// Text made of up to `most` of the pieces, which `¦` separates.
fn soup(pieces: &'static str, most: usize) -> impl Strategy<Value = String> {
    vec(select(pieces.split('¦').collect::<Vec<_>>()), 0..most).prop_map(|pieces| pieces.concat())
}

const MARKS: &str = "{{¦{{¦}}¦}}¦<<¦>>¦{¦}¦<¦>¦ ¦:¦x¦a stretch of plain text, longer than a piece¦user¦//¦{{upper:¦{{setvar:gold:¦<<length::¦\
    {{user}}¦{{noop}}¦<<newline>>¦{{description}}¦{{getvar:open}}¦{{getvar:shut}}¦<<getvar:half>>¦{{getvar:angle}}¦{{getvar:o.t}}¦{{getvar:o.k}}¦\
    {{getvar:gold}}¦{{setvar:user_name:Ilse}}¦{{setvar:o.k:w}}¦{{python:1/0}}¦{{python:1 << 2}}¦{{roll:2d99}}¦{{keywords:a}}";

const TAGS: &str = "{{¦}}¦}}¦{¦}¦\n¦ ¦,¦::¦'¦港¦{{gold}}¦{{user}}¦{{l[1]}}¦{{#if gold}}¦{{else}}¦{{/if}}¦{{#each n in l}}¦{{/each}}¦{{#raw}}¦{{/raw}}¦\
    {{//¦{{upper:¦{{add:¦{{random:¦{{setvar:¦{{keywords:¦{{python:1}}¦{% if %}";

proptest! {
    #![proptest_config(ProptestConfig { cases: 10_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn printed_text_is_scanned_as_typed_text_is(text in soup(MARKS, 14)) {
        let table = table().with("whole", &*text).unwrap();
        let [typed, printed] =
            [&*text, "{{getvar:whole}}"].map(|text| engine().template_in(Dialect::SmartTavern, text).unwrap().run(&table));
        prop_assert_eq!((typed.text(), typed.variables()), (printed.text(), printed.variables()));
    }

    #[test]
    fn check_finds_an_error_in_just_the_templates_that_are_refused(text in soup(TAGS, 9)) {
        let report = engine().checker().allow(Rule::ArgumentCount).template(&text).unwrap();
        let has_error = report.findings().iter().any(|finding| finding.severity() == Severity::Error);
        let template = engine().template(&text);
        prop_assert_eq!(template.is_err(), has_error);
        if let Ok(template) = template {
            prop_assert_eq!(template.run(&table()).to_json(), engine().respond(&Request::text(&text).variables(&table())).to_json());
        }
    }

    #[test]
    fn a_path_reads_back_what_it_wrote(path in soup("l¦o¦k¦港¦a long name¦.¦.¦[¦]¦[0]¦[1]¦[-1]¦[3]¦'¦['k']¦ ", 7)) {
        let table = table().with("p", &*path).unwrap();
        let response = engine().compile("p = vars['p']; vars[p] = 'new'; result = vars[p]").unwrap().run(&table);
        match response.error() {
            Some(_) => prop_assert_eq!(response.variables(), table),
            None => {
                prop_assert_eq!(response.text(), "new");
                prop_assert_eq!(hognose::eval(&format!("vars[{path:?}]"), &response.variables()).unwrap(), "new");
            }
        }
    }

    #[test]
    fn refused_source_changes_nothing(rest in soup("a¦1¦ ¦=¦(¦)¦[¦]¦,¦:¦.¦\n¦'¦f'{¦}¦ if ¦ for ¦import¦vars¦len¦__a¦*", 6)) {
        let response = engine().respond(&Request::code(&format!("setvar('ran', 1)\n{rest}")));
        let is_refused = response.error().is_some_and(|error| matches!(error.kind(), ErrorKind::Syntax | ErrorKind::NotAllowed));
        prop_assert_eq!(response.variables().get("ran").is_none(), is_refused);
    }

}

#[test]
fn cached_and_uncached_runs_agree() {
    let run = |engine: &Engine, request: &str| {
        let response = engine.respond(&engine.read_request(request));
        (response.to_json(), response.usage())
    };
    let used = engine();
    for request in cases::all().iter().map(|case| case.request.to_string()).filter(|request| request.len() < 600) {
        // A new thread has none of the patterns that this one has kept.
        let fresh = std::thread::scope(|scope| scope.spawn(|| run(&engine(), &request)).join().unwrap());
        assert_eq!([(); 3].map(|()| run(&used, &request)), [(); 3].map(|()| fresh.clone()), "{request}");
    }
}
