//! The bytes of a card's JSON, out of base64, a PNG or a `.charx` archive.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use miniz_oxide::inflate::{self, DecompressError, TINFLStatus};
use rawzip::{CompressionMethod, ZipArchive};

use crate::base::error::{Error, Result, error, fail};
use crate::base::limits::UNPACKED_BYTES;
use crate::base::platform::saturated;

pub(super) const PNG: &[u8] = b"\x89PNG";
const ZIP: &[u8] = b"PK\x03\x04";

/// Reads either alphabet, with or without padding, blanks and NULs.
pub(super) fn from_base64(text: &[u8]) -> Option<Vec<u8>> {
    const BASE64: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new()
            .with_decode_padding_mode(DecodePaddingMode::Indifferent)
            .with_decode_allow_trailing_bits(true),
    );
    let standard = |&byte: &u8| match byte {
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        _ if byte == 0 || byte.is_ascii_whitespace() => None,
        _ => Some(byte),
    };
    BASE64.decode(text.iter().filter_map(standard).collect::<Vec<_>>()).ok()
}

/// The image is not decoded, and checksums are not compared.
pub(super) fn card_in_png(bytes: &[u8]) -> Result<Vec<u8>> {
    let cut_short = || error!(Request, "the PNG is cut short");
    let (mut rest, mut found) = (bytes.get(8..).ok_or_else(cut_short)?, [("ccv3", None), ("chara", None)]);
    loop {
        let (&[a, b, c, d, kind @ ..], after) = rest.split_first_chunk::<8>().ok_or_else(cut_short)?;
        let (data, after) = after.split_at_checked(u32::from_be_bytes([a, b, c, d]) as usize).ok_or_else(cut_short)?;
        rest = after.get(4..).ok_or_else(cut_short)?;
        match (&kind, after_nul(data)) {
            (b"IEND", _) => break,
            (b"tEXt" | b"zTXt" | b"iTXt", Some(body)) => {
                let keyword = &data[..data.len() - body.len() - 1];
                if let Some((_, chunk)) =
                    found.iter_mut().find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(keyword))
                {
                    chunk.get_or_insert((kind, body));
                }
            }
            _ => {}
        }
    }
    let Some((keyword, (kind, body))) = found.into_iter().find_map(|(keyword, chunk)| Some((keyword, chunk?))) else {
        fail!(
            Request,
            "the PNG holds no character card: it has no 'ccv3' or 'chara' text, which image editors and chat apps remove"
        )
    };
    from_base64(&chunk_text(&kind, body)?).ok_or_else(|| error!(Request, "the PNG's '{keyword}' text is not base64"))
}

fn after_nul(bytes: &[u8]) -> Option<&[u8]> {
    memchr::memchr(0, bytes).map(|at| &bytes[at + 1..])
}

/// `body` is what follows the keyword.
fn chunk_text<'b>(kind: &[u8; 4], body: &'b [u8]) -> Result<Cow<'b, [u8]>> {
    let (is_compressed, text) = match (kind, body) {
        (b"tEXt", text) => (false, text),
        (b"zTXt", [_method, text @ ..]) => (true, text),
        // A language and a translated keyword come first.
        (b"iTXt", [flag, _method, rest @ ..]) if let Some(text) = after_nul(rest).and_then(after_nul) => {
            (*flag != 0, text)
        }
        _ => fail!(Request, "the PNG's text is cut short"),
    };
    if !is_compressed {
        return Ok(text.into());
    }
    inflate::decompress_to_vec_zlib_with_limit(text, UNPACKED_BYTES).map(Cow::from).map_err(not_unpacked)
}

fn not_unpacked(cause: DecompressError) -> Error {
    match cause.status {
        TINFLStatus::HasMoreOutput => {
            error!(Request, "the card unpacks to more than {UNPACKED_BYTES} bytes, which is a fixed limit")
        }
        _ => error!(Request, "the card's compressed data is damaged or cut short"),
    }
}

/// The archive in a file, which may follow a picture. No text has its signature.
pub(super) fn archive_in(bytes: &[u8]) -> Option<&[u8]> {
    memchr::memmem::find(bytes, ZIP).map(|start| &bytes[start..])
}

pub(super) fn card_in_archive(archive: &[u8]) -> Result<Cow<'_, [u8]>> {
    let damaged = |cause| error!(Request, "the .charx archive is damaged or cut short: {cause}");
    let archive = ZipArchive::from_slice(archive).map_err(damaged)?;
    let mut entries = archive.entries();
    // Of several, the one in the fewest folders counts.
    let mut found = None;
    while let Some(entry) = entries.next_entry().map_err(damaged)? {
        let path = entry.file_path();
        let mut parts = path.as_ref().rsplit(|byte| matches!(byte, b'/' | b'\\'));
        if parts.next() != Some(b"card.json") {
            continue;
        }
        let folders = parts.count();
        if found.is_none_or(|(fewest, _, _)| folders < fewest) {
            found = Some((folders, entry.wayfinder(), entry.compression_method()));
        }
    }
    let Some((_, place, method)) = found else {
        fail!(Request, "it is a ZIP archive, but has no card.json, as a .charx card has")
    };
    let (start, end) = archive.get_entry(place).map_err(damaged)?.compressed_data_range();
    let data = archive.get_ref().get(saturated(start)..saturated(end)).unwrap_or_default();
    match method {
        CompressionMethod::STORE => Ok(data.into()),
        CompressionMethod::DEFLATE => {
            inflate::decompress_to_vec_with_limit(data, UNPACKED_BYTES).map(Cow::from).map_err(not_unpacked)
        }
        method => fail!(Request, "the archive's card.json is packed as {method}, and not stored or deflated"),
    }
}
