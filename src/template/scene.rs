//! What macros know of the whole prompt that is being built around their text.

use std::fmt::Write;

use foldhash::HashMap;

use super::marked::{MarkedText, Stretches};
use crate::base::error::{Result, Span};
use crate::base::meter::{Meter, Writer};
use crate::data::Text;

/// A macro that starts with this character, and then has a number, prints that hole.
pub(super) const HOLE: char = '\u{fffc}';

#[derive(Default)]
pub(crate) struct Scene {
    pub mode: Mode,
    /// What `{{original}}` prints, once.
    pub original: Option<MarkedText>,
    /// The lore that `{{outlet::name}}` prints.
    pub outlets: HashMap<Box<str>, MarkedText>,
    pub holes: Holes,
    /// Whether the host lets data run macros. Data then stands in a template itself, and needs no holes.
    pub data_acts: bool,
    /// The stretches of the next template that are such data, and then those of its output that are data.
    pub data: Stretches,
    /// The stretches that are data in each stored text of which only some is, such as one that holds the user's name.
    pub(super) stored_data: HashMap<Text, Stretches>,
}

/// What kind of text is being rendered.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Mode {
    #[default]
    Plain,
    /// A card's text, in which the macros that name one are empty.
    Card,
    /// Text from a chat, in which `{{python:}}` stays as typed.
    Chat,
    /// A lore key.
    Key,
    /// A script's pattern, in which what its macros print is a part of the pattern.
    RawPattern,
    /// A script's pattern, which is to match literally what its macros print.
    EscapedPattern,
}

/// Data that stands in a template. The template holds a macro in place of each piece, so no parser ever sees the data.
#[derive(Default)]
pub(crate) struct Holes {
    text: String,
    spans: Vec<Span>,
}

impl Holes {
    /// Keeps `data`, and appends the macro that prints it to `template`.
    pub fn add(&mut self, data: &str, template: &mut String, meter: &mut Meter) -> Result<()> {
        let (start, mut placeholder) = (self.text.len(), String::new());
        let _ = write!(placeholder, "{{{{{HOLE}{}}}}}", self.spans.len());
        meter.charge(8)?;
        meter.allocate_items::<Span>(1)?;
        Writer::new(&mut self.text, meter).push_str(data)?;
        self.spans.push(Span::new(start, self.text.len()));
        Writer::new(template, meter).push_str(&placeholder)
    }

    pub fn clear(&mut self, meter: &mut Meter) {
        meter.release(self.text.len() + size_of_val(&self.spans[..]));
        *self = Self::default();
    }

    pub(super) fn get(&self, number: u32) -> Option<&str> {
        self.spans.get(number as usize).map(|span| &self.text[span.range()])
    }
}
