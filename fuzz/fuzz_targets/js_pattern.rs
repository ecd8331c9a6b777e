//! A script's pattern, its replacement and a message, a line each. Replacing each match with itself changes nothing.

#![no_main]

use std::sync::LazyLock;

use hognose::{Chat, Preset, RegexScripts, Request, Response, Value};
use serde_json::json;

static PRESET: LazyLock<Preset> = LazyLock::new(|| {
    Preset::read(br#"{"prompts": [], "prompt_order": [{"identifier": "chatHistory", "enabled": true}]}"#).unwrap()
});

fn replaced(pattern: &str, replacement: &str, text: &str) -> Response {
    let script = json!({"findRegex": pattern, "replaceString": replacement, "placement": [1], "promptOnly": true});
    let history = Value::from(json!([{"role": "user", "content": text}]));
    let chat = Chat::new().regex_scripts(&RegexScripts::from_value(&script.into()).unwrap());
    hognose_fuzz::ENGINE.respond(&Request::prompt(&PRESET, &chat.history(&history).unwrap()))
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut parts = input.splitn(3, '\n');
    let [pattern, replacement, text] = [(); 3].map(|()| parts.next().unwrap_or_default());
    Value::from_json(&replaced(pattern, replacement, text).to_json()).unwrap();
    let same = replaced(pattern, "$0", text);
    assert!(hognose_fuzz::hit_limit(&same) || same.messages() == replaced("", "", text).messages());
});
