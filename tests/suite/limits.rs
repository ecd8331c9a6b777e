//! Each limit, from both sides.

use std::time::Duration;

use hognose::{Dialect, Door, Engine, ErrorKind, Limits, Variables};

fn eval(code: &str) -> Result<String, ErrorKind> {
    hognose::eval(code, &Variables::new()).map_err(|error| error.kind())
}

#[test]
fn nesting_in_source_stops_past_200() {
    for (open, close) in
        [("(", ")"), ("abs(", ")"), ("not ", ""), ("+", ""), ("(0 or 1 and 1 < 2 | 0 + 0 * 1 ** ", " if 1 else 0)")]
    {
        let nested = |depth| eval(&format!("{}1{}", open.repeat(depth), close.repeat(depth)));
        assert!(nested(200).is_ok(), "{open}");
        assert_eq!((nested(201), nested(20_000)), (Err(ErrorKind::Limit), Err(ErrorKind::Limit)), "{open}");
    }
    let blocks = |depth| {
        eval(&((0..depth).map(|at| format!("if 1:\n{}", " ".repeat(at + 1))).collect::<String>() + "result = 1"))
    };
    assert_eq!((blocks(200), blocks(201)), (Ok("1".into()), Err(ErrorKind::Limit)));
}

#[test]
fn flat_chains_do_not_count_as_nesting() {
    for link in ["1 * ", "1 ** ", "0 or ", "0 if 0 else ", "'' '' or "] {
        assert_eq!(eval(&format!("{}1", link.repeat(20_000))).unwrap(), "1", "{link}");
    }
    assert_eq!(eval(&format!("if 0: 0\n{}else: result = 1", "elif 0: 0\n".repeat(20_000))).unwrap(), "1");
}

#[test]
fn nesting_in_data_stops_past_100() {
    let list = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let table = |depth| Variables::from_json(&format!(r#"{{"a": {}}}"#, list(depth)));
    assert!(hognose::eval("getvar('')", &table(100).unwrap()).is_ok() && table(101).is_err());
    let stored = |path: &str, depth| eval(&format!("setvar('a{path}', {})", list(depth)));
    assert_eq!(
        [stored("", 100), stored("", 101), stored(".b", 100)],
        [Ok(String::new()), Err(ErrorKind::Limit), Err(ErrorKind::Limit)]
    );
}

#[test]
fn an_integer_has_at_most_2_to_the_20_bits() {
    assert_eq!(eval("2 ** (2 ** 20 - 1) % 7"), Ok("1".into()));
    for code in [
        "2 ** 2 ** 20",
        "1 << 2 ** 20",
        "x = 1 << 2 ** 20 - 1; x + x",
        "x = 1 << 2 ** 19; x * x",
        "int('f' * 300000, 16)",
    ] {
        assert_eq!(eval(code), Err(ErrorKind::Limit), "{code}");
    }
}

#[test]
fn printed_macros_stop_past_64_deep() {
    let table = Variables::new().with("character_description", "x{{description}}").unwrap();
    let response = Engine::new().template_in(Dialect::SmartTavern, " {{description}}").unwrap().run(&table);
    assert_eq!(response.text(), format!(" {}{{{{description}}}}", "x".repeat(65)));
    assert_eq!(
        response.diagnostics().iter().map(|it| (it.kind(), it.column())).collect::<Vec<_>>(),
        [(ErrorKind::Limit, Some(2))]
    );
}

#[test]
fn each_message_names_its_limit_as_the_door_that_set_it_does() {
    let long = "'a' * 10 ** 6";
    for (limits, code, settings) in [
        (
            Limits::new().instructions(1000),
            long,
            ["Limits::instructions", "--instructions", "Engine(instructions=...)"],
        ),
        (
            Limits::new().memory_bytes(100_000),
            long,
            ["Limits::memory_bytes", "--memory-bytes", "Engine(memory_bytes=...)"],
        ),
        (Limits::new().timeout(Duration::ZERO), long, ["Limits::timeout", "--timeout-ms", "Engine(timeout_ms=...)"]),
        (
            Limits::new().source_bytes(4),
            "1 + 1",
            ["Limits::source_bytes", "--source-bytes", "Engine(source_bytes=...)"],
        ),
    ] {
        for (door, setting) in [Door::Rust, Door::Command, Door::Python].into_iter().zip(settings) {
            let engine = Engine::builder().limits(limits.set_at(door)).build();
            let error = engine.eval(code, &Variables::new()).unwrap_err();
            assert!(error.message().ends_with(&format!("raise it with {setting}")), "{error}");
        }
    }
    let engine = Engine::builder().limits(Limits::new().request_bytes(99).instructions(1000)).build();
    assert!(engine.handle(&format!(r#"{{"code": "{}"}}"#, "1".repeat(99))).contains("Limits::request_bytes"));
    let asking = |count| engine.handle(&format!(r#"{{"code": "{long}", "limits": {{"instructions": {count}}}}}"#));
    assert!(
        asking(999).contains("limits.instructions in the request") && asking(1001).contains("Limits::instructions")
    );
}

#[test]
fn plain_patterns_take_linear_work() {
    // Quadratic work on these texts would be a hundred times this budget.
    let engine = Engine::builder().limits(Limits::new().instructions(4_000_000)).build();
    for pattern in ["(a+)+$", "(a|aa)*c", "(a*)*c", r"\w+\d", "(?:a?){9}a*c", "a*?a*?c", "(?:(?:|a)*)*c", "a(?:a*c)?"] {
        let found = engine.eval(&format!("len(re.findall(r'{pattern}', 'a' * 40000 + 'bc'))"), &Variables::new());
        assert!(found.is_ok(), "{pattern}: {found:?}");
    }
    let lookahead = engine.eval("re.search('(?=[ab]*z)a', 'a' * 40000)", &Variables::new());
    assert_eq!(lookahead.unwrap_err().kind(), ErrorKind::Limit);
}
