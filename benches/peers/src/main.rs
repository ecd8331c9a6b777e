//! Runs the workloads on hognose and its peers, checks that all agree, and prints the times as ratios.
//!
//! usage: cargo run --release --manifest-path benches/peers/Cargo.toml [-- CHART.svg]
//!
//! CPython 3.12 is `$PYTHON`, or else `python3.12`. With `--no-default-features`, starlark and cel are left out.

#[cfg(feature = "all-peers")]
mod cel;
mod cpython;
mod floor;
#[path = "../../jinja.rs"]
mod jinja;
mod luajit;
mod report;
#[cfg(feature = "all-peers")]
mod starlark;
#[path = "../../suite.rs"]
mod suite;
mod workload;

use std::hint::black_box;
use std::time::{Duration, Instant};

use workload::Workload;

/// Each entry is timed this many times, in turn with all the others, and its least time counts.
const ROUNDS: usize = 60;
const SLICE: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Warm,
    Cold,
    /// A repeated `Engine::respond`, which only hognose has.
    Request,
}

/// One engine's way to do one workload. Given a count, it gives the time for that many runs, and the last output.
type Timer = Box<dyn FnMut(u32) -> (Duration, String)>;
type Timers = Vec<(Mode, Timer)>;

fn time(count: u32, mut run: impl FnMut() -> String) -> (Duration, String) {
    let started = Instant::now();
    for _ in 1..count {
        black_box(run());
    }
    let output = run();
    (started.elapsed(), output)
}

fn timer(mode: Mode, mut run: impl FnMut() -> String + 'static) -> (Mode, Timer) {
    (mode, Box::new(move |count| time(count, &mut run)))
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

fn hognose(workload: &'static Workload) -> Timers {
    let (engine, variables, request) = (leak(workload.engine()), leak(workload.table()), workload.request());
    let respond = move |count| {
        let started = Instant::now();
        for _ in 0..count {
            drop(black_box(engine.respond(black_box(&request))));
        }
        (started.elapsed(), engine.respond(&request).text().to_owned())
    };
    let mut timers = if workload.is_template {
        let template = engine.template(workload.source).unwrap();
        vec![
            timer(Mode::Warm, move || template.render(black_box(variables)).unwrap()),
            timer(Mode::Cold, move || engine.template(workload.source).unwrap().render(variables).unwrap()),
        ]
    } else {
        let program = engine.compile(workload.source).unwrap();
        vec![
            timer(Mode::Warm, move || program.eval(black_box(variables)).unwrap()),
            timer(Mode::Cold, move || engine.compile(workload.source).unwrap().eval(variables).unwrap()),
        ]
    };
    timers.push((Mode::Request, Box::new(respond)));
    timers
}

/// For an engine that has translations of the basic workloads alone.
fn if_basic(workload: &'static Workload, timers: fn(&'static Workload) -> Timers) -> Timers {
    if workload.everyday.is_none() { timers(workload) } else { Vec::new() }
}

fn minijinja(workload: &'static Workload) -> Timers {
    // starlark turns on a feature of serde_json under which its numbers serialise as maps.
    let variables = hognose::Value::from_serialize(workload.variables).unwrap();
    let (environment, context) =
        (leak(jinja::environment()), leak(minijinja::Value::from(minijinja::value::Serde(variables))));
    let template = environment.template_from_str(&workload.jinja).unwrap();
    vec![
        timer(Mode::Warm, move || template.render(context.clone()).unwrap()),
        timer(Mode::Cold, move || environment.render_str(&workload.jinja, context.clone()).unwrap()),
    ]
}

struct Entry {
    engine: &'static str,
    workload: &'static Workload,
    mode: Mode,
    nanos: f64,
}

fn main() {
    let python = leak(cpython::Worker::start());
    let engines: &[(&str, &dyn Fn(&'static Workload) -> Timers)] = &[
        (report::OURS, &hognose),
        ("LuaJIT", &luajit::timers),
        ("CPython", &|workload| python.timers(workload)),
        ("minijinja", &minijinja),
        #[cfg(feature = "all-peers")]
        ("starlark", &|workload| if_basic(workload, starlark::timers)),
        #[cfg(feature = "all-peers")]
        ("cel", &|workload| if_basic(workload, cel::timers)),
        (report::FLOOR, &|workload| if_basic(workload, floor::timers)),
    ];
    let mut entries = Vec::new();
    for workload in suite::all() {
        let expected = hognose(workload)[0].1(1).1;
        for &(engine, timers) in engines {
            for (mode, mut timer) in timers(workload) {
                // Enough runs for a JIT to have done its work.
                assert_eq!(timer(300).1, expected, "{engine} disagrees on {}", workload.name);
                let count = (SLICE.as_nanos() * 20 / timer(20).0.as_nanos()).max(3) as u32;
                entries.push((Entry { engine, workload, mode, nanos: f64::MAX }, timer, count));
            }
        }
    }
    for _ in 0..ROUNDS {
        for (entry, timer, count) in &mut entries {
            entry.nanos = entry.nanos.min(timer(*count).0.as_nanos() as f64 / f64::from(*count));
        }
    }
    let entries: Vec<_> = entries.into_iter().map(|(entry, ..)| entry).collect();
    report::print(&entries);
    if let Some(path) = std::env::args().nth(1) {
        std::fs::write(path, report::chart(&entries)).unwrap();
    }
}
