//! A run's variables: the host's tables, the overlay of what the run wrote, and which of them are data.
//!
//! These hold throughout:
//!
//! - The host's tables are never changed. A variable is looked for among the items of the open loops, then in the
//!   overlay, then in the host's table, then in its [`Lookup`], and then in the [`Supply`]. The last two
//!   are asked only when a name is read.
//! - Every name that is an item or is in the overlay is among the *detours*. Any other name is read from its slot in the
//!   host's row, or from the host's table in one probe. The detours are a filter with a random seed, so nothing is
//!   charged for taking one.
//! - A write that fails changes nothing.
//! - Taint is followed only once [`Store::follow_taint`] has been called, which templates do and code does not.

mod copy;
mod ending;
mod fetch;
mod loops;
mod overlay;
mod read;
mod taint;
mod undefined;
mod write;

pub(crate) use ending::{Allowance, Ending, Writes};
pub(crate) use loops::LOOP;
use loops::Loop;
use overlay::Overlay;
pub(crate) use taint::Distrust;
use taint::Taint;

use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::data::directory::Line;
use crate::data::{DictRef, Key, NameFilter, Val, Variables};
use crate::runtime::heap::Heap;
use crate::runtime::lookup::Lookup;
use crate::runtime::options::Terms;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Scope {
    Local,
    Global,
}

/// Local variables that are fetched when they are read.
pub(crate) trait Supply {
    /// Brings the variable of this name onto the heap, if there is one.
    fn fetch(&self, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>>;

    /// Every name that it may have, in order.
    fn names(&self) -> Vec<&str>;

    /// The hash of the one name that it has in place of the host's table.
    fn preferred(&self) -> Option<u64>;

    /// Whether the variable of this name is data, whoever fills it.
    fn is_data(&self, name: Key) -> bool;
}

/// What a run starts from.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub terms: Terms<'a>,
    pub table: &'a Variables,
    pub lookup: Option<&'a dyn Lookup>,
    pub supply: Option<&'a dyn Supply>,
}

/// What a run changes in a store. A thread reuses one, and a session keeps one.
#[derive(Default)]
pub(crate) struct State {
    detours: NameFilter,
    /// Whether any of this has to be cleared. Most runs only read.
    is_used: bool,
    /// Whether a variable may hold what the host could not convert.
    has_unreadables: bool,
    /// Whether a read by a flat name passes over the supply.
    hides_supply: bool,
    /// What the looked-up variables take on the heap, which the meter does not know of, and the most that they have.
    fetched_bytes: usize,
    most_fetched_bytes: usize,
    overlay: Overlay,
    taint: Taint,
    /// The `each` blocks that are open, from the outermost.
    loops: Vec<Loop>,
}

pub(crate) struct Checkpoint(Overlay, Taint);

pub(crate) struct Store<'a> {
    pub inputs: &'a Inputs<'a>,
    /// The entries of the host's table.
    given: DictRef<'a>,
    directory: &'a [Line],
    state: &'a mut State,
}

impl<'a> Store<'a> {
    /// `state` must be clear.
    #[inline(always)]
    pub fn new(inputs: &'a Inputs<'a>, state: &'a mut State) -> Self {
        let mut store =
            Self { inputs, given: inputs.table.table(), directory: inputs.table.directory_for_run(), state };
        store.start();
        store
    }

    #[inline(always)]
    fn start(&mut self) {
        if let Some(hash) = self.inputs.supply.and_then(Supply::preferred) {
            self.state.detours = NameFilter::of(hash);
            self.state.is_used = true;
        }
        if self.inputs.table.document().has_unreadables() {
            self.state.detours = NameFilter::ALL;
            self.state.has_unreadables = true;
            self.state.is_used = true;
        }
    }

    /// Forgets all that the run did.
    #[inline(always)]
    pub fn clear(&mut self) {
        if self.state.is_used {
            self.state.clear_used();
        }
    }

    /// Goes back to the variables that the run started from.
    pub fn restart(&mut self) {
        let most_fetched_bytes = self.unmetered_bytes();
        self.clear();
        self.start();
        (self.state.most_fetched_bytes, self.state.is_used) = (most_fetched_bytes, true);
    }

    /// Notes what has been written so far.
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.state.overlay.clone(), self.state.taint.clone())
    }

    /// Forgets the writes since then. What was supplied stays.
    pub fn roll_back(&mut self, Checkpoint(mut overlay, taint): Checkpoint) {
        overlay.supplied = std::mem::take(&mut self.state.overlay.supplied);
        (self.state.overlay, self.state.taint) = (overlay, taint);
    }

    /// The most memory that the run has held without paying for it.
    #[inline(always)]
    pub fn unmetered_bytes(&self) -> usize {
        self.state.fetched_bytes.max(self.state.most_fetched_bytes)
    }

    /// Gives its buffers back to the allocator.
    pub fn free(&mut self) {
        *self.state = State::default();
    }

    #[cfg(feature = "session")]
    pub fn exchange(&mut self, state: &mut State) {
        std::mem::swap(self.state, state);
    }
}

impl State {
    #[inline(never)]
    fn clear_used(&mut self) {
        self.detours = NameFilter::EMPTY;
        self.overlay.clear();
        self.taint.clear();
        self.loops.clear();
        self.hides_supply = false;
        (self.is_used, self.has_unreadables, self.fetched_bytes, self.most_fetched_bytes) = (false, false, 0, 0);
    }

    /// The names and values of the local variables that were written, for a session to move.
    #[cfg(feature = "session")]
    pub fn written(&mut self) -> &mut crate::data::Dict {
        &mut self.overlay.locals
    }
}
