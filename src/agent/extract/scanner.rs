//! Going through a reply once, for its fenced blocks and the objects and lists amid its prose.

use super::candidate::{Attempt, Candidate, Outline, is_markup, is_meant, is_piece};
use super::code;
use crate::base::error::{Result, error};
use crate::base::meter::Meter;

const FENCE: &str = "```";

pub(super) struct Found<'r> {
    pub candidate: Candidate<'r>,
    /// Whether it is the body of a block that is marked `json`.
    pub is_fenced: bool,
}

pub(super) struct Scanner<'r> {
    reply: &'r str,
    at: usize,
    /// Prose can look like the start of JSON and hide the real one in a string, so it is read again, but only so much.
    spare: usize,
    series: Series,
}

/// The latest values with only commas between them.
#[derive(Clone, Copy, Default)]
struct Series {
    start: usize,
    end: usize,
    is_broken: bool,
}

/// Where the first line that starts with a fence does so.
fn next_fence(text: &str) -> Option<usize> {
    let mut fences = text.match_indices(FENCE).map(|(at, _)| at);
    fences.find(|&at| text[..at].trim_end_matches([' ', '\t']).ends_with(['\n', '\r']))
}

impl<'r> Scanner<'r> {
    pub fn new(reply: &'r str) -> Self {
        Self { reply, at: 0, spare: 16 * reply.len(), series: Series::default() }
    }

    pub fn next(&mut self, meter: &mut Meter) -> Result<Option<Found<'r>>> {
        while let Some(gap) = self.reply.as_bytes()[self.at..].iter().position(|byte| b"{[`~".contains(byte)) {
            meter.charge(2)?;
            self.at += gap;
            let (before, rest) = self.reply.split_at(self.at);
            let is_fenced = rest.starts_with(['`', '~']);
            if is_fenced && let Some(length) = code::quoted_length(before, rest, meter)? {
                self.at += length;
            } else if let Some(candidate) = if is_fenced { self.fenced(meter)? } else { self.amid_prose(meter)? } {
                return Ok(Some(Found { candidate, is_fenced }));
            }
        }
        Ok(None)
    }

    fn outline(&mut self, text: &str, meter: &mut Meter) -> Result<Outline> {
        let outline = Outline::of(text, self.spare);
        self.spare = self.spare.saturating_sub(outline.read);
        meter.charge_scan(outline.read)?;
        Ok(outline)
    }

    fn fenced(&mut self, meter: &mut Meter) -> Result<Option<Candidate<'r>>> {
        let (before, rest) = self.reply.split_at(self.at);
        let marked = &rest[code::run_length(rest)..];
        self.at = self.reply.len() - marked.len();
        let body = match marked.split_at_checked(4) {
            Some((tag, body)) if tag.eq_ignore_ascii_case("json") && rest.starts_with(FENCE) => body,
            _ => return Ok(None),
        };
        if body.starts_with(char::is_alphanumeric) {
            return Ok(None);
        }
        // The value is read from where it starts, because its strings may hold fences.
        let (is_inline, body) = (body.starts_with(' ') && before.ends_with(' '), body.trim_start());
        let ends_block =
            |len: usize| body[len..].trim_start().is_empty() || body[len..].trim_start().starts_with(FENCE);
        let (Attempt { mut outcome, mut len }, has_bracket) =
            (Attempt::of_any_value(body, meter)?, body.starts_with(['{', '[']));
        if outcome.is_ok() && !ends_block(len) {
            outcome = Err(error!(Value, "not valid JSON: the block holds more after its first value"));
        }
        if outcome.is_err() && !has_bracket && is_inline {
            return Ok(None);
        } else if outcome.is_err() {
            let closed = if has_bracket { self.outline(body, meter)?.len } else { None };
            len = match closed.filter(|&closed| ends_block(closed)) {
                Some(closed) => closed,
                None if body.starts_with(FENCE) => 0,
                None => body[len..].find(FENCE).map_or(body.len(), |gap| len + gap),
            };
        }
        self.at = self.reply.len() - body.len() + len;
        Ok(Some(Candidate { text: body[..len].trim_end(), outcome, is_piece: false }))
    }

    fn amid_prose(&mut self, meter: &mut Meter) -> Result<Option<Candidate<'r>>> {
        let (before, rest) = self.reply.split_at(self.at);
        let Attempt { mut outcome, mut len } = Attempt::at(rest, meter)?;
        if outcome.is_err() {
            let outline = self.outline(rest, meter)?;
            self.spare = self.spare.saturating_sub(len);
            if !outline.is_meant && !is_meant(rest, len) {
                self.at += if self.spare > 0 { 1 } else { len };
                return Ok(None);
            }
            // One that is never closed runs up to the next block, where the model may have begun again.
            len = outline.len.or_else(|| next_fence(rest)).unwrap_or(rest.len()).max(len);
        }
        let mut start = self.at;
        self.at += len;
        if outcome.is_ok() && is_markup(before, &rest[..len], &rest[len..]) {
            return Ok(None);
        }
        if self.series.end == 0 || self.reply[self.series.end..start].trim() != "," {
            self.series = Series { start, end: 0, is_broken: false };
        }
        let is_piece = outcome.is_ok() && (self.series.is_broken || is_piece(before, &rest[len..]));
        if is_piece {
            outcome =
                Err(error!(Value, "not valid JSON: it is a piece of a larger value, whose brackets do not match"));
            (start, self.series.is_broken) = (self.series.start, true);
        }
        self.series.end = self.at;
        Ok(Some(Candidate { text: &self.reply[start..self.at], outcome, is_piece }))
    }
}
