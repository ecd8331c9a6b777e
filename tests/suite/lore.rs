//! How lore grows, how its keys are found, and the reasons that are given for it.

use hognose::{Chat, Engine, Lorebook, Preset, Request};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::prompts::{contents, preset, said};
use crate::{answer, counting};

fn request(entries: &[Value], input: &str) -> Value {
    let settings = json!({"openai_max_context": 2_000_000});
    json!({"preset": preset(json!([])), "input": input, "lorebooks": [{"entries": entries}], "settings": settings, "usage": true})
}

#[test]
fn a_chain_costs_no_more_than_its_length() {
    for key in ["k#x", r"/\bk#x\b/", "/(?:k|key)#x/i"] {
        let cost = |count: usize| {
            let entry =
                |n: usize| json!({"key": [key.replace('#', &n.to_string())], "content": format!("See k{}x.", n + 1)});
            let response = answer(request(&(10_000..10_000 + count).map(entry).collect::<Vec<_>>(), "k10000x"));
            assert_eq!(contents(&response)[1].lines().count(), count);
            response["usage"]["instructions"].as_u64().unwrap()
        };
        assert!(cost(3000) < 12 * cost(300), "{key}");
    }
}

#[test]
fn keys_that_the_index_cannot_watch_read_each_piece_about_once() {
    for key in [r"/[k]\d{0}[#]/", "{{noop}}k#"] {
        let spelt = |n: usize| {
            if key.starts_with('/') {
                n.to_string().replace("", "][").trim_matches([']', '[']).into()
            } else {
                n.to_string()
            }
        };
        let entry = |n: usize| json!({"key": [key.replace('#', &spelt(n))], "content": format!("{} k{}", "Salt. ".repeat(40), n + 1)});
        let response = answer(request(&(100..500).map(entry).collect::<Vec<_>>(), "k100"));
        assert_eq!(contents(&response)[1].lines().count(), 400);
        assert!(response["usage"]["instructions"].as_u64().unwrap() < 20_000_000, "{key}: {}", response["usage"]);
    }
}

#[test]
fn deeper_rounds_cost_no_more_than_the_messages_that_they_reach() {
    let cost = |count: usize| {
        let mut request = request(&[json!({"key": ["owl", "/fox(es)?/"], "content": "Found."})], "Nothing.");
        let mut history = vec![json!({"role": "user", "content": "Nothing yet."}); count];
        history[0]["content"] = json!("Foxes? No, foxes.");
        request["history"] = history.into();
        request["settings"]["world_info_min_activations"] = json!(1);
        let response = answer(request);
        assert_eq!(contents(&response).last(), Some(&"Found."));
        response["usage"]["instructions"].as_u64().unwrap()
    };
    assert!(cost(3000) < 12 * cost(300));
}

#[test]
fn many_groups_and_many_keys_fit_the_default_limits() {
    let grouped = vec![json!({"constant": true, "group": "a,b", "content": "x"}); 2000];
    assert_eq!(contents(&answer(request(&grouped, "a")))[1].lines().count(), 2000);

    let random = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let mut word = || (0..random.random_range(6..20)).map(|_| random.random_range('a'..='z')).collect::<String>();
    let plain: Vec<_> = (0..20_000).map(|n| json!({"key": [word(), word(), word(), word()], "content": n})).collect();
    let nested: Vec<_> = (1..2000)
        .map(|n| json!({"key": [format!("{n}{}", "a".repeat(60)), "a".repeat(1 + n % 64)], "content": n}))
        .collect();
    for entries in [plain, nested] {
        let lorebook = Lorebook::read(json!({"entries": entries}).to_string().as_bytes()).unwrap();
        let chat = Chat::new().lorebook(&lorebook).input(entries[77]["key"][0].as_str().unwrap());
        let request = Request::prompt(&Preset::read(preset(json!([])).to_string().as_bytes()).unwrap(), &chat);
        let (peak, response) = counting::peak_of(|| crate::cases::engine().respond(&request));
        assert_eq!(response.messages().unwrap().items().unwrap().len(), 2);
        assert!(peak < response.usage().peak_memory_bytes, "{peak} of {:?}", response.usage());
    }
}

/// A macro in a key keeps it from every shortcut but the one that skips what has been searched in vain, and a leading
/// `[^]{0}` keeps it from that too.
#[test]
fn shortcuts_for_patterns_change_no_outcome() {
    const ATOMS: [&str; 24] = [
        "a", "b", "ab", "S", "k", " ", r"\b", r"\s", ".", "?", "*", "+", "|", "(", ")", "(?:", "(?!", "(?<=", "[ab]",
        "{2}", "^", "$", r"\.", "é",
    ];
    const LETTERS: [&str; 12] = ["a", "b", "ab", "A", "s", "ſ", "K", " ", ".", "\n", "É", "é"];
    let (engine, random) = (Engine::new(), &mut Xoshiro256PlusPlus::seed_from_u64(2));
    let mut some = |parts: &[&str], most| {
        (0..random.random_range(1..most)).map(|_| parts[random.random_range(0..parts.len())]).collect::<String>()
    };
    let mut matched = 0;
    for round in 0..1500 {
        let flags = ["", "i", "iu", "m", "s"][round % 5];
        let sources: Vec<_> = (0..6)
            .map(|_| some(&ATOMS, 6))
            .filter(|source| regress::Regex::with_flags(source, flags).is_ok())
            .collect();
        let (texts, input): (Vec<_>, _) = (sources.iter().map(|_| some(&LETTERS, 6)).collect(), some(&LETTERS, 4));
        let outcome = |start: &str| {
            let entry = |(source, text)| json!({"key": [format!("/{start}(?:{source})/{flags}")], "content": text});
            let request = request(&sources.iter().zip(&texts).map(entry).collect::<Vec<_>>(), &input);
            engine.respond(&Request::from_value(&request.into())).messages().unwrap()
        };
        assert_eq!(outcome(""), outcome("{{noop}}[^]{0}"), "{sources:?} {flags} {texts:?} {input:?}");
        matched += outcome("").items().unwrap().len() - 1;
    }
    assert!(matched > 500);
}

