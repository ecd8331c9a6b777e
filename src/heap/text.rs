//! The strings of a run.

use super::Heap;
use crate::data::Text;
use crate::error::Result;
use crate::meter::{Meter, Writer, whole_characters};
use crate::semantics::text::part;

impl Heap<'_> {
    #[inline]
    fn all_text(&self, text: Text) -> &str {
        if text.is_in_document() { &self.input.text } else { &self.arena.text }
    }

    #[inline(always)]
    pub fn text(&self, text: Text) -> &str {
        part(self.all_text(text), text.range())
    }

    #[inline]
    pub fn bytes(&self, text: Text) -> &[u8] {
        &self.all_text(text).as_bytes()[text.range()]
    }

    /// Gives away all the text that the run made, when it ends.
    pub fn take_text(&mut self) -> String {
        std::mem::take(&mut self.arena.text)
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
        if text.is_in_document() {
            let text = part(&self.input.text, text.range());
            return self.writer(meter).push_str(text);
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
        if left.is_in_document() || left.range().end != self.text_end() {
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
