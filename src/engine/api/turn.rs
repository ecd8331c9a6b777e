//! One call for a turn of a chat.

use super::{Engine, Request, Response};
use crate::base::error::{Result, error, fail};
use crate::data::{Value, Variables};
use crate::runtime::options::Options;
use crate::tavern::files::Preset;
use crate::tavern::prompt::{Chat, Reply, TurnResult};

impl Chat {
    /// The chat for the next turn, from the response to this chat's prompt and the model's reply.
    ///
    /// The greeting, the input and the reply join its history as SillyTavern would store them, and it keeps the variables
    /// and the timed lore. A swipe adds a version to the last message, and a continuation extends it. The reply of an
    /// `Impersonate` or a `Quiet` turn is not stored. The new chat's type of turn is `Normal`.
    ///
    /// ```
    /// use hognose::{Card, Chat, Engine, Preset, Request};
    ///
    /// let (engine, preset) = (Engine::new(), Preset::read(&std::fs::read("examples/preset.json")?)?);
    /// let chat = Chat::new().card(&Card::read(&std::fs::read("examples/card.json")?)?).greeting(0).input("Is it lit?");
    /// let response = engine.respond(&Request::prompt(&preset, &chat));
    /// let chat = chat.next(&engine, &preset, &response, "Ilse: It is. ")?;
    /// let saved = Chat::read(chat.to_file().as_bytes())?;
    /// let last = saved.messages().items().unwrap().nth(2).unwrap();
    /// assert_eq!(last.get("content").unwrap().as_str(), Some("It is."));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The response's own, a `RequestError` if it is not a prompt's, or whatever ends the storing of the reply.
    pub fn next(&self, engine: &Engine, preset: &Preset, response: &Response, reply: impl Into<Reply>) -> Result<Self> {
        if let Some(error) = response.error() {
            return Err(error.clone());
        } else if response.prompt().is_none() {
            fail!(Request, "{NO_PROMPT}");
        }
        let result = TurnResult {
            stored_greeting: response.stored_greeting(),
            stored_input: response.stored_input(),
            timed_lore: response.timed_lore(),
        };
        self.after((engine, preset), &result, (response.variables(), response.globals()), reply.into())
    }

    /// As [`next`](Self::next), from a response in its JSON shape. Its `messages` and `explanation` may be left out.
    ///
    /// # Errors
    /// As `next`.
    pub fn next_from_value(
        &self,
        engine: &Engine,
        preset: &Preset,
        response: &Value,
        reply: impl Into<Reply>,
    ) -> Result<Self> {
        let last = |tables: &str| response.get(tables)?.get("final").map(Variables::try_from);
        let is_of_another_kind =
            ["error", "stored_reply", "display", "text", "result"].iter().any(|name| response.get(name).is_some());
        let variables =
            last("variables").filter(|_| !is_of_another_kind).ok_or_else(|| error!(Request, "{NO_PROMPT}"))??;
        let [greeting, input, timed_lore] =
            ["stored_greeting", "stored_input", "timed_lore"].map(|name| response.get(name));
        let result = TurnResult {
            stored_greeting: greeting.as_ref().and_then(Value::as_str),
            stored_input: input.as_ref().and_then(Value::as_str),
            timed_lore: timed_lore.as_ref(),
        };
        self.after((engine, preset), &result, (variables, last("globals").transpose()?), reply.into())
    }

    fn after(
        &self,
        (engine, preset): (&Engine, &Preset),
        result: &TurnResult,
        (variables, globals): (Variables, Option<Variables>),
        reply: Reply,
    ) -> Result<Self> {
        let awaiting = self.awaiting_reply(result, variables)?;
        let options = globals.iter().fold(Options::new(), Options::globals);
        let response = engine.respond(&Request::reply(preset, &awaiting, reply).options(options));
        match (response.error(), response.stored().and_then(|stored| stored.reply.as_ref())) {
            (None, Some(stored)) => awaiting.with_reply(self, stored, response.variables()),
            (error, _) => Err(error.cloned().unwrap_or_else(|| error!(Request, "the reply was not stored"))),
        }
    }
}

const NO_PROMPT: &str = "the next turn needs the response to this chat's prompt, with its variables";
