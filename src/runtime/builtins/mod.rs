//! Every function and attribute that code can reach. The table is the whitelist.

mod call;
mod collections;
mod containers;
mod datetime;
pub(crate) mod helpers;
mod index;
mod math;
mod names;
mod numbers;
#[cfg(feature = "plan")]
pub(crate) mod plan;
pub(crate) mod random;
mod re;
mod signature;
mod sorting;
mod table;
mod texts;

pub(crate) use call::{accepts, attribute, call, call_attribute, call_function, call_method, method};
use index::find;
pub(crate) use names::{key_or_attribute, read_name};
pub(crate) use signature::Effect;
use signature::Signature;
use table::TABLE;

use crate::base::error::{Result, fail};
use crate::base::platform::saturated;
use crate::data::{Id, Module, Val};
use crate::runtime::Runtime;
use crate::runtime::vocabulary::Vocabulary;

/// What a name can be read from: one bit each, so that an entry can belong to several.
type Owners = u32;

const GLOBAL: Owners = 1;
const RANDOM: Owners = 1 << 1;
const MATH: Owners = 1 << 2;
const RE: Owners = 1 << 3;
const DATETIME_MODULE: Owners = 1 << 4;
const DATETIME_CLASS: Owners = 1 << 5;
const DATE_CLASS: Owners = 1 << 6;
const DATE: Owners = 1 << 7;
const TIME: Owners = 1 << 8;
const DATETIME: Owners = 1 << 9;
const DELTA: Owners = 1 << 10;
const MATCH: Owners = 1 << 11;
const TEXT: Owners = 1 << 12;
const DICT: Owners = 1 << 13;
const LIST: Owners = 1 << 14;
const TUPLE: Owners = 1 << 15;
const RANGE: Owners = 1 << 16;
const EXTENDED_GLOBAL: Owners = 1 << 17;
const TIME_CLASS: Owners = 1 << 18;
const ZONE_CLASS: Owners = 1 << 19;
/// What plans are compiled to. No source can name these.
const PLAN: Owners = 1 << 20;
const OWNER_COUNT: usize = PLAN.ilog2() as usize + 1;
/// Not an owner. It marks a member of a module or a class that only the extended whitelist has.
const IF_EXTENDED: Owners = PLAN << 1;
/// The owners whose attributes only the extended whitelist has.
const EXTENDED: Owners = TEXT | DICT | LIST | TUPLE | RANGE;
/// The owners whose functions are methods.
const INSTANCES: Owners = DATE | TIME | DATETIME | DELTA | MATCH | EXTENDED;

struct Builtin {
    owners: Owners,
    name: &'static str,
    /// `None` for a property, which runs when it is read.
    signature: Option<Signature>,
    effect: Effect,
    run: fn(&mut Runtime, &Args) -> Result<Val>,
}

/// The arguments of a call. Indexing gives them in the signature's order, and `Absent` for one that was left out.
struct Args<'a> {
    /// The value that a method or a property was read from.
    receiver: Val,
    values: &'a [Val],
    /// Where `*values` took the positional arguments, the others, if any was given.
    keywords: &'a [Val],
}

impl std::ops::Index<usize> for Args<'_> {
    type Output = Val;

    #[inline]
    fn index(&self, at: usize) -> &Val {
        self.values.get(at).unwrap_or(&Val::Absent)
    }
}

#[inline]
fn owner_of(value: Val) -> Owners {
    match value {
        Val::Module(Module::Random) => RANDOM,
        Val::Module(Module::Math) => MATH,
        Val::Module(Module::Re) => RE,
        Val::Module(Module::Datetime) => DATETIME_MODULE,
        Val::Function(id) if !id.is_in_document() => match (TABLE[id.index()].owners, name_of(id)) {
            (DATETIME_MODULE, "datetime") => DATETIME_CLASS,
            (DATETIME_MODULE, "date") => DATE_CLASS,
            (DATETIME_MODULE, "time") => TIME_CLASS,
            (_, "timezone") => ZONE_CLASS,
            _ => 0,
        },
        _ => instance_owner(value),
    }
}

/// The one of [`INSTANCES`] that a value is, if any.
#[inline(always)]
fn instance_owner(value: Val) -> Owners {
    match value {
        Val::Date(_) => DATE,
        Val::Time(_) | Val::ZonedTime(_) => TIME,
        Val::DateTime(_) | Val::ZonedDateTime(_) => DATETIME,
        Val::Delta(_) => DELTA,
        Val::Match(_) => MATCH,
        Val::Str(_) => TEXT,
        Val::Dict(_) => DICT,
        Val::List(_) => LIST,
        Val::Tuple(_) => TUPLE,
        Val::Range(_) => RANGE,
        _ => 0,
    }
}

