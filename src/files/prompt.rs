//! The prompt that SillyTavern would send: which texts are rendered, and how they become a list of messages.

use std::sync::Arc;

use super::preset::Prompt;
use super::{Card, Chat, Preset, chat, fields};
use crate::data::{Val, Value, Variables};
use crate::error::{Field, Result};
use crate::meter::Meter;
use crate::runtime::{Runtime, Scope};
use crate::semantics::javascript::is_space;

/// What becomes of a rendered text.
#[derive(Clone, Copy)]
enum Fate {
    Dropped,
    Sent(&'static str),
    /// With its role, at a depth in the history and in an order there.
    Placed(&'static str, (usize, i64)),
    /// It is `{{original}}` for the next text, which takes its place.
    Replaced,
    /// It opens each block of the next text, which is the examples.
    ExampleOpening,
    Examples,
    /// It opens the history, which follows.
    History,
}

/// The texts to render, in order, over one table.
pub(crate) struct Layout {
    pub fields: Vec<Arc<Field>>,
    fates: Vec<Fate>,
    history: Vec<Value>,
    /// How the user's turns and the character's start, in the examples.
    speakers: [(String, &'static str); 2],
}

pub(crate) enum Message<'a> {
    Made { role: &'static str, name: Option<&'static str>, content: &'a str },
    Kept(&'a Value),
}

impl Message<'_> {
    pub fn text(&self) -> String {
        match self {
            Self::Made { content, .. } => (*content).into(),
            Self::Kept(message) => chat::text_of(message),
        }
    }
}

impl Layout {
    fn new(history: &[Value], variables: &Variables) -> Self {
        let is_empty = |message: &&Value| !fields::holds(message, "content") && !fields::holds(message, "tool_calls");
        let speaker = |name| fields::text(variables.as_value(), name).unwrap_or_default() + ":";
        Self {
            fields: Vec::new(),
            fates: Vec::new(),
            history: history.iter().filter(|message| !is_empty(message)).cloned().collect(),
            speakers: [(speaker("user_name"), "example_user"), (speaker("character_name"), "example_assistant")],
        }
    }

    pub fn of_greeting(card: &Card, number: usize, variables: &Variables) -> Result<Self> {
        let mut layout = Self::new(&[], variables);
        layout.add(card.greeting(number)?, Fate::Sent("assistant"));
        Ok(layout)
    }

    /// `variables` have been filled from the chat.
    pub fn of_preset(preset: &Preset, chat: &Chat, variables: &Variables, verbatim: &[Arc<str>]) -> Self {
        let mut layout = Self::new(&chat.history, variables);
        // A field is rendered as a template of its own, so that a problem is shown in it. Data is only printed.
        let field = |name: &str, variable: &str, printer: &str| {
            let text = fields::text(variables.as_value(), variable).ok().filter(|text| !text.is_empty())?;
            let is_data = verbatim.iter().any(|path| path.is_empty() || **path == *variable);
            Some(Arc::new(Field { name: name.into(), text: if is_data { format!("{{{{{printer}}}}}") } else { text } }))
        };
        let formatted = |field: Option<_>, format: &Arc<Field>| {
            field.map(|field| if format.text.is_empty() { field } else { Arc::clone(format) })
        };
        let (formats, on) = (&preset.formats, preset.prompts.iter().zip(&preset.enabled));
        for (prompt, _) in on.filter(|&(prompt, &is_on)| is_on && prompt.is_triggered) {
            let text = match prompt.identifier.as_str() {
                "charDescription" => field("description", "character_description", "description"),
                "personaDescription" => field("persona", "persona_description", "persona"),
                "charPersonality" => {
                    formatted(field("personality", "character_personality", "personality"), &formats.personality)
                }
                "scenario" => formatted(field("scenario", "scenario_description", "scenario"), &formats.scenario),
                "main" => layout.overridden(prompt, field("system_prompt", "char_prompt", "charPrompt")),
                "jailbreak" => {
                    layout.overridden(prompt, field("post_history_instructions", "char_instruction", "charInstruction"))
                }
                "worldInfoBefore" | "worldInfoAfter" => None,
                "dialogueExamples" => {
                    if let Some(examples) = field("mes_example", "mes_examples_raw", "mesExamplesRaw") {
                        layout.add(&formats.new_example, Fate::ExampleOpening);
                        layout.add(&examples, Fate::Examples);
                    }
                    None
                }
                "chatHistory" => {
                    layout.add(&formats.new_chat, Fate::History);
                    None
                }
                _ => Some(Arc::clone(&prompt.field)),
            };
            let fate = match prompt.depth {
                Some(place) => Fate::Placed(prompt.role, place),
                None if prompt.is_sent => Fate::Sent(prompt.role),
                None => Fate::Dropped,
            };
            text.iter().for_each(|text| layout.add(text, fate));
        }
        layout
    }

    fn add(&mut self, field: &Arc<Field>, fate: Fate) {
        self.fields.push(Arc::clone(field));
        self.fates.push(fate);
    }

    fn overridden(&mut self, prompt: &Prompt, by: Option<Arc<Field>>) -> Option<Arc<Field>> {
        let by = by.filter(|_| !prompt.forbids_overrides).inspect(|_| self.add(&prompt.field, Fate::Replaced));
        by.or_else(|| Some(Arc::clone(&prompt.field)))
    }

    /// Has `render` make the text of each field in turn, by its index.
    pub fn render(
        &self,
        runtime: &mut Runtime,
        mut render: impl FnMut(&mut Runtime, usize) -> Result<String>,
    ) -> Result<Vec<String>> {
        let mut texts: Vec<String> = Vec::with_capacity(self.fields.len());
        for at in 0..self.fields.len() {
            let text = match texts.last().filter(|_| matches!(self.fates[at - 1], Fate::Replaced)) {
                None => render(runtime, at)?,
                Some(original) => runtime.with_name("original", |runtime, name| {
                    let (before, original) = (runtime.get_in(Scope::Local, name)?, runtime.new_text(original)?);
                    runtime.set_in(Scope::Local, name, original)?;
                    // It may hold chat text.
                    runtime.settle_taint(true);
                    let text = render(runtime, at)?;
                    if before == Val::Absent {
                        runtime.remove_in(Scope::Local, name)
                    } else {
                        runtime.set_in(Scope::Local, name, before)
                    }?;
                    runtime.settle_taint(false);
                    Ok(text)
                })?,
            };
            texts.push(text);
        }
        Ok(texts)
    }

    pub fn assemble<'a>(&'a self, texts: &'a [String], meter: &mut Meter) -> Result<Vec<Message<'a>>> {
        let mut list = List { messages: Vec::new(), meter };
        for (at, (text, fate)) in texts.iter().zip(&self.fates).enumerate() {
            match *fate {
                Fate::Sent(role) => list.add(role, None, text)?,
                Fate::Examples => self.add_examples(&mut list, &texts[at - 1], text)?,
                Fate::History => list.add("system", None, text).and_then(|()| self.add_history(&mut list, texts))?,
                _ => {}
            }
        }
        Ok(list.messages)
    }

    fn add_history<'a>(&'a self, list: &mut List<'a, '_, '_>, texts: &'a [String]) -> Result<()> {
        let placed = texts.iter().zip(&self.fates).filter_map(|(text, fate)| match *fate {
            Fate::Placed(role, (depth, order)) => Some((std::cmp::Reverse(depth), order, role, text)),
            _ => None,
        });
        let mut placed: Vec<_> = placed.collect();
        placed.sort_by_key(|&(depth, order, ..)| (depth, order));
        let mut placed = placed.into_iter().peekable();
        for at in 0..=self.history.len() {
            while let Some((_, _, role, text)) = placed.next_if(|(depth, ..)| depth.0 >= self.history.len() - at) {
                list.add(role, None, text)?;
            }
            list.messages.extend(self.history.get(at).map(Message::Kept));
        }
        Ok(())
    }

    fn add_examples<'a>(&self, list: &mut List<'a, '_, '_>, opening: &'a str, examples: &'a str) -> Result<()> {
        const START: &str = "<START>";
        let is_start =
            |&at: &usize| examples.get(at..at + START.len()).is_some_and(|text| text.eq_ignore_ascii_case(START));
        list.meter.charge(examples.len())?;
        let mut from = 0;
        for end in memchr::memchr_iter(b'<', examples.as_bytes()).filter(is_start).chain([examples.len()]) {
            let block = examples[from..end].trim_matches(is_space);
            from = end + START.len();
            list.add("system", None, if block.is_empty() { "" } else { opening })?;
            // The speaker of the turn that is open, and where its text starts. What comes before the first is not sent.
            let (mut turn, mut at) = (None, 0);
            for line in block.split_inclusive('\n').chain([""]) {
                let speaker = self.speakers.iter().find(|(start, _)| start.len() > 1 && line.starts_with(start));
                if speaker.is_some() || line.is_empty() {
                    let next = speaker.map(|(start, name)| (*name, at + start.len()));
                    if let Some((name, start)) = std::mem::replace(&mut turn, next) {
                        list.add("system", Some(name), block[start..at].trim_matches(is_space))?;
                    }
                }
                at += line.len();
            }
        }
        Ok(())
    }
}

struct List<'a, 'l, 'm> {
    messages: Vec<Message<'a>>,
    meter: &'l mut Meter<'m>,
}

impl<'a> List<'a, '_, '_> {
    /// Pays for the message as it will be copied. An empty one is dropped.
    fn add(&mut self, role: &'static str, name: Option<&'static str>, content: &'a str) -> Result<()> {
        const MESSAGE_BYTES: usize = 384;
        if !content.is_empty() {
            self.meter.allocate(MESSAGE_BYTES + content.len())?;
            self.messages.push(Message::Made { role, name, content });
        }
        Ok(())
    }
}

pub(crate) fn to_value(messages: &[Message]) -> Value {
    Value::build(|builder| {
        for message in messages {
            let mark = builder.open();
            let message = match *message {
                Message::Kept(message) => builder.copy(&message.document, message.root),
                Message::Made { role, name, content } => {
                    for (key, text) in
                        [("role", role), ("content", content)].into_iter().chain(name.map(|name| ("name", name)))
                    {
                        builder.push_text(key, text);
                    }
                    builder.dict(mark)
                }
            };
            builder.push(message);
        }
        builder.list(0)
    })
}
