//! Code and templates that are compiled once.

use std::cell::Cell;

use hognose::{Engine, Field, Options, Program, Response, Result, Row, Template, Variables};
use wasm_bindgen::prelude::*;

use crate::engine::looking_up;
use crate::host::CallersTable;
use crate::reading::{self, Reader, seed_of, text_of, truth_of};
use crate::{DONE, giving, objects, refusal, status};

/// Most code names no more paths than this, and then their fields are on the stack.
const FEW: usize = 8;
/// The buffer that templates render into is kept, unless it has grown past this.
const KEPT_BYTES: usize = 1 << 20;

#[wasm_bindgen]
pub fn compile(engine: u32, code: &str) -> u32 {
    status(|| Ok(objects::keep(objects::get::<Engine>(engine)?.compile(code)?)))
}

#[wasm_bindgen]
pub fn template(engine: u32, text: &str, dialect: Option<String>) -> u32 {
    status(|| {
        let engine = objects::get::<Engine>(engine)?;
        let template = match dialect {
            Some(name) => engine.template_in(name.parse()?, text)?,
            None => engine.template(text)?,
        };
        Ok(objects::keep(template))
    })
}

/// The paths that a program or a template takes fields for.
#[wasm_bindgen]
pub fn paths(compiled: u32) -> u32 {
    status(|| {
        match objects::get::<Program>(compiled) {
            Ok(program) => giving::list(program.paths(), giving::path),
            Err(_) => giving::list(objects::get::<Template>(compiled)?.paths(), giving::path),
        }
        Ok(DONE)
    })
}

#[inline]
fn with_row<T>(fields: &[u8], work: impl FnOnce(&Row) -> Result<T>) -> Result<T> {
    let mut reader = Reader(fields);
    let mut few = [Field::UNREAD; FEW];
    let mut count = 0;
    while count < FEW && !reader.is_done() {
        few[count] = reader.field()?;
        count += 1;
    }
    let mut many = if reader.is_done() { Vec::new() } else { few.to_vec() };
    while !reader.is_done() {
        many.push(reader.field()?);
    }
    work(&Row::of_fields(if many.is_empty() { &few[..count] } else { &many }, &CallersTable))
}

#[wasm_bindgen(js_name = evalRow)]
pub fn eval_row(program: u32, fields: &[u8]) -> u32 {
    status(|| {
        let program = objects::get::<Program>(program)?;
        giving::text(&with_row(fields, |row| program.eval_row(row, &Options::new()))?);
        Ok(DONE)
    })
}

#[wasm_bindgen(js_name = valueRow)]
pub fn value_row(program: u32, fields: &[u8]) -> u32 {
    status(|| {
        let program = objects::get::<Program>(program)?;
        giving::value(&with_row(fields, |row| program.value_of_row(row, &Options::new()))?);
        Ok(DONE)
    })
}

#[wasm_bindgen(js_name = renderRow)]
pub fn render_row(template: u32, fields: &[u8], is_strict: bool) -> u32 {
    thread_local!(static BUFFER: Cell<String> = const { Cell::new(String::new()) });
    status(|| {
        let template = objects::get::<Template>(template)?;
        let options = if is_strict { Options::new().strict(true) } else { Options::new() };
        let mut out = BUFFER.take();
        with_row(fields, |row| template.render_row(&mut out, row, &options))?;
        giving::text(&out);
        if out.capacity() <= KEPT_BYTES {
            out.clear();
            BUFFER.set(out);
        }
        Ok(DONE)
    })
}

/// Gives `[response, deleted]`. The response's `final` has only the variables that the run wrote.
#[wasm_bindgen]
pub fn run(compiled: u32, options: &[u8]) -> u32 {
    status(|| {
        let mut shows_usage = false;
        let options = reading::apply(&reading::value(options)?, looking_up(), |options, name, value| {
            Ok(match name {
                "seed" => options.seed(seed_of(value)?),
                "now" => options.clock(text_of(value)?.parse()?),
                "globals" => options.globals(&value.clone().try_into()?),
                "usage" => {
                    shows_usage = truth_of(value)?;
                    options
                }
                _ => return Err(refusal("there is no such option")),
            })
        })?;
        let response: Response = match objects::get::<Program>(compiled) {
            Ok(program) => program.run_with(&Variables::new(), &options),
            Err(_) => objects::get::<Template>(compiled)?.run_with(&Variables::new(), &options),
        };
        let response = if shows_usage { response.with_usage() } else { response };
        giving::value(&response.to_value());
        giving::list(response.deleted(0), |name| giving::text(&name));
        giving::array(2);
        Ok(DONE)
    })
}
