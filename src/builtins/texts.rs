//! The methods of text, in the extended whitelist.

use memchr::memmem::Finder;

use super::{Args, bound, from_start, integer, text};
use crate::data::{Text, Val};
use crate::error::{Result, fail};
use crate::meter::Meter;
use crate::runtime::Runtime;
use crate::semantics::text::{self as rules, is_space, length, prefix};

fn receiver(args: &Args) -> Result<Text> {
    text(args.receiver, "the receiver")
}

fn finder<'n>(needle: &'n str, meter: &mut Meter) -> Result<Finder<'n>> {
    meter.charge(4 + needle.len()).map(|()| Finder::new(needle))
}

/// How many bytes the leading characters that pass `test` take. Each costs `price`.
fn leading(
    chars: impl Iterator<Item = char>,
    price: usize,
    meter: &mut Meter,
    test: impl Fn(char) -> bool,
) -> Result<usize> {
    chars.take_while(|&c| test(c)).try_fold(0, |bytes, c| meter.charge(price).map(|()| bytes + c.len_utf8()))
}

pub(super) fn strip<const START: bool, const END: bool>(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (whole, Runtime { heap, meter, .. }) = (receiver(args)?, runtime);
    let set = if args[0].or(Val::None) == Val::None {
        None
    } else {
        Some(heap.text(text(args[0], "the characters to strip")?))
    };
    let (price, test) = (1 + set.map_or(0, str::len) / 4, |c| set.map_or_else(|| is_space(c), |set| set.contains(c)));
    meter.charge(2 * price)?;
    let start = if START { leading(heap.text(whole).chars(), price, meter, test)? } else { 0 };
    let cut = if END { leading(heap.text(whole)[start..].chars().rev(), price, meter, test)? } else { 0 };
    Ok(Val::Str(whole.slice(start..whole.len() - cut)))
}

/// A count of times, where a negative one is no limit.
fn times(value: Val) -> Result<usize> {
    integer::<i64>(value.or(Val::Int(-1))).map(|count| usize::try_from(count).unwrap_or(usize::MAX))
}

pub(super) fn split(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (whole, most, Runtime { heap, meter, .. }) = (receiver(args)?, times(args[1])?, runtime);
    let (all, mut items, mut at) = (heap.text(whole), Vec::new(), 0);
    if args[0].or(Val::None) == Val::None {
        loop {
            at += leading(all[at..].chars(), 1, meter, is_space)?;
            if at == all.len() {
                break;
            }
            let end = if items.len() == most {
                all.len()
            } else {
                at + leading(all[at..].chars(), 1, meter, |c| !is_space(c))?
            };
            meter.allocate_items::<Val>(1).map(|()| items.push(Val::Str(whole.slice(at..end))))?;
            at = end;
        }
    } else {
        let separator = text(args[0], "the separator")?;
        if separator.len() == 0 {
            fail!(Value, "empty separator");
        }
        let finder = finder(heap.text(separator), meter)?;
        while at <= all.len() {
            let end =
                if items.len() == most { None } else { rules::find(&finder, all, at, meter)? }.unwrap_or(all.len());
            meter.allocate_items::<Val>(1).map(|()| items.push(Val::Str(whole.slice(at..end))))?;
            at = end + separator.len();
        }
    }
    heap.add_list(items, meter).map(Val::List)
}

pub(super) fn join(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (separator, list) = (receiver(args)?, runtime.items(args[0])?);
    let joined = runtime.build_text(|heap, out| {
        heap.list(list).iter().enumerate().try_for_each(|(at, &item)| {
            let Val::Str(item) = item else {
                fail!(Type, "sequence item {at}: expected str instance, {} found", item.type_name())
            };
            out.meter.charge(1)?;
            out.push_str(if at > 0 { heap.text(separator) } else { "" })?;
            out.push_str(heap.text(item))
        })
    });
    joined.map(Val::Str)
}

