//! From a tree to the backtracker's instructions.
//!
//! A counted repeat of anything longer than one character is written out. The matcher's state is then little more
//! than an instruction and a position, which is what lets it remember where it has failed.

use super::class::Class;
use super::tree::{Anchor, Case, Greediness, Node, Tree, UNBOUNDED};
use crate::error::Result;
use crate::meter::Meter;

/// The `row` of a branch point whose failures cannot be remembered.
pub(super) const NO_ROW: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) enum Op {
    Byte(u8),
    Class(u32),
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
    Anchor(Anchor),
    /// These two enclose an optional round of a repeat that can be empty. As in Python, an empty round counts, and
    /// is the last.
    EnterRound,
    LeaveRound {
        exit: u32,
    },
    /// The body of these two follows, and ends with `Match`.
    Look {
        behind: u32,
        wanted: bool,
        end: u32,
    },
    Atomic {
        end: u32,
    },
    Backreference(u32, Case),
    IfGroup {
        group: u32,
        otherwise: u32,
    },
    Match,
}

/// Where a match can start.
pub(super) enum Start {
    Anywhere,
    OnlyAtZero,
    AtByte(u8),
    AtOneOf(Box<[bool; 256]>),
}

pub(super) struct Program {
    pub ops: Vec<Op>,
    pub classes: Vec<Class>,
    /// How many states there are to remember at each position.
    pub rows: usize,
    pub start: Start,
}

pub(super) fn compile(tree: &Tree, classes: Vec<Class>, reads_groups: bool, meter: &mut Meter) -> Result<Program> {
    let start = start(tree, &classes);
    let program = Program { ops: Vec::new(), classes, rows: 0, start };
    let mut compiler = Compiler { program, meter, remembers: !reads_groups, rounds: 0 };
    compiler.tree(tree)?;
    compiler.emit(Op::Match)?;
    let mut program = compiler.program;
    drop_useless_retreats(&mut program);
    program.ops.shrink_to_fit();
    Ok(program)
}

struct Compiler<'c, 'a> {
    program: Program,
    meter: &'c mut Meter<'a>,
    /// Whether the state alone decides if matching succeeds from here.
    remembers: bool,
    /// How many rounds that can be empty are open.
    rounds: usize,
}

impl Compiler<'_, '_> {
    fn here(&self) -> u32 {
        self.program.ops.len() as u32
    }

    fn emit(&mut self, op: Op) -> Result<u32> {
        self.meter.allocate_items::<Op>(1)?;
        self.program.ops.push(op);
        Ok(self.here() - 1)
    }

    /// A branch point has a state for each number of enclosing rounds that can still be empty.
    fn row(&mut self) -> u32 {
        let row = u32::try_from(self.program.rows).ok().filter(|&row| self.remembers && row < NO_ROW / 2);
        self.program.rows += if row.is_some() { self.rounds + 1 } else { 0 };
        row.unwrap_or(NO_ROW)
    }

    /// Emits a split between what follows and the place that [`Self::land`] gives it.
    fn split(&mut self, lazy: bool) -> Result<u32> {
        let (next, row) = (self.here() + 1, self.row());
        self.emit(if lazy {
            Op::Split { first: 0, second: next, row }
        } else {
            Op::Split { first: next, second: 0, row }
        })
    }

    /// Points the instruction at `from` here.
    fn land(&mut self, from: u32) {
        let here = self.here();
        match &mut self.program.ops[from as usize] {
            Op::Split { first: target @ 0, .. }
            | Op::Split { second: target, .. }
            | Op::Jump(target)
            | Op::LeaveRound { exit: target }
            | Op::Look { end: target, .. }
            | Op::Atomic { end: target }
            | Op::IfGroup { otherwise: target, .. } => *target = here,
            _ => {}
        }
    }

    fn tree(&mut self, tree: &Tree) -> Result<()> {
        self.meter.charge(1)?;
        match &tree.node {
            Node::Char(c) => {
                c.encode_utf8(&mut [0; 4]).bytes().try_for_each(|byte| self.emit(Op::Byte(byte)).map(drop))
            }
            Node::Class(class) => self.emit(Op::Class(*class)).map(drop),
            Node::Anchor(anchor) => self.emit(Op::Anchor(*anchor)).map(drop),
            Node::Backreference(group, case) => self.emit(Op::Backreference(*group, *case)).map(drop),
            Node::Sequence(trees) => trees.iter().try_for_each(|tree| self.tree(tree)),
            Node::Choice(options) => self.choice(options),
            Node::Capture(group, body) => {
                self.emit(Op::Save(group * 2))?;
                self.tree(body)?;
                self.emit(Op::Save(group * 2 + 1)).map(drop)
            }
            &Node::Repeat { ref body, min, max, greediness } => self.repeat(body.unwrapped(), min, max, greediness),
            &Node::Look { ref body, behind, wanted } => {
                self.apart(Op::Look { behind, wanted, end: 0 }, |this| this.tree(body))
            }
            Node::Atomic(body) => self.apart(Op::Atomic { end: 0 }, |this| this.tree(body)),
            Node::IfGroup(group, branches) => {
                let test = self.emit(Op::IfGroup { group: *group, otherwise: 0 })?;
                self.tree(&branches[0])?;
                let skip = self.emit(Op::Jump(0))?;
                self.land(test);
                self.tree(&branches[1])?;
                self.land(skip);
                Ok(())
            }
        }
    }

