//! What code may name beyond the fixed whitelist: the extended one, the host's functions, and variables.

use std::fmt;
use std::sync::Arc;

use crate::base::error::{Quoted, Result, error};
use crate::base::platform::HashMap;
use crate::base::sorting;
use crate::data::{Id, Value};

/// The arguments of one call of a host's function, as plain data.
///
/// See [`EngineBuilder::host_function`](crate::EngineBuilder::host_function).
#[derive(Debug)]
pub struct Arguments<'a> {
    pub(crate) name: &'a str,
    pub(crate) values: &'a [Value],
    /// The names of the last of the values.
    pub(crate) keywords: &'a [Box<str>],
}

impl<'a> Arguments<'a> {
    /// The arguments that were given by position.
    pub fn positional(&self) -> &'a [Value] {
        &self.values[..self.values.len() - self.keywords.len()]
    }

    /// The arguments that were given by name, in order.
    pub fn keywords(&self) -> impl ExactSizeIterator<Item = (&'a str, &'a Value)> + use<'a> {
        self.keywords.iter().map(|name| &**name).zip(&self.values[self.positional().len()..])
    }

    /// The argument that has this position or this name.
    ///
    /// # Errors
    /// A `TypeError`, if it was not given.
    pub fn get(&self, position: usize, name: &str) -> Result<&'a Value> {
        let given = self
            .positional()
            .get(position)
            .or_else(|| self.keywords().find(|(key, _)| *key == name).map(|(_, value)| value));
        given.ok_or_else(|| error!(Type, "{}() missing required argument {}", self.name, Quoted(name)))
    }
}

pub(crate) type Handler = dyn Fn(&Arguments<'_>) -> Result<Value> + Send + Sync;

#[derive(Clone)]
pub(crate) struct HostFunction {
    pub name: Box<str>,
    pub price: u64,
    pub handler: Arc<Handler>,
}

#[derive(Clone, Default)]
pub(crate) struct Vocabulary {
    pub is_extended: bool,
    /// Whether a name that means nothing else reads a variable.
    pub has_names: bool,
    functions: Vec<HostFunction>,
    numbers: HashMap<Box<str>, usize>,
}

impl Vocabulary {
    /// `key` is what it is found by.
    pub fn register(&mut self, key: &str, function: HostFunction) {
        self.numbers.insert(key.into(), self.functions.len());
        self.functions.push(function);
    }

    #[inline]
    pub fn find(&self, key: &str) -> Option<Id> {
        if self.functions.is_empty() { None } else { self.numbers.get(key).map(|&number| Id::in_document(number)) }
    }

    pub fn function(&self, id: Id) -> &HostFunction {
        &self.functions[id.index()]
    }

    /// The keys, sorted.
    pub fn keys(&self) -> Vec<&str> {
        let mut keys: Vec<_> = self.numbers.keys().map(|key| &**key).collect();
        sorting::sort_by(&mut keys, Ord::cmp);
        keys
    }
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vocabulary").field("is_extended", &self.is_extended).field("functions", &self.keys()).finish()
    }
}
