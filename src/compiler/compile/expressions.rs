//! Expressions.

use super::Compiler;
use super::emitter::Jumps;
use crate::base::error::{Result, Span, error};
use crate::base::limits::{SOURCE_NESTING, source_too_deep};
use crate::compiler::bytecode::Instruction;
use crate::compiler::syntax::ast::{List, Node, NodeKind};
use crate::data::Val;

impl Compiler<'_> {
    /// Sorts out the commonest leaves first, which then cost no large frame.
    #[inline(always)]
    pub(super) fn expression(&mut self, node: &Node) -> Result<()> {
        match node.kind {
            NodeKind::Int(n) if let Ok(small) = n.try_into() => self.out.emit(Instruction::Int(small), node.span),
            NodeKind::Str(text) => self.text(text, node.span),
            NodeKind::Path(path) => return self.read_literal(self.ast.written(path), node.span),
            _ => return self.compound(node),
        }
        Ok(())
    }

    #[inline(never)]
    fn compound(&mut self, node: &Node) -> Result<()> {
        let (ast, span) = (self.ast, node.span);
        match node.kind {
            NodeKind::Variable(path) => self.read(&ast[path], span),
            NodeKind::Chain(operands) => self.comparisons(operands),
            NodeKind::Logic(operands) => self.logic(operands),
            NodeKind::Conditional { .. } => self.conditional(node),
            NodeKind::Unary(op, operand) => self.unary(op, &ast[operand], span),
            NodeKind::Power(..) => self.power(node),
            NodeKind::List(items) => self.each(items).map(|count| self.out.emit(Instruction::List(count), span)),
            NodeKind::Tuple(items) => self.each(items).map(|count| self.out.emit(Instruction::Tuple(count), span)),
            NodeKind::Dict(items) => self.dict(items, span),
            NodeKind::Joined(pieces) => self.f_string(pieces, span),
            NodeKind::Attribute(..) | NodeKind::Step(..) if self.has_names => self.chain(node),
            NodeKind::Attribute(owner, name) => self.attribute(node, &ast[owner], name),
            NodeKind::Call(callee, arguments) => self.call(node, &ast[callee], arguments),
            _ => self.leaf(node),
        }
    }

    #[inline(never)]
    fn leaf(&mut self, &Node { kind, span, .. }: &Node) -> Result<()> {
        match kind {
            NodeKind::Int(n) => self.out.constant(Val::Int(n), span),
            NodeKind::Name(span) if self.has_names => self.plain_name(span)?,
            NodeKind::Name(span) => {
                let name = self.name(span)?;
                if let Some(slot) = self.locals.get(&name) {
                    self.out.emit(Instruction::Load(slot), span);
                } else if let Some(builtin) = crate::runtime::builtins::global(&name) {
                    self.out.constant(builtin, span);
                } else {
                    let slot = self.slot(name);
                    self.out.emit(Instruction::Load(slot), span);
                }
            }
            NodeKind::Big(at) => self.out.big(&self.ast.bigs[at], span),
            NodeKind::Float(x) => self.out.constant(x.into(), span),
            NodeKind::Bool(truth) => self.out.constant(truth.into(), span),
            _ => self.out.constant(Val::None, span),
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

    /// Pushes each item, and counts them.
    pub(super) fn each(&mut self, items: List) -> Result<u32> {
        let mut count = 0;
        for item in self.ast.items(items) {
            self.expression(item)?;
            count += 1;
        }
        Ok(count)
    }

    fn conditional(&mut self, whole: &Node) -> Result<()> {
        let (ast, mut node, mut to_end, mut to_next) = (self.ast, whole, Jumps::NONE, Jumps::NONE);
        while let NodeKind::Conditional { test, then, otherwise } = node.kind {
            self.jump_unless(&ast[test], &mut to_next)?;
            self.expression(&ast[then])?;
            self.out.jump(&mut to_end, Instruction::Jump, ast[then].span);
            self.out.height -= 1;
            self.out.land(&mut to_next);
            node = &ast[otherwise];
        }
        self.expression(node)?;
        self.out.land(&mut to_end);
        Ok(())
    }

    /// As in Python, a run of pairs is evaluated whole before any key is hashed.
    fn dict(&mut self, items: List, span: Span) -> Result<()> {
        self.out.emit(Instruction::EmptyDict, span);
        let (mut items, mut pairs) = (self.ast.items(items).peekable(), 0);
        while let Some(item) = items.next() {
            match item.kind {
                NodeKind::Pair(key, value) => {
                    self.expression(&self.ast[key])?;
                    self.expression(&self.ast[value])?;
                    pairs += 1;
                    if !matches!(items.peek(), Some(Node { kind: NodeKind::Pair(..), .. })) {
                        self.out.emit(Instruction::Insert(std::mem::take(&mut pairs)), span);
                    }
                }
                NodeKind::Spread(operands) => {
                    if self.arithmetic(&self.ast[operands.first])?.1.is_some() {
                        return Err(comparison_after_spread(item.span));
                    }
                    self.out.emit(Instruction::Merge, item.span);
                }
                _ => {}
            }
        }
        Ok(())
    }
}

#[cold]
fn comparison_after_spread(span: Span) -> crate::base::error::Error {
    error!(Syntax, "a comparison after ** needs parentheses").at(span)
}