    fn choice(&mut self, options: &[Tree]) -> Result<()> {
        let Some((last, others)) = options.split_last() else { return Ok(()) };
        let mut exits = Vec::new();
        for option in others {
            let split = self.split(false)?;
            self.tree(option)?;
            exits.push(self.emit(Op::Jump(0))?);
            self.land(split);
        }
        self.tree(last)?;
        exits.into_iter().for_each(|exit| self.land(exit));
        Ok(())
    }

    /// A body that is matched by itself, once.
    fn apart(&mut self, op: Op, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (start, remembers) = (self.emit(op)?, std::mem::take(&mut self.remembers));
        body(self)?;
        self.emit(Op::Match)?;
        self.land(start);
        self.remembers = remembers;
        Ok(())
    }

    fn repeat(&mut self, body: &Tree, min: u32, max: u32, greediness: Greediness) -> Result<()> {
        let class = match (&body.node, greediness) {
            (Node::Class(class), Greediness::Greedy | Greediness::Possessive) => *class,
            (Node::Char(c), Greediness::Greedy | Greediness::Possessive) => {
                self.meter.allocate_items::<Class>(2)?;
                self.program.classes.push(Class::of_char(*c));
                self.program.classes.len() as u32 - 1
            }
            (_, Greediness::Possessive) => {
                return self.apart(Op::Atomic { end: 0 }, |this| this.rounds(body, min, max, greediness));
            }
            _ => return self.rounds(body, min, max, greediness),
        };
        let retreats = greediness == Greediness::Greedy;
        let row = if retreats { self.row() } else { NO_ROW };
        self.emit(Op::Run { class, min, max, row, retreats }).map(drop)
    }

    fn rounds(&mut self, body: &Tree, min: u32, max: u32, greediness: Greediness) -> Result<()> {
        let round = |this: &mut Self| match greediness {
            Greediness::Possessive => this.apart(Op::Atomic { end: 0 }, |this| this.tree(body)),
            _ => this.tree(body),
        };
        for _ in 0..min {
            round(self)?;
        }
        let (start, mut exits) = (self.here(), Vec::new());
        for _ in 0..if max == UNBOUNDED { 1 } else { max - min } {
            exits.push(self.split(greediness == Greediness::Lazy)?);
            if body.width.0 > 0 {
                round(self)?;
                continue;
            }
            self.emit(Op::EnterRound)?;
            self.rounds += 1;
            round(self)?;
            self.rounds -= 1;
            exits.push(self.emit(Op::LeaveRound { exit: 0 })?);
        }
        if max == UNBOUNDED {
            self.emit(Op::Jump(start))?;
        }
        exits.into_iter().for_each(|exit| self.land(exit));
        Ok(())
    }
}

/// In `\d+:`, giving back a digit cannot help the colon match.
fn drop_useless_retreats(program: &mut Program) {
    let mut following = None;
    for op in program.ops.iter_mut().rev() {
        if let (Op::Run { class, retreats, .. }, Some(byte @ ..0x80)) = (&mut *op, following) {
            *retreats &= program.classes[*class as usize].has_ascii(byte);
        }
        following = match *op {
            Op::Byte(byte) => Some(byte),
            Op::Save(_) => following,
            _ => None,
        };
    }
}

fn start(tree: &Tree, classes: &[Class]) -> Start {
    if let Node::Sequence(items) = &tree.node
        && let Some(Tree { node: Node::Anchor(Anchor::Start), .. }) = items.first()
    {
        return Start::OnlyAtZero;
    }
    if tree.width.0 == 0 {
        return Start::Anywhere;
    }
    let mut bytes = Box::new([false; 256]);
    mark_first_bytes(tree, classes, &mut bytes);
    bytes[0x80..0xc0].fill(false);
    let mut marked = (0..=u8::MAX).filter(|&byte| bytes[usize::from(byte)]);
    match (marked.next(), marked.next()) {
        (Some(only), None) => Start::AtByte(only),
        _ => Start::AtOneOf(bytes),
    }
}

fn mark_first_bytes(tree: &Tree, classes: &[Class], bytes: &mut [bool; 256]) {
    match &tree.node {
        Node::Char(c) => bytes[usize::from(c.encode_utf8(&mut [0; 4]).as_bytes()[0])] = true,
        Node::Class(class) => {
            let class = &classes[*class as usize];
            for (byte, marked) in (0..=u8::MAX).zip(bytes) {
                *marked |= if byte.is_ascii() { class.has_ascii(byte) } else { class.is_wide() };
            }
        }
        Node::Anchor(_) | Node::Look { .. } => {}
        Node::Backreference(..) => bytes.fill(true),
        Node::Sequence(trees) => {
            let reachable = trees.iter().position(|tree| tree.width.0 > 0).map_or(trees.len(), |solid| solid + 1);
            trees[..reachable].iter().for_each(|tree| mark_first_bytes(tree, classes, bytes));
        }
        Node::Choice(trees) => trees.iter().for_each(|tree| mark_first_bytes(tree, classes, bytes)),
        Node::IfGroup(_, trees) => trees.iter().for_each(|tree| mark_first_bytes(tree, classes, bytes)),
        Node::Capture(_, body) | Node::Atomic(body) | Node::Repeat { body, .. } => {
            mark_first_bytes(body, classes, bytes)
        }
    }
}
