//! Where the code in a tag ends, which is at the first `}}` outside its strings and brackets.

use smallvec::SmallVec;

use crate::base::limits::SOURCE_NESTING;

#[derive(Clone, Copy, PartialEq)]
enum Open<'c> {
    Bracket,
    /// A string with these quotes, and whether it is an f-string.
    Text(&'c [u8], bool),
    /// The expression in a field of an f-string, and then its format spec.
    Field,
    Spec,
}

/// The bytes that can open or close something.
const IS_SYNTAX: [bool; 256] = {
    let mut table = [false; 256];
    let mut rest = b"'\"\\\n\r()[]{}:#".as_slice();
    while let [byte, later @ ..] = rest {
        table[*byte as usize] = true;
        rest = later;
    }
    table
};

/// The length of the code that `rest` starts with. If a string or a bracket is left open, it gives how far it looked.
pub(super) fn code_length(rest: &[u8]) -> Result<usize, usize> {
    let mut open = SmallVec::<[Open; 8]>::new();
    let mut at = 0;
    while at < rest.len() && open.len() <= SOURCE_NESTING {
        let here = &rest[at..];
        at += 1;
        if !IS_SYNTAX[usize::from(here[0])] {
            continue;
        }
        match (open.last().copied(), here[0]) {
            (Some(Open::Text(quotes, _)), _) if here.starts_with(quotes) => {
                at += quotes.len() - 1;
                open.pop();
            }
            (Some(Open::Text([_], _)), b'\n' | b'\r') => break,
            (Some(Open::Text(..)), b'\\') if here.starts_with(b"\\\r\n") => at += 2,
            (Some(Open::Text(..)), b'\\') => at += usize::from(here.get(1) != Some(&b'{')),
            (Some(Open::Text(_, true) | Open::Spec), b'{') => open.push(Open::Field),
            (Some(Open::Spec | Open::Field), b'}') => _ = open.pop(),
            (Some(Open::Text(..) | Open::Spec), _) => {}
            (None, b'}') if here.starts_with(b"}}") => return Ok(at - 1),
            (Some(Open::Field), b':') => {
                open.pop();
                open.push(Open::Spec);
            }
            (_, b'(' | b'[' | b'{') => open.push(Open::Bracket),
            (Some(Open::Bracket), b')' | b']' | b'}') => _ = open.pop(),
            (_, quote @ (b'\'' | b'"')) => {
                let quotes = if here.starts_with(&[quote; 3]) { &here[..3] } else { &here[..1] };
                open.push(Open::Text(quotes, is_format_prefix(&rest[..at - 1])));
                at += quotes.len() - 1;
            }
            (_, b'#') => at += comment_length(&here[1..], open.is_empty()),
            _ => {}
        }
    }
    Err(at.min(rest.len()))
}

/// Whether the word that `before` ends with makes a string an f-string.
fn is_format_prefix(before: &[u8]) -> bool {
    let letters = before.iter().rev().take(3).take_while(|byte| byte.is_ascii_alphanumeric()).count();
    let word = &before[before.len() - letters..];
    [&b"f"[..], b"fr", b"rf"].iter().any(|prefix| word.eq_ignore_ascii_case(prefix))
}

/// Quotes and brackets in a comment count for nothing, but the tag may end there.
fn comment_length(comment: &[u8], can_end_tag: bool) -> usize {
    let is_end = |at: usize| matches!(comment[at], b'\n' | b'\r') || can_end_tag && comment[at..].starts_with(b"}}");
    (0..comment.len()).find(|&at| is_end(at)).unwrap_or(comment.len())
}
