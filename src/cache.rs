//! A cache of compiled things, bounded in bytes.

use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use quick_cache::{Equivalent, Weighter};

#[derive(Clone)]
struct ByBytes;

impl<K, V> Weighter<K, (Arc<V>, usize)> for ByBytes {
    fn weight(&self, _: &K, (_, bytes): &(Arc<V>, usize)) -> u64 {
        *bytes as u64
    }
}

type Entries<K, V> = quick_cache::sync::Cache<K, (Arc<V>, usize), ByBytes, foldhash::fast::RandomState>;

pub(crate) struct Cache<K, V> {
    /// Made on the first insertion, so that an engine that is used once is cheap.
    entries: OnceLock<Entries<K, V>>,
    bytes: usize,
}

impl<K: Hash + Eq, V> Cache<K, V> {
    /// What an entry costs beside its own bytes.
    const OVERHEAD: usize = 256;

    pub fn new(bytes: usize) -> Self {
        Self { entries: OnceLock::new(), bytes }
    }

    pub fn get(&self, key: &(impl Hash + Equivalent<K> + ?Sized)) -> Option<Arc<V>> {
        self.entries.get()?.get(key).map(|(value, _)| value)
    }

    /// Something too large for its share of the cache is not kept.
    pub fn insert(&self, key: K, value: &Arc<V>, bytes: usize) {
        let entries = self.entries.get_or_init(|| {
            Entries::with(self.bytes / 2048, self.bytes as u64, ByBytes, Default::default(), Default::default())
        });
        entries.insert(key, (Arc::clone(value), bytes + Self::OVERHEAD));
    }
}
