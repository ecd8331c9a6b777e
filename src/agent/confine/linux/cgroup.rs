//! A cgroup for one run, in which the kernel itself holds the total of its memory.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::agent::confine::settings::CgroupParent;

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

/// The folder of the host's own cgroup, from the text of `/proc/self/cgroup`.
fn own_folder(memberships: &str) -> Option<PathBuf> {
    let mut unified = None;
    for line in memberships.lines() {
        let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
        if controllers == "memory" {
            return Some(format!("/sys/fs/cgroup/memory{path}").into());
        } else if controllers.is_empty() {
            unified = Some(format!("/sys/fs/cgroup{path}").into());
        }
    }
    unified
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
    /// `None` where the parent does not let this user make one that counts memory.
    pub fn new(parent: &CgroupParent, memory_bytes: u64) -> Option<Self> {
        let parent = match parent {
            CgroupParent::Off => return None,
            CgroupParent::Own => own_folder(&fs::read_to_string("/proc/self/cgroup").ok()?)?,
            CgroupParent::Given(folder) => folder.clone(),
        };
        let version = match fs::read_to_string(parent.join("cgroup.subtree_control")) {
            Ok(controllers) if controllers.split_whitespace().any(|name| name == "memory") => &V2,
            // Without this, the host's own limit would not cover the new cgroup.
            _ if fs::read_to_string(parent.join("memory.use_hierarchy")).ok()?.trim() == "1" => &V1,
            _ => return None,
        };
        sweep(&parent);
        let prefix = format!("{PREFIX}{}-", std::process::id());
        let cgroup = Self { folder: tempfile::Builder::new().prefix(&prefix).tempdir_in(parent).ok()?.keep(), version };
        if fs::write(cgroup.folder.join(version.limit), memory_bytes.to_string()).is_err() {
            cgroup.remove();
            return None;
        }
        // Each version has one of these, and only if swap is counted.
        for (name, bytes) in [("memory.swap.max", 0), ("memory.memsw.limit_in_bytes", memory_bytes)] {
            drop(fs::write(cgroup.folder.join(name), bytes.to_string()));
        }
        Some(cgroup)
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

#[cfg(test)]
mod tests {
    use super::own_folder;

    #[test]
    fn the_hosts_cgroup_is_found_in_either_version() {
        assert_eq!(own_folder("0::/a/b.service\n").unwrap().as_os_str(), "/sys/fs/cgroup/a/b.service");
        assert_eq!(own_folder("5:pids:/\n4:memory:/a\n0::/b\n").unwrap().as_os_str(), "/sys/fs/cgroup/memory/a");
    }
}
