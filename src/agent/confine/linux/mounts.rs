//! What a confined process sees of the host's files, as arguments for bubblewrap.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::agent::confine::{Bounds, Folders, Interpreter};
use crate::base::error::Result;

pub(super) const WORKSPACE: &str = "/hognose/workspace";
const SYSTEM: [&str; 7] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives"];
const SYSTEM_SETTINGS: [&str; 3] = ["/etc/ld.so.cache", "/etc/fonts", "/etc/matplotlibrc"];
/// Files that only their mode keeps from a process that may override modes.
const ROOT_ONLY: [&str; 7] =
    ["kpagecgroup", "kpagecount", "kpageflags", "pagetypeinfo", "slabinfo", "timer_list", "vmallocinfo"];

pub(super) fn system(command: &mut Command, folders: &Folders, bounds: &Bounds, overrides_modes: bool) {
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
    if let Some(home) = std::env::home_dir().filter(|home| home.is_absolute()) {
        for (fonts, shown) in [(".fonts", "/tmp/.fonts/a"), (".local/share/fonts", "/tmp/.fonts/b")] {
            if home.join(fonts).is_dir() && !folders.is_exposed(&home.join(fonts)) {
                command.args(["--dir", "/tmp/.fonts", "--ro-bind"]).arg(home.join(fonts)).arg(shown);
            }
        }
    }
}

pub(super) fn python(command: &mut Command, python: &Interpreter) {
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

pub(super) fn folders(command: &mut Command, folders: &Folders, python: Option<&Interpreter>) -> Result<()> {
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
