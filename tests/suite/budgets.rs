//! Token budgets, beyond the recorded cases.

use hognose::{Chat, Engine, Preset, Request};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::prompts::{contents, preset, said};
use crate::{answer, counting};

fn mixed_text(random: &mut Xoshiro256PlusPlus, pieces: usize) -> String {
    const PIECES: [&str; 20] = [
        "lamp",
        " ",
        " ",
        "\n",
        "\n\n",
        "  ",
        "/",
        ".",
        "'s",
        "Tide",
        "1234",
        "東京",
        "é",
        "😀",
        "\t",
        "?!",
        "<|endoftext|>",
        "ABC",
        "\u{a0}",
        "-",
    ];
    (0..pieces).map(|_| PIECES[random.random_range(0..PIECES.len())]).collect()
}

#[test]
fn counting_in_parts_gives_the_count_of_the_whole() {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    for (name, whole) in [("cl100k_base", tiktoken_rs::cl100k_base()), ("o200k_base", tiktoken_rs::o200k_base())] {
        let whole = whole.unwrap();
        for pieces in [1, 40, 900, 8000] {
            let text = mixed_text(random, pieces);
            let settings = json!({"tokenizer": name, "budget": false});
            let response = answer(
                json!({"preset": preset(json!([])), "history": said(&text), "settings": settings, "explain": true}),
            );
            assert_eq!(response["explanation"]["tokens"], 3 + 4 + whole.count_ordinary(&text));
        }
        // A chain of three rounds, of which the last has two entries.
        for _ in 0..20 {
            let texts = [" one ", " two ", " x", " y"].map(|key| mixed_text(random, 6) + key + &mixed_text(random, 3));
            let entry = |at: usize, key| json!({"key": [key], "content": texts[at], "order": 9 - at, "position": 0});
            let entries = [entry(0, "start"), entry(1, "one"), entry(2, "two"), entry(3, "two")];
            let lines =
                |first: usize, second: usize| whole.count_ordinary(&format!("{}\n{}\n", texts[first], texts[second]));
            let needed = 6 + lines(1, 0) + 6 + lines(2, 3);
            for (cap, cut) in [(needed + 1, 0), (needed, 1)] {
                let settings = json!({"tokenizer": name, "world_info_budget_cap": cap});
                let request = json!({"preset": preset(json!([])), "input": "start", "lorebooks": [{"entries": entries}], "settings": settings});
                assert_eq!(answer(&request)["cut"]["entries"], cut, "{request}");
            }
        }
    }
}

#[test]
fn a_long_chat_is_cut_by_default_and_the_response_says_so() {
    let history: Vec<_> =
        (0..300).map(|n| json!({"role": "user", "content": format!("{n}{}", " tide".repeat(95))})).collect();
    let mut request = json!({"preset": preset(json!([])), "history": history});
    request["preset"]["chat_completion_source"] = json!("claude");
    let response = answer(&request);
    // Each message takes 100 of the 3,795 tokens.
    assert_eq!(
        (contents(&response).len(), &response["cut"]),
        (37, &json!({"messages": 263, "entries": 0, "examples": 0}))
    );
    assert_eq!([&response["tokenizer"], &response["counted_with"]], ["claude", "cl100k_base"]);

    request["input"] = json!(" tide".repeat(4000));
    assert!(answer(&request)["error"].as_str().unwrap().starts_with("LimitError: the newest message does not fit"));
    request["settings"] = json!({"budget": false});
    assert_eq!((contents(&answer(&request)).len(), answer(&request).get("cut")), (301, None));
}

#[test]
fn what_is_sure_to_fit_is_not_counted() {
    let cost = |budget: bool| {
        let request = json!({"preset": preset(json!([])), "input": "tide ".repeat(700), "settings": {"budget": budget}, "usage": true});
        answer(request)["usage"]["instructions"].as_u64().unwrap()
    };
    assert_eq!(cost(true), cost(false));
}

#[test]
fn copies_of_an_opener_are_paid_for() {
    let mut file = preset(json!([{"identifier": "dialogueExamples"}]));
    file["new_example_chat_prompt"] = json!("{{lastMessage}}.".repeat(20_000));
    let card = json!({"name": "C", "mes_example": "<START>".repeat(13_000)});
    let chat = Chat::new().card(&hognose::Card::read(card.to_string().as_bytes()).unwrap()).input("a");
    let (engine, request) =
        (Engine::new(), Request::prompt(&Preset::read(file.to_string().as_bytes()).unwrap(), &chat));
    let (peak, response) = counting::peak_of(|| engine.respond(&request));
    assert!(
        response.error().unwrap().message().contains("memory limit") && peak < 2 * engine.limits().memory_bytes,
        "{peak}"
    );
}

#[test]
fn a_pattern_with_macros_is_compiled_once_for_each_text_that_it_comes_to() {
    let script = |n| {
        let find = format!(r"/(?:{{{{char}}}}|\p{{L}}{{20,40}}{n}) (?:nods|sighs)/giu");
        json!({"findRegex": find, "replaceString": "-", "substituteRegex": 2, "placement": [1], "promptOnly": true})
    };
    let history = vec![json!({"role": "user", "content": "Odo nods."}); 400];
    let scripts: Vec<_> = (0..10).map(script).collect();
    let response = answer(
        json!({"preset": preset(json!([])), "card": {"name": "Odo"}, "history": history, "regex_scripts": scripts, "usage": true}),
    );
    assert_eq!(contents(&response), ["-."; 400]);
    assert!(response["usage"]["instructions"].as_u64().unwrap() < 5_000_000);
}
