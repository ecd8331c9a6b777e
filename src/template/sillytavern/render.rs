//! Running a template's bytecode, and the steps in it.

use super::output::TRIM;
use super::steps::{Bytecode, Ending, Python, Step, StepKind, Taker};
use super::table::Expansion;
use super::tree::Name;
use super::variables::{self, Operation, text_of};
use crate::base::error::{Error, Result, Span};
use crate::data::{Text, Val};
use crate::runtime::Runtime;
use crate::runtime::heap::{Heap, SHORT_BYTES};
use crate::runtime::store::Scope;
use crate::semantics::text::part;
use crate::template::marked::{MarkedText, Stretches};
use crate::template::scene::Mode;
use crate::template::scene::Printed;
use crate::template::{Context, Source, python};
use crate::vm::{self, Machine, Reader};

/// Renders a typed text to the end of `out`, whose earlier text is left alone. `slots` are those of its sites.
#[inline(always)]
pub(in crate::template) fn render(
    context: &mut Context,
    out: &mut String,
    source: Source,
    (bytecode, slots): (&Bytecode, &[u32]),
) -> Result<()> {
    let mut unit = Unit::new(source, bytecode, &mut context.runtime.heap);
    let mut output = MarkedText { text: std::mem::take(out), ..MarkedText::default() };
    let mut is_chat = false;
    if let Some(scene) = &mut context.scene {
        output.data_acts = scene.data_acts;
        unit.data = std::mem::take(&mut scene.data);
        is_chat = scene.mode == Mode::Chat;
    }
    let settled = output.len();
    let mut renderer =
        Renderer { context, out: output, depth: 0, fields: 0, place: None, is_chat, settled, follows_trim: false };
    let outcome = renderer.run(&unit, slots).and_then(|()| renderer.settle());
    if let Some(scene) = &mut renderer.context.scene {
        scene.data = std::mem::take(&mut renderer.out.data);
    }
    *out = renderer.out.text;
    outcome
}

/// A text that is being rendered: the typed one, or one that a macro has led to, such as a card's field.
pub(super) struct Unit<'u> {
    pub source: &'u str,
    pub bytecode: &'u Bytecode,
    /// The source as a string, if variables are to be set to parts of it without a copy.
    shared: Option<Text>,
    /// The stretches of the source that are data which may run macros.
    pub data: Stretches,
    /// How many arguments are around the macro that led to it, if one did.
    pub depth: Option<usize>,
}

impl<'u> Unit<'u> {
    #[inline(always)]
    pub fn new(source: Source<'u>, bytecode: &'u Bytecode, heap: &mut Heap) -> Self {
        let shared = match source {
            _ if let Some(lent) = heap.as_constants(source.text()) => Some(lent),
            Source::Shared(source) if bytecode.stored_bytes >= SHORT_BYTES => heap.share_source(source),
            _ => None,
        };
        Self { source: source.text(), bytecode, shared, data: Stretches::default(), depth: None }
    }

    #[inline(always)]
    pub fn text(&self, span: Span) -> &'u str {
        part(self.source, span.range())
    }
}

pub(super) struct Renderer<'r, 'c, 'a> {
    pub context: &'r mut Context<'c, 'a>,
    pub out: MarkedText,
    /// How many arguments are around the macro that is running.
    pub depth: usize,
    /// How many card fields are being expanded, and the typed macro that led to them.
    pub fields: u8,
    pub place: Option<Span>,
    /// Whether data has led to what is running, so that code stays as typed.
    pub is_chat: bool,
    /// All before this has had its trims applied, and whether a `{{trim}}` stood there.
    settled: usize,
    follows_trim: bool,
}

/// A renderer at work on one text.
struct Rendering<'s, 'r, 'c, 'a> {
    renderer: &'s mut Renderer<'r, 'c, 'a>,
    unit: &'s Unit<'s>,
}

impl<'a> Machine<'a> for Rendering<'_, '_, '_, 'a> {
    #[inline(always)]
    fn parts(&mut self) -> (&mut Runtime<'a>, &mut String) {
        (self.renderer.context.runtime, &mut self.renderer.out.text)
    }

