//! The macros that are functions of their printed arguments: most rows of the table, and the host's.

use std::ops::Range;

use rand::RngExt;

use super::output::TRIM;
use super::render::{Renderer, Unit, position};
use super::table::{Action, Row, is_digits};
use crate::base::error::{Result, Span};
use crate::data::Val;
use crate::semantics::javascript;
use crate::template::marked::MarkedText;

impl Renderer<'_, '_, '_> {
    /// Its parameters have been printed from `start` on.
    #[inline(never)]
    pub(super) fn host(&mut self, number: u32, start: usize) -> Result<()> {
        let value =
            self.context.templates.hosts.get(number as usize).call(&self.out.text[start..], self.context.runtime)?;
        self.print(start, value)
    }

    /// Runs the macro at `span`, whose arguments have been printed from their `marks` on. The first is typed at `argument`.
    #[inline(never)]
    pub(super) fn built_in(
        &mut self,
        unit: &Unit,
        row: &Row,
        (span, argument): (Span, Span),
        marks: &[Val],
    ) -> Result<()> {
        let end = self.out.len();
        let [start, middle] = [0, 1].map(|at| marks.get(at).map_or(end, |&mark| position(mark)));
        let [first, second] = [&self.out.text[start..middle], &self.out.text[middle..]];
        let value = match row.action {
            Action::NameOr(name, default) => return self.name_or(name, default),
            Action::OfGroup(name, alone) => return self.of_group(name, alone, span),
            Action::Original => return self.original(unit.text(span)),
            Action::Examples(name) => return self.examples(name, span),
            Action::Greeting => return self.greeting(start, span),
            Action::Outlet => return self.outlet(start),
            Action::Run(run) => run(self.context.runtime, [first, second])?,
            Action::Trim => self.context.runtime.new_text(TRIM)?,
            Action::Choose { is_stable } if marks.len() == 1 => {
                self.choose_within(unit, is_stable, span, start..end)?
            }
            Action::Repeat(c) => {
                self.context.runtime.meter.charge_scan(first.len())?;
                let count = if marks.is_empty() { "1" } else { first.trim_matches(javascript::is_space) };
                self.context.runtime.write_text(|out| {
                    if is_digits(count) {
                        return out.repeat(c, count.parse().unwrap_or(usize::MAX));
                    }
                    // What is no count leaves the macro as typed.
                    out.push_str(&unit.source[span.start as usize..argument.start as usize])?;
                    out.push_str(first)?;
                    out.push_str(&unit.source[argument.end as usize..span.end as usize])
                })?
            }
            _ => Val::Absent,
        };
        self.print(start, value)
    }

    pub(super) fn draw(&mut self, unit: &Unit, is_stable: bool, span: Span, count: usize) -> Result<usize> {
        if !is_stable {
            return Ok(self.context.runtime.random().random_range(0..count));
        }
        let fingerprint = unit.bytecode.fingerprint.unwrap_or(0);
        if let Some(picks) = self.context.scene.as_mut().and_then(|scene| scene.picks.as_mut()) {
            let (index, read) = picks.draw((unit.source, fingerprint), span.start as usize, count);
            return self.context.runtime.meter.charge(512 + read).map(|()| index);
        }
        let salt = fingerprint.wrapping_add(u64::from(span.start).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        Ok(self.context.runtime.stable_random(salt).random_range(0..count))
    }

    /// Chooses among the items of a lone argument: those between `::` if it has any, and else those between commas.
    fn choose_within(&mut self, unit: &Unit, is_stable: bool, span: Span, list: Range<usize>) -> Result<Val> {
        self.context.runtime.meter.charge(list.len())?;
        let separator = if items(&self.out, list.clone(), "::").nth(1).is_some() { "::" } else { "," };
        let chosen = self.draw(unit, is_stable, span, items(&self.out, list.clone(), separator).count())?;
        let item = items(&self.out, list, separator).nth(chosen).unwrap_or_default();
        let item = self.out.text[item].trim_matches(javascript::is_space);
        if separator == "::" {
            return self.context.runtime.new_text(item);
        }
        self.context.runtime.write_text(|out| {
            item.split("\\,").enumerate().try_for_each(|(at, piece)| {
                out.push_str(if at > 0 { "," } else { "" }).and_then(|()| out.push_str(piece))
            })
        })
    }
}

/// A separator in data separates nothing, and nor does `\,`.
fn items(out: &MarkedText, list: Range<usize>, separator: &'static str) -> impl Iterator<Item = Range<usize>> {
    let Range { start: first, end: last } = list;
    let is_escaped = move |at: usize| separator == "," && out.text[first..at].ends_with('\\');
    let places = out.text[list].match_indices(separator).map(move |(at, _)| first + at);
    let ends = places.filter(move |&at| !is_escaped(at) && !out.is_inert(at..at + separator.len()));
    let mut start = first;
    ends.chain([last]).map(move |end| std::mem::replace(&mut start, end + separator.len())..end)
}
