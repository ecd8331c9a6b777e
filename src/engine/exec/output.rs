//! What each kind of task makes, and its JSON form.

use crate::data::sink::Sink;
use crate::data::{Document, Val, Value};
use crate::runtime::store::Writes;
use crate::tavern::prompt::Messages;

#[derive(Clone)]
pub(crate) enum Output {
    /// The request could not be read.
    Rejected,
    Code(String),
    Text(String),
    /// The request's messages, and a text for each of those whose content is one.
    Messages(Box<(Value, Vec<String>)>),
    Prompt(Box<Messages>),
    /// Each text, and what it wrote.
    Texts(Vec<(String, Writes)>),
}

impl Output {
    /// Whether the run ends with one table of variables.
    #[inline(always)]
    pub fn has_one_table(&self) -> bool {
        !matches!(self, Self::Rejected | Self::Texts(_))
    }

    /// The texts that the run made, as against those that it echoes.
    pub(super) fn rendered(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        match self {
            Self::Rejected => Box::new(std::iter::empty()),
            Self::Code(text) | Self::Text(text) => Box::new(std::iter::once(text.as_str())),
            Self::Messages(messages) => Box::new(messages.1.iter().map(String::as_str)),
            Self::Prompt(messages) => Box::new(messages.rendered()),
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

    /// Hands over the result, or each text or message in turn.
    #[inline(always)]
    pub fn for_each_text(self, mut take: impl FnMut(String)) {
        match self {
            Self::Rejected => {}
            Self::Code(text) | Self::Text(text) => take(text),
            Self::Messages(messages) => messages.1.into_iter().for_each(take),
            Self::Prompt(messages) => messages.for_each_text(take),
            Self::Texts(texts) => texts.into_iter().for_each(|(text, _)| take(text)),
        }
    }

    /// The field of a response that holds it.
    pub fn field(&self) -> &'static str {
        match self {
            Self::Code(_) => "result",
            Self::Rejected | Self::Text(_) => "text",
            Self::Messages(_) | Self::Prompt(_) => "messages",
            Self::Texts(_) => "texts",
        }
    }

    /// Writes the value of that field.
    pub fn write(&self, out: &mut impl Sink) {
        match self {
            Self::Rejected => out.text(""),
            Self::Code(text) | Self::Text(text) => out.text(text),
            Self::Messages(messages) => write_messages(out, &messages.0, &messages.1),
            Self::Prompt(messages) => messages.write(out),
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
