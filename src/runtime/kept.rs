//! What a session keeps from one run to the next.

use std::collections::BTreeMap;

use rand::rngs::Xoshiro256PlusPlus;

use super::Runtime;

use crate::data::{Dict, Val};
use crate::heap::Arena;
use crate::store;

/// What a name costs, beside its text.
pub(crate) const NAME_BYTES: usize = 96;

#[derive(Default)]
pub(crate) struct Kept {
    arena: Arena,
    store: store::State,
    random: Option<Xoshiro256PlusPlus>,
    /// The memory that all this has been charged, and what it came to at the last collection.
    pub held: usize,
    live: usize,
}

impl Kept {
    /// Drops what no name or variable leads to, once there may be enough of that to be worth the time, or to be in the way.
    pub fn collect(&mut self, names: &mut BTreeMap<String, Val>, limit: usize) {
        const SLACK: usize = 64 << 10;
        if self.held > 2 * self.live + SLACK || self.held > limit / 4 {
            let own = names.keys().map(|name| NAME_BYTES + name.len()).sum::<usize>()
                + self.store.written().view().entries.len() * Dict::ENTRY_BYTES;
            self.live = own + self.arena.collect(names.values_mut().chain(self.store.written().keys_and_values()));
            self.held = self.live.min(self.held);
        }
    }
}

impl Runtime<'_> {
    /// Swaps this runtime's values for those of a session. Its own table must be empty.
    pub fn exchange(&mut self, kept: &mut Kept) {
        self.heap.exchange(&mut kept.arena);
        self.store.exchange(&mut kept.store);
        std::mem::swap(&mut self.state.random, &mut kept.random);
    }
}
