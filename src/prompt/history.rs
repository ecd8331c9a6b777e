//! The messages of a chat so far. They are looked through once, however many prompts are built from them.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use crate::data::{Document, Key, Val, Value};
use crate::error::{Result, fail};

#[derive(Debug)]
pub(super) struct History {
    messages: Value,
    /// The messages that are not empty.
    pub sent: Vec<Val>,
    /// About how much text those hold.
    pub bytes: usize,
    pub user_count: usize,
    /// The text of the last message, of the user's last, and of the assistant's last.
    pub last: [Option<Arc<str>>; 3],
    all_text: OnceLock<Arc<str>>,
}

impl History {
    pub fn new(messages: &Value) -> Result<Self> {
        const SHAPE: &str = r#"as in [{"role": "user", "content": "..."}]"#;
        let Val::List(list) = messages.root else {
            fail!(Request, "the history must be a JSON list of messages, {SHAPE}")
        };
        let document = &*messages.document;
        let [role, content, tool_calls] = ["role", "content", "tool_calls"].map(Key::new);
        let (mut sent, mut bytes, mut user_count) = (Vec::with_capacity(document.list(list).len()), 0, 0);
        let mut last = [None; 3];
        for (at, &message) in document.list(list).iter().enumerate() {
            let role = document.key(member(document, message, role));
            let content = member(document, message, content);
            let has_calls = || is_something(document, member(document, message, tool_calls));
            let is_whole = matches!(content, Val::Str(_) | Val::List(_)) || content == Val::None && has_calls();
            if role.is_empty() || !is_whole {
                fail!(Request, "message {at} of the history needs a 'role' and a 'content', {SHAPE}");
            }
            if is_something(document, content) || has_calls() {
                sent.push(message);
                bytes += 32 + document.key(content).len();
            }
            last[0] = Some(message);
            match role {
                "user" => (last[1], user_count) = (Some(message), user_count + 1),
                "assistant" => last[2] = Some(message),
                _ => {}
            }
        }
        let last = last.map(|message| message.map(|message| text_of(document, message).into()));
        Ok(Self { messages: messages.clone(), sent, bytes, user_count, last, all_text: OnceLock::new() })
    }

    pub fn document(&self) -> &Document {
        &self.messages.document
    }

    pub fn all(&self) -> &[Val] {
        if let Val::List(list) = self.messages.root { self.document().list(list) } else { &[] }
    }

    /// The text of every message, a line each. Few prompts read it, so it is put together when one does.
    pub fn all_text(&self) -> &Arc<str> {
        self.all_text.get_or_init(|| {
            let texts: Vec<_> = self.all().iter().map(|&message| text_of(self.document(), message)).collect();
            texts.join("\n").into()
        })
    }
}

/// `None` if `object` is no object, or lacks the key.
#[inline]
fn member(document: &Document, object: Val, key: Key) -> Val {
    let Val::Dict(id) = object else { return Val::None };
    document.entry(document.dict(id), key).map_or(Val::None, |(_, entry)| entry.value)
}

fn is_something(document: &Document, value: Val) -> bool {
    match value {
        Val::None | Val::False => false,
        Val::Str(text) => text.len() > 0,
        Val::List(id) => !document.list(id).is_empty(),
        _ => true,
    }
}

/// A message's text, which may be in parts.
pub(super) fn text_of(document: &Document, message: Val) -> Cow<'_, str> {
    let content = member(document, message, Key::new("content"));
    let Val::List(parts) = content else { return document.key(content).into() };
    let texts = document.list(parts).iter().map(|&part| member(document, part, Key::new("text")));
    let texts: Vec<_> = texts.filter(|text| matches!(text, Val::Str(_))).map(|text| document.key(text)).collect();
    texts.join("\n").into()
}
