//! One message of a chat file.

use super::fields::{self, holds};
use super::typed::Role;
use crate::base::error::{Result, fail};
use crate::data::Value;

/// The member of a line's `extra` for a message that a line cannot hold otherwise, such as a call of a tool.
const WHOLE_MESSAGE: &str = "hognose_message";

#[derive(Clone, Debug)]
pub(crate) struct ChatLine {
    pub role: Role,
    pub name: Option<String>,
    pub text: String,
    pub reasoning: String,
    pub is_hidden: bool,
    pub has_own_avatar: bool,
    /// How many versions the message has, and which is shown, from 1.
    pub swipes: Option<(usize, usize)>,
    /// The message as it is sent, if it is more than a role, a name and a text.
    pub whole: Option<Value>,
    /// All that the line had in its file.
    json: Value,
}

/// In a chat from Chub, a text is inside an object.
fn text_of(mes: &Value) -> Option<String> {
    match mes.get("message").as_ref().unwrap_or(mes) {
        text if text.is_null() => Some(String::new()),
        text => fields::spelling(text),
    }
}

impl ChatLine {
    /// A message that has never been in a file.
    pub fn new(role: Role, name: Option<String>, text: String) -> Self {
        Self {
            role,
            name,
            text,
            reasoning: String::new(),
            is_hidden: false,
            has_own_avatar: false,
            swipes: None,
            whole: None,
            json: Value::null(),
        }
    }

    /// `number` counts the file's entries from 1.
    pub(super) fn read(json: &Value, number: usize) -> Result<Self> {
        let Some(mes) = json.get("mes") else {
            fail!(Request, "not a chat file: its entry {number} has no 'mes', as a message of SillyTavern's has")
        };
        let Some(text) = text_of(&mes) else { fail!(Request, "the 'mes' of entry {number} of the chat is not a text") };
        let extra = json.get("extra").unwrap_or_else(Value::null);
        let swipes = json.get("swipes").and_then(|swipes| Some(swipes.items()?.len()));
        // Once its text has been edited, the line is only that text.
        let kept = extra.get(WHOLE_MESSAGE).filter(|kept| fields::loose_text(kept, "mes") == text);
        Ok(Self {
            role: match holds(json, "is_user") {
                _ if fields::loose_text(&extra, "type") == "narrator" => Role::System,
                true => Role::User,
                false => Role::Assistant,
            },
            name: json.get("name").and_then(|name| fields::spelling(&name)),
            text,
            reasoning: fields::loose_text(&extra, "reasoning"),
            is_hidden: holds(json, "is_system"),
            has_own_avatar: holds(json, "force_avatar"),
            swipes: swipes.map(|count| (count, (fields::number(json, "swipe_id").unwrap_or(0.0) + 1.0) as usize)),
            whole: kept.and_then(|kept| kept.get("message")),
            json: json.clone(),
        })
    }

    /// `speaker` is the name of a line that has none.
    pub(super) fn to_json(&self, speaker: &str) -> Value {
        let own_extra = self.json.get("extra").unwrap_or_else(Value::null);
        let mut extra = Vec::new();
        if matches!(self.role, Role::System | Role::Other) {
            extra.push(("type", "narrator".into()));
        }
        if !self.reasoning.is_empty() || own_extra.get("reasoning").is_some() {
            extra.push(("reasoning", self.reasoning.as_str().into()));
        }
        if let Some(whole) = &self.whole {
            extra.push((
                WHOLE_MESSAGE,
                fields::object(&[("mes", self.text.as_str().into()), ("message", whole.clone())]),
            ));
        }
        let name = self.name.as_deref().or((!speaker.is_empty()).then_some(speaker));
        let mut members = Vec::from_iter(name.map(|name| ("name", name.into())));
        members.extend([
            ("is_user", (self.role == Role::User).into()),
            ("is_system", self.is_hidden.into()),
            ("mes", self.text.as_str().into()),
            ("extra", fields::with(&own_extra, &extra)),
        ]);
        if self.swipes.is_some() {
            members.push(("swipes", self.versions().into()));
        }
        fields::with(&self.json, &members)
    }

    fn list(&self, name: &str) -> Vec<Value> {
        self.json.get(name).and_then(|list| Some(list.items()?.collect())).unwrap_or_default()
    }

    fn versions(&self) -> Vec<Value> {
        self.list("swipes").into_iter().map(|version| version.get("message").unwrap_or(version)).collect()
    }

    /// The line with another text, which `is_new_version`, or else takes the place of the version that is shown.
    pub fn revised(&self, text: &str, reasoning: &str, is_new_version: bool) -> Result<Self> {
        let (mut versions, mut members) = (self.versions(), Vec::new());
        let mut shown = self.swipes.map_or(0, |(_, shown)| shown.saturating_sub(1));
        if is_new_version {
            if versions.is_empty() {
                versions.push(self.text.as_str().into());
            }
            shown = versions.len();
            versions.push(Value::null());
            let details_of =
                |reasoning: &str| fields::object(&[("extra", fields::object(&[("reasoning", reasoning.into())]))]);
            let mut details = self.list("swipe_info");
            details.resize_with(shown - 1, || details_of(""));
            details.push(
                self.list("swipe_info").into_iter().nth(shown - 1).unwrap_or_else(|| details_of(&self.reasoning)),
            );
            details.push(details_of(reasoning));
            members.extend([("swipe_id", Value::from(shown as u64)), ("swipe_info", details.into())]);
        }
        if let Some(version) = versions.get_mut(shown) {
            *version = text.into();
            members.push(("swipes", versions.into()));
        }
        let line = Self { text: text.into(), reasoning: reasoning.into(), whole: None, ..self.clone() };
        Self::read(&fields::with(&line.to_json(""), &members), 1)
    }
}
