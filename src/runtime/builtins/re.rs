//! `re`, and the methods of a match.

use num_bigint::BigInt;

use super::{Args, call, integer, text};
use crate::base::error::{Result, fail};
use crate::base::sorting;
use crate::data::{Id, Text, Val};
use crate::regex::{Insert, parse_replacement};
use crate::runtime::{Runtime, Search};

fn search<T>(
    runtime: &mut Runtime,
    [pattern, subject, flags]: [Val; 3],
    work: impl FnOnce(&mut Runtime, &mut Search) -> Result<T>,
) -> Result<T> {
    let (pattern, flags) = (text(pattern, "the pattern")?, flags.or(Val::Int(0)));
    let bits = match flags {
        Val::Big(id) => (runtime.heap.big(id) & BigInt::from(u32::MAX)).try_into().unwrap_or_default(),
        _ => integer::<i64>(flags)? as u32,
    };
    // As in Python, a bad pattern is reported before flags that are too large, or a subject of the wrong type.
    runtime.search((pattern, bits), integer::<i32>(flags).and_then(|_| text(subject, "the text to search")), work)
}

pub(super) fn first(runtime: &mut Runtime, args: &Args, anchored: bool) -> Result<Val> {
    search(runtime, [args[0], args[1], args[2]], |runtime, search| {
        if search.advance(runtime, anchored)? { search.found(runtime) } else { Ok(Val::None) }
    })
}

pub(super) fn findall(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    search(runtime, [args[0], args[1], args[2]], |runtime, search| {
        let mut items = runtime.heap.spare_list();
        while search.advance(runtime, false)? {
            let group = |group| Val::Str(search.subject.slice(search.range(group)));
            let item = match search.pattern.groups {
                count @ (1 | 2) => group(count - 1),
                count => {
                    runtime.meter.allocate_items::<Val>(count - 1)?;
                    let mut groups = runtime.heap.spare_list();
                    groups.reserve_exact(count - 1);
                    groups.extend((1..count).map(group));
                    Val::Tuple(runtime.heap.add_list(groups, &mut runtime.meter)?)
                }
            };
            runtime.meter.allocate_items::<Val>(1)?;
            items.push(item);
        }
        runtime.heap.add_list(items, &mut runtime.meter).map(Val::List)
    })
}

pub(super) fn sub(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    search(runtime, [args[0], args[2], args[4]], |runtime, search| {
        let most = match integer::<i64>(args[3].or(Val::Int(0)))? {
            0 => i64::MAX,
            count => count,
        };
        match args[1] {
            Val::Function(_) | Val::Method(_) => substitute_calls(runtime, search, args[1], most),
            replacement => substitute_text(runtime, search, text(replacement, "the replacement")?, most),
        }
    })
}

/// Nothing else adds to the heap's text meanwhile, so the result is built in place.
fn substitute_text(runtime: &mut Runtime, search: &mut Search, replacement: Text, mut most: i64) -> Result<Val> {
    parse_replacement(runtime.heap.text(replacement), search.pattern, search.inserts, &mut runtime.meter)?;
    let (subject, start, mut copied) = (search.subject, runtime.heap.text_end(), None);
    while most > 0 && search.advance(runtime, false)? {
        let (matched, Runtime { heap, meter, .. }) = (search.range(0), &mut *runtime);
        meter.charge(1 + search.inserts.len())?;
        heap.append(subject.slice(copied.unwrap_or(0)..matched.start), meter)?;
        for insert in search.inserts.iter() {
            match *insert {
                Insert::Text(part) => heap.append(replacement.slice(part.range()), meter)?,
                Insert::Group(group) => heap.append(subject.slice(search.range(group)), meter)?,
                Insert::Char(c) => _ = heap.add_text(c.encode_utf8(&mut [0; 4]), meter)?,
            }
        }
        (copied, most) = (Some(matched.end), most - 1);
    }
    let Some(copied) = copied else { return Ok(Val::Str(subject)) };
    runtime.heap.append(subject.slice(copied..subject.len()), &mut runtime.meter)?;
    Ok(Val::Str(runtime.heap.text_since(start)))
}

