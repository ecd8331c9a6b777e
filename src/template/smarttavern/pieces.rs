//! A template whose plain text has been found, and whose macros have been prepared, ahead of time.

use super::Arguments;
use super::call::{Call, recognise};
use super::keywords::Query;
use super::marks::{Delimiter, family_of, find_delimiter, is_delimiter, is_opening};
use super::table::Action;
use super::variables::Operation;
use crate::base::error::{Result, Span};
use crate::base::limits::source_too_deep;
use crate::base::meter::Meter;
use crate::data::Key;
use crate::data::path::{PathId, Paths};
use crate::template::compiled::LONGEST_CACHED;
use crate::template::python::Snippet;
use crate::template::{HostMacros, MACRO_PRICE};

/// All but the first three are a known macro with no other inside.
#[repr(u8)]
pub(super) enum Shortcut {
    /// Text that must be scanned, because what it means depends on what is open around it.
    Scan,
    /// The start of a known macro that has others inside, up to the end of its separator.
    Open,
    /// The closer that goes with the `Open` at this offset, unless a macro between them prints a delimiter.
    Close(u32, Call),
    Print(&'static str),
    /// Prints a fixed variable.
    Name(Key<'static>),
    Get(PathId),
    PlainName(PathId),
    /// Another operation on a variable, and the span of its operand.
    Change(Operation, Option<Span>, PathId),
    /// An index into the snippets.
    Python(u32),
    Keywords(Box<Query>),
    /// What it does, and the span of its arguments.
    Other(Span, Action),
}

/// The text between two pieces is plain: the scanner would only copy it.
pub(super) struct Piece {
    pub span: Span,
    pub shortcut: Shortcut,
}

#[derive(Default)]
pub(crate) struct Pieces {
    pub(super) list: Vec<Piece>,
    pub(super) paths: Paths,
    pub(in crate::template) snippets: Vec<Snippet>,
    /// What a render pays at the start: for the pieces, and for the plain text.
    pub(super) price: usize,
    pub(super) plain_bytes: usize,
}

/// An opener that has not been closed yet, with what is known of it once a macro has turned up inside.
struct Outer {
    at: usize,
    call: Option<Call>,
}

impl Pieces {
    pub fn new(source: &str, hosts: &HostMacros, meter: &mut Meter) -> Result<Self> {
        let mut builder = Builder { pieces: Self::default(), source, hosts, meter, done: 0, first_stray: usize::MAX };
        if source.len() > LONGEST_CACHED {
            // Scanning takes no memory for each macro, and is no slower for a text that is rendered once.
            builder.push(Span::new(0, source.len()), Shortcut::Scan)?;
        } else {
            builder.add_macros()?;
            builder.add_text(source.len())?;
        }
        let covered: usize = builder.pieces.list.iter().map(|piece| piece.span.len()).sum();
        builder.pieces.plain_bytes = source.len() - covered;
        Ok(builder.pieces)
    }
}

struct Builder<'b, 'a> {
    pieces: Pieces,
    source: &'b str,
    hosts: &'b HostMacros,
    meter: &'b mut Meter<'a>,
    /// How much of the source the macros so far cover, and the first delimiter character after that.
    done: usize,
    first_stray: usize,
}

impl Builder<'_, '_> {
    /// Only the two innermost openers are followed. Deeper nesting is rare, and the scanner does it.
    fn add_macros(&mut self) -> Result<()> {
        let (source, bytes) = (self.source, self.source.as_bytes());
        let (mut at, mut inner, mut outer) = (0, None::<usize>, None::<Outer>);
        while let Some(delimiter) = Delimiter::next(bytes, at) {
            self.meter.charge(1)?;
            let start = delimiter.start;
            at = delimiter.end();
            self.first_stray = self.first_stray.min(start);
            if !delimiter.is_doubled {
                continue;
            } else if is_opening(delimiter.byte) {
                outer = inner.replace(start).map(|at| Outer { at, call: None }).or(outer);
                continue;
            }
            let closes = |open: usize| family_of(bytes[open]) == family_of(delimiter.byte);
            match (inner.take(), outer.take()) {
                (Some(open), mut around) if closes(open) => {
                    let inside = &source[open + 2..start];
                    let Some(call) = recognise(inside, inside.len(), self.hosts, self.meter)? else { continue };
                    if let Some(around) = around.as_mut().filter(|around| around.at >= self.done) {
                        around.call = self.add_open(around.at, open)?;
                    }
                    let arguments = Arguments::new(inside, None).slice(call.arguments.range());
                    let shortcut = self.prepare(call.action, arguments)?;
                    self.add(shortcut, open, at)?;
                    outer = around;
                }
                (None, Some(Outer { at: open, call: Some(call) })) if closes(open) => {
                    self.add(Shortcut::Close(open as u32, call), start, at)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Does now what does not depend on the variables.
    #[inline]
    fn prepare(&mut self, action: Action, arguments: Arguments) -> Result<Shortcut> {
        let (source, span) = (self.source, arguments.span_in(self.source));
        Ok(match action {
            Action::Print(text) => Shortcut::Print(text),
            Action::Name(name) => Shortcut::Name(Key::new(name)),
            Action::PlainName => Shortcut::PlainName(self.pieces.paths.add_in(source, span, self.meter)?),
            Action::Variable(operation) => {
                let (path, operand) = operation.split(arguments);
                let path = self.pieces.paths.add_in(source, path.span_in(source), self.meter)?;
                match operation {
                    Operation::Get => Shortcut::Get(path),
                    _ => Shortcut::Change(operation, operand.map(|operand| operand.span_in(source)), path),
                }
            }
            Action::Python => {
                self.pieces.snippets.push(Snippet::new(span, self.meter)?);
                Shortcut::Python(self.pieces.snippets.len() as u32 - 1)
            }
            Action::Keywords => match Query::parse(arguments, self.meter) {
                Ok(query) => Shortcut::Keywords(query.into()),
                Err(error) if error.is_fatal() && error != source_too_deep() => return Err(error),
                // A formula that is at fault is left to fail in its turn.
                Err(_) => Shortcut::Other(span, action),
            },
            _ => Shortcut::Other(span, action),
        })
    }

    /// Adds the start of the macro that opens at `at`, if its name and separator are whole before `inner`.
    fn add_open(&mut self, at: usize, inner: usize) -> Result<Option<Call>> {
        let start = &self.source[at + 2..inner];
        let call = recognise(start, start.len(), self.hosts, self.meter)?.filter(|call| call.follows_separator(start));
        if let Some(call) = call {
            let end = at + 2 + call.arguments_start();
            self.add(Shortcut::Open, at, end)?;
            self.first_stray = end;
        }
        Ok(call)
    }

    #[inline]
    fn add(&mut self, shortcut: Shortcut, start: usize, end: usize) -> Result<()> {
        if self.first_stray < start {
            self.add_text(start)?;
        }
        (self.done, self.first_stray) = (end, usize::MAX);
        self.pieces.price += MACRO_PRICE + (end - start) / 4;
        self.push(Span::new(start, end), shortcut)
    }

    #[inline]
    fn push(&mut self, span: Span, shortcut: Shortcut) -> Result<()> {
        self.meter.allocate_items::<Piece>(1)?;
        if self.pieces.list.is_empty() {
            // Small enough for the allocator's fast path.
            self.pieces.list.reserve((self.source.len() / 12).clamp(1, 1000 / size_of::<Piece>()));
        }
        self.pieces.list.push(Piece { span, shortcut });
        Ok(())
    }

    /// Has the scanner see the delimiter characters before `end` that could pair with others.
    fn add_text(&mut self, end: usize) -> Result<()> {
        /// Less plain text than this between two marks is not worth a piece.
        const LEAST_PLAIN: usize = 32;
        let (bytes, mut at, mut plain_start) = (&self.source.as_bytes()[..end], self.first_stray.min(end), self.done);
        while let Some(gap) = find_delimiter(&bytes[at..]) {
            self.meter.charge(1)?;
            let run_start = at + gap;
            at = run_start + bytes[run_start..].iter().take_while(|&&byte| is_delimiter(byte)).count();
            // One character amid plain text, as in `<tag>`, can pair with nothing.
            if at - run_start == 1 && run_start > self.done && at < end {
                continue;
            }
            match self.pieces.list.last_mut() {
                Some(last) if plain_start > self.done && run_start - plain_start < LEAST_PLAIN => {
                    last.span.end = at as u32
                }
                _ => self.push(Span::new(run_start, at), Shortcut::Scan)?,
            }
            plain_start = at;
        }
        Ok(())
    }
}
