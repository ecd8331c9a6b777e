//! Text as people save it.

use crate::error::{Result, fail};

/// Reads a text file: UTF-8 or UTF-16, with or without a BOM. CRLF and CR become LF.
///
/// ```
/// assert_eq!(hognose::decode(b"\xff\xfeh\0i\0\r\0\n\0")?, "hi\n");
/// # Ok::<(), hognose::Error>(())
/// ```
///
/// # Errors
/// A `RequestError` that names the line, for any other encoding and for what is not text.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let wide = |bytes: &[u8], unit: fn([u8; 2]) -> u16| match bytes.as_chunks() {
        (pairs, []) => Ok(char::decode_utf16(pairs.iter().map(|&pair| unit(pair)))
            .map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER))
            .collect()),
        _ => fail!(Request, "its UTF-16 text is cut short"),
    };
    // UTF-16 without a BOM shows itself by the zero byte beside an ASCII character.
    let text: String = match bytes {
        [0xff, 0xd8, 0xff, ..] | [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => {
            fail!(Request, "it is a JPEG or WebP image, and only a PNG can hold a card")
        }
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes)?,
        [1..0x80, 0, ..] => wide(bytes, u16::from_le_bytes)?,
        [0, 1..0x80, ..] => wide(bytes, u16::from_be_bytes)?,
        _ => {
            let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
            match str::from_utf8(bytes) {
                Ok(text) => text.into(),
                Err(error)
                    if error.error_len().is_none() && bytes.len() - error.valid_up_to() > 1
                        || is_cut_json(bytes, &error) =>
                {
                    fail!(Request, "it is cut short, in the middle of a character")
                }
                Err(error) => fail!(
                    Request,
                    "line {} is not UTF-8 text; save the file as UTF-8",
                    line_of(bytes, error.valid_up_to())
                ),
            }
        }
    };
    if let Some(at) = text.find('\0') {
        fail!(Request, "line {} holds a null character, so this is not a text file", line_of(text.as_bytes(), at));
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

/// One last byte may as well be a letter of another encoding, but JSON never ends with a letter.
fn is_cut_json(bytes: &[u8], error: &std::str::Utf8Error) -> bool {
    error.error_len().is_none() && bytes.trim_ascii_start().starts_with(b"{")
}

fn line_of(bytes: &[u8], at: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &bytes[..at]).count()
}
