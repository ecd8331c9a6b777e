//! `datetime.timedelta`.

use num_bigint::BigInt;
use num_traits::{Float, Zero};

use super::{DAY, SECOND};
use crate::base::error::{Result, fail};
use crate::base::meter::Meter;
use crate::semantics::int;

const MOST_DAYS: i128 = 999_999_999;

/// A gap, in microseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Delta(pub(super) i128);

impl Delta {
    pub fn new(micros: impl TryInto<i128>) -> Result<Self> {
        match micros.try_into() {
            Ok(micros) if (-MOST_DAYS * DAY as i128..(MOST_DAYS + 1) * DAY as i128).contains(&micros) => {
                Ok(Self(micros))
            }
            _ => fail!(Overflow, "a timedelta holds at most {MOST_DAYS} days"),
        }
    }

    pub fn micros(self) -> i128 {
        self.0
    }

    /// The days, seconds and microseconds. Only the days can be negative.
    pub fn fields(self) -> [i64; 3] {
        // Dividing two words is a call, and any gap between two dates fits one.
        let (days, rest) = match i64::try_from(self.0) {
            Ok(micros) => (micros.div_euclid(DAY), micros.rem_euclid(DAY)),
            Err(_) => (self.0.div_euclid(DAY.into()) as i64, self.0.rem_euclid(DAY.into()) as i64),
        };
        [days, rest / SECOND, rest % SECOND]
    }

    pub fn total_seconds(self) -> f64 {
        if let Ok(micros) = i64::try_from(self.0)
            && int::is_exact_float(micros)
        {
            return micros as f64 / SECOND as f64;
        }
        // Reading the decimal text rounds once, where dividing two floats could round twice.
        format!("{}e-6", self.0).parse().unwrap_or_default()
    }

    /// This gap times `top / bottom`, to the nearest microsecond.
    pub fn scaled(self, top: &BigInt, bottom: &BigInt, meter: &mut Meter) -> Result<Self> {
        if bottom.is_zero() {
            fail!(ZeroDivision, "division by zero");
        }
        meter.charge(32 + 8 * (int::words(top) + int::words(bottom)))?;
        Self::new(int::divide_to_nearest(&(top * self.0), bottom))
    }

    /// The exact fraction that a float stands for.
    pub fn ratio(x: f64) -> Result<(BigInt, BigInt)> {
        int::from_float(x)?;
        let (mantissa, exponent, sign) = x.integer_decode();
        Ok(((BigInt::from(mantissa) * sign) << exponent.max(0), BigInt::from(1) << (-exponent).max(0)))
    }

    /// `str(delta)`.
    pub fn text(self) -> String {
        let [days, seconds, micros] = self.fields();
        let days = match days {
            0 => String::new(),
            1 | -1 => format!("{days} day, "),
            _ => format!("{days} days, "),
        };
        let micros = if micros == 0 { String::new() } else { format!(".{micros:06}") };
        format!("{days}{}:{:02}:{:02}{micros}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    }

    /// The arguments that would make this gap, as `repr` shows them.
    pub fn arguments(self) -> String {
        let named = ["days", "seconds", "microseconds"].into_iter().zip(self.fields()).filter(|&(_, field)| field != 0);
        let shown: Vec<_> = named.map(|(name, field)| format!("{name}={field}")).collect();
        if shown.is_empty() { "0".into() } else { shown.join(", ") }
    }
}
