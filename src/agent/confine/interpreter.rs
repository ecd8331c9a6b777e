//! Finding a Python, and the files that it needs.

use std::ffi::OsString;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Folders, cannot};
use crate::base::error::Result;

/// What is shown of an installation. Its prefix may be a project's folder or a home, whose other files stay hidden.
const PARTS: [&str; 5] = ["bin", "lib", "lib64", "pyvenv.cfg", "share/zoneinfo"];
/// The kernel's own limit.
const MOST_LINKS: usize = 40;

#[derive(Debug, Default)]
pub(super) struct Interpreter {
    pub executable: PathBuf,
    /// The files and folders to show, at their own paths.
    pub paths: Vec<PathBuf>,
    /// The links on the way to the real executable that are in none of those, each with its target.
    pub links: Vec<(PathBuf, PathBuf)>,
    /// The installations that are in the workspace.
    pub pinned: Vec<OsString>,
    /// Where its packages are.
    pub package_folders: Vec<PathBuf>,
    /// Where `pip install --user` puts packages, if it has any there.
    pub user_base: Option<PathBuf>,
    /// Whether some of its files are closed to other users, as under umask 077.
    pub is_closed: bool,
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

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The folders of packages under a prefix: for one version, such as `python3.12`, or for any.
fn package_folders(prefix: &Path, version: Option<&str>) -> Vec<PathBuf> {
    let is_wanted = |library: &PathBuf| {
        let name = library.file_name().unwrap_or_default().to_string_lossy();
        name == "python3" || name.starts_with(version.unwrap_or("python3"))
    };
    let libraries = ["lib", "lib64"].into_iter().flat_map(|name| entries(&prefix.join(name))).filter(is_wanted);
    let folders = libraries.flat_map(|library| ["site-packages", "dist-packages"].map(|name| library.join(name)));
    folders.filter(|folder| folder.is_dir()).collect()
}

fn is_closed(path: &Path) -> bool {
    cfg_select! {
        unix => fs::metadata(path).is_ok_and(|found| std::os::unix::fs::MetadataExt::mode(&found) & 0o004 == 0),
        _ => false,
    }
}

impl Interpreter {
    pub fn find(name: &Path, folders: &Folders) -> Result<Self> {
        let unusable = |cause: &dyn std::fmt::Display| cannot(format_args!("use {} as Python", name.display()), cause);
        let mut given = if name.components().count() > 1 { Some(name.into()) } else { on_path(name) }
            .ok_or_else(|| unusable(&"it is not on PATH"))?;
        let mut found = Self::default();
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
        let setting = |name| {
            let mut lines = settings.lines().filter_map(|line| line.split_once('='));
            lines.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
        };
        let base = setting("home").and_then(|folder| Path::new(folder).parent());
        if let Some(base) = base {
            found.add(base, folders)?;
        }
        // The real program is named for its version, as is the folder of its packages.
        let real = fs::canonicalize(&found.executable).unwrap_or_default();
        let version = real.file_name().and_then(|name| name.to_str()).filter(|name| name.starts_with("python3."));
        found.package_folders = package_folders(prefix_of(&found.executable), version);
        if setting("include-system-site-packages").is_none_or(|value| value.eq_ignore_ascii_case("true")) {
            found.add_outer_packages(base.unwrap_or(prefix_of(&real)), version, folders);
        }
        let packages = found.package_folders.iter().flat_map(|folder| entries(folder));
        found.is_closed = found.paths.iter().cloned().chain(packages).any(|path| is_closed(&path));
        Ok(found)
    }

    /// Adds those of the base installation, and those that `pip install --user` made.
    fn add_outer_packages(&mut self, base: &Path, version: Option<&str>, folders: &Folders) {
        self.package_folders.extend(package_folders(base, version));
        if base == Path::new("/usr") {
            self.package_folders.extend(package_folders(Path::new("/usr/local"), version));
        }
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let user_base =
            variable("PYTHONUSERBASE").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".local")));
        let Some(user_base) = user_base.filter(|path| path.is_absolute() && variable("PYTHONNOUSERSITE").is_none())
        else {
            return;
        };
        for folder in package_folders(&user_base, version) {
            if !folders.is_exposed(&folder) {
                self.paths.push(folder.clone());
                self.package_folders.push(folder);
                self.user_base = Some(user_base.clone());
            }
        }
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
