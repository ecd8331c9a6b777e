//! From bytecode to the operations of a lean run, in which every name is bound.

use super::calls::Function;
use super::methods::Method;
use super::source::Read;
use super::{BUDGET, Judge, Lean, Op, VALUES};
use crate::compiler::bytecode::{Code, Instruction, Placed};
use crate::data::path::Step;
use crate::data::{Id, Text, Val};
use crate::runtime::store::LOOP;
use crate::semantics::operators::{Binary, Comparison, Unary};

/// A loop that the instruction at hand is in.
struct Loop<'t> {
    item: &'t str,
    first: u8,
    /// The instruction after its last.
    end: usize,
}

/// Until the end, the target of each jump is still an instruction of the bytecode.
pub(crate) struct Translator<'t> {
    code: &'t Code,
    /// What the spans of the code point into, and the row's slot for each of its sites.
    source: &'t str,
    slots: &'t [u32],
    ops: Vec<Op>,
    constants: String,
    /// No jump lands after this operation, so those from it on can be fused.
    landing: usize,
    /// Places are given out from the top of the values down to this.
    lowest_place: usize,
    written: Vec<(&'t str, u8)>,
    loops: Vec<Loop<'t>>,
    /// The methods whose arguments the instruction at hand is in, where a lean run knows them.
    methods: Vec<Option<Method>>,
}

impl<'t> Translator<'t> {
    pub fn new(code: &'t Code, source: &'t str, slots: &'t [u32]) -> Self {
        Self {
            code,
            source,
            slots,
            ops: Vec::new(),
            constants: String::new(),
            landing: 0,
            lowest_place: VALUES,
            written: Vec::new(),
            loops: Vec::new(),
            methods: Vec::new(),
        }
    }

    /// Gives nothing if no lean run of the code could end. `perform` translates a dialect's step, if it can. `check` tests
    /// the whole output.
    pub fn translate(
        mut self,
        perform: &dyn Fn(&mut Self, u32) -> Option<()>,
        check: Option<fn(&str) -> bool>,
    ) -> Option<Lean> {
        let code = self.code;
        if code.price as u64 > BUDGET.instructions || code.stack_size >= VALUES || code.text.len() > BUDGET.memory_bytes
        {
            return None;
        }
        self.constants.push_str(&code.text);
        let mut is_landing = vec![false; code.instructions.len() + 1];
        for (at, placed) in code.instructions.iter().enumerate() {
            if let Some(target) = target_of(placed.instruction, at) {
                *is_landing.get_mut(target)? = true;
            } else if let Instruction::SetVariable(site) = placed.instruction {
                // A loop can come back to a read that stands before the write.
                self.place_of_written(code.path(site).variable().name())?;
            }
        }
        self.ops.extend(check.map(|_| Op::Mark));
        let mut starts = Vec::new();
        // Every run comes to an instruction, unless something jumps or returns past it.
        let mut skipped_until = 0;
        for (at, placed) in code.instructions.iter().enumerate() {
            if is_landing[at] {
                self.landing = self.ops.len();
            }
            starts.push(self.ops.len() as u32);
            self.loops.retain(|open| at < open.end);
            if self.instruction(placed, at, perform).is_none() {
                (at < skipped_until).then_some(())?;
                self.ops.push(Op::Leave);
            }
            skipped_until = match placed.instruction {
                Instruction::Return => usize::MAX,
                other => target_of(other, at).unwrap_or(0).max(skipped_until),
            };
        }
        starts.push(self.ops.len() as u32);
        self.ops.extend(check.map(Op::Check));
        for target in self.ops.iter_mut().filter_map(Op::target_mut) {
            *target = starts[*target as usize];
        }
        // A step's container, or a dialect's operand, takes one more value than the bytecode has room for.
        let fits = code.stack_size + 1 + usize::from(check.is_some()) <= self.lowest_place;
        fits.then(|| Lean { ops: self.ops.into(), constants: self.constants.into(), local_count: code.locals.len() })
    }

