//! The prompt builder: SillyTavern's files, and the whole prompt that it would make of them.

pub(crate) mod files;
pub(crate) mod prompt;
