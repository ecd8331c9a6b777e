//! Any line gets one line of JSON, and JSON that was read is written back the same.

#![no_main]

use hognose::Value;
use hognose_fuzz::ENGINE;

libfuzzer_sys::fuzz_target!(|json: &str| {
    let response = ENGINE.handle(json);
    assert!(!response.contains('\n'));
    // A response nests its tables deeper than any input may be.
    assert!(Value::from_json(&response).err().is_none_or(|error| error.message().contains("nested")));
    if let Ok(value) = Value::from_json(json) {
        assert_eq!(Value::from_json(&value.to_string()).unwrap(), value);
    }
});
