//! Python's operations, as far as a lean run knows them. Each gives nothing for what is left to a full run.

use std::borrow::Cow;

use super::source::{Given, item_at};
use super::{BUDGET, MADE_BYTES};
use crate::base::error::Result;
use crate::base::meter::{Meter, Writer};
use crate::data::{Region, Text, Val, is_plain_name};
use crate::runtime::{of_plain_numbers, order_of_plain_numbers};
use crate::semantics::format::{self, Spec};
use crate::semantics::operators::{Binary, Comparison};
use crate::semantics::text::part;
use crate::semantics::{float, search};

pub(super) struct Operations<'r, G> {
    pub given: G,
    constants: &'r str,
    /// The strings that the run has made, which stand where the heap's would.
    made: &'r mut String,
    pub meter: Meter<'static>,
}

/// Gives `take` the `str` of a bool, a small integer, a float or `None`.
#[inline(always)]
pub(super) fn write_scalar<T>(value: Val, take: impl FnOnce(&str) -> T) -> Option<T> {
    let mut digits;
    let text = match value {
        Val::Int(n) => {
            digits = itoa::Buffer::new();
            digits.format(n)
        }
        Val::True => "True",
        Val::False => "False",
        Val::None => "None",
        Val::Float(x) => return Some(float::with_repr(x.get(), take)),
        _ => return None,
    };
    Some(take(text))
}

/// Appends a piece, if that is within the budget.
#[inline(always)]
pub(super) fn push(out: &mut String, piece: &str, meter: &mut Meter) -> Option<()> {
    meter.try_hold(piece.len()).then(|| out.push_str(piece))
}

#[inline(never)]
fn push_scalar(out: &mut String, value: Val, meter: &mut Meter) -> Option<()> {
    write_scalar(
        value,
        #[inline(always)]
        |text| push(out, text, meter),
    )?
}

