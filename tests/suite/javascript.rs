//! JavaScript's patterns, against the `regress` crate.

use hognose::{Chat, Engine, Preset, RegexScripts, Request, Value};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

const PATTERN: &str = r"a¦a¦b¦b¦A¦é¦É¦🔥¦ ¦<¦.¦.¦\w¦\W¦\d¦\s¦\S¦\n¦[ab]¦[^a]¦[^]¦[\s\S]¦[a-zé]¦[🔥b]¦\x41¦\u00e9¦^¦$¦\b¦\B¦|¦|¦*¦*¦+¦?¦*?¦+?¦??¦{2}¦{1,2}¦{0,2}?¦(¦(¦(?:¦(?=¦(?!¦(?<=¦(?<!¦)¦)¦)¦)¦(a)¦(a|b)¦(.)¦(a*)¦(?<=a+)¦(?=b|$)¦\1¦\2";
const TEXT: &str = "a¦a¦a¦b¦b¦A¦B¦é¦É¦🔥¦😀¦ ¦\n¦\u{2028}¦1¦<";

fn soup(pieces: &'static str, most: usize) -> impl Strategy<Value = String> {
    vec(select(pieces.split('¦').collect::<Vec<_>>()), 1..most).prop_map(|pieces| pieces.concat())
}

fn replaced(find: &str, replacement: &str, text: &str) -> String {
    static ENGINE: std::sync::LazyLock<Engine> = std::sync::LazyLock::new(Engine::new);
    let preset =
        br#"{"prompts": [], "prompt_order": [{"identifier": "chatHistory", "enabled": true}], "new_chat_prompt": ""}"#;
    let script = json!({"findRegex": find, "replaceString": replacement, "placement": [1], "promptOnly": true});
    let chat = Chat::new().regex_scripts(&RegexScripts::from_value(&script.into()).unwrap());
    let chat = chat.history(&Value::from(json!([{"role": "user", "content": text}]))).unwrap();
    let messages = ENGINE.respond(&Request::prompt(&Preset::read(preset).unwrap(), &chat)).messages().unwrap();
    let mut contents =
        messages.items().unwrap().map(|message| message.get("content").unwrap().as_str().unwrap().to_owned());
    contents.next().unwrap_or_default()
}

/// What `[$0|$1|$2]` makes of each match. Half a surrogate pair goes with the half that follows it.
fn expected(pattern: &str, flags: &str, text: &str) -> String {
    let Ok(regex) = regress::Regex::with_flags(pattern, flags) else { return text.into() };
    let units: Vec<_> = text.encode_utf16().collect();
    let whole = |at: usize| at - usize::from(units.get(at).is_some_and(|unit| (0xdc00..0xe000).contains(unit)));
    let part =
        |range: std::ops::Range<usize>| String::from_utf16(&units[whole(range.start)..whole(range.end)]).unwrap();
    let matches: Vec<_> = match flags.contains('u') {
        true => regex.find_from_utf16(&units, 0).collect(),
        false => regex.find_from_ucs2(&units, 0).collect(),
    };
    let (mut out, mut done) = (String::new(), 0);
    for found in matches {
        let group = |number| {
            if number <= found.captures.len() {
                found.group(number).map(part).unwrap_or_default()
            } else {
                String::new()
            }
        };
        out += &format!("{}[{}|{}|{}]", part(done..found.start()), group(0), group(1), group(2));
        done = found.end();
    }
    out + &part(done..units.len())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn patterns_match_as_in_regress(pattern in soup(PATTERN, 7), flags in select(&["", "i", "m", "s", "u", "imsu"][..]), text in soup(TEXT, 12)) {
        // The oracle takes a character of a pattern whole, with or without the flag, and lets `\b` repeat.
        let pattern = if flags.contains('u') { pattern } else { pattern.replace('🔥', r"\ud83d") };
        let repeats_a_boundary = pattern.as_bytes().windows(3).any(|it| matches!(it, [b'\\', b'b' | b'B', b'*' | b'+' | b'?' | b'{']));
        if !repeats_a_boundary {
            prop_assert_eq!(replaced(&format!("/{pattern}/g{flags}"), "[$0|$1|$2]", &text), expected(&pattern, flags, &text));
        }
    }
}

/// The answers are Node's.
#[test]
fn the_lenient_syntax_of_browsers_is_read() {
    for (find, text, expected) in [
        (r"/a{,2}}]\q\8/", "a{,2}}]q8", "#"),
        (r"/\101\0011\cJ\c/", "A\u{1}1\n\\c", "#"),
        (r"/[\w-.]+[\b]/", "a-b.\u{8}", "#"),
        (r"/\k<a>\u12\xg/", "k<a>u12xg", "#"),
        (r"/\q/u", "q", "q"),
        (r"/{1}/", "{1}", "{1}"),
        (r"/\b+/", "a", "a"),
        (r"/🔥+/g", "🔥🔥", "##"),
        (r"/(?:🔥)+/g", "🔥🔥", "#"),
        (r"/\u{1F525}\uD83D\uDD25/u", "🔥🔥", "#"),
        (r"/k/gi", "k\u{212a}K", "#\u{212a}#"),
        (r"/k/giu", "k\u{212a}K", "###"),
        (r"/\p{Script=Han}+\P{L}/u", "a東京!", "a#"),
        (r"/\p{Han}/u", "東", "東"),
        (r"/(?<=\1(a))b/g", "ab aab", "ab aa#"),
    ] {
        assert_eq!(replaced(find, "#", text), expected, "{find}");
    }
}
