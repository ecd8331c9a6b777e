//! From tags to a tree: blocks are paired, and whatever is not a working macro becomes text.

use smallvec::SmallVec;

use super::head::{self, Call, Head, Reader, Target};
use super::output;
use super::table::{Action, Row};
use super::tags;
use super::tree::{Argument, Condition, Name, Node, NodeKind, Operand, Tree, Variable};
use super::variables::Operation;
use crate::base::error::{Result, Span};
use crate::base::limits::{SOURCE_NESTING, source_too_deep};
use crate::base::meter::Meter;
use crate::runtime::store::Scope;
use crate::template::HostMacros;
use crate::template::python::Snippet;

/// One of the outermost tags of a stretch of text.
pub(super) struct Item {
    pub(super) span: Span,
    pub(super) head: Head,
    /// How many items further on its closer is, if it opens a block.
    closer: Option<u32>,
}

/// Is told of each tag that is left as typed.
pub(super) type Watcher<'w> = &'w mut dyn FnMut(&Item);

/// `depth` is how deep the macro that printed this text is.
pub(super) fn parse(
    source: &str,
    hosts: &HostMacros,
    depth: usize,
    meter: &mut Meter,
    watcher: Option<Watcher>,
) -> Result<Tree> {
    let tags = tags::find(source, meter)?;
    let reader = Reader { source, tags: &tags, hosts };
    let mut tree = Tree::default();
    // Small enough for the allocator's fast path.
    tree.root.reserve((2 * tags.len() + 1).min(1000 / size_of::<Node>()));
    let mut parser = Parser { reader, meter, first_depth: depth, depth, watcher, tree };
    parser.stretch(Span::new(0, source.len()))?;
    Ok(parser.tree)
}

/// Nodes are pushed to the tree's `root`. Those of an argument move from there when it ends.
struct Parser<'p, 'm, 'w> {
    reader: Reader<'p>,
    meter: &'p mut Meter<'m>,
    first_depth: usize,
    depth: usize,
    watcher: Option<Watcher<'w>>,
    tree: Tree,
}

