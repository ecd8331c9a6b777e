//! `render --explain`: a prompt with the reasons for it, for people.

use hognose::Value;

use crate::report::harmless;

fn text(object: &Value, name: &str) -> String {
    let spelt = |value: Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    object.get(name).filter(|value| !value.is_null()).map(spelt).unwrap_or_default()
}

fn list(object: &Value, name: &str) -> Vec<Value> {
    object.get(name).and_then(|list| Some(list.items()?.collect())).unwrap_or_default()
}

fn source(origin: &Value) -> String {
    match text(origin, "kind").as_str() {
        kind @ ("prompt" | "lore" | "script") => format!("{kind} {:?}", text(origin, "name")),
        kind @ ("card" | "preset") => format!("the {kind}'s {}", text(origin, "name")),
        _ => text(origin, "name"),
    }
}

fn sources(object: &Value, name: &str) -> String {
    list(object, name).iter().map(source).collect::<Vec<_>>().join(", ")
}

fn lore_line(entry: &Value) -> String {
    let state = if text(entry, "active") == "true" { "active" } else { "not active" };
    let mut details = Vec::new();
    if entry.get("key").is_some() {
        let place = entry.get("found_in").map(|origin| format!(", in {}", source(&origin))).unwrap_or_default();
        details.push(format!("the key {:?}{place}", text(entry, "key")));
    }
    details.extend(entry.get("secondary_key").map(|_| format!("the secondary key {:?}", text(entry, "secondary_key"))));
    details.extend(entry.get("winner").map(|winner| format!("the winner is {}", source(&winner))));
    let details = if details.is_empty() { String::new() } else { format!(" ({})", details.join("; ")) };
    format!("{}: {state}, because {}{details}", source(entry), text(entry, "reason"))
}

fn script_lines(script: &Value) -> Vec<String> {
    let changes = list(script, "changes");
    if changes.is_empty() {
        let reason = script.get("reason").map(|_| format!(", because {}", text(script, "reason"))).unwrap_or_default();
        return vec![format!("{}: it changed nothing{reason}", source(script))];
    }
    let line = |change: &Value| {
        let place = source(&change.get("source").unwrap_or_else(Value::null));
        let (count, found, replacement) = (text(change, "matches"), text(change, "found"), text(change, "replacement"));
        let times = if count == "1" { String::new() } else { format!(", the first of {count} matches") };
        format!("{}: in {place}, {found:?} became {replacement:?}{times}", source(script))
    };
    changes.iter().map(line).collect()
}

pub fn readable(messages: &Value, explanation: &Value) -> String {
    let mut parts = Vec::new();
    for (message, about) in messages.items().into_iter().flatten().zip(list(explanation, "messages")) {
        let heading = format!(
            "[{}] {} tokens, from {}",
            text(&message, "role"),
            text(&about, "tokens"),
            sources(&about, "sources")
        );
        parts.push(format!("{}\n{}", harmless(&heading), text(&message, "content")));
    }
    let each = |name, line: fn(&Value) -> String| list(explanation, name).iter().map(line).collect::<Vec<_>>();
    let variable = |it: &Value| format!("{}: set by {}", text(it, "name"), sources(it, "set_by"));
    for (heading, lines) in [
        ("Left out", each("left_out", |it| format!("{}: {}", source(it), text(it, "reason")))),
        ("Lore", each("lore", lore_line)),
        ("Regex scripts", list(explanation, "scripts").iter().flat_map(script_lines).collect()),
        ("Variables", each("variables", variable)),
        ("Global variables", each("globals", variable)),
    ] {
        if !lines.is_empty() {
            parts.push(lines.iter().fold(format!("{heading}:"), |all, line| all + "\n  " + &harmless(line)));
        }
    }
    let budget = Some(text(explanation, "token_budget")).filter(|budget| !budget.is_empty());
    let budget = budget.map(|budget| format!(", of a budget of {budget}")).unwrap_or_default();
    parts.push(format!("{} tokens in all{budget}.", text(explanation, "tokens")));
    parts.join("\n\n")
}
