//! Leaving out a model's reasoning, whose drafts are not its answer.

use std::borrow::Cow;

use super::candidate::Attempt;
use crate::base::error::{Result, fail};
use crate::base::meter::Meter;

/// What opens reasoning, and what closes it. Case does not matter.
const TAGS: [(&str, &[&str]); 15] = [
    ("<think>", &["</think>"]),
    ("<thinking>", &["</thinking>"]),
    ("<thought>", &["</thought>"]),
    ("<thoughts>", &["</thoughts>"]),
    ("<reasoning>", &["</reasoning>"]),
    ("<reflection>", &["</reflection>"]),
    ("<scratchpad>", &["</scratchpad>"]),
    ("<analysis>", &["</analysis>"]),
    ("<seed:think>", &["</seed:think>"]),
    ("[THINK]", &["[/THINK]"]),
    ("◁think▷", &["◁/think▷"]),
    ("<|begin_of_thought|>", &["<|end_of_thought|>"]),
    ("<|START_THINKING|>", &["<|END_THINKING|>"]),
    ("<|channel>thought", &["<channel|>"]),
    ("<|channel|>analysis", &["<|channel|>final", "<|channel|>commentary"]),
];
/// Every tag starts with one of these bytes.
const FIRST_BYTES: [u8; 3] = [b'<', b'[', "◁".as_bytes()[0]];
/// What it costs to hold one place against all the tags.
const LOOK: usize = 4;

/// Whether the tag stands at `at`, and not between backticks, where it is only being spoken of.
fn is_at(reply: &[u8], at: usize, tag: &str) -> bool {
    let is_quoted = || reply[..at].ends_with(b"`") && reply[at + tag.len()..].starts_with(b"`");
    let is_fenced = || reply[at + tag.len()..].starts_with(b"```");
    reply.get(at..at + tag.len()).is_some_and(|text| text.eq_ignore_ascii_case(tag.as_bytes()))
        && (!is_quoted() || is_fenced())
}

/// Where the first of these tags ends, from `at` on.
fn end_of_first(reply: &[u8], mut at: usize, tags: &[&str], meter: &mut Meter) -> Result<Option<usize>> {
    let [a, b, c] = FIRST_BYTES;
    while let Some(gap) = memchr::memchr3(a, b, c, &reply[at..]) {
        meter.charge(LOOK)?;
        if let Some(tag) = tags.iter().find(|tag| is_at(reply, at + gap, tag)) {
            return Ok(Some(at + gap + tag.len()));
        }
        at += gap + 1;
    }
    Ok(None)
}

/// The reply without its reasoning. A closer with no opener ends reasoning that began with the reply. A tag counts
/// neither in a string of JSON nor in backticks.
pub(super) fn answer_in<'r>(reply: &'r str, meter: &mut Meter) -> Result<Cow<'r, str>> {
    let bytes = reply.as_bytes();
    // The answer is `answer`, and then the reply from `kept` on.
    let (mut answer, mut kept, mut at) = (String::new(), 0, 0);
    let mut is_never_closed = [false; TAGS.len()];
    while let Some(gap) = bytes[at..].iter().position(|byte| FIRST_BYTES.contains(byte) || *byte == b'{') {
        meter.charge(LOOK)?;
        at += gap;
        if let Some(kind) = TAGS.iter().position(|(opener, _)| is_at(bytes, at, opener)) {
            let (opener, closers) = TAGS[kind];
            let end = if is_never_closed[kind] { None } else { end_of_first(bytes, at + 1, closers, meter)? };
            is_never_closed[kind] = end.is_none();
            let before = reply[kept..at].trim_end_matches([' ', '\t']);
            // Amid a sentence, an opener that is never closed is only being spoken of.
            if end.is_none() && !before.is_empty() && !before.ends_with(['\n', '\r', '>', '}', ']']) {
                at += 1;
                continue;
            }
            answer.extend([before, "\n"]);
            if end.is_none() && !answer.contains(['{', '[']) {
                fail!(Value, "the reply is cut short inside {opener}");
            }
            at = end.unwrap_or(reply.len());
            kept = at;
        } else if let Some(closer) = TAGS.iter().map(|(_, closers)| closers[0]).find(|closer| is_at(bytes, at, closer))
        {
            answer.clear();
            at += closer.len();
            kept = at;
        } else if matches!(bytes[at], b'{' | b'[') {
            at += Attempt::at(&reply[at..], meter)?.sure_len(&reply[at..]);
        } else {
            at += 1;
        }
    }
    Ok(if answer.is_empty() { reply[kept..].into() } else { (answer + &reply[kept..]).into() })
}
