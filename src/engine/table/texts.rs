//! A template's column.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::builder::LargeStringBuilder;
use arrow_array::{ArrayRef, new_empty_array};
use arrow_schema::DataType;

use super::TableOptions;
use super::pieces::{self, Batches};
use super::rows::{self, Part};
use crate::base::error::Result;
use crate::data::Field;
use crate::engine::api::Template;
use crate::engine::exec::Job;
use crate::runtime::Runtime;
use crate::template::{Compiled, render_standard};
use crate::vm::Reader;
use crate::vm::lean::{Lean, Source};

/// The most room that a part starts with.
const FIRST_BYTES: usize = 16 << 20;

struct Texts<'t> {
    compiled: &'t Compiled,
    lean: Option<&'t Lean>,
    slots: &'t [u32],
    /// Where each row is rendered. Arrow's builder takes it from there without checking its bytes again.
    text: String,
    builder: LargeStringBuilder,
}

impl Part for Texts<'_> {
    #[inline(always)]
    fn add_lean_row(&mut self, fields: &[Field]) -> Option<()> {
        self.text.clear();
        self.lean?.render(Source::Fields(fields), &mut self.text)?;
        self.builder.append_value(&self.text);
        Some(())
    }

    #[inline(never)]
    fn add_row(&mut self, job: &Job, runtime: &mut Runtime) -> Result<()> {
        self.text.clear();
        match self.compiled.standard_code() {
            Some(code) => {
                render_standard(runtime, &mut self.text, Reader { code, slots: self.slots })?;
                runtime.store.check(&runtime.heap)?;
            }
            None => job
                .run_on(runtime)
                .output(|run| run.context.render_compiled(&mut self.text, self.compiled, self.slots))?,
        }
        self.builder.append_value(&self.text);
        Ok(())
    }

    fn add_null(&mut self) {
        self.builder.append_null();
    }

    #[inline(always)]
    fn bytes(&self) -> usize {
        self.builder.values_slice().len() + size_of_val(self.builder.offsets_slice())
    }
}

pub(super) fn column(template: &Template, batches: &mut Batches, options: &TableOptions) -> Result<Vec<ArrayRef>> {
    let compiled = &template.0.compiled;
    let callers_job = template.0.job_for_table(&options.of_rows);
    template.check_dialect(&callers_job)?;
    let cancel = callers_job.terms().cancel();
    let paths = template.paths();
    let slots = &template.0.binding().slots;
    let lean = template.0.lean_for_table(&options.of_rows);
    // Each part guesses its size from the last one's.
    let bytes_per_row = AtomicUsize::new(template.source().len());
    let mut chunks = pieces::map(batches, options, cancel.as_ref(), &|piece, of_rows, progress| {
        let count = piece.rows.len();
        let room = count.saturating_mul(bytes_per_row.load(Ordering::Relaxed)).min(FIRST_BYTES);
        let builder = LargeStringBuilder::with_capacity(count, room + room / 16);
        let mut texts = Texts { compiled, lean, slots, text: String::new(), builder };
        let job = template.0.job_for_table(of_rows).lending(compiled.constants());
        rows::run(&mut texts, job, &paths, piece, progress);
        bytes_per_row.store(texts.builder.values_slice().len().div_ceil(count), Ordering::Relaxed);
        Arc::new(texts.builder.finish()) as ArrayRef
    })?;
    if chunks.is_empty() {
        chunks.push(new_empty_array(&DataType::LargeUtf8));
    }
    Ok(chunks)
}
