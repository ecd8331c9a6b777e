//! `bench`: how long each request takes, and what it uses.

use std::hint::black_box;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use hognose::{Engine, Request, Usage, Value};

use crate::arguments::Bench;
use crate::lines::{self, Lines};
use crate::{Failure, input};

/// A time is the least of the means of this many slices, so other work on the machine counts for little.
const SLICES: usize = 40;
const SLICE: Duration = Duration::from_millis(2);
/// A slow request gets fewer slices.
const PATIENCE: Duration = Duration::from_secs(1);

struct Figures {
    warm_ns: f64,
    cold_ns: f64,
    usage: Usage,
}

fn nanos_per_run(mut run: impl FnMut()) -> f64 {
    let (began, mut count, mut least, mut slices) = (Instant::now(), 1_u32, f64::MAX, 0);
    while slices < SLICES && (slices == 0 || began.elapsed() < PATIENCE) {
        let started = Instant::now();
        (0..count).for_each(|_| run());
        let elapsed = started.elapsed();
        if slices == 0 && elapsed < SLICE / 2 {
            count *= 2;
        } else {
            (least, slices) = (least.min(elapsed.as_nanos() as f64 / f64::from(count)), slices + 1);
        }
    }
    least
}

fn measure(engine: &Engine, request: &Request) -> hognose::Result<Figures> {
    let response = engine.respond(request);
    if let Some(error) = response.error() {
        return Err(error.clone());
    }
    let (prepared, consume) = (engine.prepare(request)?, |text| drop(black_box(text)));
    let warm_ns = nanos_per_run(|| drop(prepared.run(consume)));
    let cold_ns = nanos_per_run(|| drop(engine.prepare(black_box(request)).and_then(|prepared| prepared.run(consume))));
    Ok(Figures { warm_ns, cold_ns, usage: response.usage() })
}

fn duration(nanos: f64) -> String {
    match nanos {
        ..1e4 => format!("{nanos:.0} ns"),
        ..1e7 => format!("{:.1} µs", nanos / 1e3),
        _ => format!("{:.1} ms", nanos / 1e6),
    }
}

fn as_json(line: usize, id: Option<&Value>, outcome: &hognose::Result<Figures>) -> String {
    let id = id.map(|id| format!(",\"id\":{id}")).unwrap_or_default();
    match outcome {
        Ok(Figures { warm_ns, cold_ns, usage: Usage { instructions, peak_memory_bytes, .. } }) => format!(
            r#"{{"warm_ns":{warm_ns:.1},"cold_ns":{cold_ns:.1},"instructions":{instructions},"peak_memory_bytes":{peak_memory_bytes},"line":{line}{id}}}"#
        ),
        Err(error) => {
            format!(r#"{{"warm_ns":null,"cold_ns":null,"error":{},"line":{line}{id}}}"#, Value::from(error.to_string()))
        }
    }
}

fn as_row(line: usize, id: Option<&Value>, outcome: &hognose::Result<Figures>) -> String {
    let name = id.map_or_else(|| format!("line {line}"), Value::to_string);
    match outcome {
        Ok(Figures { warm_ns, cold_ns, usage }) => row([
            &name,
            &duration(*warm_ns),
            &duration(*cold_ns),
            &usage.instructions.to_string(),
            &usage.peak_memory_bytes.to_string(),
        ]),
        Err(error) => format!("{name:<20.20} {error}"),
    }
}

fn row([name, warm, cold, instructions, memory]: [&str; 5]) -> String {
    format!("{name:<20.20} {warm:>10} {cold:>10} {instructions:>13} {memory:>12}")
}

pub fn run(arguments: &Bench) -> Result<(), Failure> {
    let (engine, path) = (arguments.settings.engine(&[])?, arguments.file.as_deref());
    let variables = arguments.table.load(&engine.limits(), input::is_stdin(path))?;
    let (mut lines, mut out, mut number, mut outcome) = (Lines::open(path, &engine)?, io::stdout().lock(), 0, Ok(()));
    if !arguments.json {
        writeln!(out, "{}", row(["request", "warm", "cold", "instructions", "peak bytes"]))?;
    }
    while let Some(chunk) = lines.next_chunk()? {
        for line in lines::split(&chunk) {
            number += 1;
            let Some(request) = lines::request(&engine, line).map(|request| request.variables(&variables)) else {
                continue;
            };
            let figures = measure(&engine, &request);
            outcome = if figures.is_err() { Err(Failure::Reported) } else { outcome };
            writeln!(out, "{}", if arguments.json { as_json } else { as_row }(number, request.id(), &figures))?;
        }
    }
    outcome
}
