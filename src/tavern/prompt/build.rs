//! The stages, in their order. `docs/presets.md` numbers them as the comments here do.

use super::budget::{Budget, PROMPT_TOKENS};
use super::card_texts::CardTexts;
use super::chat::Chat;
use super::depth::{self, Placed};
use super::examples::{self, Block};
use super::listing::{Listing, Slot};
use super::lore::{self, Places};
use super::message::Message;
use super::messages::Messages;
use super::origin::Origin;
use super::runner::Runner;
use super::scripts::Scripts;
use super::segment::{Segment, Trust, Words};
use super::settings::NotePosition;
use super::squash::Squasher;
use super::turns::{self, Turns};
use crate::base::error::{Result, error};
use crate::data::Variables;
use crate::runtime::options::Dialect;
use crate::tavern::files::{BuiltIn, Format, Preset, Role};
use crate::template::Context;

/// What a prompt is built for, beside its preset.
#[derive(Clone, Copy)]
pub(crate) struct PromptInputs<'p> {
    pub chat: &'p Chat,
    /// The request's variables, which win over the chat's.
    pub given: &'p Variables,
    pub dialect: Dialect,
    pub explains: bool,
}

/// The texts that the markers stand for, once lore has been chosen and the formats have run.
struct Materials<'p> {
    card: CardTexts<'p>,
    lore: Places<'p>,
    /// With its lore, if it is due. It has not run.
    note: Option<Segment<'p>>,
}

/// A prompt whose examples and history have not been measured against the budget yet.
struct Draft<'p> {
    slots: Vec<Slot<'p>>,
    /// `None` if their markers are not on.
    history: Option<Vec<Message<'p>>>,
    examples: Option<Vec<Segment<'p>>>,
}

fn format_of(preset: &Preset, format: Format) -> Segment<'_> {
    Segment::typed(preset.format(format), Origin::Format(format))
}

