//! The state of one request, and Python's operations on the values in it.

mod arithmetic;
mod compare;
mod copy;
mod export;
mod import;
#[cfg(feature = "session")]
mod kept;
mod patterns;
mod percent;
mod scopes;
mod sequence;
mod show;
mod store;
mod taint;
mod views;
mod write;

use std::cell::Cell;

pub(crate) use export::{Allowance, Ending};
#[cfg(feature = "session")]
pub(crate) use kept::{Kept, NAME_BYTES};
pub(crate) use patterns::{PatternCache, Search};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
pub(crate) use scopes::Scope;
pub(crate) use show::as_moment;

use self::patterns::Patterns;
use self::store::Store;
use crate::data::{DictRef, Text, Val, Variables};
use crate::error::Result;
use crate::heap::{Arena, Heap, Match};
use crate::meter::{Meter, Writer};
use crate::options::Settings;
use crate::semantics::time::Now;

/// A run that used more memory than this gives its buffers back to the allocator. The largest real presets stay under it.
const KEPT_BYTES: usize = 4 << 20;
/// The same, for the buffers that are reused within a run, while the meter has forgotten them.
const REUSED_BYTES: usize = 256 << 10;

/// The buffers that a run works in. Each thread keeps one set, so that a warm run allocates only its result.
#[derive(Default)]
struct Scratch {
    arena: Arena,
    state: State,
    stack: Vec<Val>,
}

thread_local! {
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

#[derive(Default)]
struct State {
    /// Whether the store, the randomness or the clock needs clearing. Most runs only read.
    is_used: bool,
    store: Store,
    /// Where text is built before it moves to the heap, whose text it may be made from.
    buffer: String,
    patterns: Option<Box<Patterns>>,
    random: Option<Xoshiro256PlusPlus>,
    /// What stands for the seed of a run that was given none.
    seed: Option<u64>,
    now: Option<Now>,
}

pub(crate) struct Runtime<'a> {
    pub heap: Heap<'a>,
    pub meter: Meter<'a>,
    pub settings: &'a Settings,
    /// The table that the run started from.
    variables: &'a Variables,
    table: DictRef<'a>,
    state: &'a mut State,
    pattern_cache: &'a PatternCache,
}

impl<'a> Runtime<'a> {
    /// Gives `work` a fresh runtime, and a stack for the VM.
    #[inline(always)]
    pub fn scoped<T>(
        settings: &Settings,
        pattern_cache: &PatternCache,
        variables: &Variables,
        work: impl FnOnce(&mut Runtime, &mut Vec<Val>) -> T,
    ) -> T {
        // Cleaning up by dropping lets `work` write its result straight to the caller.
        let mut lease = Lease(SCRATCH.try_with(Cell::take).ok().flatten());
        let Scratch { arena, state, stack } = &mut **lease.0.get_or_insert_with(Scratch::boxed);
        let (heap, meter) =
            (Heap::new(variables.document(), arena), Meter::cancellable(&settings.limits, &settings.cancel));
        work(&mut Runtime { heap, meter, settings, variables, table: variables.table(), state, pattern_cache }, stack)
    }

    #[cold]
    fn free(&mut self) {
        self.heap.free();
        self.state.store = Store::default();
    }

    /// Goes back to the variables that the run started from, and frees `bytes`, which is what its values took.
    pub fn restart(&mut self, bytes: usize) {
        self.heap.clear();
        self.state.store.clear();
        if bytes > REUSED_BYTES {
            self.free();
        }
        self.meter.release(bytes);
    }

    /// Builds a string on the heap.
    #[inline]
    pub fn build_text(&mut self, build: impl FnOnce(&Heap, &mut Writer) -> Result<()>) -> Result<Text> {
        let mut buffer = std::mem::take(&mut self.state.buffer);
        let built = build(&self.heap, &mut Writer::new(&mut buffer, &mut self.meter));
        let outcome = built.and_then(|()| self.heap.add_text(&buffer, &mut self.meter));
        self.meter.release(buffer.len());
        if buffer.capacity() <= REUSED_BYTES {
            buffer.clear();
            self.state.buffer = buffer;
        }
        outcome
    }

    /// Builds a string that is made from nothing on the heap, and so can be written there directly.
    #[inline]
    pub fn write_text(&mut self, build: impl FnOnce(&mut Writer) -> Result<()>) -> Result<Val> {
        let start = self.heap.text_end();
        build(&mut self.heap.writer(&mut self.meter)).map(|()| Val::Str(self.heap.text_since(start)))
    }

    #[inline(always)]
    pub fn new_text(&mut self, text: &str) -> Result<Val> {
        self.heap.add_text(text, &mut self.meter).map(Val::Str)
    }

    pub fn random(&mut self) -> &mut Xoshiro256PlusPlus {
        self.state.is_used = true;
        self.state.random.get_or_insert_with(|| match self.settings.seed {
            Some(seed) => Xoshiro256PlusPlus::seed_from_u64(seed),
            None => Xoshiro256PlusPlus::from_rng(&mut rand::rng()),
        })
    }

    /// Randomness that depends on the run's seed and on `salt`, and not on what has been drawn before.
    pub fn stable_random(&mut self, salt: u64) -> Xoshiro256PlusPlus {
        self.state.is_used = true;
        let seed = self.settings.seed.unwrap_or_else(|| *self.state.seed.get_or_insert_with(|| rand::rng().random()));
        Xoshiro256PlusPlus::seed_from_u64(Xoshiro256PlusPlus::seed_from_u64(seed).random::<u64>() ^ salt)
    }

    pub fn now(&mut self) -> Result<Now> {
        let now = self.state.now.map_or_else(|| self.settings.clock.read(), Ok)?;
        self.state.is_used = true;
        Ok(*self.state.now.insert(now))
    }
}

impl Drop for Runtime<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.heap.clear();
        if self.state.is_used {
            self.state.clear();
        }
        if self.meter.memory_used() > KEPT_BYTES {
            self.free();
        }
    }
}

/// The thread's buffers while a run has them. A run that a host's macro starts meanwhile gets new ones.
struct Lease(Option<Box<Scratch>>);

impl Drop for Lease {
    #[inline(always)]
    fn drop(&mut self) {
        // This fails only while the thread is ending.
        let _ = SCRATCH.try_with(|kept| kept.set(self.0.take()));
    }
}

impl State {
    #[inline(never)]
    fn clear(&mut self) {
        self.store.clear();
        (self.random, self.seed, self.now, self.is_used) = (None, None, None, false);
    }
}

impl Scratch {
    #[cold]
    fn boxed() -> Box<Self> {
        Box::default()
    }
}
