//! `setvar` and the `legacy_*` functions. The built-in macros call the same code.

use num_bigint::BigInt;
use rand::RngExt;

use super::Args;
use super::numbers::float_of;
use crate::base::error::{Quoted, Result, fail};
use crate::base::meter::{Meter, Writer};
use crate::data::path::Path;
use crate::data::{Text, Val};
use crate::runtime::Runtime;
use crate::semantics::text::{self, is_space, stripped};
use crate::semantics::time::{DateTime, strftime, strptime};
use crate::semantics::{int, numerals, titles};

pub(crate) const TIME_LAYOUT: &str = "%H:%M:%S";
pub(crate) const DATE_LAYOUT: &str = "%Y-%m-%d";
pub(crate) const DATETIME_LAYOUT: &str = "%Y-%m-%d %H:%M:%S";

pub(super) fn setvar(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    runtime.with_path_of(args[0], |runtime, path| runtime.set(path, args[1])).map(|()| Val::EMPTY_TEXT)
}

// ---- Text

/// A change of case or of order.
pub(crate) struct Mapping {
    write: fn(&mut Writer, &str) -> Result<()>,
    /// The same for text whose only letters with a case are ASCII, if that can be done in place.
    change_ascii: Option<fn(&mut str)>,
}

pub(crate) const UPPER: Mapping = Mapping { write: text::write_upper, change_ascii: Some(str::make_ascii_uppercase) };
pub(crate) const LOWER: Mapping = Mapping { write: text::write_lower, change_ascii: Some(str::make_ascii_lowercase) };
pub(super) const TITLE: Mapping = Mapping {
    write: |out, text| titles::write(out, text, true),
    change_ascii: Some(|text| titles::change_ascii(text, true)),
};
pub(super) const CAPITALIZE: Mapping = Mapping {
    write: |out, text| titles::write(out, text, false),
    change_ascii: Some(|text| titles::change_ascii(text, false)),
};
pub(crate) const REVERSE: Mapping = Mapping { write: text::write_reversed, change_ascii: None };

#[inline(always)]
pub(crate) fn mapped(runtime: &mut Runtime, value: Val, mapping: Mapping) -> Result<Val> {
    let text = runtime.str_of(value)?;
    let Runtime { heap, meter, .. } = runtime;
    meter.charge(1 + text.len().min(text::SHORT) / 16)?;
    match mapping.change_ascii {
        Some(change) if text.len() <= text::SHORT && text::has_only_ascii_case(heap.text(text)) => {
            let start = heap.text_end();
            heap.append(text, meter)?;
            heap.writer(meter).change_from(start, change);
            Ok(Val::Str(heap.text_since(start)))
        }
        _ => write_mapped(runtime, text, &mapping),
    }
}

#[inline(never)]
fn write_mapped(runtime: &mut Runtime, text: Text, mapping: &Mapping) -> Result<Val> {
    runtime.build_text(|heap, out| (mapping.write)(out, heap.text(text))).map(Val::Str)
}

// ---- Dice

pub(super) fn legacy_roll(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let dice = match args[1] {
        Val::Absent | Val::None => runtime.str_of(args[0])?,
        sides => runtime.build_text(|heap, out| {
            heap.write_str(out, args[0])?;
            out.push('d')?;
            heap.write_str(out, sides)
        })?,
    };
    let dice = Dice::parse(runtime.heap.text(dice), &mut runtime.meter)?;
    roll(runtime, dice)
}

/// A whole number of any script's digits, perhaps with a sign, and nothing else.
fn whole_number(text: &str, meter: &mut Meter) -> Result<Option<BigInt>> {
    // What `int` takes beyond that is underscores, and blanks around it.
    meter.charge_bulk(text.len())?;
    if text.contains('_') || text.trim().len() < text.len() { Ok(None) } else { numerals::parse_int(text, 10, meter) }
}

pub(crate) struct Dice {
    count: u32,
    sides: u32,
    bonus: BigInt,
}

