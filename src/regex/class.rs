//! Sets of characters.

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::alphabet::Alphabet;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::semantics::text::{is_decimal, is_space, is_word};

/// The letters of the escapes that name a category. A capital names the complement.
pub(super) const CATEGORIES: [char; 6] = ['d', 'D', 's', 'S', 'w', 'W'];
/// No character past this one has a case.
pub(super) const LAST_CASED: u32 = 0x1_e943;
pub(super) const LAST_CODE: u32 = char::MAX as u32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Case {
    Exact,
    IgnoreAscii,
    Ignore,
}

#[derive(Clone)]
pub(super) struct Class {
    ascii: [u64; 2],
    /// Beyond ASCII: sorted ranges, a bit for each of [`CATEGORIES`], and whether their union is complemented.
    ranges: Box<[(u32, u32)]>,
    categories: u8,
    negated: bool,
    alphabet: Alphabet,
}

fn in_categories(categories: u8, c: char) -> bool {
    let has = |shift: u8, test: fn(char) -> bool| {
        let wanted = categories >> shift & 0b11;
        wanted != 0 && wanted & if test(c) { 0b01 } else { 0b10 } != 0
    };
    has(4, is_word) || has(2, is_space) || has(0, is_decimal)
}

impl Class {
    pub fn of_char(c: char) -> Self {
        Self::of_ranges(&[(c.into(), c.into())], Alphabet::CodePoints)
    }

    /// `ranges` must be sorted and apart.
    pub fn of_ranges(ranges: &[(u32, u32)], alphabet: Alphabet) -> Self {
        let ascii =
            ranges.iter().flat_map(|&(low, high)| low..=high.min(0x7f)).fold(0_u128, |bits, code| bits | 1 << code);
        let ranges = ranges.iter().filter(|range| range.1 > 0x7f).map(|&(low, high)| (low.max(0x80), high)).collect();
        Self { ascii: [ascii as u64, (ascii >> 64) as u64], ranges, categories: 0, negated: false, alphabet }
    }

    /// True only if it holds every character.
    pub fn is_everything(&self) -> bool {
        let has_all_wide = match self.negated {
            true => self.ranges.is_empty() && self.categories == 0,
            false => {
                *self.ranges == [(0x80, LAST_CODE)] || [0, 2, 4].iter().any(|at| self.categories >> at & 0b11 == 0b11)
            }
        };
        self.ascii == [u64::MAX; 2] && has_all_wide
    }

    /// Gives at least every byte that a member starts with.
    pub fn for_each_first_byte(&self, mut take: impl FnMut(u8)) {
        (0..0x80).filter(|&byte| self.has_ascii(byte)).for_each(&mut take);
        let first_byte = |code| char::from_u32(code).map_or(0xed, |c| c.encode_utf8(&mut [0; 4]).as_bytes()[0]);
        if self.negated || self.categories != 0 {
            (0xc0..=0xff).for_each(&mut take);
        } else if let Some((first, last)) = self.ranges.first().zip(self.ranges.last()) {
            (first_byte(first.0)..=first_byte(last.1)).for_each(&mut take);
            // A surrogate is half of a character of four bytes.
            if self.alphabet == Alphabet::Units && first.0 < 0xe000 && last.1 >= 0xd800 {
                (0x80..0xc0).chain(0xf0..=0xff).for_each(take);
            }
        }
    }

    #[inline]
    pub fn has_ascii(&self, byte: u8) -> bool {
        self.ascii[usize::from(byte >> 6 & 1)] >> (byte & 63) & 1 == 1
    }

    /// Whether it may hold anything beyond ASCII.
    pub fn is_wide(&self) -> bool {
        self.negated || self.categories != 0 || !self.ranges.is_empty()
    }

    /// Where the character at `at` ends, if there is one and it is in the set.
    #[inline(always)]
    pub fn step(&self, text: &str, at: usize) -> Option<usize> {
        let byte = *text.as_bytes().get(at)?;
        if byte.is_ascii() { self.has_ascii(byte).then_some(at + 1) } else { self.step_wide(text, at) }
    }

