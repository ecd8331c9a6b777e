//! Running a tree. A macro's arguments are printed to the end of the output, and cut back once it has run.

use std::ops::Range;

use rand::RngExt;

use super::output::{Output, TRIM};
use super::parse::parse;
use super::table::{Action, Row};
use super::tree::{Expansion, Kind, Node, Tree, Variable};
use super::variables::{Operation, is_falsy, text_of};
use crate::data::Val;
use crate::error::{Error, Result, Span};
use crate::limits::MACRO_DEPTH;
use crate::meter::Writer;
use crate::runtime::{Runtime, Scope};
use crate::semantics::javascript;
use crate::semantics::text::part;
use crate::template::{Diagnostics, Library, MACRO_PRICE, python};

/// Renders `source`, by its tree if it has been compiled.
pub(crate) fn render(
    runtime: &mut Runtime,
    stack: &mut Vec<Val>,
    library: &Library,
    diagnostics: &mut Diagnostics,
    source: &str,
    tree: Option<&Tree>,
) -> Result<String> {
    runtime.mark_flat_names()?;
    let out = Output::with_capacity((source.len() + 32).min(runtime.meter.memory_left()));
    let mut renderer =
        Renderer { runtime, stack, library, diagnostics, out, depth: 0, fields: 0, place: None, is_ending: false };
    match tree {
        Some(tree) => renderer.nodes(Unit { source, tree }, &tree.root)?,
        None => renderer.parse_and_run(source)?,
    }
    let Renderer { mut out, runtime, .. } = renderer;
    out.apply_trims(0, &mut runtime.meter)?;
    if out.text.capacity() / 2 > out.len() + 64 {
        out.text.shrink_to_fit();
    }
    Ok(out.text)
}

#[derive(Clone, Copy)]
struct Unit<'u> {
    source: &'u str,
    tree: &'u Tree,
}

struct Renderer<'r, 'a> {
    runtime: &'r mut Runtime<'a>,
    stack: &'r mut Vec<Val>,
    library: &'r Library,
    diagnostics: &'r mut Diagnostics,
    out: Output,
    /// How many arguments are being worked out, one inside another.
    depth: usize,
    /// How many card fields are being expanded, and the typed macro that led to them.
    fields: u8,
    place: Option<Span>,
    is_ending: bool,
}

impl Renderer<'_, '_> {
    fn parse_and_run(&mut self, source: &str) -> Result<()> {
        let before = self.runtime.meter.memory_used();
        let tree = Box::new(parse(source, &self.library.hosts, self.depth, &mut self.runtime.meter, None)?);
        let bytes = self.runtime.meter.memory_used() - before;
        self.nodes(Unit { source, tree: &tree }, &tree.root).map(|()| self.runtime.meter.release(bytes))
    }

    fn nodes(&mut self, unit: Unit, nodes: &[Node]) -> Result<()> {
        for node in nodes {
            let start = self.out.len();
            let outcome = match node.kind {
                Kind::Text => self.out.push(part(unit.source, node.span.range()), &mut self.runtime.meter),
                _ => self.runtime.meter.charge(MACRO_PRICE).and_then(|()| self.run(unit, node)),
            };
            if let Err(error) = outcome {
                self.failed(error, start, node.span)?;
            }
        }
        Ok(())
    }

    #[cold]
    fn failed(&mut self, error: Error, start: usize, span: Span) -> Result<()> {
        self.runtime.settle_taint(self.out.is_tainted(start..usize::MAX));
        self.out.cut_back(start, &mut self.runtime.meter);
        // An error that ends the render passes through the macros around the one that met it.
        let place = self.place.or(error.place().filter(|_| self.is_ending)).unwrap_or(span);
        self.is_ending = error.is_fatal();
        self.diagnostics.failed(error.at(place), &mut self.runtime.meter)
    }

