//! What fits in a prompt's tokens (stage 10).

use super::history::{Form, History};
use super::message::Message;
use super::runner::Runner;
use super::segment::Trust;
use super::tokens::{MESSAGE_TOKENS, PROMPT_TOKENS};
use crate::base::error::{Result, fail};

const ADVICE: &str = "raise openai_max_context, lower openai_max_tokens, or switch prompts off";

/// What the budgets have left out of a prompt, from [`Response::cut`](crate::Response::cut).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cut {
    /// The oldest messages of the chat.
    pub messages: usize,
    /// Lore entries that matched.
    pub entries: usize,
    /// Blocks of example dialogue.
    pub examples: usize,
}

/// A call of a tool, or its result, counts as its JSON.
pub(super) fn tokens_of(message: &Message, history: Option<&History>, runner: &mut Runner) -> Result<usize> {
    let (counter, runtime) = (runner.counter, &mut *runner.context.runtime);
    match (message.form, message.stored.zip(history)) {
        _ if message.is_empty() => Ok(0),
        (Form::ToolCall | Form::ToolResult, Some((at, history))) => {
            counter.of_message(&history.json(at as usize), None, runtime)
        }
        _ => counter.of_message(message.content.text(), message.name.as_deref(), runtime),
    }
}

/// No token is shorter than a byte.
#[inline]
fn most_tokens_of(message: &Message, history: Option<&History>) -> usize {
    match (message.form, message.stored.zip(history)) {
        _ if message.is_empty() => 0,
        (Form::ToolCall | Form::ToolResult, Some((at, history))) => MESSAGE_TOKENS + history.json(at as usize).len(),
        _ => MESSAGE_TOKENS + message.content.text().len() + message.name.as_ref().map_or(0, |name| 1 + name.len()),
    }
}

/// Messages are taken uncounted for as long as they are sure to fit.
pub(super) struct Budget<'m> {
    /// `None` if there is no budget.
    limit: Option<usize>,
    counted: usize,
    uncounted: Vec<&'m Message<'m>>,
    most_uncounted: usize,
    history: Option<&'m History>,
}

impl<'m> Budget<'m> {
    /// What is left of `limit` after the messages that are always sent.
    pub fn after(
        limit: Option<usize>,
        fixed: &[&'m Message<'m>],
        history: Option<&'m History>,
        runner: &mut Runner,
    ) -> Result<Self> {
        let mut budget = Self { limit, counted: PROMPT_TOKENS, uncounted: Vec::new(), most_uncounted: 0, history };
        if !budget.takes(fixed, runner)? {
            let (needed, limit) = (PROMPT_TOKENS + budget.count(fixed, runner)?, limit.unwrap_or(0));
            fail!(
                Limit,
                "the prompts that are always sent take {needed} tokens, and the token budget is {limit}; {ADVICE}"
            );
        }
        Ok(budget)
    }

    fn count(&self, messages: &[&Message], runner: &mut Runner) -> Result<usize> {
        messages.iter().map(|message| tokens_of(message, self.history, runner)).sum()
    }

    /// Takes all of `messages` or none, and says which.
    #[inline]
    pub fn takes(&mut self, messages: &[&'m Message<'m>], runner: &mut Runner) -> Result<bool> {
        let Some(limit) = self.limit else { return Ok(true) };
        let most =
            self.most_uncounted + messages.iter().map(|message| most_tokens_of(message, self.history)).sum::<usize>();
        if runner.counter.surely_fits(self.counted + most, limit) {
            self.uncounted.extend(messages);
            self.most_uncounted = most;
            return Ok(true);
        }
        self.counted += self.count(&self.uncounted, runner)?;
        self.uncounted.clear();
        self.most_uncounted = 0;
        let total = self.counted + self.count(messages, runner)?;
        if total <= limit {
            self.counted = total;
        }
        Ok(total <= limit)
    }

    /// Runs the messages newest first, and takes them until one does not fit. Gives the place of the first that is kept.
    /// The one at `newest` has to fit.
    pub fn take_history<'p: 'm>(
        &mut self,
        mut messages: &'m mut [Message<'p>],
        newest: Option<usize>,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<usize> {
        if messages.iter().all(|message| message.content.trust == Trust::Data) {
            let most = self.most_uncounted
                + messages.iter().map(|message| most_tokens_of(message, self.history)).sum::<usize>();
            if self.limit.is_none_or(|limit| runner.counter.surely_fits(self.counted + most, limit)) {
                self.uncounted.extend(&*messages);
                self.most_uncounted = most;
                return Ok(0);
            }
        }
        let (mut first_kept, mut together) = (messages.len(), Vec::<&Message>::new());
        while let Some((message, earlier)) = std::mem::take(&mut messages).split_last_mut() {
            messages = earlier;
            message.run(runner)?;
            let message = &*message;
            together.push(message);
            // Results go with their call.
            if message.form == Form::ToolResult && !messages.is_empty() {
                continue;
            }
            if !self.takes(&together, runner)? {
                break;
            }
            together.clear();
            first_kept = messages.len();
        }
        if let Some(limit) = self.limit.filter(|_| newest.is_some_and(|newest| newest < first_kept)) {
            let (needed, left) = (self.count(&together, runner)?, limit - self.counted);
            fail!(
                Limit,
                "the newest message does not fit: {needed} more tokens are needed, and {left} are left of the token \
                budget of {limit}; {ADVICE}"
            );
        }
        Ok(first_kept)
    }

    /// Takes whole blocks until one does not fit, and says how many.
    pub fn take_examples(&mut self, blocks: &'m [Vec<Message<'m>>], runner: &mut Runner) -> Result<usize> {
        for (at, block) in blocks.iter().enumerate() {
            if !self.takes(&block.iter().collect::<Vec<_>>(), runner)? {
                return Ok(at);
            }
        }
        Ok(blocks.len())
    }
}
