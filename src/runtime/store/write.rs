//! Writing a variable, or a path into one.

use super::read::{child, entry};
use super::{Scope, Store};
use crate::base::error::{Error, Quoted, Result, error, fail};
use crate::base::limits::{DATA_NESTING, data_too_deep};
use crate::base::meter::Meter;
use crate::base::platform::saturated;
use crate::data::path::{Path, Step, position};
use crate::data::{Dict, Entry, Id, Key, NameFilter, Text, Val};
use crate::runtime::heap::{Heap, Survey};

/// Whether a value can be stored as it is, with no look inside.
#[inline(always)]
fn is_plain(value: Val) -> bool {
    matches!(value, Val::Str(_) | Val::Int(_) | Val::Float(_) | Val::True | Val::False | Val::None)
}

impl Store<'_> {
    /// `vars[path] = value`.
    #[inline(always)]
    pub fn set(&mut self, path: Path, value: Val, heap: &mut Heap, meter: &mut Meter) -> Result<()> {
        if path.has_steps() || !path.has_variable() {
            return self.set_inside(path, value, heap, meter);
        }
        self.set_variable(Scope::Local, path.variable(), value, heap, meter)
    }

    /// Writes the local variable of exactly this name, which is also the string `spelling`.
    #[inline(always)]
    pub fn set_spelt(
        &mut self,
        name: Key,
        spelling: Text,
        value: Val,
        heap: &mut Heap,
        meter: &mut Meter,
    ) -> Result<()> {
        if !is_plain(value) {
            self.check_storable(value, 0, heap, meter)?;
        }
        self.write_whole(Scope::Local, (name, Some(spelling)), value, heap, meter)
    }

    /// Writes the variable of exactly this name.
    #[inline(never)]
    pub fn set_variable(
        &mut self,
        scope: Scope,
        name: Key,
        value: Val,
        heap: &mut Heap,
        meter: &mut Meter,
    ) -> Result<()> {
        if !is_plain(value) {
            self.check_storable(value, 0, heap, meter)?;
        }
        self.write_whole(scope, (name, None), value, heap, meter)
    }

    /// Inside a loop, a write to the name of its item changes the item, and not the variable that this hides.
    #[inline(always)]
    fn write_whole(
        &mut self,
        scope: Scope,
        (name, spelling): (Key, Option<Text>),
        value: Val,
        heap: &mut Heap,
        meter: &mut Meter,
    ) -> Result<()> {
        if let Some(depth) = self.depth_of_item(name, heap) {
            self.state.loops[depth].item = value;
            return Ok(());
        }
        let at = self.put_variable(scope, name, spelling, value, heap, meter)?;
        self.state.taint.note_write(scope, at);
        Ok(())
    }

    /// Writes text that was typed in a template, and so is as trusted as that. `spelling` is the name as a string.
    #[inline(always)]
    pub fn set_typed(
        &mut self,
        name: Key,
        spelling: Option<Text>,
        text: Text,
        heap: &mut Heap,
        meter: &mut Meter,
    ) -> Result<()> {
        let at = self.put_variable(Scope::Local, name, spelling, Val::Str(text), heap, meter)?;
        self.state.taint.note_typed_write(at);
        Ok(())
    }

    /// Gives the variable's position in the overlay.
    #[inline(always)]
    pub(super) fn put_variable(
        &mut self,
        scope: Scope,
        name: Key,
        spelling: Option<Text>,
        value: Val,
        heap: &mut Heap,
        meter: &mut Meter,
    ) -> Result<usize> {
        self.state.is_used = true;
        if scope == Scope::Local {
            self.state.detours.add(NameFilter::of(name.hash));
        }
        self.state.overlay.put(scope, name, spelling, value, heap, meter)
    }

    pub fn remove(&mut self, scope: Scope, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<()> {
        if self.variable(scope, name, heap, meter)?.is_none() {
            return Ok(());
        }
        self.state.is_used = true;
        self.state.detours.add(NameFilter::of(name.hash));
        self.state.overlay.remove(scope, name, heap, meter)
    }

    /// To be called when a container is changed other than through a path.
    pub fn note_change(&mut self, container: Val, meter: &mut Meter) -> Result<()> {
        (self.state.overlay.needs_check, self.state.is_used) = (true, true);
        self.state.taint.note_container_change();
        self.state.overlay.note_change(container, meter)
    }

    /// Fails unless `value` is data that can be written out from `depth` containers down.
    #[inline(never)]
    fn check_storable(&mut self, value: Val, depth: usize, heap: &Heap, meter: &mut Meter) -> Result<()> {
        let extent = meter.temporarily(|meter| Survey::new(heap, false).measure(value, meter))?;
        let host_limits = self.inputs.terms.host_limits();
        if extent.bytes > host_limits.memory_bytes {
            Meter::new(host_limits).allocate(extent.bytes)?;
        }
        if depth + extent.depth > DATA_NESTING {
            return Err(data_too_deep());
        }
        (self.state.overlay.needs_check, self.state.is_used) = (true, true);
        Ok(())
    }

    #[inline(never)]
    fn set_inside(&mut self, path: Path, value: Val, heap: &mut Heap, meter: &mut Meter) -> Result<()> {
        let steps = path.steps();
        if path.is_empty() {
            fail!(Value, "cannot write to the empty path");
        }
        let depth = steps.len() - usize::from(!path.has_variable());
        if !is_plain(value) || depth > DATA_NESTING {
            self.check_storable(value, depth, heap, meter)?;
        }
        self.state.is_used = true;
        self.state.overlay.count_write(path.text().len(), value);
        if !path.has_variable() {
            // A fault further along the path comes first, as it does under any other dict.
            branch(path, &steps[1..], value, heap, meter)?;
            return Err(does_not_fit(path, "a dict takes a key, not an index"));
        }
        let name = path.variable();
        let Some(mut parent) = self.local(name, heap, meter)?.filter(|held| held.is_container()) else {
            let branch = branch(path, steps, value, heap, meter)?;
            return self.write_whole(Scope::Local, (name, None), branch, heap, meter);
        };
        let mut at = 0;
        while at + 1 < steps.len()
            && let Some(inner) = child(parent, path, &steps[at], heap).filter(|held| held.is_container())
        {
            (parent, at) = (inner, at + 1);
        }
        let branch = branch(path, &steps[at + 1..], value, heap, meter)?;
        self.state.overlay.note_change(parent, meter)?;
        self.state.taint.note_container_change();
        put(parent, path, steps[at], branch, heap, meter)
    }
}

