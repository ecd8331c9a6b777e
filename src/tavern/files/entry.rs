//! One entry of a lorebook, in a lorebook's file or in a card.

use super::fields::{self, flag, holds, loose_text, number};
use super::typed::{Role, Typed};
use crate::base::error::Result;
use crate::data::Value;
use crate::regex::Flags;
use crate::semantics::javascript::is_space;

/// The flags that add a text to what is scanned, as a lorebook and as a card spell them.
const FURTHER_TEXTS: [[&str; 2]; 6] = [
    ["matchPersonaDescription", "match_persona_description"],
    ["matchCharacterDescription", "match_character_description"],
    ["matchCharacterPersonality", "match_character_personality"],
    ["matchCharacterDepthPrompt", "match_character_depth_prompt"],
    ["matchScenario", "match_scenario"],
    ["matchCreatorNotes", "match_creator_notes"],
];

#[derive(Debug, PartialEq)]
pub(crate) enum Position {
    Before,
    After,
    AboveNote,
    BelowNote,
    AtDepth(usize, Role),
    BeforeExamples,
    AfterExamples,
    Outlet(Box<str>),
    Unknown,
}

/// How many of the secondary keys must match.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Logic {
    Any,
    NotAll,
    None,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Activation {
    ByKeys,
    Constant,
    /// By a decorator.
    Forced,
    Forbidden,
}

#[derive(Debug)]
pub(crate) struct LoreKey {
    pub typed: Typed,
    /// Its number in the book's index, if it is plain text that is short and within one line.
    pub word: Option<u32>,
    pub is_one_word: bool,
}

#[derive(Debug)]
pub(crate) struct Entry {
    pub identifier: String,
    pub name: String,
    pub content: Typed,
    pub order: f64,
    pub position: Position,
    pub activation: Activation,
    pub is_triggered: bool,
    /// How many messages the history must have.
    pub delay: f64,

    pub keys: Vec<LoreKey>,
    pub secondary_keys: Vec<LoreKey>,
    pub has_unindexed_keys: bool,
    pub is_selective: bool,
    pub logic: Logic,
    /// A bit for each of [`FURTHER_TEXTS`].
    pub further_texts: u8,
    /// These follow the settings unless they are set.
    pub scan_depth: Option<usize>,
    pub is_case_sensitive: Option<bool>,
    pub matches_whole_words: Option<bool>,
    pub uses_group_scoring: Option<bool>,

    pub group: String,
    pub overrides_group: bool,
    pub group_weight: f64,
    /// In 100.
    pub probability: f64,
    pub ignores_budget: bool,
    pub prevents_recursion: bool,
    pub excludes_recursion: bool,
    /// Its `delayUntilRecursion`, or 0.
    pub level: u32,
    /// Whether it has `sticky` or `cooldown`, and whether a `characterFilter`.
    pub is_timed: bool,
    pub is_filtered: bool,
}

