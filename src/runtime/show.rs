//! Values as text: `str`, `repr`, `ascii` and `format`.

use super::compare::deeper;
use super::{Heap, Runtime};
use crate::base::error::{Result, fail};
use crate::base::meter::Writer;
use crate::data::{Id, Text, Val, Value};
use crate::semantics::format::{self, Spec};
use crate::semantics::operators::Conversion;
use crate::semantics::time::{Clock, Moment, Offset, strftime};
use crate::semantics::{float, int, text};

/// The containers that are being written, innermost first. One that holds itself is shown as `[...]`.
struct Open<'a> {
    value: Val,
    depth: usize,
    outer: Option<&'a Open<'a>>,
}

impl Heap<'_> {
    /// `str(value)`.
    #[inline]
    pub fn write_str(&self, out: &mut Writer, value: Val) -> Result<()> {
        match value {
            Val::Str(text) => out.push_str(self.text(text)),
            Val::Int(n) => out.push_str(itoa::Buffer::new().format(n)),
            _ => self.write_other(out, value),
        }
    }

    #[inline(never)]
    fn write_other(&self, out: &mut Writer, value: Val) -> Result<()> {
        match value {
            Val::Float(x) => float::write_repr(out, x.get()),
            Val::Date(date) => out.meter.charge(4).and_then(|()| out.push_str(&date.iso())),
            Val::Time(time) => out.meter.charge(4).and_then(|()| out.push_str(&time.iso())),
            Val::DateTime(moment) => out.meter.charge(8).and_then(|()| out.push_str(&moment.iso(' '))),
            Val::Delta(id) => write!(out, "{}", self.delta(id).text()),
            Val::ZonedTime(id) => out.meter.charge(16).and_then(|()| out.push_str(&self.zoned(id).time_iso())),
            Val::ZonedDateTime(id) => out.meter.charge(16).and_then(|()| out.push_str(&self.zoned(id).iso(' '))),
            Val::Zone(offset) => out.meter.charge(8).and_then(|()| out.push_str(&offset.name())),
            Val::Decimal(id) => {
                out.meter.charge(self.decimal(id).price())?;
                out.push_str(&self.decimal(id).to_string())
            }
            _ => self.write_repr(out, value, false, None),
        }
    }

    pub fn write_converted(&self, out: &mut Writer, value: Val, conversion: Conversion) -> Result<()> {
        match conversion {
            Conversion::Str => self.write_str(out, value),
            _ => self.write_repr(out, value, conversion == Conversion::Ascii, None),
        }
    }

    #[inline(always)]
    fn write_repr(&self, out: &mut Writer, value: Val, ascii: bool, outer: Option<&Open>) -> Result<()> {
        match value {
            Val::Int(n) => out.meter.charge(1).and_then(|()| out.push_if_any(itoa::Buffer::new().format(n))),
            Val::Str(held) => text::write_repr(out, self.text(held), ascii),
            Val::List(_) | Val::Tuple(_) | Val::Dict(_) => self.write_container(out, value, ascii, outer),
            Val::Keys(id) | Val::Values(id) | Val::Items(id) => self.write_view(out, (value, id), ascii, outer),
            _ => self.write_leaf(out, value, ascii),
        }
    }

    #[inline(never)]
    fn write_container(&self, out: &mut Writer, value: Val, ascii: bool, outer: Option<&Open>) -> Result<()> {
        let (opener, closer) = match value {
            Val::List(_) => ('[', ']'),
            Val::Tuple(_) => ('(', ')'),
            _ => ('{', '}'),
        };
        let open = Open { value, depth: deeper(outer.map_or(0, |outer| outer.depth))?, outer };
        out.meter.charge(1 + open.depth / 8)?;
        out.push(opener)?;
        match value {
            _ if std::iter::successors(outer, |open| open.outer).any(|open| open.value == value) => {
                out.push_str("...")?
            }
            Val::Dict(id) => {
                for (at, entry) in self.dict(id).entries.iter().enumerate() {
                    if at > 0 {
                        out.push_str(", ")?;
                    }
                    self.write_repr(out, entry.key, ascii, Some(&open))?;
                    out.push_str(": ")?;
                    self.write_repr(out, entry.value, ascii, Some(&open))?;
                }
            }
            Val::List(id) | Val::Tuple(id) => {
                for (at, &item) in self.list(id).iter().enumerate() {
                    if at > 0 {
                        out.push_str(", ")?;
                    }
                    self.write_repr(out, item, ascii, Some(&open))?;
                }
                if opener == '(' && self.list(id).len() == 1 {
                    out.push_str(",")?;
                }
            }
            _ => {}
        }
        out.push(closer)
    }

    #[inline(never)]
    fn write_view(&self, out: &mut Writer, (value, id): (Val, Id), ascii: bool, outer: Option<&Open>) -> Result<()> {
        let open = Open { value, depth: deeper(outer.map_or(0, |outer| outer.depth))?, outer };
        if std::iter::successors(outer, |open| open.outer).any(|open| open.value == value) {
            return out.push_str("...");
        }
        write!(out, "{}([", value.type_name())?;
        for (at, entry) in self.viewed_entries(id).iter().enumerate() {
            out.push_str(if at > 0 { ", " } else { "" })?;
            let parts: &[_] = match value {
                Val::Keys(_) => &[("", entry.key, "")],
                Val::Values(_) => &[("", entry.value, "")],
                _ => &[("(", entry.key, ", "), ("", entry.value, ")")],
            };
            for &(before, part, after) in parts {
                out.push_str(before)?;
                self.write_repr(out, part, ascii, Some(&open))?;
                out.push_str(after)?;
            }
        }
        out.push_str("])")
    }

    #[inline(never)]
    fn write_leaf(&self, out: &mut Writer, value: Val, ascii: bool) -> Result<()> {
        out.meter.charge(1)?;
        match value {
            Val::Float(x) => float::write_repr(out, x.get()),
            Val::Absent | Val::None => out.push_str("None"),
            Val::False => out.push_str("False"),
            Val::True => out.push_str("True"),
            Val::Big(id) => int::to_decimal(self.big(id), out.meter).and_then(|digits| out.push_str(&digits)),
            Val::Date(date) => write!(out, "datetime.date({})", date.arguments()),
            Val::Time(time) => write!(out, "datetime.time({})", time.arguments("")),
            Val::DateTime(moment) => {
                write!(out, "datetime.datetime({}, {})", moment.date().arguments(), moment.time().arguments(""))
            }
            Val::ZonedTime(id) | Val::ZonedDateTime(id) => {
                let Moment { local, offset } = self.zoned(id);
                let zone = format!(", tzinfo={}", offset.unwrap_or(Offset::UTC).repr());
                match value {
                    Val::ZonedTime(_) => write!(out, "datetime.time({})", local.time().arguments(&zone)),
                    _ => write!(
                        out,
                        "datetime.datetime({}, {}{zone})",
                        local.date().arguments(),
                        local.time().arguments("")
                    ),
                }
            }
            Val::Zone(offset) => write!(out, "{}", offset.repr()),
            Val::Decimal(_) => {
                out.push_str("Decimal('")?;
                self.write_other(out, value)?;
                out.push_str("')")
            }
            Val::Delta(id) => write!(out, "datetime.timedelta({})", self.delta(id).arguments()),
            Val::Match(id) => self.write_match(out, id, ascii),
            Val::Module(module) => write!(out, "<module '{}'>", module.name()),
            Val::Opaque(id) => self.readable(value).and_then(|_| write!(out, "<{}>", self.opaque(id).type_name)),
            Val::Range(id) => match [0, 1, 2].map(|at| self.list(id)[at].as_small().unwrap_or(1)) {
                [start, stop, 1] => write!(out, "range({start}, {stop})"),
                [start, stop, step] => write!(out, "range({start}, {stop}, {step})"),
            },
            _ => out.push_str("<function>"),
        }
    }

    fn write_match(&self, out: &mut Writer, id: Id, ascii: bool) -> Result<()> {
        const SHOWN: usize = 50;
        let (start, end) = self.group_span(id, 0, out.meter)?;
        write!(out, "<re.Match object; span=({start}, {end}), match=")?;
        let mut quoted = String::new();
        let matched = self.found(id).group(0).map_or("", |matched| self.text(matched));
        out.meter.temporarily(|meter| text::write_repr(&mut Writer::new(&mut quoted, meter), matched, false))?;
        text::prefix(&quoted, SHOWN).chars().try_for_each(|c| match ascii && !c.is_ascii() {
            true => text::write_escape(out, c),
            false => out.push(c),
        })?;
        out.push('>')
    }

    /// `format(value, spec)`.
    pub fn write_formatted(&self, out: &mut Writer, value: Val, spec: &str, clock: &Clock) -> Result<()> {
        out.meter.charge(8 + spec.len())?;
        match value {
            _ if spec.is_empty() => self.write_str(out, value),
            Val::Str(held) => format::write_text(out, self.text(held), &Spec::parse(spec)?),
            Val::Float(x) => format::write_float(out, x.get(), &Spec::parse(spec)?),
            Val::Big(id) => format::write_integer(out, self.big(id), &Spec::parse(spec)?, 0),
            Val::Decimal(id) => format::write_decimal(out, self.decimal(id), spec),
            _ if let Some(n) = value.as_small() => format::write_small_integer(out, n, &Spec::parse(spec)?, 0),
            _ if let Some(moment) = self.as_moment(value) => strftime(out, moment, spec, clock),
            _ => fail!(Type, "unsupported format string passed to {}.__format__", value.type_name()),
        }
    }
}

