//! SillyTavern's chat files: JSON Lines, of which the first is a header.

use super::fields::{self, holds, loose_text};
use super::typed::{Role, Typed};
use crate::base::error::{Result, error, fail};
use crate::data::{Value, Variables};

/// What the header says.
#[derive(Debug, Default)]
pub(crate) struct ChatMetadata {
    pub variables: Option<Variables>,
    /// These replace the card's, unless they are empty.
    pub scenario: Typed,
    pub examples: Typed,
    pub system_prompt: Typed,
    /// The settings of the author's note.
    pub note: Vec<(&'static str, Value)>,
    pub first_included: Option<usize>,
}

pub(crate) struct ChatLine {
    pub role: Role,
    pub name: Option<String>,
    pub text: String,
    pub is_hidden: bool,
    pub has_own_avatar: bool,
    /// How many versions the message has, and which is shown, from 1.
    pub swipes: Option<(usize, usize)>,
}

pub(crate) struct ChatFile {
    pub metadata: ChatMetadata,
    pub lines: Vec<ChatLine>,
}

impl ChatFile {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let (text, mut lines) = (super::text_of(bytes)?, Vec::new());
        match Value::from_json(&text) {
            Ok(whole) if let Some(what) = super::what_it_is(&whole) => fail!(Request, "not a chat file: {what}"),
            Ok(whole) if whole.items().is_some() => return Self::from_value(&whole),
            _ => {}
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
        if lines.items().is_none() {
            fail!(Request, "a chat must be a list of the lines of a chat file");
        }
        Self::of(&fields::items(Some(lines.clone()), "chat")?)
    }

    fn of(all: &[Value]) -> Result<Self> {
        let is_header = |line: &&Value| line.entries().is_some() && line.get("mes").or(line.get("role")).is_none();
        let header = all.first().filter(is_header);
        let mut lines = Vec::new();
        for (at, json) in all.iter().enumerate().skip(header.is_some().into()) {
            let Some(text) = json.get("mes") else {
                fail!(Request, "not a chat file: its entry {} has no 'mes', as a message of SillyTavern's has", at + 1)
            };
            let is_narrator = fields::at(json, "extra.type").is_some_and(|kind| kind.as_str() == Some("narrator"));
            let swipes = json.get("swipes").and_then(|swipes| Some(swipes.items()?.len()));
            lines.push(ChatLine {
                role: match holds(json, "is_user") {
                    _ if is_narrator => Role::System,
                    true => Role::User,
                    false => Role::Assistant,
                },
                name: json.get("name").and_then(|name| fields::spelling(&name)),
                text: fields::spelling(&text).unwrap_or_default(),
                is_hidden: holds(json, "is_system"),
                has_own_avatar: holds(json, "force_avatar"),
                swipes: swipes.map(|count| (count, (fields::number(json, "swipe_id").unwrap_or(0.0) + 1.0) as usize)),
            });
        }
        let metadata = header.and_then(|header| header.get("chat_metadata")).unwrap_or_else(Value::null);
        let text = |name| Typed::new(&loose_text(&metadata, name)).tidied();
        let note = ["note_prompt", "note_depth", "note_role", "note_position", "note_interval"];
        let metadata = ChatMetadata {
            variables: metadata.get("variables").and_then(|table| table.try_into().ok()),
            scenario: text("scenario"),
            examples: text("mes_example"),
            system_prompt: text("system_prompt"),
            note: note.into_iter().filter_map(|name| Some((name, fields::field(&metadata, name)?))).collect(),
            first_included: fields::number(&metadata, "lastInContextMessageId").map(|id| id as usize),
        };
        Ok(Self { metadata, lines })
    }
}
