//! Changing a table, by the same code as `setvar`.

use crate::base::error::Result;
use crate::data::{Value, Variables};
use crate::engine::exec::{Job, Shared};

impl Variables {
    /// A copy of this table with `value` written at `path`, as `setvar` would write it.
    ///
    /// Each call copies the table, so build a large one with [`from_serialize`](Self::from_serialize) or `collect`.
    ///
    /// ```
    /// let variables = hognose::Variables::new().with("user_name", "Mara")?.with("stats.dice[1]", 6)?;
    /// assert_eq!(variables.to_string(), r#"{"user_name":"Mara","stats":{"dice":[null,6]}}"#);
    /// # Ok::<(), hognose::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the path is empty or does not fit what is there, or the write is past the default limits.
    pub fn with(&self, path: &str, value: impl Into<Value>) -> Result<Self> {
        Job::new(Shared::default_one(), self).enter(|run| {
            let value = run.context.runtime.import(&value.into())?;
            run.context.runtime.with_path(path, |runtime, path| runtime.set(path, value))?;
            let ending = run.finish_with_writes();
            ending.error.map_or_else(|| Ok(ending.writes.applied_to(self)), Err)
        })
    }
}
