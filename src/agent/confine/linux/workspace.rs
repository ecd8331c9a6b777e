//! The size of the workspace, measured while confined code changes it, and so without following any link.

use std::collections::HashSet;
use std::ffi::CStr;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, openat, statat};
use rustix::io::Errno;

use super::memory;
use crate::agent::confine::{Bounds, Folders};

/// What an empty file counts for.
const LEAST_BYTES: u64 = 4 << 10;
const DEEPEST: usize = 64;
const LONGEST_WALK: Duration = Duration::from_secs(1);
/// Walking takes at most one part in this many of the time, unless the disk is filling up.
const REST: u32 = 50;
const FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

struct Walk {
    began: Instant,
    /// The files with several names, or none, that have been counted.
    counted: HashSet<u64>,
    bytes: u64,
}

impl Walk {
    /// The size of all that is in the workspace. `None` if some of it is too deep or closed, or it takes too long.
    fn measure(workspace: &Path, root: Option<&Path>) -> Option<u64> {
        let mut walk = Self { began: Instant::now(), counted: HashSet::new(), bytes: 0 };
        let top = rustix::fs::open(workspace, FOLDER, Mode::empty()).ok()?;
        walk.folder(top.as_fd(), 0)?;
        walk.deleted_files(root, workspace.metadata().ok()?.dev());
        Some(walk.bytes)
    }

    fn folder(&mut self, folder: BorrowedFd, depth: usize) -> Option<()> {
        for entry in Dir::read_from(folder).ok()?.flatten() {
            if depth > DEEPEST || self.began.elapsed() > LONGEST_WALK {
                return None;
            } else if entry.file_name() != c"." && entry.file_name() != c".." {
                self.entry(folder, entry.file_name(), entry.ino(), depth)?;
            }
        }
        Some(())
    }

    fn entry(&mut self, folder: BorrowedFd, name: &CStr, inode: u64, depth: usize) -> Option<()> {
        let found = match statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => return Some(()),
            found => found.ok()?,
        };
        let is_folder = FileType::from_raw_mode(found.st_mode).is_dir();
        let is_new = is_folder || found.st_nlink < 2 || self.counted.insert(inode);
        self.bytes += if is_new { (found.st_blocks as u64 * 512).max(LEAST_BYTES) } else { LEAST_BYTES };
        if !is_folder {
            return Some(());
        }
        match openat(folder, name, FOLDER, Mode::empty()) {
            Ok(inner) => self.folder(inner.as_fd(), depth + 1),
            // Confined code can open a closed folder of this user's again, and not another's.
            Err(Errno::ACCESS) if found.st_uid == rustix::process::geteuid().as_raw() => None,
            Err(_) => Some(()),
        }
    }

    /// Those take room for as long as a process has them open.
    fn deleted_files(&mut self, root: Option<&Path>, device: u64) {
        for process in root.into_iter().flat_map(memory::processes) {
            for open in std::fs::read_dir(process.join("fd")).into_iter().flatten().flatten() {
                if let Ok(file) = std::fs::metadata(open.path())
                    && file.nlink() == 0
                    && file.dev() == device
                    && self.counted.insert(file.ino())
                {
                    self.bytes += file.blocks() * 512;
                }
            }
        }
    }
}

/// What is in use on the workspace's whole file system, which costs one call to know.
fn disk_usage(workspace: &Path) -> u64 {
    rustix::fs::statvfs(workspace).map_or(0, |disk| {
        let in_blocks = disk.f_blocks.saturating_sub(disk.f_bfree).saturating_mul(disk.f_frsize);
        in_blocks.saturating_add(disk.f_files.saturating_sub(disk.f_ffree).saturating_mul(LEAST_BYTES))
    })
}

/// Holds one run to the size that the workspace may have.
#[derive(Debug)]
pub(super) struct Gauge {
    workspace: PathBuf,
    allowed: u64,
    /// The size at the last whole walk, and the disk's usage then.
    size: u64,
    disk: u64,
    /// `None` if the workspace could not be measured at the start, so that only the disk's growth tells.
    next_walk: Option<Instant>,
}

impl Gauge {
    pub fn new(folders: &Folders, bounds: &Bounds) -> Self {
        let (began, workspace) = (Instant::now(), folders.workspace.clone());
        let (size, disk) = (Walk::measure(&workspace, None), disk_usage(&workspace));
        let allowed = match size {
            Some(size) => {
                let first = folders.first_size.compare_exchange(u64::MAX, size, Ordering::Relaxed, Ordering::Relaxed);
                // A run that finds it too full may still read and delete.
                (first.err().unwrap_or(size) + bounds.workspace_bytes).max(size)
            }
            None => bounds.workspace_bytes,
        };
        let next_walk = size.map(|_| Instant::now() + began.elapsed() * REST);
        Self { workspace, allowed, size: size.unwrap_or(0), disk, next_walk }
    }

    /// `root` is the tree's root directory, while it runs.
    pub fn is_over(&mut self, root: Option<&Path>) -> bool {
        let (began, disk) = (Instant::now(), disk_usage(&self.workspace));
        let seems_over = self.size.saturating_add(disk.saturating_sub(self.disk)) > self.allowed;
        if !self.next_walk.is_some_and(|next| seems_over || began >= next) {
            return seems_over;
        }
        let measured = Walk::measure(&self.workspace, root);
        self.next_walk = Some(Instant::now() + began.elapsed() * REST);
        let Some(size) = measured else { return seems_over };
        (self.size, self.disk) = (size, disk);
        size > self.allowed
    }
}
