//! Each workload written by hand, over a hash map of dynamic values: about the least that an engine could take.

use std::hint::black_box;

use foldhash::HashMap;
use memchr::memmem::Finder;

use crate::workload::{Part, Workload};
use crate::{Mode, Timers, leak, timer};

enum Data {
    Number(i64),
    Text(String),
    List(Vec<Data>),
    Map(HashMap<String, Data>),
}

impl Data {
    fn new(json: &serde_json::Value) -> Self {
        match json {
            serde_json::Value::String(text) => Self::Text(text.clone()),
            serde_json::Value::Array(items) => Self::List(items.iter().map(Self::new).collect()),
            serde_json::Value::Object(map) => {
                Self::Map(map.iter().map(|(key, value)| (key.clone(), Self::new(value))).collect())
            }
            number => Self::Number(number.as_i64().unwrap()),
        }
    }

    fn get(&self, key: &str) -> &Self {
        if let Self::Map(map) = self { &map[key] } else { panic!("not a map") }
    }

    fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { panic!("not a list") }
    }

    fn number(&self) -> i64 {
        if let Self::Number(number) = self { *number } else { panic!("not a number") }
    }

    fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { panic!("not a text") }
    }

    fn is_trusted(&self) -> bool {
        self.get("stats").get("trust").items()[0].number() >= 30
    }
}

fn digits(number: i64) -> String {
    itoa::Buffer::new().format(number).into()
}

pub fn timers(workload: &'static Workload) -> Timers {
    let variables = leak(Data::new(workload.variables));
    let run: Box<dyn Fn(&Data) -> String> = match workload.name {
        "arith" => Box::new(|v| {
            digits(
                (v.get("hp").number() * 100 / v.get("max_hp").number() + v.get("level").number() * 3 - 7)
                    .rem_euclid(50),
            )
        }),
        "condition" => Box::new(|v| {
            let is_low = (v.get("hp").number() as f64) < v.get("max_hp").number() as f64 / 2.0;
            if is_low && v.get("level").number() >= 5 && v.get("mood").text() != "calm" { "True" } else { "False" }
                .into()
        }),
        "path" => Box::new(|v| if v.is_trusted() { "close" } else { "distant" }.into()),
        "builtins" => Box::new(|v| {
            let dice = v.get("stats").get("dice").items().iter().map(Data::number);
            let rest = v.get("mood").text().chars().count() as i64 + v.get("gold").text().parse::<i64>().unwrap();
            digits(dice.clone().max().unwrap() + dice.sum::<i64>() + rest)
        }),
        "statements" => Box::new(|v| {
            let hp = v.get("hp").number() - 15;
            let state = if hp <= 0 {
                "down"
            } else if hp < 30 {
                "hurt"
            } else {
                "fine"
            };
            [black_box(state), ":", itoa::Buffer::new().format(hp)].concat()
        }),
        "regex" => {
            let clock = regex::Regex::new(r"(\d+):(\d+)").unwrap();
            Box::new(move |v| clock.replace_all(v.get("chat_last_user_message").text(), "${1}h${2}").into())
        }
        "keywords" => {
            let words = ["smuggler", "tariff", "lighthouse"].map(Finder::new);
            Box::new(move |v| {
                words.iter().any(|word| word.find(v.get("chat_history_text").text().as_bytes()).is_some()).to_string()
            })
        }
        _ => {
            let (parts, room) = (workload.parts(), workload.jinja.len());
            Box::new(move |v| join(&parts, room, v))
        }
    };
    vec![timer(Mode::Warm, move || run(black_box(variables)))]
}

fn join(parts: &[Part], room: usize, variables: &Data) -> String {
    let (mut out, mut local) = (String::with_capacity(room), "");
    for part in parts {
        match part {
            Part::Text(text) => out.push_str(text),
            Part::Variable { path, is_number } => match path.iter().fold(variables, |parent, key| parent.get(key)) {
                value if *is_number => out.push_str(itoa::Buffer::new().format(value.number())),
                value => out.push_str(value.text()),
            },
            Part::Upper(name) => out.extend(variables.get(name).text().chars().flat_map(char::to_uppercase)),
            Part::Set(_, text) => local = text,
            Part::Local(_) => out.push_str(local),
            Part::ByTrust(high, low) => out.push_str(if variables.is_trusted() { high } else { low }),
        }
    }
    out
}
