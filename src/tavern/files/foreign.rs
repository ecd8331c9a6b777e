//! Other programs' files, and SillyTavern's for text completion. Lorebooks are converted, and the rest are only named.

use super::fields::{self, flag, loose_text};
use crate::base::error::{Result, fail};
use crate::data::Value;

#[derive(Clone, Copy)]
pub(super) enum ForeignBook {
    NovelAi,
    Agnai,
    Risu,
}

impl ForeignBook {
    pub fn of(json: &Value) -> Option<Self> {
        if json.get("lorebookVersion").is_some() {
            Some(Self::NovelAi)
        } else if loose_text(json, "kind") == "memory" {
            Some(Self::Agnai)
        } else if loose_text(json, "type") == "risu" {
            Some(Self::Risu)
        } else {
            None
        }
    }

    /// Its entries as SillyTavern has them, each with its index for an identifier.
    pub fn entries(self, book: &Value) -> Result<Vec<(String, Value)>> {
        let (program, list) = match self {
            Self::NovelAi => ("NovelAI", "entries"),
            Self::Agnai => ("Agnai", "entries"),
            Self::Risu => ("Risu", "data"),
        };
        let Some(entries) = book.get(list).filter(|entries| entries.items().is_some()) else {
            fail!(Request, "it is a lorebook of {program}'s, but its '{list}' is not a list")
        };
        let mut converted = Vec::new();
        for (at, entry) in fields::items(Some(entries), list)?.iter().enumerate() {
            if entry.entries().is_none() {
                fail!(Request, "it is a lorebook of {program}'s, but its entry {at} is not an object");
            }
            converted.push((at.to_string(), self.converted(entry)));
        }
        Ok(converted)
    }

    fn converted(self, entry: &Value) -> Value {
        let own = |path: &str| Value::from(fields::at(entry, path));
        let mut members = vec![("position", 0.into()), ("disable", (flag(entry, "enabled") == Some(false)).into())];
        match self {
            Self::NovelAi => members.extend([
                ("key", own("keys")),
                ("content", own("text")),
                ("order", fields::at(entry, "contextConfig.budgetPriority").unwrap_or_else(|| 0.into())),
                ("comment", own("displayName")),
            ]),
            Self::Agnai => members.extend([
                ("key", own("keywords")),
                ("content", own("entry")),
                ("order", own("weight")),
                ("comment", own("name")),
            ]),
            Self::Risu => members.extend([
                ("key", own("key")),
                ("keysecondary", own("secondkey")),
                ("content", own("content")),
                ("order", own("insertorder")),
                ("comment", own("comment")),
                ("constant", own("alwaysActive")),
                ("selective", own("selective")),
                ("useProbability", true.into()),
                ("probability", own("activationPercent")),
            ]),
        }
        fields::object(&members)
    }
}

/// What this JSON is, if it is of a format that is known and not read.
pub(super) fn unread_json(json: &Value) -> Option<&'static str> {
    let has = |path: &str| fields::at(json, path).is_some();
    if has("story_string") || has("context.story_string") {
        Some("it is one of SillyTavern's context templates, which are for text completion, and are not read")
    } else if has("input_sequence") || has("instruct.input_sequence") {
        Some("it is one of SillyTavern's instruct templates, which are for text completion, and are not read")
    } else if has("data_visible") || has("internal") && has("visible") {
        Some("it is a chat of text-generation-webui's; import it into SillyTavern, and export it from there")
    } else if has("savedsettings") {
        Some("it is a chat of KoboldAI Lite's; import it into SillyTavern, and export it from there")
    } else if has("histories.histories") {
        Some("it is a chat of Character.AI's; import it into SillyTavern, and export it from there")
    } else if loose_text(json, "type") == "risuChat" {
        Some("it is a chat of Risu's; import it into SillyTavern, and export it from there")
    } else if json.get("messages").and_then(|all| all.items()?.next()).is_some_and(|first| first.get("msg").is_some()) {
        Some("it is a chat of Agnai's; import it into SillyTavern, and export it from there")
    } else {
        None
    }
}

/// The same, for a text that is not JSON.
pub(super) fn unread_text(text: &str) -> Option<&'static str> {
    let value_of = |keys: &[&str]| {
        let mut pairs = text.lines().filter_map(|line| line.split_once(':'));
        pairs.find(|(key, _)| keys.contains(key)).map(|(_, value)| value)
    };
    // A template that prints such a card has a macro for the name.
    let has_name = value_of(&["name", "char_name"]).is_some_and(|name| !name.contains("{{"));
    (has_name && value_of(&["greeting", "first_mes", "char_greeting"]).is_some()).then_some(
        "it is a character card in YAML, which is not read; import it into SillyTavern, and export it as JSON",
    )
}
