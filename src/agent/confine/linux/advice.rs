//! Saying which limit ended a run and which setting holds it, and what to do where nothing can be confined.

use rustix::process::Signal;

use crate::agent::confine::{Bounds, Breach};
use crate::base::error::{Error, error};

/// How much of the end of standard error is searched for a cause.
const LAST_BYTES: usize = 1 << 10;

/// What programs say, in lower case, when the kernel refuses them something.
const NO_MEMORY: [&str; 10] = [
    "memoryerror",
    "out of memory",
    "allocate memory",
    "memory allocation",
    "memory exhausted",
    "allocation failed",
    "bad_alloc",
    "malloc of size",
    "failed to map segment",
    "can't start new thread",
];
const NO_PROCESS: [&str; 4] =
    ["resource temporarily unavailable", "cannot fork", "can't start new thread", "pthread_create"];
const NO_ROOM: [&str; 3] = ["file too large", "file size limit exceeded", "no space left on device"];
const NO_NETWORK: [&str; 6] = [
    "network is unreachable",
    "name or service not known",
    "failure in name resolution",
    "could not resolve",
    "no matching distribution",
    "externally-managed-environment",
];

fn limit(what: &str, bytes: u64, setting: &str, bounds: &Bounds) -> String {
    let is_hosts = bounds.lowered_by_host.contains(&setting);
    let source = if is_hosts { ", which the host's own ulimit lowers" } else { "" };
    format!("the {what} limit of {} MiB (the setting {setting}{source})", bytes >> 20)
}

fn memory_limit(bounds: &Bounds) -> String {
    limit("memory", bounds.memory_bytes, "memory_mb", bounds)
}

fn file_limit(bounds: &Bounds) -> String {
    limit("file size", bounds.file_bytes, "file_mb", bounds)
}

fn workspace_limit(bounds: &Bounds) -> String {
    limit("size", bounds.workspace_bytes, "workspace_mb", bounds)
}

pub(super) fn of_breach(breach: Breach, bounds: &Bounds) -> String {
    match breach {
        Breach::Memory => format!("MemoryError: the run as a whole passed {}", memory_limit(bounds)),
        Breach::TemporaryFiles => {
            format!("OSError: /tmp or /dev/shm held too many files for {}, at 1 KiB each", file_limit(bounds))
        }
        Breach::Workspace => {
            format!("OSError: the workspace grew past {}; delete files to go on", workspace_limit(bounds))
        }
    }
}

pub(super) fn of_nearly_spent_memory(bounds: &Bounds) -> String {
    format!("[the run was close to {}, at which some libraries hang]", memory_limit(bounds))
}

/// A note for each limit that the last words of a failed program point to.
pub(super) fn of_failure(returncode: i32, stderr: &[u8], bounds: &Bounds) -> Vec<String> {
    let last = String::from_utf8_lossy(&stderr[stderr.len().saturating_sub(LAST_BYTES)..]).to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| last.contains(phrase));
    let mut notes = Vec::new();
    if says(&NO_MEMORY) {
        notes.push(format!("[the run is held to {}]", memory_limit(bounds)));
    }
    if says(&NO_PROCESS) {
        let most = bounds.processes;
        notes.push(format!("[the run is held to the limit of {most} processes and threads (the setting processes)]"));
    }
    if bounds.is_workspace_full {
        let limit = workspace_limit(bounds);
        notes.push(format!(
            "[the workspace is past {limit}, so nothing can be written; delete files, and then run again]"
        ));
    } else if says(&NO_ROOM) || returncode == 128 + Signal::XFSZ.as_raw() {
        notes.push(format!("[each file, and /tmp as a whole, is held to {}]", file_limit(bounds)));
    }
    if says(&NO_NETWORK) {
        notes
            .push("[there is no network here: packages must be installed on the host, and files given as data]".into());
    }
    notes
}

/// The error for a process that ended, with these last words, before it was confined.
pub(super) fn unconfined(stderr: &[u8]) -> Error {
    let cause = String::from_utf8_lossy(stderr);
    let refusal = error!(Sandbox, "cannot confine a process here, so nothing was run: {}", cause.trim());
    // AppArmor lets the namespace be made, and then refuses each use of it.
    if ["setting up uid map: Permission denied", "Failed RTM_NEWADDR"].iter().any(|sign| cause.contains(sign)) {
        let help = "AppArmor restricts user namespaces on Ubuntu 24.04 and later. Give /usr/bin/bwrap a profile with \
                    the rule 'userns,', or run: sysctl kernel.apparmor_restrict_unprivileged_userns=0";
        return error!(Sandbox, "{}. {help}", refusal.message());
    }
    refusal.with_help("it needs bubblewrap 0.8 or later, and a kernel or container that allows namespaces")
}
