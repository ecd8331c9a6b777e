//! The loop that runs lalrpop's tables. `build.rs` puts it in the place of the library's own.
//!
//! That one grows its stacks from nothing, and is built around error recovery, which this grammar has no use for.

use lalrpop_util::ParseError;
use lalrpop_util::state_machine::{ParseResult, ParserAction, ParserDefinition, TokenTriple};

/// Room for the stacks of everyday code, and little enough for the allocator's fast path.
const USUAL_DEPTH: usize = 32;

/// Refusals are worded from the token alone, so an error has no list of what was expected.
#[inline]
pub(super) fn drive<D: ParserDefinition>(
    mut grammar: D,
    mut tokens: impl Iterator<Item = Result<TokenTriple<D>, ParseError<D::Location, D::Token, D::Error>>>,
) -> ParseResult<D> {
    let (mut states, mut symbols) = (Vec::with_capacity(USUAL_DEPTH), Vec::with_capacity(USUAL_DEPTH));
    let mut state = grammar.start_state();
    states.push(state);
    loop {
        // The parts are kept apart, so that they stay in registers. Without a token, the source has ended.
        let (start, token, end) = match tokens.next().transpose()? {
            Some((start, token, end)) => (start, Some(token), end),
            None => (grammar.start_location(), None, grammar.start_location()),
        };
        let column = token.as_ref().and_then(|token| grammar.token_to_index(token));
        let shifted = loop {
            let action = match column {
                Some(column) => grammar.action(state, column),
                None if token.is_none() => grammar.eof_action(state),
                None => break None,
            };
            let Some(rule) = action.as_reduce() else { break action.as_shift() };
            match grammar.reduce(rule, column.map(|_| &start), &mut states, &mut symbols) {
                Some(Ok(_)) if token.is_some() => break None,
                Some(outcome) => return outcome,
                None => state = states[states.len() - 1],
            }
        };
        match (shifted, token, column) {
            (Some(next), Some(token), Some(column)) => {
                symbols.push((start, grammar.token_to_symbol(column, token), end));
                states.push(next);
                state = next;
            }
            (_, Some(token), _) => {
                return Err(ParseError::UnrecognizedToken { token: (start, token, end), expected: Vec::new() });
            }
            _ => return Err(ParseError::UnrecognizedEof { location: start, expected: Vec::new() }),
        }
    }
}
