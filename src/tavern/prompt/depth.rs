//! Placing texts in the history, by their depth (stage 9).

use super::history::Form;
use super::message::Message;
use super::runner::Runner;
use super::segment::Segment;
use crate::base::error::Result;
use crate::base::sorting;
use crate::tavern::files::{Depth, Role};

pub(super) struct Placed<'p> {
    pub depth: Depth,
    pub role: Role,
    pub text: Segment<'p>,
    /// Whether it is the note, the card's depth prompt or lore. These run here, and follow the preset's prompts.
    pub is_addition: bool,
}

impl<'p> Placed<'p> {
    pub fn addition(messages: usize, role: Role, text: Segment<'p>) -> Self {
        Self { depth: Depth { messages, order: Depth::USUAL_ORDER }, role, text, is_addition: true }
    }
}

/// Makes a message of all that share a depth, an order and a role. They come with their depths, the deepest first.
pub(super) fn joined<'p>(
    mut placed: Vec<Placed<'p>>,
    runner: &mut Runner<'_, '_, '_, 'p>,
) -> Result<Vec<(usize, Message<'p>)>> {
    runner.meter().allocate_items::<(Placed, Message)>(placed.len())?;
    // They run from the end of the prompt backwards.
    let place = |it: &Placed| (it.depth.messages, std::cmp::Reverse((it.depth.order, it.role)));
    sorting::sort_by_key(&mut placed, place);
    let (mut rest, mut messages) = (placed.into_iter().peekable(), Vec::new());
    while let Some(first) = rest.peek() {
        let (shared, depth, role) = (place(first), first.depth.messages, first.role);
        let (mut prompts, mut additions) = (Vec::new(), Vec::new());
        while let Some(Placed { text, is_addition, .. }) = rest.next_if(|next| place(next) == shared) {
            if is_addition { additions.push(text.stripped(runner.meter())?) } else { prompts.push(text) }
        }
        let prompts = Segment::join(prompts, runner.meter())?;
        let additions = Segment::join(additions, runner.meter())?.map(|text| runner.run(text)).transpose()?;
        let mut parts = Vec::new();
        for part in [prompts, additions].into_iter().flatten() {
            let part = part.stripped(runner.meter())?;
            if part.is_empty() {
                runner.leave_out(&part, "it came out empty")?;
            }
            parts.push(part);
        }
        messages.extend(Segment::join(parts, runner.meter())?.map(|text| (depth, Message::new(role, text))));
    }
    messages.reverse();
    Ok(messages)
}

/// Puts messages into the history. One that would part a tool's call from its results goes before the call.
pub(super) fn insert<'p>(history: Vec<Message<'p>>, placed: Vec<(usize, Message<'p>)>) -> Vec<Message<'p>> {
    if placed.is_empty() {
        return history;
    }
    let (count, mut all) = (history.len(), Vec::with_capacity(history.len() + placed.len() + 1));
    let mut rest = history.into_iter();
    let (mut taken, mut looked_at) = (0, 0);
    for (depth, message) in placed {
        let wanted = count.saturating_sub(depth);
        let is_free = |&at: &usize| rest.as_slice().get(at - taken).is_none_or(|next| next.form != Form::ToolResult);
        let place = (looked_at..=wanted).rev().find(is_free).unwrap_or(taken);
        all.extend(rest.by_ref().take(place - taken));
        all.push(message);
        (taken, looked_at) = (place, wanted);
    }
    all.extend(rest);
    all
}
