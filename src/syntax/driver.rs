//! The loop that runs lalrpop's tables. `build.rs` puts it in the place of the library's own.
//!
//! That one grows its stacks from nothing, and is built around error recovery, which this grammar has no use for.

use lalrpop_util::ParseError;
use lalrpop_util::state_machine::{ParseResult, ParserAction, ParserDefinition, TokenTriple};

/// Room for the stacks of everyday code, and little enough for the allocator's fast path.
const USUAL_DEPTH: usize = 32;

#[inline]
pub(super) fn drive<D: ParserDefinition>(
    mut grammar: D,
    mut tokens: impl Iterator<Item = Result<TokenTriple<D>, ParseError<D::Location, D::Token, D::Error>>>,
) -> ParseResult<D> {
    let (mut states, mut symbols) = (Vec::with_capacity(USUAL_DEPTH), Vec::with_capacity(USUAL_DEPTH));
    let mut state = grammar.start_state();
    states.push(state);
    loop {
        let ahead = tokens.next().transpose()?;
        let column = match &ahead {
            Some((_, token, _)) => match grammar.token_to_index(token) {
                None => return Err(refused::<D>(&grammar, ahead)),
                column => column,
            },
            None => None,
        };
        loop {
            let action = match column {
                Some(column) => grammar.action(state, column),
                None => grammar.eof_action(state),
            };
            if let Some(next) = action.as_shift() {
                let (Some((start, token, end)), Some(column)) = (ahead, column) else {
                    return Err(refused::<D>(&grammar, None));
                };
                symbols.push((start, grammar.token_to_symbol(column, token), end));
                states.push(next);
                state = next;
                break;
            }
            let Some(rule) = action.as_reduce() else { return Err(refused::<D>(&grammar, ahead)) };
            match grammar.reduce(rule, ahead.as_ref().map(|token| &token.0), &mut states, &mut symbols) {
                Some(Ok(_)) if ahead.is_some() => return Err(refused::<D>(&grammar, ahead)),
                Some(outcome) => return outcome,
                None => state = states[states.len() - 1],
            }
        }
    }
}

/// `None` is the end of the source. Refusals are worded without the list of what was expected.
#[cold]
fn refused<D: ParserDefinition>(
    grammar: &D,
    token: Option<TokenTriple<D>>,
) -> ParseError<D::Location, D::Token, D::Error> {
    match token {
        Some(token) => ParseError::UnrecognizedToken { token, expected: Vec::new() },
        None => ParseError::UnrecognizedEof { location: grammar.start_location(), expected: Vec::new() },
    }
}
