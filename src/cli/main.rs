//! The `hognose` command. It uses only the library's public API.

#![forbid(unsafe_code)]

mod arguments;
mod batch;
mod bench;
mod check;
mod input;
mod lines;
mod once;
mod render;
mod report;

use std::io;
use std::process::ExitCode;

use clap::Parser;

use crate::arguments::{Cli, Command};

/// Why the command stops short.
enum Failure {
    /// The code or the render failed, and that has been reported.
    Reported,
    /// Bad usage, or input that cannot be read.
    Unusable(String),
    Output(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Eval(arguments) => once::eval(&arguments),
        Command::Render(arguments) => render::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Batch(arguments) => batch::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Dis(code) => once::disassemble(&code),
    };
    let message = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
        Err(Failure::Reported) => return ExitCode::from(1),
        Err(Failure::Unusable(message)) => message,
        Err(Failure::Output(error)) => format!("cannot write the output: {error}"),
    };
    report::plain_error(&message);
    ExitCode::from(2)
}
