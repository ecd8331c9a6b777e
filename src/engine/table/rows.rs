//! Running code for each row of a piece.

use super::cells::Cells;
use super::fields;
use super::pieces::{Piece, Progress};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::Cancel;
use crate::base::meter::cancelled;
use crate::data::Field;
use crate::engine::exec::Job;
use crate::runtime::Runtime;
use crate::runtime::lookup::PathStep;

/// The fields of so many rows stay in the nearest cache, and so many short runs can wait for a look at the cancel.
const BLOCK_ROWS: usize = 128;
/// How much a part may grow within a block before the other threads are told.
const UNTOLD_BYTES: usize = 1 << 20;

/// A piece's part of the column.
pub(super) trait Part {
    /// Adds what a lean run gives for these fields, if it gives anything.
    fn add_lean_row(&mut self, fields: &[Field]) -> Option<()>;

    /// Runs the code, and adds what it gives. If it fails, nothing is added.
    fn add_row(&mut self, job: &Job, runtime: &mut Runtime) -> Result<()>;

    fn add_null(&mut self);

    fn bytes(&self) -> usize;
}

/// Fills `part`, or stops short once `progress` has a failure. `paths` are those of the code's slots.
pub(super) fn run(part: &mut impl Part, job: Job, paths: &[Vec<PathStep>], piece: &Piece, progress: &Progress) {
    let width = paths.len();
    let cells = Cells::new(&piece.batch);
    let columns: Vec<_> = paths.iter().map(|path| piece.batch.column_of(path)).collect();
    let mut block = vec![Field::MISSING; width * BLOCK_ROWS.min(piece.rows.len())];
    let mut positions = Vec::new();
    let mut told_bytes = 0;
    for start in piece.rows.clone().step_by(BLOCK_ROWS) {
        let first_row = piece.first_row + (start - piece.rows.start) as u64;
        if !progress.needs(first_row) {
            return;
        } else if job.terms().cancel().as_ref().is_some_and(Cancel::is_due) {
            return progress.fail(cancelled());
        }
        positions.clear();
        positions.extend(start..piece.rows.end.min(start + BLOCK_ROWS));
        for (slot, column) in columns.iter().enumerate() {
            if let Some(column) = *column {
                fields::fill(column, &paths[slot][1..], &positions, &mut block[slot..], width);
            }
        }
        let job = job.row(first_row, &block, Some(&cells));
        job.with_runtime(|runtime| {
            for (at, &position) in positions.iter().enumerate() {
                let fields = &block[at * width..][..width];
                let row = first_row + at as u64;
                if part.add_lean_row(fields).is_none() {
                    // Only a full run can take long.
                    if !progress.needs(row) {
                        break;
                    }
                    cells.move_to(position);
                    runtime.move_to_row(row, width);
                    if let Err(error) = part.add_row(&job, runtime) {
                        fail(part, error, row, progress);
                    }
                }
                if part.bytes() > told_bytes + UNTOLD_BYTES {
                    progress.grow(part.bytes() - std::mem::replace(&mut told_bytes, part.bytes()));
                }
            }
        });
    }
    progress.grow(part.bytes() - told_bytes);
}

#[cold]
fn fail(part: &mut impl Part, error: Error, row: u64, progress: &Progress) {
    if error.kind() == ErrorKind::Cancelled {
        progress.fail(error);
    } else if progress.options.null_on_error {
        part.add_null();
    } else {
        progress.fail_at(row, error.in_row(row));
    }
}
