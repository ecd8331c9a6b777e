//! The requests that build no prompt: for a reply as it is stored, and for a chat as it is shown.

use super::ending;
use super::history::{Form, write_message};
use super::inputs::PromptInputs;
use super::origin::Origin;
use super::reply::{Cleaning, Reply};
use super::runner::Runner;
use super::scripts::Scripts;
use super::segment::{Segment, Trust, Words};
use super::turns::Turns;
use crate::base::error::Result;
use crate::data::sink::Sink;
use crate::semantics::javascript::is_space;
use crate::tavern::files::{ChatLine, Format, Placement, Preset, Role, Timing, TurnType};
use crate::template::Context;

/// It has a reply, or `displays`, or both.
#[derive(Debug)]
pub(crate) struct Storing {
    pub preset: Preset,
    pub reply: Option<Reply>,
    pub displays: bool,
}

#[derive(Clone)]
pub(crate) struct StoringOutput {
    pub reply: Option<ChatLine>,
    /// The text and the reasoning of each message.
    pub display: Option<Vec<[String; 2]>>,
}

impl StoringOutput {
    pub fn rendered(&self) -> impl Iterator<Item = &str> {
        let of_reply = self.reply.iter().flat_map(|reply| [&reply.text, &reply.reasoning]);
        of_reply.chain(self.display.iter().flatten().flatten()).map(String::as_str)
    }

    pub fn write_reply(&self, out: &mut impl Sink) {
        self.reply.iter().for_each(|reply| write_message(out, reply));
    }

    pub fn write_display(&self, out: &mut impl Sink) {
        out.list(self.display.iter().flatten(), |out, [content, reasoning]| {
            out.object(|out| {
                out.field("content").text(content);
                if !reasoning.is_empty() {
                    out.field("reasoning").text(reasoning);
                }
            });
        });
    }
}

/// A message to be shown.
struct Shown<'s> {
    role: Role,
    texts: [&'s str; 2],
    is_hidden: bool,
}

impl<'s> Shown<'s> {
    fn of(line: &'s ChatLine) -> Self {
        Self { role: line.role, texts: [&line.text, &line.reasoning], is_hidden: line.is_hidden }
    }
}

impl<'p> PromptInputs<'p> {
    pub fn store(
        self,
        Storing { preset, reply, displays }: &'p Storing,
        context: &mut Context,
    ) -> Result<StoringOutput> {
        let runner = &mut Self { explains: false, ..self }.runner(context);
        self.set_the_scene(preset, runner)?;
        let scripts = &mut Scripts::of(Some(preset), self.chat, runner)?;

        // The prompt of this turn has made these writes already.
        let before = runner.context.runtime.store.checkpoint();
        let mut turns = Turns::gather(preset, (self.chat, self.given), scripts, runner)?;
        turns.is_continued &= reply.is_some() && turns.messages.last().is_some_and(|last| last.form == Form::Text);
        if turns.is_continued {
            turns.apply_scripts_to(turns.messages.len() - 1, scripts, runner)?;
        }
        let bias = ending::bias(self.chat, runner)?;
        runner.context.runtime.store.roll_back(before);

        let mut output = StoringOutput { reply: None, display: None };
        if let Some(reply) = reply {
            let lead = match turns.messages.last().filter(|_| turns.is_continued) {
                Some(old) if old.content.text().ends_with(' ') => [old.content.text(), ""],
                Some(old) => [old.content.text(), &preset.format(Format::ContinuePostfix).text],
                None => [bias.as_ref().filter(|_| !reply.content.is_empty()).map_or("", Segment::text), ""],
            };
            runner.meter().allocate(lead[0].len() + lead[1].len() + reply.content.len())?;
            let text = [lead[0], lead[1], &reply.content].concat();
            output.reply = Some(self.stored((&text, &reply.reasoning), &turns, scripts, runner)?);
        }
        if *displays {
            let before = runner.context.runtime.store.checkpoint();
            let stored = output.reply.as_ref().filter(|_| self.chat.turn().turn_type.is_stored());
            output.display = Some(display(&self.to_show(&turns, stored), scripts, runner)?);
            runner.context.runtime.store.roll_back(before);
        }
        Ok(output)
    }

