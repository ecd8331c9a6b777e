//! What can be stored in a variable, and how the variables that a run changed leave it.

use foldhash::HashMap;

use super::{Heap, Runtime, Scope};
use crate::data::{Builder, Changes, Dict, Entry, Text, Val, Value, Variables, json_writer};
use crate::error::{Error, Quoted, Result, error, fail};
use crate::limits::{DATA_NESTING, INTEGER_DIGITS, data_too_deep};
use crate::meter::Meter;
use crate::semantics::{float, int};

/// The meter for writing out variables. It is apart from the run's, so that a run that ran out still reports its writes.
pub(crate) type Allowance<'a> = Meter<'a>;

/// How a run left its variables.
#[derive(Default)]
pub(crate) struct Ending {
    pub changes: Option<Changes>,
    pub globals: Option<Box<Changes>>,
    /// Why the first variable that could not be kept was not.
    pub error: Option<Error>,
}

/// How large a value is once all that it shares has been written out.
#[derive(Clone, Copy, Default)]
struct Extent {
    bytes: usize,
    depth: usize,
}

/// Checks that values are data, and measures them. It remembers large containers, so 2^60 shared nodes are measured
/// in 60 steps.
struct Survey<'s, 'a> {
    heap: &'s Heap<'a>,
    /// Whether the value is about to be written as JSON, so that its text counts as it will be escaped.
    is_final: bool,
    known: HashMap<Val, Extent>,
    open: Vec<Val>,
}

impl<'s, 'a> Survey<'s, 'a> {
    fn new(heap: &'s Heap<'a>, is_final: bool) -> Self {
        Self { heap, is_final, known: HashMap::default(), open: Vec::new() }
    }

    fn measure(&mut self, value: Val, meter: &mut Meter) -> Result<Extent> {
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
            let key_bytes =
                keys.next().map_or(Ok(0), |entry| Ok::<_, Error>(Dict::ENTRY_BYTES + self.leaf(entry.key, meter)?))?;
            let extent = self.measure(value, meter)?;
            total.bytes = total.bytes.saturating_add(extent.bytes).saturating_add(key_bytes);
            total.depth = total.depth.max(extent.depth + 1);
        }
        Ok(total)
    }

    #[inline(never)]
    fn leaf(&self, value: Val, meter: &mut Meter) -> Result<usize> {
        meter.charge(1)?;
        let text_bytes = match value {
            Val::None | Val::True | Val::False | Val::Int(_) | Val::Float(_) => 8,
            Val::Str(text) if self.is_final => json_writer::escaped_len(self.heap.text(text), meter)?,
            Val::Str(text) => text.len(),
            Val::Big(id) if self.is_final => 2 * int::to_decimal(self.heap.big(id), meter)?.len(),
            Val::Big(id) => (self.heap.big(id).bits() as usize / 3).min(INTEGER_DIGITS),
            Val::Date(_) | Val::Time(_) | Val::DateTime(_) | Val::Delta(_) => meter.charge(16).map(|()| 32)?,
            Val::Opaque(id) => 2 * self.heap.opaque(id).type_name.len(),
            Val::Range(_) | Val::Keys(_) | Val::Values(_) | Val::Items(_) => {
                return Err(error!(Type, "only data can be stored, not a {}", value.type_name())
                    .with_help("make a list of it: list(...)"));
            }
            Val::Tuple(_) => fail!(Type, "a dict with a tuple for a key cannot be stored"),
            _ => fail!(Type, "only data can be stored, not a {}", value.type_name()),
        };
        Ok(size_of::<Val>() + text_bytes)
    }
}

impl Heap<'_> {
    /// The items of a list or a tuple, or the values of a dict.
    pub(super) fn values(&self, container: Val) -> impl Iterator<Item = Val> {
        let (items, entries): (&[Val], &[Entry]) = match container {
            Val::List(id) | Val::Tuple(id) => (self.list(id), &[]),
            Val::Dict(id) => (&[], self.dict(id).entries),
            _ => (&[], &[]),
        };
        items.iter().copied().chain(entries.iter().map(|entry| entry.value))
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
    fn export_entry(&self, entry: &Entry, to: &mut Builder) {
        let (key, value) = (self.export_leaf(entry.key, to), self.export(entry.value, to));
        if let Val::Str(_) = key {
            to.push(key);
            return to.push(value);
        }
        let mut json = String::new();
        json_writer::value(&mut json, &to.document, key);
        to.push_entry(&json, value);
    }

    #[inline(never)]
    fn export_leaf(&self, value: Val, to: &mut Builder) -> Val {
        match value {
            // The arena's text has been handed over, and the document's starts with it.
            Val::Str(text) if !text.is_in_document() && self.text_end() == 0 => {
                Val::Str(Text::in_document(text.range().start, text.len()))
            }
            Val::Str(text) => to.text(self.text(text)),
            Val::Big(id) => to.integer(self.big(id).clone()),
            Val::Float(x) if !x.get().is_finite() => to.text(&float::repr(x.get())),
            Val::Opaque(id) => to.opaque(self.opaque(id).clone()),
            Val::Date(date) => to.text(&date.iso()),
            Val::Time(time) => to.text(&time.iso()),
            Val::DateTime(moment) => to.text(&moment.iso('T')),
            Val::Delta(id) => self.delta(id).total_seconds().into(),
            _ => value,
        }
    }
}

