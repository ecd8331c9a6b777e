//! `datetime`, and the attributes of its values.

use chrono::Datelike;
use num_bigint::BigInt;

use super::{Args, integer, text};
use crate::base::error::{Result, fail};
use crate::data::Val;
use crate::runtime::Runtime;
use crate::semantics::int;
use crate::semantics::time::{self, Date, Delta, Moment, Offset, Time};

/// The arguments at `places`, as the C integers that Python reads them as. One that was left out is 0.
fn fields<const N: usize>(args: &Args, places: [usize; N]) -> Result<[i64; N]> {
    let mut fields = [0; N];
    for (field, place) in fields.iter_mut().zip(places) {
        *field = integer::<i32>(args[place].or(Val::Int(0)))?.into();
    }
    Ok(fields)
}

fn offset_argument(zone: Val) -> Result<Option<Offset>> {
    match zone {
        Val::Absent | Val::None => Ok(None),
        Val::Zone(offset) => Ok(Some(offset)),
        _ => fail!(Type, "a zone must be None or a timezone, such as datetime.UTC, not {}", zone.type_name()),
    }
}

pub(super) fn new_date(_: &mut Runtime, args: &Args) -> Result<Val> {
    let [year, month, day] = fields(args, [0, 1, 2])?;
    Date::new(year, month, day).map(Val::Date)
}

pub(super) fn new_time(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let time = Time::new(fields(args, [0, 1, 2, 3, 5])?)?;
    runtime.heap.add_time(Moment::of_time(time, offset_argument(args[4])?), &mut runtime.meter)
}

pub(super) fn new_datetime(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let [year, month, day, time @ ..] = fields(args, [0, 1, 2, 3, 4, 5, 6, 8])?;
    let local = Date::new(year, month, day)?.at(Time::new(time)?);
    runtime.heap.add_datetime(Moment { local, offset: offset_argument(args[7])? }, &mut runtime.meter)
}

pub(super) fn new_zone(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let Val::Delta(id) = args[0] else { fail!(Type, "timezone() takes a timedelta, not {}", args[0].type_name()) };
    Offset::new(runtime.heap.delta(id).micros()).map(Val::Zone)
}

pub(super) fn now(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    if args[0] != Val::Absent && !runtime.terms().vocabulary().is_extended {
        fail!(Type, "now(tz) is in the extended whitelist, which the host has not turned on");
    }
    let now = runtime.now()?;
    match offset_argument(args[0])? {
        Some(offset) => runtime.heap.add_datetime(Moment::from(now.utc).at_offset(offset)?, &mut runtime.meter),
        None => runtime.meter.charge(8).map(|()| Val::DateTime(runtime.terms().clock().local(now))),
    }
}

pub(super) fn astimezone(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    runtime.meter.charge(32)?;
    let clock = runtime.terms().clock();
    let placed = clock.placed(moment(runtime, args));
    let offset = offset_argument(args[0])?.unwrap_or_else(|| clock.offset_of(placed));
    runtime.heap.add_datetime(placed.at_offset(offset)?, &mut runtime.meter)
}

pub(super) fn timestamp(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    runtime.meter.charge(32)?;
    let moment = moment(runtime, args);
    if moment.offset.is_some() {
        return Ok(moment.since_epoch().total_seconds().into());
    }
    // CPython rounds twice here.
    let [.., micros] = moment.local.time().fields();
    Ok((runtime.terms().clock().timestamp(moment) as f64 + micros as f64 / 1e6).into())
}

pub(super) fn utcoffset(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    moment(runtime, args).offset.map_or(Ok(Val::None), |offset| runtime.new_delta(offset.micros()))
}

pub(super) fn time_from_iso(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let moment = Moment::from_time_iso(iso_text(runtime, args)?)?;
    runtime.heap.add_time(moment, &mut runtime.meter)
}

pub(super) fn datetime_from_iso(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let moment = Moment::from_iso(iso_text(runtime, args)?)?;
    runtime.heap.add_datetime(moment, &mut runtime.meter)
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
    let moment = time::strptime(runtime.heap.text(written), runtime.heap.text(layout), &mut runtime.meter)?;
    if moment.offset.is_some() && !runtime.terms().vocabulary().is_extended {
        fail!(Value, "%z in strptime is in the extended whitelist, which the host has not turned on");
    }
    runtime.heap.add_datetime(moment, &mut runtime.meter)
}

pub(super) fn fromtimestamp(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    runtime.meter.charge(16)?;
    let seconds = if let Val::Float(x) = args[0] { x.get() } else { integer::<i64>(args[0])? as f64 };
    runtime.terms().clock().date_at(seconds).map(Val::Date)
}

/// The receiver, which the table only lets be a date or a time.
pub(super) fn moment(runtime: &Runtime, args: &Args) -> Moment {
    runtime.heap.as_moment(args.receiver).unwrap_or(Moment::of_time(Time::MIDNIGHT, None))
}

pub(super) fn date_field<const FIELD: usize>(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let date = moment(runtime, args).local.date().calendar();
    Ok(Val::Int([date.year().into(), date.month().into(), date.day().into()][FIELD]))
}

pub(super) fn weekday<const MONDAY: i64>(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    Ok(Val::Int(moment(runtime, args).local.date().weekday() + MONDAY))
}

pub(super) fn time_field<const FIELD: usize>(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    Ok(Val::Int(moment(runtime, args).local.time().fields()[FIELD]))
}

pub(super) fn strftime(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let layout = text(args[0], "the format")?;
    let clock = runtime.terms().clock();
    let moment = moment(runtime, args);
    runtime.build_text(|heap, out| time::strftime(out, moment, heap.text(layout), &clock)).map(Val::Str)
}

fn timespec<'r>(runtime: &'r Runtime, given: Val) -> Result<&'r str> {
    Ok(if given == Val::Absent { "auto" } else { runtime.heap.text(text(given, "timespec")?) })
}

pub(super) fn time_isoformat(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    runtime.meter.charge(4)?;
    let moment = moment(runtime, args);
    let written = moment.local.time().iso_with(timespec(runtime, args[0])?)?;
    with_offset(runtime, &written, moment)
}

pub(super) fn datetime_isoformat(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let mut separator = if args[0] == Val::Absent { "T" } else { runtime.heap.text(text(args[0], "sep")?) }.chars();
    let (Some(separator), None) = (separator.next(), separator.next()) else {
        fail!(Type, "sep must be one character")
    };
    runtime.meter.charge(4)?;
    let moment = moment(runtime, args);
    let written = moment.local.iso_with(separator, timespec(runtime, args[1])?)?;
    with_offset(runtime, &written, moment)
}

fn with_offset(runtime: &mut Runtime, written: &str, moment: Moment) -> Result<Val> {
    runtime.write_text(|out| out.push_str(written).and_then(|()| out.push_if_any(&moment.suffix(":"))))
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
