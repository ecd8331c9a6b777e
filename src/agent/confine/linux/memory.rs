//! The memory that a confined tree holds, as its own `/proc` and its temporary folders show it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::agent::confine::{Bounds, Breach};

/// About what the kernel spends on an empty file in a folder that is held in memory.
const INODE_BYTES: u64 = 1 << 10;

/// The folder of each process, under the tree's root directory.
pub(super) fn processes(root: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(root.join("proc")).into_iter().flatten().flatten();
    let is_process = |entry: &fs::DirEntry| entry.file_name().as_encoded_bytes().iter().all(u8::is_ascii_digit);
    entries.filter(is_process).map(|entry| entry.path()).collect()
}

/// The sizes on some lines of one of a process's files. When its first thread has ended, only the others show them.
fn sizes<const N: usize>(process: &Path, file: &str, labels: [&str; N]) -> Option<[u64; N]> {
    let read = |thread: &Path| {
        let text = fs::read(thread.join(file)).ok()?;
        let (text, mut sizes) = (String::from_utf8_lossy(&text), [0; N]);
        for (size, label) in sizes.iter_mut().zip(labels) {
            let line = text.lines().find_map(|line| line.strip_prefix(label))?;
            *size = line.split_whitespace().next()?.parse::<u64>().ok()? << 10;
        }
        Some(sizes)
    };
    read(process).or_else(|| fs::read_dir(process.join("task")).ok()?.flatten().find_map(|entry| read(&entry.path())))
}

/// The limit that the tree is past, if any.
pub(super) fn breach(root: &Path, bounds: &Bounds) -> Option<Breach> {
    let mut in_folders = 0;
    for folder in ["tmp", "dev/shm"] {
        let Ok(usage) = rustix::fs::statvfs(root.join(folder)) else { continue };
        let in_inodes = usage.f_files.saturating_sub(usage.f_ffree) * INODE_BYTES;
        if in_inodes > bounds.file_bytes.max(1 << 20) {
            return Some(Breach::TemporaryFiles);
        }
        in_folders += in_inodes + usage.f_blocks.saturating_sub(usage.f_bfree) * usage.f_frsize;
    }
    let processes = processes(root);
    let is_over = |measure: &dyn Fn(&Path) -> Option<[u64; 2]>| {
        let (mut private, mut shared) = (0, 0);
        for [its_private, its_shared] in processes.iter().filter_map(|process| measure(process)) {
            (private, shared) = (private + its_private, shared + its_shared);
        }
        // Shared memory is mostly files in those folders.
        private + shared.max(in_folders) > bounds.memory_bytes
    };
    // The first is quick, but counts a page again for each fork that shares it.
    let resident = |process: &Path| sizes(process, "status", ["RssAnon:", "RssShmem:"]);
    let own_share =
        |process: &Path| sizes(process, "smaps_rollup", ["Pss_Anon:", "Pss_Shmem:"]).or_else(|| resident(process));
    (is_over(&resident) && is_over(&own_share)).then_some(Breach::Memory)
}

/// Whether a process can allocate little more. Some libraries then try again for ever.
pub(super) fn is_nearly_spent(root: &Path, bounds: &Bounds) -> bool {
    let margin = (bounds.memory_bytes / 4).min(128 << 20);
    let mut allocated = processes(root).into_iter().filter_map(|process| sizes(&process, "status", ["VmData:"]));
    allocated.any(|[bytes]| bytes > bounds.memory_bytes - margin)
}
