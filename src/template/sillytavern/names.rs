//! The macros that print what the host gave: the names of the speakers, the texts of a card, and the parts of a prompt.

use std::ops::Range;
use std::sync::Arc;

use super::render::{Renderer, Unit};
use super::table::{Expansion, GREETING};
use crate::base::error::{Result, Span};
use crate::base::limits::MACRO_DEPTH;
use crate::base::meter::Writer;
use crate::data::{Key, Region, Text, Val};
use crate::runtime::Runtime;
use crate::runtime::options::Dialect;
use crate::semantics::javascript;
use crate::template::Source;
use crate::template::compiled::{Form, may_hold_macros};
use crate::template::scene::{JoinedText, Mode, Printed};

const START: &str = "<START>";

/// Where each block of a card's examples is, before it is stripped.
pub(crate) fn example_blocks(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_start = |&at: &usize| text.get(at..at + START.len()).is_some_and(|it| it.eq_ignore_ascii_case(START));
    // The first opener is implied unless it is there in capitals, so one in lower case ends an empty block.
    let mut start = if text.starts_with(START) { START.len() } else { 0 };
    let (first, has_blocks) = (start, start < text.len());
    let ends = memchr::memchr_iter(b'<', text.as_bytes()).filter(move |&at| at >= first).filter(is_start);
    let blocks = ends.chain([text.len()]).map(move |end| std::mem::replace(&mut start, end + START.len())..end);
    blocks.take(if has_blocks { usize::MAX } else { 0 })
}

