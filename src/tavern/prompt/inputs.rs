//! What a prompt is built for, and what is set up before any text runs.

use std::sync::Arc;

use super::chat::Chat;
use super::runner::Runner;
use crate::base::error::Result;
use crate::data::Variables;
use crate::runtime::options::Dialect;
use crate::tavern::files::Preset;
use crate::template::{ChatPicks, Context};

/// What a prompt is built for, beside its preset.
#[derive(Clone, Copy)]
pub(crate) struct PromptInputs<'p> {
    pub chat: &'p Chat,
    /// The request's variables, which win over the chat's.
    pub given: &'p Variables,
    pub dialect: Dialect,
    pub explains: bool,
}

impl<'p> PromptInputs<'p> {
    pub(super) fn runner<'r, 'c, 'a>(self, context: &'r mut Context<'c, 'a>) -> Runner<'r, 'c, 'a, 'p> {
        let settings = self.chat.settings();
        let mut runner = Runner::new(context, self.dialect, settings.runs_history_macros, self.explains);
        runner.scene().picks = settings.chat_hash().map(|hash| ChatPicks::new(hash, settings.reroll));
        for (field, variables, joined) in self.chat.cast().iter().flat_map(|cast| &cast.joined) {
            let is_own =
                |variable: &&&str| self.chat.text_of_file(*field).is_none() && self.given.text(variable).is_none();
            runner.scene().joined.extend(variables.iter().filter(is_own).map(|&name| (name, Arc::clone(joined))));
        }
        runner
    }

    /// Fills the names that only a whole prompt has, and gives the tokens that it may take.
    pub(super) fn set_the_scene(self, preset: &Preset, runner: &mut Runner) -> Result<usize> {
        let settings = self.chat.settings();
        let context_tokens = settings.context_tokens.unwrap_or(preset.contents.context_tokens);
        let response_tokens = settings.response_tokens.unwrap_or(preset.contents.response_tokens);
        let prompt_tokens = context_tokens.saturating_sub(response_tokens);
        if let Some(explanation) = &mut runner.explanation {
            explanation.context_tokens = Some(context_tokens);
        }
        runner.tell_number("max_context_tokens", context_tokens)?;
        runner.tell_number("max_response_tokens", response_tokens)?;
        runner.tell_number("max_prompt_tokens", prompt_tokens)?;
        runner.tell_text("last_generation_type", self.chat.turn().turn_type.name())?;
        // In SillyTavern, `{{getvar::user_name}}` knows nothing of the user's name.
        if self.dialect == Dialect::SillyTavern {
            runner.context.runtime.store.hide_supply();
        }
        Ok(prompt_tokens)
    }
}
