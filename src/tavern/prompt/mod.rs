//! The prompt that SillyTavern would send, and the reply as it would store and show it.
//!
//! [`build`] takes the stages in turn. They pass on [`segment`]s, which are texts that know where they came from and
//! which of their parts are data. Only the [`runner`] expands macros.

// A module imports only from the groups above it.
mod group;
mod history;
mod origin;
mod tokenizer;

mod settings;
mod tokens;

mod chat;

mod chat_state;
mod facts;
mod segment;

mod carried;

mod explanation;

mod runner;

mod message;

mod card_texts;
mod examples;
mod scripts;

mod budget;
mod inputs;
mod turns;

mod depth;
mod ending;
mod lore;
mod note;
mod reasoning;
mod reply;

mod listing;
mod messages;
mod storing;

mod post_processing;
mod squash;

mod build;

pub use budget::Cut;
pub use chat::Chat;
pub(crate) use chat_state::TurnResult;
pub use group::Group;
pub(crate) use inputs::PromptInputs;
pub(crate) use messages::Messages;
pub use reply::Reply;
pub(crate) use storing::{Storing, StoringOutput};