/// The function or module that a name means until code assigns to it.
#[inline]
pub(crate) fn global(name: &str) -> Option<Val> {
    match find(GLOBAL, name) {
        Some(function) => Some(Val::Function(function)),
        None => Module::ALL.into_iter().find(|module| module.name() == name).map(Val::Module),
    }
}

/// The function that a name means by the host's choice, where [`global`] has none.
#[inline]
pub(crate) fn optional_global(name: &str, vocabulary: &Vocabulary) -> Option<Val> {
    vocabulary
        .find(name)
        .or_else(|| vocabulary.is_extended.then(|| find(EXTENDED_GLOBAL, name)).flatten())
        .map(Val::Function)
}

impl Builtin {
    fn is_in(&self, vocabulary: &Vocabulary) -> bool {
        vocabulary.is_extended || self.owners & (EXTENDED | IF_EXTENDED) == 0
    }
}

/// Whether only the extended whitelist has a function of this name.
pub(crate) fn is_extended_function(name: &str) -> bool {
    find(EXTENDED_GLOBAL, name).is_some()
}

/// Whether the extended whitelist has an attribute of this name, on the module or class `owner` if that is known.
pub(crate) fn is_extended_attribute(owner: Option<Val>, name: &str) -> bool {
    find(owner.map_or(EXTENDED | IF_EXTENDED, owner_of), name).is_some()
}

/// An entry that has this attribute name, on any row.
pub(crate) fn any_attribute(name: &str, vocabulary: &Vocabulary) -> Option<Id> {
    find(!(GLOBAL | EXTENDED_GLOBAL | PLAN), name).filter(|id| TABLE[id.index()].is_in(vocabulary))
}

/// Whether some value has a method of this name.
pub(crate) fn is_method(name: &str) -> bool {
    find(INSTANCES, name).is_some()
}

/// A function of a module or a class.
pub(crate) fn member(owner: Val, name: &str, vocabulary: &Vocabulary) -> Option<Val> {
    let is_function = |entry: &Builtin| entry.signature.is_some() && entry.is_in(vocabulary);
    find(owner_of(owner) & !INSTANCES, name).filter(|id| is_function(&TABLE[id.index()])).map(Val::Function)
}

pub(crate) fn name_of(id: Id) -> &'static str {
    if id.is_in_document() { "function" } else { TABLE[id.index()].name }
}

pub(crate) fn global_names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().filter(|entry| entry.owners == GLOBAL).map(|entry| entry.name)
}

pub(crate) fn attributes(owner: Val, vocabulary: &Vocabulary) -> impl Iterator<Item = &'static str> {
    let has = move |entry: &&Builtin| entry.owners & owner_of(owner) != 0 && entry.is_in(vocabulary);
    TABLE.iter().filter(has).map(|entry| entry.name)
}

/// The functions that the extended whitelist adds.
pub(crate) fn extended_names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().filter(|entry| entry.owners == EXTENDED_GLOBAL).map(|entry| entry.name)
}

/// What one of the table's functions does with its first argument.
pub(crate) fn effect(function: Id) -> Effect {
    TABLE[function.index()].effect
}

/// The names of the parameters of one of the table's functions, in order.
pub(crate) fn parameters(function: Id) -> &'static [&'static str] {
    TABLE[function.index()].signature.as_ref().map_or(&[], Signature::names)
}

/// An integer argument that must fit a `T`.
#[inline]
fn integer<T: TryFrom<i64>>(value: Val) -> Result<T> {
    if !value.is_integer() {
        fail!(Type, "'{}' object cannot be interpreted as an integer", value.type_name());
    }
    let Some(fitted) = value.as_small().and_then(|small| small.try_into().ok()) else {
        fail!(Overflow, "the integer is too large")
    };
    Ok(fitted)
}

/// A bound of a slice, which may be left out or `None`, and may be of any size.
#[inline]
fn bound(runtime: &Runtime, value: Val) -> Result<Option<i64>> {
    match value {
        Val::Absent | Val::None => Ok(None),
        Val::Big(id) => {
            Ok(Some(if runtime.heap.big(id).sign() == num_bigint::Sign::Minus { i64::MIN } else { i64::MAX }))
        }
        _ if value.is_integer() => Ok(value.as_small()),
        _ => fail!(Type, "slice indices must be integers or None"),
    }
}

/// A bound as a position from the start. It may be past the end.
fn from_start(bound: i64, len: usize) -> usize {
    if bound < 0 { len.saturating_sub(saturated(bound.unsigned_abs())) } else { saturated(bound) }
}

/// A string argument.
#[inline]
fn text(value: Val, what: &str) -> Result<crate::data::Text> {
    let Val::Str(text) = value else { fail!(Type, "{what} must be str, not {}", value.type_name()) };
    Ok(text)
}
