//! `extract`: the data in a model's reply.

use std::path::PathBuf;

use clap::Args;
use hognose::extract::{Extractor, LiteralType, Schema, feedback, literal_eval};
use hognose::{Limits, Severity};

use crate::arguments::parsed;
use crate::{Failure, input, report};

#[derive(Args)]
pub struct Extract {
    /// The reply [default: standard input]
    file: Option<PathBuf>,
    /// A JSON Schema to validate against. Any problems are printed as a message for the model
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Whether a reply that holds several different values is an error. If not, the first fenced one or the longest is taken
    #[arg(long, conflicts_with = "literal", value_name = "BOOL", default_value_t = true, action = clap::ArgAction::Set)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    strict: bool,
    /// Read a Python literal, and not JSON amid prose
    #[arg(long)]
    literal: bool,
    /// The type that the literal must have, such as dict
    #[arg(long = "type", value_name = "NAME", requires = "literal", value_parser = parsed::<LiteralType>)]
    required: Option<LiteralType>,
}

pub fn run(arguments: &Extract) -> Result<(), Failure> {
    let read_schema = |path| {
        let file = input::read(Some(path), &Limits::new())?;
        Schema::new(&file.json()?).map_err(|error| file.unusable(error.message()))
    };
    let schema = arguments.schema.as_deref().map(read_schema).transpose()?;
    let reply = input::read(arguments.file.as_deref(), &Limits::new())?;
    let value = match arguments.literal {
        true => literal_eval(&reply.text, arguments.required).map(|literal| literal.to_value()),
        false => Extractor::new().strict(arguments.strict).json(&reply.text),
    };
    let value = value.map_err(|error| {
        report::problem(Severity::Error, &error, &reply.name, &reply.text);
        Failure::Reported
    })?;
    let problems = schema.map(|schema| schema.validate(&value)).unwrap_or_default();
    if problems.is_empty() {
        return Ok(report::print(&value.to_string(), "\n")?);
    }
    report::plain_error("the value does not fit the schema");
    report::print(&feedback(&problems).lines().map(|line| report::harmless(line) + "\n").collect::<String>(), "")?;
    Err(Failure::Reported)
}
