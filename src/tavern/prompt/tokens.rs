//! Counting tokens, with the host's counter or else with a tokenizer.

use super::tokenizer::{Tokenizer, is_boundary};
use crate::base::error::Result;
use crate::base::tables::TokenTables;
use crate::runtime::Runtime;

/// What a chat API adds to a prompt, and to each message with its role.
pub(super) const PROMPT_TOKENS: usize = 3;
pub(super) const MESSAGE_TOKENS: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Counter {
    tokenizer: Tokenizer,
    pub is_the_hosts: bool,
}

impl Counter {
    pub fn new(tokenizer: Tokenizer, runtime: &Runtime) -> Self {
        Self { tokenizer, is_the_hosts: runtime.terms().token_counter().is_some() }
    }

    pub fn can_count(self) -> bool {
        self.is_the_hosts || TokenTables::available().is_some()
    }

    /// Whether a text of `bytes` is sure to have at most `tokens`. Nothing is known of a host's counter.
    #[inline]
    pub fn surely_fits(self, bytes: usize, tokens: usize) -> bool {
        bytes <= tokens && !self.is_the_hosts
    }

    pub fn of_text(self, text: &str, runtime: &mut Runtime) -> Result<usize> {
        if text.is_empty() {
            return Ok(0);
        }
        let Some(counter) = runtime.terms().token_counter() else {
            return self.tokenizer.count(text, &mut runtime.meter);
        };
        runtime.meter.charge_scan(64 + text.len())?;
        runtime.meter.check_time()?;
        let count = counter(text)?;
        runtime.meter.check_time().map(|()| count.min(u32::MAX as usize))
    }

    pub fn of_message(self, text: &str, name: Option<&str>, runtime: &mut Runtime) -> Result<usize> {
        let of_name = match name {
            Some(name) => 1 + self.of_text(name, runtime)?,
            None => 0,
        };
        Ok(MESSAGE_TOKENS + of_name + self.of_text(text, runtime)?)
    }
}

/// The tokens of a text that grows at one end. Each part of it is counted once, and only when the count is asked for.
#[derive(Default)]
pub(super) struct Tally {
    grows_at_start: bool,
    counted: usize,
    /// What is not counted yet, in the order in which it was added.
    uncounted: Vec<String>,
    uncounted_bytes: usize,
}

impl Tally {
    pub fn growing_at_start() -> Self {
        Self { grows_at_start: true, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.counted + self.uncounted_bytes == 0
    }

    /// The most tokens that a tokenizer can make of it.
    pub fn at_most(&self) -> usize {
        self.counted + self.uncounted_bytes
    }

    /// Adds a text, with LF after it.
    pub fn add_line(&mut self, text: &str, runtime: &mut Runtime) -> Result<()> {
        runtime.meter.allocate(size_of::<String>() + 2 * text.len())?;
        self.uncounted_bytes += text.len() + 1;
        self.uncounted.push([text, "\n"].concat());
        Ok(())
    }

    pub fn tokens(&mut self, counter: Counter, runtime: &mut Runtime) -> Result<usize> {
        runtime.meter.charge_scan(self.uncounted_bytes)?;
        if self.grows_at_start {
            self.uncounted.reverse();
        }
        // What comes next can change only the tokens between the end that grows and the boundary nearest to it.
        let text = self.uncounted.concat();
        let mut boundaries = (1..text.len()).filter(|&at| is_boundary(&text, at));
        let (open, settled) = if self.grows_at_start {
            text.split_at(boundaries.next().unwrap_or(text.len()))
        } else {
            let (settled, open) = text.split_at(boundaries.next_back().unwrap_or(0));
            (open, settled)
        };
        self.counted += counter.of_text(settled, runtime)?;
        self.uncounted = vec![open.into()];
        self.uncounted_bytes = open.len();
        Ok(self.counted + counter.of_text(open, runtime)?)
    }
}