    fn instruction(
        &mut self,
        placed: &Placed,
        at: usize,
        perform: &dyn Fn(&mut Self, u32) -> Option<()>,
    ) -> Option<()> {
        let code = self.code;
        // A local that starts as a builtin starts as nothing here, so reading it fails. Looking for it would not.
        let unbound_local = |slot: u32| (code.locals[slot as usize] == Val::Absent).then_some(slot as u8);
        match placed.instruction {
            Instruction::Int(n) => self.add(Op::Push(Val::Int(n.into()))),
            Instruction::Constant(constant) => match code.constants[constant as usize] {
                value @ (Val::None | Val::True | Val::False | Val::Int(_) | Val::Float(_)) => self.add(Op::Push(value)),
                _ => return None,
            },
            Instruction::Text(len, start) => self.push_constant(start as usize, len.into()),
            Instruction::Load(slot) => self.add(Op::Load(slot as u8)),
            Instruction::Store(slot) => self.add(Op::Store(slot as u8)),
            Instruction::FindLocal(slot) => self.add(Op::Peek(unbound_local(slot)?)),
            Instruction::Reset(slot) => self.ops.extend([Op::Push(Val::Absent), Op::Store(slot as u8)]),
            Instruction::GetVariable(site) | Instruction::GetName(site) | Instruction::FindName(site) => {
                self.read(site)?
            }
            Instruction::SetVariable(site) => {
                let path = Some(code.path(site)).filter(|path| path.has_variable() && !path.has_steps())?;
                self.write(path.variable().name())?
            }
            Instruction::HasVariable(site) => self.add(Op::Has(self.never_hidden(site)?)),
            Instruction::Step => self.add(Op::Step),
            Instruction::TryKey(parent, target) | Instruction::TryIndex(parent, target) => {
                self.read(parent.into())?;
                self.add(Op::TryStep { is_key: matches!(placed.instruction, Instruction::TryKey(..)), target })
            }
            Instruction::Pop => self.add(Op::Pop),
            Instruction::Duplicate => self.add(Op::Duplicate),
            Instruction::Swap => self.add(Op::Swap),

            Instruction::Unary(Unary::Not) => self.add(Op::Not),
            Instruction::Unary(Unary::Minus) => self.add(Op::Negate),
            Instruction::Binary(Binary::Power) => self.add(Op::Call(Function::Power, 2)),
            Instruction::BinaryInt(Binary::Power, n) => {
                self.ops.extend([Op::Push(Val::Int(n.into())), Op::Call(Function::Power, 2)])
            }
            Instruction::Binary(op) | Instruction::Augment(op) => self.add(Op::Binary(op)),
            Instruction::BinaryInt(op, n) => self.add(Op::BinaryWith(op, Val::Int(n.into()))),
            Instruction::Add => self.add(Op::Binary(Binary::Add)),
            Instruction::Subtract => self.add(Op::Binary(Binary::Subtract)),
            Instruction::Multiply => self.add(Op::Binary(Binary::Multiply)),
            Instruction::Divide => self.add(Op::Binary(Binary::Divide)),
            Instruction::AddInt(n) => self.add(Op::BinaryWith(Binary::Add, Val::Int(n.into()))),
            Instruction::SubtractInt(n) => self.add(Op::BinaryWith(Binary::Subtract, Val::Int(n.into()))),
            Instruction::MultiplyInt(n) => self.add(Op::BinaryWith(Binary::Multiply, Val::Int(n.into()))),
            Instruction::Compare(op) => self.add(Op::Compare(op)),
            Instruction::CompareInt(op, n) => self.add(Op::CompareWith(op, Val::Int(n.into()))),
            Instruction::Among(op, count) => self.among(op, count as usize),
            Instruction::CompareAndGoOn(op, target) => self.add(Op::CompareAndGoOn(op, target)),
            Instruction::CallBuiltin(entry, count @ 1..) => {
                self.add(Op::Call(Function::of(Id::new(entry.into()))?, count as u8))
            }
            Instruction::CallAttribute(entry, count) => {
                self.add(Op::Call(Function::Method(Method::of(Id::new(entry.into()))?), count as u8 + 1))
            }
            Instruction::LoadMethod(entry) => self.methods.push(Method::of(Id::new(entry.into()))),
            Instruction::CallMethod(count) => {
                let method = self.methods.pop()??;
                self.add(Op::Call(Function::Method(method), count as u8 + 1))
            }
            // Nothing changes in a lean run, and it joins only what needs no freezing.
            Instruction::Freeze | Instruction::Pay(_) => {}
            Instruction::FormatWith(spec) => self.add(Op::Format(Box::new(code.specs[spec as usize].0))),
            Instruction::Concatenate(count @ 1..) => self.add(Op::Concatenate(count as u8)),

            Instruction::Jump(target) => self.add(Op::Jump(target)),
            Instruction::JumpIfFalse(target) => self.add(Op::JumpIfFalse(target)),
            Instruction::JumpUnless(op, target) => {
                self.add(Op::Compare(op));
                self.add(Op::JumpIfFalse(target))
            }
            Instruction::JumpUnlessInt(op, n, target) => {
                self.add(Op::CompareWith(op, Val::Int(n.into())));
                self.add(Op::JumpIfFalse(target))
            }
            Instruction::KeepIfFalse(target) => self.add(Op::KeepIfFalse(target)),
            Instruction::KeepIfTrue(target) => self.add(Op::KeepIfTrue(target)),
            Instruction::KeepIfFound(target) => self.add(Op::KeepIfFound(target)),
            Instruction::OpenLoop(item) => {
                let first = self.new_places(3)?;
                let end = target_of(code.instructions.get(at + 1)?.instruction, at + 1)?;
                self.loops.push(Loop { item: code.path(item).variable().name(), first, end });
                self.add(Op::OpenLoop(first))
            }
            Instruction::NextRound(target) => {
                let Instruction::Pay(price) = code.instructions.get(at + 1)?.instruction else { return None };
                self.add(Op::NextRound { first: self.loops.last()?.first, price, target })
            }

            Instruction::EmitText => self.add(Op::PrintText(self.source[placed.span.range()].into())),
            Instruction::Emit => self.print(),
            Instruction::EmitVariable(site) | Instruction::EmitName(site) => self.read(site).map(|()| self.print())?,
            Instruction::EmitIfDefined(site) => match self.never_hidden(site) {
                Some(read) => self.add(Op::PrintIfDefined(read, at as u32 + 2)),
                None => self.read(site).map(|()| self.ops.extend([Op::Print, Op::Jump(at as u32 + 2)]))?,
            },
            Instruction::BeginCapture => self.add(Op::Mark),
            Instruction::Perform(_, _, step) => perform(self, step)?,
            Instruction::Return => self.add(Op::Return),
            Instruction::ReturnLocal(slot) => self.ops.extend([Op::Peek(unbound_local(slot)?), Op::Return]),
            _ => return None,
        }
        Some(())
    }

