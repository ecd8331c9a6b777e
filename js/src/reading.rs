//! Reads what `lib/writer.ts` wrote: values in the order of their JSON, each part after a byte that says what it is.

use hognose::{Error, ErrorKind, Field, Result, Value, ValueBuilder, Variables};

use crate::refusal;

const NULL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
/// Eight bytes follow.
const NUMBER: u8 = 3;
/// A length of four bytes follows these three, and then UTF-8.
const TEXT: u8 = 4;
const DIGITS: u8 = 5;
const DATE: u8 = 6;
const LIST: u8 = 7;
const OBJECT: u8 = 8;
const CLOSE: u8 = 9;
/// What is not data. Its number among the call's [`Stranger`]s follows, and the texts of its type and of its error.
const UNREADABLE: u8 = 10;
/// These two stand for a whole value: none is there, or only its whole variable can tell.
const MISSING: u8 = 11;
const UNREAD: u8 = 12;
/// The host failed. The texts of a kind and a message follow.
const FAILURE: u8 = 13;

/// From here on JavaScript writes a number with an exponent, and it reads as a float.
const LEAST_WITH_EXPONENT: f64 = 1e21;

/// The number of an object that is not data, and that the wrapper holds until the call ends.
pub struct Stranger(pub u32);

pub struct Reader<'b>(pub &'b [u8]);

/// The one value of `bytes`.
pub fn value(bytes: &[u8]) -> Result<Value> {
    Reader(bytes).value()
}

pub fn variables(bytes: &[u8]) -> Result<Variables> {
    value(bytes)?.try_into()
}

fn small_integer(number: f64) -> Option<i64> {
    let integer = number as i64;
    (integer as f64 == number && integer != i64::MAX).then_some(integer)
}

#[cold]
fn garbled() -> Error {
    refusal("the wrapper and the module do not belong together")
}

impl<'b> Reader<'b> {
    pub fn is_done(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_missing(&self) -> bool {
        self.0 == [MISSING]
    }

    pub fn is_unread(&self) -> bool {
        self.0 == [UNREAD]
    }

    #[inline]
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk().ok_or_else(garbled)?;
        self.0 = rest;
        Ok(*taken)
    }

    #[inline]
    fn text(&mut self) -> Result<&'b str> {
        let length = u32::from_le_bytes(self.take()?) as usize;
        let text = self.0.split_off(..length).ok_or_else(garbled)?;
        str::from_utf8(text).map_err(|_| garbled())
    }

    /// The wrapper writes a field only for what is small.
    #[inline]
    pub fn field(&mut self) -> Result<Field<'b>> {
        Ok(match self.take()? {
            [TEXT] => self.text()?.into(),
            [NUMBER] => {
                let number = f64::from_le_bytes(self.take()?);
                match small_integer(number) {
                    Some(integer) => integer.into(),
                    None if number.fract() == 0.0 => Field::UNREAD,
                    None => number.into(),
                }
            }
            [NULL] => Field::NULL,
            [FALSE] => false.into(),
            [TRUE] => true.into(),
            [MISSING] => Field::MISSING,
            [UNREAD] => Field::UNREAD,
            _ => return Err(garbled()),
        })
    }

    pub fn value(&mut self) -> Result<Value> {
        let mut builder = ValueBuilder::new();
        let mut depth = 0;
        loop {
            let [tag] = self.take()?;
            match tag {
                NULL => builder.null(),
                FALSE | TRUE => builder.boolean(tag == TRUE),
                NUMBER => add_number(&mut builder, f64::from_le_bytes(self.take()?)),
                TEXT => builder.text(self.text()?),
                DIGITS => builder.digits(self.text()?),
                DATE => builder.datetime(self.text()?),
                LIST => builder.open_list(),
                OBJECT => builder.open_object(),
                CLOSE => builder.close(),
                UNREADABLE => builder.value(&self.unreadable()?),
                FAILURE => Err(Error::new(kind_named(self.text()?), self.text()?)),
                _ => Err(garbled()),
            }?;
            depth += i32::from(matches!(tag, LIST | OBJECT)) - i32::from(tag == CLOSE);
            if depth == 0 {
                return builder.finish();
            }
        }
    }

    fn unreadable(&mut self) -> Result<Value> {
        let stranger = Stranger(u32::from_le_bytes(self.take()?));
        let type_name = self.text()?;
        Ok(Value::unreadable(refusal(self.text()?), type_name, stranger))
    }
}

fn add_number(builder: &mut ValueBuilder, number: f64) -> Result<&mut ValueBuilder> {
    match small_integer(number) {
        Some(integer) => builder.integer(integer),
        None if number.fract() == 0.0 && number.abs() < LEAST_WITH_EXPONENT => {
            builder.digits(&(number as i128).to_string())
        }
        None => builder.float(number),
    }
}

fn kind_named(name: &str) -> ErrorKind {
    use ErrorKind::{Attribute, Index, Key, Limit, Name, Overflow, Request, Timeout, Type, Value, ZeroDivision};
    let kinds = [Attribute, Index, Key, Limit, Name, Overflow, Request, Timeout, Type, Value, ZeroDivision];
    kinds.into_iter().find(|kind| kind.name() == name).unwrap_or(ErrorKind::Host)
}

/// A setting's value, or an error that says what it must be.
pub fn text_of(value: &Value) -> Result<&str> {
    value.as_str().ok_or_else(|| refusal("it must be a string"))
}

pub fn truth_of(value: &Value) -> Result<bool> {
    value.as_bool().ok_or_else(|| refusal("it must be true or false"))
}

pub fn count_of<T: TryFrom<u64>>(value: &Value) -> Result<T> {
    let count = value.to_string().parse::<u64>().ok().and_then(|count| count.try_into().ok());
    count.ok_or_else(|| refusal("it must be a whole number that is not negative, and not too large"))
}

/// A negative seed means what it does in a request.
pub fn seed_of(value: &Value) -> Result<u64> {
    value.as_i64().map_or_else(|| count_of(value), |seed| Ok(seed.cast_unsigned()))
}

pub fn items_of(value: &Value) -> Result<impl Iterator<Item = Value>> {
    value.items().ok_or_else(|| refusal("it must be an array"))
}

pub fn entries_of(value: &Value) -> Result<impl Iterator<Item = (&str, Value)>> {
    value.entries().ok_or_else(|| refusal("it must be an object"))
}

/// Applies each member of `options` that is not null. An error names the member.
pub fn apply<T>(options: &Value, mut target: T, mut set: impl FnMut(T, &str, &Value) -> Result<T>) -> Result<T> {
    for (name, value) in entries_of(options)?.filter(|(_, value)| !value.is_null()) {
        target = set(target, name, &value)
            .map_err(|error| Error::new(error.kind(), format_args!("'{name}': {}", error.message())))?;
    }
    Ok(target)
}
