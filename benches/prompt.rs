//! A whole prompt from a generated preset, lorebook, scripts and history, beside Node on the scripts alone:
//! `cargo bench --bench prompt`. It needs `node`.

mod race;
mod story;

use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use hognose::{Chat, Engine, Lorebook, Options, Preset, Request, Response};
use race::race;
use serde_json::{Value as Json, json};
use story::{Author, OTHERS, Scripts, USUAL, chat_of, chat_parts, history, preset, scripts_json};

fn chat(entries: usize, history: &Json, scripts: Scripts) -> Chat {
    chat_of(&chat_parts(entries, history, scripts))
}

/// Checks that Node's scripts make the same messages. Then it takes turns with `ours`, and gives the least times of all.
fn beside_node(history: &Json, scripts: Scripts, response: &Response, ours: [&dyn Fn(); 2]) -> [f64; 3] {
    let mut command = Command::new("node");
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/prompt.js")).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut node = command.spawn().expect("this benchmark needs node");
    let (mut input, mut output) = (node.stdin.take().unwrap(), BufReader::new(node.stdout.take().unwrap()).lines());
    let mut ask = |line: &str| writeln!(input, "{line}").map(|()| output.next().unwrap().unwrap()).unwrap();

    let theirs: Vec<String> =
        serde_json::from_str(&ask(&json!({"scripts": scripts_json(scripts), "history": history}).to_string())).unwrap();
    let sent: Vec<Json> = response.messages().unwrap().deserialize_into().unwrap();
    let spoken =
        sent.iter().filter(|message| message["role"] != "system").map(|message| message["content"].as_str().unwrap());
    assert!(spoken.eq(&theirs), "hognose and Node disagree");

    let mut least = [f64::MAX; 3];
    for _ in 0..8 {
        let [response, messages] = race(ours).map(|nanoseconds| nanoseconds / 1000.0);
        let node = (0..15).map(|_| ask("").parse().unwrap()).fold(f64::MAX, f64::min);
        least = [least[0].min(response), least[1].min(messages), least[2].min(node)];
    }
    drop(input);
    node.wait().unwrap();
    least
}

fn main() {
    let (engine, author) = (Engine::new(), &mut Author(1));
    let file = preset(author).to_string();
    let preset = Preset::read(file.as_bytes()).unwrap();
    let [short, long] = [200, 2000].map(|count| history(author, count));
    let respond = |chat: &Chat| engine.respond(&Request::prompt(black_box(&preset), black_box(chat)));
    let history_bytes: usize = short.as_array().unwrap().iter().map(|it| it["content"].as_str().unwrap().len()).sum();
    let prompt_bytes = respond(&chat(200, &short, USUAL)).messages().unwrap().to_string().len();
    let [preset_bytes, history_bytes, prompt_bytes] =
        [file.len(), history_bytes, prompt_bytes].map(|bytes| bytes / 1000);
    println!(
        "A preset of {preset_bytes} KB, 200 lore entries and 200 messages of {history_bytes} KB make a prompt of {prompt_bytes} KB.\n"
    );

    println!("| Scripts | The response (µs) | With `messages()` (µs) | Node, the scripts alone (µs) | Against Node |");
    println!("|---|---:|---:|---:|---:|");
    for (name, scripts) in [("Usual", USUAL), ("Others", OTHERS)] {
        let chat = chat(200, &short, scripts);
        let ours: [&dyn Fn(); 2] =
            [&|| drop(black_box(respond(&chat))), &|| drop(black_box(respond(&chat).messages()))];
        let [response, messages, node] = beside_node(&short, scripts, &respond(&chat), ours);
        println!(
            "| {name} | {response:.0} | {messages:.0} | {node:.0} | {:.2}x and {:.2}x |",
            response / node,
            messages / node
        );
    }

    let chats = [chat(200, &short, USUAL), chat(2000, &short, USUAL), chat(200, &long, USUAL)];
    let runs = chats.each_ref().map(|chat| move || drop(black_box(respond(chat).messages().unwrap())));
    let [usual, entries, messages] = race([&runs[0], &runs[1], &runs[2]]);
    println!(
        "\nTen times the entries take {:.1} times as long, and ten times the messages {:.1}.",
        entries / usual,
        messages / usual
    );
    further_turns(&engine, &preset, [&short, &long]);
    growth_of_lore(&engine);
}

