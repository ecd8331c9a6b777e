//! The prompt that SillyTavern would send.
//!
//! [`build`] takes the stages in turn. They pass on [`segment`]s, which are texts that know where they came from and
//! which of their parts are data. Only the [`runner`] expands macros.

// A module imports only from the groups above it.
mod history;
mod settings;

mod chat;

mod facts;
mod origin;

mod explanation;
mod segment;

mod runner;

mod message;

mod card_texts;
mod examples;
mod scripts;

mod budget;
mod turns;

mod depth;
mod lore;
mod note;

mod listing;
mod messages;

mod squash;

mod build;

pub(crate) use build::PromptInputs;
pub use chat::Chat;
pub(crate) use messages::Messages;
