//! Building a value from a host's own types, through serde.

use std::{fmt, io};

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error as _, MapAccess, SeqAccess, Visitor};
use serde::ser::Serialize;
use serde_json::ser::{CharEscape, Formatter};

use super::{Value, ValueBuilder, Variables};
use crate::base::error::{Result, error};

pub(super) fn from_serialize(value: &(impl Serialize + ?Sized)) -> Result<Value> {
    let mut builder = ValueBuilder::for_table();
    let tokens = Tokens { builder: &mut builder, string: String::new(), is_in_string: false };
    let written = value.serialize(&mut serde_json::Serializer::with_formatter(io::sink(), tokens));
    written.map_err(|cause| error!(Request, "{cause}"))?;
    builder.finish()
}

/// `serde_json` decides what shape a value has, and hands this each token in place of writing it.
struct Tokens<'b> {
    builder: &'b mut ValueBuilder,
    /// The string that is open. A number or a bool comes inside one when it is a key.
    string: String,
    is_in_string: bool,
}

impl Tokens<'_> {
    fn add(&mut self, add: impl FnOnce(&mut ValueBuilder) -> Result<&mut ValueBuilder>) -> io::Result<()> {
        add(self.builder).map(drop).map_err(|error| io::Error::other(error.message()))
    }

    fn scalar(
        &mut self,
        as_key: impl fmt::Display,
        add: impl FnOnce(&mut ValueBuilder) -> Result<&mut ValueBuilder>,
    ) -> io::Result<()> {
        if !self.is_in_string {
            return self.add(add);
        }
        self.string = as_key.to_string();
        Ok(())
    }

    fn integer(&mut self, number: impl TryInto<i64> + fmt::Display + Copy) -> io::Result<()> {
        self.scalar(number, |builder| match number.try_into() {
            Ok(small) => builder.integer(small),
            Err(_) => builder.digits(&number.to_string()),
        })
    }

    fn json(&mut self, json: &str) -> io::Result<()> {
        self.scalar(json, |builder| builder.value(&Value::from_json(json)?))
    }
}

/// Implements methods of `Formatter`, none of which uses its writer.
macro_rules! tokens {
    ($($($method:ident($($argument:ident: $type:ty)?)),+ => $add:expr;)+) => {$($(
        fn $method<W: ?Sized + io::Write>(&mut self, _: &mut W $(, $argument: $type)?) -> io::Result<()> {
            ($add)(self $(, $argument)?)
        }
    )+)+};
}

impl Formatter for Tokens<'_> {
    tokens! {
        write_null() => |this: &mut Self| this.add(ValueBuilder::null);
        write_bool(truth: bool) => |this: &mut Self, truth| this.scalar(truth, |builder| builder.boolean(truth));
        write_i8(n: i8), write_i16(n: i16), write_i32(n: i32), write_i64(n: i64), write_i128(n: i128) => Self::integer;
        write_u8(n: u8), write_u16(n: u16), write_u32(n: u32), write_u64(n: u64), write_u128(n: u128) => Self::integer;
        write_f64(x: f64) => |this: &mut Self, x| this.scalar(format_args!("{x:?}"), |builder| builder.float(x));
        // Widening would turn 0.1 into 0.10000000149011612.
        write_f32(x: f32) => |this: &mut Self, x| this.json(zmij::Buffer::new().format(x));
        write_number_str(json: &str), write_raw_fragment(json: &str) => Self::json;
        begin_array() => |this: &mut Self| this.add(ValueBuilder::open_list);
        begin_object() => |this: &mut Self| this.add(ValueBuilder::open_object);
        end_array(), end_object() => |this: &mut Self| this.add(ValueBuilder::close);
    }

    fn begin_string<W: ?Sized + io::Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.string.clear();
        self.is_in_string = true;
        Ok(())
    }

    fn write_string_fragment<W: ?Sized + io::Write>(&mut self, _: &mut W, fragment: &str) -> io::Result<()> {
        self.string.push_str(fragment);
        Ok(())
    }

    fn write_char_escape<W: ?Sized + io::Write>(&mut self, _: &mut W, escape: CharEscape) -> io::Result<()> {
        self.string.push(match escape {
            CharEscape::Quote => '"',
            CharEscape::ReverseSolidus => '\\',
            CharEscape::Solidus => '/',
            CharEscape::Backspace => '\u{8}',
            CharEscape::FormFeed => '\u{c}',
            CharEscape::LineFeed => '\n',
            CharEscape::CarriageReturn => '\r',
            CharEscape::Tab => '\t',
            CharEscape::AsciiControl(byte) => byte.into(),
        });
        Ok(())
    }

    fn end_string<W: ?Sized + io::Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.is_in_string = false;
        self.builder.text(&self.string).map(drop).map_err(|error| io::Error::other(error.message()))
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut builder = ValueBuilder::for_table();
        Part(&mut builder).deserialize(deserializer)?;
        builder.finish().map_err(D::Error::custom)
    }
}

impl<'de> Deserialize<'de> for Variables {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer)?.try_into().map_err(D::Error::custom)
    }
}

/// Adds the next value of a deserializer to a builder.
struct Part<'b>(&'b mut ValueBuilder);

fn added<E: serde::de::Error>(outcome: Result<&mut ValueBuilder>) -> Result<(), E> {
    outcome.map(drop).map_err(|error| E::custom(error.message()))
}

impl<'de> DeserializeSeed<'de> for Part<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Part<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON-like data")
    }

    fn visit_unit<E: serde::de::Error>(self) -> Result<(), E> {
        added(self.0.null())
    }

    fn visit_none<E: serde::de::Error>(self) -> Result<(), E> {
        added(self.0.null())
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.deserialize(deserializer)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.deserialize(deserializer)
    }

    fn visit_bool<E: serde::de::Error>(self, truth: bool) -> Result<(), E> {
        added(self.0.boolean(truth))
    }

    fn visit_i64<E: serde::de::Error>(self, number: i64) -> Result<(), E> {
        added(self.0.integer(number))
    }

    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<(), E> {
        self.visit_i128(number.into())
    }

    fn visit_i128<E: serde::de::Error>(self, number: i128) -> Result<(), E> {
        match i64::try_from(number) {
            Ok(small) => self.visit_i64(small),
            Err(_) => added(self.0.digits(&number.to_string())),
        }
    }

    fn visit_u128<E: serde::de::Error>(self, number: u128) -> Result<(), E> {
        added(self.0.digits(&number.to_string()))
    }

    fn visit_f64<E: serde::de::Error>(self, number: f64) -> Result<(), E> {
        added(self.0.float(number))
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<(), E> {
        added(self.0.text(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        added::<A::Error>(self.0.open_list())?;
        while items.next_element_seed(Part(self.0))?.is_some() {}
        added(self.0.close())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        added::<A::Error>(self.0.open_object())?;
        while entries.next_key_seed(Part(self.0))?.is_some() {
            entries.next_value_seed(Part(self.0))?;
        }
        added(self.0.close())
    }
}
