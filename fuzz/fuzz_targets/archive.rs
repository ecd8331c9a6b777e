//! Any bytes, as a ZIP archive and as the deflated card in one, are refused or read. A card comes whole out of one.

#![no_main]

use hognose::Card;

fn archive(deflated: &[u8]) -> Vec<u8> {
    let size = (deflated.len() as u32).to_le_bytes();
    let header = [&[20, 0, 0, 0, 8][..], &[0; 9], &size, &size, &[9, 0, 0, 0]].concat();
    let entry = [b"PK\x03\x04", &header[..], b"card.json", deflated].concat();
    let listing = [b"PK\x01\x02\x14\0", &header[..], &[0; 14], b"card.json"].concat();
    let places = [listing.len(), entry.len()].map(|number| (number as u32).to_le_bytes()).concat();
    [&entry[..], &listing, b"PK\x05\x06\0\0\0\0\x01\0\x01\0", &places, &[0; 2]].concat()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(Card::read(bytes));
    drop(Card::read(&archive(bytes)));
    if bytes.starts_with(b"{") {
        hognose_fuzz::check_wrapped(bytes, &archive(&miniz_oxide::deflate::compress_to_vec(bytes, 1)));
    }
});
