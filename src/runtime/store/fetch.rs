//! Variables that come onto the heap when they are first read: those of a host's [`Lookup`], and of a [`Supply`].

use super::read::entry;
use super::{Store, Supply};
use crate::base::error::{Error, Result};
use crate::base::limits::{Limits, MOST_BYTES};
use crate::base::meter::Meter;
use crate::data::path::Path;
use crate::data::{Dict, Entry, Key, NameFilter, Val, Value};
use crate::runtime::heap::{Heap, SHORT_BYTES};
use crate::runtime::lookup::{Lookup, Peek};

impl Store<'_> {
    /// A variable that is not to be taken from the host's table.
    #[inline(never)]
    pub(super) fn fetch(&mut self, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        if self.inputs.supply.and_then(Supply::preferred) != Some(name.hash)
            && let Some(value) = self.look_up(name, heap, meter)?
        {
            return Ok(Some(value));
        }
        let Some(supply) = self.inputs.supply else { return Ok(None) };
        if let Some((_, known)) = entry(self.state.overlay.supplied.view(), name, heap) {
            return Ok(Some(known.value));
        }
        let supplied = supply.fetch(name, heap, meter)?;
        if let Some(value @ Val::Str(text)) = supplied
            && text.len() >= SHORT_BYTES
        {
            self.supply(name, value, heap, meter)?;
        }
        Ok(supplied)
    }

    /// A variable of the host's lookup.
    #[inline]
    pub(super) fn look_up(&mut self, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        let Some(lookup) = self.inputs.lookup else { return Ok(None) };
        if let Some((_, known)) = entry(self.state.overlay.fetched.view(), name, heap) {
            return Ok(Some(known.value));
        }
        match lookup.variable(name.name()).map_err(Error::ending_the_run)? {
            Some(variable) => self.take_in(name, &variable, heap, meter).map(Some),
            None => Ok(None),
        }
    }

    /// Puts a text or a number in place of what the supply has under this name. That is no write.
    pub fn supply(&mut self, name: Key, value: Val, heap: &mut Heap, meter: &mut Meter) -> Result<()> {
        self.state.is_used = true;
        let supplied = &mut self.state.overlay.supplied;
        match entry(supplied.view(), name, heap) {
            Some((at, _)) => supplied.set(at, value),
            None => add_entry(supplied, name, value, heap, meter)?,
        }
        Ok(())
    }

    /// From now on, [`Self::variable`] finds nothing of the supply's. Paths and [`Self::named`] still do.
    pub fn hide_supply(&mut self) {
        (self.state.hides_supply, self.state.is_used) = (true, true);
    }

    /// A host's data costs a run nothing, wherever it is. But the heap has a size that nothing may pass, so only the
    /// part of that which the run's own limit leaves is free.
    fn take_in(&mut self, name: Key, variable: &Value, heap: &mut Heap, meter: &mut Meter) -> Result<Val> {
        /// A value takes at most this many times as much on the heap as in a document.
        const GROWTH: usize = 16;
        let (document, taken) = (&*variable.document, self.state.fetched_bytes);
        let spare = (MOST_BYTES - meter.limits.memory_bytes.min(MOST_BYTES)).saturating_sub(taken);
        self.state.is_used = true;
        // The copy can be changed in place, and then the slots of the paths into it are out of date.
        self.state.detours.add(NameFilter::of(name.hash));
        let value = if document.bytes().saturating_mul(GROWTH) < spare {
            let mut free = Meter::new(&Limits::HIGHEST);
            let value = heap.import(document, variable.root, &mut free)?;
            self.state.fetched_bytes += free.memory_used();
            meter.pass_time(free.instructions_used());
            value
        } else {
            heap.import(document, variable.root, meter)?
        };
        self.state.overlay.has_fetched_containers |= value.is_container();
        self.state.has_unreadables |= document.has_unreadables();
        add_entry(&mut self.state.overlay.fetched, name, value, heap, meter).map(|()| value)
    }

    /// What the host says is at `path`, if it is the one to ask and cares to answer.
    #[inline(always)]
    pub(super) fn ask(
        &self,
        lookup: &dyn Lookup,
        path: Path,
        heap: &mut Heap,
        meter: &mut Meter,
    ) -> Option<Result<Option<Val>>> {
        let name = path.variable();
        let mut answer = None;
        let is_given = || !self.given.entries.is_empty() && heap.input.entry(self.given, name).is_some();
        if self.inputs.supply.is_none() && !self.has_own(name, heap) && !is_given() {
            lookup.peek(Peek { path, heap, meter, answer: &mut answer });
        }
        answer
    }

    /// The names that the table may have beside those of the host's own and of the overlay.
    pub(super) fn other_names(&self, meter: &mut Meter) -> Result<Vec<String>> {
        let mut names = self.inputs.lookup.map_or(Ok(Vec::new()), Lookup::names).map_err(Error::ending_the_run)?;
        names.extend(self.inputs.supply.into_iter().flat_map(Supply::names).map(String::from));
        meter.charge(4 * names.len()).map(|()| names)
    }
}

fn add_entry(dict: &mut Dict, name: Key, value: Val, heap: &mut Heap, meter: &mut Meter) -> Result<()> {
    meter.allocate(Dict::ENTRY_BYTES)?;
    let key = Val::Str(heap.add_text(name.name(), meter)?);
    dict.push(Entry { hash: name.hash, key, value });
    Ok(())
}
