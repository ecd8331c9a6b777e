//! What the kinds of file have in common: texts that may hold macros, and roles.

use std::sync::Arc;

use crate::runtime::options::Dialect;
use crate::semantics::javascript::is_space;
use crate::template::may_hold_macros;

/// A text as its author typed it. Most have no macros, and a prompt then neither reads nor copies them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Typed {
    pub text: Arc<str>,
    /// In SillyTavern's dialect.
    pub may_hold_macros: bool,
}

impl Typed {
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), may_hold_macros: may_hold_macros(text, Dialect::SillyTavern) }
    }

    /// The text stripped and without CRs, as a card's texts are.
    pub fn tidied(&self) -> Self {
        match self.text.trim_matches(is_space) {
            text if text.contains('\r') => Self::new(&text.replace('\r', "")),
            text if text.len() < self.text.len() => Self::new(text),
            _ => self.clone(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }
}

/// At one depth, messages come in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Assistant,
    User,
    #[default]
    System,
    /// Such as `tool`. Only a message of the history has it.
    Other,
}

impl Role {
    pub fn named(name: &str) -> Self {
        match name {
            "assistant" => Self::Assistant,
            "user" => Self::User,
            "system" => Self::System,
            _ => Self::Other,
        }
    }

    /// The role that lore and the author's note give as a number.
    pub fn numbered(number: Option<f64>) -> Self {
        match number {
            Some(1.0) => Self::User,
            Some(2.0) => Self::Assistant,
            _ => Self::System,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Assistant => "assistant",
            Self::User => "user",
            Self::System | Self::Other => "system",
        }
    }
}
