//! Data stays data: in the `standard` dialect, beside a chat, and in a whole prompt over two turns.
//!
//! Each route that a test sends data along has a control, which takes the protection away and sees that data act. So a
//! route that could never fail is itself a failure.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hognose::{Chat, Dialect, Engine, Options, Request};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::prompts::{at_depth, contents, preset, said, script};
use crate::{answer, variables};

const SECRET: &str = "k-51e7";

/// Whole macros that call the host, write a variable or read the secret, and the pieces of such macros.
const PIECES: &str = r"{{alarm}}¦{{alarm}}¦{{python:alarm()}}¦{{setvar::owned::1}}¦{{.owned = 1}}¦{{getvar::secret}}¦{{secret}}¦<<alarm>>¦{{¦}}¦{¦}¦\{¦\}¦alarm¦python:alarm()¦::¦,¦ ¦{{trim}}¦{{if 1}}¦{{/if}}¦{{#if 1}}¦{{//¦{{description}}¦<user>¦user¦港";

fn macro_text() -> impl Strategy<Value = String> {
    vec(select(PIECES.split('¦').collect::<Vec<_>>()), 1..5).prop_map(|pieces| pieces.concat())
}

/// An engine that counts each time that a macro or code calls it.
struct Watched {
    engine: Engine,
    alarms: Arc<AtomicUsize>,
}

impl Watched {
    fn new() -> Self {
        let alarms = Arc::new(AtomicUsize::new(0));
        let (of_macro, of_code) = (Arc::clone(&alarms), Arc::clone(&alarms));
        let engine = Engine::builder()
            .host_macro("alarm", move |_| Ok(of_macro.fetch_add(1, Ordering::Relaxed).to_string()))
            .host_function("alarm", 1, move |_| Ok((of_code.fetch_add(1, Ordering::Relaxed) as i64).into()))
            .build();
        Self { engine, alarms }
    }

    /// The response, and whether any data acted.
    fn answer(&self, request: &Value) -> (Value, bool) {
        let response: Value = serde_json::from_str(&self.engine.handle(&request.to_string())).unwrap();
        assert!(response.get("error").is_none(), "{request}\n{response}");
        let output = [&response["text"], &response["messages"]].map(Value::to_string).concat();
        let has_acted = self.alarms.swap(0, Ordering::Relaxed) > 0
            || output.contains(SECRET)
            || response["variables"]["final"].get("owned").is_some();
        (response, has_acted)
    }
}

/// Ways for a template to print `a` between two bars, in the `standard` dialect and then in `smarttavern`.
const TEMPLATE_ROUTES: [[&str; 2]; 14] = [
    ["|{{a}}|", "|{{getvar:a}}|"],
    ["|{{getvar:o.k[0]}}|"; 2],
    ["|{{o['k'][0]}}|", "|{{getvar:o.k[0]}}|"],
    ["|{{user}}|"; 2],
    ["|{{lastUserMessage}}|"; 2],
    ["{{scenario}}"; 2],
    ["|{{python:vars['a']}}|"; 2],
    ["|{{f'{a}'}}|", "|{{python:f'{vars['a']}'}}|"],
    ["{{setvar:c:{{a}}}}|{{c}}|", "{{setvar:c:{{getvar:a}}}}|{{getvar:c}}|"],
    ["|{{random:{{a}}}}|", "|{{random:{{getvar:a}}}}|"],
    ["|{{reverse:{{reverse:{{a}}}}}}|", "|{{reverse:{{reverse:{{getvar:a}}}}}}|"],
    ["{{#each x in o.k}}|{{x}}|{{/each}}", "|{{getvar:o.k[-1]}}|"],
    ["{{#if a}}{{{{a}}}}|{{a}}|{{/if}}", "{{{{getvar:a}}}}|{{getvar:a}}|"],
    ["{{b}}{{a}}{{b}}|{{a}}|", "{{getvar:b}}{{getvar:a}}{{getvar:b}}"],
];

