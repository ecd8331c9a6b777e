//! A response, and its JSON form.

use super::request::content;
use crate::data::json_writer::{self, key, sequence, string};
use crate::data::{Changes, Val, Value, Variables};
use crate::error::Error;
use crate::meter::Meter;

/// A text, and the variables that were changed in making it.
#[derive(Clone, Debug)]
pub(super) struct Output {
    pub text: String,
    pub changes: Writes,
}

/// What a run did to the two tables.
#[derive(Clone, Debug, Default)]
pub(super) struct Writes {
    pub locals: Option<Changes>,
    pub globals: Option<Box<Changes>>,
}

#[derive(Clone, Debug)]
pub(super) enum Body {
    Rejected,
    Code(Output),
    Text(Output),
    /// `rendered` has a text for each message whose content is one, or none if `messages` are final.
    Messages {
        messages: Value,
        rendered: Vec<String>,
        changes: Writes,
    },
    Texts(Vec<Output>),
}

/// All that came of a request or a run: its output or its error, its diagnostics, and its variables.
#[derive(Clone, Debug)]
#[must_use]
pub struct Response {
    body: Body,
    initial: Variables,
    /// The global table, if one was given.
    globals: Option<Variables>,
    error: Option<Error>,
    diagnostics: Vec<Error>,
    id: Option<Value>,
    usage: Usage,
    /// Whether the JSON holds the tables.
    shows_variables: bool,
}

/// What a request used, in the units of its [`Limits`](crate::Limits). Limits at least this high let it through.
///
/// ```
/// use hognose::{Engine, Request};
///
/// let usage = Engine::new().respond(&Request::code("len('ab' * 500_000)")).usage();
/// assert!(usage.peak_memory_bytes >= 1_000_000 && usage.instructions > 0);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The instructions that it was charged. Given a seed and a clock, this is the same on every run.
    pub instructions: u64,
    /// The most memory that it was charged for at one time.
    pub peak_memory_bytes: usize,
}

impl Usage {
    pub(super) fn of(meter: &Meter) -> Self {
        Self { instructions: meter.instructions_used(), peak_memory_bytes: meter.peak_memory() }
    }
}

impl Response {
    pub(super) fn new(
        body: Body,
        (initial, globals): (&Variables, Option<&Variables>),
        error: Option<Error>,
        diagnostics: Vec<Error>,
        usage: Usage,
    ) -> Self {
        let (initial, globals) = (initial.clone(), globals.cloned());
        Self { body, initial, globals, error, diagnostics, id: None, usage, shows_variables: true }
    }

    pub(super) fn rejected(error: Error, variables: &Variables) -> Self {
        Self::new(Body::Rejected, (variables, None), Some(error), Vec::new(), Usage::default())
    }

    pub(super) fn with_id(self, id: Option<Value>) -> Self {
        Self { id, ..self }
    }

    /// Leaves the local and global tables out of the JSON.
    pub fn without_variables(self) -> Self {
        Self { shows_variables: false, ..self }
    }

    /// The instructions and memory that the request used.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// Why the request failed, if it did.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// The problems that have a place in the source: the error of code, or the macros that failed in a render.
    pub fn diagnostics(&self) -> &[Error] {
        &self.diagnostics
    }

    /// The result of code, or the rendered text. It is empty after a failure, and for the other kinds of request.
    pub fn text(&self) -> &str {
        if let Body::Code(output) | Body::Text(output) = &self.body { &output.text } else { "" }
    }

    /// The rendered messages of a request for messages, a preset or a greeting, if it did not fail.
    pub fn messages(&self) -> Option<Value> {
        let Body::Messages { messages, rendered, .. } = self.error.is_none().then_some(&self.body)? else {
            return None;
        };
        if rendered.is_empty() {
            return Some(messages.clone());
        }
        let mut json = String::new();
        write_messages(&mut json, messages, rendered);
        crate::data::json_reader::read(&json, usize::MAX).into_value().ok()
    }

    /// Each rendered text of a [`Request::texts`](crate::Request::texts), with the variables as it left them.
    pub fn texts(&self) -> impl ExactSizeIterator<Item = (&str, Variables)> {
        let outputs = if let Body::Texts(outputs) = &self.body { &outputs[..] } else { &[] };
        outputs.iter().map(|output| (&*output.text, after(&self.initial, output.changes.locals.as_ref())))
    }

    /// The variables as the request left them, with the writes that it made before any failure. The table is built
    /// on each call.
    pub fn variables(&self) -> Variables {
        after(&self.initial, self.changes().and_then(|changes| changes.locals.as_ref()))
    }

    /// The global table as the request left it, if it was given one or wrote to it.
    pub fn globals(&self) -> Option<Variables> {
        let changes = self.changes().and_then(|changes| changes.globals.as_deref());
        (self.globals.is_some() || changes.is_some()).then(|| after(&self.globals.clone().unwrap_or_default(), changes))
    }

