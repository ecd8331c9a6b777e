//! Whole variables by name, in the local table or the global one, and their deletion.

use foldhash::HashMap;

use super::Runtime;
use super::taint::GLOBAL_TABLE;
use crate::data::{Dict, DictRef, Entry, Val, Variables};
use crate::error::Result;
use crate::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Scope {
    Local,
    Global,
}

/// What only a run that deletes a variable, or uses a global one, needs.
#[derive(Default)]
pub(super) struct Scopes {
    /// The globals that were written. The host's are not in the heap's document, so one is copied here when first read.
    globals: Dict,
    /// The entries that were ever deleted, by position, each with where it now belongs in the order: before which
    /// position, and after how many other moves.
    moved: HashMap<(Scope, usize), (usize, usize)>,
    moves: usize,
}

impl Runtime<'_> {
    fn scopes(&mut self) -> &mut Scopes {
        self.state.is_used = true;
        self.state.store.scopes.get_or_insert_default()
    }

    pub(super) fn written(&self, scope: Scope) -> DictRef<'_> {
        match (scope, &self.state.store.scopes) {
            (Scope::Local, _) => self.state.store.overlay.view(),
            (Scope::Global, Some(scopes)) => scopes.globals.view(),
            (Scope::Global, None) => DictRef::EMPTY,
        }
    }

    fn find_written(&self, scope: Scope, name: Path) -> Option<(usize, Val)> {
        let (hash, span) = name.first_key();
        self.heap.entry(self.written(scope), name, span, hash).map(|(at, entry)| (at, entry.value))
    }

    /// The variable of this name, or `Absent`.
    #[inline(always)]
    pub fn get_in(&mut self, scope: Scope, name: Path) -> Result<Val> {
        match scope {
            Scope::Local => match self.peek(name) {
                Val::Absent => Ok(self.find(name)?.unwrap_or(Val::Absent)),
                value => Ok(value),
            },
            Scope::Global => self.get_global(name),
        }
    }

    fn get_global(&mut self, name: Path) -> Result<Val> {
        self.note_global_read(name)?;
        if let Some((_, value)) = self.find_written(Scope::Global, name) {
            return Ok(value);
        }
        let Some(given) = self.settings.globals.as_ref().and_then(|globals| globals.get(name.text())) else {
            return Ok(Val::Absent);
        };
        let value = self.import(&given)?;
        self.put_global(name, value).map(|()| value)
    }

    fn put_global(&mut self, name: Path, value: Val) -> Result<()> {
        match self.find_written(Scope::Global, name) {
            Some((at, _)) => self.scopes().globals.set(at, value),
            None => {
                self.meter.allocate(Dict::ENTRY_BYTES)?;
                let key = self.new_text(name.text())?;
                self.scopes().globals.push(Entry { hash: name.first_key().0, key, value });
            }
        }
        Ok(())
    }

    #[inline]
    pub fn set_in(&mut self, scope: Scope, name: Path, value: Val) -> Result<()> {
        if self.state.store.scopes.is_some()
            && let Some((at, Val::Absent)) = self.find_written(scope, name)
        {
            self.move_to_end(scope, at);
        }
        match scope {
            Scope::Local => self.set(name, value),
            Scope::Global => self.put_global(name, value).and_then(|()| self.note_write(GLOBAL_TABLE, name.steps()[0])),
        }
    }

    pub fn remove_in(&mut self, scope: Scope, name: Path) -> Result<()> {
        if self.get_in(scope, name)? == Val::Absent {
            return Ok(());
        }
        self.meter.allocate(2 * Dict::ENTRY_BYTES)?;
        match scope {
            Scope::Local => self.put(Val::Absent, name, name.steps()[0], Val::Absent)?,
            Scope::Global => self.put_global(name, Val::Absent)?,
        }
        self.find_written(scope, name).into_iter().for_each(|(at, _)| self.move_to_end(scope, at));
        Ok(())
    }

    /// Makes `table` the local table. What is the same in both is not written, and so not tainted.
    pub fn replace_table(&mut self, table: &Variables) -> Result<()> {
        let old = self.with_path("", |runtime, path| runtime.get(path)).and_then(|copy| self.export(copy))?;
        for (name, _) in old.entries().into_iter().flatten().filter(|(name, _)| table.get(name).is_none()) {
            self.with_name(name, |runtime, name| runtime.remove_in(Scope::Local, name))?;
        }
        for (name, value) in table.as_value().entries().into_iter().flatten() {
            self.meter.charge(8)?;
            if old.get(name).is_none_or(|old| old != value) {
                let value = self.import(&value)?;
                self.with_name(name, |runtime, name| runtime.set_in(Scope::Local, name, value))?;
            }
        }
        Ok(())
    }

    fn move_to_end(&mut self, scope: Scope, at: usize) {
        let (end, scopes) = (self.written(scope).entries.len(), self.scopes());
        scopes.moves += 1;
        scopes.moved.insert((scope, at), (end, scopes.moves));
    }

    /// The variables that the run wrote and still has, in their order, and those that it ever deleted.
    pub(super) fn written_and_removed(&self, scope: Scope) -> (Vec<Entry>, Vec<Entry>) {
        let entries = self.written(scope).entries;
        let Some(Scopes { moved, .. }) = self.state.store.scopes.as_deref().filter(|scopes| scopes.moves > 0) else {
            return (entries.to_vec(), Vec::new());
        };
        let mut order: Vec<_> = (0..entries.len()).filter(|&at| entries[at].value != Val::Absent).collect();
        order.sort_by_key(|&at| moved.get(&(scope, at)).copied().unwrap_or((at, usize::MAX)));
        let removed =
            moved.keys().filter(|(of, _)| *of == scope).map(|&(_, at)| Entry { value: Val::None, ..entries[at] });
        (order.into_iter().map(|at| entries[at]).collect(), removed.collect())
    }
}
