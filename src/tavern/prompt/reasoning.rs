//! Putting a model's earlier reasoning back before its messages (the end of stage 4).

use super::history::Form;
use super::origin::Origin;
use super::runner::Runner;
use super::scripts::Scripts;
use super::segment::{Segment, Words};
use super::settings::ReasoningSettings;
use super::turns::Turns;
use crate::base::error::Result;
use crate::tavern::files::{Placement, Timing};

pub(super) fn add_to<'p>(
    turns: &mut Turns<'p>,
    settings: &'p ReasoningSettings,
    scripts: &mut Scripts<'p>,
    runner: &mut Runner<'_, '_, '_, 'p>,
) -> Result<()> {
    let mut left = if settings.is_sent { settings.most_sent } else { 0 };
    for at in (0..turns.messages.len()).rev() {
        let (depth, message) = (turns.depth_of(at), &turns.messages[at]);
        let is_continued = depth < 0;
        if left == 0 && !is_continued {
            break;
        }
        let thought = turns.reasoning_of(message);
        let is_of_another = turns.is_of_group && turns.speaker_of(message) != turns.speakers[1];
        if thought.is_empty() || message.form != Form::Text || is_of_another && !is_continued {
            continue;
        }
        let content = &mut turns.messages[at].content;
        let mut thought = Segment::new(Words::Borrowed(thought), content.trust, content.origin);
        scripts.apply(&mut thought, (Timing::Prompt, Placement::Reasoning, Some(depth)), runner)?;
        if thought.is_empty() {
            continue;
        }
        let [prefix, suffix, separator] = [&settings.prefix, &settings.suffix, &settings.separator]
            .map(|mark| Segment::typed(mark, Origin::Setting("reasoning")));
        let mut whole = content.successor();
        whole.push_whole(&runner.run(prefix)?, runner.meter())?;
        whole.push_whole(&thought, runner.meter())?;
        // The model goes on thinking, if it had not begun to answer.
        if !is_continued || !content.is_empty() {
            whole.push_whole(&runner.run(suffix)?, runner.meter())?;
            whole.push_whole(&runner.run(separator)?, runner.meter())?;
            whole.push_whole(content, runner.meter())?;
        }
        std::mem::replace(content, whole).discard(runner.meter());
        left = left.saturating_sub(1);
    }
    Ok(())
}
