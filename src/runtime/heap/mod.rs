//! The arena that holds what a request makes, beside the document that it was given.
//!
//! Nothing is collected during a run: the arena only grows, and is cleared when the request ends.
//! A container of the document is read in place until it is first changed. Then it is copied here, and its old id
//! leads to the copy, so that every alias sees the change.

#[cfg(feature = "session")]
mod collect;
mod export;
mod hosts_types;
mod import;
mod objects;
mod text;

use std::sync::Arc;

pub(crate) use export::Survey;
pub(crate) use objects::Match;
use objects::Objects;
pub(crate) use text::SHORT_BYTES;

use crate::data::{Document, Field};

/// A run that used more memory than this gives its buffers back to the allocator. The largest real presets stay under it.
pub(crate) const KEPT_BYTES: usize = 4 << 20;

#[derive(Clone, Default)]
pub(crate) struct Arena {
    text: String,
    /// The texts that strings are parts of without a copy, and how many of them are the sources of templates.
    shared: Vec<Arc<str>>,
    shared_sources: usize,
    has_objects: bool,
    objects: Objects,
}

impl Arena {
    pub fn clear(&mut self) {
        Heap::new(&Document::default(), self).clear();
    }
}

pub(crate) struct Heap<'a> {
    pub input: &'a Document,
    pub lent: Lent<'a>,
    arena: &'a mut Arena,
}

/// What a run reads in place, beside its document. Only a run that hands no part of its heap on is lent anything.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lent<'a> {
    /// The text of the code's string constants.
    pub constants: &'a str,
    /// The fields of this row, and then those of the rows that follow.
    pub fields: &'a [Field<'a>],
}

impl<'a> Heap<'a> {
    #[inline]
    pub fn new(input: &'a Document, arena: &'a mut Arena) -> Self {
        Self { input, lent: Lent::default(), arena }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.arena.text.clear();
        if !self.arena.shared.is_empty() {
            self.clear_shared();
        }
        if self.arena.has_objects {
            self.clear_objects();
        }
    }

    #[inline(never)]
    fn clear_shared(&mut self) {
        self.arena.shared.clear();
        self.arena.shared_sources = 0;
    }

    /// Whether the run has made anything but strings.
    pub fn has_objects(&self) -> bool {
        self.arena.has_objects
    }

    /// Moves all that the run made to `empty`, and goes on with that one's buffers.
    pub fn move_to(&mut self, empty: &mut Arena) {
        if self.arena.has_objects {
            return self.exchange(empty);
        }
        std::mem::swap(&mut self.arena.text, &mut empty.text);
        std::mem::swap(&mut self.arena.shared, &mut empty.shared);
        std::mem::swap(&mut self.arena.shared_sources, &mut empty.shared_sources);
    }

    pub fn exchange(&mut self, arena: &mut Arena) {
        std::mem::swap(self.arena, arena);
    }

    pub fn free(&mut self) {
        *self.arena = Arena::default();
    }
}
