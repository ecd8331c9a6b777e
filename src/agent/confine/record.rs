//! The audit log, and the log for people. Neither holds code or output.

use std::fmt;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Instant;

use sha2::{Digest, Sha256};

use super::{Execution, Folders, Kind, cannot};
use crate::base::error::{ErrorKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Level {
    Debug,
    Info,
    Warning,
    Error,
}

impl Level {
    pub fn named(name: &str) -> Option<Self> {
        match &*name.to_lowercase() {
            "debug" => Some(Self::Debug),
            "info" => Some(Self::Info),
            "warning" | "warn" => Some(Self::Warning),
            "error" | "critical" => Some(Self::Error),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(super) struct Recorder {
    level: Option<Level>,
    audit: Option<File>,
}

impl Recorder {
    pub fn new(level: Option<Level>, audit: Option<&Path>, folders: &Folders) -> Result<Self> {
        let open = |path: &Path| {
            match folders.is_exposed(path) {
                true => Err(std::io::Error::other("it must be outside the workspace")),
                false => File::options().create(true).append(true).open(path),
            }
            .map_err(|cause| cannot(format_args!("write the audit log {}", path.display()), cause))
        };
        Ok(Self { level, audit: audit.map(open).transpose()? })
    }

    pub fn log(&self, level: Level, message: fmt::Arguments) {
        if self.level.is_some_and(|least| level >= least) {
            // If standard error is gone, there is nowhere left to say so.
            let _ = writeln!(std::io::stderr(), "hognose sandbox {}: {message}", format!("{level:?}").to_uppercase());
        }
    }

    /// Does a run, and records how it went.
    pub fn record(&self, kind: Kind, code: &str, run: impl FnOnce() -> Result<Execution>) -> Result<Execution> {
        let (time, started, mut result) = (chrono::Utc::now(), Instant::now(), run());
        if self.level.is_none() && self.audit.is_none() {
            return result;
        }
        let (level, outcome) = match &result {
            Ok(execution) if execution.timed_out => (Level::Warning, "timeout"),
            Ok(execution) => (Level::Info, if execution.returncode == 0 { "ok" } else { "error" }),
            Err(error) if error.kind() == ErrorKind::Cancelled => (Level::Warning, "cancelled"),
            Err(_) => (Level::Error, "refused"),
        };
        let execution = result.as_ref().ok();
        let line = serde_json::json!({
            "time": time.to_rfc3339_opts(chrono::SecondsFormat::Millis, true),
            "kind": (["python", "shell", "session"][kind as usize]),
            "code_sha256": Sha256::digest(code).iter().map(|byte| format!("{byte:02x}")).collect::<String>(),
            "outcome": outcome,
            "returncode": execution.map(|execution| execution.returncode),
            "duration_ms": started.elapsed().as_micros() as f64 / 1e3,
            "output_bytes": execution.map_or(0, |execution| execution.stdout.len() + execution.stderr.len()),
        });
        self.log(level, format_args!("{line}"));
        // One write, so that lines from several threads or processes do not mix.
        let written = self.audit.as_ref().map_or(Ok(()), |mut file| file.write_all(format!("{line}\n").as_bytes()));
        if let (Err(cause), Ok(execution)) = (written, &mut result) {
            execution.notice(format_args!("[the audit log could not be written: {cause}]"));
        }
        result
    }
}