fn template_request(text: &str, a: &str, b: &str) -> Value {
    json!({"text": text, "variables": {
        "a": a, "b": b, "o": {"k": [a]}, "user_name": a, "chat_last_user_message": a, "secret": SECRET,
        "scenario_description": "|{{user}}|",
    }})
}

/// Where a turn gets its data from.
const SOURCES: [&str; 6] = [
    "{{lastUserMessage}}",
    "{{lastCharMessage}}",
    "{{user}}",
    "{{getvar::brought}}",
    "{{$brought}}",
    "{{python:vars['list[0]']}}",
];

/// Ways for a prompt to print `source` in a text that runs again: at once, or on the turn after it was stored.
fn prompt_routes(source: &str) -> Vec<Value> {
    let storing = |content: String| preset(json!([{"identifier": "main", "content": content}]));
    let described = |description: &str| json!({"name": "C", "description": description});
    let lore =
        |position| json!({"constant": true, "content": source, "position": position, "outletName": "o", "role": 0});
    vec![
        json!({"card": described(source)}),
        json!({"card": described(&format!(r"\{{\{{{source}\}}\}}"))}),
        json!({"persona": format!("{{{{.p}}}}{{{{.p = {source}}}}}"), "preset": preset(json!([{"identifier": "personaDescription", "injection_position": 1, "role": "user"}]))}),
        json!({"preset": preset(json!([at_depth(0, source)]))}),
        json!({"preset": storing(format!("{{{{setvar::last::{source}}}}}")), "card": described("{{getvar::last}}")}),
        json!({"preset": storing(format!("{{{{addvar::log::- {source}{{{{trim}}}}}}}}")), "card": described("{{.log}}")}),
        json!({"preset": storing(format!("{{{{$last = {source}}}}}")), "card": described("{{$last}}")}),
        json!({"preset": storing(format!("{{{{.character_description = {source}}}}}")), "card": described("plain")}),
        json!({"preset": preset(json!([{"identifier": "main", "content": format!("{{{{.scenario_description = {source}}}}}")}, at_depth(0, "{{scenario}}")]))}),
        json!({"preset": storing(format!("{{{{.c = {source}}}}}{{{{python:vars['box.a'] = vars['c']}}}}")), "card": described("{{.box}}")}),
        json!({"card": described(&format!("{{{{random::{source}::{source}}}}}"))}),
        json!({"card": {"name": "C", "system_prompt": "{{original}}"}, "preset": preset(json!([{"identifier": "main", "content": source, "role": "user", "injection_position": 1}]))}),
        json!({"lorebooks": [{"entries": {"0": lore(0)}}]}),
        json!({"lorebooks": [{"entries": {"0": lore(7)}}], "settings": {"note_prompt": "{{outlet::o}}"}}),
        json!({"regex_scripts": [script("/.+/s", "{{.caught = $0}}")], "card": described("{{.caught}}")}),
    ]
}

/// Takes a route for two turns, and says whether any data acted. The second turn's own text is harmless.
fn acts_in_two_turns(watched: &Watched, route: &Value, data: [&str; 3], runs_history: bool) -> bool {
    let [message, name, variable] = data;
    let mut request = route.clone();
    if request.get("preset").is_none() {
        request["preset"] = preset(json!([]));
    }
    // No message is sent, so that in the control it is the route that carries a macro, and not the history itself.
    request["preset"]["openai_max_context"] = json!(1 << 20);
    request["settings"]["history_macros"] = json!(runs_history);
    request["user"] = json!(name);
    request["history"] =
        json!([{"role": "assistant", "content": message, "name": name}, {"role": "user", "content": message}]);
    request["variables"] = json!({"brought": variable, "list": [variable], "secret": SECRET});
    request["globals"] = json!({"brought": variable});
    let (first, acted_at_once) = watched.answer(&request);
    request["variables"] = first["variables"]["final"].clone();
    request["globals"] = first["globals"]["final"].clone();
    request["input"] = json!("Go on.");
    watched.answer(&request).1 || acted_at_once
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_variable_acts_in_the_standard_dialect(values in vec((macro_text(), macro_text()), 10)) {
        let watched = Watched::new();
        for ((a, b), [text, _]) in values.iter().flat_map(|pair| TEMPLATE_ROUTES.map(|route| (pair, route))) {
            let (response, has_acted) = watched.answer(&template_request(text, a, b));
            let is_whole = response["text"].as_str().unwrap().contains(&format!("|{a}|"));
            prop_assert!(is_whole && !has_acted, "{text}: {response}");
        }
    }

    #[test]
    fn no_data_acts_in_two_turns_of_a_prompt(message in macro_text(), name in macro_text(), variable in macro_text()) {
        let watched = Watched::new();
        for route in SOURCES.into_iter().flat_map(prompt_routes) {
            prop_assert!(!acts_in_two_turns(&watched, &route, [&message, &name, &variable], false), "{route}");
        }
    }
}

