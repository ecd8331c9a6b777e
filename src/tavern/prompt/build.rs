//! The stages, in their order. `docs/presets.md` numbers them as the comments here do.

use super::budget::{Budget, Cut};
use super::card_texts::CardTexts;
use super::depth::{self, Placed};
use super::ending::{Ending, format_of};
use super::examples::{self, Block, Speakers};
use super::explanation::NO_ROOM;
use super::history::Form;
use super::inputs::PromptInputs;
use super::listing::{Listing, Slot};
use super::lore::{self, Chosen, Places, Scanned};
use super::message::Message;
use super::messages::Messages;
use super::origin::Origin;
use super::runner::Runner;
use super::scripts::Scripts;
use super::segment::{Segment, Trust, Words};
use super::settings::{NotePosition, PersonaPosition};
use super::squash::Squasher;
use super::tokenizer::Tokenizer;
use super::tokens::{Counter, PROMPT_TOKENS};
use super::turns::{self, Turns};
use super::{note, post_processing, reasoning};
use crate::base::error::{Result, error};
use crate::tavern::files::{BuiltIn, Format, Preset, Role};
use crate::template::Context;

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

impl<'p> PromptInputs<'p> {
    /// One of the card's greetings by itself, as it would be stored.
    pub fn greeting(self, number: usize, context: &mut Context) -> Result<Messages> {
        let runner = &mut self.runner(context);
        let card = self.chat.own_card().ok_or_else(|| error!(Request, "a greeting needs a card"))?;
        let (number, greeting) = card.greeting(number)?;
        let (text, scripts) =
            (Segment::typed(&greeting.stripped, Origin::Greeting(number)), &mut Scripts::of(None, self.chat, runner)?);
        let mut squasher = Squasher::new(false, None, 1);
        squasher.add(turns::as_stored(Role::Assistant, text, scripts, runner)?, runner)?;
        let messages = squasher.finish(runner)?;
        Ok(explained(messages, runner))
    }

    pub fn prompt(self, preset: &'p Preset, context: &mut Context) -> Result<Messages> {
        let (runner, settings) = (&mut self.runner(context), self.chat.settings());
        let budget = Some(self.set_the_scene(preset, runner)?).filter(|_| settings.has_budget);
        if let Some(explanation) = &mut runner.explanation {
            explanation.token_budget = budget;
        }
        let tokenizer = settings.tokenizer.or(Tokenizer::named(preset.contents.tokenizer));
        runner.counter = Counter::new(tokenizer.unwrap_or(Tokenizer::Cl100k), runner.context.runtime);
        let scripts = &mut Scripts::of(Some(preset), self.chat, runner)?;
        let ending = &mut Ending::begin(preset, self.chat, runner)?;

        // Stages 1 to 4.
        let mut turns = Turns::gather(preset, (self.chat, self.given), scripts, runner)?;
        let card = CardTexts::run(self.chat, self.given, runner)?;
        turns.run_first(runner)?;
        let greeting = turns.messages.first().filter(|_| turns.has_greeting);
        let stored_greeting = greeting.map(|greeting| owned(&greeting.content, runner)).transpose()?;
        turns.apply_scripts(scripts, runner)?;
        reasoning::add_to(&mut turns, &settings.reasoning, scripts, runner)?;

        // Stages 5 and 6.
        let scanned = Scanned { turns: &turns, card: &card, quiet_prompt: ending.quiet_prompt() };
        let Chosen { active, timed_lore, cut: cut_entries } = lore::choose(self.chat, scanned, budget, runner)?;
        let lore = Places::of(active, scripts, runner)?;
        let materials = self.materials(preset, (card, lore), turns.user_count, runner)?;
        ending.run_nudges(&turns, runner)?;

        let [user, character] = turns.speakers;
        let speakers = Speakers { user, character, cast: self.chat.cast() };
        let stored_input = turns.changed_input.take();
        let draft = self.draft(preset, materials, (turns, ending), runner)?;
        let (squasher, cut) = self.fit(preset, (draft, ending), (speakers, budget), runner)?;
        let prefill = ending.prefill(runner)?;
        let mut messages = squasher.finish(runner)?;
        if let Some(processing) = settings.post_processing.unwrap_or(preset.contents.post_processing) {
            post_processing::apply(processing, &mut messages, speakers, runner)?;
        }
        messages.prefill = prefill.map(|prefill| owned(&prefill, runner)).transpose()?;
        messages.stored_greeting = stored_greeting;
        messages.stored_input = stored_input;
        messages.timed_lore = timed_lore;
        messages.cut = budget.map(|_| Cut { entries: cut_entries, ..cut });
        messages.tokenizer = settings.tokenizer.is_none().then_some(preset.contents.tokenizer);
        messages.stand_in = (tokenizer.is_none() && !runner.counter.is_the_hosts).then_some(Tokenizer::Cl100k.name());
        Ok(explained(messages, runner))
    }

