//! Python's rules for text.

use std::ops::Range;

use memchr::memmem::Finder;
use unicode_general_category::{GeneralCategory as Category, get_general_category};

use crate::base::error::Result;
use crate::base::meter::{Meter, Writer};

/// The most text that is looked through in one go, with no look at the clock.
pub(crate) const SHORT: usize = 4096;

/// `str.isspace`, which unlike Rust's counts the four separator controls.
#[inline]
pub(crate) fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

/// `text[range]`, in a form that the compiler inlines.
#[inline(always)]
pub(crate) fn part(text: &str, range: Range<usize>) -> &str {
    text.split_at(range.end).0.split_at(range.start).1
}

/// The part of `text[range]` that `str.strip` keeps.
#[inline]
pub(crate) fn strip(text: &str, range: Range<usize>) -> Range<usize> {
    let bytes = &text.as_bytes()[range.clone()];
    if bytes.first().is_some_and(u8::is_ascii_graphic) && bytes.last().is_some_and(u8::is_ascii_graphic) {
        return range;
    }
    let rest = text[range.clone()].trim_start_matches(is_space);
    let start = range.end - rest.len();
    start..start + rest.trim_end_matches(is_space).len()
}

/// As [`strip`], for a text of any length: it pays for each blank as it goes.
#[inline]
pub(crate) fn strip_paying(text: &str, is_space: impl Fn(char) -> bool, meter: &mut Meter) -> Result<Range<usize>> {
    let mut paid = Ok(());
    let mut is_paid_space =
        |c| is_space(c) && paid.is_ok() && meter.charge(1).map_err(|error| paid = Err(error)).is_ok();
    let rest = text.trim_start_matches(&mut is_paid_space);
    let (start, len) = (text.len() - rest.len(), rest.trim_end_matches(is_paid_space).len());
    paid.map(|()| start..start + len)
}

#[inline]
pub(crate) fn stripped(text: &str) -> &str {
    text.trim_matches(is_space)
}

#[inline]
pub(crate) fn is_decimal(c: char) -> bool {
    c.is_ascii_digit() || !c.is_ascii() && get_general_category(c) == Category::DecimalNumber
}

/// `str.isdigit`, which also counts raised, lowered and circled digits.
pub(crate) fn is_digit(c: char) -> bool {
    is_decimal(c)
        || matches!(c as u32,
            0xb2..=0xb3 | 0xb9 | 0x1369..=0x1371 | 0x19da | 0x2070 | 0x2074..=0x2079 | 0x2080..=0x2089
            | 0x2460..=0x2468 | 0x2474..=0x247c | 0x2488..=0x2490 | 0x24ea | 0x24f5..=0x24fd | 0x24ff
            | 0x2776..=0x277e | 0x2780..=0x2788 | 0x278a..=0x2792 | 0x10a40..=0x10a43 | 0x10e60..=0x10e68
            | 0x11052..=0x1105a | 0x1f100..=0x1f10a)
}

/// The value of a decimal digit of any script. Unicode encodes each script's digits in order, from zero.
pub(crate) fn decimal_value(c: char) -> Option<u32> {
    let run = || ('\0'..=c).rev().take_while(|&before| is_decimal(before)).count() as u32;
    c.to_digit(10).or_else(|| is_decimal(c).then(|| (run() - 1) % 10))
}

/// What `\w` matches.
#[inline]
pub(crate) fn is_word(c: char) -> bool {
    use Category::*;
    if c.is_ascii() {
        return c.is_ascii_alphanumeric() || c == '_';
    }
    let category = get_general_category(c);
    matches!(category, UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter)
        || matches!(category, DecimalNumber | LetterNumber | OtherNumber)
}

/// Where the first character that cannot be in a name is, if there is one.
pub(crate) fn invalid_in_identifier(text: &str) -> Option<(usize, char)> {
    let fits =
        |at, c| if at == 0 { c == '_' || unicode_ident::is_xid_start(c) } else { unicode_ident::is_xid_continue(c) };
    text.char_indices().find(|&(at, c)| !fits(at, c))
}

#[inline]
pub(crate) fn is_identifier(text: &str) -> bool {
    let is_ascii_word = text.bytes().all(|byte| byte == b'_' || byte.is_ascii_alphanumeric());
    match text.as_bytes().first() {
        Some(first) if is_ascii_word => !first.is_ascii_digit(),
        Some(_) => !text.is_ascii() && invalid_in_identifier(text).is_none(),
        None => false,
    }
}

