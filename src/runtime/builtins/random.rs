//! `random`. The numbers are not CPython's for the same seed.

use num_bigint::{BigInt, BigUint};
use rand::RngExt;

use super::{Args, integer};
use crate::base::error::{Result, error, fail};
use crate::base::platform::saturated;
use crate::data::Val;
use crate::runtime::Runtime;
use crate::semantics::operators::{Binary, Comparison};

pub(super) fn random(runtime: &mut Runtime, _: &Args) -> Result<Val> {
    Ok(runtime.random().random::<f64>().into())
}

pub(crate) fn randint(runtime: &mut Runtime, low: Val, high: Val) -> Result<Val> {
    if let Some(&wrong) = [low, high].iter().find(|bound| !bound.is_integer()) {
        return integer::<i64>(wrong).map(Val::Int);
    }
    if runtime.heap.compare(Comparison::Greater, low, high, &mut runtime.meter)? {
        fail!(Value, "empty range for randint(): the first bound is above the second");
    }
    if let (Some(low), Some(high)) = (low.as_small(), high.as_small()) {
        return Ok(Val::Int(runtime.random().random_range(low..=high)));
    }
    let width = runtime.binary(Binary::Subtract, high, low)?;
    let width = runtime.heap.integer(width).unwrap_or_default().into_owned();
    let words = width.bits().div_ceil(32);
    loop {
        runtime.meter.charge(8 + words as usize)?;
        let digits = (0..words).map(|_| runtime.random().random()).collect();
        let offset = BigInt::from(BigUint::new(digits) >> (words * 32 - width.bits()));
        if offset <= width {
            let offset = runtime.heap.add_integer(offset, &mut runtime.meter)?;
            return runtime.binary(Binary::Add, low, offset);
        }
    }
}

fn length(runtime: &mut Runtime, value: Val) -> Result<u64> {
    runtime.length(value)?.ok_or_else(|| error!(Type, "object of type '{}' has no len()", value.type_name()))
}

/// `sequence[at]`, where `at` is below its length. Python treats a dict as a sequence here, by the keys 0, 1, ...
fn item(runtime: &mut Runtime, sequence: Val, at: usize) -> Result<Val> {
    let found = match sequence {
        Val::Str(text) => {
            runtime.meter.charge_scan(at)?;
            runtime.heap.text(text).char_indices().nth(at).map(|(at, c)| Val::Str(text.slice(at..at + c.len_utf8())))
        }
        Val::List(id) | Val::Tuple(id) => runtime.heap.list(id).get(at).copied(),
        Val::Dict(id) => runtime.heap.look_up(id, Val::Int(at as i64), &mut runtime.meter)?,
        Val::Range(id) => Some(runtime.heap.range(id).item(at as u64)),
        _ => fail!(Type, "'{}' object is not subscriptable", sequence.type_name()),
    };
    runtime.heap.readable(found.ok_or_else(|| error!(Key, "{at}"))?)
}

pub(super) fn choice(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let count = length(runtime, args[0])?;
    if count == 0 {
        fail!(Index, "cannot choose from an empty sequence");
    }
    if let (Val::Range(id), Err(_)) = (args[0], u32::try_from(count)) {
        return Ok(runtime.heap.range(id).item(runtime.random().random_range(0..count)));
    }
    let at = runtime.random().random_range(0..saturated(count));
    item(runtime, args[0], at)
}

pub(super) fn shuffle(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (sequence, count) = (args[0], saturated(length(runtime, args[0])?));
    if count > 1 && sequence.is_container() {
        runtime.note_change(sequence)?;
    }
    for last in (1..count).rev() {
        runtime.meter.charge(4)?;
        let other = runtime.random().random_range(0..=last);
        match sequence {
            Val::List(id) => runtime.heap.list_mut(id, &mut runtime.meter)?.swap(last, other),
            Val::Dict(id) => {
                for (at, value) in [(last, item(runtime, sequence, other)?), (other, item(runtime, sequence, last)?)] {
                    runtime.insert(id, Val::Int(at as i64), value)?;
                }
            }
            _ => fail!(Type, "'{}' object does not support item assignment", sequence.type_name()),
        }
    }
    Ok(Val::None)
}
