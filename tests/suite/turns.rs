//! A chat from one turn to the next, and its file.

use hognose::{Card, Chat, Group, Lorebook, Preset, RegexScripts, Reply, Request, Response, TurnType};
use serde_json::{Value, json};

use crate::prompts::{contents, preset};
use crate::{answer, cases};

fn read<T>(reader: fn(&[u8]) -> hognose::Result<T>, json: Value) -> T {
    reader(json.to_string().as_bytes()).unwrap()
}

fn counting_preset() -> Preset {
    read(Preset::read, preset(json!([{"identifier": "main", "content": "Turn {{incvar::turns}}."}])))
}

fn with_files(chat: Chat) -> Chat {
    let card = read(Card::read, json!({"name": "Odo", "first_mes": "Hello {{incvar::greeted}}."}));
    let lore = read(
        Lorebook::read,
        json!({"entries": [{"key": ["storm"], "content": "It rages.", "sticky": 4, "position": 0}]}),
    );
    let script = json!({"findRegex": "Teh", "replaceString": "The{{addvar::fixes::1}}", "placement": [1, 2]});
    chat.card(&card).user("Mara").lorebook(&lore).regex_scripts(&read(RegexScripts::read, script))
}

fn prompt(chat: &Chat) -> Response {
    cases::engine().respond(&Request::prompt(&counting_preset(), chat))
}

fn turn(chat: &Chat, reply: impl Into<Reply>) -> Chat {
    chat.next(&cases::engine(), &counting_preset(), &prompt(chat), reply).unwrap()
}

fn texts(messages: hognose::Value) -> Vec<String> {
    messages.items().unwrap().map(|message| message.get("content").unwrap().as_str().unwrap().into()).collect()
}

