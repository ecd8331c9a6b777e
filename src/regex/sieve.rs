//! Rules out hopeless searches of long texts, with `regex-automata`'s lazy DFA.
//!
//! The DFA is built from an outline of the pattern that accepts at least all that the pattern does: assertions are
//! dropped, long counts are loosened, and characters beyond ASCII are alike. So when it finds nothing, there is
//! nothing, however Python's rules differ from Rust's. It is stepped here byte by byte, because the crate's own
//! search cannot be stopped.

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::start;
use regex_syntax::hir::{self, ClassBytes, ClassBytesRange, Hir, Repetition};

use super::class::Class;
use super::tree::{Node, Parsed, Tree};
use crate::base::error::Result;
use crate::base::meter::Meter;

/// The crate's compiler recurses and cannot be stopped either, so only shallow, short patterns have an outline.
const MOST_DEPTH: usize = 8;
const MOST_BYTES: usize = 400;
const NFA_BYTES: usize = 32 << 10;
const CACHE_BYTES: usize = 256 << 10;

pub(super) struct Outline(Hir);

impl Outline {
    pub fn of(parsed: &Parsed) -> Option<Self> {
        let (depth, bytes) = parsed.extent?;
        (depth <= MOST_DEPTH && bytes <= MOST_BYTES && parsed.tree.width.0 > 0)
            .then(|| Self(outline(&parsed.tree, &parsed.classes)))
    }
}

fn bytes(ranges: impl IntoIterator<Item = (u8, u8)>) -> Hir {
    Hir::class(hir::Class::Bytes(ClassBytes::new(
        ranges.into_iter().map(|(low, high)| ClassBytesRange::new(low, high)),
    )))
}

fn repeat(body: Hir, min: u32, max: Option<u32>) -> Hir {
    Hir::repetition(Repetition { min, max, greedy: true, sub: Box::new(body) })
}

fn outline(tree: &Tree, classes: &[Class]) -> Hir {
    const LONGEST_COUNT: u32 = 8;
    let each = |trees: &[Tree]| trees.iter().map(|tree| outline(tree, classes)).collect();
    match &tree.node {
        Node::Char(c) => Hir::literal(c.encode_utf8(&mut [0; 4]).as_bytes()),
        Node::Class(class) => {
            let class = &classes[*class as usize];
            let ascii = bytes((0..0x80).filter(|&byte| class.has_ascii(byte)).map(|byte| (byte, byte)));
            if !class.is_wide() {
                return ascii;
            }
            Hir::alternation(vec![
                ascii,
                Hir::concat(vec![bytes([(0xc0, 0xff)]), repeat(bytes([(0x80, 0xbf)]), 1, None)]),
            ])
        }
        Node::Anchor(_) | Node::Look { .. } | Node::LookBack { .. } => Hir::empty(),
        Node::Backreference(..) | Node::Recall { .. } => repeat(bytes([(0, 0xff)]), 0, None),
        Node::Sequence(trees) => Hir::concat(each(trees)),
        Node::Choice(trees) => Hir::alternation(each(trees)),
        Node::IfGroup(_, trees) => Hir::alternation(each(&trees[..])),
        Node::Capture(_, body) | Node::Atomic(body) => outline(body, classes),
        Node::Repeat { body, min, max, .. } => {
            repeat(outline(body, classes), LONGEST_COUNT.min(*min), Some(*max).filter(|&max| max <= LONGEST_COUNT))
        }
    }
}

/// Each use of a pattern builds its own, so that what it is charged does not depend on earlier requests.
pub(super) struct Sieve {
    dfa: DFA,
    cache: Cache,
}

impl Sieve {
    /// A search turns to the sieve once it has failed at this many starts, with this much text still ahead.
    pub const AFTER_MISSES: usize = 256;
    pub const LEAST_TEXT: usize = 8 << 10;
    /// The memory that one takes. Paying for that also covers the time to build it.
    pub const BYTES: usize = 2 * NFA_BYTES + CACHE_BYTES;

    pub fn new(outline: &Outline) -> Option<Self> {
        let config = thompson::Config::new().utf8(false).nfa_size_limit(Some(NFA_BYTES));
        let nfa = thompson::Compiler::new().configure(config).build_from_hir(&outline.0).ok()?;
        let dfa = DFA::builder().configure(DFA::config().cache_capacity(CACHE_BYTES)).build_from_nfa(nfa).ok()?;
        Some(Self { cache: dfa.create_cache(), dfa })
    }

    pub fn may_match(&mut self, text: &[u8], meter: &mut Meter) -> Result<bool> {
        let Self { dfa, cache } = self;
        let Ok(mut state) = dfa.start_state(cache, &start::Config::new()) else { return Ok(true) };
        for stretch in text.chunks(256) {
            meter.charge(stretch.len() / 8)?;
            for &byte in stretch {
                if state.is_tagged() {
                    return Ok(!state.is_dead());
                }
                let mut next = dfa.next_state_untagged(cache, state, byte);
                if next.is_unknown() {
                    // A state that fills the cache is a sign that the backtracker will do better.
                    meter.charge(16 + dfa.get_nfa().states().len())?;
                    let Some(built) = dfa.next_state(cache, state, byte).ok().filter(|_| cache.clear_count() == 0)
                    else {
                        return Ok(true);
                    };
                    next = built;
                }
                state = next;
            }
        }
        Ok(state.is_match() || dfa.next_eoi_state(cache, state).map_or(true, |last| last.is_match()))
    }
}
