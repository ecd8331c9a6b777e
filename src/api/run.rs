//! Carrying out each kind of request, from a fresh runtime to the response.

use super::response::{Body, Output, Response, Usage, Writes};
use crate::bytecode::Code;
use crate::cache::Cache;
use crate::data::{Val, Value, Variables, json_writer};
use crate::error::{Error, ErrorKind, Result};
use crate::files::{self, Layout};
use crate::limits::Limits;
use crate::options::{Options, Settings};
use crate::runtime::{Allowance, Ending, PatternCache, Runtime};
use crate::template::{self, Diagnostics, Library, Source};
use crate::{compile, vm};

/// What an engine shares with its programs and templates.
pub(crate) struct Shared {
    pub settings: Settings,
    pub library: Library,
    pub patterns: PatternCache,
    /// The table of a request that brings none.
    pub no_variables: Variables,
}

#[derive(Clone, Copy)]
pub(crate) enum CodeSource<'a> {
    Text(&'a str),
    Compiled(&'a Code),
}

/// Runs code, and gives its result as a value.
#[inline(always)]
fn execute(runtime: &mut Runtime, stack: &mut Vec<Val>, code: &Code) -> Result<Val> {
    vm::execute(runtime, stack, code).map_err(|error| error.located(&code.source))
}

impl Shared {
    #[inline(always)]
    fn result_of(&self, runtime: &mut Runtime, stack: &mut Vec<Val>, source: CodeSource) -> Result<Val> {
        match source {
            CodeSource::Compiled(code) => execute(runtime, stack, code),
            CodeSource::Text(text) => {
                let code = compile::cached(&self.library.programs, text, &self.library.vocabulary, &mut runtime.meter)
                    .map_err(|error| error.located(text))?;
                vm::execute_held(runtime, stack, &code).map_err(|error| error.located(text))
            }
        }
    }

    #[inline(always)]
    pub fn eval(&self, source: CodeSource, variables: &Variables, settings: &Settings) -> Result<String> {
        Runtime::scoped(
            settings,
            &self.patterns,
            variables,
            #[inline(always)]
            |runtime, stack| {
                let result = self.result_of(runtime, stack, source)?;
                if runtime.needs_check() {
                    return runtime.result_text(result).and_then(|text| runtime.check_variables().map(|()| text));
                }
                runtime.result_text(result)
            },
        )
    }

    #[inline(always)]
    pub fn render(&self, source: Source, variables: &Variables, settings: &Settings) -> Result<String> {
        Runtime::scoped(
            settings,
            &self.patterns,
            variables,
            #[inline(always)]
            |runtime, stack| {
                runtime.track_taint()?;
                let text = template::render(runtime, stack, &self.library, source, &mut Diagnostics::default())?;
                runtime.check_variables().map(|()| text)
            },
        )
    }

    fn respond(&self, variables: &Variables, options: &Options, work: impl FnOnce(&mut Run) -> Body) -> Response {
        let settings = self.settings.with(options);
        Runtime::scoped(&settings, &self.patterns, variables, |runtime, stack| {
            let allowance = Allowance::new(&runtime.settings.allowance);
            let mut run = Run {
                runtime,
                stack,
                library: &self.library,
                allowance,
                diagnostics: Diagnostics::default(),
                error: None,
            };
            let body = work(&mut run);
            Response::new(
                body,
                (variables, settings.globals.as_ref()),
                run.error,
                run.diagnostics.list,
                Usage::of(&run.runtime.meter),
            )
        })
    }

    pub fn respond_to_code(&self, source: CodeSource, variables: &Variables, options: &Options) -> Response {
        self.respond(variables, options, |run| {
            let result = run.runtime.meter.check_cancel().and_then(|()| self.result_of(run.runtime, run.stack, source));
            let result = result.and_then(|value| run.runtime.result_text(value));
            run.diagnostics.list.extend(result.as_ref().err().filter(|error| error.line().is_some()).cloned());
            Body::Code(run.end(result))
        })
    }

    pub fn respond_to_text(&self, source: Source, variables: &Variables, options: &Options) -> Response {
        self.respond(variables, options, |run| {
            let text = run.runtime.track_taint().and_then(|()| run.render(source, None));
            Body::Text(run.end(text))
        })
    }

    /// `contents` has an item for each message, which is its content if that is text.
    pub fn respond_to_messages<'c>(
        &self,
        messages: &Value,
        contents: impl Iterator<Item = Option<&'c str>>,
        variables: &Variables,
        options: &Options,
    ) -> Response {
        self.respond(variables, options, |run| {
            let rendered = run.runtime.track_taint().and_then(|()| {
                let texts = contents.enumerate().filter_map(|(index, content)| Some((index, content?)));
                texts.map(|(index, text)| run.render(Source::Text(text), Some(index))).collect::<Result<Vec<_>>>()
            });
            let rendered = run.keep(rendered);
            let changes = run.changes();
            rendered.iter().for_each(|text| run.pay_for_json(text));
            Body::Messages { messages: messages.clone(), rendered, changes }
        })
    }

    pub fn respond_to_layout(&self, layout: &Layout, variables: &Variables, options: &Options) -> Response {
        self.respond(variables, options, |run| {
            let Run { runtime, stack, library, diagnostics, .. } = run;
            let render = |runtime: &mut Runtime, at: usize| {
                let (field, known) = (&layout.fields[at], diagnostics.list.len());
                runtime.meter.check_cancel()?;
                let mut text = template::render(runtime, stack, library, Source::Text(&field.text), diagnostics);
                diagnostics.list[known..]
                    .iter_mut()
                    .chain(text.as_mut().err())
                    .for_each(|problem| problem.set_field(field));
                text
            };
            let texts = runtime.track_taint().and_then(|()| layout.render(runtime, render));
            let messages = texts.and_then(|texts| {
                let messages = layout.assemble(&texts, &mut run.runtime.meter)?;
                messages.iter().for_each(|message| run.pay_for_json(&message.text()));
                Ok(Some(files::to_value(&messages)))
            });
            let messages = run.keep(messages).unwrap_or_else(|| files::to_value(&[]));
            Body::Messages { messages, rendered: Vec::new(), changes: run.changes() }
        })
    }

    pub fn respond_to_texts<'t>(
        &self,
        texts: impl Iterator<Item = &'t str>,
        variables: &Variables,
        options: &Options,
    ) -> Response {
        self.respond(variables, options, |run| {
            let (mut outputs, mut table_bytes) = (Vec::new(), None);
            for (index, text) in texts.enumerate() {
                let before = run.runtime.meter.memory_used();
                let text = run.runtime.track_taint().and_then(|()| run.render(Source::Text(text), Some(index)));
                let output = run.end(text);
                // Echoing the input is free, but each further text has a `final` table of its own to be written.
                if index > 0 {
                    let table_bytes = *table_bytes.get_or_insert_with(|| {
                        [Some(variables), run.runtime.settings.globals.as_ref()]
                            .iter()
                            .flatten()
                            .map(|table| table.to_string().len())
                            .sum::<usize>()
                    });
                    let paid = run.allowance.allocate(table_bytes + size_of::<Output>()).map_err(|error| {
                        let message = format!("each text reports a copy of the variables, and {}", error.message());
                        error.reworded(message)
                    });
                    run.keep(paid);
                }
                if run.error.is_some() {
                    return Body::Texts(Vec::new());
                }
                run.runtime.restart(run.runtime.meter.memory_used() - before - output.text.len());
                outputs.push(output);
            }
            Body::Texts(outputs)
        })
    }
}

