//! Which variables hold text that must stay data, for `verbatim`.
//!
//! Taint belongs to places, not to paths: a slot of a container, or all of a container. So it is found under every
//! name that leads there. A macro's writes are logged as it runs and marked when it ends, because only then is it
//! known whether it read anything tainted.

use foldhash::{HashMap, HashSet};

use super::read::child;
use super::{Scope, Store, Supply};
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::data::path::{Path, PathId, Paths, Step, position};
use crate::data::{Key, NameFilter, Val};
use crate::runtime::heap::Heap;
use crate::runtime::verbatim::Verbatim;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Site {
    Table(Scope),
    Container(Val),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    All,
    /// A key, by its hash.
    Key(u64),
    Item(usize),
}

type Place = (Site, Slot);

impl Slot {
    pub fn of(container: Val, step: Step, heap: &Heap) -> Self {
        match (container, step) {
            (_, Step::Key { hash, .. }) => Self::Key(hash),
            (Val::List(id) | Val::Tuple(id), Step::Index(index)) => {
                Self::Item(position(index, heap.list(id).len()).unwrap_or(index as usize))
            }
            _ => Self::Item(usize::MAX),
        }
    }
}

#[derive(Default)]
pub(super) struct Taint {
    /// The names under which something may be tainted. While there are none, taint is not followed.
    watched: NameFilter,
    /// Whether a marked `a.b` also means the variable of exactly that name.
    has_flat_names: bool,
    /// Whether the macro that is running has read anything tainted, and where it has written.
    has_read: bool,
    written: Vec<Place>,
    /// Whether the template itself is not trusted, so that all that it writes is tainted.
    pub taints_writes: bool,
    marks: Option<Box<Marks>>,
}

/// What only a run that stores tainted text, or reads into a variable with a marked part, needs.
#[derive(Default)]
struct Marks {
    places: HashSet<Place>,
    /// How many tainted places each container has.
    counts: HashMap<Val, usize>,
    /// The host's paths that are not plain names, once they have been parsed.
    paths: Paths,
    path_ids: Vec<PathId>,
}

impl Taint {
    #[inline(always)]
    pub fn stop(&mut self) {
        (self.watched, self.has_flat_names, self.has_read) = (NameFilter::EMPTY, false, false);
    }

    pub fn clear(&mut self) {
        self.written.clear();
        (self.marks, self.taints_writes) = (None, false);
    }

    #[inline(always)]
    fn is_followed(&self) -> bool {
        self.watched != NameFilter::EMPTY
    }

    #[inline(always)]
    pub fn watches(&self, name: Key) -> bool {
        self.watched.may_hold(name.hash)
    }

    #[inline(always)]
    pub fn note_write(&mut self, place: Place, meter: &mut Meter) -> Result<()> {
        if self.is_followed() {
            // It pays for the mark that may come of it too.
            meter.hold(3 * size_of::<Place>())?;
            self.written.push(place);
        }
        Ok(())
    }

    /// A local variable was written by a macro that reads nothing.
    #[inline(always)]
    pub fn note_clean_write(&mut self, name: Key) {
        if self.watches(name)
            && let Some(marks) = &mut self.marks
        {
            marks.unmark((Site::Table(Scope::Local), Slot::Key(name.hash)));
        }
    }

    #[inline(never)]
    fn settle_writes(&mut self, is_tainted: bool) {
        let marks = self.marks.get_or_insert_default();
        for place in self.written.drain(..) {
            if !is_tainted {
                marks.unmark(place);
                continue;
            }
            marks.mark(place);
            self.watched.add(match place {
                (Site::Table(_), Slot::Key(hash)) => NameFilter::of(hash),
                // Any name can be an alias of a container.
                _ => NameFilter::ALL,
            });
        }
    }
}

impl Marks {
    fn mark(&mut self, place: Place) {
        if self.places.insert(place)
            && let Site::Container(container) = place.0
        {
            *self.counts.entry(container).or_default() += 1;
        }
    }

    fn unmark(&mut self, place: Place) {
        if place.1 != Slot::All
            && self.places.remove(&place)
            && let Site::Container(container) = place.0
        {
            self.counts.entry(container).and_modify(|count| *count -= 1);
        }
    }

    /// Whether a tainted place is on the way from `variable` along `path`, or anywhere inside what is at its end.
    fn reaches(&self, variable: Val, path: Path, heap: &Heap, meter: &mut Meter) -> Result<bool> {
        let mut value = variable;
        for &step in path.steps() {
            if !value.is_container() {
                return Ok(false);
            }
            let site = Site::Container(value);
            if [Slot::of(value, step, heap), Slot::All].into_iter().any(|slot| self.places.contains(&(site, slot))) {
                return Ok(true);
            }
            let Some(inner) = child(value, path, &step, heap) else { return Ok(false) };
            value = inner;
        }
        if value.is_container() { meter.temporarily(|meter| self.is_inside(value, heap, meter)) } else { Ok(false) }
    }

    fn is_inside(&self, outermost: Val, heap: &Heap, meter: &mut Meter) -> Result<bool> {
        let (mut pending, mut seen) = (vec![outermost], HashSet::default());
        while let Some(container) = pending.pop() {
            if self.counts.get(&container).is_some_and(|&count| count > 0) {
                return Ok(true);
            }
            for inner in heap.values(container) {
                meter.charge(1)?;
                if inner.is_container() {
                    meter.allocate_items::<Val>(3)?;
                    pending.extend(seen.insert(inner).then_some(inner));
                }
            }
        }
        Ok(false)
    }
}