    /// Takes back the last operation, if it can only be reached from the one before, and `fits`.
    fn take_back(&mut self, fits: fn(&Op) -> bool) -> Option<Op> {
        let is_fusable = self.ops.len() > self.landing;
        self.ops.pop_if(|last| is_fusable && fits(last))
    }

    fn add(&mut self, op: Op) {
        let has_operand = matches!(op, Op::Binary(_) | Op::Compare(_));
        let constant = if has_operand { self.take_back(|last| matches!(last, Op::Push(_))) } else { None };
        self.ops.push(match (op, constant) {
            (Op::Binary(op), Some(Op::Push(right))) => Op::BinaryWith(op, right),
            (Op::Compare(op), Some(Op::Push(right))) => Op::CompareWith(op, right),
            (Op::BinaryWith(op, Val::Int(right)), _) => Op::BinaryWithInt(op, right),
            (Op::CompareWith(op, Val::Int(right)), _) if op.is_by_value() => Op::CompareWithInt(op, right),
            (op, _) => op,
        });
    }

    fn among(&mut self, op: Comparison, count: usize) {
        let start = self.ops.len().saturating_sub(count).max(self.landing);
        let constant = |op: &Op| if let Op::Push(value) = *op { Some(value) } else { None };
        let constants: Box<[Val]> = self.ops[start..].iter().filter_map(constant).collect();
        if constants.len() < count {
            return self.add(Op::Among(op, count as u8));
        }
        self.ops.truncate(start);
        self.add(Op::AmongConstants(op, constants));
    }

    fn push_constant(&mut self, start: usize, len: usize) {
        self.add(Op::Push(Val::Str(Text::constants(start + len).slice(start..start + len))));
    }

    fn new_places(&mut self, count: usize) -> Option<u8> {
        self.lowest_place = self.lowest_place.checked_sub(count)?;
        Some(self.lowest_place as u8)
    }

    fn place_of_item(&self, name: &str) -> Option<u8> {
        self.loops.iter().rfind(|open| open.item == name).map(|open| open.first)
    }

    fn known_place_of_written(&self, name: &str) -> Option<u8> {
        self.written.iter().find(|(written, _)| *written == name).map(|&(_, place)| place)
    }

