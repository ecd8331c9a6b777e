//! What SillyTavern makes of a model's reply before it stores it. `docs/presets.md` numbers the steps as the comments do.

use std::sync::Arc;

use once_cell::race::OnceBox;

use super::chat::Chat;
use super::origin::Origin;
use super::runner::Runner;
use super::scripts::Scripts;
use super::segment::{Segment, Trust, Words};
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::base::unicode::property;
use crate::semantics::javascript::is_space;
use crate::tavern::files::{Placement, Timing, TurnType};

/// What a model answered, for [`Chat::next`](crate::Chat::next) and [`Request::reply`](crate::Request::reply). A text
/// converts to one.
#[derive(Clone, Debug)]
pub struct Reply {
    pub(super) content: Arc<str>,
    pub(super) reasoning: Arc<str>,
}

impl Reply {
    /// A reply whose reasoning the API gave apart from its text.
    pub fn with_reasoning(content: &str, reasoning: &str) -> Self {
        Self { content: content.into(), reasoning: reasoning.into() }
    }
}

impl From<&str> for Reply {
    fn from(content: &str) -> Self {
        Self::with_reasoning(content, "")
    }
}

/// The steps for one reply, whose text and reasoning are data.
pub(super) struct Cleaning<'c, 'p> {
    pub chat: &'p Chat,
    /// The user and the character.
    pub speakers: [&'p str; 2],
    pub scripts: &'c mut Scripts<'p>,
}

impl<'p> Cleaning<'_, 'p> {
    fn impersonates(&self) -> bool {
        self.chat.turn().turn_type == TurnType::Impersonate
    }

    fn scripted(&mut self, text: &str, placement: Placement, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<String> {
        runner.meter().allocate(3 * text.len())?;
        let mut text = Segment::new(Words::Made(text.into()), Trust::Data, Origin::Setting("reply"));
        self.scripts.apply(&mut text, (Timing::Storing, placement, None), runner)?;
        runner.meter().allocate(3 * text.text().len())?;
        Ok(text.text().into())
    }

    /// Steps 2 to 6, but for the last strip.
    pub fn text(&mut self, mut text: &str, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<String> {
        let settings = self.chat.settings();
        for typed in settings.stopping_strings.iter() {
            let stop = runner.run(Segment::typed(typed, Origin::Setting("custom_stopping_strings")))?;
            text = without_beginning_of(stop.text(), text, runner.meter())?;
            stop.discard(runner.meter());
        }
        let placement = if self.impersonates() { Placement::User } else { Placement::OtherMessage };
        let text = self.scripted(text, placement, runner)?;
        let meter = runner.meter();
        meter.charge(text.len())?;
        let text = without_trailing_blanks(&text);

        let [user, character] = self.speakers;
        let (writer, other) = if self.impersonates() { (user, character) } else { (character, user) };
        let mut kept = before_line_of(other, &text);
        kept = kept.split_once("<|endoftext|>").map_or(kept, |(before, _)| before);
        for member in self.chat.cast().iter().flat_map(|cast| cast.others()).filter(|&name| name != character) {
            meter.charge_bulk(64 + kept.len() + member.len())?;
            kept = before_line_of(member, kept);
        }

        let text = without_labels(character, kept);
        let mut kept = if self.impersonates() { text.trim_matches(is_space) } else { &text };
        kept = after_label(writer, kept).unwrap_or(kept);
        if settings.trims_sentences && self.chat.turn().turn_type != TurnType::Quiet {
            kept = whole_sentences(kept);
        }
        Ok(kept.into())
    }

    /// Step 7.
    pub fn reasoning(&mut self, text: &str, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<String> {
        Ok(self.scripted(text, Placement::Reasoning, runner)?.trim_matches(is_space).into())
    }

    /// Step 8: the text and the reasoning of what follows the prefix, if the suffix is there.
    pub fn split(&mut self, inside: &str, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<Option<(String, String)>> {
        let Some((thought, rest)) = inside.split_once(&*self.chat.settings().reasoning.suffix.text) else {
            return Ok(None);
        };
        let thought = self.scripted(thought.trim_matches(is_space), Placement::Reasoning, runner)?;
        Ok(Some((rest.trim_matches(is_space).into(), thought)))
    }
}

/// `text` without the longest beginning of `stop` that ends it.
fn without_beginning_of<'t>(stop: &str, text: &'t str, meter: &mut Meter) -> Result<&'t str> {
    for len in (1..=stop.len().min(text.len())).rev() {
        meter.charge_bulk(32 + len)?;
        if let Some(rest) = stop.get(..len).and_then(|beginning| text.strip_suffix(beginning)) {
            return Ok(rest);
        }
    }
    Ok(text)
}

fn without_trailing_blanks(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for line in text.split_inclusive(['\r', '\n']) {
        let body = line.trim_end_matches(['\r', '\n']);
        kept.push_str(body.trim_end_matches(is_space));
        kept.push_str(&line[body.len()..]);
    }
    kept
}

/// What follows `Name:` and its whitespace, if the text starts so.
fn after_label<'t>(name: &str, text: &'t str) -> Option<&'t str> {
    let rest = text.strip_prefix(name)?.strip_prefix(':').filter(|_| !name.is_empty())?;
    Some(rest.trim_start_matches(is_space))
}

/// What comes before the first line that starts with `Name:`.
fn before_line_of<'t>(name: &str, text: &'t str) -> &'t str {
    if after_label(name, text).is_some() {
        return "";
    }
    text.split_once(&format!("\n{name}:")).filter(|_| !name.is_empty()).map_or(text, |(before, _)| before)
}

fn without_labels(name: &str, mut rest: &str) -> String {
    let mut kept = String::with_capacity(rest.len());
    while !rest.is_empty() {
        rest = after_label(name, rest).unwrap_or(rest);
        let line;
        (line, rest) = rest.split_at(rest.find('\n').map_or(rest.len(), |at| at + 1));
        kept.push_str(line);
    }
    kept
}

fn whole_sentences(text: &str) -> &str {
    const MARKS: &str = ".!?*\")}`]$_。！？”）】’」";
    let Some((at, last)) = text.char_indices().rfind(|&(_, c)| MARKS.contains(c) || is_emoji(c)) else { return text };
    let opens_something = MARKS.contains(last) && text[..at].ends_with(is_space);
    &text[..if opens_something { at } else { at + last.len_utf8() }]
}

fn is_emoji(c: char) -> bool {
    static EMOJI: OnceBox<[Vec<(u32, u32)>; 2]> = OnceBox::new();
    let properties = EMOJI.get_or_init(|| {
        Box::new(["Emoji_Presentation", "Extended_Pictographic"].map(|name| property(name).unwrap_or_default()))
    });
    let code = u32::from(c);
    properties
        .iter()
        .any(|ranges| ranges.get(ranges.partition_point(|range| range.1 < code)).is_some_and(|range| range.0 <= code))
}
