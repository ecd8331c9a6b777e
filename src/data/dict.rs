//! Dicts that keep their order. Keys live in an arena, so callers hash and compare them.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::SharedSeed;
use foldhash::fast::SeedableRandomState;
use hashbrown::HashTable;

use super::Val;

/// Up to this many entries, going through them is faster than an index.
const UNINDEXED: usize = 8;

/// The seed is random, so that strangers cannot prepare colliding keys, and the same for the whole process, so that
/// a compiled path fits every table.
#[inline]
fn hasher() -> impl Hasher {
    SeedableRandomState::with_seed(0, SharedSeed::global_random()).build_hasher()
}

#[inline]
pub(crate) fn hash_text(text: &str) -> u64 {
    let mut hasher = hasher();
    hasher.write(text.as_bytes());
    hasher.finish()
}

#[inline]
pub(crate) fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = hasher();
    value.hash(&mut hasher);
    hasher.finish()
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub hash: u64,
    pub key: Val,
    pub value: Val,
}

/// A dict of either arena, to read.
#[derive(Clone, Copy)]
pub(crate) struct DictRef<'a> {
    pub entries: &'a [Entry],
    pub(super) index: Option<&'a HashTable<u32>>,
}

impl DictRef<'_> {
    /// The position of the entry that has this hash and whose key passes `is_key`.
    #[inline(always)]
    pub fn position(self, hash: u64, mut is_key: impl FnMut(Val) -> bool) -> Option<usize> {
        let mut fits = |entry: &Entry| entry.hash == hash && is_key(entry.key);
        match self.index {
            None => self.entries.iter().position(fits),
            Some(index) => index.find(hash, |&at| fits(&self.entries[at as usize])).map(|&at| at as usize),
        }
    }
}

/// Brings `index` up to date after an entry was pushed.
#[inline]
pub(super) fn index_last(entries: &[Entry], index: &mut Option<Box<HashTable<u32>>>) {
    if entries.len() > UNINDEXED {
        let index = index.get_or_insert_with(|| Box::new(HashTable::with_capacity(3 * UNINDEXED)));
        for at in index.len()..entries.len() {
            index.insert_unique(entries[at].hash, at as u32, |&at| entries[at as usize].hash);
        }
    }
}

/// A dict that can change.
#[derive(Clone, Default)]
pub(crate) struct Dict {
    entries: Vec<Entry>,
    index: Option<Box<HashTable<u32>>>,
}

impl Dict {
    /// What one entry is charged, with its share of the index.
    pub const ENTRY_BYTES: usize = size_of::<Entry>() + 16;

    #[inline]
    pub fn view(&self) -> DictRef<'_> {
        DictRef { entries: &self.entries, index: self.index.as_deref() }
    }

    /// Adds an entry whose key is not there yet.
    #[inline]
    pub fn push(&mut self, entry: Entry) {
        self.entries.push(entry);
        index_last(&self.entries, &mut self.index);
    }

    #[inline]
    pub fn set(&mut self, position: usize, value: Val) {
        self.entries[position].value = value;
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline]
    pub fn clear(&mut self) {
        self.entries.clear();
        self.index = None;
    }
}

impl From<DictRef<'_>> for Dict {
    fn from(dict: DictRef<'_>) -> Self {
        Self { entries: dict.entries.to_vec(), index: dict.index.cloned().map(Box::new) }
    }
}
