//! The preset's prompts in their order, and the texts that its markers stand for (stages 7 and 8).

use super::depth::Placed;
use super::message::Message;
use super::origin::Origin;
use super::runner::Runner;
use super::segment::Segment;
use super::settings::NotePosition;
use crate::base::error::Result;
use crate::tavern::files::{BuiltIn, Depth, Preset, Prompt, Role, TurnType};

/// A place in the prompt.
pub(super) enum Slot<'p> {
    Message(Message<'p>),
    Examples,
    History,
}

struct Item<'p> {
    /// `None` for a text that has no prompt in the order, and for `main` if it only keeps its place.
    prompt: Option<&'p Prompt>,
    built_in: Option<BuiltIn>,
    role: Role,
    depth: Option<Depth>,
    text: Segment<'p>,
}

pub(super) struct Listing<'p> {
    preset: &'p Preset,
    items: Vec<Item<'p>>,
}

impl<'p> Listing<'p> {
    /// Stage 7.
    pub fn run(preset: &'p Preset, turn_type: TurnType, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<Self> {
        runner.meter().allocate_items::<Item>(2 * preset.enabled.len())?;
        let mut items = Vec::with_capacity(preset.enabled.len() + 8);
        for (prompt, is_on) in preset.each_prompt() {
            let Prompt { built_in, role, depth, .. } = *prompt;
            let typed = Segment::typed(&prompt.content, Origin::Prompt(prompt));
            if is_on && prompt.triggers.hold(turn_type) {
                let text = runner.run(typed)?;
                match prompt.withheld {
                    Some(reason) => runner.leave_out(&text, reason).map(|()| text.discard(runner.meter()))?,
                    None => items.push(Item { prompt: Some(prompt), built_in, role, depth, text }),
                }
                continue;
            }
            if is_on {
                runner.leave_out(&typed, "its injection_trigger leaves out this type of turn")?;
            }
            if built_in == Some(BuiltIn::Main) {
                items.push(Item {
                    prompt: None,
                    built_in,
                    role: Role::System,
                    depth,
                    text: Segment::empty(typed.origin),
                });
            }
        }
        Ok(Self { preset, items })
    }

    fn place_of(&self, built_in: BuiltIn) -> Option<usize> {
        self.items.iter().position(|item| item.built_in == Some(built_in))
    }

    pub fn has(&self, built_in: BuiltIn) -> bool {
        self.place_of(built_in).is_some()
    }

    /// Runs the text of a marker, and puts it in its place. A marker that the order lacks goes at the end.
    pub fn fill(
        &mut self,
        marker: BuiltIn,
        text: Option<Segment<'p>>,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<()> {
        let text = text.filter(|text| !text.is_empty()).map(|text| runner.run(text)).transpose()?;
        let is_off = || self.preset.each_prompt().any(|(prompt, is_on)| prompt.built_in == Some(marker) && !is_on);
        match (self.place_of(marker), text) {
            (Some(at), text) => {
                let own = self.items[at].text.take();
                own.discard(runner.meter());
                if let Some(text) = text {
                    self.items[at].text = text;
                }
            }
            (None, Some(text)) if is_off() => runner.leave_out(&text, "its marker is switched off")?,
            (None, Some(text)) => {
                self.items.push(Item { prompt: None, built_in: None, role: Role::System, depth: None, text })
            }
            (None, None) => {}
        }
        Ok(())
    }

    /// Puts a note that has run just before or after `main`.
    pub fn add_note(
        &mut self,
        text: Segment<'p>,
        (role, position): (Role, NotePosition),
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<()> {
        let Some(at) = self.place_of(BuiltIn::Main) else { return runner.leave_out(&text, "the order has no 'main'") };
        // Beside a prompt that is placed by depth, only the same role keeps it next to that.
        let (depth, main_role) = (self.items[at].depth, self.items[at].role);
        let note =
            Item { prompt: None, built_in: None, role: if depth.is_some() { main_role } else { role }, depth, text };
        self.items.insert(at + usize::from(position == NotePosition::AfterMain), note);
        Ok(())
    }

    /// Runs a card's own prompt in place of `main` or `jailbreak`, while `{{original}}` is the text that it replaces.
    pub fn override_with(
        &mut self,
        built_in: BuiltIn,
        own: Segment<'p>,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<()> {
        if own.is_empty() {
            return Ok(());
        }
        let item = self.place_of(built_in).map(|at| &mut self.items[at]);
        match item.and_then(|item| Some((item.prompt?, &mut item.text))) {
            None => runner.leave_out(&own, "the prompt that it would replace is not sent"),
            Some((prompt, _)) if prompt.forbids_overrides => {
                runner.leave_out(&own, "the prompt that it would replace forbids that")
            }
            Some((_, text)) => {
                runner.leave_out(text, "the card's own prompt replaces it")?;
                if let Some(explanation) = &mut runner.explanation {
                    explanation.carried.original = Some(text.origin);
                }
                runner.scene().original = Some(text.to_marked(runner.meter())?);
                *text = runner.run(own)?;
                runner.scene().original = None;
                Ok(())
            }
        }
    }

    /// What stands in the order, and what goes into the history.
    pub fn into_places(self, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<(Vec<Slot<'p>>, Vec<Placed<'p>>)> {
        let (mut slots, mut placed) = (Vec::with_capacity(self.items.len()), Vec::new());
        for Item { prompt, built_in, role, depth, text } in self.items {
            let has_own_text =
                prompt.is_some_and(|prompt| !prompt.content.is_empty()) && !built_in.is_some_and(BuiltIn::is_marker);
            if has_own_text && text.is_empty() {
                runner.leave_out(&text, "it came out empty")?;
            }
            match (built_in, depth) {
                (Some(BuiltIn::Examples), _) => slots.push(Slot::Examples),
                (Some(BuiltIn::History), _) => slots.push(Slot::History),
                (_, Some(depth)) => placed.push(Placed { depth, role, text, is_addition: false }),
                (_, None) => slots.push(Slot::Message(Message::new(role, text))),
            }
        }
        Ok((slots, placed))
    }
}
