//! Running a tree. A macro's arguments are printed to the end of the output, and cut back once it has run.

use std::ops::Range;

use super::output::{Output, TRIM, without_first_breaks};
use super::tree::{Expansion, Name, Node, NodeKind, Operand, Tree, Variable};
use super::variables::{Operation, is_falsy, prints_falsy, text_of};
use crate::builtins;
use crate::data::{Key, Text, Val};
use crate::error::{Error, Result, Span};
use crate::heap::{Heap, SHORT_BYTES};
use crate::limits::MACRO_DEPTH;
use crate::meter::Writer;
use crate::options::Dialect;
use crate::runtime::Runtime;
use crate::semantics::text::part;
use crate::store::Scope;
use crate::template::compiled::{Form, may_hold_macros};
use crate::template::{Context, MACRO_PRICE, Source, python};

pub(in crate::template) fn render(context: &mut Context, out: &mut String, source: Source, tree: &Tree) -> Result<()> {
    let unit = Unit::new(source, tree, &mut context.runtime.heap);
    let output = Output::after(std::mem::take(out));
    let mut renderer = Renderer { context, out: output, depth: 0, fields: 0, place: None, is_ending: false };
    let outcome = renderer.root(&unit);
    *out = renderer.out.text;
    outcome
}

/// A text that is being rendered: the typed one, or a card's field.
pub(super) struct Unit<'u> {
    pub source: &'u str,
    pub tree: &'u Tree,
    /// The source as a string, if variables are to be set to parts of it without a copy.
    shared: Option<Text>,
}

impl<'u> Unit<'u> {
    #[inline]
    fn new(source: Source<'u>, tree: &'u Tree, heap: &mut Heap) -> Self {
        let shared = match source {
            Source::Shared(source) if tree.stored_bytes >= SHORT_BYTES => heap.share_source(source),
            _ => None,
        };
        Self { source: source.text(), tree, shared }
    }

    #[inline(always)]
    fn text(&self, span: Span) -> &'u str {
        part(self.source, span.range())
    }
}

pub(super) struct Renderer<'r, 'c, 'a> {
    pub context: &'r mut Context<'c, 'a>,
    pub out: Output,
    /// How many arguments are being worked out, one inside another.
    depth: usize,
    /// How many card fields are being expanded, and the typed macro that led to them.
    fields: u8,
    place: Option<Span>,
    is_ending: bool,
}

