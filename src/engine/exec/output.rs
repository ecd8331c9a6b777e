//! What each kind of task makes, and its JSON form.

use crate::data::sink::Sink;
use crate::data::{Document, Val, Value};
use crate::runtime::store::Writes;
use crate::tavern::prompt::{Messages, StoringOutput};

#[derive(Clone)]
pub(crate) enum Output {
    /// The request could not be read.
    Rejected,
    Code(String),
    /// The result of code, as a text and as it is.
    Valued(Box<(String, Value)>),
    Text(String),
    /// The request's messages, and a text for each of those whose content is one.
    Messages(Box<(Value, Vec<String>)>),
    Prompt(Box<Messages>),
    Stored(Box<StoringOutput>),
    /// Each text, and what it wrote.
    Texts(Vec<(String, Writes)>),
}

impl Output {
    /// Whether the run ends with one table of variables.
    #[inline(always)]
    pub fn has_one_table(&self) -> bool {
        !matches!(self, Self::Rejected | Self::Texts(_))
    }

    #[inline(always)]
    pub fn is_of_code(&self) -> bool {
        matches!(self, Self::Code(_) | Self::Valued(_))
    }

    /// The result of code, or the one rendered text.
    pub fn text(&self) -> &str {
        match self {
            Self::Code(text) | Self::Text(text) => text,
            Self::Valued(result) => &result.0,
            _ => "",
        }
    }

    /// The texts that the run made, as against those that it echoes.
    pub(super) fn rendered(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        match self {
            Self::Rejected => Box::new(std::iter::empty()),
            Self::Code(_) | Self::Valued(_) | Self::Text(_) => Box::new(std::iter::once(self.text())),
            Self::Messages(messages) => Box::new(messages.1.iter().map(String::as_str)),
            Self::Prompt(messages) => Box::new(messages.rendered()),
            Self::Stored(stored) => Box::new(stored.rendered()),
            Self::Texts(texts) => Box::new(texts.iter().map(|(text, _)| text.as_str())),
        }
    }

    #[inline(always)]
    pub(super) fn rendered_bytes(&self) -> usize {
        match self {
            Self::Code(text) | Self::Text(text) => text.len(),
            _ => self.rendered().map(str::len).sum(),
        }
    }

    /// The field of a response that holds it.
    pub fn field(&self) -> &'static str {
        match self {
            Self::Code(_) | Self::Valued(_) => "result",
            Self::Rejected | Self::Text(_) => "text",
            Self::Messages(_) | Self::Prompt(_) => "messages",
            Self::Stored(stored) if stored.reply.is_some() => "stored_reply",
            Self::Stored(_) => "display",
            Self::Texts(_) => "texts",
        }
    }

    /// Writes the value of that field.
    pub fn write(&self, out: &mut impl Sink) {
        match self {
            Self::Rejected | Self::Code(_) | Self::Valued(_) | Self::Text(_) => out.text(self.text()),
            Self::Messages(messages) => write_messages(out, &messages.0, &messages.1),
            Self::Prompt(messages) => messages.write(out),
            Self::Stored(stored) if stored.reply.is_some() => stored.write_reply(out),
            Self::Stored(stored) => stored.write_display(out),
            Self::Texts(texts) => out.list(texts, |out, (text, _)| out.text(text)),
        }
    }
}

/// A message's content, if it is text.
pub(super) fn content(document: &Document, message: Val) -> Option<&str> {
    let Val::Dict(id) = message else { return None };
    if let Val::Str(text) = document.get(id, "content")? { Some(document.text(text)) } else { None }
}

fn write_messages(out: &mut impl Sink, messages: &Value, rendered: &[String]) {
    let (document, mut rendered) = (&*messages.document, rendered.iter());
    let items = if let Val::List(id) = messages.root { document.list(id) } else { &[] };
    out.list(items, |out, &message| match (message, content(document, message).and_then(|_| rendered.next())) {
        (Val::Dict(id), Some(text)) => out.object(|out| {
            for entry in document.dict(id).entries {
                match document.key(entry.key) {
                    "content" => out.field("content").text(text),
                    key => out.key(key).value(document, entry.value),
                }
            }
        }),
        _ => out.value(document, message),
    });
}
