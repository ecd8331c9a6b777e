//! The limits that a host sets, and those that are fixed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::base::error::{Error, error};

/// Brackets, blocks and prefix operators in source, and groups in a pattern. It bounds the native stack.
pub(crate) const SOURCE_NESTING: usize = 200;
/// Containers inside one another in a value. It bounds the native stack.
pub(crate) const DATA_NESTING: usize = 100;
/// The size of one integer. It bounds the longest arithmetic step that cannot be interrupted.
pub(crate) const INTEGER_BITS: u64 = 1 << 20;
/// Decimal digits to or from text, as in CPython.
pub(crate) const INTEGER_DIGITS: usize = 4300;
/// Macros printed by macros.
pub(crate) const MACRO_DEPTH: u8 = 64;
/// Diagnostics kept for one request.
pub(crate) const DIAGNOSTICS: usize = 1000;
/// Roles in a request's `verbatim_roles`.
pub(crate) const VERBATIM_ROLES: usize = 100_000;
/// The memory for the structure of one JSON text, apart from its strings. Brackets alone can take 30 times their size.
pub(crate) const JSON_STRUCTURE_BYTES: usize = 384 << 20;
/// The prompts, greetings, lore entries, keys, scripts or chat lines of one file.
pub(crate) const FILE_ITEMS: usize = 200_000;
/// The JSON of a card that is compressed.
pub(crate) const UNPACKED_BYTES: usize = 32 << 20;
/// No size limit goes above this, because offsets into text are 31 bits.
pub(crate) const MOST_BYTES: usize = (1 << 31) - 1;

/// What one request may use. Each limit is checked before the work is done or the memory taken.
///
/// ```
/// use hognose::{Engine, ErrorKind, Limits, Variables};
///
/// let engine = Engine::builder().limits(Limits::new().instructions(1_000)).build();
/// let error = engine.eval("'a' * 10 ** 6", &Variables::new()).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Limit);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Units of work. Work inside one operation is charged by its size. Default: 100,000,000.
    pub instructions: u64,
    /// Memory for values and output, beyond the request itself. Default: 256 MiB. At most 2 GiB.
    pub memory_bytes: usize,
    /// Wall-clock time. Default: 5 s.
    pub timeout: Duration,
    /// The source of one piece of code. Default: 1 MiB. At most 2 GiB.
    pub source_bytes: usize,
    /// One JSON request, or one template. Default: 64 MiB. At most 2 GiB.
    pub request_bytes: usize,
    /// Where each of those was set, in the order of [`Limit`].
    doors: [Door; 5],
}

/// A way in to the engine. The message of a limit says how to raise it there.
///
/// ```
/// use hognose::{Door, Engine, Limits, Variables};
///
/// let engine = Engine::builder().limits(Limits::new().instructions(1_000).set_at(Door::Command)).build();
/// let error = engine.eval("'a' * 10 ** 6", &Variables::new()).unwrap_err();
/// assert!(error.message().ends_with("raise it with --instructions"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Door {
    /// The crate, where a limit is a method of [`Limits`].
    Rust,
    /// The command, where it is a flag.
    Command,
    /// The Python package, where it is a keyword of `Engine`.
    Python,
    /// The JavaScript package, where it is an option of `Engine`.
    JavaScript,
    /// A JSON request, where it is a member of `limits`.
    Request,
}

#[derive(Clone, Copy)]
pub(crate) enum Limit {
    Instructions,
    MemoryBytes,
    Timeout,
    SourceBytes,
    RequestBytes,
}

impl Limits {
    /// The default limits.
    pub const fn new() -> Self {
        Self {
            instructions: 100_000_000,
            memory_bytes: 256 << 20,
            timeout: Duration::from_secs(5),
            source_bytes: 1 << 20,
            request_bytes: 64 << 20,
            doors: [Door::Rust; 5],
        }
    }

    /// Sets the instruction limit.
    #[must_use]
    pub const fn instructions(self, instructions: u64) -> Self {
        Self { instructions, ..self }
    }

    /// Sets the memory limit.
    #[must_use]
    pub const fn memory_bytes(self, memory_bytes: usize) -> Self {
        Self { memory_bytes, ..self }
    }

    /// Sets the time limit.
    #[must_use]
    pub const fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets the limit on one piece of code.
    #[must_use]
    pub const fn source_bytes(self, source_bytes: usize) -> Self {
        Self { source_bytes, ..self }
    }

    /// Sets the limit on one request or template.
    #[must_use]
    pub const fn request_bytes(self, request_bytes: usize) -> Self {
        Self { request_bytes, ..self }
    }

    /// Says where the user of a front end sets these limits, so that their messages name that setting.
    #[must_use]
    pub const fn set_at(self, door: Door) -> Self {
        Self { doors: [door; 5], ..self }
    }

