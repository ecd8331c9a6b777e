//! JavaScript's patterns, as regex scripts and lore keys have them.

mod escapes;
mod parse;
mod set;

use std::ops::Range;

use memchr::memmem::Finder;
pub(super) use parse::parse;
pub(super) use set::canonical;

use super::alphabet::Alphabet;
use super::tree::{Node, Tree};
use super::{Matcher, Pattern};
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::semantics::text::is_found;

/// The letters after a pattern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Flags {
    pub is_global: bool,
    pub is_sticky: bool,
    pub ignores_case: bool,
    is_multiline: bool,
    pub dot_is_all: bool,
    pub is_unicode: bool,
}

impl Flags {
    /// `None` if a letter is repeated, or is none of `gimsuy`.
    pub fn of(letters: &str) -> Option<Self> {
        let mut flags = Self::default();
        for letter in letters.chars() {
            let flag = match letter {
                'g' => &mut flags.is_global,
                'i' => &mut flags.ignores_case,
                'm' => &mut flags.is_multiline,
                's' => &mut flags.dot_is_all,
                'u' => &mut flags.is_unicode,
                'y' => &mut flags.is_sticky,
                _ => return None,
            };
            if std::mem::replace(flag, true) {
                return None;
            }
        }
        Some(flags)
    }

    pub(super) fn alphabet(self) -> Alphabet {
        if self.is_unicode { Alphabet::CodePoints } else { Alphabet::Units }
    }
}

/// A search for the longest text that every match holds, if there is one.
pub(super) fn required_text(tree: &Tree) -> Option<Box<Finder<'static>>> {
    fn gather(tree: &Tree, run: &mut String, longest: &mut String) {
        match &tree.node {
            Node::Char(c) => run.push(*c),
            Node::Sequence(trees) => trees.iter().for_each(|tree| gather(tree, run, longest)),
            Node::Capture(_, body) => gather(body, run, longest),
            _ => end_run(run, longest),
        }
    }
    fn end_run(run: &mut String, longest: &mut String) {
        if run.len() > longest.len() {
            std::mem::swap(run, longest);
        }
        run.clear();
    }
    let (mut run, mut longest) = (String::new(), String::new());
    gather(tree, &mut run, &mut longest);
    end_run(&mut run, &mut longest);
    (!longest.is_empty()).then(|| Box::new(Finder::new(&longest).into_owned()))
}

impl Pattern {
    /// False if the text lacks something that every match holds.
    #[inline]
    pub fn may_match(&self, text: &str, meter: &mut Meter) -> Result<bool> {
        self.required.as_ref().map_or(Ok(true), |finder| is_found(finder, text, meter))
    }

    /// Where the first match from `from` on starts. With `is_sticky` it must start there.
    pub fn first_match(
        &self,
        (text, from): (&str, usize),
        is_sticky: bool,
        matcher: &mut Matcher,
        meter: &mut Meter,
    ) -> Result<Option<usize>> {
        if from == 0 && !self.may_match(text, meter)? {
            return Ok(None);
        }
        matcher.begin(self, text, meter);
        matcher.skip_to(from);
        let found = matcher.find(self, text, is_sticky, meter);
        let start = matcher.group(0).map_or(from, |found| found.start);
        matcher.finish(meter);
        Ok(found?.then_some(start))
    }
}

impl Matcher {
    /// As [`Self::group`]. JavaScript can take half a surrogate pair, which UTF-8 cannot hold, so a character counts as
    /// being where its second half is.
    #[inline]
    pub fn whole_characters(&self, group: usize, text: &str) -> Option<Range<usize>> {
        self.group(group).map(|range| crate::base::meter::whole_characters(text, range))
    }
}
