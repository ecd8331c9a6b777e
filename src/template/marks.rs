//! Finding the characters that delimiters are made of.

use memchr::memchr2;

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

/// Where the first of `{`, `}`, `<` and `>` is.
#[inline(always)]
pub(super) fn find_delimiter(bytes: &[u8]) -> Option<usize> {
    if bytes.len() < 16 { bytes.iter().position(|&byte| is_delimiter(byte)) } else { find_in_long(bytes) }
}

/// `memchr` looks for at most three bytes, so long text is searched in stretches: for a brace, and then before that
/// for an angle. The next delimiter is often near, so the first bytes are tested as one block.
#[inline(never)]
fn find_in_long(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    let zeros = |word: u64| word.wrapping_sub(ONES) & !word & ONES << 7;
    for (word, at) in bytes.as_chunks().0.iter().take(2).zip([0, 8]) {
        let word = u64::from_le_bytes(*word);
        let found =
            zeros(word ^ (ONES * 0x7b)) | zeros(word ^ (ONES * 0x7d)) | zeros((word | (ONES * 2)) ^ (ONES * 0x3e));
        if found != 0 {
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
