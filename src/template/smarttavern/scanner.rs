//! The one-pass scanner that defines templates.
//!
//! Text is copied to the output while the open `{{` and `<<` are tracked. When a closer completes a known macro, the
//! output is cut back to its opener, the state is put back as it was there, and what the macro prints is fed in as
//! more text. That gives the same result as expanding the first macro to close and starting over, in linear time.

use std::ops::Range;

use smallvec::SmallVec;

use super::Arguments;
use super::call::{Call, recognise};
use super::marks::{family_of, find_delimiter, has_delimiter, is_delimiter, is_opening};
use crate::base::error::{Result, Span};
use crate::base::limits::MACRO_DEPTH;
use crate::base::meter::{Meter, Writer};
use crate::data::{Text, Val};
use crate::runtime::Runtime;
use crate::template::{Context, MACRO_PRICE};

const NO_OPENER: u32 = u32::MAX;

/// Two equal delimiter characters. `depth` counts the macros that printed them.
#[derive(Clone, Copy)]
struct Mark {
    byte: u8,
    depth: u8,
    /// Where it was typed, or where the typed macro that printed it starts.
    origin: u32,
}

/// A delimiter character that is not half of a mark, but could become one if the output were to end with it.
#[derive(Clone, Copy)]
struct Single {
    end: u32,
    half: Mark,
}

/// The innermost open `{{` and `<<`, as positions in `openers`.
type Innermost = [u32; 2];

#[derive(Clone, Copy)]
struct Opener {
    /// Where it is in the output, and in the typed text or where the typed macro that printed it is.
    at: u32,
    typed_at: u32,
    depth: u8,
    before: Innermost,
}

pub(super) struct Scanner<'s, 'c, 'a> {
    pub context: &'s mut Context<'c, 'a>,
    /// It may start with the text of earlier templates, which is left alone.
    pub out: &'s mut String,
    singles: Vec<Single>,
    innermost: Innermost,
    openers: SmallVec<[Opener; 2]>,
    /// The stretches of data that are inside an opener, in order.
    tainted: SmallVec<[Span; 2]>,
}

/// Copies text up to the end of its next mark. Gives how much that was, and the mark.
#[inline(always)]
fn copy_to_mark(
    text: &str,
    (depth, origin_of): (u8, impl Fn(usize) -> u32),
    singles: &mut Vec<Single>,
    out: &mut String,
    meter: &mut Meter,
) -> Result<(usize, Option<Mark>)> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    let mark = loop {
        end += find_delimiter(&bytes[end..]).unwrap_or(bytes.len() - end);
        let Some(&byte) = bytes.get(end) else { break None };
        meter.charge(1)?;
        let (at, origin) = ((out.len() + end) as u32, origin_of(end));
        end += 1;
        if let Some(single) = singles.pop_if(|single| single.end == at && single.half.byte == byte) {
            meter.release(size_of::<Single>());
            break Some(Mark { byte, depth: depth.max(single.half.depth), origin: origin.min(single.half.origin) });
        }
        match bytes.get(end) {
            Some(&next) if next == byte => {
                end += 1;
                break Some(Mark { byte, depth, origin });
            }
            // The output is only ever cut at an opener, so it cannot come to end here.
            Some(&next) if !is_delimiter(next) => {}
            _ => meter
                .allocate_items::<Single>(1)
                .map(|()| singles.push(Single { end: at + 1, half: Mark { byte, depth, origin } }))?,
        }
    };
    Writer::new(out, meter).push_str(&text[..end])?;
    Ok((end, mark))
}

impl<'s, 'c, 'a> Scanner<'s, 'c, 'a> {
    #[inline(always)]
    pub fn new(context: &'s mut Context<'c, 'a>, out: &'s mut String) -> Self {
        Self {
            context,
            out,
            singles: Vec::new(),
            innermost: [NO_OPENER; 2],
            openers: SmallVec::new(),
            tainted: SmallVec::new(),
        }
    }

    #[inline(always)]
    pub fn finish(&mut self) {
        if !self.openers.is_empty() {
            self.drop_openers(0);
        }
    }

    #[inline]
    fn drop_openers(&mut self, kept: usize) {
        self.context.runtime.meter.release((self.openers.len() - kept) * size_of::<Opener>());
        self.openers.truncate(kept);
    }

    /// Whether the mark that starts `span` would be read as one, and not pair with what came before.
    #[inline(always)]
    pub fn can_start(&self, source: &str, span: Span) -> bool {
        let pairs = |single: &Single| {
            single.end as usize == self.out.len() && single.half.byte == source.as_bytes()[span.start as usize]
        };
        !self.singles.last().is_some_and(pairs)
    }

