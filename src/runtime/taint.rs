//! Which variables hold text that must stay data, for `verbatim`.
//!
//! Taint belongs to places, not to paths: a slot of a container, or all of a container. So it is found under every
//! name that leads there. A macro's writes are logged as it runs and marked when it ends, because only then is it
//! known whether it read anything tainted.

use foldhash::{HashMap, HashSet};

use super::Runtime;
use crate::data::Val;
use crate::error::Result;
use crate::meter::Meter;
use crate::path::{Path, PathId, Paths, Step, position};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    All,
    /// A key, by its hash.
    Key(u64),
    Item(usize),
}

/// A container, or `Absent` for the table, and a slot in it.
type Place = (Val, Slot);

/// Stands for the global table in a [`Place`].
pub(super) const GLOBAL_TABLE: Val = Val::None;

#[derive(Default)]
pub(super) struct Taint {
    paths: Paths,
    /// The variables that the host named. They stay tainted whatever is written to them.
    named: Vec<PathId>,
    places: HashSet<Place>,
    /// How many tainted places each container has.
    counts: HashMap<Val, usize>,
    /// Whether `named` also has each as one flat name.
    has_flat_names: bool,
    has_read: bool,
    written: Vec<Place>,
}

impl Taint {
    pub fn log(&mut self, place: Place, meter: &mut Meter) -> Result<()> {
        meter.allocate_items::<Place>(3)?;
        self.written.push(place);
        Ok(())
    }

    #[inline(never)]
    fn settle(&mut self, by_arguments: bool) -> bool {
        let tainted = std::mem::take(&mut self.has_read) || by_arguments;
        for place in std::mem::take(&mut self.written) {
            self.mark(place, tainted);
        }
        tainted
    }

    fn is_named(&self, path: Path, meter: &mut Meter) -> Result<bool> {
        meter.charge(self.named.len().saturating_mul(Paths::price(path.text().len())) / 4 + 2 * path.steps().len())?;
        Ok(self.named.iter().any(|named| self.paths.get(named).overlaps(path)))
    }

    fn mark(&mut self, place: Place, tainted: bool) {
        if tainted && self.places.insert(place) {
            *self.counts.entry(place.0).or_default() += 1;
        } else if !tainted && place.1 != Slot::All && self.places.remove(&place) {
            self.counts.entry(place.0).and_modify(|count| *count -= 1);
        }
    }
}

impl Runtime<'_> {
    /// Starts to follow the variables that the settings mark as verbatim.
    #[inline(always)]
    pub fn track_taint(&mut self) -> Result<()> {
        if self.settings.verbatim.is_empty() { Ok(()) } else { self.mark_named() }
    }

    fn mark_named(&mut self) -> Result<()> {
        let mut taint = Box::<Taint>::default();
        for name in &self.settings.verbatim {
            self.meter.allocate(128)?;
            let id = taint.paths.add_paid(name, &mut self.meter)?;
            taint.named.push(id);
            // Marking the place too covers other spellings, such as `log[-1]` for `log[2]`.
            let (path, mut places) = (taint.paths.get(&id), Vec::new());
            self.walk(path, |place| places.push(place));
            if let Some(&place) = places.last().filter(|_| places.len() == path.steps().len()) {
                taint.mark(place, true);
            }
        }
        (self.state.store.taint, self.state.store.unsettled, self.state.is_used) = (Some(taint), u64::MAX, true);
        Ok(())
    }

    /// For a dialect whose names are flat: `a.b` then also marks the variable of exactly that name.
    #[inline]
    pub fn mark_flat_names(&mut self) -> Result<()> {
        let Some(taint) = self.state.store.taint.as_mut().filter(|taint| !taint.has_flat_names) else { return Ok(()) };
        for name in self.settings.verbatim.iter().filter(|name| name.contains(['.', '['])) {
            self.meter.allocate(128 + name.len())?;
            taint.named.push(taint.paths.add_name(name, &mut self.meter)?);
        }
        taint.has_flat_names = true;
        Ok(())
    }

    /// A name that the host marked counts in the global table too.
    pub(super) fn note_global_read(&mut self, name: Path) -> Result<()> {
        let Some(taint) = &mut self.state.store.taint else { return Ok(()) };
        taint.has_read |= taint.is_named(name, &mut self.meter)?
            || taint.places.contains(&(GLOBAL_TABLE, Slot::Key(name.first_key().0)));
        Ok(())
    }

    fn slot(&self, parent: Val, step: Step) -> Slot {
        match (parent, step) {
            (_, Step::Key { hash, .. }) => Slot::Key(hash),
            (Val::List(id) | Val::Tuple(id), Step::Index(index)) => {
                Slot::Item(position(index, self.heap.list(id).len()).unwrap_or(index as usize))
            }
            _ => Slot::Item(usize::MAX),
        }
    }

    /// Visits each place on a path, as far as there are containers, and gives the value at its end.
    fn walk(&self, path: Path, mut visit: impl FnMut(Place)) -> Option<Val> {
        let mut parent = Val::Absent;
        for step in path.steps() {
            if parent != Val::Absent && !parent.is_container() {
                return None;
            }
            visit((parent, self.slot(parent, *step)));
            let child =
                if parent == Val::Absent { self.variable(path, step) } else { self.heap.child(parent, path, step) };
            parent = child?;
        }
        Some(parent)
    }

    #[cold]
    pub(super) fn note_read(&mut self, path: Path) -> Result<()> {
        let Some(mut taint) = self.state.store.taint.take_if(|taint| !taint.has_read) else { return Ok(()) };
        let found = self.is_tainted(&taint, path);
        taint.has_read = found != Ok(false);
        self.state.store.taint = Some(taint);
        found.map(drop)
    }

    fn is_tainted(&mut self, taint: &Taint, path: Path) -> Result<bool> {
        let mut tainted = taint.is_named(path, &mut self.meter)?;
        let value = self.walk(path, |place| {
            tainted |= [place, (place.0, Slot::All)].iter().any(|place| taint.places.contains(place))
        });
        let only_whole_variables = taint.counts.len() <= usize::from(taint.counts.contains_key(&Val::Absent));
        let Some(value) = value.filter(|value| value.is_container() && !tainted && !only_whole_variables) else {
            return Ok(tainted);
        };
        self.meter.temporarily(|meter| {
            let (mut pending, mut seen) = (vec![value], HashSet::default());
            while let Some(container) = pending.pop() {
                if taint.counts.get(&container).is_some_and(|&count| count > 0) {
                    return Ok(true);
                }
                for child in self.heap.values(container) {
                    meter.charge(1)?;
                    if child.is_container() && meter.allocate_items::<Val>(3).map(|()| seen.insert(child))? {
                        pending.push(child);
                    }
                }
            }
            Ok(false)
        })
    }

    #[inline]
    pub(super) fn note_write(&mut self, parent: Val, step: Step) -> Result<()> {
        if self.state.store.taint.is_none() {
            return Ok(());
        }
        let place = (parent, self.slot(parent, step));
        self.state.store.taint.as_mut().map_or(Ok(()), |taint| taint.log(place, &mut self.meter))
    }

    /// Ends a macro, and says whether it is tainted, by its arguments or by what it read.
    #[inline(always)]
    pub fn settle_taint(&mut self, by_arguments: bool) -> bool {
        self.state.store.taint.as_mut().is_some_and(|taint| taint.settle(by_arguments))
    }
}
