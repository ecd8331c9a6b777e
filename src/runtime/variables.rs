//! The store as code and macros use it: by the text of a path, and with a token for what is undefined.

use super::{REUSED_BYTES, Runtime};
use crate::base::error::{Error, ErrorKind, Quoted, Result, Span};
use crate::base::meter::Meter;
use crate::data::path::{Path, PathId, Paths};
use crate::data::{Key, Text, Val, Value, Variables, is_plain_name};
use crate::runtime::heap::Heap;
use crate::runtime::store::Scope;
use crate::semantics::spelling;

impl Runtime<'_> {
    /// What is at `path`. The caller has paid for the path by its length.
    #[inline(always)]
    pub fn find(&mut self, path: Path) -> Result<Option<Val>> {
        self.store.find(path, &mut self.heap, &mut self.meter)
    }

    /// As [`Self::find`], for a caller who will not look into what it finds.
    pub fn find_unread(&mut self, path: Path) -> Result<Option<Val>> {
        self.store.find_unread(path, &mut self.heap, &mut self.meter)
    }

    /// `path in vars`.
    pub fn is_defined(&mut self, path: Path) -> Result<bool> {
        Ok(path.is_empty() || self.find_unread(path)?.is_some())
    }

    /// `vars[path]`.
    #[inline]
    pub fn get(&mut self, path: Path) -> Result<Val> {
        match self.store.peek(path, &self.heap) {
            Some(value) => Ok(value),
            None => self.get_by_detour(path),
        }
    }

    /// As [`Self::get`], for a caller who has found that it takes more than a peek.
    #[inline(never)]
    pub fn get_by_detour(&mut self, path: Path) -> Result<Val> {
        match self.find(path)? {
            Some(value) => Ok(value),
            None => self.undefined(path),
        }
    }

    #[cold]
    fn undefined(&mut self, path: Path) -> Result<Val> {
        if self.policy().raises() {
            return Err(self.not_defined(ErrorKind::Key, path));
        }
        let (start, token) = (self.heap.text_end(), self.policy().as_token());
        self.meter.charge_scan(token.len())?;
        (self.state.undefined_at, self.state.is_used) = (Some(start), true);
        self.state.undefined_path.clear();
        self.state.undefined_path.push_str(&path.text()[..path.text().floor_char_boundary(200)]);
        for (at, piece) in token.split("{name}").enumerate() {
            self.heap.add_text(if at > 0 { path.text() } else { "" }, &mut self.meter)?;
            self.heap.add_text(piece, &mut self.meter)?;
        }
        Ok(Val::Str(self.heap.text_since(start)))
    }

    /// An undefined variable reads as a text, which fails only where it is used. So an error that such a text could cause
    /// says which variable was undefined, if one has been read since the heap's text ended at `since`.
    #[cold]
    pub fn blaming_undefined(&mut self, error: Error, since: usize) -> Error {
        let may_be_its_fault = matches!(error.kind(), ErrorKind::Type | ErrorKind::Value | ErrorKind::Attribute);
        if !may_be_its_fault || self.state.undefined_at.is_none_or(|at| at < since) {
            return error;
        }
        let path = self.state.undefined_path.clone();
        let nearest = self
            .with_path(&path, |runtime, path| runtime.store.nearest_path(path, &mut runtime.heap, &mut runtime.meter));
        let nearest = nearest.ok().flatten();
        let cause = format!("the variable {} is undefined, so it was read as a text", Quoted(&path));
        match spelling::meant(&path, nearest.as_deref().into_iter(), &mut self.meter) {
            Ok(Some(meant)) => error.with_help(format!("{cause}; did you mean {}?", Quoted(meant))),
            _ => error.with_help(cause),
        }
    }

    /// The error for reading `path`, which leads nowhere.
    pub fn not_defined(&mut self, kind: ErrorKind, path: Path) -> Error {
        self.store.undefined(kind, path, &mut self.heap, &mut self.meter)
    }

    /// `vars[path] = value`.
    #[inline(always)]
    pub fn set(&mut self, path: Path, value: Val) -> Result<()> {
        self.store.set(path, value, &mut self.heap, &mut self.meter)
    }

    /// The variable of exactly this name.
    #[inline(always)]
    pub fn variable(&mut self, scope: Scope, name: Key) -> Result<Option<Val>> {
        self.store.variable(scope, name, &mut self.heap, &mut self.meter)
    }

    #[inline(always)]
    pub fn set_variable(&mut self, scope: Scope, name: Key, value: Val) -> Result<()> {
        self.store.set_variable(scope, name, value, &mut self.heap, &mut self.meter)
    }

    pub fn remove_variable(&mut self, scope: Scope, name: Key) -> Result<()> {
        self.store.remove(scope, name, &mut self.heap, &mut self.meter)
    }

    /// Pays for a name that is only known at run time, and hashes it.
    pub fn key<'n>(&mut self, name: &'n str) -> Result<Key<'n>> {
        self.meter.charge(Paths::price(name.len())).map(|()| Key::new(name))
    }

    /// To be called when a container is changed other than through a path.
    pub fn note_change(&mut self, container: Val) -> Result<()> {
        self.store.note_change(container, &mut self.meter)
    }

    /// Parses a path, and gives it to `work`.
    #[inline]
    pub fn with_path<T>(&mut self, text: &str, work: impl FnOnce(&mut Self, Path) -> Result<T>) -> Result<T> {
        if text.len() <= 64 && is_plain_name(text) {
            self.meter.charge(Paths::price(text.len()))?;
            return work(self, PathId::of_name(text, Span::new(0, text.len())).in_text(text));
        }
        self.with_parsed(text.len(), |_, paths, meter| paths.add(text, meter), work)
    }

    /// Gives `work` the path that `str(name)` is.
    pub fn with_path_of<T>(&mut self, name: Val, work: impl FnOnce(&mut Self, Path) -> Result<T>) -> Result<T> {
        let text = self.str_of(name)?;
        self.with_parsed(text.len(), |heap, paths, meter| paths.add(heap.text(text), meter), work)
    }

    #[inline]
    fn with_parsed<T>(
        &mut self,
        len: usize,
        parse: impl FnOnce(&Heap, &mut Paths, &mut Meter) -> Result<PathId>,
        work: impl FnOnce(&mut Self, Path) -> Result<T>,
    ) -> Result<T> {
        let bytes = len.saturating_mul(Paths::BYTES_PER_BYTE);
        self.meter.allocate(bytes)?;
        let mut paths = std::mem::take(&mut self.state.computed_path);
        let outcome = parse(&self.heap, &mut paths, &mut self.meter).and_then(|id| work(self, paths.get(&id)));
        if bytes <= REUSED_BYTES {
            paths.clear();
            self.state.computed_path = paths;
        }
        self.meter.release(bytes);
        outcome
    }

    /// `str(value)`, except that what is undefined or `None` is empty.
    pub fn text_or_empty(&mut self, value: Option<Val>) -> Result<Text> {
        self.str_of(value.filter(|&value| value != Val::None).unwrap_or(Val::EMPTY_TEXT))
    }

    /// Brings a host's value onto the heap.
    pub fn import(&mut self, value: &Value) -> Result<Val> {
        self.heap.import(&value.document, value.root, &mut self.meter)
    }

    /// A copy of `value` for the host.
    pub fn export(&mut self, value: Val) -> Result<Value> {
        let (copy, bytes) = self.export_held(value)?;
        self.meter.release(bytes);
        Ok(copy)
    }

    /// As `export`, but the copy stays paid for until the caller releases its size, which comes with it.
    pub fn export_held(&mut self, value: Val) -> Result<(Value, usize)> {
        self.heap.export_held(value, &mut self.meter)
    }

    /// A copy of what is at `path`, for the host, who gets back what it could not convert.
    pub fn export_path(&mut self, path: &str) -> Result<Option<Value>> {
        self.with_path(path, Self::find_unread)?.map(|value| self.export(value)).transpose()
    }

    /// A copy of the whole local table, for the host.
    pub fn export_table(&mut self) -> Result<Variables> {
        self.export_path("")?.map_or_else(|| Ok(Variables::new()), Variables::try_from)
    }

    /// Writes a host's value to the local variable of exactly this name.
    pub fn import_variable(&mut self, name: &str, value: &Value) -> Result<()> {
        let (name, value) = (self.key(name)?, self.import(value)?);
        self.set_variable(Scope::Local, name, value)
    }

    /// Makes `table` the local table. What is the same in both is not written, and so does not become data.
    pub fn replace_table(&mut self, table: &Variables) -> Result<()> {
        let old = self.export_table()?;
        for (name, _) in old.as_value().entries().into_iter().flatten() {
            if table.get(name).is_none() {
                let name = self.key(name)?;
                self.remove_variable(Scope::Local, name)?;
            }
        }
        for (name, value) in table.as_value().entries().into_iter().flatten() {
            self.meter.charge(8)?;
            if old.get(name).is_none_or(|old| old != value) {
                self.import_variable(name, &value)?;
            }
        }
        Ok(())
    }
}
