//! Timing for figures that are ratios. The contestants take turns, so that a slow spell of the machine hits them alike.

use std::time::{Duration, Instant};

const TURNS: usize = 40;
const TURN: Duration = Duration::from_millis(3);

/// The least mean time of each over its turns, in nanoseconds.
pub fn race<const N: usize>(runs: [&dyn Fn(); N]) -> [f64; N] {
    let counts = runs.map(runs_in_a_turn);
    let mut least = [f64::MAX; N];
    for _ in 0..TURNS {
        for ((run, count), least) in runs.iter().zip(counts).zip(&mut least) {
            let started = Instant::now();
            (0..count).for_each(|_| run());
            *least = least.min(started.elapsed().as_secs_f64() * 1e9 / f64::from(count));
        }
    }
    least
}

fn runs_in_a_turn(run: &dyn Fn()) -> u32 {
    let (started, mut count) = (Instant::now(), 0);
    while started.elapsed() < TURN || count < 3 {
        run();
        count += 1;
    }
    count
}
