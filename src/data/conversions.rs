//! Values and tables from Rust's own types.

use super::{Builder, Val, Value, Variables};
use crate::base::limits::{DATA_NESTING, MOST_BYTES};

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::build(|builder| builder.text(text))
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::build(|builder| {
            builder.document.text = text;
            builder.text_since(0)
        })
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::scalar(Val::Int(number))
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        i64::from(number).into()
    }
}

impl From<u64> for Value {
    fn from(number: u64) -> Self {
        Self::build(|builder| builder.integer(number.into()))
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::scalar(number.into())
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::scalar(truth.into())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or_else(Self::null, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        items.into_iter().collect()
    }
}

impl From<Variables> for Value {
    fn from(table: Variables) -> Self {
        table.as_value().clone()
    }
}

/// A value that is past the limits on data becomes one that [cannot be read](Value::unreadable).
impl From<serde_json::Value> for Value {
    fn from(json: serde_json::Value) -> Self {
        Self::from_serialize(&json).unwrap_or_else(|error| Self::unreadable(error, "serde_json::Value", ()))
    }
}

/// Makes a list. An item that is past the limits on data becomes one that [cannot be read](Value::unreadable).
impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::build(|builder| {
            for item in items {
                let item = copy_if_it_fits(builder, &item.into());
                builder.push(item);
            }
            builder.list(0)
        })
    }
}

/// Makes a table from names and values, in time that is linear in their size. A repeated name keeps its last value.
///
/// ```
/// use hognose::{Value, Variables};
///
/// let variables: Variables = [("hp", Value::from(42)), ("bag", vec!["rope"].into())].into_iter().collect();
/// assert_eq!(variables.to_string(), r#"{"hp":42,"bag":["rope"]}"#);
/// ```
impl<K: AsRef<str>, V: Into<Value>> FromIterator<(K, V)> for Variables {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let table = Value::build(|builder| {
            for (name, value) in entries {
                let value = copy_if_it_fits(builder, &value.into());
                builder.push_entry(name.as_ref(), value);
            }
            builder.dict(0)
        });
        table.try_into().unwrap_or_default()
    }
}

/// These conversions cannot fail, so the error waits for a run that reads the value.
fn copy_if_it_fits(builder: &mut Builder, Value { document, root }: &Value) -> Val {
    let (depth, text_bytes) = document.extent(*root);
    if depth <= DATA_NESTING && builder.document.text.len() + text_bytes <= MOST_BYTES {
        return builder.copy(document, *root);
    }
    let error =
        crate::base::error::error!(Request, "the data is nested more than {DATA_NESTING} deep, or holds over 2 GiB");
    let refused = Value::unreadable(error, "too much data", ());
    builder.copy(&refused.document, refused.root)
}
