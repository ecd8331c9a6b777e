//! The tokens that lore may take.

use crate::base::error::Result;
use crate::tavern::prompt::runner::Runner;
use crate::tavern::prompt::settings::LoreSettings;
use crate::tavern::prompt::tokens::Tally;

/// What SillyTavern adds to the count of any text.
const OVERHEAD: usize = 6;

pub(super) struct Allowance {
    limit: usize,
    this_round: Tally,
    /// What earlier rounds added to the scan text.
    scanned: Tally,
    pub is_used_up: bool,
}

impl Allowance {
    pub fn new(token_budget: usize, settings: &LoreSettings) -> Self {
        let share = (token_budget.saturating_mul(settings.budget_percent).saturating_add(50) / 100).max(1);
        let limit = if settings.budget_cap > 0 { share.min(settings.budget_cap) } else { share };
        Self { limit, this_round: Tally::default(), scanned: Tally::growing_at_start(), is_used_up: false }
    }

    /// Adds an entry's content, and says whether lore is still below its limit, or that `is_exempt` from it.
    pub fn admits(&mut self, content: &str, is_exempt: bool, runner: &mut Runner) -> Result<bool> {
        let (counter, runtime) = (runner.counter, &mut *runner.context.runtime);
        self.this_round.add_line(content, runtime)?;
        let overhead = if self.scanned.is_empty() { OVERHEAD } else { 2 * OVERHEAD };
        if is_exempt
            || counter.surely_fits(overhead + self.this_round.at_most() + self.scanned.at_most(), self.limit - 1)
        {
            return Ok(true);
        }
        let tokens = overhead + self.this_round.tokens(counter, runtime)? + self.scanned.tokens(counter, runtime)?;
        self.is_used_up = tokens >= self.limit;
        Ok(!self.is_used_up)
    }

    /// Ends a round that adds these contents to the scan text.
    pub fn end_round(&mut self, contents: &[&str], runner: &mut Runner) -> Result<()> {
        self.this_round = Tally::default();
        if matches!(contents, [] | [""]) {
            return Ok(());
        }
        contents.iter().rev().try_for_each(|content| self.scanned.add_line(content, runner.context.runtime))
    }
}
