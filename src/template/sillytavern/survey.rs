//! What a template of this dialect holds: the parser says what it leaves as typed, and the tree says the rest.

use super::head::{Call, Head, Target};
use super::parse::{Item, parse};
use super::table::{Action, dice};
use super::tree::{Kind, Node, Tree, Variable};
use super::variables::{Operation, is_falsy};
use crate::error::{Result, Span};
use crate::meter::Meter;
use crate::runtime::Scope;
use crate::template::HostMacros;
use crate::template::survey::{Access, SIGHT_BYTES, Sight, Sights};

pub(crate) fn survey(source: &str, hosts: &HostMacros, meter: &mut Meter) -> Result<Sights> {
    let mut sights = Vec::new();
    let tree = parse(source, hosts, 0, meter, Some(&mut |item| sights.extend(left_as_typed(item))))?;
    meter.allocate(sights.len() * SIGHT_BYTES)?;
    for node in tree.root.iter().chain(&tree.nodes).filter(|node| !matches!(node.kind, Kind::Text)) {
        meter.allocate(2 * SIGHT_BYTES)?;
        look_at(node, &tree, source, &mut sights, meter)?;
    }
    Ok(sights)
}

fn left_as_typed(item: &Item) -> Option<(Span, Sight)> {
    Some(match &item.head {
        Head::Unclosed => (item.span.first(2), Sight::Unclosed),
        Head::Closer(name) => (item.span, Sight::StrayCloser(*name)),
        Head::Unknown(name) => (item.span, Sight::Unknown(*name)),
        Head::Call(call) if call.is(|action| matches!(action, Action::If)) && call.takes(1) => {
            (item.span, Sight::UnclosedBlock(call.name))
        }
        Head::Call(Call { target: Target::BuiltIn(row), name, arguments, .. }) => {
            let takes = match (row.arguments.start(), row.arguments.end()) {
                (_, 0) => "none".into(),
                (0, most) => format!("at most {most}"),
                (_, count) if *count == arguments.len() + 1 => {
                    format!("{count}, each after ::, or a body that {{{{/{}}}}} closes", row.name)
                }
                (_, count) => format!("{count}, each after ::"),
            };
            (item.span, Sight::ArgumentCount(*name, arguments.len(), takes))
        }
        _ => return None,
    })
}

fn look_at(node: &Node, tree: &Tree, source: &str, sights: &mut Sights, meter: &mut Meter) -> Result<()> {
    let nodes_of = |argument: u32| &tree.nodes[tree.arguments[argument as usize].nodes.range()];
    let mut add = |sight| sights.push((node.span, sight));
    match node.kind {
        Kind::Name(name, _) => add(Sight::Variable(Scope::Local, Access::Optional, tree.name(name).text().into())),
        Kind::Variable(scope, operation, Variable::Named(name), _) => {
            let accesses: &[_] = match operation {
                Operation::Get | Operation::Compare(_) => &[Access::Read],
                Operation::Has | Operation::Default { stores: false, .. } => &[Access::Optional],
                Operation::Set | Operation::Delete => &[Access::Write],
                _ => &[Access::Optional, Access::Write],
            };
            accesses.iter().for_each(|&access| add(Sight::Variable(scope, access, tree.name(name).text().into())));
        }
        Kind::Variable(_, Operation::Get | Operation::Has | Operation::Delete, ..) => {}
        Kind::Variable(scope, _, Variable::Computed(name), _) => {
            let start = nodes_of(name).first().filter(|node| matches!(node.kind, Kind::Text));
            add(Sight::Variable(
                scope,
                Access::WriteAnyFrom,
                start.map_or("", |node| &source[node.span.range()]).into(),
            ));
        }
        Kind::If(_, condition) => {
            if let Some(text) = tree.literal(condition, source)
                && !is_falsy(text, meter)?
                && !["true", "on", "1"].iter().any(|meant| text.eq_ignore_ascii_case(meant))
            {
                add(Sight::ConstantCondition);
            }
        }
        Kind::Python(number) => match nodes_of(tree.code_sources[number as usize]) {
            [Node { kind: Kind::Text, span }] => sights.push((*span, Sight::Code)),
            _ => add(Sight::Variable(Scope::Local, Access::WriteAnyFrom, String::new())),
        },
        Kind::Macro(row, list)
            if let Some(text) = (list.len() == 1).then(|| tree.literal(list.start, source)).flatten() =>
        {
            match row.name {
                "roll" if dice(text).is_none() => {
                    add(Sight::BadArgument("these are not dice such as 2d6+1, so it prints nothing"))
                }
                "newline" | "space" if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_digit()) => {
                    add(Sight::BadArgument("this is not a count, so the macro stays as typed"))
                }
                "datetimeformat" if text.contains('%') => add(Sight::Foreign(
                    "has the % directives of the smarttavern dialect, and this one reads tokens such as HH:mm",
                )),
                _ => {}
            }
        }
        _ => {}
    }
    Ok(())
}
