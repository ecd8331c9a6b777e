//! The first run of the card's texts and the persona (stage 2).

use super::chat::Chat;
use super::origin::Origin;
use super::runner::Runner;
use super::segment::{Segment, Trust, Words};
use crate::base::error::Result;
use crate::data::Variables;
use crate::tavern::files::{CardField, Typed};
use crate::template::scene::Mode;

pub(super) struct CardTexts<'p> {
    pub system_prompt: Segment<'p>,
    pub examples: Segment<'p>,
    pub description: Segment<'p>,
    pub personality: Segment<'p>,
    pub persona: Segment<'p>,
    pub scenario: Segment<'p>,
    pub instructions: Segment<'p>,
    pub depth_prompt: Segment<'p>,
    pub creator_notes: Segment<'p>,
    /// This one has not run, and is not stripped.
    pub persona_as_given: Segment<'p>,
}

impl<'p> CardTexts<'p> {
    /// They all run, in the order of the fields, whether or not they are used. So do the greetings.
    pub fn run(chat: &'p Chat, given: &'p Variables, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<Self> {
        // A variable of the request takes the place of a text, and is data as any other is.
        let trust_in_variables = if runner.data_acts() { Trust::Chat } else { Trust::Data };
        let chosen = |variable: &str, own: Option<&'p Typed>, origin| match (given.text(variable), own) {
            (Some(text), _) => Segment::new(Words::Borrowed(text), trust_in_variables, origin),
            (None, Some(typed)) => Segment::typed(typed, origin),
            (None, None) => Segment::empty(origin),
        };
        let field = |variable, field| chosen(variable, chat.card_text(field), Origin::Card(field));
        let [persona_as_given, persona] =
            chat.personas().map(|own| chosen("persona_description", own, Origin::Persona));
        let mut run = |text| runner.run_as(text, Mode::Card);
        let texts = Self {
            system_prompt: run(field("char_prompt", CardField::SystemPrompt))?,
            examples: run(field("mes_examples_raw", CardField::Examples))?,
            description: run(field("character_description", CardField::Description))?,
            personality: run(field("character_personality", CardField::Personality))?,
            persona: run(persona)?,
            scenario: run(field("scenario_description", CardField::Scenario))?,
            instructions: run(field("char_instruction", CardField::Instructions))?,
            depth_prompt: run(field("char_depth_prompt", CardField::DepthPrompt))?,
            creator_notes: run(field("creator_notes", CardField::CreatorNotes))?,
            persona_as_given,
        };
        for (number, greeting) in chat.own_card().iter().flat_map(|card| card.all_greetings()).enumerate() {
            runner.meter().charge(1)?;
            runner
                .run_as(Segment::typed(&greeting.stripped, Origin::Greeting(number)), Mode::Card)?
                .discard(runner.meter());
        }
        Ok(texts)
    }
}