    /// Appends text that holds no mark, and neither starts nor ends with a delimiter character.
    #[inline(always)]
    pub fn push_plain(&mut self, text: &str) -> Result<()> {
        if text.is_empty() { Ok(()) } else { Writer::new(self.out, &mut self.context.runtime.meter).push_str(text) }
    }

    /// As `push_plain`, for text that has been paid for.
    #[inline(always)]
    pub fn push_paid(&mut self, text: &str) {
        if !text.is_empty() {
            self.out.push_str(text);
        }
    }

    /// Prints an untainted value if it is an integer, a bool, or text without a delimiter, and can be paid for.
    #[inline(always)]
    pub fn print_plain(&mut self, value: Val) -> bool {
        let (Runtime { heap, meter, .. }, mut digits) = (&mut *self.context.runtime, itoa::Buffer::new());
        let text = match value {
            Val::Int(n) => digits.format(n),
            Val::True => "True",
            Val::False => "False",
            Val::Str(text) => match heap.text(text) {
                text if !has_delimiter(text.as_bytes()) => text,
                _ => return false,
            },
            _ => return value == Val::None,
        };
        meter.try_allocate(text.len()).then(|| self.out.push_str(text)).is_some()
    }

    /// Feeds in an opener, and the name and separator that follow it in `span`.
    #[inline(never)]
    pub fn open(&mut self, source: &str, span: Span) -> Result<()> {
        self.push_opener(
            Mark { byte: source.as_bytes()[span.start as usize], depth: 0, origin: span.start },
            self.out.len(),
        )?;
        self.push_plain(&source[span.range()])
    }

    /// Feeds in the closer at `span`. If it closes what was opened at `opened_at`, that is known to be `call`.
    #[inline(never)]
    pub fn close(&mut self, call: &Call, opened_at: u32, source: &str, span: Span) -> Result<()> {
        let number = self.innermost[family_of(source.as_bytes()[span.start as usize])] as usize;
        if let Some(&opener) =
            self.openers.get(number).filter(|opener| opener.typed_at == opened_at && opener.depth == 0)
            && self.tainted.last().is_none_or(|last| last.end <= opener.at)
            && let inside = self.out.split_at(opener.at as usize + 2).1
            && let Some(arguments) = call.arguments_in(inside)
        {
            self.context.runtime.meter.charge_scan(inside.len())?;
            let outcome = call.action.run(self.context, Arguments::new(arguments, None));
            self.cut_back(number, opener);
            return self.print(outcome, false, 0, Span { start: opened_at, end: span.end });
        }
        self.feed_typed(source, span.range())
    }

    #[inline(never)]
    pub fn feed_typed(&mut self, source: &str, Range { mut start, end }: Range<usize>) -> Result<()> {
        while let (len, Some(mark)) = copy_to_mark(
            &source[start..end],
            (0, |at| (start + at) as u32),
            &mut self.singles,
            self.out,
            &mut self.context.runtime.meter,
        )? {
            start += len;
            self.on_mark(mark, Span { start: mark.origin, end: start as u32 })?;
        }
        Ok(())
    }

    /// This recurses through `on_mark`, once for each level of macros printed by macros.
    #[inline(never)]
    fn feed_printed(&mut self, mut text: Text, depth: u8, place: Span) -> Result<()> {
        loop {
            let Runtime { heap, meter, .. } = &mut *self.context.runtime;
            let (len, Some(mark)) =
                copy_to_mark(heap.text(text), (depth, |_| place.start), &mut self.singles, self.out, meter)?
            else {
                return Ok(());
            };
            text = text.slice(len..text.len());
            self.on_mark(mark, place)?;
        }
    }

    fn on_mark(&mut self, mark: Mark, place: Span) -> Result<()> {
        if is_opening(mark.byte) { self.push_opener(mark, self.out.len() - 2) } else { self.on_closer(mark, place) }
    }

    #[inline]
    fn push_opener(&mut self, mark: Mark, at: usize) -> Result<()> {
        self.context.runtime.meter.allocate_items::<Opener>(1)?;
        self.openers.push(Opener { at: at as u32, typed_at: mark.origin, depth: mark.depth, before: self.innermost });
        self.innermost[family_of(mark.byte)] = self.openers.len() as u32 - 1;
        Ok(())
    }

