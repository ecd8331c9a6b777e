//! The messages of a chat so far. They are looked through once, however many prompts are built from them.

use std::borrow::Cow;
use std::sync::Arc;

use once_cell::race::OnceBox;

use crate::base::error::{Result, fail};
use crate::data::sink::{Sink, built};
use crate::data::{Document, Key, Val, Value};
use crate::tavern::files::{ChatLine, Role};

/// What a message holds. Only a plain text is ever changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    Text,
    /// A list of parts, or something else in place of a text.
    Parts,
    ToolCall,
    ToolResult,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Stored {
    pub whole: Val,
    content: Val,
    name: Val,
    /// Its `extra.reasoning`.
    reasoning: Val,
    pub role: Role,
    pub form: Form,
    pub has_carriage_returns: bool,
    pub has_own_avatar: bool,
}

impl Stored {
    pub fn has_name(&self) -> bool {
        self.name != Val::Absent
    }

    /// If so, its `extra` is never sent.
    pub fn has_reasoning(&self) -> bool {
        self.reasoning != Val::Absent
    }
}

#[derive(Debug)]
pub(super) struct History {
    messages: Value,
    pub stored: Vec<Stored>,
    /// About how much text they hold.
    pub bytes: usize,
    /// These two count the hidden lines of a chat file too.
    pub count: usize,
    pub user_count: usize,
    /// The text of the last message, of the user's last, and of the assistant's last.
    pub last: [Option<Arc<str>>; 3],
    pub ends_hidden: bool,
    /// How many versions the last message has, and which is shown.
    pub swipes: Option<(usize, usize)>,
    all_text: OnceBox<Arc<str>>,
    /// The lines that it was made of, if it was, with the hidden ones.
    pub file_lines: Option<Vec<Arc<ChatLine>>>,
}

impl History {
    pub fn new(messages: &Value) -> Result<Self> {
        const SHAPE: &str = r#"as in [{"role": "user", "content": "..."}]"#;
        let Val::List(list) = messages.root else {
            fail!(Request, "the history must be a JSON list of messages, {SHAPE}")
        };
        let document = &*messages.document;
        let [role, content, name, extra, reasoning] = ["role", "content", "name", "extra", "reasoning"].map(Key::new);
        let (mut stored, mut bytes) = (Vec::with_capacity(document.list(list).len()), 0);
        for (at, &whole) in document.list(list).iter().enumerate() {
            let (role, content) = (document.key(member(document, whole, role)), member(document, whole, content));
            let Some(form) = form_of(document, whole, role, content).filter(|_| !role.is_empty()) else {
                fail!(Request, "message {at} of the history needs a 'role' and a 'content', {SHAPE}")
            };
            let (name, text) = (member(document, whole, name), document.key(content));
            let has_carriage_returns = memchr::memchr(b'\r', text.as_bytes()).is_some();
            stored.push(Stored {
                whole,
                content,
                name,
                reasoning: member(document, member(document, whole, extra), reasoning),
                role: Role::named(role),
                form,
                has_carriage_returns,
                has_own_avatar: false,
            });
            bytes += 32 + text.len();
        }
        let last_of = |role: Option<Role>| {
            let found = stored.iter().rfind(|message| role.is_none_or(|role| message.role == role));
            found.map(|message| text_of(document, message.content).into())
        };
        Ok(Self {
            messages: messages.clone(),
            bytes,
            count: stored.len(),
            user_count: stored.iter().filter(|message| message.role == Role::User).count(),
            last: [None, Some(Role::User), Some(Role::Assistant)].map(last_of),
            ends_hidden: false,
            swipes: None,
            all_text: OnceBox::new(),
            file_lines: None,
            stored,
        })
    }

    pub fn of_lines(lines: Vec<Arc<ChatLine>>) -> Result<Self> {
        let shown = || lines.iter().filter(|line| !line.is_hidden);
        let mut history = Self::new(&built(|out| out.list(shown(), |out, line| write_message(out, line))))?;
        for (stored, line) in history.stored.iter_mut().zip(shown()) {
            stored.has_own_avatar = line.has_own_avatar;
        }
        (history.count, history.user_count) =
            (lines.len(), lines.iter().filter(|line| line.role == Role::User).count());
        if let Some(last) = lines.last() {
            (history.last[0], history.ends_hidden, history.swipes) =
                (Some(last.text.as_str().into()), last.is_hidden, last.swipes);
        }
        Ok(Self { file_lines: Some(lines), ..history })
    }

