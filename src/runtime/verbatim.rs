//! The variables that a host marks as data, prepared once so that a run pays nothing for those that it does not read.

use std::sync::Arc;

use crate::data::path;
use crate::data::{NameFilter, hash_text};

#[derive(Clone, Debug, Default)]
pub(crate) struct Verbatim {
    /// Every variable that one of the paths leads to or into.
    pub variables: NameFilter,
    /// The hashes of the paths that are one plain name.
    pub names: Vec<u64>,
    /// The other paths, each with the hash that it has as a flat name.
    pub paths: Vec<(Arc<str>, u64)>,
}

impl Verbatim {
    pub fn add(&mut self, path: &str) {
        let hash = hash_text(path);
        self.variables.add(NameFilter::of(hash));
        if path::is_plain_name(path) {
            return self.names.push(hash);
        }
        self.paths.push((path.into(), hash));
        match path::first_name(path) {
            Some(name) => self.variables.add(NameFilter::of(hash_text(name))),
            None => self.variables = NameFilter::ALL,
        }
    }

    /// Whether the variable of this name is data as a whole.
    pub fn covers(&self, name: &str) -> bool {
        self.names.contains(&hash_text(name)) || self.paths.iter().any(|(path, _)| path.is_empty())
    }
}
