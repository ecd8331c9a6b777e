//! The backtracker: an explicit stack, a charge for every step, and a memory of failed states.
//!
//! The memory is set up only once a search has done more work than a few passes over the text. From then on no
//! state is tried twice, which makes a pattern without lookaround, atomic parts or backreferences linear.

use std::ops::Range;

use super::Pattern;
use super::assertions::{Recall, is_at, repeat_of};
use super::class::Class;
use super::lead::Lead;
use super::ops::{NO_ROW, Op};
use super::program::{Program, Start};
use super::sieve::Sieve;
use super::tree::UNBOUNDED;
use crate::base::error::Result;
use crate::base::meter::Meter;

/// The slot of a group that took no part in the match.
pub(crate) const UNSET: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct State {
    pc: u32,
    at: u32,
    /// How many of the enclosing rounds have matched nothing yet.
    empty_rounds: u8,
}

#[derive(Clone, Copy)]
enum Frame {
    Retry(State),
    /// A run that now ends at `end`, and can give characters back until it ends at the state's position.
    Retreat {
        shortest: State,
        end: u32,
    },
    Restore {
        slot: u32,
        value: u32,
    },
}

/// The successive matches of one pattern in one text. Its buffers are reused from one use to the next.
#[derive(Default)]
pub(crate) struct Matcher {
    /// The start and end of each group of the last match, in bytes.
    pub slots: Vec<u32>,
    stack: Vec<Frame>,
    paid_frames: usize,
    /// A bit for each row at each position. Empty until it is worth having.
    failed: Vec<u64>,
    /// The instruction count at which it becomes worth having.
    remember_from: u64,
    sieve: Option<Box<Sieve>>,
    /// Where the next search starts, and whether an empty match there is ruled out.
    from: usize,
    must_advance: bool,
    memory: usize,
}

impl Matcher {
    #[inline]
    pub fn begin(&mut self, pattern: &Pattern, text: &str, meter: &Meter) {
        self.slots.resize(pattern.groups * 2, UNSET);
        (self.from, self.must_advance, self.paid_frames) = (0, false, 16);
        let patience = 256 + text.len().saturating_mul(4 + pattern.program.rows / 64);
        self.remember_from = meter.instructions_used().saturating_add(patience as u64);
    }

    /// The next search starts here, though it may look behind.
    pub(super) fn skip_to(&mut self, from: usize) {
        self.from = from;
    }

    /// Frees what the searches were charged for.
    #[inline]
    pub fn finish(&mut self, meter: &mut Meter) {
        if self.memory > 0 {
            meter.release(self.memory);
            *self = Self::default();
        }
    }

    fn allocate(&mut self, bytes: usize, meter: &mut Meter) -> Result<()> {
        meter.allocate(bytes)?;
        self.memory += bytes;
        Ok(())
    }

    #[inline]
    pub fn group(&self, group: usize) -> Option<Range<usize>> {
        let (start, end) = (self.slots[group * 2], self.slots[group * 2 + 1]);
        (start <= end && end != UNSET).then_some(start as usize..end as usize)
    }

    /// Looks for the next match, which if `anchored` must start where the search does.
    pub fn find(&mut self, pattern: &Pattern, text: &str, anchored: bool, meter: &mut Meter) -> Result<bool> {
        let program = &pattern.program;
        meter.charge(1 + self.slots.len() / 16)?;
        self.slots.fill(UNSET);
        self.stack.clear();
        let (mut start, mut misses) = (self.from, 0_usize);
        if start > text.len() {
            return Ok(false);
        }
        loop {
            if !anchored {
                let Some(next) = next_start(program, text, start, meter)? else { return Ok(false) };
                start = next;
            }
            if let Some(end) = self.run(program, text, (0, start), true, meter)? {
                (self.slots[0], self.slots[1]) = (start as u32, end as u32);
                // After an empty match, Python looks for a longer one at the same place, and JavaScript moves on.
                (self.from, self.must_advance) = match program.is_javascript && start == end {
                    true => (program.alphabet.after(text, end), false),
                    false => (end, start == end),
                };
                return self.forget_position(program, end, meter).map(|()| true);
            }
            if anchored || start == text.len() {
                return Ok(false);
            }
            start = program.alphabet.after(text, start);
            misses += 1;
            if misses == Sieve::AFTER_MISSES && !self.may_match(pattern, text, start, meter)? {
                return Ok(false);
            }
        }
    }

