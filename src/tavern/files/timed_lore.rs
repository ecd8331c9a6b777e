//! The records of lore that is sticky or cooling, which go from one turn to the next.

use super::fields::{self, holds, number};
use crate::base::error::{Quoted, Result, fail};
use crate::data::sink::{Sink, built};
use crate::data::{Val, Value};

/// Each key is a book's name, a dot, and an entry's `uid`.
pub(crate) type Records = Vec<(String, Record)>;

#[derive(Clone, Debug, Default)]
pub(crate) struct TimedLore {
    pub sticky: Records,
    pub cooldown: Records,
}

/// Its start and its end are counts of messages.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    pub start: i64,
    pub end: i64,
    /// Whether it lasts even if the chat has not grown since its start.
    pub is_protected: bool,
}

impl TimedLore {
    pub fn from_value(json: &Value) -> Result<Self> {
        let has_other_key =
            json.entries().is_none_or(|mut all| all.any(|(key, _)| !["sticky", "cooldown"].contains(&key)));
        if has_other_key {
            fail!(Request, "timed lore must be an object of 'sticky' and 'cooldown', as a response gives it");
        }
        Ok(Self { sticky: records(json, "sticky")?, cooldown: records(json, "cooldown")? })
    }

    pub fn is_empty(&self) -> bool {
        self.sticky.is_empty() && self.cooldown.is_empty()
    }

    pub fn to_value(&self) -> Value {
        built(|out| {
            out.object(|out| {
                write_records(out.field("sticky"), &self.sticky);
                write_records(out.field("cooldown"), &self.cooldown);
            });
        })
    }
}

fn records(json: &Value, name: &str) -> Result<Records> {
    let Some(object) = fields::field(json, name) else { return Ok(Vec::new()) };
    let Some(entries) = object.entries() else { fail!(Request, "'{name}' of timed lore must be an object") };
    fields::check_count(entries.len(), name)?;
    let mut records = Vec::new();
    for (key, record) in entries {
        let (Some(start), Some(end)) = (number(&record, "start"), number(&record, "end")) else {
            fail!(Request, "the record {} of timed lore needs a 'start' and an 'end'", Quoted(key))
        };
        let is_protected = holds(&record, "protected");
        records.push((key.into(), Record { start: start as i64, end: end.ceil() as i64, is_protected }));
    }
    Ok(records)
}

fn write_records(out: &mut impl Sink, records: &Records) {
    out.object(|out| {
        for (key, record) in records {
            out.key(key).object(|out| {
                out.field("start").scalar(Val::Int(record.start));
                out.field("end").scalar(Val::Int(record.end));
                out.field("protected").scalar(record.is_protected.into());
            });
        }
    });
}
