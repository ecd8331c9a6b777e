//! Macros that the host registers.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::meter::Meter;
use crate::data::{Val, Value, Variables};
use crate::runtime::Runtime;
use crate::runtime::options::Policy;
use crate::runtime::vocabulary::Vocabulary;
use crate::semantics::text::is_identifier;

/// Longer text is prose, and not worth the lowercasing.
pub(super) const LONGEST_NAME: usize = 1024;

/// What a template may name beside its dialect's own macros.
#[derive(Clone, Copy)]
pub(crate) struct HostNames<'h> {
    pub macros: &'h HostMacros,
    pub vocabulary: &'h Vocabulary,
}

type Handler = dyn Fn(&mut MacroCall<'_>) -> Result<String> + Send + Sync;

#[derive(Clone)]
pub(super) struct HostMacro {
    /// In lower case.
    name: Arc<str>,
    handler: Arc<Handler>,
}

impl HostMacro {
    pub fn call(&self, parameters: &str, runtime: &mut Runtime) -> Result<Val> {
        // A handler cannot be interrupted, but its time counts.
        runtime.meter.check_time()?;
        let printed = (self.handler)(&mut MacroCall { name: &self.name, parameters, table: runtime });
        runtime.meter.check_time()?;
        runtime.new_text(&printed?)
    }
}

/// The macros that the host adds to a dialect's own.
#[derive(Clone, Default)]
pub(crate) struct HostMacros {
    /// Sorted by their names.
    macros: Vec<HostMacro>,
    /// Whether a name that no macro has prints that variable.
    pub has_names: bool,
}

impl HostMacros {
    pub fn register(&mut self, name: &str, handler: Arc<Handler>) {
        let name = crate::semantics::text::stripped(name).to_lowercase();
        match self.search(&name) {
            Ok(at) => self.macros[at].handler = handler,
            Err(at) => self.macros.insert(at, HostMacro { name: name.into(), handler }),
        }
    }

    fn search(&self, name: &str) -> Result<usize, usize> {
        self.macros.binary_search_by(|known| (*known.name).cmp(name))
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.search(name).ok()
    }

    pub(super) fn find_any_case(&self, name: &str) -> Option<usize> {
        if self.is_empty() || name.len() > LONGEST_NAME { None } else { self.find(&name.to_lowercase()) }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.macros.iter().map(|known| &*known.name)
    }

    /// Whether a tag that holds only `text`, and is no macro, prints a variable.
    pub(super) fn is_plain_name(&self, text: &str) -> bool {
        self.has_names && text.len() <= LONGEST_NAME && text.split('.').all(is_identifier)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.macros.is_empty()
    }

    pub(super) fn get(&self, number: usize) -> &HostMacro {
        &self.macros[number]
    }
}

/// Hides the runtime's lifetime from the public type.
trait Table {
    fn read(&mut self, path: &str) -> Result<Option<Value>>;
    fn write(&mut self, path: &str, value: &Value) -> Result<()>;
    fn replace(&mut self, table: &Variables) -> Result<()>;
    fn terms(&self) -> (&Policy, &Meter<'_>);
    fn check_time(&mut self) -> Result<()>;
}

impl Table for Runtime<'_> {
    fn replace(&mut self, table: &Variables) -> Result<()> {
        self.replace_table(table)
    }

    fn terms(&self) -> (&Policy, &Meter<'_>) {
        (self.policy(), &self.meter)
    }

    fn check_time(&mut self) -> Result<()> {
        self.meter.check_time()
    }

    fn read(&mut self, path: &str) -> Result<Option<Value>> {
        self.export_path(path)
    }

    fn write(&mut self, path: &str, value: &Value) -> Result<()> {
        let value = self.import(value)?;
        self.with_path(path, |runtime, path| runtime.set(path, value))
    }
}

/// One use of a host's macro: its parameters, and the variables as the render has them at that point.
///
/// Reads and writes are charged to the request.
/// See [`EngineBuilder::host_macro`](crate::EngineBuilder::host_macro).
pub struct MacroCall<'a> {
    name: &'a str,
    parameters: &'a str,
    table: &'a mut dyn Table,
}

impl<'a> MacroCall<'a> {
    /// The name that the macro was registered under, in lower case.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// All that follows the `:` or `::` after the name, unsplit, with inner macros expanded.
    pub fn parameters(&self) -> &'a str {
        self.parameters
    }

    /// A copy of the value at `path`, if there is one.
    ///
    /// # Errors
    /// If a limit is reached, or the value is not data.
    pub fn get(&mut self, path: &str) -> Result<Option<Value>> {
        self.table.read(path)
    }

    /// A copy of the whole table. [`get`](Self::get) is cheaper.
    ///
    /// # Errors
    /// As `get`.
    pub fn variables(&mut self) -> Result<Variables> {
        self.get("")?.map_or_else(|| Ok(Variables::new()), Variables::try_from)
    }

    /// Writes to `path`, as `setvar` does.
    ///
    /// # Errors
    /// If a limit is reached, or the path does not fit what is there.
    pub fn set(&mut self, path: &str, value: impl Into<Value>) -> Result<()> {
        self.table.write(path, &value.into())
    }

    /// Replaces the whole table. Variables that were there keep their order.
    ///
    /// # Errors
    /// As `get`.
    pub fn set_variables(&mut self, variables: &Variables) -> Result<()> {
        self.table.replace(variables)
    }

    /// What an undefined variable reads as, in this request.
    pub fn policy(&self) -> &Policy {
        self.table.terms().0
    }

    /// The request's limits.
    pub fn limits(&self) -> Limits {
        *self.table.terms().1.limits
    }

    /// Lets a handler that waits for something find out that it should stop.
    ///
    /// # Errors
    /// If the deadline has passed, or the run was cancelled.
    pub fn check_time(&mut self) -> Result<()> {
        self.table.check_time()
    }

    /// How long the request has until its deadline.
    pub fn time_left(&self) -> Duration {
        self.table.terms().1.time_left()
    }
}

impl fmt::Debug for MacroCall<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MacroCall")
            .field("name", &self.name)
            .field("parameters", &self.parameters)
            .finish_non_exhaustive()
    }
}
