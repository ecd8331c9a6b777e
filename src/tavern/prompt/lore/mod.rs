//! Lore (stage 5): which entries become active, and where their content goes.

// A module imports only from the groups above it.
mod agenda;
mod allowance;
mod books;
mod places;
mod scan;

mod candidate;

mod keys;
mod timed;

mod groups;
mod reasons;

mod rounds;

pub(super) use places::{Places, formatted};
pub(super) use rounds::{Chosen, Scanned, choose};
