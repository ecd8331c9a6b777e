//! A parsed pattern. Flags have been applied, so no node depends on them.

use std::collections::BTreeMap;
use std::ops::Range;

use super::class::{Case, Class};

/// The number of each named group.
pub(crate) type Names = BTreeMap<Box<str>, usize>;

/// A repeat's `max` when it has none.
pub(super) const UNBOUNDED: u32 = u32::MAX;

pub(super) struct Parsed {
    pub tree: Tree,
    pub classes: Vec<Class>,
    pub groups: usize,
    pub names: Names,
    /// Whether a backreference or a conditional makes matching depend on what was captured.
    pub reads_groups: bool,
    /// How deep its groups go, and its length in bytes, if it may have a sieve.
    pub extent: Option<(usize, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Anchor {
    Start,
    LineStart,
    End,
    EndOrLastNewline,
    LineEnd,
    Boundary {
        ascii: bool,
        wanted: bool,
    },
    /// JavaScript's `^`, `$` and `\b`. Its lines also end at CR, U+2028 and U+2029.
    AfterAnyBreak,
    BeforeAnyBreak,
    AsciiBoundary {
        wanted: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Greediness {
    Greedy,
    Lazy,
    Possessive,
}

pub(super) enum Node {
    Char(char),
    /// An index into the pattern's classes.
    Class(u32),
    Anchor(Anchor),
    Sequence(Vec<Tree>),
    Choice(Vec<Tree>),
    Capture(u32, Box<Tree>),
    Repeat {
        body: Box<Tree>,
        min: u32,
        max: u32,
        greediness: Greediness,
    },
    /// A lookahead has nothing `behind`.
    Look {
        body: Box<Tree>,
        behind: u32,
        wanted: bool,
    },
    /// JavaScript's lookbehind, whose body is matched from right to left.
    LookBack {
        body: Box<Tree>,
        wanted: bool,
    },
    Atomic(Box<Tree>),
    Backreference(u32, Case),
    /// JavaScript's backreference, which matches empty text if its group is unset.
    Recall {
        group: u32,
        ignores_case: bool,
    },
    IfGroup(u32, Box<[Tree; 2]>),
}

pub(super) struct Tree {
    pub node: Node,
    /// The fewest and the most characters that it can match.
    pub width: (u64, u64),
    /// The numbers of the groups in it.
    pub groups: Range<u32>,
}

impl Tree {
    pub fn new(node: Node) -> Self {
        let either = |trees: &[Tree]| {
            trees.iter().fold((u64::MAX, 0), |(low, high), tree| (low.min(tree.width.0), high.max(tree.width.1)))
        };
        let width = match &node {
            Node::Char(_) | Node::Class(_) => (1, 1),
            Node::Anchor(_) | Node::Look { .. } | Node::LookBack { .. } => (0, 0),
            Node::Backreference(..) | Node::Recall { .. } => (0, u64::MAX),
            Node::Sequence(trees) => trees.iter().fold((0_u64, 0_u64), |(low, high), tree| {
                (low.saturating_add(tree.width.0), high.saturating_add(tree.width.1))
            }),
            Node::Choice(trees) => either(trees),
            Node::IfGroup(_, trees) => either(&trees[..]),
            Node::Capture(_, body) | Node::Atomic(body) => body.width,
            Node::Repeat { body, min, max, .. } => {
                let most = if *max == UNBOUNDED { u64::MAX } else { (*max).into() };
                (body.width.0.saturating_mul((*min).into()), body.width.1.saturating_mul(most))
            }
        };
        let groups_of = |trees: &[Tree]| {
            let each = trees.iter().map(|tree| tree.groups.clone()).filter(|groups| !groups.is_empty());
            each.reduce(|first, last| first.start..last.end).unwrap_or_default()
        };
        let groups = match &node {
            Node::Sequence(trees) | Node::Choice(trees) => groups_of(trees),
            Node::IfGroup(_, trees) => groups_of(&trees[..]),
            Node::Capture(group, body) => *group..body.groups.end.max(group + 1),
            Node::Repeat { body, .. } | Node::Look { body, .. } | Node::LookBack { body, .. } | Node::Atomic(body) => {
                body.groups.clone()
            }
            _ => 0..0,
        };
        Self { node, width, groups }
    }

    /// This tree without the groups around it that do nothing.
    pub fn unwrapped(&self) -> &Self {
        match &self.node {
            Node::Sequence(trees) if trees.len() == 1 => trees[0].unwrapped(),
            _ => self,
        }
    }
}
