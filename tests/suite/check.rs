//! The linter, through the library.

use hognose::Dialect::{SillyTavern, SmartTavern};
use hognose::{Dialect, Engine, ErrorKind, File, Limits, Report, Rule};

use crate::{cases, variables};

fn listed(report: &Report) -> String {
    let line = |it: &hognose::Finding| format!("{} {} {}:{}", it.severity(), it.rule(), it.line(), it.column());
    report.findings().iter().map(line).collect::<Vec<_>>().join(", ")
}

fn check(dialect: Dialect, text: &str) -> Report {
    let engine = Engine::builder().host_macro("hearts", |_| unreachable!()).build();
    engine.checker().dialect(dialect).given(&variables(r#"{"given": {}}"#)).template(text).unwrap()
}

#[test]
fn each_mistake_has_its_rule_and_place() {
    for (dialect, text, expected) in [
        (
            SillyTavern,
            "{{user}}{{trim}}\n{{if .given}}{{hearts::2}}{{else}}<bot>{{/if}}{{// {{note}} }}{{.a ?? 1}}{{.b++}}{{.b}}",
            "",
        ),
        (SillyTavern, "é\n {{chra}}", "warning unknown-macro 2:2"),
        (SillyTavern, "{{setvar:a:1}}{{user::x}}", "error argument-count 1:1, error argument-count 1:15"),
        (SillyTavern, "{{roll:lots}}{{space::x}}", "error bad-argument 1:1, error bad-argument 1:14"),
        (SillyTavern, "{{ {{user", "warning unclosed-macro 1:1, error unclosed-macro 1:4"),
        (SillyTavern, "{{if 1}}{{/reverse}}", "error unclosed-block 1:1, error stray-closer 1:9"),
        (SillyTavern, "{{if .given > 3}}{{/if}}", "warning constant-condition 1:1"),
        (
            SillyTavern,
            "{{if 0}}{{python: import os}}{{/if}}{{python}}\n  1 +\n{{/python}}",
            "error bad-python 1:19, error bad-python 2:6",
        ),
        (
            SillyTavern,
            "{{.a = 1}}{{$a}}{{getvar::given.x}}{{setvar::v{{.a}}::1}}{{.v1}}",
            "warning unset-variable 1:11, warning unset-variable 1:17",
        ),
        (
            SillyTavern,
            "{{upper:a}} <<getvar:a>> {{datetimeformat::%H}}",
            "warning other-dialect 1:1, warning other-dialect 1:13, warning other-dialect 1:26",
        ),
        (
            SmartTavern,
            "{{setvar:a.b:{{user}}}}<<getvar:a.b>>{{getvar:given.x}}{{add:{{getvar:a}},1}}{{time_UTC+8}}{{hearts}} 1 << 2 {{python:1 << 2}}",
            "",
        ),
        (
            SmartTavern,
            "{{getvr:a}}{{add:1}}{{setvar:a}}",
            "warning unknown-macro 1:1, error argument-count 1:12, error argument-count 1:21",
        ),
        (
            SmartTavern,
            "<<user {{python:re.sub('(', '', vars['x'])}}",
            "error unclosed-macro 1:1, error bad-regex 1:24, warning unset-variable 1:33",
        ),
        (
            SmartTavern,
            "<user>{{trim}}\n{{if .a}}{{.b}}",
            "warning other-dialect 1:1, warning other-dialect 1:7, warning other-dialect 2:1, warning other-dialect 2:10",
        ),
    ] {
        assert_eq!(listed(&check(dialect, text)), expected, "{text}");
    }
}

#[test]
fn repeats_are_grouped_and_slips_get_the_nearest_name() {
    let report =
        check(SillyTavern, "{{.mood = a}}{{Location}}{{location}}{{herats}}{{lastMesage}}{{.mod}}{{location}}");
    let found: Vec<_> = report.findings().iter().map(|it| (it.count(), it.help().unwrap_or_default())).collect();
    assert_eq!(
        found,
        [(3, ""), (1, "did you mean 'hearts'?"), (1, "did you mean 'lastMessage'?"), (1, "did you mean 'mood'?")]
    );
    let allowing = Engine::new().checker().allow(Rule::UnknownMacro).allow("unset-variable".parse().unwrap());
    assert_eq!(listed(&allowing.template("{{nope}}{{getvar:a}}{{user").unwrap()), "error unclosed-macro 1:21");
}

#[test]
fn a_report_lists_the_variables() {
    let report = check(
        SillyTavern,
        "{{user}}{{.a += {{$g}}}}{{setglobalvar::h::1}}{{python:vars['p.q'] = getvar('r'); legacy_inc('s')}}",
    );
    assert!(report.reads().eq(["a", "r", "s", "user_name"]) && report.writes().eq(["a", "p.q", "s"]));
    assert!(report.global_reads().eq(["g"]) && report.global_writes().eq(["h"]));
    let code = Engine::new()
        .checker()
        .code("a = vars['x'] if 'x' in vars else vars['y']\nre.search(flags=64, pattern='a # (', string='')");
    assert_eq!(listed(&code.unwrap()), "warning unset-variable 1:35");
}

#[test]
fn a_file_shares_its_variables_and_names_its_prompts() {
    let check = |json: &str| Engine::new().checker().file(&File::read(json.as_bytes()).unwrap()).unwrap();
    let preset = include_str!("../../examples/preset.json");
    assert_eq!(listed(&check(preset)) + &listed(&check(include_str!("../../examples/card.json"))), "");
    let report = check(&preset.replace("{{/if}}", "{{/fi}}"));
    assert_eq!((report.findings()[0].field(), report.findings()[0].rule()), (Some("Rules"), Rule::UnclosedBlock));
}

#[test]
fn every_case_is_checked_or_ends_cleanly_under_every_budget() {
    for case in cases::all() {
        let Some(text) = case.request.get("text").filter(|text| text.as_str().is_some_and(|text| text.len() < 1000))
        else {
            continue;
        };
        for dialect in [SmartTavern, SillyTavern] {
            let under = |budget| {
                Engine::builder()
                    .limits(Limits::new().instructions(budget))
                    .dialect(dialect)
                    .build()
                    .checker()
                    .template(text.as_str().unwrap())
            };
            let outcome = (0..28)
                .map(|bits| under(1 << bits))
                .find(|outcome| !outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Limit));
            assert!(
                outcome.unwrap().unwrap().findings().iter().all(|finding| text
                    .as_str()
                    .unwrap()
                    .get(finding.span())
                    .is_some())
            );
        }
    }
}

#[test]
fn lorebooks_scripts_and_prompts_that_are_not_sent_are_checked() {
    let found = |json: serde_json::Value| {
        let report = Engine::new().checker().file(&File::read(json.to_string().as_bytes()).unwrap()).unwrap();
        report.findings().iter().map(|it| format!("{}: {}", it.field().unwrap(), it.rule())).collect::<Vec<_>>()
    };
    let entry = serde_json::json!({"comment": "Eels", "position": 0, "key": ["/(/", "{{usr}}"], "content": "{{lastSwipeId}}{{instructStop}}{{outlet::a}}{{roll::x}}"});
    assert_eq!(
        found(serde_json::json!({"entries": {"0": entry}})),
        ["Eels: bad-argument", "Eels, a key: bad-regex", "Eels, a key: unknown-macro"]
    );
    let script = serde_json::json!({"scriptName": "S", "findRegex": "/(?i)a/", "replaceString": "{{match}}{{roll::$1}}{{chra}}"});
    assert_eq!(found(serde_json::json!([script])), ["S, findRegex: bad-regex", "S, replaceString: unknown-macro"]);
    let prompts = serde_json::json!([
        {"identifier": "lost", "content": "Text.", "enabled": true},
        {"identifier": "quiet", "content": "{{setvar::a::{{user}}}} ", "enabled": true},
        {"identifier": "gemini", "content": "Text.", "role": "model", "injection_position": 1, "injection_depth": 0, "enabled": true},
        {"identifier": "chatHistory", "enabled": true},
    ]);
    assert_eq!(
        found(serde_json::json!({"prompts": prompts, "prompt_order": prompts})),
        ["lost: never-sent", "gemini: dropped-by-sillytavern"]
    );
}

#[test]
fn a_slip_gets_a_hint_in_the_engines_own_diagnostics() {
    for (code, said) in [
        ("vars['hpp'] + 1", ["'hpp'", "'hp'"]),
        ("total = 1; result = totl", ["'totl'", "'total'"]),
        ("x = 3\nx * 4", ["never sets 'result'", "result = "]),
    ] {
        let diagnostic =
            crate::answer(serde_json::json!({"code": code, "variables": {"hp": 1}}))["diagnostics"][0].to_string();
        assert!(said.iter().all(|words| diagnostic.contains(words)), "{diagnostic}");
    }
    assert_eq!(crate::answer(r#"{"code": "vars['hp'] = 1"}"#).get("diagnostics"), None);
}
