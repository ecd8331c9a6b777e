//! From a tree to the backtracker's instructions.
//!
//! A counted repeat of anything longer than one character is written out. The matcher's state is then little more
//! than an instruction and a position, which is what lets it remember where it has failed.

use super::Syntax;
use super::alphabet::Alphabet;
use super::class::Class;
use super::lead::Lead;
use super::ops::{NO_ROW, Op};
use super::tree::{Anchor, Greediness, Node, Tree, UNBOUNDED};
use crate::base::error::Result;
use crate::base::meter::Meter;

/// Where a match can start.
pub(super) enum Start {
    Anywhere,
    OnlyAtZero,
    AtLine,
    AtLead(Box<Lead>),
}

pub(super) struct Program {
    pub ops: Vec<Op>,
    pub classes: Vec<Class>,
    /// How many states there are to remember at each position.
    pub rows: usize,
    pub start: Start,
    pub leads: Vec<Option<Box<Lead>>>,
    pub alphabet: Alphabet,
    pub is_javascript: bool,
}

pub(super) fn compile(
    tree: &Tree,
    classes: Vec<Class>,
    reads_groups: bool,
    syntax: Syntax,
    meter: &mut Meter,
) -> Result<Program> {
    let (alphabet, is_javascript) = match syntax {
        Syntax::Python(_) => (Alphabet::CodePoints, false),
        Syntax::JavaScript(flags) => (flags.alphabet(), true),
    };
    let (ops, leads) = (Vec::new(), Vec::new());
    let program = Program { ops, classes, rows: 0, start: Start::Anywhere, leads, alphabet, is_javascript };
    let mut compiler = Compiler { program, meter, remembers: !reads_groups, rounds: 0, is_backward: false };
    compiler.tree(tree)?;
    compiler.emit(Op::Match)?;
    let mut program = compiler.program;
    drop_useless_retreats(&mut program);
    find_leads(&mut program, meter)?;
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
    /// Whether this is the body of a JavaScript lookbehind.
    is_backward: bool,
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
            | Op::LookBack { end: target, .. }
            | Op::Atomic { end: target }
            | Op::IfGroup { otherwise: target, .. } => *target = here,
            _ => {}
        }
    }

    fn tree(&mut self, tree: &Tree) -> Result<()> {
        self.meter.charge(1)?;
        match &tree.node {
            Node::Char(c) => self.character(*c),
            Node::Class(class) if self.is_backward => self.emit(Op::ClassBefore(*class)).map(drop),
            Node::Class(class) => self.emit(Op::Class(*class)).map(drop),
            Node::Anchor(anchor) => self.emit(Op::Anchor(*anchor)).map(drop),
            Node::Backreference(group, case) => self.emit(Op::Backreference(*group, *case)).map(drop),
            &Node::Recall { group, ignores_case } => {
                self.emit(Op::Recall { group, ignores_case, is_backward: self.is_backward }).map(drop)
            }
            Node::Sequence(trees) if self.is_backward => trees.iter().rev().try_for_each(|tree| self.tree(tree)),
            Node::Sequence(trees) => trees.iter().try_for_each(|tree| self.tree(tree)),
            Node::Choice(options) => self.choice(options),
            Node::Capture(group, body) => {
                self.emit(Op::Save(group * 2 + u32::from(self.is_backward)))?;
                self.tree(body)?;
                self.emit(Op::Save(group * 2 + u32::from(!self.is_backward))).map(drop)
            }
            &Node::Repeat { ref body, min, max, greediness } => self.repeat(body.unwrapped(), min, max, greediness),
            &Node::Look { ref body, behind, wanted } => {
                self.apart(Op::Look { behind, wanted, end: 0 }, |this| this.tree(body))
            }
            &Node::LookBack { ref body, wanted } => self.apart(Op::LookBack { wanted, end: 0 }, |this| this.tree(body)),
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

    #[inline(never)]
    fn character(&mut self, c: char) -> Result<()> {
        let mut buffer = [0; 4];
        let mut bytes = c.encode_utf8(&mut buffer).bytes();
        match self.is_backward {
            true => bytes.rev().try_for_each(|byte| self.emit(Op::ByteBefore(byte)).map(drop)),
            false => bytes.try_for_each(|byte| self.emit(Op::Byte(byte)).map(drop)),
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
        let was_backward = std::mem::replace(&mut self.is_backward, matches!(op, Op::LookBack { .. }));
        body(self)?;
        self.emit(Op::Match)?;
        self.land(start);
        (self.remembers, self.is_backward) = (remembers, was_backward);
        Ok(())
    }

    fn repeat(&mut self, body: &Tree, min: u32, max: u32, greediness: Greediness) -> Result<()> {
        let is_one_code = |c: char| c.len_utf16() == 1 || self.program.alphabet == Alphabet::CodePoints;
        let class = match (&body.node, greediness) {
            _ if self.is_backward => return self.rounds(body, min, max, greediness),
            (Node::Class(class), Greediness::Greedy | Greediness::Possessive) => *class,
            (Node::Char(c), Greediness::Greedy | Greediness::Possessive) if is_one_code(*c) => {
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
            _ if this.program.is_javascript && !body.groups.is_empty() => {
                this.emit(Op::Forget { from: 2 * body.groups.start, to: 2 * body.groups.end })?;
                this.tree(body)
            }
            _ => this.tree(body),
        };
        for _ in 0..min {
            round(self)?;
        }
        let (start, mut exits) = (self.here(), Vec::new());
        if let (&Node::Class(class), UNBOUNDED, Greediness::Lazy, false) =
            (&body.node, max, greediness, self.is_backward)
        {
            self.emit(Op::Skip { class, lead: 0 })?;
        }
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

/// Works out where a match can start, and how far each lazy repeat can skip.
fn find_leads(program: &mut Program, meter: &mut Meter) -> Result<()> {
    let Program { ops, classes, leads, start, .. } = program;
    for pc in 0..ops.len() {
        // The split of the repeat follows, and its first way leads out.
        if let [Op::Skip { class, .. }, Op::Split { first: exit, .. }, ..] = ops[pc..] {
            ops[pc] = Op::Skip { class, lead: leads.len() as u32 };
            leads.push(Lead::of(ops, classes, exit as usize, meter)?);
        }
    }
    *start = match ops.iter().find(|op| !matches!(op, Op::Save(_))) {
        Some(Op::Anchor(Anchor::Start)) => Start::OnlyAtZero,
        Some(Op::Anchor(Anchor::LineStart | Anchor::AfterAnyBreak)) => Start::AtLine,
        _ => Lead::of(ops, classes, 0, meter)?.map_or(Start::Anywhere, Start::AtLead),
    };
    Ok(())
}
