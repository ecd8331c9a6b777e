//! Requests with every kind of nesting, at its limit and past it.

use serde_json::json;

/// The first must each give a text or a `LimitError`. The others may also fail in another way.
pub fn requests() -> [Vec<String>; 2] {
    let nested =
        |open: &str, middle: &str, close: &str, depth| format!("{}{middle}{}", open.repeat(depth), close.repeat(depth));
    let mut clean = Vec::new();
    let mut others = Vec::new();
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
        sources.extend(groups.map(|(open, close)| format!("re.search('{}', 'aaa')", nested(open, "a", close, depth))));
        let macros = sources.iter().map(|code| format!("<<python:{code}>>"));
        for text in macros.chain([format!("{{{{keywords:{}}}}}", nested("!(a|b^c&", "d", ")", depth))]) {
            // Each level of printed macros adds to the stack below the code.
            let mut table: serde_json::Map<_, _> =
                (0..63).map(|n| (n.to_string(), json!(format!("{{{{getvar:{}}}}}", n + 1)))).collect();
            table.insert("63".into(), text.into());
            clean.push(json!({"dialect": "smarttavern", "text": "{{getvar:0}}", "variables": table}).to_string());
        }
        for (open, close) in
            [("{{upper:", "}}"), ("{{setvar:a:{{#if 1}}", "{{/if}}}}"), ("{{#each a in [1]}}", "{{/each}}")]
        {
            for inner in &sources {
                let text = nested(open, &format!("{{{{python: {inner} }}}}{{{{ l }}}}"), close, depth);
                others.push(json!({"text": text, "variables": {"l": [0]}}).to_string());
            }
        }
        let subscripts = nested("{{upper:", &format!("{{{{{}}}}}", nested("l[", "0", "]", depth)), "}}", depth);
        clean.push(json!({"text": subscripts, "variables": {"l": [0]}}).to_string());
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
                clean
                    .push(json!({"dialect": "sillytavern", "text": "{{description}}", "variables": table}).to_string());
            }
            let blocks = nested(open, "a", close, depth);
            clean.push(json!({"dialect": "sillytavern", "text": blocks}).to_string());
        }
        others.push(format!(r#"{{"code": "getvar('')", "variables": {{"a": {list}}}}}"#));
    }
    [clean, others]
}
