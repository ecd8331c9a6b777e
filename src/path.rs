//! Paths into the variable table, such as `a.b[1].c` and `a['dotted.key']`, split and hashed ahead of use.
//!
//! Every text is a path: an unclosed bracket runs to the end, and empty steps are dropped.

use crate::data::hash_text;
use crate::error::{Result, Span};
use crate::meter::Meter;
use crate::semantics::text::strip;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    /// The span is in the text of the [`Paths`] that holds the step.
    Key {
        name: Span,
        hash: u64,
    },
    Index(i64),
}

/// Any number of parsed paths, in two buffers.
#[derive(Default)]
pub(crate) struct Paths {
    text: String,
    steps: Vec<Step>,
}

/// One of the paths in a [`Paths`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct PathId {
    text: Span,
    steps: Span,
    /// The hash and the name of the first step, kept at hand.
    first_key: (u64, Span),
}

#[derive(Clone, Copy)]
pub(crate) struct Path<'a> {
    paths: &'a Paths,
    id: &'a PathId,
}

impl Paths {
    /// The most memory that one byte of a path takes once parsed.
    pub const BYTES_PER_BYTE: usize = 1 + size_of::<Step>() / 2;

    /// What it costs to parse or to follow a path of `len` bytes.
    #[inline]
    pub fn price(len: usize) -> usize {
        1 + len / 4
    }

    /// Makes room for about `bytes` of paths, where that is little.
    pub fn reserve(&mut self, bytes: usize) {
        self.text.reserve(bytes.min(512));
        self.steps.reserve((2 + bytes / 4).min(32));
    }

    /// Pays for the path's memory, and adds it.
    pub fn add_paid(&mut self, path: &str, meter: &mut Meter) -> Result<PathId> {
        meter.allocate(path.len().saturating_mul(Self::BYTES_PER_BYTE))?;
        self.add(path, meter)
    }

    pub fn add(&mut self, path: &str, meter: &mut Meter) -> Result<PathId> {
        meter.charge(Self::price(path.len()))?;
        let (base, first_step) = (self.text.len(), self.steps.len());
        self.text.push_str(path);
        let bytes = path.as_bytes();
        let until = |from: usize, stop: fn(u8) -> bool| from + bytes[from..].iter().take_while(|&&b| !stop(b)).count();
        let mut at = 0;
        while at < bytes.len() {
            meter.charge(1)?;
            let (name, end) = match bytes[at..] {
                [b'.', ..] => (at..at, at + 1),
                [b'[', quote @ (b'\'' | b'"'), ..] => {
                    let end = until(at + 2, if quote == b'"' { |b| b == b'"' } else { |b| b == b'\'' });
                    (at + 2..end, until(end, |b| b == b']') + 1)
                }
                [b'[', ..] => {
                    let end = until(at + 1, |b| b == b']');
                    let inside = strip(path, at + 1..end);
                    match index(&path[inside.clone()]) {
                        Some(index) => {
                            self.steps.push(Step::Index(index));
                            (end..end, end + 1)
                        }
                        None => (inside, end + 1),
                    }
                }
                _ => {
                    let end = until(at, |b| b == b'.' || b == b'[');
                    (at..end, end)
                }
            };
            if !name.is_empty() {
                let (span, hash) = (Span::new(base + name.start, base + name.end), hash_text(&path[name]));
                self.steps.push(Step::Key { name: span, hash });
            }
            at = end;
        }
        // No text has the hash 0, so a path that does not start with a key finds nothing by it.
        let first_key = if let [Step::Key { hash, name }, ..] = self.steps[first_step..] {
            (hash, name)
        } else {
            (0, Span::default())
        };
        Ok(PathId { text: Span::new(base, self.text.len()), steps: Span::new(first_step, self.steps.len()), first_key })
    }

    /// Adds the path of the one variable that has exactly this name, whatever dots and brackets are in it.
    pub fn add_name(&mut self, name: &str, meter: &mut Meter) -> Result<PathId> {
        meter.charge(Self::price(name.len()))?;
        let (text, hash) = (Span::new(self.text.len(), self.text.len() + name.len()), hash_text(name));
        self.text.push_str(name);
        self.steps.push(Step::Key { name: text, hash });
        Ok(PathId { text, steps: Span::new(self.steps.len() - 1, self.steps.len()), first_key: (hash, text) })
    }

    #[inline]
    pub fn get<'a>(&'a self, id: &'a PathId) -> Path<'a> {
        Path { paths: self, id }
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.steps.clear();
    }

    pub fn bytes(&self) -> usize {
        self.text.capacity() + self.steps.capacity() * size_of::<Step>()
    }
}

/// Reads `-?[0-9]+`. An index too large for an `i64` is as far out of range as the largest.
fn index(text: &str) -> Option<i64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let saturated = if digits.len() < text.len() { i64::MIN } else { i64::MAX };
    (!digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit())).then(|| text.parse().unwrap_or(saturated))
}

impl<'a> Path<'a> {
    #[inline(always)]
    pub fn first_key(self) -> (u64, Span) {
        self.id.first_key
    }

    #[inline(always)]
    pub fn has_more_steps(self) -> bool {
        self.id.steps.len() > 1
    }

    /// The path as it was written.
    pub fn text(self) -> &'a str {
        self.name(self.id.text)
    }

    #[inline]
    pub fn steps(self) -> &'a [Step] {
        &self.paths.steps[self.id.steps.range()]
    }

    #[inline]
    pub fn name(self, span: Span) -> &'a str {
        &self.paths.text[span.range()]
    }

    #[inline]
    pub fn name_bytes(self, span: Span) -> &'a [u8] {
        &self.paths.text.as_bytes()[span.range()]
    }

    /// Whether one of the two paths leads to, or through, the place that the other names.
    pub fn overlaps(self, other: Path<'_>) -> bool {
        self.steps().iter().zip(other.steps()).all(|pair| match pair {
            (&Step::Key { name: left, .. }, &Step::Key { name: right, .. }) => self.name(left) == other.name(right),
            (Step::Index(left), Step::Index(right)) => left == right,
            _ => false,
        })
    }
}

/// The position that a Python index means in a sequence of `len` items.
#[inline]
pub(crate) fn position(index: i64, len: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + len as i64 } else { index }).ok().filter(|&at| at < len)
}
