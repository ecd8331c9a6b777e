//! Literals and JSON in a model's reply, and validation.

use hognose::ErrorKind;
use hognose::extract::{Extractor, LiteralType, Schema, extract_json, feedback, literal_eval};

use crate::json;

#[test]
fn the_json_that_the_model_meant_is_found() {
    for case in include_str!("extract.jsonl").lines().map(json) {
        let found = extract_json(case.get("reply").unwrap().as_str().unwrap());
        assert_eq!(found.map_err(|error| error.kind()), case.get("expect").ok_or(ErrorKind::Value), "{case}");
    }
}

#[test]
fn markup_and_quoted_code_are_no_candidates() {
    for quoted in [
        "- [ ] one\n- [x] two\n1. [ ] three\n* [] four",
        "Use `{}`, `[1, 2]` or ``{\"a\": \"`\"}``.",
        "Take items[0] from int[] as [3](notes.md) says.",
        "```python\nrow = {\"a\": [1]}\n```",
        "``` js\r\n{\"a\": [1]}\r\n```\r\n",
        "Run: ```sh\necho '{\"a\": 1}'\n```",
        "```python title=\"a.py\"\nrow = {}\n```",
        "```sh echo '{}'``` does it.",
        "~~~yaml\na: [1, 2]\n~~~",
        "````markdown\n```json\n{\"a\": 1}\n```\n````",
    ] {
        for is_strict in [true, false] {
            let extractor = Extractor::new().strict(is_strict);
            assert!(extractor.json(quoted).unwrap_err().message().contains("holds no JSON"), "{quoted}");
            for reply in [format!("{quoted}\n[7]"), format!("[7]\n{quoted}"), format!("{quoted}\n```\n[7]\n```")] {
                assert_eq!(extractor.json(&reply).unwrap().to_string(), "[7]", "{reply}");
            }
        }
    }
    for reply in ["`[7]`", "```[7]```", "It`s ~ [7]", "```jsonc\n[7]\n```", "```\nlog\n```Here it is: [7]", "结果是[7]"]
    {
        assert_eq!(extract_json(reply).unwrap().to_string(), "[7]", "{reply}");
    }
}