    /// `text` has been through step 1.
    fn stored(
        self,
        (text, given_reasoning): (&str, &str),
        turns: &Turns<'p>,
        scripts: &mut Scripts<'p>,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<ChatLine> {
        let mut cleaning = Cleaning { chat: self.chat, speakers: turns.speakers, scripts };
        let continued = turns.messages.last().filter(|_| turns.is_continued);
        let own_reasoning = continued.map_or("", |old| turns.reasoning_of(old));
        runner.meter().allocate(3 * own_reasoning.len())?;
        let unstripped = cleaning.text(text, runner)?;
        let mut text = String::from(unstripped.trim_matches(is_space));
        let mut reasoning = [own_reasoning, &cleaning.reasoning(given_reasoning, runner)?].concat();

        let marks = &self.chat.settings().reasoning;
        let is_open = !own_reasoning.is_empty() && continued.is_some_and(|old| old.content.is_empty());
        let inside = match text.strip_prefix(&*marks.prefix.text) {
            _ if !marks.is_parsed || marks.prefix.is_empty() || marks.suffix.is_empty() => None,
            _ if is_open && reasoning == own_reasoning => Some([own_reasoning, &unstripped].concat()),
            inside => inside.filter(|_| reasoning.is_empty()).map(String::from),
        };
        if let Some(inside) = inside
            && let Some(parts) = cleaning.split(&inside, runner)?
        {
            (text, reasoning) = parts;
        }

        let mut line = match (self.chat.turn().turn_type, continued) {
            (TurnType::Impersonate, _) => return Ok(ChatLine::new(Role::User, None, text)),
            (TurnType::Quiet, _) => return Ok(ChatLine::new(Role::Assistant, None, text)),
            (_, Some(old)) => ChatLine::new(old.role, turns.is_of_group.then(|| turns.speaker_of(old).into()), text),
            (_, None) => ChatLine::new(Role::Assistant, self.chat.name_in_group(), text),
        };
        line.reasoning = reasoning;
        Ok(line)
    }

    /// Every message of the chat, with the hidden lines in their places.
    fn to_show<'s>(self, turns: &'s Turns<'p>, reply: Option<&'s ChatLine>) -> Vec<Shown<'s>> {
        let file_lines = self.chat.stored_history().and_then(|history| history.file_lines.as_deref());
        let mut lines = file_lines.unwrap_or_default().iter();
        let mut all = Vec::new();
        for (at, message) in turns.messages.iter().enumerate() {
            if at > 0 || !turns.has_greeting {
                all.extend(lines.by_ref().take_while(|line| line.is_hidden).map(|line| Shown::of(line)));
            }
            let texts = [message.content.text(), turns.reasoning_of(message)];
            all.push(match reply {
                Some(reply) if turns.depth_of(at) < 0 => Shown::of(reply),
                _ => Shown { role: message.role, texts, is_hidden: false },
            });
        }
        all.extend(lines.map(|line| Shown::of(line)));
        all.extend(reply.filter(|_| !turns.is_continued).map(Shown::of));
        all
    }
}

fn display<'p>(
    all: &[Shown],
    scripts: &mut Scripts<'p>,
    runner: &mut Runner<'_, '_, '_, 'p>,
) -> Result<Vec<[String; 2]>> {
    runner.meter().allocate(256 * all.len())?;
    let mut later = all.iter().filter(|message| !message.is_hidden).count() as isize;
    let mut shown = Vec::with_capacity(all.len());
    for (at, Shown { role, texts, is_hidden }) in all.iter().enumerate() {
        later -= isize::from(!is_hidden);
        let placement = match role {
            Role::User => Placement::User,
            Role::System => Placement::Narrator,
            Role::Assistant | Role::Other => Placement::OtherMessage,
        };
        let mut change = |text: &str, placement| -> Result<String> {
            runner.meter().allocate(text.len())?;
            let mut text = Segment::new(Words::Made(text.into()), Trust::Data, Origin::History(at));
            scripts.apply(&mut text, (Timing::Display, placement, (!is_hidden).then_some(later)), runner)?;
            Ok(text.text().into())
        };
        shown.push([change(texts[0], placement)?, change(texts[1], Placement::Reasoning)?]);
    }
    Ok(shown)
}
