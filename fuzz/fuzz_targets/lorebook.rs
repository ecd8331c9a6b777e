//! Any bytes are refused, or are a lorebook that can be checked and applied to a chat.

#![no_main]

use hognose::{Chat, File, Lorebook, Value};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(lorebook) = Lorebook::read(bytes) else { return };
    // The chat quotes the book, so that its keys are found.
    let quote = String::from_utf8_lossy(&bytes[..bytes.len().min(300)]);
    let history = Value::from(serde_json::json!([{"role": "user", "content": quote}]));
    let chat = Chat::new().lorebook(&lorebook).history(&history).unwrap().input("Fjörd 港 {{trim}}");
    hognose_fuzz::build_prompt(&chat.set("budget", bytes.len().is_multiple_of(2)).unwrap());
    drop(hognose_fuzz::ENGINE.checker().file(&File::Lorebook(lorebook)));
});
