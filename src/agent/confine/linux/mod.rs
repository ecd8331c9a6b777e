//! Confining a process on Linux, and holding it to its limits.

mod advice;
mod cgroup;
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
mod filter;
mod jail;
mod memory;
mod mounts;
mod output;
mod process;
mod walk;
mod watch;
mod workspace;
mod zone;

pub(super) use process::Process;
