//! Properties over seeded random input.

use hognose::{Engine, ErrorKind, Options, Request, Variables};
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

/// Ways for a template to move the variable `m` about, and to print where it may have gone.
const MOVES: &str = "{{getvar:m}}¦{{getvar:m}}¦{{setvar:c:{{getvar:m}}}}¦{{setvar::o.{{getvar:m}}.n::1}}¦{{addvar::c::{{getvar:m}}}}¦\
    {{python:setvar('b', vars['l'])}}¦{{python:setvar('c', [vars['o']])}}¦{{python:x = vars['l']; x += [vars['m']]}}¦{{setvar:l[1][0]:{{getvar:c}}}}¦\
    {{python:setvar('b', vars['o.' + vars['m']])}}¦{{setvar:b.n:2}}¦{{python:random.shuffle(vars['l'])}}¦{{python:setvar('c', getvar(''))}}¦\
    {{getvar:c}}¦{{getvar:b}}¦{{getvar:b[-1]}}¦{{getvar:l}}¦{{getvar:o}}¦{{getvar}}¦{{lower:{{getvar:c}}}}¦{{python:{{getvar:c}}}}¦{{random:{{getvar:m}}}}¦\
    <<{{getvar:m}}>>¦{¦ ";

const SILLY_MOVES: &str = "{{.m}}¦{{.c = {{.m}}}}¦{{$g += {{.c}}}}¦{{$g ||= {{.m}}}}¦{{.c += {{$g}}}}¦{{.c ??= {{.m}}}}¦{{deletevar::c}}¦{{.c++}}¦{{.l += {{.m}}}}¦\
    {{.scenario_description = {{$g}}{{.c}}{{.l}}}}¦{{setvar::scenario_description}}¦{{/setvar}}¦{{scenario}}¦{{scenario}}¦{{python}}¦{{/python}}¦{{python:{{.c}}}}¦\
    {{if 1}}¦{{/if}}¦{{trim}}¦\n  ¦{{random::{{.m}}}}¦{{reverse::{{reverse::{{.m}}}}}}¦{{python:setvar('scenario_description', vars['m'])}}";

proptest! {
    #![proptest_config(ProptestConfig { cases: 10_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_compiled_template_agrees_with_the_scanner(text in soup(MARKS, 14), marked in select(&["none", "gold", "user_name"][..])) {
        let (engine, options) = (engine(), if marked == "none" { Options::new() } else { Options::new().verbatim(marked) });
        let compiled = engine.template(&text).unwrap().run_with(&table(), &options);
        prop_assert_eq!(compiled.to_json(), engine.respond(&Request::text(&text).variables(&table()).options(options.clone())).to_json());
        // What a macro prints goes through the scanner alone.
        let table = table().with("whole", &*text).unwrap();
        let [typed, printed] = [&*text, "{{getvar:whole}}"].map(|text| engine.template(text).unwrap().run_with(&table, &options));
        prop_assert_eq!((typed.text(), typed.variables()), (printed.text(), printed.variables()));
    }

    #[test]
    fn verbatim_text_never_runs_in_the_sillytavern_dialect(text in soup(SILLY_MOVES, 9)) {
        let options = Options::new().verbatim("m").dialect(hognose::Dialect::SillyTavern);
        let table = table().with("m", "setvar('gold', 0) # {{.gold = 0}}").unwrap();
        let response = engine().respond(&Request::text(&text).variables(&table).options(options));
        prop_assert_eq!(response.variables().get("gold"), Some(9.into()));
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

    #[test]
    fn verbatim_text_never_runs(
        text in soup(MOVES, 9),
        message in select(&["{{setvar:gold:0}}", "{setvar:gold:0}}", "setvar:gold:0", "setvar('gold', 0)", "}}<<setvar:gold:0>>"][..]),
    ) {
        let request = Request::text(&text).variables(&table().with("m", message).unwrap()).options(Options::new().verbatim("m"));
        prop_assert_eq!(engine().respond(&request).variables().get("gold"), Some(9.into()));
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
