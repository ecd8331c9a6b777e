//! A request, and how each kind is answered or compiled.

use std::borrow::Cow;
use std::sync::Arc;

use super::prepared::{Prepared, Work};
use super::reading::checked;
use super::response::Response;
use super::run::{CodeSource, Shared};
use crate::compile;
use crate::data::{Document, Val, Value, Variables};
use crate::error::{Error, Result};
use crate::files::{Card, Chat, File, Layout, Preset};
use crate::limits::Cancel;
use crate::meter::Meter;
use crate::options::{Dialect, Options};
use crate::template::{Compiled, Source};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Code,
    Text,
    Messages,
    Texts,
}

#[derive(Clone, Debug)]
pub(super) enum Job {
    Json(Kind, Value),
    Preset(Arc<Preset>),
    Greeting(Arc<Card>, usize),
}

/// A job, once the chat has been applied to it.
enum Task<'r> {
    Json(Kind, &'r Value),
    Prompt(Layout),
}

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
    pub(super) work: Result<Job>,
    pub(super) variables: Option<Variables>,
    pub(super) options: Options,
    pub(super) chat: Option<Arc<Chat>>,
    pub(super) id: Option<Value>,
}

impl Request {
    pub(super) fn new(work: Result<Job>) -> Self {
        Self { work, variables: None, options: Options::new(), chat: None, id: None }
    }

    /// A request in its JSON shape, from a value. A malformed one is answered with a `RequestError`.
    pub fn from_value(request: &Value) -> Self {
        super::reading::from_value(request, None)
    }

