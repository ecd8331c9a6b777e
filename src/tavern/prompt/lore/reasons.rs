//! For an explanation: why each entry is active, or is not.

use super::candidate::{Candidate, Verdict};
use super::keys::{Keys, Manner, Reading};
use super::scan::{Piece, Reach};
use crate::base::error::Result;
use crate::tavern::files::{Activation, Logic};
use crate::tavern::prompt::explanation::LoreNote;
use crate::tavern::prompt::runner::Runner;

/// The rounds are over, and the scan has every message.
pub(super) fn note_all<'p>(
    all: &[Candidate<'p>],
    keys: &mut Keys<'p>,
    runner: &mut Runner<'_, '_, '_, 'p>,
) -> Result<()> {
    keys.sees_content = true;
    for candidate in all {
        let (mut reason, mut found) = (reason_of(candidate), candidate.found);
        if candidate.verdict == Verdict::NoKeyMatched
            && let Some((why, key, piece)) = near_miss(candidate, keys, runner)?
        {
            (reason, found) = (why, Some((key, piece)));
        }
        let has_lost = matches!(candidate.verdict, Verdict::GroupTaken | Verdict::LostInGroup);
        let note = LoreNote {
            entry: candidate.origin(),
            round: if let Verdict::Active { round } = candidate.verdict { Some(round) } else { None },
            key: found.map(|(key, _)| key),
            reason,
            found_in: found.and_then(|(_, piece)| keys.scan.origin_of(piece)),
            secondary_key: candidate.secondary_key,
            winner: candidate.winner.filter(|_| has_lost).map(|winner| all[winner].origin()),
        };
        if let Some(explanation) = &mut runner.explanation {
            explanation.note_lore(note, &mut runner.context.runtime.meter)?;
        }
    }
    Ok(())
}

fn reason_of(candidate: &Candidate) -> &'static str {
    let entry = candidate.entry;
    match candidate.verdict {
        Verdict::SwitchedOff => "it is switched off",
        Verdict::NotTriggered => "its triggers leave out this type of turn",
        Verdict::FilteredOut => "its characterFilter leaves out this character",
        Verdict::TooEarly => "the history has fewer messages than its delay",
        Verdict::Cooling => "its cooldown is not over",
        Verdict::Forbidden => "it has @@dont_activate",
        Verdict::FailedRoll => "it failed the roll for its probability",
        Verdict::OverBudget => "the lore budget is used up",
        Verdict::LostInGroup if candidate.winner.is_none() => "it is in a group, and its cooldown is not over",
        Verdict::GroupTaken | Verdict::LostInGroup => "another entry of its group won",
        Verdict::WaitsForRecursion => "it is delayed until a round of recursion that never came",
        Verdict::NoKeyMatched if entry.keys.is_empty() => "it has no keys, and is not constant",
        Verdict::NoKeyMatched => "none of its keys matched",
        Verdict::SecondaryKeysFailed => match entry.logic {
            Logic::Any => "it needs one of its secondary keys too, and none matched",
            Logic::NotAll => "all of its secondary keys matched, which rules it out",
            Logic::None => "a secondary key matched, which rules it out",
            Logic::All => "it needs all of its secondary keys too, and one did not match",
        },
        Verdict::Active { .. } => match entry.activation {
            Activation::Forced => "it has @@activate",
            Activation::Constant => "it is constant",
            _ if candidate.is_held => "it is sticky, and was active in an earlier turn",
            _ => "a key matched",
        },
    }
}

/// The least change that would let a key match, with that key and where it is. A key with macros is not run again.
fn near_miss<'p>(
    candidate: &Candidate<'p>,
    keys: &mut Keys<'p>,
    runner: &mut Runner<'_, '_, '_, 'p>,
) -> Result<Option<(&'static str, &'p str, Piece)>> {
    let own = keys.manner_of(candidate.entry);
    let too_late = match candidate.entry.excludes_recursion {
        true => "a key is only in other lore, and it has excludeRecursion",
        false => "a key is only in other lore, and the rounds ended before it was tried again",
    };
    for (reason, manner) in [
        (too_late, own),
        ("a key is there only in another case", Manner { is_case_sensitive: false, ..own }),
        ("a key is there only inside a longer word", Manner { wants_whole_words: false, ..own }),
        ("a key is only beyond the scan depth", Manner { reach: Reach { depth: usize::MAX, ..own.reach }, ..own }),
    ] {
        // A pattern without hints would have to go through the whole chat.
        for key in candidate.entry.keys.iter().filter(|key| key.word.is_some() || !key.hints.is_empty()) {
            if let Some(piece) = keys.find(key, candidate, (manner, Reading::AsTyped), runner)? {
                return Ok(Some((reason, &key.typed.text, piece)));
            }
        }
    }
    Ok(None)
}
