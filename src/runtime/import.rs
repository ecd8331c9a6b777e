//! Brings a host's value onto the heap.

use super::Runtime;
use crate::data::{Document, Val, Value};
use crate::error::Result;

impl Runtime<'_> {
    pub fn import(&mut self, value: &Value) -> Result<Val> {
        self.import_from(&value.document, value.root)
    }

    fn import_from(&mut self, document: &Document, value: Val) -> Result<Val> {
        self.meter.charge(1)?;
        match value {
            Val::Str(text) => self.new_text(document.text(text)),
            Val::Big(id) => self.heap.add_integer(document.big(id).clone(), &mut self.meter),
            Val::Opaque(id) => self.heap.add_opaque(document.opaque(id).clone(), &mut self.meter),
            Val::List(id) => {
                self.meter.allocate_items::<Val>(document.list(id).len())?;
                let items =
                    document.list(id).iter().map(|&item| self.import_from(document, item)).collect::<Result<_>>()?;
                self.heap.add_list(items, &mut self.meter).map(Val::List)
            }
            Val::Dict(id) => {
                let dict = self.heap.add_dict(&mut self.meter)?;
                for entry in document.dict(id).entries {
                    let (key, value) =
                        (self.import_from(document, entry.key)?, self.import_from(document, entry.value)?);
                    self.insert(dict, key, value)?;
                }
                Ok(Val::Dict(dict))
            }
            scalar => Ok(scalar),
        }
    }
}
