//! Inputs that make much work or output around a run, in reading, checking, reporting and validating.

use hognose::{Cancel, Card, Engine, ErrorKind, File, Limits, Request};
use serde_json::json;

use crate::counting::peak_of;

const MEMORY: usize = Limits::new().memory_bytes;

#[test]
fn a_long_name_is_not_copied_into_each_diagnostic() {
    let prompt = json!({"identifier": "a", "name": "n".repeat(1 << 20), "content": (0..1000).map(|n| format!("{{{{python:{n}+}}}}")).collect::<String>()});
    let preset = json!({"prompts": [prompt], "prompt_order": [{"identifier": "a", "enabled": true}]});
    let (engine, file) = (Engine::new(), File::read(preset.to_string().as_bytes()).unwrap());
    let response = engine.respond(&Request::file(&file));
    assert!(response.diagnostics().len() == 1000 && response.to_json().len() < 2 << 20);
    let report = engine.checker().file(&file).unwrap();
    let bytes: usize = report.findings().iter().map(|finding| finding.to_value(None).to_string().len()).sum();
    assert!(!report.findings().is_empty() && bytes < 2 << 20);
}

#[test]
fn a_card_of_countless_greetings_is_refused() {
    let card =
        format!(r#"{{"name": "C", "first_mes": "", "alternate_greetings": [{}""]}}"#, r#""","#.repeat(12_000_000));
    let (peak, card) = peak_of(|| Card::read(card.as_bytes()));
    assert!(card.unwrap_err().message().contains("limit") && peak < 2 * MEMORY + (64 << 20), "{peak}");
}

#[test]
fn suggestions_are_paid_for_and_a_check_can_be_cancelled() {
    let name = "n".repeat(100);
    let text = format!("{{{{setvar::{name}::1}}}}").repeat(100_000)
        + &(0..1000).map(|n| format!("{{{{getvar::{name}{n}}}}}")).collect::<String>();
    let unhurried = Engine::builder().limits(Limits::new().timeout(std::time::Duration::MAX)).build();
    assert!(!unhurried.checker().template(&text).unwrap().findings().is_empty());
    let cancelled = Engine::new().checker().cancel_on(&Cancel::when(|| true)).template(&text);
    assert_eq!(cancelled.unwrap_err().kind(), ErrorKind::Cancelled);
}

/// A walk along the line for each finding would pass the deadline.
#[test]
fn many_findings_on_one_long_line_are_placed() {
    let text = "é".repeat(5 << 20) + &(1000..3000).map(|n| format!("{{{{x{n}}}}}")).collect::<String>();
    let report = Engine::new().checker().dialect(hognose::Dialect::SillyTavern).template(&text).unwrap();
    let columns = report.findings().iter().map(|finding| finding.column() - (5 << 20));
    assert!(columns.take(1000).eq((0..1000).map(|n| 9 * n + 1)));
}

/// Quadratic work would take minutes.
#[test]
fn a_call_with_many_keywords_is_disassembled() {
    let keywords: String = (0..110_000).map(|n| format!("k{n}=1,")).collect();
    let listing = Engine::new().compile(&format!("max(1, {keywords})")).map(|program| program.disassemble());
    assert!(listing.unwrap().len() < 64 << 20);
}

#[cfg(all(feature = "extract", feature = "plan"))]
#[test]
fn validation_is_bounded_by_the_size_of_the_value() {
    let schema = hognose::extract::Schema::new(&crate::json(hognose::plan::SCHEMA)).unwrap();
    let step = |value: String| format!(r#"{{"steps": [{{"op": "call", "tool": "t", "args": {{"a": {value}}}}}]}}"#);
    for reply in [
        format!(
            r#"{{"steps": [{{"op": "call", "tool": "t", "args": {{"{}": [{}{{}}]}}}}]}}"#,
            "k".repeat(90_000),
            "{},".repeat(30_000)
        ),
        step(format!("[{}{{}}]", "{},".repeat(20_000))),
        step(format!("[{}{{}}]", r#"{"a":1},"#.repeat(1_000_000))),
        step(r#"{"op": "len", "value": "#.repeat(80) + "{}" + &"}".repeat(80)),
        step(r#"{"list": "#.repeat(80) + "{}" + &"}".repeat(80)),
        format!(r#"{{"steps": {}[1]{}}}"#, r#"[{"op": "if", "cond": 1, "then": "#.repeat(40), "}]".repeat(40)),
    ] {
        let value = crate::json(&reply);
        let (peak, problems) = peak_of(|| schema.validate(&value));
        let said: usize = problems.iter().map(|problem| problem.to_string().len()).sum();
        assert!(!problems.is_empty() && said < 6 << 20 && peak < MEMORY, "{peak} {}", &reply[..80]);
    }
}

#[cfg(feature = "extract")]
#[test]
fn extraction_has_limits_and_a_cancel() {
    use hognose::extract::Extractor;
    let reply = "[1".repeat(3_000_000);
    let ending = |extractor: Extractor| extractor.json(&reply).unwrap_err().kind();
    let asked = std::sync::atomic::AtomicUsize::new(0);
    let in_a_while = Cancel::when(move || asked.fetch_add(1, std::sync::atomic::Ordering::Relaxed) > 3);
    assert_eq!(ending(Extractor::new().cancel_on(&in_a_while)), ErrorKind::Cancelled);
    assert_eq!(ending(Extractor::new().limits(Limits::new().instructions(100_000))), ErrorKind::Limit);
    assert_eq!(
        ending(Extractor::new().limits(Limits::new().timeout(std::time::Duration::from_millis(1)))),
        ErrorKind::Timeout
    );
}

#[cfg(feature = "session")]
#[test]
fn a_large_session_is_collected_only_when_that_frees_something() {
    let mut session = Engine::builder().extended(true).limits(Limits::new().memory_bytes(4 << 20)).build().session();
    for (hold, let_go) in [
        ("a = 'x' * 3_000_000", "a = 0"),
        ("a = ['x' * 3_000_000]", "len(a.pop())"),
        ("a = {'k': 'x' * 3_000_000}", "a = {}"),
        ("vars['v'] = 'x' * 3_000_000", "setvar('v', 1)"),
        ("a = 'x' * 3_000_000", "a = 0"),
    ] {
        session.run(hold).unwrap();
        // The first text that is added doubles the room for texts.
        session.run("b = 'ab' * 9").unwrap();
        for small in ["b = 1", "b = 'ab' * 9", "b = [b.upper()]"] {
            // Collecting would copy the text.
            assert!(peak_of(|| session.run(small).unwrap()).0 < 1 << 20, "{small} after {hold}");
        }
        session.run(let_go).unwrap();
        assert!(session.memory_bytes() < 1 << 20, "{let_go}");
    }
}
