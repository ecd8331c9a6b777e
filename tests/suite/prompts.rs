//! Whole prompts, where hognose goes beyond the recorded cases in `tests/cases/prompts.jsonl`.

use hognose::{Card, Chat, Engine, ErrorKind, Limits, Lorebook, Options, Preset, RegexScripts, Request};
use serde_json::{Value, json};

use crate::answer;

/// A preset of these prompts and then the history, with no opener.
pub fn preset(prompts: Value) -> Value {
    let mut prompts = prompts.as_array().unwrap().clone();
    prompts.push(json!({"identifier": "chatHistory"}));
    let order: Vec<_> = prompts.iter().map(|it| json!({"identifier": it["identifier"], "enabled": true})).collect();
    json!({"prompts": prompts, "prompt_order": [{"order": order}], "new_chat_prompt": ""})
}

pub fn at_depth(depth: usize, content: &str) -> Value {
    json!({"identifier": content, "role": "system", "content": content, "injection_position": 1, "injection_depth": depth})
}

pub fn script(find: &str, replacement: &str) -> Value {
    json!({"scriptName": "Mine", "findRegex": find, "replaceString": replacement, "placement": [1, 2], "promptOnly": true})
}

pub fn said(text: &str) -> Value {
    json!([{"role": "user", "content": text}])
}

pub fn contents(response: &Value) -> Vec<&str> {
    let messages = response["messages"].as_array().unwrap_or_else(|| panic!("{response}"));
    messages.iter().map(|message| message["content"].as_str().unwrap_or("-")).collect()
}

#[test]
fn chat_text_runs_no_macros_however_it_travels() {
    let text = r"{{setvar::owned::1}}<user>\{{{trim}}}}::";
    let last = "{{lastMessage}}";
    let lore =
        |position| json!({"constant": true, "content": last, "position": position, "outletName": "o", "role": 0});
    let routes = [
        json!({"preset": preset(json!([at_depth(0, "{{user}}{{lastMessage}}")]))}),
        json!({"preset": preset(json!([{"identifier": "main", "content": "{{.k = {{lastMessage}}}}"}, at_depth(0, "{{.k}}")]))}),
        json!({"card": {"name": "C", "description": last, "extensions": {"depth_prompt": {"prompt": last}}}}),
        json!({"card": {"name": "C", "system_prompt": "{{original}}"}, "preset": preset(json!([{"identifier": "main", "content": last, "role": "user", "injection_position": 1}]))}),
        json!({"lorebooks": [{"entries": {"0": lore(0), "1": lore(2), "2": lore(4), "3": lore(7)}}], "settings": {"note_prompt": "{{outlet::o}}"}}),
        json!({"regex_scripts": [script("/.+/", "{{user}}{{.k = $0}}{{.k}}"), script("/.+/", "{{if 1}}$0{{/if}}")]}),
        json!({"regex_scripts": [script("/^/", "{{user}}")], "greeting": 0, "card": {"name": "C", "first_mes": "{{user}}"}}),
    ];
    for (route, member) in routes.iter().flat_map(|route| [(route, "history"), (route, "input")]) {
        let mut request = route.clone();
        request[member] = if member == "input" { json!(text) } else { said(text) };
        if request.get("preset").is_none() {
            request["preset"] = preset(json!([]));
        }
        let response = answer(&request);
        assert_eq!(response["variables"]["final"].get("owned"), None, "{request}");
        let carriers = contents(&response).into_iter().filter(|content| content.contains("setvar"));
        assert!(carriers.clone().count() > 0 && carriers.clone().all(|content| content.contains(text)), "{response}");
    }
}

#[test]
fn with_history_macros_chat_text_runs_all_but_python() {
    let text = r"{{user}} {{python:6 * 7}} {{.k = \{\{python:6 * 7\}\} }}{{.code = 6 * 7}}";
    let prompts = json!([at_depth(0, "{{lastMessage}} {{.k}}"), at_depth(1, "{{python:{{.code}}}}{{python:1 + 1}}")]);
    let scripts = [script("/.+/", "$0"), script("/.+/", "$0{{python:'!'}}")];
    let request = json!({"preset": preset(prompts), "input": text, "regex_scripts": scripts, "settings": {"history_macros": true}});
    let response = answer(request);
    assert_eq!(contents(&response), ["2", "User {{python:6 * 7}} !", "User {{python:6 * 7}}  {{python:6 * 7}}"]);
}

