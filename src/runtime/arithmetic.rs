//! The unary and binary operators, by the types of their operands.

use num_bigint::BigInt;
use num_traits::Signed;

use super::Runtime;
use super::compare::OFFSET_HELP;
use crate::base::error::{Error, Result, error, fail};
use crate::data::{Id, Val};
use crate::semantics::decimal::Rounding;
use crate::semantics::operators::{Binary, Unary};
use crate::semantics::time::{Delta, Moment, Time};
use crate::semantics::{float, int};

#[cold]
fn unsupported(op: Binary, a: Val, b: Val) -> Error {
    let error =
        error!(Type, "unsupported operand type(s) for {}: '{}' and '{}'", op.symbol(), a.type_name(), b.type_name());
    match (a, b) {
        (Val::Str(_), Val::Decimal(_)) | (Val::Decimal(_), Val::Str(_)) => {
            error.with_help("Decimal(x) makes a decimal of a text, and str(x) a text of a decimal")
        }
        (Val::Str(_), number) | (number, Val::Str(_)) if number.is_number() => {
            error.with_help("int(x) or float(x) makes a number of a text, and str(x) a text of a number")
        }
        (Val::Keys(_) | Val::Items(_), _) | (_, Val::Keys(_) | Val::Items(_))
            if matches!(op, Binary::And | Binary::Or | Binary::Xor | Binary::Subtract) =>
        {
            error!(NotAllowed, "sets are not allowed, and {} on a view of a dict makes one", op.symbol())
        }
        _ => error,
    }
}

/// A float, or a small integer as one.
#[inline(always)]
fn plain_float(value: Val) -> Option<f64> {
    match value {
        Val::Float(x) => Some(x.get()),
        Val::Int(n) => Some(n as f64),
        _ => None,
    }
}

/// `a op b`, if those are floats or small integers, and that takes one step.
#[inline(always)]
pub(crate) fn of_plain_numbers(op: Binary, a: Val, b: Val) -> Option<Val> {
    let (Val::Int(left), Val::Int(right)) = (a, b) else {
        return float::in_one_step(op, plain_float(a)?, plain_float(b)?).map(Val::from);
    };
    if op != Binary::Divide {
        return int::small(op, left, right).map(Val::Int);
    }
    let is_exact = right != 0 && int::is_exact_float(left) && int::is_exact_float(right);
    is_exact.then(|| (left as f64 / right as f64).into())
}

