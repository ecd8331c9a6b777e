//! The state of one request, and Python's operations on the values in it.

pub(crate) mod builtins;
pub(crate) mod heap;
pub(crate) mod lookup;
pub(crate) mod options;
pub(crate) mod store;
pub(crate) mod vocabulary;

mod arithmetic;
mod compare;
#[cfg(feature = "session")]
mod kept;
mod patterns;
mod percent;
mod sequence;
mod show;
mod steps;
mod variables;
mod views;

use std::cell::Cell;

pub(crate) use arithmetic::of_plain_numbers;
pub(crate) use compare::order_of_plain_numbers;
#[cfg(feature = "session")]
pub(crate) use kept::{Kept, NAME_BYTES};
pub(crate) use patterns::{PatternCache, Search};
use rand::rngs::{ThreadRng, Xoshiro256PlusPlus};
use rand::{RngExt, SeedableRng};

use self::patterns::Patterns;
use crate::base::error::Result;
use crate::base::meter::{Meter, Writer};
use crate::base::platform::process_id;
use crate::data::path::Paths;
use crate::data::{Text, Val};
use crate::runtime::heap::{Arena, Heap, KEPT_BYTES, Lent, Match};
use crate::runtime::options::{Policy, Terms};
use crate::runtime::store::{Inputs, Store};
use crate::semantics::time::Now;

/// A buffer that is reused within a run, while the meter has forgotten it, is at most this large.
const REUSED_BYTES: usize = 256 << 10;

/// The buffers that a run works in. Each thread keeps one set, so that most warm runs allocate only their result.
#[derive(Default)]
struct Scratch {
    arena: Arena,
    store: store::State,
    state: State,
}

thread_local! {
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

#[derive(Default)]
struct State {
    /// Whether the randomness or the clock needs clearing.
    is_used: bool,
    /// Room for a path that is only known at run time.
    computed_path: Paths,
    /// Where text is built before it moves to the heap, whose text it may be made from.
    buffer: String,
    patterns: Option<Box<Patterns>>,
    random: Option<Xoshiro256PlusPlus>,
    /// What stands for the seed of a run that was given none.
    seed: Option<u64>,
    now: Option<Now>,
    /// The path that last read as the policy's token, and where on the heap that token starts.
    undefined_path: String,
    undefined_at: Option<usize>,
}

pub(crate) struct Runtime<'a> {
    pub heap: Heap<'a>,
    pub meter: Meter<'a>,
    pub store: Store<'a>,
    /// Whether SmartTavern's contract holds, under which an undefined variable is a marker unless a policy is given.
    pub marks_undefined: bool,
    /// Which row of a table the run is for. Rows that share a seed roll different dice.
    pub row_number: u64,
    state: &'a mut State,
    pattern_cache: &'a PatternCache,
}

impl<'a> Runtime<'a> {
    /// Gives `work` a fresh runtime. If that panics, the thread's buffers are dropped with whatever they hold.
    #[inline(always)]
    pub fn scoped<T>(
        inputs: &Inputs,
        lent: Lent,
        pattern_cache: &PatternCache,
        work: impl FnOnce(&mut Runtime) -> T,
    ) -> T {
        let mut scratch = Scratch::take();
        let Scratch { arena, store, state } = &mut *scratch;
        let lowered_limits;
        let limits = match inputs.terms.own_limits() {
            Some(own) => {
                lowered_limits = inputs.terms.host_limits().lowered_to(own);
                &lowered_limits
            }
            None => inputs.terms.host_limits(),
        };
        let mut runtime = Runtime {
            heap: Heap::new(inputs.table.document(), arena),
            meter: Meter::cancellable(limits, inputs.terms.cancel()),
            store: Store::new(inputs, store),
            marks_undefined: false,
            row_number: 0,
            state,
            pattern_cache,
        };
        runtime.heap.lent = lent;
        let made = work(&mut runtime);
        runtime.clear();
        scratch.give_back();
        made
    }