    /// The commonest steps are sorted out here, and then cost no large frame. They fail only before they print.
    #[inline(always)]
    fn perform(&mut self, step: u32, operands: &[Val], reader: &Reader) -> Result<Val> {
        let Self { renderer, unit } = self;
        let step = &unit.bytecode.steps[step as usize];
        let runtime = &mut *renderer.context.runtime;
        let outcome = match step.kind {
            StepKind::Name { site, expansion: Expansion::Never }
                if let Some(Val::Str(text)) = reader.as_given(runtime, site) =>
            {
                renderer.out.push(runtime.heap.text(text), &mut runtime.meter)
            }
            StepKind::Name { site, expansion: Expansion::Never } => {
                renderer.name(reader.code.path(site).variable(), Expansion::Never, step.span)
            }
            StepKind::Get { site, scope } => renderer.get(reader, site, scope),
            StepKind::SetTyped(name, text) => renderer.set_typed(unit, name, text),
            StepKind::TestVariable(ref test) => {
                return renderer.test_variable(unit, reader, (step, test)).map(Val::from);
            }
            StepKind::EndBranch { is_tidied } => renderer.end_branch(position(operands[0]), is_tidied),
            _ => return renderer.step_or_report(unit, step, operands, reader),
        };
        match outcome {
            Ok(()) => Ok(Val::Absent),
            Err(error) => renderer.failed(error, renderer.out.len(), step.span).map(|()| Val::Absent),
        }
    }
}

/// The place in the output that a mark stands for.
#[inline(always)]
pub(super) fn position(mark: Val) -> usize {
    if let Val::Int(at) = mark { at as usize } else { 0 }
}

