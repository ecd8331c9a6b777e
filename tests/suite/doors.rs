//! Every way in gives the same answer, whatever the engine has seen before.

use hognose::{Cancel, Card, Chat, Dialect, Engine, ErrorKind, Limits, Options, Request, Variables};

use crate::{cases, counting, json, variables};

const DIALECTS: [Dialect; 3] = [Dialect::Standard, Dialect::SmartTavern, Dialect::SillyTavern];

#[test]
fn no_door_runs_on_an_engine_that_is_cancelled() {
    let cancel = Cancel::new();
    let (engine, none) = (Engine::builder().cancel_on(&cancel).build(), Variables::new());
    let (program, template) = (engine.compile("1").unwrap(), engine.template("plain").unwrap());
    cancel.cancel();
    let short = [engine.eval("1", &none), engine.render("plain", &none), program.eval(&none), template.render(&none)];
    for outcome in short {
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
    }
    for response in [program.run(&none), template.run(&none), engine.respond(&Request::texts(["plain"]))] {
        assert_eq!(response.error().unwrap().kind(), ErrorKind::Cancelled);
    }
}

#[test]
fn a_cached_template_reaches_each_limit_where_a_new_one_does() {
    let card = Card::read(br#"{"name": "Ilse", "description": "{{char}} has {{.gold_pieces}}.", "first_mes": ""}"#);
    let chat = Chat::new().card(&card.unwrap());
    let text = format!("{{{{setvar::gold_pieces::{}}}}}{{{{description}}}} {{{{python:1 + 2}}}}", "many ".repeat(80));
    for dialect in DIALECTS {
        let run = |engine: &Engine, limits: Limits| {
            let options = Options::new().dialect(dialect).limits(limits);
            let response = engine.respond(&Request::text(&text).chat(&chat).options(options));
            (response.to_json(), response.usage())
        };
        let used = cases::engine();
        let [.., (_, usage)] = [(); 3].map(|()| run(&used, Limits::new()));
        let instructions = (0..=usage.instructions).map(|count| Limits::new().instructions(count));
        let memory = (0..usage.peak_memory_bytes + 8).step_by(8).map(|bytes| Limits::new().memory_bytes(bytes));
        for limits in instructions.chain(memory) {
            assert_eq!(run(&used, limits), run(&cases::engine(), limits), "{limits:?}");
        }
    }
}

#[test]
fn long_sources_that_differ_in_one_byte_are_told_apart() {
    let (engine, none) = (Engine::new(), Variables::new());
    for _ in 0..4 {
        for at in (0..600).step_by(7) {
            let text = format!("{}!{}", ".".repeat(at), ".".repeat(600 - at));
            assert_eq!(engine.render(&format!("{{{{noop}}}}{text}"), &none).unwrap(), text);
            assert_eq!(engine.eval(&format!("'{text}'"), &none).unwrap(), text);
        }
    }
}

#[test]
fn one_text_is_cached_apart_for_each_dialect() {
    let (engine, table) = (Engine::new(), variables(r#"{"gold": 9}"#));
    for _ in 0..4 {
        let request = |dialect| Request::text("{{.gold}}").variables(&table).options(Options::new().dialect(dialect));
        assert_eq!(DIALECTS.map(|dialect| engine.respond(&request(dialect)).text().to_owned()), ["", "{{.gold}}", "9"]);
    }
}

#[test]
fn only_text_that_comes_twice_is_kept_and_only_so_much() {
    for dialect in [Dialect::Standard, Dialect::SillyTavern] {
        let (engine, none) = (Engine::builder().dialect(dialect).build(), Variables::new());
        let render =
            |n: usize| drop(engine.render(&format!("{n} {}", "{{noop}} and so on ".repeat(400)), &none).unwrap());
        let (once, ()) = counting::peak_of(|| (0..500).for_each(render));
        assert!(once < 1 << 20, "{once}");
        let (twice, ()) = counting::peak_of(|| (1000..3000).flat_map(|n| [n, n]).for_each(render));
        assert!((4 << 20..33 << 20).contains(&twice), "{twice}");
    }
}

#[test]
fn many_templates_that_take_turns_are_all_kept_in_the_end() {
    let (engine, none) = (Engine::new(), Variables::new());
    let texts: Vec<_> = (0..3000).map(|n| format!("{n}{}", "{{noop}}".repeat(10))).collect();
    let compiled = || texts.iter().filter(|text| counting::peak_of(|| engine.render(text, &none)).0 > 300).count();
    assert_eq!(compiled(), 3000);
    assert!((0..20).any(|_| compiled() == 0));
}

#[test]
fn a_response_keeps_its_writes_while_the_engine_goes_on() {
    let (engine, table) = (Engine::new(), variables(r#"{"bag": [1], "kept": true}"#));
    let write = |n: usize| {
        engine.respond(&Request::code(&format!("vars['bag'] += [{n}]; vars['note'] = 'n' * {n}")).variables(&table))
    };
    let (first, second) = (write(1), write(2));
    let copy = first.clone();
    drop(first);
    (3..9).for_each(|n| drop(write(n)));
    let elsewhere = std::thread::spawn(move || second.variables()).join().unwrap();
    assert_eq!(copy.variables(), variables(r#"{"bag": [1, 1], "kept": true, "note": "n"}"#));
    assert_eq!(elsewhere, variables(r#"{"bag": [1, 2], "kept": true, "note": "nn"}"#));
}

#[test]
fn a_chat_fills_what_the_table_lacks_for_code_too() {
    let chat = Chat::new().user("Mara").history(&json(r#"[{"role": "user", "content": "Hi"}]"#)).unwrap();
    let table = variables(r#"{"user_name": "Nobody", "chat_message_count": 7}"#);
    let code =
        "vars['chat_last_message'] += '!'\nresult = vars['user_name'], vars['chat_message_count'], len(getvar(''))";
    let response = Engine::new().respond(&Request::code(code).variables(&table).chat(&chat));
    assert_eq!(response.text(), "('Mara', 7, 7)");
    assert_eq!(response.variables().get("chat_last_message"), Some("Hi!".into()));
    assert_eq!(response.variables().get("chat_last_user_message"), None);
}
