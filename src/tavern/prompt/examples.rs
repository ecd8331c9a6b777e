//! Example dialogue, as messages.

use std::ops::Range;

use super::group::Cast;
use super::message::Message;
use super::segment::Segment;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::semantics::javascript;
use crate::tavern::files::Role;
use crate::template::example_blocks;

/// The messages of one example. They are sent or dropped together.
pub(super) type Block<'p> = Vec<Message<'p>>;

/// Who can speak in an example.
#[derive(Clone, Copy)]
pub(super) struct Speakers<'s> {
    pub user: &'s str,
    pub character: &'s str,
    pub cast: Option<&'s Cast>,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    User,
    Character,
}

/// Appends the blocks of `text`, each of which starts with `opener`.
pub(super) fn add_blocks<'p>(
    blocks: &mut Vec<Block<'p>>,
    text: &Segment<'p>,
    opener: &Segment<'p>,
    speakers: Speakers,
    meter: &mut Meter,
) -> Result<()> {
    meter.charge_scan(text.text().len())?;
    for block in example_blocks(text.text()) {
        let kept = javascript::trim(&text.text()[block.clone()], meter)?;
        meter.allocate_items::<Message>(4)?;
        let mut messages = vec![Message::standing_alone(opener.copy(meter)?)];
        add_turns(&mut messages, text, block.start + kept.start..block.start + kept.end, speakers, meter)?;
        blocks.push(messages);
    }
    Ok(())
}

/// A turn ends only where the other side begins a line. What comes before the first speaker joins that turn.
fn add_turns<'p>(
    messages: &mut Block<'p>,
    text: &Segment<'p>,
    block: Range<usize>,
    mut speakers: Speakers,
    meter: &mut Meter,
) -> Result<()> {
    let (own_name, cast) = (speakers.character, speakers.cast);
    let (mut current, mut turn_start, mut line_start) = (None, block.start, block.start);
    for line in text.text()[block.clone()].split_inclusive('\n') {
        meter.charge(2 + cast.map_or(0, |cast| cast.members.len()))?;
        let begins = |name: &str| line.strip_prefix(name).is_some_and(|rest| rest.starts_with(':'));
        let side = if begins(speakers.user) {
            Some(Side::User)
        } else if begins(own_name) {
            Some(Side::Character)
        } else if let Some(other) = cast.and_then(|cast| cast.others().find(|name| begins(name))) {
            speakers.character = other;
            Some(Side::Character)
        } else {
            None
        };
        if let Some(side) = side
            && let Some(previous) = current.replace(side).filter(|&previous| previous != side)
        {
            messages.push(turn(text, turn_start..line_start, (previous, speakers), meter)?);
            turn_start = line_start;
        }
        line_start += line.len();
    }
    if let Some(side) = current {
        messages.push(turn(text, turn_start..block.end, (side, speakers), meter)?);
    }
    Ok(())
}

fn turn<'p>(
    text: &Segment<'p>,
    lines: Range<usize>,
    (side, speakers): (Side, Speakers),
    meter: &mut Meter,
) -> Result<Message<'p>> {
    meter.allocate_items::<Message>(2)?;
    let (name, field) = match side {
        Side::User => (speakers.user, "example_user"),
        Side::Character => (speakers.character, "example_assistant"),
    };
    let label = format!("{name}:");
    let lost = match text.text()[lines.clone()].find(&label) {
        Some(at) => lines.start + at..lines.start + at + label.len(),
        None => lines.start..lines.start,
    };
    let mut said = text.part(lines.start..lost.start, meter)?;
    said.push_part(text, lost.end..lines.end, meter)?;
    let mut said = said.stripped(meter)?;
    if speakers.cast.is_some() {
        said = said.labelled(name, meter)?;
    }
    Ok(Message { name: Some(field.into()), ..Message::new(Role::System, said) })
}
