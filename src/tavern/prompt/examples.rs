//! Example dialogue, as messages.

use std::ops::Range;

use super::message::Message;
use super::segment::Segment;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::semantics::javascript;
use crate::tavern::files::Role;
use crate::template::example_blocks;

/// The messages of one example. They are sent or dropped together.
pub(super) type Block<'p> = Vec<Message<'p>>;

/// Who a turn can be from: a name in the text, and the `name` of the message.
type Speaker<'s> = (&'s str, &'static str);

/// Appends the blocks of `text`, each of which starts with `opener`. `names` are the user's and the character's.
pub(super) fn add_blocks<'p>(
    blocks: &mut Vec<Block<'p>>,
    text: &Segment<'p>,
    opener: &Segment<'p>,
    names: [&str; 2],
    meter: &mut Meter,
) -> Result<()> {
    meter.charge_scan(text.text().len())?;
    for block in example_blocks(text.text()) {
        let kept = javascript::trim(&text.text()[block.clone()], meter)?;
        meter.allocate_items::<Message>(4)?;
        let mut messages = vec![Message::opener(opener.copy(meter)?)];
        let speakers = [(names[0], "example_user"), (names[1], "example_assistant")];
        add_turns(&mut messages, text, block.start + kept.start..block.start + kept.end, speakers, meter)?;
        blocks.push(messages);
    }
    Ok(())
}

/// A turn ends only where the other speaker begins a line. What comes before the first speaker joins that turn.
fn add_turns<'p>(
    messages: &mut Block<'p>,
    text: &Segment<'p>,
    block: Range<usize>,
    speakers: [Speaker; 2],
    meter: &mut Meter,
) -> Result<()> {
    let (mut current, mut turn_start, mut line_start) = (None, block.start, block.start);
    for line in text.text()[block.clone()].split_inclusive('\n') {
        meter.charge(2)?;
        let begins = |(name, _): &Speaker| line.strip_prefix(name).is_some_and(|rest| rest.starts_with(':'));
        if let Some(speaker) = speakers.into_iter().find(begins)
            && let Some(previous) = current.replace(speaker).filter(|&previous| previous != speaker)
        {
            messages.push(turn(text, turn_start..line_start, previous, meter)?);
            turn_start = line_start;
        }
        line_start += line.len();
    }
    if let Some(speaker) = current {
        messages.push(turn(text, turn_start..block.end, speaker, meter)?);
    }
    Ok(())
}

fn turn<'p>(text: &Segment<'p>, lines: Range<usize>, (name, field): Speaker, meter: &mut Meter) -> Result<Message<'p>> {
    meter.allocate_items::<Message>(2)?;
    let label = format!("{name}:");
    let label_start = lines.start + text.text()[lines.clone()].find(&label).unwrap_or(0);
    let mut said = text.part(lines.start..label_start, meter)?;
    said.push_part(text, label_start + label.len()..lines.end, meter)?;
    Ok(Message { name: Some(field.into()), ..Message::new(Role::System, said.stripped(meter)?) })
}
