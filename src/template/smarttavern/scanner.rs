//! The one-pass scanner.
//!
//! Text is copied to the output while the open `{{` and `<<` are tracked. When a closer completes a known macro, the
//! output is cut back to its opener, the state is put back as it was there, and what the macro prints is fed in as
//! more text. That gives the same result as expanding the first macro to close and starting over, in linear time.

use std::ops::Range;

use smallvec::SmallVec;

use super::call::recognise;
use super::marks::{family_of, find_delimiter, is_delimiter, is_opening};
use crate::base::error::{Result, Span};
use crate::base::limits::MACRO_DEPTH;
use crate::base::meter::{Meter, Writer};
use crate::data::{Text, Val};
use crate::runtime::Runtime;
use crate::template::macros::Arguments;
use crate::template::marked::Stretches;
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

struct Scanner<'s, 'c, 'a> {
    context: &'s mut Context<'c, 'a>,
    /// It may start with the text of earlier templates, which is left alone.
    out: &'s mut String,
    singles: Vec<Single>,
    innermost: Innermost,
    openers: SmallVec<[Opener; 2]>,
    /// The stretches of data that are inside an opener.
    data: Stretches,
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

pub(in crate::template) fn render(context: &mut Context, out: &mut String, source: &str) -> Result<()> {
    let innermost = [NO_OPENER; 2];
    let mut scanner =
        Scanner { context, out, singles: Vec::new(), innermost, openers: SmallVec::new(), data: Stretches::default() };
    scanner.feed_typed(source)?;
    scanner.drop_openers(0);
    Ok(())
}

impl Scanner<'_, '_, '_> {
    #[inline]
    fn drop_openers(&mut self, kept: usize) {
        self.context.runtime.meter.release((self.openers.len() - kept) * size_of::<Opener>());
        self.openers.truncate(kept);
    }

    fn feed_typed(&mut self, source: &str) -> Result<()> {
        let mut start = 0;
        while let (len, Some(mark)) = copy_to_mark(
            &source[start..],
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
        let Some((outcome, has_data)) = self.expand(opener.at as usize + 2..self.out.len() - 2, depth, place)? else {
            self.innermost[kind] = opener.before[kind];
            // A later opener of the other kind may yet bring this one back.
            if number + 1 == self.openers.len() {
                self.drop_openers(number);
            }
            return Ok(());
        };
        self.cut_back(number, opener);
        self.print(outcome, has_data, depth, place)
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

    /// Runs the macro whose inside is this stretch of the output, if it is one. Also says if its arguments hold data.
    #[inline(never)]
    fn expand(&mut self, inside: Range<usize>, depth: u8, place: Span) -> Result<Option<(Result<Val>, bool)>> {
        let text = &self.out[inside.clone()];
        let first_data = self.data.within(inside.clone()).next();
        let clean = first_data.as_ref().map_or(inside.end, |stretch| stretch.start) - inside.start;
        let Some(call) = recognise(text, clean, &self.context.templates.hosts, &mut self.context.runtime.meter)? else {
            return Ok(None);
        };
        if depth > MACRO_DEPTH {
            self.context.diagnostics.printed_too_deep(place);
            return Ok(None);
        }
        self.context.runtime.meter.charge(MACRO_PRICE + text.len() / 4)?;
        let mut mask = String::new();
        if first_data.is_some() {
            self.context.runtime.meter.borrow(text.len())?;
            mask.reserve_exact(text.len());
            for stretch in self.data.within(inside.clone()) {
                mask.push_str(&text[mask.len()..stretch.start - inside.start]);
                mask.extend(std::iter::repeat_n('x', stretch.len()));
            }
            mask.push_str(&text[mask.len()..]);
        }
        let arguments = Arguments::new(text, (!mask.is_empty()).then_some(&mask));
        let outcome = call.target.run(self.context, arguments.slice(call.arguments.range()));
        self.data.cut_back(inside.start);
        Ok(Some((outcome, !mask.is_empty())))
    }

    /// Takes in what the macro at `place` gave, or reports how it failed.
    fn print(&mut self, outcome: Result<Val>, has_data_in_arguments: bool, depth: u8, place: Span) -> Result<()> {
        let is_data = self.context.runtime.store.settle_taint(has_data_in_arguments);
        match outcome.and_then(|value| self.context.runtime.text_or_empty(Some(value.or(Val::None)))) {
            Ok(text) if text.len() == 0 => Ok(()),
            Ok(text) if is_data => {
                let Runtime { heap, meter, .. } = &mut *self.context.runtime;
                // Only an opener that is there already can come to have this inside it.
                if !self.openers.is_empty() {
                    self.data.add(self.out.len()..self.out.len() + text.len(), meter)?;
                }
                Writer::new(self.out, meter).push_str(heap.text(text)).map_err(|error| error.at(place))
            }
            Ok(text) => self.feed_printed(text, depth + 1, place).map_err(|error| error.at(place)),
            Err(error) => self.context.diagnostics.failed(error.at(place), &mut self.context.runtime.meter),
        }
    }
}
