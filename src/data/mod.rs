//! Immutable data: how it is laid out, how hosts see it, and its JSON form.

mod conversions;
mod dict;
pub(crate) mod directory;
mod document;
mod field;
mod from_serde;
mod into_serde;
pub(crate) mod json_reader;
pub(crate) mod json_writer;
mod key;
pub(crate) mod path;
pub(crate) mod sink;
mod val;
mod value;
mod value_builder;
mod variables;

pub(crate) use dict::{Dict, DictRef, Entry, hash_of, hash_text};
pub(crate) use document::{Builder, Document, FieldNames, Opaque};
pub(crate) use field::Content;
pub use field::Field;
pub(crate) use key::{Key, NameFilter, is_plain_name};
pub(crate) use val::{Id, Module, Region, Text, Val};
pub use value::{Kind, Value};
pub use value_builder::ValueBuilder;
pub(crate) use variables::Changes;
pub use variables::Variables;