    fn changes(&self) -> Option<&Writes> {
        match &self.body {
            Body::Code(Output { changes, .. })
            | Body::Text(Output { changes, .. })
            | Body::Messages { changes, .. } => Some(changes),
            Body::Rejected | Body::Texts(_) => None,
        }
    }

    /// The response as JSON, on one line.
    pub fn to_json(&self) -> String {
        let mut json = String::with_capacity(256 + self.text().len());
        self.write_json(&mut json);
        json
    }

    /// Appends the response's JSON to `out`.
    pub fn write_json(&self, out: &mut String) {
        out.push('{');
        self.write_output(out);
        match (&self.body, self.changes()) {
            _ if !self.shows_variables => {}
            (Body::Texts(outputs), _) if self.error.is_none() => {
                out.push_str(",\"variables_list\":");
                sequence(out, ['[', ']'], outputs, |out, output| {
                    write_tables(out, &self.initial, output.changes.locals.as_ref())
                });
                if self.globals.is_some() || outputs.iter().any(|output| output.changes.globals.is_some()) {
                    let initial = self.globals.clone().unwrap_or_default();
                    out.push_str(",\"globals_list\":");
                    sequence(out, ['[', ']'], outputs, |out, output| {
                        write_tables(out, &initial, output.changes.globals.as_deref())
                    });
                }
            }
            (_, Some(Writes { locals, globals })) => {
                out.push_str(",\"variables\":");
                write_tables(out, &self.initial, locals.as_ref());
                if self.globals.is_some() || globals.is_some() {
                    out.push_str(",\"globals\":");
                    write_tables(out, &self.globals.clone().unwrap_or_default(), globals.as_deref());
                }
            }
            _ => {}
        }
        if !self.diagnostics.is_empty() && (self.error.is_none() || matches!(self.body, Body::Code(_))) {
            out.push_str(",\"diagnostics\":");
            sequence(out, ['[', ']'], &self.diagnostics, write_diagnostic);
        }
        if let Some(id) = &self.id {
            out.push_str(",\"id\":");
            json_writer::value(out, &id.document, id.root);
        }
        out.push('}');
    }

    fn write_output(&self, out: &mut String) {
        match (&self.body, &self.error) {
            (body, Some(error)) => {
                out.push_str(if let Body::Code(_) = body {
                    "\"success\":false,\"result\":\"\",\"error\":"
                } else {
                    "\"error\":"
                });
                string(out, &error.to_string());
            }
            (Body::Code(output), None) => {
                out.push_str("\"success\":true,\"result\":");
                string(out, &output.text);
                out.push_str(",\"error\":null");
            }
            (Body::Messages { messages, rendered, .. }, None) => {
                key(out, "messages");
                write_messages(out, messages, rendered);
            }
            (Body::Texts(outputs), None) => {
                key(out, "texts");
                sequence(out, ['[', ']'], outputs, |out, output| string(out, &output.text));
            }
            (Body::Text(_) | Body::Rejected, None) => {
                key(out, "text");
                string(out, self.text());
            }
        }
    }
}

fn after(initial: &Variables, changes: Option<&Changes>) -> Variables {
    changes.map_or_else(|| initial.clone(), |changes| initial.merged(changes))
}

fn write_tables(out: &mut String, initial: &Variables, changes: Option<&Changes>) {
    out.push_str("{\"initial\":");
    let start = out.len();
    json_writer::value(out, initial.document(), initial.as_value().root);
    let written = start..out.len();
    out.push_str(",\"final\":");
    match changes {
        None => out.extend_from_within(written),
        Some(changes) => sequence(out, ['{', '}'], initial.overlaid(changes), |out, (document, entry)| {
            key(out, document.key(entry.key));
            json_writer::value(out, document, entry.value);
        }),
    }
    out.push('}');
}

fn write_messages(out: &mut String, messages: &Value, rendered: &[String]) {
    let (document, mut rendered) = (&*messages.document, rendered.iter());
    let items = if let Val::List(id) = messages.root { document.list(id) } else { &[] };
    sequence(out, ['[', ']'], items, |out, &message| {
        match (message, content(document, message).and_then(|_| rendered.next())) {
            (Val::Dict(id), Some(text)) => sequence(out, ['{', '}'], document.dict(id).entries, |out, entry| {
                key(out, document.key(entry.key));
                if document.key(entry.key) == "content" {
                    string(out, text)
                } else {
                    json_writer::value(out, document, entry.value)
                }
            }),
            _ => json_writer::value(out, document, message),
        }
    });
}

fn write_diagnostic(out: &mut String, problem: &Error) {
    out.push_str("{\"kind\":");
    string(out, problem.kind().name());
    out.push_str(",\"message\":");
    string(out, problem.message());
    for (name, number) in [("line", problem.line()), ("column", problem.column()), ("index", problem.index())] {
        if let Some(number) = number {
            out.push(',');
            key(out, name);
            out.push_str(itoa::Buffer::new().format(number));
        }
    }
    for (name, text) in [("field", problem.field()), ("help", problem.help())] {
        if let Some(text) = text {
            out.push(',');
            key(out, name);
            string(out, text);
        }
    }
    out.push('}');
}
