//! Reading attributes, and binding arguments to a signature.

use super::table::{MOST_PARAMETERS, TABLE};
use super::{Args, Builtin, DATE_CLASS, DATETIME_CLASS, INSTANCES, Signature, find, name_of, owner_of};
use crate::data::{Id, Val};
use crate::error::{Quoted, Result, error, fail};
use crate::runtime::Runtime;

/// `owner.name`, where `name` is that of the entry `like`. This is where the whitelist is enforced.
pub(crate) fn attribute(runtime: &mut Runtime, owner: Val, like: Id) -> Result<Val> {
    runtime.meter.charge(2)?;
    let (name, row) = (name_of(like), owner_of(owner));
    let Some(id) = find(row, name) else {
        return Err(match owner {
            Val::Module(module) => {
                let error = error!(Attribute, "module '{}' has no attribute '{name}'", module.name());
                let class = [(DATETIME_CLASS, "datetime"), (DATE_CLASS, "date")]
                    .into_iter()
                    .find(|&(class, _)| find(class, name).is_some());
                class
                    .into_iter()
                    .fold(error, |error, (_, class)| error.with_help(format!("write datetime.{class}.{name}")))
            }
            Val::Function(id) => error!(Attribute, "'{}' has no attribute '{name}'", name_of(id)),
            _ => error!(Attribute, "'{}' object has no attribute '{name}'", owner.type_name()),
        });
    };
    match &TABLE[id.index()] {
        Builtin { signature: None, run, .. } => run(runtime, &Args { receiver: owner, values: &[], keywords: &[] }),
        _ if row & INSTANCES != 0 => runtime.heap.add_method(owner, id, &mut runtime.meter),
        _ => Ok(Val::Function(id)),
    }
}

/// Calls any value. The last of the `values` go with the `keywords`.
pub(crate) fn call(runtime: &mut Runtime, callee: Val, values: &[Val], keywords: &[Box<str>]) -> Result<Val> {
    runtime.meter.charge(2)?;
    let (receiver, id) = match callee {
        Val::Function(id) => (Val::Absent, id),
        Val::Method(id) => runtime.heap.method(id),
        _ => fail!(Type, "'{}' object is not callable", callee.type_name()),
    };
    match &TABLE[id.index()] {
        builtin @ Builtin { signature: Some(signature), .. } if !keywords.is_empty() || !accepts(id, values.len()) => {
            bind_and_run(runtime, builtin, signature, receiver, values, keywords)
        }
        builtin => (builtin.run)(runtime, &Args { receiver, values, keywords: &[] }),
    }
}

/// Whether a function takes this many positional arguments and no others.
pub(crate) fn accepts(function: Id, count: usize) -> bool {
    TABLE[function.index()].signature.is_some_and(|it| it.is_variadic || (it.required..=it.positional).contains(&count))
}

/// Calls the table's entry at `index`, with positional arguments that it [`accepts`].
#[inline(always)]
pub(crate) fn call_function(runtime: &mut Runtime, index: usize, values: &[Val]) -> Result<Val> {
    (TABLE[index].run)(runtime, &Args { receiver: Val::Absent, values, keywords: &[] })
}

#[inline(never)]
fn bind_and_run(
    runtime: &mut Runtime,
    builtin: &Builtin,
    signature: &Signature,
    receiver: Val,
    values: &[Val],
    keywords: &[Box<str>],
) -> Result<Val> {
    runtime.meter.charge(4 * keywords.len())?;
    let (function, mut bound) = (builtin.name, [Val::Absent; MOST_PARAMETERS]);
    let (positional, named) = values.split_at(values.len() - keywords.len());
    let (rest, positional) = positional.split_at(if signature.is_variadic { positional.len() } else { 0 });
    if positional.len() > signature.positional {
        let (most, given) = (signature.positional, positional.len());
        fail!(
            Type,
            "{function}() takes at most {most} positional argument{} ({given} given)",
            if most == 1 { "" } else { "s" }
        );
    }
    bound[..positional.len()].copy_from_slice(positional);
    for (keyword, &value) in keywords.iter().zip(named) {
        match signature.names().position(|name| name == &**keyword).filter(|&at| at >= signature.positional_only) {
            None => fail!(Type, "{function}() got an unexpected keyword argument {}", Quoted(keyword)),
            Some(at) if at < positional.len() => {
                fail!(Type, "{function}() got multiple values for argument '{keyword}'")
            }
            Some(at) => bound[at] = value,
        }
    }
    if let Some((missing, _)) =
        signature.names().zip(bound).take(signature.required).find(|&(_, value)| value == Val::Absent)
    {
        fail!(Type, "{function}() missing required argument '{missing}'");
    }
    let (values, keywords) = if signature.is_variadic { (rest, &bound[..]) } else { (&bound[..], rest) };
    (builtin.run)(runtime, &Args { receiver, values, keywords })
}
