//! `strftime` in the C locale, as CPython 3.12 on Linux does it. An unknown directive stays as typed.

use chrono::{Datelike, NaiveDate};

use super::{DateTime, MONTHS, WEEKDAYS};
use crate::error::Result;
use crate::meter::Writer;
use crate::semantics::format::take;

enum Field {
    /// A value, its width, and what pads it.
    Number(i64, usize, char),
    Text(&'static str),
    Layout(&'static str),
}

pub(crate) fn strftime(out: &mut Writer, moment: DateTime, layout: &str) -> Result<()> {
    let (mut rest, date) = (layout, moment.date().calendar());
    while let Some(start) = memchr::memchr(b'%', rest.as_bytes()) {
        out.push_if_any(&rest[..start])?;
        out.meter.charge(4)?;
        let directive = &rest[start..];
        rest = &directive[1..];
        if let Some(after) = rest.strip_prefix(":z") {
            rest = after;
            continue;
        }
        let flag = take(&mut rest, &['-', '_', '0']);
        let mut chars = rest.chars();
        let field = chars
            .next()
            .filter(|&letter| letter != 'f' || flag.is_none())
            .and_then(|letter| field(moment, date, letter));
        rest = chars.as_str();
        match field {
            Some(Field::Number(value, width, padding)) => {
                let mut buffer = itoa::Buffer::new();
                let digits = buffer.format(value);
                let padding = flag.map_or(padding, |flag| if flag == '0' { '0' } else { ' ' });
                out.repeat(padding, if flag == Some('-') { 0 } else { width.saturating_sub(digits.len()) })?;
                out.push_str(digits)?;
            }
            Some(Field::Text(text)) => out.push_str(text)?,
            Some(Field::Layout(layout)) => strftime(out, moment, layout)?,
            None => out.push_str(&directive[..directive.len() - rest.len()])?,
        }
    }
    out.push_str(rest)
}

#[inline(always)]
fn field(moment: DateTime, date: NaiveDate, letter: char) -> Option<Field> {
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
        'd' => Number(date.day().into(), 2, '0'),
        'D' | 'x' => Layout("%m/%d/%y"),
        'e' => Number(date.day().into(), 2, ' '),
        'f' => Number(micro, 6, '0'),
        'F' => Layout("%Y-%m-%d"),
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
        'z' | 'Z' => Text(""),
        '%' => Text("%"),
        _ => return None,
    })
}
