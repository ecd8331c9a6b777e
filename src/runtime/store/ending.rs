//! How the variables that a run changed leave it.
//!
//! Whether they can be written out is settled when the run ends. The copy that a host sees is made only when it is asked
//! for: until then the response holds the run's own buffers, which go back to the thread when it is dropped.

use std::cell::Cell;
use std::sync::{Arc, Mutex, PoisonError};

use super::overlay::{Overlay, Touched};
use super::{Scope, Store};
use crate::base::error::{Error, Quoted, Result};
use crate::base::meter::Meter;
use crate::data::{Changes, Entry, Value, Variables, json_writer};
use crate::runtime::heap::{Arena, Heap, KEPT_BYTES, Survey};

/// The meter for writing out variables. It is apart from the run's, so that a run that ran out still reports its writes.
pub(crate) type Allowance<'a> = Meter<'a>;

/// What even the smallest document takes.
const DOCUMENT_BYTES: usize = 1024;

/// How a run left its variables.
#[derive(Default)]
pub(crate) struct Ending {
    pub writes: Writes,
    /// Why the first variable that could not be kept was not.
    pub error: Option<Error>,
}

/// What a run did to the local and the global table.
#[derive(Default)]
pub(crate) struct Writes(Option<Box<Mutex<Record>>>);

/// The run's own buffers, or what has been built from them.
#[derive(Clone, Default)]
struct Record {
    arena: Arena,
    overlay: Overlay,
    /// The variables that passed the check, if one was needed.
    checked: Option<Box<[Touched; 2]>>,
    built: Option<Arc<[Option<Changes>; 2]>>,
    is_reusable: bool,
}

thread_local! {
    static SPARE: Cell<Option<Box<Mutex<Record>>>> = const { Cell::new(None) };
}

const SCOPES: [Scope; 2] = [Scope::Local, Scope::Global];

impl Writes {
    /// The changes to the local and the global table. `table` is the one that the run started from.
    pub fn changes(&self, table: &Variables) -> [Option<Changes>; 2] {
        let Some(record) = &self.0 else { return [None, None] };
        let Record { arena, overlay, checked, built, .. } = &mut *record.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(built) = built {
            return (**built).clone();
        }
        let heap = Heap::new(table.document(), arena);
        match checked {
            Some(checked) => checked.each_ref().map(|touched| build(touched, &heap)),
            None => SCOPES.map(|scope| build(&changed(scope, overlay, table, &heap), &heap)),
        }
    }

    /// It may say so where there are none.
    pub fn has_deletions(&self) -> bool {
        self.0.as_ref().is_some_and(|record| {
            let record = record.lock().unwrap_or_else(PoisonError::into_inner);
            record.built.is_some() || record.overlay.has_deletions()
        })
    }

    /// The local table as the run left it, given the one that it started from.
    pub fn applied_to(&self, table: &Variables) -> Variables {
        let [locals, _] = self.changes(table);
        table.after(locals.as_ref())
    }
}

impl Clone for Writes {
    fn clone(&self) -> Self {
        let copy = |record: &Mutex<Record>| Mutex::new(record.lock().unwrap_or_else(PoisonError::into_inner).clone());
        Self(self.0.as_deref().map(copy).map(Box::new))
    }
}

impl Drop for Writes {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(record) = self.0.take() {
            recycle(record);
        }
    }
}

#[inline(never)]
fn recycle(mut spent: Box<Mutex<Record>>) {
    if let Ok(record) = spent.get_mut()
        && record.is_reusable
    {
        record.arena.clear();
        record.overlay.clear();
        record.checked = None;
        // This fails only while the thread is ending.
        let _ = SPARE.try_with(|spare| spare.set(Some(spent)));
    }
}

