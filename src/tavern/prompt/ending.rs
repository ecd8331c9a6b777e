//! The messages that a type of turn or a group adds at the end of a prompt.

use super::chat::Chat;
use super::history::Form;
use super::message::Message;
use super::origin::Origin;
use super::runner::Runner;
use super::segment::Segment;
use super::turns::Turns;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::runtime::options::Dialect;
use crate::semantics::javascript::is_space;
use crate::tavern::files::{Format, Preset, Role, TurnType, Typed};

pub(super) fn format_of(preset: &Preset, format: Format) -> Segment<'_> {
    Segment::typed(preset.format(format), Origin::Format(format))
}

/// The setting `user_prompt_bias` once it has run, if this type of turn has one.
pub(super) fn bias<'p>(chat: &'p Chat, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<Option<Segment<'p>>> {
    let typed = &chat.settings().bias;
    if typed.text.chars().all(is_space) || !chat.turn().turn_type.takes_bias() {
        return Ok(None);
    }
    runner.run(Segment::typed(typed, Origin::Setting("user_prompt_bias"))).map(Some)
}

pub(super) struct Ending<'p> {
    preset: &'p Preset,
    chat: &'p Chat,
    /// The quiet prompt or the impersonation prompt, once it has run.
    instruction: Option<Segment<'p>>,
    /// It ends the history.
    pub group_nudge: Option<Message<'p>>,
    /// The message that is being continued, once it has left the history, and its text as stage 4 left it.
    pub continued: Option<Message<'p>>,
    continued_text: Option<Segment<'p>>,
}

impl<'p> Ending<'p> {
    /// Before stage 1.
    pub fn begin(preset: &'p Preset, chat: &'p Chat, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<Self> {
        let mut ending =
            Self { preset, chat, instruction: None, group_nudge: None, continued: None, continued_text: None };
        if ending.turn_type() == TurnType::Quiet {
            let typed = Segment::typed(&chat.turn().quiet_prompt, Origin::Setting("quiet_prompt"));
            ending.instruction = Some(runner.run(typed)?);
        }
        Ok(ending)
    }

    fn turn_type(&self) -> TurnType {
        self.chat.turn().turn_type
    }

    pub fn quiet_prompt(&self) -> Option<&Segment<'p>> {
        self.instruction.as_ref().filter(|_| self.turn_type() == TurnType::Quiet)
    }

    /// The end of stage 6.
    pub fn run_nudges(&mut self, turns: &Turns<'p>, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        let impersonates = self.turn_type() == TurnType::Impersonate;
        let mut run = |format, is_sent: bool| {
            // What is not sent runs for its writes, but only in the dialect that the defaults are written in.
            if !is_sent && runner.dialect != Dialect::SillyTavern {
                return Ok(None);
            }
            runner.run(format_of(self.preset, format)).map(|text| is_sent.then_some(text))
        };
        self.group_nudge = run(Format::GroupNudge, turns.is_of_group && !impersonates)?.map(Message::standing_alone);
        if let Some(prompt) = run(Format::Impersonation, impersonates)? {
            self.instruction = Some(prompt);
        }
        if let Some(last) = turns.messages.last().filter(|_| turns.is_continued) {
            self.continued_text = Some(last.content.copy(runner.meter())?.stripped(runner.meter())?);
        }
        Ok(())
    }

    /// The messages that follow all of the preset's, and which are always sent.
    pub fn last_messages(&mut self, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<Vec<Message<'p>>> {
        let mut messages = Vec::new();
        messages.extend(bias(self.chat, runner)?.map(|text| Message::new(Role::Assistant, text)));
        messages.extend(self.instruction.take().map(|text| Message::new(Role::System, text)));
        let (Some(mut continued), Some(text)) = (self.continued.take(), &self.continued_text) else {
            return Ok(messages);
        };
        if !self.preset.contents.continues_by_prefill {
            let nudge = with_last_message(self.preset.format(Format::ContinueNudge), text, runner.meter())?;
            let nudge = Message::new(Role::System, runner.run(nudge)?);
            continued.run(runner)?;
            messages.extend([Message { name: None, ..continued }, nudge]);
            return Ok(messages);
        }
        continued.run(runner)?;
        if self.preset.contents.is_for_claude && continued.role == Role::Assistant && continued.form == Form::Text {
            let prefill = runner.run(format_of(self.preset, Format::Prefill))?;
            if !prefill.is_empty() {
                let mut whole = prefill;
                whole.push(if continued.is_empty() { "" } else { "\n\n" }, runner.meter())?;
                whole.append(continued.content, runner.meter())?;
                continued.content = whole;
            }
        }
        messages.push(continued);
        Ok(messages)
    }

    /// What Claude's reply is to start with. It runs last of all.
    pub fn prefill(&self, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<Option<Segment<'p>>> {
        let format = match self.turn_type() {
            _ if !self.preset.contents.is_for_claude => return Ok(None),
            TurnType::Quiet => return Ok(None),
            TurnType::Continue if self.preset.contents.continues_by_prefill => return Ok(None),
            TurnType::Impersonate => Format::ImpersonationPrefill,
            _ => Format::Prefill,
        };
        if self.preset.format(format).is_empty() {
            Ok(None)
        } else {
            runner.run(format_of(self.preset, format)).map(Some)
        }
    }
}

/// The nudge, with the text that is being continued in place of `{{lastChatMessage}}`, which only it has.
fn with_last_message<'p>(nudge: &Typed, last: &Segment, meter: &mut Meter) -> Result<Segment<'p>> {
    const NAME: &str = "lastChatMessage";
    let (mut filled, mut rest) = (Segment::empty(Origin::Format(Format::ContinueNudge)), &*nudge.text);
    meter.charge_scan(rest.len())?;
    while let Some((before, inside)) = rest.split_once("{{") {
        filled.push(before, meter)?;
        let name = inside.trim_start().split_at_checked(NAME.len()).filter(|(name, _)| name.eq_ignore_ascii_case(NAME));
        if let Some(after) = name.and_then(|(_, after)| after.trim_start().strip_prefix("}}")) {
            filled.push_whole(last, meter)?;
            rest = after;
        } else {
            filled.push("{{", meter)?;
            rest = inside;
        }
    }
    filled.push(rest, meter).map(|()| filled)
}
