//! The text that a render builds, in which the arguments of a macro are also worked out.

use std::ops::Range;

use smallvec::SmallVec;

use crate::base::error::{Result, Span};
use crate::base::meter::{Meter, Writer};
use crate::semantics::javascript::{self, is_space};
use crate::template::scene::Printed;

/// `{{trim}}` prints itself, so that it can pass through a variable, and is applied when the render ends.
pub(super) const TRIM: &str = "{{trim}}";

#[derive(Default)]
pub(super) struct Output {
    pub text: String,
    /// The stretches that are data, in order.
    pub tainted: SmallVec<[Span; 2]>,
}

impl Output {
    /// Goes on from the text of earlier templates, which is left alone.
    #[inline]
    pub fn after(text: String) -> Self {
        Self { text, tainted: SmallVec::new() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.text.len()
    }

    #[inline(always)]
    pub fn push(&mut self, text: &str, meter: &mut Meter) -> Result<()> {
        Writer::new(&mut self.text, meter).push_str(text)
    }

    pub fn push_printed(&mut self, printed: &Printed, meter: &mut Meter) -> Result<()> {
        let start = self.len();
        self.push(&printed.text, meter)?;
        if printed.is_data { self.taint_from(start, meter) } else { Ok(()) }
    }

    /// Marks all from `start` on as data.
    pub fn taint_from(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        self.drop_taint_from(start);
        if start < self.len() {
            meter.allocate_items::<Span>(1)?;
            self.tainted.push(Span::new(start, self.len()));
        }
        Ok(())
    }

    #[inline]
    pub fn is_tainted(&self, range: Range<usize>) -> bool {
        if self.tainted.is_empty() {
            return false;
        }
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
        self.drop_taint_from(start);
    }

    #[inline]
    fn drop_taint_from(&mut self, start: usize) {
        while let Some(last) = self.tainted.last_mut() {
            if (last.start as usize) < start {
                last.end = last.end.min(start as u32);
                break;
            }
            self.tainted.pop();
        }
    }

    /// Takes a stretch out, and moves what follows it up.
    fn remove(&mut self, range: Range<usize>, meter: &mut Meter) -> Result<()> {
        if range.is_empty() {
            return Ok(());
        }
        let first = self.tainted.partition_point(|span| span.end as usize <= range.start);
        meter.charge(self.tainted.len() - first + (self.len() - range.end) / 32)?;
        let moved = |at: u32| at - ((at as usize).clamp(range.start, range.end) - range.start) as u32;
        let later: SmallVec<[Span; 2]> = self.tainted.drain(first..).collect();
        let later = later.into_iter().map(|span| Span { start: moved(span.start), end: moved(span.end) });
        self.tainted.extend(later.filter(|span| span.len() > 0));
        meter.release(range.len());
        self.text.drain(range);
        Ok(())
    }

    /// Moves all from `start` on to an output of its own, which is still paid for.
    pub fn split_off(&mut self, start: usize, meter: &mut Meter) -> Result<Self> {
        let mut tail = Self::default();
        tail.keep(self, start..self.len(), meter)?;
        self.cut_back(start, meter);
        Ok(tail)
    }

    /// Appends a part of another output, with its taint.
    pub fn keep(&mut self, from: &Self, part: Range<usize>, meter: &mut Meter) -> Result<()> {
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

    /// Takes the indentation of the first line that is not blank from every line, and then strips the whole.
    #[inline(always)]
    pub fn tidy(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        let body = &self.text[start..];
        if body.starts_with(is_space) || body.ends_with(is_space) { self.tidy_margins(start, meter) } else { Ok(()) }
    }

    /// Strips all from `start` on.
    pub fn strip(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        let kept = javascript::trim(&self.text[start..], meter)?;
        self.cut_back(start + kept.end, meter);
        self.remove(start..start + kept.start, meter)
    }

    /// Makes all from `start` on a regular expression that matches just that text.
    pub fn escape_as_pattern(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        let old = self.split_off(start, meter)?;
        let mut out = Writer::new(&mut self.text, meter);
        for c in old.text.chars() {
            match c.is_ascii_control() || r".^$*+?{}[]\/|()".contains(c) {
                true => write!(out, "\\x{:02x}", u32::from(c))?,
                false => out.push(c)?,
            }
        }
        meter.release(old.len());
        Ok(())
    }

    #[inline(never)]
    fn tidy_margins(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        let (kept, indent) = margins(&self.text[start..], meter)?;
        self.cut_back(start + kept.end, meter);
        self.remove(start..start + kept.start, meter)?;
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

    /// Applies what waits for the end of a text, from `start` on: `\{` and `\}` lose their backslash, and each `{{trim}}`
    /// goes, with the runs of LF and CRLF on both sides.
    #[inline]
    pub fn apply_marks(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        meter.charge_bulk(self.len() - start)?;
        match memchr::memchr2(b'{', b'\\', &self.text.as_bytes()[start..]) {
            Some(gap) => self.apply_marks_from(start, start + gap, meter),
            None => Ok(()),
        }
    }

    /// There is no mark before `first`.
    #[inline(never)]
    fn apply_marks_from(&mut self, start: usize, first: usize, meter: &mut Meter) -> Result<()> {
        if let Some(first) = self.find_escape(first, meter)? {
            let (old, mut done) = (self.split_off(first, meter)?, 1);
            while let Some(at) = old.find_escape(done, meter)? {
                self.keep(&old, done..at, meter)?;
                done = at + 1;
            }
            self.keep(&old, done..old.len(), meter)?;
            meter.release(old.len());
        }
        if self.find_trim(first, meter)?.is_some() { self.apply_found_trims(start, meter) } else { Ok(()) }
    }

    /// Where the next `\{` or `\}` that is not data is.
    fn find_escape(&self, from: usize, meter: &mut Meter) -> Result<Option<usize>> {
        let bytes = self.text.as_bytes();
        for at in memchr::memchr_iter(b'\\', &bytes[from..]).map(|gap| from + gap) {
            meter.charge(1)?;
            if matches!(bytes.get(at + 1), Some(b'{' | b'}')) && !self.is_tainted(at..at + 2) {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    #[inline(never)]
    fn apply_found_trims(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        let (old, mut done) = (self.split_off(start, meter)?, 0);
        while let Some(at) = old.find_trim(done, meter)? {
            let kept = without_last_breaks(&old.text[done..at], meter)?.len();
            self.keep(&old, done..done + kept, meter)?;
            done = old.len() - without_first_breaks(&old.text[at + TRIM.len()..], meter)?.len();
        }
        self.keep(&old, done..old.len(), meter).map(|()| meter.release(old.len()))
    }

    /// Removes the line breaks that follow `start`.
    pub fn trim_after(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        let rest = without_first_breaks(&self.text[start..], meter)?.len();
        self.remove(start..self.len() - rest, meter)
    }

    /// Removes the line breaks at the end, back to `start` at most.
    pub fn trim_end(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        let kept = without_last_breaks(&self.text[start..], meter)?.len();
        self.cut_back(start + kept, meter);
        Ok(())
    }
}

pub(super) fn without_first_breaks<'t>(mut text: &'t str, meter: &mut Meter) -> Result<&'t str> {
    while let Some(rest) = text.strip_prefix('\n').or_else(|| text.strip_prefix("\r\n")) {
        meter.charge(1)?;
        text = rest;
    }
    Ok(text)
}

fn without_last_breaks<'t>(mut text: &'t str, meter: &mut Meter) -> Result<&'t str> {
    while let Some(rest) = text.strip_suffix('\n') {
        meter.charge(1)?;
        text = rest.strip_suffix('\r').unwrap_or(rest);
    }
    Ok(text)
}

fn indent_of(line: &str) -> usize {
    line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

/// The part of a block's body that stripping keeps, and how much indentation its later lines lose.
pub(super) fn margins(body: &str, meter: &mut Meter) -> Result<(Range<usize>, usize)> {
    let kept = javascript::trim(body, meter)?;
    let indent = indent_of(body[..kept.start].rsplit('\n').next().unwrap_or_default());
    if indent > 0 {
        meter.charge_bulk(kept.len())?;
        if !body[kept.clone()].contains('\n') {
            return Ok((kept, 0));
        }
    }
    Ok((kept, indent))
}
