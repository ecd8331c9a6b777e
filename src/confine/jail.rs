//! The command line that confines a process.
//!
//! The chain is `setsid bwrap sh [setpriv] prlimit sh PROGRAM`. The first `sh` is process 1 of the new namespace, so
//! when it ends the kernel ends all the others. The second reports on standard input that every step before it worked.
//!
//! The kernel does not hold root to a process limit. So for root, bubblewrap builds the mounts, which may lead through
//! folders closed to others, and `setpriv` then changes to a user of the workspace's own.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::interpreter::on_path;
use super::{Bounds, Folders, Interpreter, Kind, cannot};
use crate::error::Result;

const WORKSPACE: &str = "/hognose/workspace";
const SYSTEM: [&str; 7] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives"];
const SYSTEM_SETTINGS: [&str; 3] = ["/etc/ld.so.cache", "/etc/fonts", "/etc/matplotlibrc"];
/// Files that only their mode keeps from a process that may override modes.
const ROOT_ONLY: [&str; 7] =
    ["kpagecgroup", "kpagecount", "kpageflags", "pagetypeinfo", "slabinfo", "timer_list", "vmallocinfo"];
/// Far above the ids of people and of containers.
const FIRST_USER: u64 = 0x7000_0000;

const ENVIRONMENT: [(&str, &str); 13] = [
    ("HOME", "/tmp"),
    ("USER", "sandbox"),
    ("LANG", "C.UTF-8"),
    ("PYTHONUTF8", "1"),
    ("PYTHONUNBUFFERED", "1"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("MPLBACKEND", "Agg"),
    // Each of these would otherwise reserve address space by the number of cores, or by the gigabyte.
    ("MALLOC_ARENA_MAX", "1"),
    ("OPENBLAS_NUM_THREADS", "1"),
    ("OMP_NUM_THREADS", "1"),
    ("MKL_NUM_THREADS", "1"),
    ("NUMEXPR_NUM_THREADS", "1"),
    ("ARROW_DEFAULT_MEMORY_POOL", "system"),
];

/// Root in a user namespace that stands for another user is held to limits as that user is.
fn is_real_root() -> bool {
    let map = || std::fs::read_to_string("/proc/self/uid_map").unwrap_or_else(|_| "0 0".into());
    rustix::process::geteuid().is_root() && map().split_whitespace().take(2).eq(["0", "0"])
}

fn system_tool(name: &str) -> Result<PathBuf> {
    let found = ["/usr/bin", "/bin"].into_iter().map(|folder| Path::new(folder).join(name)).find(|path| path.is_file());
    found.ok_or_else(|| cannot("confine a process", format_args!("{name} is missing; install the package util-linux")))
}

pub(super) fn command(
    kind: Kind,
    script: &Path,
    folders: &Folders,
    python: Option<&Interpreter>,
    bounds: &Bounds,
) -> Result<Command> {
    let bwrap = on_path(Path::new("bwrap")).filter(|path| !folders.is_exposed(path));
    let bwrap = bwrap.ok_or_else(|| cannot("confine a process", "bwrap is missing; install the package bubblewrap"))?;
    let (mut command, is_root) = (Command::new(system_tool("setsid")?), is_real_root());
    let bin = python.and_then(|python| python.executable.parent()).unwrap_or(Path::new("/usr/bin"));
    command.env_clear().envs(ENVIRONMENT).env("PATH", format!("{}:/usr/local/bin:/usr/bin:/bin", bin.display()));
    command.current_dir("/").arg(bwrap).args(["--die-with-parent", "--as-pid-1", "--cap-drop", "ALL"]);
    command.args([
        "--unshare-pid",
        "--unshare-net",
        "--unshare-ipc",
        "--unshare-uts",
        "--unshare-cgroup-try",
        "--hostname",
        "sandbox",
    ]);
    // With this, the new user can use the host's folders whatever their modes. It reaches only what is mounted.
    let overrides_modes = is_root && folders.are_given;
    if is_root {
        command.args(["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]);
        command.args(overrides_modes.then_some(["--cap-add", "CAP_DAC_OVERRIDE"]).into_iter().flatten());
    } else {
        command.args(["--unshare-user", "--disable-userns"]);
    }
    mount_system(&mut command, bounds, overrides_modes);
    python.into_iter().for_each(|python| mount_python(&mut command, python));
    mount_folders(&mut command, folders, python)?;
    let inner_script = if kind == Kind::Shell { "/hognose/main.sh" } else { "/hognose/main.py" };
    command.arg("--ro-bind").arg(script).args([inner_script, "--remount-ro", "/", "--chdir", WORKSPACE]);

    command.args(["--", "/bin/sh", "-c", r#""$@"; exit $?"#, "sh"]);
    if is_root {
        let workspace = folders.workspace.metadata().map_err(|cause| cannot("use the workspace", cause))?;
        let user = FIRST_USER
            + BuildHasherDefault::<DefaultHasher>::new().hash_one((workspace.dev(), workspace.ino())) % (1 << 27);
        command
            .arg(system_tool("setpriv")?)
            .args([format!("--reuid={user}"), format!("--regid={user}")])
            .arg("--clear-groups");
        command.args(match overrides_modes {
            true => ["--inh-caps=-setuid,-setgid,+dac_override", "--ambient-caps=+dac_override"],
            false => ["--inh-caps=-setuid,-setgid", "--no-new-privs"],
        });
    }
    let Bounds { memory_bytes, processes, file_bytes, .. } = bounds;
    // Unless it is root's, process 1 counts too.
    let processes = processes.saturating_add(u32::from(!is_root));
    command.arg(system_tool("prlimit")?).arg("--core=0");
    command.args([format!("--as={memory_bytes}"), format!("--nproc={processes}"), format!("--fsize={file_bytes}")]);
    let launch = if kind == Kind::Session { r#"echo >&0; exec "$@""# } else { r#"echo >&0; exec "$@" </dev/null"# };
    command.args(["/bin/sh", "-c", launch, "sh"]);
    command.arg(python.filter(|_| kind != Kind::Shell).map_or(Path::new("/bin/sh"), |python| &python.executable));
    command.arg(inner_script);
    if kind == Kind::Python {
        // As with `python -c`, the working directory's modules can be imported.
        command.env("PYTHONPATH", WORKSPACE);
    }
    Ok(command)
}

fn mount_system(command: &mut Command, bounds: &Bounds, overrides_modes: bool) {
    command.args(["--dir", "/etc"]);
    for path in SYSTEM.into_iter().chain(SYSTEM_SETTINGS) {
        match std::fs::read_link(path) {
            Ok(target) => command.arg("--symlink").arg(target).arg(path),
            Err(_) => command.args(["--ro-bind-try", path, path]),
        };
    }
    // Container images often keep their application here.
    if Path::new("/usr/src").is_dir() {
        command.args(["--size", "4096", "--tmpfs", "/usr/src"]);
    }
    command.args(["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"]);
    for path in ROOT_ONLY
        .iter()
        .filter(|_| overrides_modes)
        .map(|name| Path::new("/proc").join(name))
        .filter(|path| path.exists())
    {
        command.args(["--ro-bind", "/dev/null"]).arg(path);
    }
    for folder in ["/tmp", "/dev/shm"] {
        command.args(["--perms", "1777", "--size", &bounds.file_bytes.max(1).to_string(), "--tmpfs", folder]);
    }
    command.args(["--remount-ro", "/dev"]);
}

fn mount_python(command: &mut Command, python: &Interpreter) {
    let is_hidden =
        |path: &&PathBuf| path.starts_with("/usr/src") || !SYSTEM.iter().any(|shown| path.starts_with(shown));
    let (paths, links) =
        (python.paths.iter().filter(is_hidden), python.links.iter().filter(|(link, _)| is_hidden(&link)));
    // Left to itself, bubblewrap makes these folders for their owner alone.
    let places = paths.clone().chain(links.clone().map(|(link, _)| link));
    for folder in places.flat_map(|path| path.ancestors().skip(1)).collect::<BTreeSet<_>>() {
        command.arg("--dir").arg(folder);
    }
    for path in paths {
        command.arg("--ro-bind").args([path, path]);
    }
    for (link, target) in links {
        command.arg("--symlink").args([target, link]);
    }
}

fn mount_folders(command: &mut Command, folders: &Folders, python: Option<&Interpreter>) -> Result<()> {
    command.args(["--dir", "/hognose", "--bind"]).arg(&folders.workspace).arg(WORKSPACE);
    let data_name = folders.data.as_deref().map(|data| folders.pinned_name(data)).transpose()?.flatten();
    for name in python.iter().flat_map(|python| &python.pinned).chain(&data_name).collect::<BTreeSet<_>>() {
        command.arg("--ro-bind").arg(folders.workspace.join(name)).arg(Path::new(WORKSPACE).join(name));
    }
    if let Some(data) = &folders.data {
        folders.prepare_data_mount()?;
        command.arg("--ro-bind").arg(data).arg(Path::new(WORKSPACE).join("data"));
    }
    Ok(())
}
