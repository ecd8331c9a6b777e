//! Lorebooks, which SillyTavern also calls world info.

use std::sync::Arc;

use once_cell::race::OnceBox;

use super::entry::{Entry, key_as_pattern};
use super::fields;
use super::foreign::ForeignBook;
use super::key_hints::hints_of;
use super::switches::switch;
use crate::base::error::{Error, Result, fail};
use crate::base::meter::Meter;
use crate::base::platform::{HashMap, HashSet};
use crate::data::Value;
use crate::semantics::javascript::is_space;
use crate::semantics::words::{IndexPrice, WordIndex};

/// A lorebook, for [`Chat::lorebook`](crate::Chat::lorebook). A clone is cheap, and is switched apart from the original.
///
/// ```
/// let file = br#"{"entries": {"0": {"uid": 0, "comment": "Eels", "key": ["eel"], "content": "Eels bite."}}}"#;
/// let mut lorebook = hognose::Lorebook::read(file)?;
/// lorebook.switch("Eels", false)?;
/// assert_eq!(lorebook.entries().collect::<Vec<_>>(), [("0", "Eels", false)]);
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Lorebook {
    pub(crate) book: Arc<Book>,
    pub(crate) enabled: Vec<bool>,
}

#[derive(Debug)]
pub(crate) struct Book {
    pub entries: Vec<Entry>,
    /// The keys that are in the index, stripped, and the hints of patterns, each with the place of its entry.
    pub words: Vec<(Box<str>, u32)>,
    index_price: IndexPrice,
    /// Of the words in lower case, and as they are. Each is built when a prompt first needs it.
    indexes: [OnceBox<Result<WordIndex>>; 2],
    pub(super) unapplied: Vec<&'static str>,
}

impl Book {
    pub fn index(&self, is_case_sensitive: bool, meter: &mut Meter) -> Result<&WordIndex> {
        self.index_price.pay(meter)?;
        let spelt =
            |(word, _): &(Box<str>, u32)| if is_case_sensitive { String::from(&**word) } else { word.to_lowercase() };
        let index = self.indexes[usize::from(is_case_sensitive)]
            .get_or_init(|| WordIndex::new(self.words.iter().map(spelt)).into());
        index.as_ref().map_err(Error::clone)
    }
}