    #[inline(always)]
    fn run(&mut self, unit: Unit, node: &Node) -> Result<()> {
        match node.kind {
            Kind::Text => Ok(()),
            Kind::Name(name, expansion) => self.name(unit, name, expansion, node.span),
            Kind::Variable(scope, Operation::Default { on_falsy, stores }, Variable::Named(name), Some(operand)) => {
                self.default(unit, (scope, name), on_falsy, stores, operand)
            }
            Kind::Variable(scope, operation, variable, operand) => {
                self.variable(unit, scope, operation, variable, operand)
            }
            Kind::If(is_negated, first) => self.branch(unit, is_negated, first),
            Kind::Macro(Row { action: Action::Trim, .. }, list) if list.len() == 0 => {
                self.out.push(TRIM, &mut self.runtime.meter)
            }
            Kind::Macro(Row { action: Action::Comment, .. }, list)
                if list.len() == 1 && unit.tree.literal(list.start, unit.source).is_some() =>
            {
                Ok(())
            }
            Kind::Macro(row, list) => self.built_in(unit, row, list, node.span),
            Kind::Host(number, list) => self.host(unit, number, list),
            Kind::Python(number) => self.python(unit, number),
        }
    }

    /// Prints an argument, and gives where it is.
    #[inline(never)]
    fn argument(&mut self, unit: Unit, number: u32) -> Result<Range<usize>> {
        let (argument, start) = (&unit.tree.arguments[number as usize], self.out.len());
        self.depth += 1;
        self.nodes(unit, &unit.tree.nodes[argument.nodes.range()])?;
        self.depth -= 1;
        if argument.is_tidied {
            self.out.tidy(start, &mut self.runtime.meter)?;
        }
        Ok(start..self.out.len())
    }

    /// As `argument`, for text that a macro takes in. With data in it, all of it becomes data, so `{{trim}}` cannot wait.
    fn operand(&mut self, unit: Unit, number: u32) -> Result<Range<usize>> {
        let printed = self.argument(unit, number)?;
        if self.out.is_tainted(printed.clone()) {
            self.out.apply_trims(printed.start, &mut self.runtime.meter)?;
        }
        Ok(printed.start..self.out.len())
    }

    /// Ends a macro, whose arguments are from `start` on, with what it gave.
    #[inline(always)]
    fn print(&mut self, start: usize, value: Val) -> Result<()> {
        let has_arguments = start < self.out.len();
        let tainted = self.runtime.settle_taint(has_arguments && self.out.is_tainted(start..usize::MAX));
        if has_arguments {
            self.out.cut_back(start, &mut self.runtime.meter);
        }
        if !matches!(value, Val::Absent) {
            let text = text_of(self.runtime, value)?;
            self.out.push(self.runtime.heap.text(text), &mut self.runtime.meter)?;
        }
        if tainted { self.out.taint_from(start, &mut self.runtime.meter) } else { Ok(()) }
    }

    #[inline(never)]
    fn name(&mut self, unit: Unit, name: u32, expansion: Expansion, span: Span) -> Result<()> {
        let start = self.out.len();
        let value = self.runtime.get_in(Scope::Local, unit.tree.name(name))?;
        self.print(start, value)?;
        let is_expanded =
            expansion == Expansion::Always || expansion == Expansion::FromCard && self.runtime.settings.has_card;
        if is_expanded
            && matches!(value, Val::Str(_))
            && !self.out.is_tainted(start..usize::MAX)
            && memchr::memchr3(b'{', b'}', b'<', &self.out.text.as_bytes()[start..]).is_some()
        {
            return self.expand(start, span);
        }
        Ok(())
    }

