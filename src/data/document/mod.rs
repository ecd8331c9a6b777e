//! A tree of JSON-like data in a few flat buffers: quick to build, read and drop.

mod builder;

use std::any::Any;
use std::sync::{Arc, LazyLock};

pub(crate) use builder::Builder;
use num_bigint::BigInt;

use super::dict::Index;
use super::directory::Directory;
use super::{DictRef, Entry, Id, Key, Text, Val};
use crate::base::error::{Error, Span};
use crate::base::platform::HashMap;
use crate::semantics::decimal::Decimal;
use crate::semantics::time::{Delta, Moment};

/// The container that holds a container.
#[derive(Clone, Copy)]
enum Holder {
    None,
    List(u32),
    /// The dict, and the position of the entry among all of the document's.
    Dict(u32, u32),
}

#[derive(Default)]
pub(crate) struct Document {
    pub(crate) text: String,
    items: Vec<Val>,
    entries: Vec<Entry>,
    lists: Vec<(Span, Holder)>,
    dicts: Vec<(Span, Holder, Index)>,
    bigs: Vec<BigInt>,
    opaques: Vec<Arc<Opaque>>,
    rare: Option<Box<Rare>>,
    pub(super) directory: Directory,
}

/// What JSON never has.
#[derive(Default)]
struct Rare {
    deltas: Vec<Delta>,
    decimals: Vec<Decimal>,
    moments: Vec<Moment>,
    /// The fields of each named tuple.
    fields: HashMap<Id, FieldNames>,
    /// What the decimals and the names of fields take.
    bytes: usize,
    /// The text that stands for each key that is not text, where only text will do.
    spellings: HashMap<Val, String>,
    has_unreadables: bool,
}

/// The names of a named tuple's items.
pub(crate) type FieldNames = Arc<[Box<str>]>;

/// One of the host's objects.
pub(crate) struct Opaque {
    pub type_name: Box<str>,
    pub object: Box<dyn Any + Send + Sync>,
    /// Why a run may not read it, if it stands for data that could not be converted.
    pub refusal: Option<Error>,
}

impl Document {
    #[inline]
    pub fn text(&self, text: Text) -> &str {
        &self.text[text.range()]
    }

    /// The text of a dict's key, or of another string. It is empty for any other value.
    #[inline]
    pub fn key(&self, key: Val) -> &str {
        if let Val::Str(text) = key { self.text(text) } else { "" }
    }

    /// The text of a dict's key. A key that is not a string has its JSON for a text.
    #[inline]
    pub fn spelling(&self, key: Val) -> &str {
        match (key, &self.rare) {
            (Val::Str(text), _) => self.text(text),
            (_, rare) => rare.as_ref().and_then(|rare| rare.spellings.get(&key)).map_or("", String::as_str),
        }
    }

    /// The text that stands in JSON for a date, a time, a decimal or a handle.
    pub fn stand_in(&self, value: Val) -> Option<String> {
        match value {
            Val::Date(date) => Some(date.iso().to_string()),
            Val::Time(time) => Some(time.iso().to_string()),
            Val::DateTime(moment) => Some(moment.iso('T').to_string()),
            Val::ZonedTime(id) => Some(self.moment(id).time_iso()),
            Val::ZonedDateTime(id) => Some(self.moment(id).iso('T')),
            Val::Decimal(id) => Some(self.decimal(id).to_string()),
            Val::Opaque(id) => Some(format!("<{}>", self.opaque(id).type_name)),
            _ => None,
        }
    }

    fn rare(&self) -> &Rare {
        static NONE: LazyLock<Rare> = LazyLock::new(Rare::default);
        self.rare.as_deref().unwrap_or_else(|| &NONE)
    }

    pub fn delta(&self, id: Id) -> Delta {
        self.rare().deltas[id.index()]
    }

    pub fn decimal(&self, id: Id) -> &Decimal {
        &self.rare().decimals[id.index()]
    }

    pub fn moment(&self, id: Id) -> Moment {
        self.rare().moments[id.index()]
    }

    pub fn field_names(&self, tuple: Id) -> Option<&FieldNames> {
        self.rare.as_ref()?.fields.get(&tuple)
    }

