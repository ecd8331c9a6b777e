//! The engine, and what it does with a source that is used once.

use std::sync::Arc;
use std::time::Duration;

use hognose::{Door, Engine, EngineBuilder, File, Limits, Options, Policy, Result, Value, Variables};
use wasm_bindgen::prelude::*;

use crate::host::{self, CallersTable};
use crate::reading::{self, count_of, entries_of, items_of, seed_of, text_of, truth_of};
use crate::{DONE, giving, objects, refusal, status};

/// The module has 4 GiB in all, and a buffer that grows needs three times its size for a moment.
const MOST_BYTES: usize = 512 << 20;

fn bytes_of(value: &Value) -> Result<usize> {
    match count_of::<u64>(value)? {
        bytes if bytes > MOST_BYTES as u64 => Err(refusal("it can be at most 512 MiB in JavaScript")),
        bytes => Ok(bytes as usize),
    }
}

fn set_limit(limits: Limits, name: &str, value: &Value) -> Result<Limits> {
    Ok(match name {
        "instructions" => limits.instructions(count_of(value)?),
        "memoryBytes" => limits.memory_bytes(bytes_of(value)?),
        "timeoutMs" => limits.timeout(Duration::from_millis(count_of(value)?)),
        "sourceBytes" => limits.source_bytes(bytes_of(value)?),
        "requestBytes" => limits.request_bytes(bytes_of(value)?),
        _ => return Err(refusal("there is no such option")),
    })
}

/// The wrapper gives `functions` as pairs of a name and a price, `macros` as names, and `tokenCounter` as `true`.
fn set(mut builder: EngineBuilder, limits: &mut Limits, name: &str, value: &Value) -> Result<EngineBuilder> {
    match name {
        "dialect" => builder = builder.dialect(text_of(value)?.parse()?),
        "now" => builder = builder.clock(text_of(value)?.parse()?),
        "seed" => builder = builder.seed(seed_of(value)?),
        "globals" => builder = builder.globals(&value.clone().try_into()?),
        "extended" => builder = builder.extended(truth_of(value)?),
        "names" => builder = builder.names(truth_of(value)?),
        "tokenCounter" => builder = builder.token_counter(host::call_counter),
        "errorToken" => builder = builder.policy(Policy::token(text_of(value)?)),
        "undefinedGet" if ["error", "empty", "raise"].contains(&text_of(value)?) => {}
        "undefinedGet" => return Err(refusal(r#"it must be "error", "empty" or "raise""#)),
        "verbatimRoles" => {
            for role in items_of(value)? {
                builder = builder.verbatim_role(text_of(&role)?);
            }
        }
        "functions" => {
            for (number, function) in items_of(value)?.enumerate() {
                for (name, price) in entries_of(&function)? {
                    let call = move |arguments: &hognose::Arguments<'_>| host::call_function(number, arguments);
                    builder = builder.host_function(name, count_of(&price)?, call);
                }
            }
        }
        "macros" => {
            for (number, name) in items_of(value)?.enumerate() {
                builder = builder.host_macro(text_of(&name)?, move |call| host::call_macro(number, call));
            }
        }
        _ => *limits = set_limit(*limits, name, value)?,
    }
    Ok(builder)
}

#[wasm_bindgen(js_name = newEngine)]
pub fn new_engine(options: &[u8]) -> u32 {
    status(|| {
        let options = reading::value(options)?;
        let mut limits = Limits::new().set_at(Door::JavaScript);
        let builder =
            reading::apply(&options, Engine::builder(), |builder, name, value| set(builder, &mut limits, name, value))?;
        let has_token = options.get("errorToken").is_some_and(|token| !token.is_null());
        let builder = match options.get("undefinedGet").as_ref().and_then(Value::as_str) {
            Some("empty") => builder.policy(Policy::empty()),
            Some("raise") => builder.policy(Policy::raise()),
            Some("error") if !has_token => builder.policy(Policy::default()),
            _ => builder,
        };
        Ok(objects::keep(builder.limits(limits).build()))
    })
}

/// Options under which a run looks its variables up in the caller's object.
pub fn looking_up() -> Options {
    Options::new().lookup(Arc::new(CallersTable))
}

#[wasm_bindgen(js_name = evalOnce)]
pub fn eval_once(engine: u32, code: &str) -> u32 {
    status(|| {
        giving::text(&objects::get::<Engine>(engine)?.eval_with(code, &Variables::new(), &looking_up())?);
        Ok(DONE)
    })
}

#[wasm_bindgen(js_name = valueOnce)]
pub fn value_once(engine: u32, code: &str) -> u32 {
    status(|| {
        giving::value(&objects::get::<Engine>(engine)?.value_with(code, &Variables::new(), &looking_up())?);
        Ok(DONE)
    })
}

#[wasm_bindgen(js_name = renderOnce)]
pub fn render_once(engine: u32, text: &str, is_strict: bool) -> u32 {
    status(|| {
        let options = looking_up().strict(is_strict);
        giving::text(&objects::get::<Engine>(engine)?.render_with(text, &Variables::new(), &options)?);
        Ok(DONE)
    })
}

#[wasm_bindgen]
pub fn handle(engine: u32, request: &str) -> u32 {
    status(|| {
        giving::text(&objects::get::<Engine>(engine)?.handle(request));
        Ok(DONE)
    })
}

#[wasm_bindgen]
pub fn check(engine: u32, source: &[u8], is_code: bool, variables: &[u8]) -> u32 {
    status(|| {
        let checker = objects::get::<Engine>(engine)?.checker().given(&reading::variables(variables)?);
        let report =
            if is_code { checker.code(&String::from_utf8_lossy(source)) } else { checker.file(&File::read(source)?) }?;
        giving::list(report.findings(), |finding| giving::value(&finding.to_value(None)));
        Ok(DONE)
    })
}
