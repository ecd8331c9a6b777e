//! The variable table: the host's, which is never changed, under an overlay of this run's writes.

use super::scopes::Scopes;
use super::taint::Taint;
use super::{Heap, Runtime};
use crate::data::{Dict, DictRef, Entry, Id, Text, Val};
use crate::error::{Result, Span};
use crate::meter::Meter;
use crate::path::{Path, PathId, Paths, Step, position};

#[derive(Default)]
pub(super) struct Store {
    /// A variable that was deleted is `Absent` here.
    pub overlay: Dict,
    pub scopes: Option<Box<Scopes>>,
    /// Whether a variable may have come to hold what cannot be stored.
    pub needs_check: bool,
    pub taint: Option<Box<Taint>>,
    /// A bit for each sixty-fourth of the hashes, set if a name there may be in the overlay. Taint sets them all.
    pub unsettled: u64,
    /// Room for a path that is only known at run time.
    computed: Paths,
}

impl Store {
    #[inline]
    pub fn clear(&mut self) {
        self.overlay.clear();
        self.needs_check = false;
        (self.taint, self.scopes, self.unsettled) = (None, None, 0);
    }
}

impl Heap<'_> {
    pub(super) fn is_text(&self, value: Val, bytes: &[u8]) -> bool {
        matches!(value, Val::Str(text) if self.bytes(text) == bytes)
    }

    pub(super) fn value_at_key(&self, dict: Id, hash: u64, key: &[u8]) -> Option<Val> {
        let dict = self.dict(dict);
        dict.position(hash, |held| self.is_text(held, key)).map(|at| dict.entries[at].value)
    }

    /// The entry for the key that a step names, and its position.
    #[inline(always)]
    pub(super) fn entry<'d>(&self, dict: DictRef<'d>, path: Path, name: Span, hash: u64) -> Option<(usize, &'d Entry)> {
        dict.find(hash, |held| self.is_named(held, path, name))
    }

    #[inline(never)]
    fn is_named(&self, key: Val, path: Path, name: Span) -> bool {
        let Val::Str(key) = key else { return false };
        let (key, name) = (self.bytes(key), path.name_bytes(name));
        // Two words that overlap cover most names, and cost less than a call.
        match (key.first_chunk::<8>(), name.first_chunk()) {
            (Some(start), Some(other)) if key.len() <= 16 => {
                key.len() == name.len() && start == other && key.last_chunk::<8>() == name.last_chunk()
            }
            _ => key == name,
        }
    }

    #[inline(always)]
    pub(super) fn child(&self, parent: Val, path: Path, step: &Step) -> Option<Val> {
        match (parent, *step) {
            (Val::Dict(id), Step::Key { name, hash }) => {
                self.entry(self.dict(id), path, name, hash).map(|(_, entry)| entry.value)
            }
            (Val::List(id) | Val::Tuple(id), Step::Index(index)) => {
                let items = self.list(id);
                position(index, items.len()).map(|at| items[at])
            }
            _ => None,
        }
    }
}

