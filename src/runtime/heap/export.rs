//! What can be stored in a variable, and how a value leaves the heap.

use smallvec::SmallVec;

use super::Heap;
use crate::base::error::{Result, error, fail};
use crate::base::limits::{DATA_NESTING, INTEGER_DIGITS, data_too_deep};
use crate::base::meter::Meter;
use crate::base::platform::HashMap;
use crate::data::{Builder, Dict, Entry, Val, Value, json_writer};
use crate::semantics::{float, int};

/// How large a value is once all that it shares has been written out.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub bytes: usize,
    pub depth: usize,
}

/// Checks that values are data, and measures them. It remembers large containers, so 2^60 shared nodes are measured
/// in 60 steps.
pub(crate) struct Survey<'s, 'a> {
    heap: &'s Heap<'a>,
    /// Whether the value is about to be written as JSON, so that its text counts as it will be escaped.
    is_final: bool,
    /// Whether it will leave as it is, and not as JSON would have it.
    is_exact: bool,
    known: HashMap<Val, Extent>,
    open: SmallVec<[Val; 4]>,
}

impl<'s, 'a> Survey<'s, 'a> {
    pub fn new(heap: &'s Heap<'a>, is_final: bool) -> Self {
        Self { heap, is_final, is_exact: false, known: HashMap::default(), open: SmallVec::new() }
    }

    pub fn measure(&mut self, value: Val, meter: &mut Meter) -> Result<Extent> {
        const WORTH_REMEMBERING: usize = 1024;
        if !value.is_container() {
            return self.leaf(value, meter).map(|bytes| Extent { bytes, depth: 0 });
        }
        if let Some(&known) = self.known.get(&value) {
            return if self.open.len() + known.depth > DATA_NESTING { Err(data_too_deep()) } else { Ok(known) };
        }
        meter.charge(2 + self.open.len() / 8)?;
        if self.open.contains(&value) {
            fail!(Value, "a value that holds itself cannot be stored");
        } else if self.open.len() == DATA_NESTING {
            return Err(data_too_deep());
        }
        self.open.push(value);
        let extent = self.contents(value, meter);
        self.open.pop();
        if let Ok(extent @ Extent { bytes: WORTH_REMEMBERING.., .. }) = extent {
            meter.allocate_items::<(Val, Extent)>(2)?;
            self.known.insert(value, extent);
        }
        extent
    }

    fn contents(&mut self, container: Val, meter: &mut Meter) -> Result<Extent> {
        let mut total = Extent { bytes: 2 * size_of::<Val>(), depth: 1 };
        let mut keys = if let Val::Dict(id) = container { self.heap.dict(id).entries } else { &[] }.iter();
        for value in self.heap.values(container) {
            let key_bytes = match keys.next() {
                None => 0,
                // Such a key also has a spelling.
                Some(entry) if self.is_exact && !matches!(entry.key, Val::Str(_)) => {
                    let key = self.measure(entry.key, meter)?;
                    total.depth = total.depth.max(key.depth + 1);
                    key.bytes.saturating_mul(3).saturating_add(2 * Dict::ENTRY_BYTES)
                }
                Some(entry) => Dict::ENTRY_BYTES + self.leaf(entry.key, meter)?,
            };
            let extent = self.measure(value, meter)?;
            total.bytes = total.bytes.saturating_add(extent.bytes).saturating_add(key_bytes);
            total.depth = total.depth.max(extent.depth + 1);
        }
        Ok(total)
    }

    #[inline(never)]
    fn leaf(&self, value: Val, meter: &mut Meter) -> Result<usize> {
        meter.charge(1)?;
        if self.is_exact {
            self.heap.readable(value)?;
        }
        let done = if self.is_exact { "given back" } else { "stored" };
        let text_bytes = match value {
            Val::None | Val::True | Val::False | Val::Int(_) | Val::Float(_) => 8,
            Val::Str(text) if self.is_final => json_writer::escaped_len(self.heap.text(text), meter)?,
            Val::Str(text) => text.len(),
            Val::Big(id) if self.is_final => 2 * int::to_decimal(self.heap.big(id), meter)?.len(),
            Val::Big(id) => (self.heap.big(id).bits() as usize / 3).min(INTEGER_DIGITS),
            Val::Date(_) | Val::Time(_) | Val::DateTime(_) | Val::Delta(_) => meter.charge(16).map(|()| 32)?,
            Val::ZonedTime(_) | Val::ZonedDateTime(_) => meter.charge(32).map(|()| 80)?,
            Val::Decimal(id) => {
                let decimal = self.heap.decimal(id);
                meter.charge(decimal.price())?;
                decimal.bytes() + decimal.text_bytes()
            }
            Val::Opaque(id) => 2 * self.heap.opaque(id).type_name.len(),
            Val::Range(_) | Val::Keys(_) | Val::Values(_) | Val::Items(_) => {
                return Err(error!(Type, "only data can be {done}, not a {}", value.type_name())
                    .with_help("make a list of it: list(...)"));
            }
            Val::Tuple(_) => fail!(Type, "a dict with a tuple for a key cannot be stored"),
            _ => fail!(Type, "only data can be {done}, not a {}", value.type_name()),
        };
        Ok(size_of::<Val>() + text_bytes)
    }
}

