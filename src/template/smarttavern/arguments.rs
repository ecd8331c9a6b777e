//! Splitting a macro's arguments, where tainted text never supplies a separator.

use std::ops::Range;

use crate::semantics::text::strip;

#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a> {
    pub text: &'a str,
    /// The same text with its tainted bytes blanked out, if it has any.
    mask: Option<&'a str>,
}

impl<'a> Arguments<'a> {
    #[inline]
    pub fn new(text: &'a str, mask: Option<&'a str>) -> Self {
        Self { text, mask }
    }

    pub fn is_tainted(self) -> bool {
        self.mask.is_some()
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

    #[inline]
    fn find(self, separator: &str) -> Option<usize> {
        let (text, separator) = (self.syntax(), separator.as_bytes());
        memchr::memchr_iter(separator[0], text).find(|&at| text[at..].iter().take(separator.len()).eq(separator))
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

    /// A stripped name, and all that follows its `::`, or failing that its `:`.
    #[inline]
    pub fn pair(self) -> (Self, Self) {
        let whole = || (self, self.slice(self.text.len()..self.text.len()));
        let (name, value) = self.split_once("::").or_else(|| self.split_once(":")).unwrap_or_else(whole);
        (name.stripped(), value)
    }
}
