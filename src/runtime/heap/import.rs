//! Brings a host's value onto the heap.

use super::Heap;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::data::{Dict, Document, Entry, Val};

impl Heap<'_> {
    pub fn import(&mut self, document: &Document, value: Val, meter: &mut Meter) -> Result<Val> {
        meter.charge(1)?;
        match value {
            Val::Str(text) => self.add_text(document.text(text), meter).map(Val::Str),
            Val::Big(id) => self.add_integer(document.big(id).clone(), meter),
            Val::Opaque(id) => self.add_opaque(document.opaque(id).clone(), meter),
            Val::Delta(id) => self.add_delta(document.delta(id), meter),
            Val::Decimal(id) => self.add_decimal(document.decimal(id).clone(), meter),
            Val::ZonedTime(id) => self.add_time(document.moment(id), meter),
            Val::ZonedDateTime(id) => self.add_datetime(document.moment(id), meter),
            Val::List(id) | Val::Tuple(id) => {
                meter.allocate_items::<Val>(document.list(id).len())?;
                let mut items = Vec::with_capacity(document.list(id).len());
                for &item in document.list(id) {
                    items.push(self.import(document, item, meter)?);
                }
                let copy = self.add_list(items, meter)?;
                if let Some(names) = document.field_names(id) {
                    self.name_fields(copy, names, meter)?;
                }
                Ok(if let Val::List(_) = value { Val::List(copy) } else { Val::Tuple(copy) })
            }
            Val::Dict(id) => {
                let dict = self.add_dict(meter)?;
                for entry in document.dict(id).entries {
                    meter.allocate(Dict::ENTRY_BYTES)?;
                    let key = self.import(document, entry.key, meter)?;
                    let value = self.import(document, entry.value, meter)?;
                    self.dict_mut(dict, meter)?.push(Entry { hash: entry.hash, key, value });
                }
                Ok(Val::Dict(dict))
            }
            scalar => Ok(scalar),
        }
    }
}
