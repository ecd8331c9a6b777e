//! A text on its way into a prompt. It knows where it came from, and which of its parts must never run.

use std::ops::Range;
use std::rc::Rc;

use super::origin::Origin;
use crate::base::error::Result;
use crate::base::meter::{Meter, Writer};
use crate::semantics::javascript;
use crate::tavern::files::Typed;
use crate::template::marked::{MarkedText, Stretches};
use crate::template::push_as_pattern;

pub(super) enum Words<'p> {
    Typed(&'p Typed),
    Borrowed(&'p str),
    /// Its length has been paid for.
    Made(String),
}

/// What the macros in a text may do, from the most to the least.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Trust {
    Template,
    /// They run, except for `{{python:}}`.
    Chat,
    Data,
}

pub(super) struct Segment<'p> {
    pub words: Words<'p>,
    pub trust: Trust,
    pub origin: Origin<'p>,
    /// Most segments have neither of these.
    details: Option<Box<Details<'p>>>,
}

#[derive(Clone, Default)]
struct Details<'p> {
    data: Stretches,
    /// The origins of the texts that were joined to it or printed in it. Its parts and copies share them.
    further_origins: Option<Rc<Vec<Origin<'p>>>>,
}

impl<'p> Segment<'p> {
    #[inline]
    pub fn new(words: Words<'p>, trust: Trust, origin: Origin<'p>) -> Self {
        Self { words, trust, origin, details: None }
    }

    #[inline]
    pub fn typed(typed: &'p Typed, origin: Origin<'p>) -> Self {
        Self::new(Words::Typed(typed), Trust::Template, origin)
    }

    #[inline]
    pub fn empty(origin: Origin<'p>) -> Self {
        Self::new(Words::Borrowed(""), Trust::Template, origin)
    }

    /// An empty text that is to take this one's place.
    pub fn successor(&self) -> Self {
        let mut successor = Self::new(Words::Borrowed(""), self.trust, self.origin);
        if let Some(origins) = self.details.as_ref().and_then(|details| details.further_origins.clone()) {
            successor.details().further_origins = Some(origins);
        }
        successor
    }

    /// The same, with a text that has been paid for, and the stretches of that which are data.
    pub fn successor_with(&self, text: String, trust: Trust, data: Stretches) -> Self {
        let mut successor = Self { words: Words::Made(text), trust, ..self.successor() };
        if !data.is_empty() {
            successor.details().data = data;
        }
        successor
    }

    #[inline]
    pub fn text(&self) -> &str {
        match &self.words {
            Words::Typed(typed) => &typed.text,
            Words::Borrowed(text) => text,
            Words::Made(text) => text,
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.text().is_empty()
    }

    #[inline]
    pub fn data(&self) -> &Stretches {
        self.details.as_ref().map_or(Stretches::none(), |details| &details.data)
    }

    /// A copy for macros to print, in which all that is not a template is data.
    pub fn to_marked(&self, meter: &mut Meter) -> Result<MarkedText> {
        let mut marked = MarkedText::default();
        marked.push_part((self.text(), self.data()), 0..self.text().len(), meter)?;
        if self.trust != Trust::Template {
            marked.mark_from(0, meter)?;
        }
        Ok(marked)
    }

    /// The text as a regular expression in which its data matches literally, if it has any data.
    pub fn with_literal_data(&self, meter: &mut Meter) -> Result<Option<String>> {
        if self.data().is_empty() {
            return Ok(None);
        }
        let mut pattern = String::new();
        let mut out = Writer::new(&mut pattern, meter);
        let mut done = 0;
        for stretch in self.data().iter() {
            out.push_str(&self.text()[done..stretch.start])?;
            done = stretch.end;
            push_as_pattern(&mut out, &self.text()[stretch])?;
        }
        out.push_str(&self.text()[done..])?;
        Ok(Some(pattern))
    }

    fn further_origins(&self) -> &[Origin<'p>] {
        self.details.as_ref().and_then(|details| details.further_origins.as_deref()).map_or(&[], |origins| origins)
    }

    pub fn origins(&self) -> impl Iterator<Item = Origin<'p>> {
        let further = self.further_origins().iter().filter(|further| further.identity() != self.origin.identity());
        std::iter::once(self.origin).chain(further.copied())
    }

