//! `batch`: a JSON request on each line in, and its response on a line out.

use std::path::PathBuf;
use std::sync::Arc;

use hognose::{Engine, Variables};

use crate::Failure;
use crate::arguments::Batch;
use crate::lines::{self, Lines};
use crate::pipeline::{self, OUTPUT_BYTES, Service};

struct Requests {
    engine: Engine,
    variables: Variables,
    shows_variables: bool,
    files: Vec<PathBuf>,
}

pub fn run(arguments: &Batch) -> Result<(), Failure> {
    let engine = arguments.settings.engine()?;
    let files = if arguments.files.is_empty() { vec!["-".into()] } else { arguments.files.clone() };
    let variables = arguments.table.load(&engine.limits(), files.iter().any(|path| path == "-"))?;
    let requests = Requests { engine, variables, shows_variables: !arguments.no_variables, files: files.clone() };
    pipeline::run(Arc::new(requests), &files, arguments.jobs.into())
}

impl Service for Requests {
    type Chunk = Vec<u8>;

    fn read(&self, mut take: impl FnMut(Vec<u8>) -> Result<(), Failure>) -> Result<(), Failure> {
        for path in &self.files {
            let mut lines = Lines::open(Some(path), &self.engine)?;
            while let Some(chunk) = lines.next_chunk()? {
                take(chunk)?;
            }
        }
        Ok(())
    }

    fn answer(&self, chunk: &Vec<u8>, pass_on: &mut impl FnMut(Vec<u8>) -> Result<(), Failure>) -> Result<(), Failure> {
        let mut json = String::with_capacity((4 * chunk.len()).min(OUTPUT_BYTES));
        for request in lines::split(chunk).filter_map(|line| lines::request(&self.engine, line)) {
            let response = self.engine.respond(&request.or_variables(&self.variables));
            match self.shows_variables {
                true => response.write_json(&mut json),
                false => response.without_variables().write_json(&mut json),
            }
            json.push('\n');
            if json.len() >= OUTPUT_BYTES {
                pass_on(std::mem::take(&mut json).into_bytes())?;
            }
        }
        pass_on(json.into_bytes())
    }
}
