//! cel, with its Pratt parser. It has expressions only, so `preset` is left out, and `statements` stores nothing.

use std::sync::Arc;

use cel::{Context, Value};

use crate::workload::{Workload, quoted};
use crate::{Mode, Timers, leak, timer};

pub fn timers(workload: &'static Workload) -> Timers {
    let source: &str = match workload.name {
        "arith" => "(hp * 100 / max_hp + level * 3 - 7) % 50",
        "condition" => "double(hp) < double(max_hp) / 2.0 && level >= 5 && mood != 'calm'",
        "path" => "stats.trust[0] >= 30 ? 'close' : 'distant'",
        "fstring" => "user_name + ' has ' + string(hp) + '/' + string(max_hp) + ' HP in ' + stats.place.town",
        "builtins" => "most(stats.dice) + sum(stats.dice) + size(mood) + int(gold)",
        "statements" => "(hp - 15 <= 0 ? 'down' : hp - 15 < 30 ? 'hurt' : 'fine') + ':' + string(hp - 15)",
        "regex" => "respell_times(chat_last_user_message, '${1}h${2}')",
        "line" => {
            "character_name + ' nods at ' + user_name + '. HP ' + string(hp) + '/' + string(max_hp) + ', mood ' + mood + '.'"
        }
        "keywords" => {
            "chat_history_text.contains('smuggler') || chat_history_text.contains('tariff') \
             || chat_history_text.contains('lighthouse') ? 'true' : 'false'"
        }
        "plain" => quoted(workload.source).leak(),
        _ => return Vec::new(),
    };
    let mut context = Context::default();
    for (name, value) in workload.variables.as_object().unwrap() {
        context.add_variable_from_value(name, convert(value));
    }
    let numbers =
        |list: Arc<Vec<Value>>| (0..list.len()).map(move |at| if let Value::Int(n) = list[at] { n } else { 0 });
    let clock = regex::Regex::new(r"(\d+):(\d+)").unwrap();
    context.add_function("most", move |list: Arc<Vec<Value>>| numbers(list).max().unwrap()).unwrap();
    context.add_function("sum", move |list: Arc<Vec<Value>>| numbers(list).sum::<i64>()).unwrap();
    context
        .add_function("respell_times", move |text: Arc<String>, with: Arc<String>| {
            clock.replace_all(&text, &*with).into_owned()
        })
        .unwrap();
    let compile = move || cel::parser::PrattParser::new().parse(source).unwrap();
    let (context, program) = (leak(context), compile());
    vec![
        timer(Mode::Warm, move || text(context.resolve(&program).unwrap())),
        timer(Mode::Cold, move || text(context.resolve(&compile()).unwrap())),
    ]
}

fn convert(json: &serde_json::Value) -> Value {
    match json {
        serde_json::Value::String(text) => text.as_str().into(),
        serde_json::Value::Array(items) => items.iter().map(convert).collect::<Vec<_>>().into(),
        serde_json::Value::Object(map) => map
            .iter()
            .map(|(key, value)| (key.clone(), convert(value)))
            .collect::<std::collections::HashMap<_, _>>()
            .into(),
        number => number.as_i64().unwrap().into(),
    }
}

fn text(value: Value) -> String {
    match value {
        Value::String(text) => Arc::unwrap_or_clone(text),
        Value::Int(number) => itoa::Buffer::new().format(number).into(),
        other => if other == Value::Bool(true) { "True" } else { "False" }.into(),
    }
}
