//! The syntax tree: nodes in one `Vec`, with siblings linked, so that building it allocates almost nothing and
//! dropping it never recurses.

use std::cell::Cell;
use std::ops::Index;

use num_bigint::BigInt;

use crate::base::error::Span;
use crate::semantics::operators::{Binary, Comparison, Conversion, Unary};
use crate::semantics::text::part;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NodeId(u32);

impl NodeId {
    const NONE: Self = Self(u32::MAX);
}

/// Siblings, in order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct List {
    pub first: NodeId,
    last: NodeId,
}

impl List {
    pub const EMPTY: Self = Self::of(NodeId::NONE);

    pub const fn of(node: NodeId) -> Self {
        Self { first: node, last: node }
    }

    /// The node, if there is exactly one.
    pub fn only(self) -> Option<NodeId> {
        (self.first == self.last && self.first != NodeId::NONE).then_some(self.first)
    }
}

/// The operator between an operand and the one before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Link {
    None,
    And,
    Or,
    Binary(Binary),
    Compare(Comparison),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum NodeKind {
    None,
    Bool(bool),
    Int(i64),
    /// An index into [`Ast::bigs`].
    Big(usize),
    Float(f64),
    /// A span of [`Ast::text`].
    Str(Span),
    /// A span of the source, as are the names of attributes and keywords.
    Name(Span),
    /// The pieces of an f-string.
    Joined(List),
    Field {
        value: NodeId,
        conversion: Option<Conversion>,
        spec: Option<NodeId>,
    },
    List(List),
    Tuple(List),
    Dict(List),
    Pair(NodeId, NodeId),
    /// `**` in a dict, with the operands of what it spreads.
    Spread(List),
    /// `vars[path]`.
    Variable(NodeId),
    /// The same, where the path is this span of the source.
    Path(Span),
    /// `vars`, after `in`.
    Table,
    /// `owner[step]`, under plain names.
    Step(NodeId, NodeId),
    Attribute(NodeId, Span),
    Call(NodeId, List),
    Keyword(Span, NodeId),
    Unary(Unary, NodeId),
    Power(NodeId, NodeId),
    /// Operands linked by binary operators and comparisons.
    Chain(List),
    /// Operands linked by `and` and `or`.
    Logic(List),
    Conditional {
        test: NodeId,
        then: NodeId,
        otherwise: NodeId,
    },

    Expression(NodeId),
    Assign(List, NodeId),
    Augment(NodeId, Binary, NodeId),
    Annotate {
        target: NodeId,
        annotation: NodeId,
        value: Option<NodeId>,
    },
    /// The branches, and the first statement under `else`.
    If(List, NodeId),
    Branch(NodeId, List),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub kind: NodeKind,
    pub span: Span,
    pub link: Link,
    next: NodeId,
}

pub(crate) struct Ast<'s> {
    pub source: &'s str,
    nodes: Vec<Node>,
    /// The values of the string literals.
    pub text: String,
    pub bigs: Vec<BigInt>,
    /// How many nodes are a [`NodeKind::Path`], and how long those paths are in all.
    pub path_count: usize,
    pub path_bytes: usize,
}

thread_local! {
    /// The emptied nodes and text of the thread's last small tree.
    static SPARE: Cell<(Vec<Node>, String)> = const { Cell::new((Vec::new(), String::new())) };
}

impl Drop for Ast<'_> {
    fn drop(&mut self) {
        const MOST_KEPT_BYTES: usize = 32 << 10;
        if self.nodes.capacity() * size_of::<Node>() + self.text.capacity() <= MOST_KEPT_BYTES {
            self.clear();
            // This fails only while the thread is ending.
            let _ =
                SPARE.try_with(|spare| spare.set((std::mem::take(&mut self.nodes), std::mem::take(&mut self.text))));
        }
    }
}

impl<'s> Ast<'s> {
    #[inline]
    pub(super) fn new(source: &'s str) -> Self {
        let (nodes, text) = SPARE.try_with(Cell::take).unwrap_or_default();
        Self { source, nodes, text, bigs: Vec::new(), path_count: 0, path_bytes: 0 }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.nodes.clear();
        self.text.clear();
        self.bigs.clear();
        (self.path_count, self.path_bytes) = (0, 0);
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// `first` and the siblings after it.
    pub fn siblings(&self, first: NodeId) -> impl Iterator<Item = &Node> + Clone {
        std::iter::successors(self.nodes.get(first.0 as usize), |node| self.nodes.get(node.next.0 as usize))
    }

    #[inline]
    pub fn next_sibling(&self, node: &Node) -> Option<&Node> {
        self.nodes.get(node.next.0 as usize)
    }

    /// A span of the source.
    #[inline]
    pub fn written(&self, span: Span) -> &'s str {
        part(self.source, span.range())
    }

    /// The value of a [`NodeKind::Str`].
    #[inline]
    pub fn literal(&self, text: Span) -> &str {
        part(&self.text, text.range())
    }

    pub fn items(&self, list: List) -> impl Iterator<Item = &Node> + Clone {
        self.siblings(list.first)
    }

    #[inline(always)]
    pub(super) fn add(&mut self, kind: NodeKind, start: u32, end: u32) -> NodeId {
        self.nodes.push(Node { kind, span: Span { start, end }, link: Link::None, next: NodeId::NONE });
        NodeId(self.nodes.len() as u32 - 1)
    }

    #[inline]
    pub(super) fn join(&mut self, left: List, right: List) -> List {
        match self.nodes.get_mut(left.last.0 as usize) {
            None => right,
            Some(_) if right.first == NodeId::NONE => left,
            Some(last) => {
                last.next = right.first;
                List { first: left.first, last: right.last }
            }
        }
    }

    #[inline]
    pub(super) fn push(&mut self, list: List, node: NodeId) -> List {
        self.join(list, List::of(node))
    }

    #[inline]
    pub(super) fn link(&mut self, list: List, link: Link, node: NodeId) -> List {
        self.nodes[node.0 as usize].link = link;
        self.push(list, node)
    }

    /// Takes a node's parentheses into its span.
    pub(super) fn widen(&mut self, node: NodeId, start: u32, end: u32) -> NodeId {
        self.nodes[node.0 as usize].span = Span { start, end };
        node
    }
}

impl Index<NodeId> for Ast<'_> {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }
}
