//! JSON plans: steps that a model writes, checked whole, compiled to bytecode, and run over the host's tools.
//!
//! ```
//! use hognose::plan::Tools;
//! use hognose::{Engine, Value, Variables};
//!
//! let tools = Tools::new().tool("double", |arguments| Ok((2 * arguments.get(0, "n")?.as_i64().unwrap_or(0)).into()));
//! let plan = Engine::new().plan(&tools, &Value::from_json(r#"{"steps": [
//!     {"op": "foreach", "var": "n", "in": [1, 21], "do": [
//!         {"op": "call", "tool": "double", "args": {"n": {"var": "n"}}, "save_as": "last"}
//!     ]}
//! ]}"#)?)?;
//! let outcome = plan.run(&Variables::new());
//! assert_eq!((outcome.variables.get("last"), outcome.steps), (Some(42.into()), 3));
//! # Ok::<(), hognose::Error>(())
//! ```

mod compile;
mod shape;
mod tools;

use std::fmt;
use std::sync::Arc;

pub use tools::Tools;

use crate::base::error::{Error, ErrorKind, Field, Result};
use crate::base::meter::Meter;
use crate::compiler::bytecode::Code;
use crate::data::{Val, Value, Variables};
use crate::engine::api::Engine;
use crate::engine::exec::{Job, Shared};
use crate::runtime::options::{Options, Settings};
use crate::runtime::store::{Allowance, Scope};
use crate::vm;

/// The JSON Schema of a plan, for a prompt and for validation.
// It picks each form with `if`, because under `anyOf` the errors of a nested expression take exponential time.
pub const SCHEMA: &str = include_str!("schema.json");

/// A plan that has been checked and compiled. It is immutable, `Send + Sync` and cheap to clone.
#[derive(Clone)]
pub struct Plan(Arc<Compiled>);

struct Compiled {
    shared: Arc<Shared>,
    /// The engine's, with the tools in place of its functions.
    settings: Settings,
    code: Code,
    /// The path of each step, by where its stretch of the code's source starts.
    paths: Vec<(u32, String)>,
    /// Each variable and its slot.
    names: Vec<(String, u32)>,
}

/// How a plan ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The variables that it was given, and those that it set before it ended.
    pub variables: Variables,
    /// How many steps it began, nested ones included.
    pub steps: u64,
    /// Why it stopped short, if it did. The message starts with the step's path, which is also its [`field`](Error::field).
    pub error: Option<Error>,
}

fn at_path(error: Error, path: &str) -> Error {
    let mut placed = Error::new(error.kind(), format_args!("{path}: {}", error.message()));
    placed.set_field(&Arc::new(Field { name: path.into(), text: Arc::default() }));
    // The VM's advice on an undefined name is for Python.
    error
        .help()
        .filter(|_| error.kind() != ErrorKind::Name)
        .into_iter()
        .fold(placed, |placed, help| placed.with_help(help.to_owned()))
}

impl Engine {
    /// Checks a whole plan against `tools`, and compiles it. It will run under this engine's limits.
    ///
    /// # Errors
    /// If any step is malformed or names what is not registered. The message starts with its path, such as
    /// `steps[2].do[0].args.to`.
    pub fn plan(&self, tools: &Tools, plan: &Value) -> Result<Plan> {
        let settings = Settings { vocabulary: Arc::clone(&tools.vocabulary), ..self.0.settings.clone() };
        let compile::Output { code, paths, names } = compile::compile(plan, tools, &mut Meter::new(&settings.limits))?;
        Ok(Plan(Arc::new(Compiled { shared: Arc::clone(&self.0), settings, code, paths, names })))
    }
}

impl Plan {
    /// Runs it, with `variables` set at the start.
    pub fn run(&self, variables: &Variables) -> Outcome {
        self.run_with(variables, &Options::new())
    }

    /// As [`run`](Self::run), with settings for this run alone.
    pub fn run_with(&self, variables: &Variables, options: &Options) -> Outcome {
        let Compiled { shared, settings, code, paths, names } = &*self.0;
        Job::new(shared, variables).settings(settings).options(options).enter(|run| {
            let mut values = vec![Val::Absent; code.stack_size];
            let mut error =
                run.start(|run| vm::execute_on(run.context.runtime, &mut values, code)).err().map(|error| {
                    let begun =
                        error.place().map_or(0, |span| paths.partition_point(|(start, _)| *start <= span.start));
                    at_path(error, paths[..begun].last().map_or("steps", |(_, path)| path))
                });
            // A plan that ran out still reports what it set.
            let runtime = &mut *run.context.runtime;
            runtime.meter = Allowance::new(runtime.terms().host_limits());
            for (name, slot) in names {
                let value = values[*slot as usize];
                if value != Val::Absent
                    && let Err(unkept) =
                        runtime.key(name).and_then(|key| runtime.set_variable(Scope::Local, key, value))
                {
                    error.get_or_insert_with(|| at_path(unkept, name));
                }
            }
            let ending = run.finish_with_writes();
            Outcome {
                variables: ending.writes.applied_to(variables),
                steps: values[compile::STEP_COUNT as usize].as_small().unwrap_or(0) as u64,
                error: error.or(ending.error),
            }
        })
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").finish_non_exhaustive()
    }
}