/// A request under way.
struct Run<'r, 'a> {
    runtime: &'r mut Runtime<'a>,
    stack: &'r mut Vec<Val>,
    library: &'r Library,
    allowance: Allowance<'a>,
    diagnostics: Diagnostics,
    /// The first failure.
    error: Option<Error>,
}

impl Run<'_, '_> {
    fn render(&mut self, source: Source, index: Option<usize>) -> Result<String> {
        self.diagnostics.index = index;
        self.runtime.meter.check_cancel()?;
        self.runtime.meter.charge(4)?;
        template::render(self.runtime, self.stack, self.library, source, &mut self.diagnostics)
    }

    fn keep<T: Default>(&mut self, outcome: Result<T>) -> T {
        outcome.unwrap_or_else(|error| {
            self.error.get_or_insert(error);
            T::default()
        })
    }

    fn changes(&mut self) -> Writes {
        // A host that cancels does not want to wait while hundreds of megabytes are written out.
        if self.error.as_ref().is_some_and(|error| error.kind() == ErrorKind::Cancelled) {
            self.allowance = Allowance::new(&Limits::AFTER_A_CANCEL);
        }
        let Ending { changes, globals, error } = self.runtime.finish(&mut self.allowance);
        self.error = self.error.take().or(error);
        Writes { locals: changes, globals }
    }

    /// Escapes can make text six times as long.
    fn pay_for_json(&mut self, text: &str) {
        let paid = json_writer::escaped_len(text, &mut self.allowance)
            .and_then(|len| self.allowance.allocate(len - text.len()));
        self.keep(paid);
    }

    fn end(&mut self, text: Result<String>) -> Output {
        let (text, changes) = (self.keep(text), self.changes());
        self.pay_for_json(&text);
        Output { text: if self.error.is_some() { String::new() } else { text }, changes }
    }
}

impl Variables {
    /// A copy of this table with `value` written at `path`, as `setvar` would write it.
    ///
    /// Each call copies the table, so build a large one with [`from_serialize`](Self::from_serialize).
    ///
    /// ```
    /// let variables = hognose::Variables::new().with("user_name", "Mara")?.with("stats.dice[1]", 6)?;
    /// assert_eq!(variables.to_string(), r#"{"user_name":"Mara","stats":{"dice":[null,6]}}"#);
    /// # Ok::<(), hognose::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the path is empty or does not fit what is there, or the write is past the default limits.
    pub fn with(&self, path: &str, value: impl Into<Value>) -> Result<Self> {
        let settings = Settings::default();
        Runtime::scoped(&settings, &Cache::new(0), self, |runtime, _| {
            let value = runtime.import(&value.into())?;
            runtime.with_path(path, |runtime, path| runtime.set(path, value))?;
            let Ending { changes, error, .. } = runtime.finish(&mut Allowance::new(&settings.allowance));
            error.map_or_else(|| Ok(self.merged(&changes.unwrap_or_default())), Err)
        })
    }
}
