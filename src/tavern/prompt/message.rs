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
    /// Whether it opens the history or a block of examples, and so is never squashed.
    pub is_opener: bool,
}

impl<'p> Message<'p> {
    #[inline]
    pub fn new(role: Role, content: Segment<'p>) -> Self {
        Self { role, name: None, content, stored: None, form: Form::Text, is_opener: false }
    }

    pub fn opener(content: Segment<'p>) -> Self {
        Self { is_opener: true, ..Self::new(Role::System, content) }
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
