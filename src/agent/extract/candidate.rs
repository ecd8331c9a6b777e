//! Judging one place in a reply: whether it is JSON, a try at JSON, a piece of some, or prose with a bracket in it.

use crate::base::error::{Error, Result, error};
use crate::base::meter::Meter;
use crate::data::{Value, json_reader};
use crate::semantics::text::prefix;

/// What it costs to begin reading a value, or to say why it is none.
const READ: usize = 48;
/// How far around a value its surroundings are read.
const NEAR: usize = 200;

/// A try at reading the value that a text starts with.
pub(super) struct Attempt {
    pub outcome: Result<Value>,
    /// How far it got, which is at least one character of a text that has any.
    pub len: usize,
}

impl Attempt {
    /// `text` starts with a bracket.
    pub fn at(text: &str, meter: &mut Meter) -> Result<Self> {
        if can_start(text) {
            return Self::of_any_value(text, meter);
        }
        meter.charge(READ / 4)?;
        Ok(Self { outcome: Err(not_json()), len: 1 })
    }

    pub fn of_any_value(text: &str, meter: &mut Meter) -> Result<Self> {
        let (outcome, len) = json_reader::read_start(text);
        meter.charge_unhurried((READ + len / 4) as u64)?;
        meter.check_time()?;
        Ok(Self { outcome, len: text.ceil_char_boundary(len.max(1)) })
    }

    /// How much of `text` is surely JSON. A string at which reading failed may be prose after a stray quote.
    pub fn sure_len(&self, text: &str) -> usize {
        if self.outcome.is_ok() || self.len == text.len() {
            return self.len;
        }
        let (mut last_string, mut in_string, mut is_escaped) = (0, false, false);
        for (at, byte) in text[..self.len].bytes().enumerate() {
            if byte == b'"' && !is_escaped {
                in_string = !in_string;
                last_string = if in_string { at } else { last_string };
            }
            is_escaped = byte == b'\\' && !is_escaped;
        }
        if in_string || text[..self.len].trim_end().ends_with('"') { last_string + 1 } else { self.len }
    }
}

/// An object or a list in a reply, whole or broken.
pub(super) struct Candidate<'r> {
    pub text: &'r str,
    pub outcome: Result<Value>,
    /// Whether it is whole in itself, but belongs to a broken value.
    pub is_piece: bool,
}

impl Candidate<'_> {
    pub fn is_filled_object(&self) -> bool {
        self.outcome.as_ref().is_ok_and(|value| value.entries().is_some_and(|entries| entries.len() > 0))
    }

    /// Whether it is a closed outline of the answer, such as `{"a": ...}`, and not a try at one.
    pub fn is_sketch(&self) -> bool {
        let has_gaps =
            || ["...", "…", ": <"].iter().any(|gap| self.text.contains(gap)) || !self.text.contains(['"', '\'']);
        self.outcome.is_err() && !self.is_piece && self.text.ends_with(['}', ']']) && has_gaps()
    }

    /// Whether it could be a citation, such as `[1, 2]`.
    pub fn is_citation(&self) -> bool {
        self.outcome.is_ok()
            && self.text.bytes().all(|byte| matches!(byte, b'[' | b']' | b',' | b' ' | b'0'..=b'9'))
            && !self.text[1..].contains('[')
    }
}

/// Whether a list amid prose is a checkbox, the text of a link such as `[1](url)`, or a subscript such as `items[0]`.
pub(super) fn is_markup(before: &str, text: &str, after: &str) -> bool {
    let Some(inside) = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')) else { return false };
    let is_index = inside.bytes().all(|byte| byte.is_ascii_digit());
    let follows_bullet = ["- ", "* ", "+ "].iter().any(|bullet| before.ends_with(bullet));
    let follows_name = before.ends_with(|c: char| c == '_' || c.is_ascii_alphanumeric());
    inside == " "
        || inside.is_empty() && follows_bullet && after.starts_with(' ')
        || is_index && (follows_name || after.starts_with('('))
}

