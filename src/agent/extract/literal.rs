//! Python literals, read by the snippets' own grammar.

use std::str::FromStr;

use crate::base::error::{Error, Quoted, Result, error, fail};
use crate::compiler::syntax::ast::{Ast, Node, NodeKind};
use crate::compiler::{compile, syntax};
use crate::data::{Val, Value};
use crate::engine::exec::{Job, Shared};
use crate::runtime::Runtime;
use crate::semantics::operators::Unary;
use crate::vm;

/// The type of a literal. It parses from its name in Python, such as `dict`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum LiteralType {
    None,
    Bool,
    Int,
    Float,
    Str,
    List,
    Tuple,
    Dict,
}

const NAMES: [(LiteralType, &str); 8] = {
    use LiteralType::*;
    [
        (None, "NoneType"),
        (Bool, "bool"),
        (Int, "int"),
        (Float, "float"),
        (Str, "str"),
        (List, "list"),
        (Tuple, "tuple"),
        (Dict, "dict"),
    ]
};

impl FromStr for LiteralType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = NAMES.into_iter().find(|(_, known)| *known == name);
        found.map(|(kind, _)| kind).ok_or_else(|| error!(Request, "{} is not the type of a literal", Quoted(name)))
    }
}

/// A literal as Python has it, with its tuples and with keys of any type.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Literal {
    /// `None`, a bool, an integer, a float or a string.
    Scalar(Value),
    /// A list.
    List(Vec<Literal>),
    /// A tuple.
    Tuple(Vec<Literal>),
    /// A dict, in its order, with each key once.
    Dict(Vec<(Literal, Literal)>),
}

impl Literal {
    /// As JSON has it: a tuple is a list, and a key that is not text is its JSON text.
    pub fn to_value(&self) -> Value {
        use crate::data::sink::{Sink, built};
        fn write(out: &mut impl Sink, literal: &Literal) {
            match literal {
                Literal::Scalar(value) => out.value(&value.document, value.root),
                Literal::List(items) | Literal::Tuple(items) => out.list(items, write),
                Literal::Dict(entries) => out.object(|out| {
                    for (key, value) in entries {
                        let key = key.to_value();
                        write(out.key(&key.as_str().map_or_else(|| key.to_string(), String::from)), value);
                    }
                }),
            }
        }
        built(|out| write(out, self))
    }
}

/// Reads a Python literal: `None`, a bool, a number, a string, or a list, tuple or dict of those. No name, call or
/// operator is accepted, but for a number's sign. Sets, bytes and complex numbers are outside the subset.
///
/// ```
/// use hognose::extract::{LiteralType, literal_eval};
///
/// let literal = literal_eval("{'at': (1, -2.5), 'ok': True}", Some(LiteralType::Dict))?;
/// assert_eq!(literal.to_value().to_string(), r#"{"at":[1,-2.5],"ok":true}"#);
/// assert!(literal_eval("len('a')", None).is_err());
/// # Ok::<(), hognose::Error>(())
/// ```
///
/// # Errors
/// As code is refused, if it is not a literal or is past the default limits; a `TypeError` if it is not of the
/// `required` type.
pub fn literal_eval(source: &str, required: Option<LiteralType>) -> Result<Literal> {
    let shared = Shared::default_one();
    let outcome = Job::new(shared, &shared.no_variables).output(|run| {
        let runtime = &mut *run.context.runtime;
        compile::pay(source, &mut runtime.meter)?;
        let (ast, statements) = syntax::parse(source, false, &mut runtime.meter)?;
        let Some(NodeKind::Expression(value)) = statements.only().map(|only| ast[only].kind) else {
            fail!(Syntax, "expected one literal")
        };
        check(&ast, &ast[value])?;
        let code = compile::compile(source, &shared.settings.vocabulary, &mut runtime.meter)?;
        let value = vm::execute(runtime, &code)?;
        match required.map(|kind| NAMES[kind as usize].1) {
            Some(name) if name != value.type_name() => {
                fail!(Type, "expected a literal of type {name}, not {}", value.type_name())
            }
            _ => copy(runtime, value, 0),
        }
    });
    outcome.map_err(|error| error.located(source))
}

/// It recurses only through brackets, which the lexer has counted.
fn check(ast: &Ast, node: &Node) -> Result<()> {
    match node.kind {
        NodeKind::None
        | NodeKind::Bool(_)
        | NodeKind::Int(_)
        | NodeKind::Big(_)
        | NodeKind::Float(_)
        | NodeKind::Str(_) => Ok(()),
        NodeKind::Unary(Unary::Minus | Unary::Plus, number)
            if matches!(ast[number].kind, NodeKind::Int(_) | NodeKind::Big(_) | NodeKind::Float(_)) =>
        {
            Ok(())
        }
        NodeKind::List(items) | NodeKind::Tuple(items) | NodeKind::Dict(items) => {
            ast.items(items).try_for_each(|item| check(ast, item))
        }
        NodeKind::Pair(key, value) => check(ast, &ast[key]).and_then(|()| check(ast, &ast[value])),
        _ => {
            let refusal =
                error!(NotAllowed, "{} is not a literal", Quoted(&ast.source[node.span.range()])).at(node.span);
            Err(refusal.with_help("write only numbers, quoted strings, True, False, None, lists, tuples and dicts"))
        }
    }
}

fn copy(runtime: &mut Runtime, value: Val, depth: usize) -> Result<Literal> {
    if value.is_container() && depth == crate::base::limits::DATA_NESTING {
        return Err(crate::base::limits::data_too_deep());
    }
    runtime.meter.allocate(256)?;
    let items = |runtime: &mut Runtime, items: Vec<Val>| {
        items.into_iter().map(|item| copy(runtime, item, depth + 1)).collect::<Result<Vec<_>>>()
    };
    Ok(match value {
        Val::List(id) => Literal::List(items(runtime, runtime.heap.list(id).to_vec())?),
        Val::Tuple(id) => Literal::Tuple(items(runtime, runtime.heap.list(id).to_vec())?),
        Val::Dict(id) => {
            let (keys, values) = runtime.heap.dict(id).entries.iter().map(|entry| (entry.key, entry.value)).unzip();
            Literal::Dict(items(runtime, keys)?.into_iter().zip(items(runtime, values)?).collect())
        }
        Val::Float(x) => Literal::Scalar(x.get().into()),
        _ => Literal::Scalar(runtime.export(value)?),
    })
}