#[test]
fn calls_of_tools_and_other_messages_pass_through() {
    let history = json!([
        {"role": "developer", "content": "a", "cache": true},
        {"role": "user", "content": [{"type": "text", "text": "a"}, {"type": "image_url", "image_url": {"url": "data:"}}]},
        {"role": "assistant", "content": null, "tool_calls": [{"id": "1", "function": {"name": "look", "arguments": "a".repeat(400)}}]},
        {"role": "tool", "tool_call_id": "1", "name": "look", "content": ""},
        {"role": "tool", "tool_call_id": "2", "content": "a\r\n"},
        {"role": "assistant", "content": "a", "name": "Gull", "reasoning": "kept"},
    ]);
    let mut request = json!({"preset": preset(json!([at_depth(2, "two"), at_depth(1, "one")])), "history": history, "regex_scripts": [script("a", "b")]});
    let (placed, stored) = (|text| json!({"role": "system", "content": text}), history.as_array().unwrap());
    let last = json!({"role": "assistant", "content": "b", "reasoning": "kept"});
    let first = json!({"role": "developer", "content": "b", "cache": true});
    assert_eq!(
        answer(&request)["messages"],
        json!([first, stored[1], placed("two"), stored[2], stored[3], stored[4], placed("one"), last])
    );
    request["settings"] = json!({"budget": true, "openai_max_context": 400});
    assert_eq!(answer(&request)["messages"], json!([placed("one"), last]));
}

#[test]
fn a_catastrophic_script_or_key_is_named_in_a_limit_error() {
    let (bomb, history, limits) = (r"/(a*)*\1b/", said(&("a".repeat(60) + " b")), json!({"instructions": 1_000_000}));
    let lorebook = json!({"entries": {"0": {"comment": "Eels", "key": [bomb], "content": "x"}}});
    for (member, files, start) in [
        ("regex_scripts", json!([script(bomb, "")]), "LimitError: in the regex script 'Mine', the limit of"),
        ("lorebooks", json!([lorebook]), r"LimitError: in the key '/(a*)*\1b/' of the lore entry 'Eels', the limit of"),
    ] {
        let response =
            answer(json!({"preset": preset(json!([])), "history": history, member: files, "limits": limits}));
        assert!(response["error"].as_str().unwrap().starts_with(start), "{response}");
    }
}

fn example() -> Request {
    let chat = Chat::read(include_bytes!("../../examples/chat.jsonl")).unwrap().user("Mara").input("Is the lamp lit?");
    let chat = chat.card(&Card::read(include_bytes!("../../examples/card.json")).unwrap());
    let chat = chat.lorebook(&Lorebook::read(include_bytes!("../../examples/lorebook.json")).unwrap());
    let chat = chat.regex_scripts(&RegexScripts::read(include_bytes!("../../examples/regex.json")).unwrap());
    Request::prompt(
        &Preset::read(include_bytes!("../../examples/preset.json")).unwrap(),
        &chat.set("budget", true).unwrap(),
    )
}

