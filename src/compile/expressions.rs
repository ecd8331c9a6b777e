//! Expressions. A run of operators is compiled in a loop, so only real nesting recurses.

use std::iter::Peekable;

use super::{Compiler, Jumps};
use crate::bytecode::Instruction;
use crate::data::Val;
use crate::error::{Result, Span, error};
use crate::limits::{SOURCE_NESTING, source_too_deep};
use crate::semantics::operators::{Binary, Comparison, Unary};
use crate::syntax::ast::{Kind, Link, List, Node};

impl Compiler<'_> {
    pub(super) fn expression(&mut self, node: &Node) -> Result<()> {
        let (ast, span) = (self.ast, node.span);
        match node.kind {
            Kind::Variable(path) => self.access(&ast[path], Instruction::GetVariable, Instruction::GetPath, span),
            Kind::Chain(operands) => self.comparisons(operands),
            Kind::Logic(operands) => self.logic(operands),
            Kind::Conditional { .. } => self.conditional(node),
            Kind::Unary(op, operand) => self.unary(op, &ast[operand], span),
            Kind::Power(..) => self.power(node),
            Kind::List(items) => self.each(items).map(|count| self.emit(Instruction::List(count), span)),
            Kind::Tuple(items) => self.each(items).map(|count| self.emit(Instruction::Tuple(count), span)),
            Kind::Dict(items) => self.dict(items, span),
            Kind::Joined(pieces) => self.pieces(pieces).map(|count| self.emit(Instruction::Concatenate(count), span)),
            Kind::Attribute(owner, name) => self.attribute(node, &ast[owner], name),
            Kind::Call(callee, arguments) => self.call(node, &ast[callee], arguments),
            _ => self.leaf(node),
        }
    }

    #[inline(never)]
    fn leaf(&mut self, &Node { kind, span, .. }: &Node) -> Result<()> {
        match kind {
            Kind::Int(n) => match n.try_into() {
                Ok(small) => self.emit(Instruction::Int(small), span),
                Err(_) => self.constant(Val::Int(n), span),
            },
            Kind::Str(text) => self.text(text, span),
            Kind::Name(span) => {
                let name = self.name(span)?;
                match self.local(&name).ok_or_else(|| self.builtin(&name)) {
                    Ok(slot) => self.emit(Instruction::Load(slot), span),
                    Err(Some(builtin)) => self.constant(builtin, span),
                    Err(None) => {
                        let slot = self.slot(name);
                        self.emit(Instruction::Load(slot), span);
                    }
                }
            }
            Kind::Big(at) => {
                self.code.bigs.push(self.ast.bigs[at].clone());
                self.emit(Instruction::Big(self.code.bigs.len() as u32 - 1), span);
            }
            Kind::Float(x) => self.constant(x.into(), span),
            Kind::Bool(truth) => self.constant(truth.into(), span),
            _ => self.constant(Val::None, span),
        }
        Ok(())
    }

    /// Compiles an operand that is nested without a bracket.
    pub(super) fn nested(&mut self, operand: &Node) -> Result<()> {
        if self.depth == SOURCE_NESTING {
            return Err(source_too_deep().at(operand.span));
        }
        self.depth += 1;
        self.expression(operand)?;
        self.depth -= 1;
        Ok(())
    }

    fn each(&mut self, items: List) -> Result<u32> {
        self.ast.items(items).try_fold(0, |count, item| self.expression(item).map(|()| count + 1))
    }

    /// Reads or writes a variable, by one instruction if its path is a literal and by the other if not.
    pub(super) fn access(
        &mut self,
        path: &Node,
        literal: fn(u32) -> Instruction,
        computed: Instruction,
        span: Span,
    ) -> Result<()> {
        let instruction = match path.kind {
            Kind::Str(text) => literal(self.path(text)?),
            _ => self.expression(path).map(|()| computed)?,
        };
        self.emit(instruction, span);
        Ok(())
    }

    fn unary(&mut self, op: Unary, operand: &Node, span: Span) -> Result<()> {
        match (op, operand.kind) {
            (Unary::Minus, Kind::Int(n @ ..=0x7fff_ffff)) => self.emit(Instruction::Int(-n as i32), span),
            (Unary::Minus, Kind::Float(x)) => self.constant((-x).into(), span),
            _ => self.nested(operand).map(|()| self.emit(Instruction::Unary(op), span))?,
        }
        Ok(())
    }

    fn binary(&mut self, op: Binary, span: Span) {
        let instruction = self.take_int().map_or(Instruction::Binary(op), |n| Instruction::BinaryInt(op, n));
        self.emit(instruction, span);
    }

    /// `a ** b ** c` is evaluated from the left, and applied from the right.
    fn power(&mut self, whole: &Node) -> Result<()> {
        let (mut node, mut count) = (whole, 0);
        while let Kind::Power(base, exponent) = node.kind {
            self.expression(&self.ast[base])?;
            (node, count) = (&self.ast[exponent], count + 1);
        }
        self.expression(node)?;
        (0..count).for_each(|_| self.binary(Binary::Power, whole.span));
        Ok(())
    }

    /// Takes one operand, and all that follow it through binary operators. Gives where they are.
    fn arithmetic<'n>(&mut self, operands: &mut Peekable<impl Iterator<Item = &'n Node>>) -> Result<Span> {
        // An operator waits, with the start of its left operand, until one that binds no tighter comes. So those that
        // wait bind ever tighter, and there is at most one for each level.
        let (mut waiting, mut count) = ([(Binary::Or, 0); 6], 0);
        let mut covered = Span::default();
        while let Some(operand) = operands.next() {
            self.expression(operand)?;
            covered = operand.span;
            let following =
                operands.peek().and_then(|next| if let Link::Binary(op) = next.link { Some(op) } else { None });
            while count > 0 && following.is_none_or(|op| op.precedence() <= waiting[count - 1].0.precedence()) {
                count -= 1;
                covered.start = waiting[count].1;
                self.binary(waiting[count].0, covered);
            }
            let Some(op) = following else { break };
            waiting[count] = (op, covered.start);
            count += 1;
        }
        Ok(covered)
    }

    fn comparisons(&mut self, operands: List) -> Result<()> {
        let (mut operands, mut to_end) = (self.ast.items(operands).peekable(), Jumps::NONE);
        let mut left = self.arithmetic(&mut operands)?;
        while let Some(&&Node { link: Link::Compare(op), kind, span, .. }) = operands.peek() {
            if let Kind::Table = kind {
                self.emit(Instruction::HasPath, left.to(span));
                if op == Comparison::NotIn {
                    self.emit(Instruction::Unary(Unary::Not), left.to(span));
                }
                break;
            }
            let right = self.arithmetic(&mut operands)?;
            if operands.peek().is_some() {
                self.jump(&mut to_end, |target| Instruction::CompareAndGoOn(op, target), left.to(right));
            } else {
                let instruction = self.take_int().map_or(Instruction::Compare(op), |n| Instruction::CompareInt(op, n));
                self.emit(instruction, left.to(right));
            }
            left = right;
        }
        self.land(&mut to_end);
        Ok(())
    }

    /// A false operand of `and` skips to the next `or`, and a true operand of `or` to the end.
    fn logic(&mut self, operands: List) -> Result<()> {
        let (mut to_or, mut to_end, mut before) = (Jumps::NONE, Jumps::NONE, Span::default());
        for operand in self.ast.items(operands) {
            match operand.link {
                Link::And => self.jump(&mut to_or, Instruction::KeepIfFalse, before),
                Link::Or => {
                    self.land(&mut to_or);
                    self.jump(&mut to_end, Instruction::KeepIfTrue, before);
                }
                _ => {}
            }
            self.expression(operand)?;
            before = operand.span;
        }
        self.land(&mut to_or);
        self.land(&mut to_end);
        Ok(())
    }

    fn conditional(&mut self, whole: &Node) -> Result<()> {
        let (ast, mut node, mut to_end, mut to_next) = (self.ast, whole, Jumps::NONE, Jumps::NONE);
        while let Kind::Conditional { test, then, otherwise } = node.kind {
            self.jump_unless(&ast[test], &mut to_next)?;
            self.expression(&ast[then])?;
            self.jump(&mut to_end, Instruction::Jump, ast[then].span);
            self.height -= 1;
            self.land(&mut to_next);
            node = &ast[otherwise];
        }
        self.expression(node)?;
        self.land(&mut to_end);
        Ok(())
    }

    /// As in Python, a run of pairs is evaluated whole before any key is hashed.
    fn dict(&mut self, items: List, span: Span) -> Result<()> {
        self.emit(Instruction::EmptyDict, span);
        let (mut items, mut pairs) = (self.ast.items(items).peekable(), 0);
        while let Some(item) = items.next() {
            match item.kind {
                Kind::Pair(key, value) => {
                    self.expression(&self.ast[key])?;
                    self.expression(&self.ast[value])?;
                    pairs += 1;
                    if !matches!(items.peek(), Some(Node { kind: Kind::Pair(..), .. })) {
                        self.emit(Instruction::Insert(std::mem::take(&mut pairs)), span);
                    }
                }
                Kind::Spread(operands) => {
                    let mut operands = self.ast.items(operands).peekable();
                    self.arithmetic(&mut operands)?;
                    if operands.peek().is_some() {
                        return Err(comparison_after_spread(item.span));
                    }
                    self.emit(Instruction::Merge, item.span);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Pushes the pieces of an f-string, and counts them.
    fn pieces(&mut self, pieces: List) -> Result<u32> {
        let (ast, mut count) = (self.ast, 0);
        for piece in ast.items(pieces) {
            match piece.kind {
                Kind::Field { value, conversion, spec } => {
                    self.expression(&ast[value])?;
                    match spec {
                        Some(spec) => self.expression(&ast[spec])?,
                        None if conversion.is_some() => self.text(Span::default(), piece.span),
                        None => {}
                    }
                    let is_plain = conversion.is_none() && spec.is_none();
                    self.emit(if is_plain { Instruction::Freeze } else { Instruction::Format(conversion) }, piece.span);
                }
                _ => self.expression(piece)?,
            }
            count += 1;
        }
        Ok(count)
    }
}

#[cold]
fn comparison_after_spread(span: Span) -> crate::error::Error {
    error!(Syntax, "a comparison after ** needs parentheses").at(span)
}
