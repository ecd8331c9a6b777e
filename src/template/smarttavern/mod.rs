//! The default dialect, in which what a macro prints is scanned again.
//!
//! The [`scanner`] defines what a text renders as. Its [`pieces`] are a list of shortcuts through that same scanner, each
//! of which does what feeding it that stretch of the text would.

mod arguments;
mod call;
mod keywords;
mod marks;
mod pieces;
mod render;
mod scanner;
mod survey;
mod table;
mod variables;

use arguments::Arguments;
pub(super) use pieces::Pieces;
pub(super) use render::render;
pub(super) use survey::survey;
pub(super) use table::names;