impl Runtime<'_> {
    pub fn unary(&mut self, op: Unary, value: Val) -> Result<Val> {
        match (op, value) {
            (Unary::Not, _) => Ok((!self.heap.is_true(value)).into()),
            (Unary::Plus, Val::Int(_) | Val::Float(_) | Val::Delta(_)) => Ok(value),
            (Unary::Minus, Val::Int(n)) if n != i64::MIN => Ok(Val::Int(-n)),
            (Unary::Minus, Val::Float(x)) => Ok((-x.get()).into()),
            (Unary::Minus, Val::Delta(id)) => self.new_delta(-self.heap.delta(id).micros()),
            (Unary::Plus | Unary::Minus, Val::Decimal(id)) => {
                let decimal = self.heap.decimal(id);
                self.meter.charge(decimal.price())?;
                let result = decimal.signed(decimal.is_negative() != (op == Unary::Minus))?;
                self.heap.add_decimal(result, &mut self.meter)
            }
            (Unary::Plus, _) if value.is_integer() => self.binary(Binary::Add, Val::Int(0), value),
            (Unary::Minus, _) if value.is_integer() => self.binary(Binary::Subtract, Val::Int(0), value),
            (Unary::Invert, _) if value.is_integer() => self.binary(Binary::Subtract, Val::Int(-1), value),
            _ => fail!(Type, "bad operand type for unary {}: '{}'", op.symbol(), value.type_name()),
        }
    }

    #[inline(always)]
    pub fn binary(&mut self, op: Binary, a: Val, b: Val) -> Result<Val> {
        if let Some(result) = of_plain_numbers(op, a, b) {
            return Ok(result);
        } else if let (Binary::Add, Val::Str(left), Val::Str(right)) = (op, a, b) {
            return self.heap.join(left, right, &mut self.meter).map(Val::Str);
        }
        self.binary_of_any(op, a, b)
    }

    #[inline(never)]
    fn binary_of_any(&mut self, op: Binary, a: Val, b: Val) -> Result<Val> {
        let result = match (op, a, b) {
            _ if a.is_integer() && b.is_integer() => Some(self.of_integers(op, a, b)?),
            _ if a.is_number() && b.is_number() => self.of_floats(op, a, b)?,
            (Binary::Modulo, Val::Str(layout), _) => Some(self.percent_format(layout, b)?),
            (_, Val::Str(_) | Val::List(_) | Val::Tuple(_) | Val::Dict(_), _)
            | (_, _, Val::Str(_) | Val::List(_) | Val::Tuple(_)) => self.of_containers(op, a, b)?,
            (_, Val::Decimal(_), _) | (_, _, Val::Decimal(_)) => self.of_decimals(op, a, b)?,
            _ => self.of_times(op, a, b)?,
        };
        match result {
            Some(result) => Ok(result),
            None => Err(unsupported(op, self.heap.readable(a)?, self.heap.readable(b)?)),
        }
    }

    #[inline(never)]
    fn of_decimals(&mut self, op: Binary, a: Val, b: Val) -> Result<Option<Val>> {
        let Self { heap, meter, .. } = self;
        let Some((left, right)) = heap.as_decimal(a, meter)?.zip(heap.as_decimal(b, meter)?) else { return Ok(None) };
        let result = left.binary(op, &right, meter)?;
        result.map(|result| heap.add_decimal(result, meter)).transpose()
    }

    /// A decimal as an integer.
    pub fn whole_decimal(&mut self, id: Id, rounding: Rounding) -> Result<Val> {
        let whole = self.heap.decimal(id).to_integer(rounding, &mut self.meter)?;
        self.heap.add_integer(whole, &mut self.meter)
    }

    fn of_floats(&mut self, op: Binary, a: Val, b: Val) -> Result<Option<Val>> {
        if op.precedence() < Binary::Add.precedence() || op == Binary::MatrixMultiply {
            return Ok(None);
        }
        let (a, b) = self.heap.float(a)?.zip(self.heap.float(b)?).unwrap_or_default();
        if matches!(op, Binary::Modulo | Binary::FloorDivide | Binary::Power) {
            // The remainder of floats of very different sizes is a long division.
            self.meter.charge(float::digits_price(a / b, 0) / 16)?;
        }
        Ok(float::binary(op, a, b)?.map(Val::from))
    }

    #[inline(never)]
    fn of_integers(&mut self, op: Binary, a: Val, b: Val) -> Result<Val> {
        let small = |(a, b): (i64, i64)| {
            if op == Binary::Power { a.checked_pow(b.try_into().ok()?) } else { int::small(op, a, b) }
        };
        if let Some(result) = a.as_small().zip(b.as_small()).and_then(small) {
            let is_logic = matches!(op, Binary::And | Binary::Or | Binary::Xor);
            let of_bools = [a, b].iter().all(|value| matches!(value, Val::True | Val::False));
            return Ok(if is_logic && of_bools { (result != 0).into() } else { Val::Int(result) });
        }
        let (left, right) = self.heap.integer(a).zip(self.heap.integer(b)).unwrap_or_default();
        match op {
            Binary::Divide => int::true_divide(&left, &right, &mut self.meter).map(Val::from),
            Binary::Power if right.is_negative() => self.of_floats(op, a, b)?.ok_or_else(|| unsupported(op, a, b)),
            _ => {
                let result = int::big(op, &left, &right, &mut self.meter)?;
                self.heap.add_integer(result, &mut self.meter)
            }
        }
    }

    /// `int(x)`.
    #[inline]
    pub fn truncate(&mut self, x: f64) -> Result<Val> {
        if x.abs() < i64::MAX as f64 {
            return Ok(Val::Int(x as i64));
        }
        self.heap.add_integer(int::from_float(x)?, &mut self.meter)
    }

    pub fn new_delta(&mut self, micros: impl TryInto<i128>) -> Result<Val> {
        self.heap.add_delta(Delta::new(micros)?, &mut self.meter)
    }

    #[inline(never)]
    fn of_times(&mut self, op: Binary, a: Val, b: Val) -> Result<Option<Val>> {
        let sign: i64 = if op == Binary::Subtract { -1 } else { 1 };
        Ok(Some(match (op, a, b) {
            (Binary::Subtract, Val::Date(a), Val::Date(b)) => {
                self.new_delta(a.at(Time::MIDNIGHT).since(b.at(Time::MIDNIGHT)).micros())?
            }
            (Binary::Subtract, Val::DateTime(a), Val::DateTime(b)) => self.new_delta(a.since(b).micros())?,
            (Binary::Add | Binary::Subtract, Val::Date(date), Val::Delta(gap))
            | (Binary::Add, Val::Delta(gap), Val::Date(date)) => {
                Val::Date(date.plus_days(sign * self.heap.delta(gap).fields()[0])?)
            }
            (Binary::Add | Binary::Subtract, Val::DateTime(moment), Val::Delta(gap))
            | (Binary::Add, Val::Delta(gap), Val::DateTime(moment)) => {
                Val::DateTime(moment.plus_micros(i128::from(sign) * self.heap.delta(gap).micros())?)
            }
            (Binary::Subtract, Val::ZonedDateTime(a), Val::ZonedDateTime(b)) => {
                self.new_delta(self.heap.zoned(a).instant() - self.heap.zoned(b).instant())?
            }
            (Binary::Subtract, Val::ZonedDateTime(_), Val::DateTime(_))
            | (Binary::Subtract, Val::DateTime(_), Val::ZonedDateTime(_)) => {
                return Err(
                    error!(Type, "can't subtract offset-naive and offset-aware datetimes").with_help(OFFSET_HELP)
                );
            }
            (Binary::Add | Binary::Subtract, Val::ZonedDateTime(moment), Val::Delta(gap))
            | (Binary::Add, Val::Delta(gap), Val::ZonedDateTime(moment)) => {
                let moment = self.heap.zoned(moment);
                let local = moment.local.plus_micros(i128::from(sign) * self.heap.delta(gap).micros())?;
                self.heap.add_datetime(Moment { local, ..moment }, &mut self.meter)?
            }
            (_, Val::Delta(gap), other) | (Binary::Multiply, other, Val::Delta(gap)) => {
                return self.of_delta(op, gap, other);
            }
            _ => return Ok(None),
        }))
    }

    fn of_delta(&mut self, op: Binary, gap: Id, other: Val) -> Result<Option<Val>> {
        let (gap, meter) = (self.heap.delta(gap), &mut self.meter);
        let micros = BigInt::from(gap.micros());
        let micros = match (op, other, self.heap.integer(other)) {
            (_, Val::Delta(other), _) => {
                let other = self.heap.delta(other).micros().into();
                match op {
                    Binary::Divide => return int::true_divide(&micros, &other, meter).map(|ratio| Some(ratio.into())),
                    Binary::FloorDivide => {
                        return self.heap.add_integer(int::big(op, &micros, &other, meter)?, meter).map(Some);
                    }
                    Binary::Add | Binary::Subtract | Binary::Modulo => int::big(op, &micros, &other, meter)?,
                    _ => return Ok(None),
                }
            }
            (Binary::Multiply | Binary::FloorDivide, _, Some(count)) => int::big(op, &micros, &count, meter)?,
            (Binary::Divide, _, Some(count)) => gap.scaled(&1.into(), &count, meter)?.micros().into(),
            (Binary::Multiply | Binary::Divide, Val::Float(x), _) => {
                let (top, bottom) = Delta::ratio(x.get())?;
                let (top, bottom) = if op == Binary::Multiply { (top, bottom) } else { (bottom, top) };
                gap.scaled(&top, &bottom, meter)?.micros().into()
            }
            _ => return Ok(None),
        };
        self.new_delta(micros).map(Some)
    }
}