    fn on_closer(&mut self, mark: Mark, place: Span) -> Result<()> {
        let kind = family_of(mark.byte);
        let number = self.innermost[kind] as usize;
        let Some(&opener) = self.openers.get(number) else { return Ok(()) };
        let (place, depth) =
            (Span { start: opener.typed_at.min(place.start), end: place.end }, opener.depth.max(mark.depth));
        let Some((outcome, tainted)) = self.expand(opener.at as usize + 2..self.out.len() - 2, depth, place)? else {
            self.innermost[kind] = opener.before[kind];
            // A later opener of the other kind may yet bring this one back.
            if number + 1 == self.openers.len() {
                self.drop_openers(number);
            }
            return Ok(());
        };
        self.cut_back(number, opener);
        self.print(outcome, tainted, depth, place)
    }

    /// Goes back to just before an opener.
    #[inline]
    fn cut_back(&mut self, number: usize, opener: Opener) {
        let mut freed = self.out.len() - opener.at as usize + (self.openers.len() - number) * size_of::<Opener>();
        while self.singles.pop_if(|single| single.end > opener.at).is_some() {
            freed += size_of::<Single>();
        }
        self.context.runtime.meter.release(freed);
        self.out.truncate(opener.at as usize);
        self.openers.truncate(number);
        if freed > 1 << 20 {
            self.out.shrink_to(2 * self.out.len());
            self.openers.shrink_to_fit();
        }
        self.innermost = opener.before;
    }

    /// Runs the macro whose inside is this stretch of the output, if it is one. Also says if its arguments are tainted.
    #[inline(never)]
    fn expand(&mut self, inside: Range<usize>, depth: u8, place: Span) -> Result<Option<(Result<Val>, bool)>> {
        let first_tainted = self.tainted.partition_point(|span| (span.start as usize) < inside.start);
        let tainted = &self.tainted[first_tainted..];
        let (text, clean) =
            (&self.out[inside.clone()], tainted.first().map_or(inside.end, |span| span.start as usize) - inside.start);
        let Some(call) = recognise(text, clean, &self.context.library.hosts, &mut self.context.runtime.meter)? else {
            return Ok(None);
        };
        if depth > MACRO_DEPTH {
            self.context.diagnostics.printed_too_deep(place);
            return Ok(None);
        }
        self.context.runtime.meter.charge(MACRO_PRICE + text.len() / 4)?;
        let mut mask = String::new();
        if !tainted.is_empty() {
            self.context.runtime.meter.borrow(text.len())?;
            mask.reserve_exact(text.len());
            for span in tainted {
                mask.push_str(&text[mask.len()..span.start as usize - inside.start]);
                mask.extend(std::iter::repeat_n('x', span.len()));
            }
            mask.push_str(&text[mask.len()..]);
        }
        let arguments = Arguments::new(text, (!mask.is_empty()).then_some(&mask));
        let outcome = call.action.run(self.context, arguments.slice(call.arguments.range()));
        self.tainted.truncate(first_tainted);
        Ok(Some((outcome, !mask.is_empty())))
    }

    /// Takes in what the macro at `place` gave, or reports how it failed.
    #[inline(always)]
    pub fn print(&mut self, outcome: Result<Val>, tainted_arguments: bool, depth: u8, place: Span) -> Result<()> {
        let tainted = self.context.runtime.store.settle_taint(tainted_arguments);
        match outcome {
            Ok(value) if !tainted && self.print_plain(value) => Ok(()),
            outcome => self.print_any(outcome, tainted, depth, place),
        }
    }

    #[inline(never)]
    fn print_any(&mut self, outcome: Result<Val>, tainted: bool, depth: u8, place: Span) -> Result<()> {
        let text = match outcome {
            Ok(Val::Str(text)) => Ok(text),
            _ => outcome.and_then(|value| self.context.runtime.text_or_empty(Some(value.or(Val::None)))),
        };
        match text {
            Ok(text) if tainted && text.len() > 0 => {
                let Runtime { heap, meter, .. } = &mut *self.context.runtime;
                // Only an opener that is there already can come to have this inside it.
                if !self.openers.is_empty() {
                    meter.allocate_items::<Span>(1)?;
                    self.tainted.push(Span::new(self.out.len(), self.out.len() + text.len()));
                }
                Writer::new(self.out, meter).push_str(heap.text(text)).map_err(|error| error.at(place))
            }
            Ok(text) => self.feed_printed(text, depth + 1, place).map_err(|error| error.at(place)),
            Err(error) => self.context.diagnostics.failed(error.at(place), &mut self.context.runtime.meter),
        }
    }
}
