//! Plain names, which read variables where the host has turned them on.

use super::{any_attribute, attribute};
use crate::base::error::{ErrorKind, Quoted, Result, fail};
use crate::data::Val;
use crate::data::path::Path;
use crate::runtime::Runtime;

/// What a name such as `order.total` reads.
pub(crate) fn read_name(runtime: &mut Runtime, path: Path) -> Result<Val> {
    match runtime.store.peek(path, &runtime.heap) {
        Some(value) => Ok(value),
        None => read_by_detour(runtime, path),
    }
}

#[inline(never)]
fn read_by_detour(runtime: &mut Runtime, path: Path) -> Result<Val> {
    if let Some(value) = runtime.find(path)? {
        return Ok(value);
    }
    if let Some(value) = read_with_attributes(runtime, path.text())? {
        return Ok(value);
    }
    let error = runtime.not_defined(ErrorKind::Name, path);
    Err(match path.text() {
        "true" => error.with_help("write True"),
        "false" => error.with_help("write False"),
        "none" | "null" => error.with_help("write None"),
        _ => error,
    })
}

/// The last steps of a name may be attributes of what the others lead to, as in `order.placed.year`.
#[cold]
fn read_with_attributes(runtime: &mut Runtime, name: &str) -> Result<Option<Val>> {
    let vocabulary = runtime.terms().vocabulary();
    let (mut start, mut attributes) = (name, Vec::new());
    while let Some((owner, last)) = start.rsplit_once('.')
        && let Some(entry) = any_attribute(last, vocabulary)
    {
        attributes.push(entry);
        start = owner;
        match runtime.with_path(owner, Runtime::find_unread)? {
            None => {}
            Some(Val::Dict(_)) => break,
            Some(owner) => {
                let found = attributes.iter().rev().try_fold(owner, |owner, &entry| attribute(runtime, owner, entry));
                return found.map(Some);
            }
        }
    }
    Ok(None)
}

/// `owner.name`, where that is a key if `owner` is a dict.
pub(crate) fn key_or_attribute(runtime: &mut Runtime, owner: Val, name: Path) -> Result<Val> {
    let (hash, name) = (name.variable().hash, name.text());
    match (owner, any_attribute(name, runtime.terms().vocabulary())) {
        (Val::Dict(dict), _) => match runtime.heap.value_at_key(dict, hash, name.as_bytes()) {
            Some(value) => runtime.heap.readable(value),
            None => fail!(Name, "the dict has no key {}", Quoted(name)),
        },
        (Val::Tuple(tuple), _) if let Some(item) = runtime.heap.field(tuple, name) => runtime.heap.readable(item),
        (_, Some(entry)) => attribute(runtime, owner, entry),
        (_, None) => fail!(Attribute, "'{}' object has no attribute {}", owner.type_name(), Quoted(name)),
    }
}
