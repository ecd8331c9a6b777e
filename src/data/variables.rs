//! The variable table that a run starts from.

use std::fmt;

use serde::ser::{Serialize, Serializer};

use super::directory::Line;
use super::{DictRef, Document, Entry, Id, Val, Value};
use crate::base::error::{Error, Result, fail};

/// A table of variables, converted once and then shared by any number of runs and threads without a copy.
///
/// A run never changes it: the run's writes are in its [`Response`](crate::Response).
///
/// ```
/// use hognose::Variables;
///
/// #[derive(serde::Serialize)]
/// struct Scene {
///     user_name: &'static str,
/// }
///
/// let variables = Variables::from_serialize(&Scene { user_name: "Mara" })?;
/// assert_eq!(variables, Variables::from_json(r#"{"user_name": "Mara"}"#)?);
/// assert_eq!(hognose::render("Hello, {{user}}.", &variables)?, "Hello, Mara.");
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone)]
pub struct Variables {
    value: Value,
    pub(crate) table: Id,
}

impl Variables {
    /// An empty table.
    pub fn new() -> Self {
        Self { value: Value::build(|builder| builder.dict(0)), table: Id::in_document(0) }
    }

    /// Reads a JSON object.
    ///
    /// # Errors
    /// As [`Value::from_json`], or if the text is not an object.
    pub fn from_json(json: &str) -> Result<Self> {
        Value::from_json(json)?.try_into()
    }

    /// Converts a struct or a map.
    ///
    /// # Errors
    /// As [`Value::from_serialize`], or if the value does not serialise as an object.
    pub fn from_serialize(value: &(impl Serialize + ?Sized)) -> Result<Self> {
        Value::from_serialize(value)?.try_into()
    }

    /// The variable of exactly this name.
    pub fn get(&self, name: &str) -> Option<Value> {
        self.value.get(name)
    }

    /// The table as one object.
    pub fn as_value(&self) -> &Value {
        &self.value
    }

    /// The variables of this table once `changes` are made, each with the document that it is in.
    pub(crate) fn overlaid<'a>(&'a self, changes: &'a Changes) -> impl Iterator<Item = (&'a Document, &'a Entry)> {
        let entries = |table: &'a Self| table.table().entries.iter().map(move |entry| (table.document(), entry));
        let find = |table: &'a Self, (document, entry): (&Document, &Entry)| {
            let (_, found) = table.document().entry(table.table(), document.key_of(entry))?;
            Some((table.document(), found))
        };
        let Changes { written, removed } = changes;
        let was_removed = move |entry| removed.as_deref().is_some_and(|removed| find(removed, entry).is_some());
        let kept =
            entries(self).filter(move |&old| !was_removed(old)).map(move |old| find(written, old).unwrap_or(old));
        kept.chain(entries(written).filter(move |&new| find(self, new).is_none() || was_removed(new)))
    }

    pub(crate) fn after(&self, changes: Option<&Changes>) -> Self {
        changes.map_or_else(|| self.clone(), |changes| self.merged(changes))
    }

    pub(crate) fn merged(&self, changes: &Changes) -> Self {
        let value = Value::build(|builder| {
            self.overlaid(changes).for_each(|(document, entry)| builder.copy_entry(document, entry));
            builder.dict(0)
        });
        value.try_into().unwrap_or_default()
    }

    /// The text of the variable of this name, if it holds one.
    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        let Val::Str(text) = self.document().get(self.table, name)? else { return None };
        Some(self.document().text(text))
    }

    #[inline]
    pub(crate) fn document(&self) -> &Document {
        &self.value.document
    }

    /// Its directory, for a run that is starting. It has none until it has had many.
    #[inline(always)]
    pub(crate) fn directory_for_run(&self) -> &[Line] {
        self.document().directory.lines_for_run(self.document(), self.table)
    }

    #[inline]
    pub(crate) fn table(&self) -> DictRef<'_> {
        self.document().dict(self.table)
    }
}

/// What a run did to a table.
#[derive(Clone, Debug, Default)]
pub(crate) struct Changes {
    pub written: Variables,
    /// The names that were deleted. One that was then written again has moved to the end.
    pub removed: Option<Box<Variables>>,
}

impl Default for Variables {
    fn default() -> Self {
        Self::new()
    }
}

impl PartialEq for Variables {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl TryFrom<Value> for Variables {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        let Val::Dict(table) = value.root else { fail!(Request, "'variables' must be an object") };
        if value.document.dict(table).entries.iter().any(|entry| !matches!(entry.key, Val::Str(_))) {
            fail!(Request, "the name of a variable must be text");
        }
        Ok(Self { value, table })
    }
}

impl fmt::Display for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.value, f)
    }
}

impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Variables {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}
