//! `int(text)` and `float(text)`.

use std::borrow::Cow;

use num_bigint::BigInt;

use super::int::too_many_digits;
use super::text::decimal_value;
use crate::base::error::Result;
use crate::base::limits::{INTEGER_BITS, INTEGER_DIGITS, integer_too_large};
use crate::base::meter::Meter;

/// Trims `text` and makes the digits of any script ASCII. `None` if anything else outside ASCII is left.
fn in_ascii<'a>(text: &'a str, meter: &mut Meter) -> Result<Option<Cow<'a, str>>> {
    meter.charge_scan(text.len())?;
    meter.borrow(text.len())?;
    let text = text.trim();
    if text.is_ascii() {
        return Ok(Some(Cow::Borrowed(text)));
    }
    let mut ascii = String::with_capacity(text.len());
    for c in text.chars() {
        meter.charge(1)?;
        let Some(c) = Some(c).filter(char::is_ascii).or_else(|| char::from_digit(decimal_value(c)?, 10)) else {
            return Ok(None);
        };
        ascii.push(c);
    }
    Ok(Some(Cow::Owned(ascii)))
}

/// Whether every underscore stands between two digits.
fn underscores_fit(text: &str, is_digit: fn(&u8) -> bool) -> bool {
    let digit_at = |at: usize| text.as_bytes().get(at).is_some_and(is_digit);
    text.match_indices('_').all(|(at, _)| digit_at(at.wrapping_sub(1)) && digit_at(at + 1))
}

/// `float(text)`, or `None` if it is no number.
pub(crate) fn parse_float(text: &str, meter: &mut Meter) -> Result<Option<f64>> {
    meter.charge(2)?;
    // What the standard library takes, Python takes too.
    if text.len() <= 32
        && let Ok(number) = text.parse()
    {
        return Ok(Some(number));
    }
    // Prose is the usual failure, and need not be read to its end.
    if text.starts_with(|c: char| c.is_alphabetic() && !matches!(c, 'i' | 'I' | 'n' | 'N')) {
        return Ok(None);
    }
    let Some(text) = in_ascii(text, meter)? else { return Ok(None) };
    if text.len() <= SHORT_FLOAT
        && let Ok(number) = text.parse()
    {
        return Ok(Some(number));
    }
    parse_decimal(&text, true, meter)
}

/// The standard library cannot be interrupted, so it is given no more than this. It is more than the 768 significant
/// digits that can decide a float.
const SHORT_FLOAT: usize = 800;

/// Reads a sign, digits with a point, and an exponent, of any length. `underscores` allows one between two digits.
pub(crate) fn parse_decimal(text: &str, underscores: bool, meter: &mut Meter) -> Result<Option<f64>> {
    let bytes = text.strip_prefix(['+', '-']).unwrap_or(text).as_bytes();
    let (mut digits, mut scale, mut has_digit, mut has_point, mut exponent) =
        (String::new(), 0_i64, false, false, None::<(i64, i64)>);
    let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    for (at, &byte) in bytes.iter().enumerate() {
        meter.charge(usize::from(at % 4 == 3))?;
        match (byte, &mut exponent) {
            (b'_', _) if underscores && is_digit(at.wrapping_sub(1)) && is_digit(at + 1) => {}
            (b'0'..=b'9', Some((_, size))) => *size = (*size * 10 + i64::from(byte - b'0')).min(1 << 40),
            (b'0'..=b'9', None) => {
                has_digit = true;
                match byte {
                    b'0' if digits.is_empty() => scale -= i64::from(has_point),
                    _ => {
                        scale += i64::from(!has_point);
                        // One digit stands for all the later ones that are not zero.
                        if digits.len() < SHORT_FLOAT || digits.len() == SHORT_FLOAT && byte != b'0' {
                            digits.push(byte.into());
                        }
                    }
                }
            }
            (b'.', None) if !has_point => has_point = true,
            (b'e' | b'E', None) => (exponent, has_digit) = (Some((1, 0)), has_digit && is_digit(bytes.len() - 1)),
            (b'+' | b'-', Some((sign, _))) if matches!(bytes[at - 1], b'e' | b'E') => {
                *sign = if byte == b'-' { -1 } else { 1 }
            }
            _ => return Ok(None),
        }
    }
    let (sign, scale) =
        (if text.starts_with('-') { "-" } else { "" }, scale + exponent.map_or(0, |(sign, size)| sign * size));
    meter.charge(8)?;
    Ok(has_digit.then(|| format!("{sign}0.{digits}0e{scale}").parse().ok()).flatten())
}

/// `int(text)`, where that is a few ASCII digits, perhaps with a sign and blanks. [`parse_int`] reads all the rest.
#[inline]
pub(crate) fn parse_small_int(text: &[u8]) -> Option<i64> {
    const MOST_BYTES: usize = 32;
    if text.len() > MOST_BYTES {
        return None;
    }
    let (sign, digits) = match text.trim_ascii() {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    Some(sign * value_of_digits(digits)?)
}

/// The value of ASCII digits that are too few to overflow.
#[inline]
pub(crate) fn value_of_digits(digits: &[u8]) -> Option<i64> {
    const MOST_DIGITS: usize = 18;
    if !(1..=MOST_DIGITS).contains(&digits.len()) {
        return None;
    }
    let mut number = 0;
    for digit in digits {
        if !digit.is_ascii_digit() {
            return None;
        }
        number = number * 10 + i64::from(digit - b'0');
    }
    Some(number)
}

/// `int(text, base)`, or `None` if it is no number. `base` is 0, which goes by the prefix, or 2 to 36.
pub(crate) fn parse_int(text: &str, base: u32, meter: &mut Meter) -> Result<Option<BigInt>> {
    let Some(text) = in_ascii(text, meter)? else { return Ok(None) };
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let prefixed = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => 0,
    };
    let (radix, digits) = if prefixed != 0 && (base == 0 || base == prefixed) {
        (prefixed, unsigned[2..].strip_prefix('_').unwrap_or(&unsigned[2..]))
    } else {
        (if base == 0 { 10 } else { base }, unsigned)
    };
    let significant = digits.trim_start_matches(['0', '_']);
    let old_octal = base == 0 && prefixed == 0 && digits.starts_with('0') && !significant.is_empty();
    let (mut well_formed, mut underscores) = (!digits.is_empty() && !old_octal, 0);
    meter.in_stretches(digits.len(), |stretch| {
        underscores += digits[stretch.clone()].matches('_').count();
        well_formed &= digits[stretch].bytes().all(|byte| byte == b'_' || char::from(byte).is_digit(radix));
    })?;
    if !well_formed || underscores > 0 && !underscores_fit(digits, u8::is_ascii_alphanumeric) {
        return Ok(None);
    }
    let count = |digits: &str| digits.len() - if underscores > 0 { digits.matches('_').count() } else { 0 };
    if radix.is_power_of_two() {
        if count(significant).saturating_sub(1) as u64 * u64::from(radix.ilog2()) > INTEGER_BITS {
            return Err(integer_too_large());
        }
    } else if count(digits) > INTEGER_DIGITS {
        return Err(too_many_digits());
    } else {
        meter.charge(significant.len() * significant.len() / 1024)?;
    }
    meter.charge(8 + significant.len() / 2)?;
    let magnitude = BigInt::parse_bytes(significant.as_bytes(), radix).unwrap_or_default();
    if magnitude.bits() > INTEGER_BITS {
        return Err(integer_too_large());
    }
    Ok(Some(if text.starts_with('-') { -magnitude } else { magnitude }))
}
