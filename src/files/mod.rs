//! The files that people have: SillyTavern's presets and character cards, and templates in any usual encoding.

mod card;
mod chat;
mod decode;
mod fields;
mod png;
mod preset;
mod prompt;

pub use card::Card;
pub use chat::Chat;
pub use decode::decode;
pub use preset::Preset;
pub(crate) use prompt::{Layout, to_value};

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
        let text = decode(bytes)?;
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
    match decode(bytes)? {
        text if text.trim().is_empty() => fail!(Request, "expected JSON, but it is empty"),
        text => Value::from_json(&text),
    }
}
