//! Anchors and backreferences: the tests that look at the text around a position.

use std::ops::Range;

use super::alphabet::Alphabet;
use super::class::Case;
use super::javascript::canonical;
use super::tree::Anchor;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::semantics::text::is_word;

#[inline]
pub(super) fn is_at(anchor: Anchor, text: &str, at: usize) -> bool {
    let (before, after) = text.as_bytes().split_at(at);
    match anchor {
        Anchor::Start => at == 0,
        Anchor::LineStart => matches!(before, [] | [.., b'\n']),
        Anchor::End => after.is_empty(),
        Anchor::EndOrLastNewline => matches!(after, [] | [b'\n']),
        Anchor::LineEnd => matches!(after, [] | [b'\n', ..]),
        Anchor::AfterAnyBreak => matches!(before, [] | [.., b'\n' | b'\r'] | [.., 0xe2, 0x80, 0xa8 | 0xa9]),
        Anchor::BeforeAnyBreak => matches!(after, [] | [b'\n' | b'\r', ..] | [0xe2, 0x80, 0xa8 | 0xa9, ..]),
        Anchor::AsciiBoundary { wanted } => {
            let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
            (before.last().is_some_and(is_word) != after.first().is_some_and(is_word)) == wanted
        }
        // In Python 3.12, neither `\b` nor `\B` matches an empty text.
        Anchor::Boundary { ascii, wanted } => {
            let is_word = |c: char| (c.is_ascii() || !ascii) && is_word(c);
            !text.is_empty() && (text[..at].ends_with(is_word) != text[at..].starts_with(is_word)) == wanted
        }
    }
}

/// How many bytes at the start of `text` repeat `captured`, if it is repeated there.
pub(super) fn repeat_of(captured: &str, text: &str, case: Case, meter: &mut Meter) -> Result<Option<usize>> {
    let lower = |c: char| match case {
        Case::Exact => c,
        Case::IgnoreAscii => c.to_ascii_lowercase(),
        Case::Ignore => c.to_lowercase().next().unwrap_or(c),
    };
    let mut rest = text.chars();
    for (count, wanted) in captured.chars().enumerate() {
        meter.charge(count % 2)?;
        if rest.next().is_none_or(|found| found != wanted && lower(found) != lower(wanted)) {
            return Ok(None);
        }
    }
    Ok(Some(text.len() - rest.as_str().len()))
}

/// JavaScript's backreference.
pub(super) struct Recall {
    pub alphabet: Alphabet,
    pub ignores_case: bool,
    pub is_backward: bool,
}

impl Recall {
    /// Where matching goes on, if what was `captured` is repeated at `at`.
    pub fn reach(&self, captured: Range<usize>, text: &str, mut at: usize, meter: &mut Meter) -> Result<Option<usize>> {
        let (mut from, last) =
            if self.is_backward { (captured.end, captured.start) } else { (captured.start, captured.end) };
        while from != last {
            meter.charge(1)?;
            let Some(((wanted, next_from), (found, next_at))) = self.step(text, from).zip(self.step(text, at)) else {
                return Ok(None);
            };
            if wanted != found {
                meter.charge(8)?;
                if !self.ignores_case || canonical(wanted, self.alphabet) != canonical(found, self.alphabet) {
                    return Ok(None);
                }
            }
            (from, at) = (next_from, next_at);
        }
        Ok(Some(at))
    }

    /// The next code in the direction of matching, and the position beyond it.
    fn step(&self, text: &str, at: usize) -> Option<(u32, usize)> {
        if !self.is_backward {
            return self.alphabet.read(text, at);
        }
        let start = self.alphabet.before(text, at)?;
        self.alphabet.read(text, start).map(|(code, _)| (code, start))
    }
}
