//! The conversions of `text % values`, and a text whose conversions were read ahead of the run.

use super::{Spec, take, take_count};
use crate::base::error::{Result, Span, error, fail};
use crate::base::platform::saturated;

/// What a `*` stands for.
#[derive(Clone, Copy)]
pub(crate) enum Star {
    Width,
    Precision,
}

/// Takes the flags, width, precision and type of a conversion. `value_for` gives what a `*` stands for.
pub(crate) fn take_spec(rest: &mut &str, mut value_for: impl FnMut(Star) -> Result<i64>) -> Result<Spec> {
    let (mut spec, mut to_the_left) = (Spec::default(), false);
    loop {
        match rest.as_bytes().first() {
            Some(b'-') => to_the_left = true,
            Some(b'+') => spec.sign = Some('+'),
            Some(b' ') => spec.sign = spec.sign.or(Some(' ')),
            Some(b'#') => spec.alternate = true,
            Some(b'0') => spec.zero = true,
            _ => break,
        }
        *rest = &rest[1..];
    }
    let mut count = |rest: &mut &str, star| match take(rest, &['*']) {
        Some(_) => value_for(star),
        None => Ok(take_count(rest, |c| c.to_digit(10))?.unwrap_or(0) as i64),
    };
    let width = count(rest, Star::Width)?;
    spec.width = saturated(width.unsigned_abs());
    if to_the_left || width < 0 {
        (spec.align, spec.zero) = (Some('<'), false);
    }
    if take(rest, &['.']).is_some() {
        let precision = count(rest, Star::Precision)?.max(0);
        if precision > i64::from(i32::MAX) {
            fail!(Value, "precision too big");
        }
        spec.precision = Some(precision as usize);
    }
    take(rest, &['h', 'l', 'L']);
    let mut chars = rest.chars();
    let Some(kind) = chars.next() else { fail!(Value, "incomplete format") };
    (spec.kind, *rest) = (Some(kind), chars.as_str());
    Ok(spec)
}

/// A text in which each conversion takes one value, by position.
pub(crate) struct Layout {
    /// Each stretch of plain text, and the conversion after it, if there is one.
    pub pieces: Vec<(Span, Option<Spec>)>,
    pub conversions: usize,
}

impl Layout {
    /// Longer texts are read as they are run, which takes no memory.
    const MOST_BYTES: usize = 512;

    /// `None` for a text that has a key or a `*`, or is malformed: what that does depends on the values.
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > Self::MOST_BYTES {
            return None;
        }
        let marks = text.bytes().filter(|&byte| byte == b'%').count();
        let (mut layout, mut rest) = (Self { pieces: Vec::with_capacity(marks + 1), conversions: 0 }, text);
        while !rest.is_empty() {
            let start = text.len() - rest.len();
            let len = rest.bytes().position(|byte| byte == b'%').unwrap_or(rest.len());
            let (len, conversion) = match rest.as_bytes()[len..] {
                [] => {
                    rest = "";
                    (len, None)
                }
                [_, b'(', ..] => return None,
                [_, b'%', ..] => {
                    rest = &rest[len + 2..];
                    (len + 1, None)
                }
                _ => {
                    rest = &rest[len + 1..];
                    layout.conversions += 1;
                    (len, Some(take_spec(&mut rest, |_| Err(error!(Type, "* wants a value"))).ok()?))
                }
            };
            layout.pieces.push((Span::new(start, start + len), conversion));
        }
        Some(layout)
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.pieces.capacity() * size_of::<(Span, Option<Spec>)>()
    }
}