impl Renderer<'_, '_, '_> {
    /// Prints a text. An error ends the render, and is placed at a typed macro.
    #[inline(always)]
    pub fn run(&mut self, unit: &Unit, slots: &[u32]) -> Result<()> {
        let reader = Reader { code: &unit.bytecode.code, slots };
        match (vm::run(Rendering { renderer: self, unit }, reader, unit.source), self.place) {
            (Err(error), Some(place)) => Err(error.at(place)),
            (outcome, _) => outcome.map(drop),
        }
    }

    /// Applies the trims that have been printed since the last time.
    #[inline(always)]
    fn settle(&mut self) -> Result<()> {
        if self.follows_trim {
            self.out.trim_after(self.settled, &mut self.context.runtime.meter)?;
        }
        self.out.apply_marks(self.settled, &mut self.context.runtime.meter)
    }

    /// One that stands directly in the typed text is applied at once. Says whether it is left for later.
    fn trim(&mut self, unit: &Unit) -> Result<bool> {
        if unit.depth.is_some() {
            return self.out.push(TRIM, &mut self.context.runtime.meter).map(|()| true);
        }
        self.out.trim_end(self.settled, &mut self.context.runtime.meter)?;
        self.settle()?;
        self.settled = self.out.len();
        self.follows_trim = true;
        Ok(false)
    }

    /// A macro that fails prints nothing, and the render goes on, unless the error is one that ends it.
    #[cold]
    pub fn failed(&mut self, error: Error, start: usize, span: Span) -> Result<()> {
        let Context { runtime, diagnostics, .. } = self.context;
        // A `{{trim}}` that reaches a limit has already cut back past its own start.
        let start = self.out.text.floor_char_boundary(start);
        runtime.store.settle_taint(self.out.has_data_from(start));
        self.out.cut_back(start, &mut runtime.meter);
        diagnostics.failed(error.at(self.place.unwrap_or(span)), &mut runtime.meter)
    }

    /// Notes how deep a step is, which may expand another text.
    pub fn enter(&mut self, unit: &Unit, step: &Step) {
        self.depth = unit.depth.unwrap_or(0) + usize::from(step.depth);
    }

    #[inline(never)]
    fn step_or_report(&mut self, unit: &Unit, step: &Step, operands: &[Val], reader: &Reader) -> Result<Val> {
        let start = match step.kind {
            StepKind::KeepIfDrawn(_) => position(operands[1]),
            _ => operands.first().map_or(self.out.len(), |&mark| position(mark)),
        };
        self.enter(unit, step);
        self.step(unit, step, (start, operands), reader)
            .or_else(|error| self.failed(error, start, step.span).map(|()| Val::False))
    }

    /// `start` is where its macro, or its argument, starts in the output.
    #[inline(always)]
    fn step(&mut self, unit: &Unit, step: &Step, (start, operands): (usize, &[Val]), reader: &Reader) -> Result<Val> {
        let span = step.span;
        let runtime = &mut *self.context.runtime;
        match step.kind {
            StepKind::Print(text) => self.out.push(text, &mut runtime.meter)?,
            StepKind::Trim => return self.trim(unit).map(Val::from),
            StepKind::Hole(number) => self.hole(number, unit.text(span))?,
            StepKind::Name { site, expansion } => self.name(reader.code.path(site).variable(), expansion, span)?,
            StepKind::PlainName { site } => {
                let value = reader.name(runtime, site)?;
                self.print(start, value)?
            }
            StepKind::Operate { scope, operation, name, typed } => {
                let middle = match operands.last() {
                    Some(&mark) if typed.is_none() => position(mark),
                    _ => self.out.len(),
                };
                self.operate(unit, (scope, operation), (name, typed), start..middle)?
            }
            StepKind::PrintOrDefault(scope, operation, name) => {
                let held = operation.run(runtime, scope, name.key(unit.source), "")?;
                return self.print(start, held).map(|()| (held == Val::Absent).into());
            }
            StepKind::StoreDefault(scope, name) => {
                Operation::Set.run(runtime, scope, name.key(unit.source), &self.out.text[start..])?;
                runtime.store.settle_taint(self.out.has_data_from(start));
            }
            StepKind::Hold(scope, name) => {
                let held = variables::get(runtime, scope, name.key(unit.source))?;
                runtime.store.settle_taint(false);
                return Ok(held);
            }
            StepKind::CompareHeld(comparison) => {
                let verdict = variables::compare(runtime, operands[1], comparison, &self.out.text[start..])?;
                self.print(start, verdict)?
            }
            StepKind::TestText(condition) => return self.test_text(condition, start, span).map(Val::from),
            StepKind::EndArgument(ending) => return self.end_argument(start, ending).map(|()| operands[0]),
            StepKind::Draw { is_stable, count } => {
                return Ok(Val::Int(self.draw(unit, is_stable, span, count as usize)? as i64));
            }
            StepKind::KeepIfDrawn(number) => {
                if operands[0] != Val::Int(number.into()) {
                    self.out.cut_back(start, &mut runtime.meter);
                }
                return Ok(operands[0]);
            }
            StepKind::BuiltIn(row, argument) => self.built_in(unit, row, (span, argument), operands)?,
            StepKind::Host(number) => self.host(number, start)?,
            StepKind::Python(code) => self.python(unit, code, span)?,
            StepKind::TextWithData => {
                self.out.push_part((unit.source, &unit.data), span.range(), &mut runtime.meter)?
            }
            StepKind::BeginData { is_chat } => return Ok(self.begin_data(is_chat)),
            StepKind::EndData => self.end_data(start, operands[1])?,
            StepKind::EscapeAsPattern => self.out.escape_as_pattern(start, &mut runtime.meter)?,
            StepKind::UnmarkUnlessWritten(scope, name) => {
                if !runtime.store.is_written(scope, name.key(unit.source), &runtime.heap) {
                    self.out.data.cut_back(start);
                }
            }
            StepKind::Get { .. } | StepKind::SetTyped(..) | StepKind::TestVariable(_) | StepKind::EndBranch { .. } => {
                debug_assert!(false, "`perform` does these itself")
            }
        }
        Ok(Val::Absent)
    }

    #[inline(never)]
    fn end_argument(&mut self, start: usize, ending: Ending) -> Result<()> {
        let meter = &mut self.context.runtime.meter;
        if ending.is_tidied {
            self.out.tidy(start, meter)?;
        }
        let becomes_data = match ending.taker {
            Taker::Output => false,
            Taker::Macro => true,
            Taker::Variable => self.context.scene.is_none(),
        };
        if becomes_data && self.out.is_inert(start..self.out.len()) {
            self.out.apply_marks(start, meter)?;
        }
        if ending.is_stripped { self.out.strip(start, meter) } else { Ok(()) }
    }

    /// Ends a macro, whose arguments are from `start` on, with what it gave.
    pub fn print(&mut self, start: usize, value: Val) -> Result<()> {
        let runtime = &mut *self.context.runtime;
        let has_arguments = start < self.out.len();
        let is_data = runtime.store.settle_taint(has_arguments && self.out.has_data_from(start));
        if has_arguments {
            self.out.cut_back(start, &mut runtime.meter);
        }
        self.note_printed(|| Printed::Value(value))?;
        self.push(value, is_data)
    }

    /// Only a prompt that is being explained takes notes.
    #[inline(always)]
    pub fn note_printed(&mut self, printed: impl FnOnce() -> Printed) -> Result<()> {
        match self.context.scene.as_mut().and_then(|scene| scene.printed.as_mut()) {
            Some(notes) => self.context.runtime.meter.allocate(Printed::BYTES).map(|()| notes.push(printed())),
            None => Ok(()),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, value: Val, is_data: bool) -> Result<()> {
        if is_data && self.push_stored(value)? {
            return Ok(());
        }
        let runtime = &mut *self.context.runtime;
        let start = self.out.len();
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
    pub fn get(&mut self, reader: &Reader, site: u32, scope: Scope) -> Result<()> {
        let runtime = &mut *self.context.runtime;
        let value = match variables::get_at(runtime, reader, site, scope)? {
            Val::Absent => variables::unset(runtime, scope, reader.code.path(site).variable())?,
            value => value,
        };
        let is_data = runtime.store.settle_taint(false);
        self.note_printed(|| Printed::Value(value))?;
        self.push(value, is_data)
    }

    /// A name that is not typed has been printed at `printed_name`, and an operand that is not typed after that.
    #[inline(never)]
    fn operate(
        &mut self,
        unit: &Unit,
        (scope, operation): (Scope, Operation),
        (name, typed): (Option<Name>, Option<Span>),
        printed_name: std::ops::Range<usize>,
    ) -> Result<()> {
        let runtime = &mut *self.context.runtime;
        if self.context.scene.is_some() && matches!(operation, Operation::Set | Operation::Add) {
            self.out.push(unit.text(typed.unwrap_or_default()), &mut runtime.meter)?;
            return self.store_marked((scope, operation), name.map(|name| name.key(unit.source)), printed_name);
        }
        let name = match name {
            Some(name) => name.key(unit.source),
            None => runtime.key(&self.out.text[printed_name.clone()])?,
        };
        let operand = typed.map_or(&self.out.text[printed_name.end..], |span| unit.text(span));
        let value = operation.run(runtime, scope, name, operand)?;
        self.print(printed_name.start, value)
    }

    #[inline(never)]
    fn python(&mut self, unit: &Unit, code: Python, span: Span) -> Result<()> {
        let start = self.out.len();
        let value = match code {
            _ if self.is_chat => return self.out.push(unit.text(span), &mut self.context.runtime.meter),
            _ if unit.data.overlap(span.range()) => return Err(python::data_as_source()),
            Python::Typed(number) => unit.bytecode.snippets[number as usize].run(self.context, unit.source)?,
            Python::Indented(code) => {
                self.out.push(unit.text(code), &mut self.context.runtime.meter)?;
                self.out.tidy(start, &mut self.context.runtime.meter)?;
                python::run(self.context, &self.out.text[start..])?
            }
            Python::WithMacros => return Err(python::macro_in_code()),
        };
        let text = self.context.runtime.text_or_empty(Some(value.or(Val::None)))?;
        self.print(start, Val::Str(text))
    }
}