    fn step_wide(&self, text: &str, at: usize) -> Option<usize> {
        let (code, end) = self.alphabet.read(text, at)?;
        let listed =
            self.ranges.get(self.ranges.partition_point(|range| range.1 < code)).is_some_and(|range| range.0 <= code);
        let is_in_category = || char::from_u32(code).is_some_and(|c| in_categories(self.categories, c));
        ((listed || is_in_category()) != self.negated).then_some(end)
    }
}

#[derive(Default)]
pub(super) struct ClassBuilder {
    ranges: Vec<ClassUnicodeRange>,
    categories: u8,
    /// The ASCII members of the categories.
    ascii: u128,
    pub negated: bool,
}

impl ClassBuilder {
    /// Surrogates can be named in a pattern, but no text holds one.
    pub fn range(&mut self, low: u32, high: u32) {
        let (low, high) = (char::from_u32(low).unwrap_or('\u{e000}'), char::from_u32(high).unwrap_or('\u{d7ff}'));
        if low <= high {
            self.ranges.push(ClassUnicodeRange::new(low, high));
        }
    }

    /// Adds `CATEGORIES[index]`.
    pub fn category(&mut self, index: usize, ascii_only: bool) {
        const DIGITS: u128 = 0x3ff << b'0';
        const SPACES: u128 = 0x1f << b'\t' | 1 << b' ';
        const SEPARATORS: u128 = 0xf << 0x1c;
        const WORDS: u128 = DIGITS | 0x3ff_ffff << b'A' | 0x3ff_ffff << b'a' | 1 << b'_';
        let members = [DIGITS, if ascii_only { SPACES } else { SPACES | SEPARATORS }, WORDS][index / 2];
        let complement = index % 2 == 1;
        self.ascii |= if complement { !members } else { members };
        if !ascii_only {
            self.categories |= 1 << index;
        } else if complement {
            self.categories |= 0b11;
        }
    }

    pub fn build(mut self, case: Case, meter: &mut Meter) -> Result<Class> {
        meter.charge(8 + 8 * self.ranges.len())?;
        let listed = ClassUnicode::new(self.ranges.drain(..));
        if case == Case::Exact {
            return Ok(self.with_set(&listed));
        }
        let cased = if case == Case::Ignore { char::from_u32(LAST_CASED).unwrap_or(char::MAX) } else { '\x7f' };
        let only_cased = ClassUnicode::new([ClassUnicodeRange::new('\0', cased)]);
        let mut folded = listed.clone();
        folded.intersect(&only_cased);
        meter.charge(32 + folded.iter().map(|range| 4 + range.len()).sum::<usize>())?;
        folded.case_fold_simple();
        // Python treats the dotted and dotless i as the same letter, and Unicode's folding does not.
        let every_i = ['i', 'I', 'İ', 'ı'];
        if folded.iter().any(|range| every_i.iter().any(|i| (range.start()..=range.end()).contains(i))) {
            folded.union(&ClassUnicode::new(every_i.map(|i| ClassUnicodeRange::new(i, i))));
        }
        folded.intersect(&only_cased);
        folded.union(&listed);
        meter.allocate_items::<(char, char)>(folded.ranges().len())?;
        Ok(self.with_set(&folded))
    }

    fn with_set(&self, set: &ClassUnicode) -> Class {
        let listed = set.iter().flat_map(|range| range.start()..=range.end().min('\x7f'));
        let ascii = listed.fold(self.ascii, |bits, c| bits | 1 << c as u32) ^ if self.negated { u128::MAX } else { 0 };
        Class {
            ascii: [ascii as u64, (ascii >> 64) as u64],
            ranges: set
                .iter()
                .filter(|range| !range.end().is_ascii())
                .map(|range| (range.start().into(), range.end().into()))
                .collect(),
            categories: self.categories,
            negated: self.negated,
            alphabet: Alphabet::CodePoints,
        }
    }
}
