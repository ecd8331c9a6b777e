//! What logos cannot do alone: indentation, brackets that join lines, and the modes of an f-string.

mod lines;
mod literals;

use logos::Logos;

use super::strings::{Quotes, plain_literal_length};
use super::token::{Spanned, Token};
use crate::base::error::{Error, Result, Span, error, without_bom};
use crate::base::limits::{SOURCE_NESTING, source_too_deep};
use crate::semantics::text::{invalid_in_identifier, is_space};

/// What counts as no indentation.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Margin {
    None,
    OfFirstLine,
}

/// Whether `vars['path']` is one token. That parses sooner, but a refusal is worded from Python's own tokens.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subscripts {
    Whole,
    Apart,
}

/// Something that is open.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Bracket(u8),
    Format(Quotes),
    /// A field's expression. The number counts the fields that are open in its f-string.
    Field(Quotes, u8),
    Spec(Quotes, u8),
    /// After a line break in a spec between single quotes, only fields may follow.
    BrokenSpec(Quotes, u8),
}

/// An indentation, measured with a tab as up to 8 columns and as 1. The two must agree on every comparison.
type Indentation = (u32, u32);

pub(super) struct Lexer<'s> {
    pub source: &'s str,
    tokens: logos::Lexer<'s, Token>,
    /// What is open, and where it opened.
    modes: Vec<(Mode, u32)>,
    margin: Option<Indentation>,
    blocks: Vec<Indentation>,
    dedents_due: usize,
    at_line_start: bool,
    /// Whether the next token is simply the next from logos: no indentation is due, and no text of an f-string.
    is_in_code: bool,
    subscripts: Subscripts,
    /// Why the last token was [`Token::Invalid`].
    pub failure: Option<Error>,
}

#[cold]
fn syntax_error(message: impl std::fmt::Display, start: usize, end: usize) -> Error {
    error!(Syntax, "{message}").at(Span::new(start, end))
}

/// Whether `text` is sure to start with no blank, comment or continuation.
#[inline]
fn starts_with_token(text: &[u8]) -> bool {
    matches!(text, [first @ b'!'..=b'~', ..] if !matches!(first, b'#' | b'\\'))
}

impl<'s> Lexer<'s> {
    #[inline]
    pub fn new(source: &'s str, margin: Margin, subscripts: Subscripts) -> Self {
        // Most code starts with its first token, and has no line to measure.
        let is_in_code = starts_with_token(source.as_bytes());
        let (code, margin) = match margin {
            _ if is_in_code => (source, Some((0, 0))),
            Margin::None => (without_bom(source).trim_start_matches(is_space), Some((0, 0))),
            Margin::OfFirstLine => (without_bom(source), None),
        };
        let mut tokens = Token::lexer(source);
        tokens.bump(source.len() - code.len());
        let (modes, blocks, at_line_start) = (Vec::new(), Vec::new(), !is_in_code);
        Self {
            source,
            tokens,
            modes,
            margin,
            blocks,
            dedents_due: 0,
            at_line_start,
            is_in_code,
            subscripts,
            failure: None,
        }
    }

    /// The tokens before the first that is invalid.
    pub fn valid_tokens(self) -> impl Iterator<Item = Spanned> {
        self.take_while(|token| token.1 != Token::Invalid)
    }

    #[inline]
    fn at(&self) -> usize {
        self.tokens.span().end
    }

