//! Character cards.

use std::sync::Arc;

use super::typed::{Role, Typed};
use super::{Lorebook, RegexScripts, fields, packed};
use crate::base::error::{Error, Quoted, Result, error, fail};
use crate::data::Value;

/// A card's texts, in the order of [`FIELDS`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CardField {
    Name,
    Description,
    Personality,
    Scenario,
    Examples,
    SystemPrompt,
    Instructions,
    CreatorNotes,
    Version,
    DepthPrompt,
}

/// The name of each text, and the one that it has in the oldest cards.
const FIELDS: [(&str, &str); 10] = [
    ("name", "char_name"),
    ("description", "char_persona"),
    ("personality", ""),
    ("scenario", "world_scenario"),
    ("mes_example", "example_dialogue"),
    ("system_prompt", ""),
    ("post_history_instructions", ""),
    ("creator_notes", "creatorcomment"),
    ("character_version", ""),
    ("depth_prompt", ""),
];

impl CardField {
    pub fn name(self) -> &'static str {
        FIELDS[self as usize].0
    }
}

/// The name of the field that holds a greeting.
pub(crate) fn greeting_name(number: usize) -> String {
    if number == 0 { "first_mes".into() } else { format!("alternate_greetings[{}]", number - 1) }
}

/// A character card: V1, V2 or V3, as JSON, in a PNG or in a `.charx` archive. A clone is cheap.
///
/// ```
/// let card = hognose::Card::read(br#"{"spec": "chara_card_v2", "data": {"name": "Ilse", "first_mes": " Hi. "}}"#)?;
/// assert_eq!((card.name(), card.greetings().next()), ("Ilse", Some("Hi.")));
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Card(Arc<Parts>);

#[derive(Debug)]
struct Parts {
    /// In the order of `FIELDS`.
    texts: Vec<Typed>,
    greetings: Vec<Greeting>,
    /// Where the depth prompt goes.
    depth: (usize, Role),
    lorebook: Option<Lorebook>,
    /// The name of that, and of the book that takes its place if it is there.
    lorebook_name: String,
    linked_lorebook: Typed,
    scripts: RegexScripts,
    /// The fields of V3 that it fills, and that do nothing.
    ignored: Vec<&'static str>,
    /// About how much it takes, beyond the JSON that it was given as.
    source_bytes: usize,
    unapplied: Vec<&'static str>,
}

#[derive(Debug)]
pub(crate) struct Greeting {
    /// As it joins a history.
    pub whole: Typed,
    pub stripped: Typed,
}

/// The fields under `data` win over flat copies.
struct Layers<'j>([&'j Value; 2]);

impl Layers<'_> {
    fn holder(&self, name: &str) -> &Value {
        if fields::field(self.0[0], name).is_some() { self.0[0] } else { self.0[1] }
    }

    fn at(&self, path: &str) -> Option<Value> {
        self.0.into_iter().find_map(|layer| fields::at(layer, path))
    }

    fn text(&self, (name, old_name): (&str, &str)) -> Result<Typed> {
        let name = if self.at(name).is_some() || old_name.is_empty() { name } else { old_name };
        fields::text(self.holder(name), name).map(|text| Typed::new(&text))
    }

    /// For fields that sites fill with any type.
    fn loose_text(&self, paths: &[&str]) -> Typed {
        Typed::new(
            &paths.iter().find_map(|path| self.at(path)).and_then(|it| fields::spelling(&it)).unwrap_or_default(),
        )
    }

    fn greetings(&self) -> Result<Vec<Greeting>> {
        const ALTERNATES: &str = "alternate_greetings";
        let mut all = vec![self.text(("first_mes", "char_greeting"))?];
        match &self.at(ALTERNATES) {
            Some(lone) if let Some(text) = lone.as_str() => all.extend((!text.is_empty()).then(|| Typed::new(text))),
            _ => {
                for greeting in fields::list(self.holder(ALTERNATES), ALTERNATES)? {
                    let Some(text) = greeting.as_str() else {
                        fail!(Request, "'{ALTERNATES}' must be a list of strings")
                    };
                    all.push(Typed::new(text));
                }
            }
        }
        Ok(all.into_iter().map(|whole| Greeting { stripped: whole.tidied(), whole }).collect())
    }
}

