//! What macros know of the whole prompt that is being built around their text.

use std::fmt::Write;

use foldhash::HashMap;

use crate::base::error::{Result, Span};
use crate::base::meter::{Meter, Writer};

/// A macro that starts with this character, and then has a number, prints that hole.
pub(super) const HOLE: char = '\u{fffc}';

#[derive(Default)]
pub(crate) struct Scene {
    pub mode: Mode,
    /// What `{{original}}` prints, once.
    pub original: Option<Printed>,
    /// The lore that `{{outlet::name}}` prints.
    pub outlets: HashMap<Box<str>, Printed>,
    pub holes: Holes,
    /// The stretches of the last render's output that are data.
    pub data: Vec<Span>,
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
    /// A regular expression, which is to match literally what its macros print.
    Pattern,
}

#[derive(Clone, Default)]
pub(crate) struct Printed {
    pub text: String,
    pub is_data: bool,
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
