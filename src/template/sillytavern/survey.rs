//! What a template of this dialect holds: the parser says what it leaves as typed, and the tree says the rest.

use super::head::{Call, Head, Target};
use super::parse::{Item, parse};
use super::table::Action;
use super::tree::{Node, NodeKind, Tree, Variable};
use super::variables::is_falsy;
use crate::base::error::{Result, Span};
use crate::base::meter::Meter;
use crate::runtime::store::Scope;
use crate::template::HostMacros;
use crate::template::observation::{Access, Fault, OBSERVATION_BYTES, Observation, Observations};
use crate::template::python;

pub(crate) fn survey(source: &str, hosts: &HostMacros, meter: &mut Meter) -> Result<Observations> {
    let mut observations = Vec::new();
    let tree = parse(source, hosts, 0, meter, Some(&mut |item| observations.extend(left_as_typed(item))))?;
    meter.allocate(observations.len() * OBSERVATION_BYTES)?;
    for node in tree.root.iter().chain(&tree.nodes).filter(|node| !matches!(node.kind, NodeKind::Text)) {
        meter.allocate(2 * OBSERVATION_BYTES)?;
        look_at(node, &tree, source, &mut observations, meter)?;
    }
    Ok(observations)
}

fn left_as_typed(item: &Item) -> Option<(Span, Observation)> {
    Some(match &item.head {
        Head::Unclosed => (item.span.first(2), Observation::Unclosed),
        Head::Closer(name) => (item.span, Observation::StrayCloser(*name)),
        Head::Unknown(name) => (item.span, Observation::Unknown(*name)),
        Head::Call(call) if call.is(|action| matches!(action, Action::If)) && call.takes(1) => {
            (item.span, Observation::UnclosedBlock(call.name))
        }
        Head::Call(Call { target: Target::BuiltIn(row), name, arguments, has_spare_body, .. }) => {
            let takes = match (row.arguments.start(), row.arguments.end()) {
                (_, 0) => "none".into(),
                (0, most) => format!("at most {most}"),
                (_, count) if *count == arguments.len() + 1 => {
                    format!("{count}, each after ::, or a body that {{{{/{}}}}} closes", row.name)
                }
                (_, count) => format!("{count}, each after ::"),
            };
            (item.span, Observation::ArgumentCount(*name, arguments.len() + usize::from(*has_spare_body), takes))
        }
        _ => return None,
    })
}

fn look_at(node: &Node, tree: &Tree, source: &str, observations: &mut Observations, meter: &mut Meter) -> Result<()> {
    let literal = |argument: u32| tree.literal(argument).map(|span| &source[span.range()]);
    let mut add = |observation| observations.push((node.span, observation));
    match node.kind {
        NodeKind::Name(_, name) => add(Observation::Variable(Scope::Local, Access::Optional, name.into())),
        NodeKind::PlainName(name) => {
            add(Observation::Variable(Scope::Local, Access::Read, source[name.range()].into()))
        }
        NodeKind::SetTyped(_, name) => {
            add(Observation::Variable(Scope::Local, Access::Write, name.key(source).name().into()))
        }
        NodeKind::Variable(scope, operation, _, Variable::Named(name)) => {
            for &access in operation.accesses() {
                add(Observation::Variable(scope, access, name.key(source).name().into()));
            }
        }
        NodeKind::Variable(scope, operation, _, Variable::Computed(name)) if operation.may_set() => {
            let start = tree.nodes_of(name).first().filter(|node| matches!(node.kind, NodeKind::Text));
            let start = start.map_or("", |node| &source[node.span.range()]);
            add(Observation::Variable(scope, Access::WriteAnyFrom, start.into()));
        }
        NodeKind::If(_, condition) => {
            if let Some(text) = literal(condition)
                && !is_falsy(text, meter)?
                && !["true", "on", "1"].iter().any(|meant| text.eq_ignore_ascii_case(meant))
            {
                add(Observation::ConstantCondition);
            }
        }
        NodeKind::TypedCode(number) => observations.push((tree.snippets[number as usize].span, Observation::Code)),
        NodeKind::IndentedCode(argument) => {
            observations.extend(tree.nodes_of(argument).first().map(|code| (code.span, Observation::Code)))
        }
        NodeKind::CodeWithMacros => add(Observation::Refused(Fault::Code, python::macro_in_code())),
        NodeKind::Macro(_, row) if let Some(name) = row.variable() => {
            add(Observation::Variable(Scope::Local, Access::Optional, name.into()))
        }
        NodeKind::Macro(list, row) if list.len() == 1 => {
            if let Some(amiss) = row.pitfall.zip(literal(list.start)).and_then(|(pitfall, text)| pitfall(text)) {
                add(amiss);
            }
        }
        _ => {}
    }
    Ok(())
}
