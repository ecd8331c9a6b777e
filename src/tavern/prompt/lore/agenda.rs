//! Which entries the next round has to try, because their outcome may have changed.

/// A deeper round scans one more message, and none of the earlier rounds' content.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RoundKind {
    Usual,
    Deeper,
}

pub(super) struct Agenda {
    /// For each kind of round: the places of the entries, and whether each entry is among those.
    lists: [(Vec<usize>, Vec<bool>); 2],
}

impl Agenda {
    pub fn new(entries: usize) -> Self {
        Self { lists: std::array::from_fn(|_| (Vec::new(), vec![false; entries])) }
    }

    #[inline]
    pub fn add(&mut self, kind: RoundKind, entry: usize) {
        let (list, is_listed) = &mut self.lists[kind as usize];
        if !std::mem::replace(&mut is_listed[entry], true) {
            list.push(entry);
        }
    }

    #[inline]
    pub fn add_to_both(&mut self, entry: usize) {
        self.add(RoundKind::Usual, entry);
        self.add(RoundKind::Deeper, entry);
    }

    /// They come in the order in which entries are tried.
    pub fn take(&mut self, kind: RoundKind) -> Vec<usize> {
        let (list, is_listed) = &mut self.lists[kind as usize];
        list.iter().for_each(|&entry| is_listed[entry] = false);
        list.sort_unstable();
        std::mem::take(list)
    }
}
