//! SillyTavern's chat files: JSON Lines, of which the first is a header.

use std::sync::Arc;

use super::chat_line::ChatLine;
use super::fields::{self, loose_text};
use super::timed_lore::TimedLore;
use super::typed::{Role, Typed};
use crate::base::error::{Quoted, Result, error, fail};
use crate::data::{Value, Variables};

/// The settings that belong to one chat, and are kept in its file.
pub(crate) const CHAT_SETTINGS: [&str; 8] = [
    "note_prompt",
    "note_depth",
    "note_role",
    "note_position",
    "note_interval",
    "world_info",
    "chat_id_hash",
    "pick_reroll_seed",
];

const TIMED_LORE: &str = "timedWorldInfo";

/// What the header says.
#[derive(Clone, Debug, Default)]
pub(crate) struct ChatMetadata {
    pub variables: Option<Variables>,
    pub timed_lore: Option<Arc<TimedLore>>,
    /// These replace the card's, unless they are empty.
    pub scenario: Typed,
    pub examples: Typed,
    pub system_prompt: Typed,
    pub first_included: Option<usize>,
    /// All that the header had in its file.
    header: Option<Value>,
}

impl ChatMetadata {
    fn read(header: Option<&Value>) -> Self {
        let metadata = header.and_then(|header| header.get("chat_metadata")).unwrap_or_else(Value::null);
        let text = |name| Typed::new(&loose_text(&metadata, name)).tidied();
        Self {
            variables: metadata.get("variables").and_then(|table| table.try_into().ok()),
            // Records that make no sense count as none, and the messages are not lost over them.
            timed_lore: metadata.get(TIMED_LORE).and_then(|json| TimedLore::from_value(&json).ok()).map(Arc::new),
            scenario: text("scenario"),
            examples: text("mes_example"),
            system_prompt: text("system_prompt"),
            first_included: fields::number(&metadata, "lastInContextMessageId").map(|id| id as usize),
            header: header.cloned(),
        }
    }

    /// One of [`CHAT_SETTINGS`].
    pub fn setting(&self, name: &str) -> Option<Value> {
        self.header.as_ref()?.get("chat_metadata")?.get(name)
    }

    /// The text of a file with this header. `speakers` are the user and the character.
    pub fn file_of(&self, settings: &[(&str, Value)], lines: &[Arc<ChatLine>], speakers: [&str; 2]) -> String {
        let [user, character] = speakers;
        let new_header = || fields::object(&[("user_name", user.into()), ("character_name", character.into())]);
        let header = self.header.clone().unwrap_or_else(new_header);
        let mut members = settings.to_vec();
        members.extend(self.variables.as_ref().map(|variables| ("variables", variables.as_value().clone())));
        members.extend(self.timed_lore.as_ref().map(|records| (TIMED_LORE, records.to_value())));
        let metadata = fields::with(&header.get("chat_metadata").unwrap_or_else(Value::null), &members);
        let mut file = fields::with(&header, &[("chat_metadata", metadata)]).to_string();
        for line in lines {
            let speaker = match line.role {
                Role::User => user,
                Role::Assistant => character,
                Role::System | Role::Other => "System",
            };
            file.push('\n');
            file.push_str(&line.to_json(speaker).to_string());
        }
        file
    }
}

pub(crate) enum ChatFile {
    Lines(Box<ChatMetadata>, Vec<Arc<ChatLine>>),
    /// A list of messages as a chat API takes them.
    Messages(Value),
}

impl ChatFile {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let (text, mut lines) = (super::text_of(bytes)?, Vec::new());
        match Value::from_json(&text) {
            Ok(whole) if let Some(what) = super::what_it_is(&whole) => fail!(Request, "not a chat file: {what}"),
            Ok(whole) if whole.items().is_some() => return Self::from_value(&whole),
            Ok(whole) => return Self::of(&[whole]),
            Err(_) if let Some(what) = super::foreign::unread_text(&text) => fail!(Request, "not a chat file: {what}"),
            Err(error) if text.trim_start().starts_with('[') => return Err(error),
            Err(_) => {}
        }
        for (at, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            fields::check_count(lines.len(), "chat")?;
            let in_line = |problem: &str| error!(Request, "line {} of the chat file: {problem}", at + 1);
            lines.push(Value::from_json(line).map_err(|error| in_line(error.message()))?);
        }
        if lines.is_empty() {
            fail!(Request, "expected a chat file, but it is empty");
        }
        Self::of(&lines)
    }

    pub fn from_value(lines: &Value) -> Result<Self> {
        let Some(mut items) = lines.items() else {
            fail!(Request, "a chat must be a list of the lines of a chat file")
        };
        if items.next().is_some_and(|first| is_api_message(&first)) {
            return Ok(Self::Messages(lines.clone()));
        }
        Self::of(&fields::items(Some(lines.clone()), "chat")?)
    }

    fn of(all: &[Value]) -> Result<Self> {
        if all.first().is_some_and(is_api_message) {
            return Value::from_serialize(&all).map(Self::Messages);
        }
        let header = all.first().filter(|first| first.entries().is_some() && first.get("mes").is_none());
        if let [lone] = all
            && header.is_some()
            && let Some((name, _)) = lone.entries().into_iter().flatten().find(|(_, value)| value.items().is_some())
        {
            let name = Quoted(name);
            fail!(Request, "not a chat file of a known format: it is one object, with a list under {name}");
        }
        let mut lines = Vec::new();
        for (at, json) in all.iter().enumerate().skip(header.is_some().into()) {
            lines.push(ChatLine::read(json, at + 1)?.into());
        }
        Ok(Self::Lines(ChatMetadata::read(header).into(), lines))
    }
}

fn is_api_message(json: &Value) -> bool {
    json.get("role").is_some() && json.get("mes").is_none()
}