    /// Which of `code`, `text`, `messages` and `texts` it holds, unless it is malformed or is for a preset or a greeting.
    pub fn kind(&self) -> Option<&'static str> {
        let Ok(Job::Json(kind, _)) = self.work else { return None };
        Some(["code", "text", "messages", "texts"][kind as usize])
    }

    /// Runs code.
    pub fn code(code: &str) -> Self {
        Self::new(Ok(Job::Json(Kind::Code, code.into())))
    }

    /// Renders a text.
    pub fn text(text: &str) -> Self {
        Self::new(Ok(Job::Json(Kind::Text, text.into())))
    }

    /// Renders the string `content` of each object in an array, in order, over one table.
    pub fn messages(messages: Value) -> Self {
        Self::new(checked(Kind::Messages, messages))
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
        Self::new(Ok(Job::Json(Kind::Texts, texts)))
    }

    /// Renders a preset into the messages that SillyTavern would send, for the card and history of [`chat`](Self::chat).
    /// Unless the options name a dialect, it is `sillytavern`.
    pub fn preset(preset: &Preset) -> Self {
        Self::new(Ok(Job::Preset(Arc::new(preset.clone()))))
    }

    /// Renders a card's greeting into one message: 0 is its first, and the alternate ones follow. Unless the options
    /// name a dialect, it is `sillytavern`.
    pub fn greeting(card: &Card, number: usize) -> Self {
        Self::new(Ok(Job::Greeting(Arc::new(card.clone()), number)))
    }

    /// Renders a file: as [`preset`](Self::preset), as the first [`greeting`](Self::greeting), or as [`text`](Self::text).
    pub fn file(file: &File) -> Self {
        match file {
            File::Preset(preset) => Self::preset(preset),
            File::Card(card) => Self::greeting(card, 0),
            File::Template(text) => Self::text(text),
        }
    }

    /// Sets the card, the user's name and the history, which fill the variables that the request does not give.
    pub fn chat(self, chat: &Chat) -> Self {
        Self { chat: Some(Arc::new(chat.clone())), ..self }
    }

    /// Sets the variables, unless the request already has its own.
    pub fn variables(mut self, variables: &Variables) -> Self {
        self.variables.get_or_insert_with(|| variables.clone());
        self
    }

    /// Replaces the request's options.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// The `id` of a JSON request, which its response echoes.
    pub fn id(&self) -> Option<&Value> {
        self.id.as_ref()
    }

    /// Lets `cancel` end the request, and keeps its other options.
    pub fn cancel_on(self, cancel: &Cancel) -> Self {
        Self { options: self.options.cancel_on(cancel), ..self }
    }

    /// Gives `work` what there is to do, and the variables and options to do it with.
    fn resolved<T>(&self, shared: &Shared, work: impl FnOnce(Task, &Variables, &Options) -> T) -> Result<T> {
        let (job, given) =
            (self.work.as_ref().map_err(Error::clone)?, self.variables.as_ref().unwrap_or(&shared.no_variables));
        if let (Job::Json(kind, value), None) = (job, &self.chat) {
            return Ok(work(Task::Json(*kind, value), given, &self.options));
        }
        let mut chat = self.chat.as_deref().cloned().unwrap_or_default();
        if let Job::Greeting(card, _) = job {
            chat = chat.card(card);
        }
        let (variables, mut options) = (chat.variables(given), chat.options(self.options.clone()));
        let task = match job {
            Job::Json(kind, value) => return Ok(work(Task::Json(*kind, value), &variables, &options)),
            Job::Preset(preset) => {
                Layout::of_preset(preset, &chat, &variables, &shared.settings.with(&options).verbatim)
            }
            Job::Greeting(card, number) => Layout::of_greeting(card, *number, &variables)?,
        };
        options.dialect.get_or_insert(Dialect::SillyTavern);
        Ok(work(Task::Prompt(task), &variables, &options))
    }

    pub(super) fn prepare(&self, shared: &Arc<Shared>) -> Result<Prepared> {
        self.resolved(shared, |task, variables, options| {
            let settings = shared.settings.with(options);
            let meter = &mut Meter::new(&settings.limits);
            let mut template = |text: &str| Compiled::new(text, settings.dialect, &shared.library, meter);
            let work = match task {
                Task::Json(Kind::Code, code) => {
                    Work::Code(compile::paid(code.as_str().unwrap_or_default(), &settings.vocabulary, meter)?)
                }
                Task::Json(Kind::Text, text) => Work::Text(template(text.as_str().unwrap_or_default())?),
                Task::Json(Kind::Texts, list) => Work::Texts(texts(list).map(template).collect::<Result<_>>()?),
                Task::Json(Kind::Messages, list) => {
                    Work::Messages(contents(list).flatten().map(template).collect::<Result<_>>()?)
                }
                Task::Prompt(layout) => Work::Prompt(
                    layout.fields.iter().map(|field| template(&field.text)).collect::<Result<_>>()?,
                    layout,
                ),
            };
            let settings = if let Cow::Owned(own) = settings { Some(own) } else { None };
            Ok(Prepared { shared: Arc::clone(shared), settings, variables: variables.clone(), work })
        })?
    }

    pub(super) fn answer(&self, shared: &Shared) -> Response {
        let variables = self.variables.as_ref().unwrap_or(&shared.no_variables);
        // A response is large, so the usual one is made where it is returned from.
        let mut response = match (&self.work, &self.chat) {
            (Ok(Job::Json(kind, value)), None) => Task::Json(*kind, value).answer(shared, variables, &self.options),
            _ => self
                .resolved(shared, |task, variables, options| task.answer(shared, variables, options))
                .unwrap_or_else(|error| Response::rejected(error, variables)),
        };
        response.id.clone_from(&self.id);
        response
    }
}

impl Task<'_> {
    #[inline]
    fn answer(&self, shared: &Shared, variables: &Variables, options: &Options) -> Response {
        match self {
            Self::Json(Kind::Code, code) => {
                shared.respond_to_code(CodeSource::Text(code.as_str().unwrap_or_default()), variables, options)
            }
            Self::Json(Kind::Text, text) => {
                shared.respond_to_text(Source::Text(text.as_str().unwrap_or_default()), variables, options)
            }
            Self::Json(Kind::Texts, list) => shared.respond_to_texts(texts(list), variables, options),
            Self::Json(Kind::Messages, list) => shared.respond_to_messages(list, contents(list), variables, options),
            Self::Prompt(layout) => shared.respond_to_layout(layout, variables, options),
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = Val> {
    if let Val::List(id) = list.root { list.document.list(id) } else { &[] }.iter().copied()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    items(list).map(|text| list.document.key(text))
}

fn contents(messages: &Value) -> impl Iterator<Item = Option<&str>> {
    items(messages).map(|message| content(&messages.document, message))
}

/// A request that is answered with this error, for a front end that could not read one.
impl From<Error> for Request {
    fn from(error: Error) -> Self {
        Self::new(Err(error))
    }
}

/// A message's content, if it is text.
pub(super) fn content(document: &Document, message: Val) -> Option<&str> {
    let Val::Dict(id) = message else { return None };
    if let Val::Str(text) = document.get(id, "content")? { Some(document.text(text)) } else { None }
}
