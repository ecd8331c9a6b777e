//! The public API.

use std::collections::BTreeMap;

use hognose::{
    Engine, Error, ErrorKind, Limits, Options, Policy, Program, Request, Response, Template, Value, Variables,
};

use crate::{json, variables};

#[test]
fn compiled_things_are_shared_between_threads() {
    fn shareable<T: Send + Sync + Clone>() {}
    shareable::<(Engine, Program, Template, Variables, Value, Request, Response, Error)>();

    let (program, table) =
        (Engine::new().compile("vars['l'] += [2]; result = vars['l']").unwrap(), variables(r#"{"l": [1]}"#));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..100).for_each(|_| assert_eq!(program.eval(&table).unwrap(), "[1, 2]")));
        }
    });
    assert_eq!(table, variables(r#"{"l": [1]}"#));
}

#[test]
fn variables_come_from_serde_and_go_back() {
    #[derive(serde::Serialize)]
    struct Scene {
        z: u128,
        a: Option<f32>,
        by_number: BTreeMap<u8, (bool, char)>,
    }
    let scene = Scene { z: 1 << 100, a: Some(1.0), by_number: [(7, (true, 'é'))].into() };
    let table = Variables::from_serialize(&scene).unwrap();
    assert_eq!(
        hognose::eval("getvar('')", &table).unwrap(),
        "{'z': 1267650600228229401496703205376, 'a': 1.0, 'by_number': {'7': [True, 'é']}}"
    );
    assert_eq!(serde_json::to_string(&table).unwrap(), serde_json::to_string(&scene).unwrap());
    assert_eq!(Variables::from_serialize(&[1]).unwrap_err().kind(), ErrorKind::Request);
}

#[test]
fn values_can_be_taken_apart() {
    let value = json(r#"{"a": [null, true, 2, 2.5, "x"], "a2": 1e2}"#);
    let items: Vec<_> = value.get("a").unwrap().items().unwrap().collect();
    assert!(items[0].is_null());
    assert_eq!(
        (items[1].as_bool(), items[2].as_i64(), items[3].as_f64(), items[4].as_str()),
        (Some(true), Some(2), Some(2.5), Some("x"))
    );
    assert_eq!(value.entries().unwrap().map(|(key, _)| key).collect::<Vec<_>>(), ["a", "a2"]);
    assert_eq!(value.get("a2").unwrap().to_string(), "100.0");
}

#[test]
fn options_override_the_engine_but_cannot_raise_its_limits() {
    let engine = Engine::builder().policy(Policy::empty()).limits(Limits::new().instructions(2000)).build();
    let (none, read) = (Variables::new(), engine.compile("getvar('x')").unwrap());
    assert_eq!(read.eval(&none).unwrap(), "");
    assert_eq!(read.run_with(&none, &Options::new().policy(Policy::token("?"))).text(), "?");
    let large = engine.compile("len('a' * 10 ** 6)").unwrap().run_with(&none, &Options::new().limits(Limits::new()));
    assert!(large.error().unwrap().message().contains("2000 instructions"));
}

#[test]
fn a_seed_repeats_and_no_seed_does_not() {
    let draw = |engine: &Engine| engine.eval("random.random(), legacy_roll('9d999')", &Variables::new()).unwrap();
    let seeded = |seed| Engine::builder().seed(seed).build();
    assert_eq!(draw(&seeded(1)), draw(&seeded(1)));
    assert_ne!(draw(&seeded(1)), draw(&seeded(2)));
    assert_ne!(draw(&Engine::new()), draw(&Engine::new()));
}

#[test]
fn every_choice_can_come_up() {
    let text = "{{roll:1d3}}{{pick:a,b}}{{python:random.randint(4, 5)}}{{python:x = [6, 7]; random.shuffle(x); y, z = x; result = y}}";
    let rendered = Engine::builder().seed(3).build().render(&text.repeat(60), &Variables::new()).unwrap();
    assert_eq!(
        rendered.chars().collect::<std::collections::BTreeSet<_>>().into_iter().collect::<String>(),
        "1234567ab"
    );
}

#[test]
fn host_macros_read_write_fail_and_are_rescanned_in_smarttavern() {
    let engine = Engine::builder()
        .dialect(hognose::Dialect::SmartTavern)
        .host_macro(" Greet ", |call| Ok(format!("{}({}) {{{{user}}}}", call.name(), call.parameters())))
        .host_macro("double", |call| {
            let held = call
                .get(call.parameters())?
                .and_then(|value| value.as_i64())
                .ok_or_else(|| Error::new(ErrorKind::Value, "no number"))?;
            call.set(call.parameters(), held * 2).map(|()| String::new())
        })
        .host_macro("表", |call| Ok(call.variables()?.to_string()))
        .host_macro("user", |_| Ok("not the built-in".into()))
        .host_macro("inner", |call| hognose::eval(call.parameters(), &Variables::new()))
        .build();
    let text = "{{GREET::a::{{user}}}} {{double:n}}{{double:gone}}{{表}} {{inner:6 * 7}}";
    let table = variables(r#"{"user_name": "Mara", "n": 4}"#);
    for response in [engine.template(text).unwrap().run(&table), engine.respond(&Request::text(text).variables(&table))]
    {
        assert_eq!(response.text(), r#"greet(a::Mara) Mara {"user_name":"Mara","n":8} 42"#);
        assert_eq!(
            response.diagnostics().iter().map(|it| (it.to_string(), it.column())).collect::<Vec<_>>(),
            [("ValueError: no number".into(), Some(36))]
        );
    }
}

#[test]
fn texts_start_from_one_table() {
    let response = Engine::new().respond(
        &Request::texts(["{{python:vars['l'] += [2]}}", "{{getvar:l}}"]).variables(&variables(r#"{"l": [1]}"#)),
    );
    let texts: Vec<_> = response.texts().map(|(text, table)| format!("{text} {table}")).collect();
    assert_eq!(texts, [r#" {"l":[1,2]}"#, r#"[1] {"l":[1]}"#]);
}

#[test]
fn an_error_points_at_its_expression() {
    let source = "\u{feff}港 = 1\r\nresult = 2 + (港 - 1) * 3 // 0";
    let error = hognose::eval(source, &Variables::new()).unwrap_err();
    assert_eq!(
        (error.line(), error.column(), &source[error.span().unwrap()]),
        (Some(2), Some(14), "(港 - 1) * 3 // 0")
    );
}

#[test]
fn bytecode_is_listed_beside_its_source() {
    let source = "hp = vars['hp'] - 15\nif 0 < hp <= 30 or not hp:\n    setvar('state', f'hurt {hp:>3}')\nresult = max([hp, 0], key=abs)";
    insta::assert_snapshot!(Engine::new().compile(source).unwrap().disassemble());
}

#[test]
fn a_pick_is_stable_for_one_seed_text_and_position() {
    let engine = Engine::builder().dialect(hognose::Dialect::SillyTavern).build();
    let pick = format!("{{{{pick:{}}}}}", (0..1000).map(|n| n.to_string()).collect::<Vec<_>>().join(","));
    let template = engine
        .template(&format!("{{{{if .draw}}}}{{{{noop}}}}{{{{.a = {{{{roll:9}}}}}}}}{{{{/if}}}}{pick} {pick}"))
        .unwrap();
    let run = |seed, table| template.run_with(&variables(table), &Options::new().seed(seed)).text().to_owned();
    assert_eq!(run(1, "{}"), run(1, r#"{"draw": 1}"#));
    assert_ne!(run(1, "{}"), run(2, "{}"));
    assert!(run(1, "{}").split_once(' ').is_some_and(|(first, second)| first != second));
}

#[test]
fn a_hosts_macro_works_in_the_sillytavern_dialect() {
    let engine = Engine::builder()
        .host_macro("Echo", |call| Ok(format!("<{}>", call.parameters())))
        .host_macro("user", |_| unreachable!())
        .build();
    let template = engine
        .template_in(
            hognose::Dialect::SillyTavern,
            "{{ECHO::a::{{.k}} }}{{echo x}} y {{/echo}}{{if echo}}{{echo:user}}{{/if}}{{user}}",
        )
        .unwrap();
    assert_eq!(template.render(&variables(r#"{"k": "{{user}}"}"#)).unwrap(), "<a::{{user}}><x::y><user>");
}
