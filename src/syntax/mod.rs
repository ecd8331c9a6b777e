//! From source text to a flat syntax tree.

pub(crate) mod ast;
mod lexer;
mod literal;
mod refusal;
mod strings;
mod token;

use std::borrow::Cow;

use lalrpop_util::ParseError;
pub(crate) use refusal::{refuse_attribute, refuse_call};
use unicode_normalization::UnicodeNormalization;

use self::ast::{Ast, List};
use self::lexer::{Lexer, Margin};
use crate::error::{Result, Span, error, without_bom};
use crate::meter::Meter;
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
pub(crate) fn parse<'s>(source: &'s str, meter: &mut Meter) -> Result<(Ast<'s>, List)> {
    if let Some(at) = memchr::memchr(0, source.as_bytes()) {
        return Err(error!(Syntax, "source cannot hold a null character").at(Span::new(at, at + 1)));
    }
    parse_from(source, Margin::None, meter).or_else(|first| {
        if first.is_fatal() || !without_bom(source).starts_with(|c| is_space(c) || c == '#' || c == '\\') {
            return Err(first);
        }
        parse_from(source, Margin::OfFirstLine, meter).map_err(|second| {
            let progress = |error: &crate::error::Error| error.span().map(|span| span.start);
            if second.is_fatal() || progress(&second) > progress(&first) { second } else { first }
        })
    })
}

fn parse_from<'s>(source: &'s str, margin: Margin, meter: &mut Meter) -> Result<(Ast<'s>, List)> {
    /// The source has been paid for as a whole, so the clock is read once in this many tokens.
    const STRETCH: usize = 1 << 13;
    let mut ast = Ast::new(source);
    let tokens = Lexer::new(source, margin).zip(1_usize..).map(|(token, count)| match count % STRETCH {
        0 => meter.check_time().and(token),
        _ => token,
    });
    match grammar::ModuleParser::new().parse(&mut ast, tokens) {
        Ok(statements) => Ok((ast, statements)),
        Err(ParseError::User { error }) => Err(error),
        Err(ParseError::UnrecognizedToken { token, .. } | ParseError::ExtraToken { token }) => {
            Err(refusal::explain(Lexer::new(source, margin), Some(token)))
        }
        Err(_) => Err(refusal::explain(Lexer::new(source, margin), None)),
    }
}

/// A name as Python compares it, in which full-width letters are the plain ones.
#[inline]
pub(crate) fn normalised(name: &str) -> Cow<'_, str> {
    #[cold]
    fn composed(name: &str) -> String {
        name.nfkc().collect()
    }
    if name.is_ascii() { Cow::Borrowed(name) } else { Cow::Owned(composed(name)) }
}
