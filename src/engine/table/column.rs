//! The type that some values share, and the array of that type that holds them.

use std::sync::Arc;

use arrow_array::builder::LargeStringBuilder;
use arrow_array::types::{
    Date32Type, Decimal128Type, Decimal256Type, DecimalType, DurationMicrosecondType, Float64Type, Int64Type,
    Time64MicrosecondType, TimestampMicrosecondType,
};
use arrow_array::{ArrayRef, ArrowPrimitiveType, BooleanArray, LargeListArray, NullArray, PrimitiveArray, StructArray};
use arrow_buffer::{NullBuffer, OffsetBuffer, i256};
use arrow_schema::{Field, Fields};

use super::times::{self, MICROS_PER_DAY};
use crate::base::error::{Error, Quoted, Result, error, fail};
use crate::data::{Document, Id, Val};
use crate::semantics::decimal::Decimal;
use crate::semantics::time::Time;

pub(super) enum Type {
    /// That of `None` alone.
    Unknown,
    Bool,
    Int,
    Float,
    Text,
    Date,
    Time,
    DateTime,
    ZonedDateTime,
    Duration,
    /// With the most digits that any has before its point, and after it.
    Decimal(i64, i64),
    List(Box<Type>),
    Struct(Vec<(String, Type)>),
}

