//! Text marked `verbatim` stays data.

use hognose::{Engine, Variables};

/// Renders with the message marked verbatim, as a text and as a compiled template.
fn render(marked: &str, message: &str, text: &str) -> String {
    let table = r#"{"user_name": "Mara", "l": [], "o": {"plain": "{{user}}"}, "chat": {"log": [0, 0], "note": "{{user}}"}, "chat_history_text": "a"}"#;
    let table = Variables::from_json(table).unwrap().with("m", message).unwrap().with("chat.log[1]", message).unwrap();
    let engine =
        Engine::builder().verbatim(marked).host_macro("peek", |call| Ok(call.get("m")?.unwrap().to_string())).build();
    let rendered = engine.render(text, &table).unwrap();
    assert_eq!(engine.template(text).unwrap().render(&table).unwrap(), rendered);
    rendered
}

#[test]
fn taint_follows_the_text() {
    for (text, expected) in [
        ("{{getvar:m}} {{user}}", "{{user}} Mara"),
        ("{{lower:{{getvar:m}}}}", "{{user}}"),
        ("{{peek}}", "\"{{user}}\""),
        ("{{addvar::c::{{getvar:m}}}}{{addvar::c::!}}{{getvar:c}}", "{{user}}!"),
        ("{{python:setvar('c', '{' + '{user}' + '}'); getvar('m')}}{{getvar:c}}", "{{user}}"),
        ("{{python:setvar('c', getvar('m')); 1 / 0}}{{getvar:c}}", "{{user}}"),
        (
            "{{python:setvar('b', [vars['l']])}}{{setvar:l[0]:{{getvar:m}}}}{{getvar:b}} {{getvar:b[0][-1]}}",
            "[['{{user}}']] {{user}}",
        ),
        ("{{setvar:o.new.deep:{{getvar:m}}}}{{getvar:o.new}} {{getvar:o.plain}}", "{'deep': '{{user}}'} Mara"),
        (
            "{{setvar::n.{{getvar:m}}.hp::1}}{{python:setvar('c', vars['n.' + vars['m']])}}{{setvar:c.hp:5}}{{getvar:n}}",
            "{'{{user}}': {'hp': '5'}}",
        ),
        ("{{setvar::n::{{getvar:m}}}}{{setvar::n.a::1}}{{python:{{getvar:n.a}} + 1}}", "2"),
        ("{{setvar:c:{{getvar:m}}}}{{python:setvar('c', vars['o.plain'])}}{{getvar:c}}", "Mara"),
    ] {
        assert_eq!(render("m", "{{user}}", text), expected, "{text}");
    }
}

#[test]
fn a_path_to_under_or_above_is_tainted() {
    assert_eq!(render("chat", "{{user}}", "{{getvar:chat.log[1]}}"), "{{user}}");
    assert_eq!(
        render("chat.log[1]", "{{user}}", "{{getvar:chat.log}} {{getvar:chat.log[-1]}} {{getvar:chat.note}}"),
        "[0, '{{user}}'] {{user}} Mara"
    );
    assert_eq!(
        render("chat.log[-1]", "{{user}}", "{{getvar:chat.log}} {{getvar:chat['log'][1]}}"),
        "[0, '{{user}}'] {{user}}"
    );
    assert!(render("m", "{{user}}", "{{getvar:}}").contains("'m': '{{user}}'"));
}

#[test]
fn tainted_text_supplies_no_syntax() {
    for (message, text, expected) in [
        ("{", "<<getvar:m>>{user}}", "{{user}}"),
        ("}}", "{{user<<getvar:m>>", "{{user}}"),
        ("er", "{{us<<getvar:m>>}}", "{{user}}"),
        (":a", "{{upper<<getvar:m>>}}", "{{upper:a}}"),
        (":a", "{{upper:<<getvar:m>>}}", ":A"),
        ("//", "{{<<getvar:m>>}}", "{{//}}"),
        ("1,2", "{{add:<<getvar:m>>,4}}", "4.0"),
        ("a::b", "{{setvar:k:<<getvar:m>>}}{{getvar:k}}", "a::b"),
        ("a|z", "{{keywords:<<getvar:m>>}}", "false"),
        ("1", "[{{python:<<getvar:m>>}}]", "[]"),
    ] {
        assert_eq!(render("m", message, text), expected, "{text}");
    }
}
