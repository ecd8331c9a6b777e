//! The settings that SillyTavern keeps outside its files.

use std::sync::Arc;

use super::tokenizer::Tokenizer;
use crate::base::error::{Quoted, Result, error, fail};
use crate::base::limits::FILE_ITEMS;
use crate::data::Value;
use crate::tavern::files::{PostProcessing, Role, Typed, as_number};
use crate::template::cyrb53;

const NAMES: &str = "history_macros, budget, tokenizer, pin_examples, openai_max_context, openai_max_tokens, card_lorebook, \
    card_scripts, preset_scripts, custom_prompt_post_processing, user_prompt_bias, custom_stopping_strings, trim_sentences, \
    reasoning, chat_id, chat_id_hash, pick_reroll_seed, character_file, character_tags, note_prompt, note_depth, note_role, \
    note_position, note_interval, allowWIScan, world_info; with persona_description_ before them: position, depth, role, \
    lorebook; and with world_info_ before them: depth, budget, budget_cap, recursive, max_recursion_steps, min_activations, \
    min_activations_depth_max, include_names, case_sensitive, match_whole_words, use_group_scoring, character_strategy";

const ROLES: [Role; 3] = [Role::System, Role::User, Role::Assistant];
const NOTE_POSITIONS: [NotePosition; 3] = [NotePosition::AfterMain, NotePosition::AtDepth, NotePosition::BeforeMain];

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub runs_history_macros: bool,
    pub has_budget: bool,
    pub pins_examples: bool,
    /// These take the place of the preset's.
    pub context_tokens: Option<usize>,
    pub response_tokens: Option<usize>,
    pub uses_card_lorebook: bool,
    pub uses_card_scripts: bool,
    pub uses_preset_scripts: bool,
    /// `None` leaves the choice to the preset's model.
    pub tokenizer: Option<Tokenizer>,
    /// If this is set, even to none, it takes the place of the preset's.
    pub post_processing: Option<Option<PostProcessing>>,
    pub bias: Typed,
    pub stopping_strings: Arc<[Typed]>,
    pub trims_sentences: bool,
    /// What `{{pick}}` depends on: the hash of `chat_id`, and `chat_id_hash`, which wins.
    hash_of_id: Option<i64>,
    given_hash: Option<i64>,
    pub reroll: i64,
    pub reasoning: ReasoningSettings,
    pub persona: PersonaSettings,
    pub note: NoteSettings,
    pub lore: LoreSettings,
}

#[derive(Clone, Debug)]
pub(super) struct ReasoningSettings {
    pub is_parsed: bool,
    pub prefix: Typed,
    pub suffix: Typed,
    pub separator: Typed,
    pub is_sent: bool,
    pub most_sent: usize,
}

#[derive(Clone, Debug)]
pub(super) struct PersonaSettings {
    pub position: PersonaPosition,
    pub depth: usize,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum PersonaPosition {
    Marker,
    AboveNote,
    BelowNote,
    AtDepth,
    Nowhere,
}

#[derive(Clone, Debug)]
pub(super) struct NoteSettings {
    pub text: Typed,
    pub depth: usize,
    pub role: Role,
    pub position: NotePosition,
    pub interval: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum NotePosition {
    AfterMain,
    AtDepth,
    BeforeMain,
}

#[derive(Clone, Debug)]
pub(super) struct LoreSettings {
    pub depth: usize,
    pub scans_notes: bool,
    pub includes_names: bool,
    pub is_case_sensitive: bool,
    pub matches_whole_words: bool,
    pub uses_group_scoring: bool,
    pub strategy: Strategy,
    pub is_recursive: bool,
    pub fewest_active: usize,
    /// 0 is no limit, for these two and for the cap.
    pub deepest: usize,
    pub most_rounds: usize,
    pub budget_percent: usize,
    pub budget_cap: usize,
    /// The names of the chat's book and of the persona's.
    pub chat_book: Typed,
    pub persona_book: Typed,
    /// What an entry's `characterFilter` looks for.
    pub character_file: Option<Typed>,
    pub character_tags: Arc<[Typed]>,
}

/// Whose entries are tried first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Strategy {
    Mixed,
    CardFirst,
    GlobalFirst,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            runs_history_macros: false,
            has_budget: true,
            pins_examples: false,
            context_tokens: None,
            response_tokens: None,
            uses_card_lorebook: true,
            uses_card_scripts: true,
            uses_preset_scripts: true,
            tokenizer: None,
            post_processing: None,
            bias: Typed::default(),
            stopping_strings: Arc::default(),
            trims_sentences: false,
            hash_of_id: None,
            given_hash: None,
            reroll: 0,
            reasoning: ReasoningSettings {
                is_parsed: false,
                prefix: Typed::new("<think>"),
                suffix: Typed::new("</think>"),
                separator: Typed::new("\n"),
                is_sent: false,
                most_sent: 1,
            },
            persona: PersonaSettings { position: PersonaPosition::Marker, depth: 2, role: Role::System },
            note: NoteSettings {
                text: Typed::default(),
                depth: 4,
                role: Role::System,
                position: NotePosition::AtDepth,
                interval: 1,
            },
            lore: LoreSettings {
                depth: 2,
                scans_notes: false,
                includes_names: true,
                is_case_sensitive: false,
                matches_whole_words: true,
                uses_group_scoring: false,
                strategy: Strategy::CardFirst,
                is_recursive: true,
                fewest_active: 0,
                deepest: 0,
                most_rounds: 0,
                budget_percent: 25,
                budget_cap: 0,
                chat_book: Typed::default(),
                persona_book: Typed::default(),
                character_file: None,
                character_tags: Arc::default(),
            },
        }
    }
}