#[inline]
fn is_printable(c: char) -> bool {
    use Category::*;
    if c.is_ascii() {
        return (' '..='~').contains(&c);
    }
    !matches!(
        get_general_category(c),
        Control | Format | Surrogate | PrivateUse | Unassigned | LineSeparator | ParagraphSeparator | SpaceSeparator
    )
}

/// `len(text)`.
#[inline]
pub(crate) fn length(text: &str, meter: &mut Meter) -> Result<usize> {
    meter.charge_bulk(text.len())?;
    Ok(if text.len() < SHORT_LENGTH { short_length(text.as_bytes()) } else { text.chars().count() })
}

/// A text shorter than this is measured by [`short_length`], in less time than an instruction stands for.
pub(crate) const SHORT_LENGTH: usize = 128;

/// Leaves out the bytes that continue a character, a word at a time. The standard library is slow to start.
#[inline(always)]
pub(crate) fn short_length(text: &[u8]) -> usize {
    const LOW_BITS: u64 = u64::from_ne_bytes([1; 8]);
    let continuations_in = |word: u64| word >> 7 & !(word >> 6) & LOW_BITS;
    let (words, rest) = text.as_chunks();
    let mut counts = continuations_in(last_word(text, rest));
    for &word in words {
        counts += continuations_in(u64::from_ne_bytes(word));
    }
    text.len() - (counts.wrapping_mul(LOW_BITS) >> 56) as usize
}

/// The under 8 bytes that end `text`, as the low bytes of a word.
#[inline(always)]
fn last_word(text: &[u8], rest: &[u8]) -> u64 {
    if let Some(&last) = text.last_chunk() {
        return u64::from_le_bytes(last) >> 8 >> (56 - 8 * rest.len());
    }
    match (rest.first_chunk(), rest.last_chunk()) {
        (Some(&first), Some(&last)) => {
            u64::from(u32::from_le_bytes(first)) | u64::from(u32::from_le_bytes(last)) << (8 * (rest.len() - 4))
        }
        _ => rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// The first `count` characters.
pub(crate) fn prefix(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}

/// Searches in stretches that overlap, and pays for each.
#[inline]
pub(crate) fn is_found(finder: &Finder, text: &str, meter: &mut Meter) -> Result<bool> {
    let (mut rest, needle) = (text.as_bytes(), finder.needle().len());
    loop {
        let stretch = &rest[..rest.len().min((1 << 20) + 2 * needle)];
        meter.charge_bulk(stretch.len())?;
        match finder.find(stretch) {
            None if stretch.len() < rest.len() => rest = &rest[stretch.len() - needle..],
            found => return Ok(found.is_some()),
        }
    }
}

/// `repr(text)`, or `ascii(text)`.
#[inline(always)]
pub(crate) fn write_repr(out: &mut Writer, text: &str, ascii_only: bool) -> Result<()> {
    static STANDS_FOR_ITSELF: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], b' ');
        while byte <= b'~' {
            table[byte as usize] = byte != b'\'' && byte != b'\\';
            byte += 1;
        }
        table
    };
    if text.len() <= SHORT {
        out.meter.charge(1 + text.len() / 16)?;
        if text.bytes().all(|byte| STANDS_FOR_ITSELF[usize::from(byte)]) {
            return out.push_quoted(text);
        }
    }
    write_escaped(out, text, ascii_only)
}

#[inline(never)]
fn write_escaped(out: &mut Writer, text: &str, ascii_only: bool) -> Result<()> {
    if text.len() <= SHORT && !ascii_only {
        out.meter.charge_scan(text.len())?;
        if text.chars().all(|c| c != '\'' && c != '\\' && is_printable(c)) {
            return out.push_quoted(text);
        }
    }
    out.meter.charge_bulk(text.len())?;
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    out.push(quote)?;
    let mut written = 0;
    for (at, c) in text.char_indices() {
        out.meter.charge(usize::from(at % 4 == 0 || !c.is_ascii()))?;
        if c != quote && c != '\\' && (c.is_ascii() || !ascii_only) && is_printable(c) {
            continue;
        }
        out.push_str(&text[written..at])?;
        written = at + c.len_utf8();
        match c {
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            '\\' => out.push_str("\\\\"),
            '\'' => out.push_str("\\'"),
            _ => write_escape(out, c),
        }?;
    }
    out.push_str(&text[written..])?;
    out.push(quote)
}

