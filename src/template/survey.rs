//! What can be told about a template without running it.

use super::observation::{OBSERVATION_BYTES, Observation, Observations};
use super::{HostMacros, macros, sillytavern, smarttavern, standard};
use crate::base::error::{Result, Span};
use crate::base::meter::Meter;
use crate::base::sorting;
use crate::runtime::options::Dialect;

pub(crate) fn survey(source: &str, dialect: Dialect, hosts: &HostMacros, meter: &mut Meter) -> Result<Observations> {
    super::check_size(source, meter.limits)?;
    let mut observations = match dialect {
        Dialect::Standard => standard::survey(source, hosts, meter),
        Dialect::SmartTavern => smarttavern::survey(source, hosts, meter),
        Dialect::SillyTavern => sillytavern::survey(source, hosts, meter),
    }?;
    let mut add = |start: usize, len: usize, how| {
        meter
            .allocate(OBSERVATION_BYTES)
            .map(|()| observations.push((Span::new(start, start + len), Observation::Foreign(how))))
    };
    // Two dialects have a form in angle brackets that the others leave as text.
    for at in memchr::memchr_iter(b'<', source.as_bytes()) {
        let (is_doubled, rest) = (source[..at].ends_with('<'), &source[at + 1..]);
        let name = &rest[..rest.bytes().take(32).take_while(u8::is_ascii_alphabetic).count()];
        match (dialect, sillytavern::marker(&source.as_bytes()[at..])) {
            (Dialect::SmartTavern, Some((len, _))) if !is_doubled => {
                add(at, len, "is a name only in the sillytavern dialect")?
            }
            (Dialect::SillyTavern | Dialect::Standard, None)
                if is_doubled
                    && rest[name.len()..].starts_with([':', '>'])
                    && is_built_in(name, Dialect::SmartTavern) =>
            {
                add(at - 1, 2 + name.len(), "opens a macro only in the smarttavern dialect")?
            }
            _ => {}
        }
    }
    sorting::sort_by_key(&mut observations, |(span, _)| span.start);
    Ok(observations)
}

/// The names of a dialect's own macros.
pub(crate) fn names(dialect: Dialect) -> Box<dyn Iterator<Item = &'static str>> {
    match dialect {
        Dialect::Standard | Dialect::SmartTavern => Box::new(macros::table::names()),
        Dialect::SillyTavern => Box::new(sillytavern::names()),
    }
}

pub(crate) fn is_built_in(name: &str, dialect: Dialect) -> bool {
    names(dialect).any(|known| known.eq_ignore_ascii_case(name))
}

/// Whether a name is `.x` or `$x`, perhaps with more after it.
pub(crate) fn is_shorthand(name: &str) -> bool {
    sillytavern::shorthand(name).is_some()
}

/// Whether this is one of the variables that the built-in names print, which hosts give.
pub(crate) fn is_host_variable(name: &str) -> bool {
    name.starts_with("chat_") || sillytavern::variables_of_names().any(|known| known == name)
}
