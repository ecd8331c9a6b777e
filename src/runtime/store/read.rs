//! Reading a variable, or a path into one.

use super::{Scope, Store, Supply};
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::data::path::{Path, PathId, Paths, Site, Step, position};
use crate::data::{DictRef, Entry, Key, Val, hash_of};
use crate::runtime::heap::Heap;

/// The entry for `key` in a dict of the run's, and its position.
#[inline(always)]
pub(super) fn entry<'d>(dict: DictRef<'d>, key: Key, heap: &Heap) -> Option<(usize, &'d Entry)> {
    dict.find(
        key.hash,
        #[inline(always)]
        |held| key.is(|| heap.key_bytes(held)),
    )
}

/// What one step of `path` leads to from `parent`.
#[inline(always)]
pub(super) fn child(parent: Val, path: Path, step: &Step, heap: &Heap) -> Option<Val> {
    match (parent, step) {
        (Val::Dict(id), &Step::Key { name, hash }) if id.is_in_document() && !heap.has_objects() => {
            heap.input.entry(heap.input.dict(id), path.key(name, hash)).map(|(_, entry)| entry.value)
        }
        (Val::Dict(id), &Step::Key { name, hash }) => {
            entry(heap.dict(id), path.key(name, hash), heap).map(|(_, entry)| entry.value)
        }
        (Val::List(id) | Val::Tuple(id), &Step::Index(index)) => {
            let items = heap.list(id);
            position(index, items.len()).map(|at| items[at])
        }
        _ => rare_child(parent, path, step, heap),
    }
}

/// A field of a named tuple, or the value at an integer key.
#[cold]
fn rare_child(parent: Val, path: Path, step: &Step, heap: &Heap) -> Option<Val> {
    match (parent, step) {
        (Val::Tuple(id), &Step::Key { name, hash }) => heap.field(id, path.key(name, hash).name()),
        (Val::Dict(id), &Step::Index(index)) => {
            let found = heap.dict(id).find(hash_of(Some(index)), |key| key.as_small() == Some(index));
            found.map(|(_, entry)| entry.value)
        }
        _ => None,
    }
}

/// What the steps of `path` lead to from its variable.
#[inline(always)]
fn descend(mut value: Val, path: Path, heap: &Heap) -> Option<Val> {
    for step in path.steps() {
        value = child(value, path, step, heap)?;
    }
    Some(value)
}

#[inline(never)]
fn descend_from_site(value: Val, site: &Site, paths: &Paths, heap: &Heap) -> Option<Val> {
    descend(value, paths.get(&site.id), heap)
}