impl Renderer<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn name(&mut self, name: Key, expansion: Expansion, span: Span) -> Result<()> {
        if expansion != Expansion::Never && self.is_in_card() {
            return Ok(());
        }
        let start = self.out.len();
        let scene = self.context.scene.as_ref().filter(|_| expansion != Expansion::Never);
        match scene.and_then(|scene| scene.joined_text(name.name())) {
            Some(joined) => self.joined(&joined, span)?,
            None => self.given_name(name, expansion, span)?,
        }
        if self.context.scene.as_ref().is_some_and(|scene| scene.printed.is_some()) {
            let beginning = Printed::beginning(self.out.text.get(start..).unwrap_or_default()).into();
            self.note_printed(|| Printed::Name { variable: name.name().into(), beginning })?;
        }
        Ok(())
    }

    #[inline(always)]
    fn given_name(&mut self, name: Key, expansion: Expansion, span: Span) -> Result<()> {
        let (value, is_data) = self.given(name)?;
        let is_expanded = expansion == Expansion::Always || expansion == Expansion::FromCard && self.context.has_card;
        match value {
            Val::Str(field) if is_expanded && !is_data => self.expand_field(field, span),
            Val::Str(field) if is_expanded && self.out.data_acts => {
                self.as_chat(|renderer| renderer.expand_field(field, span))
            }
            _ => self.push(value, is_data),
        }
    }

    /// Prints a text of each member of a group, a line each, while that member is the character.
    #[inline(never)]
    fn joined(&mut self, joined: &JoinedText, span: Span) -> Result<()> {
        let first = self.out.len();
        for (member, text) in &joined.texts {
            let before = self.out.len();
            self.out.push(if before > first { "\n" } else { "" }, &mut self.context.runtime.meter)?;
            let start = self.out.len();
            self.make_character(member)?;
            for piece in [&joined.prefix, text, &joined.suffix] {
                let Runtime { heap, meter, .. } = &mut *self.context.runtime;
                let piece = meter.charge(4).and_then(|()| heap.share(piece, meter))?;
                self.expand_field(piece, span)?;
            }
            if self.out.len() == start {
                self.out.cut_back(before, &mut self.context.runtime.meter);
            }
        }
        self.make_character(&joined.speaker)
    }

    fn make_character(&mut self, name: &Arc<str>) -> Result<()> {
        let Runtime { store, heap, meter, .. } = &mut *self.context.runtime;
        let name = Val::Str(heap.share(name, meter)?);
        store.supply(Key::new("character_name"), name, heap, meter)
    }

    pub(super) fn of_group(&mut self, name: &str, alone: &str, span: Span) -> Result<()> {
        match self.given(Key::new(name))? {
            (Val::Absent, _) => self.name(Key::new(alone), Expansion::Never, span),
            (value, is_data) => self.push(value, is_data),
        }
    }

    fn is_in_card(&self) -> bool {
        self.context.has_card && (self.fields > 0 || self.context.mode() == Mode::Card)
    }

    /// A variable as the run was given it, and whether it is data.
    #[inline(always)]
    fn given(&mut self, name: Key) -> Result<(Val, bool)> {
        let Runtime { store, heap, meter, .. } = &mut *self.context.runtime;
        let value = store.named(name, heap, meter)?.unwrap_or(Val::Absent);
        Ok((value, store.settle_taint(false)))
    }

    pub(super) fn name_or(&mut self, name: &str, default: &str) -> Result<()> {
        match self.given(Key::new(name))? {
            (Val::Absent, _) => self.out.push(default, &mut self.context.runtime.meter),
            (value, is_data) => self.push(value, is_data),
        }
    }

    pub(super) fn original(&mut self, as_typed: &str) -> Result<()> {
        let is_in_card = self.is_in_card();
        match self.context.scene.as_mut().and_then(|scene| scene.original.as_mut()).filter(|_| !is_in_card) {
            Some(original) => {
                let original = std::mem::take(original);
                let beginning = Printed::beginning(&original.text);
                self.note_printed(|| Printed::Name { variable: "original".into(), beginning: beginning.into() })?;
                self.out.keep(&original, 0..original.len(), &mut self.context.runtime.meter)
            }
            None => self.name_or("original", as_typed),
        }
    }

    /// These two have printed their argument, from `start` on.
    pub(super) fn greeting(&mut self, start: usize, span: Span) -> Result<()> {
        let digits = Some(&self.out.text[start..]).filter(|digits| digits.len() < 20);
        let number = digits.and_then(|digits| if digits.is_empty() { Some(0) } else { digits.parse::<usize>().ok() });
        self.out.cut_back(start, &mut self.context.runtime.meter);
        match number {
            Some(0) => self.name(Key::new(GREETING), Expansion::FromCard, span),
            Some(number) => self.name(Key::new(&format!("{GREETING}_{number}")), Expansion::FromCard, span),
            None => Ok(()),
        }
    }

    pub(super) fn outlet(&mut self, start: usize) -> Result<()> {
        let known = self.context.scene.as_ref().and_then(|scene| scene.outlets.get_key_value(&self.out.text[start..]));
        if let Some(name) = known.map(|(name, _)| Arc::clone(name)) {
            self.note_printed(|| Printed::Outlet(name))?;
        }
        let meter = &mut self.context.runtime.meter;
        let lore = self.context.scene.as_ref().and_then(|scene| scene.outlets.get(&self.out.text[start..]));
        self.out.cut_back(start, meter);
        lore.map_or(Ok(()), |lore| self.out.keep(lore, 0..lore.len(), meter))
    }

    /// A card's examples, with each block put in one form.
    pub(super) fn examples(&mut self, name: &str, span: Span) -> Result<()> {
        let start = self.out.len();
        self.name(Key::new(name), Expansion::FromCard, span)?;
        if !self.context.has_card {
            return Ok(());
        }
        let meter = &mut self.context.runtime.meter;
        let raw = self.out.split_off(start, meter)?;
        meter.charge_scan(raw.len())?;
        for block in example_blocks(&raw.text) {
            let kept = javascript::trim(&raw.text[block.clone()], meter)?;
            self.out.push("<START>\n", meter)?;
            self.out.keep(&raw, block.start + kept.start..block.start + kept.end, meter)?;
            self.out.push("\n", meter)?;
        }
        meter.release(raw.len());
        Ok(())
    }

    pub(super) fn hole(&mut self, number: u32, as_typed: &str) -> Result<()> {
        let (start, meter) = (self.out.len(), &mut self.context.runtime.meter);
        match self.context.scene.as_ref().and_then(|scene| scene.holes.get(number)) {
            Some(data) => self.out.push(data, meter).and_then(|()| self.out.mark_from(start, meter)),
            None => self.out.push(as_typed, meter),
        }
    }

    /// Prints a card's field, with its macros expanded.
    #[inline(never)]
    fn expand_field(&mut self, field: Text, span: Span) -> Result<()> {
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
        let (start, mut copy) = (self.out.len(), String::new());
        let text = if field.region() != Region::Document {
            Writer::new(&mut copy, meter).push_str(heap.text(field))?;
            &copy
        } else {
            heap.input.text(field)
        };
        self.fields += 1;
        self.expand(text, span)?;
        self.fields -= 1;
        self.context.runtime.meter.release(copy.len());
        if self.context.has_card { self.out.apply_marks(start, &mut self.context.runtime.meter) } else { Ok(()) }
    }

    /// Prints a text that the macro at `span` has led to, with its macros expanded.
    pub(super) fn expand(&mut self, text: &str, span: Span) -> Result<()> {
        let Runtime { heap, meter, .. } = &mut *self.context.runtime;
        let (outer, source) = (self.place, Source::Borrowed(text));
        self.place = outer.or(Some(span));
        if let Some(obtained) = self.context.templates.obtain(source, Dialect::SillyTavern, self.depth, meter)? {
            if let Form::SillyTavern(bytecode) = obtained.form() {
                let mut unit = Unit::new(obtained.source(source), bytecode, heap);
                unit.depth = Some(self.depth);
                self.run(&unit, &[])?;
            }
            self.context.templates.give_back(obtained, source, &mut self.context.runtime.meter);
        }
        self.place = outer;
        Ok(())
    }
}
