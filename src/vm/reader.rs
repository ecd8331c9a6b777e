//! Reading the variables at a code's literal paths.
//!
//! A read is tried in three ways, which give the same and cost the same: from the path's slot or by one look, then among
//! all that is at hand, and last by asking the store, which may ask the host.

use crate::base::error::Result;
use crate::compiler::bytecode::Code;
use crate::data::path::position;
use crate::data::{Content, Val};
use crate::runtime::{Runtime, builtins};
use crate::semantics::search::find_byte;

/// A piece of code, and where a row has what it reads.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'c> {
    pub code: &'c Code,
    /// The slot of each site. It is empty unless the run is for a row.
    pub slots: &'c [u32],
}

impl<'c> Reader<'c> {
    #[inline(always)]
    pub fn new(code: &'c Code) -> Self {
        Self { code, slots: &[] }
    }

    /// The first way.
    #[inline(always)]
    pub fn quickly(&self, runtime: &Runtime, at: u32) -> Option<Val> {
        let site = &self.code.sites[at as usize];
        if runtime.store.may_hide(site.hash()) {
            return runtime.store.own_at(site, &self.code.paths, &runtime.heap);
        }
        match self.slots.get(at as usize) {
            Some(&slot) => runtime.heap.value_in_slot(slot as usize),
            None => runtime.store.given_at(site, &self.code.paths, &runtime.heap),
        }
    }

    /// The first two ways. Whether this finds a value does not depend on the seed of the hashes.
    #[inline(always)]
    pub fn at_hand(&self, runtime: &Runtime, at: u32) -> Option<Val> {
        self.quickly(runtime, at).or_else(|| self.by_detour(runtime, at))
    }

    /// The second way.
    #[inline(never)]
    fn by_detour(&self, runtime: &Runtime, at: u32) -> Option<Val> {
        let path = self.code.path(at);
        match self.in_slot(runtime, at) {
            Some(value) if !runtime.store.hides(path, &runtime.heap) => Some(value),
            _ => runtime.store.at_hand(path, &runtime.heap),
        }
    }

    /// What the host gave for the path, whatever the run has written since, if one look shows that.
    #[inline(always)]
    pub fn as_given(&self, runtime: &Runtime, at: u32) -> Option<Val> {
        let site = &self.code.sites[at as usize];
        match self.slots.get(at as usize) {
            Some(&slot) => runtime.heap.value_in_slot(slot as usize),
            None if runtime.store.may_hide(site.hash()) => None,
            None => runtime.store.given_at(site, &self.code.paths, &runtime.heap),
        }
    }

    /// What the row has at the path, whatever the run has written since.
    #[inline(always)]
    fn in_slot(&self, runtime: &Runtime, at: u32) -> Option<Val> {
        runtime.heap.value_in_slot(*self.slots.get(at as usize)? as usize)
    }

    /// The row's own text at the path, which can be printed without becoming a string of the run.
    #[inline(always)]
    pub(super) fn text_in_slot<'a>(&self, runtime: &Runtime<'a>, at: u32) -> Option<&'a str> {
        match self.content(runtime, at)? {
            Content::Text(text) if !runtime.store.may_hide(self.code.sites[at as usize].hash()) => Some(text),
            _ => None,
        }
    }

    #[inline(always)]
    fn content<'a>(&self, runtime: &Runtime<'a>, at: u32) -> Option<Content<'a>> {
        Some(runtime.heap.lent.fields.get(*self.slots.get(at as usize)? as usize)?.0)
    }

    /// Whether one look shows that the path's variable is undefined.
    #[inline(always)]
    pub(super) fn surely_lacks(&self, runtime: &Runtime, at: u32) -> bool {
        let site = &self.code.sites[at as usize];
        !runtime.store.may_hide(site.hash())
            && match self.content(runtime, at) {
                Some(content) => matches!(content, Content::Missing),
                None => runtime.store.was_not_given(site),
            }
    }

    /// `vars[path]`, once the first way has failed.
    #[inline(never)]
    pub(super) fn variable(&self, runtime: &mut Runtime, at: u32) -> Result<Val> {
        match self.by_detour(runtime, at) {
            Some(value) => Ok(value),
            None => runtime.get_by_detour(self.code.path(at)),
        }
    }

    /// The same for a plain name, which must be defined.
    #[inline(never)]
    pub fn name(&self, runtime: &mut Runtime, at: u32) -> Result<Val> {
        match self.by_detour(runtime, at) {
            Some(value) => Ok(value),
            None => builtins::read_name(runtime, self.code.path(at)),
        }
    }

    /// What is at the path, if anything.
    #[inline(never)]
    pub(super) fn find(&self, runtime: &mut Runtime, at: u32) -> Result<Option<Val>> {
        match self.at_hand(runtime, at) {
            None if !self.surely_lacks(runtime, at) => runtime.find(self.code.path(at)),
            found => Ok(found),
        }
    }

    /// What is one step below the path, if the step is a plain key or an index, and finding it takes only a look.
    #[inline(never)]
    pub(super) fn child(&self, runtime: &mut Runtime, at: u32, step: Val, is_key: bool) -> Result<Option<Val>> {
        /// A longer key is not worth a look through, which is not paid for.
        const MOST_BYTES: usize = 64;
        let Some(parent) = self.at_hand(runtime, at) else { return Ok(None) };
        let Runtime { heap, meter, .. } = runtime;
        let child = match (parent, step) {
            (Val::Dict(dict), Val::Str(key)) if is_key && (1..=MOST_BYTES).contains(&key.len()) => {
                let key = heap.bytes(key);
                let has_steps = find_byte(key, b'.').is_some() || find_byte(key, b'[').is_some();
                if has_steps { None } else { heap.look_up(dict, step, meter)? }
            }
            (Val::List(list) | Val::Tuple(list), Val::Int(index)) if !is_key => {
                let items = heap.list(list);
                position(index, items.len()).map(|at| items[at])
            }
            _ => None,
        };
        child.map(|child| heap.readable(child)).transpose()
    }
}
