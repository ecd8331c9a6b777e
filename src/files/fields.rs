//! Reading the fields of a JSON file. One that is missing or `null` is left out, and one of the wrong type is named.

use crate::data::Value;
use crate::error::{Result, error};

pub(super) fn field(object: &Value, name: &str) -> Option<Value> {
    object.get(name).filter(|value| !value.is_null())
}

pub(super) fn text(object: &Value, name: &str) -> Result<String> {
    field(object, name).map_or(Ok(String::new()), |value| {
        value.as_str().map(String::from).ok_or_else(|| error!(Request, "'{name}' must be a string"))
    })
}

pub(super) fn list(object: &Value, name: &str) -> Result<Vec<Value>> {
    field(object, name).map_or(Ok(Vec::new()), |value| {
        value.items().map(Iterator::collect).ok_or_else(|| error!(Request, "'{name}' must be a list"))
    })
}

/// A number, which presets also hold as text.
pub(super) fn number(object: &Value, name: &str) -> Option<f64> {
    object.get(name).and_then(|value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()))
}

pub(super) fn flag(object: &Value, name: &str) -> Option<bool> {
    object.get(name)?.as_bool()
}

/// Whether there is something at a path of keys: not `null`, `false`, or an empty text or list.
pub(super) fn holds(object: &Value, path: &str) -> bool {
    path.split('.').try_fold(object.clone(), |value, key| field(&value, key)).is_some_and(|value| {
        value.as_bool() != Some(false)
            && value.as_str() != Some("")
            && value.items().is_none_or(|items| items.len() > 0)
    })
}