#[test]
fn the_explanation_gives_sources_tokens_keys_and_changes() {
    let engine = Engine::builder().token_counter(|text| Ok(text.split_whitespace().count())).build();
    let response = engine.respond(&example().options(Options::new().explain(true)));
    assert_eq!(response.messages(), engine.respond(&example()).messages());
    let why: Value = response.explanation().unwrap().deserialize_into().unwrap();
    assert_eq!(why["messages"].as_array().unwrap().len(), response.messages().unwrap().items().unwrap().len());
    assert_eq!(
        why["messages"][0],
        json!({"tokens": 4 + 11, "sources": [{"kind": "prompt", "name": "Main", "id": "main"}]})
    );
    let lore =
        why["lore"].as_array().unwrap().iter().map(|it| json!([it["name"], it["key"], it["round"], it["reason"]]));
    let expected = json!([
        ["The lamp", "lamp", 1, "a key matched"],
        ["The cellar", null, null, "none of its keys matched"],
        ["The supply boat", "supply boat", 2, "a key matched"]
    ]);
    assert_eq!(lore.collect::<Value>(), expected);
    let change = json!({"source": {"kind": "history", "name": "history[2]", "index": 2}, "matches": 1, "found": "<think>She is testing me.</think>\n", "replacement": ""});
    assert_eq!(why["scripts"][0]["changes"], json!([change]));
    assert_eq!(
        why["variables"],
        json!([{"name": "style", "set_by": [{"kind": "prompt", "name": "Style: terse", "id": "terse"}]}])
    );
    assert_eq!(response.variables().to_string(), r#"{"night":1,"style":"Keep each reply under 80 words."}"#);
}

#[test]
fn a_whole_prompt_ends_cleanly_under_every_budget_and_costs_the_same_each_time() {
    let (engine, request) = (Engine::new(), example().options(Options::new().explain(true)));
    let whole = engine.respond(&request);
    let instructions = (0..whole.usage().instructions).step_by(3).map(|count| Limits::new().instructions(count));
    let memory = (0..whole.usage().peak_memory_bytes).step_by(61).map(|bytes| Limits::new().memory_bytes(bytes));
    for limits in instructions.chain(memory) {
        let response = engine.respond(&request.clone().map_options(|options| options.limits(limits)));
        assert_eq!(response.error().map(hognose::Error::kind), Some(ErrorKind::Limit));
    }
    let again = engine.respond(&request);
    assert_eq!((again.to_json(), again.usage()), (whole.to_json(), whole.usage()));
}

#[test]
fn lore_rules_that_the_recorded_cases_leave_out() {
    let chosen = |entries: Value, settings: Value| {
        let entries: serde_json::Map<_, _> =
            (0..).map(|n: u8| n.to_string()).zip(entries.as_array().unwrap().clone()).collect();
        let response = answer(
            json!({"preset": preset(json!([])), "input": "heron", "lorebooks": [{"entries": entries}], "settings": settings}),
        );
        contents(&response).get(1).map_or(String::new(), |lore| lore.lines().rev().collect::<Vec<_>>().join(" "))
    };
    let chain = json!([{"key": ["heron"], "content": "eel"}, {"key": ["eel"], "content": "reed"}, {"key": ["/re+d/"], "content": "mud"}]);
    assert_eq!(chosen(chain.clone(), json!({})), "eel reed mud");
    assert_eq!(chosen(chain, json!({"world_info_max_recursion_steps": 2})), "eel reed");
    let level = |level: Value, content| json!({"key": ["heron"], "content": content, "delayUntilRecursion": level, "preventRecursion": true});
    assert_eq!(chosen(json!([level(json!(3), "c"), level(json!(true), "a")]), json!({})), "c a");
    let unless =
        json!({"key": ["eel"], "keysecondary": ["heron"], "selective": true, "selectiveLogic": 0, "content": "both"});
    assert_eq!(chosen(json!([unless, {"constant": true, "content": "eel"}]), json!({})), "eel both");
}

#[test]
fn names_of_the_whole_prompt_and_of_a_chat_file() {
    let names = "{{maxContextTokens}} {{maxResponseTokens}} {{maxPrompt}} {{lastSwipeId}} {{currentSwipeId}} {{firstIncludedMessageId}} {{allChatRange}} [{{.user_name}}] {{python:vars['user_name']}}";
    let chat = json!([{"chat_metadata": {"lastInContextMessageId": 0}}, {"mes": "a"}, {"mes": "b", "swipes": ["a", "b", "c"], "swipe_id": 1}]);
    let response = answer(json!({"preset": preset(json!([{"identifier": "main", "content": names}])), "chat": chat}));
    assert_eq!(contents(&response)[0], "4095 300 3795 3 2 0 0-1 [] User");
}

#[test]
fn the_input_comes_back_if_a_storing_script_has_changed_it() {
    let stored = |input| {
        let scripts = json!([{"findRegex": "cat", "replaceString": "dog", "placement": [1]}]);
        answer(json!({"preset": preset(json!([])), "input": input, "regex_scripts": scripts}))["stored_input"].clone()
    };
    assert_eq!([stored("A cat."), stored("An eel.")], [json!("A dog."), json!(null)]);
}

#[test]
fn a_request_that_cannot_be_built_says_why() {
    for (member, value, cause) in [
        ("settings", json!({"budgt": true}), "RequestError: 'settings': there is no setting 'budgt'"),
        ("settings", json!({"note_role": 3}), "must be 0, 1 or 2"),
        (
            "settings",
            json!({"budget": true, "openai_max_context": 301}),
            "LimitError: the prompts that are always sent take 3 tokens",
        ),
        ("greeting", json!(0), "a greeting needs a card"),
        ("card", json!("%"), "'card': a card that is a string must be a file in base64"),
        ("card", preset(json!([])), "it is a preset"),
        ("lorebooks", json!([{"name": "C", "first_mes": ""}]), "not a lorebook: it is a character card"),
        ("chat", json!([{}, {"text": "a"}]), "has no 'mes'"),
        ("type", json!("swap"), "the types are normal, regenerate"),
        ("group", json!({"members": [{"name": "C"}], "speaker": 1}), "no member 1"),
        ("timed_lore", json!({"sticky": {"0.0": {}}}), "needs a 'start'"),
        ("reply", json!({"text": "a"}), "'content' and 'reasoning'"),
        ("text", json!("a"), "not both"),
    ] {
        let response = answer(json!({"preset": preset(json!([])), member: value}));
        assert!(response["error"].as_str().unwrap().contains(cause), "{response}");
    }
    assert!(answer(json!({"text": "a", "user": "U"}))["error"].as_str().unwrap().contains("goes only with 'preset'"));
}