impl Runtime<'_> {
    /// The variable that the first step of a path names.
    #[inline(always)]
    pub(super) fn variable(&self, path: Path, step: &Step) -> Option<Val> {
        let &Step::Key { name, hash } = step else { return None };
        let written = self.heap.entry(self.state.store.overlay.view(), path, name, hash);
        let (_, entry) = written.or_else(|| self.heap.entry(self.table, path, name, hash))?;
        Some(entry.value).filter(|value| !matches!(value, Val::Absent))
    }

    /// What the run has put in the place of one of the host's variables.
    pub(super) fn overwritten(&self, given: &Entry) -> Option<Val> {
        let (overlay, name) = (self.state.store.overlay.view(), self.heap.input.key(given.key).as_bytes());
        overlay.find(given.hash, |key| self.heap.is_text(key, name)).map(|(_, entry)| entry.value)
    }

    /// What is at a path that is not empty, or `Absent`.
    #[inline(never)]
    fn follow(&self, path: Path) -> Val {
        let Some((first, rest)) = path.steps().split_first() else { return Val::Absent };
        self.variable(path, first).and_then(|variable| self.descend(variable, path, rest)).unwrap_or(Val::Absent)
    }

    #[inline(always)]
    fn descend(&self, mut value: Val, path: Path, steps: &[Step]) -> Option<Val> {
        for step in steps {
            value = self.heap.child(value, path, step)?;
        }
        Some(value)
    }

    /// Whether what is at `path` is sure to be the host's own, unchanged and untainted.
    #[inline(always)]
    pub fn is_as_given(&self, path: Path) -> bool {
        self.state.store.unsettled >> (path.first_key().0 >> 58) & 1 == 0
            && !(path.has_more_steps() && self.heap.has_copies())
    }

    /// What is at `path`, or `Absent` if that takes more than a look. Most reads are of a variable that the run has
    /// not written, and those go straight to the host's table.
    #[inline(always)]
    pub fn peek(&self, path: Path) -> Val {
        let (hash, name) = path.first_key();
        if self.state.store.unsettled >> (hash >> 58) & 1 == 1 {
            return self.peek_unsettled(path);
        }
        match self.table.first_with(hash) {
            Some(entry) if hash & 1 == 0 || self.heap.is_named(entry.key, path, name) => match path.has_more_steps() {
                true => self.peek_inside(entry.value, path),
                false => entry.value,
            },
            _ => Val::Absent,
        }
    }

    #[inline(never)]
    fn peek_unsettled(&self, path: Path) -> Val {
        let ((hash, _), store) = (path.first_key(), &self.state.store);
        match store.overlay.view().first_with(hash) {
            _ if store.taint.is_some() => Val::Absent,
            Some(entry) if hash & 1 == 0 && !path.has_more_steps() => entry.value,
            _ => self.follow(path),
        }
    }

    /// Follows the steps after the first through the document alone, or else leaves the path to `follow`.
    #[inline(never)]
    fn peek_inside(&self, mut value: Val, path: Path) -> Val {
        let (input, [_, steps @ ..], false) = (self.heap.input, path.steps(), self.heap.has_copies()) else {
            return self.follow(path);
        };
        for step in steps {
            let child = match (value, *step) {
                (Val::Dict(id), Step::Key { hash, .. }) if hash & 1 == 0 => {
                    input.dict(id).first_with(hash).map(|entry| &entry.value)
                }
                (Val::List(id), Step::Index(index)) => {
                    position(index, input.list(id).len()).map(|at| &input.list(id)[at])
                }
                _ => return self.follow(path),
            };
            let Some(&child) = child else { return Val::Absent };
            value = child;
        }
        value
    }

    /// What is at `path`. The caller has paid for the path by its length.
    pub fn find(&mut self, path: Path) -> Result<Option<Val>> {
        if self.state.store.taint.is_some() {
            self.note_read(path)?;
        }
        match self.follow(path) {
            Val::Absent if path.steps().is_empty() => self.copy_table().map(Some),
            Val::Absent => Ok(None),
            value => Ok(Some(value)),
        }
    }

    /// `path in vars`.
    pub fn is_defined(&mut self, path: Path) -> Result<bool> {
        Ok(path.steps().is_empty() || self.find(path)?.is_some())
    }

    /// `vars[path]`.
    #[inline(always)]
    pub fn get(&mut self, path: Path) -> Result<Val> {
        match self.peek(path) {
            Val::Absent => self.get_slowly(path),
            value => Ok(value),
        }
    }

    #[cold]
    fn get_slowly(&mut self, path: Path) -> Result<Val> {
        self.find(path)?.map_or_else(|| self.undefined(path), Ok)
    }

    #[cold]
    fn undefined(&mut self, path: Path) -> Result<Val> {
        let start = self.heap.text_end();
        self.meter.charge_scan(self.settings.policy.token.len())?;
        for (at, piece) in self.settings.policy.token.split("{name}").enumerate() {
            self.heap.add_text(if at > 0 { path.text() } else { "" }, &mut self.meter)?;
            self.heap.add_text(piece, &mut self.meter)?;
        }
        Ok(Val::Str(self.heap.text_since(start)))
    }

    /// Parses a path, and gives it to `work`.
    #[inline]
    pub fn with_path<T>(&mut self, text: &str, work: impl FnOnce(&mut Self, Path) -> Result<T>) -> Result<T> {
        self.with_path_from(text.len(), |_, paths, meter| paths.add(text, meter), work)
    }

    /// Gives `work` the path of the variable that has exactly this name.
    pub fn with_name<T>(&mut self, name: &str, work: impl FnOnce(&mut Self, Path) -> Result<T>) -> Result<T> {
        self.with_path_from(name.len(), |_, paths, meter| paths.add_name(name, meter), work)
    }

    /// Gives `work` the path that `str(name)` is.
    pub fn with_path_of<T>(&mut self, name: Val, work: impl FnOnce(&mut Self, Path) -> Result<T>) -> Result<T> {
        let text = self.str_of(name)?;
        self.with_path_from(text.len(), |heap, paths, meter| paths.add(heap.text(text), meter), work)
    }

    #[inline]
    fn with_path_from<T>(
        &mut self,
        len: usize,
        parse: impl FnOnce(&Heap, &mut Paths, &mut Meter) -> Result<PathId>,
        work: impl FnOnce(&mut Self, Path) -> Result<T>,
    ) -> Result<T> {
        let bytes = len.saturating_mul(Paths::BYTES_PER_BYTE);
        self.meter.allocate(bytes)?;
        let mut paths = std::mem::take(&mut self.state.store.computed);
        let outcome = parse(&self.heap, &mut paths, &mut self.meter).and_then(|id| work(self, paths.get(&id)));
        if bytes <= super::REUSED_BYTES {
            paths.clear();
            self.state.store.computed = paths;
        }
        self.meter.release(bytes);
        outcome
    }

    /// `str(value)`, except that what is undefined or `None` is empty.
    pub fn text_or_empty(&mut self, value: Option<Val>) -> Result<Text> {
        self.str_of(value.filter(|&value| value != Val::None).unwrap_or(Val::EMPTY_TEXT))
    }
}
