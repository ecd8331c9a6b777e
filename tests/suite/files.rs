//! Presets and cards, through the library.

use base64::Engine as _;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use hognose::{Card, Chat, Engine, File, Options, Preset, Request, Variables};
use miniz_oxide::deflate::{compress_to_vec, compress_to_vec_zlib};
use serde_json::{Value, json};

const PRESET: &str = include_str!("../../examples/preset.json");
const CARD: &str = include_str!("../../examples/card.json");
const HISTORY: &str = include_str!("../../examples/history.json");

/// A PNG with these chunks. Its checksums are zero, and it has no image.
fn png_of(chunks: &[(&[u8], Vec<u8>)]) -> Vec<u8> {
    let chunk = |kind: &[u8], data: &[u8]| [&(data.len() as u32).to_be_bytes(), kind, data, &[0; 4]].concat();
    let chunks = chunks.iter().flat_map(|(kind, data)| chunk(kind, data)).collect();
    [b"\x89PNG\r\n\x1a\n".to_vec(), chunk(b"IHDR", &[0; 13]), chunks, chunk(b"IEND", b"")].concat()
}

pub fn png(texts: &[(&str, &str)]) -> Vec<u8> {
    let text =
        |(keyword, json): &(&str, &str)| (&b"tEXt"[..], format!("{keyword}\0{}", BASE64_STANDARD.encode(json)).into());
    png_of(&texts.iter().map(text).collect::<Vec<_>>())
}

/// A ZIP archive of one file, whose `data` is stored or deflated.
pub fn archive(name: &str, is_deflated: bool, data: &[u8]) -> Vec<u8> {
    let size = (data.len() as u32).to_le_bytes();
    let header =
        [&[20, 0, 0, 0, 8 * u8::from(is_deflated)][..], &[0; 9], &size, &size, &[name.len() as u8, 0, 0, 0]].concat();
    let entry = [b"PK\x03\x04", &header[..], name.as_bytes(), data].concat();
    let listing = [b"PK\x01\x02\x14\0", &header[..], &[0; 14], name.as_bytes()].concat();
    let places = [listing.len(), entry.len()].map(|number| (number as u32).to_le_bytes()).concat();
    [&entry[..], &listing, b"PK\x05\x06\0\0\0\0\x01\0\x01\0", &places, &[0; 2]].concat()
}

fn saved_ways(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    vec![text.into(), wide(&marked, u16::to_le_bytes), wide(&marked, u16::to_be_bytes), marked.into()]
}

/// Each message as `role: content`, with its name in place of the role if it has one.
fn sent(request: Request) -> Vec<String> {
    let messages = Engine::new().respond(&request).messages().unwrap();
    let text = |message: &hognose::Value, key| message.get(key).map(|value| value.as_str().unwrap().to_owned());
    let line = |message| {
        format!(
            "{}: {}",
            text(&message, "name").or(text(&message, "role")).unwrap(),
            text(&message, "content").unwrap()
        )
    };
    messages.items().unwrap().map(line).collect()
}

fn preset_of(prompts: Value, mut rest: Value) -> Preset {
    let order: Vec<_> =
        prompts.as_array().unwrap().iter().map(|it| json!({"identifier": it["identifier"], "enabled": true})).collect();
    (rest["prompts"], rest["prompt_order"]) = (prompts, json!([{"character_id": 100001, "order": order}]));
    Preset::read(rest.to_string().as_bytes()).unwrap()
}

fn chat_of(card: Value, history: &[&str]) -> Chat {
    let history = hognose::Value::from_serialize(
        &history.iter().map(|text| json!({"role": "user", "content": text})).collect::<Vec<_>>(),
    );
    Chat::new().user("U").card(&Card::read(card.to_string().as_bytes()).unwrap()).history(&history.unwrap()).unwrap()
}

