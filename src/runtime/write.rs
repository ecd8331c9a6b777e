//! Writing to a path in the variable table.

use super::Runtime;
use super::taint::Slot;
use crate::data::{Dict, Entry, Id, Val};
use crate::error::{Quoted, Result, fail};
use crate::limits::{DATA_NESTING, data_too_deep};
use crate::path::{Path, Step, position};

impl Runtime<'_> {
    /// `vars[path] = value`.
    #[inline]
    pub fn set(&mut self, path: Path, value: Val) -> Result<()> {
        // Writing a scalar over what the run wrote before is common, and needs no check at all.
        let ((hash, _), store) = (path.first_key(), &mut self.state.store);
        if let Val::Str(_) | Val::Int(_) = value
            && hash & 1 == 0
            && !path.has_more_steps()
            && store.taint.is_none()
            && let Some(at) = store.overlay.view().position(hash, |_| true)
        {
            store.overlay.set(at, value);
            return Ok(());
        }
        self.set_new(path, value)
    }

    #[inline(never)]
    fn set_new(&mut self, path: Path, value: Val) -> Result<()> {
        self.state.is_used = true;
        match (path.steps(), value) {
            (
                &[step @ Step::Key { .. }],
                Val::Str(_) | Val::Int(_) | Val::Float(_) | Val::True | Val::False | Val::None,
            ) => {
                self.put(Val::Absent, path, step, value)?;
                self.note_write(Val::Absent, step)
            }
            _ => self.set_any(path, value),
        }
    }

    #[inline(never)]
    fn set_any(&mut self, path: Path, value: Val) -> Result<()> {
        let Some((_, leading)) = path.steps().split_last() else { fail!(Value, "cannot write to the empty path") };
        if leading.len() + self.check_storable(value)? > DATA_NESTING {
            return Err(data_too_deep());
        }
        // Follow the containers that exist. The table itself is `Absent`.
        let (mut parent, mut existing) = (Val::Absent, 0);
        for step in leading {
            let child = if existing == 0 { self.variable(path, step) } else { self.heap.child(parent, path, step) };
            let Some(child) = child.filter(|child| child.is_container()) else { break };
            (parent, existing) = (child, existing + 1);
        }
        // Build the rest apart, so that a failure changes nothing.
        let mut branch = value;
        for &step in path.steps()[existing + 1..].iter().rev() {
            let container = match step {
                Step::Index(_) => Val::List(self.heap.add_list(Vec::new(), &mut self.meter)?),
                Step::Key { .. } => Val::Dict(self.heap.add_dict(&mut self.meter)?),
            };
            self.put(container, path, step, branch)?;
            branch = container;
        }
        self.put(parent, path, path.steps()[existing], branch)?;
        self.state.store.needs_check |= branch.is_container() || matches!(branch, Val::Big(_));
        // The keys of a new branch come from the path, so all of the branch is written, and not only its leaf.
        self.note_write(parent, path.steps()[existing])
    }

    #[inline(always)]
    pub(super) fn put(&mut self, parent: Val, path: Path, step: Step, value: Val) -> Result<()> {
        match (parent, step) {
            (Val::Absent | Val::Dict(_), Step::Key { name, hash }) => {
                let dict =
                    if let Val::Dict(id) = parent { self.heap.dict(id) } else { self.state.store.overlay.view() };
                let found = self.heap.entry(dict, path, name, hash).map(|(at, _)| at);
                let key = match found {
                    Some(_) => Val::Absent,
                    None => self.meter.allocate(Dict::ENTRY_BYTES).and_then(|()| self.new_text(path.name(name)))?,
                };
                let dict = match parent {
                    Val::Dict(id) => self.heap.dict_mut(id, &mut self.meter)?,
                    _ => {
                        self.state.store.unsettled |= 1 << (hash >> 58);
                        &mut self.state.store.overlay
                    }
                };
                match found {
                    Some(at) => dict.set(at, value),
                    None => dict.push(Entry { hash, key, value }),
                }
                Ok(())
            }
            (Val::List(id), Step::Index(index)) => self.put_item(id, index, value),
            (Val::Tuple(_), _) => fail!(Type, "cannot write to {}: a tuple cannot be changed", Quoted(path.text())),
            (Val::List(_), _) => {
                fail!(Type, "cannot write to {}: a list takes an index, not a key", Quoted(path.text()))
            }
            _ => fail!(Type, "cannot write to {}: a dict takes a key, not an index", Quoted(path.text())),
        }
    }

    fn put_item(&mut self, list: Id, index: i64, value: Val) -> Result<()> {
        let len = self.heap.list(list).len();
        let at = match position(index, len) {
            Some(at) => at,
            None if index < 0 => fail!(Index, "list assignment index out of range"),
            None => usize::try_from(index).unwrap_or(usize::MAX),
        };
        self.meter.allocate_items::<Val>(at.saturating_add(1).saturating_sub(len))?;
        let items = self.heap.list_mut(list, &mut self.meter)?;
        items.reserve((at + 1).saturating_sub(len));
        let padded =
            self.meter.in_stretches((at + 1).saturating_sub(len), |stretch| items.resize(len + stretch.end, Val::None));
        padded.map(|()| items[at] = value).inspect_err(|_| items.truncate(len))
    }

    /// To be called when a container is changed other than through a path.
    pub fn note_change(&mut self, container: Val) -> Result<()> {
        (self.state.store.needs_check, self.state.is_used) = (true, true);
        self.state.store.taint.as_mut().map_or(Ok(()), |taint| taint.log((container, Slot::All), &mut self.meter))
    }
}
