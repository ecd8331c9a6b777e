//! A template whose plain text has been found, and whose macros have been prepared, ahead of time.

use super::marks::{find_delimiter, is_delimiter};
use super::scanner::Scanner;
use super::{Call, Prepared, recognise};
use crate::data::Val;
use crate::error::{Result, Span};
use crate::meter::Meter;
use crate::path::{Path, PathId, Paths};
use crate::template::{HostMacros, Library, MACRO_PRICE};

/// A render looks up the text of this many paths only once, however often they are printed.
const REMEMBERED: usize = 8;

#[repr(u8)]
enum Kind {
    /// Text that must be scanned, because what it means depends on what is open around it.
    Raw,
    /// A macro that prints a variable, with its number among the different paths that are printed.
    Read(PathId, u8),
    /// Any other known macro with no mark inside.
    Macro(Prepared),
    /// The start of a known macro that has others inside, up to the end of its separator.
    Open,
    /// The closer that goes with the `Open` at this offset, unless a macro between them prints a delimiter.
    Close(Call, u32),
}

struct Piece {
    /// How much plain text comes before it.
    plain: u32,
    span: Span,
    kind: Kind,
}

pub(crate) struct Compiled {
    source: Box<str>,
    pieces: Vec<Piece>,
    /// All the text that the scanner would only copy, in order.
    plain: String,
    paths: Paths,
    /// What a render pays for the pieces, at the start.
    price: usize,
}

/// An opener that has not been closed yet, with what is known of it once a macro has turned up inside.
struct Open {
    at: usize,
    call: Option<Call>,
}

impl Compiled {
    pub fn new(source: &str, library: &Library, meter: &mut Meter) -> Result<Self> {
        let hosts = &library.hosts;
        meter.charge_bulk(source.len())?;
        let compiled = Self {
            source: source.into(),
            pieces: Vec::new(),
            plain: String::with_capacity(source.len()),
            paths: Paths::default(),
            price: 0,
        };
        let mut builder =
            Builder { compiled, source, meter, done: 0, placed: 0, reads: [None; REMEMBERED], first_stray: usize::MAX };
        // Only the two innermost openers are followed. Deeper nesting is rare, and the scanner does it.
        let (bytes, mut at, mut inner, mut outer) = (source.as_bytes(), 0, None::<usize>, None::<Open>);
        while let Some(gap) = find_delimiter(&bytes[at..]) {
            builder.meter.charge(1)?;
            let (start, byte) = (at + gap, bytes[at + gap]);
            let is_mark = bytes.get(start + 1) == Some(&byte);
            at = start + 1 + usize::from(is_mark);
            builder.first_stray = builder.first_stray.min(start);
            if !is_mark {
                continue;
            } else if let b'{' | b'<' = byte {
                outer = inner.replace(start).map(|at| Open { at, call: None }).or(outer);
                continue;
            }
            // Each closer's code is its opener's plus two.
            let closes = |open: usize| bytes[open] + 2 == byte;
            match (inner.take(), outer.take()) {
                (Some(open), mut around) if closes(open) => {
                    let Some(call) = recognise(&source[open + 2..start], start - open - 2, hosts, builder.meter)?
                    else {
                        continue;
                    };
                    if let Some(around) = around.as_mut().filter(|around| around.at >= builder.done) {
                        around.call = builder.add_open(around.at, open, hosts)?;
                    }
                    let kind = builder.prepare(call, Span::new(open + 2, start), library)?;
                    builder.add(kind, open, at)?;
                    outer = around;
                }
                (None, Some(Open { at: open, call: Some(call) })) if closes(open) => {
                    builder.add(Kind::Close(call, open as u32), start, at)?
                }
                _ => {}
            }
        }
        builder.add_text(source.len())?;
        Ok(builder.compiled)
    }

    #[inline]
    pub fn source(&self) -> &str {
        &self.source
    }

    #[inline(always)]
    pub fn feed(&self, scanner: &mut Scanner) -> Result<()> {
        let source = &*self.source;
        scanner.runtime.meter.charge(self.price)?;
        scanner.runtime.meter.allocate(self.plain.len())?;
        let (mut plain, mut known) = (&*self.plain, [None::<&str>; REMEMBERED]);
        for piece in &self.pieces {
            let before;
            (before, plain) = plain.split_at(piece.plain as usize);
            scanner.push_paid(before);
            match &piece.kind {
                _ if !scanner.can_start(source, piece.span) => scanner.feed_typed(source, piece.span.range())?,
                Kind::Read(path, number) => {
                    let (path, runtime, known) =
                        (self.paths.get(path), &mut *scanner.runtime, known.get_mut(usize::from(*number)));
                    match known.filter(|_| runtime.is_as_given(path)) {
                        Some(Some(text)) if runtime.meter.try_allocate(text.len()) => scanner.push_paid(text),
                        known => self.read(path, known, piece.span, scanner)?,
                    }
                }
                Kind::Macro(prepared) => self.run(prepared, piece.span, scanner)?,
                Kind::Open => scanner.open(source, piece.span)?,
                Kind::Close(call, opened_at) => scanner.close(call, *opened_at, source, piece.span)?,
                Kind::Raw => scanner.feed_typed(source, piece.span.range())?,
            }
        }
        scanner.push_paid(plain);
        Ok(())
    }

