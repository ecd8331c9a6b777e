//! The sets of codes that JavaScript's classes stand for.

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::Flags;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::base::unicode::property;
use crate::regex::alphabet::Alphabet;
use crate::regex::class::{Class, LAST_CASED, LAST_CODE};

pub(super) const LINE_BREAKS: &[(u32, u32)] = &[(0xa, 0xa), (0xd, 0xd), (0x2028, 0x2029)];
pub(super) const DIGITS: &[(u32, u32)] = &[(0x30, 0x39)];
pub(super) const WORD: &[(u32, u32)] = &[(0x30, 0x39), (0x41, 0x5a), (0x5f, 0x5f), (0x61, 0x7a)];
/// With the flags `i` and `u`, the long s and the Kelvin sign are letters too.
pub(super) const FOLDED_WORD: &[(u32, u32)] =
    &[(0x30, 0x39), (0x41, 0x5a), (0x5f, 0x5f), (0x61, 0x7a), (0x17f, 0x17f), (0x212a, 0x212a)];
#[rustfmt::skip]
pub(super) const SPACES: &[(u32, u32)] = &[
    (0x9, 0xd), (0x20, 0x20), (0xa0, 0xa0), (0x1680, 0x1680), (0x2000, 0x200a), (0x2028, 0x2029), (0x202f, 0x202f),
    (0x205f, 0x205f), (0x3000, 0x3000), (0xfeff, 0xfeff),
];

#[derive(Default)]
pub(super) struct Set {
    /// Members whose other cases belong too, under the flag `i`.
    listed: Vec<(u32, u32)>,
    /// Members among which every case is already.
    closed: Vec<(u32, u32)>,
    pub is_negated: bool,
}

impl Set {
    pub fn add(&mut self, low: u32, high: u32) {
        self.listed.push((low, high));
    }

    /// Adds what an escape such as `\d` or `\D` stands for.
    pub fn add_category(&mut self, ranges: &[(u32, u32)], is_complement: bool) {
        self.closed.extend(if is_complement { complement(ranges) } else { ranges.to_vec() });
    }

    /// Adds `\p{name}` or `\P{name}`, and says whether there is such a property.
    pub fn add_property(&mut self, name: &str, is_complement: bool, meter: &mut Meter) -> Result<bool> {
        meter.charge(4096)?;
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'=');
        let Some(ranges) = (is_plain && name.len() < 80).then(|| property(name)).flatten() else { return Ok(false) };
        meter.check_time()?;
        meter.allocate_items::<(u32, u32)>(2 * ranges.len())?;
        self.listed.extend(if is_complement { complement(&ranges) } else { ranges });
        Ok(true)
    }

    pub fn build(self, flags: Flags, meter: &mut Meter) -> Result<Class> {
        meter.charge(8 + 8 * (self.listed.len() + self.closed.len()))?;
        let mut ranges = merged(self.listed);
        if flags.ignores_case {
            let other_cases = other_cases(&ranges, flags.alphabet(), meter)?;
            ranges.extend(other_cases);
        }
        ranges.extend(self.closed);
        let ranges = if self.is_negated { complement(&merged(ranges)) } else { merged(ranges) };
        meter.allocate_items::<(u32, u32)>(ranges.len())?;
        Ok(Class::of_ranges(&ranges, flags.alphabet()))
    }
}

fn merged(mut ranges: Vec<(u32, u32)>) -> Vec<(u32, u32)> {
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1 + 1;
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
    ranges
}

/// `ranges` must be sorted and apart.
fn complement(ranges: &[(u32, u32)]) -> Vec<(u32, u32)> {
    let (mut gaps, mut start) = (Vec::new(), 0);
    for &(low, high) in ranges {
        if start < low {
            gaps.push((start, low - 1));
        }
        start = high + 1;
    }
    if start <= LAST_CODE {
        gaps.push((start, LAST_CODE));
    }
    gaps
}

/// What a code is compared as, under the flag `i`.
pub(in crate::regex) fn canonical(code: u32, alphabet: Alphabet) -> u32 {
    let Some(c) = char::from_u32(code) else { return code };
    if alphabet == Alphabet::CodePoints {
        return cases_of(c).iter().next().map_or(code, |range| range.start().into());
    }
    let mut upper = c.to_uppercase();
    match (upper.next(), upper.next()) {
        (Some(upper), None) if c.is_ascii() || !upper.is_ascii() => upper.into(),
        _ => code,
    }
}

fn cases_of(c: char) -> ClassUnicode {
    let mut cases = ClassUnicode::new([ClassUnicodeRange::new(c, c)]);
    cases.case_fold_simple();
    cases
}

/// The codes outside `ranges` that equal one inside, when case is ignored.
fn other_cases(ranges: &[(u32, u32)], alphabet: Alphabet, meter: &mut Meter) -> Result<Vec<(u32, u32)>> {
    let as_characters = |&(low, high): &(u32, u32)| {
        let low = char::from_u32(low).unwrap_or('\u{e000}');
        let high = char::from_u32(high.min(LAST_CASED)).unwrap_or('\u{d7ff}');
        (low <= high).then(|| ClassUnicodeRange::new(low, high))
    };
    let listed = ClassUnicode::new(ranges.iter().filter_map(as_characters));
    meter.charge(32 + listed.iter().map(|range| 4 + range.len() / 4).sum::<usize>())?;
    let mut added = listed.clone();
    added.case_fold_simple();
    added.difference(&listed);
    let is_listed = |c: char| {
        let range = ranges.get(ranges.partition_point(|range| range.1 < c.into()));
        range.is_some_and(|range| range.0 <= c.into())
    };
    let mut others = Vec::new();
    for c in added.iter().flat_map(|range| range.start()..=range.end()) {
        meter.charge(32)?;
        let is_same = |other: char| canonical(other.into(), alphabet) == canonical(c.into(), alphabet);
        let has_partner = || {
            let cases = cases_of(c);
            cases.iter().flat_map(|range| range.start()..=range.end()).any(|other| is_listed(other) && is_same(other))
        };
        if alphabet == Alphabet::CodePoints || has_partner() {
            others.push((c.into(), c.into()));
        }
    }
    Ok(others)
}
