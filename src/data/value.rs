//! The value that hosts see.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use serde::ser::{Serialize, Serializer};

use super::{Builder, Document, Opaque, Val, json_reader, json_writer};
use crate::base::error::{Error, Result};
use crate::base::limits::DATA_NESTING;

/// Immutable JSON-like data. It keeps key order, integers of any size, and `1` apart from `1.0`.
///
/// The value of code can also be, or hold, a tuple, a decimal, a date, a time or a duration. See [`Kind`].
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

/// What a [`Value`] is, in Python's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// `None`.
    Null,
    /// A `bool`.
    Bool,
    /// An `int`, of any size.
    Integer,
    /// A `float`.
    Float,
    /// A `decimal.Decimal`, which is its text in JSON.
    Decimal,
    /// A `str`.
    Text,
    /// A `list`.
    List,
    /// A `tuple`, which is a list in JSON.
    Tuple,
    /// A `dict`.
    Object,
    /// A `datetime.date`, which is its ISO text in JSON.
    Date,
    /// A `datetime.time`, with or without an offset, which is its ISO text in JSON.
    Time,
    /// A `datetime.datetime`, with or without an offset, which is its ISO text in JSON.
    DateTime,
    /// A `datetime.timedelta`, which is its seconds in JSON.
    Duration,
    /// A handle on one of the host's objects.
    Opaque,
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
        super::from_serde::from_serialize(value)
    }

    /// `null`, which Python calls `None`.
    pub fn null() -> Self {
        Self::scalar(Val::None)
    }

    /// A decimal, from its text. No digit is rounded away.
    ///
    /// ```
    /// use hognose::{Engine, Value, Variables};
    ///
    /// let order: Variables = [("price", Value::decimal("54.20")?)].into_iter().collect();
    /// let total = Engine::new().compile("vars['price'] * 3")?.value(&order)?;
    /// assert_eq!(total.as_decimal().as_deref(), Some("162.60"));
    /// # Ok::<(), hognose::Error>(())
    /// ```
    ///
    /// # Errors
    /// A `RequestError`, if the text is no number, or has more than 4,300 digits.
    pub fn decimal(text: &str) -> Result<Self> {
        let mut builder = super::ValueBuilder::new();
        builder.decimal(text)?;
        builder.finish()
    }

    /// A handle on one of the host's objects. Code can pass it on and compare it, and cannot look inside; a plan can
    /// use the methods and attributes that are registered for `type_name`. In JSON it is the text `<type_name>`.
    ///
    /// ```
    /// let door = hognose::Value::opaque("Door", 7_u8);
    /// assert_eq!((door.as_opaque::<u8>(), door.to_string().as_str()), (Some(&7), r#""<Door>""#));
    /// ```
    pub fn opaque(type_name: &str, object: impl Any + Send + Sync) -> Self {
        let handle = Opaque { type_name: type_name.into(), object: Box::new(object), refusal: None };
        Self::build(|builder| builder.opaque(Arc::new(handle)))
    }

    /// A [handle](Self::opaque) that stands in a table for what could not be converted. A run that reads it, or that
    /// prints, compares or gives back a container that holds it, ends with `error`. Any other run leaves it where it is.
    pub fn unreadable(error: Error, type_name: &str, object: impl Any + Send + Sync) -> Self {
        let handle = Opaque { type_name: type_name.into(), object: Box::new(object), refusal: Some(error) };
        Self::build(|builder| builder.opaque(Arc::new(handle)))
    }

    /// What it is.
    #[inline]
    pub fn kind(&self) -> Kind {
        match self.root {
            Val::True | Val::False => Kind::Bool,
            Val::Int(_) | Val::Big(_) => Kind::Integer,
            Val::Float(_) => Kind::Float,
            Val::Str(_) => Kind::Text,
            Val::List(_) => Kind::List,
            Val::Tuple(_) => Kind::Tuple,
            Val::Dict(_) => Kind::Object,
            Val::Date(_) => Kind::Date,
            Val::Time(_) | Val::ZonedTime(_) => Kind::Time,
            Val::DateTime(_) | Val::ZonedDateTime(_) => Kind::DateTime,
            Val::Decimal(_) => Kind::Decimal,
            Val::Delta(_) => Kind::Duration,
            Val::Opaque(_) => Kind::Opaque,
            _ => Kind::Null,
        }
    }

    /// The text of a decimal, as Python's `str` gives it.
    pub fn as_decimal(&self) -> Option<String> {
        if let Val::Decimal(id) = self.root { Some(self.document.decimal(id).to_string()) } else { None }
    }

    /// The length of a duration.
    pub fn as_microseconds(&self) -> Option<i128> {
        if let Val::Delta(id) = self.root { Some(self.document.delta(id).micros()) } else { None }
    }

    /// The object behind a handle, if it is a `T`.
    pub fn as_opaque<T: Any>(&self) -> Option<&T> {
        if let Val::Opaque(id) = self.root { self.document.opaque(id).object.downcast_ref() } else { None }
    }

    /// Whether this is an integer, of any size. One that does not fit [`as_i64`](Self::as_i64) displays as its digits.
    pub fn is_integer(&self) -> bool {
        matches!(self.root, Val::Int(_) | Val::Big(_))
    }

    /// A value that has no part in a document.
    pub(crate) fn scalar(root: Val) -> Self {
        thread_local!(static NOTHING: Arc<Document> = Arc::default());
        Self { document: NOTHING.try_with(Arc::clone).unwrap_or_default(), root }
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

    /// The value of a float, or the nearest float to an integer or a decimal.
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

    /// The items of an array or a tuple.
    pub fn items(&self) -> Option<impl ExactSizeIterator<Item = Self>> {
        let (Val::List(id) | Val::Tuple(id)) = self.root else { return None };
        Some(self.document.list(id).iter().map(|&item| self.part(item)))
    }

    /// The keys of an object, in order. Those of a dict that code made need not be text.
    pub fn keys(&self) -> Option<impl ExactSizeIterator<Item = Self>> {
        let Val::Dict(id) = self.root else { return None };
        Some(self.document.dict(id).entries.iter().map(|entry| self.part(entry.key)))
    }

    /// The keys and values of an object, in order. A key that is not text is given as its JSON.
    pub fn entries(&self) -> Option<impl ExactSizeIterator<Item = (&str, Self)>> {
        let Val::Dict(id) = self.root else { return None };
        Some(
            self.document
                .dict(id)
                .entries
                .iter()
                .map(|entry| (self.document.spelling(entry.key), self.part(entry.value))),
        )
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
            Val::Delta(id) => serializer.serialize_f64(self.document.delta(id).total_seconds()),
            Val::List(_) | Val::Tuple(_) => serializer.collect_seq(self.items().into_iter().flatten()),
            Val::Dict(_) => serializer.collect_map(self.entries().into_iter().flatten()),
            other => match self.document.stand_in(other) {
                Some(text) => serializer.serialize_str(&text),
                None => serializer.serialize_unit(),
            },
        }
    }
}
