//! The chat that a prompt is built for.

use std::collections::BTreeMap;

use hognose::{Group, Reply, Value};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::convert;
use crate::files::{Card, Lorebook, RegexScripts};
use crate::reader::Reader;
use crate::recipe::Kept;
use crate::running::OrRaise;

/// What a chat starts from, for pickling.
#[derive(Clone)]
pub enum Start {
    Nothing,
    File(Kept),
    /// The chat that a turn left.
    Turn(hognose::Chat),
}

/// All that a prompt is built from, beside its preset. `file` is one of SillyTavern's chat files to start from.
///
/// Its keyword arguments are `card` or `group`, `user`, `persona`, `history`, `greeting`, `input`, `type`, `quiet_prompt`,
/// `timed_lore`, `lorebooks` and `regex_scripts` (lists), and `named_lorebooks` and `settings` (dicts). A chat never
/// changes, but it follows the switches of its lorebooks and scripts.
#[pyclass(frozen, module = "hognose")]
pub struct Chat {
    /// Without the lorebooks and the scripts.
    pub base: hognose::Chat,
    /// Each is a `Lorebook`, or the name of one.
    pub lorebooks: Vec<Py<PyAny>>,
    pub named_lorebooks: BTreeMap<String, Py<Lorebook>>,
    pub scripts: Vec<Py<RegexScripts>>,
    /// What else it was made from, for pickling.
    pub start: Start,
    pub parts: BTreeMap<String, Kept>,
    pub settings: BTreeMap<String, Value>,
}

pub fn reply_of(content: &Bound<'_, PyString>, reasoning: Option<&Bound<'_, PyString>>) -> PyResult<Reply> {
    let reasoning = reasoning.map(convert::text).transpose()?.unwrap_or_default();
    Ok(Reply::with_reasoning(&convert::text(content)?, &reasoning))
}

fn json_of(value: &Bound<'_, PyAny>) -> PyResult<Value> {
    Reader::new(1).read(value).or_raise(value.py())
}

/// The group, and a copy of its dict that later changes do not reach.
fn group_of<'py>(given: &Bound<'py, PyDict>) -> PyResult<(Group, Bound<'py, PyDict>)> {
    let (py, copy) = (given.py(), PyDict::new(given.py()));
    let members =
        given.get_item("members")?.ok_or_else(|| PyTypeError::new_err("it needs 'members', a list of cards"))?;
    let members: Vec<Bound<'py, Card>> = members.extract()?;
    let mut group = Group::new(members.iter().map(|card| card.get().inner.clone()));
    copy.set_item("members", members)?;
    for (name, value) in given.copy()? {
        let name: String = name.extract()?;
        if name != "members" {
            let value = json_of(&value)?;
            group = group.set(&name, &value).or_raise(py)?;
            copy.set_item(name, convert::object(py, &value)?)?;
        }
    }
    Ok((group, copy))
}

impl Chat {
    pub fn current(&self, py: Python<'_>) -> PyResult<hognose::Chat> {
        let mut chat = self.base.clone();
        for (name, lorebook) in &self.named_lorebooks {
            chat = chat.named_lorebook(name, &lorebook.borrow(py).inner);
        }
        for item in &self.lorebooks {
            chat = match item.bind(py).cast::<Lorebook>() {
                Ok(lorebook) => chat.lorebook(&lorebook.borrow().inner),
                Err(_) => chat.lorebook_by_name(&convert::text(item.bind(py).cast()?)?),
            };
        }
        Ok(self.scripts.iter().fold(chat, |chat, scripts| chat.regex_scripts(&scripts.borrow(py).inner)))
    }

    pub fn copy(&self, py: Python<'_>) -> Self {
        Self {
            base: self.base.clone(),
            lorebooks: self.lorebooks.iter().map(|lorebook| lorebook.clone_ref(py)).collect(),
            named_lorebooks: self
                .named_lorebooks
                .iter()
                .map(|(name, book)| (name.clone(), book.clone_ref(py)))
                .collect(),
            scripts: self.scripts.iter().map(|scripts| scripts.clone_ref(py)).collect(),
            start: self.start.clone(),
            parts: self.parts.clone(),
            settings: self.settings.clone(),
        }
    }

    fn with(mut self, name: &str, value: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (py, base) = (value.py(), std::mem::take(&mut self.base));
        let mut kept = Kept::of(value);
        self.base = match name {
            "card" => {
                self.parts.remove("group");
                base.card(&value.cast::<Card>()?.get().inner)
            }
            "group" => {
                let (group, copy) = group_of(value.cast()?)?;
                self.parts.remove("card");
                kept = Kept::of(&copy);
                base.group(&group).or_raise(py)?
            }
            "user" => base.user(&convert::text(value.cast()?)?),
            "persona" => base.persona(&convert::text(value.cast()?)?),
            "input" => base.input(&convert::text(value.cast()?)?),
            "type" => base.turn_type(convert::text(value.cast()?)?.parse().or_raise(py)?),
            "quiet_prompt" => base.quiet_prompt(&convert::text(value.cast()?)?),
            "greeting" => base.greeting(value.extract()?),
            "history" | "timed_lore" => {
                let json = json_of(value)?;
                kept = Kept::Json(json.clone());
                if name == "history" { base.history(&json) } else { base.timed_lore(&json) }.or_raise(py)?
            }
            _ => return Self { base, ..self }.with_collection(name, value),
        };
        self.parts.insert(name.into(), kept);
        Ok(self)
    }

    fn with_collection(mut self, name: &str, value: &Bound<'_, PyAny>) -> PyResult<Self> {
        let py = value.py();
        match name {
            "settings" => {
                for (name, value) in
                    json_of(value)?.entries().ok_or_else(|| PyTypeError::new_err("it must be a dict"))?
                {
                    self.base = self.base.set(name, value.clone()).or_raise(py)?;
                    let merged =
                        self.settings.get(name).map_or_else(|| value.clone(), |earlier| merged(earlier, &value));
                    self.settings.insert(name.into(), merged);
                }
            }
            "lorebooks" => {
                self.lorebooks = value.extract()?;
                for item in
                    self.lorebooks.iter().map(|item| item.bind(py)).filter(|item| !item.is_instance_of::<PyString>())
                {
                    item.cast::<Lorebook>()?;
                }
            }
            "named_lorebooks" => self.named_lorebooks = value.extract()?,
            "regex_scripts" => self.scripts = value.extract()?,
            _ => return Err(PyTypeError::new_err("a chat has no such part")),
        }
        Ok(self)
    }

    pub fn with_all(self, parts: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        match parts {
            Some(parts) => convert::settings(&parts, self, Self::with),
            None => Ok(self),
        }
    }
}

/// What a setting comes to when it is given twice: `None` changes nothing, and a dict adds to the earlier one.
fn merged(earlier: &Value, later: &Value) -> Value {
    match (earlier.entries(), later.entries()) {
        (Some(earlier), Some(later)) => {
            let members: BTreeMap<_, _> = earlier.chain(later).filter(|(_, value)| !value.is_null()).collect();
            Value::from_serialize(&members).unwrap_or_else(|_| Value::null())
        }
        _ => if later.is_null() { earlier } else { later }.clone(),
    }
}
