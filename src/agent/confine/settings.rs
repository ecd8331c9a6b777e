//! A sandbox's settings: from its builder, or else from the environment.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use once_cell::race::OnceBox;

use super::record::{Level, Recorder};
use super::{Folders, Interpreter, Sandbox, Shared};
use crate::base::error::{Quoted, Result, error, fail};

/// The limits in force.
#[derive(Clone, Debug)]
pub(super) struct Bounds {
    pub timeout: Duration,
    pub memory_bytes: u64,
    pub processes: u32,
    pub file_bytes: u64,
    pub workspace_bytes: u64,
    pub output_bytes: usize,
    /// The cgroup under which each run gets one of its own.
    pub cgroup: Option<PathBuf>,
    /// The settings for which the host's own ulimit is lower, and stands here.
    pub lowered_by_host: Vec<&'static str>,
    /// Whether the run finds the workspace past its limit, and so may write to no file.
    pub is_workspace_full: bool,
}

/// Configures a [`Sandbox`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SandboxBuilder {
    python: Option<PathBuf>,
    workspace: Option<PathBuf>,
    data: Option<PathBuf>,
    timeout: Option<Duration>,
    memory_mb: Option<u64>,
    processes: Option<u32>,
    file_mb: Option<u64>,
    workspace_mb: Option<u64>,
    output_bytes: Option<usize>,
    audit_log: Option<PathBuf>,
    log_level: Option<String>,
    enabled: Option<bool>,
}

/// `given`, or else the environment's variable, unless that is blank.
fn setting<T>(given: Option<T>, name: &str, expected: &str, read: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    let text = std::env::var_os(name).unwrap_or_default();
    match text.to_string_lossy().trim() {
        text if given.is_some() || text.is_empty() => Ok(given),
        text => read(text).map(Some).ok_or_else(|| error!(Sandbox, "{name} must be {expected}, not {}", Quoted(text))),
    }
}

fn truth(text: &str) -> Option<bool> {
    match &*text.to_lowercase() {
        "true" | "1" | "yes" | "on" => Some(true),
        "false" | "0" | "no" | "off" => Some(false),
        _ => None,
    }
}

fn cgroup_parent(text: &str) -> Option<Option<PathBuf>> {
    if truth(text) == Some(false) {
        return Some(None);
    }
    let folder = std::path::absolute(text).ok()?;
    folder.join("cgroup.procs").is_file().then_some(Some(folder))
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok().filter(|time| !time.is_zero())
}

impl SandboxBuilder {
    /// Sets the interpreter, by its path or its name on `PATH`. A virtual environment's brings its packages. Default:
    /// `python3`.
    pub fn python(self, python: impl Into<PathBuf>) -> Self {
        Self { python: Some(python.into()), ..self }
    }

    /// Sets the working directory, which confined code can change at will. It is made if it is missing. Default: a
    /// temporary one, which goes with the sandbox.
    pub fn workspace(self, folder: impl Into<PathBuf>) -> Self {
        Self { workspace: Some(folder.into()), ..self }
    }

    /// Sets the folder that is seen, read-only, as `data/`.
    pub fn data(self, folder: impl Into<PathBuf>) -> Self {
        Self { data: Some(folder.into()), ..self }
    }

    /// Sets the most time that a run has. Default: `SANDBOX_MAX_EXECUTION_TIME`, or 30 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Sets the memory of a run's processes together, in MiB. Default: `SANDBOX_MAX_MEMORY_MB`, or 512.
    pub fn memory_mb(self, memory_mb: u64) -> Self {
        Self { memory_mb: Some(memory_mb), ..self }
    }

    /// Sets how many processes and threads there may be at once. Default: 64.
    pub fn processes(self, processes: u32) -> Self {
        Self { processes: Some(processes), ..self }
    }

    /// Sets the size of each file, and of all those in `/tmp`, in MiB. Default: 64.
    pub fn file_mb(self, file_mb: u64) -> Self {
        Self { file_mb: Some(file_mb), ..self }
    }

