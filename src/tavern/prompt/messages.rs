//! The messages of a finished prompt. They share the texts of the files and of the history, and squashed ones are
//! joined only when they are written out.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::budget::Cut;
use super::history::{Form, History};
use super::message::Message;
use super::segment::{Segment, Words};
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::data::sink::Sink;
use crate::data::{Val, Value};
use crate::tavern::files::Role;

/// What a message takes beside its text, when it is written out.
const MESSAGE_BYTES: usize = 384;

#[derive(Clone, Debug)]
enum Line {
    Shared(Arc<str>),
    Own(String),
    /// The text of a message of the history.
    Stored(u32),
}

#[derive(Clone, Debug)]
struct Sent {
    role: Role,
    name: Option<Cow<'static, str>>,
    /// Its content is these, with LF between them.
    lines: Range<u32>,
    /// The message of the history whose other members it has.
    stored: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Messages {
    sent: Vec<Sent>,
    lines: Vec<Line>,
    history: Option<Arc<History>>,
    /// About how much text there is beside the history's.
    bytes: usize,
    /// What post-processing has made of them, which is then written in their place.
    pub(super) processed: Option<Value>,
    pub prefill: Option<String>,
    pub stored_greeting: Option<String>,
    pub stored_input: Option<String>,
    pub timed_lore: Option<Value>,
    /// `None` if there was no budget.
    pub cut: Option<Cut>,
    /// The tokenizer that SillyTavern would choose, if the choice was left to it, and the one that stood in for that.
    pub tokenizer: Option<&'static str>,
    pub stand_in: Option<&'static str>,
    pub explanation: Option<Value>,
}

impl Messages {
    pub(super) fn new(history: Option<&Arc<History>>, expected: usize) -> Self {
        let (sent, lines) = (Vec::with_capacity(expected), Vec::with_capacity(expected));
        Self { sent, lines, history: history.cloned(), ..Self::default() }
    }

    /// Pays for the message as it will be copied. Echoing one of the history is free.
    #[inline(always)]
    pub(super) fn add(&mut self, message: Message, meter: &mut Meter) -> Result<()> {
        let Message { role, name, content, stored, form, .. } = message;
        let first = self.lines.len() as u32;
        match (stored, &content.words) {
            (Some(_), _) if form != Form::Text => {}
            (Some(at), Words::Borrowed(_)) => self.lines.push(Line::Stored(at)),
            _ => meter.allocate(MESSAGE_BYTES).and_then(|()| self.add_line(content, meter))?,
        }
        self.sent.push(Sent { role, name, lines: first..self.lines.len() as u32, stored });
        Ok(())
    }

    /// Adds a line to the last message.
    pub(super) fn extend_last(&mut self, text: Segment, meter: &mut Meter) -> Result<()> {
        self.add_line(text, meter)?;
        if let Some(last) = self.sent.last_mut() {
            last.lines.end += 1;
        }
        Ok(())
    }

    fn add_line(&mut self, text: Segment, meter: &mut Meter) -> Result<()> {
        meter.allocate(size_of::<Line>() + text.text().len())?;
        self.bytes += 1 + text.text().len();
        self.lines.push(match text.words {
            Words::Typed(typed) => Line::Shared(Arc::clone(&typed.text)),
            Words::Borrowed(text) => Line::Own(text.into()),
            Words::Made(text) => Line::Own(text),
        });
        Ok(())
    }

    #[inline]
    fn lines_of(&self, sent: &Sent) -> impl Iterator<Item = &str> {
        self.lines[sent.lines.start as usize..sent.lines.end as usize].iter().map(|line| match line {
            Line::Shared(text) => &**text,
            Line::Own(text) => text,
            Line::Stored(at) => self.history.as_ref().map_or("", |history| history.plain_text(*at as usize)),
        })
    }

    fn text_of(&self, sent: &Sent) -> String {
        match sent.stored.zip(self.history.as_ref()) {
            Some((at, history)) if sent.lines.is_empty() => history.text(at as usize).into(),
            _ => self.lines_of(sent).collect::<Vec<_>>().join("\n"),
        }
    }

    pub(super) fn last_text(&self) -> String {
        self.sent.last().map(|last| self.text_of(last)).unwrap_or_default()
    }

    /// The texts that were rendered. The history is only echoed.
    pub fn rendered(&self) -> impl Iterator<Item = &str> {
        let lines = self.lines.iter().filter_map(|line| match line {
            Line::Shared(text) => Some(&**text),
            Line::Own(text) => Some(text),
            Line::Stored(_) => None,
        });
        lines.chain(self.prefill.as_deref()).chain(self.stored_greeting.as_deref()).chain(self.stored_input.as_deref())
    }

    /// About how much they take when they are written.
    pub(super) fn written_bytes(&self) -> usize {
        let of_stored = |sent: &Sent| match sent.stored.zip(self.history.as_ref()) {
            Some((at, history)) if sent.lines.is_empty() => history.json(at as usize).len(),
            Some((at, history)) => history.plain_text(at as usize).len(),
            None => 0,
        };
        self.bytes + self.sent.iter().map(|sent| MESSAGE_BYTES + of_stored(sent)).sum::<usize>()
    }

    pub fn write(&self, out: &mut impl Sink) {
        if let Some(processed) = &self.processed {
            return out.value(&processed.document, processed.root);
        }
        let history_bytes = self.history.as_ref().map_or(0, |history| history.bytes);
        out.reserve(self.bytes + history_bytes, self.sent.len());
        out.list(&self.sent, |out, sent| match sent.stored.zip(self.history.as_ref()) {
            Some((at, history)) => self.write_stored(out, sent, history, at as usize),
            None => out.object(|out| {
                out.field("role").text(sent.role.name());
                self.write_own_members(out, sent);
            }),
        });
    }

    fn write_own_members(&self, out: &mut impl Sink, sent: &Sent) {
        out.field("content").lines(self.lines_of(sent));
        if let Some(name) = &sent.name {
            out.field("name").text(name);
        }
    }

    fn write_stored(&self, out: &mut impl Sink, sent: &Sent, history: &History, at: usize) {
        let (document, stored) = (history.document(), &history.stored[at]);
        let has_own_text = sent.lines.len() == 1 && matches!(self.lines[sent.lines.start as usize], Line::Stored(_));
        let is_unchanged = sent.lines.is_empty() || has_own_text && sent.name.is_none() && !stored.has_name();
        let (Val::Dict(id), false) = (stored.whole, is_unchanged && !stored.has_reasoning()) else {
            return out.value(document, stored.whole);
        };
        out.object(|out| {
            for entry in document.dict(id).entries {
                match document.key(entry.key) {
                    "extra" if stored.has_reasoning() => {}
                    "content" if !is_unchanged => self.write_own_members(out, sent),
                    "name" if !is_unchanged => {}
                    key => out.key(key).value(document, entry.value),
                }
            }
        });
    }
}
