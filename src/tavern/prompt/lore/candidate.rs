//! The entries of all the books in the order in which they are tried, and what has become of each.

use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::tavern::files::{Activation, Entry, Lorebook};
use crate::tavern::prompt::origin::{Origin, Owner};
use crate::tavern::prompt::settings::Strategy;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    SwitchedOff,
    NotTriggered,
    TooEarly,
    Forbidden,
    FailedRoll,
    OverBudget,
    GroupTaken,
    Active {
        round: usize,
    },
    /// An entry with one of these may be tried again.
    WaitsForRecursion,
    NoKeyMatched,
    SecondaryKeysFailed,
    LostInGroup,
}

pub(super) struct Candidate<'p> {
    pub entry: &'p Entry,
    pub owner: Owner,
    /// The place of its book among all, and its own in that.
    pub book: usize,
    pub place: usize,
    pub verdict: Verdict,
    /// The key that matched, as it was typed.
    pub key: Option<&'p str>,
}

impl<'p> Candidate<'p> {
    pub fn origin(&self) -> Origin<'p> {
        Origin::Lore(self.owner, self.entry)
    }

    pub fn is_open(&self) -> bool {
        use Verdict::{LostInGroup, NoKeyMatched, SecondaryKeysFailed, WaitsForRecursion};
        matches!(self.verdict, WaitsForRecursion | NoKeyMatched | SecondaryKeysFailed | LostInGroup)
    }

    pub fn reason(&self) -> &'static str {
        match self.verdict {
            Verdict::SwitchedOff => "it is switched off",
            Verdict::NotTriggered => "its triggers leave out 'normal'",
            Verdict::TooEarly => "the history has fewer messages than its delay",
            Verdict::Forbidden => "it has @@dont_activate",
            Verdict::FailedRoll => "it failed the roll for its probability",
            Verdict::OverBudget => "the lore budget is used up",
            Verdict::GroupTaken | Verdict::LostInGroup => "another entry of its group won",
            Verdict::WaitsForRecursion => "it is delayed until a round of recursion that never came",
            Verdict::NoKeyMatched if self.entry.keys.is_empty() => "it has no keys, and is not constant",
            Verdict::NoKeyMatched => "none of its keys matched",
            Verdict::SecondaryKeysFailed => "its secondary keys ruled it out",
            Verdict::Active { .. } => match self.entry.activation {
                Activation::Forced => "it has @@activate",
                Activation::Constant => "it is constant",
                _ => "a key matched",
            },
        }
    }
}

pub(super) fn in_order<'p>(
    books: &[(Owner, &'p Lorebook)],
    strategy: Strategy,
    message_count: usize,
    meter: &mut Meter,
) -> Result<Vec<Candidate<'p>>> {
    let count = books.iter().map(|(_, lorebook)| lorebook.enabled.len()).sum();
    meter.allocate_items::<Candidate>(3 * count)?;
    let mut all = Vec::with_capacity(count);
    for (book, &(owner, lorebook)) in books.iter().enumerate() {
        for (place, (entry, &is_on)) in lorebook.book.entries.iter().zip(&lorebook.enabled).enumerate() {
            let verdict = match entry {
                _ if !is_on => Verdict::SwitchedOff,
                Entry { is_triggered: false, .. } => Verdict::NotTriggered,
                Entry { delay, .. } if (message_count as f64) < *delay => Verdict::TooEarly,
                Entry { activation: Activation::Forbidden, .. } => Verdict::Forbidden,
                Entry { level: 1.., .. } => Verdict::WaitsForRecursion,
                _ => Verdict::NoKeyMatched,
            };
            all.push(Candidate { entry, owner, book, place, verdict, key: None });
        }
    }
    let is_late = |candidate: &Candidate| match strategy {
        Strategy::Mixed => false,
        Strategy::CardFirst => candidate.owner != Owner::Card,
        Strategy::GlobalFirst => candidate.owner == Owner::Card,
    };
    all.sort_by(|a, b| is_late(a).cmp(&is_late(b)).then(b.entry.order.total_cmp(&a.entry.order)));
    Ok(all)
}
