//! The methods of text, in the extended whitelist.

use std::ops::Range;

use super::{Args, bound, from_start, integer, text};
use crate::base::error::{Error, Result, error, fail};
use crate::base::meter::Meter;
use crate::base::platform::saturated;
use crate::data::{Text, Val};
use crate::runtime::Runtime;
use crate::semantics::search::Occurrences;
use crate::semantics::text::{self as rules, is_space, length, part, prefix};

#[inline]
fn receiver(args: &Args) -> Result<Text> {
    text(args.receiver, "the receiver")
}

/// How many bytes the leading characters that pass `test` take. Each costs `price`.
#[inline]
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
    if let Val::Absent | Val::None = args[0] {
        if let Some(kept) = kept_of_short::<START, END>(heap.bytes(whole)) {
            meter.charge(1 + (whole.len() - kept.len()) / 8)?;
            return Ok(Val::Str(whole.slice(kept)));
        }
        return kept::<START, END>(heap.text(whole), 1, meter, is_space).map(|kept| Val::Str(whole.slice(kept)));
    }
    let set = heap.text(text(args[0], "the characters to strip")?);
    let price = 1 + set.len() / 4;
    kept::<START, END>(heap.text(whole), price, meter, |c| set.contains(c)).map(|kept| Val::Str(whole.slice(kept)))
}

/// What is left of `text` without its blanks, if those are few, and end at a character that is ASCII.
#[inline(always)]
fn kept_of_short<const START: bool, const END: bool>(text: &[u8]) -> Option<Range<usize>> {
    const MOST_BLANKS: usize = 16;
    let is_kept = |&byte: &u8| !matches!(byte, b'\t'..=b'\r' | 0x1c..=b' ');
    let start = if START { text.iter().take(MOST_BLANKS).position(is_kept)? } else { 0 };
    let cut = if END { text.iter().rev().take(MOST_BLANKS).position(is_kept)? } else { 0 };
    let kept = start..text.len() - cut;
    ((!START || text[kept.start].is_ascii()) && (!END || text[kept.end - 1].is_ascii())).then_some(kept)
}

/// What is left of `text` without the characters at its ends that pass `test`. Each test costs `price`.
#[inline(never)]
fn kept<const START: bool, const END: bool>(
    text: &str,
    price: usize,
    meter: &mut Meter,
    test: impl Fn(char) -> bool,
) -> Result<Range<usize>> {
    meter.charge(2 * price)?;
    let start = if START { leading(text.chars(), price, meter, &test)? } else { 0 };
    let cut = if END { leading(text[start..].chars().rev(), price, meter, &test)? } else { 0 };
    Ok(start..text.len() - cut)
}

/// A count of times, where a negative one is no limit.
#[inline]
fn times(value: Val) -> Result<usize> {
    integer::<i64>(value.or(Val::Int(-1))).map(|count| usize::try_from(count).unwrap_or(usize::MAX))
}

pub(super) fn split(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (whole, most, Runtime { heap, meter, .. }) = (receiver(args)?, times(args[1])?, runtime);
    let (mut items, all, mut at) = (heap.spare_list(), heap.text(whole), 0);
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
        let mut separators = Occurrences::new(all, heap.text(separator), meter)?;
        while at <= all.len() {
            let end = if items.len() == most { None } else { separators.next(meter)? }.unwrap_or(all.len());
            meter.allocate_items::<Val>(1).map(|()| items.push(Val::Str(whole.slice(at..end))))?;
            at = end + separator.len();
        }
    }
    heap.add_list(items, meter).map(Val::List)
}

pub(super) fn join(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (separator, list) = (receiver(args)?, runtime.items(args[0])?);
    let joined = runtime.build_text(|heap, out| {
        let (separator, items) = (heap.text(separator), heap.list(list));
        for (at, &item) in items.iter().enumerate() {
            let Val::Str(item) = item else { return Err(not_text(at, item)) };
            out.meter.charge(1)?;
            if at > 0 {
                out.push_if_any(separator)?;
            }
            out.push_str(heap.text(item))?;
        }
        Ok(())
    });
    joined.map(Val::Str)
}

#[cold]
fn not_text(at: usize, item: Val) -> Error {
    error!(Type, "sequence item {at}: expected str instance, {} found", item.type_name())
}

pub(super) fn replace(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (whole, old, new, most) =
        (receiver(args)?, text(args[0], "the old text")?, text(args[1], "the new text")?, times(args[2])?);
    // The standard library swaps one byte for another with vector instructions.
    if let (&[old], [_]) = (runtime.heap.bytes(old), runtime.heap.bytes(new))
        && whole.len() <= most.min(rules::SHORT)
    {
        runtime.meter.charge(2 + whole.len() / 16)?;
        runtime.meter.borrow(whole.len())?;
        let swapped = runtime.heap.text(whole).replace(char::from(old), runtime.heap.text(new));
        return runtime.new_text(&swapped);
    }
    let replaced = runtime.build_text(|heap, out| {
        let (all, new, mut done) = (heap.text(whole), heap.text(new), 0);
        let mut places = Occurrences::new(all, heap.text(old), out.meter)?;
        for count in 0..most {
            // Empty text is found before each character, and at the end.
            let next = match old.len() {
                0 if count > 0 => {
                    out.meter.charge(1).map(|()| all[done..].chars().next().map(|c| done + c.len_utf8()))?
                }
                _ => places.next(out.meter)?,
            };
            let Some(at) = next else { break };
            out.push_if_any(part(all, done..at))?;
            out.push_if_any(new)?;
            done = at + old.len();
        }
        out.push_str(&all[done..])
    });
    replaced.map(Val::Str)
}

/// The part of the receiver between the second and third arguments, and how many characters come before it. `None` if
/// the start is past the end.
#[inline(always)]
fn window(runtime: &mut Runtime, args: &Args) -> Result<Option<(Text, usize)>> {
    if args.values.len() == 1 { Ok(Some((receiver(args)?, 0))) } else { bounded_window(runtime, args) }
}

fn bounded_window(runtime: &mut Runtime, args: &Args) -> Result<Option<(Text, usize)>> {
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

#[inline]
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
    match Occurrences::new(heap.text(window), heap.text(needle), meter)?.next(meter)? {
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
    if let [byte] = *heap.bytes(needle) {
        meter.charge(1 + all.len() / 32)?;
        return Ok(Val::Int(memchr::memchr_iter(byte, all.as_bytes()).count() as i64));
    }
    let (mut places, mut count) = (Occurrences::new(all, heap.text(needle), meter)?, 0);
    while places.next(meter)?.is_some() {
        count += 1;
    }
    Ok(Val::Int(count))
}

pub(super) fn zfill(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (whole, width) = (receiver(args)?, saturated(integer::<i64>(args[0])?));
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