    #[inline(always)]
    pub fn has_unreadables(&self) -> bool {
        self.rare.as_ref().is_some_and(|rare| rare.has_unreadables)
    }

    /// How deep a value is, and how much text it holds.
    pub fn extent(&self, value: Val) -> (usize, usize) {
        let add = |(depth, bytes): (usize, usize), inner| {
            let (inner_depth, inner_bytes) = self.extent(inner);
            (depth.max(inner_depth + 1), bytes + inner_bytes)
        };
        match value {
            Val::Str(text) => (0, text.len()),
            Val::List(id) | Val::Tuple(id) => self.list(id).iter().copied().fold((1, 0), add),
            Val::Dict(id) => self.dict(id).entries.iter().flat_map(|entry| [entry.key, entry.value]).fold((1, 0), add),
            _ => (0, 0),
        }
    }

    #[inline]
    pub fn list(&self, id: Id) -> &[Val] {
        &self.items[self.lists[id.index()].0.range()]
    }

    #[inline]
    pub fn dict(&self, id: Id) -> DictRef<'_> {
        let (span, _, index) = &self.dicts[id.index()];
        DictRef { entries: &self.entries[span.range()], index }
    }

    pub fn is_list_of(&self, value: Val, fits: fn(&Val) -> bool) -> bool {
        matches!(value, Val::List(id) if self.list(id).iter().all(fits))
    }

    pub fn big(&self, id: Id) -> &BigInt {
        &self.bigs[id.index()]
    }

    pub fn opaque(&self, id: Id) -> &Arc<Opaque> {
        &self.opaques[id.index()]
    }

    /// A float, or the nearest float to an integer or a decimal.
    pub fn number(&self, value: Val) -> Option<f64> {
        match value {
            Val::Int(n) => Some(n as f64),
            Val::Big(id) => Some(crate::semantics::int::nearest_float(self.big(id))),
            Val::Float(x) => Some(x.get()),
            Val::Decimal(id) => self.decimal(id).to_float().ok(),
            _ => None,
        }
    }

    /// The entry for `key` in one of this document's dicts, and its position.
    #[inline(always)]
    pub fn entry<'d>(&self, dict: DictRef<'d>, key: Key) -> Option<(usize, &'d Entry)> {
        dict.find(key.hash, |held| key.is(|| self.key_bytes(held)))
    }

    #[inline(always)]
    pub fn key_bytes(&self, key: Val) -> Option<&[u8]> {
        if let Val::Str(text) = key { self.text.as_bytes().get(text.range()) } else { None }
    }

    /// The key of one of this document's entries.
    pub fn key_of(&self, entry: &Entry) -> Key<'_> {
        let name = self.key(entry.key);
        Key::hashed(name, Span::new(0, name.len()), entry.hash)
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let numbers: usize = self.bigs.iter().map(|number| number.bits() as usize / 3).sum();
        let rare = self.rare.as_ref().map_or(0, |rare| rare.bytes);
        self.text.len() + numbers + rare + size_of_val(&self.items[..]) + size_of_val(&self.entries[..])
    }

    /// The entry of `table` that `container` is in, however deep.
    pub fn entry_holding(&self, table: Id, container: Val) -> Option<usize> {
        let mut holder = match container {
            Val::List(id) | Val::Tuple(id) => self.lists[id.index()].1,
            Val::Dict(id) => self.dicts[id.index()].1,
            _ => Holder::None,
        };
        loop {
            holder = match holder {
                Holder::None => return None,
                Holder::Dict(dict, entry) if dict as usize == table.index() => {
                    return Some((entry - self.dicts[dict as usize].0.start) as usize);
                }
                Holder::Dict(dict, _) => self.dicts[dict as usize].1,
                Holder::List(list) => self.lists[list as usize].1,
            };
        }
    }

    #[inline]
    fn set_holder(&mut self, value: Val, holder: Holder) {
        match value {
            Val::List(id) | Val::Tuple(id) => self.lists[id.index()].1 = holder,
            Val::Dict(id) => self.dicts[id.index()].1 = holder,
            _ => {}
        }
    }

    pub fn get(&self, dict: Id, key: &str) -> Option<Val> {
        self.entry(self.dict(dict), Key::new(key)).map(|(_, entry)| entry.value)
    }
}