/// A value that is given for a setting.
struct Given<'g> {
    name: &'g str,
    value: &'g Value,
}

impl Given<'_> {
    fn expect<T>(&self, read: Option<T>, expected: &str) -> Result<T> {
        read.ok_or_else(|| error!(Request, "the setting '{}' must be {expected}", self.name))
    }

    fn flag(&self) -> Result<bool> {
        self.expect(self.value.as_bool(), "true or false")
    }

    fn whole(&self) -> Option<i64> {
        as_number(self.value).filter(|number| number.fract() == 0.0).map(|number| number as i64)
    }

    fn count(&self) -> Result<usize> {
        let count = self.whole().filter(|&whole| whole >= 0).map(|whole| whole.try_into().unwrap_or(usize::MAX));
        self.expect(count, "a whole number that is not negative")
    }

    fn choice<T: Copy>(&self, choices: [T; 3]) -> Result<T> {
        self.expect(self.count().ok().and_then(|at| choices.get(at).copied()), "0, 1 or 2")
    }

    fn text(&self) -> Result<Typed> {
        self.expect(self.value.as_str().map(Typed::new), "a string")
    }

    fn texts(&self) -> Result<Arc<[Typed]>> {
        let items = self.value.items().filter(|items| items.len() <= FILE_ITEMS);
        self.expect(
            items.and_then(|items| items.map(|item| item.as_str().map(Typed::new)).collect()),
            "a list of strings",
        )
    }
}

impl ReasoningSettings {
    fn set(&mut self, all: &Given) -> Result<()> {
        for (name, value) in all.expect(all.value.entries(), "an object")? {
            let given = Given { name, value: &value };
            match name {
                _ if value.is_null() => {}
                "auto_parse" => self.is_parsed = given.flag()?,
                "prefix" => self.prefix = given.text()?,
                "suffix" => self.suffix = given.text()?,
                "separator" => self.separator = given.text()?,
                "add_to_prompts" => self.is_sent = given.flag()?,
                "max_additions" => self.most_sent = given.count()?,
                _ => fail!(
                    Request,
                    "the setting 'reasoning' has no {}; it has auto_parse, prefix, suffix, separator, add_to_prompts and max_additions",
                    Quoted(name)
                ),
            }
        }
        Ok(())
    }
}

impl Settings {
    pub fn chat_hash(&self) -> Option<i64> {
        self.given_hash.or(self.hash_of_id)
    }

    /// Those that a chat file keeps.
    pub fn of_the_chat(&self) -> Vec<(&'static str, Value)> {
        let number = |number: usize| Value::from(number as u64);
        let Self { note, lore, .. } = self;
        let mut all = vec![
            ("note_prompt", Value::from(&*note.text.text)),
            ("note_depth", number(note.depth)),
            ("note_role", ROLES.iter().position(|&role| role == note.role).map(number).into()),
            ("note_position", NOTE_POSITIONS.iter().position(|&it| it == note.position).map(number).into()),
            ("note_interval", number(note.interval)),
            ("world_info", Value::from(&*lore.chat_book.text)),
            ("pick_reroll_seed", self.reroll.into()),
        ];
        all.extend(self.chat_hash().map(|hash| ("chat_id_hash", hash.into())));
        all
    }

