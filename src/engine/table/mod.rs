//! A template or a program over every row of a table of Arrow's.
//!
//! The table is cut into pieces, which threads take in turn. A piece is run a block of rows at a time: the fields that the
//! code names are gathered column by column, and then one runtime goes down the block. Whatever else a row reads comes
//! from its cells, through a lookup.

mod cells;
mod column;
mod fields;
mod options;
mod pieces;
mod results;
mod rows;
mod texts;
mod times;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::ArrowError;
pub use options::TableOptions;

use crate::base::error::Result;
use crate::engine::api::{Program, Template};

impl Template {
    /// Renders it for each row of a table, whose columns are the variables. It gives one column of `LargeUtf8`, in order, in
    /// one or more chunks. Each row has the limits to itself.
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// use arrow_array::cast::AsArray;
    /// use arrow_array::{ArrayRef, Int32Array, RecordBatch, StringArray};
    /// use hognose::{Engine, TableOptions};
    ///
    /// let names: ArrayRef = Arc::new(StringArray::from(vec!["Mara", "Ilse"]));
    /// let points: ArrayRef = Arc::new(Int32Array::from(vec![42, 7]));
    /// let batch = RecordBatch::try_from_iter([("name", names), ("hp", points)]);
    /// let line = Engine::new().template("{{name}} has {{hp}} HP.")?;
    /// let chunks = line.map_table([batch], &TableOptions::new())?;
    /// assert_eq!(chunks[0].as_string::<i64>().value(1), "Ilse has 7 HP.");
    /// # Ok::<(), hognose::Error>(())
    /// ```
    ///
    /// # Errors
    /// That of the first row that fails, which [names it](crate::Error::row). It also fails if a batch cannot be read, if the
    /// column grows past [its limit](TableOptions::column_bytes), or if the run is cancelled.
    pub fn map_table(
        &self,
        batches: impl IntoIterator<Item = Result<RecordBatch, ArrowError>>,
        options: &TableOptions,
    ) -> Result<Vec<ArrayRef>> {
        texts::column(self, &mut batches.into_iter(), options)
    }
}

impl Program {
    /// Gives its [value](Self::value) for each row of a table, as [`Template::map_table`] gives texts.
    ///
    /// The column has the type of the values: `Boolean`, `Int64`, `Float64`, `LargeUtf8`, a decimal, `Date32`, a time, a
    /// timestamp or a duration in microseconds, or a `LargeList` or a `Struct` of those. `None` is null. A datetime that has
    /// an offset is kept in UTC.
    ///
    /// # Errors
    /// As `Template::map_table`, or a `TypeError` if the values do not share one type. A row fails if no column could hold its
    /// value, such as an integer of more than 64 bits.
    pub fn map_table(
        &self,
        batches: impl IntoIterator<Item = Result<RecordBatch, ArrowError>>,
        options: &TableOptions,
    ) -> Result<Vec<ArrayRef>> {
        results::column(self, &mut batches.into_iter(), options)
    }
}
