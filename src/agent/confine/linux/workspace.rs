//! Holding the workspace to the growth that it may have over all the runs.
//!
//! Between two walks, and where none is possible, the growth of the whole file system stands in for the workspace's. The
//! sandbox keeps that estimate, so a workspace that cannot be walked gets no fresh allowance from the next run.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::walk::{self, LEAST_BYTES};
use crate::agent::confine::folders::Growth;
use crate::agent::confine::{Bounds, Folders};

/// Walking takes at most one part in this many of the time, unless the disk is filling up.
const REST: u32 = 50;

/// What is in use on the workspace's whole file system, which costs one call to know.
fn disk_usage(workspace: &Path) -> u64 {
    rustix::fs::statvfs(workspace).map_or(0, |disk| {
        let in_blocks = disk.f_blocks.saturating_sub(disk.f_bfree).saturating_mul(disk.f_frsize);
        in_blocks.saturating_add(disk.f_files.saturating_sub(disk.f_ffree).saturating_mul(LEAST_BYTES))
    })
}

/// The workspace, as one run sees it.
#[derive(Debug)]
pub(super) struct Gauge {
    workspace: PathBuf,
    shared: Arc<Growth>,
    limit: u64,
    /// The growth that the run found. If that is past the limit, the run may still read and delete.
    at_start: u64,
    /// The growth at the last whole walk, and the disk's usage then.
    growth: u64,
    disk: u64,
    next_walk: Instant,
}

impl Gauge {
    pub fn new(folders: &Folders, bounds: &Bounds) -> Self {
        let mut gauge = Self {
            workspace: folders.workspace.clone(),
            shared: Arc::clone(&folders.growth),
            limit: bounds.workspace_bytes,
            at_start: 0,
            growth: folders.growth.bytes.load(Relaxed),
            disk: disk_usage(&folders.workspace),
            next_walk: Instant::now(),
        };
        gauge.at_start = gauge.walk(None).unwrap_or(gauge.growth);
        gauge
    }

    pub fn is_full(&self) -> bool {
        self.at_start > self.limit
    }

    pub fn has_room(&mut self) -> bool {
        self.walk(None).unwrap_or_else(|| self.estimate()) <= self.limit
    }

    /// `root` is the tree's root directory, while it runs.
    pub fn is_over(&mut self, root: Option<&Path>) -> bool {
        let allowed = self.limit.max(self.at_start);
        let mut growth = self.estimate();
        if growth > allowed || Instant::now() >= self.next_walk {
            growth = self.walk(root).unwrap_or(growth);
        }
        growth > allowed
    }

    fn estimate(&self) -> u64 {
        let growth = self.growth.saturating_add(disk_usage(&self.workspace)).saturating_sub(self.disk);
        self.shared.bytes.store(growth, Relaxed);
        growth
    }

    /// Measures the growth, if that is possible.
    fn walk(&mut self, root: Option<&Path>) -> Option<u64> {
        let began = Instant::now();
        let disk = disk_usage(&self.workspace);
        let measured = walk::measure(&self.workspace, root);
        self.next_walk = Instant::now() + began.elapsed() * REST;
        let size = measured?;
        let first_size = size.saturating_sub(self.shared.bytes.load(Relaxed));
        let known = self.shared.first_size.compare_exchange(u64::MAX, first_size, Relaxed, Relaxed).err();
        self.growth = size.saturating_sub(known.unwrap_or(first_size));
        self.disk = disk;
        self.shared.bytes.store(self.growth, Relaxed);
        Some(self.growth)
    }
}
