//! The strings of a run.

use std::sync::Arc;

use super::Heap;
use crate::base::error::{Result, Span};
use crate::base::meter::{Meter, Writer, whole_characters};
use crate::data::{Entry, Id, Key, Text, Val};
use crate::semantics::text::part;

/// A text shorter than this is copied faster than it is shared.
pub(crate) const SHORT_BYTES: usize = 256;
const MOST_SHARED: usize = Text::SHARED_COUNT / 2;

#[inline(never)]
fn shared_part(shared: &[Arc<str>], text: Text) -> &str {
    let (number, range) = text.shared_part();
    part(&shared[number], range)
}

impl Heap<'_> {
    #[inline(always)]
    fn all_text(&self, text: Text) -> &str {
        if text.is_on_heap() { &self.arena.text } else { &self.input.text }
    }

    #[inline(always)]
    pub fn text(&self, text: Text) -> &str {
        if text.is_shared() { shared_part(&self.arena.shared, text) } else { part(self.all_text(text), text.range()) }
    }

    #[inline(always)]
    pub fn bytes(&self, text: Text) -> &[u8] {
        if text.is_shared() {
            let (number, range) = text.shared_part();
            return &self.arena.shared[number].as_bytes()[range];
        }
        &self.all_text(text).as_bytes()[text.range()]
    }

    /// The bytes of a dict's key, if it is a string.
    #[inline(always)]
    pub fn key_bytes(&self, key: Val) -> Option<&[u8]> {
        if let Val::Str(text) = key { Some(self.bytes(text)) } else { None }
    }

    /// What a dict holds under the string `key`, whose hash is given.
    pub fn value_at_key(&self, dict: Id, hash: u64, key: &[u8]) -> Option<Val> {
        self.dict(dict).find(hash, |held| self.key_bytes(held) == Some(key)).map(|(_, entry)| entry.value)
    }

    /// The name of a variable that the run has, or the key of a dict that is text.
    pub fn key_of(&self, entry: &Entry) -> Key<'_> {
        let name = if let Val::Str(text) = entry.key { self.text(text) } else { "" };
        Key::hashed(name, Span::new(0, name.len()), entry.hash)
    }

    /// A text of the host's as a string. Unless it is short, or very long, it is not copied and costs nothing.
    pub fn share(&mut self, text: &Arc<str>, meter: &mut Meter) -> Result<Text> {
        let count = self.arena.shared.len() - self.arena.shared_sources;
        if (SHORT_BYTES..Text::SHARED_BYTES).contains(&text.len()) && count < MOST_SHARED {
            return Ok(self.add_shared(text));
        }
        self.add_text(text, meter)
    }

    /// The source of a template as a string, if it can be had without a copy. These are counted apart from the texts of
    /// [`Self::share`], so that what those cost does not depend on which templates were in the cache.
    pub fn share_source(&mut self, source: &Arc<str>) -> Option<Text> {
        if source.len() >= Text::SHARED_BYTES || self.arena.shared_sources == MOST_SHARED {
            return None;
        }
        self.arena.shared_sources += 1;
        Some(self.add_shared(source))
    }

    fn add_shared(&mut self, text: &Arc<str>) -> Text {
        self.arena.shared.push(Arc::clone(text));
        Text::shared(self.arena.shared.len() - 1, text.len())
    }

    /// Where the next text will start. Append to it, then take it with [`Self::text_since`].
    #[inline]
    pub fn text_end(&self) -> usize {
        self.arena.text.len()
    }

    #[inline]
    pub fn text_since(&self, start: usize) -> Text {
        Text::new(start, self.text_end() - start)
    }

    #[inline(always)]
    pub fn add_text(&mut self, text: &str, meter: &mut Meter) -> Result<Text> {
        let start = self.text_end();
        self.writer(meter).push_str(text).map(|()| Text::new(start, text.len()))
    }

    #[inline]
    pub fn writer<'w, 'm>(&'w mut self, meter: &'w mut Meter<'m>) -> Writer<'w, 'm> {
        Writer::new(&mut self.arena.text, meter)
    }

    /// Appends a copy of a string of either arena.
    #[inline(always)]
    pub fn append(&mut self, text: Text, meter: &mut Meter) -> Result<()> {
        if !text.is_on_heap() {
            let text = if text.is_shared() {
                shared_part(&self.arena.shared, text)
            } else {
                part(&self.input.text, text.range())
            };
            return Writer::new(&mut self.arena.text, meter).push_str(text);
        }
        if !meter.try_allocate(text.len()) {
            return meter.allocate(text.len()).and_then(|()| self.append_paid(text, meter));
        }
        self.arena.text.extend_from_within(text.range());
        Ok(())
    }

    #[inline(never)]
    fn append_paid(&mut self, own: Text, meter: &mut Meter) -> Result<()> {
        let all = &mut self.arena.text;
        all.reserve(own.len());
        meter.in_stretches(own.len(), |stretch| {
            all.extend_from_within(whole_characters(all, own.slice(stretch).range()))
        })
    }

    /// `left + right`. The newest string is extended where it is, which keeps a run of `s += ...` linear.
    #[inline(never)]
    pub fn join(&mut self, left: Text, right: Text, meter: &mut Meter) -> Result<Text> {
        let mut joined = Text::new(left.range().start, left.len() + right.len());
        if !left.is_on_heap() || left.range().end != self.text_end() {
            if left.is_followed_by(right) {
                return Ok(left.slice(0..joined.len()));
            }
            joined = Text::new(self.text_end(), joined.len());
            self.append(left, meter)?;
        }
        self.append(right, meter).map(|()| joined)
    }

    pub fn repeat_text(&mut self, text: Text, times: usize, meter: &mut Meter) -> Result<Text> {
        let (start, total) = (self.text_end(), text.len().saturating_mul(times));
        if total > 0 {
            meter.allocate(total - text.len())?;
            self.append(text, meter)?;
            self.arena.text.reserve(total - text.len());
            while let done = self.text_end() - start
                && done < total
            {
                self.append_paid(Text::new(start, done.min(total - done)), meter)?;
            }
        }
        Ok(self.text_since(start))
    }
}
