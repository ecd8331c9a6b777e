//! Making what comes back from the caller's own objects, so that what did not change is not converted.

use std::collections::HashMap;

use hognose::{Kind, Value};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};

use crate::convert;
use crate::reader::{Converter, NESTING, Reader, is_short};
use crate::running::raised_by_data;
use crate::shape::{Form, Member, Record};

/// About what Python takes for a container, and for each thing in a dict.
const CONTAINER_BYTES: usize = 128;
pub const ENTRY_BYTES: usize = 40;

/// Copies data as a run reads it. What cannot change, or is not data, stays the same object.
pub struct Copier<'c, 'py> {
    py: Python<'py>,
    /// `None` for data that has been copied once, and so has nothing left to convert.
    default: Option<&'c Converter>,
    /// Each container that has been met, and its copy, by its address.
    copies: HashMap<usize, [Bound<'py, PyAny>; 2]>,
    /// What the new containers take.
    pub bytes: usize,
    pub characters: usize,
    digits: usize,
}

impl<'c, 'py> Copier<'c, 'py> {
    pub fn new(py: Python<'py>, default: Option<&'c Converter>) -> Self {
        Self { py, default, copies: HashMap::new(), bytes: 0, characters: 0, digits: 0 }
    }

    fn made<T>(&self, outcome: PyResult<T>) -> hognose::Result<T> {
        outcome.map_err(|raised| raised_by_data(self.py, raised))
    }

