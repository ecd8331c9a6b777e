//! Values, a caller's own types, plain names, and mistakes that fail.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use hognose::{
    Dialect, Engine, Error, ErrorKind, Kind, Limits, Lookup, Options, Policy, Request, Result, Value, Variables,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{answer, cases, variables};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Dot,
    Circle(f32),
    Box { sides: (u8, u128) },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Drawing {
    title: Option<String>,
    shapes: Vec<Shape>,
    layers: BTreeMap<i8, bool>,
}

#[test]
fn a_callers_types_go_in_and_come_out() {
    let shapes = vec![Shape::Dot, Shape::Circle(0.1), Shape::Box { sides: (1, u128::MAX) }];
    let drawing = Drawing { title: Some("a \"b\"\n\u{1}é".into()), shapes, layers: [(-1, true)].into() };
    let table = Variables::from_serialize(&drawing).unwrap();
    assert_eq!(table, variables(&serde_json::to_string(&drawing).unwrap()));
    let value = Engine::new().value("getvar('')", &table).unwrap();
    assert_eq!(value.deserialize_into::<Drawing>().unwrap(), drawing);
    assert_eq!(value.deserialize_into::<Vec<u8>>().unwrap_err().kind(), ErrorKind::Type);

    let text = r#"{"z":[1,1.0,null],"a":18446744073709551615}"#;
    assert_eq!(serde_json::from_str::<Variables>(text).unwrap().to_string(), text);
    assert!(serde_json::from_str::<Variables>("[]").is_err());
    let parts = [Value::from(u64::MAX), None::<i64>.into(), vec![Some("a")].into(), json!({"k": 2.5}).into()];
    assert_eq!(Value::from_iter(parts).to_string(), r#"[18446744073709551615,null,["a"],{"k":2.5}]"#);
}

#[test]
fn data_that_is_too_deep_fails_only_the_run_that_reads_it() {
    let deep = (0..5000).fold(Value::null(), |inner, _| vec![inner].into());
    let table = Variables::from_iter([("deep", deep), ("flat", 1.into())]);
    assert_eq!(hognose::render("{{getvar:flat}}", &table).unwrap(), "1");
    assert_eq!(hognose::render("{{getvar:deep}}", &table).unwrap_err().kind(), ErrorKind::Request);
}

#[test]
fn a_value_keeps_what_json_loses_and_can_be_given_to_another_run() {
    let (engine, code) = (
        Engine::builder().extended(true).build(),
        "{1: (2, float('inf')), (): datetime.date(2020, 1, 2), 't': datetime.timedelta(1)}",
    );
    let value = engine.value(code, &Variables::new()).unwrap();
    assert_eq!(value.to_string(), r#"{"1":[2,"inf"],"[]":"2020-01-02","t":86400.0}"#);
    assert!(value.keys().unwrap().map(|key| key.kind()).eq([Kind::Integer, Kind::Tuple, Kind::Text]));
    let table = Variables::from_iter([("v", value)]);
    assert_eq!(engine.eval(&format!("vars['v'] == {code} and vars['v'].get(1)"), &table).unwrap(), "(2, inf)");
}

/// A table that notes which of its variables are asked for.
struct Watched(Variables, Mutex<Vec<String>>);

impl Lookup for Watched {
    fn variable(&self, name: &str) -> Result<Option<Value>> {
        self.1.lock().unwrap().push(name.into());
        if name == "broken" { Err(Error::new(ErrorKind::Host, "no")) } else { Ok(self.0.get(name)) }
    }

    fn names(&self) -> Result<Vec<String>> {
        Ok(self.0.as_value().entries().unwrap().map(|(name, _)| name.into()).collect())
    }
}

#[test]
fn a_lookup_is_asked_once_for_what_is_read_and_shows_only_changes() {
    let lookup = Arc::new(Watched(variables(r#"{"a": {"l": [1]}, "b": [2], "c": 3, "d": 4}"#), Mutex::default()));
    let options = Options::new().lookup(lookup.clone()).dialect(Dialect::SillyTavern);
    let respond = |text| Engine::new().respond(&Request::text(text).options(options.clone()));
    let response = respond("{{python:l = vars['a.l']; l += vars['b']}}{{.a}}{{deletevar::c}}");
    assert_eq!((response.variables(), response.deleted(0)), (variables(r#"{"a": {"l": [1, 2]}}"#), vec!["c".into()]));
    assert_eq!(*lookup.1.lock().unwrap(), ["a", "b", "c"]);
    assert_eq!(respond("{{.broken}}").error().unwrap().kind(), ErrorKind::Host);
}

#[test]
fn every_case_gives_the_same_output_through_a_lookup() {
    let engine = cases::engine();
    for case in cases::all().iter().filter(|case| case.request.get("limits").is_none()) {
        let Some(Ok(table)) = case.request.get("variables").map(Variables::try_from) else { continue };
        let fields = case.request.entries().unwrap().filter(|(name, _)| *name != "variables");
        let lookup = Arc::new(Watched(table, Mutex::default()));
        let looked_up =
            Request::from_value(Variables::from_iter(fields).as_value()).map_options(|it| it.lookup(lookup));
        let [looked_up, given] = [looked_up, Request::from_value(&case.request)]
            .map(|request| engine.respond(&request).without_variables().to_json());
        assert_eq!(looked_up, given, "{}", case.request);
    }
}

#[test]
fn a_partial_response_keeps_all_that_the_budget_allows() {
    let texts = ["{{upper:a}}", "{{python:'x' * 10**18}}", "{{upper:b}}", "c"];
    let rendered = |limits| {
        let response =
            Engine::new().respond(&Request::texts(texts).options(Options::new().partial(true).limits(limits)));
        assert_eq!(response.error().unwrap().kind(), ErrorKind::Limit);
        response.texts().map(|(text, _)| text.to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(rendered(Limits::new()), ["A", texts[1], "B", "c"]);
    for limits in (0..600).flat_map(|n| [Limits::new().instructions(n), Limits::new().memory_bytes(4 * n as usize)]) {
        let outputs = rendered(limits);
        assert_eq!(outputs.len(), 4);
        assert!(
            outputs.iter().zip(texts).zip(["A", "", "B", "c"]).all(|((it, typed), whole)| it == typed || it == whole)
        );
    }
}

#[test]
fn a_request_names_verbatim_roles_and_asks_for_usage() {
    let messages = json!([{"role": "user", "content": "{{upper:a}}"}, {"role": "system", "content": "{{upper:a}}"}]);
    let response = answer(json!({"messages": messages, "verbatim_roles": ["user"], "usage": true}));
    assert_eq!([0, 1].map(|at| response["messages"][at]["content"].as_str().unwrap()), ["{{upper:a}}", "A"]);
    assert!(response["usage"]["instructions"].as_u64().unwrap() > 0);
    assert!(
        answer(json!({"text": "", "verbatim_roles": "user"}))["error"].as_str().unwrap().contains("'verbatim_roles'")
    );
}

#[test]
fn a_policy_that_raises_fails_code_and_a_strict_render() {
    let (engine, table) = (Engine::builder().policy(Policy::raise()).build(), variables(r#"{"hit_points": 1}"#));
    let message = "KeyError: 'hit_pints' is not defined; the nearest is 'hit_points' (line 1, column 3)";
    assert_eq!(format!("{:#}", engine.eval("1+vars['hit_pints']", &table).unwrap_err()), message);
    for (dialect, text) in
        [(Dialect::SmartTavern, "a {{getvar:hit_pints}}"), (Dialect::SillyTavern, "a {{.hit_pints}}")]
    {
        let template = engine.template_in(dialect, text).unwrap();
        assert_eq!(template.render(&table).unwrap(), "a ");
        assert_eq!(format!("{:#}", template.render_with(&table, &Options::new().strict(true)).unwrap_err()), message);
    }
}

#[test]
fn plain_names_read_variables() {
    let engine = Engine::builder().names(true).extended(true).build();
    let table = variables(
        r#"{"hp": 4, "len": 9, "user": 1, "user_name": "Mara", "order": {"total": 2.5, "items": [1], "note": "ab"}}"#,
    );
    for (code, result) in [
        ("hp * order.total", "10.0"),
        ("f'{order.note.upper():>3}{len(order.items)}'", " AB1"),
        ("len(order.items()), order.get('total')", "(3, 2.5)"),
        ("hp = hp + 1\nresult = hp, vars['hp']", "(5, 4)"),
        ("hp += 1\nresult = hp", "5"),
        ("if hp > 9:\n    order = 0\nresult = order.total", "2.5"),
        ("mine = order\nresult = mine.total", "2.5"),
        ("order = 'x'\nresult = order.upper()", "X"),
    ] {
        assert_eq!(engine.eval(code, &table).as_deref(), Ok(result), "{code}");
    }
    for (code, kind, words) in [
        ("hq", ErrorKind::Name, "the nearest is 'hp'"),
        ("order.totl > 1", ErrorKind::Name, "the nearest is 'order.total'"),
        ("order.note.__class__", ErrorKind::NotAllowed, "start with __"),
        ("hp()", ErrorKind::NotAllowed, "hp"),
    ] {
        let error = engine.eval(code, &table).unwrap_err();
        assert!(error.kind() == kind && format!("{error} {:?}", error.help()).contains(words), "{code}: {error:?}");
    }
    for dialect in [Dialect::SmartTavern, Dialect::SillyTavern] {
        let response =
            engine.template_in(dialect, "{{hp}} {{ order.total }} {{user}} {{hq}}{{a b}}").unwrap().run(&table);
        assert_eq!((response.text(), response.diagnostics()[0].kind()), ("4 2.5 Mara {{a b}}", ErrorKind::Name));
    }
    assert_eq!(Engine::new().template_in(Dialect::SmartTavern, "{{hp}}").unwrap().render(&table).unwrap(), "{{hp}}");
}
