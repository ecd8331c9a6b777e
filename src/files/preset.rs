//! Presets and exported prompt lists.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::fields::{self, flag, number};
use crate::data::Value;
use crate::error::{Error, Field, Quoted, Result, error, fail};

/// The prompts that SillyTavern always has, and that an exported list leaves out. They are always sent.
pub(super) const BUILT_IN: [&str; 12] = [
    "main",
    "nsfw",
    "jailbreak",
    "enhanceDefinitions",
    "charDescription",
    "charPersonality",
    "scenario",
    "personaDescription",
    "dialogueExamples",
    "chatHistory",
    "worldInfoBefore",
    "worldInfoAfter",
];

/// The `character_id` of the order that SillyTavern uses.
const ORDER_IN_FORCE: f64 = 100_001.0;

#[derive(Debug)]
pub(crate) struct Prompt {
    pub identifier: String,
    /// Its name, or failing that its identifier, and its content.
    pub field: Arc<Field>,
    pub role: &'static str,
    pub is_sent: bool,
    /// Whether it runs for an ordinary reply.
    pub is_triggered: bool,
    pub forbids_overrides: bool,
    /// How many messages from the end of the history it goes, and its order there.
    pub depth: Option<(usize, i64)>,
}

/// The texts that a preset has beside its prompts.
#[derive(Debug)]
pub(crate) struct Formats {
    pub personality: Arc<Field>,
    pub scenario: Arc<Field>,
    pub new_chat: Arc<Field>,
    pub new_example: Arc<Field>,
}

/// A SillyTavern preset, or an exported prompt list. A clone is cheap, and is switched apart from the original.
///
/// ```
/// use hognose::{Engine, Preset, Request};
///
/// let mut preset = Preset::read(br#"{
///     "prompts": [{"identifier": "main", "name": "Main", "content": "Write for {{user}}."}],
///     "prompt_order": [{"character_id": 100001, "order": [{"identifier": "main", "enabled": false}]}]
/// }"#)?;
/// preset.switch("Main", true)?;
/// let response = Engine::new().respond(&Request::preset(&preset));
/// assert_eq!(response.messages().unwrap().to_string(), r#"[{"role":"system","content":"Write for User."}]"#);
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Preset {
    /// The prompts of the order in force, and whether each is on.
    pub(crate) prompts: Arc<[Prompt]>,
    pub(crate) enabled: Vec<bool>,
    pub(crate) formats: Arc<Formats>,
    unapplied: Vec<&'static str>,
}

impl Prompt {
    fn new(identifier: &str, json: &Value) -> Result<Self> {
        let name = Some(fields::text(json, "name")?)
            .filter(|name| !name.trim().is_empty())
            .unwrap_or_else(|| identifier.into());
        let triggers = fields::list(json, "injection_trigger")?;
        let depth = (number(json, "injection_position") == Some(1.0)).then(|| {
            (
                number(json, "injection_depth").unwrap_or(4.0) as usize,
                number(json, "injection_order").unwrap_or(100.0) as i64,
            )
        });
        Ok(Self {
            identifier: identifier.into(),
            field: Arc::new(Field { name, text: fields::text(json, "content")?.into() }),
            role: match fields::text(json, "role")?.as_str() {
                "user" => "user",
                // Presets for Gemini have its name for the role.
                "assistant" | "model" => "assistant",
                _ => "system",
            },
            is_sent: BUILT_IN.contains(&identifier) || depth.is_some() || flag(json, "system_prompt") == Some(false),
            is_triggered: triggers.is_empty() || triggers.iter().any(|trigger| trigger.as_str() == Some("normal")),
            forbids_overrides: flag(json, "forbid_overrides") == Some(true),
            depth,
        })
    }
}

fn identifier(json: &Value) -> Option<String> {
    fields::field(json, "identifier").map(|value| value.as_str().map_or_else(|| value.to_string(), String::from))
}

/// The entries of the order in force. An exported list has them directly.
fn order(json: &Value) -> Result<Vec<Value>> {
    let orders = fields::list(json, "prompt_order")?;
    if orders.iter().any(|order| order.get("identifier").is_some()) {
        return Ok(orders);
    }
    match orders.iter().find(|order| number(order, "character_id") == Some(ORDER_IN_FORCE)).or(orders.last()) {
        Some(chosen) if chosen.get("order").is_some() => fields::list(chosen, "order"),
        _ => fail!(Request, "not a whole preset: it has no 'prompt_order' that says which prompts are on"),
    }
}