/// Each turn brings a message and a reply that have never been counted. The context holds the preset and half the shorter chat.
fn further_turns(engine: &Engine, preset: &Preset, histories: [&Json; 2]) {
    let uncounted = chat(200, histories[0], USUAL).set("budget", false).unwrap();
    let started = Instant::now();
    let explained = engine.respond(&Request::prompt(preset, &uncounted).options(Options::new().explain(true)));
    println!("\nLoading the tokenizer and counting all of it for the first time takes {:.0?}.", started.elapsed());
    let tokens = explained.explanation().unwrap().get("tokens").unwrap().as_i64().unwrap();
    let [without_budget] = race([&|| drop(black_box(engine.respond(&Request::prompt(preset, &uncounted))))]);
    println!("Without a budget, the prompt of {tokens} tokens takes {:.0} µs.\n", without_budget / 1000.0);
    println!("| Messages | Cut | A further turn (µs) | With `Chat::next` (µs) | Against no budget |");
    println!("|--:|--:|--:|--:|--:|");
    let author = &mut Author(3);
    for history in histories {
        let mut chat = chat(200, history, USUAL).set("openai_max_context", tokens - 10_000).unwrap();
        let (mut times, mut cut) = (Vec::new(), 0);
        for _ in 0..21 {
            let (input, reply) = (author.message(true), author.message(false));
            let started = Instant::now();
            chat = chat.input(&input);
            let response = engine.respond(&Request::prompt(preset, &chat));
            let built = started.elapsed();
            chat = chat.next(engine, preset, &response, reply.as_str()).unwrap();
            times.push([built, started.elapsed()].map(|time| time.as_secs_f64() * 1e6));
            cut = response.cut().unwrap().messages;
        }
        times.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let ([turn, with_next], count) = (times[times.len() / 2], history.as_array().unwrap().len());
        println!("| {count} | {cut} | {turn:.0} | {with_next:.0} | {:.2}x |", turn * 1000.0 / without_budget);
    }
}

/// A chain in which each entry names the next, and one entry with many keys.
fn growth_of_lore(engine: &Engine) {
    let preset = Preset::read(
        br#"{"prompts": [], "prompt_order": [{"order": [{"identifier": "chatHistory", "enabled": true}]}]}"#,
    )
    .unwrap();
    let chain = |key: &str, count: usize| -> Json {
        let entry = |n: usize| json!({"key": [key.replace('#', &n.to_string())], "content": format!("It lies near Place{}x.", n + 1)});
        (0..count).map(entry).collect()
    };
    let keys = |count: usize| json!([{"key": (0..count).map(|n| format!("Place{}x", count - n - 1)).collect::<Vec<_>>(), "content": "a"}]);
    println!("\n| Ten times the | Takes |\n|---|--:|");
    for (name, books) in [
        ("Rounds, with plain keys", [400, 4000].map(|count| chain("Place#x", count))),
        ("Rounds, with pattern keys", [400, 4000].map(|count| chain(r"/\bplace#x\b/i", count))),
        ("Keys", [8000, 80_000].map(keys)),
    ] {
        let runs = books.map(|entries| {
            let lorebook = Lorebook::read(json!({"entries": entries}).to_string().as_bytes()).unwrap();
            let chat = Chat::new().lorebook(&lorebook).input("Place0x").set("openai_max_context", 2_000_000).unwrap();
            let request = Request::prompt(&preset, &chat);
            move || assert!(black_box(engine.respond(&request)).error().is_none())
        });
        let [few, many] = race([&runs[0], &runs[1]]);
        println!("| {name} | {:.1}x, from {:.0} µs |", many / few, few / 1000.0);
    }
}
