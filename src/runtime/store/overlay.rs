//! The whole variables that a run has written or deleted.

use super::Scope;
use super::read::entry;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::base::platform::{HashMap, HashSet};
use crate::base::sorting;
use crate::data::{Dict, Entry, Key, Text, Val};
use crate::runtime::heap::Heap;

/// The value of an entry whose variable has been deleted.
const DELETED: Val = Val::Absent;

#[derive(Clone, Default)]
pub(super) struct Overlay {
    pub locals: Dict,
    globals: Dict,
    /// What the lookup has given, and what the supply has. These are not writes.
    pub fetched: Dict,
    pub supplied: Dict,
    pub has_fetched_containers: bool,
    /// The containers that were changed in place since one was fetched.
    changed: Option<Box<HashSet<Val>>>,
    order: Option<Box<Order>>,
    /// Whether a container has been stored or changed by code, so that a variable may hold anything, at any size.
    pub needs_check: bool,
    /// The size of all the names and scalars that were ever written.
    pub written_bytes: usize,
}

/// A variable that is deleted, and then written again, goes to the end of its table.
#[derive(Clone, Default)]
struct Order {
    /// The entries that were ever deleted, by position, each with where it now belongs: before which position, and
    /// after how many other moves.
    moved: HashMap<(Scope, usize), (usize, usize)>,
    moves: usize,
}

/// The variables of one table that a run wrote and still has, in their order, and those that it ever deleted.
#[derive(Clone, Default)]
pub(super) struct Touched {
    pub written: Vec<Entry>,
    pub removed: Vec<Entry>,
}

impl Overlay {
    pub fn clear(&mut self) {
        self.locals.clear();
        self.globals.clear();
        self.fetched.clear();
        self.supplied.clear();
        (self.has_fetched_containers, self.changed) = (false, None);
        (self.order, self.needs_check, self.written_bytes) = (None, false, 0);
    }

    #[inline(always)]
    pub fn table(&self, scope: Scope) -> &Dict {
        match scope {
            Scope::Local => &self.locals,
            Scope::Global => &self.globals,
        }
    }

    #[inline(always)]
    fn table_mut(&mut self, scope: Scope) -> &mut Dict {
        match scope {
            Scope::Local => &mut self.locals,
            Scope::Global => &mut self.globals,
        }
    }

    /// `None` if the run has left this variable alone, and `Some(None)` if it has deleted it.
    #[inline(always)]
    pub fn get(&self, scope: Scope, name: Key, heap: &Heap) -> Option<Option<Val>> {
        let (_, found) = entry(self.table(scope).view(), name, heap)?;
        Some(if matches!(found.value, DELETED) { None } else { Some(found.value) })
    }

    #[inline(always)]
    pub fn count_write(&mut self, name_bytes: usize, value: Val) {
        let text_bytes = if let Val::Str(text) = value { text.len() } else { 0 };
        self.written_bytes = self.written_bytes.saturating_add(Dict::ENTRY_BYTES + name_bytes + text_bytes);
    }

    /// Gives the entry's position. `spelling` is the name as a string, if there is one already.
    #[inline(always)]
    pub fn put(
        &mut self,
        scope: Scope,
        name: Key,
        spelling: Option<Text>,
        value: Val,
        heap: &mut Heap,
        meter: &mut Meter,
    ) -> Result<usize> {
        self.count_write(name.len(), value);
        if let Some((at, held)) = entry(self.table(scope).view(), name, heap) {
            if matches!(held.value, DELETED) {
                self.move_to_end(scope, at);
            }
            self.table_mut(scope).set(at, value);
            return Ok(at);
        }
        meter.allocate(Dict::ENTRY_BYTES)?;
        let key = match spelling {
            Some(spelling) => meter.allocate(name.len()).map(|()| spelling)?,
            None => heap.add_text(name.name(), meter)?,
        };
        let table = self.table_mut(scope);
        table.push(Entry { hash: name.hash, key: Val::Str(key), value });
        Ok(table.view().entries.len() - 1)
    }

    pub fn remove(&mut self, scope: Scope, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<()> {
        meter.allocate(2 * Dict::ENTRY_BYTES)?;
        let at = self.put(scope, name, None, DELETED, heap, meter)?;
        self.move_to_end(scope, at);
        Ok(())
    }

    pub fn has_deletions(&self) -> bool {
        self.order.is_some()
    }

    #[cold]
    fn move_to_end(&mut self, scope: Scope, at: usize) {
        let end = self.table(scope).view().entries.len();
        let order = self.order.get_or_insert_default();
        order.moves += 1;
        order.moved.insert((scope, at), (end, order.moves));
    }

    #[inline(always)]
    pub fn note_change(&mut self, container: Val, meter: &mut Meter) -> Result<()> {
        if self.has_fetched_containers {
            self.needs_check = true;
            if self.changed.get_or_insert_default().insert(container) {
                meter.hold(3 * size_of::<Val>())?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn has_changed_containers(&self) -> bool {
        self.changed.is_some()
    }

    /// The fetched variables that have been changed in place.
    pub fn changed_in_place(&self, heap: &Heap) -> Vec<Entry> {
        // What has not been changed is still the tree that was fetched, so this ends.
        fn is_changed(value: Val, changed: &HashSet<Val>, heap: &Heap) -> bool {
            value.is_container()
                && (changed.contains(&value) || heap.values(value).any(|inner| is_changed(inner, changed, heap)))
        }
        let Some(changed) = &self.changed else { return Vec::new() };
        self.fetched.view().entries.iter().copied().filter(|entry| is_changed(entry.value, changed, heap)).collect()
    }

    pub fn touched(&self, scope: Scope) -> Touched {
        let entries = self.table(scope).view().entries;
        let Some(Order { moved, .. }) = self.order.as_deref() else {
            return Touched { written: entries.to_vec(), removed: Vec::new() };
        };
        let mut positions: Vec<_> = (0..entries.len()).filter(|&at| entries[at].value != DELETED).collect();
        sorting::sort_by_key(&mut positions, |&at| moved.get(&(scope, at)).copied().unwrap_or((at, usize::MAX)));
        let removed = moved.keys().filter(|(of, _)| *of == scope);
        Touched {
            written: positions.into_iter().map(|at| entries[at]).collect(),
            removed: removed.map(|&(_, at)| Entry { value: Val::None, ..entries[at] }).collect(),
        }
    }
}
