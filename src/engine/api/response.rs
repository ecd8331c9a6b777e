//! A response, and its JSON form.

use std::fmt;

use crate::base::error::Error;
use crate::data::sink::{Json, Sink, built};
use crate::data::{Changes, Val, Value, Variables};
use crate::engine::exec::{Job, Outcome, Output};
use crate::tavern::prompt::{Cut, Messages, StoringOutput};

/// All that came of a request or a run: its output or its error, its diagnostics, and its variables.
///
/// The tables and the messages are put together only when they are asked for.
#[derive(Clone)]
#[must_use]
pub struct Response {
    outcome: Outcome,
    /// The local and the global table that the run started from.
    given: Variables,
    globals: Option<Variables>,
    /// What `initial` shows, if that is not all that was given. A chat file's variables first appear in `final`.
    pub(super) own_variables: Option<Box<Variables>>,
    id: Option<Value>,
    /// Whether the JSON holds the tables.
    shows_variables: bool,
    pub(super) shows_usage: bool,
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

impl Response {
    #[inline(always)]
    pub(super) fn new(job: &Job, outcome: Outcome) -> Self {
        Self::with_id(job, outcome, None)
    }

    #[inline(always)]
    pub(super) fn with_id(job: &Job, outcome: Outcome, id: Option<Value>) -> Self {
        let was_run = !matches!(outcome.output, Output::Rejected);
        let globals = job.terms().globals().filter(|_| was_run);
        Self {
            outcome,
            given: job.table().clone(),
            own_variables: None,
            globals: globals.cloned(),
            id,
            shows_variables: true,
            shows_usage: false,
        }
    }

    /// Leaves the local and global tables out of the JSON.
    pub fn without_variables(mut self) -> Self {
        self.shows_variables = false;
        self
    }

    /// Adds [`usage`](Self::usage) to its JSON form, as `"usage": true` in a request does.
    pub fn with_usage(mut self) -> Self {
        self.shows_usage = true;
        self
    }

    /// The instructions and memory that the request used.
    pub fn usage(&self) -> Usage {
        Usage { instructions: self.outcome.instructions, peak_memory_bytes: self.outcome.peak_memory_bytes }
    }

    /// Why the request failed, if it did.
    pub fn error(&self) -> Option<&Error> {
        self.outcome.error.as_ref()
    }

    /// The problems that have a place in the source: the error of code, a hint if it never sets `result`, or the macros
    /// that failed in a render.
    pub fn diagnostics(&self) -> &[Error] {
        &self.outcome.diagnostics
    }

    /// The result of code, or the rendered text. It is empty after a failure, and for the other kinds of request.
    pub fn text(&self) -> &str {
        self.outcome.output.text()
    }

    /// The result of code as a value, if its JSON request had `"value": true`. It is null after a failure.
    pub fn value(&self) -> Option<&Value> {
        if let Output::Valued(result) = &self.outcome.output { Some(&result.1) } else { None }
    }

    /// The rendered messages of a request for messages, a preset or a greeting, if it did not fail.
    pub fn messages(&self) -> Option<Value> {
        let output = &self.outcome.output;
        (output.field() == "messages").then(|| built(|out| output.write(out)))
    }

    pub(super) fn prompt(&self) -> Option<&Messages> {
        if let Output::Prompt(prompt) = &self.outcome.output { Some(prompt) } else { None }
    }

    pub(super) fn stored(&self) -> Option<&StoringOutput> {
        if let Output::Stored(stored) = &self.outcome.output { Some(stored) } else { None }
    }

    /// What a preset for Claude wants the reply to start with. A model that takes a prefill gets it as a last message of
    /// the assistant, without its trailing whitespace.
    pub fn assistant_prefill(&self) -> Option<&str> {
        self.prompt()?.prefill.as_deref()
    }

    /// The chat's greeting as SillyTavern would store it, if the prompt has one.
    pub fn stored_greeting(&self) -> Option<&str> {
        self.prompt()?.stored_greeting.as_deref()
    }

    /// The chat's input as SillyTavern would store it, if a storing script or anything else has changed it. Add this to the
    /// history in place of what was typed.
    pub fn stored_input(&self) -> Option<&str> {
        self.prompt()?.stored_input.as_deref()
    }

