//! Where a lean run finds its variables: in a table, or in the fields of a row.

use crate::base::error::Span;
use crate::data::directory::Line;
use crate::data::path::{Path, Site, Step, position};
use crate::data::{Content, Document, Field, Key, Region, Text, Val, Variables};
use crate::semantics::text::part;

#[derive(Clone, Copy)]
pub(crate) enum Source<'r> {
    /// With whether it has all the variables that there are.
    Table(&'r Variables, bool),
    Fields(&'r [Field<'r>]),
}

impl<'r> Source<'r> {
    /// The text of any string of a run.
    #[inline(always)]
    pub(super) fn text(self, text: Text, constants: &'r str, made: &'r str) -> &'r str {
        match (text.region(), self) {
            (Region::Heap, _) => part(made, text.range()),
            (Region::Constants, _) => part(constants, text.range()),
            (_, Self::Table(variables, _)) => part(&variables.document().text, text.range()),
            (_, Self::Fields(fields)) => Fields(fields).text(text),
        }
    }
}

enum OwnStep {
    Key(Box<str>, u64),
    Index(i64),
}

/// A literal path, bound for either source.
pub(super) struct Read {
    site: Site,
    slot: usize,
    name: Box<str>,
    steps: Box<[OwnStep]>,
}

impl Read {
    pub fn new(site: &Site, path: Path, slot: u32) -> Box<Self> {
        let own = |step: &Step| match *step {
            Step::Key { name, hash } => OwnStep::Key(path.key(name, hash).name().into(), hash),
            Step::Index(index) => OwnStep::Index(index),
        };
        let steps = path.steps().iter().map(own).collect();
        Box::new(Self { site: *site, slot: slot as usize, name: path.variable().name().into(), steps })
    }

    pub fn has_steps(&self) -> bool {
        !self.steps.is_empty()
    }

    /// What its steps lead to from `value`.
    #[inline]
    pub fn descend(&self, mut value: Val, document: &Document) -> Option<Val> {
        for step in &self.steps {
            value = match (value, step) {
                (Val::Dict(id), OwnStep::Key(name, hash)) => {
                    document.entry(document.dict(id), key(name, *hash))?.1.value
                }
                (Val::List(id) | Val::Tuple(id), &OwnStep::Index(index)) => item_at(document.list(id), index)?,
                _ => return None,
            };
        }
        Some(value)
    }
}

#[inline(always)]
fn key(name: &str, hash: u64) -> Key<'_> {
    Key::hashed(name, Span::new(0, name.len()), hash)
}

#[inline(always)]
pub(super) fn item_at(items: &[Val], index: i64) -> Option<Val> {
    position(index, items.len()).map(|at| items[at])
}

/// One kind of source. The loop is compiled for each.
pub(super) trait Given<'r>: Copy {
    /// What is at the path, or `Absent` if its variable is sure to be undefined.
    fn find(self, read: &Read) -> Option<Val>;

    /// The text at the path, where that is quicker to have than its value.
    fn find_text(self, read: &Read) -> Option<&'r str>;

    /// The text of a string that it gave.
    fn text(self, text: Text) -> &'r str;

    fn bytes(self, text: Text) -> &'r [u8];

    /// What its containers are in, if it has any.
    fn document(self) -> Option<&'r Document>;
}

#[derive(Clone, Copy)]
pub(super) struct Table<'r> {
    variables: &'r Variables,
    document: &'r Document,
    directory: &'r [Line],
    is_whole: bool,
}

impl<'r> Table<'r> {
    #[inline(always)]
    pub fn new(variables: &'r Variables, is_whole: bool) -> Option<Self> {
        let document = variables.document();
        if document.has_unreadables() {
            return None;
        }
        Some(Self { variables, document, directory: variables.directory_for_run(), is_whole })
    }
}

#[inline(never)]
fn search(variables: &Variables, is_whole: bool, read: &Read) -> Option<Val> {
    let document = variables.document();
    match document.entry(variables.table(), key(&read.name, read.site.hash())) {
        Some((_, entry)) => read.descend(entry.value, document),
        None => is_whole.then_some(Val::Absent),
    }
}

impl<'r> Given<'r> for Table<'r> {
    #[inline(always)]
    fn find(self, read: &Read) -> Option<Val> {
        match read.site.find_in(self.directory) {
            None => search(self.variables, self.is_whole, read),
            found => found,
        }
    }

    #[inline(always)]
    fn find_text(self, _: &Read) -> Option<&'r str> {
        None
    }

    #[inline(always)]
    fn text(self, text: Text) -> &'r str {
        part(&self.document.text, text.range())
    }

    #[inline(always)]
    fn bytes(self, text: Text) -> &'r [u8] {
        &self.document.text.as_bytes()[text.range()]
    }

    #[inline(always)]
    fn document(self) -> Option<&'r Document> {
        Some(self.document)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Fields<'r>(pub &'r [Field<'r>]);

impl<'r> Given<'r> for Fields<'r> {
    #[inline(always)]
    fn find(self, read: &Read) -> Option<Val> {
        let field = self.0.get(read.slot)?;
        if let Content::Missing = field.0 { Some(Val::Absent) } else { field.value_in(read.slot) }
    }

    #[inline(always)]
    fn find_text(self, read: &Read) -> Option<&'r str> {
        if let Content::Text(text) = self.0.get(read.slot)?.0 { Some(text) } else { None }
    }

    #[inline(always)]
    fn text(self, text: Text) -> &'r str {
        let (slot, range) = text.numbered_part();
        match self.0[slot].0 {
            Content::Text(whole) if whole.len() == text.len() => whole,
            Content::Text(whole) => part(whole, range),
            _ => "",
        }
    }

    #[inline(always)]
    fn bytes(self, text: Text) -> &'r [u8] {
        self.text(text).as_bytes()
    }

    #[inline(always)]
    fn document(self) -> Option<&'r Document> {
        None
    }
}
