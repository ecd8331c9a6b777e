//! Any reply gives JSON or an error, and JSON that was found is found again in a fence.

#![no_main]

use hognose::extract::extract_json;

libfuzzer_sys::fuzz_target!(|reply: &str| {
    if let Ok(value) = extract_json(reply) {
        assert_eq!(extract_json(&format!("See [1]:\n```json\n{value}\n```\nDone.")).unwrap(), value);
    }
});
