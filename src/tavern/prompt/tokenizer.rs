//! OpenAI's two tokenizers. Their tables load when a text is first counted.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use foldhash::quality::SeedableRandomState;
use once_cell::race::OnceBox;

use crate::base::error::{Result, fail};
use crate::base::meter::Meter;
use crate::base::platform::{IS_IN_JAVASCRIPT, shared_seed};
use crate::base::tables::TokenTables;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Tokenizer {
    Cl100k,
    O200k,
}

/// Whether both tokenizers end a token before the byte `at`, so that the two sides can be counted apart.
pub(super) fn is_boundary(text: &str, at: usize) -> bool {
    let Some((before, after)) = text.split_at_checked(at) else { return false };
    match (before.chars().next_back(), after.chars().next()) {
        (Some(last), Some(' ')) => !last.is_whitespace(),
        (Some('\n'), Some(next)) => !next.is_whitespace() && next != '/',
        _ => false,
    }
}

impl Tokenizer {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Cl100k, Self::O200k].into_iter().find(|tokenizer| tokenizer.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Cl100k => "cl100k_base",
            Self::O200k => "o200k_base",
        }
    }

    /// It costs the same whether or not the count is remembered.
    pub fn count(self, mut text: &str, meter: &mut Meter) -> Result<usize> {
        let Some(tables) = TokenTables::available() else {
            let counter = if IS_IN_JAVASCRIPT { "tokenCounter" } else { "token_counter" };
            fail!(
                Request,
                "the prompt may not fit its token budget, and the tokenizers' tables are not loaded; \
                {}, give the engine a {counter}, or switch off the setting 'budget'",
                TokenTables::HOW_TO_LOAD
            )
        };
        let mut total = 0;
        while !text.is_empty() {
            let stretch;
            (stretch, text) = text.split_at(first_stretch(text));
            meter.charge(8 + stretch.len())?;
            total += count_stretch(tables, self, stretch, meter)?;
        }
        Ok(total)
    }
}

/// A long text is counted in stretches, so that a change in one place leaves the others known, and the clock is looked at.
/// Only a text with no space or line break in its longest stretch is cut inside a token.
fn first_stretch(text: &str) -> usize {
    const SHORTEST: usize = 2048;
    const LONGEST: usize = 60_000;
    if text.len() <= SHORTEST {
        return text.len();
    }
    let up_to = |end: usize| &text.as_bytes()[SHORTEST..end.min(text.len())];
    let lines = memchr::memchr_iter(b'\n', up_to(4 * SHORTEST)).map(|at| at + 1);
    let words = memchr::memchr2_iter(b' ', b'\n', up_to(LONGEST)).flat_map(|at| [at, at + 1]);
    let boundary = lines.chain(words).map(|at| SHORTEST + at).find(|&at| is_boundary(text, at));
    boundary.unwrap_or_else(|| text.floor_char_boundary(LONGEST))
}

/// The counts of recent stretches, in a megabyte, and without a lock that a fork could inherit held. A stretch's
/// hash chooses a row, and a cell holds the rest of that hash above the count.
struct Remembered {
    rows: Vec<[AtomicU64; 4]>,
    evictions: AtomicUsize,
}

const ROWS: usize = 1 << 15;
const COUNT_BITS: u64 = 0xffff;

fn count_stretch(tables: &TokenTables, tokenizer: Tokenizer, stretch: &str, meter: &mut Meter) -> Result<usize> {
    static REMEMBERED: OnceBox<Remembered> = OnceBox::new();
    let Remembered { rows, evictions } = REMEMBERED.get_or_init(|| {
        let rows = std::iter::repeat_with(Default::default).take(ROWS).collect();
        Box::new(Remembered { rows, evictions: AtomicUsize::new(0) })
    });
    let hash = SeedableRandomState::with_seed(0, shared_seed()).hash_one((tokenizer, stretch));
    let (row, tag) = (&rows[hash as usize % ROWS], hash & !COUNT_BITS);
    for cell in row {
        let held = cell.load(Relaxed);
        if held != 0 && held & !COUNT_BITS == tag {
            return Ok((held & COUNT_BITS) as usize);
        }
    }
    meter.check_time()?;
    meter.off_the_clock(|| (tables.load)(tokenizer.name()))?;
    let count = (tables.count)(tokenizer.name(), stretch)?;
    let free = row.iter().find(|cell| cell.load(Relaxed) == 0);
    free.unwrap_or_else(|| &row[evictions.fetch_add(1, Relaxed) % row.len()]).store(tag | count as u64, Relaxed);
    Ok(count)
}
