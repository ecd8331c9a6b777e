//! The meter that a request pays before it works, and the writer through which text is built.
//!
//! One instruction stands for up to about 20 ns of work.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use crate::base::error::{Error, Result, error};
use crate::base::limits::{Cancel, Limit, Limits};
use crate::base::platform::Instant;

/// Instructions between two readings of the clock. A run shorter than this never reads it.
const SLICE: u64 = 1 << 14;
/// Bytes that are copied, compared or searched with vector instructions for one instruction.
const BULK_BYTES: usize = 32;
/// Bytes that are looked at one by one for one instruction.
const SCAN_BYTES: usize = 4;

/// What a long step is expected to take, and by how much it may be expected to pass the deadline.
const NANOS_PER_INSTRUCTION: u64 = 16;
const GRACE: Duration = Duration::from_millis(40);
/// Bytes or items that a long step goes through between two readings of the clock.
const STRETCH: usize = 1 << 20;

/// What a piece of work was charged, so that it can be charged again when its result comes from a cache.
#[derive(Clone, Copy, Default)]
pub(crate) struct Price {
    instructions: u64,
    peak_bytes: usize,
    /// The memory that its result holds.
    pub kept_bytes: usize,
}

pub(crate) struct Meter<'a> {
    /// Instructions left until the clock is read.
    fuel: u64,
    /// Instructions left beyond `fuel`.
    reserve: u64,
    /// Bytes of memory left.
    room: usize,
    /// The least that `room` has been before a release.
    least_room: usize,
    started: Option<Instant>,
    pub limits: &'a Limits,
    cancel: &'a Option<Cancel>,
}

impl<'a> Meter<'a> {
    #[inline]
    pub fn new(limits: &'a Limits) -> Self {
        Self::cancellable(limits, &None)
    }

    #[inline]
    pub fn cancellable(limits: &'a Limits, cancel: &'a Option<Cancel>) -> Self {
        let fuel = limits.instructions.min(SLICE);
        Self {
            fuel,
            reserve: limits.instructions - fuel,
            room: limits.memory_bytes,
            least_room: usize::MAX,
            started: None,
            limits,
            cancel,
        }
    }

    /// Gives it all of its limits again.
    #[cfg(feature = "arrow")]
    #[inline]
    pub fn restart(&mut self) {
        *self = Self::cancellable(self.limits, self.cancel);
    }

    #[inline]
    pub fn charge(&mut self, instructions: usize) -> Result<()> {
        match self.fuel.checked_sub(instructions as u64) {
            Some(left) => {
                self.fuel = left;
                Ok(())
            }
            None => self.refuel(instructions as u64),
        }
    }

    /// Pays a price that says nothing of how long the work will take.
    pub fn charge_unhurried(&mut self, instructions: u64) -> Result<()> {
        let Some(left) = (self.fuel + self.reserve).checked_sub(instructions) else {
            let (limit, raise) = (self.limits.instructions, self.limits.how_to_raise(Limit::Instructions));
            return Err(error!(Limit, "the limit of {limit} instructions was reached; {raise}"));
        };
        self.fuel = left.min(SLICE);
        self.reserve = left - self.fuel;
        Ok(())
    }

    /// Brings the next reading of the clock nearer, for work that took time and is not charged.
    pub fn pass_time(&mut self, instructions: u64) {
        let passed = instructions.min(self.fuel);
        self.fuel -= passed;
        self.reserve += passed;
    }

    #[cold]
    fn refuel(&mut self, instructions: u64) -> Result<()> {
        self.charge_unhurried(instructions)?;
        // Not every step can be interrupted, so one that is too long for the time left is not begun.
        self.check_time_in(
            Duration::from_nanos(instructions.saturating_mul(NANOS_PER_INSTRUCTION)).saturating_sub(GRACE),
        )
    }

    #[inline]
    pub fn check_cancel(&self) -> Result<()> {
        self.end_if(Cancel::is_cancelled)
    }

    #[inline]
    fn end_if(&self, test: fn(&Cancel) -> bool) -> Result<()> {
        if self.cancel.as_ref().is_some_and(test) { Err(cancelled()) } else { Ok(()) }
    }

    pub fn time_left(&self) -> Duration {
        self.limits.timeout.saturating_sub(self.started.map_or(Duration::ZERO, |started| started.elapsed()))
    }

