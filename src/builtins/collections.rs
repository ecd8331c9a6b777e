//! The functions that take any collection, and `str`.

use super::{Args, call, text};
use crate::data::Val;
use crate::error::{Result, fail};
use crate::runtime::Runtime;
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
fn key_of(runtime: &mut Runtime, key: Val, item: Val) -> Result<Val> {
    if matches!(key, Val::Absent | Val::None) { Ok(item) } else { call(runtime, key, &[item], &[]) }
}

/// Folds a list that holds only small integers, which is the commonest thing to be asked for a sum or an extreme.
/// If the meter refuses, it refuses the general way too.
#[inline(always)]
fn fold_integers(runtime: &mut Runtime, arguments: &[Val], fold: fn(i64, i64) -> Option<i64>) -> Option<Val> {
    let &[Val::List(id)] = arguments else { return None };
    let items @ [Val::Int(first), rest @ ..] = runtime.heap.list(id) else { return None };
    runtime.meter.charge(items.len()).ok()?;
    rest.iter()
        .try_fold(*first, |so_far, item| if let Val::Int(n) = *item { fold(so_far, n) } else { None })
        .map(Val::Int)
}

pub(super) fn min(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    extreme(runtime, args, |a, b| Some(a.min(b)), ("min", Comparison::Less))
}

pub(super) fn max(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    extreme(runtime, args, |a, b| Some(a.max(b)), ("max", Comparison::Greater))
}

#[inline(always)]
fn extreme(
    runtime: &mut Runtime,
    args: &Args,
    pick: fn(i64, i64) -> Option<i64>,
    (name, beats): (&str, Comparison),
) -> Result<Val> {
    let quick = if args.keywords.is_empty() { fold_integers(runtime, args.values, pick) } else { None };
    quick.map_or_else(|| unbeaten(runtime, args, name, beats), Ok)
}

/// The first item that no later one beats.
#[inline(never)]
fn unbeaten(runtime: &mut Runtime, args: &Args, name: &str, beats: Comparison) -> Result<Val> {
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

pub(super) fn sum(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    fold_integers(runtime, args.values, i64::checked_add).map_or_else(|| sum_of_any(runtime, args), Ok)
}

/// As in CPython 3.12: machine integers first, then floats with compensation for rounding, then anything at all.
/// Each stage is entered once, which decides the last digits of a mixed sum.
#[inline(never)]
fn sum_of_any(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (list, mut total, mut at) = (runtime.items(args[0])?, args[1].or(Val::Int(0)), 0);
    let count = runtime.heap.list(list).len();
    runtime.meter.charge(count)?;
    if let Val::Str(_) = total {
        fail!(Type, "sum() can't sum strings");
    }
    if let Val::Int(mut exact) = total {
        let items = runtime.heap.list(list);
        while let Some(next) = items.get(at).and_then(|item| exact.checked_add(item.as_small()?)) {
            (exact, at) = (next, at + 1);
        }
        let Some(&item) = items.get(at) else { return Ok(Val::Int(exact)) };
        (total, at) = (runtime.binary(Binary::Add, Val::Int(exact), item)?, at + 1);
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

pub(super) fn sorted(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (list, reverse) = (runtime.listed(args[0])?, runtime.heap.is_true(args[2]));
    let count = runtime.heap.list(list).len();
    let bytes = 2 * count * size_of::<Keyed>();
    runtime.meter.allocate(bytes)?;
    let outcome = (|| {
        let mut keyed = Vec::with_capacity(count);
        for at in 0..count {
            runtime.meter.charge(1)?;
            let item = runtime.heap.list(list)[at];
            keyed.push((key_of(runtime, args[1], item)?, item));
        }
        // Reversing before and after keeps equal items in their order.
        let turn = |keyed: &mut [Keyed]| keyed[..if reverse { count } else { 0 }].reverse();
        turn(&mut keyed);
        merge_sort(runtime, &mut keyed, &mut Vec::with_capacity(count / 2))?;
        turn(&mut keyed);
        let items = runtime.heap.list_mut(list, &mut runtime.meter)?;
        items.iter_mut().zip(keyed).for_each(|(place, (_, item))| *place = item);
        Ok(Val::List(list))
    })();
    runtime.meter.release(bytes);
    outcome
}

/// A key and its item.
type Keyed = (Val, Val);

/// The standard library's sort cannot stop on an error, and may panic on the order that NaNs have.
fn merge_sort(runtime: &mut Runtime, items: &mut [Keyed], left: &mut Vec<Keyed>) -> Result<()> {
    let middle = items.len() / 2;
    if middle == 0 {
        return Ok(());
    }
    merge_sort(runtime, &mut items[..middle], left)?;
    merge_sort(runtime, &mut items[middle..], left)?;
    let less = |runtime: &mut Runtime, a: Keyed, b: Keyed| {
        runtime.meter.charge(1)?;
        runtime.heap.compare(Comparison::Less, a.0, b.0, &mut runtime.meter)
    };
    if items.len() > 8 && !less(runtime, items[middle], items[middle - 1])? {
        return Ok(());
    }
    left.clear();
    left.extend_from_slice(&items[..middle]);
    let mut right = middle;
    for (taken, &next) in left.iter().enumerate() {
        while right < items.len() && less(runtime, items[right], next)? {
            items[taken + right - middle] = items[right];
            right += 1;
        }
        items[taken + right - middle] = next;
    }
    Ok(())
}
