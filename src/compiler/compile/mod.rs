//! From the syntax tree to bytecode, in one pass. It also refuses what the grammar cannot see: names that are not on
//! the whitelist, and targets of the wrong shape.

mod calls;
pub(crate) mod embedded;
pub(crate) mod emitter;
mod expressions;
mod formats;
mod hints;
mod locals;
mod names;
mod operators;
mod paths;
#[cfg(feature = "session")]
pub(crate) mod session;
mod statements;

use std::borrow::Cow;

use self::emitter::Emitter;
use self::locals::Locals;
use crate::base::error::{Result, Span, error, fail};
use crate::base::limits::Limit;
use crate::base::meter::Meter;
use crate::compiler::bytecode::{Code, Instruction};
use crate::compiler::syntax::ast::{Ast, Node, NodeKind};
use crate::compiler::syntax::{self, normalised};
use crate::data::Val;
use crate::runtime::builtins;
use crate::runtime::vocabulary::Vocabulary;

/// The tree, the parser's stack and the code, for source in which every byte is a token.
const BYTES_PER_BYTE: usize = 64;

/// Pays for `source`, and compiles it. An error has its line and column.
#[inline]
pub(crate) fn paid(source: &str, vocabulary: &Vocabulary, meter: &mut Meter) -> Result<Box<Code>> {
    pay(source, meter)?;
    compile(source, vocabulary, meter).map_err(|error| error.located(source))
}

/// Charges for compiling `source`, whether that is then done or found in a cache.
#[inline]
pub(crate) fn pay(source: &str, meter: &mut Meter) -> Result<()> {
    if source.len() > meter.limits.source_bytes {
        let (limit, raise) = (meter.limits.source_bytes, meter.limits.how_to_raise(Limit::SourceBytes));
        fail!(Limit, "the code is longer than the limit of {limit} bytes; {raise}");
    }
    meter.charge(16 + source.len())?;
    meter.borrow(source.len().saturating_mul(BYTES_PER_BYTE))
}

/// Compiles source that has been paid for. An error carries its span.
pub(crate) fn compile(source: &str, vocabulary: &Vocabulary, meter: &mut Meter) -> Result<Box<Code>> {
    let (ast, statements) = syntax::parse(source, vocabulary.has_names, meter)?;
    let mut out = emitter_for(&ast, vocabulary);
    let mut compiler = Compiler::new(&mut out, &ast, vocabulary);
    match statements.only().map(|only| &ast[only]) {
        Some(&Node { kind: NodeKind::Expression(value), span, .. }) => {
            compiler.expression(&ast[value])?;
            compiler.out.emit_return(span);
        }
        _ => {
            compiler.statements(statements.first)?;
            let result = compiler.slot(Cow::Borrowed("result"));
            compiler.out.emit(Instruction::ReturnLocal(result), Span::new(source.len(), source.len()));
        }
    }
    Ok(out.finish())
}

#[inline(always)]
fn emitter_for(ast: &Ast, vocabulary: &Vocabulary) -> Emitter {
    Emitter::new(ast.source.into(), vocabulary, ast.len() + 2)
}

struct Compiler<'c> {
    ast: &'c Ast<'c>,
    vocabulary: &'c Vocabulary,
    out: &'c mut Emitter,
    locals: Locals<'c>,
    /// Whether the source is all ASCII, so that no name needs normalising.
    is_ascii: bool,
    /// Prefix operators and attributes around the current node. The lexer counts brackets and blocks.
    depth: usize,
    /// Whether a name that is no local reads a variable.
    has_names: bool,
    /// Whether the value that is being compiled may be meant as a function.
    allows_functions: bool,
    /// Says whether other code has assigned a name.
    is_outer_local: Option<&'c dyn Fn(&str) -> bool>,
}

impl<'c> Compiler<'c> {
    #[inline(always)]
    fn new(out: &'c mut Emitter, ast: &'c Ast<'c>, vocabulary: &'c Vocabulary) -> Self {
        Self {
            ast,
            vocabulary,
            out,
            locals: Locals::default(),
            is_ascii: ast.source.is_ascii(),
            depth: 0,
            has_names: vocabulary.has_names,
            allows_functions: false,
            is_outer_local: None,
        }
    }

    /// Pushes a part of the tree's text.
    fn text(&mut self, text: Span, span: Span) {
        if self.out.code.text.capacity() == 0 && text.len() > 0 {
            self.out.code.text = String::with_capacity(self.ast.text.len() - text.start as usize);
        }
        self.out.text(self.ast.literal(text), span);
    }

    #[inline]
    fn word(&self, span: Span) -> Cow<'c, str> {
        let word = self.ast.written(span);
        if self.is_ascii { Cow::Borrowed(word) } else { normalised(word) }
    }

    /// The name of a local or a builtin.
    #[inline]
    fn name(&self, span: Span) -> Result<Cow<'c, str>> {
        let name = self.word(span);
        if name.starts_with("__") {
            return Err(error!(NotAllowed, "names that start with __ are not allowed")
                .with_help("use another name")
                .at(span));
        }
        Ok(name)
    }

    fn slot(&mut self, name: Cow<'c, str>) -> u32 {
        if let Some(slot) = self.locals.get(&name) {
            return slot;
        }
        let initial = if self.has_names { None } else { self.global(&name) };
        let slot = self.out.local(initial.unwrap_or(Val::Absent));
        self.locals.insert(name, slot);
        slot
    }

    /// What a name means until code assigns to it.
    fn global(&self, name: &str) -> Option<Val> {
        builtins::global(name).or_else(|| builtins::optional_global(name, self.vocabulary))
    }

    /// The builtin that `name` is sure to mean here. Nothing jumps back, so an assignment further on cannot count.
    fn builtin(&self, name: &str) -> Option<Val> {
        builtins::global(name).filter(|_| self.locals.get(name).is_none())
    }
}