impl Entry {
    /// Gives the entry, and whether it is on. An entry of a card has other names for its fields, and most of them are
    /// under `extensions`.
    pub(super) fn new(identifier: String, json: &Value, is_of_card: bool) -> Result<(Self, bool)> {
        let extensions = json.get("extensions").unwrap_or_else(Value::null);
        let more = if is_of_card { &extensions } else { json };
        let spelt = |in_book, in_card| if is_of_card { in_card } else { in_book };
        let keys = |name| -> Result<Vec<LoreKey>> {
            let texts = fields::loose_list(json, name)?;
            Ok(texts
                .iter()
                .filter_map(fields::spelling)
                .map(|text| LoreKey { typed: Typed::new(&text), word: None, is_one_word: false })
                .collect())
        };
        let (keys, secondary_keys) = (keys(spelt("key", "keys"))?, keys(spelt("keysecondary", "secondary_keys"))?);
        let (content, comment) = (loose_text(json, "content"), loose_text(json, "comment"));
        let (decorated, content) = without_decorators(&content);
        let unnamed =
            || keys.first().map_or_else(|| format!("entry {identifier}"), |key| String::from(&*key.typed.text));
        let is_after = is_of_card && loose_text(json, "position") != "before_char";
        let level = spelt("delayUntilRecursion", "delay_until_recursion");
        let further_texts = FURTHER_TEXTS.iter().rev().map(|names| holds(more, names[usize::from(is_of_card)]));
        let entry = Self {
            name: if comment.trim().is_empty() { unnamed() } else { comment },
            identifier,
            content: Typed::new(content),
            order: number(json, spelt("order", "insertion_order")).unwrap_or(100.0),
            position: match number(more, "position").unwrap_or(u8::from(is_after).into()) {
                0.0 => Position::Before,
                1.0 => Position::After,
                2.0 => Position::AboveNote,
                3.0 => Position::BelowNote,
                4.0 => Position::AtDepth(
                    number(more, "depth").unwrap_or(4.0) as usize,
                    Role::numbered(number(more, "role")),
                ),
                5.0 => Position::BeforeExamples,
                6.0 => Position::AfterExamples,
                7.0 => Position::Outlet(loose_text(more, spelt("outletName", "outlet_name")).into()),
                _ => Position::Unknown,
            },
            activation: decorated.unwrap_or(if holds(json, "constant") {
                Activation::Constant
            } else {
                Activation::ByKeys
            }),
            is_triggered: fields::is_triggered(&fields::loose_list(more, "triggers")?),
            delay: number(more, "delay").unwrap_or(0.0),
            keys,
            secondary_keys,
            has_unindexed_keys: false,
            is_selective: holds(json, "selective"),
            logic: match number(more, "selectiveLogic") {
                Some(1.0) => Logic::NotAll,
                Some(2.0) => Logic::None,
                Some(3.0) => Logic::All,
                _ => Logic::Any,
            },
            further_texts: further_texts.fold(0, |bits, is_set| 2 * bits + u8::from(is_set)),
            scan_depth: number(more, spelt("scanDepth", "scan_depth")).map(|depth| depth as usize),
            is_case_sensitive: flag(more, spelt("caseSensitive", "case_sensitive")),
            matches_whole_words: flag(more, spelt("matchWholeWords", "match_whole_words")),
            uses_group_scoring: flag(more, spelt("useGroupScoring", "use_group_scoring")),
            group: loose_text(more, "group"),
            overrides_group: holds(more, spelt("groupOverride", "group_override")),
            group_weight: number(more, spelt("groupWeight", "group_weight")).unwrap_or(100.0).max(0.0),
            probability: match flag(more, "useProbability").unwrap_or(is_of_card) {
                true => number(more, "probability").unwrap_or(100.0),
                false => 100.0,
            },
            ignores_budget: holds(more, spelt("ignoreBudget", "ignore_budget")),
            prevents_recursion: holds(more, spelt("preventRecursion", "prevent_recursion")),
            excludes_recursion: holds(more, spelt("excludeRecursion", "exclude_recursion")),
            level: number(more, level).map_or(holds(more, level).into(), |level| level as u32),
            is_timed: holds(more, "sticky") || holds(more, "cooldown"),
            is_filtered: holds(more, "characterFilter.names") || holds(more, "characterFilter.tags"),
        };
        Ok((entry, if is_of_card { holds(json, "enabled") } else { !holds(json, "disable") }))
    }

    pub fn all_keys(&self) -> impl Iterator<Item = &LoreKey> {
        self.keys.iter().chain(&self.secondary_keys)
    }

    pub fn group_names(&self) -> impl Iterator<Item = &str> {
        self.group.split(',').map(|name| name.trim_start_matches(is_space)).filter(|name| !name.is_empty())
    }
}

fn without_decorators(mut content: &str) -> (Option<Activation>, &str) {
    let mut activation = None;
    while content.starts_with("@@") {
        let line;
        (line, content) = content.split_once('\n').unwrap_or((content, ""));
        match line.trim_end() {
            "@@activate" => activation = Some(Activation::Forced),
            "@@dont_activate" => activation = activation.or(Some(Activation::Forbidden)),
            _ => {}
        }
    }
    (activation, content)
}

/// The pattern and the flags of a key that is written as a regular expression.
pub(crate) fn key_as_pattern(key: &str) -> Option<(&str, Flags)> {
    let (pattern, letters) = key.strip_prefix('/')?.rsplit_once('/')?;
    let flags = Flags::of(letters)?;
    let has_bare_slash = pattern.match_indices('/').any(|(at, _)| !pattern[..at].ends_with('\\'));
    (!pattern.is_empty() && !has_bare_slash).then_some((pattern, flags))
}