impl Type {
    /// The narrowest type that can widen to hold `value`.
    fn first_of(document: &Document, value: Val) -> Result<Self> {
        Ok(match value {
            Val::True | Val::False => Self::Bool,
            Val::Int(_) => Self::Int,
            Val::Float(_) => Self::Float,
            Val::Str(_) => Self::Text,
            Val::Date(_) => Self::Date,
            Val::Time(_) => Self::Time,
            Val::DateTime(_) => Self::DateTime,
            Val::ZonedDateTime(_) => Self::ZonedDateTime,
            Val::Delta(_) => Self::Duration,
            Val::Decimal(_) => Self::Decimal(0, 0),
            Val::List(_) | Val::Tuple(_) => Self::List(Box::new(Self::Unknown)),
            Val::Dict(id) => {
                let mut fields = Vec::new();
                for entry in document.dict(id).entries {
                    match entry.key {
                        // Arrow's C interface ends a name at a NUL.
                        Val::Str(key) if !document.text(key).contains('\0') => {
                            fields.push((document.text(key).into(), Self::Unknown))
                        }
                        _ => fail!(Type, "a column can hold a dict only if its keys are texts without a NUL"),
                    }
                }
                Self::Struct(fields)
            }
            Val::Big(_) => {
                return Err(error!(Overflow, "a column cannot hold an integer of more than 64 bits")
                    .with_help("give str() or float() of it"));
            }
            Val::ZonedTime(_) => fail!(Type, "a column cannot hold a time of day that has an offset"),
            _ => fail!(Type, "a column cannot hold a value of type {}", value.type_name()),
        })
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Unknown => "None",
            Self::Bool => "a bool",
            Self::Int => "an int",
            Self::Float => "a float",
            Self::Text => "a str",
            Self::Date => "a date",
            Self::Time => "a time",
            Self::DateTime => "a datetime without an offset",
            Self::ZonedDateTime => "a datetime with an offset",
            Self::Duration => "a timedelta",
            Self::Decimal(..) => "a Decimal",
            Self::List(_) => "a list",
            Self::Struct(_) => "a dict",
        }
    }

    /// Whether no further value can widen it, and admitting one needs no document.
    pub fn is_plain(&self) -> bool {
        matches!(self, Self::Bool | Self::Int | Self::Float | Self::Text | Self::Date | Self::Time | Self::DateTime)
    }

    /// Widens it to hold `value` too, or says why it cannot.
    #[inline]
    pub fn admit(&mut self, document: &Document, value: Val) -> Result<()> {
        match (&*self, value) {
            (_, Val::None)
            | (Self::Bool, Val::True | Val::False)
            | (Self::Int, Val::Int(_))
            | (Self::Float, Val::Float(_))
            | (Self::Text, Val::Str(_))
            | (Self::Date, Val::Date(_))
            | (Self::Time, Val::Time(_))
            | (Self::DateTime, Val::DateTime(_))
            | (Self::ZonedDateTime, Val::ZonedDateTime(_)) => Ok(()),
            _ => self.widen(document, value),
        }
    }

    fn widen(&mut self, document: &Document, value: Val) -> Result<()> {
        match (&mut *self, value) {
            (Self::Unknown, _) => {
                *self = Self::first_of(document, value)?;
                self.admit(document, value)
            }
            (Self::Duration, Val::Delta(id)) => match i64::try_from(document.delta(id).micros()) {
                Ok(_) => Ok(()),
                Err(_) => fail!(Overflow, "a column cannot hold a timedelta of more than 292,000 years"),
            },
            (Self::Decimal(whole, scale), Val::Decimal(id)) => widen_decimal(whole, scale, document.decimal(id)),
            (Self::List(item_type), Val::List(id) | Val::Tuple(id)) => {
                document.list(id).iter().try_for_each(|&item| item_type.admit(document, item))
            }
            (Self::Struct(fields), Val::Dict(id)) => widen_struct(fields, document, id),
            _ => Err(misfit(self, &Self::first_of(document, value)?)),
        }
    }

    /// Each of `values` must have been admitted.
    pub fn array(&self, document: &Document, values: &[Val]) -> ArrayRef {
        match self {
            Self::Unknown => Arc::new(NullArray::new(values.len())),
            Self::Bool => {
                Arc::new(BooleanArray::new(values.iter().map(|&value| value == Val::True).collect(), nulls(values)))
            }
            Self::Int => Arc::new(numbers::<Int64Type>(values, Val::as_small)),
            Self::Float => Arc::new(numbers::<Float64Type>(values, |value| document.number(value))),
            Self::Text => {
                let mut texts = LargeStringBuilder::with_capacity(values.len(), 0);
                texts.extend(values.iter().map(|&value| (value != Val::None).then(|| document.key(value))));
                Arc::new(texts.finish())
            }
            Self::Date => Arc::new(numbers::<Date32Type>(values, |value| {
                micros(document, value).map(|micros| (micros / MICROS_PER_DAY) as i32)
            })),
            Self::Time => Arc::new(numbers::<Time64MicrosecondType>(values, |value| micros(document, value))),
            Self::DateTime | Self::ZonedDateTime => {
                let zone = matches!(self, Self::ZonedDateTime).then_some("UTC");
                let instants = numbers::<TimestampMicrosecondType>(values, |value| micros(document, value));
                Arc::new(instants.with_timezone_opt(zone))
            }
            Self::Duration => Arc::new(numbers::<DurationMicrosecondType>(values, |value| micros(document, value))),
            &Self::Decimal(whole, scale) if whole + scale <= Decimal128Type::MAX_PRECISION.into() => {
                decimals::<Decimal128Type>(document, values, scale, |digits| digits.parse().ok())
            }
            &Self::Decimal(_, scale) => decimals::<Decimal256Type>(document, values, scale, i256::from_string),
            Self::List(item_type) => lists(item_type, document, values),
            Self::Struct(fields) => structs(fields, document, values),
        }
    }
}

#[cold]
fn misfit(earlier: &Type, found: &Type) -> Error {
    let error = error!(Type, "a column has one type, but {} comes after {}", found.name(), earlier.name());
    match (earlier, found) {
        (Type::Int, Type::Float) | (Type::Float, Type::Int) => error.with_help("give float() of the number"),
        _ => error,
    }
}