    /// Which lore is sticky or cooling after a prompt, if any is or the chat said so, for [`Chat::timed_lore`](crate::Chat::timed_lore).
    pub fn timed_lore(&self) -> Option<&Value> {
        self.prompt()?.timed_lore.as_ref()
    }

    /// What the budgets left out of a prompt, unless they are switched off.
    pub fn cut(&self) -> Option<Cut> {
        self.prompt()?.cut
    }

    /// The tokenizer that SillyTavern would use for the preset's model, unless the setting `tokenizer` names one.
    pub fn tokenizer(&self) -> Option<&str> {
        self.prompt()?.tokenizer
    }

    /// The tokenizer that stood in for [that one](Self::tokenizer), if hognose lacks it and the engine has no counter.
    pub fn counted_with(&self) -> Option<&str> {
        self.prompt()?.stand_in
    }

    /// The message that a [`Request::reply`](crate::Request::reply) makes of a model's reply.
    pub fn stored_reply(&self) -> Option<Value> {
        let stored = self.stored().filter(|stored| stored.reply.is_some())?;
        Some(built(|out| stored.write_reply(out)))
    }

    /// The `content` and any `reasoning` of each message, for a [`Request::display`](crate::Request::display).
    pub fn display(&self) -> Option<Value> {
        let stored = self.stored().filter(|stored| stored.display.is_some())?;
        Some(built(|out| stored.write_display(out)))
    }

    /// Why a prompt is as it is, if [`Options::explain`](crate::Options::explain) asked for that: the sources and tokens
    /// of each message, what was left out, what became of each lore entry, what each script changed, and which texts set
    /// each variable. `docs/presets.md` gives the shape.
    pub fn explanation(&self) -> Option<&Value> {
        self.prompt()?.explanation.as_ref()
    }

    /// Each rendered text of a [`Request::texts`](crate::Request::texts), with the variables as it left them.
    pub fn texts(&self) -> impl ExactSizeIterator<Item = (&str, Variables)> {
        let outputs = if let Output::Texts(outputs) = &self.outcome.output { &outputs[..] } else { &[] };
        outputs
            .iter()
            .map(move |(text, writes)| (text.as_str(), self.given.after(writes.changes(&self.given)[0].as_ref())))
    }

    /// The variables as the request left them, with the writes that it made before any failure. The table is built
    /// on each call.
    pub fn variables(&self) -> Variables {
        let [changes, _] = self.outcome.writes.changes(&self.given);
        self.given.after(changes.as_ref())
    }

    /// The local variables that were deleted, even if they were then set again. `text` is the index of one of the
    /// request's texts, and otherwise 0. The owner of a [`Lookup`](crate::Lookup) can learn of them in no other way.
    pub fn deleted(&self, text: usize) -> Vec<String> {
        let writes = match &self.outcome.output {
            Output::Texts(outputs) => outputs.get(text).map(|(_, writes)| writes),
            _ => Some(&self.outcome.writes),
        };
        let removed = writes.filter(|writes| writes.has_deletions()).and_then(|writes| {
            let [locals, _] = writes.changes(&self.given);
            locals?.removed
        });
        let Some(removed) = removed else { return Vec::new() };
        removed.as_value().entries().into_iter().flatten().map(|(name, _)| name.into()).collect()
    }

    /// The global table as the request left it, if it was given one or wrote to it.
    pub fn globals(&self) -> Option<Variables> {
        let [_, changes] = self.outcome.writes.changes(&self.given);
        (self.globals.is_some() || changes.is_some()).then(|| self.initial_globals().after(changes.as_ref()))
    }

