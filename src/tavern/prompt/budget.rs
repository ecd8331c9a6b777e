//! Tokens, and what fits in them (stage 10).

use super::examples::Block;
use super::history::{Form, History};
use super::message::Message;
use super::runner::Runner;
use crate::base::error::{Result, fail};
use crate::runtime::Runtime;
use crate::tavern::files::Role;

/// What a chat API adds to a prompt, and to each message with its role.
pub(super) const PROMPT_TOKENS: usize = 3;
const MESSAGE_TOKENS: usize = 4;

const NO_ROOM: &str = "it does not fit the token budget";

/// Asks the host's counter. Without one, a token is taken to be three and a half ASCII characters, or three other bytes.
pub(super) fn tokens_of(text: &str, runtime: &mut Runtime) -> Result<usize> {
    let Some(counter) = runtime.terms().token_counter().filter(|_| !text.is_empty()) else {
        runtime.meter.charge_bulk(text.len())?;
        let wide = if text.is_ascii() { 0 } else { text.bytes().filter(|byte| !byte.is_ascii()).count() };
        return Ok((2 * (text.len() - wide)).div_ceil(7) + wide.div_ceil(3));
    };
    runtime.meter.charge_scan(64 + text.len())?;
    runtime.meter.check_time()?;
    let count = counter(text)?;
    runtime.meter.check_time().map(|()| count.min(u32::MAX as usize))
}

pub(super) fn tokens_of_message(text: &str, name: Option<&str>, runtime: &mut Runtime) -> Result<usize> {
    let of_name = name.map(|name| tokens_of(name, runtime)).transpose()?.map_or(0, |count| count + 1);
    Ok(MESSAGE_TOKENS + of_name + tokens_of(text, runtime)?)
}

/// A call of a tool, or its result, counts as its JSON.
pub(super) fn tokens_of_whole(message: &Message, history: Option<&History>, runtime: &mut Runtime) -> Result<usize> {
    match (message.form, message.stored.zip(history)) {
        _ if message.is_empty() => Ok(0),
        (Form::ToolCall | Form::ToolResult, Some((at, history))) => {
            tokens_of_message(&history.json(at as usize), None, runtime)
        }
        _ => tokens_of_message(message.content.text(), message.name.as_deref(), runtime),
    }
}

pub(super) struct Budget<'p> {
    /// `None` if there is no budget, and nothing is counted.
    left: Option<usize>,
    history: Option<&'p History>,
}

impl<'p> Budget<'p> {
    /// What is left of `tokens` after the messages that are always sent.
    pub fn after<'m>(
        tokens: Option<usize>,
        fixed: impl Iterator<Item = &'m Message<'m>>,
        history: Option<&'p History>,
        runner: &mut Runner,
    ) -> Result<Self> {
        let Some(tokens) = tokens else { return Ok(Self { left: None, history }) };
        let mut needed = PROMPT_TOKENS;
        for message in fixed {
            needed += tokens_of_whole(message, history, runner.context.runtime)?;
        }
        if needed > tokens {
            fail!(
                Limit,
                "the prompts that are always sent take {needed} tokens, and the token budget is {tokens}; \
                raise openai_max_context, lower openai_max_tokens, or switch prompts off"
            );
        }
        Ok(Self { left: Some(tokens - needed), history })
    }

    /// Takes all of `messages` or none, and says which.
    #[inline]
    fn takes(&mut self, messages: &[Message], runner: &mut Runner) -> Result<bool> {
        let Some(mut left) = self.left else { return Ok(true) };
        for message in messages {
            let Some(rest) = left.checked_sub(tokens_of_whole(message, self.history, runner.context.runtime)?) else {
                return Ok(false);
            };
            left = rest;
        }
        self.left = Some(left);
        Ok(true)
    }

    /// Runs the messages newest first, and keeps them until one does not fit. `nudge` follows an assistant's message.
    pub fn take_history(
        &mut self,
        messages: &mut Vec<Message<'p>>,
        nudge: Option<Message<'p>>,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<()> {
        let ends_with_assistant =
            messages.last().is_some_and(|last| last.role == Role::Assistant && last.form != Form::ToolCall);
        let mut nudge = nudge.filter(|_| ends_with_assistant);
        if !self.takes(nudge.as_slice(), runner)? {
            nudge = None;
        }
        let mut first_kept = messages.len();
        for at in (0..messages.len()).rev() {
            messages[at].run(runner)?;
            // Results go with their call.
            if messages[at].form == Form::ToolResult && at > 0 {
                continue;
            }
            if !self.takes(&messages[at..first_kept], runner)? {
                break;
            }
            first_kept = at;
        }
        for dropped in messages.drain(..first_kept) {
            runner.leave_out(&dropped.content, NO_ROOM)?;
        }
        messages.extend(nudge);
        Ok(())
    }

    /// Keeps whole blocks until one does not fit.
    pub fn take_examples(
        &mut self,
        blocks: Vec<Block<'p>>,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<Vec<Message<'p>>> {
        let (mut kept, mut is_full) = (Vec::new(), false);
        for block in blocks {
            is_full = is_full || !self.takes(&block, runner)?;
            match block.last() {
                Some(last) if is_full => runner.leave_out(&last.content, NO_ROOM)?,
                _ => kept.extend(block),
            }
        }
        Ok(kept)
    }
}
