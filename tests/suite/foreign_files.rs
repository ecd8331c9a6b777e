//! Other programs' files, and slips in SillyTavern's: each is read, or refused by name.

use hognose::{Card, Chat, Engine, File, Lorebook};
use serde_json::{Value, json};

use crate::answer;
use crate::prompts::{contents, preset};

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn lore_for(book: Value, input: &str) -> String {
    let response = answer(json!({"preset": preset(json!([])), "input": input, "lorebooks": [book]}));
    contents(&response).get(1).copied().unwrap_or_default().into()
}

#[test]
fn the_lorebooks_of_three_other_programs_are_read() {
    let entry = |enabled| json!({"name": "Lamp", "keywords": ["lamp"], "entry": "The lamp burns whale oil.", "weight": 1, "enabled": enabled});
    let agnai = json!({"kind": "memory", "entries": [entry(true), entry(false)]});
    for bytes in [sample("novelai.lorebook"), sample("risu-book.json"), agnai.to_string().into()] {
        let Ok(File::Lorebook(lorebook)) = File::read(&bytes) else { panic!() };
        assert_eq!(lorebook.entries().next(), Some(("0", "Lamp", true)));
        let book: Value = serde_json::from_slice(&bytes).unwrap();
        assert_eq!([lore_for(book.clone(), "A lamp."), lore_for(book, "A gull.")], ["The lamp burns whale oil.", ""]);
    }
    assert!(
        Lorebook::read(br#"{"entries": [{"words": ["a"], "body": "b"}]}"#)
            .unwrap_err()
            .message()
            .contains("known format")
    );
}

#[test]
fn slips_in_a_lorebook_lose_no_entry() {
    let constant = |content: &str| json!({"constant": true, "content": content});
    assert_eq!(
        lore_for(
            json!({"entries": [{"key": "gull, lamp", "content": "A"}, {"key": "/l.{1,2}p/", "content": "B"}]}),
            "lamp"
        ),
        "B\nA"
    );
    let with_id = json!({"uid": 1, "constant": true, "content": "A"});
    assert_eq!(lore_for(json!({"entries": [with_id, constant("B")]}), "a"), "B\nA");
    let decorated = ["@@depth 2\n@@@activate\nA", "@@@activate\nB", "@@dont_activate\n@@@activate\nC"];
    assert_eq!(lore_for(json!({"entries": decorated.map(|content| json!({"key": [], "content": content}))}), "a"), "A");
}

#[test]
fn a_chat_from_chub_keeps_its_history() {
    let chat = Chat::read(&sample("chub-chat.jsonl")).unwrap();
    let expected = r#"[{"role":"assistant","content":"Hello.","name":"Ida"},{"role":"user","content":"Is the lamp lit?","name":"Mara"}]"#;
    assert_eq!(chat.messages().to_string(), expected);
    assert!(chat.to_file().contains(r#""swipes":["Hello."]"#));
}

#[test]
fn a_card_is_found_in_a_folder_of_an_archive() {
    assert_eq!(
        Card::read(&crate::files::archive("Ida/card.json", false, br#"{"name": "Ida"}"#)).unwrap().name(),
        "Ida"
    );
}

#[test]
fn what_is_not_read_is_refused_by_name() {
    let pretty = |json: Value| serde_json::to_vec_pretty(&json).unwrap();
    for (bytes, name) in [
        (sample("ooba-card.yaml"), "card in YAML"),
        (sample("context.json"), "context templates"),
        (pretty(json!({"name": "A", "input_sequence": "{{user}}"})), "instruct templates"),
        (pretty(json!({"data": [["a", "b"]], "data_visible": [["a", "b"]]})), "text-generation-webui"),
        (pretty(json!({"name": "A", "messages": [{"msg": "a"}]})), "Agnai"),
        (pretty(json!({"type": "risuChat", "data": {"message": []}})), "Risu"),
    ] {
        assert!(File::read(&bytes).unwrap_err().message().contains(name), "{name}");
        assert!(Card::read(&bytes).unwrap_err().message().contains(name), "{name}");
        assert!(Chat::read(&bytes).unwrap_err().message().contains(name), "{name}");
    }
    for bytes in [pretty(json!({"turns": [{"said": "a"}]})), json!({"turns": [{"said": "a"}]}).to_string().into()] {
        assert!(Chat::read(&bytes).unwrap_err().message().contains("known format"));
    }
    assert!(Chat::read(br#"{"mes": ["a"]}"#).unwrap_err().message().contains("not a text"));
    assert!(matches!(File::read(b"name: {{name}}\ngreeting: {{greeting}}"), Ok(File::Template(_))));
}

#[test]
fn check_names_what_does_nothing() {
    let entry = json!({"keys": ["a|b"], "use_regex": true, "comment": "E", "content": "@@depth 2\nSalt."});
    let data =
        json!({"name": "C", "nickname": "Cee", "description": "<%= hp %>", "character_book": {"entries": [entry]}});
    let file = File::read(json!({"spec": "chara_card_v3", "data": data}).to_string().as_bytes()).unwrap();
    let report = Engine::new().checker().file(&file).unwrap();
    let found: Vec<_> = report.findings().iter().map(|it| format!("{}: {}", it.field().unwrap(), it.rule())).collect();
    assert_eq!(
        found,
        ["description: other-dialect", "nickname: ignored-field", "E: ignored-field", "E: ignored-field"]
    );
}
