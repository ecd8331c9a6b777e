//! Whether an entry's keys match.

use std::sync::Arc;

use memchr::memmem::Finder;

use super::candidate::{Candidate, Verdict};
use super::scan::{CONTENT, FOR_ALL, Piece, Reach, Scan, lower_case};
use crate::base::error::{ErrorKind, Quoted, Result};
use crate::base::meter::Meter;
use crate::base::platform::HashMap;
use crate::regex::{Matcher, Pattern, Syntax};
use crate::semantics::javascript::is_space;
use crate::semantics::words::is_whole_word;
use crate::tavern::files::{Entry, Logic, LoreKey, key_as_pattern, stays_in_one_piece};
use crate::tavern::prompt::runner::Runner;
use crate::tavern::prompt::segment::Segment;
use crate::tavern::prompt::settings::LoreSettings;
use crate::template::scene::Mode;

pub(super) struct Keys<'p> {
    pub scan: Scan<'p>,
    settings: &'p LoreSettings,
    /// What this round scans.
    pub depth: usize,
    pub sees_content: bool,
    /// Whether the last test had to search for a key, which the index therefore does not watch.
    pub has_searched: bool,
    searched: HashMap<Box<str>, Searched>,
    matcher: Matcher,
}

/// How a key is looked for.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Manner {
    pub reach: Reach,
    pub is_case_sensitive: bool,
    pub wants_whole_words: bool,
}

/// What is known of a key that is not in the index.
struct Searched {
    /// With whether it is sticky. A key whose syntax is bad is a plain one.
    pattern: Option<(Arc<Pattern>, bool)>,
    /// Whether no match reaches from one block of the scan text into the next.
    is_local: bool,
    /// How it was last looked for in vain, and before where it cannot come to match.
    missed: Option<(Manner, usize)>,
}

/// Whether a key's macros run before it is looked for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    Run,
    AsTyped,
}

impl<'p> Keys<'p> {
    pub fn new(scan: Scan<'p>, settings: &'p LoreSettings) -> Self {
        let (searched, matcher) = Default::default();
        Self { scan, settings, depth: settings.depth, sees_content: true, has_searched: false, searched, matcher }
    }

    #[inline]
    pub fn manner_of(&self, entry: &Entry) -> Manner {
        let bits = entry.further_texts | FOR_ALL | if self.sees_content { CONTENT } else { 0 };
        Manner {
            reach: Reach { depth: entry.scan_depth.unwrap_or(self.depth), bits },
            is_case_sensitive: entry.is_case_sensitive.unwrap_or(self.settings.is_case_sensitive),
            wants_whole_words: entry.matches_whole_words.unwrap_or(self.settings.matches_whole_words),
        }
    }

    /// Says whether the entry matches, and notes the key that did or what went against it.
    pub fn test(&mut self, candidate: &mut Candidate<'p>, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<bool> {
        let entry = candidate.entry;
        let how = (self.manner_of(entry), Reading::Run);
        (candidate.verdict, candidate.found, candidate.secondary_key) = (Verdict::NoKeyMatched, None, None);
        self.has_searched = false;
        for key in &entry.keys {
            if let Some(piece) = self.find(key, candidate, how, runner)? {
                candidate.found = Some((&key.typed.text, piece));
                break;
            }
        }
        if candidate.found.is_none() || !entry.is_selective || entry.secondary_keys.is_empty() {
            return Ok(candidate.found.is_some());
        }
        // One key that matches settles `Any` and `None`, and one that does not settles the other two.
        let (settling, mut settler) = (matches!(entry.logic, Logic::Any | Logic::None), None);
        for key in &entry.secondary_keys {
            if self.find(key, candidate, how, runner)?.is_some() == settling {
                settler = Some(&*key.typed.text);
                break;
            }
        }
        let passes = settler.is_some() == matches!(entry.logic, Logic::Any | Logic::NotAll);
        if !passes {
            (candidate.verdict, candidate.secondary_key) = (Verdict::SecondaryKeysFailed, settler);
        }
        Ok(passes)
    }

