//! A chat, and the requests that are made of one.
//!
//! A chat is kept without its lorebooks and scripts. Each call brings those, so that it follows their switches.

use hognose::{Card, Chat, Engine, Group, Options, Reply, Request, Result, Value};
use wasm_bindgen::prelude::*;

use crate::reading::{self, Reader, count_of, entries_of, items_of, text_of};
use crate::{DONE, giving, objects, refusal, status};

fn object_of<T: Clone + 'static>(id: &Value) -> Result<T> {
    objects::get(count_of(id)?)
}

fn set(mut chat: Chat, name: &str, value: &Value) -> Result<Chat> {
    match name {
        "card" => chat = chat.card(&object_of(value)?),
        "user" => chat = chat.user(text_of(value)?),
        "persona" => chat = chat.persona(text_of(value)?),
        "input" => chat = chat.input(text_of(value)?),
        "type" => chat = chat.turn_type(text_of(value)?.parse()?),
        "quietPrompt" => chat = chat.quiet_prompt(text_of(value)?),
        "greeting" => chat = chat.greeting(count_of(value)?),
        "history" => chat = chat.history(value)?,
        "timedLore" => chat = chat.timed_lore(value)?,
        "group" => chat = chat.group(&group_of(value)?)?,
        "settings" => {
            for (name, value) in entries_of(value)? {
                chat = chat.set(name, value)?;
            }
        }
        "namedLorebooks" => {
            for (name, id) in entries_of(value)? {
                chat = chat.named_lorebook(name, &object_of(&id)?);
            }
        }
        "lorebooks" => {
            for item in items_of(value)? {
                chat = match item.as_str() {
                    Some(name) => chat.lorebook_by_name(name),
                    None => chat.lorebook(&object_of(&item)?),
                };
            }
        }
        "regexScripts" => {
            for id in items_of(value)? {
                chat = chat.regex_scripts(&object_of(&id)?);
            }
        }
        _ => return Err(refusal("a chat has no such part")),
    }
    Ok(chat)
}

fn group_of(given: &Value) -> Result<Group> {
    let members = given.get("members").unwrap_or_else(Value::null);
    let members: Vec<Card> = items_of(&members)?.map(|id| object_of(&id)).collect::<Result<_>>()?;
    let mut group = Group::new(members);
    for (name, value) in entries_of(given)?.filter(|(name, _)| *name != "members") {
        group = group.set(name, &value)?;
    }
    Ok(group)
}

/// `parts` holds any number of objects, which are applied in turn. A `base` of 0 is the empty chat.
fn changed(base: u32, parts: &[u8]) -> Result<Chat> {
    let mut chat = if base == 0 { Chat::new() } else { objects::get(base)? };
    let mut reader = Reader(parts);
    while !reader.is_done() {
        chat = reading::apply(&reader.value()?, chat, set)?;
    }
    Ok(chat)
}

#[wasm_bindgen(js_name = changeChat)]
pub fn change_chat(base: u32, parts: &[u8]) -> u32 {
    status(|| changed(base, parts).map(objects::keep))
}

fn respond(engine: u32, request: Request, variables: &[u8]) -> Result<u32> {
    let response = objects::get::<Engine>(engine)?.respond(&request.variables(&reading::variables(variables)?));
    if let Some(error) = response.error() {
        return Err(error.clone());
    }
    giving::value(&response.to_value());
    Ok(DONE)
}

#[wasm_bindgen]
pub fn prompt(engine: u32, preset: u32, chat: u32, parts: &[u8], variables: &[u8], explains: bool) -> u32 {
    status(|| {
        let request = Request::prompt(&objects::get(preset)?, &changed(chat, parts)?);
        respond(engine, request.options(Options::new().explain(explains)), variables)
    })
}

#[wasm_bindgen]
pub fn reply(engine: u32, preset: u32, chat: u32, parts: &[u8], variables: &[u8], text: &str, reasoning: &str) -> u32 {
    status(|| {
        let reply = Reply::with_reasoning(text, reasoning);
        respond(engine, Request::reply(&objects::get(preset)?, &changed(chat, parts)?, reply), variables)
    })
}

#[wasm_bindgen]
pub fn display(engine: u32, preset: u32, chat: u32, parts: &[u8], variables: &[u8]) -> u32 {
    status(|| respond(engine, Request::display(&objects::get(preset)?, &changed(chat, parts)?), variables))
}

/// Gives the file of the next chat, from which the wrapper can make that as often as it has to.
#[wasm_bindgen]
pub fn next(engine: u32, preset: u32, chat: u32, parts: &[u8], response: &[u8], text: &str, reasoning: &str) -> u32 {
    status(|| {
        let reply = Reply::with_reasoning(text, reasoning);
        let response = reading::value(response)?;
        let next =
            changed(chat, parts)?.next_from_value(&objects::get(engine)?, &objects::get(preset)?, &response, reply)?;
        giving::bytes(next.to_file().as_bytes());
        Ok(DONE)
    })
}

#[wasm_bindgen]
pub fn history(chat: u32) -> u32 {
    status(|| {
        giving::value(&objects::get::<Chat>(chat)?.messages());
        Ok(DONE)
    })
}

#[wasm_bindgen(js_name = chatVariables)]
pub fn chat_variables(chat: u32) -> u32 {
    status(|| {
        giving::value(objects::get::<Chat>(chat)?.variables().as_value());
        Ok(DONE)
    })
}

#[wasm_bindgen(js_name = chatFile)]
pub fn chat_file(chat: u32) -> u32 {
    status(|| {
        giving::bytes(objects::get::<Chat>(chat)?.to_file().as_bytes());
        Ok(DONE)
    })
}
