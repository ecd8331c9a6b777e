//! What a key's pattern shows of where it can match, so that it is not tried on the whole scan text in every round.
//!
//! This reads only the plainest parts of a pattern, and takes anything else to match any text.

use std::iter::Peekable;
use std::str::Chars;

use crate::regex::Flags;
use crate::semantics::words::WordIndex;

const DEEPEST: usize = 8;
const MOST_HINTS: usize = 32;

/// Words of which every match holds one, if there are such. They are to be looked for in lower case.
pub(super) fn hints_of(pattern: &str, flags: Flags) -> Vec<String> {
    let mut reader = Reader { rest: pattern.chars().peekable(), flags };
    let hints = reader.alternatives(0).unwrap_or_default();
    if reader.rest.next().is_none() && hints.len() <= MOST_HINTS { hints } else { Vec::new() }
}

struct Reader<'p> {
    rest: Peekable<Chars<'p>>,
    flags: Flags,
}

/// Of two sets of hints, the better is the one whose shortest is longer.
fn keep_better(best: &mut Vec<String>, other: Vec<String>) {
    let shortest = |hints: &[String]| hints.iter().map(String::len).min().unwrap_or(0);
    if shortest(&other) > shortest(best) {
        *best = other;
    }
}

impl Reader<'_> {
    /// Reads up to a `)` or the end. These two give `None` if they cannot tell where a part ends.
    fn alternatives(&mut self, depth: usize) -> Option<Vec<String>> {
        let mut all = self.sequence(depth)?;
        while self.rest.next_if_eq(&'|').is_some() {
            let more = self.sequence(depth)?;
            if more.is_empty() || all.is_empty() { all.clear() } else { all.extend(more) }
        }
        Some(all)
    }

    fn sequence(&mut self, depth: usize) -> Option<Vec<String>> {
        let (mut best, mut word) = (Vec::new(), String::new());
        while let Some(c) = self.rest.next_if(|c| !matches!(c, '|' | ')')) {
            let mut of_group = Vec::new();
            match c {
                '(' if depth < DEEPEST => of_group = self.group(depth + 1)?,
                '(' | '{' => return None,
                '[' => self.skip_class()?,
                // The escapes that are longer than this have digits, or one of these letters.
                '\\' => drop(self.rest.next().filter(|c| !c.is_ascii_digit() && !"cxukpP".contains(*c))?),
                _ => {}
            }
            let is_repeated = self.skip_quantifier()?;
            if !is_repeated && self.is_literal(c) && word.len() + c.len_utf8() <= WordIndex::LONGEST_WORD {
                word.push(c);
                continue;
            }
            keep_better(&mut best, vec![std::mem::take(&mut word)]);
            if !is_repeated {
                keep_better(&mut best, of_group);
            }
        }
        keep_better(&mut best, vec![word]);
        Some(best)
    }

    fn group(&mut self, depth: usize) -> Option<Vec<String>> {
        // Lookarounds and named groups give no hints.
        let is_plain = self.rest.next_if_eq(&'?').is_none() || self.rest.next()? == ':';
        let hints = self.alternatives(depth)?;
        self.rest.next_if_eq(&')')?;
        Some(if is_plain { hints } else { Vec::new() })
    }

    fn skip_class(&mut self) -> Option<()> {
        loop {
            match self.rest.next()? {
                ']' => return Some(()),
                '\\' => drop(self.rest.next()?),
                _ => {}
            }
        }
    }

    /// Says whether there was one.
    fn skip_quantifier(&mut self) -> Option<bool> {
        match self.rest.next_if(|c| matches!(c, '?' | '*' | '+' | '{')) {
            None => return Some(false),
            Some('{') => {
                while self.rest.next_if(|c| c.is_ascii_digit() || *c == ',').is_some() {}
                self.rest.next_if_eq(&'}')?;
            }
            Some(_) => {}
        }
        self.rest.next_if_eq(&'?');
        Some(true)
    }

    /// Whether all that `c` matches has the same lower case as it has, wherever it stands.
    fn is_literal(&self, c: char) -> bool {
        match c {
            // Unicode folds the long s to this letter.
            's' | 'S' => !(self.flags.ignores_case && self.flags.is_unicode),
            ' ' | '_' | '-' | '\'' => true,
            _ if c.is_ascii() => c.is_ascii_alphanumeric(),
            'Σ' | 'σ' | 'ς' => false,
            _ => {
                c.is_alphabetic() && (!self.flags.ignores_case || c.to_lowercase().eq([c]) && c.to_uppercase().eq([c]))
            }
        }
    }
}

/// Whether a pattern surely cannot match both LF and U+0001, which stand between the pieces of a scan text.
pub(crate) fn stays_in_one_piece(pattern: &str, flags: Flags) -> bool {
    let (mut may_match_mark, mut may_match_lf) = (false, pattern.contains('['));
    let mut rest = pattern.chars();
    while let Some(c) = rest.next() {
        match c {
            '\\' => match rest.next() {
                Some('b' | 'B' | 'd' | 'w') => {}
                Some('s' | 'n' | 'r' | 't') => may_match_lf = true,
                Some(escaped) if escaped.is_ascii_punctuation() => {}
                _ => return false,
            },
            '.' if !flags.dot_is_all => may_match_mark = true,
            _ if c == '.' || c.is_control() => return false,
            _ => {}
        }
    }
    !(pattern.contains("[^") || may_match_mark && may_match_lf)
}
