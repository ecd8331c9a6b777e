//! The messages of a prompt. They refer to the rendered text and to the history, and are copied only when asked for.

use std::ops::Range;
use std::sync::Arc;

use super::history::{self, History};
use crate::data::sink::Sink;
use crate::error::{Result, Span};
use crate::meter::Meter;

#[derive(Clone, Debug)]
enum Part {
    Made {
        role: &'static str,
        name: Option<&'static str>,
        content: Span,
    },
    /// A run of the history's messages that are sent.
    History(Range<usize>),
}

#[derive(Clone, Debug)]
pub(crate) struct Messages {
    /// All that was rendered, whether or not it is sent.
    text: String,
    history: Option<Arc<History>>,
    parts: Vec<Part>,
}

impl Messages {
    pub(super) fn new(text: String, history: Option<&Arc<History>>, expected: usize) -> Self {
        Self { text, history: history.cloned(), parts: Vec::with_capacity(expected + 8) }
    }

    pub(super) fn text(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    pub(super) fn history_len(&self) -> usize {
        self.history.as_ref().map_or(0, |history| history.sent.len())
    }

    /// Pays for the message as it will be copied. An empty one is dropped.
    pub(super) fn add(
        &mut self,
        role: &'static str,
        name: Option<&'static str>,
        content: Span,
        meter: &mut Meter,
    ) -> Result<()> {
        const MESSAGE_BYTES: usize = 384;
        if content.len() > 0 {
            meter.allocate(MESSAGE_BYTES + content.len())?;
            self.parts.push(Part::Made { role, name, content });
        }
        Ok(())
    }

    pub(super) fn add_history(&mut self, messages: Range<usize>) {
        if !messages.is_empty() {
            self.parts.push(Part::History(messages));
        }
    }

    /// The contents that were rendered. The history is only echoed.
    pub fn rendered(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match *part {
            Part::Made { content, .. } => Some(self.text(content)),
            Part::History(_) => None,
        })
    }

    /// Each message: its part, and its place in the history if it is from there.
    fn each(&self) -> impl Iterator<Item = (&Part, usize)> {
        self.parts.iter().flat_map(|part| {
            let places = if let Part::History(messages) = part { messages.clone() } else { 0..1 };
            places.map(move |at| (part, at))
        })
    }

    pub fn for_each_text(&self, mut take: impl FnMut(String)) {
        for (part, at) in self.each() {
            match (part, &self.history) {
                (&Part::Made { content, .. }, _) => take(self.text(content).into()),
                (_, Some(history)) => take(history::text_of(history.document(), history.sent[at]).into()),
                (_, None) => {}
            }
        }
    }

    pub fn write(&self, out: &mut impl Sink) {
        let history_bytes = self.history.as_ref().map_or(0, |history| history.bytes);
        out.reserve(self.text.len() + history_bytes, self.parts.len() + self.history_len());
        out.list(self.each(), |out, (part, at)| match (part, &self.history) {
            (&Part::Made { role, name, content }, _) => out.object(|out| {
                out.field("role").text(role);
                out.field("content").text(self.text(content));
                if let Some(name) = name {
                    out.field("name").text(name);
                }
            }),
            (_, Some(history)) => out.value(history.document(), history.sent[at]),
            (_, None) => {}
        });
    }
}
