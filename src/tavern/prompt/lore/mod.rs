//! Lore (stage 5): which entries become active, and where their content goes.

mod candidate;
mod groups;
mod keys;
mod places;
mod rounds;
mod scan;

pub(super) use places::{Places, formatted};
pub(super) use rounds::choose;
