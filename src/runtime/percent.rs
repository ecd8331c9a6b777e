//! `text % values`.

use std::borrow::Cow;

use num_traits::ToPrimitive;

use super::{Heap, Runtime};
use crate::data::{Text, Val, hash_text};
use crate::error::{Quoted, Result, error, fail};
use crate::meter::{Meter, Writer};
use crate::semantics::format::{self, Spec, take, take_count};
use crate::semantics::int;
use crate::semantics::operators::Conversion;

/// The values that conversions have yet to take.
enum Remaining<'a> {
    Items(std::slice::Iter<'a, Val>),
    One(Option<Val>),
}

impl Remaining<'_> {
    fn next(&mut self) -> Result<Val> {
        let next = match self {
            Self::Items(items) => items.next().copied(),
            Self::One(one) => one.take(),
        };
        next.ok_or_else(|| error!(Type, "not enough arguments for format string"))
    }

    /// A width or a precision, which a `*` takes from the values.
    fn count<T: TryFrom<i64>>(&mut self, rest: &mut &str) -> Result<Option<i64>> {
        if take(rest, &['*']).is_none() {
            return Ok(take_count(rest, |c| c.to_digit(10))?.map(|count| count as i64));
        }
        let count = self.next()?;
        match count.as_small().filter(|&small| T::try_from(small).is_ok()) {
            None if count.is_integer() => fail!(Overflow, "the value for * is too large"),
            None => fail!(Type, "* wants int"),
            fitting => Ok(fitting),
        }
    }
}

impl Runtime<'_> {
    #[inline(never)]
    pub(super) fn percent_format(&mut self, layout: Text, values: Val) -> Result<Val> {
        self.build_text(|heap, out| heap.write_percent(out, heap.text(layout), values)).map(Val::Str)
    }
}

