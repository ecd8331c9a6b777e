//! Any bytes are refused, or are a chat file from which a prompt can be built.

#![no_main]

use hognose::Chat;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(chat) = Chat::read(bytes) else { return };
    let chat = chat.set("budget", bytes.len() & 1 == 0).unwrap();
    hognose_fuzz::build_prompt(&chat.set("history_macros", bytes.len() & 2 == 0).unwrap());
});
