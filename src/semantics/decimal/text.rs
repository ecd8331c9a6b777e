//! Decimals to and from their text.

use std::fmt;

use num_bigint::BigUint;
use num_traits::Zero;

use super::{Class, Decimal, too_many_digits};
use crate::base::error::{Quoted, Result, error};
use crate::base::limits::INTEGER_DIGITS;
use crate::semantics::text::{decimal_value, is_space};

/// The exponents that CPython reads: the lowest of the last digit, and the highest of the first.
const LOWEST_EXPONENT: i64 = -1_999_999_999_999_999_997;
const HIGHEST_EXPONENT: i64 = 999_999_999_999_999_999;

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn number_of(digits: &str) -> Result<BigUint> {
    let digits = digits.trim_start_matches('0');
    if digits.len() > INTEGER_DIGITS {
        return Err(too_many_digits());
    }
    Ok(digits.parse::<u64>().map_or_else(|_| digits.parse().unwrap_or_default(), BigUint::from))
}

impl Decimal {
    /// `Decimal(text)`, which rounds nothing. The caller has paid for the text and for a copy of it.
    pub fn parse(text: &str) -> Result<Self> {
        let malformed = || error!(InvalidOperation, "{} is not a decimal number", Quoted(text));
        let in_ascii = |c: char| decimal_value(c).and_then(|digit| char::from_digit(digit, 10)).unwrap_or(c);
        let mut plain: String = text.trim_matches(is_space).chars().filter(|&c| c != '_').map(in_ascii).collect();
        plain.make_ascii_lowercase();
        let is_negative = plain.starts_with('-');
        let unsigned = plain.strip_prefix(['+', '-']).unwrap_or(&plain);
        if matches!(unsigned, "inf" | "infinity") {
            return Ok(Self::infinity(is_negative));
        }
        for (name, class) in [("nan", Class::Nan), ("snan", Class::SignallingNan)] {
            if let Some(payload) = unsigned.strip_prefix(name).filter(|payload| is_digits(payload)) {
                return Ok(Self { class, is_negative, coefficient: number_of(payload)?, exponent: 0 });
            }
        }
        let (mantissa, exponent) = unsigned.split_once('e').unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        if !is_digits(whole) || !is_digits(fraction) || whole.is_empty() && fraction.is_empty() {
            return Err(malformed());
        }
        let exponent = exponent.parse::<i64>().map_err(|_| malformed())?.saturating_sub(fraction.len() as i64);
        let number = Self::finite(is_negative, number_of(&[whole, fraction].concat())?, exponent);
        let is_in_range =
            (LOWEST_EXPONENT..=HIGHEST_EXPONENT).contains(&exponent) && number.magnitude() <= HIGHEST_EXPONENT;
        if is_in_range { Ok(number) } else { Err(malformed()) }
    }

    /// The digits of its coefficient.
    pub fn digits(&self) -> String {
        self.coefficient.to_string()
    }

    /// The same digits with the point moved to the right.
    pub fn shifted(&self, places: i64) -> Self {
        Self { exponent: self.exponent + places, ..self.clone() }
    }
}

/// `str(number)`.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_negative { "-" } else { "" })?;
        let digits = self.digits();
        let payload = if self.coefficient.is_zero() { "" } else { &digits };
        let before_point = self.exponent + digits.len() as i64;
        match self.class {
            Class::Infinite => f.write_str("Infinity"),
            Class::Nan => write!(f, "NaN{payload}"),
            Class::SignallingNan => write!(f, "sNaN{payload}"),
            Class::Finite if self.exponent == 0 => f.write_str(&digits),
            Class::Finite if self.exponent > 0 || before_point <= -6 => {
                let (first, rest) = digits.split_at(1);
                write!(f, "{first}{}{rest}E{:+}", if rest.is_empty() { "" } else { "." }, before_point - 1)
            }
            Class::Finite if before_point <= 0 => write!(f, "0.{}{digits}", &"00000"[..-before_point as usize]),
            Class::Finite => {
                let (whole, fraction) = digits.split_at(before_point as usize);
                write!(f, "{whole}.{fraction}")
            }
        }
    }
}
