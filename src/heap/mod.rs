//! The arena that holds what a request makes, beside the document that it was given.
//!
//! Nothing is collected during a run: the arena only grows, and is cleared when the request ends.
//! A container of the document is read in place until it is first changed. Then it is copied here, and its old id
//! leads to the copy, so that every alias sees the change.

#[cfg(feature = "session")]
mod collect;
mod objects;
mod text;

pub(crate) use objects::Match;
use objects::Objects;

use crate::data::Document;

#[derive(Default)]
pub(crate) struct Arena {
    text: String,
    has_objects: bool,
    objects: Objects,
}

pub(crate) struct Heap<'a> {
    pub input: &'a Document,
    arena: &'a mut Arena,
}

impl<'a> Heap<'a> {
    #[inline]
    pub fn new(input: &'a Document, arena: &'a mut Arena) -> Self {
        Self { input, arena }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.arena.text.clear();
        if self.arena.has_objects {
            self.clear_objects();
        }
    }

    #[cfg(feature = "session")]
    pub fn exchange(&mut self, arena: &mut Arena) {
        std::mem::swap(self.arena, arena);
    }

    pub fn free(&mut self) {
        *self.arena = Arena::default();
    }
}
