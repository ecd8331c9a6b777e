//! F-strings and `%` formats. A literal spec is parsed here, unless it is malformed: that is an error only when run.

use super::Compiler;
use super::emitter::add_to;
use crate::base::error::{Result, Span};
use crate::compiler::bytecode::Instruction;
use crate::compiler::syntax::ast::{List, Node, NodeKind};
use crate::semantics::format::Spec;
use crate::semantics::format::percent::Layout;
use crate::semantics::operators::{Binary, Conversion};

/// A parsed spec is far larger than its source, so a piece of code keeps only this many specs, and as many layouts.
const MOST_PARSED: usize = 64;

impl Compiler<'_> {
    pub(super) fn f_string(&mut self, pieces: List, span: Span) -> Result<()> {
        let (ast, mut count) = (self.ast, 0);
        for piece in ast.items(pieces) {
            match piece.kind {
                NodeKind::Field { value, conversion, spec } => {
                    self.expression(&ast[value])?;
                    match (conversion, spec) {
                        (None, None) => self.out.emit(Instruction::Freeze, piece.span),
                        (Some(conversion), None) => self.out.emit(Instruction::Convert(conversion), piece.span),
                        (_, Some(spec)) if self.format_by_literal(conversion, &ast[spec], piece.span) => {}
                        (_, Some(spec)) => {
                            self.expression(&ast[spec])?;
                            self.out.emit(Instruction::Format(conversion), piece.span);
                        }
                    }
                }
                _ => self.expression(piece)?,
            }
            count += 1;
        }
        let gives_text = matches!(self.out.last(), Some(Instruction::FormatWith(_) | Instruction::Convert(_)));
        if count != 1 || !gives_text {
            self.out.emit(Instruction::Concatenate(count), span);
        }
        Ok(())
    }

    /// Formats the top value, if `spec` can be parsed now.
    #[inline(never)]
    fn format_by_literal(&mut self, conversion: Option<Conversion>, spec: &Node, span: Span) -> bool {
        /// No spec that is meant as one is longer, and this keeps a run from copying much.
        const MOST_BYTES: usize = 32;
        let NodeKind::Str(text) = spec.kind else { return false };
        let (text, after_colon) = (self.ast.literal(text), spec.span.skip(1));
        let is_as_written = (1..=MOST_BYTES).contains(&text.len()) && text == self.ast.written(after_colon);
        if !is_as_written || self.out.code.specs.len() == MOST_PARSED {
            return false;
        }
        let Ok(parsed) = Spec::parse(text) else { return false };
        if let Some(conversion) = conversion {
            self.out.emit(Instruction::Convert(conversion), span);
        }
        let at = add_to(&mut self.out.code.specs, (parsed, after_colon));
        self.out.emit(Instruction::FormatWith(at), span);
        true
    }

    /// `%`, where its left operand is this part of the tree's text.
    #[inline(never)]
    pub(super) fn percent(&mut self, text: Span, span: Span) {
        let has_room = self.out.code.layouts.len() < MOST_PARSED;
        let layout = if has_room { Layout::parse(self.ast.literal(text)) } else { None };
        match (layout, self.out.last()) {
            (Some(layout), Some(last @ Instruction::Tuple(count))) if layout.conversions == count as usize => {
                self.out.take_back(last);
                let at = add_to(&mut self.out.code.layouts, layout);
                self.out.emit(Instruction::FillLayout(at), span);
            }
            (Some(layout), _) if layout.conversions == 1 => {
                let at = add_to(&mut self.out.code.layouts, layout);
                self.out.emit(Instruction::ModuloLayout(at), span);
            }
            _ => self.binary(Binary::Modulo, span),
        }
    }
}