impl Card {
    /// Reads a card's file.
    ///
    /// # Errors
    /// A `RequestError` that names the cause, if it is cut short or is not a card.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        Self::from_value(&Self::unpack(bytes)?)
    }

    /// The JSON in a card's file, with every field that it has.
    ///
    /// # Errors
    /// A `RequestError` that names the cause, if the file is cut short or holds no JSON object.
    pub fn unpack(bytes: &[u8]) -> Result<Value> {
        let inside = |place: &str, json: &[u8]| {
            super::json(json).map_err(|error: Error| error!(Request, "the card in the {place}: {}", error.message()))
        };
        let in_png = bytes.starts_with(packed::PNG).then(|| packed::card_in_png(bytes));
        let json = match (in_png, packed::archive_in(bytes)) {
            (Some(Ok(json)), _) => inside("PNG", &json),
            (None | Some(Err(_)), Some(archive)) => inside("archive", &packed::card_in_archive(archive)?),
            (Some(Err(error)), None) => Err(error),
            (None, None) => super::json(bytes),
        }?;
        if json.entries().is_none() {
            fail!(Request, "not a character card: {}", super::what_it_is(&json).unwrap_or("it is not a JSON object"));
        }
        Ok(json)
    }

    pub(super) fn is_meant(json: &Value) -> bool {
        let has = |name: &str| json.get(name).is_some();
        fields::text(json, "spec").is_ok_and(|spec| spec.starts_with("chara_card"))
            || has("first_mes")
            || has("name") && ["mes_example", "personality", "scenario"].into_iter().any(has)
            || has("char_name") && ["char_persona", "char_greeting"].into_iter().any(has)
    }

    /// Reads a card's JSON, or a string that holds a card's file in base64.
    ///
    /// # Errors
    /// As [`read`](Self::read).
    pub fn from_value(json: &Value) -> Result<Self> {
        if let Some(encoded) = json.as_str() {
            let file = packed::from_base64(encoded.as_bytes());
            let file = file.ok_or_else(|| error!(Request, "a card that is a string must be a file in base64"))?;
            let unpacked = Self::unpack(&file)?;
            return Self::of(&unpacked, unpacked.document.bytes());
        }
        Self::of(json, 0)
    }

    fn of(json: &Value, unpacked_bytes: usize) -> Result<Self> {
        let data = match fields::text(json, "spec")?.as_str() {
            "" => json.clone(),
            "chara_card_v2" | "chara_card_v3" => json
                .get("data")
                .filter(|data| data.entries().is_some())
                .ok_or_else(|| error!(Request, "the card has no 'data' object"))?,
            spec => fail!(Request, "the card's 'spec' is {}, and not chara_card_v2 or chara_card_v3", Quoted(spec)),
        };
        if let Some(what) = super::foreign::unread_json(json).filter(|_| !Self::is_meant(json)) {
            fail!(Request, "not a character card: {what}");
        }
        let card = Layers([&data, json]);
        if card.at("name").or_else(|| card.at("char_name")).is_none() {
            fail!(Request, "not a character card: {}", super::what_it_is(json).unwrap_or("it has no 'name'"));
        }
        let strict = FIELDS[..=CardField::Instructions as usize].iter().map(|&names| card.text(names));
        let mut texts = strict.collect::<Result<Vec<_>>>()?;
        texts.push(card.loose_text(&["creator_notes", "creatorcomment"]));
        texts.push(card.loose_text(&["character_version"]));
        texts.push(card.loose_text(&["extensions.depth_prompt.prompt"]));

        let depth_prompt = card.at("extensions.depth_prompt").unwrap_or_else(Value::null);
        let role = match Role::named(&fields::loose_text(&depth_prompt, "role")) {
            Role::Other => Role::numbered(fields::number(&depth_prompt, "role")),
            role => role,
        };
        let book = card.at("character_book").filter(Lorebook::has_entries);
        let lorebook = book.as_ref().map(Lorebook::of_card).transpose()?;
        let linked_lorebook = card.loose_text(&["extensions.world"]);
        let lorebook_name = match card.loose_text(&["character_book.name"]) {
            name if name.is_empty() => format!("{}'s Lorebook", texts[CardField::Name as usize].tidied().text),
            name => String::from(&*name.text),
        };
        let ignored = ["nickname", "group_only_greetings"].into_iter().filter(|name| fields::holds(&data, name));
        let unapplied = match &lorebook {
            Some(lorebook) => lorebook.book.unapplied.clone(),
            None if !linked_lorebook.is_empty() => {
                vec!["the lorebook that the card only names, unless it is given by name"]
            }
            None => Vec::new(),
        };
        Ok(Self(Arc::new(Parts {
            texts: texts.iter().map(Typed::tidied).collect(),
            greetings: card.greetings()?,
            depth: (fields::number(&depth_prompt, "depth").unwrap_or(4.0) as usize, role),
            lorebook,
            lorebook_name,
            linked_lorebook,
            ignored: ignored.collect(),
            source_bytes: unpacked_bytes + 1024,
            scripts: RegexScripts::embedded(card.at("extensions.regex_scripts"))?,
            unapplied,
        })))
    }

    /// The character's name.
    pub fn name(&self) -> &str {
        &self.text(CardField::Name).text
    }

    /// The greeting, and then the alternate ones, with their macros as typed.
    pub fn greetings(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.greetings.iter().map(|greeting| &*greeting.stripped.text)
    }

    /// The card's own lorebook. It applies unless the setting `card_lorebook` is off.
    pub fn lorebook(&self) -> Option<&Lorebook> {
        self.0.lorebook.as_ref()
    }

    /// The card's own regex scripts. They apply unless the setting `card_scripts` is off.
    pub fn regex_scripts(&self) -> &RegexScripts {
        &self.0.scripts
    }

    /// What the card holds that SillyTavern would apply and hognose does not, in words.
    pub fn unapplied(&self) -> &[&str] {
        &self.0.unapplied
    }

    pub(crate) fn text(&self, field: CardField) -> &Typed {
        &self.0.texts[field as usize]
    }

    /// Every text that can hold macros, with the name of its field.
    pub(crate) fn texts(&self) -> impl Iterator<Item = (String, &Typed)> {
        let greetings = self.0.greetings.iter().enumerate().map(|(number, it)| (greeting_name(number), &it.stripped));
        FIELDS.iter().map(|(name, _)| String::from(*name)).zip(&self.0.texts).chain(greetings)
    }

    pub(crate) fn all_greetings(&self) -> &[Greeting] {
        &self.0.greetings
    }

    /// The greeting that stands for `number`, and its own number. An empty first one gives way to the first alternate.
    pub(crate) fn greeting(&self, number: usize) -> Result<(usize, &Greeting)> {
        let all = &self.0.greetings;
        let number = if number == 0 && all.len() > 1 && all[0].stripped.is_empty() { 1 } else { number };
        match all.get(number) {
            Some(greeting) => Ok((number, greeting)),
            None => fail!(Request, "the card has no greeting {number}; its last is {}", all.len() - 1),
        }
    }

    pub(crate) fn source_bytes(&self) -> usize {
        self.0.source_bytes
    }

    pub(crate) fn lorebook_name(&self) -> &str {
        &self.0.lorebook_name
    }

    pub(crate) fn linked_lorebook(&self) -> &str {
        &self.0.linked_lorebook.text
    }

    pub(crate) fn ignored_fields(&self) -> &[&'static str] {
        &self.0.ignored
    }

    pub(crate) fn depth_of_prompt(&self) -> (usize, Role) {
        self.0.depth
    }
}
