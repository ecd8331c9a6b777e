//! Where a request gets the time from.

use std::str::FromStr;

use chrono::{FixedOffset, Local, TimeZone};

use super::{Date, DateTime, Moment, Offset, SECOND};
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

    /// The zone's offset at a Unix time.
    fn offset_at(self, seconds: i64) -> i32 {
        let utc = chrono::DateTime::from_timestamp(seconds, 0).unwrap_or_default().naive_utc();
        self.0.map_or_else(|| Local.offset_from_utc_datetime(&utc), |now| *now.offset()).local_minus_utc()
    }

    /// A moment that has no offset is taken to be local. One that the zone skips or repeats has the offset from before
    /// the change, unless it is folded.
    pub(crate) fn placed(self, moment: Moment) -> Moment {
        const REACH: i64 = 86_400;
        if moment.offset.is_some() {
            return moment;
        }
        let local = whole_seconds(moment);
        let before = self.offset_at(local - REACH);
        let after = self.offset_at(local + REACH);
        let [preferred, other] = if moment.local.time().is_folded() { [after, before] } else { [before, after] };
        let holds = |offset: i32| self.offset_at(local - i64::from(offset)) == offset;
        let offset = if preferred == other || holds(preferred) || !holds(other) { preferred } else { other };
        Moment { offset: Some(Offset::of_seconds(offset)), ..moment }
    }

    /// The Unix time of a moment, without its fraction.
    pub(crate) fn timestamp(self, moment: Moment) -> i64 {
        whole_seconds(self.placed(moment))
    }

    /// The zone's offset at a moment.
    pub(crate) fn offset_of(self, moment: Moment) -> Offset {
        Offset::of_seconds(self.offset_at(self.timestamp(moment)))
    }

    /// `datetime.now()`, which is folded where it would otherwise mean an hour ago.
    pub(crate) fn local(self, now: Now) -> DateTime {
        if self.placed(now.local.into()).instant() == now.utc.micros() { now.local } else { now.local.folded() }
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

fn whole_seconds(moment: Moment) -> i64 {
    moment.since_epoch().micros().div_euclid(SECOND.into()) as i64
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
