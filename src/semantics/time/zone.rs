//! Offsets from UTC, and the moments that have one. Zones with names and rules are outside the language.

use super::{DAY, Date, DateTime, Delta, SECOND, Time};
use crate::base::error::{Result, fail};

/// Python's `datetime.timezone`: how many microseconds a clock is ahead of UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Offset(i64);

/// What a clock and a calendar show, and their offset if that is known. A time of day alone is on [`Date::DEFAULT`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub local: DateTime,
    pub offset: Option<Offset>,
}

impl Offset {
    pub const UTC: Self = Self(0);

    pub fn new(micros: impl TryInto<i64>) -> Result<Self> {
        match micros.try_into() {
            Ok(micros) if micros.unsigned_abs() < DAY as u64 => Ok(Self(micros)),
            _ => fail!(Value, "an offset from UTC must be less than 24 hours"),
        }
    }

    pub(super) fn of_seconds(seconds: i32) -> Self {
        Self(i64::from(seconds) * SECOND)
    }

    pub fn micros(self) -> i64 {
        self.0
    }

    /// Such as `+02:00`, with seconds only if it has any.
    pub fn text(self, separator: &str) -> String {
        let [hour, minute, second, micro] = Time(self.0.abs() * 2).fields();
        let start = format!("{}{hour:02}{separator}{minute:02}", if self.0 < 0 { '-' } else { '+' });
        match (second, micro) {
            (0, 0) => start,
            (_, 0) => format!("{start}{separator}{second:02}"),
            _ => format!("{start}{separator}{second:02}.{micro:06}"),
        }
    }

    /// `str(zone)`.
    pub fn name(self) -> String {
        if self == Self::UTC { "UTC".into() } else { format!("UTC{}", self.text(":")) }
    }

    pub fn repr(self) -> String {
        match self {
            Self::UTC => "datetime.timezone.utc".into(),
            _ => format!("datetime.timezone(datetime.timedelta({}))", Delta(self.0.into()).arguments()),
        }
    }
}

impl From<DateTime> for Moment {
    fn from(local: DateTime) -> Self {
        Self { local, offset: None }
    }
}

impl Moment {
    pub fn of_time(time: Time, offset: Option<Offset>) -> Self {
        Self { local: Date::DEFAULT.at(time), offset }
    }

    /// What moments with offsets are compared by.
    pub fn instant(self) -> i64 {
        self.local.micros() - self.offset.map_or(0, Offset::micros)
    }

    /// The same instant on another clock.
    pub fn at_offset(self, offset: Offset) -> Result<Self> {
        let utc = self.local.plus_micros((self.instant() - self.local.micros()).into())?;
        Ok(Self { local: utc.plus_micros(offset.0.into())?, offset: Some(offset) })
    }

    pub fn since_epoch(self) -> Delta {
        Delta((self.instant() - Date::UNIX_EPOCH.at(Time::MIDNIGHT).micros()).into())
    }

    /// The offset as ISO text ends with it, or as `%z` does with an empty separator.
    pub fn suffix(self, separator: &str) -> String {
        self.offset.map(|offset| offset.text(separator)).unwrap_or_default()
    }

    pub fn iso(self, separator: char) -> String {
        format!("{}{}", &*self.local.iso(separator), self.suffix(":"))
    }

    pub fn time_iso(self) -> String {
        format!("{}{}", &*self.local.time().iso(), self.suffix(":"))
    }
}
