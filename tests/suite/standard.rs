//! The `standard` dialect and plain names, beyond the cases in `tests/cases/standard*.jsonl`.

use hognose::{Dialect, Engine, ErrorKind, Limits, Options, Policy, Request, Rule, Variables};
use serde_json::json;

use crate::{answer, variables};

#[test]
fn a_mistake_in_the_text_is_refused_with_its_place_and_check_finds_it() {
    use Rule::{BadArgument, BadPython, OtherDialect, StrayCloser, UnclosedBlock, UnclosedMacro, UnknownMacro};
    let engine = Engine::new();
    for (text, place, rule, words) in [
        ("a\n {{gtevar:x}}", (2, 2), UnknownMacro, "did you mean 'getvar'"),
        ("{{price:.2f}}", (1, 1), UnknownMacro, "f-string"),
        ("{{#unless a}}", (1, 1), UnknownMacro, "{{#if not test}}"),
        ("{{#iffy}}", (1, 1), UnknownMacro, "no such block"),
        ("Hi {{name, and {{other}}", (1, 4), UnclosedMacro, "never closed"),
        ("{{upper:{{a}}", (1, 1), UnclosedMacro, "never closed"),
        ("{{// a", (1, 1), UnclosedMacro, "never closed"),
        ("港{{#each a in b}}", (1, 2), UnclosedBlock, "{{/each}}"),
        ("{{#raw}}{{a}}", (1, 1), UnclosedBlock, "{{/raw}}"),
        ("{{upper:{{#if a}}}}{{/if}}", (1, 9), UnclosedBlock, "{{/if}}"),
        ("{{#if a}}{{/each}}{{/if}}", (1, 10), StrayCloser, "{{/if}} is due"),
        ("{{#if a}}{{else}}{{#elif b}}{{/if}}", (1, 18), StrayCloser, "cannot follow"),
        ("{{else}}", (1, 1), StrayCloser, "outside any"),
        ("{{#each items}}", (1, 1), BadArgument, "{{#each item in items}}"),
        ("{{keywords:a &}}", (1, 1), BadArgument, "malformed"),
        ("{{add:1,2,{{incvar:n}}}}", (1, 1), BadArgument, "no use for"),
        ("{%- for c in choices %}", (1, 1), OtherDialect, "{{#each c in choices}}"),
        ("{{if a}}", (1, 1), OtherDialect, "{{#if test}}"),
        ("{{python:'{{a}}'}}", (1, 1), BadPython, "vars['name']"),
        ("{{#if False}}{{1 +}}{{/if}}", (1, 19), BadPython, "ends where a value"),
        ("{{a = 1}}", (1, 3), BadPython, "=="),
        ("{{}}", (1, 3), BadPython, "expected a name"),
        ("{{python:a[0]}}", (1, 11), BadPython, "subscripts"),
        ("{{'abc'[0]}}", (1, 8), BadPython, "subscripts"),
        ("{{[1, 2][0]}}", (1, 3), BadPython, "anything but a variable"),
        ("{{a[1:]}}", (1, 6), BadPython, "slices"),
    ] {
        let error = engine.template(text).unwrap_err();
        assert!(format!("{error} {:?}", error.help()).contains(words), "{text}: {error:?}");
        let report = engine.checker().template(text).unwrap();
        let found = report.findings().iter().find(|finding| finding.rule() == rule);
        assert_eq!(found.map(|finding| (finding.line(), finding.column())), Some(place), "{text}: {report:?}");
    }
}

#[test]
fn a_failure_has_its_place_in_the_response_and_keeps_earlier_writes() {
    let response = answer(json!({"messages": [{"content": "{{setvar:a:1}}"}, {"content": "\n{{1 + a}}"}]}));
    assert_eq!((response.get("messages"), &response["variables"]["final"]), (None, &json!({"a": "1"})));
    let place = ["kind", "index", "line", "column"].map(|name| response["diagnostics"][0][name].clone());
    assert_eq!(json!(place), json!(["TypeError", 1, 2, 3]));
}

