//! What the steps and expressions of a JSON plan are compiled to. No source can name these.

use super::call::call_host;
use super::{Args, PLAN, find, integer, text};
use crate::base::error::{Quoted, Result, error, fail};
use crate::base::limits::{Door, Limit};
use crate::data::path::position;
use crate::data::{Id, Val, hash_text};
use crate::runtime::Runtime;
use crate::runtime::store::Scope;

/// The entry of this name in the table.
pub(crate) fn entry(name: &str) -> Option<Id> {
    find(PLAN, name)
}

/// What a vocabulary has a method or an attribute under.
pub(crate) fn member_key(kind: &str, name: &str, type_name: &str) -> String {
    format!("{kind}\0{name}\0{type_name}")
}

/// Counts one more step, and pays for its instructions, which in a loop run more than once.
pub(super) fn step(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let [count, most, price] = [integer::<i64>(args[0])?, integer(args[1])?, integer(args[2])?];
    if count >= most {
        let setting = match runtime.terms().host_limits().door(Limit::Instructions) {
            Door::Command => "--max-steps",
            Door::Python => "Engine.plan(max_steps=...)",
            Door::Rust | Door::JavaScript | Door::Request => "Tools::max_steps",
        };
        fail!(Limit, "the limit of {most} steps was reached; raise it with {setting}");
    }
    runtime.meter.charge(price as usize).map(|()| Val::Int(count + 1))
}

/// The host's variable of this name, or `Absent`.
pub(super) fn given(runtime: &mut Runtime, name: Val) -> Result<Val> {
    let name = runtime.heap.text(text(name, "a name")?).to_owned();
    let name = runtime.key(&name)?;
    Ok(runtime.variable(Scope::Local, name)?.unwrap_or(Val::Absent))
}

fn list(value: Val, what: &str) -> Result<Id> {
    let Val::List(id) = value else { fail!(Type, "{what} must be a list, not {}", value.type_name()) };
    Ok(id)
}

pub(super) fn items(_: &mut Runtime, args: &Args) -> Result<Val> {
    list(args[0], "what 'foreach' goes through").map(Val::List)
}

/// A value that is as true as this one. Only the host knows that of a handle.
pub(super) fn truth(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let test =
        matches!(args[0], Val::Opaque(_)).then(|| runtime.terms().vocabulary().find(&member_key("truth", "", "")));
    test.flatten().map_or(Ok(args[0]), |test| call_host(runtime, test, args[0], &[], &[]))
}

pub(super) fn index(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    runtime.meter.charge(8)?;
    let items = runtime.heap.list(list(args[0], "what is indexed")?);
    if !args[1].is_integer() {
        fail!(Type, "list indices must be integers, not {}", args[1].type_name());
    }
    let at = args[1].as_small().and_then(|index| position(index, items.len()));
    at.map(|at| items[at]).ok_or_else(|| error!(Index, "list index out of range, for a list of {}", items.len()))
}

/// The host's function for a member of an object.
fn member(runtime: &mut Runtime, kind: &str, owner: Val, name: Val) -> Result<Id> {
    let (heap, vocabulary, name) = (&runtime.heap, runtime.terms().vocabulary(), text(name, "a name")?);
    runtime.meter.charge(8 + name.len() / 4)?;
    let (name, type_name) =
        (heap.text(name), if let Val::Opaque(id) = owner { &heap.opaque(id).type_name } else { owner.type_name() });
    let found = vocabulary.find(&member_key(kind, name, type_name)).filter(|_| matches!(owner, Val::Opaque(_)));
    found.ok_or_else(|| error!(Attribute, "{} has no {kind} {} that a plan may use", Quoted(type_name), Quoted(name)))
}

/// A registered attribute of an object, or a key of a dict.
pub(super) fn attribute(runtime: &mut Runtime, owner: Val, name: Val) -> Result<Val> {
    if let (Val::Dict(dict), Val::Str(key)) = (owner, name) {
        runtime.meter.charge(2 + key.len() / 16)?;
        let found = runtime.heap.find_key(dict, hash_text(runtime.heap.text(key)), name, &mut runtime.meter)?;
        return found
            .map(|at| runtime.heap.dict(dict).entries[at].value)
            .ok_or_else(|| error!(Key, "the object has no key {}", Quoted(runtime.heap.text(key))));
    }
    member(runtime, "attribute", owner, name).and_then(|getter| call_host(runtime, getter, owner, &[], &[]))
}

pub(super) fn method(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    member(runtime, "method", args[0], args[1])
        .and_then(|method| runtime.heap.add_method(args[0], method, &mut runtime.meter))
}

pub(super) fn map_attribute(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let mapped = runtime.heap.copy_list(list(args[0], "'list'")?, &mut runtime.meter)?;
    for at in 0..runtime.heap.list(mapped).len() {
        let value = attribute(runtime, runtime.heap.list(mapped)[at], args[1])?;
        runtime.heap.list_mut(mapped, &mut runtime.meter)?[at] = value;
    }
    Ok(Val::List(mapped))
}

pub(super) fn filter_mask(runtime: &mut Runtime, args: &Args) -> Result<Val> {
    let (items, mask) = (runtime.heap.list(list(args[0], "'items'")?), runtime.heap.list(list(args[1], "'mask'")?));
    if items.len() != mask.len() {
        fail!(Value, "the mask has {} items, and must have {}, as 'items' has", mask.len(), items.len());
    }
    let mut kept = Vec::new();
    for (&item, &flag) in items.iter().zip(mask) {
        runtime.meter.charge(1)?;
        match flag {
            Val::True => runtime.meter.allocate_items::<Val>(1).map(|()| kept.push(item))?,
            Val::False => {}
            _ => fail!(Type, "the mask must hold only true and false, not {}", flag.type_name()),
        }
    }
    runtime.heap.add_list(kept, &mut runtime.meter).map(Val::List)
}