impl Parser<'_, '_, '_> {
    fn stretch(&mut self, span: Span) -> Result<()> {
        if tags::within(self.reader.tags, span).next().is_none() {
            return self.text(span);
        }
        self.with_items(span, |parser, items| parser.sequence(items, span))
    }

    #[inline(always)]
    fn with_items<T>(&mut self, span: Span, work: impl FnOnce(&mut Self, &[Item]) -> Result<T>) -> Result<T> {
        let before = self.meter.memory_used();
        let items = self.items(span)?;
        let bytes = self.meter.memory_used() - before;
        work(self, &items).inspect(|_| self.meter.release(bytes))
    }

    #[inline(never)]
    fn items(&mut self, span: Span) -> Result<Vec<Item>> {
        const ITEM_BYTES: usize = size_of::<Item>() + 64;
        let (mut items, mut has_closer) = (Vec::with_capacity(self.reader.tags.len().min(12)), false);
        for span in tags::within(self.reader.tags, span) {
            self.meter.allocate(ITEM_BYTES)?;
            let head = self.reader.head(span, self.meter)?;
            has_closer |= matches!(head, Head::Closer(_));
            items.push(Item { span, head, closer: None });
        }
        if has_closer {
            self.pair_blocks(&mut items)?;
        }
        Ok(items)
    }

    /// A closer goes with the nearest opener of its name, and the openers between the two stay unclosed. Failing that,
    /// it spoils the first macro of its name that has no room for a body.
    fn pair_blocks(&mut self, items: &mut [Item]) -> Result<()> {
        /// The places of one macro that nothing has closed or enclosed yet.
        struct Open {
            target: Target,
            openers: SmallVec<[usize; 2]>,
            first_full: Option<usize>,
        }
        let mut open = SmallVec::<[Open; 4]>::new();
        for at in 0..items.len() {
            self.meter.charge(4 + open.len())?;
            match &items[at].head {
                Head::Call(call) => {
                    let known = open.iter().position(|known| known.target == call.target).unwrap_or(open.len());
                    if known == open.len() {
                        open.push(Open { target: call.target, openers: SmallVec::new(), first_full: None });
                    }
                    let is_marker = call.name == items[at].span;
                    if call.takes(1) {
                        open[known].openers.push(at);
                    } else if !is_marker && !call.is(|action| matches!(action, Action::Comment | Action::Else)) {
                        open[known].first_full.get_or_insert(at);
                    }
                }
                &Head::Closer(name) => {
                    self.meter.charge(name.len())?;
                    let target = self.reader.target(self.reader.text(name));
                    let Some(known) = open.iter_mut().find(|known| Some(known.target) == target) else { continue };
                    if let Some(opener) = known.openers.pop() {
                        items[opener].closer = Some((at - opener) as u32);
                        for Open { openers, first_full, .. } in &mut open {
                            openers.truncate(openers.partition_point(|&other| other < opener));
                            first_full.take_if(|full| *full > opener);
                        }
                    } else if let Some(Head::Call(call)) = known.first_full.take().map(|full| &mut items[full].head) {
                        call.has_spare_body = true;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Adds `items`, and the text around them in `span`.
    fn sequence(&mut self, mut items: &[Item], span: Span) -> Result<()> {
        let mut at = span.start;
        while let Some(item) = items.first() {
            let whole;
            (whole, items) = items.split_at(item.closer.unwrap_or(0) as usize + 1);
            let span = item.span.to(whole[whole.len() - 1].span);
            self.text(Span { start: at, end: span.start })?;
            if self.depth == SOURCE_NESTING {
                return Err(source_too_deep().at(item.span));
            }
            self.depth += 1;
            self.tree.height = self.tree.height.max(self.depth - self.first_depth);
            self.item(whole, span)?;
            self.depth -= 1;
            at = span.end;
        }
        self.text(Span { start: at, end: span.end })
    }

    fn text(&mut self, span: Span) -> Result<()> {
        match self.tree.root.last_mut() {
            _ if span.len() == 0 => {}
            Some(Node { kind: NodeKind::Text, span: last }) if last.end == span.start => last.end = span.end,
            _ => self.push(span, NodeKind::Text)?,
        }
        Ok(())
    }

    fn push(&mut self, span: Span, kind: NodeKind) -> Result<()> {
        self.meter.allocate_items::<Node>(1)?;
        self.tree.root.push(Node { span, kind });
        Ok(())
    }

    /// `whole` is an item, and if it opens a block, the rest of that.
    #[inline(always)]
    fn item(&mut self, whole: &[Item], span: Span) -> Result<()> {
        let body = whole.split_last().and_then(|(closer, rest)| {
            rest.split_first().map(|(opener, items)| (items, Span { start: opener.span.end, end: closer.span.start }))
        });
        let kind = match &whole[0].head {
            // `{{///}}` that closes nothing is a comment like any other.
            Head::Closer(name) if self.reader.text(*name) == "//" => return Ok(()),
            Head::Call(call) if call.is(|action| matches!(action, Action::If)) && call.takes(body.is_some().into()) => {
                self.branches(call, body)?
            }
            Head::Call(call) if call.takes(body.is_some().into()) => match self.call(call, body)? {
                Some(kind) => kind,
                None => return Ok(()),
            },
            &Head::Shorthand(scope, operation, name, operand) => {
                let operand = operand.map(|span| self.argument(span, None, false)).transpose()?;
                let operand = operand.map(|operand| self.list(&[operand])).transpose()?.map(|list| list.start);
                let name = self.name(name)?;
                match self.variable(scope, operation, name, operand) {
                    NodeKind::Variable(scope, operation, Operand::Printed(operand), name) => {
                        NodeKind::Variable(scope, operation, Operand::Stripped(operand), name)
                    }
                    kind => kind,
                }
            }
            &Head::Hole(number) => NodeKind::Hole(number),
            &Head::PlainName(name) => NodeKind::PlainName(name),
            _ => return self.as_typed(&whole[0]),
        };
        self.push(span, kind)
    }

    #[inline(never)]
    fn as_typed(&mut self, item: &Item) -> Result<()> {
        self.watcher.iter_mut().for_each(|watcher| watcher(item));
        let Span { start, end } = item.span;
        if start == end {
            return Ok(());
        }
        self.text(item.span.first(2))?;
        self.stretch(Span { start: start + 2, end: end - 2 })?;
        self.text(Span { start: end - 2, end })
    }

    /// `items` are those in `span`, where they have been found already.
    #[inline(always)]
    fn argument(&mut self, span: Span, items: Option<&[Item]>, mut is_tidied: bool) -> Result<Argument> {
        let mark = self.tree.root.len();
        // A wall, so that text does not join what comes before the argument.
        self.tree.root.push(Node { span, kind: NodeKind::Trim });
        match items {
            Some(items) => self.sequence(items, span)?,
            None => self.stretch(span)?,
        }
        let Tree { root, nodes, .. } = &mut self.tree;
        if is_tidied && let [Node { kind: NodeKind::Text, span }] = &mut root[mark + 1..] {
            let (kept, indent) = output::margins(&self.reader.source[span.range()], self.meter)?;
            if indent == 0 {
                (*span, is_tidied) = (span.skip(kept.start).first(kept.len()), false);
            }
        }
        let start = nodes.len();
        self.meter.allocate_items::<Node>(root.len() - mark - 1)?;
        nodes.extend(root.drain(mark + 1..));
        root.pop();
        Ok(Argument { span, nodes: Span::new(start, nodes.len()), is_tidied })
    }

    fn list(&mut self, arguments: &[Argument]) -> Result<Span> {
        self.meter.allocate_items::<Argument>(arguments.len())?;
        self.tree.arguments.extend(arguments);
        Ok(Span::new(self.tree.arguments.len() - arguments.len(), self.tree.arguments.len()))
    }

    fn name(&mut self, span: Span) -> Result<Variable> {
        self.meter.charge(1 + span.len() / 4)?;
        Ok(Variable::Named(Name::new(self.reader.source, span)))
    }

    fn variable(&mut self, scope: Scope, operation: Operation, variable: Variable, operand: Option<u32>) -> NodeKind {
        let operand = match operand {
            Some(argument) => self.tree.literal(argument).map_or(Operand::Printed(argument), Operand::Typed),
            None => Operand::Typed(Span::default()),
        };
        match (scope, operation, variable, operand) {
            (Scope::Local, Operation::Set, Variable::Named(name), Operand::Typed(text)) if name.span.len() > 0 => {
                self.tree.stored_bytes += text.len();
                NodeKind::SetTyped(text, name)
            }
            _ => NodeKind::Variable(scope, operation, operand, variable),
        }
    }

    /// `None` for a comment that has nothing to run.
    #[inline(never)]
    fn call(&mut self, call: &Call, body: Option<(&[Item], Span)>) -> Result<Option<NodeKind>> {
        if call.is(|action| matches!(action, Action::Python)) {
            return self.code(call, body.map(|(_, span)| span)).map(Some);
        }
        let is_comment = call.is(|action| matches!(action, Action::Comment));
        // What a comment leaves as typed is never printed.
        let (watcher, mut arguments) = (self.watcher.take_if(|_| is_comment), SmallVec::<[_; 2]>::new());
        for (span, items) in
            call.arguments.iter().map(|&span| (span, None)).chain(body.map(|(items, span)| (span, Some(items))))
        {
            self.meter.charge(2)?;
            self.meter.allocate_items::<Argument>(1)?;
            arguments.push(self.argument(span, items, items.is_some() && !call.keeps_blanks)?);
        }
        self.watcher = self.watcher.take().or(watcher);
        let is_text = |argument: &Argument| {
            self.tree.nodes[argument.nodes.range()].iter().all(|node| matches!(node.kind, NodeKind::Text))
        };
        if is_comment && arguments.iter().all(is_text) {
            return Ok(None);
        }
        let list = self.list(&arguments)?;
        self.kind_of(call.target, list, body.is_some()).map(Some)
    }

    /// Code is all text, so not even an old marker in it is a macro.
    #[inline(never)]
    fn code(&mut self, call: &Call, body: Option<Span>) -> Result<NodeKind> {
        let span = body.or(call.arguments.first().copied()).unwrap_or_default();
        self.meter.charge_bulk(span.len())?;
        if self.reader.text(span).contains("{{") {
            return Ok(NodeKind::CodeWithMacros);
        }
        let argument = self.argument(span, Some(&[]), body.is_some() && !call.keeps_blanks)?;
        let list = self.list(&[argument])?;
        self.kind_of(call.target, list, body.is_some())
    }

    #[inline(never)]
    fn kind_of(&mut self, target: Target, list: Span, has_body: bool) -> Result<NodeKind> {
        let (source, row) = match target {
            Target::Host(number) => return Ok(NodeKind::Host(number, list)),
            Target::BuiltIn(row) => (self.reader.source, row),
        };
        Ok(match row.action {
            Action::Name(name, expansion) => NodeKind::Name(expansion, name),
            Action::Variable(scope, operation) => {
                let variable = match self.tree.literal(list.start) {
                    Some(name) => self.name(name)?,
                    None => Variable::Computed(list.start),
                };
                self.variable(scope, operation, variable, (list.len() == 2).then_some(list.start + 1))
            }
            Action::Python => match self.tree.literal(list.start) {
                Some(code) => {
                    self.tree.snippets.push(Snippet::new(code, self.meter)?);
                    NodeKind::TypedCode(self.tree.snippets.len() as u32 - 1)
                }
                None => NodeKind::IndentedCode(list.start),
            },
            Action::Trim if has_body => NodeKind::Macro(list, &Row::BODY),
            Action::Trim if list.len() == 0 => NodeKind::Trim,
            Action::Choose { is_stable: true } if self.tree.fingerprint.is_none() => {
                let mut hash = 0xcbf2_9ce4_8422_2325_u64;
                self.meter.charge_scan(source.len())?;
                self.meter.in_stretches(source.len(), |stretch| {
                    hash = source.as_bytes()[stretch]
                        .iter()
                        .fold(hash, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
                })?;
                self.tree.fingerprint = Some(hash);
                NodeKind::Macro(list, row)
            }
            _ => NodeKind::Macro(list, row),
        })
    }

    #[inline(never)]
    fn branches(&mut self, call: &Call, body: Option<(&[Item], Span)>) -> Result<NodeKind> {
        let mut span = call.arguments[0];
        let is_negated = self.reader.text(span).starts_with('!');
        if is_negated {
            span = self.reader.stripped(span.skip(1), self.meter)?;
        }
        let is_printed = tags::within(self.reader.tags, span).next().is_some();
        let condition = match self.named_condition(span)? {
            Some(condition) => condition,
            None => self.argument(span, None, false)?,
        };
        let [then, otherwise] = match body {
            Some((items, span)) => self.around_else(items, span, !call.keeps_blanks)?,
            None => self.with_items(call.arguments[1], |parser, items| {
                parser.around_else(items, call.arguments[1], !call.keeps_blanks)
            })?,
        };
        Ok(NodeKind::If(Condition { is_negated, is_printed }, self.list(&[condition, then, otherwise])?.start))
    }

    /// A condition that is `.x`, `$x`, or the name of a macro that needs no arguments.
    #[inline(never)]
    fn named_condition(&mut self, span: Span) -> Result<Option<Argument>> {
        let text = self.reader.text(span);
        let kind = match (head::shorthand(text), self.reader.target(text)) {
            (Some((scope, name)), _) if name.end == text.len() => {
                let name = self.name(span.skip(name.start))?;
                self.variable(scope, Operation::Get, name, None)
            }
            (_, Some(Target::BuiltIn(row))) if !row.arguments.contains(&0) => return Ok(None),
            (_, Some(target)) => self.kind_of(target, Span::default(), false)?,
            _ => return Ok(None),
        };
        self.meter.allocate_items::<Node>(1)?;
        self.tree.nodes.push(Node { span, kind });
        Ok(Some(Argument {
            span,
            nodes: Span::new(self.tree.nodes.len() - 1, self.tree.nodes.len()),
            is_tidied: false,
        }))
    }

    /// The two branches, on either side of the first `{{else}}` that is in no inner block.
    fn around_else(&mut self, items: &[Item], span: Span, is_tidied: bool) -> Result<[Argument; 2]> {
        let is_else = |item: &Item| matches!(&item.head, Head::Call(call) if call.is(|action| matches!(action, Action::Else)) && call.takes(0));
        let mut at = 0;
        while let Some(item) = items.get(at).filter(|item| !is_else(item)) {
            at += item.closer.unwrap_or(0) as usize + 1;
        }
        let mark = items.get(at).map_or(Span { start: span.end, end: span.end }, |item| item.span);
        Ok([
            self.argument(Span { end: mark.start, ..span }, Some(&items[..at]), is_tidied)?,
            self.argument(Span { start: mark.end, ..span }, Some(items.get(at + 1..).unwrap_or_default()), is_tidied)?,
        ])
    }
}
