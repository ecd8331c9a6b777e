//! Text of which some stretches are data, and so must never run as macros.

use std::ops::Range;

use smallvec::SmallVec;

use crate::base::error::{Result, Span};
use crate::base::meter::{Meter, Writer};

/// The stretches of one text that are data, in order. None is empty, and no two touch.
#[derive(Clone, Default)]
pub(crate) struct Stretches(SmallVec<[Span; 2]>);

impl Stretches {
    /// Those of a text that has no data.
    pub fn none() -> &'static Self {
        static NONE: Stretches = Stretches(SmallVec::new_const());
        &NONE
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }

    /// Adds a stretch that starts no sooner than the others end.
    pub fn add(&mut self, stretch: Range<usize>, meter: &mut Meter) -> Result<()> {
        match self.0.last_mut() {
            _ if stretch.is_empty() => {}
            Some(last) if last.end as usize == stretch.start => last.end = stretch.end as u32,
            _ => {
                meter.allocate_items::<Span>(2)?;
                self.0.push(Span::new(stretch.start, stretch.end));
            }
        }
        Ok(())
    }

    /// Adds those in a part of another text, which has been appended at `start`.
    #[inline]
    pub fn add_from(&mut self, other: &Self, part: Range<usize>, start: usize, meter: &mut Meter) -> Result<()> {
        for stretch in other.within(part.clone()) {
            meter.charge(1)?;
            self.add(stretch.start - part.start + start..stretch.end - part.start + start, meter)?;
        }
        Ok(())
    }

    /// What there is of each inside `part`.
    #[inline]
    pub fn within(&self, part: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let first = self.0.partition_point(|span| span.end as usize <= part.start);
        let cut = move |span: &Span| part.start.max(span.start as usize)..part.end.min(span.end as usize);
        self.0[first..].iter().map(cut).take_while(|stretch| !stretch.is_empty())
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().map(|span| span.range())
    }

    #[inline(always)]
    pub fn overlap(&self, part: Range<usize>) -> bool {
        !self.is_empty() && self.within(part).next().is_some()
    }

    /// Forgets all from `start` on.
    #[inline]
    pub fn cut_back(&mut self, start: usize) {
        while let Some(last) = self.0.last_mut() {
            if (last.start as usize) < start {
                last.end = last.end.min(start as u32);
                break;
            }
            self.0.pop();
        }
    }
}

/// Its length has been paid for.
#[derive(Clone, Default)]
pub(crate) struct MarkedText {
    pub text: String,
    pub data: Stretches,
    /// Whether the host lets data run macros, so that only code is kept out of it.
    pub data_acts: bool,
}

impl MarkedText {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.text.len()
    }

    #[inline(always)]
    pub fn push(&mut self, text: &str, meter: &mut Meter) -> Result<()> {
        Writer::new(&mut self.text, meter).push_str(text)
    }

    /// Appends a part of another text, in which `data` are the stretches that are data.
    pub fn push_part(&mut self, (text, data): (&str, &Stretches), part: Range<usize>, meter: &mut Meter) -> Result<()> {
        meter.charge(1)?;
        self.data.add_from(data, part.clone(), self.text.len(), meter)?;
        self.push(&text[part], meter)
    }

    /// The same, for a text of this type.
    pub fn keep(&mut self, from: &Self, part: Range<usize>, meter: &mut Meter) -> Result<()> {
        self.push_part((&from.text, &from.data), part, meter)
    }

    /// Marks all from `start` on as data.
    pub fn mark_from(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        self.data.cut_back(start);
        self.data.add(start..self.text.len(), meter)
    }

    #[inline(always)]
    pub fn has_data_from(&self, start: usize) -> bool {
        self.data.overlap(start..usize::MAX)
    }

    /// Whether a part holds data that can be no syntax.
    #[inline(always)]
    pub fn is_inert(&self, part: Range<usize>) -> bool {
        self.data.overlap(part) && !self.data_acts
    }

    #[inline(always)]
    pub fn cut_back(&mut self, start: usize, meter: &mut Meter) {
        let freed = self.len() - start;
        meter.release(freed);
        self.text.truncate(start);
        if freed > 1 << 20 {
            self.text.shrink_to(2 * start);
        }
        self.data.cut_back(start);
    }

    /// Takes a stretch out, and moves what follows it up.
    pub fn remove(&mut self, stretch: Range<usize>, meter: &mut Meter) -> Result<()> {
        if stretch.is_empty() {
            return Ok(());
        }
        meter.charge_bulk(self.len() - stretch.end)?;
        if self.has_data_from(stretch.start) {
            let mut later = Stretches::default();
            meter.temporarily(|meter| later.add_from(&self.data, stretch.end..self.len(), 0, meter))?;
            self.data.cut_back(stretch.start);
            self.data.add_from(&later, 0..self.len(), stretch.start, meter)?;
        }
        meter.release(stretch.len());
        self.text.drain(stretch);
        Ok(())
    }

    /// Moves all from `start` on to a text of its own.
    pub fn split_off(&mut self, start: usize, meter: &mut Meter) -> Result<Self> {
        let mut tail = Self { data_acts: self.data_acts, ..Self::default() };
        tail.keep(self, start..self.len(), meter)?;
        self.cut_back(start, meter);
        Ok(tail)
    }
}
