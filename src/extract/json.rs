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
    let reply = reply
        .strip_prefix("<think>")
        .and_then(|rest| rest.split_once("</think>"))
        .map_or(reply, |(_, answer)| answer.trim());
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

fn amid_prose(reply: &str) -> Result<Value> {
    // The longest so far, whether whole or broken, and its length.
    let mut best: Option<(Result<Value>, usize)> = None;
    // Prose can look like the start of JSON and hide the real one in a string, so it is read again, but only so much.
    let (mut at, mut spare, mut has_closers) = (0, 2 * reply.len(), true);
    while let Some(gap) = memchr::memchr2(b'{', b'[', &reply.as_bytes()[at..]) {
        let rest = &reply[at + gap..];
        let (outcome, mut len) = if can_start(rest) { json_reader::read_start(rest) } else { (Err(not_json()), 1) };
        len = len.clamp(1, rest.len());
        let extent = match &outcome {
            Ok(_) => Some(len),
            Err(_) if !is_meant(rest, len) => None,
            Err(_) if len == rest.len() => Some(len),
            Err(_) => {
                let closer = if has_closers { closed_len(rest) } else { None };
                has_closers = closer.is_some();
                Some(closer.unwrap_or(len).max(len))
            }
        };
        at += gap
            + extent.unwrap_or_else(|| {
                spare.checked_sub(len).map_or(len, |left| {
                    spare = left;
                    1
                })
            });
        // A broken sketch such as {"a": ...} gives way to a whole object, but not to a mere [1].
        let is_better = |extent: &usize| match (&best, &outcome) {
            (None, _) => true,
            (Some((Err(_), _)), Ok(value))
                if has_closers && value.entries().is_some_and(|entries| entries.len() > 0) =>
            {
                true
            }
            (Some((Ok(value), _)), Err(_))
                if value.entries().is_some_and(|entries| entries.len() > 0) && has_closers && at < reply.len() =>
            {
                false
            }
            (Some((_, longest)), _) => extent > longest,
        };
        if let Some(extent) = extent.filter(is_better) {
            best = Some((outcome, extent));
        }
    }
    best.map_or_else(|| Err(error!(Value, "the reply holds no JSON")), |(outcome, _)| outcome)
}

fn not_json() -> Error {
    error!(Value, "not valid JSON: keys and strings must be in double quotes")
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
        || len == text.len() && len > 2
}

/// Where the bracket that `text` starts with is closed, by counting those outside strings.
fn closed_len(text: &str) -> Option<usize> {
    let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
    let end = text.bytes().position(|byte| {
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' => is_escaped = in_string,
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
        depth == 0
    });
    end.map(|end| end + 1)
}
