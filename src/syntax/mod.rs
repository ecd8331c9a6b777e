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
use crate::error::{Result, Span, error};

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused, unreachable_pub)]
    grammar,
    "/python.rs"
);

/// Parses a piece of code, and gives its statements.
///
/// Blank space before the first statement is ignored. If the code is not valid that way, it is read again as a block
/// that was indented as a whole.
pub(crate) fn parse(source: &str) -> Result<(Ast<'_>, List)> {
    if let Some(at) = memchr::memchr(0, source.as_bytes()) {
        return Err(error!(Syntax, "source cannot hold a null character").at(Span::new(at, at + 1)));
    }
    parse_from(source, Margin::None).or_else(|first| {
        parse_from(source, Margin::OfFirstLine).map_err(|second| {
            let progress = |error: &crate::error::Error| error.span().map(|span| span.start);
            if progress(&second) > progress(&first) { second } else { first }
        })
    })
}

fn parse_from(source: &str, margin: Margin) -> Result<(Ast<'_>, List)> {
    let mut ast = Ast::new(source);
    match grammar::ModuleParser::new().parse(&mut ast, Lexer::new(source, margin)) {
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
