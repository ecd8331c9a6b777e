//! Finding delimiters, and the characters that they are made of.

use memchr::memchr2;

/// A delimiter character in typed text.
#[derive(Clone, Copy)]
pub(super) struct Delimiter {
    pub start: usize,
    pub byte: u8,
    /// Whether the next is the same, so that the two open or close a macro.
    pub is_doubled: bool,
}

impl Delimiter {
    /// The first at or after `from`.
    #[inline(always)]
    pub fn next(bytes: &[u8], from: usize) -> Option<Self> {
        let start = from + find_delimiter(&bytes[from..])?;
        Some(Self { start, byte: bytes[start], is_doubled: bytes.get(start + 1) == Some(&bytes[start]) })
    }

    #[inline(always)]
    pub fn end(self) -> usize {
        self.start + 1 + usize::from(self.is_doubled)
    }
}

#[inline(always)]
pub(super) fn is_opening(delimiter: u8) -> bool {
    matches!(delimiter, b'{' | b'<')
}

/// 0 for braces, and 1 for angles.
#[inline(always)]
pub(super) fn family_of(delimiter: u8) -> usize {
    usize::from(delimiter <= b'>')
}

#[inline(always)]
pub(super) fn is_delimiter(byte: u8) -> bool {
    static IS_DELIMITER: [bool; 256] = {
        let mut table = [false; 256];
        (table[b'{' as usize], table[b'}' as usize], table[b'<' as usize], table[b'>' as usize]) =
            (true, true, true, true);
        table
    };
    IS_DELIMITER[usize::from(byte)]
}

/// The top bit of the first byte that is a delimiter character is set, and none before it.
#[inline(always)]
fn delimiters_in(bytes: &[u8; 8]) -> u64 {
    const ONES: u64 = u64::MAX / 255;
    let (word, zeros) = (u64::from_le_bytes(*bytes), |word: u64| word.wrapping_sub(ONES) & !word);
    (zeros(word ^ (ONES * 0x7b)) | zeros(word ^ (ONES * 0x7d)) | zeros((word | (ONES * 2)) ^ (ONES * 0x3e))) & ONES << 7
}

/// Where the first of `{`, `}`, `<` and `>` is.
#[inline(always)]
pub(super) fn find_delimiter(bytes: &[u8]) -> Option<usize> {
    if bytes.len() < 16 { bytes.iter().position(|&byte| is_delimiter(byte)) } else { find_in_long(bytes) }
}

/// `memchr` looks for at most three bytes, so long text is searched in stretches: for a brace, and then before that
/// for an angle. The next delimiter is often near, so the first bytes are tested here.
#[inline(never)]
fn find_in_long(bytes: &[u8]) -> Option<usize> {
    for (word, at) in bytes.as_chunks().0.iter().take(2).zip([0, 8]) {
        if let found @ 1.. = delimiters_in(word) {
            return Some(at + found.trailing_zeros() as usize / 8);
        }
    }
    // Stretches grow, so that finding an angle never costs much more than the way to it.
    let mut start = 16;
    while start < bytes.len() {
        let stretch = &bytes[start..bytes.len().min(2 * start + 512)];
        let brace = memchr2(b'{', b'}', stretch);
        if let Some(at) = memchr2(b'<', b'>', &stretch[..brace.unwrap_or(stretch.len())]).or(brace) {
            return Some(start + at);
        }
        start += stretch.len();
    }
    None
}
