//! The macros that failed in a request.

use crate::base::error::{Error, Result, Span, error};
use crate::base::limits::{DIAGNOSTICS, MACRO_DEPTH};
use crate::base::meter::Meter;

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
    pub(super) fn failed(&mut self, error: Error, meter: &mut Meter) -> Result<()> {
        /// Wording an error takes allocations and formatting.
        const PRICE: usize = 32;
        if error.is_fatal() {
            return Err(error);
        }
        self.report(error);
        meter.charge(PRICE)
    }

    #[cold]
    pub(super) fn printed_too_deep(&mut self, place: Span) {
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