    fn details(&mut self) -> &mut Details<'p> {
        self.details.get_or_insert_default()
    }

    pub fn add_origins(&mut self, origins: impl IntoIterator<Item = Origin<'p>>) {
        Rc::make_mut(self.details().further_origins.get_or_insert_default()).extend(origins);
    }

    pub fn copy(&self, meter: &mut Meter) -> Result<Self> {
        if let Some(details) = &self.details {
            meter.allocate(size_of::<Details>() + details.data.bytes())?;
        }
        let words = match self.words {
            Words::Typed(typed) => Words::Typed(typed),
            Words::Borrowed(text) => Words::Borrowed(text),
            Words::Made(ref text) => meter.allocate(text.len()).map(|()| Words::Made(text.clone()))?,
        };
        Ok(Self { words, details: self.details.clone(), ..*self })
    }

    /// Gives its memory back to the meter.
    #[inline]
    pub fn discard(self, meter: &mut Meter) {
        if let Words::Made(text) = &self.words {
            meter.release(text.len());
        }
    }

    /// Moves the text out, and leaves an empty one of the same origin.
    #[inline]
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::empty(self.origin))
    }

    /// Frees room that was reserved and not used, which the meter does not know of.
    pub fn shrink(&mut self) {
        if let Words::Made(text) = &mut self.words
            && text.capacity() > 2 * text.len() + 256
        {
            text.shrink_to_fit();
        }
    }

    /// Makes room for a text of about `bytes`, if it is still empty.
    pub fn reserve(&mut self, bytes: usize, meter: &Meter) {
        if self.is_empty() {
            self.words = Words::Made(String::with_capacity(bytes.min(meter.memory_left())));
        }
    }

    /// Appends text that is as trusted as this is.
    #[inline]
    pub fn push(&mut self, piece: &str, meter: &mut Meter) -> Result<()> {
        if let Words::Made(text) = &mut self.words {
            return Writer::new(text, meter).push_str(piece);
        }
        let mut text = String::new();
        let mut out = Writer::new(&mut text, meter);
        out.push_str(self.text())?;
        out.push_str(piece)?;
        self.words = Words::Made(text);
        Ok(())
    }

    pub fn push_data(&mut self, piece: &str, meter: &mut Meter) -> Result<()> {
        let start = self.text().len();
        self.push(piece, meter)?;
        self.mark_data(start..start + piece.len(), meter)
    }

    fn mark_data(&mut self, range: Range<usize>, meter: &mut Meter) -> Result<()> {
        if self.trust == Trust::Data || range.is_empty() {
            return Ok(());
        }
        self.details().data.add(range, meter)
    }

    /// Appends a part of another text. What is less trusted than this one becomes data in it.
    #[inline]
    pub fn push_part(&mut self, from: &Segment, part: Range<usize>, meter: &mut Meter) -> Result<()> {
        if from.trust > self.trust {
            return self.push_data(&from.text()[part], meter);
        }
        let start = self.text().len();
        self.push(&from.text()[part.clone()], meter)?;
        if self.trust != Trust::Data && from.data().overlap(part.clone()) {
            self.details().data.add_from(from.data(), part, start, meter)?;
        }
        Ok(())
    }

    pub fn push_whole(&mut self, from: &Segment, meter: &mut Meter) -> Result<()> {
        self.push_part(from, 0..from.text().len(), meter)
    }

    /// Appends all of another text, and its origins.
    pub fn append(&mut self, other: Self, meter: &mut Meter) -> Result<()> {
        meter.charge(4 + other.further_origins().len())?;
        self.push_part(&other, 0..other.text().len(), meter)?;
        self.add_origins(other.origins());
        other.discard(meter);
        Ok(())
    }

    /// Joins the texts that are not empty, with LF between them.
    pub fn join(texts: impl IntoIterator<Item = Self>, meter: &mut Meter) -> Result<Option<Self>> {
        let mut texts = texts.into_iter().filter(|text| !text.is_empty());
        let Some(mut whole) = texts.next() else { return Ok(None) };
        for text in texts {
            if whole.trust != Trust::Template {
                whole = whole.into_template(meter)?;
            }
            whole.push("\n", meter)?;
            whole.append(text, meter)?;
        }
        Ok(Some(whole))
    }

    /// The same text, in a form that templates can be appended to.
    fn into_template(self, meter: &mut Meter) -> Result<Self> {
        let mut template = Self { trust: Trust::Template, ..self.successor() };
        template.push_part(&self, 0..self.text().len(), meter)?;
        self.discard(meter);
        Ok(template)
    }

    pub fn part(&self, part: Range<usize>, meter: &mut Meter) -> Result<Self> {
        let mut copy = self.successor();
        copy.push_part(self, part, meter).map(|()| copy)
    }

    /// Keeps only a part.
    pub fn cut(self, part: Range<usize>, meter: &mut Meter) -> Result<Self> {
        if part.len() == self.text().len() {
            return Ok(self);
        }
        self.part(part, meter).inspect(|_| self.discard(meter))
    }

    /// The text with `Name: ` before it.
    pub fn labelled(self, name: &str, meter: &mut Meter) -> Result<Self> {
        let mut labelled = self.successor();
        labelled.push_data(name, meter)?;
        labelled.push(": ", meter)?;
        labelled.push_whole(&self, meter)?;
        self.discard(meter);
        Ok(labelled)
    }

    pub fn stripped(self, meter: &mut Meter) -> Result<Self> {
        let kept = javascript::trim(self.text(), meter)?;
        self.cut(kept, meter)
    }

    /// The text without any `unwanted`.
    pub fn without(self, unwanted: &str, meter: &mut Meter) -> Result<Self> {
        meter.charge_bulk(self.text().len() + 8 * unwanted.len())?;
        let (mut rest, mut done) = (None, 0);
        for at in memchr::memmem::find_iter(self.text().as_bytes(), unwanted).filter(|_| !unwanted.is_empty()) {
            meter.charge(2)?;
            rest.get_or_insert_with(|| self.successor()).push_part(&self, done..at, meter)?;
            done = at + unwanted.len();
        }
        let Some(mut rest) = rest else { return Ok(self) };
        rest.push_part(&self, done..self.text().len(), meter)?;
        self.discard(meter);
        Ok(rest)
    }
}
