//! Presets and exported prompt lists.

use std::sync::Arc;

use super::RegexScripts;
use super::fields::{self, number};
use super::models::tokenizer_of;
use super::prompt::{BuiltIn, Prompt};
use super::switches::switch;
use super::typed::Typed;
use crate::base::error::{Error, Quoted, Result, error, fail};
use crate::base::platform::{HashMap, HashSet};
use crate::data::Value;

/// The `character_id` of the order that SillyTavern uses.
const ORDER_IN_FORCE: f64 = 100_001.0;

/// The texts that a preset has beside its prompts, in the order of [`FORMATS`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Personality,
    Scenario,
    Lore,
    NewChat,
    NewExample,
    SendIfEmpty,
    Prefill,
    ImpersonationPrefill,
    Impersonation,
    ContinueNudge,
    ContinuePostfix,
    NewGroupChat,
    GroupNudge,
}

/// The name of each, and what it is if the preset lacks it.
const FORMATS: [(&str, &str); 13] = [
    ("personality_format", "{{personality}}"),
    ("scenario_format", "{{scenario}}"),
    ("wi_format", "{0}"),
    ("new_chat_prompt", "[Start a new Chat]"),
    ("new_example_chat_prompt", "[Example Chat]"),
    ("send_if_empty", ""),
    ("assistant_prefill", ""),
    ("assistant_impersonation", ""),
    ("impersonation_prompt", "[Write as {{user}}.]"),
    ("continue_nudge_prompt", "[Continue your last message without repeating its original content.]"),
    ("continue_postfix", " "),
    ("new_group_chat_prompt", "[Start a new group chat. Group members: {{group}}]"),
    ("group_nudge_prompt", "[Write the next reply only as {{char}}.]"),
];

impl Format {
    pub fn name(self) -> &'static str {
        FORMATS[self as usize].0
    }
}

/// Where the speakers' names go in the messages of the history.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NamesBehavior {
    Never,
    /// Before the text of a line that has an avatar of its own.
    Default,
    InField,
    InText,
}

/// How the finished messages are joined, for a model that takes only some orders of roles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PostProcessing {
    pub strictness: Strictness,
    pub keeps_tools: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Strictness {
    Merge,
    Semi,
    Strict,
    Single,
}

impl PostProcessing {
    pub fn named(name: &str) -> Option<Self> {
        let without_tools = name.strip_suffix("_tools");
        let strictness = match without_tools.unwrap_or(name) {
            "merge" => Strictness::Merge,
            "semi" => Strictness::Semi,
            "strict" => Strictness::Strict,
            "single" if without_tools.is_none() => Strictness::Single,
            _ => return None,
        };
        Some(Self { strictness, keeps_tools: without_tools.is_some() })
    }
}

/// All of a preset that is never switched.
#[derive(Debug)]
pub(crate) struct Contents {
    /// Those of the order in force.
    pub prompts: Vec<Prompt>,
    formats: Vec<Typed>,
    pub scripts: RegexScripts,
    pub names: NamesBehavior,
    pub squashes: bool,
    pub is_for_claude: bool,
    pub continues_by_prefill: bool,
    pub post_processing: Option<PostProcessing>,
    /// The one that SillyTavern chooses for its model.
    pub tokenizer: &'static str,
    pub context_tokens: usize,
    pub response_tokens: usize,
    unapplied: Vec<&'static str>,
}