    /// Forgets all that the run did.
    #[inline(always)]
    fn clear(&mut self) {
        let held_bytes = self.meter.memory_used() + self.store.unmetered_bytes();
        self.heap.clear();
        self.store.clear();
        if self.state.is_used {
            self.state.clear();
        }
        if held_bytes > KEPT_BYTES {
            self.free();
        }
    }

    /// Starts afresh on this row or a later one. Each has `width` fields. The run must have no table of its own.
    #[cfg(feature = "arrow")]
    #[inline(always)]
    pub fn move_to_row(&mut self, row_number: u64, width: usize) {
        self.clear();
        self.meter.restart();
        self.heap.lent.fields = &self.heap.lent.fields[(row_number - self.row_number) as usize * width..];
        self.row_number = row_number;
    }

    /// The seed of this row, if the run was given one. The first row has that seed itself.
    fn seed(&self) -> Option<u64> {
        const ROW_STEP: u64 = 0xd1b5_4a32_d192_ed03;
        self.terms().seed().map(|seed| seed ^ self.row_number.wrapping_mul(ROW_STEP))
    }

    #[inline(always)]
    pub fn terms(&self) -> Terms<'a> {
        self.store.inputs.terms
    }

    pub fn policy(&self) -> &'a Policy {
        self.terms().policy(self.marks_undefined)
    }

    #[cold]
    fn free(&mut self) {
        self.heap.free();
        self.store.free();
    }

    /// Goes back to the variables that the run started from, and frees `bytes`, which is what its values took.
    pub fn restart(&mut self, bytes: usize) {
        if bytes > REUSED_BYTES {
            self.free();
        }
        self.heap.clear();
        self.store.restart();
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
        let seed = self.seed();
        self.state.random.get_or_insert_with(|| match seed {
            Some(seed) => Xoshiro256PlusPlus::seed_from_u64(seed),
            None => Xoshiro256PlusPlus::from_rng(&mut fresh_randomness()),
        })
    }

    /// Randomness that depends on the run's seed and on `salt`, and not on what has been drawn before.
    pub fn stable_random(&mut self, salt: u64) -> Xoshiro256PlusPlus {
        self.state.is_used = true;
        let seed = self.seed().unwrap_or_else(|| *self.state.seed.get_or_insert_with(|| fresh_randomness().random()));
        Xoshiro256PlusPlus::seed_from_u64(Xoshiro256PlusPlus::seed_from_u64(seed).random::<u64>() ^ salt)
    }

    pub fn now(&mut self) -> Result<Now> {
        let now = self.state.now.map_or_else(|| self.terms().clock().read(), Ok)?;
        self.state.is_used = true;
        Ok(*self.state.now.insert(now))
    }
}

/// The thread's generator. A fork of the host starts with a copy of that, and would roll what its siblings roll.
fn fresh_randomness() -> ThreadRng {
    thread_local! {
        static SEEDED_IN: Cell<Option<u32>> = const { Cell::new(None) };
    }
    let (mut generator, process) = (rand::rng(), process_id());
    if SEEDED_IN.replace(Some(process)) != Some(process) {
        // It fails only where the system has no randomness, and then the generator could not have been made.
        let _ = generator.reseed();
    }
    generator
}

impl State {
    #[inline(never)]
    fn clear(&mut self) {
        (self.random, self.seed, self.now, self.is_used) = (None, None, None, false);
        self.undefined_at = None;
    }
}

impl Scratch {
    /// The thread's buffers. A run that a host's macro starts meanwhile gets new ones.
    #[inline(always)]
    fn take() -> Box<Self> {
        #[cold]
        fn new() -> Box<Scratch> {
            Box::default()
        }
        if let Ok(Some(kept)) = SCRATCH.try_with(Cell::take) { kept } else { new() }
    }

    #[inline(always)]
    fn give_back(self: Box<Self>) {
        #[cold]
        fn free(inner: Box<Scratch>) {
            drop(inner);
        }
        // This fails only while the thread is ending.
        if let Ok(Some(inner)) = SCRATCH.try_with(|kept| kept.replace(Some(self))) {
            free(inner);
        }
    }
}
