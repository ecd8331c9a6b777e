//! The error for a path that leads nowhere.

use super::read::child;
use super::{Scope, Store};
use crate::base::error::{Error, ErrorKind, Quoted, Result};
use crate::base::meter::Meter;
use crate::data::path::{Path, Paths, Step, push_key};
use crate::data::{Key, Val, hash_text};
use crate::runtime::heap::Heap;
use crate::semantics::spelling::most_similar;
use crate::semantics::text::prefix;

/// How much of a key is shown.
const SHOWN: usize = 80;

impl Store<'_> {
    /// The error for reading `path`, which leads nowhere. It names the nearest path that leads somewhere.
    #[cold]
    pub fn undefined(&mut self, kind: ErrorKind, path: Path, heap: &mut Heap, meter: &mut Meter) -> Error {
        // The names that it shows may be a stranger's text, but they are never scanned for macros.
        let nearest = match self.nearest_path(path, heap, meter) {
            Ok(Some(nearest)) => nearest,
            Ok(None) => return Error::new(kind, format_args!("{} is not defined", Quoted(path.text()))),
            Err(error) => return error,
        };
        let message = format!("{} is not defined; the nearest is {}", Quoted(path.text()), Quoted(&nearest));
        let error = Error::new(kind, message);
        // No plain name can reach a key that has a dot in it.
        match nearest.contains("['") && !nearest.contains(['"', '\\']) && !nearest.contains(char::is_control) {
            true => error.with_help(format!("a key there holds a dot or a bracket; read it with vars[\"{nearest}\"]")),
            false => error,
        }
    }

    /// The path of a key that is spelt as all the rest of `path` is, such as the flat `http.status`.
    fn flat_key(&mut self, path: Path, heap: &mut Heap, meter: &mut Meter) -> Result<Option<String>> {
        let text = path.text();
        let mut found = String::new();
        if self.local(Key::new(text), heap, meter)?.is_some() {
            return Ok(push_key(&mut found, text).then_some(found));
        }
        let Some(mut value) = self.local(path.variable(), heap, meter)? else { return Ok(None) };
        let mut rest = text;
        while let (Val::Dict(dict), Some((step, after))) = (value, rest.split_once('.')) {
            meter.charge(Paths::price(after.len()))?;
            push_key(&mut found, step);
            rest = after;
            if heap.value_at_key(dict, hash_text(rest), rest.as_bytes()).is_some() {
                return Ok(push_key(&mut found, rest).then_some(found));
            }
            let next = rest.split('.').next().unwrap_or_default();
            value = heap.value_at_key(dict, hash_text(next), next.as_bytes()).unwrap_or(Val::None);
        }
        Ok(None)
    }

    /// Follows `path`, and takes the most similar key wherever its own is missing.
    pub fn nearest_path(&mut self, path: Path, heap: &mut Heap, meter: &mut Meter) -> Result<Option<String>> {
        if path.text().len() <= SHOWN
            && !path.text().contains('[')
            && let Some(flat) = self.flat_key(path, heap, meter)?
        {
            return Ok(Some(flat));
        }
        let wanted = path.variable();
        let (first, found) = match self.local(wanted, heap, meter)? {
            Some(variable) => (wanted.name().to_owned(), Some(variable)),
            None => {
                let (others, overlay) = (self.other_names(meter)?, &self.state.overlay);
                let given = self.given.entries.iter().map(|entry| heap.input.key(entry.key));
                let written = overlay.locals.view().entries.iter().map(|entry| heap.key_of(entry).name());
                let items = self.state.loops.iter().map(|open| heap.text(open.name));
                let names = items.chain(given).chain(others.iter().map(String::as_str)).chain(written);
                let is_deleted = |name| overlay.get(Scope::Local, Key::new(name), heap) == Some(None);
                let name = most_similar(wanted.name(), names.filter(|&name| !is_deleted(name)), meter)?;
                let Some(name) = name.map(|(name, _)| name.to_owned()) else { return Ok(None) };
                let found = self.local(Key::new(&name), heap, meter)?;
                (name, found)
            }
        };
        let mut nearest = String::new();
        let (Some(mut value), true) = (found, push_key(&mut nearest, prefix(&first, SHOWN))) else { return Ok(None) };
        for step in path.steps() {
            let key = match (child(value, path, step, heap), *step, value) {
                (Some(inner), Step::Index(index), _) => {
                    value = inner;
                    nearest += &format!("[{index}]");
                    continue;
                }
                (Some(_), Step::Key { name, hash }, _) => path.key(name, hash).name(),
                (None, Step::Key { name, hash }, Val::Dict(id)) => {
                    let keys = heap.dict(id).entries.iter().map(|entry| heap.key_of(entry).name());
                    let Some((key, _)) = most_similar(path.key(name, hash).name(), keys, meter)? else { break };
                    key
                }
                _ => break,
            };
            let (Val::Dict(dict), true) = (value, push_key(&mut nearest, prefix(key, SHOWN))) else { break };
            value = heap.value_at_key(dict, hash_text(key), key.as_bytes()).unwrap_or(Val::None);
        }
        Ok(Some(nearest))
    }
}