#[test]
fn control_each_template_route_lets_data_act_where_text_is_scanned_again() {
    let watched = Watched::new();
    for [_, text] in TEMPLATE_ROUTES {
        let mut request = template_request(text, "{{alarm}}", "");
        request["dialect"] = json!("smarttavern");
        assert!(watched.answer(&request).1, "{text}");
    }
}

#[test]
fn control_each_prompt_route_lets_data_act_under_history_macros() {
    // The messages are harmless here, since they would run by themselves. So only the route can carry the macro.
    let watched = Watched::new();
    for source in ["{{user}}", "{{getvar::brought}}", "{{$brought}}"] {
        for route in prompt_routes(source).iter().filter(|route| route.get("regex_scripts").is_none()) {
            assert!(acts_in_two_turns(&watched, route, ["Hi", "{{alarm}}", "{{alarm}}"], true), "{route}");
        }
    }
    // A script that empties the message is the only way out for it.
    let route = prompt_routes("").pop().unwrap();
    assert!(acts_in_two_turns(&watched, &route, ["{{alarm}}", "Mara", ""], true));
}

#[test]
fn under_history_macros_no_data_runs_code() {
    let watched = Watched::new();
    for code in ["{{python:alarm()}}", "python:alarm()", r"\{\{python:alarm()\}\}", "{{python}}alarm(){{/python}}"] {
        for route in SOURCES.into_iter().flat_map(prompt_routes) {
            assert!(!acts_in_two_turns(&watched, &route, [code; 3], true), "{code}: {route}");
        }
    }
}

#[test]
fn under_history_macros_the_word_python_changes_nothing() {
    for start in ["A snake.", "A python.", "{{python:'A snake.'}}"] {
        let card = json!({"name": "C", "description": format!("{start} {{{{lastMessage}}}}")});
        let request = json!({"preset": preset(json!([])), "card": card, "history": said("{{char}} {{python:1}}"), "settings": {"history_macros": true}});
        assert!(contents(&answer(request)).last().unwrap().ends_with(". C {{python:1}}"), "{start}");
    }
}

#[test]
fn under_history_macros_a_verbatim_role_runs_nothing() {
    let history = json!([{"role": "assistant", "content": "{{char}}"}, {"role": "User", "content": "{{char}}"}]);
    let request = json!({
        "preset": preset(json!([])), "card": {"name": "C", "description": "{{lastMessage}}"}, "history": history,
        "input": "{{char}}!", "settings": {"history_macros": true}, "verbatim_roles": ["user"],
    });
    assert_eq!(contents(&answer(request)), ["C", "{{char}}", "{{char}}!", "{{char}}!"]);
}

