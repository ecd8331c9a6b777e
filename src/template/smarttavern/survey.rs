//! What a template of this dialect holds, as far as its typed text shows.

use super::marks::find_delimiter;
use super::{Action, Arguments, Call, HISTORY, recognise};
use crate::error::{Result, Span};
use crate::meter::Meter;
use crate::runtime::Scope;
use crate::semantics::text::{is_space, strip};
use crate::template::HostMacros;
use crate::template::survey::{Access, SIGHT_BYTES, Sight, Sights};

struct Opener {
    at: usize,
    /// Where the first macro inside it starts.
    inner: Option<usize>,
}

pub(crate) fn survey(source: &str, hosts: &HostMacros, meter: &mut Meter) -> Result<Sights> {
    let (bytes, mut at, mut sights) = (source.as_bytes(), 0, Sights::new());
    // The open `{{`, and the open `<<`.
    let mut open: [Vec<Opener>; 2] = Default::default();
    while let Some(gap) = find_delimiter(&bytes[at..]) {
        meter.charge(1)?;
        let (start, byte) = (at + gap, bytes[at + gap]);
        let (is_mark, kind) = (bytes.get(start + 1) == Some(&byte), usize::from(byte <= b'>'));
        at = start + 1 + usize::from(is_mark);
        if !is_mark {
            continue;
        } else if let b'{' | b'<' = byte {
            meter.allocate(3 * SIGHT_BYTES)?;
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
                sights.push((whole, Sight::Unknown(Span::new(name.start, name.start + len))));
            }
            continue;
        };
        while open[1 - kind].pop_if(|other| other.at > opener.at).is_some() {}
        open.iter_mut()
            .filter_map(|openers| openers.last_mut())
            .for_each(|outer| _ = outer.inner.get_or_insert(opener.at));
        meter.charge(8 + inside.len() / 4)?;
        look_at(call, source, whole, opener.inner.map(|_| typed), &mut sights);
    }
    sights.extend(open.iter().flatten().map(|opener| (Span::new(opener.at, opener.at + 2), Sight::Unclosed)));
    Ok(sights)
}

/// `typed` is how much of the inside comes before an inner macro, if there is one.
fn look_at(call: Call, source: &str, whole: Span, typed: Option<usize>, sights: &mut Sights) {
    let inside = whole.skip(2).first(whole.len() - 4);
    let text = &source[inside.range()];
    let name = strip(text, 0..call.arguments_start());
    let name = inside
        .skip(name.start)
        .first(text[name].bytes().take_while(|&byte| byte.is_ascii_alphabetic() || byte == b'_').count());
    let (lower, arguments) = (
        source[name.range()].to_ascii_lowercase().replace("global", ""),
        Arguments::new(text, None).slice(call.arguments.range()),
    );
    let path = match lower.as_str() {
        "setvar" => arguments.pair().0,
        "addvar" => arguments.items().next().unwrap_or(arguments).pair().0,
        _ => arguments.stripped(),
    };
    // The part of the path that no inner macro supplies.
    let fixed = path.text.split(['{', '<']).next().filter(|_| typed.is_some()).unwrap_or(path.text);
    let mut add = |sight| sights.push((whole, sight));
    let mut variable = |access, name: &str| add(Sight::Variable(Scope::Local, access, name.into()));
    match (call.action, lower.as_str()) {
        (Action::Read(name), _) => variable(Access::Optional, name),
        (Action::Keywords, _) => variable(Access::Optional, HISTORY),
        (Action::Get, _) if fixed == path.text && !fixed.is_empty() => variable(Access::Read, fixed),
        (_, "setvar" | "addvar" | "incvar" | "decvar") if fixed != path.text => variable(Access::WriteAnyFrom, fixed),
        (_, "setvar") if !fixed.is_empty() => variable(Access::Write, fixed),
        (_, "addvar" | "incvar" | "decvar") if !fixed.is_empty() => {
            [Access::Optional, Access::Write].into_iter().for_each(|access| variable(access, fixed))
        }
        (Action::Python, _) if typed.is_some() => variable(Access::WriteAnyFrom, ""),
        (Action::Python, _) => {
            return sights.push((inside.skip(call.arguments_start()).first(arguments.text.len()), Sight::Code));
        }
        (_, "trim")
            if source[..whole.start as usize].ends_with('\n')
                || source[whole.end as usize..].starts_with(['\n', '\r']) =>
        {
            add(Sight::Foreign("removes the line breaks around it only in the sillytavern dialect"))
        }
        (_, "datetimeformat") if typed.is_none() && !arguments.text.is_empty() && !arguments.text.contains('%') => {
            add(Sight::Foreign("has no % directive, and only the sillytavern dialect reads tokens such as HH:mm"))
        }
        _ => {}
    }
    let listed = if arguments.text.is_empty() { 0 } else { arguments.items().count() };
    let paired = usize::from(listed > 0) + usize::from(arguments.has(":"));
    let (given, takes, words) = match (call.action, lower.as_str()) {
        (Action::Host(_) | Action::TimeInName, _) => return,
        (Action::Read(_), _)
        | (_, "newline" | "noop" | "trim" | "enable" | "time" | "isotime" | "date" | "isodate" | "weekday") => {
            (listed, 0, "none")
        }
        (_, "add" | "sub" | "mul" | "div" | "max" | "min") => (listed, 2, "2"),
        (_, "setvar" | "timediff") => (paired, 2, "2"),
        (_, "addvar") => (listed.max(paired), 2, "2"),
        (_, "incvar" | "decvar" | "random" | "pick" | "keywords") => (listed.min(1), 1, "at least 1"),
        _ => return,
    };
    if given != takes && typed.is_none() {
        sights.push((whole, Sight::ArgumentCount(name, given, words.into())));
    }
}
