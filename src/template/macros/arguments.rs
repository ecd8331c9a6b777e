//! Splitting a macro's arguments, where data never supplies a separator.

use std::ops::Range;

use crate::base::error::Span;
use crate::semantics::text::strip;

/// How a macro's text is parted into its first two arguments.
#[derive(Clone, Copy)]
pub(crate) enum Split {
    Whole,
    List,
    Pair,
}

#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a> {
    pub text: &'a str,
    /// The same text with its data blanked out, if it has any.
    mask: Option<&'a str>,
}

impl<'a> Arguments<'a> {
    #[inline]
    pub fn new(text: &'a str, mask: Option<&'a str>) -> Self {
        Self { text, mask }
    }

    pub fn holds_data(self) -> bool {
        self.mask.is_some()
    }

    /// Where these are in `whole`, of which they are a part.
    #[inline]
    pub fn span_in(self, whole: &str) -> Span {
        let start = self.text.as_ptr().addr() - whole.as_ptr().addr();
        Span::new(start, start + self.text.len())
    }

    /// The text in which to look for separators.
    #[inline]
    pub fn syntax(self) -> &'a [u8] {
        self.mask.unwrap_or(self.text).as_bytes()
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        Self { text: &self.text[range.clone()], mask: self.mask.map(|mask| &mask[range]) }
    }

    #[inline]
    pub fn stripped(self) -> Self {
        self.slice(strip(self.text, 0..self.text.len()))
    }

    /// A separator is one byte or two.
    #[inline]
    fn find(self, separator: &str) -> Option<usize> {
        let (text, separator) = (self.syntax(), separator.as_bytes());
        let is_whole = |&at: &usize| separator.len() == 1 || text.get(at + 1) == separator.get(1);
        if text.len() < 32 {
            return (0..text.len()).find(|at| text[*at] == separator[0] && is_whole(at));
        }
        memchr::memchr_iter(separator[0], text).find(is_whole)
    }

    pub fn has(self, separator: &str) -> bool {
        self.find(separator).is_some()
    }

    #[inline]
    fn split_once(self, separator: &str) -> Option<(Self, Self)> {
        self.find(separator).map(|at| (self.slice(0..at), self.slice(at + separator.len()..self.text.len())))
    }

    /// The stripped items of a list, which splits on `::` if it has one, and else on commas. There is at least one.
    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        let (separator, mut rest) = (if self.has("::") { "::" } else { "," }, Some(self));
        std::iter::from_fn(move || {
            let whole = rest.take()?;
            let Some((item, after)) = whole.split_once(separator) else { return Some(whole.stripped()) };
            rest = Some(after);
            Some(item.stripped())
        })
    }

    /// One that is left out is empty.
    pub fn split(self, split: Split) -> [Self; 2] {
        let none = self.slice(self.text.len()..self.text.len());
        match split {
            Split::Whole => [self, none],
            Split::List => {
                let mut items = self.items();
                [items.next().unwrap_or(none), items.next().unwrap_or(none)]
            }
            Split::Pair => {
                let (first, second) = self.pair();
                [first, second.stripped()]
            }
        }
    }

    /// A stripped name, and all that follows its `::`, or failing that its `:`.
    #[inline]
    pub fn pair(self) -> (Self, Self) {
        let whole = || (self, self.slice(self.text.len()..self.text.len()));
        let (name, value) = self.split_once("::").or_else(|| self.split_once(":")).unwrap_or_else(whole);
        (name.stripped(), value)
    }
}