    /// Does what a process does only once, and does not count its time against this run.
    pub fn off_the_clock<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (before, outcome) = (Instant::now(), work());
        self.started = self.started.map(|started| started + before.elapsed());
        outcome
    }

    /// Fails if the time is up or the run was cancelled. The first call starts the clock.
    pub fn check_time(&mut self) -> Result<()> {
        self.check_time_in(Duration::ZERO)
    }

    fn check_time_in(&mut self, ahead: Duration) -> Result<()> {
        self.end_if(Cancel::is_due)?;
        let now = Instant::now();
        if now - *self.started.get_or_insert(now) + ahead < self.limits.timeout {
            return Ok(());
        }
        let (limit, raise) = (self.limits.timeout.as_millis(), self.limits.how_to_raise(Limit::Timeout));
        Err(error!(Timeout, "the time limit of {limit} ms was reached; {raise}"))
    }

    /// Does a long step that has been paid for in stretches of `0..len`, with a look at the clock between them.
    #[inline]
    pub fn in_stretches(&mut self, len: usize, mut step: impl FnMut(Range<usize>)) -> Result<()> {
        let mut start = 0;
        while start < len {
            if start > 0 {
                self.check_time()?;
            }
            step(start..len.min(start + STRETCH));
            start += STRETCH;
        }
        Ok(())
    }

    /// Pays for copying, comparing, hashing or searching `bytes`.
    #[inline]
    pub fn charge_bulk(&mut self, bytes: usize) -> Result<()> {
        self.charge(bytes / BULK_BYTES)
    }

    /// Pays for going through `bytes` one at a time.
    #[inline]
    pub fn charge_scan(&mut self, bytes: usize) -> Result<()> {
        self.charge(bytes / SCAN_BYTES)
    }

    /// Pays for holding `bytes`, and for filling them.
    #[inline(always)]
    pub fn allocate(&mut self, bytes: usize) -> Result<()> {
        match self.room.checked_sub(bytes) {
            Some(left) => {
                self.charge_bulk(bytes)?;
                self.room = left;
                Ok(())
            }
            None => Err(self.out_of_memory()),
        }
    }

    /// As `allocate`, but it only says whether it could. It cannot if the clock is due to be read.
    #[inline(always)]
    pub fn try_allocate(&mut self, bytes: usize) -> bool {
        let Some(room) = self.room.checked_sub(bytes) else { return false };
        let Some(fuel) = self.fuel.checked_sub((bytes / BULK_BYTES) as u64) else { return false };
        self.room = room;
        self.fuel = fuel;
        true
    }

    /// Pays for `count` more items of a `Vec<T>`.
    #[inline]
    pub fn allocate_items<T>(&mut self, count: usize) -> Result<()> {
        self.allocate(count.saturating_mul(size_of::<T>()))
    }

    /// Pays for `bytes` that are freed before anything else is allocated.
    #[inline]
    pub fn borrow(&mut self, bytes: usize) -> Result<()> {
        self.allocate(bytes)?;
        self.release(bytes);
        Ok(())
    }

    /// Pays for holding `bytes` that are filled already.
    #[inline]
    pub fn hold(&mut self, bytes: usize) -> Result<()> {
        self.room = self.room.checked_sub(bytes).ok_or_else(|| self.out_of_memory())?;
        Ok(())
    }

    /// As `hold`, but it only says whether it could.
    #[inline(always)]
    pub fn try_hold(&mut self, bytes: usize) -> bool {
        self.room.checked_sub(bytes).map(|room| self.room = room).is_some()
    }

    #[inline]
    pub fn release(&mut self, bytes: usize) {
        self.least_room = self.least_room.min(self.room);
        self.room += bytes;
    }

    /// Runs `work`, and takes back whatever memory it was charged: it must have freed that.
    #[inline]
    pub fn temporarily<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let room = self.room;
        let outcome = work(self);
        self.release(room - self.room);
        outcome
    }

    /// Runs `work`, and notes what it was charged.
    #[inline]
    pub fn measure<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Price)> {
        let (used, room, least_room) = (self.instructions_used(), self.room, self.least_room);
        self.least_room = usize::MAX;
        let outcome = work(self);
        let peak_bytes = room - self.room.min(self.least_room);
        self.least_room = self.least_room.min(least_room);
        Ok((
            outcome?,
            Price { instructions: self.instructions_used() - used, peak_bytes, kept_bytes: room - self.room },
        ))
    }

    /// Pays for work that need not be done again. If that is past a limit, it pays nothing: doing the work then fails
    /// just as it would on a fresh engine.
    #[inline]
    pub fn try_pay(&mut self, price: Price) -> bool {
        if price.instructions > self.fuel + self.reserve || price.peak_bytes > self.room {
            return false;
        }
        // No time passes, so the next reading of the clock comes no nearer.
        let from_reserve = price.instructions.min(self.reserve);
        self.reserve -= from_reserve;
        self.fuel -= price.instructions - from_reserve;
        self.least_room = self.least_room.min(self.room - price.peak_bytes);
        self.room -= price.kept_bytes;
        true
    }

    #[cold]
    fn out_of_memory(&self) -> Error {
        let (limit, raise) = (self.limits.memory_bytes, self.limits.how_to_raise(Limit::MemoryBytes));
        error!(Limit, "the memory limit of {limit} bytes was reached; {raise}")
    }

    pub fn instructions_used(&self) -> u64 {
        self.limits.instructions - self.fuel - self.reserve
    }

    #[inline]
    pub fn memory_used(&self) -> usize {
        self.limits.memory_bytes - self.room
    }

    pub fn peak_memory(&self) -> usize {
        self.limits.memory_bytes - self.room.min(self.least_room)
    }

    pub fn memory_left(&self) -> usize {
        self.room
    }
}