fn widen_decimal(whole: &mut i64, scale: &mut i64, decimal: &Decimal) -> Result<()> {
    const MOST_DIGITS: u8 = Decimal256Type::MAX_PRECISION;
    if !decimal.is_finite() {
        fail!(Value, "a column cannot hold a Decimal that is not finite");
    } else if !decimal.is_zero() {
        *whole = (decimal.digit_count() + decimal.exponent()).max(*whole);
    }
    *scale = (-decimal.exponent()).max(*scale);
    if *whole + *scale > MOST_DIGITS.into() {
        return Err(error!(Overflow, "a column of decimals cannot have more than {MOST_DIGITS} digits")
            .with_help("give round() of the number"));
    }
    Ok(())
}

fn widen_struct(fields: &mut [(String, Type)], document: &Document, dict: Id) -> Result<()> {
    for (name, field_type) in &mut *fields {
        let Some(value) = document.get(dict, name) else {
            fail!(Type, "a column has one type, but a dict lacks the key {} of those before it", Quoted(name))
        };
        field_type.admit(document, value)?;
    }
    if document.dict(dict).entries.len() > fields.len() {
        fail!(Type, "a column has one type, but a dict has more keys than those before it");
    }
    Ok(())
}

fn nulls(values: &[Val]) -> Option<NullBuffer> {
    values.contains(&Val::None).then(|| values.iter().map(|&value| value != Val::None).collect())
}

fn numbers<T: ArrowPrimitiveType>(values: &[Val], number: impl Fn(Val) -> Option<T::Native>) -> PrimitiveArray<T> {
    PrimitiveArray::new(values.iter().map(|&value| number(value).unwrap_or_default()).collect(), nulls(values))
}

/// Since 1970 for a date or a datetime, and since midnight for a time.
fn micros(document: &Document, value: Val) -> Option<i64> {
    match value {
        Val::Date(date) => Some(date.at(Time::MIDNIGHT).micros() - times::epoch().micros()),
        Val::Time(time) => Some(time.micros()),
        Val::DateTime(moment) => Some(moment.micros() - times::epoch().micros()),
        Val::ZonedDateTime(id) => Some(document.moment(id).instant() - times::epoch().micros()),
        Val::Delta(id) => document.delta(id).micros().try_into().ok(),
        _ => None,
    }
}

fn decimals<T: DecimalType>(
    document: &Document,
    values: &[Val],
    scale: i64,
    parse: fn(&str) -> Option<T::Native>,
) -> ArrayRef {
    let scaled = numbers::<T>(values, |value| match value {
        Val::Decimal(id) => parse(&document.decimal(id).in_units_of(-scale).to_string()),
        _ => None,
    });
    Arc::new(scaled.with_data_type(T::TYPE_CONSTRUCTOR(T::MAX_PRECISION, scale as i8)))
}

fn lists(item_type: &Type, document: &Document, values: &[Val]) -> ArrayRef {
    let items_of = |value: &Val| if let Val::List(id) | Val::Tuple(id) = *value { document.list(id) } else { &[] };
    let items: Vec<Val> = values.iter().flat_map(items_of).copied().collect();
    let items = item_type.array(document, &items);
    let offsets = OffsetBuffer::from_lengths(values.iter().map(|value| items_of(value).len()));
    let field = Field::new_list_field(items.data_type().clone(), true);
    Arc::new(LargeListArray::new(field.into(), offsets, items, nulls(values)))
}

fn structs(fields: &[(String, Type)], document: &Document, values: &[Val]) -> ArrayRef {
    if fields.is_empty() {
        return Arc::new(StructArray::new_empty_fields(values.len(), nulls(values)));
    }
    let mut named = Vec::new();
    let mut arrays = Vec::new();
    for (name, field_type) in fields {
        let member = |value: &Val| if let Val::Dict(id) = *value { document.get(id, name) } else { None };
        let members: Vec<Val> = values.iter().map(|value| member(value).unwrap_or(Val::None)).collect();
        let array = field_type.array(document, &members);
        named.push(Field::new(name, array.data_type().clone(), true));
        arrays.push(array);
    }
    Arc::new(StructArray::new(Fields::from(named), arrays, nulls(values)))
}
