//! `--rows`: a table of variables on each line in, and one JSON value on a line out.

use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use hognose::{Engine, Error, ErrorKind, Options, Program, Row, Severity, Template, Value, Variables};

use crate::arguments::{self, OnError};
use crate::input::{self, Input};
use crate::lines::{self, Lines};
use crate::pipeline::{self, OUTPUT_BYTES, Service};
use crate::{Failure, report};

const THROUGH_THE_PACKAGE: &str = "give it to the Python package, as in hognose.Engine().template(text).map_table";

pub enum Compiled {
    Template(Template),
    Program(Program),
}

/// What is run for each row.
pub struct Work {
    pub engine: Engine,
    pub compiled: Compiled,
    pub source: Input,
    /// For the names that a row lacks.
    pub variables: Variables,
    pub is_strict: bool,
}

struct Rows {
    work: Work,
    options: Options,
    path: PathBuf,
    on_error: OnError,
    failures: Mutex<Failures>,
}

#[derive(Default)]
struct Failures {
    count: u64,
    /// With its line.
    first: Option<(u64, Error)>,
}

struct Chunk {
    lines: Vec<u8>,
    first_line: u64,
    /// A blank line is no row.
    first_row: u64,
}

impl AsRef<[u8]> for Chunk {
    fn as_ref(&self) -> &[u8] {
        &self.lines
    }
}

pub fn run(work: Work, path: &Path, flags: &arguments::Rows) -> Result<(), Failure> {
    let mut options = Options::new().strict(work.is_strict);
    if work.variables != Variables::new() {
        options = options.lookup(Arc::new(work.variables.clone()));
    }
    let on_error = flags.on_error.unwrap_or(OnError::Raise);
    let rows = Arc::new(Rows { work, options, path: path.into(), on_error, failures: Mutex::default() });
    let jobs = flags.jobs.map_or_else(|| thread::available_parallelism().map_or(1, NonZero::get), usize::from);
    let outcome = pipeline::run(Arc::clone(&rows), &[path.into()], jobs);
    let Failures { count, first } = std::mem::take(&mut *rows.failures.lock().unwrap_or_else(PoisonError::into_inner));
    let Some((line, error)) = first else { return outcome };
    let place = format!("line {line} of {}", report::harmless(&input::name_of(Some(path))));
    let Input { name, text } = &rows.work.source;
    match outcome {
        Ok(()) => {
            report::problem(Severity::Warning, &error, name, text);
            report::note(&format!("rows that failed and gave null: {count}; the first is on {place}"));
            Ok(())
        }
        Err(Failure::Reported) if error.kind() == ErrorKind::Request => {
            Err(Failure::Unusable(format!("{place}: {}", error.message())))
        }
        Err(Failure::Reported) => {
            report::problem(Severity::Error, &error, name, text);
            report::note(&format!("the row is on {place}; --on-error null goes past such rows"));
            Err(Failure::Reported)
        }
        Err(other) => Err(other),
    }
}

impl Service for Rows {
    type Chunk = Chunk;

    fn read(&self, mut take: impl FnMut(Chunk) -> Result<(), Failure>) -> Result<(), Failure> {
        let limit = self.work.engine.limits().request_bytes;
        let mut input = Lines::open(Some(&self.path), &self.work.engine)?;
        let mut line_count = 0;
        let mut row_count = 0;
        while let Some(lines) = input.next_chunk()? {
            let chunk = Chunk { lines, first_line: line_count + 1, first_row: row_count };
            for line in lines::split(&chunk.lines) {
                line_count += 1;
                if lines::is_blank(line, limit) {
                    continue;
                } else if row_count == 0
                    && let Some(advice) = other_format(&self.path, line.trim_ascii_start())
                {
                    return Err(input::unusable(
                        Some(&self.path),
                        format_args!("--rows reads JSON Lines, and {advice}"),
                    ));
                }
                row_count += 1;
            }
            take(chunk)?;
        }
        Ok(())
    }

    fn answer(&self, chunk: &Chunk, pass_on: &mut impl FnMut(Vec<u8>) -> Result<(), Failure>) -> Result<(), Failure> {
        let limit = self.work.engine.limits().request_bytes;
        let mut out = Vec::with_capacity((2 * chunk.lines.len()).min(OUTPUT_BYTES));
        let mut text = String::new();
        let mut row = chunk.first_row;
        for (line, bytes) in (chunk.first_line..).zip(lines::split(&chunk.lines)) {
            let Some(json) = lines::text(bytes, limit) else { continue };
            if let Err(error) = json.and_then(|json| self.write_answer(&mut out, &mut text, json, row)) {
                self.note_failure(line, error);
                match self.on_error {
                    OnError::Raise => return pass_on(out).and(Err(Failure::Reported)),
                    OnError::Null => out.extend(b"null"),
                }
            }
            out.push(b'\n');
            row += 1;
            if out.len() >= OUTPUT_BYTES {
                pass_on(std::mem::take(&mut out))?;
            }
        }
        pass_on(out)
    }
}

impl Rows {
    /// `text` is room to render in.
    fn write_answer(&self, out: &mut Vec<u8>, text: &mut String, json: &str, number: u64) -> hognose::Result<()> {
        let variables = Variables::try_from(Value::from_json(json)?)
            .map_err(|_| Error::new(ErrorKind::Request, "a row must be a JSON object, {...}"))?;
        let row = Row::new(&variables).number(number);
        // Writing to a `Vec` cannot fail.
        match &self.work.compiled {
            Compiled::Template(template) => {
                text.clear();
                template.render_row(text, &row, &self.options)?;
                let _ = serde_json::to_writer(out, text);
            }
            Compiled::Program(program) => _ = write!(out, "{}", program.value_of_row(&row, &self.options)?),
        }
        Ok(())
    }

    #[cold]
    fn note_failure(&self, line: u64, error: Error) {
        let mut failures = self.failures.lock().unwrap_or_else(PoisonError::into_inner);
        failures.count += 1;
        if failures.first.as_ref().is_none_or(|(first, _)| line < *first) {
            failures.first = Some((line, error));
        }
    }
}

/// What to do with a file whose first line shows it to be of another format.
fn other_format(path: &Path, line: &[u8]) -> Option<String> {
    let is_named_csv = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
    if line.starts_with(b"{") {
        None
    } else if line.starts_with(b"PAR1") {
        Some(format!("this is Parquet; {THROUGH_THE_PACKAGE}(polars.read_parquet(path))"))
    } else if line.starts_with(b"[") {
        Some("this is a JSON list; jq -c '.[]' puts each of its rows on a line".into())
    } else if is_named_csv || line.iter().any(|byte| b",;\t".contains(byte)) {
        Some(format!("this looks like CSV; {THROUGH_THE_PACKAGE}(polars.read_csv(path))"))
    } else {
        None
    }
}
