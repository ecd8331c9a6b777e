//! The size of the workspace, measured while confined code changes it, and so without following any link.

use std::collections::HashSet;
use std::ffi::CString;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, Stat, fstat, openat, statat};
use rustix::io::Errno;

use super::memory;

/// What an empty file counts for.
pub(super) const LEAST_BYTES: u64 = 4 << 10;
const LONGEST_WALK: Duration = Duration::from_secs(1);
const FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

struct Walk {
    began: Instant,
    /// The files with several names, or none, that have been counted.
    counted: HashSet<u64>,
    bytes: u64,
}

/// A folder on the way down to the one that is open. Only that one is, so any depth takes one descriptor.
struct Level {
    identity: Stat,
    /// The folders in it that are still to be entered, each with whether this user owns it.
    unvisited: Vec<(CString, bool)>,
}

/// The size of all that is in the workspace. `None` if some of it is closed or moves away, or it takes too long.
/// `root` is the tree's root directory, while it runs.
pub(super) fn measure(workspace: &Path, root: Option<&Path>) -> Option<u64> {
    let mut walk = Walk { began: Instant::now(), counted: HashSet::new(), bytes: 0 };
    walk.tree(rustix::fs::open(workspace, FOLDER, Mode::empty()).ok()?)?;
    walk.deleted_files(root, workspace.metadata().ok()?.dev());
    Some(walk.bytes)
}

impl Walk {
    fn tree(&mut self, mut open: OwnedFd) -> Option<()> {
        let mut levels = vec![self.count_entries(&open)?];
        while let Some(level) = levels.last_mut() {
            let Some((name, is_own)) = level.unvisited.pop() else {
                levels.pop();
                if let Some(parent) = levels.last() {
                    open = parent_of(&open, &parent.identity)?;
                }
                continue;
            };
            match openat(&open, &name, FOLDER, Mode::empty()) {
                Ok(inner) => {
                    let level = self.count_entries(&inner)?;
                    if !level.unvisited.is_empty() {
                        open = inner;
                        levels.push(level);
                    }
                }
                // Confined code can open a closed folder of this user's again, and not another's.
                Err(Errno::ACCESS) if !is_own => {}
                Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => {}
                Err(_) => return None,
            }
        }
        Some(())
    }

    fn count_entries(&mut self, folder: &OwnedFd) -> Option<Level> {
        let mut unvisited = Vec::new();
        for entry in Dir::read_from(folder).ok()?.flatten() {
            let name = entry.file_name();
            if self.began.elapsed() > LONGEST_WALK {
                return None;
            } else if name == c"." || name == c".." {
                continue;
            }
            let found = match statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
                Err(Errno::NOENT) => continue,
                found => found.ok()?,
            };
            let is_folder = FileType::from_raw_mode(found.st_mode).is_dir();
            let is_new = is_folder || found.st_nlink < 2 || self.counted.insert(entry.ino());
            self.bytes += if is_new { (found.st_blocks as u64 * 512).max(LEAST_BYTES) } else { LEAST_BYTES };
            if is_folder {
                unvisited.push((name.to_owned(), found.st_uid == rustix::process::geteuid().as_raw()));
            }
        }
        Some(Level { identity: fstat(folder).ok()?, unvisited })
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

/// `None` if the folder has been moved, so that going up could lead out of the workspace.
fn parent_of(folder: &OwnedFd, expected: &Stat) -> Option<OwnedFd> {
    let parent = openat(folder, c"..", FOLDER, Mode::empty()).ok()?;
    let found = fstat(&parent).ok()?;
    (found.st_dev == expected.st_dev && found.st_ino == expected.st_ino).then_some(parent)
}
