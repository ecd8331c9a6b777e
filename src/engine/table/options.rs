//! What a host can set for a whole table.

use std::num::NonZero;

use crate::runtime::options::Options;

/// Settings for [`Template::map_table`](crate::Template::map_table) and [`Program::map_table`](crate::Program::map_table).
#[derive(Clone, Debug)]
#[must_use]
pub struct TableOptions {
    pub(super) threads: Option<NonZero<usize>>,
    pub(super) null_on_error: bool,
    pub(super) column_bytes: u64,
    pub(super) of_rows: Options,
}

impl TableOptions {
    /// A thread for each core, a stop at the first row that fails, and a column of up to 4 GiB.
    pub fn new() -> Self {
        Self { threads: None, null_on_error: false, column_bytes: 4 << 30, of_rows: Options::new() }
    }

    /// Sets how many threads work, the caller's among them. The answer does not depend on it.
    pub fn threads(self, count: NonZero<usize>) -> Self {
        Self { threads: Some(count), ..self }
    }

    /// Has a row that fails give null, and the others go on.
    pub fn null_on_error(self, on: bool) -> Self {
        Self { null_on_error: on, ..self }
    }

    /// Sets how large the column may grow. The limits of a row alone would let a short template fill any memory.
    pub fn column_bytes(self, bytes: u64) -> Self {
        Self { column_bytes: bytes, ..self }
    }

    /// Sets the options of each row's run. Under a seed, each row rolls its own dice. A lookup is not asked.
    pub fn of_rows(self, options: Options) -> Self {
        Self { of_rows: options, ..self }
    }
}

impl Default for TableOptions {
    fn default() -> Self {
        Self::new()
    }
}
