//! Finding the JSON in a reply, in linear time.

use crate::data::{Value, json_reader};
use crate::error::{Error, Result, error, fail, without_bom};
use crate::limits::Limits;

/// The JSON in a model's reply.
///
/// That is the whole reply if it is JSON; or else the first fenced block that is marked `json` and holds some; or else
/// the longest object or list anywhere in it. A `<think>` block at the start is skipped. Nothing is repaired, and a
/// part of JSON that is broken or cut short is never taken for the whole.
///
/// ```
/// let value = hognose::extract::extract_json("As [1] says:\n```json\n{\"ok\": true}\n```")?;
/// assert_eq!(value.to_string(), r#"{"ok":true}"#);
/// # Ok::<(), hognose::Error>(())
/// ```
///
/// # Errors
/// A `ValueError` that says what is wrong, in words that can be sent back to the model; a `LimitError` past 64 MiB.
pub fn extract_json(reply: &str) -> Result<Value> {
    if reply.len() > Limits::new().request_bytes {
        fail!(Limit, "the reply is longer than {} bytes, which is a fixed limit", Limits::new().request_bytes);
    }
    let reply = without_bom(reply).trim();
    let reply = match reply.strip_prefix("<think>").map(|rest| rest.split_once("</think>")) {
        Some(Some((_, answer))) => answer.trim(),
        Some(None) => fail!(Value, "the reply is cut short inside <think>"),
        None => reply,
    };
    match json_reader::read_start(reply) {
        (Ok(value), end) if end == reply.len() => Ok(value),
        _ => fenced(reply).unwrap_or_else(|| amid_prose(reply)).map_err(|cause| error!(Value, "{}", cause.message())),
    }
}

/// `None` if no block is marked `json`.
fn fenced(reply: &str) -> Option<Result<Value>> {
    const FENCE: &str = "```";
    let (mut rest, mut failure) = (reply, None);
    while let Some(at) = rest.find(FENCE) {
        rest = rest[at..].trim_start_matches('`');
        let Some((_, body)) = rest
            .split_at_checked(4)
            .filter(|(tag, body)| tag.eq_ignore_ascii_case("json") && !body.starts_with(char::is_alphanumeric))
        else {
            continue;
        };
        // The value is read from where it starts, because its strings may hold fences.
        let body = body.trim_start();
        let (value, end) = json_reader::read_start(body);
        rest = body[body.floor_char_boundary(end)..].trim_start();
        match value {
            Ok(value) if rest.is_empty() || rest.starts_with(FENCE) => return Some(Ok(value)),
            Ok(_) => failure
                .get_or_insert_with(|| error!(Value, "not valid JSON: the block holds more after its first value")),
            Err(error) => failure.get_or_insert(error),
        };
    }
    failure.map(Err)
}

/// An object or a list in a reply, whole or broken.
struct Candidate<'r> {
    text: &'r str,
    outcome: Result<Value>,
}

impl Candidate<'_> {
    fn is_filled_object(&self) -> bool {
        self.outcome.as_ref().is_ok_and(|value| value.entries().is_some_and(|entries| entries.len() > 0))
    }

    /// Whether it is a closed outline of the answer, such as `{"a": ...}`, and not a try at one.
    fn is_sketch(&self) -> bool {
        let has_gaps =
            ["...", "…", ": <"].iter().any(|gap| self.text.contains(gap)) || !self.text.contains(['"', '\'']);
        self.outcome.is_err() && has_gaps && self.text.ends_with(['}', ']'])
    }
}

fn amid_prose(reply: &str) -> Result<Value> {
    // The longest that is no sketch, and the longest sketch.
    let mut best: [Option<Candidate>; 2] = [None, None];
    // Prose can look like the start of JSON and hide the real one in a string, so it is read again, but only so much.
    let (mut at, mut spare) = (0, 16 * reply.len());
    while let Some(gap) = memchr::memchr2(b'{', b'[', &reply.as_bytes()[at..]) {
        let rest = &reply[at + gap..];
        let (outcome, mut len) = if can_start(rest) { json_reader::read_start(rest) } else { (Err(not_json()), 1) };
        len = rest.ceil_char_boundary(len.max(1));
        let mut extent = Some(len);
        if outcome.is_err() {
            let outline = Outline::of(rest, spare);
            spare = spare.saturating_sub(outline.read + len);
            extent = (outline.is_meant || is_meant(rest, len)).then_some(outline.len.unwrap_or(rest.len()).max(len));
        }
        at += gap + extent.unwrap_or(if spare > 0 { 1 } else { len });
        if let Some(candidate) = extent.map(|extent| Candidate { text: &rest[..extent], outcome }) {
            let longest = &mut best[usize::from(candidate.is_sketch())];
            if longest.as_ref().is_none_or(|known| known.text.len() < candidate.text.len()) {
                *longest = Some(candidate);
            }
        }
    }
    // A sketch gives way to a whole object, but not to a mere [1].
    match best {
        [Some(found), Some(sketch)] if !found.is_filled_object() && found.text.len() < sketch.text.len() => {
            sketch.outcome
        }
        [Some(found), _] | [None, Some(found)] => found.outcome,
        [None, None] => fail!(Value, "the reply holds no JSON"),
    }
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
fn is_meant(text: &str, len: usize) -> bool {
    let good = &text.as_bytes()[..len];
    let start = crate::semantics::text::prefix(&text[1..], 64).trim_start();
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
struct Outline {
    /// Where the first is closed.
    len: Option<usize>,
    /// Whether it has objects or lists for values or items, which could be taken for the whole.
    is_meant: bool,
    read: usize,
}

impl Outline {
    /// It reads at most `most` bytes.
    fn of(text: &str, most: usize) -> Self {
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