impl Runtime<'_> {
    /// Fails unless `value` is data that can be written out. Gives how deep it goes.
    pub(super) fn check_storable(&mut self, value: Val) -> Result<usize> {
        let extent = self.meter.temporarily(|meter| Survey::new(&self.heap, false).measure(value, meter))?;
        if extent.bytes > self.settings.allowance.memory_bytes {
            Meter::new(&self.settings.allowance).allocate(extent.bytes)?;
        }
        Ok(extent.depth)
    }

    /// A copy of `value` for the host.
    pub fn export(&mut self, value: Val) -> Result<Value> {
        self.export_held(value).map(|(copy, bytes)| {
            self.meter.release(bytes);
            copy
        })
    }

    /// As `export`, but the copy stays paid for until the caller releases its size, which comes with it.
    pub fn export_held(&mut self, value: Val) -> Result<(Value, usize)> {
        let extent = self.meter.temporarily(|meter| Survey::new(&self.heap, true).measure(value, meter))?;
        self.meter.allocate(extent.bytes)?;
        Ok((Value::build(|builder| self.heap.export(value, builder)), extent.bytes))
    }

    #[inline(always)]
    pub fn needs_check(&self) -> bool {
        self.state.store.needs_check
    }

    /// Ends a run whose caller wants no variables. It fails as [`Self::finish`] would if one now holds what is not data.
    #[inline(always)]
    pub fn check_variables(&mut self) -> Result<()> {
        if self.needs_check() { self.check_changes() } else { Ok(()) }
    }

    #[inline(never)]
    fn check_changes(&mut self) -> Result<()> {
        let (mut allowance, mut error) = (Allowance::new(&self.settings.allowance), None);
        self.keep_storable(&mut self.changed(Scope::Local).0, &mut allowance, &mut error);
        error.map_or(Ok(()), Err)
    }

    /// Ends a run, and gives the variables that it changed.
    pub fn finish(&mut self, allowance: &mut Allowance) -> Ending {
        let mut ending = Ending::default();
        if !self.state.store.overlay.is_empty() || self.heap.has_copies() {
            ending.changes = self.changes(Scope::Local, allowance, &mut ending.error);
        }
        if !self.written(Scope::Global).entries.is_empty() {
            ending.globals = self.changes(Scope::Global, allowance, &mut ending.error).map(Box::new);
        }
        ending
    }

    fn changes(&mut self, scope: Scope, allowance: &mut Allowance, error: &mut Option<Error>) -> Option<Changes> {
        /// What even the smallest document takes.
        const DOCUMENT_BYTES: usize = 1024;
        allowance.hold(DOCUMENT_BYTES).map_err(|cause| error.get_or_insert(cause)).ok()?;
        let is_last = scope == Scope::Global || self.written(Scope::Global).entries.is_empty();
        let (written, removed) = self.changed(scope);
        let mut table = |mut entries: Vec<Entry>, is_last: bool| {
            let before = allowance.memory_used();
            self.keep_storable(&mut entries, allowance, error);
            // Copying a huge text would keep a run long past its deadline, so the arena's is handed over whole.
            let (kept, all) = (allowance.memory_used() - before, self.heap.text_end());
            let hands_over = is_last && all > 8 << 20 && kept > all / 8 && allowance.hold(all).is_ok();
            Variables::try_from(Value::build(|builder| {
                builder.document.text = if hands_over { self.heap.take_text() } else { String::new() };
                builder.reserve(16 * entries.len(), entries.len());
                entries.iter().for_each(|entry| self.heap.export_entry(entry, builder));
                builder.dict(0)
            }))
        };
        let removed = if removed.is_empty() { None } else { table(removed, false).ok().map(Box::new) };
        Some(Changes { written: table(written, is_last).ok()?, removed })
    }

    /// The variables that were written or changed in place, and those that were deleted.
    fn changed(&self, scope: Scope) -> (Vec<Entry>, Vec<Entry>) {
        let (mut written, removed) = self.written_and_removed(scope);
        if scope == Scope::Local && self.heap.has_copies() {
            let holder = |container| self.heap.input.entry_holding(self.variables.table, container);
            let mut changed: Vec<_> = self.heap.changed().filter_map(holder).collect();
            changed.sort_unstable();
            changed.dedup();
            let entries = changed.iter().map(|&at| self.table.entries[at]);
            written.splice(..0, entries.filter(|entry| self.overwritten(entry).is_none()));
        }
        (written, removed)
    }

    /// Pays for writing out each variable, and drops those that cannot be.
    fn keep_storable(&self, entries: &mut Vec<Entry>, allowance: &mut Allowance, first_error: &mut Option<Error>) {
        let name = |entry: &Entry| if let Val::Str(text) = entry.key { self.heap.text(text) } else { "" };
        let mut survey = Survey::new(&self.heap, true);
        entries.retain(|entry| {
            let bytes =
                survey.measure(entry.value, allowance).map(|extent| extent.bytes.saturating_add(name(entry).len()));
            let Err(error) = bytes.and_then(|bytes| allowance.allocate(bytes)) else { return true };
            first_error.get_or_insert_with(|| {
                let (name, cause) = (Quoted(name(entry)), error.message());
                Error::new(error.kind(), format_args!("the variable {name} keeps its initial value: {cause}"))
            });
            false
        });
    }
}
