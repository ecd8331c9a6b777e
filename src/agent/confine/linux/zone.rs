//! Giving a confined process the host's time zone.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::agent::confine::Folders;

const DEFAULT_ZONE: &str = "/etc/localtime";

/// The file that the host takes its zone from, unless `TZ` alone leads to the same zone among the system's files.
fn zone_file(setting: Option<&OsStr>) -> Option<PathBuf> {
    let Some(setting) = setting.map(OsStr::as_bytes) else { return Some(DEFAULT_ZONE.into()) };
    let name = Path::new(OsStr::from_bytes(setting.strip_prefix(b":").unwrap_or(setting)));
    if name.is_absolute() { Some(name.into()) } else { Some(Path::new(&std::env::var_os("TZDIR")?).join(name)) }
}

/// `command` is bubblewrap's, whose environment has been cleared.
pub(super) fn pass_on(command: &mut Command, folders: &Folders) {
    let setting = std::env::var_os("TZ");
    let file = zone_file(setting.as_deref()).filter(|file| file.is_file() && !folders.is_exposed(file));
    match (file.and_then(|file| file.canonicalize().ok()), setting) {
        // Programs take the zone's name from the link.
        (Some(file), _) if file.starts_with("/usr/share") => _ = command.arg("--symlink").arg(file).arg(DEFAULT_ZONE),
        (Some(file), _) => _ = command.arg("--ro-bind").arg(file).arg(DEFAULT_ZONE),
        (None, Some(setting)) => _ = command.env("TZ", setting),
        (None, None) => {}
    }
}
