//! `custom_prompt_post_processing`, which joins the finished messages for a model that takes only some orders of roles.

use super::examples::Speakers;
use super::messages::Messages;
use super::runner::Runner;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::data::Value;
use crate::data::sink::{Sink, built};
use crate::tavern::files::{PostProcessing, Strictness};

const PLACEHOLDER: &str = "[Start a new chat]";

enum Part {
    Text(String),
    /// A picture, or anything else that is not a text.
    Media(Value),
}

struct Joined {
    role: String,
    /// There is at least one, and no two texts are neighbours.
    parts: Vec<Part>,
    /// Its members beside the role, the name and the content.
    others: Vec<(String, Value)>,
    /// For the explanation: the messages that it is made of, each with the bytes that it has gained.
    sources: Vec<(usize, usize)>,
}

impl Joined {
    fn placeholder() -> Self {
        Self {
            role: "user".into(),
            parts: vec![Part::Text(PLACEHOLDER.into())],
            others: Vec::new(),
            sources: Vec::new(),
        }
    }

    fn read(at: usize, message: &Value, keeps_tools: bool) -> Self {
        let role = message.get("role").and_then(|role| role.as_str().map(String::from)).unwrap_or_default();
        let role = if role == "tool" && !keeps_tools { "user".into() } else { role };
        let mut read = Self { role, parts: Vec::new(), others: Vec::new(), sources: vec![(at, 0)] };
        for (key, value) in message.entries().into_iter().flatten() {
            match key {
                "role" | "name" => {}
                "tool_calls" | "tool_call_id" if !keeps_tools => {}
                "content" if let Some(text) = value.as_str() => read.push(Part::Text(text.into())),
                "content" => value.items().into_iter().flatten().for_each(|part| read.push(part_of(part))),
                _ => read.others.push((key.into(), value)),
            }
        }
        if read.parts.is_empty() {
            read.parts.push(Part::Text(String::new()));
        }
        read
    }

    fn push(&mut self, part: Part) {
        match (self.parts.last_mut(), part) {
            (Some(Part::Text(text)), Part::Text(more)) => text.extend(["\n\n", &more]),
            (_, part) => self.parts.push(part),
        }
    }

    fn is_empty(&self) -> bool {
        matches!(&self.parts[..], [Part::Text(text)] if text.is_empty())
    }

    fn has_label(&self, name: &str) -> bool {
        matches!(&self.parts[0], Part::Text(text) if text.strip_prefix(name).is_some_and(|rest| rest.starts_with(": ")))
    }

    fn label(&mut self, name: &str, meter: &mut Meter) -> Result<()> {
        if name.is_empty() || self.has_label(name) {
            return Ok(());
        }
        meter.allocate(3 * name.len())?;
        let label = format!("{name}: ");
        self.sources[0].1 += label.len();
        match &mut self.parts[0] {
            Part::Text(text) => text.insert_str(0, &label),
            Part::Media(_) => self.parts.insert(0, Part::Text(label)),
        }
        Ok(())
    }

    /// A member's label counts as the character's.
    fn label_as_character(&mut self, speakers: Speakers, meter: &mut Meter) -> Result<()> {
        meter.charge(speakers.cast.map_or(0, |cast| cast.members.len()))?;
        if speakers.cast.is_some_and(|cast| cast.others().any(|name| self.has_label(name))) {
            return Ok(());
        }
        self.label(speakers.character, meter)
    }

    fn absorb(&mut self, next: Self, meter: &mut Meter) -> Result<()> {
        next.parts.into_iter().for_each(|part| self.push(part));
        meter.charge(self.others.len().saturating_mul(next.others.len()))?;
        for (key, value) in next.others {
            match self.others.iter_mut().find(|(known, _)| *known == key) {
                // A result whose call was lost would be refused.
                Some((_, calls)) if key == "tool_calls" => {
                    let all: Vec<_> = [&*calls, &value].into_iter().filter_map(Value::items).flatten().collect();
                    *calls = all.into();
                    meter.borrow(calls.document.bytes())?;
                }
                Some(_) => {}
                None => self.others.push((key, value)),
            }
        }
        if let Some((_, gained)) = self.sources.last_mut() {
            *gained += 1;
        }
        self.sources.extend(next.sources);
        Ok(())
    }

