//! Dates as moment.js writes them, in English: its format tokens, and its words for a gap.

use chrono::{Datelike, Days};

use super::{Date, DateTime, MONTHS, Now, SECOND, Time, WEEKDAYS};
use crate::base::error::Result;
use crate::base::meter::Writer;

/// Where one token starts another, the longer comes first.
const TOKENS: &str = "LTS LT LLLL LLL LL L llll lll ll l YYYY YY Y Qo Q MMMM MMM MM Mo M DDDD DDDo DDD DD Do D dddd ddd dd do d \
    E e GGGG GG gggg gg WW Wo W ww wo w HH H hh h kk k mm m ss s SSS SS S A a ZZ Z X x";

fn local_layout(token: &str) -> Option<&'static str> {
    Some(match token {
        "LT" => "h:mm A",
        "LTS" => "h:mm:ss A",
        "L" => "MM/DD/YYYY",
        "LL" => "MMMM D, YYYY",
        "LLL" => "MMMM D, YYYY h:mm A",
        "LLLL" => "dddd, MMMM D, YYYY h:mm A",
        "l" => "M/D/YYYY",
        "ll" => "MMM D, YYYY",
        "lll" => "MMM D, YYYY h:mm A",
        "llll" => "ddd, MMM D, YYYY h:mm A",
        _ => return None,
    })
}

/// Writes `now` by a layout, in which `[...]` is literal and a backslash makes the next token so.
pub(crate) fn format(out: &mut Writer, now: Now, mut layout: &str) -> Result<()> {
    let token_at = |text: &str| TOKENS.split(' ').find(|token| text.starts_with(token));
    while let Some(first) = layout.chars().next() {
        out.meter.charge(if first.is_ascii_alphabetic() || first == '\\' { 32 } else { 1 })?;
        let taken = match first {
            '[' => {
                // It runs to the last `]` before the next `[`.
                let stretch = layout[1..].split('[').next().unwrap_or_default();
                out.meter.charge_scan(stretch.len())?;
                let literal = stretch.rfind(']').map(|end| &stretch[..end]);
                out.push_str(literal.unwrap_or("["))?;
                literal.map_or(1, |literal| literal.len() + 2)
            }
            '\\' => {
                let next = layout[1..].chars().next().map_or(0, char::len_utf8);
                let escaped = &layout[1..][..token_at(&layout[1..]).map_or(next, str::len)];
                out.push_str(escaped.trim_start_matches('\\')).map(|()| 1 + escaped.len())?
            }
            _ => match first.is_ascii_alphabetic().then(|| token_at(layout)).flatten() {
                Some(token) => write_token(out, now, token).map(|()| token.len())?,
                None => out.push(first).map(|()| first.len_utf8())?,
            },
        };
        layout = &layout[taken..];
    }
    Ok(())
}

fn write_token(out: &mut Writer, now: Now, token: &str) -> Result<()> {
    if let Some(layout) = local_layout(token) {
        return format(out, now, layout);
    }
    let (date, [hour, minute, second, micro]) = (now.local.date().calendar(), now.local.time().fields());
    let (month, weekday) = (MONTHS[date.month0() as usize], WEEKDAYS[now.local.date().weekday() as usize]);
    let from_sunday = date.weekday().num_days_from_sunday();
    // An English week starts on Sunday, and belongs to the year of its Saturday.
    let saturday = date + Days::new((6 - from_sunday).into());
    let millis = (now.utc.micros() - Date::UNIX_EPOCH.at(Time::MIDNIGHT).micros()).div_euclid(1000);
    let letters = token.trim_end_matches('o');
    let (number, width): (i64, _) = match (letters.as_bytes()[0], letters.len()) {
        (b'M', 4) => return out.push_str(month),
        (b'M', 3) => return out.push_str(&month[..3]),
        (b'd', 4) => return out.push_str(weekday),
        (b'd', len @ (2 | 3)) => return out.push_str(&weekday[..len]),
        (b'A', _) => return out.push_str(if hour < 12 { "AM" } else { "PM" }),
        (b'a', _) => return out.push_str(if hour < 12 { "am" } else { "pm" }),
        (b'Z', len) => {
            let minutes = (now.local.micros() - now.utc.micros()) / (60 * SECOND);
            let (sign, colon) = (if minutes < 0 { '-' } else { '+' }, if len == 1 { ":" } else { "" });
            return write!(out, "{sign}{:02}{colon}{:02}", minutes.abs() / 60, minutes.abs() % 60);
        }
        (letter @ (b'Y' | b'G' | b'g'), len) => {
            let year = match letter {
                b'Y' => date.year(),
                b'G' => date.iso_week().year(),
                _ => saturday.year(),
            };
            if len == 2 { (i64::from(year) % 100, 2) } else { (year.into(), 4) }
        }
        (b'Q', _) => (date.quarter().into(), 1),
        (b'M', len) => (date.month().into(), len),
        (b'D', len @ (3 | 4)) => (date.ordinal().into(), 2 * len - 5),
        (b'D', len) => (date.day().into(), len),
        (b'd' | b'e', _) => (from_sunday.into(), 1),
        (b'E', _) => (now.local.date().weekday() + 1, 1),
        (b'W', len) => (date.iso_week().week().into(), len),
        (b'w', len) => ((saturday.ordinal0() / 7 + 1).into(), len),
        (b'H', len) => (hour, len),
        (b'h', len) => ((hour + 11) % 12 + 1, len),
        (b'k', len) => ((hour + 23) % 24 + 1, len),
        (b'm', len) => (minute, len),
        (b's', len) => (second, len),
        (b'S', len) => (micro / 10_i64.pow(6 - len as u32), len),
        (b'X', _) => (millis.div_euclid(1000), 1),
        _ => (millis, 1),
    };
    let suffix = match (number / 10 % 10, number % 10) {
        _ if letters == token => "",
        (1, _) | (_, 0 | 4..) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        _ => "rd",
    };
    write!(out, "{number:0width$}{suffix}")
}

