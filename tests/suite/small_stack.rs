//! Every kind of nesting fits a small stack. The crate in `tests/small_stack` runs this in a release build too.

use std::time::Duration;

use hognose::{Engine, Limits, Variables};

use crate::{nested, oversized};

pub const ROOM: usize = 8 << 20;

pub fn small_engine() -> Engine {
    Engine::builder().limits(Limits::new().instructions(3_000_000).memory_bytes(ROOM).timeout(Duration::MAX)).build()
}

#[test]
fn everything_runs_on_a_small_stack() {
    let is_clean =
        |response: &str| response.starts_with("{\"text\"") || response.starts_with("{\"error\":\"LimitError");
    let work = move || {
        let engine = small_engine();
        let [clean, others] = nested::requests();
        assert!(clean.iter().all(|request| is_clean(&engine.handle(request))));
        oversized::requests(ROOM, 100_000).chain(others).for_each(|request| drop(engine.handle(&request)));
        assert_eq!(engine.eval("6 * 7", &Variables::new()).unwrap(), "42");
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap().join().unwrap();
}
