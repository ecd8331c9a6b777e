//! Where a text of a prompt came from.

use std::borrow::Cow;
use std::sync::Arc;

use crate::data::Val;
use crate::data::sink::Sink;
use crate::semantics::text::prefix;
use crate::tavern::files::{CardField, Entry, Format, Prompt, Script, greeting_name};

/// A name from a file is cut to this many characters wherever it is reported.
const NAME_LENGTH: usize = 200;

/// The file that a lore entry or a script is in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner<'p> {
    /// One of the chat's own, by its place among those.
    Global(u32),
    /// A lorebook that was given under a name.
    Named(&'p Arc<str>),
    Preset,
    Card,
}

#[derive(Clone, Copy)]
pub(super) enum Origin<'p> {
    Prompt(&'p Prompt),
    Format(Format),
    Card(CardField),
    Greeting(usize),
    Persona,
    Note,
    Lore(Owner<'p>, &'p Entry),
    Script(Owner<'p>, &'p Script),
    /// A setting or a member of the request, by its name.
    Setting(&'static str),
    History(usize),
    Input,
}

impl<'p> Origin<'p> {
    pub fn name(self) -> Cow<'p, str> {
        match self {
            Self::Prompt(Prompt { name, .. })
            | Self::Lore(_, Entry { name, .. })
            | Self::Script(_, Script { name, .. }) => prefix(name, NAME_LENGTH).into(),
            Self::Format(format) => format.name().into(),
            Self::Card(field) => field.name().into(),
            Self::Greeting(number) => greeting_name(number).into(),
            Self::Setting(name) => name.into(),
            Self::Persona => "persona".into(),
            Self::Note => "note_prompt".into(),
            Self::History(at) => format!("history[{at}]").into(),
            Self::Input => "input".into(),
        }
    }

    /// It is the same only for the same text.
    pub fn identity(self) -> (u8, usize) {
        match self {
            Self::Prompt(prompt) => (0, std::ptr::from_ref(prompt).addr()),
            Self::Lore(_, entry) => (1, std::ptr::from_ref(entry).addr()),
            Self::Script(_, script) => (2, std::ptr::from_ref(script).addr()),
            Self::Setting(name) => (3, name.as_ptr().addr()),
            Self::Format(format) => (4, format as usize),
            Self::Card(field) => (5, field as usize),
            Self::Greeting(number) => (6, number),
            Self::History(at) => (7, at),
            Self::Persona => (8, 0),
            Self::Note => (9, 0),
            Self::Input => (10, 0),
        }
    }

    /// Writes the members that say what it is, to an object that is open.
    pub fn write(self, out: &mut impl Sink) {
        let (kind, identifier, owner) = match self {
            Self::Prompt(prompt) => ("prompt", Some(&prompt.identifier), None),
            Self::Format(_) => ("preset", None, None),
            Self::Card(_) | Self::Greeting(_) => ("card", None, None),
            Self::Setting(_) => ("setting", None, None),
            Self::Persona => ("persona", None, None),
            Self::Note => ("note", None, None),
            Self::Lore(owner, entry) => ("lore", Some(&entry.identifier), Some(owner)),
            Self::Script(owner, script) => ("script", Some(&script.identifier), Some(owner)),
            Self::History(_) => ("history", None, None),
            Self::Input => ("input", None, None),
        };
        out.field("kind").text(kind);
        out.field("name").text(&self.name());
        if let Some(identifier) = identifier {
            out.field("id").text(prefix(identifier, NAME_LENGTH));
        }
        match owner {
            Some(Owner::Global(place)) => out.field("file").scalar(Val::Int(place.into())),
            Some(Owner::Named(name)) => out.field("book").text(prefix(name, NAME_LENGTH)),
            Some(Owner::Preset) => out.field("file").text("preset"),
            Some(Owner::Card) => out.field("file").text("card"),
            None => {}
        }
        if let Self::History(at) = self {
            out.field("index").scalar(Val::Int(at as i64));
        }
    }
}
