//! Python's integers: an `i64` where that is exact, and priced `BigInt` arithmetic behind it.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, One, Signed, ToPrimitive, Zero};

use super::operators::Binary;
use crate::base::error::{Error, Result, error, fail};
use crate::base::limits::{INTEGER_BITS, INTEGER_DIGITS, integer_too_large};
use crate::base::meter::Meter;

/// `a op b`, where that takes one step and gives an integer that fits.
#[inline(always)]
pub(crate) fn small(op: Binary, a: i64, b: i64) -> Option<i64> {
    match op {
        Binary::Add => a.checked_add(b),
        Binary::Subtract => a.checked_sub(b),
        Binary::Multiply => a.checked_mul(b),
        Binary::FloorDivide => Some(a.checked_div(b)? - i64::from((a ^ b) < 0 && a % b != 0)),
        Binary::Modulo => a.checked_rem(b).map(|r| if r != 0 && (r ^ b) < 0 { r + b } else { r }),
        Binary::And => Some(a & b),
        Binary::Or => Some(a | b),
        Binary::Xor => Some(a ^ b),
        Binary::ShiftRight => (b >= 0).then(|| a >> b.min(63)),
        Binary::ShiftLeft => (0..64).contains(&b).then(|| a << b).filter(|shifted| shifted >> b == a),
        Binary::Power | Binary::Divide | Binary::MatrixMultiply => None,
    }
}

/// Whether `n as f64` is exact.
#[inline]
pub(crate) fn is_exact_float(n: i64) -> bool {
    n.unsigned_abs() <= 1 << 53
}

pub(crate) fn words(n: &BigInt) -> usize {
    n.bits() as usize / 64 + 1
}

fn check_bits(bits: u64) -> Result<()> {
    if bits > INTEGER_BITS { Err(integer_too_large()) } else { Ok(()) }
}

fn division_price(a: &BigInt, b: &BigInt) -> usize {
    (words(a).saturating_sub(words(b)) + 1) * (words(b) + 4) / 4
}

/// `a op b` for every operator whose result is an integer. The exponent of a power is not negative.
pub(crate) fn big(op: Binary, a: &BigInt, b: &BigInt, meter: &mut Meter) -> Result<BigInt> {
    meter.charge(8 + (words(a) + words(b)) / 4)?;
    let result = match op {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Multiply => {
            check_bits((a.bits() + b.bits()).saturating_sub(1))?;
            meter.charge(words(a) * words(b) / 16)?;
            a * b
        }
        Binary::FloorDivide | Binary::Modulo => {
            if b.is_zero() {
                fail!(ZeroDivision, "integer division or modulo by zero");
            }
            meter.charge(division_price(a, b))?;
            if op == Binary::Modulo { a.mod_floor(b) } else { a.div_floor(b) }
        }
        Binary::ShiftLeft | Binary::ShiftRight if b.is_negative() => fail!(Value, "negative shift count"),
        Binary::ShiftRight => a >> b.to_u64().unwrap_or(u64::MAX).min(a.bits() + 1),
        Binary::ShiftLeft if a.is_zero() => BigInt::ZERO,
        Binary::ShiftLeft => {
            let count = b.to_u64().unwrap_or(u64::MAX);
            check_bits(a.bits().saturating_add(count))?;
            a << count
        }
        Binary::Power => power(a, b, meter)?,
        Binary::Divide | Binary::MatrixMultiply => {
            fail!(Type, "unsupported operand type(s) for {}: 'int' and 'int'", op.symbol())
        }
    };
    check_bits(result.bits())?;
    Ok(result)
}

fn power(base: &BigInt, exponent: &BigInt, meter: &mut Meter) -> Result<BigInt> {
    if exponent.is_zero() {
        return Ok(BigInt::one());
    }
    if base.bits() <= 1 {
        return Ok(if exponent.is_even() { base.abs() } else { base.clone() });
    }
    let exponent = exponent.to_u32().ok_or_else(integer_too_large)?;
    check_bits((base.bits() - 1) * u64::from(exponent))?;
    let words = (base.bits() * u64::from(exponent) / 64) as usize + 1;
    meter.charge(32 + words + words * words / 64)?;
    Ok(base.pow(exponent))
}