    /// Its messages as a chat file has them.
    pub fn lines(&self) -> Vec<Arc<ChatLine>> {
        if let Some(lines) = &self.file_lines {
            return lines.clone();
        }
        let mut lines = Vec::with_capacity(self.stored.len() + 2);
        for (at, stored) in self.stored.iter().enumerate() {
            let mut line = ChatLine::new(stored.role, self.name(at).map(String::from), self.text(at).into());
            line.reasoning = self.reasoning(at).into();
            let whole = self.messages.part(stored.whole);
            let members = 2 + usize::from(line.name.is_some()) + usize::from(stored.has_reasoning());
            let is_plain = matches!(stored.content, Val::Str(_))
                && stored.role != Role::Other
                && whole.keys().is_some_and(|keys| keys.len() == members);
            line.whole = (!is_plain).then_some(whole);
            lines.push(line.into());
        }
        lines
    }

    pub fn messages(&self) -> &Value {
        &self.messages
    }

    pub fn reasoning(&self, at: usize) -> &str {
        if let Val::Str(text) = self.stored[at].reasoning { self.document().text(text) } else { "" }
    }

    pub fn document(&self) -> &Document {
        &self.messages.document
    }

    /// A message's text, which may be in parts.
    #[inline]
    pub fn text(&self, at: usize) -> Cow<'_, str> {
        text_of(self.document(), self.stored[at].content)
    }

    /// The text of a message whose form is a plain text.
    #[inline]
    pub fn plain_text(&self, at: usize) -> &str {
        self.document().key(self.stored[at].content)
    }

    pub fn name(&self, at: usize) -> Option<&str> {
        if let Val::Str(name) = self.stored[at].name { Some(self.document().text(name)) } else { None }
    }

    /// A message's role, as it is written.
    pub fn role(&self, at: usize) -> &str {
        self.document().key(member(self.document(), self.stored[at].whole, Key::new("role")))
    }

    pub fn json(&self, at: usize) -> String {
        self.messages.part(self.stored[at].whole).to_string()
    }

    /// The text of every message, a line each. Few prompts read it, so it is put together when one does.
    pub fn all_text(&self) -> &Arc<str> {
        self.all_text.get_or_init(|| {
            Box::new((0..self.stored.len()).map(|at| self.text(at)).collect::<Vec<_>>().join("\n").into())
        })
    }
}

/// A line as a message of a history.
pub(super) fn write_message(out: &mut impl Sink, line: &ChatLine) {
    if let Some(whole) = &line.whole {
        return out.value(&whole.document, whole.root);
    }
    out.object(|out| {
        out.field("role").text(line.role.name());
        out.field("content").text(&line.text);
        if let Some(name) = &line.name {
            out.field("name").text(name);
        }
        if !line.reasoning.is_empty() {
            out.field("extra").object(|out| out.field("reasoning").text(&line.reasoning));
        }
    });
}

/// `Absent` if `object` is no object, or lacks the key.
#[inline]
fn member(document: &Document, object: Val, key: Key) -> Val {
    let Val::Dict(id) = object else { return Val::Absent };
    document.entry(document.dict(id), key).map_or(Val::Absent, |(_, entry)| entry.value)
}

/// `None` if no chat API would take the message.
fn form_of(document: &Document, message: Val, role: &str, content: Val) -> Option<Form> {
    let Val::Dict(id) = message else { return None };
    let has_others = document.dict(id).entries.len() > 1 + usize::from(content != Val::Absent);
    let has = |name| match member(document, message, Key::new(name)) {
        Val::Absent | Val::None | Val::False => false,
        Val::List(id) => !document.list(id).is_empty(),
        _ => true,
    };
    let has_part = |kind| match content {
        Val::List(id) => {
            document.list(id).iter().any(|&part| document.key(member(document, part, Key::new("type"))) == kind)
        }
        _ => false,
    };
    match content {
        _ if role == "tool" || role == "function" || has_part("tool_result") => Some(Form::ToolResult),
        _ if has_others && (has("tool_calls") || has("function_call")) || has_part("tool_use") => Some(Form::ToolCall),
        Val::Str(_) => Some(Form::Text),
        Val::List(id) => Some(if document.list(id).is_empty() { Form::Text } else { Form::Parts }),
        Val::Absent | Val::None if has("refusal") || has("audio") => Some(Form::Parts),
        Val::None if role == "assistant" => Some(Form::Text),
        _ => None,
    }
}

#[inline]
fn text_of(document: &Document, content: Val) -> Cow<'_, str> {
    match content {
        Val::List(parts) => text_of_parts(document, document.list(parts)).into(),
        _ => document.key(content).into(),
    }
}

#[inline(never)]
fn text_of_parts(document: &Document, parts: &[Val]) -> String {
    let texts = parts.iter().map(|&part| member(document, part, Key::new("text")));
    let texts: Vec<_> = texts.filter(|text| matches!(text, Val::Str(_))).map(|text| document.key(text)).collect();
    texts.join("\n")
}
