//! The first run of the card's texts and the persona (stage 2).

use super::chat::Chat;
use super::origin::Origin;
use super::runner::Runner;
use super::segment::{Segment, Trust, Words};
use crate::base::error::Result;
use crate::data::Variables;
use crate::tavern::files::{CardField, Role, Typed};
use crate::template::scene::Mode;

pub(super) struct CardTexts<'p> {
    pub system_prompt: Segment<'p>,
    pub examples: Segment<'p>,
    pub description: Segment<'p>,
    pub personality: Segment<'p>,
    pub persona: Segment<'p>,
    pub scenario: Segment<'p>,
    pub instructions: Segment<'p>,
    /// The speaker's. Those that are placed follow, each with its depth and role.
    pub depth_prompt: Segment<'p>,
    pub placed_prompts: Vec<(usize, Role, Segment<'p>)>,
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
        let own = |variable, field| chosen(variable, chat.card_text(field), Origin::Card(field));
        let field = |variable, field, runner: &mut Runner<'_, '_, '_, 'p>| {
            if runner.scene().joined.iter().any(|(joined, _)| *joined == variable) {
                let stand_in = Segment::new(Words::Borrowed(macro_for(field)), Trust::Template, Origin::Card(field));
                return runner.run_as(stand_in, Mode::Joined);
            }
            runner.run_as(own(variable, field), Mode::Card)
        };
        let [persona_as_given, persona] =
            chat.personas().map(|own| chosen("persona_description", own, Origin::Persona));
        let mut placed_prompts = Vec::new();
        let texts = Self {
            system_prompt: field("char_prompt", CardField::SystemPrompt, runner)?,
            examples: field("mes_examples_raw", CardField::Examples, runner)?,
            description: field("character_description", CardField::Description, runner)?,
            personality: field("character_personality", CardField::Personality, runner)?,
            persona: runner.run_as(persona, Mode::Card)?,
            scenario: field("scenario_description", CardField::Scenario, runner)?,
            instructions: field("char_instruction", CardField::Instructions, runner)?,
            depth_prompt: run_depth_prompts(
                chat,
                own("char_depth_prompt", CardField::DepthPrompt),
                &mut placed_prompts,
                runner,
            )?,
            placed_prompts,
            creator_notes: field("creator_notes", CardField::CreatorNotes, runner)?,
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

/// The macro that prints a field which a group joins.
fn macro_for(field: CardField) -> &'static str {
    match field {
        CardField::Description => "{{description}}",
        CardField::Personality => "{{personality}}",
        CardField::Scenario => "{{scenario}}",
        _ => "{{mesExamplesRaw}}",
    }
}

/// Adds the depth prompts that are placed to `placed`, and gives the speaker's, which is `own`.
fn run_depth_prompts<'p>(
    chat: &'p Chat,
    mut own: Segment<'p>,
    placed: &mut Vec<(usize, Role, Segment<'p>)>,
    runner: &mut Runner<'_, '_, '_, 'p>,
) -> Result<Segment<'p>> {
    let cast = chat.cast();
    for &at in cast.map_or(&[0][..], |cast| &cast.with_depth_prompts) {
        let (card, text) = match cast.filter(|cast| cast.speaker != at) {
            Some(cast) => {
                let (member, field) = (&cast.members[at], CardField::DepthPrompt);
                runner.tell_text("character_name", member.name())?;
                let text = runner.run_as(Segment::typed(member.text(field), Origin::Card(field)), Mode::Card)?;
                runner.tell_text("character_name", cast.members[cast.speaker].name())?;
                (Some(member), text)
            }
            None => {
                own = runner.run_as(own, Mode::Card)?;
                (chat.own_card(), own.copy(runner.meter())?)
            }
        };
        let (depth, role) = card.map_or((4, Role::System), |card| card.depth_of_prompt());
        if !text.is_empty() {
            runner.meter().allocate_items::<Segment>(2)?;
            placed.push((depth, role, text));
        }
    }
    Ok(own)
}