impl<'a> Store<'a> {
    /// What the engine, the run and the supply mark as data.
    #[inline(always)]
    pub fn verbatim(&self) -> impl Iterator<Item = &'a Verbatim> + use<'a> {
        let [engine, own] = self.inputs.terms.verbatim();
        [engine, own, self.inputs.supply.and_then(Supply::verbatim)].into_iter().flatten()
    }

    /// Starts to follow the variables that are marked as data, if it has not yet.
    #[inline(always)]
    pub fn follow_taint(&mut self, has_flat_names: bool) {
        let mut marked = NameFilter::EMPTY;
        self.verbatim().for_each(|verbatim| marked.add(verbatim.variables));
        self.state.detours.add(marked);
        self.state.taint.watched.add(marked);
        self.state.taint.has_flat_names = has_flat_names;
    }

    /// Says whether what macros write from now on is data, whatever they have read.
    pub fn taint_writes(&mut self, on: bool) {
        (self.state.taint.taints_writes, self.state.is_used) = (on, true);
    }

    /// Ends a macro, and says whether it is tainted, by its arguments or by what it read.
    #[inline(always)]
    pub fn settle_taint(&mut self, by_arguments: bool) -> bool {
        let taint = &mut self.state.taint;
        let is_tainted = std::mem::take(&mut taint.has_read) || by_arguments;
        if !taint.written.is_empty() {
            if is_tainted || taint.taints_writes || taint.marks.is_some() {
                taint.settle_writes(is_tainted || taint.taints_writes);
                self.state.detours.add(taint.watched);
            }
            taint.written.clear();
        }
        is_tainted
    }

    /// To be called before a path is read whose variable is watched, or that has none.
    #[inline(never)]
    pub(super) fn note_read(&mut self, scope: Scope, path: Path, heap: &mut Heap, meter: &mut Meter) -> Result<()> {
        if !self.state.taint.is_followed() {
            return Ok(());
        }
        // What cannot be found out counts as tainted.
        let found = self.is_tainted(scope, path, heap, meter);
        self.state.taint.has_read |= !matches!(found, Ok(false));
        found.map(drop)
    }

    #[inline(always)]
    fn is_tainted(&mut self, scope: Scope, path: Path, heap: &mut Heap, meter: &mut Meter) -> Result<bool> {
        let (name, mut is_named, mut has_paths) = (path.variable(), path.is_empty(), false);
        for verbatim in self.verbatim() {
            meter.charge(verbatim.names.len() / 8 + verbatim.paths.len())?;
            is_named |= verbatim.names.contains(&name.hash);
            is_named |= self.state.taint.has_flat_names && verbatim.paths.iter().any(|(_, hash)| *hash == name.hash);
            has_paths |= !verbatim.paths.is_empty();
        }
        if has_paths {
            self.mark_paths(heap, meter)?;
        }
        if is_named || self.state.taint.has_read {
            return Ok(true);
        }
        if self.state.taint.marks.is_some() { self.is_marked(scope, path, heap, meter) } else { Ok(false) }
    }

    #[inline(never)]
    fn is_marked(&mut self, scope: Scope, path: Path, heap: &mut Heap, meter: &mut Meter) -> Result<bool> {
        let name = path.variable();
        let variable = if scope == Scope::Local && path.has_variable() { self.local(name, heap, meter)? } else { None };
        let Some(marks) = &self.state.taint.marks else { return Ok(false) };
        meter.charge((2 + marks.path_ids.len() / 4).saturating_mul(1 + path.steps().len()))?;
        if marks.path_ids.iter().any(|marked| marks.paths.get(marked).overlaps(path))
            || marks.places.contains(&(Site::Table(scope), Slot::Key(name.hash)))
        {
            return Ok(true);
        }
        match variable {
            Some(variable) if !marks.counts.is_empty() => marks.reaches(variable, path, heap, meter),
            _ => Ok(false),
        }
    }

    /// Parses the host's paths, and marks the places that they lead to, which covers other spellings such as `log[-1]`
    /// for `log[2]`. It must be called before anything inside a watched variable is read or written.
    #[cold]
    pub(super) fn mark_paths(&mut self, heap: &mut Heap, meter: &mut Meter) -> Result<()> {
        if self.state.taint.marks.as_ref().is_some_and(|marks| !marks.path_ids.is_empty()) {
            return Ok(());
        }
        let (mut paths, mut path_ids, mut places) = (Paths::default(), Vec::new(), Vec::new());
        for (text, _) in self.verbatim().flat_map(|verbatim| &verbatim.paths) {
            meter.allocate(text.len().saturating_mul(Paths::BYTES_PER_BYTE).saturating_add(128))?;
            let id = paths.add(text, meter)?;
            places.extend(self.place_of(paths.get(&id), heap, meter)?);
            path_ids.push(id);
        }
        self.state.is_used = true;
        let marks = self.state.taint.marks.get_or_insert_default();
        (marks.paths, marks.path_ids) = (paths, path_ids);
        places.into_iter().for_each(|place| marks.mark(place));
        Ok(())
    }

    /// The place inside one of the host's variables that a path leads to.
    fn place_of(&mut self, path: Path, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Place>> {
        let Some((&last, leading)) = path.steps().split_last().filter(|_| path.has_variable()) else { return Ok(None) };
        let mut value = self.initial(path.variable(), heap, meter)?;
        for step in leading {
            value = value.and_then(|parent| child(parent, path, step, heap));
        }
        let container = value.filter(|value| value.is_container());
        Ok(container.map(|container| (Site::Container(container), Slot::of(container, last, heap))))
    }
}
