//! What follows a backslash in a JavaScript pattern.

use super::parse::{Parser, group_name};
use super::set::{DIGITS, FOLDED_WORD, SPACES, Set, WORD};
use crate::base::error::{Quoted, Result};
use crate::regex::class::LAST_CODE;
use crate::regex::tree::{Node, Tree};

impl Parser<'_, '_> {
    /// Takes a backreference, if that is what comes next.
    pub fn backreference(&mut self) -> Result<Option<Tree>> {
        let before = self.cursor.rest;
        let group = if (self.flags.is_unicode || !self.names.is_empty()) && self.cursor.eat("k<") {
            let name = group_name(&mut self.cursor)?;
            let unknown = || self.cursor.error(format_args!("no group is named {}", Quoted(name)));
            *self.names.get(name).ok_or_else(unknown)?
        } else {
            self.cursor.digits(10, 12).parse().unwrap_or(0)
        };
        if before.starts_with('0') || !(1..=self.groups).contains(&group) {
            self.cursor.rest = before;
            return Ok(None);
        }
        self.reads_groups = true;
        Ok(Some(Tree::new(Node::Recall { group: group as u32, ignores_case: self.flags.ignores_case })))
    }

    /// The code that is meant, or `None` for a category, which it adds to `set`.
    pub fn escape(&mut self, set: &mut Set, is_in_class: bool) -> Result<Option<u32>> {
        let (start, before, is_strict) = (self.cursor.at() - 1, self.cursor.rest, self.flags.is_unicode);
        let letter = self.cursor.escaped()?;
        let category = match letter.to_ascii_lowercase() {
            'd' => Some(DIGITS),
            's' => Some(SPACES),
            'w' => Some(if is_strict && self.flags.ignores_case { FOLDED_WORD } else { WORD }),
            'p' if is_strict => return self.property(set, letter == 'P').map(|()| None),
            _ => None,
        };
        if let Some(ranges) = category {
            set.add_category(ranges, letter.is_ascii_uppercase());
            return Ok(None);
        }
        let after_letter = self.cursor.rest;
        let code = match letter {
            'b' => Some(0x8),
            't' => Some(0x9),
            'n' => Some(0xa),
            'v' => Some(0xb),
            'f' => Some(0xc),
            'r' => Some(0xd),
            'c' => self.control(is_in_class && !is_strict),
            'x' => self.hexadecimal(2),
            'u' => self.unicode(),
            '0' if !after_letter.starts_with(|c: char| c.is_ascii_digit()) => Some(0),
            '0'..='7' if !is_strict => {
                self.cursor.rest = before;
                u32::from_str_radix(self.cursor.digits(8, if letter < '4' { 3 } else { 2 }), 8).ok()
            }
            '^' | '$' | '\\' | '.' | '*' | '+' | '?' | '(' | ')' | '[' | ']' | '{' | '}' | '|' | '/' => {
                Some(letter.into())
            }
            '-' if is_in_class => Some(letter.into()),
            _ => None,
        };
        if code.is_some() {
            return Ok(code);
        }
        if is_strict || letter == 'k' && !self.names.is_empty() {
            return Err(self.cursor.error_at(start, "bad escape"));
        }
        // An escape that means nothing stands for its letter, but `\c` for both its characters.
        self.cursor.rest = if letter == 'c' { before } else { after_letter };
        Ok(Some(if letter == 'c' { '\\' } else { letter }.into()))
    }

    fn property(&mut self, set: &mut Set, is_complement: bool) -> Result<()> {
        let name = if self.cursor.eat("{") { self.cursor.until('}')?.unwrap_or_default() } else { "" };
        if set.add_property(name, is_complement, self.meter)? {
            return Ok(());
        }
        Err(self.cursor.error(format_args!("there is no Unicode property {}", Quoted(name))))
    }

    fn control(&mut self, takes_digits: bool) -> Option<u32> {
        let is_allowed = |c: &char| c.is_ascii_alphabetic() || takes_digits && (c.is_ascii_digit() || *c == '_');
        self.cursor.next().filter(is_allowed).map(|c| u32::from(c) % 32)
    }

    fn hexadecimal(&mut self, count: usize) -> Option<u32> {
        let digits = self.cursor.digits(16, count);
        u32::from_str_radix(digits, 16).ok().filter(|_| digits.len() == count)
    }

    /// With the flag `u`, `\u{1F525}` and `\uD83D\uDD25` are one character each.
    fn unicode(&mut self) -> Option<u32> {
        if self.flags.is_unicode && self.cursor.eat("{") {
            let code = u32::from_str_radix(self.cursor.digits(16, usize::MAX), 16).ok()?;
            return (code <= LAST_CODE && self.cursor.eat("}")).then_some(code);
        }
        let (first, after_first) = (self.hexadecimal(4)?, self.cursor.rest);
        if self.flags.is_unicode
            && (0xd800..0xdc00).contains(&first)
            && self.cursor.eat("\\u")
            && let Some(second @ 0xdc00..0xe000) = self.hexadecimal(4)
        {
            return Some(0x1_0000 + (first - 0xd800) * 0x400 + (second - 0xdc00));
        }
        self.cursor.rest = after_first;
        Some(first)
    }
}