#[test]
fn the_next_chat_has_the_history_the_variables_and_the_timed_lore() {
    let chat = turn(&with_files(Chat::new()).greeting(0).input("Teh storm!"), "Odo: Teh sails. ");
    assert_eq!(chat.variables().to_string(), r#"{"greeted":2,"fixes":2,"turns":1}"#);
    let chat = turn(&chat.input("And?"), Reply::with_reasoning("East,", "Hm."));
    let sent = texts(prompt(&chat).messages().unwrap());
    assert_eq!(sent, ["Turn 3.", "Hello 1.", "The storm!", "The sails.", "And?", "East,", "It rages."]);

    let chat = turn(&chat.turn_type(TurnType::Swipe).input("Not sent."), "West,");
    let chat = turn(&chat.turn_type(TurnType::Continue), "then home.");
    for turn_type in [TurnType::Impersonate, TurnType::Quiet] {
        assert_eq!(turn(&chat.clone().turn_type(turn_type).input("Unsent."), "Unstored.").messages(), chat.messages());
    }
    let last: Value = serde_json::from_str(chat.to_file().lines().last().unwrap()).unwrap();
    assert_eq!(
        [&last["mes"], &last["swipes"], &last["swipe_id"]],
        [&json!("West, then home."), &json!(["East,", "West, then home."]), &json!(1)]
    );
    let again = turn(&chat.turn_type(TurnType::Regenerate), "North.");
    assert_eq!(texts(again.messages())[3..], ["And?", "North."]);
    assert!(!texts(prompt(&again.input("Calm?")).messages().unwrap()).contains(&"It rages.".into()));
}

#[test]
fn a_saved_chat_is_read_back_whole() {
    let history = json!([
        {"role": "user", "content": [{"type": "text", "text": "A storm."}, {"type": "image_url", "image_url": {"url": "u"}}]},
        {"role": "assistant", "content": null, "tool_calls": [{"id": "a"}]},
        {"role": "tool", "tool_call_id": "a", "content": "High."},
        {"role": "developer", "content": "Be brief.\r\n\u{2028}"},
        {"role": "system", "content": "Night falls.", "cache_control": {"type": "ephemeral"}},
    ]);
    let chat =
        with_files(Chat::new()).history(&history.into()).unwrap().set("note_prompt", "{{pick::a::b::c::d}}").unwrap();
    let chat = turn(&chat.set("chat_id", "one").unwrap().input("A storm?"), Reply::with_reasoning("Aye.", "Hm."));
    let saved = with_files(Chat::read(chat.to_file().as_bytes()).unwrap());
    let response = |chat: &Chat| serde_json::to_value(prompt(chat).to_value()).unwrap();
    assert_eq!(response(&saved), response(&chat));
    assert_eq!(saved.to_file(), chat.to_file());
}

#[test]
fn the_sample_of_a_saved_chat_opens() {
    let file = include_str!("../samples/saved-chat.jsonl");
    let chat = with_files(Chat::read(file.as_bytes()).unwrap());
    let sent = serde_json::to_value(prompt(&chat).messages()).unwrap();
    assert_eq!(
        [&sent[0]["content"], &sent[2]["tool_calls"][0]["id"], &sent[3]["role"], &sent[5]["content"]],
        ["Turn 2.", "a", "tool", "It rages."]
    );
    let lines = |file: &str| file.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>();
    assert_eq!(lines(&chat.to_file()), lines(file));
}

#[test]
fn a_turn_keeps_what_the_file_held_beside_the_messages() {
    let lines = json!([
        {"create_date": "then", "chat_metadata": {"integrity": "x", "scenario": "At sea."}},
        {"name": "Odo", "is_user": false, "mes": "Hidden.", "is_system": true, "send_date": "once", "extra": {"model": "m"}},
    ]);
    let file = turn(&with_files(read(Chat::read, lines.clone())).input("Hi."), "Ho.").to_file();
    let saved: Vec<Value> = file.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((saved.len(), &saved[1]), (4, &lines[1]));
    assert_eq!(
        [&saved[0]["create_date"], &saved[0]["chat_metadata"]["integrity"], &saved[2]["name"]],
        ["then", "x", "Mara"]
    );
}

#[test]
fn integers_of_any_size_are_saved_and_converted() {
    let large = "1".repeat(30);
    let file = format!(
        "{{\"chat_metadata\": {{\"variables\": {{\"n\": {large}}}}}}}\n{{\"mes\": \"a\", \"gen_id\": {large}}}"
    );
    let chat = turn(&Chat::read(file.as_bytes()).unwrap().turn_type(TurnType::Swipe), "b");
    assert_eq!(chat.to_file().matches(&format!(":{large}")).count(), 2);
    let book = format!(r#"{{"kind": "memory", "entries": [{{"entry": "a", "weight": {large}}}]}}"#);
    assert_eq!(Lorebook::read(book.as_bytes()).unwrap().entries().len(), 1);
}

#[test]
fn members_of_a_group_answer_in_turn() {
    let group = Group::new(["Odo", "Pim"].map(|name| read(Card::read, json!({"name": name}))));
    let chat = turn(&Chat::new().group(&group).unwrap().input("Ready?"), "Aye.\nPim: No.");
    let chat = turn(&chat.group(&group.speaker(1)).unwrap(), "Pim: Nearly.");
    assert_eq!(texts(prompt(&chat).messages().unwrap())[2..5], ["Ready?", "Odo: Aye.", "Pim: Nearly."]);
}

#[test]
fn a_response_that_failed_or_is_no_prompt_takes_no_turn() {
    let (engine, preset, chat) = (cases::engine(), counting_preset(), Chat::new());
    for request in
        [Request::text("a"), Request::prompt(&preset, &chat.clone().greeting(0)), Request::display(&preset, &chat)]
    {
        let response = engine.respond(&request);
        assert!(chat.next(&engine, &preset, &response, "a").is_err());
        assert!(chat.next_from_value(&engine, &preset, &response.to_value(), "a").is_err());
    }
}

#[test]
fn replies_and_what_a_turn_quotes_run_no_macros() {
    let text = "{{setvar::owned::1}}";
    let mut file = preset(
        json!([{"identifier": "main", "content": "{{input}}", "role": "system", "injection_position": 1, "injection_depth": 0}]),
    );
    file["continue_nudge_prompt"] = json!("{{lastChatMessage}}");
    let history = json!([{"role": "assistant", "content": text, "extra": {"reasoning": text}}]);
    let script =
        |only: &str| json!({"findRegex": "/.+/", "replaceString": "{{user}}$0", "placement": [1, 2, 6], only: true});
    let member = json!({"name": "C", "description": "{{user}}"});
    for more in [
        json!({"type": "continue"}),
        json!({"type": "impersonate", "input": text}),
        json!({"reply": {"content": text, "reasoning": text}, "display": true}),
        json!({"display": true}),
        json!({"user": text, "group": {"members": [member], "generation_mode": 1, "generation_mode_join_prefix": "{{user}}"}}),
    ] {
        let mut request = json!({"preset": file, "history": history, "regex_scripts": [script("promptOnly"), script("markdownOnly"), script("stores")]});
        request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let response = answer(&request);
        assert_eq!(response["variables"]["final"], json!({}), "{request}");
        assert!(response.to_string().contains(text), "{response}");
    }
}

#[test]
fn scripts_for_display_write_nothing_and_a_reply_repeats_no_write() {
    let script = |variable: &str| json!({"findRegex": "a", "replaceString": format!("{{{{incvar::{variable}}}}}"), "placement": [1, 2]});
    let mut for_display = script("shown");
    for_display["markdownOnly"] = json!(true);
    let request = json!({"preset": preset(json!([])), "input": "a", "reply": "aa", "display": true, "regex_scripts": [script("stored"), for_display]});
    assert_eq!(answer(request)["variables"]["final"], json!({"stored": 1}));
}

#[test]
fn the_explanation_follows_post_processing() {
    let history = json!([{"role": "assistant", "content": "One."}, {"role": "assistant", "content": "Two."}]);
    let settings = json!({"custom_prompt_post_processing": "strict"});
    let response =
        answer(json!({"preset": preset(json!([])), "history": history, "settings": settings, "explain": true}));
    assert_eq!(contents(&response), ["[Start a new chat]", "One.\n\nTwo."]);
    let messages = &response["explanation"]["messages"];
    assert_eq!([&messages[0]["sources"], &messages[1]["sources"][1]["index"]], [&json!([]), &json!(1)]);
}
