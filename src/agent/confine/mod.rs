//! Real Python and shell, in a process that the kernel confines. It needs Linux, bubblewrap and util-linux.
//!
//! The process has no network, and none of the host's open files or environment but its time zone. It sees the system's and the interpreter's files,
//! read-only; the workspace, which is its working directory; and the data folder, read-only, as `data/`. Where that
//! cannot be had, nothing is run.
//!
//! ```no_run
//! let sandbox = hognose::confine::Sandbox::builder().data("tables").build()?;
//! let execution = sandbox.execute_python_code("print(6 * 7)", None)?;
//! assert_eq!(execution.to_string(), "<returncode>0</returncode><stdout>42\n</stdout><stderr></stderr>");
//! # Ok::<(), hognose::Error>(())
//! ```

mod description;
mod execution;
mod folders;
mod interpreter;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod platform;
mod record;
mod session;
mod settings;
mod shell;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use once_cell::race::OnceBox;

pub use execution::Execution;
pub use session::{Global, PythonSession};
pub use settings::SandboxBuilder;

use self::folders::Folders;
use self::interpreter::Interpreter;
use self::platform::Process;
use self::record::Recorder;
use self::settings::Bounds;
use crate::base::error::{Error, Result, error, fail};
use crate::base::limits::Cancel;

/// A workspace, a data folder and limits, for any number of runs. It is `Send + Sync` and cheap to clone.
#[derive(Clone, Debug)]
pub struct Sandbox {
    shared: Arc<Shared>,
    cancel: Option<Cancel>,
}

#[derive(Debug)]
struct Shared {
    folders: Folders,
    bounds: Bounds,
    recorder: Recorder,
    /// The one that was named, if any. Otherwise it is looked for when it is first needed.
    interpreter: OnceBox<Result<Interpreter>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Python,
    Shell,
    Session,
}

/// A refusal that names what could not be done, and why.
fn cannot(what: impl std::fmt::Display, cause: impl std::fmt::Display) -> Error {
    error!(Sandbox, "cannot {what}: {cause}")
}

impl Sandbox {
    /// Starts to configure a sandbox.
    pub fn builder() -> SandboxBuilder {
        SandboxBuilder::default()
    }

    /// Where the workspace is on the host. What is in it was made by confined code, and may be links to anywhere.
    pub fn workspace(&self) -> &Path {
        &self.shared.folders.workspace
    }

    /// The most time that a run has.
    pub fn timeout(&self) -> Duration {
        self.shared.bounds.timeout
    }

    /// What a model needs to know of this sandbox, for a tool's description: its packages, its data and its limits.
    pub fn description(&self) -> String {
        description::of(&self.shared.folders, self.interpreter().as_ref().ok(), &self.shared.bounds)
    }

    /// The same sandbox, whose runs `cancel` ends with a `CancelledError`.
    #[must_use]
    pub fn cancel_on(&self, cancel: &Cancel) -> Self {
        Self { shared: Arc::clone(&self.shared), cancel: Some(cancel.clone()) }
    }

    /// Runs Python, unbuffered and in UTF-8. A `timeout` can only lower the sandbox's.
    ///
    /// # Errors
    /// A `SandboxError` that says why, if it cannot be confined. Code that fails or times out is no error.
    pub fn execute_python_code(&self, code: &str, timeout: Option<Duration>) -> Result<Execution> {
        self.execute(Kind::Python, code, timeout)
    }

    /// Runs a command with bash, or with `/bin/sh` on a host that lacks it.
    ///
    /// # Errors
    /// As [`execute_python_code`](Self::execute_python_code).
    pub fn execute_shell_command(&self, command: &str, timeout: Option<Duration>) -> Result<Execution> {
        self.execute(Kind::Shell, command, timeout)
    }

    /// A Python whose globals last from one call to the next. Its process starts at the first call.
    pub fn session(&self) -> PythonSession {
        PythonSession::new(self.clone())
    }

    fn execute(&self, kind: Kind, code: &str, timeout: Option<Duration>) -> Result<Execution> {
        self.shared.recorder.record(kind, code, || {
            let wait = self.wait(timeout);
            wait.check_cancel()?;
            let mut process = self.start(kind, code)?;
            process.follow(&wait).map(|ending| process.execution(&ending, &wait))
        })
    }

    fn start(&self, kind: Kind, script: &str) -> Result<Process> {
        let Shared { folders, bounds, recorder, .. } = &*self.shared;
        let interpreter = match self.interpreter() {
            Err(error) if kind != Kind::Shell => return Err(error.clone()),
            found => found.as_ref().ok(),
        };
        Process::start(kind, script, folders, interpreter, bounds, recorder)
    }

    fn interpreter(&self) -> &Result<Interpreter> {
        self.shared.interpreter.get_or_init(|| Interpreter::find(Path::new("python3"), &self.shared.folders).into())
    }

    fn wait(&self, timeout: Option<Duration>) -> Wait {
        let timeout = timeout.map_or(self.timeout(), |asked| asked.min(self.timeout()));
        Wait { started: Instant::now(), timeout, cancel: self.cancel.clone() }
    }
}

/// How long to wait for a process.
struct Wait {
    started: Instant,
    timeout: Duration,
    cancel: Option<Cancel>,
}

impl Wait {
    fn check_cancel(&self) -> Result<()> {
        if self.cancel.as_ref().is_some_and(Cancel::is_due) {
            fail!(Cancelled, "the host cancelled the run");
        }
        Ok(())
    }
}

/// Why the waiting ended.
enum Ending {
    /// A session sent a line, and lives on.
    Reply(Vec<u8>),
    Exited(i32),
    Breached(Breach),
    TimedOut {
        was_short_of_memory: bool,
    },
}

/// A limit on a run as a whole that it has passed.
#[derive(Clone, Copy, Debug)]
enum Breach {
    Memory,
    TemporaryFiles,
    Workspace,
}
