//! Switching the prompts of a preset, the entries of a lorebook, and regex scripts.

use crate::base::error::{Quoted, Result, fail};

/// Switches the item that has `wanted` for its identifier, or else all that have it for their name. `items` are the
/// identifier and the name of each, and `missing` starts the message if there is none.
pub(super) fn switch<'i>(
    items: impl Iterator<Item = (&'i str, &'i str)> + Clone,
    enabled: &mut [bool],
    (wanted, on): (&str, bool),
    missing: &str,
) -> Result<()> {
    let (by_identifier, mut found) = (items.clone().any(|(identifier, _)| identifier == wanted), false);
    for ((identifier, name), enabled) in items.clone().zip(enabled) {
        let is_meant = if by_identifier { identifier == wanted } else { name.trim() == wanted.trim() };
        if is_meant {
            (*enabled, found) = (on, true);
        }
    }
    if found {
        return Ok(());
    }
    let lower = wanted.to_lowercase();
    match items.map(|(_, name)| name).find(|name| name.to_lowercase().contains(&lower)) {
        Some(near) => fail!(Request, "{missing} {}; did you mean {}?", Quoted(wanted), Quoted(near)),
        None => fail!(Request, "{missing} with the name or identifier {}", Quoted(wanted)),
    }
}
