//! What this dialect does to text that has been printed: trims, escapes and indentation.

use std::ops::Range;

use crate::base::error::Result;
use crate::base::meter::{Meter, Writer};
use crate::semantics::javascript::{self, is_space};
use crate::template::marked::MarkedText;

/// `{{trim}}` prints itself, so that it can pass through a variable, and is applied when the render ends.
pub(super) const TRIM: &str = "{{trim}}";

impl MarkedText {
    /// Takes the indentation of the first line that is not blank from every line, and then strips the whole.
    #[inline(always)]
    pub(super) fn tidy(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        let body = &self.text[start..];
        if body.starts_with(is_space) || body.ends_with(is_space) { self.tidy_margins(start, meter) } else { Ok(()) }
    }

    /// Strips all from `start` on.
    pub(super) fn strip(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        let kept = javascript::trim(&self.text[start..], meter)?;
        self.cut_back(start + kept.end, meter);
        self.remove(start..start + kept.start, meter)
    }

    /// Makes all from `start` on a regular expression that matches just that text.
    pub(super) fn escape_as_pattern(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        let old = self.split_off(start, meter)?;
        push_as_pattern(&mut Writer::new(&mut self.text, meter), &old.text)?;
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
                && !self.is_inert(mark)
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
    pub(super) fn apply_marks(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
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
            if matches!(bytes.get(at + 1), Some(b'{' | b'}')) && !self.is_inert(at..at + 2) {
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
    pub(super) fn trim_after(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
        let rest = without_first_breaks(&self.text[start..], meter)?.len();
        self.remove(start..self.len() - rest, meter)
    }

    /// Removes the line breaks at the end, back to `start` at most.
    pub(super) fn trim_end(&mut self, start: usize, meter: &mut Meter) -> Result<()> {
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

/// Appends a regular expression that matches just `text`, and can be no part of the syntax around it.
pub(crate) fn push_as_pattern(out: &mut Writer, text: &str) -> Result<()> {
    for c in text.chars() {
        match c {
            '\0'..='\x7f' => write!(out, "\\x{:02x}", u32::from(c))?,
            '\u{2028}' | '\u{2029}' => write!(out, "\\u{:04x}", u32::from(c))?,
            _ => out.push(c)?,
        }
    }
    Ok(())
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