    /// As high as limits go.
    pub(crate) const HIGHEST: Self = Self {
        instructions: u64::MAX,
        memory_bytes: MOST_BYTES,
        timeout: Duration::MAX,
        source_bytes: MOST_BYTES,
        request_bytes: MOST_BYTES,
        doors: [Door::Rust; 5],
    };

    /// For writing out the variables of a run that was cancelled.
    pub(crate) const AFTER_A_CANCEL: Self = Self::new().instructions(4_000_000).memory_bytes(16 << 20);

    pub(crate) fn lowered_to(&self, other: &Self) -> Self {
        fn lower<T: PartialOrd>((own, door): (&mut T, &mut Door), (other, other_door): (T, Door)) {
            if other < *own {
                *own = other;
                *door = other_door;
            }
        }
        let mut low = *self;
        lower((&mut low.instructions, &mut low.doors[0]), (other.instructions, other.doors[0]));
        lower((&mut low.memory_bytes, &mut low.doors[1]), (other.memory_bytes, other.doors[1]));
        lower((&mut low.timeout, &mut low.doors[2]), (other.timeout, other.doors[2]));
        lower((&mut low.source_bytes, &mut low.doors[3]), (other.source_bytes, other.doors[3]));
        lower((&mut low.request_bytes, &mut low.doors[4]), (other.request_bytes, other.doors[4]));
        low
    }

    pub(crate) fn door(&self, limit: Limit) -> Door {
        self.doors[limit as usize]
    }

    /// The end of a limit's message.
    pub(crate) fn how_to_raise(&self, limit: Limit) -> String {
        let name = match limit {
            Limit::Instructions => "instructions",
            Limit::MemoryBytes => "memory_bytes",
            Limit::Timeout => "timeout_ms",
            Limit::SourceBytes => "source_bytes",
            Limit::RequestBytes => "request_bytes",
        };
        match self.door(limit) {
            Door::Rust => format!("raise it with Limits::{}", name.trim_end_matches("_ms")),
            Door::Command => format!("raise it with --{}", name.replace('_', "-")),
            Door::Python => format!("raise it with Engine({name}=...)"),
            Door::JavaScript => {
                let option = name.replace("_bytes", "Bytes").replace("_ms", "Ms");
                format!("raise it with new Engine({{ {option}: ... }})")
            }
            Door::Request => format!("raise it with limits.{name} in the request"),
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::new()
    }
}

/// A handle with which a host ends runs from another thread. Clones share one flag, which stays set.
///
/// A run that was given it ends with a `CancelledError`, and reports the writes that it made, up to 16 MiB of them.
///
/// ```
/// use hognose::{Cancel, Engine, ErrorKind, Options, Variables};
///
/// let (program, cancel) = (Engine::new().compile("1 + 1")?, Cancel::new());
/// let handle = cancel.clone();
/// std::thread::spawn(move || handle.cancel()).join().unwrap();
/// let response = program.run_with(&Variables::new(), &Options::new().cancel_on(&cancel));
/// assert_eq!(response.error().map(|error| error.kind()), Some(ErrorKind::Cancelled));
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Cancel(Arc<(AtomicBool, Option<Box<Condition>>)>);

type Condition = dyn Fn() -> bool + Send + Sync;

impl Cancel {
    /// A handle that has not been used.
    pub fn new() -> Self {
        Self::default()
    }

    /// A handle that also ends a run when `condition` is true. That ends only the one run.
    ///
    /// It is asked on the run's own thread: about every 16,000 instructions, and before and after each call of the
    /// host's code. A short run never asks. So `Cancel::when(|| true)` lets through just the runs that are short and
    /// have no effect outside, which a host can then do in place, and send the rest to another thread.
    pub fn when(condition: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self(Arc::new((AtomicBool::new(false), Some(Box::new(condition)))))
    }

    /// Ends every run that was, or will be, given this handle. It does not wait for them.
    pub fn cancel(&self) {
        self.0.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.0.load(Ordering::Relaxed)
    }

    pub(crate) fn is_due(&self) -> bool {
        self.is_cancelled() || self.0.1.as_ref().is_some_and(|condition| condition())
    }
}

impl std::fmt::Debug for Cancel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Cancel").field(&self.is_cancelled()).finish()
    }
}

#[cold]
pub(crate) fn source_too_deep() -> Error {
    error!(Limit, "the source is nested more than {SOURCE_NESTING} deep, which is a fixed limit")
}

#[cold]
pub(crate) fn data_too_deep() -> Error {
    error!(Limit, "the data is nested more than {DATA_NESTING} deep, which is a fixed limit")
}

#[cold]
pub(crate) fn integer_too_large() -> Error {
    error!(Limit, "the integer would have more than {INTEGER_BITS} bits, which is a fixed limit")
}
