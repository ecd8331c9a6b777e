//! The module behind `hognose/unicode-names`.

use wasm_bindgen::prelude::*;

/// The character that has this name.
#[wasm_bindgen]
pub fn character(name: &str) -> Option<char> {
    unicode_names2::character(name)
}
