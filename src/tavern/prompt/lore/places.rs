//! Where the content of the active entries goes.

use std::collections::BTreeMap;

use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::base::sorting;
use crate::tavern::files::{Entry, Format, Placement, Position, Role, Timing, Typed};
use crate::tavern::prompt::origin::Origin;
use crate::tavern::prompt::runner::Runner;
use crate::tavern::prompt::scripts::Scripts;
use crate::tavern::prompt::segment::Segment;
use crate::template::scene::Mode;

#[derive(Default)]
pub(in crate::tavern::prompt) struct Places<'p> {
    pub before: Option<Segment<'p>>,
    pub after: Option<Segment<'p>>,
    pub above_note: Option<Segment<'p>>,
    pub below_note: Option<Segment<'p>>,
    pub at_depth: Vec<(usize, Role, Segment<'p>)>,
    pub before_examples: Vec<Segment<'p>>,
    pub after_examples: Vec<Segment<'p>>,
}

impl<'p> Places<'p> {
    /// It also fills the outlets of the scene.
    pub fn of(
        mut active: Vec<(&'p Entry, Segment<'p>)>,
        scripts: &mut Scripts<'p>,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<Self> {
        runner.meter().allocate_items::<Segment>(4 * active.len())?;
        sorting::sort_by(&mut active, |(a, _), (b, _)| b.order.total_cmp(&a.order));
        for (entry, content) in &mut active {
            let depth = if let Position::AtDepth(depth, _) = entry.position {
                Some(depth.try_into().unwrap_or(isize::MAX))
            } else {
                None
            };
            scripts.apply(content, (Timing::Prompt, Placement::Lore, depth), runner)?;
        }
        let mut places = Self::default();
        let [mut before, mut after, mut above_note, mut below_note]: [Vec<_>; 4] = Default::default();
        let (mut at_depth, mut outlets) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<&str, Vec<_>>::new());
        for (entry, content) in active.into_iter().rev() {
            match &entry.position {
                _ if content.is_empty() => runner.leave_out(&content, "it came out empty")?,
                Position::Before => before.push(content),
                Position::After => after.push(content),
                Position::AboveNote => above_note.push(content),
                Position::BelowNote => below_note.push(content),
                Position::AtDepth(depth, role) => at_depth.entry((*depth, *role)).or_default().push(content),
                Position::BeforeExamples => places.before_examples.push(content),
                Position::AfterExamples => places.after_examples.push(content),
                Position::Outlet(name) if !name.is_empty() => outlets.entry(name).or_default().push(content),
                Position::Outlet(_) | Position::Unknown => runner.leave_out(&content, "it has no place to go")?,
            }
        }
        let meter = runner.meter();
        (places.before, places.after) = (Segment::join(before, meter)?, Segment::join(after, meter)?);
        (places.above_note, places.below_note) = (Segment::join(above_note, meter)?, Segment::join(below_note, meter)?);
        for ((depth, role), contents) in at_depth {
            places.at_depth.extend(Segment::join(contents, meter)?.map(|text| (depth, role, text)));
        }
        for (name, contents) in outlets {
            for content in &contents {
                runner.leave_out(content, "nothing that is sent prints its outlet")?;
                if let Some(explanation) = &mut runner.explanation {
                    explanation.carried.note_in_outlet(name, content);
                }
            }
            let Some(text) = Segment::join(contents.into_iter().rev(), runner.meter())? else { continue };
            runner.meter().allocate(name.len())?;
            let text = text.to_marked(runner.meter())?;
            runner.scene().outlets.insert(name.into(), text);
        }
        for example in places.before_examples.iter_mut().chain(&mut places.after_examples) {
            *example = runner.run_as(example.take(), Mode::Card)?.without("\r", runner.meter())?;
        }
        places.before_examples.reverse();
        Ok(places)
    }
}

/// Lore in the preset's `wi_format`, unless that is blank.
pub(in crate::tavern::prompt) fn formatted<'p>(
    lore: Segment<'p>,
    format: &'p Typed,
    meter: &mut Meter,
) -> Result<Segment<'p>> {
    meter.charge_scan(format.text.len())?;
    if &*format.text == "{0}" || format.text.trim().is_empty() {
        return Ok(lore);
    }
    let mut whole = Segment::empty(Origin::Format(Format::Lore));
    for (at, piece) in format.text.split("{0}").enumerate() {
        if at > 0 {
            whole.push_part(&lore, 0..lore.text().len(), meter)?;
        }
        whole.push(piece, meter)?;
    }
    whole.add_origins(lore.origins());
    lore.discard(meter);
    Ok(whole)
}
