//! No input crashes the engine, hangs it, or takes it past a limit.

use std::time::Duration;

use hognose::{Cancel, Engine, ErrorKind, Limits, Request, Variables};
use serde_json::json;

use crate::cases::{self, error_kind};
use crate::small_stack::{ROOM, small_engine};
use crate::{answer, counting, json, oversized};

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
