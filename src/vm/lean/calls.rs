//! The builtins that a lean run knows, for plain arguments.

use super::methods::Method;
use super::operations::Operations;
use super::source::Given;
use crate::data::{Id, Val};
use crate::runtime::{builtins, order_of_plain_numbers};
use crate::semantics::operators::Comparison;
use crate::semantics::{float, numerals, text};

#[derive(Clone, Copy)]
pub(super) enum Function {
    Len,
    Abs,
    Min,
    Max,
    Sum,
    Str,
    Int,
    Float,
    Bool,
    Round,
    Floor,
    Ceil,
    Sqrt,
    /// The operator `**`.
    Power,
    /// Its owner is the first argument.
    Method(Method),
}

impl Function {
    /// The one that is this entry in the table of builtins.
    pub fn of(entry: Id) -> Option<Self> {
        let name = builtins::name_of(entry);
        let function = match name {
            "len" => Self::Len,
            "abs" => Self::Abs,
            "min" => Self::Min,
            "max" => Self::Max,
            "sum" => Self::Sum,
            "str" => Self::Str,
            "int" => Self::Int,
            "float" => Self::Float,
            "bool" => Self::Bool,
            "round" => Self::Round,
            // Only `math` has these.
            "floor" => return Some(Self::Floor),
            "ceil" => return Some(Self::Ceil),
            "sqrt" => return Some(Self::Sqrt),
            _ => return None,
        };
        (builtins::global(name) == Some(Val::Function(entry))).then_some(function)
    }
}

impl<'r, G: Given<'r>> Operations<'r, G> {
    #[inline(never)]
    pub fn call(&mut self, function: Function, arguments: &[Val]) -> Option<Val> {
        Some(match (function, arguments) {
            (Function::Len, &[Val::Str(held)]) => {
                let (held, meter) = self.text(held);
                Val::Int(text::length(held, meter).ok()? as i64)
            }
            (Function::Len, &[Val::Dict(id)]) => Val::Int(self.given.document()?.dict(id).entries.len() as i64),
            (Function::Len, &[items]) => Val::Int(self.items(items)?.len() as i64),
            (Function::Abs, &[Val::Int(n)]) => Val::Int(n.checked_abs()?),
            (Function::Abs, &[Val::Float(x)]) => x.get().abs().into(),
            (Function::Method(method), _) => self.call_method(method, arguments)?,
            (Function::Min, _) => self.extreme(arguments, Comparison::Less)?,
            (Function::Max, _) => self.extreme(arguments, Comparison::Greater)?,
            (Function::Sum, &[items]) => self.sum(self.items(items)?)?,
            (Function::Str, &[held @ Val::Str(_)]) => held,
            (Function::Str, &[_]) => self.concatenate(arguments)?,
            (Function::Int | Function::Round | Function::Floor | Function::Ceil, &[Val::Int(n)]) => Val::Int(n),
            (Function::Int, &[Val::Float(x)]) => small_integer(x.get())?,
            (Function::Int, &[Val::Str(digits)]) => {
                Val::Int(numerals::parse_small_int(self.text(digits).0.as_bytes())?)
            }
            (Function::Float, &[Val::Int(n)]) => (n as f64).into(),
            (Function::Float, &[Val::Float(x)]) => Val::Float(x),
            (Function::Float, &[Val::Str(digits)]) => {
                let (digits, meter) = self.text(digits);
                numerals::parse_float(digits, meter).ok()??.into()
            }
            (Function::Bool, &[value]) => self.is_true(value)?.into(),
            (Function::Round, &[Val::Float(x)]) => small_integer(x.get().round_ties_even())?,
            (Function::Round, &[Val::Float(x), Val::Int(places)]) => {
                float::round(x.get(), places, &mut self.meter).ok()?.into()
            }
            (Function::Floor, &[Val::Float(x)]) => small_integer(x.get().floor())?,
            (Function::Ceil, &[Val::Float(x)]) => small_integer(x.get().ceil())?,
            (Function::Sqrt, &[Val::Int(n @ 0..)]) => (n as f64).sqrt().into(),
            (Function::Sqrt, &[Val::Float(x)]) if x.get() >= 0.0 => x.get().sqrt().into(),
            (Function::Power, &[Val::Int(base), Val::Int(exponent @ 0..64)]) => {
                Val::Int(base.checked_pow(exponent as u32)?)
            }
            (Function::Power, &[Val::Float(base), Val::Int(exponent)]) => {
                float::power(base.get(), exponent as f64).ok()?.into()
            }
            (Function::Power, &[Val::Int(base), Val::Float(exponent)]) => {
                float::power(base as f64, exponent.get()).ok()?.into()
            }
            (Function::Power, &[Val::Float(base), Val::Float(exponent)]) => {
                float::power(base.get(), exponent.get()).ok()?.into()
            }
            _ => return None,
        })
    }

    /// The first number that no later one beats.
    #[inline(always)]
    fn extreme(&mut self, arguments: &[Val], beats: Comparison) -> Option<Val> {
        let items = if let &[items] = arguments { self.items(items)? } else { arguments };
        self.meter.charge(items.len()).ok()?;
        let (&(mut best), others) = items.split_first()?;
        for &item in others {
            if beats.holds(order_of_plain_numbers(item, best)?) {
                best = item;
            }
        }
        Some(best)
    }

    fn sum(&mut self, items: &[Val]) -> Option<Val> {
        self.meter.charge(items.len()).ok()?;
        let mut total = 0_i64;
        for item in items {
            total = total.checked_add(item.as_small()?)?;
        }
        Some(Val::Int(total))
    }
}

/// The whole part of a float, if that is small.
fn small_integer(x: f64) -> Option<Val> {
    (x.abs() < 9e18).then_some(Val::Int(x as i64))
}
