//! Making a document.

use std::sync::Arc;

use num_bigint::BigInt;

use super::{Document, FieldNames, Holder, Opaque};
use crate::base::error::Span;
use crate::base::platform::HashMap;
use crate::data::dict::{Index, index_last, index_of};
use crate::data::{Dict, DictRef, Entry, Id, Key, Text, Val, hash_of, hash_text, json_writer};
use crate::semantics::decimal::Decimal;
use crate::semantics::time::{Delta, Moment};

/// Builds a document from the leaves up. Callers keep its text under 2 GiB.
#[derive(Default)]
pub(crate) struct Builder {
    pub(crate) document: Document,
    /// The items, or keys and values in turn, of the containers that are still open.
    pending: Vec<Val>,
}

impl Builder {
    #[inline]
    pub fn text(&mut self, text: &str) -> Val {
        let start = self.document.text.len();
        self.document.text.push_str(text);
        self.text_since(start)
    }

    /// One string, with LF between its lines.
    pub fn lines<'l>(&mut self, lines: impl Iterator<Item = &'l str>) -> Val {
        let start = self.document.text.len();
        for (at, line) in lines.enumerate() {
            self.document.text.push_str(if at > 0 { "\n" } else { "" });
            self.document.text.push_str(line);
        }
        self.text_since(start)
    }

    /// The string made of all that was appended to the document's text from `start` on.
    #[inline]
    pub fn text_since(&self, start: usize) -> Val {
        Val::Str(Text::in_document(start, self.document.text.len() - start))
    }

    pub fn integer(&mut self, number: BigInt) -> Val {
        if let Ok(small) = i64::try_from(&number) {
            return Val::Int(small);
        }
        self.document.bigs.push(number);
        Val::Big(Id::in_document(self.document.bigs.len() - 1))
    }

    pub fn opaque(&mut self, object: Arc<Opaque>) -> Val {
        if object.refusal.is_some() {
            self.document.rare.get_or_insert_default().has_unreadables = true;
        }
        self.document.opaques.push(object);
        Val::Opaque(Id::in_document(self.document.opaques.len() - 1))
    }

    pub fn delta(&mut self, delta: Delta) -> Val {
        let deltas = &mut self.document.rare.get_or_insert_default().deltas;
        deltas.push(delta);
        Val::Delta(Id::in_document(deltas.len() - 1))
    }

    pub fn decimal(&mut self, decimal: Decimal) -> Val {
        let rare = self.document.rare.get_or_insert_default();
        rare.bytes += decimal.bytes();
        rare.decimals.push(decimal);
        Val::Decimal(Id::in_document(rare.decimals.len() - 1))
    }

    /// Keeps a moment that has an offset.
    pub fn moment(&mut self, moment: Moment) -> Id {
        let rare = self.document.rare.get_or_insert_default();
        rare.bytes += size_of::<Moment>();
        rare.moments.push(moment);
        Id::in_document(rare.moments.len() - 1)
    }

    pub fn name_fields(&mut self, tuple: Val, names: FieldNames) {
        let Val::Tuple(id) = tuple else { return };
        let rare = self.document.rare.get_or_insert_default();
        rare.bytes += names.iter().map(|name| 32 + name.len()).sum::<usize>();
        rare.fields.insert(id, names);
    }

    /// Pushes an entry whose key need not be text. Its dict must be closed by [`Self::dict_of_distinct`].
    pub fn push_any_entry(&mut self, key: Val, value: Val) {
        if !matches!(key, Val::Str(_)) {
            let mut json = String::new();
            json_writer::value(&mut json, &self.document, key);
            let spelling = self.document.stand_in(key).unwrap_or(json);
            self.document.rare.get_or_insert_default().spellings.insert(key, spelling);
        }
        self.pending.extend([key, value]);
    }

    pub fn tuple(&mut self, mark: usize) -> Val {
        self.list(mark);
        Val::Tuple(Id::in_document(self.document.lists.len() - 1))
    }

    pub fn push_text(&mut self, key: &str, text: &str) {
        let text = self.text(text);
        self.push_entry(key, text);
    }

    /// Makes room for `bytes` of text, and for a dict of `entries`.
    pub fn reserve(&mut self, bytes: usize, entries: usize) {
        self.document.text.reserve(bytes);
        self.document.entries.reserve(entries);
        self.pending.reserve(2 * entries);
    }

    /// About how much memory the document will take apart from its text, once all that is open has closed.
    pub fn structure_bytes(&self) -> usize {
        let Document { items, entries, lists, dicts, bigs, .. } = &self.document;
        let values = size_of_val(&items[..]) + entries.len() * Dict::ENTRY_BYTES + 2 * size_of_val(&self.pending[..]);
        let rare = self.document.rare.as_ref().map_or(0, |rare| rare.bytes);
        values + rare + size_of_val(&lists[..]) + size_of_val(&dicts[..]) + 2 * size_of_val(&bigs[..])
    }

    /// Opens a container. Push its contents, then give the mark to [`Self::list`] or [`Self::dict`].
    #[inline]
    pub fn open(&self) -> usize {
        self.pending.len()
    }

    #[inline]
    pub fn push(&mut self, value: Val) {
        self.pending.push(value);
    }

    pub(in crate::data) fn pending(&self) -> &[Val] {
        &self.pending
    }

    #[inline]
    pub fn push_entry(&mut self, key: &str, value: Val) {
        let key = self.text(key);
        self.pending.extend([key, value]);
    }

    pub fn list(&mut self, mark: usize) -> Val {
        let document = &mut self.document;
        let (start, id) = (document.items.len(), document.lists.len());
        self.pending[mark..].iter().for_each(|&item| document.set_holder(item, Holder::List(id as u32)));
        document.items.extend(self.pending.drain(mark..));
        document.lists.push((Span::new(start, document.items.len()), Holder::None));
        Val::List(Id::in_document(id))
    }

    /// As in Python, a repeated key keeps its first place and its last value.
    pub fn dict(&mut self, mark: usize) -> Val {
        let document = &mut self.document;
        let (start, mut index) = (document.entries.len(), Index::default());
        let (pairs, _) = self.pending[mark..].as_chunks();
        document.entries.reserve(pairs.len());
        for &[key, value] in pairs {
            let name = Key::new(document.key(key));
            let hash = name.hash;
            let so_far = DictRef { entries: &document.entries[start..], index: &index };
            let at = document.entry(so_far, name).map_or(document.entries.len(), |(at, _)| start + at);
            document.set_holder(value, Holder::Dict(document.dicts.len() as u32, at as u32));
            if let Some(repeated) = document.entries.get_mut(at) {
                repeated.value = value;
            } else {
                document.entries.push(Entry { hash, key, value });
                index_last(&document.entries[start..], &mut index, pairs.len());
            }
        }
        self.pending.truncate(mark);
        document.dicts.push((Span::new(start, document.entries.len()), Holder::None, index));
        Val::Dict(Id::in_document(document.dicts.len() - 1))
    }

    /// As [`Self::dict`], for keys that are texts, integers or bools.
    pub fn dict_with_integer_keys(&mut self, mark: usize) -> Val {
        #[derive(PartialEq, Eq, Hash)]
        enum Distinct<'d> {
            Text(&'d str),
            Small(Option<i64>),
            Big(&'d BigInt),
        }
        let mut places = HashMap::default();
        let mut entries: Vec<Entry> = Vec::new();
        for &[key, value] in self.pending[mark..].as_chunks().0 {
            let (distinct, hash) = match key {
                Val::Str(text) => (Distinct::Text(self.document.text(text)), hash_text(self.document.text(text))),
                Val::Big(id) => (Distinct::Big(self.document.big(id)), hash_of(self.document.big(id))),
                _ => (Distinct::Small(key.as_small()), hash_of(key.as_small())),
            };
            let at = *places.entry(distinct).or_insert(entries.len());
            match entries.get_mut(at) {
                Some(repeated) => repeated.value = value,
                None => entries.push(Entry { hash, key, value }),
            }
        }
        self.pending.truncate(mark);
        for entry in &entries {
            self.push_any_entry(entry.key, entry.value);
        }
        self.dict_of_distinct(mark, entries.iter().map(|entry| entry.hash))
    }

    /// As [`Self::dict`], for keys that are known to differ and whose hashes are known, in the same order.
    #[inline]
    pub fn dict_of_distinct(&mut self, mark: usize, hashes: impl IntoIterator<Item = u64>) -> Val {
        let document = &mut self.document;
        let (start, id) = (document.entries.len(), document.dicts.len());
        for (&[key, value], hash) in self.pending[mark..].as_chunks().0.iter().zip(hashes) {
            document.set_holder(value, Holder::Dict(id as u32, document.entries.len() as u32));
            document.entries.push(Entry { hash, key, value });
        }
        self.pending.truncate(mark);
        let index = index_of(&document.entries[start..], 0);
        document.dicts.push((Span::new(start, document.entries.len()), Holder::None, index));
        Val::Dict(Id::in_document(id))
    }

    /// Makes room for `count` small dicts.
    pub fn reserve_dicts(&mut self, count: usize) {
        self.document.dicts.reserve(count);
    }

    /// Copies a value of another document into this one.
    pub fn copy(&mut self, from: &Document, value: Val) -> Val {
        let mark = self.open();
        match value {
            Val::Str(text) => self.text(from.text(text)),
            Val::Big(id) => self.integer(from.big(id).clone()),
            Val::Opaque(id) => self.opaque(Arc::clone(from.opaque(id))),
            Val::Delta(id) => self.delta(from.delta(id)),
            Val::Decimal(id) => self.decimal(from.decimal(id).clone()),
            Val::ZonedTime(id) => Val::ZonedTime(self.moment(from.moment(id))),
            Val::ZonedDateTime(id) => Val::ZonedDateTime(self.moment(from.moment(id))),
            Val::List(id) | Val::Tuple(id) => {
                for &item in from.list(id) {
                    let item = self.copy(from, item);
                    self.push(item);
                }
                let copy = if let Val::List(_) = value { self.list(mark) } else { self.tuple(mark) };
                if let Some(names) = from.field_names(id) {
                    self.name_fields(copy, Arc::clone(names));
                }
                copy
            }
            Val::Dict(id) => {
                let entries = from.dict(id).entries;
                for entry in entries {
                    if let Val::Str(_) = entry.key {
                        self.copy_entry(from, entry);
                    } else {
                        let (key, value) = (self.copy(from, entry.key), self.copy(from, entry.value));
                        self.push_any_entry(key, value);
                    }
                }
                self.dict_of_distinct(mark, entries.iter().map(|entry| entry.hash))
            }
            scalar => scalar,
        }
    }

    /// The key becomes text, if it is not.
    #[inline]
    pub fn copy_entry(&mut self, from: &Document, entry: &Entry) {
        let value =
            if let Val::Str(text) = entry.value { self.text(from.text(text)) } else { self.copy(from, entry.value) };
        self.push_entry(from.spelling(entry.key), value);
    }
}
