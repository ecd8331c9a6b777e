//! From a tree to bytecode. Text is printed by the VM itself, `if` is jumps, and each macro ends in one of the dialect's steps.

use std::sync::Arc;

use super::output::{TRIM, without_first_breaks};
use super::parse::parse;
use super::steps::{Bytecode, Ending, Python, Step, StepKind, Taker, Test};
use super::table::{Action, Row};
use super::tree::{Condition, Name, Node, NodeKind, Operand, Tree, Variable};
use super::variables::Operation;
use crate::base::error::{Result, Span};
use crate::base::meter::Meter;
use crate::compiler::bytecode::{Gives, Instruction, Placed};
use crate::compiler::compile::emitter::{Emitter, Jumps, add_to};
use crate::data::path::{Paths, Site};
use crate::runtime::store::Scope;
use crate::template::MACRO_PRICE;
use crate::template::host::HostNames;
use crate::template::marked::Stretches;
use crate::template::python::Snippet;
use crate::template::scene::Mode;

/// What a text is compiled for. Only the usual variant is the same wherever the text stands, and so can be cached.
#[derive(Clone, Copy)]
pub(crate) struct Variant<'v> {
    mode: Mode,
    /// The stretches of the source that are data which may run macros.
    data: &'v Stretches,
}

impl<'v> Variant<'v> {
    pub fn usual() -> Self {
        Self { mode: Mode::Plain, data: Stretches::none() }
    }

    pub fn new(mode: Mode, data: &'v Stretches) -> Self {
        Self { mode, data }
    }

    fn is_pattern(self) -> bool {
        matches!(self.mode, Mode::RawPattern | Mode::EscapedPattern)
    }

    #[inline]
    pub fn is_usual(self) -> bool {
        self.data.is_empty() && !self.is_pattern()
    }
}

struct Compiler<'c, 'm> {
    source: &'c str,
    tree: &'c Tree,
    variant: Variant<'c>,
    meter: &'c mut Meter<'m>,
    out: Emitter,
    steps: Vec<Step>,
    /// How many arguments are around the node that is being compiled. The parser's limit keeps it small.
    depth: u8,
}

/// `depth` is how deep the macro that printed this text is. The code stays paid for.
pub(in crate::template) fn compile(
    source: &str,
    variant: Variant,
    host: HostNames,
    depth: usize,
    meter: &mut Meter,
) -> Result<Bytecode> {
    let before = meter.memory_used();
    let tree = parse(source, host.macros, depth, meter, None)?;
    let nodes = || tree.root.iter().chain(&tree.nodes);
    let macro_count = nodes().filter(|node| !matches!(node.kind, NodeKind::Text)).count();
    let site_count = nodes().filter(|node| has_site(node)).count();
    let instruction_count = tree.root.len() + tree.nodes.len() + 2 * tree.arguments.len();
    meter.allocate_items::<Placed>(instruction_count)?;
    meter.allocate_items::<Site>(site_count)?;
    meter.hold(macro_count * size_of::<Step>())?;
    let mut out = Emitter::new(Arc::default(), host.vocabulary, instruction_count);
    out.code.sites.reserve_exact(site_count);
    out.code.paths.reserve(16 * site_count);
    let steps = Vec::with_capacity(macro_count);
    let mut compiler = Compiler { source, tree: &tree, variant, meter, out, steps, depth: 0 };
    compiler.root()?;

    let Compiler { mut out, steps, .. } = compiler;
    out.code.price += MACRO_PRICE * macro_count;
    let code = out.finish();
    let Tree { snippets, height, stored_bytes, fingerprint, .. } = tree;
    meter.release(meter.memory_used() - before);
    meter.hold(code.bytes() + steps.capacity() * size_of::<Step>() + snippets.len() * size_of::<Snippet>())?;
    Ok(Bytecode { code, steps, snippets, height, stored_bytes, fingerprint })
}

fn has_site(node: &Node) -> bool {
    let is_read = |operation| matches!(operation, Operation::Get | Operation::Has | Operation::Compare(_));
    match node.kind {
        NodeKind::Name(..) | NodeKind::PlainName(_) => true,
        NodeKind::Variable(_, operation, _, Variable::Named(_)) => is_read(operation),
        _ => false,
    }
}

