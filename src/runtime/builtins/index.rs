//! Finding the table's entries without going through it. Both indexes are built by the Rust compiler.

use super::table::TABLE;
use super::{OWNER_COUNT, Owners};
use crate::data::Id;

const NO_ENTRY: u8 = u8::MAX;
const SLOTS: usize = 512;

const fn first_slot(name: &[u8]) -> usize {
    let [first, ..] = *name else { return 0 };
    (first as usize * 61 + name[name.len() - 1] as usize * 7 + name.len() * 29) % SLOTS
}

/// The entries by their names, with open addressing. Those of one name are met in the table's order.
static BY_NAME: [u8; SLOTS] = {
    assert!(TABLE.len() < NO_ENTRY as usize);
    let (mut slots, mut entry) = ([NO_ENTRY; SLOTS], 0);
    while entry < TABLE.len() {
        let mut slot = first_slot(TABLE[entry].name.as_bytes());
        while slots[slot] != NO_ENTRY {
            slot = (slot + 1) % SLOTS;
        }
        slots[slot] = entry as u8;
        entry += 1;
    }
    slots
};

/// For each entry and each owner, the entry of the same name that the owner has.
static NAMESAKES: [[u8; OWNER_COUNT]; TABLE.len()] = {
    let (mut namesakes, mut entry) = ([[NO_ENTRY; OWNER_COUNT]; TABLE.len()], 0);
    while entry < TABLE.len() {
        let mut slot = first_slot(TABLE[entry].name.as_bytes());
        while BY_NAME[slot] != NO_ENTRY {
            let (other, mut owner) = (&TABLE[BY_NAME[slot] as usize], 0);
            while owner < OWNER_COUNT {
                if other.owners >> owner & 1 == 1 && is_same(other.name.as_bytes(), TABLE[entry].name.as_bytes()) {
                    namesakes[entry][owner] = BY_NAME[slot];
                }
                owner += 1;
            }
            slot = (slot + 1) % SLOTS;
        }
        entry += 1;
    }
    namesakes
};

#[inline]
const fn is_same(a: &[u8], b: &[u8]) -> bool {
    if a.len() != b.len() {
        return false;
    }
    let mut at = 0;
    while at < a.len() && a[at] == b[at] {
        at += 1;
    }
    at == a.len()
}

/// The first entry of this name that one of `owners` has.
#[inline]
pub(super) fn find(owners: Owners, name: &str) -> Option<Id> {
    let mut slot = first_slot(name.as_bytes());
    loop {
        let at = usize::from(BY_NAME[slot]);
        let entry = TABLE.get(at)?;
        if entry.owners & owners != 0 && is_same(entry.name.as_bytes(), name.as_bytes()) {
            return Some(Id::new(at));
        }
        slot = (slot + 1) % SLOTS;
    }
}

/// The entry that has the name of the entry `like`, and belongs to `owner`, which is one owner or none.
#[inline(always)]
pub(super) fn namesake(owner: Owners, like: Id) -> Option<Id> {
    let entry = *NAMESAKES[like.index()].get(owner.trailing_zeros() as usize)?;
    (entry != NO_ENTRY).then(|| Id::new(entry.into()))
}