impl<'r, G: Given<'r>> Operations<'r, G> {
    #[inline(always)]
    pub fn new(given: G, constants: &'r str, made: &'r mut String) -> Self {
        Self { given, constants, made, meter: Meter::new(&BUDGET) }
    }

    /// The text of a string that the run did not make.
    #[inline(always)]
    fn lent(&self, text: Text) -> Option<&'r str> {
        match text.region() {
            Region::Heap => None,
            Region::Constants => Some(part(self.constants, text.range())),
            _ => Some(self.given.text(text)),
        }
    }

    /// The text of any string, which can be read while another is made.
    #[inline(always)]
    fn apart(&mut self, text: Text) -> Option<Cow<'r, str>> {
        if let Some(lent) = self.lent(text) {
            return Some(lent.into());
        }
        self.meter.charge_bulk(text.len()).ok()?;
        Some(part(self.made, text.range()).to_owned().into())
    }

    /// The text of any string, and the meter.
    #[inline(always)]
    pub fn text(&mut self, text: Text) -> (&str, &mut Meter<'static>) {
        (self.lent(text).unwrap_or_else(|| part(self.made, text.range())), &mut self.meter)
    }

    #[inline(always)]
    pub fn bytes(&self, text: Text) -> &[u8] {
        match text.region() {
            Region::Heap => &self.made.as_bytes()[text.range()],
            Region::Constants => &self.constants.as_bytes()[text.range()],
            _ => self.given.bytes(text),
        }
    }

    #[inline(always)]
    pub fn items(&self, value: Val) -> Option<&'r [Val]> {
        if let Val::List(id) | Val::Tuple(id) = value { Some(self.given.document()?.list(id)) } else { None }
    }

    #[inline(always)]
    pub fn is_true(&self, value: Val) -> Option<bool> {
        match value {
            Val::True => Some(true),
            Val::False => Some(false),
            _ => self.is_not_empty(value),
        }
    }

    #[inline(never)]
    fn is_not_empty(&self, value: Val) -> Option<bool> {
        Some(match value {
            Val::None => false,
            Val::Int(n) => n != 0,
            Val::Float(x) => x.get() != 0.0,
            Val::Str(text) => text.len() > 0,
            Val::Dict(id) => !self.given.document()?.dict(id).entries.is_empty(),
            _ => !self.items(value)?.is_empty(),
        })
    }

    #[inline(always)]
    pub fn binary(&mut self, op: Binary, a: Val, b: Val) -> Option<Val> {
        if let Val::Str(left) = a { self.of_text(op, left, b) } else { of_plain_numbers(op, a, b) }
    }

    #[inline(never)]
    fn of_text(&mut self, op: Binary, left: Text, right: Val) -> Option<Val> {
        match (op, right) {
            (Binary::Add, Val::Str(right)) => self.join(left, right),
            (Binary::Multiply, Val::Int(count)) => self.repeat(left, count),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn compare(&mut self, op: Comparison, a: Val, b: Val) -> Option<bool> {
        match (a, b) {
            _ if op.is_by_value()
                && let Some(order) = order_of_plain_numbers(a, b) =>
            {
                Some(op.holds(order))
            }
            (Val::Str(a), Val::Str(b)) if matches!(op, Comparison::Equal | Comparison::NotEqual) => {
                Some((a.len() == b.len() && self.has_same_bytes(a, b)?) == (op == Comparison::Equal))
            }
            _ => self.compare_others(op, a, b),
        }
    }

    #[inline(never)]
    fn compare_others(&mut self, op: Comparison, a: Val, b: Val) -> Option<bool> {
        match (op, a, b) {
            (Comparison::In | Comparison::NotIn, ..) => Some(self.contains(b, a)? == (op == Comparison::In)),
            (Comparison::Is | Comparison::IsNot, _, Val::None | Val::True | Val::False) => {
                Some((a == b) == (op == Comparison::Is))
            }
            (Comparison::Equal | Comparison::NotEqual, ..) => Some(self.equal(a, b)? == (op == Comparison::Equal)),
            (_, Val::Str(a), Val::Str(b)) if op.is_by_value() => {
                self.meter.charge_bulk(a.len().min(b.len())).ok()?;
                Some(op.holds(Some(self.bytes(a).cmp(self.bytes(b)))))
            }
            _ => None,
        }
    }

    /// The two are of one length.
    #[inline(never)]
    fn has_same_bytes(&mut self, a: Text, b: Text) -> Option<bool> {
        self.meter.charge_bulk(a.len()).ok()?;
        Some(search::is_same(self.bytes(a), self.bytes(b)))
    }

    /// Whether two values are equal, unless that may depend on whether they are one object.
    #[inline(always)]
    fn equal(&mut self, a: Val, b: Val) -> Option<bool> {
        match (a, b) {
            (Val::Str(a), Val::Str(b)) => Some(a.len() == b.len() && self.has_same_bytes(a, b)?),
            (Val::None, _) | (_, Val::None) | (Val::True | Val::False, Val::True | Val::False) => Some(a == b),
            (Val::Str(_), other) | (other, Val::Str(_)) => other.is_number().then_some(false),
            _ => Some(order_of_plain_numbers(a, b)??.is_eq()),
        }
    }

    #[inline(never)]
    pub fn is_among(&mut self, item: Val, items: &[Val]) -> Option<bool> {
        if let Val::Str(text) = item {
            self.meter.charge(items.len().saturating_mul(1 + text.len() / 32)).ok()?;
            let text = self.bytes(text);
            let is_it = |held: &Val| matches!(*held, Val::Str(held) if held.len() == text.len() && search::is_same(text, self.bytes(held)));
            return Some(items.iter().any(is_it));
        }
        self.meter.charge(items.len()).ok()?;
        for &held in items {
            if self.equal(item, held)? {
                return Some(true);
            }
        }
        Some(false)
    }

    #[inline(always)]
    fn contains(&mut self, container: Val, item: Val) -> Option<bool> {
        match (container, item) {
            (Val::Str(whole), Val::Str(needle)) => {
                let needle = self.lent(needle)?;
                let (whole, meter) = self.text(whole);
                search::contains(whole, needle, meter).ok()
            }
            (Val::Dict(_), Val::Str(key)) => Some(self.member(container, key)?.is_some()),
            _ => self.is_among(item, self.items(container)?),
        }
    }

    /// What a dict has under a key, if anything.
    #[inline(never)]
    pub fn member(&mut self, dict: Val, key: Text) -> Option<Option<Val>> {
        let (Val::Dict(id), Some(document)) = (dict, self.given.document()) else { return None };
        let (key, meter) = self.text(key);
        meter.charge(2 + key.len() / 16).ok()?;
        Some(document.get(id, key))
    }

    /// `owner[step]`.
    #[inline(always)]
    pub fn step(&mut self, owner: Val, step: Val) -> Option<Val> {
        match step {
            Val::Str(key) => self.member(owner, key)?,
            Val::Int(index) => item_at(self.items(owner)?, index),
            _ => None,
        }
    }

    /// The same, for a step that is to be joined to a path as a key, or else as an index.
    #[inline(always)]
    pub fn step_of_path(&mut self, owner: Val, step: Val, is_key: bool) -> Option<Val> {
        const LONGEST: usize = 64;
        let is_one_step = match step {
            Val::Str(key) => is_key && key.len() <= LONGEST && is_plain_name(self.text(key).0),
            _ => !is_key,
        };
        if is_one_step { self.step(owner, step) } else { None }
    }

    /// Prints `str(value)`, or nothing for `None`.
    #[inline(always)]
    pub fn print(&mut self, out: &mut String, value: Val) -> Option<()> {
        match value {
            Val::Str(text) => {
                let (text, meter) = self.text(text);
                push(out, text, meter)
            }
            _ => self.print_other(out, value),
        }
    }

    /// The same, for what is no string.
    #[inline(always)]
    pub fn print_other(&mut self, out: &mut String, value: Val) -> Option<()> {
        if let Val::Absent | Val::None = value { Some(()) } else { push_scalar(out, value, &mut self.meter) }
    }

    /// Where the next string will start.
    #[inline(always)]
    pub fn begin_text(&mut self) -> usize {
        if self.made.capacity() == 0 {
            *self.made = String::with_capacity(MADE_BYTES);
        }
        self.made.len()
    }

    #[inline(always)]
    pub fn text_since(&self, start: usize) -> Val {
        Val::Str(Text::new(start, self.made.len() - start))
    }

    #[inline(always)]
    pub fn append(&mut self, text: Text) -> Option<()> {
        match self.lent(text) {
            Some(lent) => push(self.made, lent, &mut self.meter),
            None => self.meter.try_hold(text.len()).then(|| self.made.extend_from_within(text.range())),
        }
    }

    /// The newest string is extended where it is.
    #[inline(always)]
    fn join(&mut self, left: Text, right: Text) -> Option<Val> {
        let mut start = self.begin_text();
        if left.is_on_heap() && left.range().end == start {
            start = left.range().start;
            // A full run may have to copy it.
            self.meter.try_hold(left.len()).then_some(())?;
        } else {
            self.append(left)?;
        }
        self.append(right)?;
        Some(self.text_since(start))
    }

    #[inline(never)]
    fn repeat(&mut self, text: Text, count: i64) -> Option<Val> {
        let count = usize::try_from(count.max(0)).ok()?;
        self.meter.charge(count).ok()?;
        let start = self.begin_text();
        match &*self.apart(text)? {
            one if let [byte] = *one.as_bytes() => {
                Writer::new(self.made, &mut self.meter).repeat(byte.into(), count).ok()?
            }
            piece => (0..count).try_for_each(|_| push(self.made, piece, &mut self.meter))?,
        }
        Some(self.text_since(start))
    }

    #[inline(always)]
    pub fn change_case(&mut self, text: Text, write: fn(&mut Writer, &str) -> Result<()>) -> Option<Val> {
        self.meter.charge(1 + text.len() / 16).ok()?;
        let start = self.begin_text();
        let whole = self.apart(text)?;
        write(&mut Writer::new(self.made, &mut self.meter), &whole).ok()?;
        Some(self.text_since(start))
    }

    /// The `str` of each piece, joined.
    #[inline(never)]
    pub fn concatenate(&mut self, pieces: &[Val]) -> Option<Val> {
        let start = self.begin_text();
        for &piece in pieces {
            match piece {
                Val::Str(text) => self.append(text)?,
                _ => push_scalar(self.made, piece, &mut self.meter)?,
            }
        }
        Some(self.text_since(start))
    }

    #[inline(never)]
    pub fn format(&mut self, value: Val, spec: &Spec) -> Option<Val> {
        let start = self.begin_text();
        let text = if let Val::Str(text) = value { self.lent(text) } else { None };
        let out = &mut Writer::new(self.made, &mut self.meter);
        match value {
            Val::Int(n) => format::write_small_integer(out, n, spec, 0),
            Val::Float(x) => format::write_float(out, x.get(), spec),
            _ => format::write_text(out, text?, spec),
        }
        .ok()?;
        Some(self.text_since(start))
    }
}
