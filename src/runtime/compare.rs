//! Truth, equality, order, hashing and membership. Shared data can be exponentially large, so each node is paid for.

use std::cmp::Ordering;

use num_bigint::BigInt;

use super::Heap;
use crate::base::error::{Error, Result, error, fail};
use crate::base::limits::{DATA_NESTING, data_too_deep};
use crate::base::meter::Meter;
use crate::data::{Id, Text, Val, hash_of, hash_text};
use crate::semantics::decimal::Likeness;
use crate::semantics::operators::Comparison;
use crate::semantics::{int, search};

pub(super) const OFFSET_HELP: &str = "with the extended whitelist, datetime.datetime.now(datetime.UTC) has an offset, and x.astimezone() gives one to a local time";

#[cold]
fn unordered(op: Comparison, a: Val, b: Val) -> Error {
    if a.type_name() == b.type_name()
        && matches!(a, Val::Time(_) | Val::ZonedTime(_) | Val::DateTime(_) | Val::ZonedDateTime(_))
    {
        return error!(Type, "can't compare offset-naive and offset-aware times").with_help(OFFSET_HELP);
    }
    error!(Type, "'{}' not supported between instances of '{}' and '{}'", op.symbol(), a.type_name(), b.type_name())
}

fn hash_of_integer(number: &BigInt) -> u64 {
    i64::try_from(number).map_or_else(|_| hash_of(number), |small| hash_of(Some(small)))
}

/// The depth of the items of a container at `depth`.
pub(super) fn deeper(depth: usize) -> Result<usize> {
    // One more than the limit, because a copy of the whole table holds values that are at it.
    if depth > DATA_NESTING { Err(data_too_deep()) } else { Ok(depth + 1) }
}

/// How two floats or small integers compare, if that takes one step. A NaN has no order.
#[inline(always)]
pub(crate) fn order_of_plain_numbers(a: Val, b: Val) -> Option<Option<Ordering>> {
    Some(match (a, b) {
        (Val::Int(a), Val::Int(b)) => Some(a.cmp(&b)),
        (Val::Int(a), Val::Float(b)) if int::is_exact_float(a) => (a as f64).partial_cmp(&b.get()),
        (Val::Float(a), Val::Int(b)) if int::is_exact_float(b) => a.get().partial_cmp(&(b as f64)),
        (Val::Float(a), Val::Float(b)) => a.get().partial_cmp(&b.get()),
        _ => return None,
    })
}

