//! The members of a JSON request that go with `preset`.

use std::sync::Arc;

use super::request::Request;
use crate::base::error::{Error, Quoted, Result, error, fail};
use crate::base::limits::{FILE_ITEMS, UNPACKED_BYTES};
use crate::data::Value;
use crate::engine::exec::Task;
use crate::runtime::options::Options;
use crate::tavern::files::{Card, Lorebook, RegexScripts};
use crate::tavern::prompt::{Chat, Group, Reply, Storing};

/// They are read in this order.
pub(super) const PROMPT_FIELDS: [&str; 18] = [
    "chat",
    "card",
    "group",
    "named_lorebooks",
    "lorebooks",
    "regex_scripts",
    "user",
    "persona",
    "history",
    "greeting",
    "input",
    "type",
    "quiet_prompt",
    "timed_lore",
    "settings",
    "explain",
    "reply",
    "display",
];

#[derive(Default)]
struct Reading {
    chat: Chat,
    explains: Option<bool>,
    reply: Option<Reply>,
    displays: bool,
    /// The books, entries and keys so far.
    lore_items: usize,
}

pub(super) fn with_chat(mut request: Request, json: &Value) -> Result<Request> {
    let field = |name| json.get(name).filter(|value| !value.is_null());
    for (one, other) in [("chat", "history"), ("card", "group")] {
        if field(one).and(field(other)).is_some() {
            fail!(Request, "a request holds '{one}' or '{other}', not both");
        }
    }
    let mut reading = Reading::default();
    for (name, value) in PROMPT_FIELDS.into_iter().filter_map(|name| Some((name, field(name)?))) {
        reading.read(name, &value).map_err(|error| error!(Request, "'{name}': {}", error.message()))?;
    }
    let Reading { chat, explains, reply, displays, .. } = reading;
    if let Some(on) = explains {
        request = request.options(Options::new().explain(on));
    }
    if let Ok(Task::Preset(preset)) = &request.task
        && (reply.is_some() || displays)
    {
        request.task = Ok(Task::Storing(Arc::new(Storing { preset: (**preset).clone(), reply, displays })));
    }
    Ok(request.chat(&chat))
}

impl Reading {
    fn read(&mut self, name: &str, value: &Value) -> Result<()> {
        let flag = || value.as_bool().ok_or_else(|| error!(Request, "it must be true or false"));
        match name {
            "explain" => self.explains = Some(flag()?),
            "display" => self.displays = flag()?,
            "reply" => self.reply = Some(reply_of(value)?),
            _ => {
                let chat = std::mem::take(&mut self.chat);
                self.chat = self.with_field(chat, name, value)?;
            }
        }
        Ok(())
    }

    fn with_field(&mut self, mut chat: Chat, name: &str, value: &Value) -> Result<Chat> {
        let text = || value.as_str().ok_or_else(|| error!(Request, "it must be a string"));
        let members = || value.entries().ok_or_else(|| error!(Request, "it must be an object"));
        Ok(match name {
            "chat" => Chat::from_value(value)?,
            "card" => chat.card(&Card::from_value(value)?),
            "group" => {
                let mut group = Group::new(self.members_of(value)?);
                for (name, value) in members()?.filter(|(name, _)| *name != "members") {
                    group = group.set(name, &value)?;
                }
                chat.group(&group)?
            }
            "regex_scripts" => chat.regex_scripts(&RegexScripts::from_value(value)?),
            "user" => chat.user(text()?),
            "persona" => chat.persona(text()?),
            "input" => chat.input(text()?),
            "type" => chat.turn_type(text()?.parse()?),
            "quiet_prompt" => chat.quiet_prompt(text()?),
            "timed_lore" => chat.timed_lore(value)?,
            "history" => chat.history(value)?,
            "greeting" => match value.as_i64().map(usize::try_from) {
                Some(Ok(number)) => chat.greeting(number),
                _ => fail!(Request, "it must be an integer that is not negative"),
            },
            "named_lorebooks" => {
                for (name, json) in members()? {
                    let in_book = |error: Error| error!(Request, "{}: {}", Quoted(name), error.message());
                    chat = chat.named_lorebook(name, &self.lorebook(&json).map_err(in_book)?);
                }
                chat
            }
            "lorebooks" => {
                for item in value.items().ok_or_else(|| error!(Request, "it must be a list of lorebooks"))? {
                    chat = match item.as_str() {
                        Some(name) => self.count_lore(None).map(|()| chat.lorebook_by_name(name))?,
                        None => chat.lorebook(&self.lorebook(&item)?),
                    };
                }
                chat
            }
            _ => members()?.try_fold(chat, |chat, (name, value)| chat.set(name, value))?,
        })
    }

    fn members_of(&mut self, group: &Value) -> Result<Vec<Card>> {
        let members = group.get("members").unwrap_or_else(Value::null);
        let (mut cards, mut bytes) = (Vec::new(), 0);
        for (at, json) in
            members.items().ok_or_else(|| error!(Request, "it needs 'members', a list of cards"))?.enumerate()
        {
            let card = Card::from_value(&json).map_err(|error| error!(Request, "member {at}: {}", error.message()))?;
            // A card may be packed, so a short request could otherwise unpack to any size.
            bytes += card.source_bytes();
            if bytes > 2 * UNPACKED_BYTES {
                fail!(Request, "its cards take more than {} bytes, which is a fixed limit", 2 * UNPACKED_BYTES);
            }
            self.count_lore(card.lorebook())?;
            cards.push(card);
        }
        Ok(cards)
    }

    fn lorebook(&mut self, json: &Value) -> Result<Lorebook> {
        let lorebook = Lorebook::from_value(json)?;
        self.count_lore(Some(&lorebook)).map(|()| lorebook)
    }

    fn count_lore(&mut self, lorebook: Option<&Lorebook>) -> Result<()> {
        self.lore_items += 1 + lorebook.map_or(0, |lorebook| lorebook.entries().len() + lorebook.key_count());
        if self.lore_items > 2 * FILE_ITEMS {
            fail!(Request, "they hold more than {} entries and keys, which is a fixed limit", 2 * FILE_ITEMS);
        }
        Ok(())
    }
}

fn reply_of(value: &Value) -> Result<Reply> {
    if let Some(text) = value.as_str() {
        return Ok(text.into());
    }
    let [content, reasoning] = ["content", "reasoning"].map(|name| value.get(name).filter(|it| !it.is_null()));
    let is_known = value.entries().is_some_and(|mut all| all.all(|(key, _)| ["content", "reasoning"].contains(&key)));
    let texts = [&content, &reasoning].map(|given| given.as_ref().map_or(Some(""), Value::as_str));
    match texts {
        [Some(content), Some(reasoning)] if is_known => Ok(Reply::with_reasoning(content, reasoning)),
        _ => fail!(Request, "it must be a string, or an object of the strings 'content' and 'reasoning'"),
    }
}