impl Compiler<'_, '_> {
    /// Emits a step of the macro at `span`, which takes `count` values.
    fn step(&mut self, kind: StepKind, count: u8, gives: Gives, span: Span) -> Result<()> {
        self.meter.allocate(size_of::<Step>() + 2 * size_of::<Placed>())?;
        let step = add_to(&mut self.steps, Step { span, depth: self.depth, kind });
        self.out.emit(Instruction::Perform(count, gives, step), span);
        Ok(())
    }

    /// The same, for one that gives nothing.
    fn finish(&mut self, kind: StepKind, count: u8, span: Span) -> Result<()> {
        self.step(kind, count, Gives::Nothing, span)
    }

    fn mark(&mut self, span: Span) {
        self.out.emit(Instruction::BeginCapture, span);
    }

    fn text(&mut self, span: Span) {
        if span.len() > 0 {
            self.out.emit(Instruction::EmitText, span);
        }
    }

    fn site(&mut self, name: &str) -> Result<u32> {
        self.meter.allocate(2 * name.len())?;
        Ok(self.out.name(name))
    }

    fn site_of(&mut self, name: Name) -> Result<u32> {
        self.site(&self.source[name.span.range()])
    }

    fn root(&mut self) -> Result<()> {
        let tree = self.tree;
        if self.variant.is_pattern() {
            return tree.root.iter().try_for_each(|node| self.part_of_pattern(node));
        } else if !self.variant.is_usual() {
            return self.nodes(&tree.root);
        }
        let mut nodes = tree.root.iter().peekable();
        while let Some(node) = nodes.next() {
            match node.kind {
                NodeKind::Trim => self.trim(node.span, nodes.next_if(|next| matches!(next.kind, NodeKind::Text)))?,
                _ => self.node(node)?,
            }
        }
        Ok(())
    }

    /// A `{{trim}}` that is applied at once skips the line breaks after it, which saves moving the text that follows.
    fn trim(&mut self, span: Span, following: Option<&Node>) -> Result<()> {
        let following = following.map_or(Span::default(), |text| text.span);
        let breaks = following.len() - without_first_breaks(&self.source[following.range()], self.meter)?.len();
        if breaks == 0 {
            self.finish(StepKind::Trim, 0, span)?;
        } else {
            let mut past_breaks = Jumps::NONE;
            self.step(StepKind::Trim, 0, Gives::Value, span)?;
            self.out.jump(&mut past_breaks, Instruction::JumpIfFalse, span);
            self.text(following.first(breaks));
            self.out.land(&mut past_breaks);
        }
        self.text(following.skip(breaks));
        Ok(())
    }

    fn part_of_pattern(&mut self, node: &Node) -> Result<()> {
        let ending = match node.kind {
            NodeKind::Text | NodeKind::Trim => return self.node(node),
            _ if self.variant.mode == Mode::EscapedPattern => StepKind::EscapeAsPattern,
            // A script that asks for one of the request's variables raw is asking for a pattern.
            NodeKind::Variable(scope, Operation::Get, _, Variable::Named(name)) => {
                StepKind::UnmarkUnlessWritten(scope, name)
            }
            _ => return self.node(node),
        };
        self.mark(node.span);
        self.node(node)?;
        self.finish(ending, 1, node.span)
    }

    fn nodes(&mut self, nodes: &[Node]) -> Result<()> {
        for node in nodes {
            if !self.variant.data.overlap(node.span.range()) {
                self.node(node)?;
            } else if let NodeKind::Text = node.kind {
                self.finish(StepKind::TextWithData, 0, node.span)?;
            } else {
                let is_chat = self.variant.data.overlap(node.span.first(2).range());
                self.mark(node.span);
                self.step(StepKind::BeginData { is_chat }, 0, Gives::Value, node.span)?;
                self.node(node)?;
                self.finish(StepKind::EndData, 2, node.span)?;
            }
        }
        Ok(())
    }

    fn node(&mut self, node: &Node) -> Result<()> {
        let span = node.span;
        match node.kind {
            NodeKind::Variable(scope, operation, operand, variable) => {
                self.variable((scope, operation), variable, operand, span)
            }
            NodeKind::If(condition, first) => self.branches(condition, first, span),
            NodeKind::Macro(list, row) => self.built_in(row, list, span),
            NodeKind::Host(number, list) => self.host(number, list, span),
            _ => self.leaf(node),
        }
    }

