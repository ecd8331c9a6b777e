//! Turning a signal into a cancel.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hognose::Cancel;

/// The signals that ask a command to end, which must first remove its temporary folder.
#[cfg(feature = "confine")]
pub const ENDING: &[i32] = &[
    signal_hook::consts::SIGINT,
    signal_hook::consts::SIGTERM,
    #[cfg(unix)]
    signal_hook::consts::SIGHUP,
];

/// A handle that ends one run each time that one of these signals comes, and the flag that they set.
pub fn on(signals: &[i32]) -> (Cancel, Arc<AtomicBool>) {
    let flag = Arc::new(AtomicBool::new(false));
    // If this fails, the signal ends the whole command, as it would have.
    signals.iter().for_each(|&signal| drop(signal_hook::flag::register(signal, Arc::clone(&flag))));
    let watched = Arc::clone(&flag);
    (Cancel::when(move || watched.load(Ordering::Relaxed)), flag)
}
