//! The messages of the chat itself: the greeting, the history and the input (stages 1, 3 and 4).

use std::borrow::Cow;

use super::chat::Chat;
use super::facts::LAST_MESSAGES;
use super::history::{Form, History};
use super::message::Message;
use super::origin::Origin;
use super::runner::Runner;
use super::scripts::Scripts;
use super::segment::{Segment, Trust, Words};
use crate::base::error::{Result, error};
use crate::base::meter::Meter;
use crate::data::Variables;
use crate::tavern::files::{Format, NamesBehavior, Placement, Preset, Role, Timing, TurnType};

pub(super) struct Turns<'p> {
    pub messages: Vec<Message<'p>>,
    history: Option<&'p History>,
    /// The names of the user and of the character.
    pub speakers: [&'p str; 2],
    /// These two count the hidden lines of a chat file too.
    count: usize,
    pub user_count: usize,
    ends_hidden: bool,
    /// The input as it joined the history, if that is not how it was typed.
    pub changed_input: Option<String>,
    pub has_greeting: bool,
    pub is_of_group: bool,
    /// Whether the last message is being continued.
    pub is_continued: bool,
}

fn placement_of(role: Role) -> Placement {
    if role == Role::User { Placement::User } else { Placement::OtherMessage }
}

/// What a greeting or an input is stored as.
pub(super) fn as_stored<'p>(
    role: Role,
    mut text: Segment<'p>,
    scripts: &mut Scripts<'p>,
    runner: &mut Runner<'_, '_, '_, 'p>,
) -> Result<Message<'p>> {
    scripts.apply(&mut text, (Timing::Storing, placement_of(role), None), runner)?;
    Ok(Message { is_of_chat: true, ..Message::new(role, runner.run(text)?) })
}

impl<'p> Turns<'p> {
    /// Stage 1.
    pub fn gather(
        preset: &'p Preset,
        (chat, given): (&'p Chat, &'p Variables),
        scripts: &mut Scripts<'p>,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<Self> {
        let history = chat.stored_history().map(|history| &**history);
        let stored = history.map_or(&[][..], |history| &history.stored);
        runner.meter().allocate_items::<Message>(2 * stored.len())?;
        let mut turns = Self {
            messages: Vec::with_capacity(stored.len() + 2),
            history,
            speakers: chat.speakers(given),
            count: history.map_or(0, |history| history.count),
            user_count: history.map_or(0, |history| history.user_count),
            ends_hidden: history.is_some_and(|history| history.ends_hidden),
            changed_input: None,
            has_greeting: false,
            is_of_group: chat.cast().is_some(),
            is_continued: false,
        };
        let turn = chat.turn();
        if let Some(number) = turn.greeting {
            let card = chat.own_card().ok_or_else(|| error!(Request, "a greeting needs a card"))?;
            let (number, greeting) = card.greeting(number)?;
            if !greeting.whole.is_empty() {
                let text = Segment::typed(&greeting.whole, Origin::Greeting(number));
                turns.messages.push(as_stored(Role::Assistant, text, scripts, runner)?);
                turns.count += 1;
            }
        }
        turns.has_greeting = !turns.messages.is_empty();
        if let Some(history) = history {
            turns.add_stored(history, runner)?;
        }
        if turns.has_greeting {
            turns.tell_the_last(runner)?;
        }
        let typed_input = turn.input.as_deref().or(turns.is_of_group.then_some(""));
        let input = match typed_input.filter(|_| turn.turn_type.sends_input()) {
            Some("") if turn.turn_type == TurnType::Normal => {
                Segment::typed(preset.format(Format::SendIfEmpty), Origin::Format(Format::SendIfEmpty))
                    .stripped(runner.meter())?
            }
            input => {
                Segment::new(Words::Borrowed(input.unwrap_or_default()), runner.trust_in_role("user"), Origin::Input)
            }
        };
        if !input.is_empty() {
            let message = as_stored(Role::User, input, scripts, runner)?;
            if Some(message.content.text()) != typed_input {
                runner.meter().allocate(message.content.text().len())?;
                turns.changed_input = Some(message.content.text().into());
            }
            turns.messages.push(message);
            (turns.count, turns.user_count, turns.ends_hidden) = (turns.count + 1, turns.user_count + 1, false);
            turns.tell_the_last(runner)?;
            if history.is_some_and(|history| history.swipes.is_some()) {
                runner.tell_text("last_swipe_id", "")?;
                runner.tell_text("current_swipe_id", "")?;
            }
        }
        // A tool's call and its results are never parted.
        let can_move = |last: &Message| matches!(last.form, Form::Text | Form::Parts);
        turns.is_continued = turn.turn_type == TurnType::Continue && turns.messages.last().is_some_and(can_move);
        if let Some(explanation) = &mut runner.explanation {
            explanation.carried.last = turns.last_messages().map(|last| Some(last?.content.origin));
        }
        Ok(turns)
    }

