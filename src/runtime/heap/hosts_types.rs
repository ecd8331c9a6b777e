//! What a run has mostly because its host's data does: decimals, offsets, named tuples, and what could not be converted.

use std::borrow::Cow;
use std::sync::Arc;

use super::Heap;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::base::platform::HashSet;
use crate::data::{FieldNames, Id, Val};
use crate::semantics::decimal::Decimal;
use crate::semantics::time::{Moment, Time};

impl Heap<'_> {
    pub fn decimal(&self, id: Id) -> &Decimal {
        if id.is_in_document() { self.input.decimal(id) } else { &self.arena.objects.decimals[id.index()] }
    }

    pub fn add_decimal(&mut self, decimal: Decimal, meter: &mut Meter) -> Result<Val> {
        meter.allocate(decimal.bytes() - size_of::<Decimal>())?;
        self.add(|objects| &mut objects.decimals, decimal, meter).map(Val::Decimal)
    }

    /// Any number as it counts beside a decimal, where a float is its shortest text.
    pub fn as_decimal(&self, value: Val, meter: &mut Meter) -> Result<Option<Cow<'_, Decimal>>> {
        let decimal = match (value, self.integer(value)) {
            (Val::Decimal(id), _) => Cow::Borrowed(self.decimal(id)),
            (Val::Float(x), _) => meter.charge(16).and_then(|()| Decimal::as_written(x.get())).map(Cow::Owned)?,
            (_, Some(number)) => Cow::Owned(Decimal::of_integer(&number)?),
            _ => return Ok(None),
        };
        meter.charge(decimal.price())?;
        Ok(Some(decimal))
    }

    pub fn zoned(&self, id: Id) -> Moment {
        if id.is_in_document() { self.input.moment(id) } else { self.arena.objects.moments[id.index()] }
    }

    /// A date or a time of any kind, made whole as `strftime` sees it.
    #[inline]
    pub fn as_moment(&self, value: Val) -> Option<Moment> {
        match value {
            Val::Date(date) => Some(date.at(Time::MIDNIGHT).into()),
            Val::Time(time) => Some(Moment::of_time(time, None)),
            Val::DateTime(moment) => Some(moment.into()),
            Val::ZonedTime(id) | Val::ZonedDateTime(id) => Some(self.zoned(id)),
            _ => None,
        }
    }

    pub fn add_datetime(&mut self, moment: Moment, meter: &mut Meter) -> Result<Val> {
        match moment.offset {
            Some(_) => self.add(|objects| &mut objects.moments, moment, meter).map(Val::ZonedDateTime),
            None => Ok(Val::DateTime(moment.local)),
        }
    }

    pub fn add_time(&mut self, moment: Moment, meter: &mut Meter) -> Result<Val> {
        match moment.offset {
            Some(_) => self.add(|objects| &mut objects.moments, moment, meter).map(Val::ZonedTime),
            None => Ok(Val::Time(moment.local.time())),
        }
    }

    pub fn field_names(&self, tuple: Id) -> Option<&FieldNames> {
        if tuple.is_in_document() { self.input.field_names(tuple) } else { self.arena.objects.fields.get(&tuple) }
    }

    /// Makes a tuple of the heap a named one.
    pub fn name_fields(&mut self, tuple: Id, names: &FieldNames, meter: &mut Meter) -> Result<()> {
        meter.allocate_items::<(Id, FieldNames)>(2)?;
        self.arena.objects.fields.insert(tuple, Arc::clone(names));
        Ok(())
    }

    /// The item of a named tuple that has this name.
    #[cold]
    pub fn field(&self, tuple: Id, name: &str) -> Option<Val> {
        let at = self.field_names(tuple)?.iter().position(|field| **field == *name)?;
        self.list(tuple).get(at).copied()
    }

    /// Gives `value` back, unless it stands for what the host could not convert. Whatever takes an item out of a
    /// container asks this, so that such a value is an error only for the run that comes to it.
    #[inline(always)]
    pub fn readable(&self, value: Val) -> Result<Val> {
        if let Val::Opaque(id) = value { self.refuse_unreadable(id).map(|()| value) } else { Ok(value) }
    }

    #[cold]
    fn refuse_unreadable(&self, id: Id) -> Result<()> {
        self.opaque(id).refusal.clone().map_or(Ok(()), |refusal| Err(refusal.ending_the_run()))
    }

    /// Fails unless all that `value` holds is [readable](Self::readable).
    #[cold]
    pub fn check_readable(&self, value: Val, meter: &mut Meter) -> Result<()> {
        meter.temporarily(|meter| {
            let mut pending = vec![self.readable(value)?];
            let mut seen = HashSet::default();
            while let Some(value) = pending.pop() {
                for inner in self.values(value) {
                    meter.charge(1)?;
                    if self.readable(inner)?.is_container() && seen.insert(inner) {
                        meter.allocate_items::<Val>(3)?;
                        pending.push(inner);
                    }
                }
            }
            Ok(())
        })
    }
}
