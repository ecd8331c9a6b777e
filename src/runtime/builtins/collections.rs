//! The functions that take any collection, and `str`.

use super::{Args, call, text};
use crate::base::error::{Result, fail};
use crate::base::meter::Meter;
use crate::data::{Id, Val};
use crate::runtime::Runtime;
use crate::runtime::heap::Heap;
use crate::semantics::operators::{Binary, Comparison};

pub(super) fn len(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let Some(length) = runtime.length(args[0])? else {
        fail!(Type, "object of type '{}' has no len()", args[0].type_name())
    };
    Ok(Val::Int(length as i64))
}

pub(super) fn str(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    if let &[value] = args.values {
        return runtime.str_of(value).map(Val::Str);
    }
    for &option in args.values.iter().skip(1).filter(|&&option| option != Val::Absent) {
        text(option, "an encoding")?;
        if args[0] != Val::Absent {
            fail!(Type, "there are no bytes to decode");
        }
    }
    runtime.str_of(args[0].or(Val::EMPTY_TEXT)).map(Val::Str)
}

#[inline]
pub(super) fn key_of(runtime: &mut Runtime, key: Val, item: Val) -> Result<Val> {
    let item = runtime.heap.readable(item)?;
    if matches!(key, Val::Absent | Val::None) { Ok(item) } else { call(runtime, key, &[item], &[]) }
}

pub(super) fn min(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    extreme(runtime, args, "min", Comparison::Less)
}

pub(super) fn max(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    extreme(runtime, args, "max", Comparison::Greater)
}

/// The first item that no later one beats. Without keywords, nothing can change the items meanwhile.
#[inline(always)]
fn extreme(runtime: &mut Runtime, args: &Args, name: &str, beats: Comparison) -> Result<Val> {
    let items = match *args.values {
        _ if !args.keywords.is_empty() => &[],
        [Val::List(id) | Val::Tuple(id)] => runtime.heap.list(id),
        [_] => &[],
        _ => args.values,
    };
    let Some((&(mut best), others)) = items.split_first() else { return extreme_of_any(runtime, args, name, beats) };
    runtime.meter.charge(items.len())?;
    for (at, item) in others.iter().enumerate() {
        let (Val::Int(n), Val::Int(so_far)) = (*item, best) else {
            return extreme_from(&runtime.heap, best, &others[at..], beats, &mut runtime.meter);
        };
        best = Val::Int(if beats == Comparison::Less { so_far.min(n) } else { so_far.max(n) });
    }
    runtime.heap.readable(best)
}

/// Goes on from the first two that are not both small integers.
#[inline(never)]
fn extreme_from(heap: &Heap, mut best: Val, items: &[Val], beats: Comparison, meter: &mut Meter) -> Result<Val> {
    for &item in items {
        if heap.compare(beats, item, best, meter)? {
            best = item;
        }
    }
    Ok(best)
}

#[inline(never)]
fn extreme_of_any(runtime: &mut Runtime, args: &Args, name: &str, beats: Comparison) -> Result<Val> {
    let [key, default] = args.keywords.first_chunk().copied().unwrap_or([Val::Absent; 2]);
    let list = match *args.values {
        [] => fail!(Type, "{name} expected at least 1 argument, got 0"),
        [iterable] => Some(runtime.items(iterable)?),
        _ if default != Val::Absent => {
            fail!(Type, "cannot specify a default for {name}() with multiple positional arguments")
        }
        _ => None,
    };
    // A key function can change the list, so each item is looked up when its turn comes.
    let item = |runtime: &Runtime, at| list.map_or(args.values, |list| runtime.heap.list(list)).get(at).copied();
    let Some(mut best) = item(runtime, 0) else {
        return if default == Val::Absent { fail!(Value, "{name}() iterable argument is empty") } else { Ok(default) };
    };
    let (mut best_key, mut at) = (key_of(runtime, key, best)?, 1);
    while let Some(item) = item(runtime, at) {
        runtime.meter.charge(1)?;
        let item_key = key_of(runtime, key, item)?;
        if runtime.heap.compare(beats, item_key, best_key, &mut runtime.meter)? {
            (best, best_key) = (item, item_key);
        }
        at += 1;
    }
    Ok(best)
}

/// As in CPython 3.12: machine integers first, then floats with compensation for rounding, then anything at all.
/// Each stage is entered once, which decides the last digits of a mixed sum.
pub(super) fn sum(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (list, start) = (runtime.items(args[0])?, args[1].or(Val::Int(0)));
    let items = runtime.heap.list(list);
    runtime.meter.charge(items.len())?;
    let Val::Int(mut exact) = start else { return sum_from(runtime, list, 0, start) };
    for (at, item) in items.iter().enumerate() {
        match *item {
            Val::Int(n) if let Some(next) = exact.checked_add(n) => exact = next,
            _ => return sum_from(runtime, list, at, Val::Int(exact)),
        }
    }
    Ok(Val::Int(exact))
}

/// Goes on with a sum from the item `at`.
#[inline(never)]
fn sum_from(runtime: &mut Runtime, list: Id, mut at: usize, mut total: Val) -> Result<Val> {
    let count = runtime.heap.list(list).len();
    if let Val::Int(mut exact) = total {
        let items = runtime.heap.list(list);
        while let Some(next) = items.get(at).and_then(|item| exact.checked_add(item.as_small()?)) {
            (exact, at) = (next, at + 1);
        }
        let Some(&item) = items.get(at) else { return Ok(Val::Int(exact)) };
        (total, at) = (runtime.binary(Binary::Add, Val::Int(exact), item)?, at + 1);
    }
    if let Val::Str(_) = total {
        fail!(Type, "sum() can't sum strings");
    }
    if let Val::Float(start) = total {
        let (mut high, mut low) = (start.get(), 0.0);
        for &item in &runtime.heap.list(list)[at..] {
            match (item, item.as_small()) {
                (Val::Float(x), _) => {
                    let (x, next) = (x.get(), high + x.get());
                    low += if high.abs() >= x.abs() { (high - next) + x } else { (x - next) + high };
                    high = next;
                }
                (_, Some(n)) => high += n as f64,
                _ => break,
            }
            at += 1;
        }
        total = if low != 0.0 && low.is_finite() { high + low } else { high }.into();
    }
    (at..count).try_fold(total, |total, at| {
        runtime.meter.charge(1).and_then(|()| runtime.binary(Binary::Add, total, runtime.heap.list(list)[at]))
    })
}
