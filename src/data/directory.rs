//! A directory of the paths in a table that is run against again and again.
//!
//! Finding a path in a document takes a probe and a comparison of texts for each step. The directory has each short path
//! spelt out beside its value, so that it takes one comparison of a fixed size. It holds nothing that a run worked out, and
//! a path that it lacks is only slower to find.

use std::collections::VecDeque;

use super::key::is_plain_name;
use super::{Document, Id, Val};
use crate::base::earned::Earned;

/// By this many runs, a directory would have saved about what making it costs.
const WORTH_RUNS: u32 = 200;
const MOST_PATHS: usize = 512;
/// Only so many of a nested container's members are listed, so that a large one does not crowd out the rest.
const MOST_KEYS: usize = 32;
const MOST_ITEMS: usize = 4;

const ADDRESS_BYTES: usize = 48;

/// A path's text, padded with zeros. Its last byte has its length, and whether it is more than one name.
#[derive(Clone, Copy)]
pub(crate) struct Address([u8; ADDRESS_BYTES]);

impl Address {
    /// That of a path which no directory has.
    pub const NONE: Self = Self([u8::MAX; ADDRESS_BYTES]);
    pub const FREE: Self = Self([0; ADDRESS_BYTES]);

    /// Fills a free one. That is done in place, because the processor is slow to copy bytes that were just written in pieces.
    #[inline]
    pub fn fill(&mut self, text: &[u8], has_steps: bool) {
        if text.len() >= ADDRESS_BYTES {
            *self = Self::NONE;
            return;
        }
        self.0[..text.len()].copy_from_slice(text);
        self.0[ADDRESS_BYTES - 1] = (1 + text.len() as u8) << 1 | u8::from(has_steps);
    }

    /// Two parts are short enough to be compared without a call.
    #[inline(always)]
    fn is(&self, other: &Self) -> bool {
        self.0[..32] == other.0[..32] && self.0[32..] == other.0[32..]
    }
}

/// The hash of a path that is one step longer. `step` is the hash of a key, or an index.
#[inline]
pub(crate) fn hash_with_step(hash: u64, step: u64) -> u64 {
    (hash.rotate_left(23) ^ step).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Where the search for a path with this hash starts.
#[inline]
pub(crate) fn first_line(hash: u64) -> u32 {
    (hash >> 32) as u32
}

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Line {
    address: Address,
    value: Val,
}

/// What is at an address. `lines` are none, or else a power of two of which some are free.
#[inline(always)]
pub(crate) fn find(lines: &[Line], first_line: u32, address: &Address) -> Option<Val> {
    let mut at = first_line as usize;
    loop {
        let line = lines.get(at & lines.len().wrapping_sub(1))?;
        if line.address.is(address) {
            return Some(line.value);
        } else if let Val::Absent = line.value {
            return None;
        }
        at += 1;
    }
}

/// A document's directory, which is of the first of its tables to be run against often enough.
#[derive(Default)]
pub(super) struct Directory(Earned<(Id, Box<[Line]>)>);

impl Directory {
    /// Counts a run against `table`, and gives the lines that it can use.
    #[inline(always)]
    pub fn lines_for_run(&self, document: &Document, table: Id) -> &[Line] {
        match self.0.after(WORTH_RUNS, || (table, lines_of(document, table))) {
            Some((of, lines)) if *of == table => lines,
            _ => &[],
        }
    }
}

fn lines_of(document: &Document, table: Id) -> Box<[Line]> {
    let paths = paths_in(document, table);
    let mut lines = vec![Line { address: Address::FREE, value: Val::Absent }; (3 * paths.len()).next_power_of_two()];
    let mask = lines.len() - 1;
    for (hash, line) in paths {
        let mut at = first_line(hash) as usize;
        while lines[at & mask].value != Val::Absent {
            at += 1;
        }
        lines[at & mask] = line;
    }
    lines.into()
}

/// The shallowest paths, each with its hash.
fn paths_in(document: &Document, table: Id) -> Vec<(u64, Line)> {
    let is_listed = |key: &str| key.len() < ADDRESS_BYTES && is_plain_name(key);
    let mut waiting = VecDeque::new();
    for entry in document.dict(table).entries.iter().take(MOST_PATHS) {
        let name = document.key(entry.key);
        if is_listed(name) {
            waiting.push_back((name.to_owned(), false, entry.hash, entry.value));
        }
    }
    let mut paths = Vec::new();
    while let Some((text, has_steps, hash, value)) = waiting.pop_front() {
        let mut address = Address::FREE;
        address.fill(text.as_bytes(), has_steps);
        paths.push((hash, Line { address, value }));
        let mut add = |text: String, step, value| {
            if text.len() < ADDRESS_BYTES && paths.len() + waiting.len() < MOST_PATHS {
                waiting.push_back((text, true, hash_with_step(hash, step), value));
            }
        };
        match value {
            Val::Dict(id) => {
                for entry in document.dict(id).entries.iter().take(MOST_KEYS) {
                    let key = document.key(entry.key);
                    if is_listed(key) {
                        add(format!("{text}.{key}"), entry.hash, entry.value);
                    }
                }
            }
            Val::List(id) | Val::Tuple(id) => {
                for (index, &item) in (0..).zip(document.list(id).iter().take(MOST_ITEMS)) {
                    add(format!("{text}[{index}]"), index, item);
                }
            }
            _ => {}
        }
    }
    paths
}
