//! Reading a plan's JSON, where every complaint has a path.

use super::at_path;
use crate::base::error::{Error, Quoted, Result, error};
use crate::data::Value;
use crate::semantics::text::prefix;

/// A part of a plan, and where it is.
pub(super) struct Part {
    pub json: Value,
    pub path: String,
}

impl Part {
    pub fn refuse(&self, error: Error) -> Error {
        at_path(error, if self.path.is_empty() { "the plan" } else { &self.path })
    }

    fn child(&self, name: &str, json: Value) -> Self {
        Self { json, path: format!("{}{}{}", self.path, if self.path.is_empty() { "" } else { "." }, prefix(name, 40)) }
    }

    /// An optional field, for which `null` is as good as none.
    pub fn optional(&self, name: &str) -> Option<Self> {
        self.json.get(name).filter(|json| !json.is_null()).map(|json| self.child(name, json))
    }

    pub fn required(&self, name: &str) -> Result<Self> {
        self.json
            .get(name)
            .map(|json| self.child(name, json))
            .ok_or_else(|| self.refuse(error!(Request, "'{name}' is missing")))
    }

    pub fn fields(&self) -> Result<impl Iterator<Item = (&str, Self)>> {
        let entries = self.json.entries().ok_or_else(|| self.refuse(error!(Request, "expected an object")))?;
        Ok(entries.map(|(name, json)| (name, self.child(name, json))))
    }

    /// Refuses a field that is not among these, which spaces separate.
    pub fn allow(&self, names: &str) -> Result<()> {
        match self.fields()?.find(|(name, _)| !names.split(' ').any(|known| known == *name)) {
            Some((name, _)) => Err(self.refuse(error!(
                Request,
                "unknown field {}; the fields are {}",
                Quoted(name),
                names.replace(' ', ", ")
            ))),
            None => Ok(()),
        }
    }

    pub fn items(&self) -> Result<impl Iterator<Item = Self>> {
        let items = self.json.items().ok_or_else(|| self.refuse(error!(Request, "expected a list")))?;
        Ok(items.enumerate().map(|(at, json)| Self { json, path: format!("{}[{at}]", self.path) }))
    }

    pub fn name(&self) -> Result<&str> {
        self.json
            .as_str()
            .filter(|name| !name.is_empty())
            .ok_or_else(|| self.refuse(error!(Request, "expected a name, as a plain string")))
    }
}
