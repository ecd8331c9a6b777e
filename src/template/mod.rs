//! Macro templates, with a folder for each dialect.

mod host;
mod python;
mod sillytavern;
mod smarttavern;
pub(crate) mod survey;

use std::sync::Arc;

pub(crate) use host::HostMacros;
pub use host::MacroCall;

use crate::compile::ProgramCache;
use crate::data::Val;
use crate::error::{Error, Result, Span, error, fail, locate_all};
use crate::limits::{DIAGNOSTICS, Limits, MACRO_DEPTH, how_to_raise};
use crate::meter::Meter;
use crate::options::Dialect;
use crate::runtime::Runtime;
use crate::vocabulary::Vocabulary;

/// What expanding a macro costs, beside its own work.
const MACRO_PRICE: usize = 4;

/// What macros need from the engine.
pub(crate) struct Library {
    pub hosts: HostMacros,
    pub vocabulary: Arc<Vocabulary>,
    pub programs: ProgramCache,
}

pub(crate) enum Compiled {
    SmartTavern(smarttavern::Compiled),
    SillyTavern(Box<str>, sillytavern::Tree),
}

impl Compiled {
    pub fn new(source: &str, dialect: Dialect, library: &Library, meter: &mut Meter) -> Result<Self> {
        check_size(source, meter.limits)?;
        Ok(match dialect {
            Dialect::SmartTavern => Self::SmartTavern(smarttavern::Compiled::new(source, library, meter)?),
            Dialect::SillyTavern => {
                let tree = sillytavern::compile(source, library, meter).map_err(|error| error.located(source))?;
                Self::SillyTavern(source.into(), tree)
            }
        })
    }

    #[inline]
    pub fn source(&self) -> &str {
        match self {
            Self::SmartTavern(compiled) => compiled.source(),
            Self::SillyTavern(source, _) => source,
        }
    }

    pub fn dialect(&self) -> Dialect {
        if let Self::SmartTavern(_) = self { Dialect::SmartTavern } else { Dialect::SillyTavern }
    }
}

/// A template to render: as text in the run's dialect, or compiled.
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
    /// Reports a macro's failure, unless it is one that ends the render.
    #[cold]
    fn failed(&mut self, error: Error, meter: &mut Meter) -> Result<()> {
        /// Wording an error takes allocations and formatting.
        const PRICE: usize = 32;
        if error.is_fatal() {
            return Err(error);
        }
        self.report(error);
        meter.charge(PRICE)
    }

    #[cold]
    fn printed_too_deep(&mut self, place: Span) {
        let problem = error!(Limit, "macros printed by macros go more than {MACRO_DEPTH} deep, which is a fixed limit");
        self.report(problem.with_help("a variable's text may hold a macro that reads that variable").at(place));
    }

    #[cold]
    fn report(&mut self, problem: Error) {
        let problem = problem.in_item(self.index);
        match (self.list.len(), problem.span()) {
            _ if self.list.last() == Some(&problem) => {}
            (..DIAGNOSTICS, _) => self.list.push(problem),
            (DIAGNOSTICS, Some(span)) => {
                let notice = error!(Limit, "only the first {DIAGNOSTICS} problems are listed, which is a fixed limit");
                self.list.push(notice.at(Span::new(span.start, span.end)).in_item(self.index));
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
    let outcome = match (source, runtime.settings.dialect) {
        (Source::Compiled(Compiled::SillyTavern(_, tree)), _) => {
            sillytavern::render(runtime, stack, library, diagnostics, text, Some(tree))
        }
        (Source::Text(_), Dialect::SillyTavern) => {
            sillytavern::render(runtime, stack, library, diagnostics, text, None)
        }
        _ => {
            let mut scanner = smarttavern::Scanner::new(runtime, stack, library, diagnostics, text.len());
            let outcome = match source {
                Source::Compiled(Compiled::SmartTavern(compiled)) => compiled.feed(&mut scanner),
                _ => scanner.feed_typed(text, 0..text.len()),
            };
            let rendered = scanner.finish();
            outcome.map(|()| rendered)
        }
    };
    if diagnostics.list.len() > known {
        locate_all(&mut diagnostics.list[known..], text);
    }
    outcome.map_err(|error| error.in_item(index).located(text))
}
