//! Text as people save it.

use std::borrow::Cow;

use crate::base::error::{Result, error, fail};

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
    // encoding_rs does this in one call, but that brings the tables of every legacy encoding, which are 150 KB of a web page.
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => Cow::Owned(of_utf16(rest, u16::from_le_bytes)?),
        [0xfe, 0xff, rest @ ..] => Cow::Owned(of_utf16(rest, u16::from_be_bytes)?),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => Cow::Borrowed(str::from_utf8(rest).map_err(|cause| {
            error!(Request, "line {} is not UTF-8 text; save the file as UTF-8", line_of(rest, cause.valid_up_to()))
        })?),
    };
    if let Some(at) = text.find('\0') {
        let line = line_of(text.as_bytes(), at);
        fail!(
            Request,
            "line {line} holds a null character, so this is not a text file, or is UTF-16 without a BOM; save it as UTF-8"
        );
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() })
}

fn of_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String> {
    let (pairs, []) = bytes.as_chunks() else { fail!(Request, "its UTF-16 text is cut short") };
    Ok(String::from_utf16_lossy(&pairs.iter().copied().map(unit).collect::<Vec<_>>()))
}

fn line_of(bytes: &[u8], at: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &bytes[..at]).count()
}
