//! The shell that runs commands.

use std::path::Path;

/// It is only looked for among the system's files, which confined code sees too.
pub(super) fn bash() -> Option<&'static str> {
    ["/bin/bash", "/usr/bin/bash"].into_iter().find(|path| Path::new(path).is_file())
}

pub(super) fn path() -> &'static str {
    bash().unwrap_or("/bin/sh")
}
