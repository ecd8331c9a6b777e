//! Joining neighbouring system messages, and dropping empty ones (stage 11).

use std::sync::Arc;

use super::budget::{tokens_of_message, tokens_of_whole};
use super::history::{Form, History};
use super::message::Message;
use super::messages::Messages;
use super::origin::Origin;
use super::runner::Runner;
use crate::error::Result;
use crate::files::Role;

pub(super) struct Squasher<'p> {
    messages: Messages,
    history: Option<&'p History>,
    squashes: bool,
    /// Whether the last message can take another.
    is_open: bool,
    /// For the explanation: the sources of the last message, and its tokens unless it has grown.
    last: Option<(Vec<Origin<'p>>, Option<usize>)>,
}

impl<'p> Squasher<'p> {
    pub fn new(squashes: bool, history: Option<&'p Arc<History>>, expected: usize) -> Self {
        let messages = Messages::new(history, expected);
        Self { messages, history: history.map(|history| &**history), squashes, is_open: false, last: None }
    }

    /// Adds one of the preset's own. Even if it is empty, one of another role keeps its neighbours apart.
    #[inline]
    pub fn add_prompt(&mut self, message: Message<'p>, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        self.is_open &= message.role == Role::System;
        self.add(message, runner)
    }

    #[inline]
    pub fn add(&mut self, message: Message<'p>, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        let is_system = message.role == Role::System;
        if message.is_empty() {
            return match message.content.origin {
                Origin::History(_) | Origin::Input => runner.leave_out(&message.content, "it is empty"),
                _ => Ok(()),
            };
        }
        let can_join =
            self.squashes && is_system && message.name.is_none() && !message.is_opener && message.form == Form::Text;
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
        if let Some((sources, tokens)) = self.last.as_mut().filter(|_| joins) {
            sources.extend(message.content.origins());
            *tokens = None;
            return Ok(());
        }
        self.explain_last(runner)?;
        let tokens = tokens_of_whole(message, self.history, runner.context.runtime)?;
        self.last = Some((message.content.origins().collect(), Some(tokens)));
        Ok(())
    }

    fn explain_last(&mut self, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        let (Some((sources, tokens)), Some(explanation)) = (self.last.take(), &mut runner.explanation) else {
            return Ok(());
        };
        let runtime = &mut *runner.context.runtime;
        let tokens = tokens.map_or_else(|| tokens_of_message(&self.messages.last_text(), None, runtime), Ok)?;
        explanation.note_message(tokens, sources, &mut runtime.meter)
    }

    pub fn finish(mut self, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<Messages> {
        self.explain_last(runner).map(|()| self.messages)
    }
}
