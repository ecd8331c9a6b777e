//! Data in a whole prompt: macros that stand in it, where the host lets those run, and variables that hold some.

use super::render::{Renderer, Unit};
use super::tree::{Node, NodeKind, Operand, Variable};
use super::variables::Operation;
use crate::base::error::Result;
use crate::data::{Text, Val};
use crate::runtime::Runtime;
use crate::runtime::store::Scope;

impl Renderer<'_, '_, '_> {
    /// Runs a node in whose source there is data.
    #[inline(never)]
    pub(super) fn node_with_data(&mut self, unit: &Unit, node: &Node) -> Result<()> {
        if let NodeKind::Text = node.kind {
            return self.out.push_part((unit.source, &unit.data), node.span.range(), &mut self.context.runtime.meter);
        }
        let is_opened_by_data = unit.data.overlap(node.span.first(2).range());
        self.as_data(is_opened_by_data, |renderer| renderer.node(unit, node))
    }

    /// Has all that `work` prints and writes be data. If it `is_chat`, it runs no code either.
    pub(super) fn as_data(&mut self, is_chat: bool, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = self.out.len();
        let was_chat = self.is_chat;
        let wrote_data = self.context.runtime.store.taint_writes(true);
        self.is_chat |= is_chat;
        let outcome = work(self);
        self.is_chat = was_chat;
        self.context.runtime.store.taint_writes(wrote_data);
        outcome?;
        self.out.mark_from(start, &mut self.context.runtime.meter)
    }

    /// Sets a variable or adds to it, and notes which stretches of its text are data. So a `{{trim}}` that is stored beside
    /// the user's name still works where it is printed. A computed name has been printed from `start` on.
    #[inline(never)]
    pub(super) fn store_marked(
        &mut self,
        unit: &Unit,
        (scope, operation): (Scope, Operation),
        variable: &Variable,
        operand: &Operand,
        start: usize,
    ) -> Result<()> {
        let middle = self.out.len();
        match *operand {
            Operand::Typed(span) => self.out.push(unit.text(span), &mut self.context.runtime.meter)?,
            Operand::Printed(argument) => _ = self.argument(unit, argument)?,
            Operand::Stripped(argument) => {
                self.argument(unit, argument)?;
                self.out.strip(middle, &mut self.context.runtime.meter)?;
            }
        }
        let runtime = &mut *self.context.runtime;
        let (printed_name, added) = self.out.text[start..].split_at(middle - start);
        let name =
            if let Variable::Named(name) = variable { name.key(unit.source) } else { runtime.key(printed_name)? };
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
