//! The backtracker's instructions.

use super::class::Case;
use super::tree::Anchor;

/// The `row` of a branch point whose failures cannot be remembered.
pub(super) const NO_ROW: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) enum Op {
    Byte(u8),
    Class(u32),
    /// These two match from right to left.
    ByteBefore(u8),
    ClassBefore(u32),
    /// Starts each round of a lazy repeat of one character, and takes the rounds after which matching could not go on.
    /// Both are indices, and there is nothing to skip if there is no such lead.
    Skip {
        class: u32,
        lead: u32,
    },
    /// A greedy repeat of one character. It keeps all that it took unless it `retreats`.
    Run {
        class: u32,
        min: u32,
        max: u32,
        row: u32,
        retreats: bool,
    },
    /// Goes on at `first`, and failing that at `second`.
    Split {
        first: u32,
        second: u32,
        row: u32,
    },
    Jump(u32),
    Save(u32),
    /// Unsets these slots. In JavaScript, each round of a repeat does that to the groups in it.
    Forget {
        from: u32,
        to: u32,
    },
    Anchor(Anchor),
    /// These two enclose an optional round of a repeat that can be empty. In Python an empty round counts, and is the
    /// last. In JavaScript it fails.
    EnterRound,
    LeaveRound {
        exit: u32,
    },
    /// The body of these three follows, and ends with `Match`.
    Look {
        behind: u32,
        wanted: bool,
        end: u32,
    },
    LookBack {
        wanted: bool,
        end: u32,
    },
    Atomic {
        end: u32,
    },
    Backreference(u32, Case),
    Recall {
        group: u32,
        ignores_case: bool,
        is_backward: bool,
    },
    IfGroup {
        group: u32,
        otherwise: u32,
    },
    Match,
}
