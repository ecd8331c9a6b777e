//! Python's floats: arithmetic, rounding and the shortest text.

use std::ops::Deref;

use super::int;
use super::operators::Binary;
use crate::error::{Result, fail};
use crate::meter::Meter;

/// `a op b`, or `None` for an operator that floats lack.
#[inline]
pub(crate) fn binary(op: Binary, a: f64, b: f64) -> Result<Option<f64>> {
    Ok(Some(match op {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a * b,
        Binary::Divide | Binary::FloorDivide | Binary::Modulo if b == 0.0 => fail!(ZeroDivision, "division by zero"),
        Binary::Divide => a / b,
        Binary::FloorDivide => divide_with_remainder(a, b).0,
        Binary::Modulo => divide_with_remainder(a, b).1,
        Binary::Power => power(a, b)?,
        _ => return Ok(None),
    }))
}

/// The remainder takes the divisor's sign, and the quotient is whatever goes with that remainder.
fn divide_with_remainder(a: f64, b: f64) -> (f64, f64) {
    let mut remainder = a % b;
    let mut quotient = (a - remainder) / b;
    if remainder == 0.0 {
        remainder = 0_f64.copysign(b);
    } else if (b < 0.0) != (remainder < 0.0) {
        remainder += b;
        quotient -= 1.0;
    }
    if quotient == 0.0 {
        return (0_f64.copysign(a / b), remainder);
    }
    let floor = quotient.floor();
    (if quotient - floor > 0.5 { floor + 1.0 } else { floor }, remainder)
}

fn power(base: f64, exponent: f64) -> Result<f64> {
    let result = base.powf(exponent);
    if base.is_finite() && exponent.is_finite() && !result.is_finite() {
        if base == 0.0 {
            fail!(ZeroDivision, "zero cannot be raised to a negative power");
        } else if result.is_nan() {
            fail!(Value, "a negative number to a fractional power has no real result");
        }
        fail!(Overflow, "the power is too large for a float");
    }
    Ok(result)
}

/// `round(x, places)`, which rounds the exact binary value, so 2.675 gives 2.67.
pub(crate) fn round(x: f64, places: i64, meter: &mut Meter) -> Result<f64> {
    if !x.is_finite() || places > 323 {
        return Ok(x);
    }
    if let Ok(places) = usize::try_from(places) {
        meter.charge(digits_price(x, places))?;
        return Ok(format!("{x:.places$}").parse().unwrap_or(x));
    }
    // Doubling, and adding one for any fraction, keeps a value just past a tie apart from the tie.
    let doubled = int::from_float(x.abs())? * 2 + u8::from(x.fract() != 0.0);
    let unit = int::big(Binary::Power, &10.into(), &places.unsigned_abs().min(400).into(), meter)?;
    let rounded = int::divide_to_nearest(&doubled, &(&unit * 2)) * unit;
    Ok(int::to_float(&rounded)?.copysign(x))
}

/// What printing `x` exactly, with `places` digits, costs: long expansions need big-number arithmetic.
pub(crate) fn digits_price(x: f64, places: usize) -> usize {
    let exponent = if x == 0.0 { 0 } else { ((x.to_bits() >> 52 & 0x7ff) as usize).abs_diff(1023) };
    16 + (places + exponent / 3) * (2 + exponent / 128)
}

/// A float's text, held without an allocation.
#[derive(Default)]
pub(crate) struct Repr {
    bytes: [u8; 32],
    len: usize,
}

impl Repr {
    fn push(&mut self, bytes: impl IntoIterator<Item = u8>) {
        for byte in bytes {
            self.bytes[self.len] = byte;
            self.len += 1;
        }
    }
}

impl Deref for Repr {
    type Target = str;

    fn deref(&self) -> &str {
        str::from_utf8(&self.bytes[..self.len]).unwrap_or_default()
    }
}

/// `repr(x)`: the fewest digits that read back as `x`, with an exponent below 1e-4 and from 1e16.
pub(crate) fn repr(x: f64) -> Repr {
    let mut out = Repr::default();
    if x.is_sign_negative() && !x.is_nan() {
        out.push(*b"-");
    }
    if !x.is_finite() || x == 0.0 {
        out.push(if x == 0.0 {
            *b"0.0"
        } else if x.is_nan() {
            *b"nan"
        } else {
            *b"inf"
        });
        return out;
    }
    let mut buffer = zmij::Buffer::new();
    let shortest = buffer.format_finite(x.abs());
    let (mantissa, exponent) = shortest.split_once('e').unwrap_or((shortest, "0"));
    let zeros = mantissa.bytes().filter(u8::is_ascii_digit).take_while(|&digit| digit == b'0').count();
    let point = mantissa.find('.').unwrap_or(mantissa.len()) as i32 - zeros as i32 + exponent.parse().unwrap_or(0);
    let mut digits = mantissa.trim_matches(['0', '.']).bytes().filter(u8::is_ascii_digit).peekable();
    let padding = std::iter::repeat(b'0');
    if (-3..=0).contains(&point) {
        out.push(b"0.".iter().copied().chain(padding.take(-point as usize)).chain(digits));
    } else if (1..=16).contains(&point) {
        out.push(digits.by_ref().chain(padding).take(point as usize));
        out.push([b'.', digits.next().unwrap_or(b'0')].into_iter().chain(digits));
    } else {
        out.push(digits.next());
        out.push(digits.peek().map(|_| b'.'));
        out.push(digits.chain(if point > 0 { *b"e+" } else { *b"e-" }));
        let exponent = (point - 1).unsigned_abs();
        out.push(padding.take(usize::from(exponent < 10)).chain(itoa::Buffer::new().format(exponent).bytes()));
    }
    out
}