impl Store<'_> {
    /// The host's own variable, if it has one of this name that is sure to be neither written nor hidden.
    #[inline(always)]
    pub fn as_given(&self, name: Key, heap: &Heap) -> Option<Val> {
        if self.state.detours.may_hold(name.hash) {
            return None;
        }
        // If another key has the same hash, the detour sorts that out.
        let (_, entry) = self.given.first_with(name.hash)?;
        name.is(|| heap.input.key_bytes(entry.key)).then_some(entry.value)
    }

    /// Whether the variable with this hash may be other than the host gave it.
    #[inline(always)]
    pub fn may_hide(&self, hash: u64) -> bool {
        self.state.detours.may_hold(hash)
    }

    /// Whether the run has its own variable of this name: an item, a write, or a copy of what it looked up.
    #[inline]
    pub(super) fn has_own(&self, name: Key, heap: &Heap) -> bool {
        self.state.is_used
            && (self.state.overlay.get(Scope::Local, name, heap).is_some()
                || entry(self.state.overlay.fetched.view(), name, heap).is_some()
                || self.depth_of_item(name, heap).is_some())
    }

    /// Whether `path` leads to something of the run's own, and not to what the host gave.
    pub fn hides(&self, path: Path, heap: &Heap) -> bool {
        self.has_own(path.variable(), heap) || self.loop_field_at(path, heap).is_some()
    }

    /// Whether one probe shows that the host has nothing at this path. The empty path is the table itself.
    #[inline(always)]
    pub fn was_not_given(&self, site: &Site) -> bool {
        let has_others = self.inputs.supply.is_some() || self.inputs.lookup.is_some();
        !has_others && site.has_variable() && self.given.first_with(site.hash()).is_none()
    }

    /// What the host's table has at a literal path, if its directory or one probe finds that.
    #[inline(always)]
    pub fn given_at(&self, site: &Site, paths: &Paths, heap: &Heap) -> Option<Val> {
        // A container that has been changed is among the heap's objects.
        if let Some(value) = site.find_in(self.directory)
            && !(site.has_steps() && heap.has_objects())
        {
            return Some(value);
        }
        self.probe(site, paths, heap)
    }

    #[inline(never)]
    fn probe(&self, site: &Site, paths: &Paths, heap: &Heap) -> Option<Val> {
        let (_, entry) = self.given.first_with(site.hash())?;
        if !paths.get(&site.id).variable().is(|| heap.input.key_bytes(entry.key)) {
            return None;
        }
        if site.has_steps() { descend_from_site(entry.value, site, paths, heap) } else { Some(entry.value) }
    }

    /// The commonest cases of [`Self::at_hand`] among the detours: the innermost loop, or else a whole variable that was written.
    #[inline(never)]
    pub fn own_at(&self, site: &Site, paths: &Paths, heap: &Heap) -> Option<Val> {
        let path = paths.get(&site.id);
        if self.needs_notes(path.variable()) {
            return None;
        }
        let value = match self.state.loops.last() {
            None if site.has_steps() => return None,
            None => self.state.overlay.get(Scope::Local, path.variable(), heap)??,
            Some(innermost) if !innermost.has_item(path.variable(), heap) => return self.loop_field_at(path, heap),
            Some(innermost) if site.has_steps() => descend_from_site(innermost.item, site, paths, heap)?,
            Some(innermost) => innermost.item,
        };
        Some(value).filter(|value| !matches!(value, Val::Opaque(_)))
    }

    /// Whether reading a variable takes more than finding it.
    #[inline(always)]
    fn needs_notes(&self, name: Key) -> bool {
        let is_replaced = self.inputs.supply.and_then(Supply::preferred) == Some(name.hash);
        self.state.taint.is_followed() || self.state.has_unreadables || is_replaced
    }

    /// What is at `path`, if that is in a variable which is at hand, and reading it needs no note. It gives the same
    /// whichever names are among the detours.
    #[inline(always)]
    pub fn at_hand(&self, path: Path, heap: &Heap) -> Option<Val> {
        let name = path.variable();
        if self.needs_notes(name) {
            return None;
        }
        let variable = if let Some(depth) = self.depth_of_item(name, heap) {
            self.item(depth)
        } else if let Some(field) = self.loop_field_at(path, heap) {
            return Some(field);
        } else if let Some(written) = self.state.overlay.get(Scope::Local, name, heap) {
            written?
        } else if let Some((_, given)) = heap.input.entry(self.given, name) {
            given.value
        } else {
            entry(self.state.overlay.fetched.view(), name, heap)?.1.value
        };
        descend(variable, path, heap).filter(|value| !matches!(value, Val::Opaque(_)))
    }

    /// What is at `path`, if that is in a variable [as given](Self::as_given).
    #[inline]
    pub fn peek(&self, path: Path, heap: &Heap) -> Option<Val> {
        descend(self.as_given(path.variable(), heap)?, path, heap)
    }

    /// What is at `path`. The empty path gives a copy of the table. The caller has paid for the path by its length.
    #[inline(always)]
    pub fn find(&mut self, path: Path, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        let found = self.find_unread(path, heap, meter)?;
        found.map(|value| heap.readable(value)).transpose()
    }

    /// As [`Self::find`], for a caller who will not look into what it finds.
    pub fn find_unread(&mut self, path: Path, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        if !path.has_variable() {
            self.state.taint.note_table_read();
            return if path.is_empty() { self.copy_table(heap, meter).map(Some) } else { Ok(None) };
        }
        if let Some(field) = self.loop_field_at(path, heap) {
            return Ok(Some(field));
        }
        if let Some(lookup) = self.inputs.lookup
            && let Some(answer) = self.ask(lookup, path, heap, meter)
        {
            return answer;
        }
        let variable = self.local(path.variable(), heap, meter)?;
        self.note_read(Scope::Local, path.variable(), variable, heap);
        let Some(mut value) = variable else { return Ok(None) };
        for step in path.steps() {
            match child(value, path, step, heap) {
                Some(inner) => value = inner,
                None => return heap.readable(value).map(|_| None),
            }
        }
        Ok(Some(value))
    }

    /// Fails if `value` holds what the host could not convert.
    #[inline]
    pub fn check_readable(&self, value: Val, heap: &Heap, meter: &mut Meter) -> Result<()> {
        if self.state.has_unreadables { heap.check_readable(value, meter) } else { Ok(()) }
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
        if scope == Scope::Local
            && self.state.hides_supply
            && let Some(text) = self.written_text(name, heap)
        {
            return Ok(Some(text));
        }
        let found = match (scope, self.inputs.lookup) {
            (Scope::Local, _) if self.state.hides_supply => self.unsupplied(name, heap, meter),
            (Scope::Local, None) => self.local(name, heap, meter),
            (Scope::Local, Some(_)) => self.find_unread(PathId::of_key(name).in_text(name.text), heap, meter),
            (Scope::Global, _) => self.global(name, heap, meter),
        }?;
        self.note_read(scope, name, found, heap);
        found.map(|value| heap.readable(value)).transpose()
    }

    /// The local variable of exactly this name as the run was given it, whatever it has written since.
    pub fn named(&mut self, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        if !self.state.hides_supply && self.state.overlay.get(Scope::Local, name, heap).is_none() {
            return self.variable(Scope::Local, name, heap, meter);
        }
        let found = self.initial(name, heap, meter)?;
        self.note_initial_read(name, heap);
        found.map(|value| heap.readable(value)).transpose()
    }

    #[inline(always)]
    fn unsupplied(&mut self, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        if let Some(written) = self.state.overlay.get(Scope::Local, name, heap) {
            return Ok(written);
        }
        match heap.input.entry(self.given, name) {
            Some((_, given)) => Ok(Some(given.value)),
            None => self.look_up(name, heap, meter),
        }
    }

    /// A local variable, without a thought for taint.
    #[inline(always)]
    pub(super) fn local(&mut self, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        if let Some(depth) = self.depth_of_item(name, heap) {
            return Ok(Some(self.item(depth)));
        }
        match self.state.overlay.get(Scope::Local, name, heap) {
            Some(written) => Ok(written),
            None => self.initial(name, heap, meter),
        }
    }

    /// A local variable as the run found it, though a container may have been changed in place since.
    #[inline(always)]
    pub(super) fn initial(&mut self, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        let given = heap.input.entry(self.given, name).map(|(_, entry)| entry.value);
        let is_fetched = match self.inputs.supply {
            Some(supply) => given.is_none() || supply.preferred() == Some(name.hash),
            None => given.is_none() && self.inputs.lookup.is_some(),
        };
        if is_fetched { self.fetch(name, heap, meter) } else { Ok(given) }
    }

    /// The variables of a table that the run has written, each in the place that it first had.
    pub fn written(&self, scope: Scope) -> &[Entry] {
        self.state.overlay.table(scope).view().entries
    }

    /// Whether the host gave a global variable this value. Containers count as the same.
    pub fn is_global_as_given(&self, name: Key, value: Val, heap: &Heap) -> bool {
        let Some(globals) = self.inputs.terms.globals() else { return false };
        globals.document().entry(globals.table(), name).is_some_and(|(_, given)| match (given.value, value) {
            (Val::Str(given), Val::Str(held)) => globals.document().text(given) == heap.text(held),
            (given, held) => given == held || given.is_container() && held.is_container(),
        })
    }

    /// The host's globals are not in the heap's document, so one is copied to the overlay when it is first read.
    fn global(&mut self, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        if let Some(written) = self.state.overlay.get(Scope::Global, name, heap) {
            return Ok(written);
        }
        let Some(globals) = self.inputs.terms.globals() else { return Ok(None) };
        let Some((_, given)) = globals.document().entry(globals.table(), name) else { return Ok(None) };
        self.state.is_used = true;
        self.state.has_unreadables |= globals.document().has_unreadables();
        let value = heap.import(globals.document(), given.value, meter)?;
        self.put_variable(Scope::Global, name, None, value, heap, meter)?;
        Ok(Some(value))
    }
}
