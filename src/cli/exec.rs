//! `exec`: real Python or shell, confined.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use hognose::confine::Sandbox;
use hognose::{ErrorKind, Limits, Severity};

use crate::{Failure, input, interrupt, report};

#[derive(Args)]
pub struct Exec {
    /// The code or the command [default: standard input]
    code: Option<String>,
    /// Read it from a file
    #[arg(short, long, conflicts_with = "code")]
    file: Option<PathBuf>,
    /// Run it with bash, or /bin/sh where that is missing, and not with Python
    #[arg(long)]
    shell: bool,
    /// Print {returncode, stdout, stderr, timed_out, truncated}
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    confinement: Confinement,
}

#[derive(Args)]
#[command(next_help_heading = "Confinement")]
pub struct Confinement {
    /// The interpreter. A virtual environment's brings its packages [default: python3]
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    /// A folder to show, read-only, as data/
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The working directory, which the code can change at will [default: a temporary one]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Time for one run [default: SANDBOX_MAX_EXECUTION_TIME, or 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Memory for all of a run's processes [default: SANDBOX_MAX_MEMORY_MB, or 512]
    #[arg(long, value_name = "N")]
    memory_mb: Option<u64>,
    /// Processes and threads at once [default: 64]
    #[arg(long, value_name = "N")]
    processes: Option<u32>,
    /// The size of each file [default: 64]
    #[arg(long, value_name = "N")]
    file_mb: Option<u64>,
    /// How much the workspace may grow [default: 8 times --file-mb, and at least 512]
    #[arg(long, value_name = "N")]
    workspace_mb: Option<u64>,
    /// How much is kept of stdout, and of stderr [default: 1048576]
    #[arg(long, value_name = "N")]
    output_bytes: Option<usize>,
    /// Append a line of JSON for each run to this file [default: SANDBOX_AUDIT_LOG]
    #[arg(long, value_name = "FILE")]
    audit_log: Option<PathBuf>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above 0")
}

impl Confinement {
    pub fn sandbox(&self) -> hognose::Result<Sandbox> {
        let mut builder = Sandbox::builder();
        if let Some(path) = &self.python {
            builder = builder.python(path);
        }
        if let Some(path) = &self.data {
            builder = builder.data(path);
        }
        if let Some(path) = &self.workspace {
            builder = builder.workspace(path);
        }
        if let Some(path) = &self.audit_log {
            builder = builder.audit_log(path);
        }
        if let Some(limit) = self.timeout {
            builder = builder.timeout(limit);
        }
        if let Some(limit) = self.memory_mb {
            builder = builder.memory_mb(limit);
        }
        if let Some(limit) = self.processes {
            builder = builder.processes(limit);
        }
        if let Some(limit) = self.file_mb {
            builder = builder.file_mb(limit);
        }
        if let Some(limit) = self.workspace_mb {
            builder = builder.workspace_mb(limit);
        }
        if let Some(limit) = self.output_bytes {
            builder = builder.output_bytes(limit);
        }
        builder.build()
    }
}

/// Gives the exit status.
pub fn run(arguments: &Exec) -> Result<u8, Failure> {
    let code = match arguments.code.as_deref().filter(|&code| code != "-") {
        Some(code) => code.into(),
        None => input::read(arguments.file.as_deref(), &Limits::new())?.text,
    };
    let execute = if arguments.shell { Sandbox::execute_shell_command } else { Sandbox::execute_python_code };
    let (cancel, _) = interrupt::on(interrupt::ENDING);
    let execution =
        match arguments.confinement.sandbox().and_then(|sandbox| execute(&sandbox.cancel_on(&cancel), &code, None)) {
            Ok(execution) => execution,
            Err(error) if error.kind() == ErrorKind::Cancelled => return Ok(130),
            Err(error) => {
                report::problem(Severity::Error, &error, "", "");
                return Ok(125);
            }
        };
    if arguments.json {
        report::print(&execution.to_value().to_string(), "\n")?;
    } else {
        io::stdout().write_all(&execution.stdout).and_then(|()| io::stdout().flush())?;
        io::stderr().write_all(&execution.stderr)?;
    }
    Ok(if execution.timed_out { 124 } else { execution.returncode as u8 })
}
