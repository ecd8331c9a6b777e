//! Data in a whole prompt: macros that stand in it, where the host lets those run, and variables that hold some.

use std::ops::Range;

use super::render::Renderer;
use super::variables::Operation;
use crate::base::error::Result;
use crate::data::{Key, Text, Val};
use crate::runtime::Runtime;
use crate::runtime::store::Scope;

/// The bits of what [`Renderer::begin_data`] gives.
const WAS_CHAT: i64 = 1;
const WROTE_DATA: i64 = 2;

impl Renderer<'_, '_, '_> {
    /// Has all that is printed and written from now on be data. If it `is_chat`, no code runs either. Gives what held before.
    pub(super) fn begin_data(&mut self, is_chat: bool) -> Val {
        let was_chat = if self.is_chat { WAS_CHAT } else { 0 };
        let wrote_data = if self.context.runtime.store.taint_writes(true) { WROTE_DATA } else { 0 };
        self.is_chat |= is_chat;
        Val::Int(was_chat | wrote_data)
    }

    /// Ends that, for what was printed from `start` on.
    pub(super) fn end_data(&mut self, start: usize, before: Val) -> Result<()> {
        let before = before.as_small().unwrap_or(0);
        self.is_chat = before & WAS_CHAT != 0;
        self.context.runtime.store.taint_writes(before & WROTE_DATA != 0);
        self.out.mark_from(start, &mut self.context.runtime.meter)
    }

    /// Does `work` between those two, as text from a chat.
    pub(super) fn as_chat(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = self.out.len();
        let before = self.begin_data(true);
        let outcome = work(self);
        outcome.and(self.end_data(start, before))
    }

    /// Sets a variable or adds to it, and notes which stretches of its text are data. So a `{{trim}}` that is stored beside
    /// the user's name still works where it is printed. The operand has been printed after `printed_name`.
    #[inline(never)]
    pub(super) fn store_marked(
        &mut self,
        (scope, operation): (Scope, Operation),
        name: Option<Key>,
        printed_name: Range<usize>,
    ) -> Result<()> {
        let Range { start, end: middle } = printed_name;
        let runtime = &mut *self.context.runtime;
        let added = &self.out.text[middle..];
        let name = match name {
            Some(name) => name,
            None => runtime.key(&self.out.text[start..middle])?,
        };
        let held = if operation == Operation::Add { runtime.variable(scope, name)? } else { None };
        let held_is_data = runtime.store.settle_taint(false);
        operation.run(runtime, scope, name, added)?;

        let has_data = held_is_data || self.out.has_data_from(start);
        if has_data
            && !runtime.store.writes_data()
            && let Some(scene) = &mut self.context.scene
            && let Val::Str(held) = held.unwrap_or(Val::EMPTY_TEXT)
            && let Some(Val::Str(stored)) = runtime.variable(scope, name)?
            && is_joined(runtime, held, added, stored)?
        {
            let mut data = scene.stored_data.remove(&held).unwrap_or_default();
            if held_is_data && data.is_empty() {
                data.add(0..held.len(), &mut runtime.meter)?;
            }
            runtime.meter.allocate(64)?;
            data.add_from(&self.out.data, middle..self.out.len(), held.len(), &mut runtime.meter)?;
            scene.stored_data.insert(stored, data);
        }
        self.print(start, Val::Absent)
    }

    /// Prints a text that [`Self::store_marked`] has noted, and says whether it is one.
    #[inline(never)]
    pub(super) fn push_stored(&mut self, value: Val) -> Result<bool> {
        let Runtime { heap, meter, .. } = &mut *self.context.runtime;
        let (Val::Str(text), Some(scene)) = (value, &self.context.scene) else { return Ok(false) };
        let Some(data) = scene.stored_data.get(&text) else { return Ok(false) };
        self.out.push_part((heap.text(text), data), 0..text.len(), meter)?;
        Ok(true)
    }
}

/// Whether `stored` is `held` and then `added`, as it is unless `held` is a JSON array.
fn is_joined(runtime: &mut Runtime, held: Text, added: &str, stored: Text) -> Result<bool> {
    let whole = runtime.heap.bytes(stored);
    if whole.len() != held.len() + added.len() || !whole.ends_with(b"]") {
        return Ok(whole.len() == held.len() + added.len());
    }
    runtime.meter.charge_bulk(whole.len())?;
    Ok(whole.starts_with(runtime.heap.bytes(held)) && whole.ends_with(added.as_bytes()))
}