impl Heap<'_> {
    #[inline]
    pub fn is_true(&self, value: Val) -> bool {
        match value {
            Val::True => true,
            Val::False | Val::None => false,
            _ => self.is_not_empty(value),
        }
    }

    #[inline(never)]
    fn is_not_empty(&self, value: Val) -> bool {
        match value {
            Val::Absent | Val::None | Val::False | Val::Int(0) => false,
            Val::Float(x) => x.get() != 0.0,
            Val::Str(text) => text.len() > 0,
            Val::List(id) | Val::Tuple(id) => !self.list(id).is_empty(),
            Val::Dict(id) => !self.dict(id).entries.is_empty(),
            Val::Delta(id) => self.delta(id).micros() != 0,
            Val::Decimal(id) => !self.decimal(id).is_zero(),
            Val::Range(_) | Val::Keys(_) | Val::Values(_) | Val::Items(_) => self.lazy_length(value) != Ok(Some(0)),
            _ => true,
        }
    }

    /// `a op b`.
    #[inline(always)]
    pub fn compare(&self, op: Comparison, a: Val, b: Val, meter: &mut Meter) -> Result<bool> {
        let order = match (a, b) {
            (_, Val::None) if matches!(op, Comparison::Is | Comparison::IsNot) => {
                return Ok(matches!(a, Val::None) == (op == Comparison::Is));
            }
            _ if matches!(op, Comparison::In | Comparison::NotIn) => {
                return Ok(self.contains(b, a, meter)? == (op == Comparison::In));
            }
            _ if !op.is_by_value() => return self.compare_any(op, a, b, meter),
            _ if let Some(order) = order_of_plain_numbers(a, b) => order,
            (Val::Str(a), Val::Str(b)) if matches!(op, Comparison::Equal | Comparison::NotEqual) => {
                return Ok(self.equal_texts(a, b, meter)? == (op == Comparison::Equal));
            }
            (Val::Str(a), Val::Str(b)) => self.order_texts(a, b, meter)?,
            _ => return self.compare_any(op, a, b, meter),
        };
        Ok(op.holds(order))
    }

    #[inline(always)]
    pub fn equal_texts(&self, a: Text, b: Text, meter: &mut Meter) -> Result<bool> {
        #[inline(never)]
        fn equal_bytes(heap: &Heap, a: Text, b: Text, meter: &mut Meter) -> Result<bool> {
            meter.charge_bulk(a.len())?;
            Ok(search::is_same(heap.bytes(a), heap.bytes(b)))
        }
        if a.len() == b.len() { equal_bytes(self, a, b, meter) } else { Ok(false) }
    }

    #[inline(never)]
    fn order_texts(&self, a: Text, b: Text, meter: &mut Meter) -> Result<Option<Ordering>> {
        let (a, b) = (self.bytes(a), self.bytes(b));
        if a.first() != b.first() {
            return Ok(Some(a.first().cmp(&b.first())));
        }
        meter.charge_bulk(a.len().min(b.len())).map(|()| Some(a.cmp(b)))
    }

    #[inline(never)]
    fn compare_any(&self, op: Comparison, a: Val, b: Val, meter: &mut Meter) -> Result<bool> {
        Ok(match op {
            Comparison::Equal | Comparison::NotEqual => self.equal(a, b, 0, meter)? == (op == Comparison::Equal),
            Comparison::Is | Comparison::IsNot => self.identical(a, b) == (op == Comparison::Is),
            _ => op.holds(self.order(op, a, b, 0, meter)?),
        })
    }

    fn identical(&self, a: Val, b: Val) -> bool {
        match (a, b) {
            // Python has one empty tuple.
            (Val::Tuple(a), Val::Tuple(b)) if self.list(a).is_empty() && self.list(b).is_empty() => true,
            (Val::Opaque(a), Val::Opaque(b)) => std::sync::Arc::ptr_eq(self.opaque(a), self.opaque(b)),
            _ => a == b,
        }
    }

    /// Equality as containers see it, where a value equals itself without a look.
    #[inline(always)]
    pub fn same(&self, a: Val, b: Val, depth: usize, meter: &mut Meter) -> Result<bool> {
        meter.charge(1)?;
        match (a, b) {
            (Val::Int(a), Val::Int(b)) => Ok(a == b),
            (Val::Str(a), Val::Str(b)) => Ok(a == b || self.equal_texts(a, b, meter)?),
            _ => self.same_of_any(a, b, depth, meter),
        }
    }

    #[inline(never)]
    fn same_of_any(&self, a: Val, b: Val, depth: usize, meter: &mut Meter) -> Result<bool> {
        Ok(a == b || self.equal(a, b, depth, meter)?)
    }

    /// `item in items`.
    #[inline(never)]
    pub fn is_among(&self, item: Val, items: &[Val], meter: &mut Meter) -> Result<bool> {
        Ok(self.position_among(item, items, meter)?.is_some())
    }

    /// `items.index(item)`.
    #[inline(always)]
    pub fn position_among(&self, item: Val, items: &[Val], meter: &mut Meter) -> Result<Option<usize>> {
        if let Val::Str(text) = item {
            let text = self.bytes(text);
            for (at, held) in items.iter().enumerate() {
                meter.charge(1)?;
                if let Val::Str(held) = *held
                    && held.len() == text.len()
                {
                    meter.charge_bulk(text.len())?;
                    if search::is_same(text, self.bytes(held)) {
                        return Ok(Some(at));
                    }
                }
            }
            return Ok(None);
        }
        for (at, &held) in items.iter().enumerate() {
            if self.same(held, item, 0, meter)? {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    fn equal(&self, a: Val, b: Val, depth: usize, meter: &mut Meter) -> Result<bool> {
        match (a, b) {
            (Val::Str(a), Val::Str(b)) => self.equal_texts(a, b, meter),
            (Val::List(a), Val::List(b)) | (Val::Tuple(a), Val::Tuple(b)) => {
                Ok(self.list(a).len() == self.list(b).len() && self.first_difference(a, b, depth, meter)?.is_none())
            }
            (Val::Dict(a), Val::Dict(b)) => self.equal_dicts(a, b, deeper(depth)?, meter),
            (Val::Method(a), Val::Method(b)) => Ok(self.method(a) == self.method(b)),
            (Val::Opaque(_), _) | (_, Val::Opaque(_)) => Ok(self.identical(self.readable(a)?, self.readable(b)?)),
            (Val::Range(a), Val::Range(b)) => Ok(self.range(a) == self.range(b)),
            (Val::Keys(_) | Val::Items(_), Val::Keys(_) | Val::Items(_)) => Ok(self.lazy_length(a)?
                == self.lazy_length(b)?
                && self.order_views(a, b, deeper(depth)?, meter)?.is_some()),
            _ => Ok(self.order_scalars(a, b, meter)?.map_or(a == b, |order| order == Some(Ordering::Equal))),
        }
    }

    fn equal_dicts(&self, a: Id, b: Id, depth: usize, meter: &mut Meter) -> Result<bool> {
        let (left, right) = (self.dict(a).entries, self.dict(b).entries);
        if left.len() != right.len() {
            return Ok(false);
        }
        for entry in left {
            match self.find_key(b, entry.hash, entry.key, meter)? {
                Some(at) if self.same(entry.value, right[at].value, depth, meter)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn first_difference(&self, a: Id, b: Id, depth: usize, meter: &mut Meter) -> Result<Option<(Val, Val)>> {
        let depth = deeper(depth)?;
        for (&a, &b) in self.list(a).iter().zip(self.list(b)) {
            if !self.same(a, b, depth, meter)? {
                return Ok(Some((a, b)));
            }
        }
        Ok(None)
    }

    /// `None` where a NaN leaves the two unordered.
    fn order(&self, op: Comparison, a: Val, b: Val, depth: usize, meter: &mut Meter) -> Result<Option<Ordering>> {
        match (a, b) {
            (Val::Str(a), Val::Str(b)) => self.order_texts(a, b, meter),
            (Val::List(a), Val::List(b)) | (Val::Tuple(a), Val::Tuple(b)) => {
                match self.first_difference(a, b, depth, meter)? {
                    Some((a, b)) => self.order(op, a, b, depth + 1, meter),
                    None => Ok(Some(self.list(a).len().cmp(&self.list(b).len()))),
                }
            }
            (Val::Keys(_) | Val::Items(_), Val::Keys(_) | Val::Items(_)) => {
                self.order_views(a, b, deeper(depth)?, meter)
            }
            _ => match self.order_scalars(a, b, meter)? {
                Some(None) if matches!(a, Val::Decimal(_)) || matches!(b, Val::Decimal(_)) => {
                    fail!(InvalidOperation, "a NaN has no order among decimals")
                }
                Some(order) => Ok(order),
                None => Err(unordered(op, self.readable(a)?, self.readable(b)?)),
            },
        }
    }

    /// The order of two numbers, or two dates or times of one type. The outer `None` is for any other pair.
    #[inline]
    fn order_scalars(&self, a: Val, b: Val, meter: &mut Meter) -> Result<Option<Option<Ordering>>> {
        Ok(Some(match (a, b) {
            (Val::Int(a), Val::Int(b)) => Some(a.cmp(&b)),
            (Val::Float(a), Val::Float(b)) => a.get().partial_cmp(&b.get()),
            (Val::Int(a), Val::Float(b)) if int::is_exact_float(a) => (a as f64).partial_cmp(&b.get()),
            (Val::Float(a), Val::Int(b)) if int::is_exact_float(b) => a.get().partial_cmp(&(b as f64)),
            (Val::Date(a), Val::Date(b)) => Some(a.cmp(&b)),
            (Val::Time(a), Val::Time(b)) => Some(a.micros().cmp(&b.micros())),
            (Val::DateTime(a), Val::DateTime(b)) => Some(a.micros().cmp(&b.micros())),
            (Val::Delta(a), Val::Delta(b)) => Some(self.delta(a).cmp(&self.delta(b))),
            (Val::ZonedTime(a), Val::ZonedTime(b)) | (Val::ZonedDateTime(a), Val::ZonedDateTime(b)) => {
                Some(self.zoned(a).instant().cmp(&self.zoned(b).instant()))
            }
            (Val::Decimal(_), _) | (_, Val::Decimal(_)) => return self.order_decimals(a, b, meter),
            _ if a.is_number() && b.is_number() => self.order_exactly(a, b, meter)?,
            _ => return Ok(None),
        }))
    }

    #[inline(never)]
    fn order_decimals(&self, a: Val, b: Val, meter: &mut Meter) -> Result<Option<Option<Ordering>>> {
        let both = self.as_decimal(a, meter)?.zip(self.as_decimal(b, meter)?);
        both.map(|(a, b)| a.order(&b)).transpose()
    }

    #[cold]
    fn order_exactly(&self, a: Val, b: Val, meter: &mut Meter) -> Result<Option<Ordering>> {
        meter.charge(4)?;
        Ok(match (a, self.integer(a), b, self.integer(b)) {
            (_, Some(a), _, Some(b)) => {
                meter.charge(int::words(&a).min(int::words(&b)) / 4).map(|()| Some(a.cmp(&b)))?
            }
            (_, Some(a), Val::Float(b), _) => int::compare_to_float(&a, b.get()),
            (Val::Float(a), _, _, Some(b)) => int::compare_to_float(&b, a.get()).map(Ordering::reverse),
            _ => None,
        })
    }

    #[inline(never)]
    fn contains_text(&self, whole: Text, part: Text, meter: &mut Meter) -> Result<bool> {
        search::contains(self.text(whole), self.text(part), meter)
    }

    #[inline(never)]
    pub fn contains(&self, container: Val, item: Val, meter: &mut Meter) -> Result<bool> {
        match (container, item) {
            (Val::Str(whole), Val::Str(part)) => self.contains_text(whole, part, meter),
            (Val::Str(_), _) => fail!(Type, "'in <string>' requires string as left operand, not {}", item.type_name()),
            (Val::List(id) | Val::Tuple(id), _) => self.is_among(item, self.list(id), meter),
            (Val::Dict(id), _) => Ok(self.look_up(id, item, meter)?.is_some()),
            (Val::Range(_) | Val::Keys(_) | Val::Values(_) | Val::Items(_), _) => {
                self.lazily_contains(container, item, 0, meter)
            }
            _ => fail!(Type, "argument of type '{}' is not iterable", container.type_name()),
        }
    }

    /// Equal values hash alike, so `1`, `1.0` and `True` are one key.
    #[inline]
    pub fn hash(&self, key: Val, depth: usize, meter: &mut Meter) -> Result<u64> {
        meter.charge(1)?;
        match key {
            Val::Str(text) => meter.charge_bulk(text.len()).map(|()| hash_text(self.text(text))),
            _ => self.hash_of_other(key, depth, meter),
        }
    }

    #[inline(never)]
    fn hash_of_other(&self, key: Val, depth: usize, meter: &mut Meter) -> Result<u64> {
        Ok(match key {
            Val::Str(_) => self.hash(key, depth, meter)?,
            Val::Int(_) | Val::True | Val::False => hash_of(key.as_small()),
            Val::Big(id) => meter.charge(int::words(self.big(id)) / 4).map(|()| hash_of(self.big(id)))?,
            Val::Float(x) if x.get().fract() == 0.0 => {
                meter.charge(4)?;
                hash_of_integer(&int::from_float(x.get())?)
            }
            Val::Decimal(id) => match self.decimal(id).likeness(meter)? {
                Likeness::Integer(whole) => hash_of_integer(&whole),
                Likeness::Float(x) => hash_of(x.to_bits()),
            },
            Val::Float(x) => hash_of(x.get().to_bits()),
            Val::Tuple(id) => {
                let depth = deeper(depth)?;
                let mix = |hash, &item| Ok(hash_of((hash, self.hash(item, depth, meter)?)));
                self.list(id).iter().try_fold(hash_of(0_u8), mix)?
            }
            Val::List(_) | Val::Dict(_) | Val::Keys(_) | Val::Items(_) => {
                fail!(Type, "unhashable type: '{}'", key.type_name())
            }
            Val::Date(date) => hash_of(date),
            Val::Time(time) => hash_of(time.micros()),
            Val::DateTime(moment) => hash_of(moment.micros()),
            Val::ZonedTime(id) | Val::ZonedDateTime(id) => hash_of(self.zoned(id).instant()),
            Val::Zone(offset) => hash_of(offset),
            Val::Delta(id) => hash_of(self.delta(id)),
            Val::Range(id) => hash_of(self.range(id)),
            Val::Function(id) => hash_of(id),
            // A session moves its objects, so no hash may depend on where one is in the arena.
            Val::Match(id) => hash_of(self.found(id).slots.first_chunk::<2>()),
            Val::Opaque(id) => self.readable(key).map(|_| hash_of(std::sync::Arc::as_ptr(self.opaque(id))))?,
            Val::Absent | Val::None | Val::Method(_) | Val::Module(_) | Val::Values(_) => hash_of(()),
        })
    }

    #[inline]
    pub fn find_key(&self, dict: Id, hash: u64, key: Val, meter: &mut Meter) -> Result<Option<usize>> {
        let mut failure = None;
        let found = self.dict(dict).position(hash, |held| {
            self.same(held, key, 0, meter).unwrap_or_else(|error| {
                failure = Some(error);
                true
            })
        });
        failure.map_or(Ok(found), Err)
    }

    /// `dict.get(key)`.
    #[inline(never)]
    pub fn look_up(&self, dict: Id, key: Val, meter: &mut Meter) -> Result<Option<Val>> {
        let Val::Str(key) = key else { return self.look_up_other(dict, key, meter) };
        meter.charge(2 + key.len() / 16)?;
        let key = self.text(key);
        let is_key = |held| matches!(held, Val::Str(held) if held.len() == key.len() && search::is_same(key.as_bytes(), self.bytes(held)));
        Ok(self.dict(dict).find(hash_text(key), is_key).map(|(_, entry)| entry.value))
    }

    #[inline(never)]
    fn look_up_other(&self, dict: Id, key: Val, meter: &mut Meter) -> Result<Option<Val>> {
        let at = self.find_key(dict, self.hash(key, 0, meter)?, key, meter)?;
        Ok(at.map(|at| self.dict(dict).entries[at].value))
    }
}
