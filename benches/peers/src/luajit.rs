//! LuaJIT through mlua: a chunk that takes the variables as a table.

use mlua::{Lua, Value};

use crate::workload::{Part, Workload, quoted};
use crate::{Mode, Timers, leak, timer};

fn source(workload: &'static Workload) -> String {
    let body = match workload.name {
        _ if let Some(body) = workload.translation("lua") => body,
        "arith" => "return (math.floor(v.hp * 100 / v.max_hp) + v.level * 3 - 7) % 50",
        "condition" => "return v.hp < v.max_hp / 2 and v.level >= 5 and v.mood ~= 'calm' and 'True' or 'False'",
        "path" => "return v.stats.trust[1] >= 30 and 'close' or 'distant'",
        "fstring" => "return v.user_name .. ' has ' .. v.hp .. '/' .. v.max_hp .. ' HP in ' .. v.stats.place.town",
        "builtins" => {
            "local dice, most, sum = v.stats.dice, -math.huge, 0 \
             for i = 1, #dice do most = math.max(most, dice[i]); sum = sum + dice[i] end return most + sum + #v.mood + tonumber(v.gold)"
        }
        "statements" => {
            "local hp, state = v.hp - 15 if hp <= 0 then state = 'down' elseif hp < 30 then state = 'hurt' else state = 'fine' end \
             v.state = state return state .. ':' .. hp"
        }
        "regex" => "return (v.chat_last_user_message:gsub('(%d+):(%d+)', '%1h%2'))",
        "keywords" => {
            "local h = v.chat_history_text \
             return (h:find('smuggler', 1, true) or h:find('tariff', 1, true) or h:find('lighthouse', 1, true)) and 'true' or 'false'"
        }
        _ => &concatenation(workload),
    };
    format!("local v = ... {body}")
}

fn concatenation(workload: &'static Workload) -> String {
    let (mut locals, mut pieces) = (String::new(), Vec::new());
    for part in workload.parts() {
        pieces.push(match part {
            Part::Set(name, text) => {
                locals += &format!("local {name} = '{text}' ");
                continue;
            }
            Part::Text(text) => quoted(&text),
            Part::Variable { path, .. } => format!("v.{}", path.join(".")),
            Part::Upper(name) => format!("v.{name}:upper()"),
            Part::Local(name) => name.into(),
            Part::ByTrust(high, low) => format!("(v.stats.trust[1] >= 30 and '{high}' or '{low}')"),
        });
    }
    // One `..` chain has a limit on its length.
    let chains: Vec<_> = pieces.chunks(100).map(|chain| format!("({})", chain.join(" .. "))).collect();
    format!("{locals}return {}", chains.join(" .. "))
}

fn convert(lua: &Lua, json: &serde_json::Value) -> Value {
    match json {
        serde_json::Value::String(text) => Value::String(lua.create_string(text).unwrap()),
        serde_json::Value::Array(items) => {
            Value::Table(lua.create_sequence_from(items.iter().map(|item| convert(lua, item))).unwrap())
        }
        serde_json::Value::Object(map) => Value::Table(
            lua.create_table_from(map.iter().map(|(key, value)| (key.as_str(), convert(lua, value)))).unwrap(),
        ),
        serde_json::Value::Bool(truth) => Value::Boolean(*truth),
        number => Value::Number(number.as_f64().unwrap()),
    }
}

pub fn timers(workload: &'static Workload) -> Timers {
    // Separate states, so that the garbage of cold runs does not slow the warm ones.
    let (source, warm, cold) = (source(workload), leak(Lua::new()), leak(Lua::new()));
    let (function, variables) =
        (warm.load(&source).into_function().unwrap(), [warm, cold].map(|lua| leak(convert(lua, workload.variables))));
    let text = |value: Value| match value {
        Value::Integer(number) => itoa::Buffer::new().format(number).into(),
        other => String::from(&*other.as_string().unwrap().to_str().unwrap()),
    };
    vec![
        timer(Mode::Warm, move || text(function.call(variables[0]).unwrap())),
        timer(Mode::Cold, move || text(cold.load(&source).set_name("=").call(variables[1]).unwrap())),
    ]
}
