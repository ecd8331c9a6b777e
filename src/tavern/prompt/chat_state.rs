//! How a chat changes from one turn to the next, and how it is saved.

use std::sync::Arc;

use super::chat::{Chat, Turn};
use super::history::{Form, History};
use crate::base::error::Result;
use crate::data::{Value, Variables};
use crate::tavern::files::{ChatLine, ChatMetadata, Role, TurnType};

/// What the response to a prompt says of the chat.
pub(crate) struct TurnResult<'r> {
    pub stored_greeting: Option<&'r str>,
    pub stored_input: Option<&'r str>,
    pub timed_lore: Option<&'r Value>,
}

impl Chat {
    /// The messages so far, as [`history`](Self::history) takes them. Hidden lines are left out.
    pub fn messages(&self) -> Value {
        self.stored_history().map_or_else(|| Vec::<Value>::new().into(), |history| history.messages().clone())
    }

    /// The variables that a chat file or earlier turns have left.
    pub fn variables(&self) -> Variables {
        self.own_variables().cloned().unwrap_or_default()
    }

    /// The text of a chat file, which SillyTavern opens and [`read`](Self::read) reads back. It holds the messages, the
    /// variables, the timed lore and the settings that belong to one chat, with all else that the chat's own file had.
    /// A greeting or an input is there once its turn has been taken.
    pub fn to_file(&self) -> String {
        let no_variables = Variables::new();
        let no_metadata = ChatMetadata::default();
        let metadata = self.metadata().unwrap_or(&no_metadata);
        metadata.file_of(&self.settings().of_the_chat(), &self.lines(), self.speakers(&no_variables))
    }

    fn lines(&self) -> Vec<Arc<ChatLine>> {
        self.stored_history().map(|history| history.lines()).unwrap_or_default()
    }

    fn with_lines(self, lines: Vec<Arc<ChatLine>>) -> Result<Self> {
        History::of_lines(lines).map(|history| self.with_history(history))
    }

    /// The chat without the messages that its type of turn asks for again.
    pub(crate) fn for_turn(&self) -> Result<Self> {
        let turn_type = self.turn().turn_type;
        if !matches!(turn_type, TurnType::Regenerate | TurnType::Swipe) {
            return Ok(self.clone());
        }
        let (mut chat, mut lines) = (self.clone(), self.lines());
        if turn_type == TurnType::Regenerate && self.cast().is_some() {
            lines.truncate(lines.iter().rposition(|line| line.role == Role::User).map_or(0, |last| last + 1));
            let greeting = self.turn().greeting.filter(|_| !lines.is_empty());
            *chat.turn_mut() = Turn { greeting, ..Turn::default() };
        } else if lines.is_empty() {
            chat.turn_mut().greeting = None;
        } else {
            lines.pop_if(|last| last.role != Role::User);
        }
        chat.with_lines(lines)
    }

    /// The chat as its prompt left it, for the reply to be stored against.
    pub(crate) fn awaiting_reply(&self, result: &TurnResult, variables: Variables) -> Result<Self> {
        let mut chat = self.for_turn()?;
        let Turn { turn_type, input, .. } = chat.turn().clone();
        let mut lines = chat.lines();
        if let Some(greeting) = result.stored_greeting {
            lines.insert(0, ChatLine::new(Role::Assistant, self.name_in_group(), greeting.into()).into());
        }
        let sent =
            result.stored_input.or(input.as_deref().filter(|typed| turn_type.sends_input() && !typed.is_empty()));
        if let Some(text) = sent {
            lines.push(ChatLine::new(Role::User, None, text.into()).into());
        }
        let turn = chat.turn_mut();
        turn.greeting = None;
        turn.input = input.filter(|_| !turn_type.sends_input());
        if matches!(turn_type, TurnType::Regenerate | TurnType::Swipe) {
            turn.turn_type = TurnType::Normal;
            turn.input = None;
        }
        chat.metadata_mut().variables = Some(variables);
        if let Some(records) = result.timed_lore {
            chat = chat.timed_lore(records)?;
        }
        chat.with_lines(lines)
    }

    /// The chat for the next turn. This one is awaiting `reply`, and `before` is the one whose prompt was built.
    pub(crate) fn with_reply(mut self, before: &Self, reply: &ChatLine, variables: Variables) -> Result<Self> {
        let mut lines = self.lines();
        let revised = |old: &ChatLine, is_new_version| old.revised(&reply.text, &reply.reasoning, is_new_version);
        match before.turn().turn_type {
            TurnType::Impersonate | TurnType::Quiet => {}
            TurnType::Continue if let Some(at) = self.continued_line(&lines) => {
                lines[at] = revised(&lines[at], false)?.into()
            }
            TurnType::Swipe
                if let Some(old) = before.lines().pop()
                    && old.role == Role::Assistant
                    && !old.is_hidden
                    && old.whole.is_none()
                    && (reply.name.is_none() || reply.name == old.name) =>
            {
                lines.push(revised(&old, true)?.into());
            }
            _ => lines.push(reply.clone().into()),
        }
        *self.turn_mut() = Turn::default();
        self.metadata_mut().variables = Some(variables);
        self.with_lines(lines)
    }

    /// Only a plain text is replaced by its continuation.
    fn continued_line(&self, lines: &[Arc<ChatLine>]) -> Option<usize> {
        let last = self.stored_history()?.stored.last()?;
        lines.iter().rposition(|line| !line.is_hidden).filter(|_| last.form == Form::Text)
    }

    pub(super) fn name_in_group(&self) -> Option<String> {
        self.cast().and(self.own_card()).map(|card| card.name().into())
    }
}
