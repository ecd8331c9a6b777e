//! A name that has been hashed, and a summary of a set of such names.

use super::dict::{hash_text, is_exact};
use crate::base::error::Span;

/// The name of a variable, or a key of a dict. It stands somewhere in a longer text, which is cut only when needed.
#[derive(Clone, Copy)]
pub(crate) struct Key<'a> {
    pub text: &'a str,
    pub span: Span,
    pub hash: u64,
}

impl<'a> Key<'a> {
    #[inline]
    pub fn new(name: &'a str) -> Self {
        Self::hashed(name, Span::new(0, name.len()), hash_text(name))
    }

    /// The name at `span`, whose hash is known.
    #[inline(always)]
    pub fn hashed(text: &'a str, span: Span, hash: u64) -> Self {
        Self { text, span, hash }
    }

    #[inline]
    pub fn name(self) -> &'a str {
        &self.text[self.span.range()]
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.text.as_bytes()[self.span.range()]
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.span.len()
    }

    /// Whether this is the key of an entry that has its hash. `held` gives that entry's key, if it must be seen.
    #[inline(always)]
    pub fn is<'h>(self, held: impl FnOnce() -> Option<&'h [u8]>) -> bool {
        if is_exact(self.hash) {
            return true;
        }
        match (held(), self.text.as_bytes().get(self.span.range())) {
            (Some(held), Some(name)) => are_equal(held, name),
            _ => false,
        }
    }
}

/// Two pieces that overlap cover a name of up to 32 bytes, and cost less than a call.
#[inline(always)]
fn are_equal(a: &[u8], b: &[u8]) -> bool {
    fn have_equal_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    if a.len() != b.len() {
        return false;
    }
    match a.len() {
        8..=16 => have_equal_ends::<8>(a, b),
        17..=32 => have_equal_ends::<16>(a, b),
        _ => a == b,
    }
}

/// Whether a path is just the name of a variable.
#[inline]
pub(crate) fn is_plain_name(path: &str) -> bool {
    !path.is_empty() && !path.bytes().any(|byte| byte == b'.' || byte == b'[')
}

/// A set of names in one word, with a bit for each sixty-fourth of the hashes. It can be wrong only by holding too much.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct NameFilter(u64);

impl NameFilter {
    pub const EMPTY: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);

    #[inline(always)]
    pub fn of(hash: u64) -> Self {
        Self(1 << (hash >> 58))
    }

    #[inline(always)]
    pub fn add(&mut self, names: Self) {
        self.0 |= names.0;
    }

    #[inline(always)]
    pub fn may_hold(self, hash: u64) -> bool {
        self.0 & Self::of(hash).0 != 0
    }
}