fn substitute_calls(runtime: &mut Runtime, search: &mut Search, function: Val, mut most: i64) -> Result<Val> {
    let (subject, mut pieces, mut copied) = (search.subject, Vec::new(), 0);
    while most > 0 && search.advance(runtime, false)? {
        runtime.meter.allocate_items::<Val>(2)?;
        let (matched, found) = (search.range(0), search.found(runtime)?);
        pieces.push(Val::Str(subject.slice(copied..matched.start)));
        pieces.extend(Some(call(runtime, function, &[found], &[])?).filter(|&piece| piece != Val::None));
        (copied, most) = (matched.end, most - 1);
    }
    pieces.push(Val::Str(subject.slice(copied..subject.len())));
    pieces.iter().try_for_each(|&piece| text(piece, "what the replacement function gives").map(drop))?;
    runtime.concatenate(&pieces)
}

fn receiver(args: &Args) -> Result<Id> {
    let Val::Match(id) = args.receiver else { fail!(Type, "expected a match") };
    Ok(id)
}

/// The number of a group that is given by its number or its name.
fn number(runtime: &mut Runtime, id: Id, group: Val) -> Result<usize> {
    let found = runtime.heap.found(id);
    if found.names.is_some() {
        runtime.heap.hash(group, 0, &mut runtime.meter)?;
    }
    match (group, group.or(Val::Int(0)).as_small()) {
        (Val::Str(name), _) => found.number_of(runtime.heap.text(name)),
        (_, Some(number @ 0..)) if (number as u64) < found.slots.len() as u64 / 2 => Ok(number as usize),
        _ => fail!(Index, "no such group"),
    }
}

fn value(runtime: &Runtime, id: Id, group: usize, default: Val) -> Val {
    runtime.heap.found(id).group(group).map_or(default.or(Val::None), Val::Str)
}

pub(super) fn group(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let id = receiver(args)?;
    let mut one = |group| number(runtime, id, group).map(|group| value(runtime, id, group, Val::None));
    match *args.values {
        [] => one(Val::Absent),
        [group] => one(group),
        _ => args
            .values
            .iter()
            .map(|&group| one(group))
            .collect::<Result<Vec<_>>>()
            .and_then(|groups| runtime.new_tuple(&groups)),
    }
}

pub(super) fn groups(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let id = receiver(args)?;
    let count = runtime.heap.found(id).slots.len() / 2;
    runtime.meter.allocate_items::<Val>(count)?;
    let mut groups = runtime.heap.spare_list();
    groups.reserve_exact(count - 1);
    groups.extend((1..count).map(|group| value(runtime, id, group, args[0])));
    runtime.heap.add_list(groups, &mut runtime.meter).map(Val::Tuple)
}

pub(super) fn groupdict(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (id, dict) = (receiver(args)?, runtime.heap.add_dict(&mut runtime.meter)?);
    let names = runtime.heap.found(id).names.clone().unwrap_or_default();
    runtime.meter.charge(8 * names.len())?;
    let mut in_order: Vec<_> = names.iter().collect();
    sorting::sort_by_key(&mut in_order, |&(_, group)| group);
    for (name, &group) in in_order {
        let name = runtime.new_text(name)?;
        runtime.insert(dict, name, value(runtime, id, group, args[0]))?;
    }
    Ok(Val::Dict(dict))
}

pub(super) fn span(runtime: &mut Runtime, args: &Args) -> Result<[Val; 2]> {
    let id = receiver(args)?;
    let group = number(runtime, id, args[0])?;
    runtime.heap.group_span(id, group, &mut runtime.meter).map(|(start, end)| [Val::Int(start), Val::Int(end)])
}
