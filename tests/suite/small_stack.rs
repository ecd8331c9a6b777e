//! Every kind of nesting fits a small stack. The crate in `tests/small_stack` runs this in a release build too.

use std::time::Duration;

use hognose::{Engine, Limits, Variables};
use serde_json::json;

use crate::oversized;

pub const ROOM: usize = 8 << 20;

pub fn small_engine() -> Engine {
    Engine::builder().limits(Limits::new().instructions(3_000_000).memory_bytes(ROOM).timeout(Duration::MAX)).build()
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
                let response = engine
                    .handle(&json!({"dialect": "smarttavern", "text": "{{getvar:0}}", "variables": table}).to_string());
                assert!(is_clean(&response));
            }
            for (open, close) in
                [("{{upper:", "}}"), ("{{setvar:a:{{#if 1}}", "{{/if}}}}"), ("{{#each a in [1]}}", "{{/each}}")]
            {
                for inner in &sources {
                    let text = nested(open, &format!("{{{{python: {inner} }}}}{{{{ l }}}}"), close, depth);
                    engine.handle(&json!({"text": text, "variables": {"l": [0]}}).to_string());
                }
            }
            let subscripts = nested("{{upper:", &format!("{{{{{}}}}}", nested("l[", "0", "]", depth)), "}}", depth);
            assert!(is_clean(&engine.handle(&json!({"text": subscripts, "variables": {"l": [0]}}).to_string())));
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