    /// What the entry scores in its group.
    pub fn score(&mut self, candidate: &Candidate<'p>, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<usize> {
        let entry = candidate.entry;
        let how = (self.manner_of(entry), Reading::AsTyped);
        let mut count = |keys: &'p [LoreKey]| -> Result<usize> {
            keys.iter().map(|key| Ok(usize::from(self.find(key, candidate, how, runner)?.is_some()))).sum()
        };
        let (primary, secondary) = (count(&entry.keys)?, count(&entry.secondary_keys)?);
        Ok(match entry.logic {
            _ if entry.keys.is_empty() => 0,
            Logic::Any => primary + secondary,
            Logic::All if secondary == entry.secondary_keys.len() => primary + secondary,
            _ => primary,
        })
    }

    /// The first piece that holds the key.
    #[inline]
    pub fn find(
        &mut self,
        key: &'p LoreKey,
        candidate: &Candidate<'p>,
        (manner, reading): (Manner, Reading),
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<Option<Piece>> {
        runner.meter().charge(2 + key.hints.len())?;
        if let Some(word) = key.word {
            let is_whole = manner.wants_whole_words && key.is_one_word;
            return Ok(self.scan.find_word((candidate.book, word), manner.is_case_sensitive, is_whole, manner.reach));
        }
        let hinted = key
            .hints
            .clone()
            .filter_map(|hint| self.scan.find_word((candidate.book, hint), false, false, manner.reach));
        let hinted = hinted.min();
        if key.typed.is_empty() || hinted.is_none() && !key.hints.is_empty() {
            return Ok(None);
        }
        self.has_searched = true;
        let typed = Segment::typed(&key.typed, candidate.origin());
        let text =
            if reading == Reading::Run { runner.run_as(typed, Mode::Key)? } else { typed }.stripped(runner.meter())?;
        // A key that was not typed as a pattern cannot become one by its data.
        let literal = if text.text().starts_with('/') { runner.literal_pattern(&text)? } else { None };
        let key_texts = (text.text(), literal.as_deref().unwrap_or(text.text()));
        let found = self.search(key_texts, (manner, hinted), runner);
        runner.meter().release(literal.map_or(0, |literal| literal.len()));
        text.discard(runner.meter());
        found.map_err(|error| {
            let (key, name) = (Quoted(&key.typed.text), Quoted(&candidate.entry.name));
            let message = format!("in the key {key} of the lore entry {name}, {}", error.message());
            error.reworded(message)
        })
    }

    /// `as_pattern` is the key with its data escaped, and `hinted` is the first piece that can hold a match.
    #[inline(never)]
    fn search(
        &mut self,
        (key, as_pattern): (&str, &str),
        (manner, hinted): (Manner, Option<Piece>),
        runner: &mut Runner,
    ) -> Result<Option<Piece>> {
        runner.meter().charge_scan(16 + as_pattern.len())?;
        if key.is_empty() {
            return Ok(None);
        }
        let known = match self.searched.get_mut(as_pattern) {
            Some(known) => known,
            None => self.searched.entry(as_pattern.into()).or_insert(Searched::new(as_pattern, runner)?),
        };
        let meter = runner.meter();
        let is_lower = known.pattern.is_none() && !manner.is_case_sensitive;
        let joined = self.scan.joined(manner.reach, is_lower, meter)?;
        let mut from = 0;
        if known.is_local {
            let missed = known.missed.filter(|&(how, _)| how == manner).map(|(_, before)| before);
            from = missed.max(hinted.map(|piece| joined.block_of(piece))).unwrap_or(0);
        }
        let start = match &known.pattern {
            Some((pattern, is_sticky)) => {
                pattern.first_match((&joined.text, from), *is_sticky, &mut self.matcher, meter)?
            }
            None => {
                let lower = if is_lower { Some(lower_case(key, meter)?) } else { None };
                let is_whole = manner.wants_whole_words && !key.contains(is_space);
                let start = first_place((&joined.text, from), lower.as_deref().unwrap_or(key), is_whole, meter);
                meter.release(lower.map_or(0, |lower| lower.len()));
                start?
            }
        };
        if start.is_none() {
            known.missed = Some((manner, joined.block_of(Piece::Other(u32::MAX))));
        }
        Ok(start.map(|start| joined.piece_at(start)))
    }
}

impl Searched {
    fn new(as_pattern: &str, runner: &mut Runner) -> Result<Self> {
        runner.meter().allocate(128 + as_pattern.len())?;
        // With a slash, two plain keys can have one `as_pattern`, and what the one has missed says nothing of the other.
        let plain = Self { pattern: None, is_local: !as_pattern.contains(['/', '\u{1}']), missed: None };
        let Some((source, flags)) = key_as_pattern(as_pattern) else { return Ok(plain) };
        match runner.context.runtime.held_pattern(source, Syntax::JavaScript(flags)) {
            Ok(pattern) => {
                let is_local = !flags.is_sticky && stays_in_one_piece(source, flags);
                Ok(Self { pattern: Some((pattern, flags.is_sticky)), is_local, missed: None })
            }
            Err(error) if error.kind() == ErrorKind::Pattern => Ok(plain),
            Err(error) => Err(error),
        }
    }
}

fn first_place((text, mut from): (&str, usize), key: &str, is_whole: bool, meter: &mut Meter) -> Result<Option<usize>> {
    meter.charge_bulk(text.len() - from)?;
    let finder = Finder::new(key);
    while let Some(at) = finder.find(&text.as_bytes()[from..]).map(|skipped| from + skipped) {
        if !is_whole || is_whole_word(text, at..at + key.len()) {
            return Ok(Some(at));
        }
        meter.charge(2 + key.len() / 16)?;
        from = at + 1;
    }
    Ok(None)
}
