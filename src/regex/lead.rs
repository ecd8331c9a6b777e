//! The bytes that matching must start with, from some instruction on. A search skips to where it finds them.

use super::alphabet::Alphabet;
use super::class::Class;
use super::ops::Op;
use super::tree::Anchor;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::base::platform::HashSet;

/// How many bytes are looked at, and how many states are followed to find out what those may be.
const LONGEST: usize = 8;
const MOST_STATES: usize = 4096;
/// Bytes that are skipped between two charges.
const STRIDE: usize = 4096;

pub(super) struct Lead {
    /// For each byte, a bit for each offset at which it may stand.
    offsets: [u8; 256],
    len: usize,
    /// An offset that only a few unusual bytes may have, and those, with repeats if there are fewer than three.
    rare: Option<(usize, [u8; 3])>,
    /// Whether matching may also succeed at the end of the text, with no byte at all.
    pub fits_the_end: bool,
}

impl Lead {
    /// `None` if matching from `first` may start with anything.
    pub fn of(ops: &[Op], classes: &[Class], first: usize, meter: &mut Meter) -> Result<Option<Box<Self>>> {
        let mut lead = Self { offsets: [0; 256], len: LONGEST, rare: None, fits_the_end: false };
        let (mut pending, mut seen) = (vec![(first, 0)], HashSet::default());
        while let Some((pc, offset)) = pending.pop() {
            if offset >= lead.len || !seen.insert((pc, offset)) {
                continue;
            }
            if seen.len() > MOST_STATES {
                return Ok(None);
            }
            meter.charge(if let Op::Class(_) | Op::Run { .. } = ops[pc] { 16 } else { 2 })?;
            lead.follow(ops[pc], classes, (pc + 1, offset), &mut pending);
        }
        if lead.len == 0 {
            return Ok(None);
        }
        meter.allocate(size_of::<Self>())?;
        meter.charge(64)?;
        lead.rare = lead.rare_offset();
        Ok(Some(Box::new(lead)))
    }

    /// Notes what one instruction takes at `offset`, and the states that come after it.
    fn follow(&mut self, op: Op, classes: &[Class], (next, offset): (usize, usize), pending: &mut Vec<(usize, usize)>) {
        match op {
            Op::Byte(byte) => {
                self.offsets[usize::from(byte)] |= 1 << offset;
                pending.push((next, offset + 1));
            }
            Op::Class(class) => {
                self.allow(&classes[class as usize], offset);
                pending.push((next, offset + 1));
            }
            Op::Run { class, min, max, .. } => {
                for (count, offset) in (0..=max).zip(offset..LONGEST + 1) {
                    if count >= min {
                        pending.push((next, offset));
                    }
                    if count < max && offset < self.len {
                        self.allow(&classes[class as usize], offset);
                    }
                }
            }
            Op::Split { first, second, .. } => pending.extend([(first as usize, offset), (second as usize, offset)]),
            Op::Jump(target) => pending.push((target as usize, offset)),
            Op::LeaveRound { exit } => pending.extend([(next, offset), (exit as usize, offset)]),
            Op::Anchor(Anchor::End) if offset == 0 => self.fits_the_end = true,
            Op::Anchor(Anchor::EndOrLastNewline | Anchor::LineEnd | Anchor::BeforeAnyBreak) if offset == 0 => {
                // U+2028 and U+2029 start with the last of these.
                b"\n\r\xe2".iter().for_each(|&byte| self.offsets[usize::from(byte)] |= 1);
                (self.fits_the_end, self.len) = (true, 1);
            }
            // What follows these is their body, which must match here too.
            Op::Look { behind: 0, wanted: true, .. } | Op::Atomic { .. } => pending.push((next, offset)),
            Op::Look { end, .. } | Op::LookBack { end, .. } => pending.push((end as usize, offset)),
            Op::Anchor(_) | Op::Save(_) | Op::Forget { .. } | Op::EnterRound | Op::Skip { .. } => {
                pending.push((next, offset));
            }
            _ => self.len = self.len.min(offset),
        }
    }

    /// Beyond ASCII, characters differ in length, so nothing is known of the bytes that follow one.
    fn allow(&mut self, class: &Class, offset: usize) {
        class.for_each_first_byte(|byte| self.offsets[usize::from(byte)] |= 1 << offset);
        if class.is_wide() {
            self.len = self.len.min(offset + 1);
        }
    }

    fn rare_offset(&self) -> Option<(usize, [u8; 3])> {
        let is_usual = |byte: &u8| matches!(byte, b' ' | b'a'..=b'z' | 0xc0..);
        (0..self.len).find_map(|offset| {
            let mut bytes = (0..=u8::MAX).filter(|&byte| self.offsets[usize::from(byte)] >> offset & 1 == 1);
            let first = bytes.next()?;
            let few = [first, bytes.next().unwrap_or(first), bytes.next().unwrap_or(first)];
            (bytes.next().is_none() && (self.len == 1 || !few.iter().any(is_usual))).then_some((offset, few))
        })
    }

    /// The first position, at or after `from`, at which these bytes start.
    #[inline]
    pub fn find(&self, text: &str, mut from: usize, alphabet: Alphabet, meter: &mut Meter) -> Result<Option<usize>> {
        let bytes = text.as_bytes();
        while from + self.len <= bytes.len() {
            let stretch = &bytes[from..bytes.len().min(from + STRIDE + self.len)];
            let places = stretch.len() - self.len + 1;
            let (found, bytes_per_instruction) = match self.rare {
                Some((offset, [a, b, _])) if a == b => (memchr::memchr(a, &stretch[offset..offset + places]), 32),
                Some((offset, [a, b, c])) => (memchr::memchr3(a, b, c, &stretch[offset..offset + places]), 32),
                None => (self.first_in(stretch), 8),
            };
            meter.charge(1 + found.unwrap_or(places) / bytes_per_instruction)?;
            match found.map(|skipped| from + skipped) {
                Some(at) if self.starts(&bytes[at..]) && alphabet.floor(text, at) == at => return Ok(Some(at)),
                Some(at) => from = at + 1,
                None => from += places,
            }
        }
        Ok(self.fits_the_end.then_some(bytes.len()))
    }

    #[inline]
    fn starts(&self, text: &[u8]) -> bool {
        text[..self.len].iter().enumerate().all(|(offset, &byte)| self.offsets[usize::from(byte)] >> offset & 1 == 1)
    }

    /// Bit `n` of the state says that the last `n + 1` bytes fit.
    #[inline]
    fn first_in(&self, text: &[u8]) -> Option<usize> {
        let (mut state, whole) = (0_u32, 1 << (self.len - 1));
        let end = text.iter().position(|&byte| {
            state = (2 * state + 1) & u32::from(self.offsets[usize::from(byte)]);
            state & whole != 0
        });
        end.map(|end| end + 1 - self.len)
    }
}
