//! Reading a variable, or a path into one.

use super::{Scope, Store, Supply};
use crate::data::{Dict, DictRef, Entry, Key, Val};
use crate::error::Result;
use crate::heap::{Heap, SHORT_BYTES};
use crate::meter::Meter;
use crate::path::{Path, PathId, Step, position};

/// The entry for `key` in a dict of the run's, and its position.
#[inline(always)]
pub(super) fn entry<'d>(dict: DictRef<'d>, key: Key, heap: &Heap) -> Option<(usize, &'d Entry)> {
    dict.find(key.hash, |held| key.is(|| heap.key_bytes(held)))
}

/// What one step of `path` leads to from `parent`.
#[inline(always)]
pub(super) fn child(parent: Val, path: Path, step: &Step, heap: &Heap) -> Option<Val> {
    match (parent, step) {
        (Val::Dict(id), &Step::Key { name, hash }) => {
            entry(heap.dict(id), path.key(name, hash), heap).map(|(_, entry)| entry.value)
        }
        (Val::List(id) | Val::Tuple(id), &Step::Index(index)) => {
            let items = heap.list(id);
            position(index, items.len()).map(|at| items[at])
        }
        _ => None,
    }
}

/// What the steps of `path` lead to from its variable.
#[inline(never)]
fn descend(mut value: Val, path: Path, heap: &Heap) -> Option<Val> {
    for step in path.steps() {
        value = child(value, path, step, heap)?;
    }
    Some(value)
}

impl Store<'_> {
    /// The host's own variable, if it has one of this name that is sure to be neither written nor tainted.
    #[inline(always)]
    pub fn as_given(&self, name: Key, heap: &Heap) -> Option<Val> {
        if self.state.detours.may_hold(name.hash) {
            return None;
        }
        heap.input.entry(self.given, name).map(|(_, entry)| entry.value)
    }

    /// What is at `path`, if that is in a variable [as given](Self::as_given).
    #[inline(always)]
    pub fn peek(&self, path: Path, heap: &Heap) -> Option<Val> {
        let variable = self.as_given(path.variable(), heap)?;
        if path.has_steps() { descend(variable, path, heap) } else { Some(variable) }
    }

    /// What is at `path`. The empty path gives a copy of the table. The caller has paid for the path by its length.
    pub fn find(&mut self, path: Path, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        if !path.has_variable() {
            self.note_read(Scope::Local, path, heap, meter)?;
            return if path.is_empty() { self.copy_table(heap, meter).map(Some) } else { Ok(None) };
        }
        if self.state.taint.watches(path.variable()) {
            self.note_read(Scope::Local, path, heap, meter)?;
        }
        Ok(match self.local(path.variable(), heap, meter)? {
            Some(variable) if path.has_steps() => descend(variable, path, heap),
            found => found,
        })
    }

    /// The variable of exactly this name.
    #[inline(always)]
    pub fn variable(&mut self, scope: Scope, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        if scope == Scope::Local
            && let Some(value) = self.as_given(name, heap)
        {
            return Ok(Some(value));
        }
        self.variable_by_detour(scope, name, heap, meter)
    }

    #[inline(never)]
    fn variable_by_detour(
        &mut self,
        scope: Scope,
        name: Key,
        heap: &mut Heap,
        meter: &mut Meter,
    ) -> Result<Option<Val>> {
        if self.state.taint.watches(name) {
            self.note_read(scope, PathId::of_key(name).in_text(name.text), heap, meter)?;
        }
        match scope {
            Scope::Local => self.local(name, heap, meter),
            Scope::Global => self.global(name, heap, meter),
        }
    }

    /// A local variable, without a thought for taint.
    #[inline(always)]
    pub(super) fn local(&mut self, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        match self.state.overlay.get(Scope::Local, name, heap) {
            Some(written) => Ok(written),
            None => self.initial(name, heap, meter),
        }
    }

    /// A local variable as the run found it, though a container may have been changed in place since.
    #[inline(always)]
    pub(super) fn initial(&mut self, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        let given = heap.input.entry(self.given, name).map(|(_, entry)| entry.value);
        match self.inputs.supply {
            Some(supply) if given.is_none() || supply.preferred() == Some(name.hash) => {
                self.fetch(supply, name, heap, meter)
            }
            _ => Ok(given),
        }
    }

    /// What is costly to fetch is kept for the next read.
    #[inline(never)]
    fn fetch(&mut self, supply: &dyn Supply, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        if let Some((_, known)) = entry(self.state.overlay.fetched.view(), name, heap) {
            return Ok(Some(known.value));
        }
        let fetched = supply.fetch(name, heap, meter)?;
        if let Some(value @ Val::Str(text)) = fetched
            && text.len() >= SHORT_BYTES
        {
            meter.allocate(Dict::ENTRY_BYTES)?;
            let key = Val::Str(heap.add_text(name.name(), meter)?);
            self.state.is_used = true;
            self.state.overlay.fetched.push(Entry { hash: name.hash, key, value });
        }
        Ok(fetched)
    }

    /// The host's globals are not in the heap's document, so one is copied to the overlay when it is first read.
    fn global(&mut self, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        if let Some(written) = self.state.overlay.get(Scope::Global, name, heap) {
            return Ok(written);
        }
        let Some(globals) = self.inputs.terms.globals() else { return Ok(None) };
        let Some((_, given)) = globals.document().entry(globals.table(), name) else { return Ok(None) };
        let value = heap.import(globals.document(), given.value, meter)?;
        self.put_variable(Scope::Global, name, None, value, heap, meter)?;
        Ok(Some(value))
    }
}