    /// Prints a variable. If that is the host's own plain text, it is kept in `known` for the rest of this render.
    #[inline(always)]
    fn read<'a>(
        &self,
        path: Path,
        known: Option<&mut Option<&'a str>>,
        span: Span,
        scanner: &mut Scanner<'_, 'a>,
    ) -> Result<()> {
        // While taint is followed, nothing is found this way.
        let value = scanner.runtime.peek(path);
        if !scanner.print_plain(value) {
            return scanner.print_variable(path, span);
        }
        if let (Val::Str(text), Some(known)) = (value, known) {
            *known = Some(scanner.runtime.heap.input.text(text));
        }
        Ok(())
    }

    #[inline(never)]
    fn run(&self, prepared: &Prepared, span: Span, scanner: &mut Scanner) -> Result<()> {
        let outcome = prepared.run(scanner.runtime, scanner.stack, scanner.library, &self.source, &self.paths);
        scanner.print(outcome, false, 0, span)
    }
}

struct Builder<'b, 'a> {
    compiled: Compiled,
    source: &'b str,
    meter: &'b mut Meter<'a>,
    /// How much of the source the pieces cover, and the first delimiter character after that.
    done: usize,
    first_stray: usize,
    /// How much of the plain text comes before the last piece.
    placed: usize,
    reads: [Option<PathId>; REMEMBERED],
}

impl Builder<'_, '_> {
    fn prepare(&mut self, call: Call, inside: Span, library: &Library) -> Result<Kind> {
        let paths = &mut self.compiled.paths;
        let Some(text) = call.path_read(&self.source[inside.range()]) else {
            return call.prepare(self.source, inside, paths, library, self.meter).map(Kind::Macro);
        };
        if let Some((number, path)) =
            self.reads.iter().map_while(Option::as_ref).enumerate().find(|(_, path)| paths.get(path).text() == text)
        {
            return Ok(Kind::Read(*path, number as u8));
        }
        let (path, number) = (paths.add_paid(text, self.meter)?, self.reads.iter().flatten().count());
        if let Some(free) = self.reads.get_mut(number) {
            *free = Some(path);
        }
        Ok(Kind::Read(path, number as u8))
    }

    /// Adds the start of the macro that opens at `at`, if its name and separator are whole before `inner`.
    fn add_open(&mut self, at: usize, inner: usize, hosts: &HostMacros) -> Result<Option<Call>> {
        let start = &self.source[at + 2..inner];
        let call = recognise(start, start.len(), hosts, self.meter)?.filter(|call| call.follows_separator(start));
        if let Some(call) = call {
            let end = at + 2 + call.arguments_start();
            self.add(Kind::Open, at, end)?;
            self.first_stray = end;
        }
        Ok(call)
    }

    fn add(&mut self, kind: Kind, start: usize, end: usize) -> Result<()> {
        self.add_text(start)?;
        (self.done, self.first_stray) = (end, usize::MAX);
        let plain = &mut self.compiled.plain;
        match kind {
            // After plain text, a macro is sure to be read as one, so what it always prints is plain text too.
            Kind::Macro(Prepared::Print(text)) if plain.len() > self.placed => plain.push_str(text),
            _ => {
                self.compiled.price += MACRO_PRICE + (end - start) / 4;
                self.push(Span::new(start, end), kind)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn push(&mut self, span: Span, kind: Kind) -> Result<()> {
        let Compiled { pieces, plain, paths, .. } = &mut self.compiled;
        self.meter.allocate_items::<Piece>(1)?;
        if pieces.is_empty() {
            let guess = (self.source.len() / 12).clamp(1, 128);
            pieces.reserve(guess);
            paths.reserve(guess.min(32) * 8);
        }
        pieces.push(Piece { plain: (plain.len() - self.placed) as u32, span, kind });
        self.placed = plain.len();
        Ok(())
    }

    /// Adds the text up to `end`: as plain where it can be, and else to be scanned.
    fn add_text(&mut self, end: usize) -> Result<()> {
        /// Less plain text than this between two marks is not worth a piece.
        const LEAST_PLAIN: usize = 32;
        let (bytes, mut at, mut plain_start) = (&self.source.as_bytes()[..end], self.first_stray.min(end), self.done);
        while let Some(gap) = find_delimiter(&bytes[at..]) {
            let run_start = at + gap;
            at = run_start + bytes[run_start..].iter().take_while(|&&byte| is_delimiter(byte)).count();
            // One character amid plain text, as in `<tag>`, can pair with nothing.
            if at - run_start == 1 && run_start > self.done && at < end {
                continue;
            }
            match self.compiled.pieces.last_mut() {
                Some(Piece { span, .. }) if plain_start > self.done && run_start - plain_start < LEAST_PLAIN => {
                    span.end = at as u32
                }
                _ => {
                    self.compiled.plain.push_str(&self.source[plain_start..run_start]);
                    self.push(Span::new(run_start, at), Kind::Raw)?;
                }
            }
            plain_start = at;
        }
        self.compiled.plain.push_str(&self.source[plain_start..end]);
        Ok(())
    }
}
