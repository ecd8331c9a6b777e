//! Any bytes are refused, or are a chat file from which a prompt can be built, and which is saved as it is read.

#![no_main]

use hognose::{Chat, TurnType};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(chat) = Chat::read(bytes) else { return };
    let types = [TurnType::Normal, TurnType::Swipe, TurnType::Continue, TurnType::Impersonate];
    let chat = chat.turn_type(types[bytes.len() / 4 % 4]).set("budget", bytes.len() & 1 == 0).unwrap();
    if let Ok(saved) = Chat::read(chat.to_file().as_bytes()) {
        assert_eq!(saved.messages().items().unwrap().len(), chat.messages().items().unwrap().len());
    }
    hognose_fuzz::build_prompt(&chat.set("history_macros", bytes.len() & 2 == 0).unwrap());
});
