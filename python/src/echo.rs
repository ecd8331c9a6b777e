//! Making what comes back from the caller's own objects, so that what did not change is not converted.

use hognose::{Kind, Value};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::convert;
use crate::reader::{NESTING, Reader};
use crate::shape::Record;

/// About what Python takes for a container, and for each thing in a dict.
const CONTAINER_BYTES: usize = 128;
pub const ENTRY_BYTES: usize = 40;
/// Data that is shared within itself can be far larger as a copy.
const MOST_COPIED_BYTES: usize = 256 << 20;

/// An integer of this many bits has at most the 4,300 digits that data may have.
const SURELY_SHORT_BITS: usize = 14_284;

/// Copies data as it would come back from the engine, except that strings and numbers stay the same objects.
#[derive(Default)]
pub struct Copier {
    /// What the new containers take.
    pub bytes: usize,
    pub characters: usize,
    digits: usize,
}

impl Copier {
    /// `None` if it is not all data, or is too much.
    pub fn table<'py>(&mut self, table: Bound<'py, PyDict>) -> Option<Bound<'py, PyDict>> {
        self.fill(&table, 0).map(|()| table)
    }

    /// `depth` is how many containers are around it in its variable.
    pub fn copy<'py>(&mut self, object: &Bound<'py, PyAny>, depth: usize) -> Option<Bound<'py, PyAny>> {
        if let Ok(string) = object.cast_exact::<PyString>() {
            self.characters += string.len().ok()?;
            return Some(object.clone());
        }
        let is_small_integer = object.is_exact_instance_of::<PyInt>() && object.extract::<i64>().is_ok();
        if is_small_integer
            || object.is_exact_instance_of::<PyFloat>()
            || object.is_exact_instance_of::<PyBool>()
            || object.is_none()
        {
            return Some(object.clone());
        }
        if object.is_exact_instance_of::<PyInt>() {
            let bits: usize = object.call_method0("bit_length").ok()?.extract().ok()?;
            self.characters += bits * 3 / 10;
            if bits <= SURELY_SHORT_BITS {
                return Some(object.clone());
            }
        }
        let py = object.py();
        self.bytes += CONTAINER_BYTES;
        if self.bytes > MOST_COPIED_BYTES {
            return None;
        }
        if depth < NESTING {
            if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
                let items = object.try_iter().ok()?.map(|item| self.copy(&item.ok()?, depth + 1));
                let items: Vec<_> = items.collect::<Option<_>>()?;
                self.bytes += size_of_val(&items[..]);
                return PyList::new(py, items).ok().map(Bound::into_any);
            } else if let Some(record) = Record::of(object) {
                let dict = record.to_dict(py).ok()?;
                return self.fill(&dict, depth + 1).map(|()| dict.into_any());
            }
        }
        convert::object(py, &Reader::below(depth).read_among(object, &mut self.digits).ok()?).ok()
    }

    /// Replaces what a new dict holds with copies.
    fn fill(&mut self, dict: &Bound<'_, PyDict>, depth: usize) -> Option<()> {
        self.bytes += dict.len() * ENTRY_BYTES;
        for (key, value) in dict {
            self.characters += key.cast::<PyString>().ok()?.len().ok()?;
            let copy = self.copy(&value, depth)?;
            if !copy.is(&value) {
                dict.set_item(key, copy).ok()?;
            }
        }
        Some(())
    }
}

/// `after` as an object. `original` was read as `before`, and each part of it that is the same in both is used again.
pub fn merged<'py>(original: &Bound<'py, PyAny>, before: &Value, after: &Value) -> PyResult<Bound<'py, PyAny>> {
    let py = original.py();
    let part = |original: Option<Bound<'py, PyAny>>, before: Option<Value>, after: &Value| match original.zip(before) {
        Some((original, before)) => merged(&original, &before, after).map(|part| (part.is(&original), part)),
        None => convert::object(py, after).map(|part| (false, part)),
    };
    if let (Some(mut old), Some(new)) = (before.items(), after.items()) {
        let (mut is_same, mut items) = (old.len() == new.len(), Vec::with_capacity(new.len()));
        for (at, item) in new.enumerate() {
            let old = old.next();
            let (is_kept, item) = part(old.as_ref().and_then(|_| original.get_item(at).ok()), old, &item)?;
            is_same &= is_kept;
            items.push(item);
        }
        return Ok(if is_same { original.clone() } else { PyList::new(py, items)?.into_any() });
    }
    if let (Some(old), Some(new), Kind::Object) = (before.entries(), after.entries(), after.kind())
        && let Some(record) = Record::of(original)
    {
        let (mut is_same, dict) = (old.len() == new.len(), PyDict::new(py));
        let mut old_keys = old.map(|(key, _)| key);
        for (key, value) in new {
            let (is_kept, value) = part(record.get(py, key)?, before.get(key), &value)?;
            is_same &= is_kept && old_keys.next() == Some(key);
            dict.set_item(key, value)?;
        }
        return Ok(if is_same { original.clone() } else { dict.into_any() });
    }
    // What is stored comes back as JSON has it, so a date is the same as its text.
    let is_same = match (before.as_str(), after.as_str()) {
        // A replacement character may stand for a lone surrogate, which does not come back.
        (Some(before), Some(after)) => before == after && !after.contains(char::REPLACEMENT_CHARACTER),
        _ => {
            ![before, after].iter().any(|it| matches!(it.kind(), Kind::List | Kind::Object | Kind::Opaque))
                && before == after
        }
    };
    if is_same { Ok(original.clone()) } else { convert::object(py, after) }
}
