//! The tests of the library and the command, as one binary.

mod budgets;
mod callers;
mod cases;
mod check;
#[cfg(feature = "cli")]
mod command;
#[cfg(feature = "confine")]
mod confine;
#[cfg(all(feature = "cli", feature = "confine", target_os = "linux"))]
mod confine_host;
#[cfg(feature = "confine")]
mod confine_limits;
mod counting;
mod data;
mod doors;
#[cfg(feature = "extract")]
mod extract;
mod fast_paths;
mod files;
mod foreign_files;
mod javascript;
mod library;
mod limits;
mod lore;
mod nested;
mod oversized;
#[cfg(all(feature = "plan", feature = "extract"))]
mod plans;
mod prompts;
mod properties;
mod refusals;
mod requests;
#[cfg(feature = "cli")]
mod rows;
mod safety;
#[cfg(feature = "session")]
mod sessions;
mod small_stack;
mod standard;
mod tables;
mod turns;
mod unmetered;
mod values;
mod vocabulary;

use hognose::{Value, Variables};

fn variables(json: &str) -> Variables {
    Variables::from_json(json).unwrap()
}

fn json(text: &str) -> Value {
    Value::from_json(text).unwrap()
}

fn answer(request: impl ToString) -> serde_json::Value {
    serde_json::from_str(&cases::engine().handle(&request.to_string())).unwrap()
}
