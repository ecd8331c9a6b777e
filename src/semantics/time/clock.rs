//! Where a request gets the time from.

use std::str::FromStr;

use chrono::{FixedOffset, Local, TimeZone};

use super::{Date, DateTime, SECOND, Time};
use crate::base::error::{Error, Quoted, Result, error, fail};

/// The clock that code and macros see. A request reads it once, so all of the request sees one instant.
///
/// ```
/// use hognose::{Engine, Variables};
///
/// let engine = Engine::builder().clock("2025-03-09T22:05:07+08:00".parse()?).build();
/// assert_eq!(engine.render("{{time}} {{time_UTC}}", &Variables::new())?, "22:05:07 14:05:07");
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock(Option<chrono::DateTime<FixedOffset>>);

/// One instant, in the local zone and in UTC.
#[derive(Clone, Copy)]
pub(crate) struct Now {
    pub local: DateTime,
    pub utc: DateTime,
}

impl Clock {
    /// The system's clock and zone. This is the default.
    pub const fn system() -> Self {
        Self(None)
    }

    pub(crate) fn read(self) -> Result<Now> {
        let now = self.0.unwrap_or_else(|| Local::now().fixed_offset());
        Ok(Now { local: DateTime::from_calendar(now.naive_local())?, utc: DateTime::from_calendar(now.naive_utc())? })
    }

    /// The Unix time of a local one. One that the zone skips or repeats has the offset from before the change.
    pub(super) fn timestamp(self, moment: DateTime) -> i64 {
        let local = (moment.micros() - Date::UNIX_EPOCH.at(Time::MIDNIGHT).micros()).div_euclid(SECOND);
        let naive = |seconds| chrono::DateTime::from_timestamp(seconds, 0).unwrap_or_default().naive_utc();
        let offset = match self.0 {
            Some(now) => *now.offset(),
            None => Local
                .offset_from_local_datetime(&naive(local))
                .earliest()
                .unwrap_or_else(|| Local.offset_from_utc_datetime(&naive(local - 86_400))),
        };
        local - i64::from(offset.local_minus_utc())
    }

    /// The local date at a Unix time.
    pub(crate) fn date_at(self, seconds: f64) -> Result<Date> {
        // Past these, the C library that Python asks gives up in its own ways.
        const LARGEST_TIME_T: f64 = i64::MAX as f64;
        const LARGEST_YEAR: f64 = 6.7768e16;
        if seconds.is_nan() {
            fail!(Value, "invalid value NaN (not a number)");
        } else if !(-LARGEST_TIME_T..LARGEST_TIME_T).contains(&seconds) {
            fail!(Overflow, "timestamp out of range");
        } else if seconds.abs() > LARGEST_YEAR {
            fail!(Os, "timestamp out of range");
        }
        let Some(utc) = chrono::DateTime::from_timestamp(seconds.floor() as i64, 0) else {
            fail!(Value, "year is out of range")
        };
        Date::from_calendar(utc.date_naive())?;
        let local = match self.0 {
            Some(now) => utc.with_timezone(&now.timezone()).date_naive(),
            None => utc.with_timezone(&Local).date_naive(),
        };
        Date::from_calendar(local).map_err(|_| error!(Overflow, "date value out of range"))
    }
}

/// A clock stopped at an RFC 3339 instant, whose offset is the local zone.
impl FromStr for Clock {
    type Err = Error;

    fn from_str(instant: &str) -> Result<Self> {
        let clock = chrono::DateTime::parse_from_rfc3339(instant).ok().map(|now| Self(Some(now)));
        clock.filter(|clock| clock.read().is_ok()).ok_or_else(|| {
            let found = Quoted(instant);
            error!(Request, "'now' must be an RFC 3339 instant such as 2025-03-09T14:05:07+08:00, not {found}")
        })
    }
}
