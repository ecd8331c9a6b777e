//! All that a plan can reach.

use std::sync::Arc;

use crate::base::error::Result;
use crate::data::Value;
use crate::runtime::builtins::plan::member_key;
use crate::runtime::vocabulary::{Arguments, Handler, HostFunction, Vocabulary};

/// What one call of the host costs, beside copying its arguments and its result.
const PRICE: u64 = 64;

/// The tools that a plan may call, and what it may do with the host's objects. A clone is cheap.
///
/// A handler gets copies of plain data, in which the host's objects are [handles](Value::opaque). If it fails, the plan
/// stops with its error. Its time counts against the engine's limit, but it is not interrupted.
#[derive(Clone, Debug)]
#[must_use]
pub struct Tools {
    pub(super) vocabulary: Arc<Vocabulary>,
    pub(super) max_steps: u64,
}

impl Tools {
    /// No tools, and a budget of 2,000 steps.
    pub fn new() -> Self {
        Self { vocabulary: Arc::default(), max_steps: 2000 }
    }

    fn register(mut self, kind: &str, type_name: &str, name: &str, handler: Arc<Handler>) -> Self {
        let function = HostFunction { name: name.into(), price: PRICE, handler };
        Arc::make_mut(&mut self.vocabulary).register(&member_key(kind, name, type_name), function);
        self
    }

    /// Registers a tool for `call`. Its arguments come by name.
    pub fn tool(self, name: &str, handler: impl Fn(&Arguments<'_>) -> Result<Value> + Send + Sync + 'static) -> Self {
        self.register("tool", "", name, Arc::new(handler))
    }

    /// Lets `call_method` call this on handles of one type. The handler gets the handle, and the arguments by name.
    pub fn method(
        self,
        type_name: &str,
        name: &str,
        handler: impl Fn(&Value, &Arguments<'_>) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        self.register(
            "method",
            type_name,
            name,
            Arc::new(move |all| handler(&all.values[0], &Arguments { values: &all.values[1..], ..*all })),
        )
    }

    /// Lets `attr` and `map_attr` read this from handles of one type.
    pub fn attribute(
        self,
        type_name: &str,
        name: &str,
        getter: impl Fn(&Value) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        self.register("attribute", type_name, name, Arc::new(move |all| getter(&all.values[0])))
    }

    /// Says whether a handle counts as true in an `if`. Without this, every handle does.
    pub fn truth(self, test: impl Fn(&Value) -> Result<bool> + Send + Sync + 'static) -> Self {
        self.register("truth", "", "", Arc::new(move |all| test(&all.values[0]).map(Value::from)))
    }

    /// Defines the expression `{"ref": kind, ...}`. Its other fields are expressions, and come to the handler by name.
    /// `attr` and `index` cannot be redefined.
    pub fn reference(
        self,
        kind: &str,
        handler: impl Fn(&Arguments<'_>) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        self.register("ref", "", kind, Arc::new(handler))
    }

    /// Sets how many steps one run may execute, nested ones included.
    pub fn max_steps(self, max_steps: u64) -> Self {
        Self { max_steps, ..self }
    }

    /// The names of one kind, sorted, whatever their types.
    pub(super) fn names(&self, kind: &str) -> Vec<&str> {
        let keys = self.vocabulary.keys().into_iter().map(|key| key.split('\0'));
        let mut names: Vec<_> =
            keys.filter_map(|mut parts| (parts.next() == Some(kind)).then(|| parts.next()).flatten()).collect();
        names.dedup();
        names
    }
}

impl Default for Tools {
    fn default() -> Self {
        Self::new()
    }
}