impl Renderer<'_, '_, '_> {
    /// Renders the typed text. A `{{trim}}` that stands in it directly is applied at once, which saves moving the text
    /// that follows.
    #[inline(always)]
    fn root(&mut self, unit: &Unit) -> Result<()> {
        // All before `settled` has had its trims applied.
        let (mut settled, mut follows_trim) = (self.out.len(), false);
        for node in &unit.tree.root {
            match node.kind {
                NodeKind::Text => {
                    let (mut text, meter) = (unit.text(node.span), &mut self.context.runtime.meter);
                    if follows_trim && self.out.len() == settled {
                        text = without_first_breaks(text, meter).map_err(|error| error.at(node.span))?;
                    }
                    self.out.push(text, meter).map_err(|error| error.at(node.span))?;
                }
                NodeKind::Trim => {
                    self.trim(settled, follows_trim).map_err(|error| error.at(node.span))?;
                    (settled, follows_trim) = (self.out.len(), true);
                }
                _ => self.node(unit, node)?,
            }
        }
        self.settle(settled, follows_trim)
    }

    #[inline(never)]
    fn trim(&mut self, settled: usize, follows_trim: bool) -> Result<()> {
        self.context.runtime.meter.charge(MACRO_PRICE)?;
        self.out.trim_end(settled, &mut self.context.runtime.meter)?;
        self.settle(settled, follows_trim)
    }

    /// Applies the trims that have been printed since `settled`.
    #[inline(always)]
    fn settle(&mut self, settled: usize, follows_trim: bool) -> Result<()> {
        if follows_trim {
            self.out.trim_after(settled, &mut self.context.runtime.meter)?;
        }
        self.out.apply_trims(settled, &mut self.context.runtime.meter)
    }

    #[inline(always)]
    fn nodes(&mut self, unit: &Unit, nodes: &[Node]) -> Result<()> {
        for node in nodes {
            self.node(unit, node)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn node(&mut self, unit: &Unit, node: &Node) -> Result<()> {
        let start = self.out.len();
        match self.run(unit, node) {
            Ok(()) => Ok(()),
            Err(error) => self.failed(error, start, node.span),
        }
    }

    #[cold]
    fn failed(&mut self, error: Error, start: usize, span: Span) -> Result<()> {
        let Context { runtime, diagnostics, .. } = self.context;
        runtime.store.settle_taint(self.out.is_tainted(start..usize::MAX));
        self.out.cut_back(start, &mut runtime.meter);
        // An error that ends the render passes through the macros around the one that met it.
        let place = self.place.or(error.place().filter(|_| self.is_ending)).unwrap_or(span);
        self.is_ending = error.is_fatal();
        diagnostics.failed(error.at(place), &mut runtime.meter)
    }

    #[inline(always)]
    fn run(&mut self, unit: &Unit, node: &Node) -> Result<()> {
        let meter = &mut self.context.runtime.meter;
        if let NodeKind::Text = node.kind {
            return self.out.push(unit.text(node.span), meter);
        }
        meter.charge(MACRO_PRICE)?;
        match node.kind {
            NodeKind::Text => Ok(()),
            // It prints itself, so that it can pass through a variable.
            NodeKind::Trim => self.out.push(TRIM, meter),
            NodeKind::Name(expansion, ref name) => self.name(name, expansion, node.span),
            NodeKind::PlainName(name) => self.plain_name(unit.text(name)),
            NodeKind::SetTyped(text, name) => self.set_typed(unit, name, text),
            NodeKind::Variable(scope, Operation::Get, _, Variable::Named(name)) => self.get(unit, scope, name),
            NodeKind::Variable(scope, operation, ref operand, ref variable) => {
                self.variable(unit, scope, operation, variable, operand)
            }
            NodeKind::If(is_negated, first) => self.branch(unit, is_negated, first),
            NodeKind::Macro(list, row) => self.built_in(unit, row, list, node.span),
            NodeKind::Host(number, list) => self.host(unit, number, list),
            NodeKind::TypedCode(_) | NodeKind::PrintedCode(_) => self.python(unit, node),
        }
    }

    /// Prints an argument, and gives where it is.
    #[inline(never)]
    pub fn argument(&mut self, unit: &Unit, number: u32) -> Result<Range<usize>> {
        let (argument, start) = (&unit.tree.arguments[number as usize], self.out.len());
        self.depth += 1;
        self.nodes(unit, &unit.tree.nodes[argument.nodes.range()])?;
        self.depth -= 1;
        if argument.is_tidied {
            self.out.tidy(start, &mut self.context.runtime.meter)?;
        }
        Ok(start..self.out.len())
    }

    /// As `argument`, for text that a macro takes in. With data in it, all of it becomes data, so `{{trim}}` cannot wait.
    pub fn operand(&mut self, unit: &Unit, number: u32) -> Result<Range<usize>> {
        let printed = self.argument(unit, number)?;
        if self.out.is_tainted(printed.clone()) {
            self.out.apply_trims(printed.start, &mut self.context.runtime.meter)?;
        }
        Ok(printed.start..self.out.len())
    }

    /// Ends a macro, whose arguments are from `start` on, with what it gave.
    pub fn print(&mut self, start: usize, value: Val) -> Result<()> {
        let runtime = &mut *self.context.runtime;
        let has_arguments = start < self.out.len();
        let is_tainted = runtime.store.settle_taint(has_arguments && self.out.is_tainted(start..usize::MAX));
        if has_arguments {
            self.out.cut_back(start, &mut runtime.meter);
        }
        self.push(value, is_tainted)
    }

    #[inline(always)]
    fn push(&mut self, value: Val, is_tainted: bool) -> Result<()> {
        let (runtime, start) = (&mut *self.context.runtime, self.out.len());
        match value {
            Val::Absent => {}
            Val::Int(n) if n.unsigned_abs() < 1 << 53 => {
                self.out.push(itoa::Buffer::new().format(n), &mut runtime.meter)?
            }
            _ => {
                let text = if let Val::Str(text) = value { text } else { text_of(runtime, value)? };
                self.out.push(runtime.heap.text(text), &mut runtime.meter)?;
            }
        }
        if is_tainted { self.out.taint_from(start, &mut runtime.meter) } else { Ok(()) }
    }

    #[inline(never)]
    fn name(&mut self, name: &Key, expansion: Expansion, span: Span) -> Result<()> {
        let runtime = &mut *self.context.runtime;
        if expansion == Expansion::Never
            && let Some(Val::Str(text)) = runtime.store.as_given(*name, &runtime.heap)
        {
            return self.out.push(runtime.heap.text(text), &mut runtime.meter);
        }
        self.other_name(name, expansion, span)
    }

    #[inline(never)]
    fn other_name(&mut self, name: &Key, expansion: Expansion, span: Span) -> Result<()> {
        let runtime = &mut *self.context.runtime;
        let value = runtime.variable(Scope::Local, *name)?.unwrap_or(Val::Absent);
        let is_tainted = runtime.store.settle_taint(false);
        let is_expanded = expansion == Expansion::Always || expansion == Expansion::FromCard && self.context.has_card;
        match value {
            Val::Str(field) if is_expanded && !is_tainted => self.expand(field, span),
            _ => self.push(value, is_tainted),
        }
    }

    /// Prints a card's field, with its macros expanded.
    #[inline(never)]
    fn expand(&mut self, field: Text, span: Span) -> Result<()> {
        let Runtime { heap, meter, .. } = &mut *self.context.runtime;
        meter.charge_bulk(field.len())?;
        if !may_hold_macros(heap.text(field), Dialect::SillyTavern) {
            return self.out.push(heap.text(field), meter);
        }
        meter.charge(32)?;
        if self.fields == MACRO_DEPTH {
            self.context.diagnostics.printed_too_deep(self.place.unwrap_or(span));
            return self.out.push(heap.text(field), meter);
        }
        // The heap changes while the field is rendered, and the host's document does not.
        let mut copy = String::new();
        let text = if field.is_on_heap() || field.is_shared() {
            Writer::new(&mut copy, meter).push_str(heap.text(field))?;
            &copy
        } else {
            heap.input.text(field)
        };
        let (outer, source) = (self.place, Source::Borrowed(text));
        (self.place, self.fields) = (outer.or(Some(span)), self.fields + 1);
        if let Some(obtained) = self.context.library.obtain(text, Dialect::SillyTavern, self.depth, meter)? {
            if let Form::SillyTavern(tree) = obtained.form() {
                let unit = Unit::new(obtained.source(source), tree, heap);
                self.nodes(&unit, &tree.root)?;
            }
            self.context.library.give_back(obtained, source, &mut self.context.runtime.meter);
        }
        (self.place, self.fields) = (outer, self.fields - 1);
        self.context.runtime.meter.release(copy.len());
        Ok(())
    }

    /// It pays for a copy even where it makes none, because that depends on the cache.
    #[inline(never)]
    fn set_typed(&mut self, unit: &Unit, name: Name, text: Span) -> Result<()> {
        let Runtime { heap, meter, store, .. } = &mut *self.context.runtime;
        let (spelling, text) = match unit.shared {
            Some(source) => {
                meter.allocate(text.len())?;
                (Some(source.slice(name.span.range())), source.slice(text.range()))
            }
            None => (None, heap.add_text(unit.text(text), meter)?),
        };
        store.set_typed(name.key(unit.source), spelling, text, heap, meter)
    }

    #[inline(never)]
    fn plain_name(&mut self, name: &str) -> Result<()> {
        let value = self.context.runtime.with_path(name, builtins::read_name)?;
        self.print(self.out.len(), value)
    }

    #[inline(never)]
    fn get(&mut self, unit: &Unit, scope: Scope, name: Name) -> Result<()> {
        let value = Operation::Get.run(self.context.runtime, scope, name.key(unit.source), "")?;
        let is_tainted = self.context.runtime.store.settle_taint(false);
        self.push(value, is_tainted)
    }

    #[inline(never)]
    fn variable(
        &mut self,
        unit: &Unit,
        scope: Scope,
        operation: Operation,
        variable: &Variable,
        operand: &Operand,
    ) -> Result<()> {
        if let (Operation::Default { stores, .. }, Variable::Named(name)) = (operation, variable) {
            let (start, name) = (self.out.len(), name.key(unit.source));
            let held = operation.run(self.context.runtime, scope, name, "")?;
            self.print(start, held)?;
            return if held == Val::Absent { self.fall_back(unit, scope, name, operand, stores) } else { Ok(()) };
        }
        let start = self.out.len();
        if let Variable::Computed(name) = *variable {
            self.operand(unit, name)?;
        }
        let middle = self.out.len();
        if let Operand::Printed(operand) = *operand {
            self.operand(unit, operand)?;
        }
        let runtime = &mut *self.context.runtime;
        let (printed_name, printed) = part(&self.out.text, start..self.out.len()).split_at(middle - start);
        let name =
            if let Variable::Named(name) = variable { name.key(unit.source) } else { runtime.key(printed_name)? };
        let operand = if let Operand::Typed(span) = *operand { unit.text(span) } else { printed };
        let value = operation.run(runtime, scope, name, operand)?;
        self.print(start, value)
    }

    /// Prints the right side of `??` or `||`, and perhaps stores it.
    fn fall_back(&mut self, unit: &Unit, scope: Scope, name: Key, operand: &Operand, stores: bool) -> Result<()> {
        let start = self.out.len();
        match *operand {
            Operand::Typed(span) => self.out.push(unit.text(span), &mut self.context.runtime.meter)?,
            Operand::Printed(argument) => _ = self.operand(unit, argument)?,
        }
        if stores {
            Operation::Set.run(self.context.runtime, scope, name, &self.out.text[start..])?;
            self.context.runtime.store.settle_taint(self.out.is_tainted(start..usize::MAX));
        }
        Ok(())
    }

    #[inline(never)]
    fn branch(&mut self, unit: &Unit, is_negated: bool, first: u32) -> Result<()> {
        let is_false = match *unit.tree.nodes_of(first) {
            // A test of one variable need not be printed.
            [
                Node {
                    kind: NodeKind::Variable(scope, operation, Operand::Typed(operand), Variable::Named(name)),
                    span,
                },
            ] if matches!(operation, Operation::Get | Operation::Has | Operation::Compare(_)) => {
                let runtime = &mut *self.context.runtime;
                runtime.meter.charge(MACRO_PRICE)?;
                let value = operation.run(runtime, scope, name.key(unit.source), unit.text(operand));
                runtime.store.settle_taint(false);
                match value.and_then(|value| prints_falsy(runtime, value)) {
                    Ok(is_false) => is_false,
                    Err(error) => self.failed(error, self.out.len(), span).map(|()| true)?,
                }
            }
            _ => {
                let condition = self.argument(unit, first)?;
                let is_false = is_falsy(&self.out.text[condition.clone()], &mut self.context.runtime.meter)?;
                self.out.cut_back(condition.start, &mut self.context.runtime.meter);
                is_false
            }
        };
        let taken = first + if is_false == is_negated { 1 } else { 2 };
        match unit.tree.literal(taken) {
            Some(text) => self.out.push(unit.text(text), &mut self.context.runtime.meter),
            None => self.argument(unit, taken).map(drop),
        }
    }

    #[inline(never)]
    fn python(&mut self, unit: &Unit, node: &Node) -> Result<()> {
        let start = self.out.len();
        let value = match node.kind {
            NodeKind::TypedCode(number) => unit.tree.snippets[number as usize].run(self.context, unit.source)?,
            NodeKind::PrintedCode(argument) => {
                let code = self.argument(unit, argument)?;
                if self.out.is_tainted(code.clone()) {
                    return Err(python::tainted_source());
                }
                python::run(self.context, &self.out.text[code])?
            }
            _ => Val::None,
        };
        let text = self.context.runtime.text_or_empty(Some(value.or(Val::None)))?;
        self.print(start, Val::Str(text))
    }
}
