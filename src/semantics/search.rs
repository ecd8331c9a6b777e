//! Looking for one text in another, in linear time.

use memchr::memmem::Finder;

use super::text::is_found;
use crate::base::error::Result;
use crate::base::meter::Meter;

/// In a text up to this long, trying each place that has one of the needle's bytes beats building a [`Finder`].
const SHORT_TEXT: usize = 256;

/// `needle in text`.
#[inline(always)]
pub(crate) fn contains(text: &str, needle: &str, meter: &mut Meter) -> Result<bool> {
    #[inline(never)]
    fn contains_in_long(text: &str, needle: &str, meter: &mut Meter) -> Result<bool> {
        meter.charge_scan(needle.len())?;
        is_found(&Finder::new(needle), text, meter)
    }
    if text.len() > SHORT_TEXT {
        return contains_in_long(text, needle, meter);
    }
    Ok(find_in_short(text.as_bytes(), needle.as_bytes(), meter)?.is_some())
}

/// The places of a needle in a text, from the left and without overlap.
pub(crate) struct Occurrences<'t> {
    text: &'t [u8],
    needle: &'t [u8],
    /// Only for a long text.
    finder: Option<Box<Finder<'t>>>,
    from: usize,
}

impl<'t> Occurrences<'t> {
    #[inline(always)]
    pub fn new(text: &'t str, needle: &'t str, meter: &mut Meter) -> Result<Self> {
        let mut finder = None;
        if text.len() > SHORT_TEXT {
            meter.charge(4 + needle.len())?;
            finder = Some(boxed_finder(needle));
        }
        Ok(Self { text: text.as_bytes(), needle: needle.as_bytes(), finder, from: 0 })
    }

    /// Where the next one starts. An empty needle is found at the start every time.
    #[inline(always)]
    pub fn next(&mut self, meter: &mut Meter) -> Result<Option<usize>> {
        let rest = &self.text[self.from..];
        let found = match &self.finder {
            Some(finder) => find_in_long(rest, finder, meter)?,
            None => find_in_short(rest, self.needle, meter)?,
        };
        let Some(start) = found.map(|at| self.from + at) else { return Ok(None) };
        self.from = start + self.needle.len();
        Ok(Some(start))
    }
}

#[inline(never)]
fn boxed_finder(needle: &str) -> Box<Finder<'_>> {
    Box::new(Finder::new(needle))
}

#[inline(always)]
fn find_in_short(text: &[u8], needle: &[u8], meter: &mut Meter) -> Result<Option<usize>> {
    // Spaces are everywhere, and so is the first byte of a script's characters.
    let (offset, byte) = match *needle {
        [] => return Ok(Some(0)),
        [only] => return meter.charge(1).map(|()| find_byte(text, only)),
        [first @ b'!'..=b'~', ..] => (0, first),
        [.., last] => (needle.len() - 1, last),
    };
    let mut start = 0;
    while start + needle.len() <= text.len() {
        meter.charge(1 + needle.len() / 32)?;
        let Some(skipped) = find_byte(&text[start + offset..], byte) else { break };
        start += skipped;
        if text.len() - start >= needle.len() && is_same(&text[start..][..needle.len()], needle) {
            return Ok(Some(start));
        }
        start += 1;
    }
    Ok(None)
}

/// Whether two texts of one length are equal. Two pieces that overlap cover a short one, and cost less than a call.
#[inline(always)]
pub(crate) fn is_same(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn has_same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    match a.len() {
        8..=16 => has_same_ends::<8>(a, b),
        4..8 => has_same_ends::<4>(a, b),
        2..4 => has_same_ends::<2>(a, b),
        _ => a == b,
    }
}

/// Not zero if `word` has `byte`. The lowest bit that is set is then in the first such byte.
#[inline(always)]
fn marks_of(word: [u8; 8], byte: u8) -> u64 {
    const LOW_BITS: u64 = u64::from_ne_bytes([1; 8]);
    let differences = u64::from_le_bytes(word) ^ (LOW_BITS * u64::from(byte));
    differences.wrapping_sub(LOW_BITS) & !differences & LOW_BITS << 7
}

/// Looks at a word at a time, which for a near byte costs less than a call of `memchr`.
#[inline(always)]
pub(crate) fn find_byte(text: &[u8], byte: u8) -> Option<usize> {
    let Some(&last) = text.last_chunk() else { return text.iter().position(|&other| other == byte) };
    let first_in = |word, start: usize| match marks_of(word, byte) {
        0 => None,
        marks => Some(start + marks.trailing_zeros() as usize / 8),
    };
    for (at, &word) in text.as_chunks().0.iter().enumerate() {
        if let Some(found) = first_in(word, 8 * at) {
            return Some(found);
        }
    }
    first_in(last, text.len() - 8)
}

/// Stretches grow, so that a near match costs little.
#[inline(never)]
fn find_in_long(text: &[u8], finder: &Finder, meter: &mut Meter) -> Result<Option<usize>> {
    let (needle, mut from, mut reach) = (finder.needle().len(), 0, 64);
    loop {
        let stretch = &text[from..text.len().min(from + reach + 2 * needle)];
        meter.charge(2 + stretch.len() / 16)?;
        match finder.find(stretch) {
            None if from + stretch.len() < text.len() => {
                (from, reach) = (from + stretch.len() - needle, (2 * reach).min(1 << 20))
            }
            found => return Ok(found.map(|at| from + at)),
        }
    }
}