#[test]
fn each_entry_gets_its_real_reason() {
    let entry = |name: &str, mut fields: Value| {
        fields["comment"] = json!(name);
        fields["content"] = fields.get("content").cloned().unwrap_or(json!(format!("({name})")));
        fields
    };
    let entries = [
        entry("Direct", json!({"key": ["lamp"], "content": "It burns oil."})),
        entry("Chained", json!({"key": ["/o+il/"]})),
        entry("Deep", json!({"key": ["owl"]})),
        entry("Case", json!({"key": ["LAMP"], "caseSensitive": true})),
        entry("Edge", json!({"key": ["amp"]})),
        entry(
            "Unless",
            json!({"key": ["lamp"], "selective": true, "selectiveLogic": 2, "keysecondary": ["zz", "lit"]}),
        ),
        entry("Winner", json!({"constant": true, "group": "g", "groupOverride": true})),
        entry("Loser", json!({"constant": true, "group": "g"})),
        entry("Late", json!({"key": ["oil"], "excludeRecursion": true})),
        entry("Unprinted", json!({"constant": true, "position": 7, "outletName": "o"})),
    ];
    let mut request = request(&entries, "Is the lamp lit?");
    request["history"] = json!([said("An owl.")[0], said("Hm.")[0]]);
    request["explain"] = json!(true);
    let explanation = &answer(request)["explanation"];
    let line = |note: &Value| {
        let details = [&note["found_in"]["name"], &note["secondary_key"], &note["winner"]["name"]];
        let details: Vec<_> = details.into_iter().filter_map(Value::as_str).collect();
        format!("{}: {} {details:?}", note["name"].as_str().unwrap(), note["reason"].as_str().unwrap())
    };
    let lines = |name: &str| explanation[name].as_array().unwrap().iter().map(line).collect::<Vec<_>>();
    assert_eq!(
        lines("lore"),
        [
            r#"Direct: a key matched ["input"]"#,
            r#"Chained: a key matched ["Direct"]"#,
            r#"Deep: a key is only beyond the scan depth ["history[0]"]"#,
            r#"Case: a key is there only in another case ["input"]"#,
            r#"Edge: a key is there only inside a longer word ["input"]"#,
            r#"Unless: a secondary key matched, which rules it out ["input", "lit"]"#,
            "Winner: it is constant []",
            r#"Loser: another entry of its group won ["Winner"]"#,
            r#"Late: a key is only in other lore, and it has excludeRecursion ["Direct"]"#,
            "Unprinted: it is constant []",
        ]
    );
    assert_eq!(lines("left_out"), ["Unprinted: nothing that is sent prints its outlet []"]);
}

#[test]
fn a_text_that_is_carried_into_a_message_is_its_source_and_is_not_left_out() {
    let prompt = |name: &str, content: &str| json!({"identifier": name, "content": content, "role": "user", "system_prompt": false});
    let mut file = preset(json!([
        prompt("Keep", "{{setvar::kept::{{personality}}}}{{setvar::unread::Never sent.}}"),
        prompt("Add", "{{addvar::kept:: Be brief.}}"),
        prompt("Tests", "{{if scenario}}There is a scene.{{/if}}"),
        prompt("Prints", "{{description}} {{getvar::kept}} {{outlet::o}}"),
    ]));
    for marker in ["charDescription", "charPersonality", "scenario"] {
        file["prompt_order"][0]["order"].as_array_mut().unwrap().push(json!({"identifier": marker, "enabled": false}));
    }
    let card = json!({"name": "C", "description": "{{char}} steers.", "personality": "Gruff.", "scenario": "At sea."});
    let lore = json!({"entries": [{"comment": "Out", "constant": true, "position": 7, "outletName": "o", "content": "Salt."}]});
    let explanation =
        &answer(json!({"preset": file, "card": card, "lorebooks": [lore], "explain": true}))["explanation"];
    let names = |list: &Value| {
        list.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(names(&explanation["messages"][0]["sources"]), ["Tests"]);
    assert_eq!(
        names(&explanation["messages"][1]["sources"]),
        ["Prints", "description", "Keep", "personality", "Add", "Out"]
    );
    assert_eq!(names(&explanation["left_out"]), ["scenario"]);
}
