//! The text of a float or a date, held without an allocation.

use std::ops::Deref;

/// At most 32 bytes, which those who fill it make sure of.
#[derive(Default)]
pub(crate) struct ShortText {
    bytes: [u8; 32],
    len: usize,
}

impl ShortText {
    #[inline]
    pub(super) fn push_str(&mut self, text: &str) {
        self.bytes[self.len..][..text.len()].copy_from_slice(text.as_bytes());
        self.len += text.len();
    }

    pub(super) fn push_ascii(&mut self, bytes: impl IntoIterator<Item = u8>) {
        for byte in bytes {
            self.bytes[self.len] = byte;
            self.len += 1;
        }
    }

    /// Appends the last `WIDTH` digits of a number.
    #[inline]
    pub(super) fn push_digits<const WIDTH: usize>(&mut self, mut number: u32) {
        for digit in self.bytes[self.len..][..WIDTH].iter_mut().rev() {
            *digit = b'0' + (number % 10) as u8;
            number /= 10;
        }
        self.len += WIDTH;
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }
}

impl Deref for ShortText {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        str::from_utf8(&self.bytes[..self.len]).unwrap_or_default()
    }
}
