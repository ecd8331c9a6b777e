//! The text that a render builds, in which the arguments of a macro are also worked out.

use std::ops::Range;

use crate::error::{Result, Span};
use crate::meter::{Meter, Writer};
use crate::semantics::javascript::{self, is_space};

/// `{{trim}}` prints itself, so that it can pass through a variable, and is applied when the render ends.
pub(super) const TRIM: &str = "{{trim}}";

#[derive(Default)]
pub(super) struct Output {
    pub text: String,
    /// The stretches that are data, in order.
    tainted: Vec<Span>,
}

impl Output {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), tainted: Vec::new() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.text.len()
    }

    #[inline(always)]
    pub fn push(&mut self, text: &str, meter: &mut Meter) -> Result<()> {
        Writer::new(&mut self.text, meter).push_str(text)
    }

    /// Marks all from `start` on as data.
    #[cold]
    pub fn taint_from(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        while self.tainted.pop_if(|span| span.start as usize >= start).is_some() {}
        if start < self.len() {
            meter.allocate_items::<Span>(1)?;
            self.tainted.push(Span::new(start, self.len()));
        }
        Ok(())
    }

    #[inline]
    pub fn is_tainted(&self, range: Range<usize>) -> bool {
        let next = self.tainted.get(self.tainted.partition_point(|span| span.end as usize <= range.start));
        next.is_some_and(|span| (span.start as usize) < range.end)
    }

    #[inline]
    pub fn cut_back(&mut self, start: usize, meter: &mut Meter) {
        let freed = self.len() - start;
        meter.release(freed);
        self.text.truncate(start);
        if freed > 1 << 20 {
            self.text.shrink_to(2 * start);
        }
        while self.tainted.pop_if(|span| span.start as usize >= start).is_some() {}
        self.tainted.last_mut().into_iter().for_each(|span| span.end = span.end.min(start as u32));
    }

    /// Moves all from `start` on to an output of its own, which is still paid for.
    fn split_off(&mut self, start: usize, meter: &mut Meter) -> Result<Self> {
        if start == 0 {
            return Ok(std::mem::replace(self, Self::with_capacity(self.len())));
        }
        let mut tail = Self::default();
        tail.keep(self, start..self.len(), meter)?;
        self.cut_back(start, meter);
        Ok(tail)
    }

    /// Appends a part of another output, with its taint.
    fn keep(&mut self, from: &Self, part: Range<usize>, meter: &mut Meter) -> Result<()> {
        meter.charge(1)?;
        let first = from.tainted.partition_point(|span| span.end as usize <= part.start);
        for span in from.tainted[first..].iter().take_while(|span| (span.start as usize) < part.end && !part.is_empty())
        {
            meter.allocate_items::<Span>(1)?;
            let moved = |at: u32| (at as usize).clamp(part.start, part.end) - part.start + self.text.len();
            self.tainted.push(Span::new(moved(span.start), moved(span.end)));
        }
        self.push(&from.text[part], meter)
    }

    /// Keeps only `kept` of all from `start` on.
    fn narrow(&mut self, start: usize, kept: Range<usize>, meter: &mut Meter) -> Result<()> {
        self.cut_back(start + kept.end, meter);
        if kept.start > 0 {
            let tail = self.split_off(start + kept.start, meter)?;
            self.cut_back(start, meter);
            self.keep(&tail, 0..tail.len(), meter)?;
            meter.release(tail.len());
        }
        Ok(())
    }

    /// Takes the indentation of the first line that is not blank from every line, and then strips the whole.
    pub fn tidy(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        let indent_of = |line: &str| line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let kept = javascript::trim(&self.text[start..], meter)?;
        let indent = indent_of(self.text[start..start + kept.start].rsplit('\n').next().unwrap_or_default());
        self.narrow(start, kept, meter)?;
        if indent == 0 {
            return Ok(());
        }
        let (old, mut end) = (self.split_off(start, meter)?, 0);
        for line in old.text.split_inclusive('\n') {
            meter.charge_scan(line.len())?;
            let (content, begin) = (line.strip_suffix('\n').unwrap_or(line), end);
            end += line.len();
            let cut = if indent_of(content) >= indent {
                indent
            } else {
                content.len() - content.trim_start_matches(is_space).len()
            };
            self.keep(&old, begin + cut..end, meter)?;
        }
        meter.release(old.len());
        Ok(())
    }

    /// Where the next `{{trim}}` that is not data is.
    fn find_trim(&self, mut from: usize, meter: &mut Meter) -> Result<Option<usize>> {
        let bytes = self.text.as_bytes();
        while let Some(at) = memchr::memchr(b'{', &bytes[from..]).map(|gap| from + gap) {
            meter.charge(1)?;
            let mark = at..at + TRIM.len();
            if bytes.get(mark.clone()).is_some_and(|text| text.eq_ignore_ascii_case(TRIM.as_bytes()))
                && !self.is_tainted(mark)
            {
                return Ok(Some(at));
            }
            from = at + 1;
        }
        Ok(None)
    }

    /// Removes each `{{trim}}` from `start` on, with the runs of LF and CRLF on both sides.
    pub fn apply_trims(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        meter.charge_bulk(self.len() - start)?;
        if self.find_trim(start, meter)?.is_none() {
            return Ok(());
        }
        let (old, mut done) = (self.split_off(start, meter)?, 0);
        while let Some(at) = old.find_trim(done, meter)? {
            let (mut before, mut after) = (&old.text[done..at], &old.text[at + TRIM.len()..]);
            while let Some(rest) = before.strip_suffix('\n') {
                before = meter.charge(1).map(|()| rest.strip_suffix('\r').unwrap_or(rest))?;
            }
            while let Some(rest) = after.strip_prefix('\n').or_else(|| after.strip_prefix("\r\n")) {
                after = meter.charge(1).map(|()| rest)?;
            }
            self.keep(&old, done..done + before.len(), meter)?;
            done = old.len() - after.len();
        }
        self.keep(&old, done..old.len(), meter).map(|()| meter.release(old.len()))
    }
}
