//! A whole prompt from a generated preset, lorebook, scripts and history, beside Node on the scripts alone:
//! `cargo bench --bench prompt`. It needs `node`.

mod race;

use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use hognose::{Card, Chat, Engine, Lorebook, Options, Preset, RegexScripts, Request, Response, Value};
use race::race;
use serde_json::{Value as Json, json};

/// The pattern, the replacement, the placement and the `minDepth` of each script.
type Scripts = [(&'static str, &'static str, &'static [u8], usize); 10];

const USUAL: Scripts = [
    (r"/<think>[\s\S]*?<\/think>\s*/gi", "", &[2], 0),
    (r"/<status>[\s\S]*?<\/status>/g", "", &[2], 2),
    (r"/<!--[\s\S]*?-->/g", "", &[1, 2], 1),
    (r"/<(?!\/?(?:status|font)\b)[^>]+>/g", "", &[1, 2], 3),
    (r"/\[OOC:.*?\]/gi", "", &[1], 1),
    (r"/[“”]/g", "\"", &[1, 2], 0),
    (r"/\.{3}/g", "…", &[1, 2], 0),
    (r"/\*\*(.+?)\*\*/g", "$1", &[2], 0),
    (r"/ ?— ?(?=[a-z])/g", ", ", &[2], 0),
    (r"/\n{3,}/g", "\n\n", &[1, 2], 0),
];

/// Scripts of the same kinds, which the matcher was not tuned on.
const OTHERS: Scripts = [
    (r"/^[\s\S]*?<\/think>/", "", &[2], 0),
    (r"/\s*<status>(.*?)<\/status>/gs", " ($1)", &[2], 1),
    (r"/\b(suddenly|somehow|perhaps|a little)\b,? ?/gi", "", &[2], 0),
    (r"/(?<![\w*])\*([^*\n]+)\*(?!\*)/g", "_$1_", &[1, 2], 2),
    (r"/^\[OOC:[^\]]*\]$/gm", "", &[1], 0),
    (r"/(HP|Mood): (\w+)/g", "$1=$2", &[2], 0),
    (r"/[ \t]+$/gm", "", &[1, 2], 0),
    (r"/“(.*?)”/g", "<q>$1</q>", &[1, 2], 5),
    (r"/<!--.*?(?=-->|$)/g", "<!--", &[2], 0),
    (r"/^([\s\S]{0,400})[\s\S]*$/", "$1", &[1, 2], 150),
];

const WORDS: &str = "the a and of to in she he it was that with her his at on for but not from tide lamp stair gull rope salt \
    window harbour morning weather suddenly quietly perhaps watched carried answered turned against beneath toward little";

/// Seeded prose.
struct Author(u64);

impl Author {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn sentence(&mut self) -> String {
        let all: Vec<_> = WORDS.split(' ').collect();
        let words = (0..6 + self.below(9)).map(|_| all[self.below(all.len())]).collect::<Vec<_>>().join(" ");
        words[..1].to_uppercase() + &words[1..]
    }

    fn prose(&mut self, bytes: usize) -> String {
        let mut text = String::new();
        while text.len() < bytes {
            text += &(self.sentence() + ". ");
        }
        text
    }

    fn message(&mut self, is_user: bool) -> String {
        let mut text = if is_user { String::new() } else { format!("<think>\n{}\n</think>\n", self.prose(150)) };
        while text.len() < if is_user { 260 } else { 830 } {
            let sentence = self.sentence();
            text += &match self.below(20) {
                0..4 => format!("“{sentence}.” "),
                4 | 5 => format!("*{sentence}.* "),
                6 => format!("**{sentence}** "),
                7 => format!("{sentence}... "),
                8 => format!("{sentence} — or not.\n\n"),
                9 if is_user => format!("\n[OOC: {sentence}]\n"),
                9 => format!("<i>{sentence}</i><!-- aside -->\n\n\n"),
                _ => format!("{sentence}. "),
            };
        }
        if is_user { text } else { text + "\n<status>HP: 12\nMood: wary 🔥</status>" }
    }
}

/// 400 prompts of 4 KB, all switched on. A quarter set variables, half print them among prose, and the rest are prose.
fn preset(author: &mut Author) -> (Preset, usize) {
    let mut prompts = Vec::new();
    for n in 0..400 {
        let pieces = (0..4).map(|piece| match n / 100 {
            0 => format!("{{{{setvar::option_{}::{}}}}}{{{{trim}}}}\n", 4 * n + piece, author.prose(900)),
            1 | 2 if piece == 0 => {
                format!("{{{{// A note.}}}}{}{{{{getvar::option_{}}}}}\n", author.prose(900), n % 400)
            }
            1 | 2 => format!("<rule>{} {{{{user}}}} and {{{{char}}}}.</rule>\n", author.prose(900)),
            _ => author.prose(950),
        });
        let mut prompt =
            json!({"identifier": n, "content": pieces.collect::<String>(), "role": "system", "system_prompt": false});
        if n % 40 == 39 {
            (prompt["injection_position"], prompt["injection_depth"]) = (json!(1), json!(n / 80));
        }
        prompts.push(prompt);
    }
    for marker in ["worldInfoBefore", "charDescription", "worldInfoAfter", "dialogueExamples", "chatHistory"] {
        prompts.push(json!({"identifier": marker}));
    }
    let order: Vec<_> =
        prompts.iter().map(|prompt| json!({"identifier": prompt["identifier"], "enabled": true})).collect();
    let file =
        json!({"prompts": prompts, "prompt_order": [{"order": order}], "squash_system_messages": true}).to_string();
    (Preset::read(file.as_bytes()).unwrap(), file.len())
}

/// One entry in twenty is constant and names the next, which names the one after it. One in ten has a pattern for a key.
fn lorebook(author: &mut Author, count: usize) -> Lorebook {
    let entry = |n: usize| {
        let mention = if n % 20 < 2 { format!("It lies near Place{}.", n + 1) } else { String::new() };
        let second = if n % 10 == 5 { format!("/\\bhouse of name{n}s?\\b/i") } else { format!("old name{n}") };
        let keys = [format!("Place{n}"), second, format!("Person{n}")];
        let (content, position) = (author.prose(400) + &mention, [0, 1, 4][n % 3]);
        (
            n.to_string(),
            json!({"uid": n, "key": keys, "constant": n.is_multiple_of(20), "content": content, "order": n % 7, "position": position}),
        )
    };
    let entries: serde_json::Map<_, _> = (0..count).map(entry).collect();
    Lorebook::read(json!({"entries": entries}).to_string().as_bytes()).unwrap()
}

fn history(author: &mut Author, count: usize) -> Json {
    let message = |n: usize| json!({"role": if n % 2 == 1 { "user" } else { "assistant" }, "content": author.message(n % 2 == 1)});
    (0..count).map(message).collect()
}

fn scripts_json(scripts: Scripts) -> Json {
    let script = |(find, replace, placement, depth)| json!({"findRegex": find, "replaceString": replace, "placement": placement, "minDepth": depth, "promptOnly": true});
    scripts.into_iter().map(script).collect()
}

fn chat(entries: usize, history: &Json, scripts: Scripts) -> Chat {
    let author = &mut Author(7);
    let card = json!({"name": "Ilse", "description": author.prose(3000) + "{{char}}", "mes_example": "<START>\n{{user}}: Hi.\n{{char}}: Ho."});
    let chat = Chat::new()
        .set("openai_max_context", 2_000_000)
        .unwrap()
        .user("Mara")
        .card(&Card::read(card.to_string().as_bytes()).unwrap());
    let chat = chat.regex_scripts(&RegexScripts::read(scripts_json(scripts).to_string().as_bytes()).unwrap());
    chat.lorebook(&lorebook(author, entries)).history(&Value::from_serialize(history).unwrap()).unwrap()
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
    let ((preset, preset_bytes), short, long) = (preset(author), history(author, 200), history(author, 2000));
    let respond = |chat: &Chat| engine.respond(&Request::prompt(black_box(&preset), black_box(chat)));
    let history_bytes: usize = short.as_array().unwrap().iter().map(|it| it["content"].as_str().unwrap().len()).sum();
    let prompt_bytes = respond(&chat(200, &short, USUAL)).messages().unwrap().to_string().len();
    let [preset_bytes, history_bytes, prompt_bytes] =
        [preset_bytes, history_bytes, prompt_bytes].map(|bytes| bytes / 1000);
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
