//! The macros that read or write the variable that they name.

use super::Arguments;
use crate::base::error::Result;
use crate::data::Val;
use crate::data::path::Path;
use crate::runtime::Runtime;
use crate::runtime::builtins::helpers;
use crate::template::observation::Access;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operation {
    Get,
    Set,
    Add,
    Increment,
    Decrement,
}

impl Operation {
    /// What it does to its variable.
    pub fn accesses(self) -> &'static [Access] {
        match self {
            Self::Get => &[Access::Read],
            Self::Set => &[Access::Write],
            Self::Add | Self::Increment | Self::Decrement => &[Access::Optional, Access::Write],
        }
    }

    /// The path in its arguments, and the text to store or to add.
    #[inline]
    pub fn split(self, given: Arguments) -> (Arguments, Option<Arguments>) {
        match self {
            Self::Get | Self::Increment | Self::Decrement => (given.stripped(), None),
            Self::Add if given.has("::") || given.has(",") || !given.has(":") => {
                let mut items = given.items();
                (items.next().unwrap_or(given), items.next())
            }
            Self::Set | Self::Add => {
                let (path, operand) = given.pair();
                (path, Some(operand))
            }
        }
    }

    /// Gives what to print. `operand` is a text.
    pub fn run(self, runtime: &mut Runtime, path: Path, operand: Option<Val>) -> Result<Val> {
        match self {
            Self::Get => runtime.get(path),
            Self::Set => runtime.set(path, operand.unwrap_or(Val::EMPTY_TEXT)).map(|()| Val::None),
            Self::Add => {
                let amount = operand.map_or_else(|| runtime.new_text("0"), Ok)?;
                helpers::add_to(runtime, path, amount)
            }
            Self::Increment => helpers::increment(runtime, path),
            Self::Decrement => helpers::decrement(runtime, path),
        }
    }
}
