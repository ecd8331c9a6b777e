//! Reading a pattern or a replacement: characters, names and escapes.

use std::fmt::Display;

use crate::base::error::{Error, Quoted, Result, error, fail};
use crate::base::tables::CharacterNames;
use crate::semantics::text::invalid_in_identifier;

pub(super) struct Cursor<'a> {
    source: &'a str,
    pub rest: &'a str,
}

/// A group, as `\g<...>` and `(?(...)` name one.
pub(super) enum GroupName<'a> {
    Number(usize),
    Name(&'a str),
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, rest: source }
    }

    /// The offset in bytes.
    pub fn at(&self) -> usize {
        self.source.len() - self.rest.len()
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    #[cold]
    pub fn error_at(&self, offset: usize, message: impl Display) -> Error {
        error!(Pattern, "{message} at position {}", self.source[..offset].chars().count())
    }

    #[cold]
    pub fn error(&self, message: impl Display) -> Error {
        self.error_at(self.at(), message)
    }

    /// Takes up to `most` digits.
    pub fn digits(&mut self, radix: u32, most: usize) -> &'a str {
        let count = self.rest.bytes().take(most).take_while(|&byte| char::from(byte).is_digit(radix)).count();
        let digits;
        (digits, self.rest) = self.rest.split_at(count);
        digits
    }

    /// Takes all up to a `terminator` that is not escaped, and that too. `None` if the end came first.
    pub fn until(&mut self, terminator: char) -> Result<Option<&'a str>> {
        let start = self.at();
        while let Some(c) = self.next() {
            if c == terminator {
                return Ok(Some(&self.source[start..self.at() - 1]));
            } else if c == '\\' {
                self.escaped()?;
            }
        }
        Ok(None)
    }

    /// The character after a backslash.
    pub fn escaped(&mut self) -> Result<char> {
        self.next().ok_or_else(|| self.error_at(self.at() - 1, "bad escape (end of pattern)"))
    }

    pub fn name(&mut self, terminator: char) -> Result<&'a str> {
        let start = self.at();
        match self.group(terminator)? {
            GroupName::Name(name) => Ok(name),
            GroupName::Number(_) => Err(self.error_at(start, "a group's name cannot be a number")),
        }
    }

    pub fn group(&mut self, terminator: char) -> Result<GroupName<'a>> {
        let start = self.at();
        match self.until(terminator)? {
            None => Err(self.error_at(start, format_args!("missing {terminator}, unterminated name"))),
            Some("") => Err(self.error_at(start, "missing group name")),
            Some(name) if name.bytes().all(|byte| byte.is_ascii_digit()) => {
                Ok(GroupName::Number(name.parse().unwrap_or(usize::MAX)))
            }
            Some(name) if invalid_in_identifier(name).is_none() => Ok(GroupName::Name(name)),
            Some(name) => Err(self.error_at(start, format_args!("bad character in group name {}", Quoted(name)))),
        }
    }

    /// After a backslash outside a class: the number of a group, if the digits are not an octal escape.
    pub fn group_number(&mut self) -> Option<usize> {
        match self.rest.as_bytes() {
            [b'1'..=b'7', b'0'..=b'7', b'0'..=b'7', ..] => None,
            [b'1'..=b'9', ..] => {
                Some(self.digits(10, 2).bytes().fold(0, |number, digit| number * 10 + usize::from(digit - b'0')))
            }
            _ => None,
        }
    }

    /// After a backslash: an escape that patterns and replacements share. `None` for an escaped punctuation mark.
    pub fn simple_escape(&mut self) -> Result<Option<char>> {
        let start = self.at() - 1;
        if let Ok(code) = u32::from_str_radix(self.digits(8, 3), 8) {
            let byte = u8::try_from(code).map_err(|_| self.error_at(start, "octal escape outside of range 0-0o377"))?;
            return Ok(Some(byte.into()));
        }
        Ok(Some(match self.escaped()? {
            'a' => '\x07',
            'b' => '\x08',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            '\\' => '\\',
            c if c.is_ascii_alphanumeric() => return Err(self.error_at(start, format_args!("bad escape \\{c}"))),
            _ => {
                self.rest = &self.source[start + 1..];
                return Ok(None);
            }
        }))
    }

    /// After a backslash in a pattern: the code of the character that is meant.
    pub fn character_escape(&mut self) -> Result<u32> {
        let start = self.at() - 1;
        if let Some((_, count)) = [("x", 2), ("u", 4), ("U", 8)].into_iter().find(|(letter, _)| self.eat(letter)) {
            let digits = self.digits(16, count);
            let code = u32::from_str_radix(digits, 16).ok().filter(|&code| digits.len() == count && code < 0x11_0000);
            return code.ok_or_else(|| self.error_at(start, "incomplete or out-of-range escape"));
        }
        if self.eat("N{") {
            let name = self.until('}')?.unwrap_or_default();
            let unknown = || self.error_at(start, format_args!("undefined character name {}", Quoted(name)));
            let Some(names) = CharacterNames::available() else {
                fail!(
                    Request,
                    "\\N{{...}} in a pattern needs Unicode's names, which are not loaded; write the character itself, or {}",
                    CharacterNames::HOW_TO_LOAD
                )
            };
            return (names.find)(name).map(u32::from).ok_or_else(unknown);
        }
        Ok(match self.simple_escape()? {
            Some(c) => c.into(),
            None => self.escaped()?.into(),
        })
    }
}