    #[inline]
    fn rest(&self) -> &'s [u8] {
        &self.source.as_bytes()[self.at()..]
    }

    /// The next `len` bytes, as a token.
    #[inline]
    fn next_bytes(&mut self, token: Token, len: usize) -> Spanned {
        let start = self.at();
        self.tokens.bump(len);
        (start as u32, token, (start + len) as u32)
    }

    #[inline]
    fn open(&mut self, mode: Mode, start: usize) -> Result<()> {
        if self.modes.capacity() == 0 {
            self.modes = Vec::with_capacity(8);
        }
        self.modes.push((mode, start as u32));
        self.check_nesting(start)
    }

    #[inline]
    fn check_nesting(&self, at: usize) -> Result<()> {
        if self.modes.len() + self.blocks.len() > SOURCE_NESTING {
            return Err(source_too_deep().at(Span::new(at, at)));
        }
        Ok(())
    }

    /// Takes note of what the slower ways to a token have left open, and of their failure.
    #[inline(always)]
    fn settle(&mut self, outcome: Result<Spanned>) -> Spanned {
        let is_in_text =
            matches!(self.modes.last(), Some((Mode::Format(_) | Mode::Spec(..) | Mode::BrokenSpec(..), _)));
        self.is_in_code = !self.at_line_start && self.dedents_due == 0 && !is_in_text;
        outcome.unwrap_or_else(|error| self.fail(error))
    }

    #[cold]
    fn fail(&mut self, error: Error) -> Spanned {
        self.failure = Some(error);
        (0, Token::Invalid, 0)
    }

    /// The next token, at the start of a line or in the text of an f-string.
    #[inline(never)]
    fn outside_code(&mut self) -> Option<Spanned> {
        if self.at_line_start
            && let Some(indent) = self.start_line().transpose()
        {
            return Some(self.settle(indent));
        }
        let outcome = match self.modes.last() {
            _ if self.dedents_due > 0 => {
                self.dedents_due -= 1;
                Ok(self.next_bytes(Token::Dedent, 0))
            }
            Some(&(Mode::Format(quotes), _)) => self.format_text(quotes, 0),
            Some(&(Mode::Spec(quotes, fields), _)) => self.format_text(quotes, fields),
            Some((Mode::BrokenSpec(..), _)) => self.after_broken_spec(),
            _ if self.at_line_start => return None,
            _ => {
                self.is_in_code = true;
                return Some(self.code());
            }
        };
        Some(self.settle(outcome))
    }

    /// The next token of an expression or a statement. Those that change little are dealt with here.
    #[inline(always)]
    fn code(&mut self) -> Spanned {
        use Token::{
            And, Assign, Augmenter, CloseBracket, CloseParen, Comma, Comparer, Dot, Elif, Else, False, Float, If, In,
            Integer, Is,
        };
        use Token::{Minus, Name, Not, OpenBracket, OpenParen, Operator, Or, Plus, Power, Star, True};
        // Logos is slow to start over after skipping, and most tokens follow one space.
        let start = self.at() + usize::from(self.source.as_bytes().get(self.at()) == Some(&b' '));
        if let Some(rest) = self.source.as_bytes()[start..].strip_prefix(b"vars[")
            && let Some(len) = self.literal_subscript(rest)
        {
            self.tokens.bump(start - self.at() + "vars[".len() + len);
            return (start as u32, Token::Path, self.at() as u32);
        }
        if start > self.at() {
            self.tokens.bump(1);
        }
        let (found, start) = (self.tokens.next(), self.tokens.span().start);
        let Some(Ok(token)) = found else { return self.special_code(found) };
        let token = match token {
            Name | Float | If | Elif | Else | And | Or | Not | In | Is | True | False | Token::None => token,
            Comma | Dot | Assign | Plus | Minus | Star | Power | Operator(_) | Comparer(_) | Augmenter(_) => token,
            Integer if self.source.as_bytes()[start] != b'0' => token,
            Token::Colon if self.modes.is_empty() => token,
            Token::Newline if self.modes.is_empty() => {
                (self.at_line_start, self.is_in_code) = (true, false);
                token
            }
            OpenParen | OpenBracket => self.open_bracket(token, start),
            CloseParen | CloseBracket => self.close_bracket(token),
            Token::String => self.plain_string(start),
            _ => return self.special_code(found),
        };
        (start as u32, token, self.at() as u32)
    }

    /// The length of the plain literal and the `]` that start `rest`, if they are to be one token with `vars[`.
    #[inline(always)]
    fn literal_subscript(&self, rest: &[u8]) -> Option<usize> {
        let len = plain_literal_length(rest)?;
        let has_room = self.modes.len() + self.blocks.len() < SOURCE_NESTING;
        (rest.get(len) == Some(&b']') && has_room && self.subscripts == Subscripts::Whole).then_some(len + 1)
    }

    #[inline(never)]
    fn open_bracket(&mut self, token: Token, start: usize) -> Token {
        match self.open(Mode::Bracket(self.source.as_bytes()[start]), start) {
            Ok(()) => token,
            Err(error) => self.fail(error).1,
        }
    }

    /// The parser rejects a closer that does not fit.
    #[inline]
    fn close_bracket(&mut self, token: Token) -> Token {
        self.modes.pop_if(|(mode, _)| matches!(mode, Mode::Bracket(_)));
        token
    }

    #[inline(never)]
    fn special_code(&mut self, found: Option<Result<Token, ()>>) -> Spanned {
        let outcome = self.special(found);
        self.settle(outcome)
    }

    /// Goes on from a token that may be skipped, change the mode, or be longer than logos saw.
    #[inline(always)]
    fn special(&mut self, first: Option<Result<Token, ()>>) -> Result<Spanned> {
        let mut first = Some(first);
        loop {
            let Some(token) = first.take().unwrap_or_else(|| self.tokens.next()) else { return self.end_of_source() };
            let (start, mode) = (self.tokens.span().start, self.modes.last().map(|&(mode, _)| mode));
            let token = match (token.map_err(|()| self.bad_character(start))?, mode) {
                (Token::Comment, _) => {
                    self.skip_comment();
                    continue;
                }
                (Token::Continuation, _) if self.rest().is_empty() => return Err(self.bad_character(start)),
                (Token::Continuation, _) | (Token::Newline, Some(_)) => continue,
                (Token::Newline, None) => {
                    self.at_line_start = true;
                    Token::Newline
                }
                (Token::CloseBrace, Some(Mode::Field(..) | Mode::BrokenSpec(..))) => {
                    self.modes.pop();
                    Token::FieldEnd
                }
                (Token::OpenBrace, Some(Mode::BrokenSpec(quotes, fields))) => self.open_field(quotes, fields, start)?,
                (_, Some(Mode::BrokenSpec(..))) => return Err(self.unclosed()),
                (Token::Colon | Token::Forbidden, Some(Mode::Field(quotes, fields)))
                    if self.source.as_bytes()[start] == b':' =>
                {
                    self.tokens = Token::lexer(self.source);
                    self.tokens.bump(start + 1);
                    self.switch_mode(Mode::Spec(quotes, fields));
                    Token::Colon
                }
                (Token::Bang, Some(Mode::Field(..))) => self.conversion(start)?,
                (token @ (Token::OpenParen | Token::OpenBracket | Token::OpenBrace), _) => {
                    self.open(Mode::Bracket(self.source.as_bytes()[start]), start)?;
                    token
                }
                (token @ (Token::CloseParen | Token::CloseBracket | Token::CloseBrace), _) => self.close_bracket(token),
                (token @ (Token::String | Token::Bytes | Token::FormatStart), _) => self.string(token, start)?,
                (Token::WideName, _) => self.wide_name(start)?,
                (Token::Integer, _) if self.source.as_bytes()[start..].starts_with(b"0or") => {
                    return Err(syntax_error("invalid octal literal", start, start + 2));
                }
                (token, _) => token,
            };
            return Ok((start as u32, token, self.at() as u32));
        }
    }

    fn switch_mode(&mut self, mode: Mode) {
        if let Some(top) = self.modes.last_mut() {
            top.0 = mode;
        }
    }

    fn end_of_source(&mut self) -> Result<Spanned> {
        self.at_line_start = true;
        if self.modes.is_empty() { Ok(self.next_bytes(Token::Newline, 0)) } else { Err(self.unclosed()) }
    }

    #[cold]
    fn unclosed(&self) -> Error {
        let (mode, start) = self.modes.last().map_or((None, 0), |&(mode, start)| (Some(mode), start as usize));
        match mode {
            Some(Mode::Bracket(bracket)) => {
                syntax_error(format_args!("'{}' is never closed", bracket as char), start, start + 1)
            }
            Some(Mode::Format(_)) => syntax_error("this f-string is never closed", start, start + 1),
            _ => syntax_error("this field of an f-string is never closed", start, start + 1)
                .with_help("write {{ for a plain brace"),
        }
    }

    #[cold]
    fn bad_character(&self, at: usize) -> Error {
        let c = self.source.get(at..).and_then(|rest| rest.chars().next()).unwrap_or_default();
        let error = syntax_error(format_args!("invalid character {c:?} (U+{:04X})", c as u32), at, at + c.len_utf8());
        let plain = match c {
            '\\' => return error.reworded("a backslash outside a string must end a line that is continued"),
            '?' => return error.with_help("a condition is written: a if test else b"),
            '“' | '”' | '「' | '」' => "\"".into(),
            '‘' | '’' | '`' => "'".into(),
            '【' => "[".into(),
            '】' => "]".into(),
            '。' => ".".into(),
            _ => super::normalised(&c.to_string()).into_owned(),
        };
        match plain.as_str() {
            " " => error.with_help("use a plain space"),
            _ if plain.is_ascii() && !c.is_ascii() => error.with_help(format!("use the plain {plain} instead")),
            _ => error,
        }
    }

    #[cold]
    fn wide_name(&self, start: usize) -> Result<Token> {
        let name = &self.source[start..self.at()];
        match invalid_in_identifier(name) {
            Some((at, _)) => Err(self.bad_character(start + at)),
            None => Ok(match &*super::normalised(name) {
                "vars" => Token::Vars,
                "True" | "False" | "None" => {
                    return Err(self.bad_character(start + name.find(|c| c > '\x7f').unwrap_or(0)));
                }
                _ => Token::Name,
            }),
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Spanned;

    #[inline(always)]
    fn next(&mut self) -> Option<Spanned> {
        if self.is_in_code { Some(self.code()) } else { self.outside_code() }
    }
}
