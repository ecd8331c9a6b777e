//! A generated SillyTavern preset of real size, with a card and a history, beside minijinja on the same text and messages:
//! `cargo bench --bench preset`.

mod race;

use std::hint::black_box;

use hognose::{Card, Chat, Engine, Preset, Request, Value};
use race::race;
use serde_json::json;

const PROSE: &str = "Let the scene move at the pace of its people, and keep <b>each voice</b> apart from the others. ";

/// The prompts of a preset `scale` times as large as a real one, each in both languages. Most set variables between a
/// comment and a `trim`, and the later ones print them.
fn prompts(scale: usize) -> Vec<(String, String)> {
    let (mut prompts, prose) = (Vec::new(), |count| PROSE.repeat(count));
    for first in (0..370 * scale).step_by(10) {
        let names = || (first..first + 10).map(|n| format!("option_{n}"));
        let value = prose(2) + "End.";
        let ours = names().map(|name| format!("{{{{setvar::{name}::{value}}}}}\n")).collect::<String>();
        let theirs = names().map(|name| format!("{{% set {name} = '{value}' -%}}\n")).collect::<String>();
        prompts.push((format!("{{{{// {PROSE}}}}}\n{ours}{{{{trim}}}}"), format!("{{# {PROSE} -#}}\n{theirs}")));
    }
    for first in (0..370 * scale).step_by(10) {
        let both = |ours: &str, theirs: &str| [ours.to_owned(), theirs.to_owned()];
        let mut pieces = vec![
            both(&prose(12), &prose(12)),
            both("<user> and {{char}}. ", "{{ user_name }} and {{ character_name }}. "),
        ];
        pieces.extend(
            (first..first + 4)
                .map(|n| both(&format!("{{{{getvar::option_{n}}}}}\n"), &format!("{{{{ option_{n} }}}}\n"))),
        );
        pieces.push(both(
            &format!("{{{{if .option_{first}}}}}Yes.{{{{else}}}}No.{{{{/if}}}}"),
            &format!("{{% if option_{first} %}}Yes.{{% else %}}No.{{% endif %}}"),
        ));
        prompts.push(pieces.into_iter().map(|[ours, theirs]| (ours, theirs)).unzip());
    }
    prompts
}

/// Checks that the two engines send the same, and gives what is timed, and the memory that a request uses.
fn contestants(scale: usize) -> ([Box<dyn Fn()>; 3], usize) {
    let prompts = prompts(scale);
    let mut listed: Vec<_> = (0..)
        .zip(&prompts)
        .map(|(n, (text, _))| json!({"identifier": n, "content": text, "system_prompt": false, "enabled": true}))
        .collect();
    listed.extend(
        ["charDescription", "chatHistory"].map(|id| json!({"identifier": id, "marker": true, "enabled": true})),
    );
    let file = json!({"prompts": listed, "prompt_order": [{"order": listed}], "new_chat_prompt": ""});
    let preset = Preset::read(file.to_string().as_bytes()).unwrap();

    let description = |name: &str| format!("{name} keeps the lighthouse. {PROSE}").repeat(20).trim().to_owned();
    let card = json!({"name": "Ilse", "description": description("{{char}}"), "first_mes": "Mind the stairs."});
    let history: Vec<_> = (0..200 * scale)
        .map(|n| json!({"role": if n % 2 == 0 { "user" } else { "assistant" }, "content": format!("{n}. {}End.", PROSE.repeat(4))}))
        .collect();
    let chat = Chat::new()
        .set("openai_max_context", 2_000_000)
        .unwrap()
        .user("Mara")
        .card(&Card::read(card.to_string().as_bytes()).unwrap());
    let (engine, chat) = (Engine::new(), chat.history(&Value::from_serialize(&history).unwrap()).unwrap());
    let respond = move || engine.respond(&Request::prompt(black_box(&preset), black_box(&chat)));

    let (ours, mut theirs): (String, String) = prompts.iter().cloned().unzip();
    theirs += &description("{{ character_name }}");
    theirs += "{% for message in history %}{{ message.content }}{% endfor %}";
    let table = json!({"user_name": "Mara", "character_name": "Ilse", "history": history});
    let context = minijinja::Value::from(minijinja::value::Serde(&table));
    let environment = Box::leak(Box::new(minijinja::Environment::new()));
    let jinja = environment.template_from_str(theirs.leak()).unwrap();

    let messages: Vec<serde_json::Value> = serde_json::from_str(&respond().messages().unwrap().to_string()).unwrap();
    let sent: String = messages.iter().map(|message| message["content"].as_str().unwrap()).collect();
    assert!(sent == jinja.render(context.clone()).unwrap(), "the engines disagree");

    let macros = ours.matches("{{").count() + ours.matches("<user>").count();
    println!("{} KB, {macros} macros, {} variables, {} messages", ours.len() / 1000, 370 * scale, history.len());
    let (memory, respond_too) = (respond().usage().peak_memory_bytes, respond.clone());
    let runs: [Box<dyn Fn()>; 3] = [
        Box::new(move || drop(black_box(respond()))),
        Box::new(move || drop(black_box(respond_too().messages()))),
        Box::new(move || drop(black_box(jinja.render(context.clone())))),
    ];
    (runs, memory)
}

fn main() {
    let [(small, small_memory), (large, large_memory)] = [1, 10].map(contestants);
    let times = race([&small[0], &small[1], &small[2], &large[0], &large[1], &large[2]])
        .map(|nanoseconds| nanoseconds / 1000.0);
    println!(
        "| | Time (µs) | Faster than minijinja | At ten times the size (µs) | Growth |\n|---|---:|---:|---:|---:|"
    );
    for (at, name) in ["The response", "The response, and its `messages()`", "minijinja"].into_iter().enumerate() {
        let (small, large) = (times[at], times[at + 3]);
        println!("| {name} | {small:.0} | {:.1}x | {large:.0} | {:.1}x |", times[2] / small, large / small);
    }
    println!(
        "A request uses {} KB of its memory budget, and {} KB at ten times the size.",
        small_memory / 1000,
        large_memory / 1000
    );
}
