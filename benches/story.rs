//! A generated preset, card, lorebook, scripts and history, for the benchmarks of a whole prompt.

use hognose::{Card, Chat, Lorebook, RegexScripts, Value};
use serde_json::{Value as Json, json};

/// The pattern, the replacement, the placement and the `minDepth` of each script.
pub type Scripts = [(&'static str, &'static str, &'static [u8], usize); 10];

pub const USUAL: Scripts = [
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
pub const OTHERS: Scripts = [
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
pub struct Author(pub u64);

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

    pub fn message(&mut self, is_user: bool) -> String {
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
pub fn preset(author: &mut Author) -> Json {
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
    json!({"prompts": prompts, "prompt_order": [{"order": order}], "squash_system_messages": true})
}

/// One entry in twenty is constant and names the next, which names the one after it. One in ten has a pattern for a key.
fn lorebook(author: &mut Author, count: usize) -> Json {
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
    json!({"entries": entries})
}

pub fn history(author: &mut Author, count: usize) -> Json {
    let message = |n: usize| json!({"role": if n % 2 == 1 { "user" } else { "assistant" }, "content": author.message(n % 2 == 1)});
    (0..count).map(message).collect()
}

pub fn scripts_json(scripts: Scripts) -> Json {
    let script = |(find, replace, placement, depth)| json!({"findRegex": find, "replaceString": replace, "placement": placement, "minDepth": depth, "promptOnly": true});
    scripts.into_iter().map(script).collect()
}

/// The JSON of each part of a chat.
pub fn chat_parts(entries: usize, history: &Json, scripts: Scripts) -> Json {
    let author = &mut Author(7);
    let card = json!({"name": "Ilse", "description": author.prose(3000) + "{{char}}", "mes_example": "<START>\n{{user}}: Hi.\n{{char}}: Ho."});
    json!({"card": card, "lorebook": lorebook(author, entries), "scripts": scripts_json(scripts), "history": history})
}

pub fn chat_of(parts: &Json) -> Chat {
    let part = |name: &str| Value::from_serialize(&parts[name]).unwrap();
    Chat::new()
        .set("openai_max_context", 2_000_000)
        .unwrap()
        .user("Mara")
        .card(&Card::from_value(&part("card")).unwrap())
        .regex_scripts(&RegexScripts::from_value(&part("scripts")).unwrap())
        .lorebook(&Lorebook::from_value(&part("lorebook")).unwrap())
        .history(&part("history"))
        .unwrap()
}
