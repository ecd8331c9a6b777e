//! Any bytes, as a PNG and as the compressed text of one, are refused or read. A card comes whole out of a chunk.

#![no_main]

use base64::Engine;
use hognose::Card;

fn png(kind: &[u8], head: &[u8], text: &[u8]) -> Vec<u8> {
    let length = ((head.len() + text.len()) as u32).to_be_bytes();
    [b"\x89PNG\r\n\x1a\n", &length[..], kind, head, text, &[0; 8], b"IEND", &[0; 4]].concat()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(Card::read(bytes));
    drop(Card::read(&png(b"zTXt", b"chara\0\0\x78\x9c", bytes)));
    drop(Card::read(&png(b"iTXt", b"ccv3\0", bytes)));
    if bytes.starts_with(b"{") {
        let text = base64::prelude::BASE64_URL_SAFE_NO_PAD.encode(bytes);
        let packed = miniz_oxide::deflate::compress_to_vec_zlib(text.as_bytes(), 1);
        hognose_fuzz::check_wrapped(bytes, &png(b"iTXt", b"chara\0\x01\0\0\0", &packed));
    }
});
