//! `datetime`, and the attributes of its values.

use chrono::Datelike;

use super::{Args, integer, text};
use crate::data::Val;
use crate::error::{Result, fail};
use crate::runtime::{Runtime, as_moment};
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
    runtime.build_text(|heap, out| time::strftime(out, moment(args), heap.text(layout))).map(Val::Str)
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
