//! `strptime` in the C locale.
//!
//! A field can be read in several lengths (`%m%d` reads `111` as November 1st, but `131` as January 31st), so the
//! longest reading of each is tried first, and the next if the rest then fails.

use chrono::{Datelike, NaiveDate, Weekday};

use super::{Date, MONTHS, Moment, Offset, SECOND, Time, WEEKDAYS};
use crate::base::error::{Quoted, Result, error, fail};
use crate::base::meter::Meter;
use crate::semantics::text::{decimal_value, is_space};

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Literal(char),
    Space,
    Field(char),
}

/// The ways to write a numeric field, in the order tried. Each is a pair of bounds for each character, and `##` is
/// a digit of any script.
fn shapes(letter: char) -> &'static [&'static [u8]] {
    match letter {
        'd' => &[b"3301", b"12##", b"0019", b"19", b"  19"],
        'f' => &[b"090909090909", b"0909090909", b"09090909", b"090909", b"0909", b"09"],
        'H' => &[b"2203", b"01##", b"##"],
        'I' => &[b"1102", b"0019", b"19", b"  19"],
        'j' => &[b"336606", b"3305##", b"12####", b"0019##", b"000019", b"19##", b"0019", b"19"],
        'm' => &[b"1102", b"0019", b"19"],
        'M' => &[b"05##", b"##"],
        'S' => &[b"6601", b"05##", b"##"],
        'U' | 'W' => &[b"5503", b"04##", b"##"],
        'u' => &[b"17"],
        'V' => &[b"5503", b"0019", b"14##", b"##"],
        'w' => &[b"06"],
        'y' => &[b"####"],
        'Y' | 'G' => &[b"########"],
        _ => &[],
    }
}

fn words(letter: char) -> &'static [&'static str] {
    match letter {
        'a' | 'A' => &WEEKDAYS,
        'b' | 'B' => &MONTHS,
        'p' => &["AM", "PM"],
        'Z' => &["UTC", "GMT"],
        _ => &[],
    }
}

fn parse_layout(layout: &str, pieces: &mut Vec<Piece>, meter: &mut Meter) -> Result<()> {
    let mut chars = layout.chars().peekable();
    while let Some(c) = chars.next() {
        meter.charge(1)?;
        match chars.next_if(|_| c == '%') {
            None if is_space(c) && pieces.last() == Some(&Piece::Space) => {}
            None if is_space(c) => pieces.push(Piece::Space),
            None | Some('%') => pieces.push(Piece::Literal(c)),
            Some('c') => parse_layout("%a %b %d %H:%M:%S %Y", pieces, meter)?,
            Some('x') => parse_layout("%m/%d/%y", pieces, meter)?,
            Some('X') => parse_layout("%H:%M:%S", pieces, meter)?,
            Some(letter) if letter != 'z' && shapes(letter).is_empty() && words(letter).is_empty() => {
                fail!(Value, "{letter:?} is a bad directive in format {}", Quoted(layout))
            }
            // Python finds this out from the regex that it builds.
            Some(letter) if pieces.contains(&Piece::Field(letter)) => fail!(Pattern, "the format has %{letter} twice"),
            Some(letter) => pieces.push(Piece::Field(letter)),
        }
    }
    Ok(())
}

/// What stands for an offset with one of its two colons, which matches and is then refused.
const MIXED_COLONS: i64 = i64::MAX;

/// Each offset that `text` starts with, in microseconds, from the shortest.
fn offsets(text: &str) -> Vec<(i64, &str)> {
    fn two_digits(text: &str, below: i64) -> Option<(i64, &str)> {
        let mut chars = text.chars();
        let value = i64::from(decimal_value(chars.next()?)? * 10 + decimal_value(chars.next()?)?);
        (value < below).then_some((value, chars.as_str()))
    }
    fn sixtieths(text: &str) -> Option<(i64, &str)> {
        two_digits(text.strip_prefix(':').unwrap_or(text), 60)
    }
    let mut found = Vec::from_iter(text.strip_prefix('Z').map(|rest| (0, rest)));
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let Some((hours, after_hours)) = text.strip_prefix(['+', '-']).and_then(|rest| two_digits(rest, 100)) else {
        return found;
    };
    let Some((minutes, after_minutes)) = sixtieths(after_hours) else { return found };
    let mut micros = (hours * 60 + minutes) * 60 * SECOND;
    found.push((sign * micros, after_minutes));
    let Some((seconds, rest)) = sixtieths(after_minutes) else { return found };
    let is_mixed = after_hours.starts_with(':') != after_minutes.starts_with(':');
    let signed = |micros: i64| if is_mixed { MIXED_COLONS } else { sign * micros };
    micros += seconds * SECOND;
    found.push((signed(micros), rest));
    let fraction = rest.strip_prefix('.').unwrap_or_default();
    for (at, digit) in fraction.bytes().take(6).take_while(u8::is_ascii_digit).enumerate() {
        micros += i64::from(digit - b'0') * 10_i64.pow(5 - at as u32);
        found.push((signed(micros), &fraction[at + 1..]));
    }
    found
}

