//! One entry of a lorebook, in a lorebook's file or in a card.

use std::ops::Range;

use super::fields::{self, flag, holds, loose_text, number};
use super::turn_type::Triggers;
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
    /// For a pattern: the numbers of words in the index, one of which is in every text that it matches.
    pub hints: Range<u32>,
}

/// The characters that an entry is for.
#[derive(Debug, Default)]
pub(crate) struct Filter {
    is_exclusion: bool,
    names: Vec<String>,
    tags: Vec<String>,
}

impl Filter {
    fn new(json: &Value) -> Result<Self> {
        let (names, tags) = (fields::texts(json, "names")?, fields::texts(json, "tags")?);
        Ok(Self { is_exclusion: holds(json, "isExclude"), names, tags })
    }

    pub fn len(&self) -> usize {
        self.names.len() + self.tags.len()
    }

    pub fn admits(&self, file: &str, has_tag: impl Fn(&str) -> bool) -> bool {
        let is_named = self.names.iter().any(|name| name == file);
        let is_tagged = self.tags.iter().any(|tag| has_tag(tag));
        (self.names.is_empty() || is_named != self.is_exclusion)
            && (self.tags.is_empty() || is_tagged != self.is_exclusion)
    }
}

#[derive(Debug)]
pub(crate) struct Entry {
    pub identifier: String,
    /// What the records of timed lore know it by.
    pub uid: String,
    pub name: String,
    pub content: Typed,
    pub order: f64,
    pub position: Position,
    pub activation: Activation,
    pub triggers: Triggers,
    pub filter: Filter,
    /// How many messages the history must have.
    pub delay: f64,

    pub keys: Vec<LoreKey>,
    pub secondary_keys: Vec<LoreKey>,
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
    /// For how many messages it stays active, and then cannot be. 0 is none.
    pub sticky: u32,
    pub cooldown: u32,

    /// Why SillyTavern drops it, although what its author meant is plain.
    pub slip: Option<&'static str>,
    /// The first of its decorators that does nothing.
    pub unknown_decorator: Option<Box<str>>,
    /// Whether it asks for its keys to be patterns, even without slashes.
    pub wants_patterns: bool,
    pub is_vectorized: bool,
}

impl Entry {
    /// Gives the entry, and whether it is on. An entry of a card has other names for its fields, and most of them are
    /// under `extensions`.
    pub(super) fn new(identifier: String, json: &Value, is_of_card: bool) -> Result<(Self, bool)> {
        let extensions = json.get("extensions").unwrap_or_else(Value::null);
        let more = if is_of_card { &extensions } else { json };
        let spelt = |in_book, in_card| if is_of_card { in_card } else { in_book };
        let (key_field, secondary_field) = (spelt("key", "keys"), spelt("keysecondary", "secondary_keys"));
        let (keys, secondary_keys) = (keys_of(json, key_field)?, keys_of(json, secondary_field)?);
        let (content, comment) = (loose_text(json, "content"), loose_text(json, "comment"));
        let (decorators, content) = without_decorators(&content);
        let unnamed =
            || keys.first().map_or_else(|| format!("entry {identifier}"), |key| String::from(&*key.typed.text));
        let position = loose_text(json, "position");
        let is_after = if is_of_card { position != "before_char" } else { position == "after_char" };
        let uid = fields::field(json, "uid").filter(|_| !is_of_card).and_then(|uid| fields::spelling(&uid));
        let level = spelt("delayUntilRecursion", "delay_until_recursion");
        let further_texts = FURTHER_TEXTS.iter().rev().map(|names| holds(more, names[usize::from(is_of_card)]));
        let entry = Self {
            name: if comment.trim().is_empty() { unnamed() } else { comment },
            uid: uid.unwrap_or_else(|| identifier.clone()),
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
            activation: decorators.activation.unwrap_or(if holds(json, "constant") {
                Activation::Constant
            } else {
                Activation::ByKeys
            }),
            triggers: Triggers::of(&fields::loose_list(more, "triggers")?),
            filter: match json.get("characterFilter") {
                Some(filter) if !is_of_card => Filter::new(&filter)?,
                _ => Filter::default(),
            },
            delay: number(more, "delay").unwrap_or(0.0),
            keys,
            secondary_keys,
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
            sticky: number(more, "sticky").unwrap_or(0.0).ceil() as u32,
            cooldown: number(more, "cooldown").unwrap_or(0.0).ceil() as u32,
            slip: match fields::field(json, "position") {
                _ if is_of_card => None,
                None => Some("it has no position"),
                Some(given) => given.as_str().map(|_| "its position is a text, and not a number"),
            },
            unknown_decorator: decorators.unknown.map(Box::from),
            wants_patterns: holds(json, "use_regex"),
            is_vectorized: holds(more, "vectorized"),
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

/// Keys are a list, or one text with commas between them.
fn keys_of(entry: &Value, name: &str) -> Result<Vec<LoreKey>> {
    let texts = match entry.get(name).and_then(|keys| fields::spelling(&keys)) {
        Some(lone) if key_as_pattern(lone.trim_matches(is_space)).is_some() => vec![lone],
        Some(joined) => {
            fields::check_count(joined.matches(',').count(), name)?;
            let keys = joined.split(',').map(|key| key.trim_matches(is_space));
            keys.filter(|key| !key.is_empty()).map(String::from).collect()
        }
        None => fields::texts(entry, name)?,
    };
    let key = |text: &String| LoreKey { typed: Typed::new(text), word: None, is_one_word: false, hints: 0..0 };
    Ok(texts.iter().map(key).collect())
}

#[derive(Default)]
struct Decorators<'c> {
    activation: Option<Activation>,
    unknown: Option<&'c str>,
}

fn without_decorators(mut content: &str) -> (Decorators<'_>, &str) {
    let mut found = Decorators::default();
    let mut follows_unknown = false;
    while content.starts_with("@@") {
        let line;
        (line, content) = content.split_once('\n').unwrap_or((content, ""));
        let is_fallback = line.starts_with("@@@");
        if is_fallback && !follows_unknown {
            continue;
        }
        follows_unknown = false;
        match line[usize::from(is_fallback)..].trim_end() {
            "@@activate" => found.activation = Some(Activation::Forced),
            "@@dont_activate" => found.activation = found.activation.or(Some(Activation::Forbidden)),
            unknown => {
                found.unknown = found.unknown.or(Some(unknown));
                follows_unknown = true;
            }
        }
    }
    (found, content)
}

/// The pattern and the flags of a key that is written as a regular expression.
pub(crate) fn key_as_pattern(key: &str) -> Option<(&str, Flags)> {
    let (pattern, letters) = key.strip_prefix('/')?.rsplit_once('/')?;
    let flags = Flags::of(letters)?;
    let has_bare_slash = pattern.match_indices('/').any(|(at, _)| !pattern[..at].ends_with('\\'));
    (!pattern.is_empty() && !has_bare_slash).then_some((pattern, flags))
}
