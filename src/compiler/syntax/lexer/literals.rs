//! String literals, and the text and fields of f-strings.

use super::{Lexer, Mode, syntax_error};
use crate::base::error::Result;
use crate::compiler::syntax::strings::{Braces, Quotes, Stop, plain_literal_length};
use crate::compiler::syntax::token::{Spanned, Token};

/// How many fields may be open in one f-string, through their format specs. Python's limit.
const FIELD_NESTING: u8 = 3;

impl Lexer<'_> {
    #[inline(never)]
    pub(super) fn plain_string(&mut self, start: usize) -> Token {
        match plain_literal_length(&self.source.as_bytes()[start..]) {
            Some(len) => self.tokens.bump(len - 1),
            None => return self.any_string(start),
        }
        Token::String
    }

    #[inline(never)]
    fn any_string(&mut self, start: usize) -> Token {
        self.string(Token::String, start).unwrap_or_else(|error| self.fail(error).1)
    }

    #[inline]
    pub(super) fn string(&mut self, token: Token, start: usize) -> Result<Token> {
        let (quotes, opening) = Quotes::opening(&self.source.as_bytes()[start..]);
        self.tokens.bump(start + opening - self.at());
        if token == Token::FormatStart {
            return self.open(Mode::Format(quotes), start).map(|()| token);
        }
        match quotes.scan(self.rest(), Braces::None) {
            (len, Stop::Quotes) => self.tokens.bump(len + quotes.len),
            _ if matches!(self.modes.last(), Some((Mode::Field(..), _))) => return Err(self.unclosed()),
            _ => return Err(syntax_error("this string is never closed", start, start + opening)),
        }
        Ok(token)
    }

    /// The next token in an f-string's text, or in the spec of the innermost of its open `fields`.
    #[inline]
    pub(super) fn format_text(&mut self, quotes: Quotes, fields: u8) -> Result<Spanned> {
        let (len, stop) = quotes.scan(self.rest(), if fields == 0 { Braces::Single } else { Braces::All });
        if len > 0 {
            // Python 3.12 reads the escapes of a spec even in a raw string.
            return Ok(
                self.next_bytes(if quotes.raw && fields == 0 { Token::FormatRawText } else { Token::FormatText }, len)
            );
        }
        let at = self.at();
        let (token, len) = match (stop, fields) {
            (Stop::OpenBrace, _) => return self.open_field(quotes, fields, at).map(|token| self.next_bytes(token, 1)),
            (Stop::Quotes, 0) => (Token::FormatEnd, quotes.len),
            (Stop::CloseBrace, 0) => {
                return Err(
                    syntax_error("a single '}' in an f-string", at, at + 1).with_help("write }} for a plain brace")
                );
            }
            (Stop::CloseBrace, _) => (Token::FieldEnd, 1),
            (Stop::Unclosed, 1..) => {
                self.switch_mode(Mode::BrokenSpec(quotes, fields));
                return self.after_broken_spec();
            }
            _ => return Err(self.unclosed()),
        };
        self.modes.pop();
        Ok(self.next_bytes(token, len))
    }

    #[cold]
    pub(super) fn after_broken_spec(&mut self) -> Result<Spanned> {
        let token = self.tokens.next();
        self.special(token)
    }

    pub(super) fn open_field(&mut self, quotes: Quotes, fields: u8, at: usize) -> Result<Token> {
        if fields == FIELD_NESTING {
            return Err(syntax_error("format specs are nested too deeply", at, at + 1));
        }
        if fields > 0 {
            self.switch_mode(Mode::Spec(quotes, fields));
        }
        self.open(Mode::Field(quotes, fields + 1), at).map(|()| Token::FieldStart)
    }

    pub(super) fn conversion(&mut self, start: usize) -> Result<Token> {
        let token = match self.rest() {
            [b's', ..] => Token::ConvertStr,
            [b'r', ..] => Token::ConvertRepr,
            [b'a', ..] => Token::ConvertAscii,
            _ => return Err(syntax_error("a conversion in an f-string is !s, !r or !a", start, start + 1)),
        };
        self.tokens.bump(1);
        Ok(token)
    }
}
