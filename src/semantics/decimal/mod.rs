//! Python's `decimal.Decimal` in its default context: 28 digits, ties to even, and an error for a division by zero, an
//! overflow or an invalid operation.
//!
//! The crates for decimals either round in ways of their own or bind a C library, so this follows the General Decimal
//! Arithmetic specification on `num-bigint`. No operation makes more digits than its operands have, plus a few dozen.

mod arithmetic;
mod power;
mod text;

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint, Sign};
use num_integer::Integer;
use num_traits::{Float, Signed, ToPrimitive, Zero};

use super::operators::Binary;
use super::{float, int};
use crate::base::error::{Error, Result, error, fail};
use crate::base::limits::INTEGER_DIGITS;
use crate::base::meter::Meter;

const PRECISION: i64 = 28;
/// A result's first digit is at most this many places from the point, unless it has lost digits for being too small.
const MOST_PLACES: i64 = 999_999;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Class {
    #[default]
    Finite,
    Infinite,
    Nan,
    SignallingNan,
}

/// `coefficient * 10 ** exponent`. A NaN's coefficient is its payload.
#[derive(Clone, Debug, Default)]
pub(crate) struct Decimal {
    class: Class,
    is_negative: bool,
    coefficient: BigUint,
    exponent: i64,
}

/// Where a number that is not whole goes.
#[derive(Clone, Copy)]
pub(crate) enum Rounding {
    Nearest,
    TowardsZero,
    Floor,
    Ceiling,
}

/// What equal numbers of any type hash by.
pub(crate) enum Likeness {
    Integer(BigInt),
    Float(f64),
}

fn invalid(what: &str) -> Error {
    error!(InvalidOperation, "{what}")
}

fn too_many_digits() -> Error {
    error!(Limit, "a decimal may have {INTEGER_DIGITS} digits, which is a fixed limit")
}

/// Callers keep `count` within what their operands bound.
fn power_of_ten(count: i64) -> BigUint {
    match 10_u64.checked_pow(count as u32) {
        Some(small) => small.into(),
        None => BigUint::from(10_u8).pow(count as u32),
    }
}

/// Zero has one.
fn digit_count(number: &BigUint) -> i64 {
    if let Some(small) = number.to_u128() {
        return i64::from(small.max(1).ilog10()) + 1;
    }
    let fewest = ((number.bits() - 1) as f64 * std::f64::consts::LOG10_2) as i64 + 1;
    fewest + i64::from(*number >= power_of_ten(fewest))
}

impl Decimal {
    fn finite(is_negative: bool, coefficient: BigUint, exponent: i64) -> Self {
        Self { class: Class::Finite, is_negative, coefficient, exponent }
    }

    fn zero(is_negative: bool, exponent: i64) -> Self {
        Self::finite(is_negative, BigUint::ZERO, exponent)
    }

    fn infinity(is_negative: bool) -> Self {
        Self { class: Class::Infinite, is_negative, ..Self::default() }
    }

    pub fn of_integer(number: &BigInt) -> Result<Self> {
        let is_long = number.bits() > 3 * INTEGER_DIGITS as u64;
        if is_long
            && (number.bits() > 4 * INTEGER_DIGITS as u64 || digit_count(number.magnitude()) > INTEGER_DIGITS as i64)
        {
            return Err(too_many_digits());
        }
        Ok(Self::finite(number.is_negative(), number.magnitude().clone(), 0))
    }

    /// A float as its shortest text reads, so `0.1` is a tenth.
    pub fn as_written(x: f64) -> Result<Self> {
        Self::parse(&float::repr(x))
    }

    /// `Decimal(x)`, which has all the digits of the binary value.
    pub fn exactly(x: f64) -> Result<Self> {
        if !x.is_finite() {
            return Self::as_written(x);
        } else if x == 0.0 {
            return Ok(Self::zero(x.is_sign_negative(), 0));
        }
        let (mantissa, exponent, _) = x.integer_decode();
        let odd = BigUint::from(mantissa >> mantissa.trailing_zeros());
        Ok(match i64::from(exponent) + i64::from(mantissa.trailing_zeros()) {
            twos @ 0.. => Self::finite(x < 0.0, odd << twos, 0),
            twos => Self::finite(x < 0.0, odd * BigUint::from(5_u8).pow(-twos as u32), twos),
        })
    }