    fn initial_globals(&self) -> Variables {
        self.globals.clone().unwrap_or_default()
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
        let &Outcome { ref output, ref error, ref diagnostics, has_output, .. } = &self.outcome;
        let is_code = output.is_of_code();
        out.object(|out| {
            if is_code {
                out.field("success").scalar(error.is_none().into());
            }
            if is_code || has_output {
                output.write(out.field(output.field()));
            }
            if let Some(value) = self.value() {
                out.field("value").value(&value.document, value.root);
            }
            match output {
                Output::Prompt(prompt) => write_beside_messages(out, prompt),
                Output::Stored(stored) if stored.reply.is_some() && stored.display.is_some() => {
                    stored.write_display(out.field("display"));
                }
                _ => {}
            }
            match error {
                Some(error) => out.field("error").text(&error.to_string()),
                None if is_code => out.field("error").scalar(Val::None),
                None => {}
            }
            if self.shows_variables {
                self.write_variables(out);
            }
            let problems = match error {
                _ if is_code || has_output => &diagnostics[..],
                Some(mistake) if mistake.line().is_some() && !mistake.is_fatal() => std::slice::from_ref(mistake),
                _ => &[],
            };
            if !problems.is_empty() {
                out.field("diagnostics").list(problems, write_diagnostic);
            }
            if self.shows_usage {
                let Usage { instructions, peak_memory_bytes } = self.usage();
                out.field("usage").object(|out| {
                    out.field("instructions").scalar(Val::Int(instructions.try_into().unwrap_or(i64::MAX)));
                    out.field("peak_memory_bytes").scalar(Val::Int(peak_memory_bytes as i64));
                });
            }
            if let Some(id) = &self.id {
                out.field("id").value(&id.document, id.root);
            }
        });
    }

    fn write_variables(&self, out: &mut impl Sink) {
        let Outcome { output, writes, has_output, .. } = &self.outcome;
        if let (Output::Texts(outputs), true) = (output, has_output) {
            let mut globals = Vec::with_capacity(outputs.len());
            out.field("variables_list").list(outputs, |out, (_, writes)| {
                let [locals, of_globals] = writes.changes(&self.given);
                write_tables(out, &self.given, locals.as_ref());
                globals.push(of_globals);
            });
            if self.globals.is_some() || globals.iter().any(Option::is_some) {
                let initial = self.initial_globals();
                out.field("globals_list").list(globals, |out, changes| write_tables(out, &initial, changes.as_ref()));
            }
        } else if output.has_one_table() {
            let [locals, globals] = writes.changes(&self.given);
            match &self.own_variables {
                Some(own) => out.field("variables").object(|out| {
                    out.field("initial").value(own.document(), own.as_value().root);
                    write_final(out, &self.given, &locals.unwrap_or_default());
                }),
                None => write_tables(out.field("variables"), &self.given, locals.as_ref()),
            }
            if self.globals.is_some() || globals.is_some() {
                write_tables(out.field("globals"), &self.initial_globals(), globals.as_ref());
            }
        }
    }
}

impl fmt::Debug for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Response").field(&self.to_value()).finish()
    }
}

fn write_beside_messages(out: &mut impl Sink, prompt: &Messages) {
    for (name, text) in [
        ("assistant_prefill", prompt.prefill.as_deref()),
        ("stored_greeting", prompt.stored_greeting.as_deref()),
        ("stored_input", prompt.stored_input.as_deref()),
        ("tokenizer", prompt.tokenizer),
        ("counted_with", prompt.stand_in),
    ] {
        text.into_iter().for_each(|text| out.field(name).text(text));
    }
    if let Some(Cut { messages, entries, examples }) = prompt.cut {
        out.field("cut").object(|out| {
            for (name, count) in [("messages", messages), ("entries", entries), ("examples", examples)] {
                out.field(name).scalar(Val::Int(count as i64));
            }
        });
    }
    for (name, value) in [("timed_lore", &prompt.timed_lore), ("explanation", &prompt.explanation)] {
        value.iter().for_each(|value| out.field(name).value(&value.document, value.root));
    }
}

fn write_tables(out: &mut impl Sink, initial: &Variables, changes: Option<&Changes>) {
    let (document, root) = (initial.document(), initial.as_value().root);
    out.object(|out| match changes {
        None => out.field("initial").twice(document, root, "final"),
        Some(changes) => {
            out.field("initial").value(document, root);
            write_final(out, initial, changes);
        }
    });
}

fn write_final(out: &mut impl Sink, initial: &Variables, changes: &Changes) {
    out.field("final").object(|out| {
        for (document, entry) in initial.overlaid(changes) {
            out.key(document.key(entry.key)).value(document, entry.value);
        }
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
