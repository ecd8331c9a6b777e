//! Joining neighbouring system messages, and dropping empty ones (stage 11).

use std::sync::Arc;

use super::budget::tokens_of;
use super::explanation::Part;
use super::history::{Form, History};
use super::message::Message;
use super::messages::Messages;
use super::origin::Origin;
use super::runner::Runner;
use crate::base::error::Result;
use crate::base::platform::HashSet;
use crate::tavern::files::Role;

pub(super) struct Squasher<'p> {
    messages: Messages,
    history: Option<&'p History>,
    squashes: bool,
    /// Whether the last message can take another.
    is_open: bool,
    /// For the explanation: what the last message is made of.
    parts: Vec<Part<'p>>,
}

impl<'p> Squasher<'p> {
    pub fn new(squashes: bool, history: Option<&'p Arc<History>>, expected: usize) -> Self {
        let messages = Messages::new(history, expected);
        Self { messages, history: history.map(|history| &**history), squashes, is_open: false, parts: Vec::new() }
    }

    /// Adds one of the preset's own. Even if it is empty, one of another role keeps its neighbours apart.
    #[inline]
    pub fn add_prompt(&mut self, message: Message<'p>, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        self.is_open &= message.role == Role::System;
        self.add(message, runner)
    }

    #[inline(always)]
    pub fn add(&mut self, message: Message<'p>, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        let is_system = message.role == Role::System;
        if message.is_empty() {
            return match message.content.origin {
                Origin::History(_) | Origin::Input => runner.leave_out(&message.content, "it is empty"),
                _ => Ok(()),
            };
        }
        let can_join =
            self.squashes && is_system && message.name.is_none() && !message.stands_alone && message.form == Form::Text;
        let joins = std::mem::replace(&mut self.is_open, can_join) && can_join;
        if runner.explanation.is_some() {
            self.note(&message, joins, runner)?;
        }
        if joins {
            self.messages.extend_last(message.content, runner.meter())
        } else {
            self.messages.add(message, runner.meter())
        }
    }

    #[inline(never)]
    fn note(&mut self, message: &Message<'p>, joins: bool, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        if !joins {
            self.explain_last(runner)?;
        }
        let bytes = message.content.text().len();
        let tokens = runner.counter.can_count().then(|| tokens_of(message, self.history, runner)).transpose()?;
        let mut seen = HashSet::default();
        let sources = message.content.origins().filter(|origin| seen.insert(origin.identity())).collect();
        self.parts.push(Part { bytes, tokens, sources });
        Ok(())
    }

    fn explain_last(&mut self, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        let (Some(explanation), runtime) = (&mut runner.explanation, &mut *runner.context.runtime) else {
            return Ok(());
        };
        let tokens = match &self.parts[..] {
            [] => return Ok(()),
            [only] => only.tokens,
            _ if runner.counter.can_count() => {
                Some(runner.counter.of_message(&self.messages.last_text(), None, runtime)?)
            }
            _ => None,
        };
        explanation.note_message(tokens, std::mem::take(&mut self.parts), &mut runtime.meter)
    }

    pub fn finish(mut self, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<Messages> {
        self.explain_last(runner).map(|()| self.messages)
    }
}
