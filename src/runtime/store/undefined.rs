//! Reads that fail: of a path that leads nowhere, and of what the host could not convert.

use foldhash::HashSet;

use super::read::child;
use super::{Scope, Store};
use crate::base::error::{Error, ErrorKind, Quoted, Result};
use crate::base::meter::Meter;
use crate::data::path::{Path, Step};
use crate::data::{Key, Val};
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
        match self.nearest_path(path, heap, meter) {
            Ok(None) => Error::new(kind, format_args!("{} is not defined", Quoted(path.text()))),
            Ok(Some(nearest)) => Error::new(
                kind,
                format_args!("{} is not defined; the nearest is {}", Quoted(path.text()), Quoted(&nearest)),
            ),
            Err(error) => error,
        }
    }

    /// Follows `path`, and takes the most similar key wherever its own is missing.
    pub fn nearest_path(&mut self, path: Path, heap: &mut Heap, meter: &mut Meter) -> Result<Option<String>> {
        let wanted = path.variable();
        let (mut nearest, found) = match self.local(wanted, heap, meter)? {
            Some(variable) => (wanted.name().to_owned(), Some(variable)),
            None => {
                let (others, overlay) = (self.other_names(meter)?, &self.state.overlay);
                let given = self.given.entries.iter().map(|entry| heap.input.key(entry.key));
                let written = overlay.locals.view().entries.iter().map(|entry| heap.key_of(entry).name());
                let names = given.chain(written).chain(others.iter().map(String::as_str));
                let is_deleted = |name| overlay.get(Scope::Local, Key::new(name), heap) == Some(None);
                let name = most_similar(wanted.name(), names.filter(|&name| !is_deleted(name)), meter)?;
                let Some(name) = name.map(|(name, _)| name.to_owned()) else { return Ok(None) };
                let found = self.local(Key::new(&name), heap, meter)?;
                (name, found)
            }
        };
        let Some(mut value) = found else { return Ok(None) };
        for step in path.steps() {
            let (inner, written) = match (child(value, path, step, heap), *step, value) {
                (Some(inner), Step::Index(index), _) => (inner, format!("[{index}]")),
                (Some(inner), Step::Key { name, hash }, _) => (inner, key_step(path.key(name, hash).name())),
                (None, Step::Key { name, hash }, Val::Dict(id)) => {
                    let entries = heap.dict(id).entries;
                    let keys = entries.iter().map(|entry| heap.key_of(entry).name());
                    let Some((key, _)) = most_similar(path.key(name, hash).name(), keys, meter)? else { break };
                    let entry = entries.iter().find(|entry| heap.key_of(entry).name() == key);
                    (entry.map_or(Val::None, |entry| entry.value), key_step(key))
                }
                _ => break,
            };
            value = inner;
            nearest += &written;
        }
        Ok(Some(nearest))
    }

    /// Fails if `value` holds what the host could not convert.
    #[cold]
    pub(super) fn check_readable(&self, value: Val, heap: &Heap, meter: &mut Meter) -> Result<()> {
        meter.temporarily(|meter| {
            let (mut pending, mut seen) = (vec![value], HashSet::default());
            while let Some(value) = pending.pop() {
                if let Val::Opaque(id) = value
                    && let Some(refusal) = &heap.opaque(id).refusal
                {
                    return Err(refusal.clone().ending_the_run());
                }
                for inner in heap.values(value) {
                    meter.charge(1)?;
                    if (inner.is_container() || matches!(inner, Val::Opaque(_))) && seen.insert(inner) {
                        meter.allocate_items::<Val>(3)?;
                        pending.push(inner);
                    }
                }
            }
            Ok(())
        })
    }
}

fn key_step(key: &str) -> String {
    let key = prefix(key, SHOWN);
    if crate::data::path::is_plain_name(key) { format!(".{key}") } else { format!("['{key}']") }
}
