//! Arrow's dates, times and durations, as Python's. What is finer than a microsecond is dropped.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::timezone::Tz;
use arrow_array::types::*;
use arrow_schema::{DataType, TimeUnit};
use chrono::{Offset as _, TimeZone};

use crate::base::error::{Quoted, Result, error, fail};
use crate::data::Val;
use crate::semantics::time::{Date, DateTime, Moment, Offset, Time};

pub(super) const MICROS_PER_DAY: i64 = 86_400_000_000;

pub(super) enum Temporal {
    /// One that has no part in an arena.
    Plain(Val),
    Zoned(Moment),
    Microseconds(i128),
}

pub(super) fn epoch() -> DateTime {
    Date::UNIX_EPOCH.at(Time::MIDNIGHT)
}

/// The cell at a position, if the array is of one of these types.
pub(super) fn cell(array: &dyn Array, at: usize) -> Option<Result<Temporal>> {
    let micros = micros(array, at)?;
    let moment = || epoch().plus_micros(micros);
    Some(match array.data_type() {
        DataType::Date32 | DataType::Date64 => moment().map(|moment| Temporal::Plain(Val::Date(moment.date()))),
        DataType::Time32(_) | DataType::Time64(_) => moment().map(|moment| Temporal::Plain(Val::Time(moment.time()))),
        DataType::Timestamp(_, None) => moment().map(|moment| Temporal::Plain(Val::DateTime(moment))),
        DataType::Timestamp(_, Some(zone)) => moment().and_then(|utc| in_zone(utc, zone)).map(Temporal::Zoned),
        _ => Ok(Temporal::Microseconds(micros)),
    })
}

fn micros(array: &dyn Array, at: usize) -> Option<i128> {
    use TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};
    fn count<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array, at: usize) -> i128 {
        array.as_primitive::<T>().value(at).into()
    }
    Some(match array.data_type() {
        DataType::Date32 => count::<Date32Type>(array, at) * i128::from(MICROS_PER_DAY),
        DataType::Date64 => count::<Date64Type>(array, at) * 1000,
        DataType::Time32(Second) => count::<Time32SecondType>(array, at) * 1_000_000,
        DataType::Time32(Millisecond) => count::<Time32MillisecondType>(array, at) * 1000,
        DataType::Time64(Microsecond) => count::<Time64MicrosecondType>(array, at),
        DataType::Time64(Nanosecond) => count::<Time64NanosecondType>(array, at).div_euclid(1000),
        DataType::Timestamp(Second, _) => count::<TimestampSecondType>(array, at) * 1_000_000,
        DataType::Timestamp(Millisecond, _) => count::<TimestampMillisecondType>(array, at) * 1000,
        DataType::Timestamp(Microsecond, _) => count::<TimestampMicrosecondType>(array, at),
        DataType::Timestamp(Nanosecond, _) => count::<TimestampNanosecondType>(array, at).div_euclid(1000),
        DataType::Duration(Second) => count::<DurationSecondType>(array, at) * 1_000_000,
        DataType::Duration(Millisecond) => count::<DurationMillisecondType>(array, at) * 1000,
        DataType::Duration(Microsecond) => count::<DurationMicrosecondType>(array, at),
        DataType::Duration(Nanosecond) => count::<DurationNanosecondType>(array, at).div_euclid(1000),
        _ => return None,
    })
}

fn in_zone(utc: DateTime, name: &str) -> Result<Moment> {
    let Ok(zone) = name.parse::<Tz>() else { fail!(Value, "the time zone {} is not known", Quoted(name)) };
    let instant = chrono::DateTime::from_timestamp_micros(utc.micros() - epoch().micros())
        .ok_or_else(|| error!(Overflow, "date value out of range"))?;
    let seconds = zone.offset_from_utc_datetime(&instant.naive_utc()).fix().local_minus_utc();
    Moment { local: utc, offset: Some(Offset::UTC) }.at_offset(Offset::new(i64::from(seconds) * 1_000_000)?)
}