impl Preset {
    /// Reads a preset's file.
    ///
    /// # Errors
    /// A `RequestError` that names the cause, if it is cut short or is not a preset.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        Self::from_value(&super::json(bytes)?)
    }

    fn body(json: &Value) -> Option<Value> {
        let has_prompts = |object: &Value| object.get("prompts").or_else(|| object.get("prompt_order")).is_some();
        [Some(json.clone()), json.get("data")].into_iter().flatten().find(has_prompts)
    }

    pub(super) fn is_meant(json: &Value) -> bool {
        Self::body(json).is_some()
    }

    pub(super) fn from_value(json: &Value) -> Result<Self> {
        let Some(body) = Self::body(json).filter(|body| fields::field(body, "prompts").is_some()) else {
            fail!(Request, "not a whole preset: it has no 'prompts'")
        };
        let mut by_identifier = HashMap::default();
        for (at, prompt) in
            fields::list(&body, "prompts")?.into_iter().enumerate().filter(|(_, prompt)| !prompt.is_null())
        {
            if prompt.entries().is_none() {
                fail!(Request, "not a preset: item {at} of 'prompts' is not an object");
            }
            by_identifier.entry(identifier(&prompt)).or_insert(prompt);
        }
        let (mut prompts, mut enabled, mut seen, nothing) =
            (Vec::new(), Vec::new(), HashSet::default(), Value::from(false));
        let entries = order(&body)?;
        let is_on = |entry: &Value| fields::holds(entry, "enabled");
        let switched_on: HashSet<_> = entries.iter().filter(|entry| is_on(entry)).map(identifier).collect();
        for entry in &entries {
            let Some(id) = identifier(entry) else { continue };
            let json = by_identifier.get(&Some(id.clone())).or(BUILT_IN.contains(&id.as_str()).then_some(&nothing));
            // Of the entries for one prompt, the first that is on counts.
            if let Some(json) =
                json.filter(|_| is_on(entry) == switched_on.contains(&Some(id.clone())) && seen.insert(id.clone()))
            {
                let in_prompt = |error: Error| error!(Request, "the prompt {}: {}", Quoted(&id), error.message());
                prompts.push(Prompt::new(&id, json).map_err(in_prompt)?);
                enabled.push(is_on(entry));
            }
        }
        let format =
            |name: &str| fields::text(json, name).map(|text| Arc::new(Field { name: name.into(), text: text.into() }));
        let formats = Formats {
            personality: format("personality_format")?,
            scenario: format("scenario_format")?,
            new_chat: format("new_chat_prompt")?,
            new_example: format("new_example_chat_prompt")?,
        };
        let extras = [
            ("extensions.regex_scripts", "regex scripts"),
            ("squash_system_messages", "squash_system_messages"),
            ("assistant_prefill", "assistant_prefill"),
            ("openai_max_context", "token budgets"),
        ];
        let unapplied =
            extras.into_iter().filter(|(path, _)| fields::holds(json, path)).map(|(_, what)| what).collect();
        Ok(Self { prompts: prompts.into(), enabled, formats: Arc::new(formats), unapplied })
    }

    /// The identifier and the name of each prompt in the order, and whether it is on.
    pub fn prompts(&self) -> impl ExactSizeIterator<Item = (&str, &str, bool)> {
        self.prompts.iter().zip(&self.enabled).map(|(prompt, &is_on)| (&*prompt.identifier, &*prompt.field.name, is_on))
    }

    /// Switches on or off the prompt that has this identifier, or else all that have this name.
    ///
    /// # Errors
    /// A `RequestError`, if the order has no such prompt.
    pub fn switch(&mut self, prompt: &str, on: bool) -> Result<()> {
        let (by_identifier, mut found) = (self.prompts.iter().any(|known| known.identifier == prompt), false);
        for (known, enabled) in self.prompts.iter().zip(&mut self.enabled) {
            let is_meant =
                if by_identifier { known.identifier == prompt } else { known.field.name.trim() == prompt.trim() };
            if is_meant {
                (*enabled, found) = (on, true);
            }
        }
        let is_near = |name: &&str| name.to_lowercase().contains(&prompt.to_lowercase());
        match self.prompts().map(|(_, name, _)| name).find(is_near) {
            _ if found => Ok(()),
            Some(near) => {
                fail!(Request, "the preset's order has no prompt {}; did you mean {}?", Quoted(prompt), Quoted(near))
            }
            None => fail!(Request, "the preset's order has no prompt with the name or identifier {}", Quoted(prompt)),
        }
    }

    /// What the preset holds that SillyTavern would apply and hognose does not, in words.
    pub fn unapplied(&self) -> &[&str] {
        &self.unapplied
    }

    /// Every text that can hold macros, whether or not it is on.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &Arc<Field>> {
        let Formats { personality, scenario, new_chat, new_example } = &*self.formats;
        self.prompts.iter().map(|prompt| &prompt.field).chain([personality, scenario, new_chat, new_example])
    }
}