impl Heap<'_> {
    fn write_percent(&self, out: &mut Writer, mut rest: &str, values: Val) -> Result<()> {
        let mut remaining = match values {
            Val::Tuple(id) => Remaining::Items(self.list(id).iter()),
            _ => Remaining::One(Some(values)),
        };
        while let Some((before, after)) = rest.split_once('%') {
            out.meter.charge(8)?;
            out.push_str(before)?;
            rest = after;
            if take(&mut rest, &['%']).is_some() {
                out.push('%')?;
                continue;
            }
            if rest.starts_with('(') {
                remaining = Remaining::One(Some(self.take_keyed(&mut rest, values, out.meter)?));
            }
            let spec = take_spec(&mut rest, &mut remaining)?;
            out.meter.charge_scan(after.len() - rest.len())?;
            self.write_conversion(out, remaining.next()?, spec)?;
        }
        // Whatever has a subscript passes for a mapping, and a mapping need not be used.
        if !matches!(values, Val::Dict(_) | Val::List(_) | Val::Match(_) | Val::Range(_)) && remaining.next().is_ok() {
            fail!(Type, "not all arguments converted during string formatting");
        }
        out.push_str(rest)
    }

    /// Takes `(key)`, which may hold balanced parentheses, and gives its value.
    fn take_keyed(&self, rest: &mut &str, values: Val, meter: &mut Meter) -> Result<Val> {
        if !matches!(values, Val::Dict(_) | Val::List(_) | Val::Match(_) | Val::Range(_)) {
            fail!(Type, "format requires a mapping");
        }
        let mut open = 0;
        let end = rest.bytes().position(|byte| {
            open += i64::from(byte == b'(') - i64::from(byte == b')');
            open == 0
        });
        meter.charge_scan(end.unwrap_or(rest.len()))?;
        let Some(end) = end else { fail!(Value, "incomplete format key") };
        let key = &rest[1..end];
        *rest = &rest[end + 1..];
        match values {
            Val::Dict(id) => {
                self.value_at_key(id, hash_text(key), key.as_bytes()).ok_or_else(|| error!(Key, "{}", Quoted(key)))
            }
            Val::Match(id) => Ok(self.found(id).group(self.found(id).number_of(key)?).map_or(Val::None, Val::Str)),
            _ => fail!(Type, "list indices must be integers or slices, not str"),
        }
    }

    fn write_conversion(&self, out: &mut Writer, value: Val, mut spec: Spec) -> Result<()> {
        let kind = spec.kind.unwrap_or_default();
        let wrong = |wanted| error!(Type, "%{kind} format: {wanted} is required, not {}", value.type_name());
        let mut as_text = Spec { width: spec.width, align: spec.align.or(Some('>')), ..Spec::default() };
        match kind {
            's' | 'r' | 'a' => {
                as_text.precision = spec.precision;
                if let (Val::Str(text), 's') = (value, kind) {
                    return format::write_text(out, self.text(text), &as_text);
                }
                let conversion = match kind {
                    's' => Conversion::Str,
                    'r' => Conversion::Repr,
                    _ => Conversion::Ascii,
                };
                let mut text = String::new();
                let built = self.write_converted(&mut Writer::new(&mut text, out.meter), value, conversion);
                let written = built.and_then(|()| format::write_text(out, &text, &as_text));
                out.meter.release(text.len());
                written
            }
            'c' => match (value, self.integer(value)) {
                (Val::Str(text), _) if self.text(text).chars().take(2).count() == 1 => {
                    format::write_text(out, self.text(text), &as_text)
                }
                (_, Some(code)) => format::write_text(out, &format::character(code.to_u32())?.to_string(), &as_text),
                _ => Err(wrong("an int or one character")),
            },
            'd' | 'i' | 'u' | 'o' | 'x' | 'X' => {
                let is_decimal = matches!(kind, 'd' | 'i' | 'u');
                let number = match value {
                    Val::Float(x) if is_decimal => Cow::Owned(int::from_float(x.get())?),
                    _ => self
                        .integer(value)
                        .ok_or_else(|| wrong(if is_decimal { "a real number" } else { "an integer" }))?,
                };
                spec.kind = Some(if is_decimal { 'd' } else { kind });
                let least_digits = spec.precision.take().unwrap_or(0);
                format::write_integer(out, &number, &spec, least_digits)
            }
            'e' | 'E' | 'f' | 'F' | 'g' | 'G' => {
                format::write_float(out, self.float(value)?.ok_or_else(|| wrong("a real number"))?, &spec)
            }
            _ => fail!(Value, "unsupported format character {kind:?}"),
        }
    }
}

/// Takes the flags, width, precision and type of a conversion.
fn take_spec(rest: &mut &str, remaining: &mut Remaining) -> Result<Spec> {
    let flags;
    (flags, *rest) = rest.split_at(rest.len() - rest.trim_start_matches(['-', '+', ' ', '#', '0']).len());
    let width = remaining.count::<i64>(rest)?.unwrap_or(0);
    let precision =
        take(rest, &['.']).map(|_| remaining.count::<i32>(rest)).transpose()?.map(|count| count.unwrap_or(0).max(0));
    if precision.is_some_and(|precision| precision > i32::MAX.into()) {
        fail!(Value, "precision too big");
    }
    take(rest, &['h', 'l', 'L']);
    let mut chars = rest.chars();
    let Some(kind) = chars.next() else { fail!(Value, "incomplete format") };
    *rest = chars.as_str();
    let to_the_left = flags.contains('-') || width < 0;
    Ok(Spec {
        align: to_the_left.then_some('<'),
        sign: ['+', ' '].into_iter().find(|&sign| flags.contains(sign)),
        alternate: flags.contains('#'),
        zero: flags.contains('0') && !to_the_left,
        width: usize::try_from(width.unsigned_abs()).unwrap_or(usize::MAX),
        precision: precision.map(|precision| precision as usize),
        kind: Some(kind),
        ..Spec::default()
    })
}