impl Dice {
    /// Reads `NdM+K`, with the count held to 1..50 and the sides to 2..1000.
    pub fn parse(text: &str, meter: &mut Meter) -> Result<Option<Self>> {
        meter.charge_scan(text.len())?;
        let Some(at) = memchr::memchr2(b'd', b'D', text.as_bytes()) else { return Ok(None) };
        let (count, rest) = (stripped(&text[..at]), stripped(&text[at + 1..]));
        let (sides, bonus) =
            rest.split_at(memchr::memrchr2(b'+', b'-', rest.as_bytes()).filter(|&at| at > 0).unwrap_or(rest.len()));
        let amount = bonus.get(1..).map_or("0", |amount| amount.trim_start_matches(is_space));
        let mut read = |text| whole_number(text, meter);
        let (Some(count), Some(sides), Some(amount)) =
            (read(if count.is_empty() { "1" } else { count })?, read(stripped(sides))?, read(amount)?)
        else {
            return Ok(None);
        };
        let held =
            |number: BigInt, low: u32, high: u32| number.clamp(low.into(), high.into()).try_into().unwrap_or(low);
        let bonus = if bonus.starts_with('-') { -amount } else { amount };
        Ok(Some(Self { count: held(count, 1, 50), sides: held(sides, 2, 1000), bonus }))
    }
}

/// The total as text, or `"1"` for dice that could not be read.
pub(crate) fn roll(runtime: &mut Runtime, dice: Option<Dice>) -> Result<Val> {
    let Some(Dice { count, sides, bonus }) = dice else { return runtime.new_text("1") };
    runtime.meter.charge(count as usize)?;
    let total: u32 = (0..count).map(|_| runtime.random().random_range(1..=sides)).sum();
    int::to_decimal(&(bonus + total), &mut runtime.meter).and_then(|total| runtime.new_text(&total))
}

// ---- Time

pub(super) fn legacy_time(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let now = runtime.now()?.local;
    time_by_argument(runtime, Some(now), args[0])
}

pub(super) fn legacy_time_utc(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (offset, utc) = (runtime.str_of(args[0].or(Val::Int(0)))?, runtime.now()?.utc);
    let moment = plus_hours(utc, runtime.heap.text(offset), &mut runtime.meter)?;
    time_by_argument(runtime, moment, args[1])
}

pub(crate) fn time_by_argument(runtime: &mut Runtime, moment: Option<DateTime>, layout: Val) -> Result<Val> {
    match (moment, layout) {
        (Some(moment), Val::Absent) => time_text(runtime, moment, TIME_LAYOUT),
        (Some(moment), Val::Str(layout)) => {
            let clock = runtime.terms().clock();
            runtime.build_text(|heap, out| strftime(out, moment.into(), heap.text(layout), &clock)).map(Val::Str)
        }
        _ => Ok(Val::EMPTY_TEXT),
    }
}

pub(crate) fn time_text(runtime: &mut Runtime, moment: DateTime, layout: &str) -> Result<Val> {
    let clock = runtime.terms().clock();
    runtime.write_text(|out| strftime(out, moment.into(), layout, &clock))
}

/// `hours` counts as 0 unless it is a whole number. `None` if the result is off the calendar.
pub(crate) fn plus_hours(moment: DateTime, hours: &str, meter: &mut Meter) -> Result<Option<DateTime>> {
    meter.charge_scan(hours.len())?;
    let number = whole_number(stripped(hours), meter)?;
    if number.is_some() && stripped(hours) != hours.trim() {
        fail!(Value, "invalid literal for int() with base 10: {}", Quoted(hours));
    }
    let hours = i32::try_from(number.unwrap_or_default()).ok();
    Ok(hours.and_then(|hours| moment.plus_micros(i128::from(hours) * 3_600_000_000).ok()))
}

