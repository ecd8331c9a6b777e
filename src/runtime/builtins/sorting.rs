//! `sorted`.

use super::Args;
use super::collections::key_of;
use crate::base::error::Result;
use crate::data::{Id, Val};
use crate::runtime::Runtime;
use crate::semantics::operators::Comparison;

pub(super) fn sorted(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (list, reverse) = (runtime.listed(args[0])?, runtime.heap.is_true(args[2]));
    if matches!(args[1], Val::Absent | Val::None) && sort_alike(runtime, list, reverse)? {
        return Ok(Val::List(list));
    }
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

/// Sorts a short list that holds only small integers or only texts, and says whether it was one. Comparing those
/// cannot fail, and equal ones cannot be told apart, so any sort will do.
fn sort_alike(runtime: &mut Runtime, list: Id, reverse: bool) -> Result<bool> {
    /// The sort cannot be interrupted.
    const MOST_ITEMS: usize = 1024;
    let Runtime { heap, meter, .. } = runtime;
    let items = heap.list(list);
    if items.len() > MOST_ITEMS {
        return Ok(false);
    }
    let (mut integers, mut bytes) = (0, 0_usize);
    for item in items {
        match item {
            Val::Int(_) => integers += 1,
            Val::Str(text) => bytes = bytes.saturating_add(text.len()),
            _ => return Ok(false),
        }
    }
    if integers != 0 && integers != items.len() || bytes > 64 * MOST_ITEMS {
        return Ok(false);
    }
    meter.charge((items.len() + bytes / 32) * (1 + items.len().max(1).ilog2() as usize))?;
    let mut items = std::mem::take(heap.list_mut(list, meter)?);
    if integers > 0 {
        items.sort_unstable_by_key(|item| if let Val::Int(n) = *item { n } else { 0 });
    } else {
        let bytes_of = |item: &Val| if let Val::Str(text) = *item { heap.bytes(text) } else { &[] };
        items.sort_unstable_by(|a, b| {
            let (a, b) = (bytes_of(a), bytes_of(b));
            a.first().cmp(&b.first()).then_with(|| a.cmp(b))
        });
    }
    if reverse {
        items.reverse();
    }
    *heap.list_mut(list, meter)? = items;
    Ok(true)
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