/// Whether what stands around a whole value shows it to be a member of a larger one that has lost a bracket.
pub(super) fn is_piece(before: &str, after: &str) -> bool {
    let before = before[before.ceil_char_boundary(before.len().saturating_sub(NEAR))..].trim_end();
    let after = prefix(after, NEAR).trim_start();
    let key = before.strip_suffix(':').and_then(|rest| rest.trim_end().strip_suffix('"')?.rsplit_once('"'));
    let follows_a_key = key.is_some_and(|(earlier, _)| {
        let earlier = earlier.trim_end_matches([' ', '\t']);
        earlier.is_empty() || earlier.ends_with([',', '{', '\n', '\r']) || after.starts_with('}')
    });
    let past_closers = after.trim_start_matches(|c: char| matches!(c, '}' | ']') || c.is_whitespace());
    let (is_closed_again, next) =
        (past_closers.len() < after.len(), past_closers.strip_prefix(',').map(str::trim_start));
    let next_key = next.and_then(|next| next.strip_prefix('"')?.split_once('"'));
    follows_a_key
        || next_key.is_some_and(|(_, rest)| rest.trim_start().starts_with(':'))
        || is_closed_again && (before.ends_with(',') || next.is_some_and(|next| next.starts_with(['{', '['])))
}

fn not_json() -> Error {
    error!(Value, "not valid JSON: keys and strings must be in double quotes, and there are no comments")
}

fn can_start(text: &str) -> bool {
    match (text.as_bytes()[0], text[1..].trim_start().bytes().next()) {
        (b'{', next) => matches!(next, Some(b'"' | b'}')),
        (_, next) => matches!(next, Some(b'"' | b'{' | b'[' | b']' | b'-' | b'0'..=b'9' | b't' | b'f' | b'n')),
    }
}

/// Whether text that was JSON for its first `len` bytes was meant to be JSON, and is not prose with a bracket in it.
pub(super) fn is_meant(text: &str, len: usize) -> bool {
    let good = &text.as_bytes()[..len];
    let start = prefix(&text[1..], 64).trim_start();
    let has_bare_key = text.starts_with('{')
        && start.split_once(':').is_some_and(|(key, _)| {
            !key.is_empty() && key.trim().chars().all(|c| c.is_alphanumeric() || c == '_' || c == '\'')
        });
    has_bare_key
        || good.windows(2).any(|pair| matches!(pair, b"\":" | b"\"," | b"]," | b"},"))
        || text.as_bytes()[len - 1..].iter().take(2).any(|&byte| byte == b']') && good.contains(&b',')
        || len == text.len() && len > 2
}

/// What the brackets of text that is not JSON show, counting those outside strings.
pub(super) struct Outline {
    /// Where the first is closed.
    pub len: Option<usize>,
    /// Whether it has objects or lists for values or items, which could be taken for the whole.
    pub is_meant: bool,
    pub read: usize,
}

impl Outline {
    /// It reads at most `most` bytes.
    pub fn of(text: &str, most: usize) -> Self {
        let (mut depth, mut in_string, mut is_escaped, mut last) = (0_usize, false, false, 0);
        let (mut has_parts, mut has_quoted_key) = (false, false);
        let end = text.bytes().take(most).position(|byte| {
            match byte {
                _ if std::mem::take(&mut is_escaped) || byte.is_ascii_whitespace() => return false,
                b'\\' => is_escaped = in_string,
                b'"' => in_string = !in_string,
                _ if in_string => {}
                b'{' | b'[' => (has_parts, depth) = (has_parts || depth == 1 && b":,".contains(&last), depth + 1),
                b'}' | b']' => depth -= 1,
                b',' => has_parts |= depth == 1 && b"}]".contains(&last),
                b':' => has_quoted_key |= depth == 1 && b"\"'".contains(&last),
                _ => {}
            }
            last = byte;
            depth == 0
        });
        // A bracket that is never closed may be prose, such as a smiley.
        let is_meant = has_parts && (end.is_some() || has_quoted_key);
        Self { len: end.map(|end| end + 1), is_meant, read: end.unwrap_or(text.len().min(most)) }
    }
}
