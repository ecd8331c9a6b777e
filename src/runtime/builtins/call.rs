//! Reading attributes, and binding arguments to a signature.

use super::index::namesake;
use super::signature::MOST_PARAMETERS;
use super::table::TABLE;
use super::{
    Args, Builtin, DATE_CLASS, DATETIME_CLASS, INSTANCES, LIST, Signature, TEXT, find, instance_owner, name_of,
    owner_of,
};
use crate::base::error::{Quoted, Result, error, fail};
use crate::data::{Id, Val};
use crate::runtime::Runtime;
use crate::runtime::vocabulary::{Arguments, HostFunction};

/// `owner.name`, where `name` is that of the entry `like`. This is where the whitelist is enforced.
pub(crate) fn attribute(runtime: &mut Runtime, owner: Val, like: Id) -> Result<Val> {
    runtime.meter.charge(2)?;
    let (name, row) = (name_of(like), owner_of(owner));
    let Some(id) = namesake(row, like) else {
        // A method can also be read from its class, as in `key=str.lower`.
        if let Val::Function(class) = owner
            && let Some((row, _)) =
                [(TEXT, "str"), (LIST, "list")].into_iter().find(|&(_, class_name)| class_name == name_of(class))
            && let Some(method) = find(row, name)
        {
            return Ok(Val::Function(method));
        }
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

/// The method of `owner` that has the name of the entry `like`, if it has one. Calling it needs no method object.
#[inline(always)]
pub(crate) fn method(owner: Val, like: Id) -> Option<Id> {
    namesake(instance_owner(owner), like).filter(|id| TABLE[id.index()].signature.is_some())
}

/// Calls a [`method`] with positional arguments.
#[inline(always)]
pub(crate) fn call_method(runtime: &mut Runtime, receiver: Val, method: Id, values: &[Val]) -> Result<Val> {
    run_entry(runtime, &TABLE[method.index()], receiver, values, &[])
}

/// `owner.name(*values)`, where `name` is that of the entry `like`.
#[inline(always)]
pub(crate) fn call_attribute(runtime: &mut Runtime, owner: Val, like: Id, values: &[Val]) -> Result<Val> {
    #[inline(never)]
    fn call_other(runtime: &mut Runtime, owner: Val, like: Id, values: &[Val]) -> Result<Val> {
        let callee = attribute(runtime, owner, like)?;
        call(runtime, callee, values, &[])
    }
    match method(owner, like) {
        Some(method) => call_method(runtime, owner, method, values),
        None => call_other(runtime, owner, like, values),
    }
}

#[inline(always)]
fn run_entry(
    runtime: &mut Runtime,
    builtin: &Builtin,
    receiver: Val,
    values: &[Val],
    keywords: &[Box<str>],
) -> Result<Val> {
    match &builtin.signature {
        Some(signature) if !keywords.is_empty() || !signature.accepts(values.len()) => {
            bind_and_run(runtime, builtin, signature, receiver, values, keywords)
        }
        _ => (builtin.run)(runtime, &Args { receiver, values, keywords: &[] }),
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
    if id.is_in_document() {
        return call_host(runtime, id, receiver, values, keywords);
    }
    let (receiver, values) = match (receiver, TABLE[id.index()].owners & INSTANCES, values.split_first()) {
        (Val::Absent, owners @ 1.., Some((&first, rest)))
            if owner_of(first) & owners & (TEXT | LIST) != 0 && rest.len() >= keywords.len() =>
        {
            (first, rest)
        }
        (Val::Absent, 1.., _) => fail!(Type, "{}() needs a value of its class as its first argument", name_of(id)),
        _ => (receiver, values),
    };
    run_entry(runtime, &TABLE[id.index()], receiver, values, keywords)
}

/// A host's function gets copies, and gives a value that is copied in. It cannot be interrupted, but its time counts.
#[inline(never)]
pub(super) fn call_host(
    runtime: &mut Runtime,
    id: Id,
    receiver: Val,
    values: &[Val],
    keywords: &[Box<str>],
) -> Result<Val> {
    /// What even the smallest copy takes.
    const COPY_BYTES: usize = 256;
    let (HostFunction { name, price, handler }, before) =
        (runtime.terms().vocabulary().function(id), runtime.meter.memory_used());
    runtime.meter.charge_unhurried(*price)?;
    for &value in values {
        runtime.store.check_readable(value, &runtime.heap, &mut runtime.meter)?;
    }
    let given = Some(receiver).filter(|&receiver| receiver != Val::Absent).into_iter().chain(values.iter().copied());
    let copies: Result<Vec<_>> = given
        .map(|value| runtime.meter.allocate(COPY_BYTES).and_then(|()| Ok(runtime.export_held(value)?.0)))
        .collect();
    runtime.meter.release(runtime.meter.memory_used() - before);
    let values = copies?;
    runtime.meter.check_time()?;
    let outcome = handler(&Arguments { name, values: &values, keywords });
    runtime.meter.check_time()?;
    runtime.import(&outcome?)
}

/// Whether a function takes this many positional arguments and no others.
pub(crate) fn accepts(function: Id, count: usize) -> bool {
    TABLE[function.index()].signature.as_ref().is_some_and(|signature| signature.accepts(count))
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
        match signature
            .names()
            .iter()
            .position(|name| **name == **keyword)
            .filter(|&at| at >= signature.positional_only)
        {
            None => fail!(Type, "{function}() got an unexpected keyword argument {}", Quoted(keyword)),
            Some(at) if at < positional.len() => {
                fail!(Type, "{function}() got multiple values for argument '{keyword}'")
            }
            Some(at) => bound[at] = value,
        }
    }
    if let Some((missing, _)) =
        signature.names()[..signature.required].iter().zip(&bound).find(|(_, value)| matches!(value, Val::Absent))
    {
        fail!(Type, "{function}() missing required argument '{missing}'");
    }
    let (values, keywords) = if signature.is_variadic { (rest, &bound[..]) } else { (&bound[..], rest) };
    (builtin.run)(runtime, &Args { receiver, values, keywords })
}
