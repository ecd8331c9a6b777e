//! Each line is a snippet on the extended whitelist. The session stays usable and bounded, and collecting changes nothing.

#![no_main]

use std::sync::LazyLock;

use hognose::Engine;
use hognose_fuzz::{VARIABLES, builder};

static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    builder().extended(true).host_function("echo", 1, |arguments| arguments.get(0, "it").cloned()).build()
});

libfuzzer_sys::fuzz_target!(|lines: &str| {
    let mut session = ENGINE.session();
    session.set_variables(&VARIABLES).unwrap();
    for line in lines.lines() {
        drop(session.run(line));
        let before = session.variables().ok();
        // This leaves enough behind to start a collection.
        drop(session.run("'x' * 300_000 and 0"));
        assert!(session.memory_bytes() <= ENGINE.limits().memory_bytes);
        assert_eq!(session.variables().ok(), before);
    }
});