#[test]
fn check_knows_that_an_item_is_no_variable() {
    let text = "{{#each c in choices}}{{c.text}} {{loop.index}} {{getvar:c}} {{rates[c]}}{{/each}}{{c}} {{date}}";
    let report = Engine::new().checker().given(&variables(r#"{"choices": []}"#)).template(text).unwrap();
    assert!(report.reads().eq(["c", "choices", "rates"]), "{report:?}");
    assert_eq!(report.findings().iter().map(|finding| finding.column()).collect::<Vec<_>>(), [64, 83]);
}

#[test]
fn blocks_are_jumps_in_the_listing() {
    let text = "{{#each c in choices}}{{#if c != user}}{{c}}{{else}}{{upper:{{char}}}}{{/if}}, {{/each}}";
    insta::assert_snapshot!(Engine::new().template(text).unwrap().disassemble());
}

#[test]
fn nesting_stops_past_200() {
    let table = variables(r#"{"a": [1]}"#);
    for (open, close) in [("{{#if a}}", "{{/if}}"), ("{{#each b in a}}", "{{/each}}"), ("{{upper:", "}}")] {
        let nested = |depth| hognose::render(&format!("{}X{}", open.repeat(depth), close.repeat(depth)), &table);
        assert_eq!(nested(200).unwrap(), "X");
        assert_eq!([201, 50_000].map(|depth| nested(depth).unwrap_err().kind()), [ErrorKind::Limit; 2], "{open}");
    }
    let flat = format!("{{{{#if 0}}}}{}{{{{else}}}}X{{{{/if}}}}", "{{#elif 0}}".repeat(20_000));
    assert_eq!(hognose::render(&flat, &table).unwrap(), "X");
}

#[test]
fn a_loop_ends_cleanly_under_every_budget() {
    let text =
        "{{#each row in rows}}{{#each n in row}}{{setvar:last:{{n * 2}}}}{{f'{last:>40}'}}{{/each}}{{/each}}{{row}}";
    let request = Request::text(text).variables(&variables(r#"{"rows": [[1, 2], [3]], "row": "!"}"#));
    let engine = Engine::new();
    let whole = engine.respond(&request);
    assert!(whole.text().ends_with(" 6!"));
    let instructions = (0..whole.usage().instructions).map(|count| Limits::new().instructions(count));
    let memory = (0..whole.usage().peak_memory_bytes).map(|bytes| Limits::new().memory_bytes(bytes));
    for limits in instructions.chain(memory) {
        let response = engine.respond(&request.clone().options(Options::new().limits(limits)));
        assert_eq!(response.error().map(hognose::Error::kind), Some(ErrorKind::Limit), "{limits:?}");
    }
    assert_eq!(engine.respond(&request).to_json(), whole.to_json());
}

#[test]
fn an_endless_loop_meets_each_limit() {
    let run = |limits: Limits, body: &str| {
        let engine = Engine::builder().extended(true).limits(limits).build();
        let text = format!("{{{{#each n in range(10 ** 18)}}}}{body}{{{{/each}}}}");
        engine.render(&text, &Variables::new()).unwrap_err().message().to_owned()
    };
    assert!(run(Limits::new().instructions(100_000), "").contains("instructions"));
    assert!(run(Limits::new().memory_bytes(1 << 20), "{{n}}").contains("memory"));
    assert!(
        run(Limits::new().instructions(u64::MAX).timeout(std::time::Duration::from_millis(20)), "").contains("time")
    );
}

#[test]
fn a_hosts_macro_sees_the_item_and_prints_final_text() {
    let engine = Engine::builder()
        .host_macro("show item", |call| Ok(format!("{{{{{}}}}}", call.variables()?.get("n").unwrap())))
        .host_macro("echo", |call| Ok(call.parameters().into()))
        .build();
    let text = "{{#each n in [1, 2]}}{{Show item}}{{echo: {{n}},::}}{{echo}}{{/each}}";
    assert_eq!(engine.render(text, &Variables::new()).unwrap(), "{{1}} 1,::{{2}} 2,::");
}

#[test]
fn a_field_wins_over_a_function_unless_it_is_called() {
    let engine = Engine::builder().names(true).extended(true).build();
    let table =
        variables(r#"{"round": 3, "max": 9, "list": [2, 1], "random": 0.5, "math": {"pi": 3}, "datetime": "x"}"#);
    for (code, expected) in [
        ("round == 3, round(2.6), max(max, 1), list(list), list[0]", "(True, 3, 9, [2, 1], 2)"),
        ("random < 1, random.randint(1, 1), math.pi, math.floor(2.5)", "(True, 1, 3, 2)"),
        ("sorted(['bb', 'a'], key=len), datetime.date(2026, 1, 2).day", "(['a', 'bb'], 2)"),
        ("if round > 5: max = 1\nresult = max, max(1, 2)", "(9, 2)"),
        ("shortest = min\nresult = sorted([[3], [2, 9]], key=shortest)", "[[2, 9], [3]]"),
        ("max = min\nresult = max(1, 2)", "1"),
    ] {
        assert_eq!(engine.eval(code, &table).as_deref(), Ok(expected), "{code}");
        assert_eq!(session_with(&engine, &table).run(code).as_deref(), Ok(expected), "{code}");
    }
    assert_eq!(engine.eval("round(math.pi, 2)", &Variables::new()).unwrap(), "3.14");
    for code in ["round == 3", "bool(sum)", "result = max"] {
        assert_eq!(engine.eval(code, &Variables::new()).unwrap_err().kind(), ErrorKind::Name, "{code}");
    }
    let moment = engine.value("datetime.datetime(2026, 1, 2, 3, 4)", &Variables::new()).unwrap();
    let table = Variables::from_iter([("datetime", moment)]);
    assert_eq!(engine.eval("f'{datetime.time()} {datetime.year}'", &table).unwrap(), "03:04:00 2026");
}

fn session_with(engine: &Engine, table: &Variables) -> hognose::Session {
    let mut session = engine.session();
    session.set_variables(table).unwrap();
    session
}

#[test]
fn only_a_variable_takes_a_subscript() {
    let engine = Engine::builder().names(true).build();
    let table = variables(r#"{"a": [[1, 2]], "s": "text", "d": {"0": "zero", "it's \"x\"": 1, "": 2}}"#);
    let kind = |code| engine.eval(code, &table).map_err(|error| error.kind());
    assert_eq!(
        kind(r#"a[0][-1], a[False][a[0][0]], d['0'], d['it\'s "x"'], d[''], vars['a'][0]"#).unwrap(),
        "(2, 2, 'zero', 1, 2, [1, 2])"
    );
    for (code, expected) in [
        ("b = a; result = b[0]", ErrorKind::NotAllowed),
        ("a[0] = 1", ErrorKind::NotAllowed),
        ("(a + a)[0]", ErrorKind::NotAllowed),
        ("s[0]", ErrorKind::Type),
        ("a['0']", ErrorKind::Type),
        ("d[0]", ErrorKind::Key),
        ("a[0][10 ** 30]", ErrorKind::Index),
        ("b[0]", ErrorKind::Name),
    ] {
        assert_eq!(kind(code), Err(expected), "{code}");
    }
    assert_eq!(Engine::new().compile("a[0]").unwrap_err().kind(), ErrorKind::NotAllowed);
}

#[test]
fn a_hint_leads_to_the_right_answer() {
    let table = variables(
        r#"{"http.status": "right", "log": {"http.status": "right"}, "zip": {"0150": "right"},
            "states": {"light.k": "right", "light": {"k": "wrong"}}}"#,
    );
    let engine = Engine::builder().names(true).build();
    let follow = |engine: &Engine, before: &str, code: &str| {
        let error = engine.eval(&format!("{before}result = {code}"), &table).unwrap_err();
        let help = error.help().unwrap_or_else(|| panic!("{error}"));
        engine.eval(&format!("{before}result = {}", &help[help.find("vars[").unwrap()..]), &table)
    };
    for code in ["http.status", "log.http.status", "vars['http.status']"] {
        assert_eq!(follow(&engine, "", code).as_deref(), Ok("right"), "{code}");
    }
    for (before, code) in [("", "vars['states']['light.k']"), ("k = '0150'; ", "vars['zip'][k]")] {
        assert_eq!(follow(&Engine::new(), before, code).as_deref(), Ok("right"), "{code}");
    }
}

#[test]
fn a_typo_fails_unless_a_policy_or_smarttaverns_contract_holds() {
    let (engine, table) = (Engine::new(), variables(r#"{"is_admin": false}"#));
    let code = "bool(vars['is_admn'])";
    let text = format!("{{{{python:{code}}}}}");
    for outcome in [engine.eval(code, &table), engine.render(&text, &table), session_with(&engine, &table).run(code)] {
        assert_eq!(outcome.unwrap_err().to_string(), "KeyError: 'is_admn' is not defined; the nearest is 'is_admin'");
    }
    assert_eq!(engine.respond(&Request::code(code)).error().unwrap().kind(), ErrorKind::Key);
    assert_eq!(engine.eval_with(code, &table, &Options::new().policy(Policy::empty())).unwrap(), "False");
    assert_eq!(answer(json!({"code": "vars['a']"}))["result"], "[UndefinedVar:a]");
    let in_dialect = |dialect| engine.template_in(dialect, "{{getvar::a}}|{{python:vars['a']}}").unwrap().run(&table);
    assert_eq!(in_dialect(Dialect::SmartTavern).text(), "[UndefinedVar:a]|[UndefinedVar:a]");
    let response = in_dialect(Dialect::SillyTavern);
    assert_eq!((response.text(), response.diagnostics()[0].kind()), ("|", ErrorKind::Key));
}

#[test]
fn a_request_for_code_can_ask_for_its_value() {
    let value_of = |code: &str| answer(json!({"code": code, "value": true, "variables": {"hp": 9}}));
    assert_eq!(
        (&value_of("vars['hp'] < 5")["result"], &value_of("vars['hp'] < 5")["value"]),
        (&json!("False"), &json!(false))
    );
    assert_eq!(
        value_of("{1: (2.0, None), 'd': datetime.date(2026, 1, 2)}")["value"],
        json!({"1": [2.0, null], "d": "2026-01-02"})
    );
    for code in ["1 / 0", "len"] {
        assert_eq!((&value_of(code)["success"], value_of(code).get("value")), (&json!(false), Some(&json!(null))));
    }
    assert_eq!(answer(json!({"code": "1"})).get("value"), None);
    assert_eq!(answer(json!({"text": "", "value": true}))["error"], "RequestError: 'value' goes only with 'code'");
}

#[test]
fn a_compiled_template_keeps_its_dialect() {
    let template = Engine::new().template("{{1}}").unwrap();
    let render = |dialect| template.render_with(&Variables::new(), &Options::new().dialect(dialect));
    assert_eq!(render(Dialect::Standard).unwrap(), "1");
    assert_eq!(render(Dialect::SmartTavern).unwrap_err().kind(), ErrorKind::Request);
}

#[test]
fn the_last_call_on_a_request_wins_and_loses_nothing_else() {
    let (engine, cancel) = (Engine::new(), hognose::Cancel::new());
    let [first, second] = [r#"{"a": 1}"#, r#"{"a": 2}"#].map(variables);
    let request = Request::text("{{a}}{{getvar:b}}").variables(&first).variables(&second).or_variables(&first);
    let request =
        request.cancel_on(&cancel).options(Options::new().policy(Policy::empty())).options(Options::new().seed(1));
    assert_eq!(engine.respond(&request).text(), "2");
    cancel.cancel();
    assert_eq!(engine.respond(&request).error().unwrap().kind(), ErrorKind::Cancelled);
}
