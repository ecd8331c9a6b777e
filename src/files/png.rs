//! The card in a PNG's `tEXt` chunks.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use crate::error::{Result, error, fail};

pub(super) const SIGNATURE: &[u8] = b"\x89PNG";

/// The bytes of the card's JSON. The image is not decoded, and checksums are not compared.
pub(super) fn card(bytes: &[u8]) -> Result<Vec<u8>> {
    const BASE64: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new()
            .with_decode_padding_mode(DecodePaddingMode::Indifferent)
            .with_decode_allow_trailing_bits(true),
    );
    let cut_short = || error!(Request, "the PNG is cut short");
    let (mut rest, mut found) = (bytes.get(8..).ok_or_else(cut_short)?, [("ccv3", None), ("chara", None)]);
    loop {
        let (&[a, b, c, d, ref kind @ ..], after) = rest.split_first_chunk::<8>().ok_or_else(cut_short)?;
        let (data, after) = after.split_at_checked(u32::from_be_bytes([a, b, c, d]) as usize).ok_or_else(cut_short)?;
        rest = after.get(4..).ok_or_else(cut_short)?;
        match (kind, memchr::memchr(0, data)) {
            (b"IEND", _) => break,
            (b"tEXt", Some(end)) => {
                for (_, text) in
                    found.iter_mut().filter(|(keyword, _)| keyword.as_bytes().eq_ignore_ascii_case(&data[..end]))
                {
                    text.get_or_insert(&data[end + 1..]);
                }
            }
            _ => {}
        }
    }
    let Some((keyword, text)) = found.into_iter().find_map(|(keyword, text)| Some((keyword, text?))) else {
        fail!(
            Request,
            "the PNG holds no character card: it has no 'ccv3' or 'chara' text, which image editors and chat apps remove"
        )
    };
    let digits: Vec<_> = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
    BASE64.decode(digits).map_err(|_| error!(Request, "the PNG's '{keyword}' text is not base64"))
}
