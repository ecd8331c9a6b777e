//! `if`.

use super::head::shorthand;
use super::render::{Renderer, Unit};
use super::table;
use super::tree::{Condition, Node, NodeKind, Operand, Variable};
use super::variables::{Operation, is_falsy, prints_falsy};
use crate::base::error::{Result, Span};
use crate::data::Val;
use crate::template::MACRO_PRICE;

/// Whether a condition is `.x`, `$x`, or the name of a macro that needs no arguments.
#[inline]
fn is_reference(text: &str) -> bool {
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
    /// `first` is the first of three arguments: the condition, and the two branches.
    #[inline(never)]
    pub(super) fn branch(&mut self, unit: &Unit, condition: Condition, first: u32, span: Span) -> Result<()> {
        let is_false = match self.test_of_variable(unit, condition, first)? {
            Some(is_false) => is_false,
            None => self.test_of_text(unit, condition, first, span)?,
        };
        let taken = first + if is_false == condition.is_negated { 1 } else { 2 };
        if let Some(text) = unit.tree.literal(taken) {
            return self.out.push(unit.text(text), &mut self.context.runtime.meter);
        }
        let (argument, start) = (&unit.tree.arguments[taken as usize], self.out.len());
        self.depth += 1;
        self.nodes(unit, unit.tree.nodes_of(taken))?;
        self.depth -= 1;
        self.out.apply_marks(start, &mut self.context.runtime.meter)?;
        if argument.is_tidied { self.out.tidy(start, &mut self.context.runtime.meter) } else { Ok(()) }
    }

    /// Whether the condition is false, if it is a test of one variable that need not be printed.
    #[inline(always)]
    fn test_of_variable(&mut self, unit: &Unit, condition: Condition, argument: u32) -> Result<Option<bool>> {
        let [Node { kind: NodeKind::Variable(scope, operation, Operand::Typed(operand), Variable::Named(name)), span }] =
            *unit.tree.nodes_of(argument)
        else {
            return Ok(None);
        };
        if !matches!(operation, Operation::Get | Operation::Has | Operation::Compare(_)) {
            return Ok(None);
        }
        let runtime = &mut *self.context.runtime;
        runtime.meter.charge(MACRO_PRICE)?;
        let value = operation.run(runtime, scope, name.key(unit.source), unit.text(operand));
        runtime.store.settle_taint(false);
        if condition.is_printed && matches!(value, Ok(Val::Str(text)) if is_reference(runtime.heap.text(text))) {
            return Ok(None);
        }
        match value.and_then(|value| prints_falsy(runtime, value)) {
            Ok(is_false) => Ok(Some(is_false)),
            Err(error) => self.failed(error, self.out.len(), span).map(|()| Some(true)),
        }
    }

    /// What the condition's macros print is looked up in its turn, if it is a reference.
    #[inline(never)]
    fn test_of_text(&mut self, unit: &Unit, condition: Condition, argument: u32, span: Span) -> Result<bool> {
        let printed = self.argument(unit, argument)?;
        let (start, text) = (printed.start, &self.out.text[printed.clone()]);
        if condition.is_printed && is_reference(text) && !self.out.is_inert(printed) {
            let reference = format!("{{{{{text}}}}}");
            let is_data = self.out.has_data_from(start);
            self.out.cut_back(start, &mut self.context.runtime.meter);
            self.depth += 1;
            match is_data {
                true => self.as_data(true, |renderer| renderer.expand(&reference, span))?,
                false => self.expand(&reference, span)?,
            }
            self.depth -= 1;
        }
        let is_false = is_falsy(&self.out.text[start..], &mut self.context.runtime.meter)?;
        self.out.cut_back(start, &mut self.context.runtime.meter);
        Ok(is_false)
    }
}
