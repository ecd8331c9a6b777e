//! The settings that SillyTavern keeps outside its files.

use crate::base::error::{Quoted, Result, error, fail};
use crate::data::Value;
use crate::tavern::files::{Role, Typed, as_number};

const NAMES: &str = "history_macros, budget, pin_examples, openai_max_context, openai_max_tokens, card_lorebook, \
    card_scripts, preset_scripts, note_prompt, note_depth, note_role, note_position, note_interval, allowWIScan, and with \
    world_info_ before them: depth, budget, budget_cap, recursive, max_recursion_steps, include_names, case_sensitive, \
    match_whole_words, use_group_scoring, character_strategy";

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
    pub note: NoteSettings,
    pub lore: LoreSettings,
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
    /// 0 is no limit, for this and for the cap.
    pub most_rounds: usize,
    pub budget_percent: usize,
    pub budget_cap: usize,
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
            has_budget: false,
            pins_examples: false,
            context_tokens: None,
            response_tokens: None,
            uses_card_lorebook: true,
            uses_card_scripts: true,
            uses_preset_scripts: true,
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
                most_rounds: 0,
                budget_percent: 25,
                budget_cap: 0,
            },
        }
    }
}

impl Settings {
    /// `null` leaves the setting as it is.
    pub fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        let wrong = |expected: &str| error!(Request, "the setting '{name}' must be {expected}");
        let flag = || value.as_bool().ok_or_else(|| wrong("true or false"));
        let whole =
            as_number(value).filter(|number| *number >= 0.0 && number.fract() == 0.0).map(|number| number as usize);
        let count = || whole.ok_or_else(|| wrong("a whole number that is not negative"));
        let choice = || whole.filter(|&number| number <= 2).ok_or_else(|| wrong("0, 1 or 2"));
        let Self { note, lore, .. } = self;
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
            "note_prompt" => note.text = Typed::new(value.as_str().ok_or_else(|| wrong("a string"))?),
            "note_depth" => note.depth = count()?,
            "note_role" => note.role = [Role::System, Role::User, Role::Assistant][choice()?],
            "note_position" => {
                note.position = [NotePosition::AfterMain, NotePosition::AtDepth, NotePosition::BeforeMain][choice()?];
            }
            "note_interval" => note.interval = count()?,
            "allowWIScan" => lore.scans_notes = flag()?,
            "world_info_depth" => lore.depth = count()?,
            "world_info_include_names" => lore.includes_names = flag()?,
            "world_info_case_sensitive" => lore.is_case_sensitive = flag()?,
            "world_info_match_whole_words" => lore.matches_whole_words = flag()?,
            "world_info_use_group_scoring" => lore.uses_group_scoring = flag()?,
            "world_info_character_strategy" => {
                lore.strategy = [Strategy::Mixed, Strategy::CardFirst, Strategy::GlobalFirst][choice()?];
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
