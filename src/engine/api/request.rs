//! A request.

use std::sync::Arc;

use crate::base::error::{Error, Result, error};
use crate::base::limits::Cancel;
use crate::data::{Changes, Value, Variables};
use crate::engine::exec::{Job, Shared, Task};
use crate::runtime::options::Options;
use crate::tavern::files::{Card, File, Preset};
use crate::tavern::prompt::{Chat, Reply, Storing};

/// Something for [`Engine::respond`](crate::Engine::respond) to do.
///
/// Build one here, or read one with [`Engine::read_request`](crate::Engine::read_request). A malformed one is
/// answered with a `RequestError`.
///
/// ```
/// use hognose::{Engine, Request, Value};
///
/// let messages = Value::from_json(r#"[{"content": "{{setvar:x:1}}"}, {"role": "user", "content": "x={{getvar:x}}"}]"#)?;
/// let response = Engine::new().respond(&Request::messages(messages));
/// assert_eq!(response.messages().unwrap().to_string(), r#"[{"content":""},{"role":"user","content":"x=1"}]"#);
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Request {
    pub(super) task: Result<Task>,
    pub(super) variables: Option<Variables>,
    /// Those of a chat file, with the request's own over them.
    merged: Option<Variables>,
    pub(super) options: Options,
    chat: Option<Chat>,
    /// The card of a greeting, which takes the place of the chat's.
    card: Option<Arc<Card>>,
    pub(super) id: Option<Value>,
    pub(super) asks_for_usage: bool,
}

impl Request {
    pub(super) fn new(task: Result<Task>) -> Self {
        Self {
            task,
            variables: None,
            merged: None,
            options: Options::new(),
            chat: None,
            card: None,
            id: None,
            asks_for_usage: false,
        }
    }

