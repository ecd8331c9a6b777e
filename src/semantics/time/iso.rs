//! The `fromisoformat` family, with what CPython 3.12 accepts beyond the standard.

use chrono::{NaiveDate, Weekday};

use super::{Date, Moment, Offset, SECOND, Time};
use crate::base::error::{Error, Quoted, Result, error};

fn malformed(text: &str) -> Error {
    error!(Value, "Invalid isoformat string: {}", Quoted(text))
}

/// Takes a number of exactly `count` digits off the front.
fn digits(rest: &mut &[u8], count: usize) -> Option<i64> {
    let (number, after) = rest.split_at_checked(count).filter(|(number, _)| number.iter().all(u8::is_ascii_digit))?;
    *rest = after;
    Some(number.iter().fold(0, |value, digit| value * 10 + i64::from(digit - b'0')))
}

fn eat(rest: &mut &[u8], byte: u8) -> bool {
    let is_there = rest.first() == Some(&byte);
    *rest = &rest[usize::from(is_there)..];
    is_there
}

/// The date that `text` starts with, if it has the shape of one. `len` says whether a week is followed by a day.
fn date(text: &[u8], len: usize) -> Option<Result<Date>> {
    let rest = &mut &*text;
    let (year, has_dashes) = (digits(rest, 4)?, eat(rest, b'-'));
    let next = |rest: &mut &[u8], count| if !has_dashes || eat(rest, b'-') { digits(rest, count) } else { None };
    if !eat(rest, b'W') {
        return Some(Date::new(year, digits(rest, 2)?, next(rest, 2)?));
    }
    let week = digits(rest, 2)?;
    let day = if text.len() - rest.len() < len { next(rest, 1)? } else { 1 };
    let weekday = Weekday::try_from(u8::try_from(day - 1).ok()?).ok()?;
    NaiveDate::from_isoywd_opt(year as i32, week as u32, weekday).filter(|_| year > 0).map(Date::from_calendar)
}

/// The hour, minute, second and microsecond that `text` is. Before an offset, something else may follow them.
fn clock_fields(text: &[u8], is_before_offset: bool) -> Option<[i64; 4]> {
    let (rest, mut fields, has_colons) = (&mut &*text, [0; 4], text.get(2) == Some(&b':'));
    for field in &mut fields[..3] {
        *field = digits(rest, 2)?;
        match **rest {
            [] | [0] => return Some(fields),
            [_] => return is_before_offset.then_some(fields),
            _ => {}
        }
        if eat(rest, b'.') || eat(rest, b',') {
            break;
        } else if has_colons && !eat(rest, b':') {
            return None;
        }
    }
    let count = rest.len().min(6);
    fields[3] = digits(rest, count)? * 10_i64.pow(6 - count as u32);
    rest.iter().find(|byte| !byte.is_ascii_digit()).is_none_or(|&byte| byte == 0 || is_before_offset).then_some(fields)
}

/// The microseconds of an offset, from its `Z` or its sign on.
fn offset_micros(text: &[u8]) -> Option<i64> {
    let (&sign, size) = text.split_first()?;
    if sign == b'Z' {
        return matches!(size, [] | [0, ..]).then_some(0);
    }
    let [hour, minute, second, micro] = clock_fields(size, false)?;
    let seconds = hour * 3600 + minute * 60 + second;
    let micros = if seconds == 0 { 0 } else { seconds * SECOND + micro };
    Some(if sign == b'-' { -micros } else { micros })
}

fn time(part: &[u8], whole: &str) -> Result<(Time, Option<Offset>)> {
    let (clock, zone) = part.split_at(part.iter().position(|byte| b"Z+-".contains(byte)).unwrap_or(part.len()));
    let [hour, minute, second, micro] = clock_fields(clock, !zone.is_empty()).ok_or_else(|| malformed(whole))?;
    let offset = match zone {
        [] => None,
        _ => Some(Offset::new(offset_micros(zone).ok_or_else(|| malformed(whole))?)?),
    };
    Ok((Time::new([hour, minute, second, micro, 0])?, offset))
}

/// How long the date is that a date and time start with. Any character may come between the two, even a digit.
fn date_len(text: &[u8]) -> usize {
    match text {
        [_, _, _, _, b'-', b'W', _, _, b'-', _, after, ..] if after.is_ascii_digit() => 8,
        [_, _, _, _, b'-', b'W', _, _, b'-', ..] => 10,
        [_, _, _, _, b'-', b'W', ..] => 8,
        [_, _, _, _, b'-', ..] => 10,
        [_, _, _, _, b'W', _, _, rest @ ..] => match rest.iter().take_while(|byte| byte.is_ascii_digit()).count() {
            count @ ..2 => 7 + count,
            count => 8 - count % 2,
        },
        _ => 8,
    }
}

impl Date {
    pub fn from_iso(text: &str) -> Result<Self> {
        let found = matches!(text.len(), 7 | 8 | 10).then(|| date(text.as_bytes(), text.len())).flatten();
        found.unwrap_or_else(|| Err(malformed(text)))
    }
}

impl Moment {
    pub fn from_time_iso(text: &str) -> Result<Self> {
        let (time, offset) = time(text.strip_prefix('T').unwrap_or(text).as_bytes(), text)?;
        Ok(Self::of_time(time, offset))
    }

    pub fn from_iso(text: &str) -> Result<Self> {
        let len = date_len(text.as_bytes());
        let (Some(date), Some(rest)) = (date(text.as_bytes(), len), text.get(len..)) else {
            return Err(malformed(text));
        };
        let mut rest = rest.chars();
        let (time, offset) =
            if rest.next().is_some() { time(rest.as_str().as_bytes(), text)? } else { (Time::MIDNIGHT, None) };
        Ok(Self { local: date?.at(time), offset })
    }
}
