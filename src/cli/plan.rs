//! `plan`: checks a JSON plan, or runs one that needs no tools.

use std::path::PathBuf;

use clap::Args;
use hognose::plan::{SCHEMA, Tools};
use hognose::{Severity, Value};

use crate::arguments::{Settings, Table};
use crate::{Failure, input, report};

#[derive(Args)]
pub struct Plan {
    /// The plan [default: standard input]
    file: Option<PathBuf>,
    /// Only check it
    #[arg(long)]
    check: bool,
    /// With --check, the name of a tool that the host registers (repeatable)
    #[arg(long, value_name = "NAME", requires = "check")]
    tool: Vec<String>,
    /// With --check, the name of a method that the host allows (repeatable)
    #[arg(long, value_name = "NAME", requires = "check")]
    method: Vec<String>,
    /// With --check, a kind of reference that the host defines (repeatable)
    #[arg(long = "ref", value_name = "KIND", requires = "check")]
    reference: Vec<String>,
    /// Steps that may be executed, nested ones included
    #[arg(long, value_name = "N", default_value_t = 2000)]
    max_steps: u64,
    /// Print the JSON Schema of a plan, and read none
    #[arg(long)]
    schema: bool,
    #[command(flatten)]
    table: Table,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(arguments: &Plan) -> Result<(), Failure> {
    if arguments.schema {
        return Ok(report::print(SCHEMA, "")?);
    }
    let (engine, path) = (arguments.settings.engine()?, arguments.file.as_deref());
    let variables = arguments.table.load(&engine.limits(), input::is_stdin(path))?;
    let tools = Tools::new().max_steps(arguments.max_steps);
    let tools = arguments.tool.iter().fold(tools, |tools, name| tools.tool(name, |_| Ok(Value::null())));
    let tools = arguments.method.iter().fold(tools, |tools, name| tools.method("", name, |_, _| Ok(Value::null())));
    let tools = arguments.reference.iter().fold(tools, |tools, kind| tools.reference(kind, |_| Ok(Value::null())));
    let plan = engine.plan(&tools, &input::read(path, &engine.limits())?.json()?);
    let error = match plan.map(|plan| (!arguments.check).then(|| plan.run(&variables))) {
        Ok(Some(outcome)) => report::print(&outcome.variables.to_string(), "\n").map(|()| outcome.error)?,
        checked => checked.err(),
    };
    error.map_or(Ok(()), |error| {
        report::problem(Severity::Error, &error, "", "");
        Err(Failure::Reported)
    })
}
