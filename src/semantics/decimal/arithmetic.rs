//! The operators of decimals. Each works out enough of the exact result to round it once.

use std::cmp::Ordering;

use num_bigint::BigUint;
use num_integer::Integer;
use num_traits::Zero;

use super::{Decimal, PRECISION, digit_count, invalid, power_of_ten};
use crate::base::error::{Result, fail};
use crate::base::meter::Meter;
use crate::semantics::operators::Binary;

impl Decimal {
    /// `self op other`, or `None` for an operator that decimals lack.
    pub fn binary(&self, op: Binary, other: &Self, meter: &mut Meter) -> Result<Option<Self>> {
        if op.precedence() < Binary::Add.precedence() || op == Binary::MatrixMultiply {
            return Ok(None);
        }
        meter.charge(2 * (self.price() + other.price()))?;
        if let Some(nan) = self.nan_result(other)? {
            return Ok(Some(nan));
        }
        let exact = match op {
            Binary::Add => self.sum(other)?,
            Binary::Subtract => self.sum(&other.with_sign(!other.is_negative))?,
            Binary::Multiply => self.product(other)?,
            Binary::Divide => self.quotient(other, PRECISION)?,
            Binary::FloorDivide => self.whole_quotient(other)?,
            Binary::Modulo => self.remainder(other)?,
            _ => self.power(other, meter)?,
        };
        exact.fitted(PRECISION).map(Some)
    }

    /// What `-x`, `+x` and `abs(x)` give: the rounded number with this sign, unless it is zero.
    pub fn signed(&self, is_negative: bool) -> Result<Self> {
        match self.nan_result(self)? {
            Some(nan) => Ok(nan),
            None => self.with_sign(is_negative && !self.is_zero()).fitted(PRECISION),
        }
    }

    pub(super) fn with_sign(&self, is_negative: bool) -> Self {
        Self { is_negative, ..self.clone() }
    }

    fn sum(&self, other: &Self) -> Result<Self> {
        if self.is_infinite() && other.is_infinite() && self.is_negative != other.is_negative {
            return Err(invalid("the difference of two infinities is undefined"));
        } else if let Some(infinity) = [self, other].into_iter().find(|number| number.is_infinite()) {
            return Ok(infinity.clone());
        }
        let (high, low) = if self.exponent >= other.exponent { (self, other) } else { (other, self) };
        // A number that lies wholly below this place can only tip the rounding, as any smaller one would.
        let least_place = high.exponent + (high.digit_count() - PRECISION - 2).min(-1);
        let stand_in;
        let low = if !high.is_zero() && low.magnitude() < least_place {
            stand_in = Self::finite(low.is_negative, u8::from(!low.is_zero()).into(), least_place);
            &stand_in
        } else {
            low
        };
        let aligned = high.coefficient_at(low.exponent);
        if high.is_negative == low.is_negative {
            return Ok(Self::finite(high.is_negative, aligned + &low.coefficient, low.exponent));
        }
        Ok(match aligned.cmp(&low.coefficient) {
            Ordering::Greater => Self::finite(high.is_negative, aligned - &low.coefficient, low.exponent),
            Ordering::Less => Self::finite(low.is_negative, &low.coefficient - aligned, low.exponent),
            Ordering::Equal => Self::zero(false, low.exponent),
        })
    }

    pub(super) fn product(&self, other: &Self) -> Result<Self> {
        let is_negative = self.is_negative != other.is_negative;
        if self.is_finite() && other.is_finite() {
            return Ok(Self::finite(
                is_negative,
                &self.coefficient * &other.coefficient,
                self.exponent + other.exponent,
            ));
        } else if self.is_zero() || other.is_zero() {
            return Err(invalid("zero times infinity is undefined"));
        }
        Ok(Self::infinity(is_negative))
    }

    /// The quotient of a division that is by zero or of an infinity.
    fn special_quotient(&self, other: &Self) -> Result<Option<Self>> {
        if self.is_infinite() && other.is_infinite() {
            return Err(invalid("infinity divided by infinity is undefined"));
        } else if self.is_infinite() {
            return Ok(Some(Self::infinity(self.is_negative != other.is_negative)));
        } else if self.is_zero() && other.is_zero() {
            return Err(invalid("zero divided by zero is undefined"));
        } else if other.is_zero() {
            fail!(ZeroDivision, "division by zero");
        }
        Ok(None)
    }

    /// It has more than `precision` digits unless it is exact, and its last is then neither 0 nor 5.
    pub(super) fn quotient(&self, other: &Self, precision: i64) -> Result<Self> {
        let is_negative = self.is_negative != other.is_negative;
        let ideal_exponent = self.exponent - other.exponent;
        if let Some(special) = self.special_quotient(other)? {
            return Ok(special);
        } else if other.is_infinite() {
            return Ok(Self::zero(is_negative, i64::MIN));
        }
        let shift = (other.digit_count() - self.digit_count() + precision + 1).max(0);
        let (mut digits, rest) = (&self.coefficient * power_of_ten(shift)).div_rem(&other.coefficient);
        let mut exponent = ideal_exponent - shift;
        if !rest.is_zero() {
            let looks_exact = (&digits % 5_u8).is_zero();
            return Ok(Self::finite(is_negative, digits + u8::from(looks_exact), exponent));
        }
        for step in [16, 4, 1] {
            let unit = 10_u64.pow(step as u32);
            while exponent + step <= ideal_exponent && (&digits % unit).is_zero() {
                digits /= unit;
                exponent += step;
            }
        }
        Ok(Self::finite(is_negative, digits, exponent))
    }

    /// Unlike an integer's, it goes towards zero.
    fn whole_quotient(&self, other: &Self) -> Result<Self> {
        match self.special_quotient(other)? {
            Some(special) => Ok(special),
            None => Ok(Self::finite(self.is_negative != other.is_negative, self.divided(other)?.0, 0)),
        }
    }

    /// It has the sign of `self`.
    fn remainder(&self, other: &Self) -> Result<Self> {
        if self.is_infinite() || other.is_zero() {
            return Err(invalid("the remainder of an infinity, or of a division by zero, is undefined"));
        }
        Ok(self.divided(other)?.1)
    }

    fn divided(&self, other: &Self) -> Result<(BigUint, Self)> {
        if other.is_infinite() {
            return Ok((BigUint::ZERO, self.clone()));
        }
        let exponent = self.exponent.min(other.exponent);
        let gap = self.magnitude() - other.magnitude();
        if self.is_zero() || gap < 0 {
            return Ok((BigUint::ZERO, Self::finite(self.is_negative, self.coefficient_at(exponent), exponent)));
        } else if gap <= PRECISION {
            let (whole, rest) = self.coefficient_at(exponent).div_rem(&other.coefficient_at(exponent));
            if digit_count(&whole) <= PRECISION {
                return Ok((whole, Self::finite(self.is_negative, rest, exponent)));
            }
        }
        Err(invalid("the whole quotient would have more than 28 digits"))
    }
}