/// New containers that hold `value` at `steps`. They are built apart, so that a failure changes nothing.
fn branch(path: Path, steps: &[Step], mut value: Val, heap: &mut Heap, meter: &mut Meter) -> Result<Val> {
    for &step in steps.iter().rev() {
        let container = match step {
            Step::Index(_) => Val::List(heap.add_list(Vec::new(), meter)?),
            Step::Key { .. } => Val::Dict(heap.add_dict(meter)?),
        };
        put(container, path, step, value, heap, meter)?;
        value = container;
    }
    Ok(value)
}

fn put(parent: Val, path: Path, step: Step, value: Val, heap: &mut Heap, meter: &mut Meter) -> Result<()> {
    match (parent, step) {
        (Val::Dict(dict), Step::Key { name, hash }) => put_entry(dict, path.key(name, hash), value, heap, meter),
        (Val::List(list), Step::Index(index)) => put_item(list, index, value, heap, meter),
        (Val::Tuple(_), _) => Err(does_not_fit(path, "a tuple cannot be changed")),
        (Val::List(_), _) => Err(does_not_fit(path, "a list takes an index, not a key")),
        _ => Err(does_not_fit(path, "a dict takes a key, not an index")),
    }
}

#[cold]
fn does_not_fit(path: Path, why: &str) -> Error {
    error!(Type, "cannot write to {}: {why}", Quoted(path.text()))
}

fn put_entry(dict: Id, name: Key, value: Val, heap: &mut Heap, meter: &mut Meter) -> Result<()> {
    if let Some((at, _)) = entry(heap.dict(dict), name, heap) {
        heap.dict_mut(dict, meter)?.set(at, value);
        return Ok(());
    }
    meter.allocate(Dict::ENTRY_BYTES)?;
    let key = Val::Str(heap.add_text(name.name(), meter)?);
    heap.dict_mut(dict, meter)?.push(Entry { hash: name.hash, key, value });
    Ok(())
}

fn put_item(list: Id, index: i64, value: Val, heap: &mut Heap, meter: &mut Meter) -> Result<()> {
    let len = heap.list(list).len();
    let at = match position(index, len) {
        Some(at) => at,
        None if index < 0 => fail!(Index, "list assignment index out of range"),
        None => saturated(index),
    };
    let missing = at.saturating_add(1).saturating_sub(len);
    meter.allocate_items::<Val>(missing)?;
    let items = heap.list_mut(list, meter)?;
    items.reserve(missing);
    if let Err(error) = meter.in_stretches(missing, |stretch| items.resize(len + stretch.end, Val::None)) {
        items.truncate(len);
        return Err(error);
    }
    items[at] = value;
    Ok(())
}
