//! `batch`: a JSON request on each line in, and its response on a line out.
//!
//! Input comes in chunks of whole lines. With several jobs, chunks are dealt to the threads in turn and their answers
//! collected in the same turn, over short queues: that keeps the order, and bounds the memory.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::thread;

use hognose::{Engine, Variables};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::arguments::Batch;
use crate::lines::{self, Lines};
use crate::{Failure, input};

/// Responses are passed on once there are this many bytes of them, and at the end of a chunk.
const OUTPUT_BYTES: usize = 128 << 10;

struct Service {
    engine: Engine,
    variables: Variables,
    shows_variables: bool,
    files: Vec<PathBuf>,
}

/// Some responses. The last part for a chunk says how long the chunk was.
struct Part {
    json: String,
    chunk_bytes: Option<usize>,
}

pub fn run(arguments: &Batch) -> Result<(), Failure> {
    let engine = arguments.settings.engine()?;
    let files = if arguments.files.is_empty() { vec!["-".into()] } else { arguments.files.clone() };
    let variables = arguments.table.load(&engine.limits(), files.iter().any(|path| path == "-"))?;
    let (progress, mut stdout) = (progress_bar(&files)?, io::stdout().lock());
    let shares_terminal = stdout.is_terminal();
    let mut write = |part: Part| {
        let mut write = || stdout.write_all(part.json.as_bytes()).and_then(|()| stdout.flush());
        if shares_terminal { progress.suspend(write) } else { write() }?;
        progress.inc(part.chunk_bytes.unwrap_or(0) as u64);
        Ok(())
    };
    let service = Service { engine, variables, shows_variables: !arguments.no_variables, files };
    match arguments.jobs {
        1 => service.read(|chunk| service.answer(&chunk, &mut write)),
        jobs => in_parallel(Arc::new(service), jobs.into(), write),
    }
}

/// It also finds a missing file before any work is done.
fn progress_bar(files: &[PathBuf]) -> Result<ProgressBar, Failure> {
    let size = |path: &Path| {
        path.metadata()
            .map(|data| data.is_file().then_some(data.len()))
            .map_err(|error| input::unreadable(Some(path), &error))
    };
    let total: Option<u64> =
        files.iter().map(|path| if path == "-" { Ok(None) } else { size(path) }).sum::<Result<_, _>>()?;
    let is_typed = files.iter().any(|path| path == "-") && io::stdin().is_terminal();
    let (bar, layout) = match total {
        _ if is_typed || !io::stderr().is_terminal() => return Ok(ProgressBar::hidden()),
        Some(total) => (ProgressBar::new(total), "{wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {bytes} {bytes_per_sec}"),
    };
    Ok(bar
        .with_style(ProgressStyle::with_template(layout).unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear))
}

impl Service {
    fn read(&self, mut take: impl FnMut(Vec<u8>) -> Result<(), Failure>) -> Result<(), Failure> {
        for path in &self.files {
            let mut lines = Lines::open(Some(path), &self.engine)?;
            while let Some(chunk) = lines.next_chunk()? {
                take(chunk)?;
            }
        }
        Ok(())
    }

    fn answer(&self, chunk: &[u8], pass_on: &mut impl FnMut(Part) -> Result<(), Failure>) -> Result<(), Failure> {
        let mut json = String::with_capacity((4 * chunk.len()).min(OUTPUT_BYTES));
        for request in lines::split(chunk).filter_map(|line| lines::request(&self.engine, line)) {
            let response = self.engine.respond(&request.or_variables(&self.variables));
            match self.shows_variables {
                true => response.write_json(&mut json),
                false => response.without_variables().write_json(&mut json),
            }
            json.push('\n');
            if json.len() >= OUTPUT_BYTES {
                pass_on(Part { json: std::mem::take(&mut json), chunk_bytes: None })?;
            }
        }
        pass_on(Part { json, chunk_bytes: Some(chunk.len()) })
    }
}

/// The threads are not joined if writing fails, because one may be waiting for input that never comes.
fn in_parallel(
    service: Arc<Service>,
    jobs: usize,
    mut write: impl FnMut(Part) -> Result<(), Failure>,
) -> Result<(), Failure> {
    fn gone<T>(_: T) -> Failure {
        io::Error::from(io::ErrorKind::BrokenPipe).into()
    }
    let cannot_start = |error| Failure::Unusable(format!("cannot start {jobs} jobs: {error}"));
    let (mut inboxes, mut outboxes) = (Vec::new(), Vec::new());
    for _ in 0..jobs {
        let ((inbox, chunks), (parts, outbox), service) =
            (sync_channel::<Vec<u8>>(1), sync_channel(4), Arc::clone(&service));
        let work = move || {
            chunks.iter().try_for_each(|chunk| service.answer(&chunk, &mut |part| parts.send(part).map_err(gone)))
        };
        thread::Builder::new().spawn(work).map_err(cannot_start)?;
        inboxes.push(inbox);
        outboxes.push(outbox);
    }
    let deal = move || {
        let mut turns = inboxes.iter().cycle();
        service.read(|chunk| turns.next().map_or(Ok(()), |inbox| inbox.send(chunk).map_err(gone)))
    };
    let (reader, mut turn) = (thread::Builder::new().spawn(deal).map_err(cannot_start)?, 0);
    while let Ok(part) = outboxes[turn % jobs].recv() {
        turn += usize::from(part.chunk_bytes.is_some());
        write(part)?;
    }
    reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
