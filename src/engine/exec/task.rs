//! The kinds of request. To add one, add a variant here: how it is read and how it is run are both in this file.

use std::sync::Arc;

use super::output::content;
use super::{Job, Output, Run};
use crate::base::error::{Error, Result, error, fail};
use crate::data::{Val, Value, Variables, json_writer};
use crate::runtime::options::{Dialect, Terms};
use crate::runtime::store::Writes;
use crate::tavern::files::Preset;
use crate::tavern::prompt::{PromptInputs, Storing};
use crate::template::Source;

#[derive(Clone, Debug)]
pub(crate) enum Task {
    Code(Arc<str>),
    /// Code from a JSON request, where an undefined variable is SmartTavern's marker unless a policy is given.
    JsonCode {
        source: Arc<str>,
        gives_value: bool,
    },
    Text(Arc<str>),
    /// A list of objects.
    Messages(Value),
    /// A list of strings.
    Texts(Value),
    /// The job of these three has a chat.
    Preset(Arc<Preset>),
    Storing(Arc<Storing>),
    Greeting(usize),
}

impl Task {
    /// The fields of a JSON request that say what it is for.
    pub const FIELDS: &str = "'code', 'text', 'messages', 'texts' and 'preset'";

    /// The task that a field of a JSON request holds, if it is one of those.
    pub fn from_field(name: &str, request: &Value, value: Val) -> Result<Option<Self>> {
        let document = &*request.document;
        Ok(Some(match (name, value) {
            ("code", Val::Str(code)) => Self::JsonCode { source: document.text(code).into(), gives_value: false },
            ("text", Val::Str(text)) => Self::Text(document.text(text).into()),
            ("code" | "text", _) => fail!(Request, "'{name}' must be a string"),
            ("messages", _) => Self::of_messages(request.part(value))?,
            ("texts", _) if document.is_list_of(value, |item| matches!(item, Val::Str(_))) => {
                Self::Texts(request.part(value))
            }
            ("texts", _) => fail!(Request, "'texts' must be an array of strings"),
            ("preset", _) => {
                let in_field = |error: Error| error!(Request, "'preset': {}", error.message());
                Self::Preset(Preset::from_value(&request.part(value)).map_err(in_field)?.into())
            }
            _ => return Ok(None),
        }))
    }

    pub fn of_messages(messages: Value) -> Result<Self> {
        if !messages.document.is_list_of(messages.root, |item| matches!(item, Val::Dict(_))) {
            fail!(Request, "'messages' must be an array of objects");
        }
        Ok(Self::Messages(messages))
    }

