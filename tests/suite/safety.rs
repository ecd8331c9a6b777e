//! No input crashes the engine, hangs it, or takes it past a limit.

use std::time::Duration;

use hognose::{Cancel, Engine, ErrorKind, Limits, Request, Variables};
use serde_json::json;

use crate::cases::{self, error_kind};
use crate::{answer, counting, json, oversized};

const ROOM: usize = 8 << 20;

fn small_engine() -> Engine {
    Engine::builder().limits(Limits::new().instructions(3_000_000).memory_bytes(ROOM).timeout(Duration::MAX)).build()
}

#[test]
fn every_case_ends_cleanly_under_every_budget() {
    let engine = cases::engine();
    for case in cases::all().iter().filter(|case| case.request.get("limits").is_none()) {
        let request = case.request.to_string();
        let whole = json(&engine.handle(&request));
        for limit in ["instructions", "memory_bytes"] {
            let under = |budget: u64| {
                json(&engine.handle(&format!(r#"{{"limits": {{"{limit}": {budget}}}, {}"#, &request[1..])))
            };
            // Cases that end in a limit anyway are followed only so far.
            let most = if error_kind(&whole) == "LimitError" { 100_000 } else { 1 << 28 };
            let budgets = std::iter::successors(Some(0), |budget| Some(budget + 1 + budget / 6))
                .take_while(|&budget| budget < most);
            match budgets.map(under).find(|response| error_kind(response) != "LimitError") {
                Some(response) => assert!(case.holds(&response), "{limit}: {request} gave {response}"),
                None => assert_eq!(error_kind(&whole), "LimitError", "{request}"),
            }
        }
        assert_eq!(json(&engine.handle(&request)), whole);
    }
}

#[test]
fn usage_is_just_enough() {
    let engine = cases::engine();
    for case in cases::all().iter().filter(|case| case.request.get("limits").is_none()) {
        let response = engine.respond(&engine.read_request(&case.request.to_string()));
        let usage = response.usage();
        if response.error().is_some() || usage.instructions == 0 {
            continue;
        }
        let within = |instructions, memory| {
            let limits = json!({"instructions": instructions, "memory_bytes": memory});
            engine.handle(&format!(r#"{{"limits": {limits}, {}"#, &case.request.to_string()[1..]))
        };
        assert_eq!(within(usage.instructions, usage.peak_memory_bytes), response.to_json());
        assert!(within(usage.instructions - 1, usize::MAX).contains("LimitError"), "{}", case.request);
    }
}

#[test]
fn the_heap_stays_under_twice_the_memory_limit() {
    const CONSTANT: usize = 1 << 20;
    for (number, request) in oversized::requests(ROOM, 1 << 20).enumerate() {
        let engine = small_engine();
        let request = engine.read_request(&request);
        let (peak, _) = counting::peak_of(|| engine.respond(&request));
        assert!(peak < 2 * ROOM + CONSTANT, "request {number} took {peak} bytes");
    }
}

#[test]
fn the_caches_stay_within_their_bounds() {
    let (engine, none) = (Engine::new(), Variables::new());
    let run = |n: usize| drop(engine.eval(&format!("re.match('{n}{}', '')", "a".repeat(n % 500)), &none).unwrap());
    assert!(counting::peak_of(|| (0..20_000).flat_map(|n| [n, n]).for_each(run)).0 < 17 << 20);
}

#[test]
fn everything_runs_on_a_small_stack() {
    let nested =
        |open: &str, middle: &str, close: &str, depth| format!("{}{middle}{}", open.repeat(depth), close.repeat(depth));
    let is_clean =
        |response: &str| response.starts_with("{\"text\"") || response.starts_with("{\"error\":\"LimitError");
    let work = move || {
        let engine = small_engine();
        for depth in [99, 100, 199, 200, 201, 5000] {
            let list = nested("[", "1", "]", depth);
            let mut sources = vec![
                nested("max(0, 0 or 1 and not 1 < 2 | 0 + 0 * 1 ** -", "1", " if 1 else 0)", depth),
                nested("f'{", "1", "!s}'", depth),
                nested("{1: ", "1", "}", depth),
                nested("vars[", "1", "].day", depth),
                format!("{} = {list}", nested("[", "a", "]", depth)),
                format!("a = {list}; b = {list}; setvar('a', a); result = a == b, a < b, str(a), getvar('')"),
                format!("{{{}: 1}}", nested("(", "1", ",)", depth)),
            ];
            let groups = [("(", ")*"), ("(?=", "|b)"), ("(?:", "|b)*+"), ("(?<=", ")"), ("(?>a|", ")??")];
            sources
                .extend(groups.map(|(open, close)| format!("re.search('{}', 'aaa')", nested(open, "a", close, depth))));
            let macros = sources.iter().map(|code| format!("<<python:{code}>>"));
            for text in macros.chain([format!("{{{{keywords:{}}}}}", nested("!(a|b^c&", "d", ")", depth))]) {
                // Each level of printed macros adds to the stack below the code.
                let mut table: serde_json::Map<_, _> =
                    (0..63).map(|n| (n.to_string(), json!(format!("{{{{getvar:{}}}}}", n + 1)))).collect();
                table.insert("63".into(), text.into());
                let response = engine.handle(&json!({"text": "{{getvar:0}}", "variables": table}).to_string());
                assert!(is_clean(&response));
            }
            // Each card field adds to the stack too, and here the last of them holds the blocks and the code.
            for (open, close) in [
                ("{{if 1}}", "{{/if}}"),
                ("{{reverse::", "}}"),
                ("{{.a ??= ", "}}"),
                ("{{setvar::a}}", "{{/setvar}}"),
                ("{{a ", "}}"),
                ("{{if::1::", "}}"),
            ] {
                for inner in &sources {
                    let blocks = nested(open, &format!("{{{{python}}}}{inner}{{{{/python}}}}"), close, depth - 66);
                    let table = json!({"character_description": "{{if {{.n++}}}}{{description}}{{else}}{{scenario}}{{/if}}", "n": -63, "scenario_description": blocks});
                    assert!(is_clean(&engine.handle(
                        &json!({"dialect": "sillytavern", "text": "{{description}}", "variables": table}).to_string()
                    )));
                }
                let blocks = nested(open, "a", close, depth);
                assert!(is_clean(&engine.handle(&json!({"dialect": "sillytavern", "text": blocks}).to_string())));
            }
            engine.handle(&format!(r#"{{"code": "getvar('')", "variables": {{"a": {list}}}}}"#));
        }
        oversized::requests(ROOM, 100_000).for_each(|request| drop(engine.handle(&request)));
        assert_eq!(engine.eval("6 * 7", &Variables::new()).unwrap(), "42");
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_cancel_from_another_thread_ends_a_run_and_keeps_its_writes() {
    let (cancel, (started, has_started)) = (Cancel::new(), std::sync::mpsc::channel());
    let limits = Limits::new().instructions(u64::MAX).timeout(Duration::from_secs(60));
    let engine = Engine::builder()
        .limits(limits)
        .host_macro("start", move |_| Ok(started.send(()).map(|()| String::new()).unwrap()))
        .build();
    let request = Request::text(
        r"{{setvar:a:1}}{{python:setvar('huge', 'a' * 2 ** 25)}}{{start}}{{python:re.match(r'(a*)*\1b', 'a' * 99)}}",
    )
    .cancel_on(&cancel);
    let response = std::thread::scope(|scope| {
        let run = scope.spawn(|| engine.respond(&request));
        has_started.recv().unwrap();
        cancel.cancel();
        run.join().unwrap()
    });
    assert_eq!(
        (response.error().unwrap().kind(), response.variables().to_string()),
        (ErrorKind::Cancelled, r#"{"a":"1"}"#.into())
    );
}

#[test]
fn honest_large_work_fits_the_default_limits() {
    let table: serde_json::Map<_, _> =
        (0..100_000).map(|n| (format!("v{n}"), json!({"n": n, "text": "x".repeat(80)}))).collect();
    let section = format!("{} {{{{getvar:v7.n}}}} {{{{upper:{{{{python:vars['v9.n'] * 2}}}}}}}}", "prose ".repeat(110));
    let long = answer(json!({"text": section.repeat(12_000), "variables": table}));
    assert!(long["text"] == format!("{} 7 18", "prose ".repeat(110)).repeat(12_000));

    let chat = answer(
        json!({"messages": vec![json!({"content": "{{incvar:n}}{{getvar:v99999.n}}"}); 10_000], "variables": table}),
    );
    assert_eq!(
        (&chat["messages"][9_999]["content"], &chat["variables"]["final"]["n"]),
        (&json!("99999"), &json!("10000.0"))
    );

    let log =
        answer(json!({"text": "{{addvar::log::some line of twenty.}}".repeat(10_000) + "{{length:{{getvar:log}}}}"}));
    assert_eq!(log["text"], "200000");
    assert_eq!(answer(json!({"code": "re.search('.{0,200}!$', 'a b ' * 100000 + '! ')"}))["success"], true);
}
