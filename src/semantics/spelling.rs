//! Which of some names a misspelt one was meant to be.

use super::text::prefix;
use crate::base::error::Result;
use crate::base::meter::Meter;

/// How many characters of a name are compared.
const COMPARED: usize = 40;

/// The first of the names that is the fewest edits from `wanted`, and how many those are.
pub(crate) fn most_similar<'n>(
    wanted: &str,
    names: impl Iterator<Item = &'n str>,
    meter: &mut Meter,
) -> Result<Option<(&'n str, usize)>> {
    let (wanted, mut best) = (prefix(wanted, COMPARED).to_lowercase(), None);
    for name in names.filter(|name| !name.is_empty()) {
        let compared = prefix(name, COMPARED);
        meter.charge(8 + wanted.len() * compared.len() / 8)?;
        let distance = strsim::osa_distance(&wanted, &compared.to_lowercase());
        if best.is_none_or(|(_, least)| distance < least) {
            best = Some((name, distance));
        }
    }
    Ok(best)
}

/// The name that `wanted` is a slip for, if one is near enough to suggest.
pub(crate) fn meant<'n>(
    wanted: &str,
    names: impl Iterator<Item = &'n str>,
    meter: &mut Meter,
) -> Result<Option<&'n str>> {
    let most = (wanted.chars().take(12).count() / 4).max(1);
    let of_like_length = names.filter(|name| name.len().abs_diff(wanted.len()) <= 4 * most && *name != wanted);
    let found = if wanted.len() > 2 { most_similar(wanted, of_like_length, meter)? } else { None };
    Ok(found.filter(|&(_, distance)| distance <= most).map(|(name, _)| name))
}