    #[cold]
    fn may_match(&mut self, pattern: &Pattern, text: &str, from: usize, meter: &mut Meter) -> Result<bool> {
        let Some(outline) = pattern.sieve.as_ref().filter(|_| text.len() - from >= Sieve::LEAST_TEXT) else {
            return Ok(true);
        };
        if self.sieve.is_none() && Sieve::BYTES <= meter.memory_left() {
            self.allocate(Sieve::BYTES, meter)?;
            self.sieve = Sieve::new(outline).map(Box::new);
        }
        self.sieve.as_mut().map_or(Ok(true), |sieve| sieve.may_match(&text.as_bytes()[from..], meter))
    }

    /// Marks past the end of a match are real failures and stay, but those at its end may be on the path that won.
    #[inline]
    fn forget_position(&mut self, program: &Program, at: usize, meter: &mut Meter) -> Result<()> {
        if !self.failed.is_empty() {
            meter.charge(program.rows / 8)?;
            (at * program.rows..(at + 1) * program.rows).for_each(|bit| self.failed[bit / 64] &= !(1 << (bit % 64)));
        }
        Ok(())
    }

    #[cold]
    fn start_remembering(&mut self, program: &Program, text: &str, meter: &mut Meter) -> Result<()> {
        self.remember_from = u64::MAX;
        let Some(states) = program.rows.checked_mul(text.len() + 1) else { return Ok(()) };
        let words = states.div_ceil(64);
        // Without room for it, the search may still finish, and otherwise the budget ends it.
        if words <= meter.memory_left() / 8 {
            self.allocate(words * 8, meter)?;
            self.failed = vec![0; words];
        }
        Ok(())
    }

    /// Marks a state, and says whether it was marked already. A state never leads back to itself, so it then failed.
    #[inline(always)]
    fn revisits(&mut self, program: &Program, row: u32, empty_rounds: u8, at: usize) -> bool {
        if self.failed.is_empty() || row == NO_ROW {
            return false;
        }
        let bit = at * program.rows + row as usize + usize::from(empty_rounds);
        let (word, mask) = (&mut self.failed[bit / 64], 1 << (bit % 64));
        std::mem::replace(word, *word | mask) & mask != 0
    }

    #[inline(always)]
    fn push(&mut self, frame: Frame, meter: &mut Meter) -> Result<()> {
        if self.stack.len() == self.paid_frames {
            self.grow_stack(meter)?;
        }
        self.stack.push(frame);
        Ok(())
    }

    /// The allocator's own copy of a huge stack could not be interrupted.
    #[cold]
    fn grow_stack(&mut self, meter: &mut Meter) -> Result<()> {
        self.allocate(self.paid_frames * size_of::<Frame>(), meter)?;
        self.paid_frames *= 2;
        let mut larger = Vec::with_capacity(self.paid_frames);
        meter.in_stretches(self.stack.len(), |stretch| larger.extend_from_slice(&self.stack[stretch]))?;
        self.stack = larger;
        Ok(())
    }

