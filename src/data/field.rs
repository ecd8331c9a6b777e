//! One small value of a row, which a run reads where the host keeps it.

use std::fmt;

use super::{Text, Val};

/// What a [`Row`](crate::Row) has at one of the paths that a program or a template reads.
#[derive(Clone, Copy)]
pub struct Field<'r>(pub(crate) Content<'r>);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Content<'r> {
    Unread,
    Missing,
    /// One that has no part in an arena.
    Scalar(Val),
    Text(&'r str),
}

impl<'r> Field<'r> {
    /// The most that a row has. Further paths are asked of its lookup.
    pub(crate) const MOST: usize = 64;

    /// Leaves the path to the row's [`Lookup`](crate::Lookup), which is asked only if the run reads it.
    pub const UNREAD: Self = Self(Content::Unread);
    /// The row has no variable of the name that the path starts with.
    pub const MISSING: Self = Self(Content::Missing);
    /// `None`.
    pub const NULL: Self = Self(Content::Scalar(Val::None));

    /// Its value, when it is in this slot, if it has one that a string can point into.
    #[inline(always)]
    pub(crate) fn value_in(&self, slot: usize) -> Option<Val> {
        match self.0 {
            Content::Scalar(value) => Some(value),
            Content::Text(text) if text.len() < Text::NUMBERED_BYTES => {
                Some(Val::Str(Text::numbered(slot, text.len())))
            }
            _ => None,
        }
    }
}

impl From<bool> for Field<'_> {
    #[inline]
    fn from(truth: bool) -> Self {
        Self(Content::Scalar(truth.into()))
    }
}

impl From<i64> for Field<'_> {
    #[inline]
    fn from(number: i64) -> Self {
        Self(Content::Scalar(Val::Int(number)))
    }
}

impl From<f64> for Field<'_> {
    #[inline]
    fn from(number: f64) -> Self {
        Self(Content::Scalar(number.into()))
    }
}

impl<'r> From<&'r str> for Field<'r> {
    #[inline]
    fn from(text: &'r str) -> Self {
        Self(Content::Text(text))
    }
}

impl fmt::Debug for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
