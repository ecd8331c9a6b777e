//! Who is talking, and what has been said.

use super::card::{Card, FIELDS};
use super::fields;
use crate::data::{Changes, Val, Value, Variables};
use crate::error::{Result, fail};
use crate::options::Options;

/// The variables that hold chat text, each with the role whose last message it is, or none for any.
const LAST: [(&str, Option<&str>); 3] = [
    ("chat_last_message", None),
    ("chat_last_user_message", Some("user")),
    ("chat_last_assistant_message", Some("assistant")),
];
const ALL_TEXT: &str = "chat_history_text";

/// A card, a user's name and a history, for [`Request::chat`](crate::Request::chat).
///
/// They fill the variables that macros such as `{{char}}` and `{{lastMessage}}` read. A variable that the request
/// gives wins over the card and the history. The history's text is data, and runs no macros.
///
/// ```
/// use hognose::{Chat, Engine, Request, Value};
///
/// let history = Value::from_json(r#"[{"role": "user", "content": "{{roll:d6}}"}]"#)?;
/// let chat = Chat::new().user("Mara").history(&history)?;
/// let response = Engine::new().respond(&Request::text("{{user}} said {{lastMessage}}").chat(&chat));
/// assert_eq!(response.text(), "Mara said {{roll:d6}}");
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Chat {
    pub(crate) card: Option<Card>,
    user: Option<String>,
    pub(super) history: Vec<Value>,
}

/// A message's text, which may be in parts.
pub(super) fn text_of(message: &Value) -> String {
    let content = message.get("content");
    match content.as_ref().and_then(Value::items) {
        Some(parts) => {
            parts.filter_map(|part| Some(part.get("text")?.as_str()?.to_owned())).collect::<Vec<_>>().join("\n")
        }
        None => content.as_ref().and_then(Value::as_str).unwrap_or_default().into(),
    }
}

impl Chat {
    /// A chat with no card and no messages, whose user is the variable `user_name`, or else `User`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the character.
    pub fn card(self, card: &Card) -> Self {
        Self { card: Some(card.clone()), ..self }
    }

    /// Sets the user's name.
    pub fn user(self, name: &str) -> Self {
        Self { user: Some(name.into()), ..self }
    }

    /// Sets the messages so far. A preset sends them with all their fields, unchanged.
    ///
    /// # Errors
    /// A `RequestError`, unless it is a list of objects that each have a `role`.
    pub fn history(self, messages: &Value) -> Result<Self> {
        const SHAPE: &str = r#"as in [{"role": "user", "content": "..."}]"#;
        let Some(history) = messages.items().map(Vec::from_iter) else {
            fail!(Request, "the history must be a JSON list of messages, {SHAPE}")
        };
        for (at, message) in history.iter().enumerate() {
            let has_content = |content: Value| content.as_str().is_some() || content.items().is_some();
            if !fields::text(message, "role").is_ok_and(|role| !role.is_empty())
                || !fields::field(message, "content").map_or(fields::holds(message, "tool_calls"), has_content)
            {
                fail!(Request, "message {at} of the history needs a 'role' and a 'content', {SHAPE}");
            }
        }
        Ok(Self { history, ..self })
    }

    /// `given`, with what this chat adds to it.
    pub(crate) fn variables(&self, given: &Variables) -> Variables {
        let written = Value::build(|builder| {
            let mut add = |name: &str, text: &str| {
                if name == "user_name" && self.user.is_some() || !text.is_empty() && given.get(name).is_none() {
                    builder.push_text(name, text);
                }
            };
            add("user_name", self.user.as_deref().unwrap_or("User"));
            for (field, (_, names)) in self.card.iter().flat_map(Card::fields).zip(FIELDS) {
                names.iter().for_each(|name| add(name, &field.text));
            }
            if let Some(last) = self.history.len().checked_sub(1) {
                let by = |role: Option<&'static str>| {
                    self.history.iter().filter(move |message| {
                        role.is_none_or(|role| fields::text(message, "role").as_deref() == Ok(role))
                    })
                };
                LAST.into_iter()
                    .for_each(|(name, role)| add(name, &by(role).next_back().map(text_of).unwrap_or_default()));
                let texts: Vec<_> = self.history.iter().map(text_of).collect();
                add(ALL_TEXT, &texts.join("\n"));
                let counts = [
                    ("last_message_id", last),
                    ("chat_message_count", last + 1),
                    ("chat_user_message_count", by(Some("user")).count()),
                ];
                for (name, count) in counts.into_iter().filter(|(name, _)| given.get(name).is_none()) {
                    builder.push_entry(name, Val::Int(count as i64));
                }
            }
            builder.dict(0)
        });
        given.merged(&Changes { written: written.try_into().unwrap_or_default(), removed: None })
    }

    /// `given`, with the chat's text marked as data.
    pub(crate) fn options(&self, mut given: Options) -> Options {
        given.has_card = self.card.is_some();
        let names = LAST.map(|(name, _)| name).into_iter().chain([ALL_TEXT]);
        names.filter(|_| !self.history.is_empty()).fold(given, Options::verbatim)
    }
}
