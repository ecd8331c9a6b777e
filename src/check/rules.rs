//! The kinds of mistake.

use std::fmt;
use std::str::FromStr;

use crate::base::error::{Error, Quoted, Result, error};

/// A kind of mistake. It parses from, and displays as, its name, such as `unknown-macro`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rule {
    /// No macro has this name.
    UnknownMacro,
    /// A macro has too few or too many arguments.
    ArgumentCount,
    /// An argument cannot work, such as dice that are none.
    BadArgument,
    /// Nothing closes a `{{`.
    UnclosedMacro,
    /// Nothing closes a block.
    UnclosedBlock,
    /// A `{{/name}}` closes nothing.
    StrayCloser,
    /// The condition of an `if` is plain text.
    ConstantCondition,
    /// Code is not Python, or is outside the subset.
    BadPython,
    /// A literal pattern cannot be compiled.
    BadRegex,
    /// A variable is read, but never set or given.
    UnsetVariable,
    /// Something was written for another dialect, for Jinja or for EJS, and is read differently in this one.
    OtherDialect,
    /// A prompt is on and has text, but is never sent.
    NeverSent,
    /// SillyTavern drops a prompt or a lore entry over a slip in its fields, and hognose sends it as it was meant.
    DroppedBySillyTavern,
    /// Code never sets `result`, and does not seem to be run for what it changes.
    NoResult,
    /// A card or a lore entry fills a field that does nothing, here and in SillyTavern.
    IgnoredField,
}

const NAMES: [(Rule, &str); 15] = [
    (Rule::UnknownMacro, "unknown-macro"),
    (Rule::ArgumentCount, "argument-count"),
    (Rule::BadArgument, "bad-argument"),
    (Rule::UnclosedMacro, "unclosed-macro"),
    (Rule::UnclosedBlock, "unclosed-block"),
    (Rule::StrayCloser, "stray-closer"),
    (Rule::ConstantCondition, "constant-condition"),
    (Rule::BadPython, "bad-python"),
    (Rule::BadRegex, "bad-regex"),
    (Rule::UnsetVariable, "unset-variable"),
    (Rule::OtherDialect, "other-dialect"),
    (Rule::NeverSent, "never-sent"),
    (Rule::DroppedBySillyTavern, "dropped-by-sillytavern"),
    (Rule::NoResult, "no-result"),
    (Rule::IgnoredField, "ignored-field"),
];

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES[*self as usize].1)
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let unknown = || {
            error!(
                Request,
                "there is no rule {}; the rules are {}",
                Quoted(name),
                NAMES.map(|(_, name)| name).join(", ")
            )
        };
        NAMES.into_iter().find(|(_, known)| *known == name).map(|(rule, _)| rule).ok_or_else(unknown)
    }
}

/// How sure it is that a finding is a mistake. It displays in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// It may be meant, as a placeholder for the model is.
    Warning,
    /// It cannot work as written.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Error { "error" } else { "warning" })
    }
}