    /// The field of a JSON request that would hold it.
    pub fn field(&self) -> Option<&'static str> {
        match self {
            Self::Code(_) | Self::JsonCode { .. } => Some("code"),
            Self::Text(_) => Some("text"),
            Self::Messages(_) => Some("messages"),
            Self::Texts(_) => Some("texts"),
            Self::Preset(_) | Self::Storing(_) => Some("preset"),
            Self::Greeting(_) => None,
        }
    }

    /// What stands for its output if it fails.
    pub fn empty_output(&self) -> Output {
        match self {
            Self::JsonCode { gives_value: true, .. } => Output::Valued(Box::new((String::new(), Value::null()))),
            Self::Code(_) | Self::JsonCode { .. } => Output::Code(String::new()),
            Self::Texts(_) => Output::Texts(Vec::new()),
            _ => Output::Text(String::new()),
        }
    }

    /// SillyTavern's files are in its dialect, unless the request names another.
    #[inline(always)]
    fn dialect(&self, terms: Terms) -> Dialect {
        match self {
            Self::Preset(_) | Self::Storing(_) | Self::Greeting(_) => {
                terms.own_dialect().unwrap_or(Dialect::SillyTavern)
            }
            _ => terms.dialect(),
        }
    }

    fn prompt_inputs<'j>(&self, job: &Job<'j>) -> Result<PromptInputs<'j>> {
        let chat = job.chat.ok_or_else(|| error!(Request, "a preset or a greeting needs a chat"))?;
        Ok(PromptInputs {
            chat,
            given: job.table(),
            dialect: self.dialect(job.terms()),
            explains: job.terms().explains(),
        })
    }

    #[inline(always)]
    pub fn run(&self, job: &Job, run: &mut Run) -> Result<Output> {
        match self {
            Self::Code(code) => run.source(code).map(Output::Code),
            Self::JsonCode { source, gives_value } => {
                run.context.runtime.marks_undefined = true;
                match gives_value {
                    true => run.source_with_value(source).map(|result| Output::Valued(result.into())),
                    false => run.source(source).map(Output::Code),
                }
            }
            Self::Text(text) => run.text(Source::Shared(text), job.terms().dialect()).map(Output::Text),
            _ => self.run_many(job, run),
        }
    }

    #[inline(never)]
    fn run_many(&self, job: &Job, run: &mut Run) -> Result<Output> {
        let dialect = self.dialect(job.terms());
        match self {
            Self::Preset(preset) => {
                Ok(Output::Prompt(self.prompt_inputs(job)?.prompt(preset, &mut run.context)?.into()))
            }
            Self::Storing(storing) => {
                Ok(Output::Stored(self.prompt_inputs(job)?.store(storing, &mut run.context)?.into()))
            }
            Self::Greeting(number) => {
                Ok(Output::Prompt(self.prompt_inputs(job)?.greeting(*number, &mut run.context)?.into()))
            }
            Self::Messages(list) => {
                let rendered = contents(list).map(|(index, text)| match is_verbatim(list, index, job.terms()) {
                    true => Ok(text.into()),
                    false => run.item(index, text, dialect),
                });
                Ok(Output::Messages(Box::new((list.clone(), rendered.collect::<Result<_>>()?))))
            }
            Self::Texts(list) => render_apart(list, dialect, job, run).map(Output::Texts),
            _ => Ok(self.empty_output()),
        }
    }
}

fn items(list: &Value) -> &[Val] {
    if let Val::List(id) = list.root { list.document.list(id) } else { &[] }
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    items(list).iter().map(|&text| list.document.key(text))
}

/// The content of each message that has text for one, with that message's index.
fn contents(messages: &Value) -> impl Iterator<Item = (usize, &str)> {
    let each = items(messages).iter().enumerate();
    each.filter_map(|(index, &message)| Some((index, content(&messages.document, message)?)))
}

/// Whether the message at `index` has a role whose macros never run.
fn is_verbatim(messages: &Value, index: usize, terms: Terms) -> bool {
    let Val::Dict(message) = items(messages)[index] else { return false };
    messages.document.get(message, "role").is_some_and(|role| terms.is_verbatim_role(messages.document.key(role)))
}

/// Renders each text from the same variables.
fn render_apart(list: &Value, dialect: Dialect, job: &Job, run: &mut Run) -> Result<Vec<(String, Writes)>> {
    pay_for_tables(items(list).len(), job, run)?;
    let mut outputs = Vec::new();
    for (index, text) in texts(list).enumerate() {
        let before = run.context.runtime.meter.memory_used();
        let text = run.item(index, text, dialect)?;
        let ending = run.finish(false);
        match ending.error {
            Some(error) if job.terms().is_partial() => run.pass(error),
            Some(error) => return Err(error),
            None => {}
        }
        let runtime = &mut *run.context.runtime;
        runtime.restart((runtime.meter.memory_used() - before).saturating_sub(text.len()));
        outputs.push((text, ending.writes));
    }
    Ok(outputs)
}

/// Echoing the input is free, but each further text has a `final` table of its own to be written.
fn pay_for_tables(count: usize, job: &Job, run: &mut Run) -> Result<()> {
    let (Some(allowance), further @ 1..) = (&mut run.allowance, count.saturating_sub(1)) else { return Ok(()) };
    let tables = [Some(job.table()), job.terms().globals()];
    let total = |size: fn(&Variables) -> usize| {
        let each: usize = tables.into_iter().flatten().map(size).sum();
        further.saturating_mul(each + 2 * size_of::<(String, Writes)>())
    };
    if json_writer::is_sure_to_fit(total(|table| table.document().bytes()), allowance) {
        return Ok(());
    }
    allowance.hold(total(|table| table.to_string().len())).map_err(|error| {
        let message = format!("each text reports a copy of the variables, and {}", error.message());
        error.reworded(message)
    })
}