    /// Expands the macros of the card field that has been printed from `start` on.
    #[inline(never)]
    fn expand(&mut self, start: usize, span: Span) -> Result<()> {
        let (outer, mut field) = (self.place, String::new());
        if self.fields == MACRO_DEPTH {
            self.diagnostics.printed_too_deep(outer.unwrap_or(span));
            return self.runtime.meter.charge(32);
        }
        Writer::new(&mut field, &mut self.runtime.meter).push_str(&self.out.text[start..])?;
        self.out.cut_back(start, &mut self.runtime.meter);
        self.runtime.meter.charge(32)?;
        (self.place, self.fields) = (outer.or(Some(span)), self.fields + 1);
        self.parse_and_run(&field)?;
        (self.place, self.fields) = (outer, self.fields - 1);
        self.runtime.meter.release(field.len());
        Ok(())
    }

    #[inline(never)]
    fn variable(
        &mut self,
        unit: Unit,
        scope: Scope,
        operation: Operation,
        variable: Variable,
        operand: Option<u32>,
    ) -> Result<()> {
        let (start, typed) =
            (self.out.len(), operand.map_or(Some(""), |operand| unit.tree.literal(operand, unit.source)));
        if let Variable::Computed(name) = variable {
            self.operand(unit, name)?;
        }
        let middle = self.out.len();
        if let (Some(operand), None) = (operand, typed) {
            self.operand(unit, operand)?;
        }
        let (runtime, (name, printed)) =
            (&mut *self.runtime, part(&self.out.text, start..self.out.len()).split_at(middle - start));
        let operand = typed.unwrap_or(printed);
        let value = match variable {
            Variable::Named(name) => operation.run(runtime, scope, unit.tree.name(name), operand)?,
            Variable::Computed(_) => {
                runtime.with_name(name, |runtime, name| operation.run(runtime, scope, name, operand))?
            }
        };
        self.print(start, value)
    }

