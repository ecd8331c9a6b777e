//! `base ** exponent` for decimals.

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::{Decimal, MOST_PLACES, PRECISION, Rounding, invalid, power_of_ten};
use crate::base::error::Result;
use crate::base::limits::INTEGER_DIGITS;
use crate::base::meter::Meter;
use crate::base::platform::saturated;

/// A whole exponent with more digits goes by logarithms, which tell at once that the result is out of range.
const MOST_SQUARED_DIGITS: i64 = 40;
/// The places that logarithms are worked out to, beside those that the exponent's size uses up.
const PLACES: i64 = 64;

impl Decimal {
    fn one() -> Self {
        Self::finite(false, BigUint::one(), 0)
    }

    /// What stands for a result that is too large or too small for any context.
    fn out_of_range(is_large: bool) -> Self {
        Self::finite(false, BigUint::one(), if is_large { 4 * MOST_PLACES } else { -4 * MOST_PLACES })
    }

    /// Neither is a NaN. The result is still to be rounded.
    pub(super) fn power(&self, exponent: &Self, meter: &mut Meter) -> Result<Self> {
        let is_whole = exponent.is_whole();
        if exponent.is_zero() {
            return if self.is_zero() {
                Err(invalid("zero to the power of zero is undefined"))
            } else {
                Ok(Self::one())
            };
        } else if self.is_negative && !self.is_zero() && !is_whole {
            return Err(invalid("a negative number to a fractional power has no real result"));
        }
        let is_odd =
            is_whole && exponent.exponent <= 0 && exponent.rounded_at(0, Rounding::Nearest).coefficient.is_odd();
        let size = self.with_sign(false);
        let against_one = size.size_order(&Self::one());
        let grows = against_one.is_gt() != exponent.is_negative;
        let result = if against_one.is_eq() {
            size.power_of_one(exponent)
        } else if size.is_zero() || size.is_infinite() || exponent.is_infinite() {
            if grows { Self::infinity(false) } else { Self::zero(false, 0) }
        } else if exponent.magnitude() > INTEGER_DIGITS as i64 + PLACES {
            Self::out_of_range(grows)
        } else if is_whole && exponent.magnitude() < MOST_SQUARED_DIGITS {
            size.whole_power(exponent, meter)?
        } else {
            size.power_by_logarithms(exponent, meter)?
        };
        Ok(result.with_sign(self.is_negative && is_odd))
    }

    /// `self` is 1, with any number of zeros after its point.
    fn power_of_one(&self, exponent: &Self) -> Self {
        let zeros = match exponent.to_float() {
            Ok(count) if exponent.is_whole() => (count.clamp(0.0, 1e3) as i64 * -self.exponent).min(PRECISION - 1),
            _ => PRECISION - 1,
        };
        Self::finite(false, power_of_ten(zeros), -zeros)
    }

    /// It rounds each step where CPython's library does, so that even a result next to a tie is the same.
    fn whole_power(&self, exponent: &Self, meter: &mut Meter) -> Result<Self> {
        let count = exponent.rounded_at(0, Rounding::Nearest).coefficient_at(0);
        let precision = PRECISION + exponent.magnitude() + 3 + i64::from(exponent.is_negative);
        let base =
            if exponent.is_negative { Self::one().quotient(self, precision)?.fitted(precision)? } else { self.clone() };
        let mut result = base.clone();
        for bit in (0..count.bits() - 1).rev() {
            meter.charge(4 * (result.price() + base.price()))?;
            result = result.product(&result)?.fitted(precision)?;
            if count.bit(bit) {
                result = result.product(&base)?.fitted(precision)?;
            }
        }
        Ok(result)
    }

    /// `exp(exponent * ln(self))`, in integers that count units of `1 / one`.
    fn power_by_logarithms(&self, exponent: &Self, meter: &mut Meter) -> Result<Self> {
        let places = PLACES + exponent.magnitude().max(0);
        let words = saturated(places) / 19 + 1;
        meter.charge((8 + words.saturating_mul(words) / 4).saturating_mul(saturated(4 * places)))?;
        let one = BigInt::from(power_of_ten(places));
        let in_units = |number: &Self, shift: i64| {
            let moved = Self::finite(false, number.coefficient.clone(), number.exponent + shift + places);
            BigInt::from(moved.rounded_at(0, Rounding::Nearest).coefficient_at(0))
        };
        let ln_two = small_logarithm(&(&one * 2), &one, meter)?;
        let ln_ten = &ln_two * 3 + small_logarithm(&(&one * 5 / 4), &one, meter)?;
        let digits = in_units(self, -self.magnitude());
        let halvings = (&digits / &one).bits() - 1;
        let logarithm =
            small_logarithm(&(digits >> halvings), &one, meter)? + ln_two * halvings + &ln_ten * self.magnitude();
        let product: BigInt = logarithm * in_units(exponent, 0) / &one;
        let (tens, rest) = if exponent.is_negative { -product } else { product }.div_mod_floor(&ln_ten);
        let Some(tens) = tens.to_i64().filter(|tens| tens.unsigned_abs() < 2 * MOST_PLACES as u64) else {
            return Ok(Self::out_of_range(tens.is_positive()));
        };
        let mut sum = one.clone();
        let mut term = rest.clone();
        for step in 2_u32.. {
            if term.is_zero() {
                break;
            }
            meter.charge(words)?;
            sum += &term;
            term = term * &rest / &one / step;
        }
        // The last places are noise, which would decide the rounding of an exact result.
        Ok(Self::finite(false, sum.into_parts().1, tens - places).with_digits(PRECISION + 12, i64::MIN))
    }
}

/// The natural logarithm of a number from 1 to 2, by the series of the inverse hyperbolic tangent.
fn small_logarithm(number: &BigInt, one: &BigInt, meter: &mut Meter) -> Result<BigInt> {
    let mut power = (number - one) * one / (number + one);
    let square = &power * &power / one;
    let mut sum = BigInt::ZERO;
    let mut odd = 1_u32;
    while !power.is_zero() {
        meter.charge(one.bits() as usize / 64)?;
        sum += &power / odd;
        power = power * &square / one;
        odd += 2;
    }
    Ok(sum * 2)
}
