//! The prompt that SillyTavern would send: which texts are rendered, and how they become a list of messages.

mod chat;
mod history;
mod layout;
mod messages;
mod render;

pub use chat::Chat;
pub(crate) use layout::Layout;
pub(crate) use messages::Messages;
