//! The `each` blocks that are open. The item of one is a variable, which hides any other of its name.

use super::Store;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::data::path::{Path, Step};
use crate::data::{Key, NameFilter, Text, Val};
use crate::runtime::heap::Heap;

/// The name under which the innermost loop tells how far it has come.
pub(crate) const LOOP: &str = "loop";

pub(super) struct Loop {
    pub name: Text,
    pub hash: u64,
    pub item: Val,
    /// The rounds that have begun, and how many there will be.
    begun: u64,
    count: u64,
}

impl Loop {
    #[inline(always)]
    pub fn has_item(&self, name: Key, heap: &Heap) -> bool {
        self.hash == name.hash && name.is(|| Some(heap.bytes(self.name)))
    }
}

impl Store<'_> {
    pub fn open_loop(&mut self, name: Key, count: u64, heap: &mut Heap, meter: &mut Meter) -> Result<()> {
        let hash = name.hash;
        let name = heap.add_text(name.name(), meter)?;
        self.state.is_used = true;
        self.state.detours.add(NameFilter::of(hash));
        self.state.detours.add(NameFilter::of(Key::new(LOOP).hash));
        self.state.loops.push(Loop { name, hash, item: Val::None, begun: 0, count });
        Ok(())
    }

    /// The position of the innermost loop's next item, if it has one.
    #[inline]
    pub fn next_position(&self) -> Option<u64> {
        self.state.loops.last().filter(|open| open.begun < open.count).map(|open| open.begun)
    }

    #[inline]
    pub fn begin_round(&mut self, item: Val) {
        if let Some(open) = self.state.loops.last_mut() {
            open.item = item;
            open.begun += 1;
        }
    }

    pub fn close_loop(&mut self) {
        self.state.loops.pop();
    }

    /// For a render that failed inside a loop.
    pub fn close_all_loops(&mut self) {
        self.state.loops.clear();
    }

    /// The item of the loop that is inside `depth` others.
    #[inline]
    pub(super) fn item(&self, depth: usize) -> Val {
        self.state.loops.get(depth).map_or(Val::None, |open| open.item)
    }

    /// How many loops are around the innermost one whose item has this name.
    #[inline(always)]
    pub(super) fn depth_of_item(&self, name: Key, heap: &Heap) -> Option<usize> {
        #[inline(never)]
        fn search(loops: &[Loop], name: Key, heap: &Heap) -> Option<usize> {
            loops.iter().rposition(|open| open.has_item(name, heap))
        }
        let loops = &self.state.loops;
        if loops.iter().any(|open| open.hash == name.hash) { search(loops, name, heap) } else { None }
    }

    /// What `path` reads, if it is `loop.index` or one of its kin inside a loop.
    #[inline(always)]
    pub(super) fn loop_field_at(&self, path: Path, heap: &Heap) -> Option<Val> {
        self.state.loops.last().and_then(|innermost| self.field_of(innermost, path, heap))
    }

    #[inline(always)]
    fn field_of(&self, open: &Loop, path: Path, heap: &Heap) -> Option<Val> {
        if path.variable().bytes() != LOOP.as_bytes() {
            return None;
        }
        let &[Step::Key { name, hash }] = path.steps() else { return None };
        if self.depth_of_item(path.variable(), heap).is_some() {
            return None;
        }
        match path.key(name, hash).bytes() {
            b"index" => Some(Val::Int(open.begun as i64)),
            b"index0" => Some(Val::Int(open.begun as i64 - 1)),
            b"first" => Some((open.begun == 1).into()),
            b"last" => Some((open.begun == open.count).into()),
            _ => None,
        }
    }
}
