//! Which texts a prompt is made of, in the order in which they are rendered.

use std::sync::Arc;

use super::Chat;
use crate::data::Variables;
use crate::error::Field;
use crate::files::{Preset, Prompt};
use crate::options::Terms;
use crate::template::Source;

/// What becomes of a rendered text.
#[derive(Clone, Copy)]
pub(super) enum Placement {
    Dropped,
    /// It is sent with this role.
    Sent(&'static str),
    /// With its role, at a depth in the history and in an order there.
    InHistory(&'static str, (usize, i64)),
    /// It is `{{original}}` for the next text, which takes its place.
    Replaced,
    /// It opens each block of the next text, which is the examples.
    ExampleOpening,
    Examples,
    /// It opens the history, which follows.
    HistoryOpening,
}

/// A template, and the name by which a problem in it is reported.
#[derive(Clone, Copy)]
pub(super) struct Named<'l> {
    pub name: &'l str,
    pub source: Source<'l>,
}

impl<'l> From<&'l Arc<Field>> for Named<'l> {
    fn from(field: &'l Arc<Field>) -> Self {
        Self { name: &field.name, source: Source::Shared(&field.text) }
    }
}

pub(super) struct Segment<'l> {
    pub template: Named<'l>,
    pub placement: Placement,
}

/// The texts to render, in order, over one table.
pub(crate) struct Layout<'l> {
    pub(super) segments: Vec<Segment<'l>>,
    pub(super) chat: &'l Chat,
    given: &'l Variables,
}

impl<'l> Layout<'l> {
    pub fn of_greeting(greeting: &'l Arc<Field>, chat: &'l Chat, given: &'l Variables) -> Self {
        Self {
            segments: vec![Segment { template: greeting.into(), placement: Placement::Sent("assistant") }],
            chat,
            given,
        }
    }

    pub fn of_preset(preset: &'l Preset, chat: &'l Chat, given: &'l Variables, terms: Terms) -> Self {
        let mut layout = Self { segments: Vec::with_capacity(preset.prompts.len() + 4), chat, given };
        for (prompt, &is_on) in preset.prompts.iter().zip(&preset.enabled) {
            if is_on && prompt.is_triggered {
                layout.add_prompt(prompt, preset, terms);
            }
        }
        layout
    }

    /// The templates, for compiling them ahead.
    pub fn sources(&self) -> impl Iterator<Item = Source<'l>> {
        self.segments.iter().map(|segment| segment.template.source)
    }

    /// The text of a variable at the start, unless it is empty.
    pub(super) fn initial_text(&self, variable: &str) -> Option<Source<'l>> {
        let from_chat = self.chat.text(variable, self.given).map(Source::Shared);
        from_chat.or_else(|| self.given.text(variable).map(Source::Borrowed)).filter(|source| !source.text().is_empty())
    }

    /// A card's field is rendered as a template of its own, so that a problem is shown in it. One that is data is only
    /// printed, by the macro `printer`.
    fn field(&self, name: &'static str, variable: &str, printer: &'static str, terms: Terms) -> Option<Named<'l>> {
        let source = self.initial_text(variable)?;
        let is_data = terms.verbatim().into_iter().flatten().any(|verbatim| verbatim.covers(variable));
        Some(Named { name, source: if is_data { Source::Borrowed(printer) } else { source } })
    }

    fn add_prompt(&mut self, prompt: &'l Prompt, preset: &'l Preset, terms: Terms) {
        let formats = &preset.formats;
        let formatted = |field, format: &'l Arc<Field>| if format.text.is_empty() { field } else { format.into() };
        let template = match prompt.identifier.as_str() {
            "charDescription" => self.field("description", "character_description", "{{description}}", terms),
            "personaDescription" => self.field("persona", "persona_description", "{{persona}}", terms),
            "charPersonality" => self
                .field("personality", "character_personality", "{{personality}}", terms)
                .map(|field| formatted(field, &formats.personality)),
            "scenario" => self
                .field("scenario", "scenario_description", "{{scenario}}", terms)
                .map(|field| formatted(field, &formats.scenario)),
            "main" => {
                Some(self.overridden(prompt, self.field("system_prompt", "char_prompt", "{{charPrompt}}", terms)))
            }
            "jailbreak" => {
                let own = self.field("post_history_instructions", "char_instruction", "{{charInstruction}}", terms);
                Some(self.overridden(prompt, own))
            }
            "worldInfoBefore" | "worldInfoAfter" => None,
            "dialogueExamples" => {
                if let Some(examples) = self.field("mes_example", "mes_examples_raw", "{{mesExamplesRaw}}", terms) {
                    self.add((&formats.new_example).into(), Placement::ExampleOpening);
                    self.add(examples, Placement::Examples);
                }
                None
            }
            "chatHistory" => return self.add((&formats.new_chat).into(), Placement::HistoryOpening),
            _ => Some((&prompt.field).into()),
        };
        let placement = match prompt.depth {
            Some(place) => Placement::InHistory(prompt.role, place),
            None if prompt.is_sent => Placement::Sent(prompt.role),
            None => Placement::Dropped,
        };
        if let Some(template) = template {
            self.add(template, placement);
        }
    }

    #[inline]
    fn add(&mut self, template: Named<'l>, placement: Placement) {
        self.segments.push(Segment { template, placement });
    }

    /// The card's own text for a prompt, if it has one and may use it, and else the prompt's.
    fn overridden(&mut self, prompt: &'l Prompt, own: Option<Named<'l>>) -> Named<'l> {
        let Some(own) = own.filter(|_| !prompt.forbids_overrides) else { return (&prompt.field).into() };
        self.add((&prompt.field).into(), Placement::Replaced);
        own
    }
}