#[test]
fn several_values_are_an_error_unless_the_host_asks_for_a_guess() {
    for (reply, found) in [
        ("```json\n[41]\n```\nNo:\n```json\n[4700]\n```", "[41]"),
        ("```json\n{}\n```\nNo:\n```json\n{\"a\": [1,", "{}"),
        (r#"{"a": 1}, {"b": 22}"#, r#"{"b":22}"#),
        ("[1] or [1, 2]", "[1,2]"),
    ] {
        assert_eq!(Extractor::new().strict(false).json(reply).unwrap().to_string(), found, "{reply}");
        assert!(extract_json(reply).unwrap_err().message().contains("exactly one"), "{reply}");
    }
}

#[test]
fn json_is_found_plain_fenced_or_amid_prose() {
    for (reply, found) in [
        ("\u{feff} 42 ", "42"),
        ("```JSON\r\n{\"a\": \"```\"}\r\n```", r#"{"a":"```"}"#),
        ("```\n[1, 2]\n```", "[1,2]"),
        ("```python\nx = {\"long\": [1, 2, 3]}\n```\n```json\n{}\n```", "{}"),
        ("As [1] says, use {braces}: {\"a\": \"}\\\"\"} and so on.", r#"{"a":"}\""}"#),
        ("<think>{\"draft\": 12345}</think>{\"a\": 1}", r#"{"a":1}"#),
        ("[THINK]{\"draft\": 12345}[/THINK]7", "7"),
        ("<Reasoning>{\"a\": \"dra</Reasoning>{\"a\": 1}", r#"{"a":1}"#),
        ("Maybe {\"a\": \"dra</think>{\"a\": 1}", r#"{"a":1}"#),
        ("Maybe {\"draft\": 12345} with `x`</think>{\"a\": 1}", r#"{"a":1}"#),
        ("<think>[12345] with `x`</think>```json\n[1]\n```", "[1]"),
        ("With no <think> tag: {\"a\": 1}, and no `</think>`.", r#"{"a":1}"#),
        ("{\"a\": 1}\n<think>Or {\"a\": 12345}", r#"{"a":1}"#),
        ("No ```json fence, then: {\"a\": 1}", r#"{"a":1}"#),
        ("Try {\"a\": [1, or\n```json\n{\"a\": 1}\n```", r#"{"a":1}"#),
        ("The \"answer\": {\"a\": 1}, \"as asked\".", r#"{"a":1}"#),
        ("The shape is {\"a\": ...}, so: {\"a\": 1}", r#"{"a":1}"#),
        ("An open [ and a stray \" come before {\"n\": 10000000000000000000001}", r#"{"n":10000000000000000000001}"#),
    ] {
        assert_eq!(extract_json(reply).unwrap().to_string(), found, "{reply}");
    }
}

#[test]
fn a_part_of_broken_json_is_not_taken_for_the_whole() {
    for reply in [
        "",
        "no data",
        r#"Here: {"a": {"b": 1}, "c": "#,
        r#"{"a": [1, 2], "b": 3,}"#,
        "{'a': [1]}",
        "{\n // note\n \"a\": [1, 2], \"b\": {\"c\": 1}\n}",
        "{\n // note\n \"a\": [1, 2], \"b",
        "[ // items\n {\"a\": 1}, {\"a\": 2}]",
        "{'first name': 'x', 'n': [1, 2]}",
        "{“a”: [1, 2]}",
        "['a', [1, 2]]",
        r#"[None, {"a": 1}]"#,
        r#"{"a" 1, "b": {"c": 2}}"#,
        r#"<think>perhaps {"a": 1}, or"#,
        r#"Like {"a": 1}. So: {"name": "x", "items": [1], "z": True}, done"#,
        "```json\n{\"a\": [1]\n```",
        r#"{"n": 1, "text": "the longest"}, {"n": 2}]"#,
        r#""title": "x", "scenes": [{"n": 1}]}"#,
        r#"[{"n": 1}]], [{"n": 2}]]"#,
        r#"{"tip": "end with </think> and [1]", "n": "#,
        "```json\n{\"a\": \"Run:\n```json\n[1]\n```\n\"}\n```",
    ] {
        assert_eq!(extract_json(reply).map_err(|error| error.kind()), Err(ErrorKind::Value), "{reply}");
    }
}

/// Quadratic work on any of these would take many minutes.
#[test]
fn hostile_replies_end() {
    for piece in [
        "[",
        "{",
        "{\"",
        "[\"",
        "{\"a\":",
        "[1,",
        "```json",
        "` ``",
        "```a ",
        "~~~a\n~~ ",
        "```json[\"",
        "[ ",
        "{a:",
        "[1",
        "[1]],",
        "<think> ",
        "a <think>",
        "{\"a\":\n```",
        "\"a\":{},",
    ] {
        assert!(extract_json(&piece.repeat(100_000)).is_err(), "{piece}");
    }
}

#[test]
fn only_literals_are_read() {
    let read = |source, required| {
        literal_eval(source, required).map(|literal| literal.to_value().to_string()).map_err(|error| error.kind())
    };
    assert_eq!(read(" {1: (None, -0x10), 'a' 'b': [+1.5], 1: True}\n", None).unwrap(), r#"{"1":true,"ab":[1.5]}"#);
    for source in ["a", "1 + 1", "--1", "-'a'", "f'{1}'", "len('a')", "{**{}}", "[vars['a']]", "1; 2", "a = 1", ""] {
        assert!(matches!(read(source, None), Err(ErrorKind::NotAllowed | ErrorKind::Syntax)), "{source}");
    }
    assert_eq!(
        [read("True", Some(LiteralType::Int)), read("1,", Some(LiteralType::List))],
        [Err(ErrorKind::Type), Err(ErrorKind::Type)]
    );
    assert_eq!(literal_eval(&"[".repeat(100_000), None).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn every_problem_is_given_with_its_path() {
    let schema = r##"{"required": ["name"], "properties": {"items": {"items": {"$ref": "#/$defs/count"}}}, "$defs": {"count": {"type": "integer", "minimum": 0}}}"##;
    let schema = Schema::new(&json(schema)).unwrap();
    let problems = schema.validate(&json(r#"{"items": [1, -1, "x"]}"#));
    let mut found: Vec<_> = problems.iter().map(|problem| (&*problem.path, &*problem.keyword)).collect();
    found.sort_unstable();
    assert_eq!(found, [("", "required"), ("/items/1", "minimum"), ("/items/2", "type")]);
    assert!(feedback(&problems).contains("- /items/1: -1 is less than the minimum of 0\n"));
    assert_eq!(feedback(&schema.validate(&json(r#"{"name": 1}"#))), "");
}

#[test]
fn problems_say_enough_to_mend_them() {
    let said = |schema: &str, value: &str| feedback(&Schema::new(&json(schema)).unwrap().validate(&json(value)));
    let optional = r#"{"anyOf": [{"type": "object", "required": ["a"]}, {"type": "null"}]}"#;
    let tagged = r#"{"oneOf": [{"properties": {"k": {"const": 1}}}, {"properties": {"k": {"const": 2}, "n": {"type": "integer"}}}]}"#;
    for (schema, value, part) in [
        (optional, "{}", r#""a" is a required property"#),
        (optional, "1", r#"1 is not of type "object", and 1 is not of type "null""#),
        (tagged, r#"{"k": 2, "n": ""}"#, r#"- /n: "" is not of type "integer""#),
        (r#"{"enum": [1, 2, 3, 4, 5, 6]}"#, "0", "0 is not one of [1,2,3,4,5,6]"),
        (r#"{"items": false}"#, &format!("[{}0]", "0,".repeat(99)), "- and 50 more\n"),
    ] {
        assert!(said(schema, value).contains(part), "{}", said(schema, value));
    }
    assert_eq!(Schema::new(&json("true")).unwrap().validate(&f64::NAN.into())[0].message, "NaN is not a JSON number");
}

#[test]
fn a_schema_fetches_nothing() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let file = concat!("file://", env!("CARGO_MANIFEST_DIR"), "/src/agent/plan/schema.json");
    for target in [format!("http://{}/schema.json", listener.local_addr().unwrap()), file.into()] {
        assert!(
            Schema::new(&json(&format!(r#"{{"$ref": "{target}"}}"#)))
                .unwrap_err()
                .message()
                .contains("nothing is fetched")
        );
    }
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}
