//! Answering lines of input in order, on any number of threads, in bounded memory.
//!
//! Input comes in chunks of whole lines. With several jobs, chunks are dealt to the threads in turn and their answers
//! collected in the same turn, over short queues.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::thread;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::{Failure, input};

/// Answers are passed on once there are this many bytes of them, and at the end of a chunk.
pub const OUTPUT_BYTES: usize = 128 << 10;

pub trait Service: Send + Sync + 'static {
    type Chunk: AsRef<[u8]> + Send;

    fn read(&self, take: impl FnMut(Self::Chunk) -> Result<(), Failure>) -> Result<(), Failure>;

    /// If it fails, that ends the command, once all that was passed on before has been written.
    fn answer(
        &self,
        chunk: &Self::Chunk,
        pass_on: &mut impl FnMut(Vec<u8>) -> Result<(), Failure>,
    ) -> Result<(), Failure>;
}

enum Part {
    Answers(Vec<u8>),
    /// The end of a chunk of this many bytes.
    End(usize),
}

/// `files` are what the service reads, for the progress bar.
pub fn run(service: Arc<impl Service>, files: &[PathBuf], jobs: usize) -> Result<(), Failure> {
    let progress = progress_bar(files)?;
    let mut stdout = io::stdout().lock();
    let shares_terminal = stdout.is_terminal();
    let mut write = |part: Part| {
        match part {
            Part::Answers(answers) => {
                let mut write = || stdout.write_all(&answers).and_then(|()| stdout.flush());
                if shares_terminal { progress.suspend(write) } else { write() }?;
            }
            Part::End(bytes) => progress.inc(bytes as u64),
        }
        Ok(())
    };
    match jobs {
        1 => service.read(|chunk| answer(&*service, &chunk, &mut write)),
        _ => in_parallel(service, jobs, write),
    }
}

fn answer<S: Service>(
    service: &S,
    chunk: &S::Chunk,
    send: &mut impl FnMut(Part) -> Result<(), Failure>,
) -> Result<(), Failure> {
    service.answer(chunk, &mut |answers| send(Part::Answers(answers)))?;
    send(Part::End(chunk.as_ref().len()))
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

/// The threads are not joined if anything fails, because one may be waiting for input that never comes.
fn in_parallel<S: Service>(
    service: Arc<S>,
    jobs: usize,
    mut write: impl FnMut(Part) -> Result<(), Failure>,
) -> Result<(), Failure> {
    fn gone<T>(_: T) -> Failure {
        io::Error::from(io::ErrorKind::BrokenPipe).into()
    }
    let cannot_start = |error| Failure::Unusable(format!("cannot start {jobs} jobs: {error}"));
    let (mut inboxes, mut outboxes) = (Vec::new(), Vec::new());
    for _ in 0..jobs {
        let (inbox, chunks) = sync_channel::<S::Chunk>(2);
        let (parts, outbox) = sync_channel(8);
        let service = Arc::clone(&service);
        let work = move || {
            for chunk in chunks {
                if let Err(failure) = answer(&*service, &chunk, &mut |part| parts.send(Ok(part)).map_err(gone)) {
                    return parts.send(Err(failure)).map_err(gone);
                }
            }
            Ok(())
        };
        thread::Builder::new().spawn(work).map_err(cannot_start)?;
        inboxes.push(inbox);
        outboxes.push(outbox);
    }
    let deal = move || {
        let mut turns = inboxes.iter().cycle();
        service.read(|chunk| turns.next().map_or(Ok(()), |inbox| inbox.send(chunk).map_err(gone)))
    };
    let reader = thread::Builder::new().spawn(deal).map_err(cannot_start)?;
    let mut turn = 0;
    while let Ok(part) = outboxes[turn % jobs].recv() {
        let part = part?;
        turn += usize::from(matches!(part, Part::End(_)));
        write(part)?;
    }
    reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