#[test]
fn every_form_of_a_card_and_every_way_to_save_it_gives_the_same_prompt() {
    let v2: Value = serde_json::from_str(CARD).unwrap();
    let (v1, v3) = (
        v2["data"].to_string(),
        json!({"spec": "chara_card_v3", "name": "Old", "first_mes": "Old", "data": v2["data"]}).to_string(),
    );
    let mut cards: Vec<_> = [&v1, CARD, &v3].into_iter().flat_map(saved_ways).collect();
    cards.extend([png(&[("Chara", &v1)]), png(&[("chara", r#"{"name": "Old"}"#), ("CCV3", &v3)])]);
    let (encoded, deflated) = (BASE64_STANDARD.encode(CARD), compress_to_vec(v3.as_bytes(), 6));
    let packed = compress_to_vec_zlib(encoded.as_bytes(), 6);
    cards.extend([
        png_of(&[(b"zTXt", [b"chara\0\0", &packed[..]].concat())]),
        png_of(&[(b"iTXt", [b"chara\0\x01\0en\0card\0", &packed[..]].concat())]),
        png_of(&[(b"iTXt", [b"chara\0\0\0\0\0", encoded.as_bytes()].concat())]),
        png_of(&[(
            b"tEXt",
            format!("chara\0{}\0", BASE64_URL_SAFE_NO_PAD.encode(CARD.replace("2.0", "???>>>"))).into(),
        )]),
        archive("card.json", false, v3.as_bytes()),
        [b"\xff\xd8\xff\xe0 a picture \xff\xd9".to_vec(), archive("card.json", true, &deflated)].concat(),
        [png(&[]), archive("card.json", true, &deflated)].concat(),
    ]);
    for (card, preset) in cards.iter().zip(saved_ways(PRESET).iter().cycle()) {
        let chat = Chat::new().user("Mara").history(&crate::json(HISTORY)).unwrap().card(&Card::read(card).unwrap());
        assert_eq!(
            sent(Request::file(&File::read(card).unwrap()).chat(&chat)),
            ["assistant: *Ilse lifts the lamp.* Mind the third step, Mara."]
        );
        assert_eq!(
            sent(Request::file(&File::read(preset).unwrap()).chat(&chat)),
            [
                "system: You are Ilse, in a story that you write with Mara.",
                "system: Keep each reply under 80 words.\nNever speak for Mara.",
                "system: Ilse keeps the lighthouse at Skärvik, and trusts Mara a little.",
                "system: Ilse is dry, watchful and fair.",
                "system: A storm has cut the causeway, and Mara must stay the night.",
                "system: [Example]",
                "example_user: Is it always this loud?",
                "example_assistant: Only when it matters.",
                "system: [The story begins.]",
                "assistant: Mind the third step, Mara.",
                "system: [The tide is rising.]",
                "user: What does {{setvar::style::none}} mean? It is carved on the door.",
                "system: Write Ilse's next reply. End on something that Mara can answer.",
            ]
        );
    }
}

#[test]
fn a_chat_file_may_be_saved_as_one_list() {
    let lines = include_str!("../../examples/chat.jsonl");
    let list = format!("[\n{}\n]", lines.trim().replace('\n', ",\n"));
    let preset = Preset::read(PRESET.as_bytes()).unwrap();
    let prompt = |file: &str| {
        sent(Request::prompt(&preset, &Chat::read(file.as_bytes()).unwrap()).options(Options::new().seed(1)))
    };
    assert_eq!(prompt(&list), prompt(lines));
}

#[test]
fn old_and_loose_cards_are_read() {
    let old = br#"{"char_name": "C", "char_persona": "d", "world_scenario": "s", "char_greeting": "g", "example_dialogue": "C: e"}"#;
    let Ok(File::Card(card)) = File::read(old) else { panic!() };
    let names = Request::text("{{char}} {{description}} {{scenario}} {{greeting}} {{mesExamplesRaw}}")
        .chat(&Chat::new().card(&card));
    assert_eq!(Engine::builder().dialect(hognose::Dialect::SillyTavern).build().respond(&names).text(), "C d s g C: e");
    let loose = Card::read(br#"{"name": "C", "first_mes": "", "alternate_greetings": "Hi."}"#).unwrap();
    assert_eq!(sent(Request::greeting(&loose, 0)), ["assistant: Hi."]);
}

#[test]
fn the_order_in_force_says_which_prompts_run() {
    let prompt = |id: &str, content: &str| json!({"identifier": id, "name": "same", "content": content, "system_prompt": false, "enabled": false});
    let mut prompts = vec![
        prompt("a", "A"),
        prompt("a", "second"),
        prompt("b", "B"),
        prompt("late", "no"),
        prompt("quiet", "{{.k = ran}}no"),
        prompt("c", "{{.k}}"),
    ];
    (prompts[3]["injection_trigger"], prompts[4]["system_prompt"]) = (json!(["swipe"]), json!(true));
    (prompts[5]["injection_trigger"], prompts[5]["role"]) = (json!(["swipe", "normal"]), json!("model"));
    let order =
        |ids: &[&str]| ids.iter().map(|&id| json!({"identifier": id, "enabled": id != "b"})).collect::<Vec<_>>();
    let read = |orders: Value| {
        Preset::read(json!({"prompts": prompts, "prompt_order": orders}).to_string().as_bytes()).unwrap()
    };
    let all = order(&["ghost", "b", "late", "quiet", "c", "a", "a"]);
    let mut preset = read(json!([{"character_id": "100001", "order": all}, {"character_id": 1, "order": []}]));
    assert_eq!(sent(Request::prompt(&preset, &Chat::new())), ["assistant: ran", "system: A"]);
    preset.switch("same", false).and_then(|()| preset.switch("b", true)).unwrap();
    assert_eq!(sent(Request::prompt(&preset, &Chat::new())), ["system: B"]);
    assert!(preset.switch("sam", true).unwrap_err().message().contains("did you mean 'same'"));
    assert_eq!(
        sent(Request::prompt(
            &read(json!([{"order": all}, {"character_id": 7, "order": order(&["a"])}])),
            &Chat::new()
        )),
        ["system: A"]
    );

    let list = json!({"version": 1, "type": "full", "data": {"prompts": prompts, "prompt_order": order(&["main", "a", "chatHistory"])}});
    let chat = chat_of(json!({"name": "C", "system_prompt": "own"}), &["hi"]);
    assert_eq!(
        sent(Request::file(&File::read(list.to_string().as_bytes()).unwrap()).chat(&chat)),
        ["system: own", "system: A", "system: [Start a new Chat]", "user: hi"]
    );
}

#[test]
fn prompts_at_a_depth_run_in_list_order_and_are_placed_in_the_history() {
    let at = |id: &str, depth, order: Value| json!({"identifier": id, "role": "system", "content": format!("{id}{{{{.n++}}}}"), "injection_position": 1, "injection_depth": depth, "injection_order": order});
    let prompts = json!([at("a", 0, json!(null)), at("b", 0, json!(99)), at("c", 1, json!(1)), {"identifier": "chatHistory"}, at("d", 5, json!(1)), at("e", 9, json!(2))]);
    let request = Request::prompt(
        &preset_of(prompts, json!({"new_chat_prompt": "new"})),
        &chat_of(json!({"name": "C"}), &["1", "", "2"]),
    );
    assert_eq!(
        sent(request),
        ["system: new", "system: e5", "system: d4", "user: 1", "system: c3", "user: 2", "system: b2", "system: a1"]
    );
}

#[test]
fn a_card_overrides_and_formats_only_where_it_has_text() {
    let prompts = json!([
        {"identifier": "main", "content": "{{.k = 1}}for {{user}}", "role": "user"}, {"identifier": "jailbreak", "content": "kept{{original}}", "forbid_overrides": true},
        {"identifier": "scenario", "content": "no"}, {"identifier": "charPersonality"}, {"identifier": "worldInfoBefore", "content": "no"},
        {"identifier": "personaDescription"}, {"identifier": "nsfw", "content": "{{charFirstMessage}} {{lastMessageId}}", "marker": true},
    ]);
    let preset =
        preset_of(prompts, json!({"scenario_format": "[{{scenario}}]", "personality_format": "[{{personality}}]"}));
    let card = json!({"name": "C", "system_prompt": "<{{original}}{{.k}}>", "post_history_instructions": "no", "scenario": " a\r\nb ", "first_mes": "hi <user>"});
    let request = Request::prompt(&preset, &chat_of(card, &["a", "b"]))
        .variables(&Variables::new().with("persona_description", "{{user}}").unwrap());
    assert_eq!(
        sent(request.clone()),
        ["user: <for U>", "system: kept{{original}}", "system: [a\nb]", "system: {{user}}", "system: hi U 1"]
    );
    assert_eq!(Engine::new().respond(&request).variables().get("original"), None);
}

#[test]
fn examples_are_split_into_blocks_and_turns() {
    let preset =
        preset_of(json!([{"identifier": "dialogueExamples"}]), json!({"new_example_chat_prompt": "[{{char}}]"}));
    let card = json!({"name": "C", "mes_example": "<user>: a\nmore: b\n\nC:c\nC: d\n<start>\n<START>\n{{char}}: e"});
    assert_eq!(
        sent(Request::prompt(&preset, &chat_of(card, &[]))),
        [
            "system: [C]",
            "example_user: a\nmore: b",
            "example_assistant: c\nC: d",
            "system: [C]",
            "system: [C]",
            "example_assistant: e"
        ]
    );
}

#[test]
fn chat_text_runs_nothing_and_a_problem_names_its_prompt() {
    let prompts = json!([{"identifier": "main", "name": "Main", "content": "{{.copy = {{lastMessage}}}}{{.copy}}\n{{python:{{lastUserMessage}}}}"}]);
    let request =
        Request::prompt(&preset_of(prompts, json!({})), &chat_of(json!({"name": "C"}), &["{{trim}}{{.n++}}"]));
    assert_eq!(sent(request.clone()), ["system: {{trim}}{{.n++}}\n"]);
    let response = Engine::new().respond(&request);
    assert_eq!((response.diagnostics()[0].field(), response.diagnostics()[0].line()), (Some("Main"), Some(2)));
}

#[test]
fn a_file_that_is_cut_short_or_is_not_what_it_seems_says_so() {
    let message = |bytes: &[u8]| File::read(bytes).unwrap_err().message().to_owned();
    for whole in [PRESET.trim().into(), CARD.trim().into(), png(&[("chara", CARD)])] {
        for end in 8..whole.len() {
            assert!(message(&whole[..end]).contains("cut short"), "{end}: {}", message(&whole[..end]));
        }
    }
    for (bytes, cause) in [
        (png(&[]), "holds no character card"),
        (png(&[("chara", "hello")]), "the card in the PNG: not valid JSON"),
        (br#"{"prompts": 5}"#.into(), "'prompts' must be a list"),
        (br#"{"prompts": []}"#.into(), "no 'prompt_order'"),
        (br#"{"prompts": [],, }"#.into(), "not valid JSON"),
        (br#"{"spec": "chara_card_v2"}"#.into(), "no 'data'"),
        (br#"{"name": "C", "first_mes": 1}"#.into(), "'first_mes' must be a string"),
        (format!("// Mine\n{PRESET}").into(), "JSON has no comments"),
        (PRESET.replacen('{', "{ // Mine", 1).into(), "JSON has no comments"),
        (PRESET.replace('"', "'").into(), "not single ones"),
        (format!("[{PRESET}]").into(), "take away the outer"),
        (format!("```json\n{CARD}```\n").into(), "a character card, inside a Markdown fence"),
        (b"h\0i\0".into(), "UTF-16 without a BOM"),
        (b"caf\xe9".into(), "line 1 is not UTF-8"),
        (b"\xff\xd8\xff\xe0".into(), "JPEG"),
        (archive("other.json", false, b"{}"), "has no card.json"),
        (archive("card.json", false, CARD.as_bytes())[..300].into(), "damaged or cut short"),
        (archive("card.json", true, &compress_to_vec(&vec![b' '; 40 << 20], 1)), "unpacks to more than"),
    ] {
        assert!(message(&bytes).contains(cause), "{}", message(&bytes));
    }
    assert!(Card::read(PRESET.as_bytes()).unwrap_err().message().contains("it is a preset"));
    for template in ["{{user}}", r#"{"name": "{{char}}", "hp": {{getvar:hp}}}"#, r#"{"name": "{{char}}"}"#] {
        assert!(matches!(File::read(template.as_bytes()), Ok(File::Template(_))));
    }
}

#[test]
fn a_preset_ends_cleanly_under_every_budget() {
    let chat = Chat::new().history(&crate::json(HISTORY)).unwrap().card(&Card::read(CARD.as_bytes()).unwrap());
    let (engine, request) = (Engine::new(), Request::prompt(&Preset::read(PRESET.as_bytes()).unwrap(), &chat));
    let whole = engine.respond(&request);
    let instructions = (0..whole.usage().instructions).map(|count| hognose::Limits::new().instructions(count));
    let memory =
        (0..whole.usage().peak_memory_bytes).step_by(16).map(|bytes| hognose::Limits::new().memory_bytes(bytes));
    for limits in instructions.chain(memory) {
        let response = engine.respond(&request.clone().options(Options::new().limits(limits)));
        assert_eq!(response.error().map(hognose::Error::kind), Some(hognose::ErrorKind::Limit));
    }
    assert_eq!(engine.respond(&request).to_json(), whole.to_json());
}
