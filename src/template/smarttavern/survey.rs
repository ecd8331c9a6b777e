//! What a template of this dialect holds, as far as its typed text shows.

use super::call::{Call, Target, recognise};
use super::marks::{Delimiter, family_of, is_opening};
use crate::base::error::{Result, Span};
use crate::base::meter::Meter;
use crate::runtime::store::Scope;
use crate::semantics::text::{is_space, strip};
use crate::template::HostMacros;
use crate::template::macros::table::Action;
use crate::template::macros::{Arguments, keywords};
use crate::template::observation::{Access, OBSERVATION_BYTES, Observation, Observations};

struct Opener {
    at: usize,
    /// Where the first macro inside it starts.
    inner: Option<usize>,
}

pub(crate) fn survey(source: &str, hosts: &HostMacros, meter: &mut Meter) -> Result<Observations> {
    let (bytes, mut at, mut observations) = (source.as_bytes(), 0, Observations::new());
    // The open `{{`, and the open `<<`.
    let mut open: [Vec<Opener>; 2] = Default::default();
    while let Some(delimiter) = Delimiter::next(bytes, at) {
        meter.charge(1)?;
        let (start, kind) = (delimiter.start, family_of(delimiter.byte));
        at = delimiter.end();
        if !delimiter.is_doubled {
            continue;
        } else if is_opening(delimiter.byte) {
            meter.allocate(3 * OBSERVATION_BYTES)?;
            open[kind].push(Opener { at: start, inner: None });
            continue;
        }
        let Some(opener) = open[kind].pop() else { continue };
        let (whole, inside) = (Span::new(opener.at, at), Span::new(opener.at + 2, start));
        let typed = opener.inner.unwrap_or(start) - opener.at - 2;
        let Some(call) = recognise(&source[inside.range()], typed, hosts, meter)? else {
            let name = strip(source, inside.first(typed).range());
            let len = source[name.clone()].find(|c| is_space(c) || matches!(c, ':' | '{' | '<')).unwrap_or(name.len());
            // A macro may supply the name.
            if opener.inner != Some(name.start + len) {
                observations.push((whole, Observation::Unknown(Span::new(name.start, name.start + len))));
            }
            continue;
        };
        while open[1 - kind].pop_if(|other| other.at > opener.at).is_some() {}
        open.iter_mut()
            .filter_map(|openers| openers.last_mut())
            .for_each(|outer| _ = outer.inner.get_or_insert(opener.at));
        meter.charge(8 + inside.len() / 4)?;
        look_at(call, source, whole, opener.inner.map(|_| typed), &mut observations);
    }
    observations
        .extend(open.iter().flatten().map(|opener| (Span::new(opener.at, opener.at + 2), Observation::Unclosed)));
    Ok(observations)
}

/// `typed` is how much of the inside comes before an inner macro, if there is one.
fn look_at(call: Call, source: &str, whole: Span, typed: Option<usize>, observations: &mut Observations) {
    let inside = whole.skip(2).first(whole.len() - 4);
    let text = &source[inside.range()];
    let name = strip(text, 0..call.arguments.start as usize);
    let name = inside
        .skip(name.start)
        .first(text[name].bytes().take_while(|&byte| byte.is_ascii_alphabetic() || byte == b'_').count());
    let arguments = Arguments::new(text, None).slice(call.arguments.range());
    let mut add = |observation| observations.push((whole, observation));
    let mut variable = |access, name: &str| add(Observation::Variable(Scope::Local, access, name.into()));
    let row = match call.target {
        Target::Comment => return,
        Target::PlainName => return variable(Access::Read, arguments.text),
        Target::Macro(row) => row,
    };
    match row.action {
        Action::Name(name) | Action::CardText(name) => variable(Access::Optional, name),
        Action::Keywords => variable(Access::Optional, keywords::HISTORY),
        Action::Variable(operation) => {
            let path = operation.split(arguments).0.text;
            // The part of the path that no inner macro supplies.
            let fixed = path.split(['{', '<']).next().filter(|_| typed.is_some()).unwrap_or(path);
            if fixed != path && operation.accesses().contains(&Access::Write) {
                variable(Access::WriteAnyFrom, fixed);
            } else if fixed == path && !path.is_empty() {
                operation.accesses().iter().for_each(|&access| variable(access, path));
            }
        }
        Action::Python if typed.is_some() => variable(Access::WriteAnyFrom, ""),
        Action::Python => return observations.push((arguments.span_in(source), Observation::Code)),
        Action::Host(_) | Action::Print(_) | Action::Choose | Action::Run(..) => {}
    }
    if typed.is_some() {
        return;
    }
    let (before, after) = (&source[..whole.start as usize], &source[whole.end as usize..]);
    if let Some(how) = row.pitfall.and_then(|pitfall| pitfall(before, arguments.text, after)) {
        add(Observation::Foreign(how));
    }
    if let Some((given, takes)) = row.miscount(arguments) {
        add(Observation::ArgumentCount(name, given, takes.into()));
    }
}