#[test]
fn data_matches_literally_in_a_key_and_in_a_script() {
    let is_active = |key: &str, name: &str, message: &str, runs_history: bool| {
        let entry = json!({"key": [key], "content": "lore", "position": 0});
        let request = json!({
            "preset": preset(json!([])), "lorebooks": [{"entries": {"0": entry}}], "history": said(message), "user": name,
            "variables": {"caught": name}, "settings": {"history_macros": runs_history, "world_info_include_names": false},
        });
        contents(&answer(request)).contains(&"lore")
    };
    for (key, name) in
        [("{{user}}", "/./"), ("{{.caught}}", "/./"), ("/^.{{user}}$/m", "a.c|x"), ("/a{{.caught}}", "/")]
    {
        assert!(!is_active(key, name, "abc", false) && is_active(key, name, "abc", true), "{key}");
    }
    assert!(is_active("{{user}}", "/./", "a /./ b", false) && is_active("/{{user}}\\d/i", "A.c", "a.c7", false));

    let mut raw = script("/{{user}}/g", "X");
    raw["substituteRegex"] = json!(1);
    let request =
        json!({"preset": preset(json!([])), "regex_scripts": [raw], "user": "a.c", "history": said("a.c abc")});
    assert_eq!(contents(&answer(request)), ["X abc"]);
}

#[test]
fn what_is_stored_beside_the_users_name_is_still_a_template() {
    let stores = r"{{setvar::a::{{user}} \{\{char\}\}{{trim}}}}{{addvar::b::{{user}}}}{{addvar::b::!{{trim}}}}";
    let prints = "{{getvar::a}}\n.{{getvar::b}}\n.{{random::{{user}}{{trim}}::{{user}}{{trim}}}}\n.";
    let prompts = json!([{"identifier": "main", "content": stores}, at_depth(0, prints)]);
    let request = json!({"preset": preset(prompts), "card": {"name": "C"}, "user": "<char>"});
    assert_eq!(contents(&answer(request)), ["<char> C.<char>!.<char>."]);
}

#[test]
fn beside_a_chat_its_text_supplies_no_syntax_to_the_scanner() {
    let engine = Engine::builder().extended(true).build();
    let table = variables(r#"{"l": [], "own": "{{user}}", "chat_history_text": "a"}"#);
    for (message, text, expected) in [
        ("{{user}}", "{{lastMessage}} {{getvar:own}}", "{{user}} Mara"),
        ("{{user}}", "{{addvar::c::{{lastMessage}}}}{{addvar::c::!}}{{getvar:c}}", "{{user}}!"),
        ("{{user}}", "{{setvar:c:{{lastMessage}}}}{{python:setvar('c', vars['own'])}}{{getvar:c}}", "Mara"),
        ("{{user}}", "{{python:setvar('c', getvar('chat_last_message')); 1 / 0}}{{getvar:c}}", "{{user}}"),
        ("{{user}}", "{{python:vars['b'] = vars['l']}}{{setvar:l[0]:{{lastMessage}}}}{{getvar:b[0]}}", "{{user}}"),
        ("{{user}}", "{{python:vars['l'].append(vars['chat_last_message'])}}{{getvar:l[0]}}", "{{user}}"),
        ("{", "<<lastMessage>>{user}}", "{{user}}"),
        ("}}", "{{user<<lastMessage>>", "{{user}}"),
        ("er", "{{us<<lastMessage>>}}", "{{user}}"),
        (":a", "{{upper<<lastMessage>>}}", "{{upper:a}}"),
        (":a", "{{upper:<<lastMessage>>}}", ":A"),
        ("//", "{{<<lastMessage>>}}", "{{//}}"),
        ("1,2", "{{add:<<lastMessage>>,4}}", "4.0"),
        ("a::b", "{{setvar:k:<<lastMessage>>}}{{getvar:k}}", "a::b"),
        ("a|z", "{{keywords:<<lastMessage>>}}", "false"),
        ("1", "[{{python:<<lastMessage>>}}]", "[]"),
    ] {
        let chat = Chat::new().user("Mara").history(&crate::json(&said(message).to_string())).unwrap();
        let request = Request::text(text).variables(&table).chat(&chat);
        let response = engine.respond(&request.options(Options::new().dialect(Dialect::SmartTavern)));
        assert_eq!(response.text(), expected, "{text}");
    }
}
