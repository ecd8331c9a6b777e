//! SillyTavern's dialect. A text is parsed once into a tree, in which blocks and `if` are already paired, and what a
//! macro prints is not scanned again.

mod head;
mod output;
mod parse;
mod render;
mod survey;
mod table;
mod tags;
mod tree;
mod variables;

pub(super) use head::shorthand;
pub(super) use render::render;
pub(super) use survey::survey;
pub(super) use table::{names, variables_of_names};
pub(super) use tags::marker;
pub(crate) use tree::Tree;

use super::{Library, python};
use crate::error::Result;
use crate::meter::Meter;

/// Parses a text, and compiles the code that it holds.
pub(super) fn compile(source: &str, library: &Library, meter: &mut Meter) -> Result<Tree> {
    let mut tree = parse::parse(source, &library.hosts, 0, meter, None)?;
    let code =
        |&argument| tree.literal(argument, source).map_or(Ok(None), |code| python::prepare(code, library, meter));
    tree.codes = tree.code_sources.iter().map(code).collect::<Result<_>>()?;
    Ok(tree)
}
