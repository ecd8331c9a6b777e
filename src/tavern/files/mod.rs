//! The files that people have: SillyTavern's presets, cards, lorebooks, regex scripts and chats, and templates in any
//! usual encoding. They are only parsed here.

mod card;
mod chat_file;
mod chat_line;
mod decode;
mod entry;
mod fields;
mod foreign;
mod key_hints;
mod lorebook;
mod models;
mod packed;
mod preset;
mod prompt;
mod scripts;
mod switches;
mod timed_lore;
mod turn_type;
mod typed;

pub use card::Card;
pub(crate) use card::{CardField, greeting_name};
pub(crate) use chat_file::{CHAT_SETTINGS, ChatFile, ChatMetadata};
pub(crate) use chat_line::ChatLine;
pub use decode::decode;
pub(crate) use entry::{Activation, Entry, Logic, LoreKey, Position, key_as_pattern};
pub(crate) use fields::as_number;
pub(crate) use key_hints::stays_in_one_piece;
pub(crate) use lorebook::Book;
pub use lorebook::Lorebook;
pub use preset::Preset;
pub(crate) use preset::{Format, NamesBehavior, PostProcessing, Strictness};
pub(crate) use prompt::{BuiltIn, Depth, Prompt};
pub use scripts::RegexScripts;
pub(crate) use scripts::{Insert, Placement, Script, Substitution, Timing, pattern_and_flags};
pub(crate) use timed_lore::{Record, Records, TimedLore};
pub use turn_type::TurnType;
pub(crate) use typed::{Role, Typed};

use crate::base::error::{Error, Result, error, fail};
use crate::data::Value;

/// What a file holds, as its content shows.
///
/// ```
/// use hognose::{Chat, Engine, File, Request};
///
/// let file = File::read(br#"{"name": "Ilse", "first_mes": "Mind the stairs, <user>."}"#)?;
/// let response = Engine::new().respond(&Request::file(&file).chat(&Chat::new().user("Mara")));
/// assert_eq!(response.messages().unwrap().to_string(), r#"[{"role":"assistant","content":"Mind the stairs, Mara."}]"#);
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum File {
    /// A preset, or an exported prompt list.
    Preset(Preset),
    /// A character card, as JSON, in a PNG or in a `.charx` archive.
    Card(Card),
    /// Any other text, as [`decode`] gives it.
    Template(String),
    /// A lorebook.
    Lorebook(Lorebook),
    /// One regex script, or a list of them.
    RegexScripts(RegexScripts),
}

impl File {
    /// Recognises a file by its content.
    ///
    /// # Errors
    /// A `RequestError` that names the cause, if it is not text or a card's PNG, is cut short, or starts as a preset
    /// or a card and is not one.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        if bytes.starts_with(packed::PNG) || packed::archive_in(bytes).is_some() {
            return Card::read(bytes).map(Self::Card);
        }
        let text = text_of(bytes)?;
        let start = text.trim_start();
        // A template can start with a brace too, but hardly with a brace and a quote.
        let starts_as_json = start.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'));
        let may_be_json = start.starts_with(['{', '[']) && !start.starts_with("{{")
            || start.starts_with("//")
            || start.starts_with("/*");
        if let Some(what) = fenced_json(start).as_ref().and_then(what_it_is) {
            fail!(Request, "{what}, inside a Markdown fence; take away the lines of backticks");
        } else if let Some(what) = foreign::unread_text(&text) {
            fail!(Request, "{what}");
        } else if !may_be_json {
            return Ok(Self::Template(text));
        }
        match Value::from_json(&text) {
            Ok(json) if Preset::is_meant(&json) => Preset::from_value(&json).map(Self::Preset),
            Ok(json) if Card::is_meant(&json) => Card::from_value(&json).map(Self::Card),
            Ok(json) if Lorebook::is_meant(&json) => Lorebook::from_value(&json).map(Self::Lorebook),
            Ok(json) if RegexScripts::is_meant(&json) => RegexScripts::from_value(&json).map(Self::RegexScripts),
            Ok(json) if let Some(what) = what_it_is(&json) => fail!(Request, "{what}"),
            Err(error) if starts_as_json && error.message().contains("cut short") || has_a_telling_key(&text) => {
                Err(with_likely_slip(error, &text))
            }
            _ => Ok(Self::Template(text)),
        }
    }
}