    fn add_stored(&mut self, history: &'p History, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        for (at, stored) in history.stored.iter().enumerate() {
            let words = match history.text(at) {
                Cow::Borrowed(text) => Words::Borrowed(text),
                Cow::Owned(text) => runner.meter().allocate(text.len()).map(|()| Words::Made(text))?,
            };
            let may_run = runner.runs_history_macros && stored.form == Form::Text;
            let trust = if may_run { runner.trust_in_role(history.role(at)) } else { Trust::Data };
            let content = Segment::new(words, trust, Origin::History(at));
            self.messages.push(Message {
                stored: Some(at as u32),
                form: stored.form,
                is_of_chat: true,
                ..Message::new(stored.role, content)
            });
        }
        Ok(())
    }

    /// Those of [`LAST_MESSAGES`].
    fn last_messages(&self) -> [Option<&Message<'p>>; 3] {
        let last_of = |role| self.messages.iter().rfind(|message| message.role == role);
        [self.messages.last().filter(|_| !self.ends_hidden), last_of(Role::User), last_of(Role::Assistant)]
    }

    /// Brings `{{lastMessage}}` and its kin up to date.
    fn tell_the_last(&self, runner: &mut Runner) -> Result<()> {
        for (variable, last) in LAST_MESSAGES.into_iter().zip(self.last_messages()) {
            if let Some(last) = last {
                runner.tell_text(variable, last.content.text())?;
            }
        }
        runner.tell_number("last_message_id", self.count - 1)?;
        runner.tell_number("chat_message_count", self.count)?;
        runner.tell_number("chat_user_message_count", self.user_count)?;
        runner.tell_text("all_chat_range", &format!("0-{}", self.count - 1))
    }

    /// Stage 3.
    pub fn run_first(&mut self, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        match self.messages.first_mut() {
            Some(first) if first.content.trust != Trust::Data => {
                first.run(runner).and_then(|()| self.tell_the_last(runner))
            }
            _ => Ok(()),
        }
    }

    /// Stage 4.
    pub fn apply_scripts(&mut self, scripts: &mut Scripts<'p>, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        if scripts.is_empty() {
            return Ok(());
        }
        (0..self.messages.len()).try_for_each(|at| self.apply_scripts_to(at, scripts, runner))
    }

    #[inline]
    pub fn apply_scripts_to(
        &mut self,
        at: usize,
        scripts: &mut Scripts<'p>,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<()> {
        let (depth, message) = (self.depth_of(at), &mut self.messages[at]);
        if message.form != Form::Text {
            return Ok(());
        }
        scripts.apply(&mut message.content, (Timing::Prompt, placement_of(message.role), Some(depth)), runner)
    }

    /// As scripts count it.
    pub fn depth_of(&self, at: usize) -> isize {
        (self.messages.len() - at) as isize - 1 - isize::from(self.is_continued)
    }

    pub fn reasoning_of(&self, message: &Message) -> &'p str {
        message.stored.zip(self.history).map_or("", |(at, history)| history.reasoning(at as usize))
    }

    pub fn speaker_of(&self, message: &Message) -> &'p str {
        let own = message.stored.zip(self.history).and_then(|(at, history)| history.name(at as usize));
        own.unwrap_or(match message.role {
            Role::User => self.speakers[0],
            Role::Assistant => self.speakers[1],
            Role::System | Role::Other => "System",
        })
    }

    /// The messages as they are sent: with the speakers' names where the preset wants them, and without CRs.
    pub fn with_names(mut self, behavior: NamesBehavior, meter: &mut Meter) -> Result<Vec<Message<'p>>> {
        let mut messages = std::mem::take(&mut self.messages);
        meter.charge(messages.len())?;
        for message in messages.iter_mut().filter(|message| message.form == Form::Text) {
            let stored = message.stored.zip(self.history).map(|(at, history)| &history.stored[at as usize]);
            let is_spoken = matches!(message.role, Role::User | Role::Assistant);
            let is_labelled = match behavior {
                NamesBehavior::InText => is_spoken,
                NamesBehavior::Default => {
                    (self.is_of_group || is_spoken && stored.is_some_and(|stored| stored.has_own_avatar))
                        && self.speaker_of(message) != self.speakers[0]
                }
                NamesBehavior::Never | NamesBehavior::InField => false,
            };
            if is_labelled {
                message.content = message.content.take().labelled(self.speaker_of(message), meter)?;
            }
            if behavior == NamesBehavior::InField {
                meter.allocate(128)?;
                message.name =
                    Some(as_api_name(self.speaker_of(message))).filter(|name| !name.is_empty()).map(Cow::from);
            }
            let is_untouched = matches!(message.content.words, Words::Borrowed(_));
            if stored.is_none_or(|stored| stored.has_carriage_returns || !is_untouched) {
                message.content = message.content.take().without("\r", meter)?;
            }
        }
        Ok(messages)
    }
}

fn as_api_name(name: &str) -> String {
    let kept = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('_', char::from);
    name.encode_utf16().take(64).map(kept).collect()
}
