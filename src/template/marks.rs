//! Finding the characters that delimiters are made of.

#[inline(always)]
pub(super) fn is_delimiter(byte: u8) -> bool {
    (byte == b'{') | (byte == b'}') | (byte | 2 == b'>')
}

/// Where the first of `{`, `}`, `<` and `>` is. `memchr` looks for at most three bytes, so this tests whole blocks
/// without a branch, which the compiler turns into vector instructions.
#[inline]
pub(super) fn find_delimiter(bytes: &[u8]) -> Option<usize> {
    fn clear<const BLOCK: usize>(bytes: &[u8]) -> usize {
        let has_none =
            |block: &&[u8; BLOCK]| block.iter().fold(0, |found, &byte| found | u8::from(is_delimiter(byte))) == 0;
        bytes.as_chunks().0.iter().take_while(has_none).count() * BLOCK
    }
    let mut skipped = clear::<64>(bytes);
    skipped += clear::<16>(&bytes[skipped..]);
    bytes[skipped..].iter().position(|&byte| is_delimiter(byte)).map(|at| skipped + at)
}