    /// A node that has no others inside.
    #[inline(never)]
    fn leaf(&mut self, node: &Node) -> Result<()> {
        let kind = match node.kind {
            // It prints itself, so that it can pass through a variable.
            NodeKind::Trim => StepKind::Print(TRIM),
            NodeKind::Name(expansion, name) => StepKind::Name { site: self.site(name)?, expansion },
            NodeKind::PlainName(path) => {
                self.meter.allocate(path.len().saturating_mul(2 * Paths::BYTES_PER_BYTE))?;
                StepKind::PlainName { site: self.out.path(&self.source[path.range()])? }
            }
            NodeKind::SetTyped(text, name) => StepKind::SetTyped(name, text),
            NodeKind::Hole(number) => StepKind::Hole(number),
            NodeKind::TypedCode(number) => StepKind::Python(Python::Typed(number)),
            NodeKind::IndentedCode(code) => StepKind::Python(Python::Indented(self.tree.arguments[code as usize].span)),
            NodeKind::CodeWithMacros => StepKind::Python(Python::WithMacros),
            _ => {
                self.text(node.span);
                return Ok(());
            }
        };
        self.finish(kind, 0, node.span)
    }

    /// Prints an argument. It may leave its mark.
    fn argument(&mut self, number: u32, mut ending: Ending, gives: Gives) -> Result<()> {
        let argument = self.tree.arguments[number as usize];
        let nodes = self.tree.nodes_of(number);
        ending.is_tidied = argument.is_tidied;
        if nodes.iter().all(|node| matches!(node.kind, NodeKind::Text)) {
            ending.taker = Taker::Output;
        }
        let has_ending = ending != Ending::default();
        if has_ending || gives == Gives::Value {
            self.mark(argument.span);
        }
        self.depth += 1;
        self.nodes(nodes)?;
        self.depth -= 1;
        if has_ending { self.step(StepKind::EndArgument(ending), 1, gives, argument.span) } else { Ok(()) }
    }

    /// Prints an argument that a macro takes in.
    fn operand(&mut self, number: u32, gives: Gives) -> Result<()> {
        self.argument(number, Ending { taker: Taker::Macro, ..Ending::default() }, gives)
    }

    fn right_side(&mut self, operand: Operand, taker: Taker, gives: Gives) -> Result<()> {
        match operand {
            Operand::Typed(span) => {
                if gives == Gives::Value {
                    self.mark(span);
                }
                self.text(span);
                Ok(())
            }
            Operand::Printed(argument) => self.argument(argument, Ending { taker, ..Ending::default() }, gives),
            Operand::Stripped(argument) => {
                self.argument(argument, Ending { taker, is_stripped: true, is_tidied: false }, gives)
            }
        }
    }

    #[inline(never)]
    fn variable(
        &mut self,
        (scope, operation): (Scope, Operation),
        variable: Variable,
        operand: Operand,
        span: Span,
    ) -> Result<()> {
        let name = match (variable, operation, operand) {
            (Variable::Named(name), Operation::Get, _) => {
                let site = self.site_of(name)?;
                return self.finish(StepKind::Get { site, scope }, 0, span);
            }
            (Variable::Named(name), Operation::Default { stores, .. }, _) => {
                let mut to_end = Jumps::NONE;
                self.step(StepKind::PrintOrDefault(scope, operation, name), 0, Gives::Value, span)?;
                self.out.jump(&mut to_end, Instruction::JumpIfFalse, span);
                self.right_side(operand, Taker::Macro, if stores { Gives::Value } else { Gives::Nothing })?;
                if stores {
                    self.finish(StepKind::StoreDefault(scope, name), 1, span)?;
                }
                self.out.land(&mut to_end);
                return Ok(());
            }
            // A comparison reads its variable before its right side runs.
            (Variable::Named(name), Operation::Compare(comparison), Operand::Stripped(_)) => {
                self.mark(span);
                self.step(StepKind::Hold(scope, name), 0, Gives::Value, span)?;
                self.right_side(operand, Taker::Macro, Gives::Nothing)?;
                return self.finish(StepKind::CompareHeld(comparison), 2, span);
            }
            (Variable::Named(name), ..) => Some(name),
            (Variable::Computed(name), ..) => self.operand(name, Gives::Value).map(|()| None)?,
        };
        let typed = if let Operand::Typed(text) = operand { Some(text) } else { None };
        if typed.is_none() {
            let is_stored = matches!(operation, Operation::Set | Operation::Add);
            self.right_side(operand, if is_stored { Taker::Variable } else { Taker::Macro }, Gives::Value)?;
        }
        let marks = u8::from(name.is_none()) + u8::from(typed.is_none());
        self.finish(StepKind::Operate { scope, operation, name, typed }, marks, span)
    }