/// The JSON of a text that is nothing but one fenced block, as when it was copied from a chat.
fn fenced_json(text: &str) -> Option<Value> {
    let (_language, block) = text.trim_end().strip_prefix("```")?.strip_suffix("```")?.split_once('\n')?;
    Value::from_json(block).ok()
}

/// Whether a text has a key, in any quotes or none, that only SillyTavern's files have.
fn has_a_telling_key(text: &str) -> bool {
    let is_key = |name: &&str| {
        let mut places = text.match_indices(*name).map(|(at, _)| (&text[..at], &text[at + name.len()..]));
        places.any(|(before, after)| {
            let is_quoted = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
            is_quoted || name.contains('_') && after.starts_with(':') && before.ends_with(char::is_whitespace)
        })
    };
    [
        "prompts",
        "prompt_order",
        "first_mes",
        "mes_example",
        "chara_card_v2",
        "chara_card_v3",
        "keysecondary",
        "findRegex",
    ]
    .iter()
    .any(is_key)
}

/// Adds to an error in JSON what the text before its first key shows.
fn with_likely_slip(error: Error, text: &str) -> Error {
    let first = text.trim_start_matches(|c: char| c.is_whitespace() || c == '{' || c == '[');
    let slip = match first.as_bytes() {
        [b'/', b'/' | b'*', ..] => "JSON has no comments",
        [b'\'', ..] => "JSON has double quotes, and not single ones",
        _ => return error,
    };
    error!(Request, "{}; {slip}", error.message())
}

/// For a message about a file that was given in place of another kind.
fn what_it_is(json: &Value) -> Option<&'static str> {
    match json {
        _ if Preset::is_meant(json) => Some("it is a preset"),
        _ if let Some(what) = foreign::unread_json(json) => Some(what),
        _ if Card::is_meant(json) => Some("it is a character card"),
        _ if Lorebook::is_meant(json) => Some("it is a lorebook"),
        _ if RegexScripts::is_meant(json) => Some("it holds regex scripts"),
        _ => {
            let first = json.items()?.next().filter(|first| first.entries().is_some())?;
            what_it_is(&first).map(|_| "it is a list around one of SillyTavern's files; take away the outer [ and ]")
        }
    }
}

/// The JSON in a file that must hold some.
fn json(bytes: &[u8]) -> Result<Value> {
    match text_of(bytes)? {
        text if text.trim().is_empty() => fail!(Request, "expected JSON, but it is empty"),
        text if let Some(what) = foreign::unread_text(&text) => fail!(Request, "{what}"),
        text => Value::from_json(&text).map_err(|error| with_likely_slip(error, &text)),
    }
}

/// The text of what may be a preset or a card. If there is none, the error says what was found in their place.
fn text_of(bytes: &[u8]) -> Result<String> {
    decode(bytes).or_else(|error| match bytes {
        [0xff, 0xd8, 0xff, ..] | [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => {
            fail!(Request, "it is a JPEG or WebP image, with no .charx archive behind it, so it holds no card")
        }
        _ if ends_inside_json(bytes) => fail!(Request, "it is cut short, in the middle of a character"),
        _ => Err(error),
    })
}

fn ends_inside_json(bytes: &[u8]) -> bool {
    let ends_inside_character = str::from_utf8(bytes).is_err_and(|error| error.error_len().is_none());
    let text = String::from_utf8_lossy(bytes);
    let rest = text.trim_start_matches(['\u{feff}', ' ', '\r', '\n']).strip_prefix('{');
    ends_inside_character && rest.is_some_and(|rest| rest.trim_start().starts_with('"'))
}
