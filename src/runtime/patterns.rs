//! Compiled patterns for a run, and the groups of a match.

use std::sync::Arc;

use quick_cache::Equivalent;

use super::{Heap, Match, Runtime};
use crate::base::cache::Cache;
use crate::base::error::{Result, error};
use crate::base::meter::Meter;
use crate::data::{Id, Text, Val};
use crate::regex::{Insert, Matcher, Pattern, Syntax, UNSET};
use crate::semantics::text;

/// The engine's patterns, by source and flags.
pub(crate) type PatternCache = Cache<(Box<str>, Syntax), Pattern>;

#[derive(Hash)]
struct Key<'a>(&'a str, Syntax);

impl Equivalent<(Box<str>, Syntax)> for Key<'_> {
    fn equivalent(&self, (source, flags): &(Box<str>, Syntax)) -> bool {
        (self.0, self.1) == (source, *flags)
    }
}

/// A thread's buffers for searching, and the small patterns that it used last. Finding one of those takes no lock
/// and touches no shared count, so threads that use one pattern do not slow each other.
#[derive(Default)]
pub(super) struct Patterns {
    recent: Vec<Arc<Pattern>>,
    matcher: Matcher,
    inserts: Vec<Insert>,
}

const RECENT: usize = 8;
const SMALL_BYTES: usize = 32 << 10;

/// One pattern at work on one text.
pub(crate) struct Search<'s> {
    pub pattern: &'s Pattern,
    pub subject: Text,
    matcher: &'s mut Matcher,
    /// Room for a parsed replacement.
    pub inserts: &'s mut Vec<Insert>,
}

/// Finds or compiles a pattern, and pays the same either way.
fn obtain(cache: &PatternCache, source: &str, syntax: Syntax, meter: &mut Meter) -> Result<Arc<Pattern>> {
    if let Some(pattern) = cache.get(&Key(source, syntax)) {
        return meter.charge(pattern.price.0).map(|()| pattern);
    }
    let pattern = Arc::new(Pattern::compile(source, syntax, meter)?);
    cache.insert((source.into(), syntax), &pattern, pattern.price.1);
    Ok(pattern)
}

impl Runtime<'_> {
    /// A pattern that the caller keeps. It stays paid for until the caller releases the memory in its price.
    pub fn held_pattern(&mut self, source: &str, syntax: Syntax) -> Result<Arc<Pattern>> {
        let pattern = obtain(self.pattern_cache, source, syntax, &mut self.meter)?;
        self.meter.hold(pattern.price.1).map(|()| pattern)
    }

    pub fn search<T>(
        &mut self,
        (source, flags): (Text, u32),
        subject: Result<Text>,
        work: impl FnOnce(&mut Self, &mut Search) -> Result<T>,
    ) -> Result<T> {
        let mut patterns = self.state.patterns.take().unwrap_or_default();
        let Patterns { recent, matcher, inserts } = &mut *patterns;
        let outcome = self.pattern(source, flags, recent).and_then(|at| {
            let pattern = &*recent[at];
            self.meter.hold(pattern.price.1)?;
            let outcome = subject.and_then(|subject| {
                matcher.begin(pattern, self.heap.text(subject), &self.meter);
                inserts.clear();
                work(self, &mut Search { pattern, subject, matcher, inserts })
            });
            self.meter.release(pattern.price.1);
            outcome
        });
        matcher.finish(&mut self.meter);
        if recent.pop_if(|pattern| pattern.price.1 > SMALL_BYTES).is_some()
            || inserts.len() * size_of::<Insert>() > SMALL_BYTES
        {
            (*matcher, *inserts) = Default::default();
        }
        self.state.patterns = Some(patterns);
        outcome
    }

    /// Where the pattern is among the `recent`, once it has been found or compiled, and paid for.
    #[inline]
    fn pattern(&mut self, source: Text, flags: u32, recent: &mut Vec<Arc<Pattern>>) -> Result<usize> {
        let (source, syntax) = (self.heap.text(source), Syntax::Python(flags));
        if let Some(at) = recent.iter().position(|pattern| pattern.syntax == syntax && *pattern.source == *source) {
            return self.meter.charge(recent[at].price.0).map(|()| at);
        }
        let pattern = obtain(self.pattern_cache, source, syntax, &mut self.meter)?;
        if recent.len() == RECENT {
            recent.remove(0);
        }
        recent.push(pattern);
        Ok(recent.len() - 1)
    }
}

impl Search<'_> {
    /// Moves to the next match, which if `anchored` must be at the start.
    #[inline]
    pub fn advance(&mut self, runtime: &mut Runtime, anchored: bool) -> Result<bool> {
        self.matcher.find(self.pattern, runtime.heap.text(self.subject), anchored, &mut runtime.meter)
    }

    /// Where a group of the current match is in the subject. One that took no part is empty.
    #[inline]
    pub fn range(&self, group: usize) -> std::ops::Range<usize> {
        self.matcher.group(group).unwrap_or_default()
    }

    /// The current match, as a value.
    pub fn found(&self, runtime: &mut Runtime) -> Result<Val> {
        const BYTES_PER_NAME: usize = 64;
        let names = (!self.pattern.names.is_empty()).then(|| Arc::clone(&self.pattern.names));
        runtime
            .meter
            .allocate(names.as_ref().map_or(0, |names| names.len() * BYTES_PER_NAME + self.pattern.source.len()))?;
        runtime.heap.add_match(self.subject, &self.matcher.slots, names, &mut runtime.meter)
    }
}

impl Match {
    /// The text of a group, if it took part.
    pub fn group(&self, group: usize) -> Option<Text> {
        let (start, end) = (self.slots[group * 2], self.slots[group * 2 + 1]);
        (start <= end && end != UNSET).then(|| self.subject.slice(start as usize..end as usize))
    }

    pub fn number_of(&self, name: &str) -> Result<usize> {
        self.names.as_ref().and_then(|names| names.get(name)).copied().ok_or_else(|| error!(Index, "no such group"))
    }
}

impl Heap<'_> {
    /// A group's start and end in characters, or -1 twice.
    pub fn group_span(&self, id: Id, group: usize, meter: &mut Meter) -> Result<(i64, i64)> {
        let found = self.found(id);
        let Some(matched) = found.group(group) else { return Ok((-1, -1)) };
        let start = text::length(&self.text(found.subject)[..found.slots[group * 2] as usize], meter)?;
        Ok((start as i64, (start + text::length(self.text(matched), meter)?) as i64))
    }
}
