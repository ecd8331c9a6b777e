//! Text as people save it.

use encoding_rs::UTF_8;

use crate::base::error::{Result, fail};

/// Reads a text file: UTF-8, or UTF-16 that has a BOM. CRLF and CR become LF.
///
/// ```
/// assert_eq!(hognose::decode(b"\xff\xfeh\0i\0\r\0\n\0")?, "hi\n");
/// # Ok::<(), hognose::Error>(())
/// ```
///
/// # Errors
/// A `RequestError` that names the line, for any other encoding and for what is not text.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    if is_malformed && encoding == UTF_8 {
        let line = line_of(bytes, encoding_rs::Encoding::utf8_valid_up_to(bytes));
        fail!(Request, "line {line} is not UTF-8 text; save the file as UTF-8");
    }
    if encoding != UTF_8 && bytes.len() % 2 == 1 {
        fail!(Request, "its UTF-16 text is cut short");
    }
    if let Some(at) = text.find('\0') {
        let line = line_of(text.as_bytes(), at);
        fail!(
            Request,
            "line {line} holds a null character, so this is not a text file, or is UTF-16 without a BOM; save it as UTF-8"
        );
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() })
}

fn line_of(bytes: &[u8], at: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &bytes[..at]).count()
}