#[cold]
pub(crate) fn cancelled() -> Error {
    error!(Cancelled, "the host cancelled the run")
}

/// A stretch of `text`, with both ends moved back to where a character starts.
pub(crate) fn whole_characters(text: &str, stretch: Range<usize>) -> Range<usize> {
    text.floor_char_boundary(stretch.start)..text.floor_char_boundary(stretch.end)
}

/// Appends to a string, paying for each piece first.
pub(crate) struct Writer<'w, 'a> {
    text: &'w mut String,
    pub meter: &'w mut Meter<'a>,
}

impl<'w, 'a> Writer<'w, 'a> {
    #[inline]
    pub fn new(text: &'w mut String, meter: &'w mut Meter<'a>) -> Self {
        Self { text, meter }
    }

    #[inline(always)]
    pub fn push_str(&mut self, piece: &str) -> Result<()> {
        #[cold]
        fn push_long(text: &mut String, meter: &mut Meter, piece: &str) -> Result<()> {
            meter.allocate(piece.len())?;
            text.reserve(piece.len());
            meter.in_stretches(piece.len(), |stretch| text.push_str(&piece[whole_characters(piece, stretch)]))
        }
        if !self.meter.try_allocate(piece.len()) {
            return push_long(self.text, self.meter, piece);
        }
        self.text.push_str(piece);
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, c: char) -> Result<()> {
        self.meter.charge(1)?;
        self.meter.hold(c.len_utf8())?;
        self.text.push(c);
        Ok(())
    }

    /// Appends `piece`, and then changes it where it is.
    #[inline]
    pub fn push_changed(&mut self, piece: &str, change: impl FnOnce(&mut str)) -> Result<()> {
        let start = self.text.len();
        self.push_str(piece).map(|()| change(&mut self.text[start..]))
    }

    /// For a piece that is often empty, or a byte or two.
    #[inline(always)]
    pub fn push_if_any(&mut self, piece: &str) -> Result<()> {
        match *piece.as_bytes() {
            [] => Ok(()),
            // Copying a piece of unknown length takes a call.
            [byte @ ..0x80] => self.meter.hold(1).map(|()| self.text.push(byte.into())),
            [_, _] => self.push_str(&piece[..2]),
            _ => self.push_str(piece),
        }
    }

    /// Appends a short `piece` between single quotes.
    #[inline(always)]
    pub fn push_quoted(&mut self, piece: &str) -> Result<()> {
        // Unlike a character, a text of known length is appended without a call.
        const QUOTE: &str = "'";
        self.meter.allocate(piece.len() + 2)?;
        self.text.push_str(QUOTE);
        self.text.push_str(piece);
        self.text.push_str(QUOTE);
        Ok(())
    }

    /// Changes all from `start` on, where it is.
    #[inline]
    pub fn change_from(&mut self, start: usize, change: impl FnOnce(&mut str)) {
        change(&mut self.text[start..]);
    }

    #[inline(always)]
    pub fn repeat(&mut self, c: char, count: usize) -> Result<()> {
        if count == 0 { Ok(()) } else { self.repeat_some(c, count) }
    }

    #[inline(never)]
    fn repeat_some(&mut self, c: char, count: usize) -> Result<()> {
        self.meter.allocate(count.saturating_mul(c.len_utf8()))?;
        self.meter.charge_scan(count)?;
        self.text.reserve(count * c.len_utf8());
        self.meter.in_stretches(count, |stretch| stretch.for_each(|_| self.text.push(c)))
    }

    /// Makes `write!` work, for pieces of a small fixed size.
    pub fn write_fmt(&mut self, piece: fmt::Arguments<'_>) -> Result<()> {
        self.meter.charge(8)?;
        self.push_str(&piece.to_string())
    }
}