    fn place_of_written(&mut self, name: &'t str) -> Option<u8> {
        self.known_place_of_written(name).or_else(|| {
            let place = self.new_places(1)?;
            self.written.push((name, place));
            Some(place)
        })
    }

    fn bound(&self, site: u32) -> Option<Box<Read>> {
        let path = Some(self.code.path(site)).filter(|path| path.has_variable())?;
        Some(Read::new(&self.code.sites[site as usize], path, self.slots[site as usize]))
    }

    /// The same, if neither a loop nor a write can hide the path's variable.
    fn never_hidden(&self, site: u32) -> Option<Box<Read>> {
        let name = self.code.path(site).variable().name();
        let is_of_loop = self.place_of_item(name).is_some() || name == LOOP && !self.loops.is_empty();
        self.bound(site).filter(|_| !is_of_loop && self.known_place_of_written(name).is_none())
    }

    /// Pushes what is at a path, which must be defined.
    pub fn read(&mut self, site: u32) -> Option<()> {
        let read = self.bound(site)?;
        let path = self.code.path(site);
        let name = path.variable().name();
        if let Some(place) = self.place_of_item(name) {
            self.add(Op::Load(place));
            self.ops.extend(read.has_steps().then(|| Op::Descend(read)));
        } else if let Some(&Loop { first, .. }) = self.loops.last().filter(|_| name == LOOP) {
            let &[Step::Key { name, hash }] = path.steps() else { return None };
            let (place, change) = match path.key(name, hash).name() {
                "index" => (first + 1, None),
                "index0" => (first + 1, Some(Op::BinaryWithInt(Binary::Subtract, 1))),
                "first" => (first + 1, Some(Op::CompareWithInt(Comparison::Equal, 1))),
                "last" => (first + 2, Some(Op::CompareWithInt(Comparison::Equal, 0))),
                _ => return None,
            };
            self.add(Op::Load(place));
            self.ops.extend(change);
        } else if let Some(place) = self.known_place_of_written(name) {
            self.add(Op::ReadOver(place, read));
        } else {
            self.add(Op::Read(read));
        }
        Some(())
    }

    /// Pushes what the host gave for a path, whatever the run has written since.
    pub fn read_as_given(&mut self, site: u32) -> Option<()> {
        self.bound(site).map(|read| self.add(Op::Read(read)))
    }

    pub fn push_text(&mut self, text: &str) -> Option<()> {
        let start = Some(self.constants.len()).filter(|start| start + text.len() <= BUDGET.memory_bytes)?;
        self.constants.push_str(text);
        self.push_constant(start, text.len());
        Some(())
    }

    /// Moves the top value to the variable of this name.
    pub fn write(&mut self, name: &'t str) -> Option<()> {
        let place = self.place_of_item(name).or_else(|| self.place_of_written(name))?;
        self.add(Op::Write(place));
        Some(())
    }

    pub fn print(&mut self) {
        let Some(Op::Read(read)) = self.take_back(|last| matches!(last, Op::Read(_))) else {
            return self.add(Op::Print);
        };
        match self.take_back(|last| matches!(last, Op::PrintText(_))) {
            Some(Op::PrintText(text)) => self.add(Op::PrintRead(text, read)),
            _ => self.add(Op::PrintRead("".into(), read)),
        }
    }

    /// Replaces the top value with what `judge` makes of it.
    pub fn judge(&mut self, judge: Box<Judge>) {
        self.add(Op::Judge(judge));
    }

    /// Takes a mark, and goes on only if all that was printed since then `passes`.
    pub fn check(&mut self, passes: fn(&str) -> bool) {
        self.add(Op::Check(passes));
    }
}

/// Where the instruction at `at` may jump to.
fn target_of(mut instruction: Instruction, at: usize) -> Option<usize> {
    match instruction {
        Instruction::EmitIfDefined(_) => Some(at + 2),
        _ => instruction.target_mut().map(|target| *target as usize),
    }
}

impl Op {
    fn target_mut(&mut self) -> Option<&mut u32> {
        match self {
            Self::Jump(target)
            | Self::JumpIfFalse(target)
            | Self::KeepIfFalse(target)
            | Self::KeepIfTrue(target)
            | Self::KeepIfFound(target)
            | Self::CompareAndGoOn(_, target)
            | Self::PrintIfDefined(_, target)
            | Self::TryStep { target, .. }
            | Self::NextRound { target, .. } => Some(target),
            _ => None,
        }
    }
}
