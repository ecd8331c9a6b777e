//! Everything that a run makes, apart from strings.

use std::borrow::Cow;
use std::sync::Arc;

use num_bigint::BigInt;

use super::Heap;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::base::platform::HashMap;
use crate::data::{Dict, DictRef, FieldNames, Id, Opaque, Text, Val};
use crate::regex::Names;
use crate::semantics::decimal::Decimal;
use crate::semantics::int;
use crate::semantics::time::{Delta, Moment};

/// What the allocator keeps beside each block.
pub(super) const BLOCK_BYTES: usize = 16;

#[derive(Clone)]
pub(crate) struct Match {
    pub subject: Text,
    /// The start and end of each group, in bytes.
    pub slots: Vec<u32>,
    pub names: Option<Arc<Names>>,
}

/// Everything but text, which is all that most runs make.
#[derive(Clone, Default)]
pub(super) struct Objects {
    pub lists: Vec<Vec<Val>>,
    pub dicts: Vec<Dict>,
    pub bigs: Vec<BigInt>,
    pub deltas: Vec<Delta>,
    pub decimals: Vec<Decimal>,
    pub moments: Vec<Moment>,
    /// The fields of each named tuple.
    pub fields: HashMap<Id, FieldNames>,
    pub matches: Vec<Match>,
    pub methods: Vec<(Val, Id)>,
    pub opaques: Vec<Arc<Opaque>>,
    pub copied_lists: HashMap<Id, usize>,
    pub copied_dicts: HashMap<Id, usize>,
    pub spares: Spares,
}

/// The emptied buffers of a few small objects of earlier runs, which save the next run its allocations.
#[derive(Clone, Default)]
pub(super) struct Spares {
    lists: Vec<Vec<Val>>,
    dicts: Vec<Dict>,
    slots: Vec<Vec<u32>>,
}

impl Spares {
    /// How many of each kind are kept, and how many items one may have room for.
    const MOST: usize = 16;
    const MOST_ITEMS: usize = 32;

    #[inline]
    fn keep<T>(spares: &mut Vec<Vec<T>>, mut buffer: Vec<T>) {
        if spares.len() < Self::MOST && (1..=Self::MOST_ITEMS).contains(&buffer.capacity()) {
            buffer.clear();
            spares.push(buffer);
        }
    }
}