    /// The rest of stage 5, and the formats of stage 6.
    fn materials(
        self,
        preset: &'p Preset,
        (mut card, mut lore): (CardTexts<'p>, Places<'p>),
        user_messages: usize,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<Materials<'p>> {
        let settings = self.chat.settings();
        let is_due = settings.note.is_due(user_messages);
        let mut note = settings.note.with_lore([lore.above_note.take(), lore.below_note.take()], runner.meter())?;
        if is_due {
            note = note::with_persona(note, (&mut card.persona_as_given, settings.persona.position), runner.meter())?;
        } else if !note.is_empty() {
            runner.leave_out(&note, "the author's note is not due")?;
        }
        let note = Some(note).filter(|note| is_due && !note.is_empty());
        if let Some(note) = note.as_ref().filter(|_| settings.note.position != NotePosition::AtDepth) {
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
        (turns, ending): (Turns<'p>, &mut Ending<'p>),
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<Draft<'p>> {
        let (settings, of_persona) = (&self.chat.settings().note, &self.chat.settings().persona);
        let mut listing = Listing::run(preset, self.chat.turn().turn_type, runner)?;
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
                NotePosition::AtDepth => additions.push((settings.depth, settings.role, note)),
                position => listing.add_note(text, (settings.role, position), runner)?,
            }
        }
        additions.extend(card.placed_prompts);
        let mut persona = card.persona_as_given;
        match of_persona.position {
            _ if persona.is_empty() => {}
            PersonaPosition::Marker => {}
            PersonaPosition::AtDepth => additions.push((of_persona.depth, of_persona.role, persona.take())),
            PersonaPosition::Nowhere => runner.leave_out(&persona.take(), "its position is 9, which is nowhere")?,
            _ => runner.leave_out(&persona.take(), "it goes with the author's note, which is not due")?,
        }
        listing.fill(BuiltIn::Persona, Some(persona), runner)?;
        listing.override_with(BuiltIn::Main, card.system_prompt, runner)?;
        listing.override_with(BuiltIn::Jailbreak, card.instructions, runner)?;

