//! Building, joining, repeating and going through lists, tuples, dicts and texts.

use super::Runtime;
use crate::base::error::{Result, fail};
use crate::base::platform::saturated;
use crate::data::{Dict, Entry, Id, Text, Val};
use crate::semantics::operators::Binary;
use crate::semantics::text;

impl Runtime<'_> {
    /// `len(value)`, if it has one. That of a range may not fit a `usize`.
    #[inline(always)]
    pub fn length(&mut self, value: Val) -> Result<Option<u64>> {
        let length = match value {
            Val::Str(held) if held.len() < text::SHORT_LENGTH => text::short_length(self.heap.bytes(held)),
            Val::Str(held) => text::length(self.heap.text(held), &mut self.meter)?,
            Val::List(id) | Val::Tuple(id) => self.heap.list(id).len(),
            Val::Dict(id) => self.heap.dict(id).entries.len(),
            _ => return self.heap.lazy_length(value),
        };
        Ok(Some(length as u64))
    }

    /// A sequence of what iterating over `value` gives. For a list or a tuple, that is itself.
    #[inline]
    pub fn items(&mut self, value: Val) -> Result<Id> {
        match value {
            Val::List(id) | Val::Tuple(id) => Ok(id),
            _ => self.listed(value),
        }
    }

    /// `list(value)`.
    pub fn listed(&mut self, value: Val) -> Result<Id> {
        let Some(count) = self.length(value)?.map(saturated) else {
            fail!(Type, "'{}' object is not iterable", value.type_name())
        };
        self.meter.allocate_items::<Val>(count)?;
        let mut items = self.heap.spare_list();
        items.reserve_exact(count);
        match value {
            Val::Str(whole) => {
                let mut each =
                    self.heap.text(whole).char_indices().map(|(at, c)| Val::Str(whole.slice(at..at + c.len_utf8())));
                self.meter.in_stretches(count, |stretch| items.extend(each.by_ref().take(stretch.len())))?;
            }
            Val::Dict(id) => items.extend(self.heap.dict(id).entries.iter().map(|entry| entry.key)),
            Val::List(id) | Val::Tuple(id) => {
                self.meter.in_stretches(count, |stretch| items.extend(&self.heap.list(id)[stretch]))?
            }
            _ => self.list_lazy(value, count, &mut items)?,
        }
        self.heap.add_list(items, &mut self.meter)
    }

    /// The items for `count` targets.
    pub fn unpack(&mut self, value: Val, count: usize) -> Result<Id> {
        match self.length(value)?.map(saturated) {
            None => fail!(Type, "cannot unpack non-iterable {} object", value.type_name()),
            Some(len) if len > count => fail!(Value, "too many values to unpack (expected {count})"),
            Some(len) if len < count => fail!(Value, "not enough values to unpack (expected {count}, got {len})"),
            Some(_) => self.items(value),
        }
    }

    pub fn new_tuple(&mut self, items: &[Val]) -> Result<Val> {
        self.heap.add_list_of(items, &mut self.meter).map(Val::Tuple)
    }

    #[inline]
    pub fn push_item(&mut self, list: Id, item: Val) -> Result<()> {
        self.meter.allocate_items::<Val>(1)?;
        self.heap.list_mut(list, &mut self.meter).map(|items| items.push(item))
    }

    /// `dict[key] = value`.
    pub fn insert(&mut self, dict: Id, key: Val, value: Val) -> Result<()> {
        let hash = self.heap.hash(key, 0, &mut self.meter)?;
        self.insert_entry(dict, Entry { hash, key, value })
    }

    pub(super) fn insert_entry(&mut self, dict: Id, entry: Entry) -> Result<()> {
        self.meter.charge(1)?;
        let found = self.heap.find_key(dict, entry.hash, entry.key, &mut self.meter)?;
        self.meter.allocate(if found.is_some() { 0 } else { Dict::ENTRY_BYTES })?;
        let dict = self.heap.dict_mut(dict, &mut self.meter)?;
        match found {
            Some(at) => dict.set(at, entry.value),
            None => dict.push(entry),
        }
        Ok(())
    }

    /// `{**dict, **other}`, in place.
    pub fn merge(&mut self, dict: Id, other: Val) -> Result<()> {
        let Val::Dict(other) = other else { fail!(Type, "'{}' object is not a mapping", other.type_name()) };
        (0..self.heap.dict(other).entries.len())
            .try_for_each(|at| self.insert_entry(dict, self.heap.dict(other).entries[at]))
    }

    /// `dict.update(other)`, which also takes pairs.
    fn update(&mut self, dict: Id, other: Val) -> Result<()> {
        if let Val::Dict(_) = other {
            return self.merge(dict, other);
        }
        let pairs = self.items(other)?;
        for at in 0..self.heap.list(pairs).len() {
            let pair = self.unpack(self.heap.list(pairs)[at], 2)?;
            self.insert(dict, self.heap.list(pair)[0], self.heap.list(pair)[1])?;
        }
        Ok(())
    }

    fn extend(&mut self, list: Id, more: Id) -> Result<()> {
        let more = if list == more { self.heap.copy_list(more, &mut self.meter)? } else { more };
        let mut items = std::mem::take(self.heap.list_mut(list, &mut self.meter)?);
        let (before, outcome) = (items.len(), self.heap.append_items(&mut items, more, 1, &mut self.meter));
        items.truncate(if outcome.is_ok() { usize::MAX } else { before });
        *self.heap.list_mut(list, &mut self.meter)? = items;
        outcome
    }

    fn repeated(&mut self, list: Id, times: usize) -> Result<Vec<Val>> {
        let mut items = self.heap.spare_list();
        self.heap.append_items(&mut items, list, times, &mut self.meter).map(|()| items)
    }

    fn repeated_text(&mut self, text: Text, times: usize) -> Result<Val> {
        /// Up to this many, pushing a character each time beats doubling what is there.
        const FEW: usize = 24;
        match *self.heap.bytes(text) {
            [byte] if times <= FEW => self.write_text(|out| out.repeat(byte.into(), times)),
            _ => self.heap.repeat_text(text, times, &mut self.meter).map(Val::Str),
        }
    }

    #[inline(never)]
    pub(super) fn of_containers(&mut self, op: Binary, a: Val, b: Val) -> Result<Option<Val>> {
        let like = |model: Val, id| if let Val::List(_) = model { Val::List(id) } else { Val::Tuple(id) };
        Ok(Some(match (op, a, b) {
            (Binary::Add, Val::List(left), Val::List(right)) | (Binary::Add, Val::Tuple(left), Val::Tuple(right)) => {
                let mut items = self.heap.spare_list();
                self.heap.append_items(&mut items, left, 1, &mut self.meter)?;
                self.heap.append_items(&mut items, right, 1, &mut self.meter)?;
                like(a, self.heap.add_list(items, &mut self.meter)?)
            }
            (Binary::Multiply, Val::Str(text), times) | (Binary::Multiply, times, Val::Str(text)) => {
                self.repeated_text(text, repeat_count(times)?)?
            }
            (Binary::Multiply, model @ (Val::List(id) | Val::Tuple(id)), times)
            | (Binary::Multiply, times, model @ (Val::List(id) | Val::Tuple(id))) => {
                let items = self.repeated(id, repeat_count(times)?)?;
                like(model, self.heap.add_list(items, &mut self.meter)?)
            }
            (Binary::Or, Val::Dict(left), Val::Dict(_)) => {
                let union = self.heap.copy_dict(left, &mut self.meter)?;
                self.merge(union, b).map(|()| Val::Dict(union))?
            }
            _ => return Ok(None),
        }))
    }

    /// `a op= b`, which changes a list or a dict where it is.
    #[inline]
    pub fn augment(&mut self, op: Binary, a: Val, b: Val) -> Result<Val> {
        match (op, a) {
            (Binary::Add, Val::List(list)) => {
                let more = self.items(b)?;
                self.note_change(a)?;
                self.extend(list, more)?;
            }
            (Binary::Multiply, Val::List(list)) => {
                let items = self.repeated(list, repeat_count(b)?)?;
                self.note_change(a)?;
                *self.heap.list_mut(list, &mut self.meter)? = items;
            }
            (Binary::Or, Val::Dict(dict)) => {
                self.note_change(a)?;
                self.update(dict, b)?;
            }
            _ => return self.binary(op, a, b),
        }
        Ok(a)
    }
}

fn repeat_count(times: Val) -> Result<usize> {
    match (times, times.as_small()) {
        (_, Some(times)) => Ok(saturated(times)),
        (Val::Big(_), _) => fail!(Overflow, "cannot fit 'int' into an index-sized integer"),
        _ => fail!(Type, "can't multiply sequence by non-int of type '{}'", times.type_name()),
    }
}