impl Heap<'_> {
    #[inline(never)]
    pub(super) fn clear_objects(&mut self) {
        let Objects {
            lists,
            dicts,
            bigs,
            deltas,
            decimals,
            moments,
            fields,
            matches,
            methods,
            opaques,
            copied_lists,
            copied_dicts,
            spares,
        } = &mut self.arena.objects;
        // From the last, so that a run that is repeated gets each buffer for the same use.
        while let Some(list) = lists.pop() {
            Spares::keep(&mut spares.lists, list);
        }
        while let Some(found) = matches.pop() {
            Spares::keep(&mut spares.slots, found.slots);
        }
        while let Some(mut dict) = dicts.pop() {
            if spares.dicts.len() < Spares::MOST && dict.view().entries.len() <= Spares::MOST_ITEMS {
                dict.clear();
                spares.dicts.push(dict);
            }
        }
        bigs.clear();
        deltas.clear();
        decimals.clear();
        moments.clear();
        fields.clear();
        methods.clear();
        opaques.clear();
        copied_lists.clear();
        copied_dicts.clear();
        self.arena.has_objects = false;
    }

    #[inline(always)]
    pub(super) fn add<T>(&mut self, pool: fn(&mut Objects) -> &mut Vec<T>, object: T, meter: &mut Meter) -> Result<Id> {
        meter.charge(1)?;
        meter.allocate(size_of::<T>() + BLOCK_BYTES)?;
        self.arena.has_objects = true;
        let pool = pool(&mut self.arena.objects);
        pool.push(object);
        Ok(Id::new(pool.len() - 1))
    }

    /// The index in the arena, or `None` for a container that is still read from the document.
    #[inline(always)]
    fn place(&self, id: Id, copies: &HashMap<Id, usize>) -> Option<usize> {
        #[inline(never)]
        fn copy_of(id: Id, copies: &HashMap<Id, usize>) -> Option<usize> {
            copies.get(&id).copied()
        }
        match id.is_in_document() {
            false => Some(id.index()),
            true if copies.is_empty() => None,
            true => copy_of(id, copies),
        }
    }

    /// The items of a list or a tuple.
    #[inline(always)]
    pub fn list(&self, id: Id) -> &[Val] {
        let objects = &self.arena.objects;
        if let Some(at) = self.place(id, &objects.copied_lists) { &objects.lists[at] } else { self.input.list(id) }
    }

    #[inline(always)]
    pub fn dict(&self, id: Id) -> DictRef<'_> {
        let objects = &self.arena.objects;
        if let Some(at) = self.place(id, &objects.copied_dicts) {
            objects.dicts[at].view()
        } else {
            self.input.dict(id)
        }
    }

    /// Whether any container of the document has been changed.
    #[inline]
    pub fn has_copies(&self) -> bool {
        !self.arena.objects.copied_lists.is_empty() || !self.arena.objects.copied_dicts.is_empty()
    }

    /// The containers of the document that have been changed, in no order.
    pub fn changed(&self) -> impl Iterator<Item = Val> {
        let Objects { copied_lists, copied_dicts, .. } = &self.arena.objects;
        copied_lists.keys().map(|&id| Val::List(id)).chain(copied_dicts.keys().map(|&id| Val::Dict(id)))
    }

    /// An empty buffer for the items of a new list or tuple.
    #[inline]
    pub fn spare_list(&mut self) -> Vec<Val> {
        self.arena.objects.spares.lists.pop().unwrap_or_default()
    }

    /// A new list or tuple, whose items the caller has paid for.
    pub fn add_list(&mut self, items: Vec<Val>, meter: &mut Meter) -> Result<Id> {
        self.add(|objects| &mut objects.lists, items, meter)
    }

    pub fn add_list_of(&mut self, items: &[Val], meter: &mut Meter) -> Result<Id> {
        meter.allocate_items::<Val>(items.len())?;
        let mut copy = self.spare_list();
        copy.reserve_exact(items.len());
        copy.extend_from_slice(items);
        self.add_list(copy, meter)
    }

    pub fn copy_list(&mut self, id: Id, meter: &mut Meter) -> Result<Id> {
        let mut items = self.spare_list();
        self.append_items(&mut items, id, 1, meter)?;
        self.add_list(items, meter)
    }

    /// Appends the items of a list or a tuple, `times` over.
    pub fn append_items(&self, to: &mut Vec<Val>, id: Id, times: usize, meter: &mut Meter) -> Result<()> {
        let (items, start) = (self.list(id), to.len());
        let count = items.len().saturating_mul(times);
        meter.allocate_items::<Val>(count)?;
        to.reserve(count);
        meter.in_stretches(count.min(items.len()), |stretch| to.extend_from_slice(&items[stretch]))?;
        while let done = to.len() - start
            && done < count
        {
            meter.in_stretches(done.min(count - done), |stretch| {
                to.extend_from_within(start + stretch.start..start + stretch.end)
            })?;
        }
        Ok(())
    }

    pub fn add_dict(&mut self, meter: &mut Meter) -> Result<Id> {
        // The first entry makes room for four.
        meter.allocate(2 * Dict::ENTRY_BYTES)?;
        let dict = self.arena.objects.spares.dicts.pop().unwrap_or_default();
        self.add(|objects| &mut objects.dicts, dict, meter)
    }

    pub fn copy_dict(&mut self, id: Id, meter: &mut Meter) -> Result<Id> {
        meter.allocate(self.dict(id).entries.len() * Dict::ENTRY_BYTES)?;
        self.add(|objects| &mut objects.dicts, self.dict(id).into(), meter)
    }

    #[inline]
    pub fn list_mut(&mut self, id: Id, meter: &mut Meter) -> Result<&mut Vec<Val>> {
        let at = match self.place(id, &self.arena.objects.copied_lists) {
            Some(at) => at,
            None => {
                let at = self.copy_list(id, meter)?.index();
                *self.arena.objects.copied_lists.entry(id).or_insert(at)
            }
        };
        Ok(&mut self.arena.objects.lists[at])
    }

    #[inline]
    pub fn dict_mut(&mut self, id: Id, meter: &mut Meter) -> Result<&mut Dict> {
        let at = match self.place(id, &self.arena.objects.copied_dicts) {
            Some(at) => at,
            None => {
                let at = self.copy_dict(id, meter)?.index();
                *self.arena.objects.copied_dicts.entry(id).or_insert(at)
            }
        };
        Ok(&mut self.arena.objects.dicts[at])
    }

    pub fn big(&self, id: Id) -> &BigInt {
        if id.is_in_document() { self.input.big(id) } else { &self.arena.objects.bigs[id.index()] }
    }

    /// Any integer or bool as a `BigInt`.
    pub fn integer(&self, value: Val) -> Option<Cow<'_, BigInt>> {
        match value {
            Val::Big(id) => Some(Cow::Borrowed(self.big(id))),
            _ => value.as_small().map(|small| Cow::Owned(small.into())),
        }
    }

    /// Any number as a float.
    #[inline]
    pub fn float(&self, value: Val) -> Result<Option<f64>> {
        match value {
            Val::Float(x) => Ok(Some(x.get())),
            Val::Big(id) => int::to_float(self.big(id)).map(Some),
            Val::Decimal(id) => self.decimal(id).to_float().map(Some),
            _ => Ok(value.as_small().map(|small| small as f64)),
        }
    }

    pub fn add_integer(&mut self, number: BigInt, meter: &mut Meter) -> Result<Val> {
        if let Ok(small) = i64::try_from(&number) {
            return Ok(Val::Int(small));
        }
        meter.allocate_items::<u64>(int::words(&number))?;
        self.add(|objects| &mut objects.bigs, number, meter).map(Val::Big)
    }

    pub fn delta(&self, id: Id) -> Delta {
        if id.is_in_document() { self.input.delta(id) } else { self.arena.objects.deltas[id.index()] }
    }

    pub fn add_delta(&mut self, delta: Delta, meter: &mut Meter) -> Result<Val> {
        self.add(|objects| &mut objects.deltas, delta, meter).map(Val::Delta)
    }

    #[inline]
    pub fn found(&self, id: Id) -> &Match {
        &self.arena.objects.matches[id.index()]
    }

    pub fn add_match(
        &mut self,
        subject: Text,
        slots: &[u32],
        names: Option<Arc<Names>>,
        meter: &mut Meter,
    ) -> Result<Val> {
        meter.allocate_items::<u32>(slots.len())?;
        let mut found = Match { subject, slots: self.arena.objects.spares.slots.pop().unwrap_or_default(), names };
        found.slots.extend_from_slice(slots);
        self.add(|objects| &mut objects.matches, found, meter).map(Val::Match)
    }

    pub fn opaque(&self, id: Id) -> &Arc<Opaque> {
        if id.is_in_document() { self.input.opaque(id) } else { &self.arena.objects.opaques[id.index()] }
    }

    pub fn add_opaque(&mut self, object: Arc<Opaque>, meter: &mut Meter) -> Result<Val> {
        self.add(|objects| &mut objects.opaques, object, meter).map(Val::Opaque)
    }

    /// The receiver and the function.
    pub fn method(&self, id: Id) -> (Val, Id) {
        self.arena.objects.methods[id.index()]
    }

    pub fn add_method(&mut self, receiver: Val, function: Id, meter: &mut Meter) -> Result<Val> {
        self.add(|objects| &mut objects.methods, (receiver, function), meter).map(Val::Method)
    }
}
