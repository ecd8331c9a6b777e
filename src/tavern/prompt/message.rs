//! A message on its way into a prompt.

use std::borrow::Cow;

use super::history::Form;
use super::runner::Runner;
use super::segment::{Segment, Trust};
use crate::base::error::Result;
use crate::tavern::files::Role;

pub(super) struct Message<'p> {
    pub role: Role,
    pub name: Option<Cow<'static, str>>,
    pub content: Segment<'p>,
    /// Its place in the stored history, if it is from there. It keeps the other members that it has there.
    pub stored: Option<u32>,
    pub form: Form,
    /// Whether it is never squashed, as an opener and a group's nudge are.
    pub stands_alone: bool,
    /// Whether it is the greeting, the input or a message of the history, and not one that was placed among those.
    pub is_of_chat: bool,
}

impl<'p> Message<'p> {
    #[inline]
    pub fn new(role: Role, content: Segment<'p>) -> Self {
        Self { role, name: None, content, stored: None, form: Form::Text, stands_alone: false, is_of_chat: false }
    }

    pub fn standing_alone(content: Segment<'p>) -> Self {
        Self { stands_alone: true, ..Self::new(Role::System, content) }
    }

    #[inline]
    pub fn run(&mut self, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        if self.content.trust != Trust::Data {
            self.content = runner.run(self.content.take())?;
        }
        Ok(())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.form == Form::Text && self.content.is_empty()
    }
}