/// A character by its code, as `repr` shows one that cannot be printed.
pub(crate) fn write_escape(out: &mut Writer, c: char) -> Result<()> {
    match c as u32 {
        code @ ..0x100 => write!(out, "\\x{code:02x}"),
        code @ ..0x1_0000 => write!(out, "\\u{code:04x}"),
        code => write!(out, "\\U{code:08x}"),
    }
}

/// Goes through `text` in pieces that are quick to deal with. `can_end` says after which characters one may end.
#[inline]
fn write_in_pieces(
    out: &mut Writer,
    mut text: &str,
    can_end: fn(char) -> bool,
    write: fn(&mut Writer, &str) -> Result<()>,
) -> Result<()> {
    const PIECE: usize = 1 << 16;
    while text.len() > PIECE {
        let from = text.floor_char_boundary(PIECE);
        let (piece, rest) = text.split_at(from + text[from..].split_inclusive(can_end).next().map_or(0, str::len));
        write(out, piece)?;
        text = rest;
    }
    write(out, text)
}

/// Whether `text` is sure to have no character with a case but those of ASCII. East Asian text usually has none.
#[inline]
pub(crate) fn has_only_ascii_case(text: &str) -> bool {
    #[inline(never)]
    fn is_rest_without_case(text: &str) -> bool {
        text.chars()
            .all(|c| matches!(c as u32, ..0x80 | 0x2000..0x2070 | 0x3000..0xa000 | 0xac00..0xd7a4 | 0xff01..0xff21))
    }
    text.is_ascii() || is_rest_without_case(text)
}

/// The capital of a character of ASCII, or a letter of Latin-1 or basic Cyrillic, found without a search of Unicode's table.
#[inline]
fn simple_upper(c: char) -> Option<char> {
    match c {
        'a'..='z' | 'à'..='ö' | 'ø'..='þ' | 'а'..='я' => char::from_u32(c as u32 - 0x20),
        'ѐ'..='џ' => char::from_u32(c as u32 - 0x50),
        '\0'..='\x7f' | 'À'..='Þ' | 'Ѐ'..='Я' => Some(c),
        _ => None,
    }
}

/// The same, for the small letter.
#[inline]
fn simple_lower(c: char) -> Option<char> {
    match c {
        'A'..='Z' | 'À'..='Ö' | 'Ø'..='Þ' | 'А'..='Я' => char::from_u32(c as u32 + 0x20),
        'Ѐ'..='Џ' => char::from_u32(c as u32 + 0x50),
        '\0'..='ÿ' | 'а'..='џ' => Some(c),
        _ => None,
    }
}

pub(crate) fn write_upper(out: &mut Writer, text: &str) -> Result<()> {
    write_in_pieces(
        out,
        text,
        |_| true,
        |out, piece| match piece.is_ascii() {
            true => out.push_changed(piece, str::make_ascii_uppercase),
            false => piece.chars().try_for_each(|c| match simple_upper(c) {
                Some(upper) => out.push(upper),
                None => c.to_uppercase().try_for_each(|upper| out.push(upper)),
            }),
        },
    )
}

pub(crate) fn write_lower(out: &mut Writer, text: &str) -> Result<()> {
    // Whether a sigma is final depends on the nearest letters on both sides, and a space keeps those apart.
    let can_end = if text.len() > 64 && text.contains('Σ') { |c| c == ' ' } else { |_| true };
    write_in_pieces(out, text, can_end, |out, piece| {
        if piece.is_ascii() {
            return out.push_changed(piece, str::make_ascii_lowercase);
        }
        if piece.chars().all(|c| simple_lower(c).is_some()) {
            return piece.chars().try_for_each(|c| out.push(simple_lower(c).unwrap_or(c)));
        }
        out.meter.charge(piece.len())?;
        out.meter.borrow(piece.len() * 2)?;
        out.push_str(&piece.to_lowercase())
    })
}

pub(crate) fn write_reversed(out: &mut Writer, text: &str) -> Result<()> {
    text.chars().rev().try_for_each(|c| out.push(c))
}
