//! `bench`: how long each request takes, and what it uses.

use std::hint::black_box;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use hognose::{Engine, EngineBuilder, Options, Request, Usage, Value, Variables};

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

/// Times a request through the entry that a caller of the library would take.
struct Timer {
    builder: EngineBuilder,
    engine: Engine,
    /// It reads an undefined variable as a JSON request for code does.
    code_engine: Engine,
    variables: Variables,
}

impl Timer {
    fn measure(&self, request: Request, json: &Value) -> hognose::Result<Figures> {
        let mut options = Options::new();
        let request = request.or_variables(&self.variables).map_options(|own| {
            options = own.clone();
            own
        });
        let response = self.engine.respond(&request);
        if let Some(error) = response.error() {
            return Err(error.clone());
        }
        let field = |name| json.get(name).filter(|value| !value.is_null());
        let variables = field("variables").map_or_else(|| Ok(self.variables.clone()), Variables::try_from)?;
        let (warm_ns, cold_ns) = if let Some(code) = field("code").as_ref().and_then(Value::as_str) {
            warm_and_cold(
                || self.code_engine.compile(black_box(code)),
                |program| program.eval_with(&variables, &options),
            )?
        } else if let Some(text) = field("text").as_ref().and_then(Value::as_str) {
            let dialect = field("dialect").and_then(|name| name.as_str()?.parse().ok());
            let compile = || match dialect {
                Some(dialect) => self.engine.template_in(dialect, black_box(text)),
                None => self.engine.template(black_box(text)),
            };
            warm_and_cold(compile, |template| template.render_with(&variables, &options))?
        } else {
            warm_and_cold(|| Ok(self.builder.clone().build()), |engine| engine.respond(&request))?
        };
        Ok(Figures { warm_ns, cold_ns, usage: response.usage() })
    }
}

/// Warm runs what has been made once, and cold makes it anew for each run.
fn warm_and_cold<T, R>(make: impl Fn() -> hognose::Result<T>, run: impl Fn(&T) -> R) -> hognose::Result<(f64, f64)> {
    let made = make()?;
    let warm_ns = nanos_per_run(|| drop(black_box(run(&made))));
    let cold_ns = nanos_per_run(|| drop(black_box(make().map(|made| run(&made)))));
    Ok((warm_ns, cold_ns))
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
    let builder = arguments.settings.builder()?;
    let engine = builder.clone().build();
    let path = arguments.file.as_deref();
    let variables = arguments.table.load(&engine.limits(), input::is_stdin(path))?;
    let code_engine = builder.clone().policy(arguments.settings.policy().unwrap_or_default()).build();
    let timer = Timer { builder, engine: engine.clone(), code_engine, variables };
    let (mut lines, mut out, mut number, mut outcome) = (Lines::open(path, &engine)?, io::stdout().lock(), 0, Ok(()));
    if !arguments.json {
        writeln!(out, "{}", row(["request", "warm", "cold", "instructions", "peak bytes"]))?;
    }
    while let Some(chunk) = lines.next_chunk()? {
        for line in lines::split(&chunk) {
            number += 1;
            let Some(request) = lines::request(&engine, line) else { continue };
            let id = request.id().cloned();
            let json = Value::from_json(&String::from_utf8_lossy(line)).unwrap_or_else(|_| Value::null());
            let figures = timer.measure(request, &json);
            outcome = if figures.is_err() { Err(Failure::Reported) } else { outcome };
            writeln!(out, "{}", if arguments.json { as_json } else { as_row }(number, id.as_ref(), &figures))?;
        }
    }
    outcome
}
