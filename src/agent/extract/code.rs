//! Markdown's inline code, and its blocks in other languages. A model only quotes the braces in those.

use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::semantics::text::prefix;

/// The fewest marks that make a fence.
const FENCE: usize = 3;
const LONGEST_LANGUAGE: usize = 32;

/// How many of its first character a text starts with.
pub(super) fn run_length(text: &str) -> usize {
    text.bytes().take_while(|byte| text.as_bytes()[0] == *byte).count()
}

/// The length of the quoted code that `rest` starts with, if it does. It starts with a backtick or a tilde.
pub(super) fn quoted_length(before: &str, rest: &str, meter: &mut Meter) -> Result<Option<usize>> {
    let (marks, after) = rest.split_at(run_length(rest));
    let is_backticks = marks.starts_with('`');
    if marks.len() < FENCE {
        let inside = if is_backticks { inline_length(marks, after, meter)? } else { None };
        return Ok(inside.map(|inside| marks.len() + inside));
    }
    let named = prefix(after, LONGEST_LANGUAGE).trim_start_matches([' ', '\t']);
    let after_name = named.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+#-_".contains(c));
    let language = &named[..named.len() - after_name.len()];
    if !language.starts_with(|c: char| c.is_ascii_alphabetic()) || language.to_ascii_lowercase().contains("json") {
        return Ok(None);
    }
    // A closing fence can have prose after it, whose first word is no language.
    let is_attached = after.starts_with(language);
    let is_lower_case = language.starts_with(|c: char| c.is_ascii_lowercase());
    let ends_line = after_name.trim_start_matches([' ', '\t']).starts_with(['\n', '\r']);
    let indent = before.trim_end_matches([' ', '\t']);
    let starts_line = indent.is_empty() || indent.ends_with(['\n', '\r']);
    if is_attached
        && is_backticks
        && let Some(inside) = inline_length(marks, after, meter)?
    {
        return Ok(Some(marks.len() + inside));
    }
    let opens_block =
        if ends_line { is_attached || is_lower_case } else { starts_line && is_attached && is_lower_case };
    if !opens_block {
        return Ok(None);
    }
    Ok(Some(marks.len() + block_length(marks, after, meter)?))
}

/// Where the same marks close the code, if they do so on this line.
fn inline_length(marks: &str, after: &str, meter: &mut Meter) -> Result<Option<usize>> {
    let mut at = 0;
    while let Some(gap) = memchr::memchr3(b'`', b'\n', b'\r', &after.as_bytes()[at..]) {
        let rest = &after[at + gap..];
        let run = if rest.starts_with('`') { run_length(rest) } else { 0 };
        meter.charge(1 + (gap + run) / 16)?;
        at += gap + run;
        if run == 0 || run == marks.len() {
            return Ok((run > 0).then_some(at));
        }
    }
    meter.charge_scan(after.len() - at).map(|()| None)
}

/// A block runs to a fence that is at least as long and ends its line, or else to the end of the reply.
fn block_length(marks: &str, after: &str, meter: &mut Meter) -> Result<usize> {
    let mut at = 0;
    while let Some(gap) = memchr::memchr(marks.as_bytes()[0], &after.as_bytes()[at..]) {
        meter.charge(2)?;
        let run = run_length(&after[at + gap..]);
        at += gap + run;
        if run >= marks.len() && after[at..].trim_start_matches([' ', '\t']).starts_with(['\n', '\r']) {
            return Ok(at);
        }
    }
    Ok(after.len())
}
