//! Dates, times, offsets and the gaps between them, each packed into one integer. `chrono` keeps the calendar.

mod clock;
mod delta;
mod iso;
pub(crate) mod moment;
mod strftime;
mod strptime;
mod zone;

use chrono::{Datelike, NaiveDate, NaiveDateTime, Timelike};
pub use clock::Clock;
pub(crate) use clock::Now;
pub(crate) use delta::Delta;
pub(crate) use strftime::strftime;
pub(crate) use strptime::strptime;
pub(crate) use zone::{Moment, Offset};

use super::short_text::ShortText;
use crate::base::error::{Result, error, fail};

const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;
/// The ordinal of 9999-12-31.
const LAST_DAY: i64 = 3_652_059;

const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
];

/// A day, counted from 0001-01-01 as 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Date(i64);

/// Microseconds since midnight, above one bit for Python's `fold`, which marks the second pass of a repeated hour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Time(i64);

/// A [`Time`] whose microseconds count from day 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DateTime(i64);

impl Date {
    /// The day that a time alone is taken to be on.
    pub const DEFAULT: Self = Self(693_596);
    pub const UNIX_EPOCH: Self = Self(719_163);

    pub fn new(year: i64, month: i64, day: i64) -> Result<Self> {
        if !(1..=9999).contains(&year) {
            fail!(Value, "year {year} is out of range");
        }
        if !(1..=12).contains(&month) {
            fail!(Value, "month must be in 1..12");
        }
        let date = u32::try_from(day).ok().and_then(|day| NaiveDate::from_ymd_opt(year as i32, month as u32, day));
        date.map(|date| Self(date.num_days_from_ce().into()))
            .ok_or_else(|| error!(Value, "day is out of range for month"))
    }

    fn from_calendar(date: NaiveDate) -> Result<Self> {
        Self::new(date.year().into(), date.month().into(), date.day().into())
    }

    pub fn calendar(self) -> NaiveDate {
        NaiveDate::from_num_days_from_ce_opt(self.0 as i32).unwrap_or_default()
    }

    /// Monday is 0.
    pub fn weekday(self) -> i64 {
        (self.0 + 6) % 7
    }

    pub fn plus_days(self, days: i64) -> Result<Self> {
        let day = Some(self.0.saturating_add(days)).filter(|day| (1..=LAST_DAY).contains(day));
        day.map(Self).ok_or_else(|| error!(Overflow, "date value out of range"))
    }

    pub fn at(self, time: Time) -> DateTime {
        DateTime(self.0 * DAY * 2 + time.0)
    }

    pub fn iso(self) -> ShortText {
        let (date, mut text) = (self.calendar(), ShortText::default());
        text.push_digits::<4>(date.year() as u32);
        text.push_str("-");
        text.push_digits::<2>(date.month());
        text.push_str("-");
        text.push_digits::<2>(date.day());
        text
    }

    /// The arguments that would make this date, as `repr` shows them.
    pub fn arguments(self) -> String {
        let date = self.calendar();
        format!("{}, {}, {}", date.year(), date.month(), date.day())
    }
}

impl Time {
    pub const MIDNIGHT: Self = Self(0);

    /// From the hour, minute, second, microsecond and fold.
    pub fn new(fields: [i64; 5]) -> Result<Self> {
        let bounds = [("hour", 24), ("minute", 60), ("second", 60), ("microsecond", SECOND), ("fold", 2)];
        let mut packed = 0;
        for (field, (name, bound)) in fields.into_iter().zip(bounds) {
            if !(0..bound).contains(&field) {
                fail!(Value, "{name} must be in 0..{}", bound - 1);
            }
            packed = packed * bound + field;
        }
        Ok(Self(packed))
    }

    pub fn micros(self) -> i64 {
        self.0 / 2
    }

    /// The hour, minute, second and microsecond.
    pub fn fields(self) -> [i64; 4] {
        let seconds = self.micros() / SECOND;
        [seconds / 3600, seconds / 60 % 60, seconds % 60, self.micros() % SECOND]
    }

    pub fn iso(self) -> ShortText {
        self.iso_with("auto").unwrap_or_default()
    }

    pub fn iso_with(self, timespec: &str) -> Result<ShortText> {
        let [hour, minute, second, micro] = self.fields();
        let mut text = ShortText::default();
        for (field, after) in [(hour, ":"), (minute, ":"), (second, ".")] {
            text.push_digits::<2>(field as u32);
            text.push_str(after);
        }
        text.push_digits::<6>(micro as u32);
        text.truncate(match timespec {
            "hours" => 2,
            "minutes" => 5,
            "seconds" => 8,
            "auto" if micro == 0 => 8,
            "milliseconds" => 12,
            "microseconds" | "auto" => 15,
            _ => fail!(Value, "unknown timespec value"),
        });
        Ok(text)
    }

    pub fn is_folded(self) -> bool {
        self.0 % 2 == 1
    }

    /// The arguments that would make this time, as `repr` shows them. `zone` goes before the fold.
    pub fn arguments(self, zone: &str) -> String {
        let fold = format!("{zone}{}", if self.is_folded() { ", fold=1" } else { "" });
        match self.fields() {
            [hour, minute, 0, 0] => format!("{hour}, {minute}{fold}"),
            [hour, minute, second, 0] => format!("{hour}, {minute}, {second}{fold}"),
            [hour, minute, second, micro] => format!("{hour}, {minute}, {second}, {micro}{fold}"),
        }
    }
}

impl DateTime {
    /// A leap second reads as the end of the second before it.
    fn from_calendar(moment: NaiveDateTime) -> Result<Self> {
        let micro = i64::from(moment.nanosecond() / 1000).min(SECOND - 1);
        let micros = i64::from(moment.num_seconds_from_midnight()) * SECOND + micro;
        Ok(Date::from_calendar(moment.date())?.at(Time(micros * 2)))
    }

    pub fn micros(self) -> i64 {
        self.0 / 2
    }

    /// The same, on the second pass of a repeated hour.
    pub fn folded(self) -> Self {
        Self(self.0 | 1)
    }

    pub fn date(self) -> Date {
        Date(self.micros() / DAY)
    }

    pub fn time(self) -> Time {
        Time(self.0 % (DAY * 2))
    }

    pub fn plus_micros(self, micros: i128) -> Result<Self> {
        let total = i128::from(self.time().micros()) + micros;
        let days = i64::try_from(total.div_euclid(DAY.into())).unwrap_or(i64::MAX);
        Ok(self.date().plus_days(days)?.at(Time(total.rem_euclid(DAY.into()) as i64 * 2)))
    }

    pub fn since(self, earlier: Self) -> Delta {
        Delta((self.micros() - earlier.micros()).into())
    }

    pub fn iso(self, separator: char) -> ShortText {
        self.iso_with(separator, "auto").unwrap_or_default()
    }

    pub fn iso_with(self, separator: char, timespec: &str) -> Result<ShortText> {
        let mut text = self.date().iso();
        text.push_str(separator.encode_utf8(&mut [0; 4]));
        text.push_str(&self.time().iso_with(timespec)?);
        Ok(text)
    }
}
