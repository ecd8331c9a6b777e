//! What macros know of the whole prompt that is being built around their text.

use std::fmt::Write;
use std::sync::Arc;

use super::marked::{MarkedText, Stretches};
use super::sillytavern::ChatPicks;
use crate::base::error::{Result, Span};
use crate::base::meter::{Meter, Writer};
use crate::base::platform::HashMap;
use crate::data::{Text, Val};
use crate::semantics::text::prefix;

/// A macro that starts with this character, and then has a number, prints that hole.
pub(super) const HOLE: char = '\u{fffc}';

#[derive(Default)]
pub(crate) struct Scene {
    pub mode: Mode,
    /// What `{{original}}` prints, once.
    pub original: Option<MarkedText>,
    /// The lore that `{{outlet::name}}` prints.
    pub outlets: HashMap<Arc<str>, MarkedText>,
    /// The texts of a group's members that stand in place of a card's, by the variable of each.
    pub joined: Vec<(&'static str, Arc<JoinedText>)>,
    pub picks: Option<ChatPicks>,
    /// What macros have printed of other texts, if the prompt is being explained.
    pub printed: Option<Vec<Printed>>,
    pub holes: Holes,
    /// Whether the host lets data run macros. Data then stands in a template itself, and needs no holes.
    pub data_acts: bool,
    /// The stretches of the next template that are such data, and then those of its output that are data.
    pub data: Stretches,
    /// The stretches that are data in each stored text of which only some is, such as one that holds the user's name.
    pub(super) stored_data: HashMap<Text, Stretches>,
}

impl Scene {
    #[inline]
    pub(super) fn joined_text(&self, variable: &str) -> Option<Arc<JoinedText>> {
        self.joined.iter().find(|(name, _)| *name == variable).map(|(_, joined)| Arc::clone(joined))
    }
}

/// One field of the cards of a group.
#[derive(Debug)]
pub(crate) struct JoinedText {
    /// The name and the text of each member.
    pub texts: Vec<(Arc<str>, Arc<str>)>,
    /// These go around each text.
    pub prefix: Arc<str>,
    pub suffix: Arc<str>,
    pub speaker: Arc<str>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Printed {
    /// What a variable held.
    Value(Val),
    /// A text that has a name, such as a card's description.
    Name {
        variable: Box<str>,
        beginning: Box<str>,
    },
    Outlet(Arc<str>),
}

impl Printed {
    /// The most that one takes.
    pub const BYTES: usize = 384;

    /// Enough of a text to know it by, inside another.
    pub fn beginning(text: &str) -> &str {
        prefix(text.trim_start(), 48).lines().next().unwrap_or_default().trim_end()
    }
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
    /// A macro that stands for the joined texts of a group.
    Joined,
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
