//! The functions of numbers that only the extended whitelist has.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::Args;
use super::numbers::real_argument;
use crate::base::error::{Error, Result, error, fail};
use crate::base::real;
use crate::data::Val;
use crate::runtime::Runtime;
use crate::semantics::int;
use crate::semantics::operators::Binary;

fn outside_domain() -> Error {
    error!(Value, "math domain error")
}

fn outside_range() -> Error {
    error!(Overflow, "math range error")
}

/// A positive integer as a fraction from a half up to 1, rounded to the nearest, times a power of two.
fn fraction_and_exponent(number: &BigInt) -> (f64, f64) {
    let dropped = number.bits().saturating_sub(64);
    let is_inexact = number.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let top = (number >> dropped).to_u64().unwrap_or(u64::MAX) | u64::from(is_inexact);
    let (fraction, exponent) = (top as f64 / 2_f64.powi(64), number.bits() as f64);
    if fraction == 1.0 { (0.5, exponent + 1.0) } else { (fraction, exponent) }
}

/// It also takes an integer that is too large for a float.
pub(super) fn logarithm(runtime: &mut Runtime, value: Val, function: fn(f64) -> f64) -> Result<f64> {
    runtime.meter.charge(4)?;
    let x = match (real_argument(runtime, value), value) {
        (Err(_), Val::Big(id)) => {
            let number = runtime.heap.big(id);
            runtime.meter.charge(int::words(number) / 4)?;
            if number.is_negative() {
                return Err(outside_domain());
            }
            let (fraction, exponent) = fraction_and_exponent(number);
            return Ok(function(fraction) + function(2.0) * exponent);
        }
        (x, _) => x?,
    };
    if x <= 0.0 { Err(outside_domain()) } else { Ok(function(x)) }
}

pub(super) fn log(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let natural = logarithm(runtime, args[0], real::ln)?.into();
    if args[1] == Val::Absent {
        return Ok(natural);
    }
    let of_base = logarithm(runtime, args[1], real::ln)?.into();
    runtime.binary(Binary::Divide, natural, of_base)
}

pub(super) fn exp(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    runtime.meter.charge(4)?;
    let x = real_argument(runtime, args[0])?;
    let result = real::exp(x);
    if result.is_infinite() && x.is_finite() { Err(outside_range()) } else { Ok(result.into()) }
}

pub(super) fn pow(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    runtime.meter.charge(4)?;
    let (base, exponent) = (real_argument(runtime, args[0])?, real_argument(runtime, args[1])?);
    let result = real::pow(base, exponent);
    if result.is_finite() || !base.is_finite() || !exponent.is_finite() {
        return Ok(result.into());
    }
    Err(if result.is_nan() || base == 0.0 { outside_domain() } else { outside_range() })
}

pub(super) fn divmod(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (left, right) = (args[0], args[1]);
    let is_numeric = |value: Val| value.is_number() || matches!(value, Val::Decimal(_));
    if !(is_numeric(left) && is_numeric(right) || matches!((left, right), (Val::Delta(_), Val::Delta(_)))) {
        fail!(Type, "unsupported operand type(s) for divmod(): '{}' and '{}'", left.type_name(), right.type_name());
    }
    let remainder = runtime.binary(Binary::Modulo, left, right)?;
    let pair = [runtime.binary(Binary::FloorDivide, left, right)?, remainder];
    runtime.new_tuple(&pair)
}
