//! Any bytes are refused, or are read as a file that can be rendered and checked.

#![no_main]

use hognose::{Card, Chat, File, Request, Value};
use hognose_fuzz::ENGINE;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(file) = File::read(bytes) else { return };
    let history = Value::from_json(r#"[{"role": "user", "content": "{{trim}}"}]"#).unwrap();
    let card = Card::read(br#"{"name": "C", "mes_example": "<START>C: a", "system_prompt": "{{original}}"}"#).unwrap();
    let chat = Chat::new().history(&history).unwrap().card(&card);
    Value::from_json(&ENGINE.respond(&Request::file(&file).chat(&chat)).without_variables().to_json()).unwrap();
    drop(ENGINE.checker().file(&file));
    if let File::Card(card) = file {
        let preset = File::read(include_bytes!("../../examples/preset.json")).unwrap();
        drop(ENGINE.respond(&Request::file(&preset).chat(&chat.card(&card))));
    }
});