    fn write(&self, out: &mut impl Sink) {
        out.field("role").text(&self.role);
        match &self.parts[..] {
            [Part::Text(text)] => out.field("content").text(text),
            parts => {
                let parts = parts.iter().filter(|part| !matches!(part, Part::Text(text) if text.is_empty()));
                out.field("content").list(parts, |out, part| match part {
                    Part::Media(media) => out.value(&media.document, media.root),
                    Part::Text(text) => out.object(|out| {
                        out.field("type").text("text");
                        out.field("text").text(text);
                    }),
                });
            }
        }
        for (key, value) in &self.others {
            out.key(key).value(&value.document, value.root);
        }
    }
}

fn part_of(part: Value) -> Part {
    let text = part.get("text").filter(|_| part.get("type").is_some_and(|kind| kind.as_str() == Some("text")));
    match text.as_ref().and_then(Value::as_str) {
        Some(text) => Part::Text(text.into()),
        None => Part::Media(part),
    }
}

fn merged(messages: Vec<Joined>, meter: &mut Meter) -> Result<Vec<Joined>> {
    let mut merged = Vec::<Joined>::new();
    for message in messages {
        match merged.last_mut() {
            Some(last) if last.role == message.role && message.role != "tool" && !message.is_empty() => {
                last.absorb(message, meter)?;
            }
            _ => merged.push(message),
        }
    }
    if merged.is_empty() {
        merged.push(Joined::placeholder());
    }
    Ok(merged)
}

pub(super) fn apply(
    PostProcessing { strictness, keeps_tools }: PostProcessing,
    messages: &mut Messages,
    speakers: Speakers,
    runner: &mut Runner,
) -> Result<()> {
    let meter = runner.meter();
    meter.allocate(3 * messages.written_bytes())?;
    let mut all = Vec::new();
    for (at, message) in built(|out| messages.write(out)).items().into_iter().flatten().enumerate() {
        let mut read = Joined::read(at, &message, keeps_tools);
        match (read.role == "system", message.get("name").as_ref().and_then(Value::as_str)) {
            (true, Some("example_user")) => read.label(speakers.user, meter)?,
            (true, Some("example_assistant")) => read.label_as_character(speakers, meter)?,
            (false, Some(name)) => read.label(name, meter)?,
            _ => {}
        }
        if strictness == Strictness::Single {
            match std::mem::replace(&mut read.role, "user".into()).as_str() {
                "user" => read.label(speakers.user, meter)?,
                "assistant" => read.label_as_character(speakers, meter)?,
                _ => {}
            }
        }
        all.push(read);
    }
    all = merged(all, meter)?;
    if matches!(strictness, Strictness::Semi | Strictness::Strict) {
        for message in all.iter_mut().skip(1).filter(|message| message.role == "system") {
            message.role = "user".into();
        }
        let first_spoken = usize::from(all[0].role == "system");
        if strictness == Strictness::Strict && all.get(first_spoken).is_none_or(|first| first.role != "user") {
            all.insert(first_spoken, Joined::placeholder());
        }
        all = merged(all, meter)?;
    }
    messages.processed = Some(built(|out| out.list(&all, |out, message| out.object(|out| message.write(out)))));
    explain(&all, runner)
}

/// Has the explanation follow the messages as they are now.
fn explain(all: &[Joined], runner: &mut Runner) -> Result<()> {
    let Some(explanation) = &mut runner.explanation else { return Ok(()) };
    let mut before = std::mem::take(&mut explanation.messages);
    for message in all {
        let mut parts = Vec::new();
        for &(at, gained) in &message.sources {
            let first = parts.len();
            parts.append(&mut before[at].1);
            parts[first].bytes += gained;
        }
        let tokens = match (&message.sources[..], &message.parts[..]) {
            _ if !runner.counter.can_count() => None,
            (_, [Part::Text(text)]) if message.others.is_empty() => {
                Some(runner.counter.of_message(text, None, runner.context.runtime)?)
            }
            (sources, _) => sources.iter().map(|&(at, _)| before[at].0).sum(),
        };
        explanation.messages.push((tokens, parts));
    }
    Ok(())
}