/// `a / b`, correctly rounded however large the operands are.
pub(crate) fn true_divide(a: &BigInt, b: &BigInt, meter: &mut Meter) -> Result<f64> {
    if b.is_zero() {
        fail!(ZeroDivision, "division by zero");
    }
    meter.charge(16 + 2 * (words(a) + words(b)))?;
    let overflow = || error!(Overflow, "integer division result too large for a float");
    let sign = if a.is_negative() == b.is_negative() { 1.0 } else { -1.0 };
    let gap = a.bits() as i64 - b.bits() as i64;
    if gap > 1025 {
        return Err(overflow());
    }
    // Scale so that the quotient has the bits that the float will keep, and one more to round by.
    let (a, b) = (a.abs(), b.abs());
    let scaled = |by: i64| if by < 0 { (&a << -by, b.clone()) } else { (a.clone(), &b << by) };
    let (top, bottom) = scaled(gap);
    let last_place = (gap - i64::from(top < bottom) - 52).max(-1074);
    let (top, bottom) = scaled(last_place);
    let mantissa = divide_to_nearest(&top, &bottom).to_f64().unwrap_or_default();
    // Two steps, because 2 ** last_place alone may be out of range.
    let half = last_place as i32 / 2;
    let quotient = mantissa * 2_f64.powi(half) * 2_f64.powi(last_place as i32 - half);
    if quotient.is_finite() { Ok(sign * quotient) } else { Err(overflow()) }
}

/// `a / b` to the nearest integer, and to the even one in a tie. `b` is not zero.
pub(crate) fn divide_to_nearest(a: &BigInt, b: &BigInt) -> BigInt {
    let (quotient, remainder) = a.div_mod_floor(b);
    match (remainder.abs() * 2_u8).cmp(&b.abs()) {
        Ordering::Greater => quotient + 1,
        Ordering::Equal if quotient.is_odd() => quotient + 1,
        _ => quotient,
    }
}

/// As [`round_to_tens`], where all of it fits a word.
pub(crate) fn round_small_to_tens(n: i64, places: u64) -> Option<i64> {
    let unit = 10_i64.checked_pow(places.try_into().ok()?)?;
    let (units, rest) = (n.div_euclid(unit), n.rem_euclid(unit));
    let goes_up = rest > unit - rest || rest == unit - rest && units % 2 != 0;
    (units + i64::from(goes_up)).checked_mul(unit)
}

/// `round(n, -places)`.
pub(crate) fn round_to_tens(n: &BigInt, places: u64, meter: &mut Meter) -> Result<BigInt> {
    if places > n.bits() / 3 + 1 {
        return Ok(BigInt::ZERO);
    }
    let unit = power(&10.into(), &places.into(), meter)?;
    meter.charge(16 + 2 * division_price(n, &unit))?;
    let rounded = divide_to_nearest(n, &unit) * unit;
    check_bits(rounded.bits())?;
    Ok(rounded)
}

pub(crate) fn to_float(n: &BigInt) -> Result<f64> {
    let nearest = nearest_float(n);
    if nearest.is_finite() { Ok(nearest) } else { fail!(Overflow, "int too large to convert to float") }
}

/// It is infinite if `n` is too large. The crate's `to_f64` overlooks some low bits, and then takes a near tie for a tie.
pub(crate) fn nearest_float(n: &BigInt) -> f64 {
    let size = if n.bits() > 1024 {
        f64::INFINITY
    } else {
        let dropped = n.bits().saturating_sub(64);
        let top = (n.magnitude() >> dropped).to_u64().unwrap_or_default();
        // The last of the 64 bits stands for all that were dropped.
        let is_inexact = n.trailing_zeros().is_some_and(|zeros| zeros < dropped);
        let scale = f64::from_bits((1023 + dropped) << 52);
        (top | u64::from(is_inexact)) as f64 * scale
    };
    if n.is_negative() { -size } else { size }
}

/// `int(x)`.
pub(crate) fn from_float(x: f64) -> Result<BigInt> {
    BigInt::from_f64(x.trunc()).ok_or_else(|| match x.is_nan() {
        true => error!(Value, "cannot convert float NaN to integer"),
        false => error!(Overflow, "cannot convert float infinity to integer"),
    })
}

/// Compares exactly, without rounding the integer.
pub(crate) fn compare_to_float(n: &BigInt, x: f64) -> Option<Ordering> {
    match BigInt::from_f64(x.trunc()) {
        Some(whole) => Some(n.cmp(&whole).then(0.0.partial_cmp(&x.fract())?)),
        None => 0.0.partial_cmp(&x),
    }
}

#[cold]
pub(crate) fn too_many_digits() -> Error {
    error!(Value, "exceeds the limit of {INTEGER_DIGITS} digits for converting an integer to or from text")
}

/// `str(n)`.
pub(crate) fn to_decimal(n: &BigInt, meter: &mut Meter) -> Result<String> {
    // A digit takes less than 10/3 bits.
    if n.bits() as usize > INTEGER_DIGITS * 10 / 3 {
        return Err(too_many_digits());
    }
    meter.charge(16 + words(n) * (words(n) + 16) / 4)?;
    let digits = n.to_string();
    if digits.len() - usize::from(n.is_negative()) > INTEGER_DIGITS { Err(too_many_digits()) } else { Ok(digits) }
}
