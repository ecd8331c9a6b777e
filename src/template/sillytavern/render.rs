//! Running a tree. A macro's arguments are printed to the end of the output, and cut back once it has run.

use std::ops::Range;

use super::output::{TRIM, without_first_breaks};
use super::tree::{Name, Node, NodeKind, Operand, Tree, Variable};
use super::variables::{self, Operation, text_of};
use crate::base::error::{Error, Result, Span};
use crate::data::{Key, Text, Val};
use crate::runtime::Runtime;
use crate::runtime::builtins;
use crate::runtime::heap::{Heap, SHORT_BYTES};
use crate::runtime::store::Scope;
use crate::semantics::text::part;
use crate::template::marked::{MarkedText, Stretches};
use crate::template::scene::Mode;
use crate::template::{Context, MACRO_PRICE, Source, python};

pub(in crate::template) fn render(context: &mut Context, out: &mut String, source: Source, tree: &Tree) -> Result<()> {
    let mut unit = Unit::new(source, tree, &mut context.runtime.heap);
    let is_chat = context.mode() == Mode::Chat;
    // The output may start with the text of earlier templates, which is left alone.
    let output = MarkedText { text: std::mem::take(out), ..MarkedText::default() };
    let mut renderer = Renderer { context, out: output, depth: 0, fields: 0, place: None, is_ending: false, is_chat };
    let outcome = if renderer.context.scene.is_some() { renderer.in_scene(&mut unit) } else { renderer.root(&unit) };
    *out = renderer.out.text;
    outcome
}

/// A text that is being rendered: the typed one, or a card's field.
pub(super) struct Unit<'u> {
    pub source: &'u str,
    pub tree: &'u Tree,
    /// The source as a string, if variables are to be set to parts of it without a copy.
    shared: Option<Text>,
    /// The stretches of the source that are data which may run macros.
    pub data: Stretches,
}

impl<'u> Unit<'u> {
    #[inline]
    pub fn new(source: Source<'u>, tree: &'u Tree, heap: &mut Heap) -> Self {
        let shared = match source {
            Source::Shared(source) if tree.stored_bytes >= SHORT_BYTES => heap.share_source(source),
            _ => None,
        };
        Self { source: source.text(), tree, shared, data: Stretches::default() }
    }

    #[inline(always)]
    pub fn text(&self, span: Span) -> &'u str {
        part(self.source, span.range())
    }
}

