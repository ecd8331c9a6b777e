//! A template whose plain text has been found, and whose innermost macros have been prepared, ahead of time.

use super::marks::{find_delimiter, is_delimiter};
use super::scanner::{MACRO_PRICE, Scanner};
use super::smarttavern::{self, Prepared};
use super::{HostMacros, check_size};
use crate::error::{Result, Span};
use crate::meter::Meter;
use crate::path::Paths;

enum Kind {
    /// Text that the scanner would only copy.
    Plain,
    /// Text that must be scanned, because what it means depends on what is open around it.
    Raw,
    /// A known macro with no mark inside.
    Macro(Prepared),
}

struct Piece {
    span: Span,
    kind: Kind,
}

pub(crate) struct Compiled {
    source: Box<str>,
    pieces: Vec<Piece>,
    paths: Paths,
}

impl Compiled {
    pub fn new(source: &str, hosts: &HostMacros, meter: &mut Meter) -> Result<Self> {
        check_size(source, meter.limits)?;
        meter.charge_bulk(source.len())?;
        let mut compiled = Self { source: source.into(), pieces: Vec::new(), paths: Paths::default() };
        let bytes = source.as_bytes();
        let (mut at, mut done, mut opener) = (0, 0, None);
        // Whether the text since `done`, up to the last opener and in all, has held a delimiter character.
        let (mut strays_before_opener, mut strays) = (false, false);
        while let Some(gap) = find_delimiter(&bytes[at..]) {
            meter.charge(1)?;
            let (start, byte) = (at + gap, bytes[at + gap]);
            let is_mark = bytes.get(start + 1) == Some(&byte);
            at = start + 1 + usize::from(is_mark);
            if is_mark && let b'{' | b'<' = byte {
                (opener, strays_before_opener) = (Some(start), strays);
            } else if is_mark
                // Each closer's code is its opener's plus two.
                && let Some(open) = opener.take().filter(|&open| bytes[open] + 2 == byte)
                && let Some(call) = smarttavern::recognise(&source[open + 2..start], start - open - 2, hosts, meter)?
            {
                let prepared = call.prepare(source, Span::new(open + 2, start), &mut compiled.paths, meter)?;
                compiled.add_text(done, open, strays_before_opener, meter)?;
                compiled.add(Kind::Macro(prepared), open, at, meter)?;
                (done, strays) = (at, false);
                continue;
            }
            strays = true;
        }
        compiled.add_text(done, source.len(), strays, meter)?;
        Ok(compiled)
    }

    fn add(&mut self, kind: Kind, start: usize, end: usize, meter: &mut Meter) -> Result<()> {
        match (self.pieces.last_mut(), &kind) {
            _ if start == end => {}
            (Some(Piece { span, kind: Kind::Raw }), Kind::Raw) => span.end = end as u32,
            _ => {
                meter.allocate_items::<Piece>(1)?;
                self.pieces.reserve(if self.pieces.is_empty() { 16 } else { 1 });
                self.pieces.push(Piece { span: Span::new(start, end), kind });
            }
        }
        Ok(())
    }

    /// Adds the text between two prepared macros.
    fn add_text(&mut self, start: usize, end: usize, has_strays: bool, meter: &mut Meter) -> Result<()> {
        /// Less plain text than this between two marks is not worth a piece.
        const LEAST_PLAIN: usize = 32;
        let (mut at, mut plain_start) = (start, start);
        while has_strays && let Some(gap) = find_delimiter(&self.source.as_bytes()[at..end]) {
            let run_start = at + gap;
            at = run_start
                + self.source.as_bytes()[run_start..end].iter().take_while(|&&byte| is_delimiter(byte)).count();
            // One character amid plain text, as in `<tag>`, can pair with nothing.
            if at - run_start > 1 || run_start == start || at == end {
                let is_short = plain_start > start && run_start - plain_start < LEAST_PLAIN;
                self.add(if is_short { Kind::Raw } else { Kind::Plain }, plain_start, run_start, meter)?;
                self.add(Kind::Raw, run_start, at, meter)?;
                plain_start = at;
            }
        }
        self.add(Kind::Plain, plain_start, end, meter)
    }

    #[inline]
    pub fn source(&self) -> &str {
        &self.source
    }

    #[inline]
    pub(super) fn feed(&self, scanner: &mut Scanner) -> Result<()> {
        for &Piece { span, ref kind } in &self.pieces {
            match kind {
                Kind::Plain => scanner.push_plain(&self.source[span.range()])?,
                Kind::Macro(prepared) if scanner.can_start(self.source.as_bytes()[span.start as usize]) => {
                    scanner.runtime.meter.charge(MACRO_PRICE + span.len() / 4)?;
                    let outcome =
                        prepared.run(scanner.runtime, scanner.stack, scanner.library, &self.source, &self.paths);
                    scanner.print(outcome, false, 0, span)?;
                }
                _ => scanner.feed_typed(&self.source, span.range())?,
            }
        }
        Ok(())
    }
}
