//! What a model is told of a sandbox.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::{Bounds, Folders, Interpreter};
use crate::semantics::text::prefix;

const LISTED: usize = 30;
/// The packages that a model is likeliest to want are named first.
const WANTED: [&str; 16] = [
    "numpy",
    "pandas",
    "matplotlib",
    "scipy",
    "seaborn",
    "scikit_learn",
    "statsmodels",
    "polars",
    "pyarrow",
    "duckdb",
    "sympy",
    "networkx",
    "pillow",
    "openpyxl",
    "plotly",
    "torch",
];

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
}

fn listed(names: &[String]) -> String {
    let shown: Vec<_> = names.iter().take(LISTED).map(|name| prefix(name, 80).replace(char::is_control, " ")).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{}, and {more} more", shown.join(", ")),
    }
}

fn packages(python: &Interpreter) -> Vec<String> {
    let mut names = BTreeSet::new();
    for name in python.package_folders.iter().flat_map(|folder| names_in(folder)) {
        if let Some(release) = name.strip_suffix(".dist-info").or(name.strip_suffix(".egg-info")) {
            names.extend(release.split('-').next().map(str::to_lowercase));
        }
    }
    let mut names = Vec::from_iter(names);
    names.sort_by_key(|name| WANTED.iter().position(|wanted| wanted == name).unwrap_or(WANTED.len()));
    names.iter().map(|name| name.replace('_', "-")).collect()
}

pub(super) fn of(folders: &Folders, python: Option<&Interpreter>, bounds: &Bounds) -> String {
    let packages = match python.map(packages) {
        None => "There is no Python.".into(),
        Some(names) if names.is_empty() => "Python has only its standard library.".into(),
        Some(names) => format!("Python has its standard library and these packages: {}.", listed(&names)),
    };
    let data = match &folders.data {
        None => "There is no data/ folder.".into(),
        Some(folder) => {
            let names = Vec::from_iter(names_in(folder).collect::<BTreeSet<_>>());
            let held = if names.is_empty() { "nothing yet".into() } else { listed(&names) };
            format!("The folder data/ is read-only, and holds: {held}.")
        }
    };
    let Bounds { timeout, memory_bytes, processes, file_bytes, workspace_bytes, output_bytes, .. } = bounds;
    format!(
        "{packages} There is no network, so nothing can be downloaded or installed. The working directory is writable, \
         and its files last between calls. {data} The shell is {}. The limits are {} seconds, {} MiB of memory, \
         {processes} processes and threads, {} MiB for a file, {} MiB for all new files, and {output_bytes} bytes of output.",
        super::shell::path(),
        timeout.as_secs_f64(),
        memory_bytes >> 20,
        file_bytes >> 20,
        workspace_bytes >> 20,
    )
}
