//! Python's floats: arithmetic, rounding and the shortest text.

use super::int;
use super::operators::Binary;
use super::short_text::ShortText;
use crate::base::error::{Result, fail};
use crate::base::meter::{Meter, Writer};
use crate::base::real;

/// `a op b`, where that is one machine instruction and cannot fail.
#[inline(always)]
pub(crate) fn in_one_step(op: Binary, a: f64, b: f64) -> Option<f64> {
    match op {
        Binary::Add => Some(a + b),
        Binary::Subtract => Some(a - b),
        Binary::Multiply => Some(a * b),
        Binary::Divide if b != 0.0 => Some(a / b),
        _ => None,
    }
}

/// `a op b`, or `None` for an operator that floats lack.
#[inline]
pub(crate) fn binary(op: Binary, a: f64, b: f64) -> Result<Option<f64>> {
    Ok(Some(match op {
        Binary::Divide | Binary::FloorDivide | Binary::Modulo if b == 0.0 => fail!(ZeroDivision, "division by zero"),
        Binary::FloorDivide => divide_with_remainder(a, b).0,
        Binary::Modulo => divide_with_remainder(a, b).1,
        Binary::Power => power(a, b)?,
        _ => return Ok(in_one_step(op, a, b)),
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

pub(crate) fn power(base: f64, exponent: f64) -> Result<f64> {
    let result = real::pow(base, exponent);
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

/// Every integer up to this one is a float.
const EXACT_INTEGERS: u64 = 1 << 53;

/// Those that fit a word. Each is also an exact float.
const POWERS_OF_TEN: [u64; 20] = {
    let (mut powers, mut at) = ([1; 20], 1);
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

/// `abs(x) * 10 ** places`, exactly, to the nearest integer and to the even one in a tie. `None` if that takes more
/// than machine arithmetic.
#[inline]
pub(crate) fn scaled(x: f64, places: usize) -> Option<u64> {
    // `abs(x)` is `mantissa / 2 ** shift`.
    let (exponent, mantissa) = ((x.to_bits() >> 52 & 0x7ff) as u32, x.to_bits() & ((1 << 52) - 1) | 1 << 52);
    let shift = 1075_u32.checked_sub(exponent).filter(|&shift| shift > 0)?;
    let product = u128::from(mantissa) * u128::from(*POWERS_OF_TEN.get(places)?);
    // The product has at most 117 bits. Zero and the subnormals, whose mantissa was misread, also end here.
    if shift > 118 {
        return Some(0);
    }
    let is_odd = product >> shift & 1;
    u64::try_from((product + (1 << (shift - 1)) - 1 + is_odd) >> shift).ok()
}

/// `round(x, places)`, which rounds the exact binary value, so 2.675 gives 2.67.
pub(crate) fn round(x: f64, places: i64, meter: &mut Meter) -> Result<f64> {
    if !x.is_finite() || places > 323 {
        return Ok(x);
    }
    if let Ok(places) = usize::try_from(places) {
        meter.charge(1)?;
        // Both operands of the division are exact, so it rounds once, as reading the digits would.
        if let Some(units @ ..=EXACT_INTEGERS) = scaled(x, places) {
            return Ok((units as f64 / POWERS_OF_TEN[places] as f64).copysign(x));
        }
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

/// Whether Python writes `x` without an exponent. There, `zmij` writes it the same way.
#[inline]
fn is_written_in_full(x: f64) -> bool {
    (1e-4..1e16).contains(&x.abs())
}

/// Writes [`repr`].
#[inline]
pub(crate) fn write_repr(out: &mut Writer, x: f64) -> Result<()> {
    out.meter.charge(4)?;
    with_repr(x, |text| out.push_str(text))
}

/// Gives [`repr`] to `take`, which for most floats saves a copy.
#[inline(always)]
pub(crate) fn with_repr<T>(x: f64, take: impl FnOnce(&str) -> T) -> T {
    let (mut buffer, written);
    take(if is_written_in_full(x) {
        buffer = zmij::Buffer::new();
        buffer.format_finite(x)
    } else {
        written = repr(x);
        &written
    })
}

/// `repr(x)`: the fewest digits that read back as `x`, with an exponent below 1e-4 and from 1e16.
pub(crate) fn repr(x: f64) -> ShortText {
    let mut out = ShortText::default();
    if is_written_in_full(x) {
        out.push_str(zmij::Buffer::new().format_finite(x));
        return out;
    }
    if x.is_sign_negative() && !x.is_nan() {
        out.push_str("-");
    }
    if !x.is_finite() || x == 0.0 {
        out.push_str(if x == 0.0 {
            "0.0"
        } else if x.is_nan() {
            "nan"
        } else {
            "inf"
        });
        return out;
    }
    let mut buffer = zmij::Buffer::new();
    let shortest = buffer.format_finite(x.abs());
    let (mantissa, exponent) = shortest.split_once('e').unwrap_or((shortest, "0"));
    let zeros = mantissa.bytes().filter(u8::is_ascii_digit).take_while(|&digit| digit == b'0').count();
    let point = mantissa.find('.').unwrap_or(mantissa.len()) as i32 - zeros as i32 + exponent.parse().unwrap_or(0);
    let mut digits = mantissa.trim_matches(['0', '.']).bytes().filter(u8::is_ascii_digit).peekable();
    out.push_ascii(digits.next());
    out.push_ascii(digits.peek().map(|_| b'.'));
    out.push_ascii(digits);
    out.push_str(if point > 0 { "e+" } else { "e-" });
    match (point - 1).unsigned_abs() {
        exponent @ ..100 => out.push_digits::<2>(exponent),
        exponent => out.push_digits::<3>(exponent),
    }
    out
}