    /// `null` leaves the setting as it is.
    pub fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        let given = Given { name, value };
        let (flag, count) = (|| given.flag(), || given.count());
        let Self { note, lore, persona, .. } = self;
        match name {
            _ if value.is_null() => {}
            "history_macros" => self.runs_history_macros = flag()?,
            "budget" => self.has_budget = flag()?,
            "pin_examples" => self.pins_examples = flag()?,
            "openai_max_context" => self.context_tokens = Some(count()?),
            "openai_max_tokens" => self.response_tokens = Some(count()?),
            "card_lorebook" => self.uses_card_lorebook = flag()?,
            "card_scripts" => self.uses_card_scripts = flag()?,
            "preset_scripts" => self.uses_preset_scripts = flag()?,
            "tokenizer" if value.as_str() == Some("auto") => self.tokenizer = None,
            "tokenizer" => {
                let named = value.as_str().and_then(Tokenizer::named);
                self.tokenizer = Some(given.expect(named, "auto, cl100k_base or o200k_base")?);
            }
            "custom_prompt_post_processing" if value.as_str() == Some("") => self.post_processing = Some(None),
            "custom_prompt_post_processing" => {
                let expected = "merge, semi, strict, single, one of the first three with _tools, or empty";
                self.post_processing =
                    Some(Some(given.expect(value.as_str().and_then(PostProcessing::named), expected)?));
            }
            "user_prompt_bias" => self.bias = given.text()?,
            "custom_stopping_strings" => self.stopping_strings = given.texts()?,
            "trim_sentences" => self.trims_sentences = flag()?,
            "reasoning" => self.reasoning.set(&given)?,
            "chat_id" => self.hash_of_id = Some(cyrb53(&given.text()?.text) as i64),
            "chat_id_hash" => self.given_hash = Some(given.expect(given.whole(), "a whole number")?),
            "pick_reroll_seed" => self.reroll = given.expect(given.whole(), "a whole number")?,
            "persona_description_position" => {
                let position = match given.whole() {
                    Some(0) => Some(PersonaPosition::Marker),
                    Some(2) => Some(PersonaPosition::AboveNote),
                    Some(3) => Some(PersonaPosition::BelowNote),
                    Some(4) => Some(PersonaPosition::AtDepth),
                    Some(9) => Some(PersonaPosition::Nowhere),
                    _ => None,
                };
                persona.position = given.expect(position, "0, 2, 3, 4 or 9")?;
            }
            "persona_description_depth" => persona.depth = count()?,
            "persona_description_role" => persona.role = given.choice(ROLES)?,
            "persona_description_lorebook" => lore.persona_book = given.text()?,
            "world_info" => lore.chat_book = given.text()?,
            "character_file" => lore.character_file = Some(given.text()?),
            "character_tags" => lore.character_tags = given.texts()?,
            "world_info_min_activations" => lore.fewest_active = count()?,
            "world_info_min_activations_depth_max" => lore.deepest = count()?,
            "note_prompt" => note.text = given.text()?,
            "note_depth" => note.depth = count()?,
            "note_role" => note.role = given.choice(ROLES)?,
            "note_position" => note.position = given.choice(NOTE_POSITIONS)?,
            "note_interval" => note.interval = count()?,
            "allowWIScan" => lore.scans_notes = flag()?,
            "world_info_depth" => lore.depth = count()?,
            "world_info_include_names" => lore.includes_names = flag()?,
            "world_info_case_sensitive" => lore.is_case_sensitive = flag()?,
            "world_info_match_whole_words" => lore.matches_whole_words = flag()?,
            "world_info_use_group_scoring" => lore.uses_group_scoring = flag()?,
            "world_info_character_strategy" => {
                lore.strategy = given.choice([Strategy::Mixed, Strategy::CardFirst, Strategy::GlobalFirst])?;
            }
            "world_info_recursive" => lore.is_recursive = flag()?,
            "world_info_max_recursion_steps" => lore.most_rounds = count()?,
            "world_info_budget" => lore.budget_percent = count()?,
            "world_info_budget_cap" => lore.budget_cap = count()?,
            _ => fail!(Request, "there is no setting {}; the settings are {NAMES}", Quoted(name)),
        }
        Ok(())
    }
}
