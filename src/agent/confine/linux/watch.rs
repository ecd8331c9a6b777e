//! Watching the totals that the kernel's limits for each process do not hold. It goes on between a session's calls.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use rustix::process::{Pid, Signal, pidfd_send_signal};

use super::cgroup::Cgroup;
use super::memory;
use super::workspace::Gauge;
use crate::agent::confine::{Bounds, Breach, Folders};

#[derive(Debug)]
pub(super) struct Watch {
    pub bounds: Bounds,
    pub cgroup: Option<Cgroup>,
    gauge: Mutex<Gauge>,
    /// The folder in `/proc` of the tree's process 1. Unlike its id, an open folder never comes to mean another process.
    first_process: OnceLock<File>,
    breach: OnceLock<Breach>,
}

impl Watch {
    pub fn new(folders: &Folders, bounds: &Bounds) -> Self {
        Self {
            bounds: bounds.clone(),
            cgroup: Cgroup::new(&bounds.cgroup, bounds.memory_bytes),
            gauge: Mutex::new(Gauge::new(folders, bounds)),
            first_process: OnceLock::new(),
            breach: OnceLock::new(),
        }
    }

    /// Until it is confined, that process sees the host's files and not its own.
    pub fn begin(&self, first_process: Pid) {
        if let Ok(folder) = File::open(format!("/proc/{}", first_process.as_raw_nonzero())) {
            drop(self.first_process.set(folder));
        }
    }

    fn root(&self) -> Option<PathBuf> {
        Some(format!("/proc/self/fd/{}/root", self.first_process.get()?.as_raw_fd()).into())
    }

    /// The first limit that the tree was found to be past.
    pub fn breach(&self) -> Option<Breach> {
        self.breach.get().copied()
    }

    fn end(&self, breach: Breach) {
        self.breach.get_or_init(|| breach);
        // If the kernel is too old for this, the tree ends when it is next followed.
        if let Some(folder) = self.first_process.get() {
            let _ = pidfd_send_signal(folder, Signal::KILL);
        }
    }

    pub fn look_at_memory(&self) {
        if self.cgroup.as_ref().is_some_and(Cgroup::has_killed) {
            self.end(Breach::Memory);
        } else if let Some(breach) = self.root().and_then(|root| memory::breach(&root, &self.bounds)) {
            self.end(breach);
        }
    }

    pub fn look_at_workspace(&self) {
        if self.gauge.lock().unwrap_or_else(PoisonError::into_inner).is_over(self.root().as_deref()) {
            self.end(Breach::Workspace);
        }
    }

    pub fn is_memory_nearly_spent(&self) -> bool {
        self.root().is_some_and(|root| memory::is_nearly_spent(&root, &self.bounds))
    }
}
