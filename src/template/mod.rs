//! Macro templates.
//!
//! The [`scanner`] defines what a text renders as. A [`compiled`] template is a list of shortcuts through that same
//! scanner, each of which does what feeding it that stretch of the text would.

mod compiled;
mod host;
mod marks;
mod scanner;
mod smarttavern;

pub(crate) use compiled::Compiled;
pub(crate) use host::HostMacros;
pub use host::MacroCall;
use scanner::Scanner;

use crate::compile::ProgramCache;
use crate::data::Val;
use crate::error::{Error, Result, error, fail, locate_all};
use crate::limits::{DIAGNOSTICS, Limits, how_to_raise};
use crate::runtime::Runtime;

/// What macros need from the engine.
pub(crate) struct Library {
    pub hosts: HostMacros,
    pub programs: ProgramCache,
}

/// A template to render: as text, or compiled.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Text(&'a str),
    Compiled(&'a Compiled),
}

/// The problems that a request's renders went past.
#[derive(Default)]
pub(crate) struct Diagnostics {
    pub list: Vec<Error>,
    /// Which message or text is being rendered.
    pub index: Option<usize>,
}

impl Diagnostics {
    #[cold]
    fn report(&mut self, problem: Error) {
        let problem = problem.in_item(self.index);
        match (self.list.len(), problem.span()) {
            _ if self.list.last() == Some(&problem) => {}
            (..DIAGNOSTICS, _) => self.list.push(problem),
            (DIAGNOSTICS, Some(span)) => {
                let notice = error!(Limit, "only the first {DIAGNOSTICS} problems are listed, which is a fixed limit");
                self.list.push(notice.at(crate::error::Span::new(span.start, span.end)).in_item(self.index));
            }
            _ => {}
        }
    }
}

fn check_size(text: &str, limits: &Limits) -> Result<()> {
    if text.len() > limits.request_bytes {
        let (limit, raise) = (limits.request_bytes, how_to_raise("request_bytes"));
        fail!(Limit, "the template is longer than the limit of {limit} bytes; {raise}");
    }
    Ok(())
}

/// Renders one text. It fails only on a limit.
pub(crate) fn render(
    runtime: &mut Runtime,
    stack: &mut Vec<Val>,
    library: &Library,
    source: Source,
    diagnostics: &mut Diagnostics,
) -> Result<String> {
    let text = match source {
        Source::Text(text) => text,
        Source::Compiled(compiled) => compiled.source(),
    };
    check_size(text, runtime.meter.limits)?;
    let (known, index) = (diagnostics.list.len(), diagnostics.index);
    let mut scanner = Scanner::new(runtime, stack, library, diagnostics, text.len());
    let outcome = match source {
        Source::Text(_) => scanner.feed_typed(text, 0..text.len()),
        Source::Compiled(compiled) => compiled.feed(&mut scanner),
    };
    let rendered = scanner.finish();
    if diagnostics.list.len() > known {
        locate_all(&mut diagnostics.list[known..], text);
    }
    outcome.map(|()| rendered).map_err(|error| error.in_item(index).located(text))
}
