//! One prompt of a preset.

use super::fields::{self, flag, number};
use super::turn_type::Triggers;
use super::typed::{Role, Typed};
use crate::base::error::Result;
use crate::data::Value;

/// The prompts that SillyTavern always has, and that an exported list leaves out. They are always sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BuiltIn {
    Main,
    Jailbreak,
    /// One that is only its own text.
    Plain,
    LoreBefore,
    LoreAfter,
    Description,
    Personality,
    Scenario,
    Persona,
    Examples,
    History,
}

impl BuiltIn {
    pub(super) fn named(identifier: &str) -> Option<Self> {
        Some(match identifier {
            "main" => Self::Main,
            "jailbreak" => Self::Jailbreak,
            "nsfw" | "enhanceDefinitions" => Self::Plain,
            "worldInfoBefore" => Self::LoreBefore,
            "worldInfoAfter" => Self::LoreAfter,
            "charDescription" => Self::Description,
            "charPersonality" => Self::Personality,
            "scenario" => Self::Scenario,
            "personaDescription" => Self::Persona,
            "dialogueExamples" => Self::Examples,
            "chatHistory" => Self::History,
            _ => return None,
        })
    }

    /// Whether it stands for a text from elsewhere, so that its own is never sent.
    pub fn is_marker(self) -> bool {
        !matches!(self, Self::Main | Self::Jailbreak | Self::Plain)
    }
}

/// How many messages from the end of the history something goes, and its order there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Depth {
    pub messages: usize,
    pub order: i64,
}

impl Depth {
    pub const USUAL_ORDER: i64 = 100;
}

#[derive(Debug)]
pub(crate) struct Prompt {
    pub identifier: String,
    /// Failing a name, its identifier.
    pub name: String,
    pub content: Typed,
    pub role: Role,
    pub built_in: Option<BuiltIn>,
    pub depth: Option<Depth>,
    pub triggers: Triggers,
    pub forbids_overrides: bool,
    /// Why it is not sent although it runs.
    pub withheld: Option<&'static str>,
    /// Why SillyTavern drops it, although what its author meant is plain.
    pub slip: Option<&'static str>,
}

impl Prompt {
    pub(super) fn new(identifier: &str, json: &Value) -> Result<Self> {
        let (name, role, built_in) =
            (fields::text(json, "name")?, fields::text(json, "role")?, BuiltIn::named(identifier));
        let is_list = matches!(built_in, Some(BuiltIn::Examples | BuiltIn::History));
        let depth = (number(json, "injection_position") == Some(1.0) && !is_list).then(|| Depth {
            messages: number(json, "injection_depth").unwrap_or(4.0) as usize,
            order: number(json, "injection_order").map_or(Depth::USUAL_ORDER, |order| order as i64),
        });
        // Presets for Gemini have its name for the assistant.
        let known_role = if role == "model" { Role::Assistant } else { Role::named(&role) };
        let withheld = match depth {
            _ if built_in.is_some_and(BuiltIn::is_marker) => None,
            Some(_) if known_role == Role::Other => Some("it is placed by depth, but has no role"),
            None if built_in.is_none() && flag(json, "system_prompt") != Some(false) => {
                Some("it is a custom prompt, and its system_prompt is not false")
            }
            _ => None,
        };
        let slip = match json.get("injection_depth").filter(|depth| !depth.is_null()) {
            _ if depth.is_none() => None,
            _ if role == "model" => Some("its role is 'model', and not 'assistant'"),
            None => Some("it has no injection_depth"),
            Some(given) => given.as_str().map(|_| "its injection_depth is a text, and not a number"),
        };
        Ok(Self {
            identifier: identifier.into(),
            name: if name.trim().is_empty() { identifier.into() } else { name },
            content: Typed::new(&fields::text(json, "content")?),
            role: if known_role == Role::Other { Role::System } else { known_role },
            built_in,
            depth,
            triggers: Triggers::of(&fields::list(json, "injection_trigger")?),
            forbids_overrides: flag(json, "forbid_overrides") == Some(true),
            withheld,
            slip: slip.filter(|_| withheld.is_none()),
        })
    }
}
