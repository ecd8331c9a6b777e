//! The lorebooks that apply to a chat.

use std::borrow::Cow;
use std::sync::Arc;

use crate::base::platform::HashSet;
use crate::tavern::files::Lorebook;
use crate::tavern::prompt::chat::{Chat, GlobalBook};
use crate::tavern::prompt::origin::Owner;
use crate::tavern::prompt::settings::Strategy;

pub(super) struct BookInUse<'p> {
    pub lorebook: &'p Lorebook,
    pub owner: Owner<'p>,
    /// What timed lore knows it by.
    pub name: Cow<'p, str>,
    /// All entries of a lower rank are tried first.
    pub rank: u8,
}

pub(super) fn in_use(chat: &Chat) -> Vec<BookInUse<'_>> {
    let settings = chat.settings();
    let (global_rank, card_rank) = match settings.lore.strategy {
        Strategy::Mixed => (2, 2),
        Strategy::CardFirst => (3, 2),
        Strategy::GlobalFirst => (2, 3),
    };
    // A named book counts once, in the first of these places that names it.
    let mut seen = HashSet::<&Arc<str>>::default();
    let mut named = |name: &str, rank| {
        let (name, lorebook) = chat.lorebook_named(name).filter(|(name, _)| seen.insert(name))?;
        Some(BookInUse { lorebook, owner: Owner::Named(name), name: Cow::Borrowed(name), rank })
    };
    let mut books = Vec::new();
    for (place, book) in (0..).zip(chat.global_lorebooks()) {
        books.extend(match book {
            GlobalBook::Named(name) => named(name, global_rank),
            GlobalBook::Own(lorebook) => Some(BookInUse {
                lorebook,
                owner: Owner::Global(place),
                name: place.to_string().into(),
                rank: global_rank,
            }),
        });
    }
    books.extend(named(&settings.lore.chat_book.text, 0));
    books.extend(named(&settings.lore.persona_book.text, 1));
    if let Some(card) = chat.own_card().filter(|_| settings.uses_card_lorebook) {
        if chat.lorebook_named(card.linked_lorebook()).is_some() {
            books.extend(named(card.linked_lorebook(), card_rank));
        } else if let Some(lorebook) = card.lorebook() {
            books.push(BookInUse { lorebook, owner: Owner::Card, name: card.lorebook_name().into(), rank: card_rank });
        }
    }
    books
}