impl Runtime<'_> {
    /// `str(value)`, on the heap.
    #[inline]
    pub fn str_of(&mut self, value: Val) -> Result<Text> {
        match value {
            Val::Str(text) => Ok(text),
            Val::Int(n) => self.heap.add_text(itoa::Buffer::new().format(n), &mut self.meter),
            _ => self.str_of_other(value),
        }
    }

    #[inline(never)]
    fn str_of_other(&mut self, value: Val) -> Result<Text> {
        if let Val::Float(x) = value {
            let start = self.heap.text_end();
            float::write_repr(&mut self.heap.writer(&mut self.meter), x.get())?;
            return Ok(self.heap.text_since(start));
        }
        self.build_text(|heap, out| heap.write_other(out, value))
    }

    /// `format(value, spec)` for a number or a text. `None` for any other value, which reads its spec in its own way.
    #[inline(never)]
    pub fn format_with(&mut self, value: Val, spec: &Spec) -> Result<Option<Val>> {
        self.meter.charge(2)?;
        Ok(Some(match value {
            Val::Int(n) => self.write_text(|out| format::write_small_integer(out, n, spec, 0))?,
            Val::Float(x) => self.write_text(|out| format::write_float(out, x.get(), spec))?,
            Val::Str(held) => Val::Str(self.build_text(|heap, out| format::write_text(out, heap.text(held), spec))?),
            _ => return Ok(None),
        }))
    }

    /// `str(value)`, `repr(value)` or `ascii(value)`.
    pub fn convert(&mut self, value: Val, conversion: Conversion) -> Result<Val> {
        self.build_text(|heap, out| heap.write_converted(out, value, conversion)).map(Val::Str)
    }

    /// A field of an f-string.
    pub fn format(&mut self, mut value: Val, conversion: Option<Conversion>, spec: Val) -> Result<Val> {
        let spec = self.str_of(spec)?;
        if let Some(conversion) = conversion {
            value = self.convert(value, conversion)?;
            if spec.len() == 0 {
                return Ok(value);
            }
        }
        let clock = self.terms().clock();
        self.build_text(|heap, out| heap.write_formatted(out, value, heap.text(spec), &clock)).map(Val::Str)
    }

    /// The `str` of each piece, joined.
    #[inline(never)]
    pub fn concatenate(&mut self, pieces: &[Val]) -> Result<Val> {
        let start = self.heap.text_end();
        for &piece in pieces {
            match piece {
                Val::Str(text) => self.heap.append(text, &mut self.meter)?,
                // These leave the text at the end of the heap, which is where it is wanted.
                Val::Int(n) => _ = self.heap.add_text(itoa::Buffer::new().format(n), &mut self.meter)?,
                _ => _ = self.str_of(piece)?,
            }
        }
        Ok(Val::Str(self.heap.text_since(start)))
    }

    /// What a run gives for `value`: its `str`, or nothing for `None`.
    #[inline(always)]
    pub fn result_text(&mut self, value: Val) -> Result<String> {
        let mut digits = itoa::Buffer::new();
        let text = match value {
            Val::Absent | Val::None => "",
            Val::True => "True",
            Val::False => "False",
            Val::Int(n) => digits.format(n),
            Val::Str(text) => self.heap.text(text),
            _ => return self.result_of_other(value),
        };
        if self.meter.try_allocate(text.len()) {
            return Ok(text.to_owned());
        }
        let mut copy = String::new();
        Writer::new(&mut copy, &mut self.meter).push_str(text).map(|()| copy)
    }

    /// The same, for a caller who wants the value itself.
    #[inline]
    pub fn result_value(&mut self, value: Val) -> Result<Value> {
        self.heap.export_exactly(value.or(Val::None), &mut self.meter)
    }

    #[inline(never)]
    fn result_of_other(&mut self, value: Val) -> Result<String> {
        // Room for a float or a date, or for a small container, so that most are written without growing.
        let mut text = String::with_capacity(if value.is_container() { 120 } else { 32 });
        let out = &mut Writer::new(&mut text, &mut self.meter);
        match value {
            Val::Float(x) => float::write_repr(out, x.get())?,
            Val::List(_) | Val::Tuple(_) | Val::Dict(_) => self.heap.write_container(out, value, false, None)?,
            _ => self.heap.write_other(out, value)?,
        }
        Ok(text)
    }
}