pub(crate) fn weekday(runtime: &mut Runtime) -> Result<Val> {
    const NAMES: [&str; 7] = ["星期一", "星期二", "星期三", "星期四", "星期五", "星期六", "星期日"];
    let weekday = runtime.now()?.local.date().weekday();
    runtime.new_text(NAMES[weekday as usize])
}

pub(crate) fn time_difference(runtime: &mut Runtime, start: Val, end: Val) -> Result<Val> {
    let (Some(start), Some(end)) = (moment_of(runtime, start)?, moment_of(runtime, end)?) else {
        return Ok(Val::EMPTY_TEXT);
    };
    let [days, seconds, _] = end.since(start).fields();
    runtime.build_text(|_, out| write!(out, "{days}天{}小时{}分钟", seconds / 3600, seconds / 60 % 60)).map(Val::Str)
}

fn moment_of(runtime: &mut Runtime, value: Val) -> Result<Option<DateTime>> {
    let Some(text) = unless_failed(runtime.str_of(value))? else { return Ok(None) };
    for layout in [DATETIME_LAYOUT, DATE_LAYOUT, TIME_LAYOUT] {
        if let Some(moment) = unless_failed(strptime(runtime.heap.text(text), layout, &mut runtime.meter))? {
            return Ok(Some(moment.local));
        }
    }
    Ok(None)
}

/// Turns any failure but that of a limit into `None`.
fn unless_failed<T>(outcome: Result<T>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|error| if error.is_fatal() { Err(error) } else { Ok(None) })
}

// ---- Numbers in variables

/// `float(str(value))`, if that is a number.
fn number_in(runtime: &mut Runtime, value: Val) -> Result<Option<f64>> {
    match value {
        Val::Int(n) => Ok(Some(n as f64)),
        Val::Float(x) => Ok(Some(x.get())),
        _ => runtime.str_of(value).and_then(|text| numerals::parse_float(runtime.heap.text(text), &mut runtime.meter)),
    }
}

pub(super) fn legacy_num(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    number_in(runtime, args[0])?.map_or_else(|| float_of(runtime, args[1].or(Val::Int(0))), Ok).map(Val::from)
}

/// Stores `str(value)`, and gives empty text.
fn store_text(runtime: &mut Runtime, path: Path, value: Val) -> Result<Val> {
    let text = runtime.str_of(value)?;
    runtime.set(path, Val::Str(text)).map(|()| Val::EMPTY_TEXT)
}

fn step(runtime: &mut Runtime, path: Path, by: f64) -> Result<Val> {
    let held = runtime.find(path)?.unwrap_or(Val::Int(0));
    let number = number_in(runtime, held)?.unwrap_or(0.0);
    store_text(runtime, path, (number + by).into())
}

pub(crate) fn increment(runtime: &mut Runtime, path: Path) -> Result<Val> {
    step(runtime, path, 1.0)
}

pub(crate) fn decrement(runtime: &mut Runtime, path: Path) -> Result<Val> {
    step(runtime, path, -1.0)
}

pub(super) fn legacy_addvar(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    runtime.with_path_of(args[0], |runtime, path| add_to(runtime, path, args[1]))
}

/// Adds if both are numbers, and joins the two stripped texts if not.
pub(crate) fn add_to(runtime: &mut Runtime, path: Path, amount: Val) -> Result<Val> {
    let held = runtime.find(path)?;
    let mut read = |value| -> Result<(Val, Option<f64>)> {
        let text: Text = runtime.text_or_empty(value)?;
        let kept = text.slice(text::strip_paying(runtime.heap.text(text), is_space, &mut runtime.meter)?);
        Ok((Val::Str(kept), number_in(runtime, Val::Str(kept))?))
    };
    let total = match (read(held)?, read(Some(amount))?) {
        ((_, Some(held)), (_, Some(amount))) => (held + amount).into(),
        ((held, _), (amount, _)) => runtime.binary(crate::semantics::operators::Binary::Add, held, amount)?,
    };
    store_text(runtime, path, total)
}
