//! `text % values`.

use std::borrow::Cow;

use num_traits::ToPrimitive;

use super::{Heap, Runtime};
use crate::base::error::{Quoted, Result, error, fail};
use crate::base::meter::{Meter, Writer};
use crate::data::{Text, Val, hash_text};
use crate::semantics::decimal::Rounding;
use crate::semantics::format::percent::{Layout, Star, take_spec};
use crate::semantics::format::{self, Spec, take};
use crate::semantics::int;
use crate::semantics::operators::Conversion;
use crate::semantics::text::part;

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

    fn next_count(&mut self, star: Star) -> Result<i64> {
        let count = self.next()?;
        match count.as_small() {
            Some(small) if matches!(star, Star::Width) || i32::try_from(small).is_ok() => Ok(small),
            _ if count.is_integer() => fail!(Overflow, "the value for * is too large"),
            _ => fail!(Type, "* wants int"),
        }
    }
}

impl Runtime<'_> {
    #[inline(never)]
    pub(super) fn percent_format(&mut self, layout: Text, values: Val) -> Result<Val> {
        self.build_text(|heap, out| heap.write_percent(out, heap.text(layout), values)).map(Val::Str)
    }

    /// `text % values`, where `layout` was read from `text`, and has a conversion for each of the values.
    #[inline(never)]
    pub fn fill_layout(&mut self, text: Text, layout: &Layout, values: &[Val]) -> Result<Val> {
        self.meter.charge(2 * layout.pieces.len())?;
        let filled = self.build_text(|heap, out| {
            let (text, mut values) = (heap.text(text), values.iter());
            for (plain, conversion) in &layout.pieces {
                out.push_if_any(part(text, plain.range()))?;
                if let Some(spec) = conversion
                    && let Some(&value) = values.next()
                {
                    heap.write_conversion(out, value, spec)?;
                }
            }
            Ok(())
        });
        filled.map(Val::Str)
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
            let spec = take_spec(&mut rest, |star| remaining.next_count(star))?;
            out.meter.charge_scan(after.len() - rest.len())?;
            self.write_conversion(out, remaining.next()?, &spec)?;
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

    #[inline]
    fn write_conversion(&self, out: &mut Writer, value: Val, spec: &Spec) -> Result<()> {
        let is_bare = spec.width == 0 && spec.precision.is_none() && spec.sign.is_none();
        match (spec.kind, value) {
            (Some('s'), _) | (Some('d'), Val::Int(_)) if is_bare => self.write_str(out, value),
            _ => self.write_any_conversion(out, value, *spec),
        }
    }

    #[inline(never)]
    fn write_any_conversion(&self, out: &mut Writer, value: Val, mut spec: Spec) -> Result<()> {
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
                spec.kind = Some(if is_decimal { 'd' } else { kind });
                let least_digits = spec.precision.take().unwrap_or(0);
                let number = match value {
                    Val::Int(n) => return format::write_small_integer(out, n, &spec, least_digits),
                    Val::Float(x) if is_decimal && x.get().abs() < i64::MAX as f64 => {
                        return format::write_small_integer(out, x.get() as i64, &spec, least_digits);
                    }
                    Val::Float(x) if is_decimal => Cow::Owned(int::from_float(x.get())?),
                    Val::Decimal(id) if is_decimal => {
                        Cow::Owned(self.decimal(id).to_integer(Rounding::TowardsZero, out.meter)?)
                    }
                    _ => self
                        .integer(value)
                        .ok_or_else(|| wrong(if is_decimal { "a real number" } else { "an integer" }))?,
                };
                format::write_integer(out, &number, &spec, least_digits)
            }
            'e' | 'E' | 'f' | 'F' | 'g' | 'G' => {
                if let Val::Decimal(id) = value {
                    out.meter.charge(self.decimal(id).price())?;
                }
                format::write_float(out, self.float(value)?.ok_or_else(|| wrong("a real number"))?, &spec)
            }
            _ => fail!(Value, "unsupported format character {kind:?}"),
        }
    }
}