impl Store<'_> {
    #[inline(always)]
    fn has_writes(&self, heap: &Heap) -> bool {
        let overlay = &self.state.overlay;
        let has_changes = heap.has_copies() || overlay.has_changed_containers();
        self.state.is_used && (has_changes || SCOPES.into_iter().any(|scope| !overlay.table(scope).is_empty()))
    }

    /// Ends a run whose caller wants no variables. It fails as [`Self::finish`] would if one now holds what is not data.
    #[inline(always)]
    pub fn check(&self, heap: &Heap) -> Result<()> {
        if self.state.overlay.needs_check { self.check_changes(heap) } else { Ok(()) }
    }

    #[inline(never)]
    fn check_changes(&self, heap: &Heap) -> Result<()> {
        let (mut allowance, mut error) = (Allowance::new(self.inputs.terms.host_limits()), None);
        let mut touched = changed(Scope::Local, &self.state.overlay, self.inputs.table, heap);
        keep_storable(&mut touched.written, heap, &mut allowance, &mut error);
        error.map_or(Ok(()), Err)
    }

    /// Ends a run, and gives the variables that it changed. The heap holds at most `held_bytes`. Unless this `is_last`,
    /// more runs follow under the same allowance.
    #[inline(always)]
    pub fn finish(&mut self, heap: &mut Heap, held_bytes: usize, is_last: bool, allowance: &mut Allowance) -> Ending {
        if self.has_writes(heap) { self.record(heap, held_bytes, is_last, allowance) } else { Ending::default() }
    }

    #[inline(never)]
    fn record(&mut self, heap: &mut Heap, held_bytes: usize, is_last: bool, allowance: &mut Allowance) -> Ending {
        /// A response may hold this much that it does not need, or this many times what it needs.
        const SLACK_BYTES: usize = 64 << 10;
        const SLACK_TIMES: usize = 8;
        /// Copying this much would keep a run long past its deadline.
        const HUGE_BYTES: usize = 8 << 20;

        let held_bytes = held_bytes + self.unmetered_bytes();
        let (overlay, mut error, before) = (&mut self.state.overlay, None, allowance.memory_used());
        let object_bytes = if heap.has_objects() { held_bytes } else { 0 };
        let most_bytes = overlay.written_bytes.saturating_add(DOCUMENT_BYTES + object_bytes);
        let is_sure_to_fit = is_last && !overlay.needs_check && json_writer::is_sure_to_fit(most_bytes, allowance);
        let mut checked = None;
        if !is_sure_to_fit {
            if let Err(error) = allowance.hold(DOCUMENT_BYTES) {
                return Ending { writes: Writes::default(), error: Some(error) };
            }
            let mut touched = SCOPES.map(|scope| changed(scope, overlay, self.inputs.table, heap));
            for Touched { written, removed } in &mut touched {
                keep_storable(removed, heap, allowance, &mut error);
                keep_storable(written, heap, allowance, &mut error);
            }
            checked = Some(Box::new(touched));
        }
        let needed_bytes = if is_sure_to_fit { overlay.written_bytes } else { allowance.memory_used() - before };
        let heap_bytes = object_bytes.max(heap.text_end());
        let is_dense = heap_bytes / SLACK_TIMES <= needed_bytes;
        let hands_over = match is_last {
            true => is_dense || heap_bytes <= SLACK_BYTES,
            false => is_dense && heap_bytes > HUGE_BYTES && allowance.hold(heap_bytes).is_ok(),
        };
        if !hands_over {
            let touched = checked.map_or_else(
                || SCOPES.map(|scope| changed(scope, overlay, self.inputs.table, heap)),
                |checked| *checked,
            );
            let built = Some(Arc::new(touched.map(|touched| build(&touched, heap))));
            return Ending { writes: Writes(Some(Box::new(Mutex::new(Record { built, ..Record::default() })))), error };
        }
        let mut spare = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let record = spare.get_mut().unwrap_or_else(PoisonError::into_inner);
        heap.move_to(&mut record.arena);
        std::mem::swap(overlay, &mut record.overlay);
        (record.checked, record.is_reusable) = (checked, held_bytes <= KEPT_BYTES);
        Ending { writes: Writes(Some(spare)), error }
    }
}

/// The variables that were written or changed in place, and those that were deleted.
fn changed(scope: Scope, overlay: &Overlay, table: &Variables, heap: &Heap) -> Touched {
    let mut touched = overlay.touched(scope);
    if scope == Scope::Local && (heap.has_copies() || overlay.has_changed_containers()) {
        let holder = |container| heap.input.entry_holding(table.table, container);
        let mut positions: Vec<_> = heap.changed().filter_map(holder).collect();
        positions.sort_unstable();
        positions.dedup();
        let in_place = positions.into_iter().map(|at| table.table().entries[at]).chain(overlay.changed_in_place(heap));
        touched.written.splice(..0, in_place.filter(|entry| overlay.get(scope, heap.key_of(entry), heap).is_none()));
    }
    touched
}

/// Pays for writing out each variable, and drops those that cannot be.
fn keep_storable(entries: &mut Vec<Entry>, heap: &Heap, allowance: &mut Allowance, first_error: &mut Option<Error>) {
    let mut survey = Survey::new(heap, true);
    entries.retain(|entry| {
        let name = heap.key_of(entry);
        let extent = survey.measure(entry.value, allowance);
        let Err(error) = extent.and_then(|extent| allowance.allocate(extent.bytes.saturating_add(name.len()))) else {
            return true;
        };
        first_error.get_or_insert_with(|| {
            let (name, cause) = (Quoted(name.name()), error.message());
            Error::new(error.kind(), format_args!("the variable {name} keeps its initial value: {cause}"))
        });
        false
    });
}

fn build(Touched { written, removed }: &Touched, heap: &Heap) -> Option<Changes> {
    let table = |entries: &[Entry]| {
        let value = Value::build(|builder| {
            builder.reserve(16 * entries.len(), entries.len());
            entries.iter().for_each(|entry| heap.export_entry(entry, builder));
            builder.dict_of_distinct(0, entries.iter().map(|entry| entry.hash))
        });
        Variables::try_from(value).ok()
    };
    if written.is_empty() && removed.is_empty() {
        return None;
    }
    let removed = if removed.is_empty() { None } else { table(removed).map(Box::new) };
    Some(Changes { written: table(written)?, removed })
}
