//! The files that people have: SillyTavern's presets, cards, lorebooks, regex scripts and chats, and templates in any
//! usual encoding. They are only parsed here.

mod card;
mod chat_file;
mod decode;
mod entry;
mod fields;
mod lorebook;
mod packed;
mod preset;
mod prompt;
mod scripts;
mod switches;
mod typed;

pub use card::Card;
pub(crate) use card::{CardField, greeting_name};
pub(crate) use chat_file::{ChatFile, ChatLine, ChatMetadata};
pub use decode::decode;
pub(crate) use entry::{Activation, Entry, Logic, LoreKey, Position, key_as_pattern};
pub(crate) use fields::as_number;
pub(crate) use lorebook::Book;
pub use lorebook::Lorebook;
pub use preset::Preset;
pub(crate) use preset::{Format, NamesBehavior};
pub(crate) use prompt::{BuiltIn, Depth, Prompt};
pub use scripts::RegexScripts;
pub(crate) use scripts::{Insert, Placement, Script, Substitution, Timing, pattern_and_flags};
pub(crate) use typed::{Role, Typed};

use crate::data::Value;
use crate::error::{Error, Result, fail};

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
        // A template can start with a brace too, but hardly with a brace and a quote.
        let start = text.trim_start();
        let first_object = start.strip_prefix('[').map_or(start, str::trim_start);
        if !first_object.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"')) {
            return Ok(Self::Template(text));
        }
        const KEYS: [&str; 7] = [
            "\"prompts\"",
            "\"prompt_order\"",
            "\"first_mes\"",
            "\"mes_example\"",
            "\"chara_card_v",
            "\"keysecondary\"",
            "\"findRegex\"",
        ];
        let is_cut_short = |error: &Error| start.starts_with('{') && error.message().contains("cut short");
        match Value::from_json(&text) {
            Ok(json) if Preset::is_meant(&json) => Preset::from_value(&json).map(Self::Preset),
            Ok(json) if Card::is_meant(&json) => Card::from_value(&json).map(Self::Card),
            Ok(json) if Lorebook::is_meant(&json) => Lorebook::from_value(&json).map(Self::Lorebook),
            Ok(json) if RegexScripts::is_meant(&json) => RegexScripts::from_value(&json).map(Self::RegexScripts),
            Err(error) if is_cut_short(&error) || KEYS.iter().any(|key| text.contains(key)) => Err(error),
            _ => Ok(Self::Template(text)),
        }
    }
}

/// For a message about a file that was given in place of another kind.
fn what_it_is(json: &Value) -> Option<&'static str> {
    match json {
        _ if Preset::is_meant(json) => Some("it is a preset"),
        _ if Card::is_meant(json) => Some("it is a character card"),
        _ if Lorebook::is_meant(json) => Some("it is a lorebook"),
        _ if RegexScripts::is_meant(json) => Some("it holds regex scripts"),
        _ => None,
    }
}

/// The JSON in a file that must hold some.
fn json(bytes: &[u8]) -> Result<Value> {
    match text_of(bytes)? {
        text if text.trim().is_empty() => fail!(Request, "expected JSON, but it is empty"),
        text => Value::from_json(&text),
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
    ends_inside_character
        && String::from_utf8_lossy(bytes).trim_start_matches(['\u{feff}', ' ', '\r', '\n']).starts_with('{')
}
