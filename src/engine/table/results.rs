//! A program's column.
//!
//! Its type is known only when every row has run. Until then a piece keeps its values as a document does, unless they are of
//! one plain type: then its own thread turns them into an array at once.

use arrow_array::{ArrayRef, new_empty_array};
use arrow_schema::DataType;

use super::TableOptions;
use super::column::Type;
use super::pieces::{self, Batches};
use super::rows::{self, Part};
use crate::base::error::Result;
use crate::data::{Builder, Content, Field, Val, Value};
use crate::engine::api::Program;
use crate::engine::exec::Job;
use crate::runtime::Runtime;
use crate::vm::lean::{Lean, Source};
use crate::vm::{self, Reader};

/// A chunk is ended before it grows past this, since a document cannot hold much more.
const CHUNK_BYTES: usize = 256 << 20;

#[derive(Default)]
struct Chunk {
    first_row: u64,
    values: Vec<Val>,
    builder: Builder,
    /// What its document takes.
    bytes: usize,
    /// If it has this, `values` end with the first that is not `None`.
    array: Option<ArrayRef>,
}

impl Chunk {
    /// Makes its array, if the other chunks cannot change that.
    fn settle(mut self) -> Self {
        let document = &self.builder.document;
        let Some(first) = self.values.iter().position(|&value| value != Val::None) else { return self };
        let mut column_type = Type::Unknown;
        if column_type.admit(document, self.values[first]).is_ok()
            && column_type.is_plain()
            && self.values.iter().all(|&value| column_type.admit(document, value).is_ok())
        {
            self.array = Some(column_type.array(document, &self.values));
            self.values = self.values[..=first].to_vec();
            self.builder = Builder::default();
        }
        self
    }
}

struct Results<'r> {
    reader: Reader<'r>,
    lean: Option<&'r Lean>,
    /// Room for the texts of a lean run.
    made: String,
    kept: Kept,
}

/// The values of one piece.
struct Kept {
    ended: Vec<Chunk>,
    open: Chunk,
    bytes: usize,
}

impl Kept {
    fn make_room(&mut self, bytes: usize) {
        if self.open.bytes + bytes > CHUNK_BYTES && !self.open.values.is_empty() {
            let first_row = self.open.first_row + self.open.values.len() as u64;
            self.ended.push(std::mem::replace(&mut self.open, Chunk { first_row, ..Chunk::default() }).settle());
        }
        self.open.bytes += bytes;
        self.bytes += bytes;
    }

    fn add_text(&mut self, text: &str) {
        self.make_room(text.len());
        let text = self.open.builder.text(text);
        self.add(text);
    }

    fn add_copy(&mut self, value: &Value) -> Result<()> {
        Type::Unknown.admit(&value.document, value.root)?;
        self.make_room(value.document.bytes());
        let copy = self.open.builder.copy(&value.document, value.root);
        self.add(copy);
        Ok(())
    }

    #[inline(always)]
    fn add(&mut self, value: Val) {
        self.open.values.push(value);
        self.bytes += size_of::<i64>();
    }
}

impl Part for Results<'_> {
    #[inline(always)]
    fn add_lean_row(&mut self, fields: &[Field]) -> Option<()> {
        match self.lean?.result(Source::Fields(fields), &mut self.made)? {
            Content::Scalar(value) => self.kept.add(value),
            Content::Text(text) => self.kept.add_text(text),
            _ => return None,
        }
        Some(())
    }

    #[inline(never)]
    fn add_row(&mut self, _: &Job, runtime: &mut Runtime) -> Result<()> {
        let code = self.reader.code;
        let result = vm::execute_bound(runtime, self.reader).map_err(|error| error.located(&code.source))?;
        runtime.store.check(&runtime.heap)?;
        match result {
            Val::None | Val::True | Val::False | Val::Int(_) | Val::Float(_) => self.kept.add(result),
            Val::Str(text) => {
                runtime.meter.allocate(text.len())?;
                self.kept.add_text(runtime.heap.text(text));
            }
            _ => self.kept.add_copy(&runtime.result_value(result)?)?,
        }
        Ok(())
    }

    fn add_null(&mut self) {
        self.kept.add(Val::None);
    }

    #[inline(always)]
    fn bytes(&self) -> usize {
        self.kept.bytes
    }
}

pub(super) fn column(program: &Program, batches: &mut Batches, options: &TableOptions) -> Result<Vec<ArrayRef>> {
    let code = &program.0.compiled;
    let cancel = program.0.job_for_table(&options.of_rows).terms().cancel();
    let paths = program.paths();
    let reader = Reader { code, slots: &program.0.binding().slots };
    let lean = program.0.lean_for_table(&options.of_rows);
    let parts = pieces::map(batches, options, cancel.as_ref(), &|piece, of_rows, progress| {
        let open =
            Chunk { first_row: piece.first_row, values: Vec::with_capacity(piece.rows.len()), ..Chunk::default() };
        let mut results =
            Results { reader, lean, made: String::new(), kept: Kept { ended: Vec::new(), open, bytes: 0 } };
        rows::run(&mut results, program.0.job_for_table(of_rows).lending(&code.text), &paths, piece, progress);
        let Kept { mut ended, open, .. } = results.kept;
        ended.push(open.settle());
        ended
    })?;
    let chunks: Vec<Chunk> = parts.into_iter().flatten().collect();
    if chunks.is_empty() {
        return Ok(vec![new_empty_array(&DataType::Null)]);
    }
    let mut column_type = Type::Unknown;
    for chunk in &chunks {
        for (row, &value) in (chunk.first_row..).zip(&chunk.values) {
            column_type.admit(&chunk.builder.document, value).map_err(|error| error.in_row(row))?;
        }
    }
    let array = |chunk: Chunk| chunk.array.unwrap_or_else(|| column_type.array(&chunk.builder.document, &chunk.values));
    Ok(chunks.into_iter().map(array).collect())
}
