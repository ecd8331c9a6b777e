//! `strftime` in the C locale, as CPython 3.12 on Linux does it. An unknown directive stays as typed.

use chrono::{Datelike, NaiveDate};

use super::{Clock, DateTime, MONTHS, Moment, WEEKDAYS};
use crate::base::error::Result;
use crate::base::meter::Writer;
use crate::semantics::format::take;

/// The directives that can follow each modifier.
const TAKE_E: &str = "%CPRTXYZcnprstuxyz";
const TAKE_O: &str = "%BCGHIMPRSTUVWZbdeghjklmnprstuwyz";

enum Field<'t> {
    /// A value, its width, and what pads it.
    Number(i64, usize, char),
    Text(&'t str),
    Layout(&'static str),
    Timestamp,
    Nothing,
}

/// `clock` has the zone that `%s` takes the moment to be in, whatever its own offset, as CPython's does.
pub(crate) fn strftime(out: &mut Writer, moment: Moment, layout: &str, clock: &Clock) -> Result<()> {
    let (mut rest, date) = (layout, moment.local.date().calendar());
    while let Some(start) = memchr::memchr(b'%', rest.as_bytes()) {
        out.push_if_any(&rest[..start])?;
        out.meter.charge(4)?;
        let directive = &rest[start..];
        rest = &directive[1..];
        if let Some((text, after)) = zone_directive(moment, rest) {
            out.push_if_any(&text)?;
            rest = after;
            continue;
        }
        let (flag, least) = (take(&mut rest, &['-', '_', '0']), take_width(&mut rest));
        // In the C locale, the alternative forms are the usual ones.
        let letters = take(&mut rest, &['E', 'O']).map(|modifier| if modifier == 'E' { TAKE_E } else { TAKE_O });
        let is_bare = directive.len() - rest.len() == 1;
        let mut chars = rest.chars();
        let field = chars
            .next()
            .filter(|&letter| (letter != 'f' || is_bare) && letters.is_none_or(|letters| letters.contains(letter)))
            .and_then(|letter| field(moment.local, date, letter));
        rest = chars.as_str();
        let padding = if flag == Some('0') { '0' } else { ' ' };
        match field.unwrap_or(Field::Text(&directive[..directive.len() - rest.len()])) {
            Field::Number(value, width, usual) => {
                let width = if flag == Some('-') { least } else { width.max(least) };
                let padding = if flag.is_some() { padding } else { usual };
                push_padded(out, itoa::Buffer::new().format(value), width, padding)?;
            }
            Field::Text(text) => push_padded(out, text, least, padding)?,
            Field::Layout(layout) if least == 0 => strftime(out, moment, layout, clock)?,
            Field::Layout(layout) => {
                let mut text = String::new();
                out.meter.temporarily(|meter| strftime(&mut Writer::new(&mut text, meter), moment, layout, clock))?;
                push_padded(out, &text, least, padding)?;
            }
            Field::Timestamp => {
                out.meter.charge(32)?;
                push_padded(
                    out,
                    itoa::Buffer::new().format(clock.timestamp(moment.local.plus_micros(0)?.into())),
                    least,
                    padding,
                )?;
            }
            Field::Nothing => {}
        }
    }
    out.push_str(rest)
}

/// Python fills these in itself, and only where they have no flag or width.
#[inline]
fn zone_directive(moment: Moment, rest: &str) -> Option<(String, &str)> {
    Some(match rest.as_bytes() {
        [b':', b'z', ..] => (moment.suffix(":"), &rest[2..]),
        [b'z', ..] => (moment.suffix(""), &rest[1..]),
        [b'Z', ..] => (moment.offset?.name(), &rest[1..]),
        _ => return None,
    })
}

/// A width of more than three digits is not read as one.
#[inline]
fn take_width(rest: &mut &str) -> usize {
    let count = rest.bytes().take(4).take_while(u8::is_ascii_digit).count();
    if !(1..=3).contains(&count) {
        return 0;
    }
    let digits;
    (digits, *rest) = rest.split_at(count);
    digits.parse().unwrap_or(0)
}

#[inline(always)]
fn push_padded(out: &mut Writer, text: &str, width: usize, padding: char) -> Result<()> {
    if width > text.len() {
        out.repeat(padding, width - text.chars().count())?;
    }
    out.push_str(text)
}

#[inline(always)]
fn field(moment: DateTime, date: NaiveDate, letter: char) -> Option<Field<'static>> {
    use Field::{Layout, Number, Text};
    let weekday = moment.date().weekday();
    let [hour, minute, second, micro] = moment.time().fields();
    let week = |days_into_week: i64| Number((i64::from(date.ordinal0()) + 7 - days_into_week) / 7, 2, '0');
    Some(match letter {
        'a' => Text(&WEEKDAYS[weekday as usize][..3]),
        'A' => Text(WEEKDAYS[weekday as usize]),
        'b' | 'h' => Text(&MONTHS[date.month0() as usize][..3]),
        'B' => Text(MONTHS[date.month0() as usize]),
        'c' => Layout("%a %b %e %T %Y"),
        'C' => Number((date.year() / 100).into(), 1, '0'),
        'd' => Number(date.day().into(), 2, '0'),
        'D' | 'x' => Layout("%m/%d/%y"),
        'e' => Number(date.day().into(), 2, ' '),
        'f' => Number(micro, 6, '0'),
        'F' => Layout("%Y-%m-%d"),
        'g' => Number((date.iso_week().year() % 100).into(), 2, '0'),
        'G' => Number(date.iso_week().year().into(), 1, '0'),
        'H' => Number(hour, 2, '0'),
        'I' => Number((hour + 11) % 12 + 1, 2, '0'),
        'j' => Number(date.ordinal().into(), 3, '0'),
        'k' => Number(hour, 2, ' '),
        'l' => Number((hour + 11) % 12 + 1, 2, ' '),
        'm' => Number(date.month().into(), 2, '0'),
        'M' => Number(minute, 2, '0'),
        'n' => Text("\n"),
        'p' => Text(if hour < 12 { "AM" } else { "PM" }),
        'P' => Text(if hour < 12 { "am" } else { "pm" }),
        'r' => Layout("%I:%M:%S %p"),
        'R' => Layout("%H:%M"),
        's' => Field::Timestamp,
        'S' => Number(second, 2, '0'),
        't' => Text("\t"),
        'T' | 'X' => Layout("%H:%M:%S"),
        'u' => Number(weekday + 1, 1, '0'),
        'U' => week((weekday + 1) % 7),
        'V' => Number(date.iso_week().week().into(), 2, '0'),
        'w' => Number((weekday + 1) % 7, 1, '0'),
        'W' => week(weekday),
        'y' => Number((date.year() % 100).into(), 2, '0'),
        'Y' => Number(date.year().into(), 1, '0'),
        'z' => Field::Nothing,
        'Z' => Text(""),
        '%' => Text("%"),
        _ => return None,
    })
}
