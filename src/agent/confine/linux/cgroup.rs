//! A cgroup for one run, in which the kernel itself holds the total of its memory. The host names its parent, because on
//! most systems a process may not make one under its own.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use rustix::fs::FsWord;

use crate::agent::confine::cannot;
use crate::base::error::Result;

const PREFIX: &str = "hognose-";

/// The names of a cgroup's files.
#[derive(Debug)]
struct Version {
    limit: &'static str,
    /// It has a line that counts the processes killed for memory.
    events: &'static str,
    /// A process moves itself in by writing 0 here.
    members: &'static str,
}

static V1: Version = Version { limit: "memory.limit_in_bytes", events: "memory.oom_control", members: "tasks" };
static V2: Version = Version { limit: "memory.max", events: "memory.events", members: "cgroup.procs" };

#[derive(Debug)]
pub(super) struct Cgroup {
    folder: PathBuf,
    version: &'static Version,
}

/// The version of the cgroup at `parent`, if those under it can hold memory.
fn version_of(parent: &Path) -> io::Result<&'static Version> {
    let read = |name| fs::read_to_string(parent.join(name));
    let file_system = rustix::fs::statfs(parent)?.f_type;
    if file_system == libc::CGROUP2_SUPER_MAGIC as FsWord {
        if read("cgroup.subtree_control")?.split_whitespace().any(|name| name == "memory") {
            return Ok(&V2);
        }
        Err(io::Error::other("its cgroup.subtree_control lacks memory, which only a cgroup without processes can list"))
    } else if file_system != libc::CGROUP_SUPER_MAGIC as FsWord {
        Err(io::Error::other("it is not a cgroup"))
    } else if read("memory.use_hierarchy").is_ok_and(|setting| setting.trim() == "1") {
        Ok(&V1)
    } else {
        Err(io::Error::other("it is not in a hierarchy of the memory controller"))
    }
}

/// Removes the empty cgroups that a host left when it was killed.
fn sweep(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let host = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.split_once('-')?.0.parse::<u32>().ok());
        if host.is_some_and(|host| !Path::new(&format!("/proc/{host}")).exists()) {
            drop(fs::remove_dir(entry.path()));
        }
    }
}

impl Cgroup {
    pub fn new(parent: &Path, memory_bytes: u64) -> Result<Self> {
        Self::make(parent, memory_bytes)
            .map_err(|cause| cannot(format_args!("use {} as SANDBOX_CGROUP", parent.display()), cause))
    }

    fn make(parent: &Path, memory_bytes: u64) -> io::Result<Self> {
        let version = version_of(parent)?;
        sweep(parent);
        let prefix = format!("{PREFIX}{}-", std::process::id());
        let cgroup = Self { folder: tempfile::Builder::new().prefix(&prefix).tempdir_in(parent)?.keep(), version };
        fs::write(cgroup.folder.join(version.limit), memory_bytes.to_string()).inspect_err(|_| cgroup.remove())?;
        // Each version has one of these, and only if swap is counted.
        for (name, bytes) in [("memory.swap.max", 0), ("memory.memsw.limit_in_bytes", memory_bytes)] {
            drop(fs::write(cgroup.folder.join(name), bytes.to_string()));
        }
        Ok(cgroup)
    }

    pub fn members(&self) -> PathBuf {
        self.folder.join(self.version.members)
    }

    /// Whether the kernel has killed one of its processes for memory.
    pub fn has_killed(&self) -> bool {
        let events = fs::read_to_string(self.folder.join(self.version.events)).unwrap_or_default();
        events.lines().any(|line| line.strip_prefix("oom_kill ").is_some_and(|count| count != "0"))
    }

    /// Its last process may take a moment to go.
    pub fn remove(&self) {
        for _ in 0..100 {
            match fs::remove_dir(&self.folder) {
                Err(cause) if cause.kind() == std::io::ErrorKind::ResourceBusy => {
                    std::thread::sleep(Duration::from_millis(2));
                }
                _ => return,
            }
        }
    }
}
