//! The host's folders that confined code sees. No path that the trusted side uses may lead through what it can change.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::cannot;
use crate::base::error::Result;

#[derive(Debug)]
pub(super) struct Folders {
    pub workspace: PathBuf,
    pub data: Option<PathBuf>,
    /// Whether either is the host's own, and so may be closed to other users.
    pub are_given: bool,
    /// Holds the scripts, and a temporary workspace. Only the host's user can enter it.
    pub private: PathBuf,
    pub growth: Arc<Growth>,
    /// A fork of the host has a copy of this, and must not remove them.
    owner: u32,
}

/// How much the workspace has grown over all the runs.
#[derive(Debug)]
pub(super) struct Growth {
    /// Its size before the first run, or `u64::MAX` until that is known.
    pub first_size: AtomicU64,
    /// The growth as it was last measured or estimated.
    pub bytes: AtomicU64,
}

fn folder(path: &Path) -> std::io::Result<PathBuf> {
    fs::canonicalize(path).and_then(|real| fs::read_dir(&real).map(|_| real))
}

impl Folders {
    pub fn new(workspace: Option<&Path>, data: Option<&Path>) -> Result<Self> {
        let mut temporary = tempfile::Builder::new();
        #[cfg(unix)]
        temporary.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let private = temporary.prefix("hognose-").tempdir().and_then(|made| folder(&made.keep()));
        let private = private.map_err(|cause| cannot("make a temporary folder", cause))?;
        let are_given = workspace.is_some() || data.is_some();
        let mut folders = Self {
            workspace: private.join("workspace"),
            data: None,
            are_given,
            private,
            growth: Arc::new(Growth { first_size: u64::MAX.into(), bytes: 0.into() }),
            owner: std::process::id(),
        };

        let path = workspace.unwrap_or(&folders.workspace);
        let unusable = |cause| cannot(format_args!("use {} as the workspace", path.display()), cause);
        let real = fs::create_dir_all(path).and_then(|()| folder(path)).map_err(unusable)?;
        if folders.private.starts_with(&real) {
            return Err(unusable(std::io::Error::other("it holds the temporary folder; use a folder inside it")));
        }
        #[cfg(unix)]
        if workspace.is_none() {
            fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o777)).map_err(unusable)?;
        }
        folders.workspace = real;
        if let Some(path) = data {
            folders.pinned_name(path)?;
            let real =
                folder(path).map_err(|cause| cannot(format_args!("read the data folder {}", path.display()), cause));
            folders.data = Some(real?);
        }
        Ok(folders)
    }

    /// Whether `path`, or a folder on the way to it, is the workspace or is in it.
    pub fn is_exposed(&self, path: &Path) -> bool {
        let whole = std::path::absolute(path).unwrap_or_else(|_| path.into());
        let parts: Vec<_> = whole.components().collect();
        let mut so_far = PathBuf::new();
        parts.iter().enumerate().any(|(at, part)| {
            so_far.push(part);
            // Going straight back up from the workspace touches nothing in it.
            let goes_up = parts.get(at + 1) == Some(&std::path::Component::ParentDir);
            fs::canonicalize(&so_far)
                .is_ok_and(|real| real.starts_with(&self.workspace) && !(goes_up && real == self.workspace))
        })
    }

    /// The name of a folder that must stay as it is, if it is in the workspace. It is then mounted read-only on itself,
    /// which holds only for a real folder at the top: anything else could be renamed, and a link put in its place.
    pub fn pinned_name(&self, path: &Path) -> Result<Option<OsString>> {
        if !self.is_exposed(path) {
            return Ok(None);
        }
        let whole: PathBuf = std::path::absolute(path).unwrap_or_default().components().collect();
        let is_at_top =
            whole.parent().and_then(|parent| fs::canonicalize(parent).ok()).as_ref() == Some(&self.workspace);
        match whole.file_name().filter(|_| is_at_top && !whole.is_symlink()) {
            Some(name) => Ok(Some(name.into())),
            None => Err(cannot(
                format_args!("keep {} read-only", path.display()),
                "it must be outside the workspace, or a real folder directly in it",
            )),
        }
    }

    /// Makes the empty folder that the data is mounted on.
    pub fn prepare_data_mount(&self) -> Result<()> {
        let place = self.workspace.join("data");
        let made = fs::create_dir(&place);
        match fs::symlink_metadata(&place) {
            Ok(found) if found.is_dir() => Ok(()),
            Ok(_) => Err(cannot("show the data folder", "the workspace holds a file or a link that is named data")),
            Err(cause) => Err(cannot("make data/ in the workspace", made.err().unwrap_or(cause))),
        }
    }
}

impl Drop for Folders {
    fn drop(&mut self) {
        let workspace = self.private.join("workspace");
        if self.owner != std::process::id()
            || [&workspace.join("data"), &workspace, &self.private].map(|folder| fs::remove_dir(folder).is_ok())[2]
        {
            return;
        }
        // These follow no link, and cope with closed folders and any depth, which `remove_dir_all` does not.
        for [program, flags @ ..] in [["/bin/chmod", "-R", "u+rwx"], ["/bin/rm", "-r", "-f"]] {
            drop(Command::new(program).args(flags).arg(&self.private).stderr(Stdio::null()).status());
        }
    }
}
