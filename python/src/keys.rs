//! The strings for the names that runs look up. Making one and hashing it costs more than the lookup itself.

use std::cell::RefCell;

use pyo3::prelude::*;
use pyo3::types::PyString;

const SLOTS: usize = 256;
/// A longer name is made each time.
const LONGEST: usize = 64;

type Slot = Option<(Box<str>, Py<PyString>)>;

thread_local! {
    static RECENT: RefCell<[Slot; SLOTS]> = const { RefCell::new([const { None }; SLOTS]) };
}

/// Names that differ tend to differ in their length or near an end. Those that do not only take turns in a slot.
#[inline]
fn slot_of(name: &[u8]) -> usize {
    let ends = match (name.first_chunk(), name.last_chunk()) {
        (Some(&first), Some(&last)) => u64::from(u32::from_le_bytes(first)) << 32 | u64::from(u32::from_le_bytes(last)),
        _ => name.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    (ends.wrapping_add(name.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize % SLOTS
}

#[inline]
pub fn string<'py>(py: Python<'py>, name: &str) -> Bound<'py, PyString> {
    let remembered = |recent: &RefCell<[Slot; SLOTS]>| {
        let slot = &mut recent.try_borrow_mut().ok().filter(|_| name.len() <= LONGEST)?[slot_of(name.as_bytes())];
        if slot.as_ref().is_none_or(|(known, _)| **known != *name) {
            *slot = Some((name.into(), PyString::new(py, name).unbind()));
        }
        slot.as_ref().map(|(_, string)| string.bind(py).clone())
    };
    RECENT.try_with(remembered).ok().flatten().unwrap_or_else(|| PyString::new(py, name))
}