/// A SillyTavern preset, or an exported prompt list. A clone is cheap, and is switched apart from the original.
///
/// ```
/// use hognose::{Chat, Engine, Preset, Request};
///
/// let mut preset = Preset::read(br#"{
///     "prompts": [{"identifier": "main", "name": "Main", "content": "Write for {{user}}."}],
///     "prompt_order": [{"character_id": 100001, "order": [{"identifier": "main", "enabled": false}]}]
/// }"#)?;
/// preset.switch("Main", true)?;
/// let response = Engine::new().respond(&Request::prompt(&preset, &Chat::new()));
/// assert_eq!(response.messages().unwrap().to_string(), r#"[{"role":"system","content":"Write for User."}]"#);
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Preset {
    pub(crate) contents: Arc<Contents>,
    /// Whether each prompt is on.
    pub(crate) enabled: Vec<bool>,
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

    /// As [`read`](Self::read), from the file's JSON.
    ///
    /// # Errors
    /// As `read`.
    pub fn from_value(json: &Value) -> Result<Self> {
        let Some(body) = Self::body(json).filter(|body| fields::field(body, "prompts").is_some()) else {
            let found = super::what_it_is(json).filter(|_| !Self::is_meant(json));
            fail!(Request, "not a whole preset: {}", found.unwrap_or("it has no 'prompts'"))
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
            let json = by_identifier.get(&Some(id.clone())).or(BuiltIn::named(&id).map(|_| &nothing));
            // Of the entries for one prompt, the first that is on counts.
            if let Some(json) =
                json.filter(|_| is_on(entry) == switched_on.contains(&Some(id.clone())) && seen.insert(id.clone()))
            {
                let in_prompt = |error: Error| error!(Request, "the prompt {}: {}", Quoted(&id), error.message());
                prompts.push(Prompt::new(&id, json).map_err(in_prompt)?);
                enabled.push(is_on(entry));
            }
        }
        let format = |(name, default): (&str, &str)| match fields::field(json, name) {
            Some(_) => fields::text(json, name).map(|text| Typed::new(&text)),
            None => Ok(Typed::new(default)),
        };
        let formats = FORMATS.into_iter().map(format).collect::<Result<Vec<_>>>()?;
        let source = fields::loose_text(json, "chat_completion_source");
        let processing_name = fields::loose_text(json, "custom_prompt_post_processing");
        let post_processing = PostProcessing::named(&processing_name);
        let has_unknown_processing = post_processing.is_none() && !processing_name.is_empty();
        let contents = Contents {
            prompts,
            scripts: RegexScripts::embedded(fields::at(json, "extensions.regex_scripts"))?,
            names: match number(json, "names_behavior") {
                Some(-1.0) => NamesBehavior::Never,
                Some(1.0) => NamesBehavior::InField,
                Some(2.0) => NamesBehavior::InText,
                _ => NamesBehavior::Default,
            },
            squashes: fields::holds(json, "squash_system_messages"),
            is_for_claude: source == "claude",
            continues_by_prefill: fields::holds(json, "continue_prefill"),
            post_processing,
            tokenizer: tokenizer_of(&source, json),
            formats,
            context_tokens: number(json, "openai_max_context").unwrap_or(4095.0) as usize,
            response_tokens: number(json, "openai_max_tokens").unwrap_or(300.0) as usize,
            unapplied: has_unknown_processing
                .then_some("a custom_prompt_post_processing of an unknown name")
                .into_iter()
                .collect(),
        };
        Ok(Self { contents: Arc::new(contents), enabled })
    }

    /// The identifier and the name of each prompt in the order, and whether it is on.
    pub fn prompts(&self) -> impl ExactSizeIterator<Item = (&str, &str, bool)> {
        self.each_prompt().map(|(prompt, is_on)| (&*prompt.identifier, &*prompt.name, is_on))
    }

    /// Switches on or off the prompt that has this identifier, or else all that have this name.
    ///
    /// # Errors
    /// A `RequestError`, if the order has no such prompt.
    pub fn switch(&mut self, prompt: &str, on: bool) -> Result<()> {
        let names = self.contents.prompts.iter().map(|known| (&*known.identifier, &*known.name));
        switch(names, &mut self.enabled, (prompt, on), "the preset's order has no prompt")
    }

    /// The preset's own regex scripts. They apply unless the setting `preset_scripts` is off.
    pub fn regex_scripts(&self) -> &RegexScripts {
        &self.contents.scripts
    }

    /// What the preset holds that SillyTavern would apply and hognose does not, in words.
    pub fn unapplied(&self) -> &[&str] {
        &self.contents.unapplied
    }

    pub(crate) fn each_prompt(&self) -> impl ExactSizeIterator<Item = (&Prompt, bool)> {
        self.contents.prompts.iter().zip(self.enabled.iter().copied())
    }

    pub(crate) fn format(&self, format: Format) -> &Typed {
        &self.contents.formats[format as usize]
    }

    /// The texts beside its prompts, with their names.
    pub(crate) fn formats(&self) -> impl Iterator<Item = (&'static str, &Typed)> {
        FORMATS.iter().map(|&(name, _)| name).zip(&self.contents.formats)
    }
}
