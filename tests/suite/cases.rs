//! The files in `tests/cases`, through the library. `tests/oracle/check.py` describes their format.

use hognose::{Clock, Dialect, Engine, EngineBuilder, ErrorKind, Limits, Policy, Value};

use crate::json;

pub struct Case {
    pub request: Value,
    expect: Value,
}

pub fn all() -> Vec<Case> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let text: String = paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let case = |line| Case { request: json(line).get("request").unwrap(), expect: json(line).get("expect").unwrap() };
    text.lines().map(case).collect()
}

/// Cases without a `now` take the zone to be UTC. The time limit is off, so that a slow machine changes no answer.
pub fn engine() -> Engine {
    builder().build()
}

fn builder() -> EngineBuilder {
    Engine::builder()
        .limits(Limits::new().timeout(std::time::Duration::MAX))
        .clock("2026-01-02T03:04:05Z".parse::<Clock>().unwrap())
        .seed(1)
}

fn text(value: Option<Value>) -> String {
    value.and_then(|value| value.as_str().map(String::from)).unwrap_or_default()
}

pub fn error_kind(response: &Value) -> String {
    text(response.get("error")).split(':').next().unwrap().into()
}

impl Case {
    pub fn holds(&self, response: &Value) -> bool {
        let (request, expect) = (&self.request, &self.expect);
        let (wanted, kind) = (text(expect.get("error")), error_kind(response));
        // The order of a message's keys does not count in a prompt.
        let is_prompt = request.get("preset").is_some();
        let unordered = |value: Value| serde_json::to_value(value).unwrap();
        let is_same = |a: Value, b: Value| if is_prompt { unordered(a) == unordered(b) } else { a == b };
        let fields_match = || {
            let mut fields = expect.entries().unwrap();
            fields.all(|(key, value)| match response.get(key) {
                _ if key == "final" => true,
                Some(got) => is_same(got, value),
                None => is_prompt && value.is_null(),
            })
        };
        if wanted == "RequestError" || request.get("texts").is_some() {
            return if wanted.is_empty() { fields_match() } else { kind == wanted };
        }
        let initial = request.get("variables").filter(|table| !table.is_null()).unwrap_or_else(|| json("{}"));
        let table = |name| response.get("variables").and_then(|tables| tables.get(name));
        let is_code = request.get("code").is_some();
        let output = text(response.get(if is_code { "result" } else { "text" }));
        let last = expect.get("final").or((!is_prompt).then(|| initial.clone())).filter(|table| !table.is_null());
        (last.is_none() || table("final") == last && table("initial") == Some(initial))
            && (!is_code || response.get("success") == Some(wanted.is_empty().into()))
            && match (wanted.as_str(), expect.get("matches")) {
                ("refused", _) => output.is_empty() && ["SyntaxError", "NotAllowedError"].contains(&kind.as_str()),
                ("", None) => fields_match(),
                ("", pattern) => regex::Regex::new(&format!("^(?:{})$", text(pattern))).unwrap().is_match(&output),
                _ => output.is_empty() && kind == wanted,
            }
    }
}

#[test]
fn every_case_holds() {
    let (engine, cases) = (engine(), all());
    let wrong: Vec<_> = cases
        .iter()
        .map(|case| (case, json(&engine.handle(&case.request.to_string()))))
        .filter(|(case, response)| !case.holds(response))
        .map(|(case, response)| format!("request: {}\n expect: {}\n    got: {response}", case.request, case.expect))
        .collect();
    assert!(cases.len() > 1000);
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n\n"));
}

#[test]
fn a_request_and_its_response_are_the_same_as_values() {
    let engine = engine();
    for Case { request, .. } in all() {
        let response = engine.respond(&hognose::Request::from_value(&request));
        assert_eq!(response.to_value().to_string(), engine.handle(&request.to_string()));
    }
}

/// What `run` gives each time, also once it has been run often enough to be run lean.
fn often(run: impl Fn() -> hognose::Result<String>) -> hognose::Result<String> {
    let first = run();
    if first.as_ref().is_err_and(|error| error.kind() == ErrorKind::Limit) {
        return first;
    }
    for _ in 0..20 {
        assert!(run() == first);
    }
    first
}

#[test]
fn compiled_forms_answer_as_requests_do() {
    let is_dialect =
        |case: &Case, key: &str| key == "dialect" && text(case.request.get(key)).parse::<Dialect>().is_ok();
    let engine = engine();
    let code_engine = builder().policy(Policy::default()).build();
    for Case { request, .. } in all().iter().filter(|case| {
        case.request
            .entries()
            .unwrap()
            .all(|(key, _)| ["code", "text", "variables"].contains(&key) || is_dialect(case, key))
    }) {
        let expected = engine.respond(&engine.read_request(&request.to_string()));
        let Ok(variables) = request.get("variables").unwrap_or_else(|| json("{}")).try_into() else { continue };
        let (whole, short) = match (request.get("code"), request.get("text")) {
            (Some(code), None) if code.as_str().is_some() => match code_engine.compile(code.as_str().unwrap()) {
                Ok(program) => (program.run(&variables), often(|| program.eval(&variables))),
                Err(error) => {
                    assert_eq!(Some(&error), expected.error());
                    continue;
                }
            },
            (None, Some(text)) => {
                let dialect = self::text(request.get("dialect")).parse().unwrap_or_default();
                match engine.template_in(dialect, text.as_str().unwrap()) {
                    Ok(it) => (it.run(&variables), often(|| it.render(&variables))),
                    Err(error) => {
                        assert_eq!(Some(&error), expected.error());
                        continue;
                    }
                }
            }
            _ => continue,
        };
        // A request also pays for compiling, so it may reach a limit a line sooner.
        if let Some(limit) = expected.error().filter(|error| error.kind() == ErrorKind::Limit) {
            assert_eq!(
                (whole.error().unwrap().message(), short.unwrap_err().message()),
                (limit.message(), limit.message())
            );
            continue;
        }
        assert_eq!(whole.to_json(), expected.to_json(), "{request}");
        assert_eq!(
            short,
            expected.error().map_or_else(|| Ok(expected.text().into()), |error| Err(error.clone())),
            "{request}"
        );
    }
}
