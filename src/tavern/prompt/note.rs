//! The author's note.

use super::origin::Origin;
use super::segment::Segment;
use super::settings::{NoteSettings, PersonaPosition};
use crate::base::error::Result;
use crate::base::meter::Meter;

impl NoteSettings {
    pub(super) fn is_due(&self, user_messages: usize) -> bool {
        self.interval == 1 || self.interval > 0 && user_messages > 0 && user_messages.is_multiple_of(self.interval)
    }

    /// The note between the lore that goes above it and below it. Nothing of it has run.
    pub(super) fn with_lore<'p>(
        &'p self,
        [above, below]: [Option<Segment<'p>>; 2],
        meter: &mut Meter,
    ) -> Result<Segment<'p>> {
        let mut whole = Segment::empty(Origin::Note);
        if let Some(above) = above {
            whole.append(above, meter)?;
        }
        whole.push("\n", meter)?;
        whole.push(&self.text.text, meter)?;
        whole.push("\n", meter)?;
        if let Some(below) = below {
            whole.append(below, meter)?;
        }
        let text = whole.text();
        let kept = usize::from(text.starts_with('\n'))..text.len() - usize::from(text.ends_with('\n'));
        whole.cut(kept, meter)
    }
}

/// A note that is due, with the persona above or below it, if that is where it goes.
pub(super) fn with_persona<'p>(
    note: Segment<'p>,
    (persona, position): (&mut Segment<'p>, PersonaPosition),
    meter: &mut Meter,
) -> Result<Segment<'p>> {
    let (first, second) = match position {
        _ if persona.is_empty() => return Ok(note),
        PersonaPosition::AboveNote => (persona.take(), note),
        PersonaPosition::BelowNote => (note, persona.take()),
        _ => return Ok(note),
    };
    let mut whole = Segment::empty(first.origin);
    whole.push_whole(&first, meter)?;
    whole.add_origins(first.origins().skip(1));
    whole.push("\n", meter)?;
    whole.append(second, meter).map(|()| whole)
}
