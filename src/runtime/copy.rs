//! The copy of the whole table that the empty path reads.

use foldhash::HashMap;

use super::compare::deeper;
use super::{Runtime, Scope};
use crate::data::Val;
use crate::error::Result;

impl Runtime<'_> {
    /// A deep copy of the whole table, in which what was shared is shared.
    #[cold]
    pub(super) fn copy_table(&mut self) -> Result<Val> {
        let (table, mut copies) = (self.heap.add_dict(&mut self.meter)?, HashMap::default());
        for entry in self.table.entries {
            if self.overwritten(entry) != Some(Val::Absent) {
                self.insert_entry(table, *entry)?;
            }
        }
        self.meter.charge(self.written(Scope::Local).entries.len())?;
        for entry in self.written_and_removed(Scope::Local).0 {
            self.insert_entry(table, entry)?;
        }
        self.copy_contents(Val::Dict(table), 0, &mut copies).map(|()| Val::Dict(table))
    }

    /// Replaces each container in a new container with a deep copy.
    fn copy_contents(&mut self, container: Val, depth: usize, copies: &mut HashMap<Val, Val>) -> Result<()> {
        let depth = deeper(depth)?;
        for at in 0..self.length(container)?.unwrap_or(0) {
            self.meter.charge(1)?;
            let original = match container {
                Val::Dict(id) => self.heap.dict(id).entries[at].value,
                Val::List(id) | Val::Tuple(id) => self.heap.list(id)[at],
                _ => break,
            };
            let known = copies.get(&original).copied();
            let copy = match (known, original) {
                (Some(copy), _) => copy,
                (_, Val::Dict(id)) => Val::Dict(self.heap.copy_dict(id, &mut self.meter)?),
                (_, Val::List(id)) => Val::List(self.heap.copy_list(id, &mut self.meter)?),
                (_, Val::Tuple(id)) => Val::Tuple(self.heap.copy_list(id, &mut self.meter)?),
                _ => continue,
            };
            if known.is_none() {
                self.meter.allocate_items::<(Val, Val)>(2)?;
                copies.insert(original, copy);
                self.copy_contents(copy, depth, copies)?;
            }
            match container {
                Val::Dict(id) => self.heap.dict_mut(id, &mut self.meter)?.set(at, copy),
                Val::List(id) | Val::Tuple(id) => self.heap.list_mut(id, &mut self.meter)?[at] = copy,
                _ => break,
            }
        }
        Ok(())
    }
}
