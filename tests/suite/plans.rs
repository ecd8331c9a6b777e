//! JSON plans. Each line of `plans.jsonl` has a plan, and either how it is refused, or its steps, what it sets and any error.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hognose::extract::Schema;
use hognose::plan::{Outcome, SCHEMA, Tools};
use hognose::{Engine, ErrorKind, Limits, Value, Variables};
use serde_json::{Value as Json, json};

use crate::variables;

const GIVEN: &str = r#"{"n": 7, "o": {"k": [1]}}"#;

fn tools() -> Tools {
    Tools::new()
        .tool("echo", |arguments| arguments.get(0, "it").cloned())
        .tool("open", |_| Ok(Value::opaque("Door", ())))
        .method("Door", "knock", |door, _| Ok(door.clone()))
        .attribute("Door", "width", |_| Ok(2.into()))
        .reference("room", |arguments| arguments.get(0, "name").cloned())
}

fn cases() -> impl Iterator<Item = (Value, Json)> {
    include_str!("plans.jsonl").lines().map(|line| (crate::json(line).get("plan").unwrap(), line.parse().unwrap()))
}

fn run(limits: Limits, tools: &Tools, plan: &Value) -> hognose::Result<Outcome> {
    Engine::builder().limits(limits).build().plan(tools, plan).map(|plan| plan.run(&variables(GIVEN)))
}

#[test]
fn every_plan_gives_its_outcome() {
    let schema = Schema::new(&crate::json(SCHEMA)).unwrap();
    for (plan, case) in cases() {
        let outcome = run(Limits::new(), &tools(), &plan);
        let error = outcome.as_ref().map_or_else(Some, |outcome| outcome.error.as_ref()).map(ToString::to_string);
        assert_eq!(error.is_some(), case["error"].is_string(), "{plan}: {error:?}");
        assert!(error.iter().all(|error| error.starts_with(case["error"].as_str().unwrap())), "{plan}: {error:?}");
        assert_eq!(outcome.as_ref().ok().map(|outcome| outcome.steps), case["steps"].as_u64(), "{plan}");
        if let Ok(outcome) = outcome {
            let mut expected: Json = GIVEN.parse().unwrap();
            expected.as_object_mut().unwrap().extend(case["sets"].as_object().unwrap().clone());
            assert_eq!(outcome.variables.to_string().parse::<Json>().unwrap(), expected, "{plan}");
            assert_eq!(schema.validate(&plan), []);
        } else if error.is_some_and(|error| error.starts_with("RequestError") && !error.contains("not inside")) {
            assert_ne!(schema.validate(&plan), [], "{plan}");
        }
    }
    let deep = (0..90).fold(json!({}), |inner, _| json!({"ref": "index", "list": inner, "index": 0}));
    let plan = Value::from_serialize(&json!({"steps": [{"op": "if", "cond": deep}]})).unwrap();
    assert_eq!(schema.validate(&plan).len(), 1);
}

#[test]
fn every_plan_ends_cleanly_under_every_budget() {
    let error_of = |outcome: &hognose::Result<Outcome>| {
        outcome.as_ref().map_or_else(Some, |outcome| outcome.error.as_ref()).cloned()
    };
    for (plan, _) in cases() {
        let whole = format!("{:?}", run(Limits::new(), &tools(), &plan));
        let ways: [&dyn Fn(u64) -> hognose::Result<Outcome>; 3] = [
            &|budget| run(Limits::new().instructions(budget), &tools(), &plan),
            &|budget| run(Limits::new().memory_bytes(budget as usize), &tools(), &plan),
            &|budget| run(Limits::new(), &tools().max_steps(budget), &plan),
        ];
        for under in ways {
            let mut outcomes = std::iter::successors(Some(0), |budget| Some(budget + 1 + budget / 6)).map(under);
            let first = outcomes.find(|outcome| error_of(outcome).is_none_or(|error| error.kind() != ErrorKind::Limit));
            assert_eq!(format!("{:?}", first.unwrap()), whole);
        }
    }
}

#[test]
fn the_default_budget_is_2000_steps_with_nested_ones() {
    let looping = |turns: usize| {
        let plan = json!({"steps": [{"op": "foreach", "var": "i", "in": vec![0; turns], "do": [{"op": "assign", "var": "a", "value": 1}]}]});
        run(Limits::new(), &tools(), &Value::from_serialize(&plan).unwrap()).unwrap().error
    };
    assert_eq!(looping(1999), None);
    assert!(looping(2000).unwrap().to_string().starts_with("LimitError: steps[0].do[0]: the limit of 2000 steps"));
}

#[test]
fn no_tool_is_called_by_a_plan_with_a_fault_anywhere() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&calls);
    let tools = Tools::new().tool("count", move |_| Ok((counter.fetch_add(1, Ordering::Relaxed) as i64).into()));
    let plan = |last| {
        crate::json(&format!(r#"{{"steps": [{{"op": "call", "tool": "count"}}, {{"op": "call", "tool": "{last}"}}]}}"#))
    };
    assert!(run(Limits::new(), &tools, &plan("nope")).is_err() && run(Limits::new(), &tools, &plan("count")).is_ok());
    assert_eq!(calls.load(Ordering::Relaxed), 2);
}

#[test]
fn a_plan_that_doubles_its_data_meets_a_limit() {
    let double = json!({"op": "assign", "var": "n", "value": [{"var": "n"}, {"var": "n"}]});
    for turns in [60, 1000] {
        let plan = json!({"steps": [{"op": "foreach", "var": "i", "in": vec![0; turns], "do": [double]}]});
        let outcome =
            run(Limits::new().instructions(1_000_000), &tools(), &Value::from_serialize(&plan).unwrap()).unwrap();
        assert_eq!(outcome.error.unwrap().kind(), ErrorKind::Limit);
    }
}

#[test]
fn source_cannot_name_what_plans_compile_to() {
    for code in ["index([1], 0)", "step(0, 1, 1)", "given('n')", "attr({'a': 1}, 'a')", "items([1])", "[1].filter_mask"]
    {
        let error = Engine::builder().extended(true).build().eval(code, &Variables::new()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotAllowed, "{code}");
    }
}
