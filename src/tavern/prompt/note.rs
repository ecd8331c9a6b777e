//! The author's note.

use super::origin::Origin;
use super::segment::Segment;
use super::settings::NoteSettings;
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
