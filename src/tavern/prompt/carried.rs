//! For an explanation: the texts that macros and variables carry into other texts.
//!
//! A macro may print a text only to test it or to store it. So a text counts as carried where a macro printed it and
//! its beginning is then found.

use std::rc::Rc;

use super::facts;
use super::origin::Origin;
use super::segment::Segment;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::base::platform::{HashMap, HashSet};
use crate::data::Val;
use crate::template::scene::Printed;

#[derive(Clone)]
pub(super) struct Trace<'p> {
    origin: Origin<'p>,
    beginning: Rc<str>,
}

impl<'p> Trace<'p> {
    fn new(origin: Origin<'p>, text: &str) -> Self {
        Self { origin, beginning: Printed::beginning(text).into() }
    }
}

#[derive(Default)]
pub(super) struct Carried<'p> {
    /// The last message, the user's last and the assistant's last.
    pub last: [Option<Origin<'p>>; 3],
    /// The prompt that `{{original}}` prints.
    pub original: Option<Origin<'p>>,
    in_outlets: HashMap<&'p str, Vec<Trace<'p>>>,
    in_values: HashMap<Val, Vec<Trace<'p>>>,
}

/// Those of `traces` that are in `text`, once each.
fn found_in<'p>(text: &str, traces: &[Trace<'p>], meter: &mut Meter) -> Result<Vec<Trace<'p>>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::default());
    for trace in traces.iter().filter(|trace| !trace.beginning.is_empty()) {
        let place = memchr::memmem::find(text.as_bytes(), trace.beginning.as_bytes());
        meter.charge_bulk(256 + place.unwrap_or(text.len()))?;
        if place.is_some() && seen.insert(trace.origin.identity()) {
            found.push(trace.clone());
        }
    }
    Ok(found)
}

impl<'p> Carried<'p> {
    pub fn note_in_outlet(&mut self, name: &'p str, content: &Segment<'p>) {
        self.in_outlets.entry(name).or_default().push(Trace::new(content.origin, content.text()));
    }

    /// The texts that the macros of one run have printed.
    pub fn traces(&self, printed: &[Printed], meter: &mut Meter) -> Result<Vec<Trace<'p>>> {
        let (mut traces, mut seen) = (Vec::new(), HashSet::default());
        for printed in printed.iter().filter(|&printed| seen.insert(printed)) {
            let known = match printed {
                Printed::Value(value) => self.in_values.get(value),
                Printed::Outlet(name) => self.in_outlets.get(&**name),
                Printed::Name { variable, beginning } => {
                    let origin =
                        if &**variable == "original" { self.original } else { facts::origin_of(variable, self.last) };
                    traces.extend(origin.map(|origin| Trace::new(origin, beginning)));
                    None
                }
            };
            meter.allocate_items::<Trace>(known.map_or(0, Vec::len))?;
            traces.extend(known.into_iter().flatten().cloned());
        }
        Ok(traces)
    }

    /// A run of `writer`, which printed `traces`, has changed a variable from `old` to `new`.
    pub fn note_write(
        &mut self,
        (writer, traces): (Origin<'p>, &[Trace<'p>]),
        [(old, old_text), (new, text)]: [(Val, &str); 2],
        meter: &mut Meter,
    ) -> Result<()> {
        let (mut held, added) = match text.strip_prefix(old_text) {
            Some(added) => (self.in_values.get(&old).cloned().unwrap_or_default(), added),
            None => (Vec::new(), text),
        };
        held.push(Trace::new(writer, added));
        held.extend(found_in(added, traces, meter)?);
        meter.charge_bulk(old_text.len())?;
        meter.allocate(256 + size_of_val(&held[..]))?;
        self.in_values.insert(new, held);
        Ok(())
    }
}

/// Adds to a text that has run the origins of what it now holds.
pub(super) fn add_origins<'p>(text: &mut Segment<'p>, traces: &[Trace<'p>], meter: &mut Meter) -> Result<()> {
    let mut found = found_in(text.text(), traces, meter)?;
    if !found.is_empty() {
        let known: HashSet<_> = text.origins().map(Origin::identity).collect();
        meter.allocate_items::<Origin>(known.len() + found.len())?;
        found.retain(|trace| !known.contains(&trace.origin.identity()));
        text.add_origins(found.iter().map(|trace| trace.origin));
    }
    Ok(())
}
