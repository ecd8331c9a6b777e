//! Dicts that keep their order. Keys live in an arena, so callers hash and compare them.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::LazyLock;

use foldhash::fast::SeedableRandomState;

use super::Val;
use crate::base::platform::shared_seed;

/// Up to this many entries, going through them is faster than an index.
const UNINDEXED: usize = 8;

/// The seed is random, so that strangers cannot prepare colliding keys, and the same for the whole process, so that
/// a compiled path fits every table.
#[inline]
fn hasher() -> impl Hasher {
    SeedableRandomState::with_seed(0, shared_seed()).build_hasher()
}

/// A text of up to 7 bytes fits a word with its length, and is scrambled by steps that can each be undone. So no
/// two share a hash, and finding one takes no look at the text. Those hashes are even, and all others are odd.
#[inline]
pub(crate) fn hash_text(text: &str) -> u64 {
    static ODD_FACTORS: LazyLock<[u64; 2]> = LazyLock::new(|| [0_u8, 1].map(hash_of));
    if text.len() > 7 {
        let mut hasher = hasher();
        hasher.write(text.as_bytes());
        return hasher.finish() | 1;
    }
    let packed = text.bytes().fold(1, |packed, byte| packed << 8 | u64::from(byte)) << 1;
    let scramble = |word: u64, &factor: &u64| {
        let product = word.wrapping_mul(factor);
        product ^ product >> 32 & !1
    };
    ODD_FACTORS.iter().fold(packed, scramble)
}

/// Whether only one key has this hash.
#[inline(always)]
pub(super) fn is_exact(hash: u64) -> bool {
    hash & 1 == 0
}

/// The hash of any key that is not text.
#[inline]
pub(crate) fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = hasher();
    value.hash(&mut hasher);
    hasher.finish() | 1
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
    pub(super) index: &'a [u32],
}

impl<'a> DictRef<'a> {
    /// The entry that has this hash and whose key passes `is_key`, and its position.
    #[inline(always)]
    pub fn find(self, hash: u64, mut is_key: impl FnMut(Val) -> bool) -> Option<(usize, &'a Entry)> {
        // The key is compared outside the loops, which then keep little in registers.
        let (at, entry) = self.first_with(hash)?;
        if is_exact(hash) || is_key(entry.key) { Some((at, entry)) } else { self.find_among_all(hash, is_key) }
    }

    #[inline(always)]
    pub fn first_with(self, hash: u64) -> Option<(usize, &'a Entry)> {
        self.search(hash, |entry| entry.hash == hash)
    }

    /// Different keys have the same hash.
    #[cold]
    fn find_among_all(self, hash: u64, mut is_key: impl FnMut(Val) -> bool) -> Option<(usize, &'a Entry)> {
        self.search(hash, |entry| entry.hash == hash && is_key(entry.key))
    }

    #[inline(always)]
    fn search(self, hash: u64, mut fits: impl FnMut(&Entry) -> bool) -> Option<(usize, &'a Entry)> {
        if self.index.is_empty() {
            return self.entries.iter().enumerate().find(|(_, entry)| fits(entry));
        }
        let mut slot = (hash >> 32) as usize;
        loop {
            let at = self.index[slot & (self.index.len() - 1)] as usize;
            let entry = self.entries.get(at)?;
            if fits(entry) {
                return Some((at, entry));
            }
            slot += 1;
        }
    }

    #[inline(always)]
    pub fn position(self, hash: u64, is_key: impl FnMut(Val) -> bool) -> Option<usize> {
        self.find(hash, is_key).map(|(at, _)| at)
    }
}

/// The positions of entries, by open addressing, at most half full. Reading a variable is the hottest path there is,
/// and through `hashbrown` it took three times the instructions.
pub(super) type Index = Box<[u32]>;

/// A slot of an index that holds no position.
const FREE: u32 = u32::MAX;

/// Brings `index` up to date after an entry was pushed. It is made large enough for `expected` entries at once.
#[inline(always)]
pub(super) fn index_last(entries: &[Entry], index: &mut Index, expected: usize) {
    match entries {
        _ if entries.len() <= UNINDEXED => {}
        [.., last] if entries.len() * 2 <= index.len() => add_to_index(index, last.hash, entries.len() - 1),
        _ => *index = index_of(entries, expected),
    }
}

/// The index of `entries`, with room for at least `expected`.
#[inline(never)]
pub(super) fn index_of(entries: &[Entry], expected: usize) -> Index {
    if entries.len() <= UNINDEXED {
        return Index::default();
    }
    let mut index: Index = vec![FREE; (entries.len().max(expected) * 2).next_power_of_two()].into();
    for (at, entry) in entries.iter().enumerate() {
        add_to_index(&mut index, entry.hash, at);
    }
    index
}

#[inline(always)]
fn add_to_index(index: &mut [u32], hash: u64, position: usize) {
    let (mut slot, mask) = ((hash >> 32) as usize, index.len() - 1);
    while index[slot & mask] != FREE {
        slot += 1;
    }
    index[slot & mask] = position as u32;
}

/// A dict that can change.
#[derive(Clone, Default)]
pub(crate) struct Dict {
    entries: Vec<Entry>,
    index: Index,
    /// How many entries it had when it was last cleared. A table that is reused tends to fill up alike.
    expected: usize,
}

impl Dict {
    /// What one entry is charged, with its share of the index.
    pub const ENTRY_BYTES: usize = size_of::<Entry>() + 16;

    #[inline]
    pub fn view(&self) -> DictRef<'_> {
        DictRef { entries: &self.entries, index: &self.index }
    }

    /// Adds an entry whose key is not there yet.
    #[inline]
    pub fn push(&mut self, entry: Entry) {
        self.entries.push(entry);
        index_last(&self.entries, &mut self.index, self.expected);
    }

    #[inline]
    pub fn set(&mut self, position: usize, value: Val) {
        self.entries[position].value = value;
    }

    /// For moving them. Each key must stay equal to what it was.
    #[cfg(feature = "session")]
    pub fn keys_and_values(&mut self) -> impl Iterator<Item = &mut Val> {
        self.entries.iter_mut().flat_map(|entry| [&mut entry.key, &mut entry.value])
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline]
    pub fn clear(&mut self) {
        if !self.entries.is_empty() {
            self.expected = self.entries.len();
            self.entries.clear();
            self.index = Index::default();
        }
    }
}

impl From<DictRef<'_>> for Dict {
    fn from(dict: DictRef<'_>) -> Self {
        Self { entries: dict.entries.to_vec(), index: dict.index.into(), expected: 0 }
    }
}
