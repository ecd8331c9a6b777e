//! `if`.

use super::head::shorthand;
use super::render::{Renderer, Unit};
use super::steps::{Step, Test};
use super::table;
use super::tree::Condition;
use super::variables::{self, Operation, is_falsy, prints_falsy};
use crate::base::error::{Result, Span};
use crate::data::Val;
use crate::vm::Reader;

/// Whether a condition is `.x`, `$x`, or the name of a macro that needs no arguments.
#[inline]
pub(super) fn is_reference(text: &str) -> bool {
    const LONGEST: usize = 64;
    if text.len() > LONGEST {
        return false;
    }
    match shorthand(text) {
        Some((_, name)) => name.end == text.len(),
        None => table::find(text).is_some_and(|row| row.arguments.contains(&0)),
    }
}

impl Renderer<'_, '_, '_> {
    /// Whether the first branch is taken. A read that fails counts as false.
    #[inline(never)]
    pub(super) fn test_variable(&mut self, unit: &Unit, reader: &Reader, (step, test): (&Step, &Test)) -> Result<bool> {
        let runtime = &mut *self.context.runtime;
        let value = match (variables::get_at(runtime, reader, test.site, test.scope), test.operation) {
            (Ok(held), Operation::Has) => Ok((held != Val::Absent).into()),
            (Ok(held), Operation::Compare(comparison)) => {
                variables::compare(runtime, held, comparison, unit.text(test.operand))
            }
            (Ok(Val::Absent), _) => variables::unset(runtime, test.scope, reader.code.path(test.site).variable()),
            (held, _) => held,
        };
        runtime.store.settle_taint(false);
        if test.condition.is_printed && matches!(value, Ok(Val::Str(text)) if is_reference(runtime.heap.text(text))) {
            let start = self.out.len();
            self.enter(unit, step);
            self.get(reader, test.site, test.scope)?;
            return self.test_text(test.condition, start, test.block);
        }
        let is_false = match value.and_then(|value| prints_falsy(runtime, value)) {
            Ok(is_false) => is_false,
            Err(error) => self.failed(error, self.out.len(), step.span).map(|()| true)?,
        };
        Ok(is_false == test.condition.is_negated)
    }

    /// The same for a condition that has been printed from `start` on. What its macros printed is looked up in its turn, if
    /// it is a reference.
    #[inline(never)]
    pub(super) fn test_text(&mut self, condition: Condition, start: usize, span: Span) -> Result<bool> {
        let text = &self.out.text[start..];
        if condition.is_printed && is_reference(text) && !self.out.is_inert(start..self.out.len()) {
            let reference = format!("{{{{{text}}}}}");
            let is_data = self.out.has_data_from(start);
            self.out.cut_back(start, &mut self.context.runtime.meter);
            self.depth += 1;
            match is_data {
                true => self.as_chat(|renderer| renderer.expand(&reference, span))?,
                false => self.expand(&reference, span)?,
            }
        }
        let is_false = is_falsy(&self.out.text[start..], &mut self.context.runtime.meter)?;
        self.out.cut_back(start, &mut self.context.runtime.meter);
        Ok(is_false == condition.is_negated)
    }

    #[inline(never)]
    pub(super) fn end_branch(&mut self, start: usize, is_tidied: bool) -> Result<()> {
        self.out.apply_marks(start, &mut self.context.runtime.meter)?;
        if is_tidied { self.out.tidy(start, &mut self.context.runtime.meter) } else { Ok(()) }
    }
}
