//! Choosing the JSON in a reply, in linear time.

use super::candidate::Candidate;
use super::reasoning::answer_in;
use super::scanner::{Found, Scanner};
use crate::base::error::{Error, Result, error, fail, without_bom};
use crate::base::limits::{Cancel, Limits};
use crate::base::meter::Meter;
use crate::data::{Value, json_reader};

/// The JSON in a model's reply.
///
/// Reasoning is skipped, under `<think>` and its kin, and so are inline code and blocks that are fenced as another language.
/// What is left must hold one value, beside citations such as `[1, 2]` and sketches such as `{"a": ...}`. Nothing is repaired,
/// and a piece of JSON that is broken or cut short is never taken for the whole. [`Extractor`] has settings.
///
/// ```
/// let value = hognose::extract::extract_json("As [1] says:\n```json\n{\"ok\": true}\n```")?;
/// assert_eq!(value.to_string(), r#"{"ok":true}"#);
/// # Ok::<(), hognose::Error>(())
/// ```
///
/// # Errors
/// A `ValueError` that says what is wrong, in words that can be sent back to the model; or that of a default limit.
pub fn extract_json(reply: &str) -> Result<Value> {
    Extractor::new().json(reply)
}

/// [`extract_json`] with settings.
///
/// ```
/// use hognose::extract::Extractor;
///
/// let reply = r#"{"total": 9} No, wait: {"total": 47}"#;
/// assert!(Extractor::new().json(reply).is_err());
/// assert_eq!(Extractor::new().strict(false).json(reply)?.to_string(), r#"{"total":47}"#);
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Extractor {
    may_guess: bool,
    limits: Limits,
    cancel: Option<Cancel>,
}

impl Extractor {
    /// One with the default limits, that is strict.
    pub fn new() -> Self {
        Self::default()
    }

    /// By default, a reply that holds different values, or a broken one after a whole one, is an error. When this is off,
    /// the first block that is fenced as `json` and holds some is taken, or else the longest object or list.
    pub fn strict(self, on: bool) -> Self {
        Self { may_guess: !on, ..self }
    }

    /// Sets the limits. `request_bytes` holds for the reply.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits: limits.lowered_to(&Limits::HIGHEST), ..self }
    }

    /// Lets `cancel` end the search.
    pub fn cancel_on(self, cancel: &Cancel) -> Self {
        Self { cancel: Some(cancel.clone()), ..self }
    }

    /// The JSON in `reply`.
    ///
    /// # Errors
    /// As [`extract_json`].
    pub fn json(&self, reply: &str) -> Result<Value> {
        if reply.len() > self.limits.request_bytes {
            fail!(Limit, "the reply is longer than the limit of {} bytes", self.limits.request_bytes);
        }
        let (reply, meter) = (without_bom(reply).trim(), &mut Meter::cancellable(&self.limits, &self.cancel));
        meter.check_time()?;
        if let Some(value) = whole(reply) {
            return Ok(value);
        }
        let answer = answer_in(reply, meter)?;
        // An answer that is nothing but inline code is not merely speaking of it.
        let bare = answer.trim().trim_matches('`').trim();
        if let Some(value) = (bare.len() < reply.len()).then(|| whole(bare)).flatten() {
            return Ok(value);
        }
        let (mut scanner, mut choice) = (Scanner::new(answer.trim()), Choice::default());
        while let Some(found) = scanner.next(meter)? {
            choice.consider(found);
            if self.may_guess && matches!(choice.fenced, Some(Ok(_))) {
                break;
            }
        }
        choice.made(!self.may_guess).map_err(|cause| error!(Value, "{}", cause.message()))
    }
}

fn whole(text: &str) -> Option<Value> {
    let (value, end) = json_reader::read_start(text);
    value.ok().filter(|_| end == text.len())
}

/// Whether the values of one kind all say the same.
#[derive(Default)]
struct Agreement {
    first: Option<Value>,
    doubt: Option<Error>,
}

impl Agreement {
    fn note(&mut self, outcome: &Result<Value>) {
        match (&self.first, outcome) {
            _ if self.doubt.is_some() => {}
            (None, outcome) => self.first = outcome.as_ref().ok().cloned(),
            (Some(first), Ok(value)) if first == value => {}
            (Some(_), Ok(_)) => {
                self.doubt = Some(error!(Value, "the reply holds several different JSON values; give exactly one"));
            }
            (Some(_), Err(cause)) => {
                let cause = cause.message();
                self.doubt = Some(error!(Value, "the reply holds a second value, which is {cause}; give exactly one"));
            }
        }
    }
}

/// The best of each kind so far.
#[derive(Default)]
struct Choice<'r> {
    fenced: Option<Result<Value>>,
    longest: Option<Candidate<'r>>,
    citation: Option<Candidate<'r>>,
    sketch: Option<Candidate<'r>>,
    values: Agreement,
    with_citations: Agreement,
}

impl<'r> Choice<'r> {
    fn consider(&mut self, Found { candidate, is_fenced }: Found<'r>) {
        let (is_sketch, is_citation) = (candidate.is_sketch(), !is_fenced && candidate.is_citation());
        if !is_sketch {
            self.with_citations.note(&candidate.outcome);
        }
        if !is_sketch && !is_citation {
            self.values.note(&candidate.outcome);
        }
        if is_fenced {
            if self.fenced.as_ref().is_none_or(|known| known.is_err() && candidate.outcome.is_ok()) {
                self.fenced = Some(candidate.outcome);
            }
            return;
        }
        let best = match (is_sketch, is_citation) {
            (true, _) => &mut self.sketch,
            (_, true) => &mut self.citation,
            _ => &mut self.longest,
        };
        if best.as_ref().is_none_or(|known| known.text.len() < candidate.text.len()) {
            *best = Some(candidate);
        }
    }

    fn made(self, is_strict: bool) -> Result<Value> {
        let has_keys = self.longest.as_ref().is_some_and(|found| found.text.contains('{') && found.text.contains(':'));
        let ignores_citations = has_keys || self.fenced.is_some();
        let agreement = if ignores_citations { self.values } else { self.with_citations };
        if let Some(doubt) = agreement.doubt.filter(|_| is_strict) {
            return Err(doubt);
        } else if let Some(outcome) = self.fenced {
            return outcome;
        }
        let citation = self.citation.filter(|_| !ignores_citations);
        let longest = citation.into_iter().chain(self.longest).max_by_key(|found| found.text.len());
        // A sketch gives way to a whole object, but not to a mere [1].
        match (longest, self.sketch) {
            (Some(found), Some(sketch)) if !found.is_filled_object() && found.text.len() < sketch.text.len() => {
                sketch.outcome
            }
            (Some(found), _) | (None, Some(found)) => found.outcome,
            (None, None) => {
                fail!(Value, "the reply holds no JSON; give exactly one value, in a block that is fenced as json")
            }
        }
    }
}