impl<'p> PromptInputs<'p> {
    fn runner<'r, 'c, 'a>(self, context: &'r mut Context<'c, 'a>) -> Runner<'r, 'c, 'a, 'p> {
        Runner::new(context, self.dialect, self.chat.settings().runs_history_macros, self.explains)
    }

    /// One of the card's greetings by itself, as it would be stored.
    pub fn greeting(self, number: usize, context: &mut Context) -> Result<Messages> {
        let runner = &mut self.runner(context);
        let card = self.chat.own_card().ok_or_else(|| error!(Request, "a greeting needs a card"))?;
        let (number, greeting) = card.greeting(number)?;
        let (text, scripts) =
            (Segment::typed(&greeting.stripped, Origin::Greeting(number)), &mut Scripts::of(None, self.chat, runner)?);
        let mut squasher = Squasher::new(false, None, 1);
        squasher.add(turns::as_stored(Role::Assistant, text, scripts, runner)?, runner)?;
        finished(squasher, None, runner)
    }

    pub fn prompt(self, preset: &'p Preset, context: &mut Context) -> Result<Messages> {
        let runner = &mut self.runner(context);
        let budget = self.set_the_scene(preset, runner)?;
        let scripts = &mut Scripts::of(Some(preset), self.chat, runner)?;
        // Stages 1 to 4.
        let mut turns = Turns::gather(preset, (self.chat, self.given), scripts, runner)?;
        let card = CardTexts::run(self.chat, self.given, runner)?;
        turns.run_first(runner)?;
        turns.apply_scripts(scripts, runner)?;

        let materials = self.materials(preset, card, &turns, (scripts, budget), runner)?;
        let (speakers, stored_input) = (turns.speakers, turns.changed_input.take());
        let draft = self.draft(preset, materials, turns, runner)?;
        let squasher = self.fit(preset, draft, (speakers, budget), runner)?;
        let prefill =
            preset.contents.has_prefill.then(|| runner.run(format_of(preset, Format::Prefill))).transpose()?;
        let mut messages = finished(squasher, prefill, runner)?;
        messages.stored_input = stored_input;
        Ok(messages)
    }

    /// Fills the names that only a whole prompt has, and gives the token budget if there is one.
    fn set_the_scene(self, preset: &Preset, runner: &mut Runner) -> Result<Option<usize>> {
        let settings = self.chat.settings();
        let context_tokens = settings.context_tokens.unwrap_or(preset.contents.context_tokens);
        let response_tokens = settings.response_tokens.unwrap_or(preset.contents.response_tokens);
        let prompt_tokens = context_tokens.saturating_sub(response_tokens);
        runner.tell_number("max_context_tokens", context_tokens)?;
        runner.tell_number("max_response_tokens", response_tokens)?;
        runner.tell_number("max_prompt_tokens", prompt_tokens)?;
        runner.tell_text("last_generation_type", "normal")?;
        // In SillyTavern, `{{getvar::user_name}}` knows nothing of the user's name.
        if self.dialect == Dialect::SillyTavern {
            runner.context.runtime.store.hide_supply();
        }
        let budget = settings.has_budget.then_some(prompt_tokens);
        if let Some(explanation) = &mut runner.explanation {
            explanation.token_budget = budget;
        }
        Ok(budget)
    }

    /// Stages 5 and 6.
    fn materials(
        self,
        preset: &'p Preset,
        mut card: CardTexts<'p>,
        turns: &Turns<'p>,
        (scripts, budget): (&mut Scripts<'p>, Option<usize>),
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<Materials<'p>> {
        let settings = &self.chat.settings().note;
        let typed_note = settings.is_due(turns.user_count).then(|| Segment::typed(&settings.text, Origin::Note));
        let is_due = typed_note.is_some();
        let active = lore::choose(self.chat, (turns, &card, typed_note), budget, runner)?;
        let mut lore = Places::of(active, scripts, runner)?;
        let note = settings.with_lore([lore.above_note.take(), lore.below_note.take()], runner.meter())?;
        if !is_due && !note.is_empty() {
            runner.leave_out(&note, "the author's note is not due")?;
        }
        let note = Some(note).filter(|note| is_due && !note.is_empty());
        if let Some(note) = note.as_ref().filter(|_| settings.position != NotePosition::AtDepth) {
            runner.run_aside(note)?.discard(runner.meter());
        }
        for (text, format) in [(&mut card.scenario, Format::Scenario), (&mut card.personality, Format::Personality)] {
            if !text.is_empty() && !preset.format(format).is_empty() {
                let mut formatted = runner.run(format_of(preset, format))?;
                formatted.origin = text.origin;
                *text = formatted;
            }
        }
        Ok(Materials { card, lore, note })
    }

    /// Stages 7 to 9.
    fn draft(
        self,
        preset: &'p Preset,
        Materials { card, lore, note }: Materials<'p>,
        turns: Turns<'p>,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<Draft<'p>> {
        let settings = &self.chat.settings().note;
        let mut listing = Listing::run(preset, runner)?;
        for (marker, text) in [(BuiltIn::LoreBefore, lore.before), (BuiltIn::LoreAfter, lore.after)] {
            let text =
                text.map(|text| lore::formatted(text, preset.format(Format::Lore), runner.meter())).transpose()?;
            listing.fill(marker, text, runner)?;
        }
        listing.fill(BuiltIn::Description, Some(card.description), runner)?;
        listing.fill(BuiltIn::Personality, Some(card.personality), runner)?;
        listing.fill(BuiltIn::Scenario, Some(card.scenario), runner)?;
        let mut additions = Vec::new();
        if let Some(note) = note {
            let text = runner.run_aside(&note)?;
            match settings.position {
                NotePosition::AtDepth => additions.push(Placed::addition(settings.depth, settings.role, note)),
                position => listing.add_note(text, (settings.role, position), runner)?,
            }
        }
        listing.fill(BuiltIn::Persona, Some(card.persona_as_given), runner)?;
        listing.override_with(BuiltIn::Main, card.system_prompt, runner)?;
        listing.override_with(BuiltIn::Jailbreak, card.instructions, runner)?;

        let (has_history, has_examples) = (listing.has(BuiltIn::History), listing.has(BuiltIn::Examples));
        let (slots, mut placed) = listing.into_places(runner)?;
        let (depth, role) = self.chat.own_card().map_or((4, Role::System), |card| card.depth_of_prompt());
        additions.extend((!card.depth_prompt.is_empty()).then(|| Placed::addition(depth, role, card.depth_prompt)));
        additions.extend(lore.at_depth.into_iter().map(|(depth, role, text)| Placed::addition(depth, role, text)));
        placed.extend(additions);
        let placed = depth::joined(placed, runner)?;
        let history = depth::insert(turns.with_names(preset.contents.names, runner.meter())?, placed);
        let mut examples = lore.before_examples;
        examples.extend((!card.examples.is_empty()).then_some(card.examples));
        examples.extend(lore.after_examples);

        for message in history.iter().filter(|_| !has_history) {
            runner.leave_out(&message.content, "the marker chatHistory is not on")?;
        }
        for text in examples.iter().filter(|_| !has_examples) {
            runner.leave_out(text, "the marker dialogueExamples is not on")?;
        }
        Ok(Draft { slots, history: has_history.then_some(history), examples: has_examples.then_some(examples) })
    }

    /// Stages 10 and 11.
    fn fit(
        self,
        preset: &'p Preset,
        Draft { slots, history, examples }: Draft<'p>,
        (speakers, tokens): ([&str; 2], Option<usize>),
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<Squasher<'p>> {
        let mut opener =
            history.is_some().then(|| runner.run(format_of(preset, Format::NewChat))).transpose()?.map(Message::opener);
        let fixed =
            slots.iter().filter_map(|slot| if let Slot::Message(message) = slot { Some(message) } else { None });
        let stored = self.chat.stored_history();
        let mut budget = Budget::after(tokens, fixed.chain(&opener), stored.map(|stored| &**stored), runner)?;

        let (mut example_texts, mut examples) = (examples, Vec::new());
        if let Some(texts) = example_texts.take_if(|_| self.chat.settings().pins_examples) {
            examples = budget.take_examples(blocks_of(&texts, preset, speakers, runner)?, runner)?;
        }
        let mut history = history.unwrap_or_default();
        let nudge = Segment::new(
            Words::Typed(preset.format(Format::SendIfEmpty)),
            Trust::Data,
            Origin::Format(Format::SendIfEmpty),
        );
        budget.take_history(&mut history, (!nudge.is_empty()).then(|| Message::new(Role::User, nudge)), runner)?;
        if let Some(texts) = example_texts {
            examples = budget.take_examples(blocks_of(&texts, preset, speakers, runner)?, runner)?;
        }

        let mut squasher =
            Squasher::new(preset.contents.squashes, stored, slots.len() + examples.len() + history.len() + 1);
        for slot in slots {
            match slot {
                Slot::Message(message) => squasher.add_prompt(message, runner)?,
                Slot::Examples => examples.drain(..).try_for_each(|message| squasher.add(message, runner))?,
                Slot::History => {
                    opener.take().into_iter().try_for_each(|message| squasher.add(message, runner))?;
                    history.drain(..).try_for_each(|message| squasher.add(message, runner))?;
                }
            }
        }
        Ok(squasher)
    }
}

fn blocks_of<'p>(
    texts: &[Segment<'p>],
    preset: &'p Preset,
    speakers: [&str; 2],
    runner: &mut Runner<'_, '_, '_, 'p>,
) -> Result<Vec<Block<'p>>> {
    let mut blocks = Vec::new();
    if !texts.is_empty() {
        let opener = runner.run(format_of(preset, Format::NewExample))?;
        for text in texts {
            examples::add_blocks(&mut blocks, text, &opener, speakers, runner.meter())?;
        }
    }
    Ok(blocks)
}

fn finished<'p>(
    squasher: Squasher<'p>,
    prefill: Option<Segment>,
    runner: &mut Runner<'_, '_, '_, 'p>,
) -> Result<Messages> {
    let mut messages = squasher.finish(runner)?;
    if let Some(prefill) = prefill {
        runner.meter().allocate(prefill.text().len())?;
        messages.prefill = Some(prefill.text().into());
    }
    messages.explanation = runner.explanation.as_ref().map(|explanation| explanation.to_value(PROMPT_TOKENS));
    Ok(messages)
}
