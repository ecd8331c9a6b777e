//! The `hognose` command. It uses only the library's public API.

#![forbid(unsafe_code)]

mod arguments;
mod batch;
mod bench;
mod chat_flags;
mod check;
#[cfg(feature = "confine")]
mod exec;
mod explain;
#[cfg(feature = "extract")]
mod extract;
mod input;
#[cfg(any(feature = "confine", feature = "repl"))]
mod interrupt;
mod lines;
#[cfg(feature = "mcp")]
mod mcp;
mod once;
mod pipeline;
#[cfg(feature = "plan")]
mod plan;
mod render;
#[cfg(feature = "repl")]
mod repl;
mod report;
mod rows;
#[cfg(feature = "serve")]
mod serve;
mod subcommands;

use std::io;
use std::process::ExitCode;

use clap::Parser;

use crate::subcommands::{Cli, Command};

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

impl From<hognose::Error> for Failure {
    fn from(error: hognose::Error) -> Self {
        Self::Unusable(error.message().into())
    }
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Eval(arguments) => once::eval(&arguments),
        Command::Render(arguments) => render::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Batch(arguments) => batch::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Dis(arguments) => once::disassemble(&arguments),
        #[cfg(feature = "repl")]
        Command::Repl(arguments) => repl::run(&arguments),
        #[cfg(feature = "extract")]
        Command::Extract(arguments) => extract::run(&arguments),
        #[cfg(feature = "plan")]
        Command::Plan(arguments) => plan::run(&arguments),
        #[cfg(feature = "serve")]
        Command::Serve(arguments) => serve::run(&arguments),
        #[cfg(feature = "confine")]
        Command::Exec(arguments) => match exec::run(&arguments) {
            Ok(status) => return ExitCode::from(status),
            Err(failure) => Err(failure),
        },
        #[cfg(feature = "mcp")]
        Command::Mcp(arguments) => mcp::run(&arguments),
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
