//! What the page shows of a response.

use std::collections::HashMap;

use hognose::{Response, Value, Variables};
use serde_json::{Value as Json, json};

/// A text is cut past this many bytes, and says so.
pub const TEXT_BYTES: usize = 500_000;
const VALUE_BYTES: usize = 300;
const NAME_BYTES: usize = 200;

pub fn clipped(text: &str, most: usize) -> String {
    let end = text.floor_char_boundary(most);
    if end == text.len() {
        text.into()
    } else {
        format!("{}… ({} more bytes are not shown)", &text[..end], text.len() - end)
    }
}

fn list(object: &Value, name: &str) -> Vec<Value> {
    object.get(name).and_then(|list| Some(list.items()?.collect())).unwrap_or_default()
}

/// The variables that differ, and the global ones. `before` is a response that changed none.
pub fn changed_variables(before: &Response, response: &Response) -> Vec<Json> {
    let globals = |response: &Response| response.globals().unwrap_or_default();
    let writers = |name| response.explanation().map(|explanation| list(explanation, name)).unwrap_or_default();
    let mut changed = differences(&before.variables(), &response.variables(), "", &writers("variables"));
    changed.extend(differences(&globals(before), &globals(response), "$", &writers("globals")));
    changed
}

fn differences(before: &Variables, after: &Variables, prefix: &str, writers: &[Value]) -> Vec<Json> {
    let named = |write: &Value| Some((write.get("name")?.as_str()?.to_owned(), write.get("set_by")?));
    let writers: HashMap<_, _> = writers.iter().filter_map(named).collect();
    let [old, new] =
        [before, after].map(|table| table.as_value().entries().into_iter().flatten().map(|(name, _)| name));
    let row = |name: &str| {
        let set_by = writers.get(name).map_or(json!([]), |sources| json!(sources));
        let [before, after] =
            where_they_differ([before, after].map(|table| table.get(name).map(|value| value.to_string())));
        json!({"name": format!("{prefix}{}", clipped(name, NAME_BYTES)), "before": before, "after": after, "set_by": set_by})
    };
    let all = new.chain(old.filter(|name| after.get(name).is_none()));
    all.filter(|name| before.get(name) != after.get(name) || writers.contains_key(*name)).map(row).collect()
}

/// Long values are shown from just before their first difference.
fn where_they_differ(values: [Option<String>; 2]) -> [Option<String>; 2] {
    let shared = match &values {
        [Some(before), Some(after)] if before != after => {
            before.bytes().zip(after.bytes()).take_while(|(a, b)| a == b).count()
        }
        _ => 0,
    };
    let skipped = if shared > VALUE_BYTES / 2 { shared - VALUE_BYTES / 6 } else { 0 };
    let shown = |value: String| {
        let rest = clipped(&value[value.floor_char_boundary(skipped)..], VALUE_BYTES);
        if skipped > 0 { format!("…{rest}") } else { rest }
    };
    values.map(|value| value.map(shown))
}

/// The explanation, in which each message has its role, and its text in parts that each have their sources.
pub fn prompt(response: &Response) -> Json {
    let Some((messages, explanation)) = response.messages().zip(response.explanation()) else { return json!({}) };
    let messages = messages.items().into_iter().flatten().zip(list(explanation, "messages"));
    let cut =
        response.cut().map(|cut| json!({"messages": cut.messages, "entries": cut.entries, "examples": cut.examples}));
    let mut shown = json!({
        "prefill": response.assistant_prefill(),
        "cut": cut,
        "tokenizer": response.tokenizer(),
        "counted_with": response.counted_with(),
    });
    shown["messages"] = messages.map(|(message, about)| with_parts(&message, &about)).collect();
    for name in ["tokens", "token_budget", "context", "left_out", "lore", "scripts"] {
        shown[name] = json!(explanation.get(name));
    }
    shown
}

fn with_parts(message: &Value, about: &Value) -> Json {
    let content = message.get("content").unwrap_or_else(Value::null);
    let as_json = content.as_str().is_none().then(|| message.to_string());
    let mut rest = as_json.as_deref().or(content.as_str()).unwrap_or_default();
    let part = |about: Value| {
        let bytes = about.get("bytes").and_then(|bytes| bytes.as_i64()).map_or(rest.len(), |bytes| bytes as usize);
        let text = clipped(rest.get(..bytes).unwrap_or_default(), TEXT_BYTES);
        rest = rest.get(bytes + 1..).unwrap_or_default();
        json!({"text": text, "tokens": about.get("tokens"), "sources": about.get("sources")})
    };
    let parts = if about.get("parts").is_some() { list(about, "parts") } else { vec![about.clone()] };
    let name = message.get("name").filter(|name| name.as_str().is_some());
    let mut shown = json!({"role": message.get("role"), "name": name, "tokens": about.get("tokens")});
    shown["parts"] = parts.into_iter().map(part).collect();
    shown
}