    #[inline(never)]
    fn default(
        &mut self,
        unit: Unit,
        (scope, name): (Scope, u32),
        on_falsy: bool,
        stores: bool,
        operand: u32,
    ) -> Result<()> {
        let (start, name) = (self.out.len(), unit.tree.name(name));
        let held = Operation::Default { on_falsy, stores }.run(self.runtime, scope, name, "")?;
        self.print(start, held)?;
        if held == Val::Absent {
            let printed = self.operand(unit, operand)?;
            if stores {
                Operation::Set.run(self.runtime, scope, name, &self.out.text[printed.clone()])?;
                self.runtime.settle_taint(self.out.is_tainted(printed));
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn branch(&mut self, unit: Unit, is_negated: bool, first: u32) -> Result<()> {
        let condition = self.argument(unit, first)?;
        let is_false = is_falsy(&self.out.text[condition.clone()], &mut self.runtime.meter)?;
        self.out.cut_back(condition.start, &mut self.runtime.meter);
        self.argument(unit, first + if is_false == is_negated { 1 } else { 2 }).map(drop)
    }

    #[inline(never)]
    fn python(&mut self, unit: Unit, number: u32) -> Result<()> {
        let start = self.out.len();
        let value = match unit.tree.codes.get(number as usize) {
            Some(Some(code)) => python::run_prepared(self.runtime, self.stack, code)?,
            _ => match self.argument(unit, unit.tree.code_sources[number as usize])? {
                code if self.out.is_tainted(code.clone()) => return Err(python::tainted_source()),
                code => python::run(self.runtime, self.stack, self.library, &self.out.text[code])?,
            },
        };
        let text = self.runtime.text_or_empty(Some(value.or(Val::None)))?;
        self.print(start, Val::Str(text))
    }

    /// A body joins the parameters after `::`.
    #[inline(never)]
    fn host(&mut self, unit: Unit, number: u32, list: Span) -> Result<()> {
        let start = self.out.len();
        for argument in list.start..list.end {
            self.out.push(if argument > list.start { "::" } else { "" }, &mut self.runtime.meter)?;
            self.operand(unit, argument)?;
        }
        let value = self.library.hosts.call(number as usize, &self.out.text[start..], self.runtime)?;
        self.print(start, value)
    }

    #[inline(never)]
    fn built_in(&mut self, unit: Unit, row: &Row, list: Span, span: Span) -> Result<()> {
        if let Action::Body = row.action {
            return self.argument(unit, list.start).map(drop);
        }
        let (start, mut given) = (self.out.len(), [0..0, 0..0]);
        let chosen = match row.action {
            Action::Choose { is_stable } if list.len() > 1 => self.draw(unit, is_stable, span, list.len()),
            _ => 0,
        };
        for (at, argument) in (list.start..list.end).enumerate() {
            let printed = self.operand(unit, argument)?;
            if let Some(kept) = at.checked_sub(chosen).and_then(|at| given.get_mut(at)) {
                *kept = printed;
            }
        }
        self.finish(unit, row, list, span, start, given)
    }

    /// Runs a macro whose arguments have been printed, from `start` on. `given` are the first two, or the chosen one.
    #[inline(never)]
    fn finish(
        &mut self,
        unit: Unit,
        row: &Row,
        list: Span,
        span: Span,
        start: usize,
        given: [Range<usize>; 2],
    ) -> Result<()> {
        let [first, second] = given.clone().map(|range| &self.out.text[range]);
        let value = match row.action {
            Action::Run(run) => run(self.runtime, [first, second])?,
            Action::Trim => self.runtime.new_text(TRIM)?,
            Action::Choose { is_stable } if list.len() == 1 => {
                self.choose_between_commas(unit, is_stable, span, given[0].clone())?
            }
            Action::Choose { .. } => self.runtime.new_text(first)?,
            Action::Repeat(c) => {
                self.runtime.meter.charge_scan(first.len())?;
                let count = if list.len() == 0 { "1" } else { first.trim_matches(javascript::is_space) };
                self.runtime.write_text(|out| {
                    match !count.is_empty() && count.bytes().all(|byte| byte.is_ascii_digit()) {
                        true => out.repeat(c, count.parse().unwrap_or(usize::MAX)),
                        // What is no count leaves the macro as typed.
                        false => {
                            let argument = unit.tree.arguments[list.start as usize].span;
                            out.push_str(&unit.source[span.start as usize..argument.start as usize])?;
                            out.push_str(first)?;
                            out.push_str(&unit.source[argument.end as usize..span.end as usize])
                        }
                    }
                })?
            }
            _ => Val::Absent,
        };
        self.print(start, value)
    }

    fn draw(&mut self, unit: Unit, is_stable: bool, span: Span, count: usize) -> usize {
        if !is_stable {
            return self.runtime.random().random_range(0..count);
        }
        let salt =
            unit.tree.fingerprint.unwrap_or(0).wrapping_add(u64::from(span.start).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        self.runtime.stable_random(salt).random_range(0..count)
    }

    /// `\,` is a comma that separates nothing, and so is one in data.
    fn choose_between_commas(&mut self, unit: Unit, is_stable: bool, span: Span, list: Range<usize>) -> Result<Val> {
        fn ends(out: &Output, list: Range<usize>) -> impl Iterator<Item = usize> {
            let commas = memchr::memchr_iter(b',', out.text[list.clone()].as_bytes()).map(move |at| list.start + at);
            commas
                .filter(move |&at| !out.text[list.start..at].ends_with('\\') && !out.is_tainted(at..at + 1))
                .chain([list.end])
        }
        self.runtime.meter.charge(list.len())?;
        let chosen = self.draw(unit, is_stable, span, ends(&self.out, list.clone()).count());
        let (start, end) = ends(&self.out, list.clone())
            .take(chosen + 1)
            .fold((0, list.start.wrapping_sub(1)), |(_, last), end| (last.wrapping_add(1), end));
        let item = self.out.text[start..end].trim_matches(javascript::is_space);
        self.runtime.write_text(|out| {
            item.split("\\,").enumerate().try_for_each(|(at, piece)| {
                out.push_str(if at > 0 { "," } else { "" }).and_then(|()| out.push_str(piece))
            })
        })
    }
}
