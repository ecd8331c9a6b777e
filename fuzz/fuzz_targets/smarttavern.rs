//! A text in the `smarttavern` dialect renders, with and without a chat whose text is data.

#![no_main]

use hognose::{Dialect, Options, Request};
use hognose_fuzz::{CHAT, ENGINE, VARIABLES, check};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let request = Request::text(text).variables(&VARIABLES).options(Options::new().dialect(Dialect::SmartTavern));
    check(&ENGINE.respond(&request), text);
    check(&ENGINE.respond(&request.chat(&CHAT)), text);
});
