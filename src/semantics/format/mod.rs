//! The format spec mini-language, `[[fill]align][sign][z][#][0][width][grouping][.precision][type]`.
//!
//! `%` formatting describes its conversions with the same [`Spec`].

mod decimal;
mod number;
pub(crate) mod percent;

pub(crate) use decimal::write_decimal;
pub(crate) use number::{write_float, write_integer, write_small_integer};

use super::text::{self, decimal_value};
use crate::base::error::{Error, Quoted, Result, error, fail};
use crate::base::meter::Writer;
use crate::base::platform::saturated;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spec {
    pub fill: Option<char>,
    /// One of `<>^=`.
    pub align: Option<char>,
    /// One of `+- `.
    pub sign: Option<char>,
    pub no_negative_zero: bool,
    pub alternate: bool,
    pub zero: bool,
    pub width: usize,
    pub grouping: Option<char>,
    pub precision: Option<usize>,
    pub kind: Option<char>,
}

/// Takes the next character if it is one of `choices`.
#[inline]
pub(crate) fn take(rest: &mut &str, choices: &[char]) -> Option<char> {
    let next = rest.chars().next().filter(|next| choices.contains(next))?;
    *rest = &rest[next.len_utf8()..];
    Some(next)
}

/// Takes a width or a precision, whose digits `value_of` knows.
#[inline]
pub(crate) fn take_count(rest: &mut &str, value_of: fn(char) -> Option<u32>) -> Result<Option<usize>> {
    let mut count: Option<i64> = None;
    while let Some((next, digit)) = rest.chars().next().and_then(|next| Some((next, value_of(next)?))) {
        count = count.unwrap_or(0).checked_mul(10).and_then(|tens| tens.checked_add(digit.into()));
        if count.is_none() {
            fail!(Value, "too many decimal digits in format string");
        }
        *rest = &rest[next.len_utf8()..];
    }
    Ok(count.map(saturated))
}

impl Spec {
    pub fn parse(text: &str) -> Result<Self> {
        const ALIGN: [char; 4] = ['<', '>', '^', '='];
        let (mut spec, mut chars) = (Self::default(), text.chars());
        let first = chars.next();
        let mut rest = text;
        if chars.as_str().starts_with(ALIGN) {
            (spec.fill, rest) = (first, chars.as_str());
        }
        spec.align = take(&mut rest, &ALIGN);
        spec.sign = take(&mut rest, &['+', '-', ' ']);
        spec.no_negative_zero = take(&mut rest, &['z']).is_some();
        spec.alternate = take(&mut rest, &['#']).is_some();
        spec.zero = spec.fill.is_none() && take(&mut rest, &['0']).is_some();
        spec.width = take_count(&mut rest, decimal_value)?.unwrap_or(0);
        spec.grouping = take(&mut rest, &[',', '_']);
        if take(&mut rest, &['.']).is_some() {
            spec.precision = take_count(&mut rest, decimal_value)?;
            if spec.precision.is_none() {
                fail!(Value, "format specifier missing precision");
            }
        }
        let mut rest = rest.chars();
        spec.kind = rest.next().filter(|&kind| kind != '\0');
        if rest.next().is_some() {
            fail!(Value, "invalid format specifier {}", Quoted(text));
        }
        match (spec.grouping, spec.kind) {
            (_, Some('d' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%')) | (Some('_'), Some('b' | 'o' | 'x' | 'X')) => {}
            (Some(grouping), Some(kind)) => fail!(Value, "cannot specify '{grouping}' with {kind:?}"),
            _ => {}
        }
        Ok(spec)
    }

    #[inline]
    fn fill(&self) -> char {
        self.fill.unwrap_or(if self.zero { '0' } else { ' ' })
    }

    /// How much fill goes before and after something `length` characters long.
    #[inline]
    fn padding(&self, align: char, length: usize) -> (usize, usize) {
        let spare = self.width.saturating_sub(length);
        match align {
            '<' => (0, spare),
            '^' => (spare / 2, spare - spare / 2),
            _ => (spare, 0),
        }
    }

    #[cold]
    fn unknown_kind(&self, type_name: &str) -> Error {
        error!(Value, "unknown format code {:?} for object of type '{type_name}'", self.kind.unwrap_or_default())
    }
}

/// `format(text, spec)`.
pub(crate) fn write_text(out: &mut Writer, text: &str, spec: &Spec) -> Result<()> {
    if spec.kind.is_some_and(|kind| kind != 's') {
        return Err(spec.unknown_kind("str"));
    }
    if spec.sign.is_some()
        || spec.no_negative_zero
        || spec.alternate
        || spec.grouping.is_some()
        || spec.align == Some('=')
    {
        fail!(Value, "a sign, 'z', '#', '=' and grouping are not allowed in a string's format specifier");
    }
    out.meter.charge_scan(spec.precision.unwrap_or(0).min(text.len()))?;
    let text = spec.precision.map_or(text, |count| text::prefix(text, count));
    if spec.width == 0 {
        return out.push_str(text);
    }
    let (before, after) = spec.padding(spec.align.unwrap_or('<'), text::length(text, out.meter)?);
    out.repeat(spec.fill(), before)?;
    out.push_str(text)?;
    out.repeat(spec.fill(), after)
}

/// The character with this code, for `{:c}` and `%c`.
pub(crate) fn character(code: Option<u32>) -> Result<char> {
    let Some(code @ ..0x11_0000) = code else { fail!(Overflow, "%c arg not in range(0x110000)") };
    char::from_u32(code).ok_or_else(|| error!(Value, "text cannot hold the lone surrogate U+{code:04X}"))
}
