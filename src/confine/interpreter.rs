//! Finding a Python, and the files that it needs.

use std::ffi::OsString;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Folders, cannot};
use crate::error::Result;

/// What is shown of an installation. Its prefix may be a project's folder or a home, whose other files stay hidden.
const PARTS: [&str; 5] = ["bin", "lib", "lib64", "pyvenv.cfg", "share/zoneinfo"];
/// The kernel's own limit.
const MOST_LINKS: usize = 40;

#[derive(Debug)]
pub(super) struct Interpreter {
    pub executable: PathBuf,
    /// The files and folders to show, at their own paths.
    pub paths: Vec<PathBuf>,
    /// The links on the way to the real executable that are in none of those, each with its target.
    pub links: Vec<(PathBuf, PathBuf)>,
    /// The installations that are in the workspace.
    pub pinned: Vec<OsString>,
}

/// The first such program on `PATH`, leaving out relative folders, which may be the workspace.
pub(super) fn on_path(name: &Path) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&folders).chain(["/usr/bin".into(), "/bin".into()]);
    folders.filter(|folder| folder.is_absolute()).map(|folder| folder.join(name)).find(|path| path.is_file())
}

fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

fn is_prefix(folder: &Path) -> bool {
    let is_library = |entry: fs::DirEntry| entry.path().join("os.py").is_file();
    let has_library = |name| fs::read_dir(folder.join(name)).is_ok_and(|entries| entries.flatten().any(is_library));
    folder.starts_with("/usr") || folder.join("pyvenv.cfg").is_file() || has_library("lib") || has_library("lib64")
}

/// The path with its folder's own links resolved.
fn settled(path: &Path) -> std::io::Result<PathBuf> {
    let whole = std::path::absolute(path)?;
    Ok(fs::canonicalize(whole.parent().unwrap_or(&whole))?.join(whole.file_name().unwrap_or_default()))
}

fn prefix_of(executable: &Path) -> &Path {
    executable.ancestors().nth(2).unwrap_or(Path::new("/"))
}

impl Interpreter {
    pub fn find(name: &Path, folders: &Folders) -> Result<Self> {
        let unusable = |cause: &dyn std::fmt::Display| cannot(format_args!("use {} as Python", name.display()), cause);
        let mut given = if name.components().count() > 1 { Some(name.into()) } else { on_path(name) }
            .ok_or_else(|| unusable(&"it is not on PATH"))?;
        let mut found = Self { executable: PathBuf::new(), paths: Vec::new(), links: Vec::new(), pinned: Vec::new() };
        if folders.is_exposed(&given) {
            let whole = std::path::absolute(&given).map_err(|cause| unusable(&cause))?;
            found.pinned.extend(folders.pinned_name(prefix_of(&whole))?);
        } else if is_script(&given) {
            // A version manager's shim is the host's own, and only it knows which Python it stands for.
            let question = ["-I", "-c", "import sys; sys.stdout.write(sys.executable)"];
            let answer =
                Command::new(&given).args(question).stdin(Stdio::null()).output().map_err(|cause| unusable(&cause))?;
            if !answer.status.success() {
                return Err(unusable(&String::from_utf8_lossy(&answer.stderr).trim()));
            }
            given = String::from_utf8_lossy(&answer.stdout).as_ref().into();
        }
        if !fs::metadata(&given).map_err(|cause| unusable(&cause))?.is_file() {
            return Err(unusable(&"it is not a file; name the program, such as bin/python in that folder"));
        }
        found.executable = settled(&given).map_err(|cause| unusable(&cause))?;

        // Each step is shown under the name by which the one before knows it.
        let mut step = found.executable.clone();
        for _ in 0..MOST_LINKS {
            let is_installed = found.add(prefix_of(&step), folders)?;
            let Ok(target) = fs::read_link(&step) else {
                found.paths.extend((!is_installed).then_some(step));
                break;
            };
            let next = step.parent().unwrap_or(&step).join(&target);
            let next = if target.is_absolute() { next } else { settled(&next).map_err(|cause| unusable(&cause))? };
            if !is_installed {
                found.links.push((step, next.clone()));
            }
            step = next;
        }
        // A virtual environment that was made by copying names its base here.
        let settings = fs::read_to_string(prefix_of(&found.executable).join("pyvenv.cfg")).unwrap_or_default();
        let home = settings.lines().filter_map(|line| line.split_once('=')).find(|(key, _)| key.trim() == "home");
        if let Some(base) = home.and_then(|(_, folder)| Path::new(folder.trim()).parent()) {
            found.add(base, folders)?;
        }
        Ok(found)
    }

    /// Shows the installation at `prefix`, if that is one.
    fn add(&mut self, prefix: &Path, folders: &Folders) -> Result<bool> {
        if !is_prefix(prefix) {
            return Ok(false);
        }
        self.pinned.extend(folders.pinned_name(prefix)?);
        let parts =
            PARTS.iter().map(|part| prefix.join(part)).filter(|path| path.exists() && !self.paths.contains(path));
        self.paths.extend(parts.collect::<Vec<_>>());
        Ok(true)
    }
}
