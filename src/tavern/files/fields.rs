//! Reading and setting the fields of a JSON file. One that is missing or `null` is left out.
//!
//! Where a wrong type would lose an author's text, it is an error that names the field. Elsewhere it counts as missing.

use crate::base::error::{Result, error, fail};
use crate::base::limits::FILE_ITEMS;
use crate::data::Value;
use crate::data::sink::{Sink, built};

pub(super) fn field(object: &Value, name: &str) -> Option<Value> {
    object.get(name).filter(|value| !value.is_null())
}

/// What is at a path of keys.
pub(super) fn at(object: &Value, path: &str) -> Option<Value> {
    path.split('.').try_fold(object.clone(), |value, key| field(&value, key))
}

pub(super) fn text(object: &Value, name: &str) -> Result<String> {
    field(object, name).map_or(Ok(String::new()), |value| {
        value.as_str().map(String::from).ok_or_else(|| error!(Request, "'{name}' must be a string"))
    })
}

/// A text, or a number as text.
pub(super) fn spelling(value: &Value) -> Option<String> {
    value.as_str().map(String::from).or_else(|| value.as_f64().map(|_| value.to_string()))
}

pub(super) fn loose_text(object: &Value, name: &str) -> String {
    object.get(name).and_then(|value| spelling(&value)).unwrap_or_default()
}

pub(super) fn list(object: &Value, name: &str) -> Result<Vec<Value>> {
    match field(object, name) {
        Some(value) if value.items().is_none() => fail!(Request, "'{name}' must be a list"),
        value => items(value, name),
    }
}

pub(super) fn loose_list(object: &Value, name: &str) -> Result<Vec<Value>> {
    items(object.get(name), name)
}

/// The items of what may be a list.
pub(super) fn items(list: Option<Value>, name: &str) -> Result<Vec<Value>> {
    let Some(items) = list.as_ref().and_then(Value::items) else { return Ok(Vec::new()) };
    check_count(items.len(), name).map(|()| items.collect())
}

pub(super) fn check_count(count: usize, name: &str) -> Result<()> {
    if count > FILE_ITEMS {
        fail!(Request, "'{name}' holds more than {FILE_ITEMS} items, which is a fixed limit");
    }
    Ok(())
}

/// A number, which files also hold as text.
pub(crate) fn as_number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number: &f64| number.is_finite())
}

pub(super) fn number(object: &Value, name: &str) -> Option<f64> {
    as_number(&object.get(name)?)
}

pub(super) fn flag(object: &Value, name: &str) -> Option<bool> {
    object.get(name)?.as_bool()
}

/// Whether there is something at a path of keys: not `null`, `false`, 0, or an empty text or list.
pub(super) fn holds(object: &Value, path: &str) -> bool {
    at(object, path).is_some_and(|value| {
        value.as_bool() != Some(false)
            && value.as_f64() != Some(0.0)
            && value.as_str() != Some("")
            && value.items().is_none_or(|items| items.len() > 0)
    })
}

/// The texts in what may be a list.
pub(super) fn texts(object: &Value, name: &str) -> Result<Vec<String>> {
    Ok(loose_list(object, name)?.iter().filter_map(spelling).collect())
}

/// An object with these members, and with all others that `base` has, if that is one.
pub(super) fn with(base: &Value, members: &[(&str, Value)]) -> Value {
    built(|out| {
        out.object(|out| {
            for (name, own) in base.entries().into_iter().flatten() {
                let value = members.iter().find(|(given, _)| *given == name).map_or(&own, |(_, value)| value);
                out.key(name).value(&value.document, value.root);
            }
            for (name, value) in members.iter().filter(|(name, _)| base.get(name).is_none()) {
                out.key(name).value(&value.document, value.root);
            }
        });
    })
}

pub(super) fn object(members: &[(&str, Value)]) -> Value {
    with(&Value::null(), members)
}
