//! Reading a value into a host's own types, through serde.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::{Document, Id, Val, Value};
use crate::base::error::{Error, ErrorKind, Result};

/// A value that does not fit the type that it is read into is a `TypeError`.
impl serde::de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(ErrorKind::Type, message)
    }
}

impl Value {
    /// Reads this value into any type that serde can. A date or a time reads as its ISO text, and a decimal as its text.
    ///
    /// ```
    /// let program = hognose::Engine::new().compile("6 * 7, ['rope', None]")?;
    /// let value = program.value(&hognose::Variables::new())?;
    /// assert_eq!(value.deserialize_into::<(u8, Vec<Option<&str>>)>()?, (42, vec![Some("rope"), None]));
    /// # Ok::<(), hognose::Error>(())
    /// ```
    ///
    /// # Errors
    /// A `TypeError`, if it does not fit.
    pub fn deserialize_into<'de, T: serde::Deserialize<'de>>(&'de self) -> Result<T> {
        T::deserialize(Part { document: &self.document, value: self.root, is_key: false })
    }
}

#[derive(Clone, Copy)]
struct Part<'de> {
    document: &'de Document,
    value: Val,
    /// As in JSON, a key that is text can stand for an integer.
    is_key: bool,
}

impl<'de> Part<'de> {
    fn entries(self, dict: Id) -> MapDeserializer<'de, impl Iterator<Item = (Self, Self)>, Error> {
        let part = move |value, is_key| Self { value, is_key, ..self };
        let entries = self.document.dict(dict).entries.iter();
        MapDeserializer::new(entries.map(move |entry| (part(entry.key, true), part(entry.value, false))))
    }

    fn integer<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.document.key(self.value).parse() {
            Ok(number) if self.is_key => visitor.visit_i64(number),
            _ => self.deserialize_any(visitor),
        }
    }
}

impl<'de> IntoDeserializer<'de, Error> for Part<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! integers {
    ($($method:ident)+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.integer(visitor)
        }
    )+};
}

impl<'de> Deserializer<'de> for Part<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let document = self.document;
        match self.value {
            Val::True | Val::False => visitor.visit_bool(self.value == Val::True),
            Val::Int(number) => visitor.visit_i64(number),
            Val::Big(id) => {
                let number = document.big(id);
                match (u64::try_from(number), i128::try_from(number), u128::try_from(number)) {
                    (Ok(number), ..) => visitor.visit_u64(number),
                    (_, Ok(number), _) => visitor.visit_i128(number),
                    (.., Ok(number)) => visitor.visit_u128(number),
                    _ => visitor.visit_string(number.to_string()),
                }
            }
            Val::Float(number) => visitor.visit_f64(number.get()),
            Val::Delta(id) => visitor.visit_f64(document.delta(id).total_seconds()),
            Val::Str(text) => visitor.visit_borrowed_str(document.text(text)),
            Val::List(id) | Val::Tuple(id) => {
                let items = document.list(id).iter().map(|&value| Self { document, value, is_key: false });
                SeqDeserializer::new(items).deserialize_any(visitor)
            }
            Val::Dict(id) => self.entries(id).deserialize_any(visitor),
            other => match document.stand_in(other) {
                Some(text) => visitor.visit_string(text),
                None => visitor.visit_unit(),
            },
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.value == Val::None { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &'static str, _: &[&str], visitor: V) -> Result<V::Value> {
        match self.value {
            Val::Str(text) => visitor.visit_enum(self.document.text(text).into_deserializer()),
            Val::Dict(id) if self.document.dict(id).entries.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(self.entries(id)))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    integers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    forward_to_deserialize_any! {
        bool f32 f64 char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct identifier
        ignored_any
    }
}