    /// Matches from one instruction and position, and gives the end. On failure, the slots are as they were.
    /// It recurses only into lookarounds and atomic groups.
    fn run(
        &mut self,
        program: &Program,
        text: &str,
        from: (usize, usize),
        whole: bool,
        meter: &mut Meter,
    ) -> Result<Option<usize>> {
        let (base, (mut pc, mut at), mut empty_rounds) = (self.stack.len(), from, 0);
        loop {
            meter.charge(1)?;
            let op = &program.ops[pc];
            pc += 1;
            let before = at;
            let reached = match *op {
                Op::Byte(byte) => (text.as_bytes().get(at) == Some(&byte)).then_some(at + 1),
                Op::Class(class) => program.classes[class as usize].step(text, at),
                Op::ByteBefore(byte) => at.checked_sub(1).filter(|&start| text.as_bytes()[start] == byte),
                Op::ClassBefore(class) => {
                    let start = program.alphabet.before(text, at);
                    start.filter(|&start| program.classes[class as usize].step(text, start).is_some())
                }
                // Skipping would pass over states without marking them.
                Op::Skip { class, lead } => match &program.leads[lead as usize] {
                    Some(lead) if self.failed.is_empty() => skip(program, class, lead, text, at, meter)?,
                    _ => continue,
                },
                Op::Run { class, min, max, row, retreats } => 'run: {
                    let class = &program.classes[class as usize];
                    let (shortest, taken) = take_run(class, text, at, min, meter, |_| true)?;
                    let empty_rounds = if min == 0 { empty_rounds } else { 0 };
                    if taken < min || self.revisits(program, row, empty_rounds, shortest) {
                        break 'run None;
                    }
                    // With no maximum, each longer run is the same state at a later position.
                    let (end, _) = if max == UNBOUNDED && !self.failed.is_empty() {
                        take_run(class, text, shortest, max, meter, |next| !self.revisits(program, row, 0, next))?
                    } else {
                        take_run(class, text, shortest, max - min, meter, |_| true)?
                    };
                    if retreats && end > shortest {
                        let shortest = State { pc: pc as u32, at: shortest as u32, empty_rounds };
                        self.push(Frame::Retreat { shortest, end: end as u32 }, meter)?;
                    }
                    Some(end)
                }
                Op::Split { row, .. } if self.revisits(program, row, empty_rounds, at) => None,
                Op::Split { first, second, .. } => {
                    self.push(Frame::Retry(State { pc: second, at: at as u32, empty_rounds }), meter)?;
                    pc = first as usize;
                    continue;
                }
                Op::Jump(target) => {
                    pc = target as usize;
                    continue;
                }
                Op::Save(slot) => {
                    let value = std::mem::replace(&mut self.slots[slot as usize], at as u32);
                    self.push(Frame::Restore { slot, value }, meter)?;
                    continue;
                }
                Op::Forget { from, to } => {
                    self.forget(from..to, meter)?;
                    continue;
                }
                Op::Anchor(anchor) => is_at(anchor, text, at).then_some(at),
                Op::EnterRound => {
                    empty_rounds += 1;
                    continue;
                }
                Op::LeaveRound { .. } if empty_rounds > 0 && program.is_javascript => None,
                Op::LeaveRound { exit } => {
                    if empty_rounds > 0 {
                        (pc, empty_rounds) = (exit as usize, empty_rounds - 1);
                    }
                    continue;
                }
                Op::Look { behind, wanted, end } => {
                    let body = std::mem::replace(&mut pc, end as usize);
                    meter.charge_scan(at.min(behind as usize))?;
                    let start = (0..behind).try_fold(at, |at, _| Some(text.floor_char_boundary(at.checked_sub(1)?)));
                    let found = start.map_or(Ok(None), |start| self.run_apart(program, text, (body, start), meter))?;
                    (found.is_some() == wanted).then_some(at)
                }
                Op::LookBack { wanted, end } => {
                    let found = self.run_apart(program, text, (std::mem::replace(&mut pc, end as usize), at), meter)?;
                    (found.is_some() == wanted).then_some(at)
                }
                Op::Recall { group, ignores_case, is_backward } => {
                    let captured = self.group(group as usize).unwrap_or_default();
                    Recall { alphabet: program.alphabet, ignores_case, is_backward }.reach(captured, text, at, meter)?
                }
                Op::Atomic { end } => {
                    self.run_apart(program, text, (std::mem::replace(&mut pc, end as usize), at), meter)?
                }
                Op::Backreference(group, case) => match self.group(group as usize) {
                    Some(captured) => repeat_of(&text[captured], &text[at..], case, meter)?.map(|length| at + length),
                    None => None,
                },
                Op::IfGroup { group, otherwise } => {
                    pc = if self.group(group as usize).is_some() { pc } else { otherwise as usize };
                    continue;
                }
                Op::Match if whole && self.must_advance && at == self.from => None,
                Op::Match => return Ok(Some(at)),
            };
            if let Some(reached) = reached {
                (at, empty_rounds) = (reached, if reached == before { empty_rounds } else { 0 });
                continue;
            }
            if meter.instructions_used() > self.remember_from {
                self.start_remembering(program, text, meter)?;
            }
            let Some(state) = self.backtrack(program, base, text, meter)? else { return Ok(None) };
            (pc, at, empty_rounds) = (state.pc as usize, state.at as usize, state.empty_rounds);
        }
    }

    #[inline(never)]
    fn forget(&mut self, slots: Range<u32>, meter: &mut Meter) -> Result<()> {
        meter.charge(slots.len() / 4)?;
        for slot in slots {
            let value = std::mem::replace(&mut self.slots[slot as usize], UNSET);
            if value != UNSET {
                self.push(Frame::Restore { slot, value }, meter)?;
            }
        }
        Ok(())
    }

    /// Matches a body that is never re-entered. Its captures stay, and are undone if matching backs out past it.
    fn run_apart(
        &mut self,
        program: &Program,
        text: &str,
        from: (usize, usize),
        meter: &mut Meter,
    ) -> Result<Option<usize>> {
        let base = self.stack.len();
        let end = self.run(program, text, from, false, meter)?;
        meter.charge(2 + (self.stack.len() - base) / 4)?;
        self.stack.extract_if(base.., |frame| !matches!(frame, Frame::Restore { .. })).for_each(drop);
        Ok(end)
    }

    #[inline]
    fn backtrack(&mut self, program: &Program, base: usize, text: &str, meter: &mut Meter) -> Result<Option<State>> {
        while self.stack.len() > base {
            match self.stack.pop() {
                Some(Frame::Retry(state)) => return Ok(Some(state)),
                Some(Frame::Restore { slot, value }) => self.slots[slot as usize] = value,
                Some(Frame::Retreat { shortest, end }) => {
                    let (floor, mut shorter) = (shortest.at as usize, program.alphabet.floor(text, end as usize - 1));
                    // Where a known byte must come next, only the places that have it are worth a try.
                    if let Op::Byte(next) = program.ops[shortest.pc as usize] {
                        shorter = floor + memchr::memrchr(next, &text.as_bytes()[floor..=shorter]).unwrap_or(0);
                        meter.charge_bulk(end as usize - shorter)?;
                    }
                    if shorter == floor {
                        return Ok(Some(shortest));
                    }
                    self.stack.push(Frame::Retreat { shortest, end: shorter as u32 });
                    return Ok(Some(State { pc: shortest.pc, at: shorter as u32, empty_rounds: 0 }));
                }
                None => break,
            }
        }
        Ok(None)
    }
}

