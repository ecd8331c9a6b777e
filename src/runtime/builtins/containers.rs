//! The methods of dicts and lists, and `any`, `all` and `range`, in the extended whitelist.

use super::{Args, bound, from_start, integer};
use crate::base::error::{Result, fail};
use crate::data::path::position;
use crate::data::{Id, Val};
use crate::runtime::Runtime;
use crate::semantics::operators::{Binary, Comparison};

/// Whether any item has this truth.
pub(super) fn holds(runtime: &mut Runtime, iterable: Val, truth: bool) -> Result<bool> {
    if let Val::Range(id) = iterable {
        let range = runtime.heap.range(id);
        let zeros = i128::from(range.position(0).is_some());
        return Ok(if truth { range.len > zeros } else { zeros > 0 });
    }
    let list = runtime.items(iterable)?;
    for &item in runtime.heap.list(list) {
        runtime.meter.charge(1)?;
        if runtime.heap.is_true(runtime.heap.readable(item)?) == truth {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(super) fn range(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let given = if args[1] == Val::Absent {
        [Val::Int(0), args[0], Val::Int(1)]
    } else {
        [args[0], args[1], args[2].or(Val::Int(1))]
    };
    let bounds = [integer(given[0])?, integer(given[1])?, integer(given[2])?];
    if bounds[2] == 0 {
        fail!(Value, "range() arg 3 must not be zero");
    }
    runtime.heap.add_list_of(&bounds.map(Val::Int), &mut runtime.meter).map(Val::Range)
}

fn receiver(args: &Args) -> Result<Id> {
    let (Val::List(id) | Val::Tuple(id) | Val::Dict(id)) = args.receiver else {
        fail!(Type, "the receiver is not a container")
    };
    Ok(id)
}

pub(super) fn get(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let found = runtime.heap.look_up(receiver(args)?, args[0], &mut runtime.meter)?;
    runtime.heap.readable(found.unwrap_or(args[1].or(Val::None)))
}

pub(super) fn view(runtime: &mut Runtime, args: &Args, kind: fn(Id) -> Val) -> Result<Val> {
    runtime.heap.add_list_of(&[args.receiver], &mut runtime.meter).map(kind)
}

pub(super) fn append(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    runtime.note_change(args.receiver)?;
    runtime.push_item(receiver(args)?, args[0]).map(|()| Val::None)
}

pub(super) fn extend(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    runtime.augment(Binary::Add, args.receiver, args[0]).map(|_| Val::None)
}

pub(super) fn pop(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (list, index) = (receiver(args)?, integer(args[0].or(Val::Int(-1)))?);
    let len = runtime.heap.list(list).len();
    let Some(at) = position(index, len) else {
        fail!(Index, "{}", if len == 0 { "pop from empty list" } else { "pop index out of range" })
    };
    runtime.heap.readable(runtime.heap.list(list)[at])?;
    runtime.meter.charge_bulk((len - at) * size_of::<Val>())?;
    runtime.note_change(args.receiver)?;
    runtime.heap.list_mut(list, &mut runtime.meter).map(|items| items.remove(at))
}

pub(super) fn index(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    if let Val::Range(id) = args.receiver {
        if runtime.heap.compare(Comparison::In, args[0], args.receiver, &mut runtime.meter)? {
            let number = args[0].as_small().map_or(runtime.heap.float(args[0])?.unwrap_or(0.0) as i128, i128::from);
            return runtime
                .heap
                .add_integer(runtime.heap.range(id).position(number).unwrap_or(0).into(), &mut runtime.meter);
        }
    } else {
        if args[1] == Val::None || args[2] == Val::None {
            fail!(Type, "slice indices must be integers");
        }
        let (items, start, stop) =
            (runtime.heap.list(receiver(args)?), bound(runtime, args[1])?, bound(runtime, args[2])?);
        let [start, stop] = [start.unwrap_or(0), stop.unwrap_or(i64::MAX)].map(|end| from_start(end, items.len()));
        let window = items.get(start..stop.min(items.len())).unwrap_or_default();
        if let Some(at) = runtime.heap.position_among(args[0], window, &mut runtime.meter)? {
            return Ok(Val::Int((start + at) as i64));
        }
    }
    fail!(Value, "the value is not in the {}", args.receiver.type_name())
}

pub(super) fn count(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let Runtime { heap, meter, .. } = runtime;
    if let Val::Range(_) = args.receiver {
        return heap.compare(Comparison::In, args[0], args.receiver, meter).map(|is_there| Val::Int(is_there.into()));
    }
    heap.list(receiver(args)?)
        .iter()
        .try_fold(0, |count, &item| Ok(count + i64::from(heap.same(item, args[0], 0, meter)?)))
        .map(Val::Int)
}
