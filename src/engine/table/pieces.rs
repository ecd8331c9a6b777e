//! Cutting a table into pieces, and sharing them among threads.
//!
//! Only the caller's thread reads the batches and asks the host's [`Cancel`], as a host may need. It queues the pieces, and
//! takes one itself whenever the queue is full. So few batches are held at once, and one thread needs no other.

use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TrySendError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use arrow_array::RecordBatch;
use arrow_schema::ArrowError;

use super::TableOptions;
use super::cells::Batch;
use crate::base::error::{Error, Result, error};
use crate::base::limits::Cancel;
use crate::base::meter::cancelled;
use crate::runtime::options::Options;

const MOST_THREADS: usize = 1024;
/// A batch is cut into so many pieces for each thread, as far as these sizes allow.
const PIECES_PER_THREAD: usize = 8;
const FEWEST_ROWS: usize = 64;
const MOST_ROWS: usize = 16_384;
/// A table that is done sooner is not worth starting a thread for.
const WORTH_A_THREAD: Duration = Duration::from_micros(200);
const CANCEL_INTERVAL: Duration = Duration::from_millis(10);

pub(super) type Batches<'b> = dyn Iterator<Item = Result<RecordBatch, ArrowError>> + 'b;

pub(super) struct Piece {
    pub batch: Arc<Batch>,
    pub rows: Range<usize>,
    /// The number of its first row, in the whole table.
    pub first_row: u64,
}

/// What the threads know together.
pub(super) struct Progress<'p> {
    pub options: &'p TableOptions,
    /// No row from this one on needs to run.
    end: AtomicU64,
    failure: Mutex<Option<Error>>,
    column_bytes: AtomicU64,
    /// What the runs of the other threads obey, in place of the host's handle.
    stop: Cancel,
}

impl Progress<'_> {
    #[inline]
    pub fn needs(&self, row: u64) -> bool {
        row < self.end.load(Ordering::Relaxed)
    }

    /// The rows before this one still run, as one of them may fail too.
    pub fn fail_at(&self, row: u64, error: Error) {
        let mut failure = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
        if self.end.fetch_min(row, Ordering::Relaxed) > row {
            *failure = Some(error);
        }
    }

    /// For what is no one row's fault.
    pub fn fail(&self, error: Error) {
        self.fail_at(0, error);
        self.stop.cancel();
    }

    /// Counts what has been added to the column.
    pub fn grow(&self, bytes: usize) {
        let limit = self.options.column_bytes;
        if self.column_bytes.fetch_add(bytes as u64, Ordering::Relaxed) + bytes as u64 > limit {
            self.fail(error!(
                Limit,
                "the column has grown past the limit of {limit} bytes; raise it with column_bytes"
            ));
        }
    }
}

/// What `work` makes of each piece, in order. It is given the options for the runs of its thread.
pub(super) fn map<T: Send>(
    batches: &mut Batches,
    options: &TableOptions,
    cancel: Option<&Cancel>,
    work: &(dyn Fn(&Piece, &Options, &Progress) -> T + Sync),
) -> Result<Vec<T>> {
    let threads = options.threads.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let threads = threads.min(MOST_THREADS);
    let progress = Progress {
        options,
        end: u64::MAX.into(),
        failure: Mutex::new(None),
        column_bytes: 0.into(),
        stop: Cancel::new(),
    };
    let made = Mutex::new(Vec::new());
    let take = |piece: Piece, options: &Options| {
        let part = work(&piece, options, &progress);
        made.lock().unwrap_or_else(PoisonError::into_inner).push((piece.first_row, part));
    };
    let check_cancel = || {
        if progress.needs(0) && cancel.is_some_and(Cancel::is_due) {
            progress.fail(cancelled());
        }
    };
    let (queue, queued) = mpsc::sync_channel(2 * (threads - 1));
    let queued = Mutex::new(queued);
    let help = || {
        let options = options.of_rows.clone().cancel_on(&progress.stop);
        while let Some(piece) = next(&queued) {
            take(piece, &options);
        }
    };
    thread::scope(|scope| {
        let (at_work, all_done) = mpsc::channel::<()>();
        let started = Instant::now();
        let mut helpers = 0;
        cut(batches, threads, &progress, &check_cancel, &mut |piece| {
            if helpers + 1 < threads && started.elapsed() > WORTH_A_THREAD {
                helpers += 1;
                let at_work = at_work.clone();
                // If no thread can be started, the others do its share.
                let _ = thread::Builder::new().spawn_scoped(scope, move || {
                    help();
                    drop(at_work);
                });
            }
            if helpers == 0 {
                take(piece, &options.of_rows);
            } else if let Err(TrySendError::Full(piece)) = queue.try_send(piece) {
                take(piece, &options.of_rows);
            }
        });
        drop((queue, at_work));
        while let Some(piece) = next(&queued) {
            take(piece, &options.of_rows);
        }
        while all_done.recv_timeout(CANCEL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            check_cancel();
        }
    });
    if let Some(error) = progress.failure.into_inner().unwrap_or_else(PoisonError::into_inner) {
        return Err(error);
    }
    let mut made = made.into_inner().unwrap_or_else(PoisonError::into_inner);
    made.sort_unstable_by_key(|(first_row, _)| *first_row);
    Ok(made.into_iter().map(|(_, part)| part).collect())
}

fn next(queued: &Mutex<Receiver<Piece>>) -> Option<Piece> {
    queued.lock().unwrap_or_else(PoisonError::into_inner).recv().ok()
}

/// Hands on each piece, until the table ends or no more of it is needed.
fn cut(
    batches: &mut Batches,
    threads: usize,
    progress: &Progress,
    check_cancel: &dyn Fn(),
    hand_on: &mut dyn FnMut(Piece),
) {
    let mut first_row = 0;
    while progress.needs(first_row) {
        let batch = match batches.next() {
            Some(Ok(batch)) => batch,
            Some(Err(error)) => {
                return progress.fail_at(first_row, error!(Request, "the table cannot be read: {error}"));
            }
            None => return,
        };
        check_cancel();
        let count = batch.num_rows();
        let shares = if threads == 1 { 1 } else { threads * PIECES_PER_THREAD };
        let size = count.div_ceil(shares).clamp(FEWEST_ROWS, MOST_ROWS);
        let batch = Arc::new(Batch::new(batch));
        for start in (0..count).step_by(size) {
            if !progress.needs(first_row) {
                return;
            }
            let rows = start..count.min(start + size);
            let next_row = first_row + rows.len() as u64;
            hand_on(Piece { batch: Arc::clone(&batch), rows, first_row });
            first_row = next_row;
        }
    }
}
