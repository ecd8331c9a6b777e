//! The entries of all the books in the order in which they are tried, and what has become of each.

use super::books::BookInUse;
use super::scan::Piece;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::base::platform::HashSet;
use crate::base::sorting;
use crate::tavern::files::{Activation, Card, Entry};
use crate::tavern::prompt::chat::Chat;
use crate::tavern::prompt::origin::{Origin, Owner};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    SwitchedOff,
    NotTriggered,
    FilteredOut,
    TooEarly,
    Cooling,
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
    pub owner: Owner<'p>,
    /// The place of its book among all, and its own in that.
    pub book: usize,
    pub place: usize,
    pub verdict: Verdict,
    /// What timed lore says of it.
    pub is_held: bool,
    pub is_cooling: bool,
    /// The key that matched, as it was typed, and where.
    pub found: Option<(&'p str, Piece)>,
    /// What ruled it out: a secondary key, or the place of the entry that won its group.
    pub secondary_key: Option<&'p str>,
    pub winner: Option<usize>,
}

impl<'p> Candidate<'p> {
    pub fn origin(&self) -> Origin<'p> {
        Origin::Lore(self.owner, self.entry)
    }

    pub fn is_open(&self) -> bool {
        use Verdict::{LostInGroup, NoKeyMatched, SecondaryKeysFailed, WaitsForRecursion};
        matches!(self.verdict, WaitsForRecursion | NoKeyMatched | SecondaryKeysFailed | LostInGroup)
    }

    /// The level of recursion that it waits for, or 0.
    pub fn level(&self) -> u32 {
        if self.is_held { 0 } else { self.entry.level }
    }
}

pub(super) fn in_order<'p>(
    books: &[BookInUse<'p>],
    chat: &Chat,
    message_count: usize,
    meter: &mut Meter,
) -> Result<Vec<Candidate<'p>>> {
    let settings = &chat.settings().lore;
    let count = books.iter().map(|book| book.lorebook.enabled.len()).sum();
    meter.allocate_items::<Candidate>(3 * count)?;
    meter.allocate_items::<&str>(2 * settings.character_tags.len())?;
    let tags: HashSet<&str> = settings.character_tags.iter().map(|tag| &*tag.text).collect();
    let file = settings.character_file.as_ref().map(|file| &*file.text).or(chat.own_card().map(Card::name));
    let mut all = Vec::with_capacity(count);
    for (book, &BookInUse { lorebook, owner, .. }) in books.iter().enumerate() {
        for (place, (entry, &is_on)) in lorebook.book.entries.iter().zip(&lorebook.enabled).enumerate() {
            meter.charge(entry.filter.len())?;
            let verdict = match entry {
                _ if !is_on => Verdict::SwitchedOff,
                _ if !entry.triggers.hold(chat.turn().turn_type) => Verdict::NotTriggered,
                _ if !entry.filter.admits(file.unwrap_or_default(), |tag| tags.contains(tag)) => Verdict::FilteredOut,
                Entry { delay, .. } if (message_count as f64) < *delay => Verdict::TooEarly,
                Entry { activation: Activation::Forbidden, .. } => Verdict::Forbidden,
                Entry { level: 1.., .. } => Verdict::WaitsForRecursion,
                _ => Verdict::NoKeyMatched,
            };
            all.push(Candidate {
                entry,
                owner,
                book,
                place,
                verdict,
                is_held: false,
                is_cooling: false,
                found: None,
                secondary_key: None,
                winner: None,
            });
        }
    }
    sorting::sort_by(&mut all, |a, b| {
        books[a.book].rank.cmp(&books[b.book].rank).then(b.entry.order.total_cmp(&a.entry.order))
    });
    Ok(all)
}