impl Lorebook {
    /// Reads a lorebook's file, a card's `character_book` that was saved by itself, or a book of NovelAI, Agnai or Risu.
    ///
    /// # Errors
    /// A `RequestError` that names the cause, if it is cut short or is not a lorebook.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        Self::from_value(&super::json(bytes)?)
    }

    /// As [`read`](Self::read), from the file's JSON.
    ///
    /// # Errors
    /// As `read`.
    pub fn from_value(json: &Value) -> Result<Self> {
        if let Some(foreign) = ForeignBook::of(json) {
            return Self::of(foreign.entries(json)?, false);
        }
        let Some(body) = Self::body(json) else {
            fail!(Request, "not a lorebook: {}", super::what_it_is(json).unwrap_or("it has no 'entries'"))
        };
        let listed = listed_entries(&body)?;
        if let Some((identifier, _)) = listed.iter().find(|(_, entry)| entry.entries().is_none()) {
            fail!(Request, "not a lorebook: its entry {} is not an object", crate::base::error::Quoted(identifier));
        }
        if !listed.is_empty() && listed.iter().all(|(_, entry)| entry.get("content").is_none()) {
            fail!(Request, "not a lorebook of a known format: none of its entries has a 'content'");
        }
        let is_of_card = |(_, entry): &(String, Value)| entry.get("key").is_none() && entry.get("keys").is_some();
        let is_of_card = listed.iter().any(is_of_card);
        Self::of(listed, is_of_card)
    }

    fn body(json: &Value) -> Option<Value> {
        [Some(json.clone()), json.get("data")].into_iter().flatten().find(Self::has_entries)
    }

    pub(super) fn has_entries(json: &Value) -> bool {
        json.get("entries").is_some_and(|entries| entries.entries().is_some() || entries.items().is_some())
    }

    /// Other JSON has `entries` too.
    pub(super) fn is_meant(json: &Value) -> bool {
        if ForeignBook::of(json).is_some() {
            return true;
        }
        let is_lore = |entry: Value| {
            entry.get("content").and(entry.get("key").or(entry.get("keys")).or(entry.get("uid"))).is_some()
        };
        Self::body(json).and_then(|body| body.get("entries")).is_some_and(|entries| match entries.entries() {
            Some(mut keyed) => keyed.next().is_none_or(|(_, entry)| is_lore(entry)),
            None => entries.items().and_then(|mut items| items.next()).is_some_and(is_lore),
        })
    }

    pub(super) fn of_card(book: &Value) -> Result<Self> {
        Self::of(listed_entries(book)?, true)
    }

    fn of(listed: Vec<(String, Value)>, is_of_card: bool) -> Result<Self> {
        let (mut entries, mut enabled, mut words, mut keys) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for (identifier, json) in listed {
            let (mut entry, is_on) = Entry::new(identifier, &json, is_of_card)?;
            keys += entry.all_keys().count();
            fields::check_count(keys, "key")?;
            for key in entry.keys.iter_mut().chain(&mut entry.secondary_keys) {
                let text = key.typed.text.trim_matches(is_space);
                let is_short = (1..=WordIndex::LONGEST_WORD).contains(&text.len()) && !text.contains(['\n', '\u{1}']);
                if is_short && !key.typed.may_hold_macros && key_as_pattern(text).is_none() {
                    (key.word, key.is_one_word) = (Some(words.len() as u32), !text.contains(is_space));
                    words.push((Box::<str>::from(text), entries.len() as u32));
                } else if let Some((pattern, flags)) = key_as_pattern(text).filter(|_| !key.typed.may_hold_macros) {
                    let first = words.len() as u32;
                    words.extend(hints_of(pattern, flags).into_iter().map(|hint| (hint.into(), entries.len() as u32)));
                    key.hints = first..words.len() as u32;
                }
            }
            entries.push(entry);
            enabled.push(is_on);
        }
        let is_vectorized = entries.iter().any(|entry| entry.is_vectorized);
        let unapplied = is_vectorized.then_some("vector storage for lore").into_iter().collect();
        let index_price = IndexPrice::of(words.iter().map(|(word, _)| &**word).collect());
        Ok(Self {
            book: Arc::new(Book { entries, words, index_price, indexes: Default::default(), unapplied }),
            enabled,
        })
    }

    /// The identifier and the name of each entry, and whether it is on. The name is its `comment`, or else its first key.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (&str, &str, bool)> {
        self.book.entries.iter().zip(&self.enabled).map(|(entry, &is_on)| (&*entry.identifier, &*entry.name, is_on))
    }

    /// Switches on or off the entry that has this identifier, or else all that have this name.
    ///
    /// # Errors
    /// A `RequestError`, if there is no such entry.
    pub fn switch(&mut self, entry: &str, on: bool) -> Result<()> {
        let names = self.book.entries.iter().map(|known| (&*known.identifier, &*known.name));
        switch(names, &mut self.enabled, (entry, on), "the lorebook has no entry")
    }

    pub(crate) fn key_count(&self) -> usize {
        self.book.entries.iter().map(|entry| entry.all_keys().count()).sum()
    }

    /// What the lorebook holds that SillyTavern would apply and hognose does not, in words.
    pub fn unapplied(&self) -> &[&str] {
        &self.book.unapplied
    }
}

/// The entries with their identifiers, in the order of a JavaScript object's keys: numbers first, from the lowest.
fn listed_entries(book: &Value) -> Result<Vec<(String, Value)>> {
    let entries = book.get("entries").unwrap_or_else(Value::null);
    let mut listed: Vec<(String, Value)> = Vec::new();
    if let Some(keyed) = entries.entries() {
        fields::check_count(keyed.len(), "entries")?;
        listed.extend(keyed.map(|(key, entry)| (key.into(), entry)));
    }
    let items = fields::items(Some(entries), "entries")?;
    let own_id = |entry: &Value| {
        fields::field(entry, "id").or_else(|| fields::field(entry, "uid")).and_then(|id| fields::spelling(&id))
    };
    let taken: HashSet<_> = items.iter().filter_map(own_id).collect();
    let mut places = HashMap::default();
    for (at, entry) in items.into_iter().enumerate() {
        // An entry without an id has its index, with a mark if that is another's id.
        let identifier = own_id(&entry).unwrap_or_else(|| {
            let mut index = at.to_string();
            while taken.contains(&index) {
                index.push('+');
            }
            index
        });
        match *places.entry(identifier.clone()).or_insert(listed.len()) {
            place if place < listed.len() => listed[place].1 = entry,
            _ => listed.push((identifier, entry)),
        }
    }
    listed.sort_by_cached_key(|(identifier, _)| identifier.trim_end_matches('+').parse::<u32>().unwrap_or(u32::MAX));
    Ok(listed)
}