        let (has_history, has_examples) = (listing.has(BuiltIn::History), listing.has(BuiltIn::Examples));
        let (slots, mut placed) = listing.into_places(runner)?;
        additions.extend(lore.at_depth);
        placed.extend(additions.into_iter().map(|(depth, role, text)| Placed::addition(depth, role, text)));
        let placed = depth::joined(placed, runner)?;
        let (is_continued, by_prefill) = (turns.is_continued, preset.contents.continues_by_prefill);
        let mut history = turns.with_names(preset.contents.names, runner.meter())?;
        if is_continued && by_prefill {
            ending.continued = history.pop();
        }
        let mut history = depth::insert(history, placed);
        if is_continued && !by_prefill && has_history {
            ending.continued = history.iter().rposition(|message| message.is_of_chat).map(|last| history.remove(last));
        }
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
        (Draft { slots, history, examples }, ending): (Draft<'p>, &mut Ending<'p>),
        (speakers, tokens): (Speakers, Option<usize>),
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<(Squasher<'p>, Cut)> {
        let opener = format_of(preset, if speakers.cast.is_some() { Format::NewGroupChat } else { Format::NewChat });
        let mut opener = history.is_some().then(|| runner.run(opener)).transpose()?.map(Message::standing_alone);
        let mut group_nudge = ending.group_nudge.take().filter(|_| history.is_some());
        let mut history = history.unwrap_or_default();
        let newest = history.iter().rposition(|message| message.is_of_chat && !message.is_empty());
        let newest = newest.filter(|_| ending.continued.is_none());
        let last_messages = ending.last_messages(runner)?;
        let mut filler = filler_after(&history, preset);

        let (example_texts, pins_examples) = (examples.unwrap_or_default(), self.chat.settings().pins_examples);
        let stored = self.chat.stored_history();
        let prompts =
            slots.iter().filter_map(|slot| if let Slot::Message(message) = slot { Some(message) } else { None });
        let fixed: Vec<_> = prompts.chain(&opener).chain(&group_nudge).chain(&last_messages).collect();
        let pinned = if pins_examples { blocks_of(&example_texts, preset, speakers, runner)? } else { Vec::new() };
        let mut budget = Budget::after(tokens, &fixed, stored.map(|stored| &**stored), runner)?;
        let mut kept_blocks = budget.take_examples(&pinned, runner)?;
        let filler_fits = budget.takes(filler.as_ref().as_slice(), runner)?;
        let first_kept = budget.take_history(&mut history, newest, runner)?;
        let unpinned = if pins_examples { Vec::new() } else { blocks_of(&example_texts, preset, speakers, runner)? };
        kept_blocks += budget.take_examples(&unpinned, runner)?;

        let mut cut = Cut::default();
        for dropped in history.drain(..first_kept) {
            cut.messages += usize::from(dropped.is_of_chat);
            runner.leave_out(&dropped.content, NO_ROOM)?;
        }
        let mut blocks = if pins_examples { pinned } else { unpinned };
        for dropped in blocks.drain(kept_blocks..) {
            cut.examples += 1;
            dropped.last().into_iter().try_for_each(|last| runner.leave_out(&last.content, NO_ROOM))?;
        }
        history.extend(filler.take_if(|_| filler_fits));

        let mut squasher =
            Squasher::new(preset.contents.squashes, stored, slots.len() + 2 * blocks.len() + history.len() + 4);
        for slot in slots {
            match slot {
                Slot::Message(message) => squasher.add_prompt(message, runner)?,
                Slot::Examples => blocks.drain(..).flatten().try_for_each(|message| squasher.add(message, runner))?,
                Slot::History => {
                    let mut messages = opener.take().into_iter().chain(history.drain(..)).chain(group_nudge.take());
                    messages.try_for_each(|message| squasher.add(message, runner))?;
                }
            }
        }
        last_messages.into_iter().try_for_each(|message| squasher.add(message, runner))?;
        Ok((squasher, cut))
    }
}

/// The preset's `send_if_empty`, if the history ends with a message of the assistant.
fn filler_after<'p>(history: &[Message], preset: &'p Preset) -> Option<Message<'p>> {
    let (last, typed) = (history.last()?, preset.format(Format::SendIfEmpty));
    let is_wanted = last.role == Role::Assistant && last.form != Form::ToolCall && !typed.is_empty();
    let text = Segment::new(Words::Typed(typed), Trust::Data, Origin::Format(Format::SendIfEmpty));
    is_wanted.then(|| Message::new(Role::User, text))
}

fn blocks_of<'p>(
    texts: &[Segment<'p>],
    preset: &'p Preset,
    speakers: Speakers,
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

/// A copy for the response.
fn owned(text: &Segment, runner: &mut Runner) -> Result<String> {
    runner.meter().allocate(text.text().len()).map(|()| text.text().into())
}

fn explained(mut messages: Messages, runner: &Runner) -> Messages {
    messages.explanation = runner.explanation.as_ref().map(|explanation| explanation.to_value(PROMPT_TOKENS));
    messages
}