    /// Which of `code`, `text`, `messages`, `texts` and `preset` it holds as JSON. It is `None` if it is malformed, and for
    /// a [`greeting`](Self::greeting), which has no JSON form.
    pub fn kind(&self) -> Option<&'static str> {
        self.task.as_ref().ok()?.field()
    }

    /// Why it is malformed, if it is.
    pub fn error(&self) -> Option<&Error> {
        self.task.as_ref().err()
    }

    /// Runs code.
    pub fn code(code: &str) -> Self {
        Self::new(Ok(Task::Code(code.into())))
    }

    /// Renders a text.
    pub fn text(text: &str) -> Self {
        Self::new(Ok(Task::Text(text.into())))
    }

    /// Renders the string `content` of each object in an array, in order, over one table.
    pub fn messages(messages: Value) -> Self {
        Self::new(Task::of_messages(messages))
    }

    /// Renders each text from the same table. None sees another's writes.
    pub fn texts(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let texts = Value::build(|builder| {
            for text in texts {
                let text = builder.text(text.as_ref());
                builder.push(text);
            }
            builder.list(0)
        });
        Self::new(Ok(Task::Texts(texts)))
    }

    /// Builds the messages that SillyTavern would send. Unless the options name a dialect, it is `sillytavern`.
    ///
    /// [`Chat::next`] takes the response and the model's reply, and gives the chat for the next turn.
    ///
    /// ```
    /// use hognose::{Card, Chat, Engine, Preset, Request};
    ///
    /// let preset = Preset::read(&std::fs::read("examples/preset.json")?)?;
    /// let chat = Chat::new().card(&Card::read(&std::fs::read("examples/card.json")?)?).user("Mara").greeting(0);
    /// let response = Engine::new().respond(&Request::prompt(&preset, &chat.input("Is the lamp lit?")));
    /// assert!(response.messages().unwrap().to_string().contains(r#"{"role":"user","content":"Is the lamp lit?"}"#));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn prompt(preset: &Preset, chat: &Chat) -> Self {
        Self::new(Ok(Task::Preset(Arc::new(preset.clone())))).chat(chat)
    }

    /// Makes of a model's reply the message that SillyTavern would store, which [`Response::stored_reply`](crate::Response::stored_reply)
    /// gives. The chat is the one that the prompt was built for, and the variables are those that the prompt left.
    ///
    /// ```
    /// use hognose::{Chat, Engine, Preset, Request, TurnType};
    ///
    /// let preset = Preset::read(&std::fs::read("examples/preset.json")?)?;
    /// let chat = Chat::new().user("Mara").turn_type(TurnType::Impersonate);
    /// let response = Engine::new().respond(&Request::reply(&preset, &chat, "Mara: Is it lit? "));
    /// assert_eq!(response.stored_reply().unwrap().to_string(), r#"{"role":"user","content":"Is it lit?"}"#);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn reply(preset: &Preset, chat: &Chat, reply: impl Into<Reply>) -> Self {
        let storing = Storing { preset: preset.clone(), reply: Some(reply.into()), displays: false };
        Self::new(Ok(Task::Storing(storing.into()))).chat(chat)
    }

    /// Applies the scripts that are for display to every message, which [`Response::display`](crate::Response::display) gives.
    pub fn display(preset: &Preset, chat: &Chat) -> Self {
        let storing = Storing { preset: preset.clone(), reply: None, displays: true };
        Self::new(Ok(Task::Storing(storing.into()))).chat(chat)
    }

    /// Renders a card's greeting into one message: 0 is its first, and the alternate ones follow. Unless the options
    /// name a dialect, it is `sillytavern`. The storing scripts of the card and of the chat apply.
    pub fn greeting(card: &Card, number: usize) -> Self {
        let task = card.greeting(number).map(|(number, _)| Task::Greeting(number));
        Self { card: Some(Arc::new(card.clone())), ..Self::new(task) }.chat(&Chat::new())
    }

    /// Renders a file: as a [`prompt`](Self::prompt), as the first [`greeting`](Self::greeting), or as [`text`](Self::text).
    /// A lorebook or a script cannot be rendered by itself, and gets a `RequestError`.
    pub fn file(file: &File) -> Self {
        match file {
            File::Preset(preset) => Self::prompt(preset, &Chat::new()),
            File::Card(card) => Self::greeting(card, 0),
            File::Template(text) => Self::text(text),
            File::Lorebook(_) => error!(Request, "it is a lorebook, which is used together with a preset").into(),
            File::RegexScripts(_) => {
                error!(Request, "it holds regex scripts, which are used together with a preset").into()
            }
        }
    }

    /// Sets the card, the user's name and the history, which fill the variables that the request does not give.
    pub fn chat(self, chat: &Chat) -> Self {
        let chat = match (chat.for_turn(), &self.card) {
            (Ok(chat), Some(card)) => chat.card(card),
            (Ok(chat), None) => chat,
            (Err(error), _) => return Self { task: Err(error), ..self },
        };
        Self { chat: Some(chat), ..self }.with_merged_variables()
    }

    fn with_merged_variables(mut self) -> Self {
        self.merged = self.chat.as_ref().and_then(Chat::own_variables).map(|of_file| {
            of_file.after(self.variables.clone().map(|written| Changes { written, removed: None }).as_ref())
        });
        self
    }

    /// Sets the variables.
    pub fn variables(self, variables: &Variables) -> Self {
        Self { variables: Some(variables.clone()), ..self }.with_merged_variables()
    }

    /// Sets the variables, unless the request has its own, as one that was read from JSON may.
    pub fn or_variables(self, variables: &Variables) -> Self {
        if self.variables.is_some() { self } else { self.variables(variables) }
    }

    /// The request's own variables, if the run starts from those of a chat file too.
    pub(super) fn apart_from_chat_file(&self) -> Option<Box<Variables>> {
        self.merged.as_ref().map(|_| self.variables.clone().unwrap_or_default().into())
    }

    /// Sets all that `options` sets, and keeps the request's other options.
    pub fn options(self, options: Options) -> Self {
        Self { options: self.options.followed_by(options), ..self }
    }

    /// Changes the options that it has, as one that was read from JSON may.
    pub fn map_options(self, change: impl FnOnce(Options) -> Options) -> Self {
        Self { options: change(self.options), ..self }
    }

    /// The `id` of a JSON request, which its response echoes.
    pub fn id(&self) -> Option<&Value> {
        self.id.as_ref()
    }

    /// Lets `cancel` end the request, and keeps its other options.
    pub fn cancel_on(self, cancel: &Cancel) -> Self {
        Self { options: self.options.cancel_on(cancel), ..self }
    }

    #[inline(always)]
    pub(super) fn job<'j>(&'j self, shared: &'j Shared) -> Job<'j> {
        let variables = self.merged.as_ref().or(self.variables.as_ref()).unwrap_or(&shared.no_variables);
        Job::new(shared, variables).options(&self.options).chat(self.chat.as_ref())
    }
}

/// A request that is answered with this error, for a front end that could not read one.
impl From<Error> for Request {
    fn from(error: Error) -> Self {
        Self::new(Err(error))
    }
}