impl Heap<'_> {
    /// The items of a list or a tuple, or the values of a dict.
    pub fn values(&self, container: Val) -> impl Iterator<Item = Val> {
        let (items, entries): (&[Val], &[Entry]) = match container {
            Val::List(id) | Val::Tuple(id) => (self.list(id), &[]),
            Val::Dict(id) => (&[], self.dict(id).entries),
            _ => (&[], &[]),
        };
        items.iter().copied().chain(entries.iter().map(|entry| entry.value))
    }

    /// A copy of `value` for the host. It stays paid for until the caller releases its size, which comes with it.
    pub fn export_held(&self, value: Val, meter: &mut Meter) -> Result<(Value, usize)> {
        let extent = meter.temporarily(|meter| Survey::new(self, true).measure(value, meter))?;
        meter.allocate(extent.bytes)?;
        Ok((Value::build(|builder| self.export(value, builder)), extent.bytes))
    }

    /// A copy of `value` that keeps what JSON would lose: tuples, dates, infinities, and keys that are not text.
    #[inline]
    pub fn export_exactly(&self, value: Val, meter: &mut Meter) -> Result<Value> {
        if let Val::None | Val::True | Val::False | Val::Int(_) | Val::Float(_) = value {
            return Ok(Value::scalar(value));
        }
        let mut survey = Survey { is_exact: true, ..Survey::new(self, true) };
        let extent = meter.temporarily(|meter| survey.measure(value, meter))?;
        meter.allocate(extent.bytes)?;
        Ok(Value::build(|builder| self.copy_exactly(value, builder)))
    }

    fn copy_exactly(&self, value: Val, to: &mut Builder) -> Val {
        let mark = to.open();
        match value {
            Val::List(id) | Val::Tuple(id) => {
                for &item in self.list(id) {
                    let item = self.copy_exactly(item, to);
                    to.push(item);
                }
                if let Val::List(_) = value { to.list(mark) } else { to.tuple(mark) }
            }
            Val::Dict(id) => {
                let entries = self.dict(id).entries;
                for entry in entries {
                    let (key, value) = (self.copy_exactly(entry.key, to), self.copy_exactly(entry.value, to));
                    to.push_any_entry(key, value);
                }
                to.dict_of_distinct(mark, entries.iter().map(|entry| entry.hash))
            }
            Val::Delta(id) => to.delta(self.delta(id)),
            Val::ZonedTime(id) => Val::ZonedTime(to.moment(self.zoned(id))),
            Val::ZonedDateTime(id) => Val::ZonedDateTime(to.moment(self.zoned(id))),
            Val::Str(_) | Val::Big(_) | Val::Decimal(_) | Val::Opaque(_) => self.export_leaf(value, to),
            _ => value,
        }
    }

    /// Copies a value that has been surveyed and paid for into a document.
    fn export(&self, value: Val, to: &mut Builder) -> Val {
        let mark = to.open();
        match value {
            Val::List(id) | Val::Tuple(id) => {
                for &item in self.list(id) {
                    let item = self.export(item, to);
                    to.push(item);
                }
                to.list(mark)
            }
            Val::Dict(id) => {
                self.dict(id).entries.iter().for_each(|entry| self.export_entry(entry, to));
                to.dict(mark)
            }
            _ => self.export_leaf(value, to),
        }
    }

    /// A key that is not text becomes its JSON text.
    pub fn export_entry(&self, entry: &Entry, to: &mut Builder) {
        let (key, value) = (self.export_leaf(entry.key, to), self.export(entry.value, to));
        if let Val::Str(_) = key {
            to.push(key);
            return to.push(value);
        }
        let mut json = String::new();
        json_writer::value(&mut json, &to.document, key);
        let spelling = to.document.stand_in(key).unwrap_or(json);
        to.push_entry(&spelling, value);
    }

    #[inline(never)]
    fn export_leaf(&self, value: Val, to: &mut Builder) -> Val {
        match value {
            Val::Str(text) => to.text(self.text(text)),
            Val::Big(id) => to.integer(self.big(id).clone()),
            Val::Float(x) if !x.get().is_finite() => to.text(&float::repr(x.get())),
            Val::Opaque(id) => to.opaque(self.opaque(id).clone()),
            Val::Date(date) => to.text(&date.iso()),
            Val::Time(time) => to.text(&time.iso()),
            Val::DateTime(moment) => to.text(&moment.iso('T')),
            Val::ZonedTime(id) => to.text(&self.zoned(id).time_iso()),
            Val::ZonedDateTime(id) => to.text(&self.zoned(id).iso('T')),
            // As a text, a stored price would no longer add up in the next run.
            Val::Decimal(id) => to.decimal(self.decimal(id).clone()),
            Val::Delta(id) => self.delta(id).total_seconds().into(),
            _ => value,
        }
    }
}
