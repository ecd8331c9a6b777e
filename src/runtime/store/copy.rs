//! The copy of the whole table that the empty path reads.

use super::read::entry;
use super::{Scope, Store};
use crate::base::error::Result;
use crate::base::limits::{DATA_NESTING, data_too_deep};
use crate::base::meter::Meter;
use crate::base::platform::HashMap;
use crate::data::{Dict, Entry, Key, Val};
use crate::runtime::heap::Heap;

impl Store<'_> {
    /// A deep copy of the whole table, in which what was shared is shared.
    #[cold]
    pub(super) fn copy_table(&mut self, heap: &mut Heap, meter: &mut Meter) -> Result<Val> {
        let (input, mut table) = (heap.input, Dict::default());
        for given in self.given.entries {
            meter.charge(2)?;
            if let Some(value) = self.local(input.key_of(given), heap, meter)? {
                meter.allocate(Dict::ENTRY_BYTES)?;
                table.push(Entry { value, ..*given });
            }
        }
        for name in &self.other_names(meter)? {
            let name = Key::new(name);
            if entry(table.view(), name, heap).is_none()
                && self.initial(name, heap, meter)?.is_some()
                && let Some(value) = self.local(name, heap, meter)?
            {
                meter.allocate(Dict::ENTRY_BYTES)?;
                table.push(Entry { hash: name.hash, key: Val::Str(heap.add_text(name.name(), meter)?), value });
            }
        }
        meter.charge(2 * self.state.overlay.locals.view().entries.len())?;
        for written in self.state.overlay.touched(Scope::Local).written {
            if entry(table.view(), heap.key_of(&written), heap).is_none() {
                meter.allocate(Dict::ENTRY_BYTES)?;
                table.push(written);
            }
        }
        for open in &self.state.loops {
            meter.allocate(Dict::ENTRY_BYTES)?;
            let item = Entry { hash: open.hash, key: Val::Str(open.name), value: open.item };
            match entry(table.view(), heap.key_of(&item), heap) {
                Some((at, _)) => table.set(at, item.value),
                None => table.push(item),
            }
        }
        let copy = heap.add_dict(meter)?;
        *heap.dict_mut(copy, meter)? = table;
        copy_contents(Val::Dict(copy), 0, &mut HashMap::default(), heap, meter)?;
        Ok(Val::Dict(copy))
    }
}

/// Replaces each container in a new container with a deep copy.
fn copy_contents(
    container: Val,
    depth: usize,
    copies: &mut HashMap<Val, Val>,
    heap: &mut Heap,
    meter: &mut Meter,
) -> Result<()> {
    // The table itself is one level above the data.
    if depth > DATA_NESTING {
        return Err(data_too_deep());
    }
    for at in 0.. {
        meter.charge(1)?;
        let original = match container {
            Val::Dict(id) => heap.dict(id).entries.get(at).map(|entry| entry.value),
            Val::List(id) | Val::Tuple(id) => heap.list(id).get(at).copied(),
            _ => None,
        };
        let Some(original) = original else { break };
        let known = if original.is_container() { copies.get(&original).copied() } else { None };
        let copy = match (known, original) {
            (Some(copy), _) => copy,
            (_, Val::Dict(id)) => Val::Dict(heap.copy_dict(id, meter)?),
            (_, Val::List(id)) => Val::List(heap.copy_list(id, meter)?),
            (_, Val::Tuple(id)) => {
                let copy = heap.copy_list(id, meter)?;
                if let Some(names) = heap.field_names(id).cloned() {
                    heap.name_fields(copy, &names, meter)?;
                }
                Val::Tuple(copy)
            }
            _ => continue,
        };
        if known.is_none() {
            meter.allocate_items::<(Val, Val)>(2)?;
            copies.insert(original, copy);
            copy_contents(copy, depth + 1, copies, heap, meter)?;
        }
        match container {
            Val::Dict(id) => heap.dict_mut(id, meter)?.set(at, copy),
            Val::List(id) | Val::Tuple(id) => heap.list_mut(id, meter)?[at] = copy,
            _ => break,
        }
    }
    Ok(())
}
