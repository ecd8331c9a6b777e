//! Caches of compiled things, bounded in bytes.
//!
//! They never wait for a lock. In a fork of the host, one that another thread held is held for ever.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::fast::SeedableRandomState;
use once_cell::race::OnceBox;
use quick_cache::{Equivalent, OptionsBuilder, Weighter};

use crate::base::platform::{RandomState, shared_seed};

/// A cache is split into this many parts, each with a lock. What is larger than one of them is not kept.
const SHARDS: usize = 4;

#[derive(Clone)]
struct ByBytes;

impl<K, V> Weighter<K, (Arc<V>, usize)> for ByBytes {
    fn weight(&self, _: &K, (_, bytes): &(Arc<V>, usize)) -> u64 {
        *bytes as u64
    }
}

type Entries<K, V> = quick_cache::sync::Cache<K, (Arc<V>, usize), ByBytes, RandomState>;

pub(crate) struct Cache<K, V> {
    /// Made on the first insertion, so that an engine that is used once is cheap.
    entries: OnceBox<Option<Entries<K, V>>>,
    bytes: usize,
}

impl<K: Hash + Eq, V> Cache<K, V> {
    /// What an entry costs beside its own bytes.
    const OVERHEAD: usize = 256;

    pub fn new(bytes: usize) -> Self {
        Self { entries: OnceBox::new(), bytes }
    }

    #[inline]
    pub fn get(&self, key: &(impl Hash + Equivalent<K> + ?Sized)) -> Option<Arc<V>> {
        self.entries.get()?.as_ref()?.try_get(key).ok()?.map(|(value, _)| value)
    }

    pub fn insert(&self, key: K, value: &Arc<V>, bytes: usize) {
        let entries = self.entries.get_or_init(|| {
            let mut options = OptionsBuilder::new();
            options.shards(SHARDS).estimated_items_capacity(self.bytes / 2048).weight_capacity(self.bytes as u64);
            Box::new(
                options
                    .build()
                    .ok()
                    .map(|options| Entries::with_options(options, ByBytes, Default::default(), Default::default())),
            )
        });
        if let Some(entries) = entries {
            drop(entries.try_insert(key, (Arc::clone(value), bytes + Self::OVERHEAD)));
        }
    }
}

/// Something that was compiled from a text, and holds that text.
pub(crate) trait FromSource {
    fn source(&self) -> &str;
}

/// Compiled code or templates, by their source.
///
/// A source is kept only when it is seen for the second time, so text that comes once costs no insertion, and pushes
/// nothing out. A long source is first looked for by a sample of its text, so that a hit reads it at most once.
pub(crate) struct SourceCache<V> {
    entries: Cache<u64, V>,
    /// Sixteen bits of the key of each source that was missed lately, four to a bucket.
    seen: OnceBox<Vec<AtomicU64>>,
}

/// Where a source that is not in the cache would go.
pub(crate) struct Vacancy(u64);

impl<V: FromSource> SourceCache<V> {
    const BUCKETS: usize = 1024;

    pub fn new(bytes: usize) -> Self {
        Self { entries: Cache::new(bytes), seen: OnceBox::new() }
    }

    /// `variant` tells apart what one source can be compiled to.
    #[inline]
    pub fn find(&self, source: &str, variant: u64) -> Result<Arc<V>, Vacancy> {
        let key = digest(source.as_bytes(), variant, Coverage::Sample);
        match self.entries.get(&key) {
            Some(found) if is_same(found.source(), source) => Ok(found),
            Some(_) => self.find_by_whole(source, variant),
            None => Err(Vacancy(key)),
        }
    }

    /// Another source has the same sample.
    #[cold]
    fn find_by_whole(&self, source: &str, variant: u64) -> Result<Arc<V>, Vacancy> {
        let key = digest(source.as_bytes(), variant, Coverage::Whole);
        self.entries.get(&key).filter(|found| is_same(found.source(), source)).ok_or(Vacancy(key))
    }

    /// Notes a miss, and says whether that source was missed before, and so is worth keeping.
    pub fn is_repeated(&self, &Vacancy(key): &Vacancy) -> bool {
        let seen = self.seen.get_or_init(|| Box::new((0..Self::BUCKETS).map(|_| AtomicU64::new(0)).collect()));
        let (bucket, mark) = (&seen[key as usize % Self::BUCKETS], key >> 48 | 1);
        let marks = bucket.load(Ordering::Relaxed);
        let place_of = |wanted: u64| [0, 16, 32, 48].into_iter().find(|shift| marks >> shift & 0xffff == wanted);
        if let Some(shift) = place_of(mark) {
            bucket.store(marks & !(0xffff << shift), Ordering::Relaxed);
            return true;
        }
        // A full bucket loses any one of its marks. If it lost the oldest, sources that take turns would never be kept.
        let shift = place_of(0).unwrap_or_else(|| 16 * ((marks ^ key).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 62));
        bucket.store(marks & !(0xffff << shift) | mark << shift, Ordering::Relaxed);
        false
    }

    pub fn insert(&self, Vacancy(key): Vacancy, value: &Arc<V>, bytes: usize) {
        self.entries.insert(key, value, bytes);
    }
}

/// A cache shares the source of a request or a preset, which then need not be compared.
#[inline]
fn is_same(kept: &str, source: &str) -> bool {
    std::ptr::eq(kept, source) || kept == source
}

#[derive(Clone, Copy, PartialEq)]
enum Coverage {
    Sample,
    Whole,
}

#[inline]
fn digest(source: &[u8], variant: u64, coverage: Coverage) -> u64 {
    const PIECE: usize = 32;
    let seed = (source.len() as u64) << 8 | variant << 1 | coverage as u64;
    let mut hasher = SeedableRandomState::with_seed(seed, shared_seed()).build_hasher();
    if coverage == Coverage::Whole || source.len() <= 8 * PIECE {
        hasher.write(source);
    } else {
        for start in [0, source.len() / 2, source.len() - PIECE] {
            hasher.write(&source[start..start + PIECE]);
        }
    }
    hasher.finish()
}
