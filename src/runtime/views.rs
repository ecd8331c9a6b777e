//! Ranges, and the live views of a dict, which only the extended whitelist can make.

use super::{Heap, Runtime};
use crate::base::error::{Result, error};
use crate::base::meter::Meter;
use crate::data::{Entry, Id, Val};
use crate::semantics::decimal::Likeness;

#[derive(Clone, Copy, PartialEq, Hash)]
pub(crate) struct Range {
    pub start: i128,
    pub step: i128,
    pub len: i128,
}

impl Range {
    pub fn item(self, at: u64) -> Val {
        Val::Int((self.start + i128::from(at) * self.step) as i64)
    }

    pub fn position(self, number: i128) -> Option<i128> {
        let offset = number - self.start;
        Some(offset / self.step).filter(|at| offset % self.step == 0 && (0..self.len).contains(at))
    }
}

impl Heap<'_> {
    /// Ranges that have the same items are equal here too.
    pub fn range(&self, id: Id) -> Range {
        let [start, stop, step] = [0, 1, 2].map(|at| i128::from(self.list(id)[at].as_small().unwrap_or(1)));
        let len = ((stop - start + step - step.signum()) / step).max(0);
        Range { start: if len == 0 { 0 } else { start }, step: if len < 2 { 1 } else { step }, len }
    }

    /// The dict that a view shows.
    pub fn viewed(&self, view: Id) -> Id {
        if let [Val::Dict(dict)] = *self.list(view) { dict } else { view }
    }

    pub(super) fn viewed_entries(&self, view: Id) -> &[Entry] {
        self.dict(self.viewed(view)).entries
    }

    /// The length of a range or a view.
    pub(super) fn lazy_length(&self, value: Val) -> Result<Option<u64>> {
        Ok(Some(match value {
            Val::Range(id) => {
                i64::try_from(self.range(id).len).map_err(|_| error!(Overflow, "the range is too long"))? as u64
            }
            Val::Keys(id) | Val::Values(id) | Val::Items(id) => self.viewed_entries(id).len() as u64,
            _ => return Ok(None),
        }))
    }

    /// `item in container`, for a range or a view.
    pub(super) fn lazily_contains(&self, container: Val, item: Val, depth: usize, meter: &mut Meter) -> Result<bool> {
        match (container, item) {
            (Val::Range(id), Val::Float(x)) => {
                Ok(x.get().fract() == 0.0 && self.range(id).position(x.get().clamp(-1e30, 1e30) as i128).is_some())
            }
            (Val::Range(id), Val::Decimal(decimal)) => {
                let decimal = self.decimal(decimal);
                // A signalling NaN fails as it does in any comparison.
                if decimal.order(decimal)?.is_none() {
                    return Ok(false);
                }
                let Likeness::Integer(whole) = decimal.likeness(meter)? else { return Ok(false) };
                Ok(i64::try_from(whole).is_ok_and(|whole| self.range(id).position(whole.into()).is_some()))
            }
            (Val::Range(id), _) => {
                Ok(item.as_small().is_some_and(|number| self.range(id).position(number.into()).is_some()))
            }
            (Val::Keys(id), _) => Ok(self.look_up(self.viewed(id), item, meter)?.is_some()),
            (Val::Items(id), Val::Tuple(pair)) if let [key, value] = *self.list(pair) => {
                self.has_item(id, key, value, depth, meter)
            }
            (Val::Values(id), _) => {
                for entry in self.viewed_entries(id) {
                    if self.same(entry.value, item, depth, meter)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            _ => Ok(false),
        }
    }

    fn has_item(&self, view: Id, key: Val, value: Val, depth: usize, meter: &mut Meter) -> Result<bool> {
        self.look_up(self.viewed(view), key, meter)?.map_or(Ok(false), |held| self.same(held, value, depth, meter))
    }

    /// Views of keys and of items compare as sets do.
    pub(super) fn order_views(
        &self,
        a: Val,
        b: Val,
        depth: usize,
        meter: &mut Meter,
    ) -> Result<Option<std::cmp::Ordering>> {
        let order = self.lazy_length(a)?.cmp(&self.lazy_length(b)?);
        let (part @ (Val::Keys(id) | Val::Items(id)), whole) = (if order.is_gt() { (b, a) } else { (a, b) }) else {
            return Ok(None);
        };
        for &Entry { key, value, .. } in self.viewed_entries(id) {
            meter.charge(1)?;
            let is_there = match (part, whole) {
                (Val::Items(_), Val::Items(whole)) => self.has_item(whole, key, value, depth, meter)?,
                (Val::Items(_), Val::Keys(whole)) => {
                    self.hash(value, 0, meter)?;
                    let mut pairs = self
                        .viewed_entries(whole)
                        .iter()
                        .map(|entry| if let Val::Tuple(id) = entry.key { self.list(id) } else { &[] });
                    pairs.try_fold(false, |found, pair| match *pair {
                        [first, second] if !found => {
                            Ok(self.same(first, key, depth, meter)? && self.same(second, value, depth, meter)?)
                        }
                        _ => meter.charge(1).map(|()| found),
                    })?
                }
                _ => self.lazily_contains(whole, key, depth, meter)?,
            };
            if !is_there {
                return Ok(None);
            }
        }
        Ok(Some(order))
    }
}

impl Runtime<'_> {
    /// Appends the `count` items of a range or a view.
    pub(super) fn list_lazy(&mut self, value: Val, count: usize, items: &mut Vec<Val>) -> Result<()> {
        match value {
            Val::Range(id) => self.meter.in_stretches(count, |stretch| {
                let range = self.heap.range(id);
                items.extend(stretch.map(|at| range.item(at as u64)));
            })?,
            Val::Keys(id) => items.extend(self.heap.viewed_entries(id).iter().map(|entry| entry.key)),
            Val::Values(id) => items.extend(self.heap.viewed_entries(id).iter().map(|entry| entry.value)),
            Val::Items(id) => {
                for at in 0..count {
                    let Entry { key, value, .. } = self.heap.viewed_entries(id)[at];
                    items.push(self.new_tuple(&[key, value])?);
                }
            }
            _ => {}
        }
        Ok(())
    }
}
