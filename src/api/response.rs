//! A response, and its JSON form.

use super::request::content;
use crate::data::sink::{Json, Sink, built};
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
    pub(super) id: Option<Value>,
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

    /// Leaves the local and global tables out of the JSON.
    pub fn without_variables(mut self) -> Self {
        self.shows_variables = false;
        self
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
        Some(built(|out| write_messages(out, messages, rendered)))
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
        self.write(&mut Json::new(out));
    }

    /// The response in its JSON shape, as a value.
    pub fn to_value(&self) -> Value {
        built(|out| self.write(out))
    }

    fn write(&self, out: &mut impl Sink) {
        out.object(|out| {
            self.write_output(out);
            if self.shows_variables {
                self.write_variables(out);
            }
            if !self.diagnostics.is_empty() && (self.error.is_none() || matches!(self.body, Body::Code(_))) {
                out.field("diagnostics").list(&self.diagnostics, write_diagnostic);
            }
            if let Some(id) = &self.id {
                out.field("id").value(&id.document, id.root);
            }
        });
    }

    fn write_output(&self, out: &mut impl Sink) {
        if let Body::Code(output) = &self.body {
            out.field("success").scalar(self.error.is_none().into());
            out.field("result").text(&output.text);
        }
        match (&self.body, &self.error) {
            (_, Some(error)) => out.field("error").text(&error.to_string()),
            (Body::Code(_), None) => out.field("error").scalar(Val::None),
            (Body::Messages { messages, rendered, .. }, None) => {
                write_messages(out.field("messages"), messages, rendered)
            }
            (Body::Texts(outputs), None) => out.field("texts").list(outputs, |out, output| out.text(&output.text)),
            (Body::Text(_) | Body::Rejected, None) => out.field("text").text(self.text()),
        }
    }

    fn write_variables(&self, out: &mut impl Sink) {
        let globals = || self.globals.clone().unwrap_or_default();
        match (&self.body, self.changes()) {
            (Body::Texts(outputs), _) if self.error.is_none() => {
                out.field("variables_list")
                    .list(outputs, |out, output| write_tables(out, &self.initial, output.changes.locals.as_ref()));
                if self.globals.is_some() || outputs.iter().any(|output| output.changes.globals.is_some()) {
                    let initial = globals();
                    out.field("globals_list")
                        .list(outputs, |out, output| write_tables(out, &initial, output.changes.globals.as_deref()));
                }
            }
            (_, Some(changes)) => {
                write_tables(out.field("variables"), &self.initial, changes.locals.as_ref());
                if self.globals.is_some() || changes.globals.is_some() {
                    write_tables(out.field("globals"), &globals(), changes.globals.as_deref());
                }
            }
            _ => {}
        }
    }
}

fn after(initial: &Variables, changes: Option<&Changes>) -> Variables {
    changes.map_or_else(|| initial.clone(), |changes| initial.merged(changes))
}

fn write_tables(out: &mut impl Sink, initial: &Variables, changes: Option<&Changes>) {
    let (document, root) = (initial.document(), initial.as_value().root);
    out.object(|out| match changes {
        None => out.field("initial").twice(document, root, "final"),
        Some(changes) => {
            out.field("initial").value(document, root);
            out.field("final").object(|out| {
                initial
                    .overlaid(changes)
                    .for_each(|(document, entry)| out.key(document.key(entry.key)).value(document, entry.value));
            });
        }
    });
}

fn write_messages(out: &mut impl Sink, messages: &Value, rendered: &[String]) {
    let (document, mut rendered) = (&*messages.document, rendered.iter());
    let items = if let Val::List(id) = messages.root { document.list(id) } else { &[] };
    out.list(items, |out, &message| match (message, content(document, message).and_then(|_| rendered.next())) {
        (Val::Dict(id), Some(text)) => out.object(|out| {
            for entry in document.dict(id).entries {
                match document.key(entry.key) {
                    "content" => out.field("content").text(text),
                    key => out.key(key).value(document, entry.value),
                }
            }
        }),
        _ => out.value(document, message),
    });
}

fn write_diagnostic(out: &mut impl Sink, problem: &Error) {
    out.object(|out| {
        out.field("kind").text(problem.kind().name());
        out.field("message").text(problem.message());
        for (name, number) in [("line", problem.line()), ("column", problem.column()), ("index", problem.index())] {
            number.into_iter().for_each(|number| out.field(name).scalar(Val::Int(number as i64)));
        }
        for (name, text) in [("field", problem.field()), ("help", problem.help())] {
            text.into_iter().for_each(|text| out.field(name).text(text));
        }
    });
}
