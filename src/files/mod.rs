//! The files that people have: SillyTavern's presets and character cards, and templates in any usual encoding.

mod card;
mod decode;
mod fields;
mod png;
mod preset;

pub use card::Card;
pub(crate) use card::CardField;
pub use decode::decode;
pub use preset::Preset;
pub(crate) use preset::Prompt;

use crate::data::Value;
use crate::error::{Result, fail};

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
    /// A character card, as JSON or in a PNG.
    Card(Card),
    /// Any other text, as [`decode`] gives it.
    Template(String),
}

impl File {
    /// Recognises a file by its content.
    ///
    /// # Errors
    /// A `RequestError` that names the cause, if it is not text or a card's PNG, is cut short, or starts as a preset
    /// or a card and is not one.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        if bytes.starts_with(png::SIGNATURE) {
            return Card::read(bytes).map(Self::Card);
        }
        let text = text_of(bytes)?;
        // A template can start with a brace too, but hardly with a brace and a quote.
        if !text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"')) {
            return Ok(Self::Template(text));
        }
        const KEYS: [&str; 5] =
            ["\"prompts\"", "\"prompt_order\"", "\"first_mes\"", "\"mes_example\"", "\"chara_card_v"];
        match Value::from_json(&text) {
            Ok(json) if Preset::is_meant(&json) => Preset::from_value(&json).map(Self::Preset),
            Ok(json) if Card::is_meant(&json) => Card::from_value(&json).map(Self::Card),
            Err(error) if error.message().contains("cut short") || KEYS.iter().any(|key| text.contains(key)) => {
                Err(error)
            }
            _ => Ok(Self::Template(text)),
        }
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
            fail!(Request, "it is a JPEG or WebP image, and only a PNG can hold a card")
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
