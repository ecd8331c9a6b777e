//! The slots of a snippet's names.

use std::borrow::Cow;

use crate::base::platform::HashMap;

/// Up to this many locals are found by going through them.
const FEW: usize = 8;

#[derive(Default)]
pub(super) struct Locals<'c> {
    first: [(&'c str, u32); FEW],
    first_count: usize,
    others: Option<HashMap<Cow<'c, str>, u32>>,
}

impl<'c> Locals<'c> {
    #[inline]
    pub fn get(&self, name: &str) -> Option<u32> {
        for &(local, slot) in &self.first[..self.first_count] {
            if local == name {
                return Some(slot);
            }
        }
        self.others.as_ref()?.get(name).copied()
    }

    pub fn insert(&mut self, name: Cow<'c, str>, slot: u32) {
        match name {
            Cow::Borrowed(name) if self.first_count < FEW => {
                self.first[self.first_count] = (name, slot);
                self.first_count += 1;
            }
            _ => _ = self.others.get_or_insert_default().insert(name, slot),
        }
    }

    /// The names, in the order of their slots.
    #[cfg(feature = "session")]
    pub fn names(&self) -> Vec<String> {
        let others = self.others.iter().flatten().map(|(name, &slot)| (&**name, slot));
        let mut all: Vec<_> = self.first[..self.first_count].iter().copied().chain(others).collect();
        all.sort_unstable_by_key(|&(_, slot)| slot);
        all.into_iter().map(|(name, _)| name.to_owned()).collect()
    }
}
