//! JavaScript's rules for blanks and numbers, which the `sillytavern` dialect follows.

use std::ops::Range;

use super::{float, numerals};
use crate::base::error::Result;
use crate::base::meter::Meter;

#[inline]
pub(crate) fn is_space(c: char) -> bool {
    c.is_whitespace() && c != '\u{85}' || c == '\u{feff}'
}

/// The part of `text` that `trim` keeps. It pays for the blanks.
#[inline]
pub(crate) fn trim(text: &str, meter: &mut Meter) -> Result<Range<usize>> {
    super::text::strip_paying(text, is_space, meter)
}

/// `Number(text)`, or `None` where that is NaN. Blank text is 0.
pub(crate) fn number(text: &str, meter: &mut Meter) -> Result<Option<f64>> {
    let text = &text[trim(text, meter)?];
    let radix = match text.as_bytes() {
        [] => return Ok(Some(0.0)),
        b"Infinity" | b"+Infinity" => return Ok(Some(f64::INFINITY)),
        b"-Infinity" => return Ok(Some(f64::NEG_INFINITY)),
        [b'0', b'x' | b'X', _, ..] => 16,
        [b'0', b'o' | b'O', _, ..] => 8,
        [b'0', b'b' | b'B', _, ..] => 2,
        [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => {
            let small = if text.len() < 16 { text.parse::<i64>().ok() } else { None };
            return small.map_or_else(|| numerals::parse_decimal(text, false, meter), |small| Ok(Some(small as f64)));
        }
        _ => return Ok(None),
    };
    // The top 120 bits or so, the last of which stands for all below, and how many digits did not fit.
    let (mut top, mut dropped) = (0_u128, 0);
    for c in text[2..].chars() {
        meter.charge(1)?;
        let Some(digit) = c.to_digit(radix).map(u128::from) else { return Ok(None) };
        match top >> 120 {
            0 => top = top * u128::from(radix) + digit,
            _ => (top, dropped) = (top | digit.min(1), dropped + 1),
        }
    }
    Ok(Some(top as f64 * f64::from(radix).powi(dropped)))
}

/// `String(x)`: as Python's `repr`, but without `.0`, and with an exponent below 1e-6 and from 1e21.
pub(crate) fn number_text(x: f64) -> String {
    match x.abs() {
        ..9e15 if x.fract() == 0.0 => itoa::Buffer::new().format(x as i64).into(),
        f64::INFINITY => if x > 0.0 { "Infinity" } else { "-Infinity" }.into(),
        _ if x.is_nan() => "NaN".into(),
        size => {
            let (repr, sign) = (float::repr(size), if x < 0.0 { "-" } else { "" });
            let Some((mantissa, exponent)) = repr.split_once('e') else {
                return format!("{sign}{}", repr.trim_end_matches(".0"));
            };
            let digits = mantissa.replace('.', "");
            match exponent.parse().unwrap_or(0_isize) {
                exponent @ -6..0 => format!("{sign}0.{}{digits}", "0".repeat(exponent.unsigned_abs() - 1)),
                exponent @ 0..21 => format!("{sign}{digits:0<width$}", width = exponent as usize + 1),
                exponent => format!("{sign}{mantissa}e{exponent:+}"),
            }
        }
    }
}