/// Reads a date, perhaps with a time, as microseconds in UTC. Without a zone it is in that of `now`.
pub(crate) fn parse(text: &str, now: Now) -> Option<i64> {
    let text = Some(text).filter(|text| text.len() < 64 && text.is_ascii())?;
    parse_iso(text, now).or_else(|| Some(parse_written(text)?.micros() - (now.local.micros() - now.utc.micros())))
}

/// `2025/03/09`, `3/9/2025`, `March 9, 2025` or `9 Mar 2025`, perhaps with a weekday, and a time such as `2:05 PM`.
fn parse_written(text: &str) -> Option<DateTime> {
    let (mut numbers, mut month, mut clock) = (Vec::new(), None, [0; 3]);
    let is_named = |word: &str, name: &str| {
        word.len() >= 3 && name.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word))
    };
    for word in text.split([' ', ',', '/', '-']).filter(|word| !word.is_empty()) {
        if word.contains(':') {
            for (at, digits) in word.split(':').enumerate() {
                *clock.get_mut(at)? = digits.parse::<u8>().ok()?.into();
            }
        } else if let Some(half) = ["am", "pm"].iter().position(|half| half.eq_ignore_ascii_case(word)) {
            clock[0] = Some(clock[0]).filter(|&hour| hour <= 12)? % 12 + 12 * half as i64;
        } else if let Some(named) = MONTHS.iter().position(|name| is_named(word, name)) {
            month = Some(named as i64 + 1);
        } else if !WEEKDAYS.iter().any(|name| is_named(word, name)) {
            numbers.push(i64::from(word.parse::<u16>().ok()?));
        }
    }
    let (year, month, day) = match (month, &numbers[..]) {
        (Some(month), &[year @ 100..=9999, day] | &[day, year @ 100..=9999]) => (year, month, day),
        (None, &[year @ 100..=9999, month, day] | &[month, day, year @ 100..=9999]) if text.contains('/') => {
            (year, month, day)
        }
        _ => return None,
    };
    Some(Date::new(year, month, day).ok()?.at(Time::new([clock[0], clock[1], clock[2], 0, 0]).ok()?))
}

fn parse_iso(text: &str, now: Now) -> Option<i64> {
    let (date, time) = text.split_once(['T', ' ']).unwrap_or((text, ""));
    let (time, zone) = time.split_at(time.find(['Z', '+', '-']).unwrap_or(time.len()));
    let (time, fraction) = time.trim_end().split_once(['.', ',']).unwrap_or((time.trim_end(), "0"));
    let [year, month, day] = fields(date, '-', [4, 2, 2], 1).filter(|_| !date.is_empty())?;
    let [hour, minute, second] = fields(time, ':', [2, 2, 2], 0)?;
    let [millis] = fields(&format!("{fraction:0<3.3}"), ':', [3], 0)?;
    let offset = match zone.split_at_checked(1) {
        None => now.local.micros() - now.utc.micros(),
        Some(("Z", "")) => 0,
        Some((sign @ ("+" | "-"), size)) => {
            let [hours, minutes] = fields(size, ':', [2, 2], 0)?;
            (hours * 60 + minutes) * 60 * SECOND * if sign == "-" { -1 } else { 1 }
        }
        _ => return None,
    };
    let is_day_end = [hour, minute, second, millis] == [24, 0, 0, 0];
    let time = Time::new([if is_day_end { 0 } else { hour }, minute, second, millis * 1000, 0]).ok()?;
    let moment: DateTime = Date::new(year, month, day).ok()?.plus_days(is_day_end.into()).ok()?.at(time);
    Some(moment.micros() - offset)
}

/// Numbers of fixed widths, with or without a separator between them. Those left out at the end are `missing`.
fn fields<const N: usize>(mut text: &str, separator: char, widths: [usize; N], missing: i64) -> Option<[i64; N]> {
    let mut numbers = [missing; N];
    for (at, width) in widths.into_iter().enumerate() {
        if text.is_empty() {
            break;
        }
        let digits;
        (digits, text) = text.strip_prefix(separator).filter(|_| at > 0).unwrap_or(text).split_at_checked(width)?;
        numbers[at] = digits.parse().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
    }
    text.is_empty().then_some(numbers)
}

/// A gap as `in 3 hours` or `3 hours ago`: it is rounded to each unit, and the first that fits is taken.
pub(crate) fn write_gap(out: &mut Writer, micros: i64) -> Result<()> {
    const DAYS_IN_MONTH: f64 = 146_097.0 / 4800.0;
    let units = [
        (1.0, 45.0, "a few seconds", ""),
        (60.0, 45.0, "a minute", "minutes"),
        (3600.0, 22.0, "an hour", "hours"),
        (86_400.0, 26.0, "a day", "days"),
        (86_400.0 * DAYS_IN_MONTH, 11.0, "a month", "months"),
        (86_400.0 * DAYS_IN_MONTH * 12.0, f64::INFINITY, "a year", "years"),
    ];
    let count = |unit: f64| (micros.abs() as f64 / SECOND as f64 / unit).round();
    let (unit, _, one, many) = units.into_iter().find(|&(unit, below, ..)| count(unit) < below).unwrap_or(units[0]);
    let (before, after) = if micros > 0 { ("in ", "") } else { ("", " ago") };
    match count(unit) {
        count if count > 1.0 && !many.is_empty() => write!(out, "{before}{count} {many}{after}"),
        _ => write!(out, "{before}{one}{after}"),
    }
}
