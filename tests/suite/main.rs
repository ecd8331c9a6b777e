//! The tests of the library and the command, as one binary.

mod cases;
mod check;
#[cfg(feature = "cli")]
mod command;
mod counting;
mod files;
mod library;
mod limits;
mod oversized;
mod properties;
mod refusals;
mod requests;
mod safety;
mod verbatim;

use hognose::{Engine, Value, Variables};

fn variables(json: &str) -> Variables {
    Variables::from_json(json).unwrap()
}

fn json(text: &str) -> Value {
    Value::from_json(text).unwrap()
}

fn answer(request: impl ToString) -> serde_json::Value {
    serde_json::from_str(&Engine::new().handle(&request.to_string())).unwrap()
}