pub(super) fn replace(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (whole, old, new, most) =
        (receiver(args)?, text(args[0], "the old text")?, text(args[1], "the new text")?, times(args[2])?);
    let replaced = runtime.build_text(|heap, out| {
        let (all, finder, mut done) = (heap.text(whole), finder(heap.text(old), out.meter)?, 0);
        for count in 0..most {
            // Empty text is found before each character, and at the end.
            let next = match old.len() {
                0 if count > 0 => {
                    out.meter.charge(1).map(|()| all[done..].chars().next().map(|c| done + c.len_utf8()))?
                }
                _ => rules::find(&finder, all, done, out.meter)?,
            };
            let Some(at) = next else { break };
            out.push_str(&all[done..at])?;
            out.push_str(heap.text(new))?;
            done = at + old.len();
        }
        out.push_str(&all[done..])
    });
    replaced.map(Val::Str)
}

/// The part of the receiver between the second and third arguments, and how many characters come before it. `None` if
/// the start is past the end.
fn window(runtime: &mut Runtime, args: &Args) -> Result<Option<(Text, usize)>> {
    let (whole, start, end) = (receiver(args)?, bound(runtime, args[1])?, bound(runtime, args[2])?);
    if (start, end) == (None, None) {
        return Ok(Some((whole, 0)));
    }
    runtime.meter.charge_scan(whole.len())?;
    let (all, len) = (runtime.heap.text(whole), length(runtime.heap.text(whole), &mut runtime.meter)?);
    let (start, end) = (from_start(start.unwrap_or(0), len), from_start(end.unwrap_or(i64::MAX), len).min(len));
    let offset = |count| if len == all.len() { count } else { prefix(all, count).len() };
    Ok((start <= end).then(|| (whole.slice(offset(start)..offset(end)), start)))
}

pub(super) fn has_end(runtime: &mut Runtime, args: &Args, test: fn(&[u8], &[u8]) -> bool) -> Result<Val> {
    let (window, Runtime { heap, meter, .. }) = (window(runtime, args)?, runtime);
    for &end in if let Val::Tuple(id) = args[0] { heap.list(id) } else { std::slice::from_ref(&args[0]) } {
        let end = text(end, "what to look for, or each item of a tuple of those,")?;
        meter.charge(1 + end.len() / 32)?;
        if window.is_some_and(|(window, _)| test(heap.bytes(window), heap.bytes(end))) {
            return Ok(Val::True);
        }
    }
    Ok(Val::False)
}

pub(super) fn find(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (needle, window, Runtime { heap, meter, .. }) =
        (text(args[0], "what to look for")?, window(runtime, args)?, runtime);
    let Some((window, before)) = window else { return Ok(Val::Int(-1)) };
    match rules::find(&finder(heap.text(needle), meter)?, heap.text(window), 0, meter)? {
        Some(at) => Ok(Val::Int((before + length(&heap.text(window)[..at], meter)?) as i64)),
        None => Ok(Val::Int(-1)),
    }
}

pub(super) fn count(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (needle, window, Runtime { heap, meter, .. }) =
        (text(args[0], "what to look for")?, window(runtime, args)?, runtime);
    let Some(all) = window.map(|(window, _)| heap.text(window)) else { return Ok(Val::Int(0)) };
    if needle.len() == 0 {
        return length(all, meter).map(|len| Val::Int(len as i64 + 1));
    }
    let (finder, mut from, mut count) = (finder(heap.text(needle), meter)?, 0, 0);
    while let Some(at) = rules::find(&finder, all, from, meter)? {
        (from, count) = (at + needle.len(), count + 1);
    }
    Ok(Val::Int(count))
}

pub(super) fn zfill(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (whole, width) = (receiver(args)?, integer::<i64>(args[0])?.max(0) as usize);
    let filled = runtime.build_text(|heap, out| {
        let all = heap.text(whole);
        let ((sign, rest), zeros) =
            (all.split_at(all.starts_with(['+', '-']).into()), width.saturating_sub(length(all, out.meter)?));
        out.push_str(sign)?;
        out.repeat('0', zeros)?;
        out.push_str(rest)
    });
    filled.map(Val::Str)
}

pub(super) fn is_digit(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let whole = receiver(args)?;
    let digits = leading(runtime.heap.text(whole).chars(), 1, &mut runtime.meter, rules::is_digit)?;
    Ok((digits > 0 && digits == whole.len()).into())
}
