//! The strings of a run.

use std::sync::Arc;

use super::Heap;
use crate::base::error::{Result, Span};
use crate::base::meter::{Meter, Writer, whole_characters};
use crate::data::{Content, Entry, Field, Id, Key, Region, Text, Val};
use crate::semantics::text::part;

/// A text shorter than this is copied faster than it is shared.
pub(crate) const SHORT_BYTES: usize = 256;
/// The first numbers are those of a row's fields. The rest are split between the host's texts and templates' sources.
const MOST_SHARED: usize = (Text::NUMBERED_COUNT - Field::MOST) / 2;

#[inline(never)]
fn numbered<'t>(fields: &[Field<'t>], shared: &'t [Arc<str>], text: Text) -> &'t str {
    let (number, range) = text.numbered_part();
    match number.checked_sub(Field::MOST) {
        Some(at) => part(&shared[at], range),
        None if let Content::Text(whole) = fields[number].0 => part(whole, range),
        None => "",
    }
}

impl Heap<'_> {
    #[inline(always)]
    pub fn text(&self, text: Text) -> &str {
        let whole = match text.region() {
            Region::Heap => &self.arena.text,
            Region::Document => &self.input.text,
            Region::Constants => self.lent.constants,
            Region::Numbered => return numbered(self.lent.fields, &self.arena.shared, text),
        };
        part(whole, text.range())
    }

    #[inline(always)]
    pub fn bytes(&self, text: Text) -> &[u8] {
        let whole = match text.region() {
            Region::Heap => &self.arena.text,
            Region::Document => &self.input.text,
            Region::Constants => self.lent.constants,
            Region::Numbered => return numbered(self.lent.fields, &self.arena.shared, text).as_bytes(),
        };
        &whole.as_bytes()[text.range()]
    }

    /// The value of the row's field in this slot, if the host has put one there that a string can point into.
    #[inline(always)]
    pub fn value_in_slot(&self, slot: usize) -> Option<Val> {
        self.lent.fields.get(slot)?.value_in(slot)
    }

    /// `text` as a string, if it is the one that the run was lent.
    #[inline(always)]
    pub fn as_constants(&self, text: &str) -> Option<Text> {
        std::ptr::eq(self.lent.constants, text).then(|| Text::constants(text.len()))
    }

    /// The same, for code whose text was not lent.
    #[inline(always)]
    pub fn add_constants(&mut self, text: &str, meter: &mut Meter) -> Result<Text> {
        #[inline(never)]
        fn copy(heap: &mut Heap, text: &str, meter: &mut Meter) -> Result<Text> {
            heap.add_text(text, meter)
        }
        if text.is_empty() { Ok(Text::new(0, 0)) } else { copy(self, text, meter) }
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
        if (SHORT_BYTES..Text::NUMBERED_BYTES).contains(&text.len()) && count < MOST_SHARED {
            return Ok(self.add_shared(text));
        }
        self.add_text(text, meter)
    }

    /// The source of a template as a string, if it can be had without a copy. These are counted apart from the texts of
    /// [`Self::share`], so that what those cost does not depend on which templates were in the cache.
    pub fn share_source(&mut self, source: &Arc<str>) -> Option<Text> {
        if source.len() >= Text::NUMBERED_BYTES || self.arena.shared_sources == MOST_SHARED {
            return None;
        }
        self.arena.shared_sources += 1;
        Some(self.add_shared(source))
    }

    fn add_shared(&mut self, text: &Arc<str>) -> Text {
        self.arena.shared.push(Arc::clone(text));
        Text::numbered(Field::MOST + self.arena.shared.len() - 1, text.len())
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

    /// Appends a copy of any string.
    #[inline(always)]
    pub fn append(&mut self, text: Text, meter: &mut Meter) -> Result<()> {
        let outside = match text.region() {
            Region::Heap => return self.append_own(text, meter),
            Region::Document => part(&self.input.text, text.range()),
            Region::Constants => part(self.lent.constants, text.range()),
            Region::Numbered => numbered(self.lent.fields, &self.arena.shared, text),
        };
        Writer::new(&mut self.arena.text, meter).push_str(outside)
    }

    #[inline(always)]
    fn append_own(&mut self, text: Text, meter: &mut Meter) -> Result<()> {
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
