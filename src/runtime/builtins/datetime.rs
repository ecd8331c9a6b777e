//! `datetime`, and the attributes of its values.

use chrono::Datelike;
use num_bigint::BigInt;

use super::{Args, integer, text};
use crate::base::error::{Result, fail};
use crate::data::Val;
use crate::runtime::{Runtime, as_moment};
use crate::semantics::int;
use crate::semantics::time::{self, Date, DateTime, Delta, Time};

/// The arguments at `places`, as the C integers that Python reads them as. One that was left out is 0.
fn fields<const N: usize>(args: &Args, places: [usize; N]) -> Result<[i64; N]> {
    let mut fields = [0; N];
    for (field, place) in fields.iter_mut().zip(places) {
        *field = integer::<i32>(args[place].or(Val::Int(0)))?.into();
    }
    Ok(fields)
}

fn without_zone(value: Val, zone: Val) -> Result<Val> {
    if zone.or(Val::None) == Val::None {
        Ok(value)
    } else {
        fail!(Type, "tzinfo must be None: dates and times have no zone")
    }
}

pub(super) fn new_date(_: &mut Runtime, args: &Args) -> Result<Val> {
    let [year, month, day] = fields(args, [0, 1, 2])?;
    Date::new(year, month, day).map(Val::Date)
}

pub(super) fn new_time(_: &mut Runtime, args: &Args) -> Result<Val> {
    without_zone(Val::Time(Time::new(fields(args, [0, 1, 2, 3, 5])?)?), args[4])
}

pub(super) fn new_datetime(_: &mut Runtime, args: &Args) -> Result<Val> {
    let [year, month, day, time @ ..] = fields(args, [0, 1, 2, 3, 4, 5, 6, 8])?;
    without_zone(Val::DateTime(Date::new(year, month, day)?.at(Time::new(time)?)), args[7])
}

/// As CPython does, it adds the whole microseconds of each argument exactly, and rounds what is left of them all once.
pub(super) fn new_delta(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    /// The place of each argument and the microseconds in its unit, from the smallest.
    const UNITS: [(usize, i64); 7] = [
        (2, 1),
        (3, 1_000),
        (1, 1_000_000),
        (4, 60_000_000),
        (5, 3_600_000_000),
        (0, 86_400_000_000),
        (6, 604_800_000_000),
    ];
    let (mut micros, mut left_over) = (BigInt::ZERO, 0.0);
    for (place, unit) in UNITS.into_iter().filter(|&(place, _)| args[place] != Val::Absent) {
        if let Val::Float(x) = args[place] {
            let part = x.get().fract() * unit as f64;
            micros += int::from_float(x.get().trunc())? * unit + part as i64;
            left_over += part.fract();
        } else if let Some(number) = runtime.heap.integer(args[place]) {
            micros += &*number * unit;
        } else {
            fail!(Type, "unsupported type for a timedelta: {}", args[place].type_name());
        }
        runtime.meter.charge(8 + int::words(&micros))?;
    }
    let odd = f64::from(u8::from(micros.bit(0)));
    let is_tie = left_over.fract().abs() == 0.5;
    let rounded = if is_tie { 2.0 * ((left_over + odd) / 2.0).round() - odd } else { left_over.round() };
    runtime.heap.add_delta(Delta::new(micros + rounded as i64)?, &mut runtime.meter)
}

pub(super) fn iso_text<'r>(runtime: &'r mut Runtime, args: &Args) -> Result<&'r str> {
    let text = text(args[0], "the argument")?;
    runtime.meter.charge(8)?;
    runtime.meter.charge_scan(text.len()).map(|()| runtime.heap.text(text))
}

pub(super) fn strptime(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (written, layout) = (text(args[0], "the date")?, text(args[1], "the format")?);
    time::strptime(runtime.heap.text(written), runtime.heap.text(layout), &mut runtime.meter).map(Val::DateTime)
}

pub(super) fn fromtimestamp(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    runtime.meter.charge(16)?;
    let seconds = if let Val::Float(x) = args[0] { x.get() } else { integer::<i64>(args[0])? as f64 };
    runtime.terms().clock().date_at(seconds).map(Val::Date)
}

/// The receiver, which the table only lets be a date or a time.
pub(super) fn moment(args: &Args) -> DateTime {
    as_moment(args.receiver).unwrap_or(Date::DEFAULT.at(Time::MIDNIGHT))
}

pub(super) fn date_field<const FIELD: usize>(_: &mut Runtime, args: &Args) -> Result<Val> {
    let date = moment(args).date().calendar();
    Ok(Val::Int([date.year().into(), date.month().into(), date.day().into()][FIELD]))
}

pub(super) fn weekday<const MONDAY: i64>(_: &mut Runtime, args: &Args) -> Result<Val> {
    Ok(Val::Int(moment(args).date().weekday() + MONDAY))
}

pub(super) fn time_field<const FIELD: usize>(_: &mut Runtime, args: &Args) -> Result<Val> {
    Ok(Val::Int(moment(args).time().fields()[FIELD]))
}

pub(super) fn strftime(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let layout = text(args[0], "the format")?;
    let clock = runtime.terms().clock();
    runtime.build_text(|heap, out| time::strftime(out, moment(args), heap.text(layout), &clock)).map(Val::Str)
}

fn timespec<'r>(runtime: &'r Runtime, given: Val) -> Result<&'r str> {
    Ok(if given == Val::Absent { "auto" } else { runtime.heap.text(text(given, "timespec")?) })
}

pub(super) fn time_isoformat(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    runtime.meter.charge(4)?;
    let written = moment(args).time().iso_with(timespec(runtime, args[0])?)?;
    runtime.new_text(&written)
}

pub(super) fn datetime_isoformat(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let mut separator = if args[0] == Val::Absent { "T" } else { runtime.heap.text(text(args[0], "sep")?) }.chars();
    let (Some(separator), None) = (separator.next(), separator.next()) else {
        fail!(Type, "sep must be one character")
    };
    runtime.meter.charge(4)?;
    let written = moment(args).iso_with(separator, timespec(runtime, args[1])?)?;
    runtime.new_text(&written)
}

fn delta(runtime: &Runtime, args: &Args) -> Result<Delta> {
    let Val::Delta(id) = args.receiver else { fail!(Type, "expected a timedelta") };
    Ok(runtime.heap.delta(id))
}

pub(super) fn delta_field<const FIELD: usize>(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    Ok(Val::Int(delta(runtime, args)?.fields()[FIELD]))
}

pub(super) fn total_seconds(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    runtime.meter.charge(8)?;
    Ok(delta(runtime, args)?.total_seconds().into())
}
