//! The kinds of turn, and which of them a prompt or a lore entry is for.

use std::fmt;
use std::str::FromStr;

use crate::base::error::{Error, Quoted, Result, error};
use crate::data::Value;

/// What a prompt asks of the model, for [`Chat::turn_type`](crate::Chat::turn_type). It parses from, and displays as,
/// its name in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TurnType {
    /// A new reply.
    #[default]
    Normal,
    /// A reply in place of the last one.
    Regenerate,
    /// Another version of the last reply.
    Swipe,
    /// More of the last message.
    Continue,
    /// A message that the user might send.
    Impersonate,
    /// An answer to the chat's [`quiet_prompt`](crate::Chat::quiet_prompt), which does not join the chat.
    Quiet,
}

const NAMES: [(TurnType, &str); 6] = [
    (TurnType::Normal, "normal"),
    (TurnType::Regenerate, "regenerate"),
    (TurnType::Swipe, "swipe"),
    (TurnType::Continue, "continue"),
    (TurnType::Impersonate, "impersonate"),
    (TurnType::Quiet, "quiet"),
];

impl TurnType {
    pub(crate) fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    pub(crate) fn sends_input(self) -> bool {
        matches!(self, Self::Normal | Self::Continue)
    }

    /// Whether its reply joins the history.
    pub(crate) fn is_stored(self) -> bool {
        !matches!(self, Self::Impersonate | Self::Quiet)
    }

    pub(crate) fn takes_bias(self) -> bool {
        !matches!(self, Self::Continue | Self::Impersonate)
    }
}

impl fmt::Display for TurnType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for TurnType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = NAMES.into_iter().find(|(_, known)| *known == name);
        found.map(|(turn_type, _)| turn_type).ok_or_else(|| {
            let names = NAMES.map(|(_, name)| name).join(", ");
            error!(Request, "there is no type of turn {}; the types are {names}", Quoted(name))
        })
    }
}

/// A bit for each type of turn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Triggers(u8);

impl Triggers {
    /// An empty list stands for every type.
    pub(super) fn of(names: &[Value]) -> Self {
        let mut bits = if names.is_empty() { u8::MAX } else { 0 };
        for name in names {
            if let Some((turn_type, _)) = NAMES.iter().find(|(_, known)| Some(*known) == name.as_str()) {
                bits |= 1 << *turn_type as u8;
            }
        }
        Self(bits)
    }

    pub fn hold(self, turn_type: TurnType) -> bool {
        self.0 >> turn_type as u8 & 1 == 1
    }
}
