//! Operators. A run of them is compiled in a loop, so only real nesting recurses.

use super::Compiler;
use super::emitter::Jumps;
use crate::base::error::{Result, Span};
use crate::compiler::bytecode::Instruction;
use crate::compiler::syntax::ast::{Link, List, Node, NodeKind};
use crate::semantics::operators::{Binary, Comparison, Unary};

impl<'c> Compiler<'c> {
    pub(super) fn unary(&mut self, op: Unary, operand: &Node, span: Span) -> Result<()> {
        match (op, operand.kind) {
            (Unary::Minus, NodeKind::Int(n @ ..=0x7fff_ffff)) => self.out.emit(Instruction::Int(-n as i32), span),
            (Unary::Minus, NodeKind::Float(x)) => self.out.constant((-x).into(), span),
            _ => self.nested(operand).map(|()| self.out.emit(Instruction::Unary(op), span))?,
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn binary(&mut self, op: Binary, span: Span) {
        if let Some(last @ Instruction::Int(n)) = self.out.last() {
            self.out.take_back(last);
            self.out.emit(Instruction::binary_int(op, n), span);
        } else {
            self.out.emit(Instruction::binary(op), span);
        }
    }

    /// `a ** b ** c` is evaluated from the left, and applied from the right.
    pub(super) fn power(&mut self, whole: &Node) -> Result<()> {
        let (mut node, mut count) = (whole, 0);
        while let NodeKind::Power(base, exponent) = node.kind {
            self.expression(&self.ast[base])?;
            (node, count) = (&self.ast[exponent], count + 1);
        }
        self.expression(node)?;
        (0..count).for_each(|_| self.binary(Binary::Power, whole.span));
        Ok(())
    }

    /// Takes one operand, and all that follow it through binary operators. Gives where they are, and the next operand.
    #[inline(always)]
    pub(super) fn arithmetic(&mut self, first: &'c Node) -> Result<(Span, Option<&'c Node>)> {
        let next = self.ast.next_sibling(first);
        if let Some(Node { link: Link::Binary(_), .. }) = next {
            return self.operators(first);
        }
        self.expression(first)?;
        Ok((first.span, next))
    }

    #[inline(never)]
    fn operators(&mut self, mut operand: &'c Node) -> Result<(Span, Option<&'c Node>)> {
        // An operator waits, with the start of its left operand, until one that binds no tighter comes. So those that
        // wait bind ever tighter, and there is at most one for each level.
        let (mut waiting, mut count) = ([(Binary::Or, 0); 6], 0);
        // The left operand of the last of them, if that is a literal text.
        let mut left_text = None;
        loop {
            self.expression(operand)?;
            let (mut covered, next) = (operand.span, self.ast.next_sibling(operand));
            let following = if let Some(&Node { link: Link::Binary(op), .. }) = next { Some(op) } else { None };
            let count_before = count;
            while count > 0 && following.is_none_or(|op| op.precedence() <= waiting[count - 1].0.precedence()) {
                count -= 1;
                covered.start = waiting[count].1;
                match (waiting[count].0, left_text.take()) {
                    (Binary::Modulo, Some(text)) => self.percent(text, covered),
                    (op, _) => self.binary(op, covered),
                }
            }
            let (Some(op), Some(next)) = (following, next) else { return Ok((covered, next)) };
            left_text = match operand.kind {
                NodeKind::Str(text) if count == count_before => Some(text),
                _ => None,
            };
            waiting[count] = (op, covered.start);
            (operand, count) = (next, count + 1);
        }
    }

    pub(super) fn comparisons(&mut self, operands: List) -> Result<()> {
        let (first, mut to_end) = (&self.ast[operands.first], Jumps::NONE);
        if let NodeKind::Str(path) = first.kind
            && let Some(table @ Node { kind: NodeKind::Table, .. }) = self.ast.next_sibling(first)
        {
            let path = self.path(self.ast.literal(path))?;
            self.test_path(Instruction::HasVariable(path), first.span, table);
            return Ok(());
        }
        let (mut left, mut next) = self.arithmetic(first)?;
        while let Some(operand @ &Node { link: Link::Compare(op), .. }) = next {
            if let NodeKind::Table = operand.kind {
                self.test_path(Instruction::HasPath, left, operand);
                break;
            }
            let right;
            (right, next) = self.arithmetic(operand)?;
            if next.is_some() {
                self.out.jump(&mut to_end, |target| Instruction::CompareAndGoOn(op, target), left.to(right));
            } else {
                self.compare(op, left.to(right));
            }
            left = right;
        }
        self.out.land(&mut to_end);
        Ok(())
    }

    /// `path in vars`, or `path not in vars`.
    #[inline(never)]
    fn test_path(&mut self, test: Instruction, path: Span, table: &Node) {
        self.out.emit(test, path.to(table.span));
        if table.link == Link::Compare(Comparison::NotIn) {
            self.out.emit(Instruction::Unary(Unary::Not), path.to(table.span));
        }
    }

    #[inline(never)]
    fn compare(&mut self, op: Comparison, span: Span) {
        match (op, self.out.last()) {
            (_, Some(last @ Instruction::Int(n))) => {
                self.out.take_back(last);
                self.out.emit(Instruction::CompareInt(op, n), span);
            }
            (
                Comparison::In | Comparison::NotIn,
                Some(last @ (Instruction::Tuple(count) | Instruction::List(count))),
            ) => {
                self.out.take_back(last);
                self.out.emit(Instruction::Among(op, count), span);
            }
            _ => self.out.emit(Instruction::Compare(op), span),
        }
    }

    /// A false operand of `and` skips to the next `or`, and a true operand of `or` to the end.
    pub(super) fn logic(&mut self, operands: List) -> Result<()> {
        let (mut to_or, mut to_end, mut before) = (Jumps::NONE, Jumps::NONE, Span::default());
        for operand in self.ast.items(operands) {
            match operand.link {
                Link::And => self.out.jump(&mut to_or, Instruction::KeepIfFalse, before),
                Link::Or => {
                    self.out.land(&mut to_or);
                    self.out.jump(&mut to_end, Instruction::KeepIfTrue, before);
                }
                _ => {}
            }
            self.expression(operand)?;
            before = operand.span;
        }
        self.out.land(&mut to_or);
        self.out.land(&mut to_end);
        Ok(())
    }

    /// Compiles a test, and jumps that are taken if it is false.
    pub(super) fn jump_unless(&mut self, test: &Node, jumps: &mut Jumps) -> Result<()> {
        match test.kind {
            NodeKind::Logic(operands) if self.ast.items(operands).all(|operand| operand.link != Link::Or) => {
                for operand in self.ast.items(operands) {
                    self.expression(operand)?;
                    self.jump_if_false(operand.span, jumps);
                }
            }
            _ => {
                self.expression(test)?;
                self.jump_if_false(test.span, jumps);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn jump_if_false(&mut self, span: Span, jumps: &mut Jumps) {
        match self.out.last() {
            Some(last @ Instruction::CompareInt(op, n)) if let Ok(n) = i16::try_from(n) => {
                let span = self.out.take_back(last);
                self.out.jump(jumps, |target| Instruction::JumpUnlessInt(op, n, target), span);
            }
            Some(last @ Instruction::Compare(op)) => {
                let span = self.out.take_back(last);
                self.out.jump(jumps, |target| Instruction::JumpUnless(op, target), span);
            }
            _ => self.out.jump(jumps, Instruction::JumpIfFalse, span),
        }
    }
}