/// Takes up to `most` characters of `class`, while `accepts` their ends. Gives the end and the count.
#[inline(always)]
fn take_run(
    class: &Class,
    text: &str,
    mut at: usize,
    most: u32,
    meter: &mut Meter,
    mut accepts: impl FnMut(usize) -> bool,
) -> Result<(usize, u32)> {
    let mut taken = 0;
    while taken < most
        && let Some(next) = class.step(text, at).filter(|&next| accepts(next))
    {
        (at, taken) = (next, taken + 1);
        if taken % 8 == 0 {
            meter.charge(1)?;
        }
    }
    Ok((at, taken))
}

/// Takes characters of a class up to the next place that has the `lead`. `None` if there is no way to one.
#[inline(never)]
fn skip(program: &Program, class: u32, lead: &Lead, text: &str, at: usize, meter: &mut Meter) -> Result<Option<usize>> {
    let class = &program.classes[class as usize];
    let Some(target) = lead.find(text, at, program.alphabet, meter)? else { return Ok(None) };
    let is_reached =
        class.is_everything() || take_run(class, text, at, UNBOUNDED, meter, |next| next <= target)?.0 == target;
    Ok(is_reached.then_some(target))
}

/// The first position, at or after `from`, at which a match could start.
#[inline]
fn next_start(program: &Program, text: &str, from: usize, meter: &mut Meter) -> Result<Option<usize>> {
    match &program.start {
        Start::AtLead(lead) => lead.find(text, from, program.alphabet, meter),
        Start::Anywhere => Ok(Some(from)),
        _ if from == 0 => Ok(Some(0)),
        Start::OnlyAtZero => Ok(None),
        Start::AtLine => next_line(text, from, meter),
    }
}

/// The first position, at or after `from`, that may follow a line break of either syntax.
fn next_line(text: &str, from: usize, meter: &mut Meter) -> Result<Option<usize>> {
    let rest = &text.as_bytes()[text.floor_char_boundary(from - 1)..];
    // U+2028 and U+2029 start with the last of these.
    let skipped = memchr::memchr3(b'\n', b'\r', 0xe2, rest);
    meter.charge_bulk(skipped.unwrap_or(rest.len()))?;
    Ok(skipped.map(|skipped| text.ceil_char_boundary(text.len() - rest.len() + skipped + 1)))
}