/// Each value that the start of `text` can be read as, with the text after it.
fn readings(letter: char, text: &str) -> impl Iterator<Item = (i64, &str)> {
    let numbers = shapes(letter).iter().filter_map(move |shape| {
        let (mut chars, mut value) = (text.chars(), 0);
        for &[low, high] in shape.as_chunks().0 {
            let c = chars.next()?;
            let fits = if low == b'#' { decimal_value(c).is_some() } else { (low.into()..=high.into()).contains(&c) };
            value = fits.then(|| value * 10 + i64::from(decimal_value(c).unwrap_or(0)))?;
        }
        Some((if letter == 'f' { value * 10_i64.pow(6 - shape.len() as u32 / 2) } else { value }, chars.as_str()))
    });
    let offsets = if letter == 'z' { offsets(text) } else { Vec::new() };
    numbers.chain(offsets.into_iter().rev()).chain(words(letter).iter().zip(0..).filter_map(move |(word, number)| {
        let word = if matches!(letter, 'a' | 'b') { &word[..3] } else { word };
        let (start, rest) = text.split_at_checked(word.len())?;
        start.eq_ignore_ascii_case(word).then_some((number, rest))
    }))
}

/// Matches the start of `text`, and gives what is left. It recurses once per field, and no field repeats.
fn read<'a>(
    pieces: &[Piece],
    mut text: &'a str,
    found: &mut Vec<(char, i64)>,
    meter: &mut Meter,
) -> Result<Option<&'a str>> {
    for (at, &piece) in pieces.iter().enumerate() {
        meter.charge(2)?;
        let rest = match piece {
            Piece::Literal(c) => text.strip_prefix(|next: char| next == c || next.to_lowercase().eq(c.to_lowercase())),
            Piece::Space => Some(text.trim_start_matches(is_space)).filter(|rest| rest.len() < text.len()),
            Piece::Field(letter) => {
                for (value, rest) in readings(letter, text) {
                    found.push((letter, value));
                    if let Some(left) = read(&pieces[at + 1..], rest, found, meter)? {
                        return Ok(Some(left));
                    }
                    found.pop();
                }
                None
            }
        };
        let Some(rest) = rest else { return Ok(None) };
        meter.charge_scan(text.len() - rest.len())?;
        text = rest;
    }
    Ok(Some(text))
}

pub(crate) fn strptime(text: &str, layout: &str, meter: &mut Meter) -> Result<Moment> {
    meter.charge(32 + layout.len())?;
    meter.borrow(layout.len().saturating_mul(size_of::<Piece>()))?;
    let (mut pieces, mut found) = (Vec::with_capacity(16), Vec::with_capacity(8));
    parse_layout(layout, &mut pieces, meter)?;
    match read(&pieces, text, &mut found, meter)? {
        Some("") => assemble(&found),
        Some(left) => fail!(Value, "unconverted data remains: {}", Quoted(left)),
        None => fail!(Value, "time data {} does not match format {}", Quoted(text), Quoted(layout)),
    }
}

/// Where two directives give one field, the later wins.
fn assemble(found: &[(char, i64)]) -> Result<Moment> {
    let (mut month, mut day, mut time) = (1, 1, [0; 5]);
    let (mut year, mut iso_year, mut iso_week, mut weekday, mut week, mut day_of_year) =
        (None, None, None, None, None, None);
    let mut offset = None;
    for &(letter, value) in found {
        match letter {
            'z' if value == MIXED_COLONS => fail!(Value, "an offset has both of its colons, or neither"),
            'z' => offset = Some(Offset::new(value)?),
            'y' => year = Some(value + if value <= 68 { 2000 } else { 1900 }),
            'Y' => year = Some(value),
            'G' => iso_year = Some(value),
            'm' => month = value,
            'b' | 'B' => month = value + 1,
            'd' => day = value,
            'H' => time[0] = value,
            'I' => time[0] = value % 12 + if found.contains(&('p', 1)) { 12 } else { 0 },
            'M' => time[1] = value,
            'S' => time[2] = value,
            'f' => time[3] = value,
            'a' | 'A' => weekday = Some(value),
            'w' | 'u' => weekday = Some((value + 6) % 7),
            'j' => day_of_year = Some(value),
            'U' | 'W' => week = Some((value, i64::from(letter == 'U'))),
            'V' => iso_week = Some(value),
            _ => {}
        }
    }
    let iso_is_whole = iso_year.is_some() && iso_week.is_some() && weekday.is_some() && day_of_year.is_none();
    if (iso_year.is_some() || iso_week.is_some()) && !iso_is_whole {
        fail!(Value, "%G and %V must be used together, with a weekday, and without %j");
    }
    let needs_leap_year = year.is_none() && (month, day) == (2, 29);
    let year = year.unwrap_or(if needs_leap_year { 1904 } else { 1900 });
    let out_of_range = || error!(Value, "the date is out of range");
    let after_new_year = |days| Date::new(year, 1, 1)?.plus_days(days).map_err(|_| out_of_range());
    let mut date = match (day_of_year, weekday, week, iso_year.zip(iso_week)) {
        (Some(day_of_year), ..) => after_new_year(day_of_year - 1)?,
        (_, Some(weekday), Some((week, from_sunday)), _) => {
            let (first, weekday) = ((Date::new(year, 1, 1)?.weekday() + from_sunday) % 7, (weekday + from_sunday) % 7);
            after_new_year(if week == 0 { weekday - first } else { (7 - first) % 7 + 7 * (week - 1) + weekday })?
        }
        (_, Some(weekday), _, Some((year, week))) => {
            let weekday = Weekday::try_from(weekday as u8).unwrap_or(Weekday::Mon);
            Date::from_calendar(
                NaiveDate::from_isoywd_opt(year as i32, week as u32, weekday).ok_or_else(out_of_range)?,
            )?
        }
        _ => Date::new(year, month, day)?,
    };
    if needs_leap_year {
        date = Date::new(1900, date.calendar().month().into(), date.calendar().day().into())?;
    }
    Ok(Moment { local: date.at(Time::new(time)?), offset })
}
