//! What differs between an operating system and a JavaScript host, which has no clock of Rust's, no processes and no
//! address space that is laid out by chance.

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub(crate) use self::system::{Instant, RandomState, process_id, shared_seed};
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub(crate) use self::web::{Instant, RandomState, process_id, shared_seed};

pub(crate) const IS_IN_JAVASCRIPT: bool = cfg!(all(target_family = "wasm", target_os = "unknown"));

/// A count of the user's, which has 64 bits where `usize` may have 32. A negative one is 0, and one too large is the largest.
#[inline]
pub(crate) fn saturated<N: TryInto<usize> + Default + PartialOrd>(count: N) -> usize {
    if count < N::default() { 0 } else { count.try_into().unwrap_or(usize::MAX) }
}

/// Strangers choose the keys, so these hash under a seed that they cannot know.
pub(crate) type HashMap<K, V> = std::collections::HashMap<K, V, RandomState>;
pub(crate) type HashSet<T> = std::collections::HashSet<T, RandomState>;

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod system {
    pub use std::process::id as process_id;
    pub use std::time::Instant;

    use foldhash::SharedSeed;
    pub use foldhash::fast::RandomState;

    #[inline]
    pub fn shared_seed() -> &'static SharedSeed {
        SharedSeed::global_random()
    }
}

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod web {
    use std::hash::BuildHasher;
    use std::sync::LazyLock;
    use std::sync::atomic::{AtomicU64, Ordering};

    use foldhash::SharedSeed;
    use foldhash::fast::{FoldHasher, SeedableRandomState};
    pub use web_time::Instant;

    /// A module is never forked.
    pub fn process_id() -> u32 {
        0
    }

    /// foldhash would make its own from addresses, which are the same in every instance.
    #[inline]
    pub fn shared_seed() -> &'static SharedSeed {
        static SEED: LazyLock<SharedSeed> = LazyLock::new(|| SharedSeed::from_u64(rand::random()));
        &SEED
    }

    #[derive(Clone, Debug)]
    pub struct RandomState(SeedableRandomState);

    /// Each table has a seed of its own, or filling one in the order of another would take quadratic time.
    impl Default for RandomState {
        fn default() -> Self {
            static TABLES: AtomicU64 = AtomicU64::new(0);
            Self(SeedableRandomState::with_seed(TABLES.fetch_add(1, Ordering::Relaxed), shared_seed()))
        }
    }

    impl BuildHasher for RandomState {
        type Hasher = FoldHasher<'static>;

        #[inline]
        fn build_hasher(&self) -> Self::Hasher {
            self.0.build_hasher()
        }
    }
}
