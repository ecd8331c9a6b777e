//! A whole prompt through the npm package, beside the crate: `cargo bench --bench javascript`, after `npm pack` in `js/`.

mod race;
mod story;

use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use hognose::{Engine, Preset, Request};
use race::race;
use serde_json::Value as Json;
use story::{Author, OTHERS, USUAL, chat_of, chat_parts, history, preset};

fn example(name: &str) -> Json {
    serde_json::from_slice(&std::fs::read(format!("{}/examples/{name}.json", env!("CARGO_MANIFEST_DIR"))).unwrap())
        .unwrap()
}

/// Checks that both give the same response. Then they take turns, and it gives the least microseconds of the crate's messages,
/// of its whole response, and of the package's.
fn beside_node(preset: &Json, mut parts: Json) -> [f64; 3] {
    let engine = Engine::builder().seed(1).clock("2026-01-02T03:04:05Z".parse().unwrap()).build();
    let chat = chat_of(&parts);
    parts["preset"] = preset.clone();
    let preset = Preset::read(preset.to_string().as_bytes()).unwrap();
    let respond = || engine.respond(&Request::prompt(black_box(&preset), black_box(&chat)));

    let mut command = Command::new("node");
    command
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/js/benches/prompt.js"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut node = command.spawn().expect("this benchmark needs node");
    let mut input = node.stdin.take().unwrap();
    let mut output = BufReader::new(node.stdout.take().unwrap()).lines();
    let mut ask = |line: &str| writeln!(input, "{line}").map(|()| output.next().unwrap().unwrap()).unwrap();
    let parsed = |json: String| serde_json::from_str::<Json>(&json).unwrap();
    assert!(parsed(ask(&parts.to_string())) == parsed(respond().to_json()), "the crate and the package disagree");

    let mut least = [f64::MAX; 3];
    for _ in 0..16 {
        let [messages, whole] =
            race([&|| drop(black_box(respond().messages())), &|| drop(black_box(respond().to_value()))]);
        let in_node = (0..6).map(|_| ask("").parse().unwrap()).fold(f64::MAX, f64::min);
        least = [least[0].min(messages / 1000.0), least[1].min(whole / 1000.0), least[2].min(in_node)];
    }
    drop(input);
    node.wait().unwrap();
    least
}

fn main() {
    let author = &mut Author(1);
    let large = preset(author);
    let history = history(author, 200);
    let mut of_examples = chat_parts(0, &example("history"), USUAL);
    for (part, file) in [("card", "card"), ("lorebook", "lorebook"), ("scripts", "regex")] {
        of_examples[part] = example(file);
    }
    println!(
        "| Prompt | The crate's `messages()` (µs) | Its whole response (µs) | The package (µs) | Against those |\n|---|--:|--:|--:|--:|"
    );
    for (name, preset, parts) in [
        ("A preset of 1.6 MB, with the usual scripts", &large, chat_parts(200, &history, USUAL)),
        ("The same, with the other scripts", &large, chat_parts(200, &history, OTHERS)),
        (
            "The example preset, with that lore and those 200 messages",
            &example("preset"),
            chat_parts(200, &history, USUAL),
        ),
        ("The example files", &example("preset"), of_examples),
    ] {
        let [messages, whole, in_node] = beside_node(preset, parts);
        let ratios = format!("{:.2}x and {:.2}x", in_node / messages, in_node / whole);
        println!("| {name} | {messages:.0} | {whole:.0} | {in_node:.0} | {ratios} |");
    }
}