    /// Sets how much the workspace may grow over all the runs, in MiB. Default: 8 times the size of a file, and at least 512.
    pub fn workspace_mb(self, workspace_mb: u64) -> Self {
        Self { workspace_mb: Some(workspace_mb), ..self }
    }

    /// Sets how much is kept of standard output, and of standard error: half from the start and half from the end. Default: 1 MiB.
    pub fn output_bytes(self, output_bytes: usize) -> Self {
        Self { output_bytes: Some(output_bytes), ..self }
    }

    /// Appends a line of JSON for each run to this file. Default: `SANDBOX_AUDIT_LOG`, or none.
    pub fn audit_log(self, path: impl Into<PathBuf>) -> Self {
        Self { audit_log: Some(path.into()), ..self }
    }

    /// Logs to standard error from this level up: `DEBUG`, `INFO`, `WARNING` or `ERROR`. Default: `SANDBOX_LOG_LEVEL`,
    /// or no log.
    pub fn log_level(self, level: &str) -> Self {
        Self { log_level: Some(level.into()), ..self }
    }

    /// When off, no sandbox is made, and nothing runs. Default: `ENABLE_SANDBOX`, or on.
    pub fn enabled(self, enabled: bool) -> Self {
        Self { enabled: Some(enabled), ..self }
    }

    /// Makes the sandbox. Whether the kernel can confine a process shows at the first run.
    ///
    /// # Errors
    /// A `SandboxError`, if it is turned off, a setting is unreadable, or a folder or the interpreter is unusable.
    pub fn build(self) -> Result<Sandbox> {
        if setting(self.enabled, "ENABLE_SANDBOX", "true or false", truth)? == Some(false) {
            fail!(Sandbox, "confined runs are turned off (see ENABLE_SANDBOX), and nothing is run unconfined");
        }
        let positive = |text: &str| text.parse().ok().filter(|&number| number > 0);
        let mebibytes = |count: u64| count.min(1 << 40) << 20;
        let file_mb = self.file_mb.unwrap_or(64);
        let bounds = Bounds {
            timeout: setting(self.timeout, "SANDBOX_MAX_EXECUTION_TIME", "a number of seconds above 0", seconds)?
                .unwrap_or(Duration::from_secs(30)),
            memory_bytes: mebibytes(
                setting(self.memory_mb, "SANDBOX_MAX_MEMORY_MB", "a whole number above 0", positive)?.unwrap_or(512),
            ),
            processes: self.processes.unwrap_or(64),
            file_bytes: mebibytes(file_mb),
            workspace_bytes: mebibytes(self.workspace_mb.unwrap_or(file_mb.saturating_mul(8).max(512))),
            output_bytes: self.output_bytes.unwrap_or(1 << 20),
            cgroup: setting(None, "SANDBOX_CGROUP", "a cgroup's folder, or off", cgroup_parent)?.flatten(),
            lowered_by_host: Vec::new(),
            is_workspace_full: false,
        };
        if bounds.memory_bytes < mebibytes(16) || bounds.processes == 0 {
            fail!(Sandbox, "a confined run needs at least 16 MiB of memory, and one process");
        }
        const LEVELS: &str = "DEBUG, INFO, WARNING or ERROR";
        let level = self
            .log_level
            .map(|name| Level::named(&name).ok_or_else(|| error!(Sandbox, "the log level must be {LEVELS}")));
        let level = setting(level.transpose()?, "SANDBOX_LOG_LEVEL", LEVELS, Level::named)?;
        let audit_log = setting(self.audit_log, "SANDBOX_AUDIT_LOG", "a path", |path| Some(path.into()))?;
        let folders = Folders::new(self.workspace.as_deref(), self.data.as_deref())?;
        let recorder = Recorder::new(level, audit_log.as_deref(), &folders)?;
        let interpreter = self.python.map(|python| Interpreter::find(&python, &folders)).transpose()?;
        let interpreter = interpreter.map_or_else(OnceBox::new, |found| OnceBox::with_value(Box::new(Ok(found))));
        Ok(Sandbox { shared: Arc::new(Shared { folders, bounds, recorder, interpreter }), cancel: None })
    }
}
