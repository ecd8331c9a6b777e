//! Whether an entry's keys match.

use std::sync::Arc;

use foldhash::HashMap;
use memchr::memmem::Finder;

use super::candidate::{Candidate, Verdict};
use super::scan::{Reach, Scan, lower_case};
use crate::base::error::{ErrorKind, Quoted, Result};
use crate::base::meter::Meter;
use crate::regex::{Flags, Matcher, Pattern, Syntax};
use crate::semantics::javascript::is_space;
use crate::semantics::words::is_whole_word;
use crate::tavern::files::{Logic, LoreKey, key_as_pattern};
use crate::tavern::prompt::runner::Runner;
use crate::tavern::prompt::segment::Segment;
use crate::tavern::prompt::settings::LoreSettings;
use crate::template::scene::Mode;

pub(super) struct Keys<'p> {
    pub scan: Scan<'p>,
    settings: &'p LoreSettings,
    /// The keys that have been tried as patterns. One whose syntax is bad is a plain key.
    patterns: HashMap<Box<str>, Option<Arc<Pattern>>>,
    matcher: Matcher,
}

/// Whether a key's macros run before it is looked for.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Run,
    AsTyped,
}

impl<'p> Keys<'p> {
    pub fn new(scan: Scan<'p>, settings: &'p LoreSettings) -> Self {
        Self { scan, settings, patterns: HashMap::default(), matcher: Matcher::default() }
    }

    /// Says whether the entry matches, and notes the key that did or what went against it.
    pub fn test(&mut self, candidate: &mut Candidate<'p>, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<bool> {
        let entry = candidate.entry;
        (candidate.verdict, candidate.key) = (Verdict::NoKeyMatched, None);
        for key in &entry.keys {
            if self.matches(key, candidate, Reading::Run, runner)? {
                candidate.key = Some(&key.typed.text);
                break;
            }
        }
        if candidate.key.is_none() || !entry.is_selective || entry.secondary_keys.is_empty() {
            return Ok(candidate.key.is_some());
        }
        // One key that matches settles `Any` and `None`, and one that does not settles the other two.
        let (deciding, mut is_decided) = (matches!(entry.logic, Logic::Any | Logic::None), false);
        for key in &entry.secondary_keys {
            is_decided = is_decided || self.matches(key, candidate, Reading::Run, runner)? == deciding;
        }
        candidate.verdict = Verdict::SecondaryKeysFailed;
        Ok(is_decided == matches!(entry.logic, Logic::Any | Logic::NotAll))
    }

    /// What the entry scores in its group.
    pub fn score(&mut self, candidate: &Candidate<'p>, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<usize> {
        let entry = candidate.entry;
        let mut count = |keys: &'p [LoreKey]| -> Result<usize> {
            keys.iter().map(|key| self.matches(key, candidate, Reading::AsTyped, runner).map(usize::from)).sum()
        };
        let (primary, secondary) = (count(&entry.keys)?, count(&entry.secondary_keys)?);
        Ok(match entry.logic {
            _ if entry.keys.is_empty() => 0,
            Logic::Any => primary + secondary,
            Logic::All if secondary == entry.secondary_keys.len() => primary + secondary,
            _ => primary,
        })
    }

    #[inline]
    fn matches(
        &mut self,
        key: &'p LoreKey,
        candidate: &Candidate<'p>,
        reading: Reading,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<bool> {
        let (entry, settings) = (candidate.entry, self.settings);
        let reach = Reach { depth: entry.scan_depth.unwrap_or(settings.depth), further_texts: entry.further_texts };
        let is_case_sensitive = entry.is_case_sensitive.unwrap_or(settings.is_case_sensitive);
        let wants_whole_words = entry.matches_whole_words.unwrap_or(settings.matches_whole_words);
        runner.meter().charge(2)?;
        if let Some(word) = key.word {
            let is_whole = wants_whole_words && key.is_one_word;
            return Ok(self.scan.has_word((candidate.book, word), is_case_sensitive, is_whole, reach));
        }
        let typed = Segment::typed(&key.typed, candidate.origin());
        let text =
            if reading == Reading::Run { runner.run_as(typed, Mode::Key)? } else { typed }.stripped(runner.meter())?;
        // A key that was not typed as a pattern cannot become one by its data.
        let literal = if text.text().starts_with('/') { runner.literal_pattern(&text)? } else { None };
        let key_texts = (text.text(), literal.as_deref().unwrap_or(text.text()));
        let found = self.search(key_texts, reach, (is_case_sensitive, wants_whole_words), runner);
        runner.meter().release(literal.map_or(0, |literal| literal.len()));
        text.discard(runner.meter());
        found.map_err(|error| {
            let (key, name) = (Quoted(&key.typed.text), Quoted(&entry.name));
            let message = format!("in the key {key} of the lore entry {name}, {}", error.message());
            error.reworded(message)
        })
    }

    #[inline(never)]
    /// `as_pattern` is the key with its data escaped.
    fn search(
        &mut self,
        (key, as_pattern): (&str, &str),
        reach: Reach,
        (is_case_sensitive, wants_whole_words): (bool, bool),
        runner: &mut Runner,
    ) -> Result<bool> {
        runner.meter().charge_scan(16 + as_pattern.len())?;
        if let Some((source, flags)) = key_as_pattern(as_pattern)
            && let Some(pattern) = self.pattern(as_pattern, source, flags, runner)?
        {
            let text = self.scan.text(reach, false, runner.meter())?;
            return pattern.is_match(text, flags.is_sticky, &mut self.matcher, runner.meter());
        }
        if key.is_empty() {
            return Ok(false);
        }
        let meter = runner.meter();
        let lower = if is_case_sensitive { None } else { Some(lower_case(key, meter)?) };
        let text = self.scan.text(reach, !is_case_sensitive, meter)?;
        let found =
            contains(text, lower.as_deref().unwrap_or(key), wants_whole_words && !key.contains(is_space), meter);
        meter.release(lower.map_or(0, |lower| lower.len()));
        found
    }

    fn pattern(&mut self, key: &str, source: &str, flags: Flags, runner: &mut Runner) -> Result<Option<Arc<Pattern>>> {
        if let Some(known) = self.patterns.get(key) {
            return Ok(known.clone());
        }
        runner.meter().allocate(64 + key.len())?;
        let pattern = match runner.context.runtime.held_pattern(source, Syntax::JavaScript(flags)) {
            Err(error) if error.kind() == ErrorKind::Pattern => None,
            compiled => Some(compiled?),
        };
        Ok(self.patterns.entry(key.into()).or_insert(pattern).clone())
    }
}

fn contains(text: &str, key: &str, is_whole: bool, meter: &mut Meter) -> Result<bool> {
    meter.charge_bulk(text.len())?;
    let (finder, mut from) = (Finder::new(key), 0);
    while let Some(at) = finder.find(&text.as_bytes()[from..]).map(|skipped| from + skipped) {
        if !is_whole || is_whole_word(text, at..at + key.len()) {
            return Ok(true);
        }
        meter.charge(2 + key.len() / 16)?;
        from = at + 1;
    }
    Ok(false)
}
