//! The strings for the names that runs look up. Making one and hashing it costs more than the lookup itself.

use std::cell::RefCell;

use pyo3::prelude::*;
use pyo3::types::PyString;

const PAIRS: usize = 256;
/// A longer name is made each time.
const LONGEST: usize = 64;

/// Two names can share a place, so that a template whose names happen to collide does not make them again and again.
type Pair = [Option<(Box<str>, Py<PyString>)>; 2];

thread_local! {
    static RECENT: RefCell<[Pair; PAIRS]> = const { RefCell::new([const { [None, None] }; PAIRS]) };
}

/// Names that differ tend to differ in their length or near an end.
#[inline]
fn place_of(name: &[u8]) -> usize {
    let ends = match (name.first_chunk(), name.last_chunk()) {
        (Some(&first), Some(&last)) => u64::from(u32::from_le_bytes(first)) << 32 | u64::from(u32::from_le_bytes(last)),
        _ => name.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    (ends.wrapping_add(name.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize % PAIRS
}

#[inline]
pub fn string<'py>(py: Python<'py>, name: &str) -> Bound<'py, PyString> {
    let remembered = |recent: &RefCell<[Pair; PAIRS]>| {
        let pair = &mut recent.try_borrow_mut().ok().filter(|_| name.len() <= LONGEST)?[place_of(name.as_bytes())];
        if let Some((_, string)) = pair.iter().flatten().find(|(known, _)| **known == *name) {
            return Some(string.bind(py).clone());
        }
        let string = PyString::new(py, name);
        pair[1] = pair[0].replace((name.into(), string.clone().unbind()));
        Some(string)
    };
    RECENT.try_with(remembered).ok().flatten().unwrap_or_else(|| PyString::new(py, name))
}
