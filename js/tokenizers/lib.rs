//! The module behind `hognose/tokenizers`.

use std::collections::HashSet;

use wasm_bindgen::prelude::*;

/// The number of tokens in a text. A tokenizer's tables are unpacked when it is first named.
#[wasm_bindgen]
pub fn count(tokenizer: &str, text: &str) -> Result<usize, JsError> {
    let tables = match tokenizer {
        "o200k_base" => tiktoken_rs::o200k_base_singleton(),
        _ => tiktoken_rs::cl100k_base_singleton(),
    };
    tables
        .count(text, &HashSet::new())
        .map_err(|cause| JsError::new(&format!("a text's tokens cannot be counted: {cause}")))
}