    /// What an operation costs for each operand.
    pub fn price(&self) -> usize {
        let words = self.coefficient.bits() as usize / 64;
        12 + words * (words + 16) / 2
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + 16 + self.coefficient.bits() as usize / 8
    }

    /// At least the length of its text.
    pub fn text_bytes(&self) -> usize {
        32 + self.coefficient.bits() as usize / 3
    }

    pub fn is_zero(&self) -> bool {
        self.class == Class::Finite && self.coefficient.is_zero()
    }

    pub fn is_negative(&self) -> bool {
        self.is_negative
    }

    pub fn is_finite(&self) -> bool {
        self.class == Class::Finite
    }

    fn is_infinite(&self) -> bool {
        self.class == Class::Infinite
    }

    fn is_nan(&self) -> bool {
        matches!(self.class, Class::Nan | Class::SignallingNan)
    }

    pub fn exponent(&self) -> i64 {
        self.exponent
    }

    pub fn digit_count(&self) -> i64 {
        digit_count(&self.coefficient)
    }

    /// The exponent of its first digit.
    fn magnitude(&self) -> i64 {
        self.exponent + self.digit_count() - 1
    }

    /// The coefficient that it has at a lower exponent.
    fn coefficient_at(&self, exponent: i64) -> BigUint {
        if exponent == self.exponent || self.coefficient.is_zero() {
            return self.coefficient.clone();
        }
        &self.coefficient * power_of_ten(self.exponent - exponent)
    }

    /// How many times it holds `10 ** exponent`, which is at most its own unit.
    #[cfg(feature = "arrow")]
    pub fn in_units_of(&self, exponent: i64) -> BigInt {
        BigInt::from_biguint(if self.is_negative { Sign::Minus } else { Sign::Plus }, self.coefficient_at(exponent))
    }

    /// Drops the digits below `exponent`, if it has any.
    pub fn rounded_at(&self, exponent: i64, rounding: Rounding) -> Self {
        if exponent <= self.exponent {
            return self.clone();
        }
        // Dropping one more than all of them leaves the same as dropping any more.
        let unit = power_of_ten((exponent - self.exponent).min(self.digit_count() + 1));
        let (kept, dropped) = self.coefficient.div_rem(&unit);
        let goes_up = match rounding {
            Rounding::Nearest => (dropped << 1_u8).cmp(&unit).then(kept.is_odd().cmp(&false)).is_gt(),
            Rounding::TowardsZero => false,
            Rounding::Floor => self.is_negative && !dropped.is_zero(),
            Rounding::Ceiling => !self.is_negative && !dropped.is_zero(),
        };
        Self::finite(self.is_negative, kept + u8::from(goes_up), exponent)
    }

    /// Keeps at most this many digits, and none below `lowest`.
    pub fn with_digits(self, count: i64, lowest: i64) -> Self {
        let exponent = (self.magnitude() + 1).saturating_sub(count).max(lowest);
        if exponent <= self.exponent {
            return self;
        }
        let rounded = self.rounded_at(exponent, Rounding::Nearest);
        if rounded.digit_count() > count { rounded.rounded_at(exponent + 1, Rounding::Nearest) } else { rounded }
    }

    /// An exact result, as a context of this precision holds it.
    fn fitted(self, precision: i64) -> Result<Self> {
        let lowest = -MOST_PLACES - precision + 1;
        if !self.is_finite() {
            return Ok(self);
        } else if self.is_zero() {
            return Ok(Self::zero(self.is_negative, self.exponent.clamp(lowest, MOST_PLACES)));
        }
        let fitted = self.with_digits(precision, lowest);
        if fitted.magnitude() > MOST_PLACES {
            fail!(Overflow, "the decimal is too large: its exponent would pass the limit of {MOST_PLACES}");
        }
        Ok(fitted)
    }

