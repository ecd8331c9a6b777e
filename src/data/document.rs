//! A tree of JSON-like data in a few flat buffers: quick to build, read and drop.

use std::any::Any;
use std::sync::Arc;

use foldhash::HashMap;
use num_bigint::BigInt;

use super::dict::{Index, index_last, index_of};
use super::{Dict, DictRef, Entry, Id, Key, Text, Val};
use crate::base::error::{Error, Span};
use crate::semantics::time::Delta;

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
}

/// What JSON never has.
#[derive(Default)]
struct Rare {
    deltas: Vec<Delta>,
    /// The text that stands for each key that is not text, where only text will do.
    spellings: HashMap<Val, String>,
    has_unreadables: bool,
}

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

    /// The text that stands in JSON for a date, a time or a handle.
    pub fn stand_in(&self, value: Val) -> Option<String> {
        match value {
            Val::Date(date) => Some(date.iso().to_string()),
            Val::Time(time) => Some(time.iso().to_string()),
            Val::DateTime(moment) => Some(moment.iso('T').to_string()),
            Val::Opaque(id) => Some(format!("<{}>", self.opaque(id).type_name)),
            _ => None,
        }
    }

    pub fn delta(&self, id: Id) -> Delta {
        self.rare.as_ref().map(|rare| rare.deltas[id.index()]).unwrap_or_default()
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

    /// A float, or the nearest float to an integer.
    pub fn number(&self, value: Val) -> Option<f64> {
        match value {
            Val::Int(n) => Some(n as f64),
            Val::Big(id) => num_traits::ToPrimitive::to_f64(self.big(id)),
            Val::Float(x) => Some(x.get()),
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
        self.text.len() + numbers + size_of_val(&self.items[..]) + size_of_val(&self.entries[..])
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

    /// Pushes an entry whose key need not be text. Its dict must be closed by [`Self::dict_of_distinct`].
    pub fn push_any_entry(&mut self, key: Val, value: Val) {
        if !matches!(key, Val::Str(_)) {
            let mut json = String::new();
            super::json_writer::value(&mut json, &self.document, key);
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
        values + size_of_val(&lists[..]) + size_of_val(&dicts[..]) + 2 * size_of_val(&bigs[..])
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

    pub(super) fn pending(&self) -> &[Val] {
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
            Val::List(id) | Val::Tuple(id) => {
                for &item in from.list(id) {
                    let item = self.copy(from, item);
                    self.push(item);
                }
                if let Val::List(_) = value { self.list(mark) } else { self.tuple(mark) }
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
