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
use crate::base::error::Result;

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
    pub fn new(folders: &Folders, bounds: &Bounds) -> Result<Self> {
        let gauge = Gauge::new(folders, bounds);
        Ok(Self {
            bounds: Bounds { is_workspace_full: gauge.is_full(), ..bounds.clone() },
            cgroup: bounds.cgroup.as_ref().map(|parent| Cgroup::new(parent, bounds.memory_bytes)).transpose()?,
            gauge: Mutex::new(gauge),
            first_process: OnceLock::new(),
            breach: OnceLock::new(),
        })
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

    /// Whether it began in a full workspace, which has room again.
    pub fn has_made_room(&self) -> bool {
        self.bounds.is_workspace_full && self.gauge.lock().unwrap_or_else(PoisonError::into_inner).has_room()
    }

    pub fn is_memory_nearly_spent(&self) -> bool {
        self.root().is_some_and(|root| memory::is_nearly_spent(&root, &self.bounds))
    }
}
