//! What a pattern takes for one character.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Alphabet {
    CodePoints,
    /// UTF-16 units, as in JavaScript without the flag `u`. The text stays UTF-8: the two halves of a character of four
    /// bytes stand for its two surrogates.
    Units,
}

impl Alphabet {
    /// The code that starts at `at`, and where it ends.
    #[inline]
    pub fn read(self, text: &str, at: usize) -> Option<(u32, usize)> {
        let start = if self == Self::Units { text.floor_char_boundary(at) } else { at };
        let c = text.get(start..)?.chars().next()?;
        if self == Self::CodePoints || c.len_utf8() < 4 {
            return Some((c.into(), start + c.len_utf8()));
        }
        Some((c.encode_utf16(&mut [0; 2])[usize::from(at > start)].into(), at + 2))
    }

    /// The nearest position at or before `at` where a code starts.
    #[inline]
    pub fn floor(self, text: &str, at: usize) -> usize {
        let start = text.floor_char_boundary(at);
        let is_in_second_half = self == Self::Units && at - start >= 2 && text.as_bytes()[start] >= 0xf0;
        if is_in_second_half { start + 2 } else { start }
    }

    /// Where the code that ends at `at` starts.
    #[inline]
    pub fn before(self, text: &str, at: usize) -> Option<usize> {
        Some(self.floor(text, at.checked_sub(1)?))
    }

    /// Where the code that starts at `at` ends. After the end of the text, that is one past it.
    #[inline]
    pub fn after(self, text: &str, at: usize) -> usize {
        match text.as_bytes().get(at) {
            None | Some(..0x80) => at + 1,
            _ => self.read(text, at).map_or(at + 1, |(_, end)| end),
        }
    }
}
