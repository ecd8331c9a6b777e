//! What a template of this dialect holds: the parser says what it refuses, and the tags say the rest.

use super::call::{Call, Work, typed_arguments};
use super::parse::parse;
use super::tags::{Kind, Macro, Tag, Tags};
use crate::base::error::{Result, Span};
use crate::base::meter::Meter;
use crate::runtime::store::Scope;
use crate::template::HostMacros;
use crate::template::macros::table::Action;
use crate::template::macros::{Arguments, keywords};
use crate::template::observation::{Access, Fault, OBSERVATION_BYTES, Observation, Observations};

pub(crate) fn survey(source: &str, hosts: &HostMacros, meter: &mut Meter) -> Result<Observations> {
    let mut observations = Observations::new();
    let mut tags = Tags::new();
    let mut report = |fault, error: crate::Error, meter: &mut Meter| {
        meter.allocate(8 * OBSERVATION_BYTES)?;
        observations.push((error.place().unwrap_or_default(), Observation::Refused(fault, error)));
        Ok(())
    };
    parse(source, hosts, &mut tags, &mut report, meter)?;
    let is_sound = observations.is_empty();
    // Where in the observations each open loop is.
    let mut loops = Vec::new();
    for (at, &Tag { kind, span, .. }) in tags.iter().enumerate() {
        meter.allocate(2 * OBSERVATION_BYTES)?;
        let variable = |access, name: Span| Observation::Variable(Scope::Local, access, source[name.range()].into());
        match kind {
            Kind::Name(name, None) | Kind::Path(name) => observations.push((span, variable(Access::Read, name))),
            Kind::Name(_, Some(row)) => observations.extend(fixed_variable(row.action).map(|read| (span, read))),
            Kind::Expression(code) | Kind::If(code) | Kind::Elif(code) => {
                observations.push((code, Observation::Expression))
            }
            Kind::Snippet(code) => observations.push((code, Observation::Code)),
            Kind::Each(item, items) => {
                observations.push((items, Observation::Expression));
                loops.push(observations.len());
                observations.push((Span::new(span.end as usize, source.len()), Observation::Loop(item)));
            }
            Kind::EndEach => loops.pop().into_iter().for_each(|open| observations[open].0.end = span.start),
            // After a mistake, the blocks among its arguments may not be whole.
            Kind::Macro(call) if is_sound || call.inner_count == 0 => {
                let inner = &tags[at + 1..][..call.inner_count as usize];
                let mut add = |observation| observations.push((span, observation));
                look_at((source, span), &call, inner, hosts, &mut add, meter)?;
            }
            _ => {}
        }
    }
    Ok(observations)
}

fn fixed_variable(action: Action) -> Option<Observation> {
    let name = match action {
        Action::Name(name) | Action::CardText(name) => name,
        Action::Keywords => keywords::HISTORY,
        _ => return None,
    };
    Some(Observation::Variable(Scope::Local, Access::Optional, name.into()))
}

fn look_at(
    (source, span): (&str, Span),
    call: &Macro,
    inner: &[Tag],
    hosts: &HostMacros,
    add: &mut impl FnMut(Observation),
    meter: &mut Meter,
) -> Result<()> {
    fixed_variable(call.row.action).into_iter().for_each(&mut *add);
    let typed = typed_arguments(source, call, inner, meter)?;
    if let Some((given, takes)) = call.row.miscount(Arguments::new(&typed, None)) {
        add(Observation::ArgumentCount(call.name, given, takes.into()));
    }
    let (before, after) = (&source[..span.start as usize], &source[span.end as usize..]);
    if let Some(how) = call.row.pitfall.filter(|_| inner.is_empty()).and_then(|pitfall| pitfall(before, &typed, after))
    {
        add(Observation::Foreign(how));
    }
    match Call::new(source, call, inner, hosts, meter) {
        Ok(Call { work: Work::Variable(operation), arguments }) => {
            let path = arguments[0];
            // The part of the path that no inner tag supplies.
            let fixed_end = inner.first().map_or(path.end, |tag| tag.taken.start.clamp(path.start, path.end));
            let fixed = &source[path.start as usize..fixed_end as usize];
            for &access in operation.accesses() {
                match access {
                    Access::Write if fixed_end < path.end => {
                        add(Observation::Variable(Scope::Local, Access::WriteAnyFrom, fixed.into()))
                    }
                    _ if fixed_end < path.end || fixed.is_empty() => {}
                    _ => add(Observation::Variable(Scope::Local, access, fixed.into())),
                }
            }
        }
        Ok(_) => {}
        Err(error) if error.is_fatal() => return Err(error),
        Err(error) => add(Observation::Refused(Fault::BadArgument, error)),
    }
    Ok(())
}
