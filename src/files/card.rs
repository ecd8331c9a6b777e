//! Character cards.

use std::sync::Arc;

use super::{fields, png};
use crate::data::Value;
use crate::error::{Field, Quoted, Result, error, fail};
use crate::semantics::javascript::is_space;

/// A card's texts, in the order of [`FIELDS`].
#[derive(Clone, Copy)]
pub(crate) enum CardField {
    Name,
    Description,
    Personality,
    Scenario,
    Examples,
    SystemPrompt,
    Instructions,
    Greeting,
}

const FIELDS: [&str; 8] = [
    "name",
    "description",
    "personality",
    "scenario",
    "mes_example",
    "system_prompt",
    "post_history_instructions",
    "first_mes",
];
const FIRST_GREETING: usize = CardField::Greeting as usize;

/// A character card: V1, V2 or V3, as JSON or in a PNG. A clone is cheap.
///
/// ```
/// let card = hognose::Card::read(br#"{"spec": "chara_card_v2", "data": {"name": "Ilse", "first_mes": " Hi. "}}"#)?;
/// assert_eq!((card.name(), card.greetings().next()), ("Ilse", Some("Hi.")));
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Card {
    /// Those of `FIELDS`, and then the alternate greetings.
    fields: Arc<[Arc<Field>]>,
    unapplied: Vec<&'static str>,
}

impl Card {
    /// Reads a card's file.
    ///
    /// # Errors
    /// A `RequestError` that names the cause, if it is cut short or is not a card.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        if !bytes.starts_with(png::SIGNATURE) {
            return Self::from_value(&super::json(bytes)?);
        }
        super::json(&png::card(bytes)?)
            .and_then(|json| Self::from_value(&json))
            .map_err(|error| error!(Request, "the card in the PNG: {}", error.message()))
    }

    pub(super) fn is_meant(json: &Value) -> bool {
        let has = |name: &str| json.get(name).is_some();
        fields::text(json, "spec").is_ok_and(|spec| spec.starts_with("chara_card"))
            || has("first_mes")
            || has("name") && ["mes_example", "personality", "scenario"].into_iter().any(has)
    }

    pub(super) fn from_value(json: &Value) -> Result<Self> {
        let data = match fields::text(json, "spec")?.as_str() {
            "" => json.clone(),
            "chara_card_v2" | "chara_card_v3" => json
                .get("data")
                .filter(|data| data.entries().is_some())
                .ok_or_else(|| error!(Request, "the card has no 'data' object"))?,
            spec => fail!(Request, "the card's 'spec' is {}, and not chara_card_v2 or chara_card_v3", Quoted(spec)),
        };
        let holder = |name| if fields::field(&data, name).is_some() { &data } else { json };
        if fields::field(holder("name"), "name").is_none() {
            let found = if super::Preset::is_meant(json) { "it is a preset" } else { "it has no 'name'" };
            fail!(Request, "not a character card: {found}");
        }
        let field =
            |name, text: &str| Arc::new(Field { name, text: text.replace('\r', "").trim_matches(is_space).into() });
        let mut texts = Vec::new();
        for name in FIELDS {
            texts.push(field(name.into(), &fields::text(holder(name), name)?));
        }
        for (at, greeting) in fields::list(holder("alternate_greetings"), "alternate_greetings")?.iter().enumerate() {
            let text =
                greeting.as_str().ok_or_else(|| error!(Request, "'alternate_greetings' must be a list of strings"))?;
            texts.push(field(format!("alternate_greetings[{at}]"), text));
        }
        let extras = [
            ("character_book.entries", "world info (character_book)"),
            ("extensions.regex_scripts", "regex scripts"),
            ("extensions.depth_prompt.prompt", "the character's note (depth_prompt)"),
        ];
        let unapplied = extras.into_iter().filter(|(path, _)| fields::holds(&data, path) || fields::holds(json, path));
        Ok(Self { fields: texts.into(), unapplied: unapplied.map(|(_, what)| what).collect() })
    }

    /// The character's name.
    pub fn name(&self) -> &str {
        self.fields.first().map_or("", |field| &field.text)
    }

    /// The greeting, and then the alternate ones, with their macros as typed.
    pub fn greetings(&self) -> impl ExactSizeIterator<Item = &str> {
        self.fields[FIRST_GREETING..].iter().map(|field| &*field.text)
    }

    /// What the card holds that SillyTavern would apply and hognose does not, in words.
    pub fn unapplied(&self) -> &[&str] {
        &self.unapplied
    }

    pub(crate) fn fields(&self) -> &[Arc<Field>] {
        &self.fields
    }

    pub(crate) fn text(&self, field: CardField) -> &Arc<str> {
        &self.fields[field as usize].text
    }

    pub(crate) fn greeting(&self, number: usize) -> Result<&Arc<Field>> {
        let last = self.greetings().len() - 1;
        self.fields[FIRST_GREETING..]
            .get(number)
            .ok_or_else(|| error!(Request, "the card has no greeting {number}; its last is {last}"))
    }
}