pub(super) struct Renderer<'r, 'c, 'a> {
    pub context: &'r mut Context<'c, 'a>,
    pub out: MarkedText,
    /// How many arguments are being worked out, one inside another.
    pub depth: usize,
    /// How many card fields are being expanded, and the typed macro that led to them.
    pub fields: u8,
    pub place: Option<Span>,
    is_ending: bool,
    /// Whether data has led to what is running, so that code stays as typed.
    pub is_chat: bool,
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

    /// As [`Self::root`], for a part of a whole prompt.
    #[inline(never)]
    fn in_scene(&mut self, unit: &mut Unit) -> Result<()> {
        let first = self.out.len();
        if let Some(scene) = &mut self.context.scene {
            self.out.data_acts = scene.data_acts;
            unit.data = std::mem::take(&mut scene.data);
        }
        match self.context.mode() {
            mode @ (Mode::RawPattern | Mode::EscapedPattern) => self.pattern(unit, mode)?,
            _ if unit.data.is_empty() => self.root(unit)?,
            _ => {
                self.nodes(unit, &unit.tree.root)?;
                self.out.apply_marks(first, &mut self.context.runtime.meter)?;
            }
        }
        if let Some(scene) = &mut self.context.scene {
            scene.data = std::mem::take(&mut self.out.data);
        }
        Ok(())
    }

    fn pattern(&mut self, unit: &Unit, mode: Mode) -> Result<()> {
        let first = self.out.len();
        for node in &unit.tree.root {
            let start = self.out.len();
            self.node(unit, node)?;
            let Runtime { store, heap, meter, .. } = &mut *self.context.runtime;
            match node.kind {
                NodeKind::Text | NodeKind::Trim => {}
                _ if mode == Mode::EscapedPattern => self.out.escape_as_pattern(start, meter)?,
                // A script that asks for one of the request's variables raw is asking for a pattern.
                NodeKind::Variable(scope, Operation::Get, _, Variable::Named(name))
                    if !store.is_written(scope, name.key(unit.source), heap) =>
                {
                    self.out.data.cut_back(start)
                }
                _ => {}
            }
        }
        self.out.apply_marks(first, &mut self.context.runtime.meter)
    }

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
        self.out.apply_marks(settled, &mut self.context.runtime.meter)
    }

    #[inline(always)]
    pub fn nodes(&mut self, unit: &Unit, nodes: &[Node]) -> Result<()> {
        for node in nodes {
            match unit.data.overlap(node.span.range()) {
                true => self.node_with_data(unit, node)?,
                false => self.node(unit, node)?,
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn node(&mut self, unit: &Unit, node: &Node) -> Result<()> {
        let start = self.out.len();
        match self.run(unit, node) {
            Ok(()) => Ok(()),
            Err(error) => self.failed(error, start, node.span),
        }
    }

    #[cold]
    pub fn failed(&mut self, error: Error, start: usize, span: Span) -> Result<()> {
        let Context { runtime, diagnostics, .. } = self.context;
        runtime.store.settle_taint(self.out.has_data_from(start));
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
            NodeKind::If(condition, first) => self.branch(unit, condition, first, node.span),
            NodeKind::Hole(number) => self.hole(number, unit.text(node.span)),
            NodeKind::Macro(list, row) => self.built_in(unit, row, list, node.span),
            NodeKind::Host(number, list) => self.host(unit, number, list),
            NodeKind::TypedCode(_) | NodeKind::IndentedCode(_) | NodeKind::CodeWithMacros => self.python(unit, node),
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
        if self.out.is_inert(printed.clone()) {
            self.out.apply_marks(printed.start, &mut self.context.runtime.meter)?;
        }
        Ok(printed.start..self.out.len())
    }

    /// Ends a macro, whose arguments are from `start` on, with what it gave.
    pub fn print(&mut self, start: usize, value: Val) -> Result<()> {
        let runtime = &mut *self.context.runtime;
        let has_arguments = start < self.out.len();
        let is_data = runtime.store.settle_taint(has_arguments && self.out.has_data_from(start));
        if has_arguments {
            self.out.cut_back(start, &mut runtime.meter);
        }
        self.push(value, is_data)
    }

    #[inline(always)]
    pub fn push(&mut self, value: Val, is_data: bool) -> Result<()> {
        if is_data && self.push_stored(value)? {
            return Ok(());
        }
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
        if is_data { self.out.mark_from(start, &mut runtime.meter) } else { Ok(()) }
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
        let is_data = self.context.runtime.store.settle_taint(false);
        self.push(value, is_data)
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
        // A comparison reads its variable before its right side runs.
        if let (Operation::Compare(comparison), Variable::Named(name), Operand::Stripped(_)) =
            (operation, variable, operand)
        {
            let held = variables::get(self.context.runtime, scope, name.key(unit.source))?;
            self.context.runtime.store.settle_taint(false);
            self.right_side(unit, operand)?;
            let verdict = variables::compare(self.context.runtime, held, comparison, &self.out.text[start..])?;
            return self.print(start, verdict);
        }
        if let Variable::Computed(name) = *variable {
            self.operand(unit, name)?;
        }
        let middle = self.out.len();
        if self.context.scene.is_some() && matches!(operation, Operation::Set | Operation::Add) {
            return self.store_marked(unit, (scope, operation), variable, operand, start);
        }
        if !matches!(operand, Operand::Typed(_)) {
            self.right_side(unit, operand)?;
        }
        let runtime = &mut *self.context.runtime;
        let (printed_name, printed) = part(&self.out.text, start..self.out.len()).split_at(middle - start);
        let name =
            if let Variable::Named(name) = variable { name.key(unit.source) } else { runtime.key(printed_name)? };
        let operand = if let Operand::Typed(span) = *operand { unit.text(span) } else { printed };
        let value = operation.run(runtime, scope, name, operand)?;
        self.print(start, value)
    }

    fn right_side(&mut self, unit: &Unit, operand: &Operand) -> Result<()> {
        match *operand {
            Operand::Typed(span) => self.out.push(unit.text(span), &mut self.context.runtime.meter),
            Operand::Printed(argument) => self.operand(unit, argument).map(drop),
            Operand::Stripped(argument) => {
                let printed = self.operand(unit, argument)?;
                self.out.strip(printed.start, &mut self.context.runtime.meter)
            }
        }
    }

    /// Prints the right side of `??` or `||`, and perhaps stores it.
    fn fall_back(&mut self, unit: &Unit, scope: Scope, name: Key, operand: &Operand, stores: bool) -> Result<()> {
        let start = self.out.len();
        self.right_side(unit, operand)?;
        if stores {
            Operation::Set.run(self.context.runtime, scope, name, &self.out.text[start..])?;
            self.context.runtime.store.settle_taint(self.out.has_data_from(start));
        }
        Ok(())
    }

    #[inline(never)]
    fn python(&mut self, unit: &Unit, node: &Node) -> Result<()> {
        let start = self.out.len();
        let value = match node.kind {
            _ if self.is_chat => return self.out.push(unit.text(node.span), &mut self.context.runtime.meter),
            _ if unit.data.overlap(node.span.range()) => return Err(python::data_as_source()),
            NodeKind::TypedCode(number) => unit.tree.snippets[number as usize].run(self.context, unit.source)?,
            NodeKind::IndentedCode(argument) => {
                let code = self.argument(unit, argument)?;
                python::run(self.context, &self.out.text[code])?
            }
            _ => return Err(python::macro_in_code()),
        };
        let text = self.context.runtime.text_or_empty(Some(value.or(Val::None)))?;
        self.print(start, Val::Str(text))
    }
}