    /// `first` is the first of three arguments: the condition, and the two branches.
    #[inline(never)]
    fn branches(&mut self, condition: Condition, first: u32, span: Span) -> Result<()> {
        let mut to_otherwise = Jumps::NONE;
        let mut to_end = Jumps::NONE;
        self.condition(condition, first, span)?;
        self.out.jump(&mut to_otherwise, Instruction::JumpIfFalse, span);
        self.branch(first + 1)?;
        if !self.tree.nodes_of(first + 2).is_empty() {
            self.out.jump(&mut to_end, Instruction::Jump, span);
        }
        self.out.land(&mut to_otherwise);
        self.branch(first + 2)?;
        self.out.land(&mut to_end);
        Ok(())
    }

    #[inline(never)]
    fn condition(&mut self, condition: Condition, argument: u32, block: Span) -> Result<()> {
        if let [node @ Node { kind: NodeKind::Variable(scope, operation, operand, variable), span }] =
            *self.tree.nodes_of(argument)
            && let (Operand::Typed(operand), Variable::Named(name)) = (operand, variable)
            && has_site(&node)
            && !self.variant.data.overlap(span.range())
        {
            let test = Test { site: self.site_of(name)?, scope, operation, operand, condition, block };
            return self.step(StepKind::TestVariable(test), 0, Gives::Value, span);
        }
        self.argument(argument, Ending::default(), Gives::Value)?;
        self.step(StepKind::TestText(condition), 1, Gives::Value, block)
    }

    fn branch(&mut self, number: u32) -> Result<()> {
        if let Some(text) = self.tree.literal(number) {
            self.text(text);
            return Ok(());
        }
        let argument = self.tree.arguments[number as usize];
        self.mark(argument.span);
        self.depth += 1;
        self.nodes(self.tree.nodes_of(number))?;
        self.depth -= 1;
        self.finish(StepKind::EndBranch { is_tidied: argument.is_tidied }, 1, argument.span)
    }

    #[inline(never)]
    fn built_in(&mut self, row: &'static Row, list: Span, span: Span) -> Result<()> {
        match (row.action, list.len()) {
            (Action::Body, _) => self.argument(list.start, Ending::default(), Gives::Nothing),
            // All the arguments run, and only what the chosen one printed stays.
            (Action::Choose { is_stable }, count @ 2..) => {
                self.step(StepKind::Draw { is_stable, count: count as u32 }, 0, Gives::Value, span)?;
                for argument in list.start..list.end {
                    self.argument(argument, Ending::default(), Gives::Value)?;
                    self.step(StepKind::KeepIfDrawn(argument - list.start), 2, Gives::Value, span)?;
                }
                self.out.emit(Instruction::Pop, span);
                Ok(())
            }
            // No other row takes more than two.
            (_, count) => {
                for argument in list.start..list.end {
                    self.operand(argument, Gives::Value)?;
                }
                let first = if count == 0 { span } else { self.tree.arguments[list.start as usize].span };
                self.finish(StepKind::BuiltIn(row, first), count as u8, span)
            }
        }
    }

    /// A body joins the parameters after `::`.
    #[inline(never)]
    fn host(&mut self, number: u32, list: Span, span: Span) -> Result<()> {
        self.mark(span);
        for argument in list.start..list.end {
            if argument > list.start {
                self.finish(StepKind::Print("::"), 0, span)?;
            }
            self.operand(argument, Gives::Nothing)?;
        }
        self.finish(StepKind::Host(number), 1, span)
    }
}
