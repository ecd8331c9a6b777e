//! The functions of numbers, and `math`.

use num_traits::Signed;

use super::{Args, integer};
use crate::base::error::{Quoted, Result, error, fail};
use crate::data::Val;
use crate::runtime::Runtime;
use crate::semantics::decimal::{Decimal, Rounding};
use crate::semantics::operators::Unary;
use crate::semantics::{self, numerals};

pub(super) fn abs(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let is_negative = match args[0] {
        Val::Float(x) => return Ok(x.get().abs().into()),
        Val::Int(n) if n != i64::MIN => return Ok(Val::Int(n.abs())),
        Val::Int(_) => true,
        Val::True | Val::False => false,
        Val::Big(id) => runtime.heap.big(id).is_negative(),
        Val::Delta(id) => runtime.heap.delta(id).micros() < 0,
        Val::Decimal(id) => runtime.heap.decimal(id).is_negative(),
        other => fail!(Type, "bad operand type for abs(): '{}'", other.type_name()),
    };
    runtime.unary(if is_negative { Unary::Minus } else { Unary::Plus }, args[0])
}

/// An integer argument where one too large means the same as the largest.
fn clamped(runtime: &Runtime, value: Val) -> Result<i64> {
    match value {
        Val::Big(id) => Ok(if runtime.heap.big(id).is_negative() { i64::MIN } else { i64::MAX }),
        _ => integer(value),
    }
}

pub(super) fn int(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    match *args.values {
        [Val::Str(text)] if let Some(small) = numerals::parse_small_int(runtime.heap.bytes(text)) => {
            Ok(Val::Int(small))
        }
        [Val::Float(x)] => runtime.truncate(x.get()),
        _ => int_of_any(runtime, args),
    }
}

#[inline(never)]
fn int_of_any(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (text, base) = match (args[0], args[1]) {
        (Val::Str(text), Val::Absent) => (text, 10),
        (Val::Absent, Val::Absent) => return Ok(Val::Int(0)),
        (Val::Float(x), Val::Absent) => return runtime.truncate(x.get()),
        (Val::Decimal(id), Val::Absent) => return runtime.whole_decimal(id, Rounding::TowardsZero),
        (value, Val::Absent) if value.is_integer() => return runtime.unary(Unary::Plus, value),
        (value, Val::Absent) => {
            fail!(Type, "int() argument must be a string or a real number, not '{}'", value.type_name())
        }
        (Val::Absent, _) => fail!(Type, "int() missing string argument"),
        (value, base) => match (value, clamped(runtime, base)?) {
            (Val::Str(text), base @ (0 | 2..=36)) => (text, base as u32),
            (_, 0 | 2..=36) => fail!(Type, "int() can't convert non-string with explicit base"),
            _ => fail!(Value, "int() base must be >= 2 and <= 36, or 0"),
        },
    };
    let text = runtime.heap.text(text);
    let Some(number) = numerals::parse_int(text, base, &mut runtime.meter)? else {
        fail!(Value, "invalid literal for int() with base {base}: {}", Quoted(text))
    };
    runtime.heap.add_integer(number, &mut runtime.meter)
}

pub(super) fn float(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    float_of(runtime, args[0].or(Val::Int(0))).map(Val::from)
}

/// `float(value)`.
pub(super) fn float_of(runtime: &mut Runtime, value: Val) -> Result<f64> {
    let Val::Str(text) = value else { return real_argument(runtime, value) };
    let text = runtime.heap.text(text);
    numerals::parse_float(text, &mut runtime.meter)?
        .ok_or_else(|| error!(Value, "could not convert string to float: {}", Quoted(text)))
}

#[inline]
pub(super) fn real_argument(runtime: &mut Runtime, value: Val) -> Result<f64> {
    if let Val::Decimal(id) = value {
        runtime.meter.charge(2 * runtime.heap.decimal(id).price())?;
    }
    runtime.heap.float(value)?.ok_or_else(|| error!(Type, "must be real number, not {}", value.type_name()))
}

pub(super) fn round(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    if !args[0].is_number() && !matches!(args[0], Val::Decimal(_)) {
        fail!(Type, "type {} doesn't define __round__ method", args[0].type_name());
    }
    if let Val::Absent | Val::None = args[1] {
        return whole(runtime, args[0], Rounding::Nearest);
    }
    match (args[0], clamped(runtime, args[1])?) {
        (Val::Float(x), places) => semantics::float::round(x.get(), places, &mut runtime.meter).map(Val::from),
        (Val::Decimal(id), places) => {
            runtime.meter.charge(2 * runtime.heap.decimal(id).price())?;
            runtime.heap.add_decimal(runtime.heap.decimal(id).round(places)?, &mut runtime.meter)
        }
        (number, 0..) => runtime.unary(Unary::Plus, number),
        (Val::Int(n), places) if let Some(rounded) = semantics::int::round_small_to_tens(n, places.unsigned_abs()) => {
            Ok(Val::Int(rounded))
        }
        (number, places) => {
            let number = runtime.heap.integer(number).unwrap_or_default();
            let rounded = semantics::int::round_to_tens(&number, places.unsigned_abs(), &mut runtime.meter)?;
            runtime.heap.add_integer(rounded, &mut runtime.meter)
        }
    }
}

/// A function from floats to floats.
#[inline]
pub(super) fn real(runtime: &mut Runtime, value: Val, function: fn(f64) -> f64) -> Result<Val> {
    runtime.meter.charge(4)?;
    let x = real_argument(runtime, value)?;
    let result = function(x);
    if result.is_nan() && !x.is_nan() { fail!(Value, "math domain error") } else { Ok(result.into()) }
}

/// A number as an integer.
#[inline]
pub(super) fn whole(runtime: &mut Runtime, value: Val, rounding: Rounding) -> Result<Val> {
    if value.is_integer() {
        return runtime.unary(Unary::Plus, value);
    } else if let Val::Decimal(id) = value {
        return runtime.whole_decimal(id, rounding);
    }
    let x = real_argument(runtime, value)?;
    runtime.truncate(match rounding {
        Rounding::Nearest => x.round_ties_even(),
        Rounding::TowardsZero => x,
        Rounding::Floor => x.floor(),
        Rounding::Ceiling => x.ceil(),
    })
}

pub(super) fn decimal(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let Runtime { heap, meter, .. } = runtime;
    let decimal = match args[0].or(Val::Int(0)) {
        Val::Str(text) => {
            meter.charge(16 + text.len())?;
            meter.borrow(3 * text.len())?;
            Decimal::parse(heap.text(text))?
        }
        Val::Float(x) => Decimal::exactly(x.get())?,
        other => match heap.as_decimal(other, meter)? {
            Some(decimal) => decimal.into_owned(),
            None => fail!(Type, "conversion from {} to Decimal is not supported", other.type_name()),
        },
    };
    meter.charge(decimal.price())?;
    heap.add_decimal(decimal, meter)
}
