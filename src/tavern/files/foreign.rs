//! Other programs' files, and SillyTavern's for text completion. Lorebooks are converted, and the rest are only named.

use serde_json::json;

use super::fields::{self, flag, holds, loose_text, number};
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
            converted.push((at.to_string(), Value::from_serialize(&self.converted(entry))?));
        }
        Ok(converted)
    }

    fn converted(self, entry: &Value) -> serde_json::Value {
        let is_off = flag(entry, "enabled") == Some(false);
        match self {
            Self::NovelAi => json!({
                "key": entry.get("keys"),
                "content": entry.get("text"),
                "order": fields::at(entry, "contextConfig.budgetPriority").unwrap_or_else(|| 0.into()),
                "position": 0,
                "comment": entry.get("displayName"),
                "disable": is_off,
            }),
            Self::Agnai => json!({
                "key": entry.get("keywords"),
                "content": entry.get("entry"),
                "order": entry.get("weight"),
                "position": 0,
                "comment": entry.get("name"),
                "disable": is_off,
            }),
            Self::Risu => json!({
                "key": entry.get("key"),
                "keysecondary": entry.get("secondkey"),
                "content": entry.get("content"),
                "order": entry.get("insertorder"),
                "position": 0,
                "comment": entry.get("comment"),
                "constant": holds(entry, "alwaysActive"),
                "selective": holds(entry, "selective"),
                "useProbability": true,
                "probability": number(entry, "activationPercent"),
            }),
        }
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
