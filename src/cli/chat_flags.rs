//! The flags of `render` that describe a chat.

use std::path::Path;

use hognose::{Card, Chat, File, Group, Limits, Lorebook, RegexScripts, Value};

use crate::{Failure, arguments, input};

/// The settings whose value is a text, even if it reads as JSON.
const TEXTS: [&str; 8] = [
    "note_prompt",
    "user_prompt_bias",
    "chat_id",
    "character_file",
    "world_info",
    "persona_description_lorebook",
    "generation_mode_join_prefix",
    "generation_mode_join_suffix",
];

fn value_of(name: &str, text: &str) -> Value {
    let json = Value::from_json(text).ok().filter(|_| !TEXTS.contains(&name));
    json.unwrap_or_else(|| text.into())
}

impl arguments::Chat {
    /// Switches a preset's prompts, and refuses the flags that do not fit the file.
    pub fn apply(&self, file: &mut File, path: Option<&Path>) -> Result<(), Failure> {
        let switches = self.enable.iter().map(|name| (name, true)).chain(self.disable.iter().map(|name| (name, false)));
        match file {
            File::Card(_) if self.card.is_some() => {
                Err(input::unusable(path, "it is a card itself; --card goes with a preset or a template"))
            }
            File::Lorebook(_) => {
                Err(input::unusable(path, "it is a lorebook; give it with --lorebook, beside a preset"))
            }
            File::RegexScripts(_) => {
                Err(input::unusable(path, "it holds regex scripts; give it with --regex, beside a preset"))
            }
            File::Template(_) if self.greeting.is_some() => {
                Err(input::unusable(path, "it is not a card, so it has no --greeting"))
            }
            File::Card(_) | File::Template(_) if self.input.is_some() || !self.lorebook.is_empty() => {
                Err(input::unusable(path, "it is not a preset, so --input and --lorebook have no place in it"))
            }
            File::Card(_) | File::Template(_) if self.describe_a_turn() => Err(input::unusable(
                path,
                "it is not a preset, which --type, --reply, --display, --member and --named-lorebook are for",
            )),
            File::Template(_) if self.explain || !self.regex.is_empty() => {
                Err(input::unusable(path, "it is not a preset or a card, which --explain and --regex are for"))
            }
            File::Preset(preset) => switches
                .into_iter()
                .try_for_each(|(name, on)| preset.switch(name, on))
                .map_err(|error| input::unusable(path, format_args!("{} (--list shows them)", error.message()))),
            _ if self.list || switches.count() > 0 => {
                Err(input::unusable(path, "it is not a preset, so it has no prompts to list or switch"))
            }
            _ => Ok(()),
        }
    }

    fn describe_a_turn(&self) -> bool {
        let has_file = !self.member.is_empty() || !self.named_lorebook.is_empty();
        has_file || self.turn_type.is_some() || self.reply.is_some() || self.display
    }

    pub fn describe_a_chat(&self) -> bool {
        let has_text = self.user.is_some() || self.persona.is_some() || self.input.is_some();
        let has_file =
            self.history.is_some() || self.chat.is_some() || !self.lorebook.is_empty() || !self.regex.is_empty();
        has_text || has_file || self.greeting.is_some() || !self.set.is_empty() || self.describe_a_turn()
    }

    pub fn chat(&self, card: Option<&Card>, lorebooks: &[Lorebook], limits: &Limits) -> Result<Chat, Failure> {
        let mut chat = match self.chat.as_ref().or(self.history.as_ref()) {
            Some(path) => input::read_as(Some(path), limits, Chat::read)?,
            None => Chat::new(),
        };
        if let Some(card) = card {
            chat = chat.card(card);
        }
        if !self.member.is_empty() {
            let unusable = |error: hognose::Error| Failure::Unusable(format!("--group: {}", error.message()));
            let members = self.member.iter().map(|path| input::read_as(Some(path), limits, Card::read));
            let mut group = Group::new(members.collect::<Result<Vec<_>, _>>()?);
            for (name, text) in &self.group {
                group = group.set(name, &value_of(name, text)).map_err(unusable)?;
            }
            chat = chat.group(&group).map_err(unusable)?;
        }
        if let Some(turn_type) = self.turn_type {
            chat = chat.turn_type(turn_type);
        }
        if let Some(text) = &self.quiet_prompt {
            chat = chat.quiet_prompt(text);
        }
        for (name, path) in &self.named_lorebook {
            chat = chat.named_lorebook(name, &input::read_as(Some(Path::new(path)), limits, Lorebook::read)?);
        }
        if let Some(name) = &self.user {
            chat = chat.user(name);
        }
        if let Some(description) = &self.persona {
            chat = chat.persona(description);
        }
        if let Some(text) = &self.input {
            chat = chat.input(text);
        }
        if let Some(number) = self.greeting {
            chat = chat.greeting(number);
        }
        for lorebook in lorebooks {
            chat = chat.lorebook(lorebook);
        }
        for path in &self.regex {
            chat = chat.regex_scripts(&input::read_as(Some(path), limits, RegexScripts::read)?);
        }
        for (name, text) in &self.set {
            chat = chat
                .set(name, value_of(name, text))
                .map_err(|error| Failure::Unusable(format!("--set: {}", error.message())))?;
        }
        Ok(chat)
    }
}