    /// A new dict of a table's variables. Unless it `is_deep`, it holds the table's own objects.
    pub fn table(&mut self, table: &Record<'py>, is_deep: bool) -> hognose::Result<Bound<'py, PyDict>> {
        if let Record::Dict(dict) = table {
            let copy = self.made(dict.copy())?;
            return if is_deep { self.fill(&copy, 0).map(|()| copy) } else { Ok(copy) };
        }
        let copy = PyDict::new(self.py);
        for name in self.made(table.keys())? {
            let object = match table.get(&name, None) {
                Ok(None) => continue,
                Ok(Some(member)) if is_deep && member.declared.is_some() => self.converted(&member, 0)?,
                Ok(Some(member)) if is_deep => self.copy(&member.object, 0)?,
                Ok(Some(member)) => member.object,
                // It is an error only for a run that reads it.
                Err(raised) if raised.is_instance_of::<pyo3::exceptions::PyException>(self.py) => {
                    raised.into_value(self.py).into_bound(self.py).into_any()
                }
                Err(interrupt) => return self.made(Err(interrupt)),
            };
            self.made(copy.set_item(name, object))?;
        }
        Ok(copy)
    }

    /// `depth` is how many containers are around it in its variable.
    pub fn copy(&mut self, object: &Bound<'py, PyAny>, depth: usize) -> hognose::Result<Bound<'py, PyAny>> {
        match Form::of_plain(object) {
            Some(Form::Text(string)) => self.characters += self.made(string.len())?,
            Some(Form::Integer(number)) if number.extract::<i64>().is_err() && is_short(&number) => {
                self.characters +=
                    self.made(number.call_method0("bit_length").and_then(|bits| bits.extract::<usize>()))? * 3 / 10;
            }
            Some(Form::Null | Form::Bool(_) | Form::Integer(_) | Form::Float(_)) => {}
            _ if let Some([_, copy]) = self.copies.get(&object.as_ptr().addr()) => return Ok(copy.clone()),
            Some(container) if depth < NESTING => return self.copy_container(object, container, depth + 1),
            None if self.default.is_some() => match self.made(Form::of(object, None)) {
                // Without its class, a named tuple would lose its fields.
                Ok(Form::Tuple(..) | Form::Written(..) | Form::Microseconds(_)) => {}
                Err(error) if error.kind() == hognose::ErrorKind::Cancelled => return Err(error),
                _ => {
                    let copy = self.converted(&Member { object: object.clone(), declared: None }, depth)?;
                    self.remember(object, &copy);
                    return Ok(copy);
                }
            },
            _ => {}
        }
        Ok(object.clone())
    }

    fn remember(&mut self, object: &Bound<'py, PyAny>, copy: &Bound<'py, PyAny>) {
        self.bytes += CONTAINER_BYTES;
        self.copies.insert(object.as_ptr().addr(), [object.clone(), copy.clone()]);
    }

    fn converted(&mut self, member: &Member<'py>, depth: usize) -> hognose::Result<Bound<'py, PyAny>> {
        let reader = Reader::below(depth).for_code(self.default.unwrap_or(&None)).patient().within(i32::MAX as usize);
        let value = reader.read_among(member, &mut self.digits)?;
        let object = self.made(convert::object(self.py, &value))?;
        // Going through it once more counts its size.
        let default = self.default.take();
        let counted = self.copy(&object, depth);
        self.default = default;
        counted
    }

    fn copy_container(
        &mut self,
        object: &Bound<'py, PyAny>,
        form: Form<'py>,
        depth: usize,
    ) -> hognose::Result<Bound<'py, PyAny>> {
        match form {
            Form::Record(Record::Dict(dict)) => {
                let copy = self.made(dict.copy())?;
                self.remember(object, &copy);
                self.fill(&copy, depth).map(|()| copy.into_any())
            }
            Form::List(list) => {
                let copy = list.get_slice(0, list.len());
                self.remember(object, &copy);
                self.bytes += copy.len() * size_of::<usize>();
                for (at, item) in copy.iter().enumerate() {
                    let item = self.copy(&item, depth)?;
                    self.made(copy.set_item(at, item))?;
                }
                Ok(copy.into_any())
            }
            Form::Tuple(tuple, _) => {
                let items: Vec<_> = tuple.iter().map(|item| self.copy(&item, depth)).collect::<hognose::Result<_>>()?;
                self.bytes += size_of_val(&items[..]);
                let copy = self.made(PyTuple::new(self.py, items))?.into_any();
                self.remember(object, &copy);
                Ok(copy)
            }
            _ => Ok(object.clone()),
        }
    }

    /// Replaces what a new dict holds with copies.
    fn fill(&mut self, dict: &Bound<'py, PyDict>, depth: usize) -> hognose::Result<()> {
        self.bytes += dict.len() * ENTRY_BYTES;
        for (key, value) in dict {
            self.characters += key.cast_exact::<PyString>().map_or(0, |key| key.len().unwrap_or(0));
            let copy = self.copy(&value, depth)?;
            if !copy.is(&value) {
                self.made(dict.set_item(key, copy))?;
            }
        }
        Ok(())
    }
}

/// `after` as an object. `original` was read as `before`, and each part of it that is the same in both is used again.
pub fn merged<'py>(original: &Bound<'py, PyAny>, before: &Value, after: &Value) -> PyResult<Bound<'py, PyAny>> {
    let py = original.py();
    if let (Ok(list), Some(old), Some(new)) = (original.cast_exact::<PyList>(), before.items(), after.items()) {
        let mut is_same = old.len() == new.len();
        let mut old = list.iter().zip(old);
        let mut items = Vec::with_capacity(new.len());
        for value in new {
            let held = old.next();
            let item = held
                .as_ref()
                .map_or_else(|| convert::object(py, &value), |(object, before)| merged(object, before, &value))?;
            is_same &= held.is_some_and(|(object, _)| object.is(&item));
            items.push(item);
        }
        return Ok(if is_same { original.clone() } else { PyList::new(py, items)?.into_any() });
    }
    if let (Ok(dict), Some(old), Some(new)) = (original.cast_exact::<PyDict>(), before.entries(), after.entries())
        && dict.len() == old.len()
    {
        let mut is_same = old.len() == new.len();
        // By the text of their keys, which is all that `after` has of an integer's.
        let old: HashMap<_, _> =
            old.zip(dict).enumerate().map(|(at, ((text, before), held))| (text, (at, held, before))).collect();
        let changed = PyDict::new(py);
        for (at, (text, value)) in new.enumerate() {
            let Some((old_place, (key, object), before)) = old.get(text) else {
                is_same = false;
                changed.set_item(text, convert::object(py, &value)?)?;
                continue;
            };
            let item = merged(object, before, &value)?;
            is_same &= *old_place == at && object.is(&item);
            changed.set_item(key, item)?;
        }
        return Ok(if is_same { original.clone() } else { changed.into_any() });
    }
    // What is stored comes back as JSON has it, so a date is the same as its text, and a tuple as its list.
    let is_same = match (before.as_str(), after.as_str()) {
        // A replacement character may stand for a lone surrogate, which does not come back.
        (Some(before), Some(after)) => before == after && !after.contains(char::REPLACEMENT_CHARACTER),
        _ => {
            before.kind() != Kind::Opaque
                && (before.kind() == Kind::Decimal) == (after.kind() == Kind::Decimal)
                && before == after
        }
    };
    if is_same { Ok(original.clone()) } else { convert::object(py, after) }
}
