//! The value that hosts see.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use serde::ser::{Serialize, Serializer};

use super::{Builder, Document, Opaque, Val, json_reader, json_writer};
use crate::error::{Result, error};
use crate::limits::DATA_NESTING;

/// Immutable JSON-like data. It keeps key order, integers of any size, and `1` apart from `1.0`.
///
/// A clone, or a part taken with [`get`](Self::get), shares the whole's memory. It displays as compact JSON.
///
/// ```
/// use hognose::Value;
///
/// let value = Value::from_json(r#"{"hp": 42, "bag": ["rope", 1.0]}"#)?;
/// assert_eq!(value.get("hp").and_then(|hp| hp.as_i64()), Some(42));
/// assert_eq!(value.to_string(), r#"{"hp":42,"bag":["rope",1.0]}"#);
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone)]
pub struct Value {
    pub(crate) document: Arc<Document>,
    pub(crate) root: Val,
}

impl Value {
    /// Reads JSON text. A BOM is skipped, and a lone surrogate reads as U+FFFD.
    ///
    /// # Errors
    /// A `RequestError` that gives the place, if the text is not JSON or is nested too deep.
    pub fn from_json(json: &str) -> Result<Self> {
        json_reader::read(json, DATA_NESTING + 1).into_value()
    }

    /// Converts any serialisable value, as `serde_json` would write it: so a NaN or an infinity becomes `None`.
    ///
    /// # Errors
    /// A `RequestError`, if the value has no JSON form or is nested too deep.
    pub fn from_serialize(value: &(impl Serialize + ?Sized)) -> Result<Self> {
        Self::from_json(&serde_json::to_string(value).map_err(|cause| error!(Request, "{cause}"))?)
    }

    /// `null`, which Python calls `None`.
    pub fn null() -> Self {
        Self::build(|_| Val::None)
    }

    /// A handle on one of the host's objects. Code can pass it on and compare it, and cannot look inside; a plan can
    /// use the methods and attributes that are registered for `type_name`. In JSON it is the text `<type_name>`.
    ///
    /// ```
    /// let door = hognose::Value::opaque("Door", 7_u8);
    /// assert_eq!((door.as_opaque::<u8>(), door.to_string().as_str()), (Some(&7), r#""<Door>""#));
    /// ```
    pub fn opaque(type_name: &str, object: impl Any + Send + Sync) -> Self {
        Self::build(|builder| {
            builder.opaque(Arc::new(Opaque { type_name: type_name.into(), object: Box::new(object) }))
        })
    }

    /// The object behind a handle, if it is a `T`.
    pub fn as_opaque<T: Any>(&self) -> Option<&T> {
        if let Val::Opaque(id) = self.root { self.document.opaque(id).object.downcast_ref() } else { None }
    }

    /// Whether this is an integer, of any size. One that does not fit [`as_i64`](Self::as_i64) displays as its digits.
    pub fn is_integer(&self) -> bool {
        matches!(self.root, Val::Int(_) | Val::Big(_))
    }

    pub(crate) fn build(build: impl FnOnce(&mut Builder) -> Val) -> Self {
        let mut builder = Builder::default();
        let root = build(&mut builder);
        Self { document: Arc::new(builder.document), root }
    }

    pub(crate) fn part(&self, root: Val) -> Self {
        Self { document: Arc::clone(&self.document), root }
    }

    /// Whether this is `null`, which Python calls `None`.
    pub fn is_null(&self) -> bool {
        self.root == Val::None
    }

    /// The value of a bool.
    pub fn as_bool(&self) -> Option<bool> {
        matches!(self.root, Val::True | Val::False).then_some(self.root == Val::True)
    }

    /// The value of an integer that fits.
    pub fn as_i64(&self) -> Option<i64> {
        if let Val::Int(n) = self.root { Some(n) } else { None }
    }

    /// The value of a float, or the nearest float to an integer.
    pub fn as_f64(&self) -> Option<f64> {
        self.document.number(self.root)
    }

    /// The text of a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Val::Str(text) = self.root { Some(self.document.text(text)) } else { None }
    }

    /// An object's value for `key`.
    pub fn get(&self, key: &str) -> Option<Self> {
        let Val::Dict(id) = self.root else { return None };
        self.document.get(id, key).map(|value| self.part(value))
    }

    /// The items of an array.
    pub fn items(&self) -> Option<impl ExactSizeIterator<Item = Self>> {
        let Val::List(id) = self.root else { return None };
        Some(self.document.list(id).iter().map(|&item| self.part(item)))
    }

    /// The keys and values of an object, in order.
    pub fn entries(&self) -> Option<impl ExactSizeIterator<Item = (&str, Self)>> {
        let Val::Dict(id) = self.root else { return None };
        Some(self.document.dict(id).entries.iter().map(|entry| (self.document.key(entry.key), self.part(entry.value))))
    }
}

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
        Self::build(|_| Val::Int(number))
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        i64::from(number).into()
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::build(|_| number.into())
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::build(|_| truth.into())
    }
}

/// Values are equal when their JSON is, so key order counts and `1` is not `1.0`.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.to_string().eq(&other.to_string())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut json = String::new();
        json_writer::value(&mut json, &self.document, self.root);
        f.write_str(&json)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Serde has no integer beyond 128 bits, so a larger one is serialised as its digits in a string.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.root {
            Val::True | Val::False => serializer.serialize_bool(self.root == Val::True),
            Val::Int(n) => serializer.serialize_i64(n),
            Val::Big(id) => {
                let number = self.document.big(id);
                match (u64::try_from(number), i128::try_from(number)) {
                    (Ok(n), _) => serializer.serialize_u64(n),
                    (_, Ok(n)) => serializer.serialize_i128(n),
                    _ => serializer.collect_str(number),
                }
            }
            Val::Float(x) => serializer.serialize_f64(x.get()),
            Val::Str(text) => serializer.serialize_str(self.document.text(text)),
            Val::List(_) => serializer.collect_seq(self.items().into_iter().flatten()),
            Val::Dict(_) => serializer.collect_map(self.entries().into_iter().flatten()),
            Val::Opaque(id) => serializer.collect_str(&format_args!("<{}>", self.document.opaque(id).type_name)),
            _ => serializer.serialize_unit(),
        }
    }
}
