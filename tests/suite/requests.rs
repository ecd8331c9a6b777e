//! The JSON shapes, beyond what the case files can say.

use hognose::Engine;
use serde_json::json;

use crate::answer;

#[test]
fn a_malformed_request_names_the_field_and_echoes_the_id() {
    let deep = format!(r#""code": "1", "variables": {{"a": {}{}}}"#, "[".repeat(101), "]".repeat(101));
    let long = format!(r#""code": "1", "variables": {{"a": {}}}"#, "9".repeat(4301));
    for (fields, named) in [
        (r#""code": null"#, "'code'"),
        (r#""texts": [1]"#, "'texts'"),
        (r#""messages": ["a"]"#, "'messages'"),
        (r#""text": "", "seed": 1.0"#, "'seed'"),
        (r#""text": "", "seed": true"#, "'seed'"),
        (r#""text": "", "now": "2025-03-09T14:05:07""#, "'now'"),
        (r#""text": "", "verbatim_roles": "a""#, "'verbatim_roles'"),
        (r#""text": "", "limits": {"instructions": -1}"#, "'limits.instructions'"),
        (r#""text": "", "limits": {"fuel": 1}"#, "'fuel'"),
        (r#""text": "", "policy": {"error_token": 1}"#, "'policy.error_token'"),
        (r#""text": "", "variables": {"a": 1e999}"#, "'variables'"),
        (&deep, "'variables'"),
        (&long, "'variables'"),
    ] {
        let response = answer(format!(r#"{{{fields}, "id": 7}}"#));
        let error = response["error"].as_str().unwrap();
        assert!(error.starts_with("RequestError: ") && error.contains(named), "{error}");
        assert_eq!(response, json!({"error": error, "id": 7}));
    }
}

#[test]
fn what_is_not_json_is_placed() {
    for bad in [
        "",
        "{",
        "[1]",
        r#"{"code": "1"} x"#,
        r#"{"code": 'a'}"#,
        r#"{"a": 01}"#,
        r#"{"a": "\x"}"#,
        r#"{"a": [1,]}"#,
        "{\"a\": \"\n\"}",
    ] {
        assert!(answer(bad)["error"].as_str().unwrap().starts_with("RequestError: "), "{bad}");
    }
    assert_eq!(
        answer("{\n \"港\": NaN}")["error"],
        "RequestError: not valid JSON: expected a value but found 'N' at line 2, column 7"
    );
}

#[test]
fn input_is_echoed_exactly() {
    let table = r#"{"z":-123456789012345678901234567890,"a":1.0,"":[1e+300,-0.0,"\u0001\"\\🙂"]}"#;
    let response =
        Engine::new().handle(&format!(r#"{{"id":null,"text":"\ud83d\ude42\ude42\ud83d\u0041","variables":{table}}}"#));
    assert_eq!(response, format!(r#"{{"text":"🙂��A","variables":{{"initial":{table},"final":{table}}},"id":null}}"#));
}

#[test]
fn diagnostics_are_placed_at_the_typed_macro() {
    let response = answer(json!({
        "messages": [{"content": 1}, {"content": "港\r\n a {{upper:{{python:1/0}}}}"}, {"content": "x{{description}}"}],
        "variables": {"character_description": "\n\n{{python:import os}}"},
        "dialect": "smarttavern",
    }));
    let places: Vec<_> = response["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["kind"], it["index"], it["line"], it["column"]]))
        .collect();
    assert_eq!(places, [json!(["ZeroDivisionError", 1, 2, 12]), json!(["NotAllowedError", 2, 1, 2])]);
    assert!(response["diagnostics"][1]["help"].is_string());
    assert_eq!(answer(json!({"text": "{{user}}", "dialect": "smarttavern"})).get("diagnostics"), None);
    assert_eq!(
        answer(json!({"text": "ab {{getvar:a}}{python:1/0}}", "variables": {"a": "{"}, "dialect": "smarttavern"}))["diagnostics"]
            [0]["column"],
        4
    );
    assert_eq!(answer(json!({"code": "1\nx"}))["diagnostics"][0]["line"], 2);
}

#[test]
fn a_render_that_hits_a_limit_keeps_only_its_writes() {
    let text = "{{setvar:a:1}}{{python:1/0}}{{python:'a' * 10 ** 12}}";
    for mut request in [json!({"text": text}), json!({"messages": [{"content": text}]})] {
        request["dialect"] = "smarttavern".into();
        let response = answer(request);
        assert_eq!(response, json!({"error": response["error"], "variables": {"initial": {}, "final": {"a": "1"}}}));
    }
    assert_eq!(
        answer(json!({"texts": ["a", text], "dialect": "smarttavern"})).as_object().unwrap().keys().collect::<Vec<_>>(),
        ["error"]
    );
}

#[test]
fn a_variable_spoilt_through_an_alias_keeps_its_initial_value() {
    let doubled = format!("b = [1]{}; a += [b]", "; b = [b, b]".repeat(60));
    for (spoil, kind) in [
        ("a += [a]", "ValueError"),
        ("a += [len]", "TypeError"),
        ("a += [10 ** 5000]", "ValueError"),
        (&doubled, "LimitError"),
    ] {
        let code = format!("a = vars['o.l']; setvar('before', [1]); {spoil}; setvar('after', [2]); result = 1");
        let response = answer(json!({"code": code, "variables": {"o": {"l": [0]}}}));
        assert!(response["error"].as_str().unwrap().starts_with(&format!("{kind}: the variable 'o' ")), "{response}");
        assert_eq!(
            (&response["result"], &response["variables"]["final"]),
            (&json!(""), &json!({"o": {"l": [0]}, "before": [1], "after": [2]}))
        );
    }
}

#[test]
fn padding_before_a_colon_is_ignored() {
    assert_eq!(answer(json!({"text": "{{getvar   :a}}", "variables": {"a": 1}}))["text"], "1");
}

#[test]
fn huge_writes_are_reported_beside_small_ones() {
    let text =
        "{{python:vars['l'] += ['é', {1: vars['s']} ]; setvar('big', '港' * 4_000_000)}}{{.a = x}}{{deletevar::old}}";
    let expected =
        serde_json::json!({"l": ["é", {"1": "given"}], "s": "given", "big": "港".repeat(4_000_000), "a": "x"});
    for texts in [[text.to_owned(), format!("{text}{{{{$g = y}}}}")], [text.into(), text.into()]] {
        let variables = serde_json::json!({"l": [], "s": "given", "old": 1});
        let response = answer(serde_json::json!({"texts": texts, "dialect": "sillytavern", "variables": variables}));
        assert!((0..2).all(|at| response["variables_list"][at]["final"] == expected));
        assert_eq!(response["globals_list"][1]["final"]["g"] == "y", texts[0] != texts[1]);
    }
}