    /// `round(self, places)`.
    pub fn round(&self, places: i64) -> Result<Self> {
        let exponent = places.saturating_neg();
        if let Some(nan) = self.nan_result(self)? {
            return Ok(nan);
        }
        let is_in_range = (-MOST_PLACES - PRECISION + 1..=MOST_PLACES).contains(&exponent);
        if self.is_finite() && is_in_range && (self.is_zero() || self.magnitude() - exponent < PRECISION) {
            let rounded = self.rounded_at(exponent, Rounding::Nearest);
            let padded = Self::finite(self.is_negative, rounded.coefficient_at(exponent), exponent);
            if padded.digit_count() <= PRECISION && padded.magnitude() <= MOST_PLACES {
                return Ok(padded);
            }
        }
        Err(invalid("rounded to those places, the decimal would have more than 28 digits"))
    }

    pub fn to_integer(&self, rounding: Rounding, meter: &mut Meter) -> Result<BigInt> {
        meter.charge(self.price())?;
        match self.class {
            Class::Finite => {}
            Class::Infinite => fail!(Overflow, "cannot convert Infinity to integer"),
            _ => fail!(Value, "cannot convert NaN to integer"),
        }
        let Self { coefficient, exponent, .. } = self.rounded_at(0, rounding);
        let signed = BigInt::from_biguint(if self.is_negative { Sign::Minus } else { Sign::Plus }, coefficient);
        if exponent == 0 || signed.is_zero() {
            return Ok(signed);
        }
        int::big(Binary::Multiply, &signed, &int::big(Binary::Power, &10.into(), &exponent.into(), meter)?, meter)
    }

    /// The nearest float.
    pub fn to_float(&self) -> Result<f64> {
        let size = match self.class {
            Class::Finite => format!("{}e{}", self.coefficient, self.exponent).parse().unwrap_or_default(),
            Class::Infinite => f64::INFINITY,
            Class::Nan => f64::NAN,
            Class::SignallingNan => fail!(Value, "cannot convert signaling NaN to float"),
        };
        Ok(if self.is_negative { -size } else { size })
    }

    fn is_whole(&self) -> bool {
        self.is_finite() && (self.exponent >= 0 || self.size_order(&self.rounded_at(0, Rounding::TowardsZero)).is_eq())
    }

    pub fn likeness(&self, meter: &mut Meter) -> Result<Likeness> {
        meter.charge(2 * self.price())?;
        if self.class == Class::SignallingNan {
            fail!(Type, "cannot hash a signaling NaN");
        } else if self.is_whole() && (self.is_zero() || self.magnitude() < INTEGER_DIGITS as i64) {
            return self.to_integer(Rounding::TowardsZero, meter).map(Likeness::Integer);
        }
        self.to_float().map(Likeness::Float)
    }

    /// The order of two numbers without their signs.
    fn size_order(&self, other: &Self) -> Ordering {
        let rank = |number: &Self| (number.is_infinite(), !number.is_zero());
        if rank(self) != (false, true) || rank(other) != (false, true) {
            return rank(self).cmp(&rank(other));
        } else if self.exponent == other.exponent {
            return self.coefficient.cmp(&other.coefficient);
        }
        let lowest = self.exponent.min(other.exponent);
        self.magnitude()
            .cmp(&other.magnitude())
            .then_with(|| self.coefficient_at(lowest).cmp(&other.coefficient_at(lowest)))
    }

    /// `None` if either is a NaN.
    pub fn order(&self, other: &Self) -> Result<Option<Ordering>> {
        if self.nan_result(other)?.is_some() {
            return Ok(None);
        }
        let is_below_zero = |number: &Self| number.is_negative && !number.is_zero();
        Ok(Some(match (is_below_zero(self), is_below_zero(other)) {
            (false, false) => self.size_order(other),
            (true, true) => other.size_order(self),
            (this, that) => that.cmp(&this),
        }))
    }

    /// What an operation on the two gives if either is a NaN.
    fn nan_result(&self, other: &Self) -> Result<Option<Self>> {
        if self.class == Class::SignallingNan || other.class == Class::SignallingNan {
            return Err(invalid("an operand is a signaling NaN"));
        }
        Ok([self, other].into_iter().find(|number| number.is_nan()).cloned())
    }
}
