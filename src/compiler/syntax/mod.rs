//! From source text to a flat syntax tree.

pub(crate) mod ast;
mod driver;
mod lexer;
mod literal;
mod refusal;
mod strings;
mod token;

use std::borrow::Cow;

use lalrpop_util::ParseError;
pub(crate) use refusal::{refuse_attribute, refuse_call, refuse_subscript};

use self::ast::{Ast, List};
use self::lexer::{Lexer, Margin, Subscripts};
use self::token::{Spanned, Token};
use crate::base::error::{Error, Result, Span, error, without_bom};
use crate::base::meter::Meter;
use crate::semantics::text::is_space;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused, unreachable_pub)]
    grammar,
    "/python.rs"
);

/// Parses a piece of code, and gives its statements.
///
/// Blank space before the first statement is ignored. If the code is not valid that way, it is read again as a block
/// that was indented as a whole.
#[inline]
pub(crate) fn parse<'s>(source: &'s str, has_names: bool, meter: &mut Meter) -> Result<(Ast<'s>, List)> {
    let mut ast = Ast::new(source);
    let statements = parse_into(&mut ast, has_names, meter)?;
    Ok((ast, statements))
}

fn parse_into(ast: &mut Ast, has_names: bool, meter: &mut Meter) -> Result<List> {
    let source = ast.source;
    if let Some(at) = memchr::memchr(0, source.as_bytes()) {
        return Err(error!(Syntax, "source cannot hold a null character").at(Span::new(at, at + 1)));
    }
    parse_from(ast, Margin::None, Subscripts::Whole, has_names, meter).or_else(|first| {
        if first.is_fatal() || !without_bom(source).starts_with(|c| is_space(c) || c == '#' || c == '\\') {
            return Err(first);
        }
        ast.clear();
        parse_from(ast, Margin::OfFirstLine, Subscripts::Whole, has_names, meter).map_err(|second| {
            let progress = |error: &Error| error.span().map(|span| span.start);
            if second.is_fatal() || progress(&second) > progress(&first) { second } else { first }
        })
    })
}

/// The lexer's tokens, with a look at the clock now and then. The source has been paid for as a whole.
struct TimedTokens<'t, 's, 'm> {
    lexer: &'t mut Lexer<'s>,
    meter: &'t mut Meter<'m>,
    until_clock: usize,
    /// The last token, where there are plain names.
    previous: Option<Token>,
}

impl TimedTokens<'_, '_, '_> {
    /// A plain name goes on with a subscript, or with any word after a dot, as in `mail.from`.
    #[inline(never)]
    fn among_names(&mut self, previous: Token) -> Option<Spanned> {
        let (start, token, end) = self.lexer.next()?;
        let written = &self.lexer.source.as_bytes()[start as usize..end as usize];
        let token = match (previous, token) {
            (Token::Name | Token::CloseBracket | Token::Path, Token::OpenBracket) => Token::Subscript,
            (Token::Dot, _) if !written.is_empty() && written.iter().all(u8::is_ascii_alphabetic) => Token::Name,
            _ => token,
        };
        self.previous = Some(token);
        Some((start, token, end))
    }
}

const TOKENS_BETWEEN_CLOCKS: usize = 1 << 13;

impl Iterator for TimedTokens<'_, '_, '_> {
    type Item = Spanned;

    #[inline(always)]
    fn next(&mut self) -> Option<Spanned> {
        self.until_clock -= 1;
        if self.until_clock == 0 {
            self.until_clock = TOKENS_BETWEEN_CLOCKS;
            if let Err(error) = self.meter.check_time() {
                self.lexer.failure = Some(error);
                return Some((0, Token::Invalid, 0));
            }
        }
        match self.previous {
            Some(previous) => self.among_names(previous),
            None => self.lexer.next(),
        }
    }
}

#[inline(never)]
fn parse_from(
    ast: &mut Ast,
    margin: Margin,
    subscripts: Subscripts,
    has_names: bool,
    meter: &mut Meter,
) -> Result<List> {
    let mut lexer = Lexer::new(ast.source, margin, subscripts);
    let previous = has_names.then_some(Token::Newline);
    let tokens = TimedTokens { lexer: &mut lexer, meter, until_clock: TOKENS_BETWEEN_CLOCKS, previous };
    let refused = match grammar::ModuleParser::new().parse(ast, tokens) {
        Ok(statements) => return Ok(statements),
        Err(ParseError::User { error }) => return Err(error),
        Err(ParseError::UnrecognizedToken { token, .. } | ParseError::ExtraToken { token }) => Some(token),
        Err(_) => None,
    };
    if let Some(error) = lexer.failure {
        return Err(error);
    }
    if subscripts == Subscripts::Whole {
        ast.clear();
        return parse_from(ast, margin, Subscripts::Apart, has_names, meter);
    }
    let as_lexed = |token| if token == Token::Subscript { Token::OpenBracket } else { token };
    let refused = refused.map(|(start, token, end)| (start, as_lexed(token), end));
    Err(refusal::explain(Lexer::new(ast.source, margin, subscripts), refused))
}

/// A name as Python compares it, in which full-width letters are the plain ones.
#[inline]
pub(crate) fn normalised(name: &str) -> Cow<'_, str> {
    #[cold]
    fn composed(name: &str) -> String {
        crate::base::unicode::nfkc(name)
    }
    if name.is_ascii() { Cow::Borrowed(name) } else { Cow::Owned(composed(name)) }
}
