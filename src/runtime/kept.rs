//! What a session keeps from one run to the next.

use std::collections::BTreeMap;

use rand::rngs::Xoshiro256PlusPlus;

use super::Runtime;

use crate::base::platform::process_id;
use crate::data::{Dict, Val};
use crate::runtime::heap::Arena;
use crate::runtime::store;

/// What a name costs, beside its text.
pub(crate) const NAME_BYTES: usize = 96;

#[derive(Default)]
pub(crate) struct Kept {
    arena: Arena,
    store: store::State,
    random: Option<Xoshiro256PlusPlus>,
    /// Whether `random` came from a seed, or else which process drew it from the system.
    is_seeded: bool,
    random_drawn_in: Option<u32>,
    /// The memory that all this has been charged, and what it came to at the last collection.
    pub held: usize,
    live: usize,
    /// At least as much of that as has been let go since.
    released: usize,
}

impl Kept {
    /// Notes that these values may be needed no more.
    pub fn release(&mut self, values: Vec<Val>) {
        self.release_bytes(self.arena.size_if_few(values));
    }

    /// `None` stands for any amount.
    pub fn release_bytes(&mut self, bytes: Option<usize>) {
        self.released = self.released.saturating_add(bytes.unwrap_or(usize::MAX));
    }

    /// The size of the variables, if that is quick to find. In a session that is far from full, all that it holds stands in.
    pub fn variable_bytes(&mut self, limit: usize) -> Option<usize> {
        if self.held <= limit / 4 {
            return Some(self.held);
        }
        let values = self.store.written().keys_and_values().map(|value| *value).take(2048).collect();
        self.arena.size_if_few(values)
    }

    /// Drops what no name or variable leads to, once there may be enough of that to be worth the time, or to be in the way.
    pub fn collect(&mut self, names: &mut BTreeMap<String, Val>, limit: usize) {
        const SLACK: usize = 64 << 10;
        let may_be_freed = self.held.saturating_sub(self.live).saturating_add(self.released);
        let is_in_the_way = self.held > limit / 4 && may_be_freed > limit.saturating_sub(self.live) / 16;
        if self.held > 2 * self.live + SLACK || is_in_the_way {
            self.released = 0;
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
        if kept.random.is_some() && kept.random_drawn_in.is_some_and(|process| process != process_id()) {
            // A fork of the host must not roll what its siblings roll.
            (kept.random, kept.random_drawn_in) = (None, None);
        } else if self.state.random.is_some() && !kept.is_seeded {
            kept.is_seeded = self.terms().seed().is_some() && kept.random_drawn_in.is_none();
            kept.random_drawn_in = (!kept.is_seeded).then(process_id);
        }
        std::mem::swap(&mut self.state.random, &mut kept.random);
    }
}
