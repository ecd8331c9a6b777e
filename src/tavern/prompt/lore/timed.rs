//! Lore that is sticky or cooling.

use super::books::BookInUse;
use super::candidate::{Candidate, Verdict};
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::base::platform::{HashMap, HashSet};
use crate::tavern::files::{Record, Records, TimedLore};

/// What one record takes beside its key, here and in the response.
const RECORD_BYTES: usize = 512;

fn record(start: i64, messages: u32, is_protected: bool) -> Record {
    Record { start, end: start + i64::from(messages), is_protected }
}

/// Marks the entries that are held or cooling, now that the chat has `now` messages, and gives the records that last.
pub(super) fn apply(
    given: &TimedLore,
    (books, all): (&[BookInUse], &mut [Candidate]),
    now: i64,
    meter: &mut Meter,
) -> Result<TimedLore> {
    let mut kept = TimedLore::default();
    if given.is_empty() {
        return Ok(kept);
    }
    for (key, _) in given.sticky.iter().chain(&given.cooldown) {
        meter.allocate(RECORD_BYTES + 4 * key.len())?;
    }
    let mut places = HashMap::default();
    for (at, candidate) in all.iter().enumerate() {
        let name = &*books[candidate.book].name;
        meter.charge_bulk(128 + name.len())?;
        places.entry((name, &*candidate.entry.uid)).or_insert(at);
    }
    let place_of = |key: &str| key.rsplit_once('.').and_then(|parts| places.get(&parts).copied());
    let has_begun = |record: &Record| now > record.start || record.is_protected;

    let mut cooling_from_now = Vec::new();
    for (key, sticky) in given.sticky.iter().filter(|(_, record)| has_begun(record)) {
        match place_of(key).map(|at| &mut all[at]) {
            None if now < sticky.end => kept.sticky.push((key.clone(), *sticky)),
            Some(candidate) if candidate.entry.sticky > 0 && now < sticky.end => {
                candidate.is_held = true;
                kept.sticky.push((key.clone(), *sticky));
            }
            Some(Candidate { entry, .. }) if entry.sticky > 0 && entry.cooldown > 0 => {
                cooling_from_now.push((key.clone(), record(now, entry.cooldown, true)));
            }
            _ => {}
        }
    }
    let replaced: HashSet<_> = cooling_from_now.iter().map(|(key, _)| key).collect();
    let earlier = given.cooldown.iter().filter(|(key, record)| has_begun(record) && !replaced.contains(key));
    for (key, cooldown) in earlier.chain(&cooling_from_now).filter(|(_, record)| now < record.end) {
        if let Some(candidate) = place_of(key).map(|at| &mut all[at]) {
            if candidate.entry.cooldown == 0 {
                continue;
            }
            candidate.is_cooling = true;
            if candidate.is_open() && !candidate.is_held {
                candidate.verdict = Verdict::Cooling;
            }
        }
        kept.cooldown.push((key.clone(), *cooldown));
    }
    Ok(kept)
}

/// Gives each active entry the records that it asks for and lacks.
pub(super) fn start(
    records: &mut TimedLore,
    (books, all): (&[BookInUse], &[Candidate]),
    now: i64,
    meter: &mut Meter,
) -> Result<()> {
    for candidate in all.iter().filter(|candidate| matches!(candidate.verdict, Verdict::Active { .. })) {
        let mut add = |records: &mut Records, messages: u32, has_one: bool| -> Result<()> {
            if messages == 0 || has_one {
                return Ok(());
            }
            let (book, uid) = (&books[candidate.book].name, &candidate.entry.uid);
            meter.allocate(RECORD_BYTES + 4 * (book.len() + uid.len()))?;
            records.push((format!("{book}.{uid}"), record(now, messages, false)));
            Ok(())
        };
        add(&mut records.sticky, candidate.entry.sticky, candidate.is_held)?;
        add(&mut records.cooldown, candidate.entry.cooldown, candidate.is_cooling)?;
    }
    // Two entries may have one key, and the first record for it counts.
    for records in [&mut records.sticky, &mut records.cooldown] {
        let mut seen = HashSet::default();
        records.retain(|(key, _)| seen.insert(key.clone()));
    }
    Ok(())
}
