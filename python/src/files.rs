//! SillyTavern's files, and the chat that a prompt is built for. Each is read once, and used many times.

use std::collections::BTreeMap;

use hognose::Value;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{self, Given};
use crate::finalizing::Imported;
use crate::reader::Reader;
use crate::recipe::{Kept, Recipe, Reduced};
use crate::running::OrRaise;

type Listing = Vec<(String, String, bool)>;

fn listing<'i>(items: impl Iterator<Item = (&'i str, &'i str, bool)>) -> Listing {
    items.map(|(identifier, name, is_on)| (identifier.into(), name.into(), is_on)).collect()
}

/// A SillyTavern preset or an exported prompt list, from a path, the bytes of its file, or its JSON.
#[pyclass(module = "hognose")]
pub struct Preset {
    pub inner: hognose::Preset,
    recipe: Recipe,
}

#[pymethods]
impl Preset {
    #[new]
    fn new(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (inner, source) = Kept::file(source, hognose::Preset::read, hognose::Preset::from_value)?;
        Ok(Self { inner, recipe: Recipe::new::<Self>(source) })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        self.recipe.reduced(py)
    }

    /// The identifier and the name of each prompt in the order, and whether it is on.
    fn prompts(&self) -> Listing {
        listing(self.inner.prompts())
    }

    /// Switches the prompt that has this identifier, or else all that have this name.
    fn switch(&mut self, py: Python<'_>, prompt: &str, on: bool) -> PyResult<()> {
        self.inner.switch(prompt, on).or_raise(py)?;
        self.recipe.note_switch(prompt, on);
        Ok(())
    }

    /// The preset's own regex scripts.
    #[getter]
    fn regex_scripts(&self) -> RegexScripts {
        RegexScripts { inner: self.inner.regex_scripts().clone(), recipe: self.recipe.of_part("regex_scripts") }
    }

    /// A cheap copy, which is switched apart from this one.
    fn copy(&self) -> Self {
        Self { inner: self.inner.clone(), recipe: self.recipe.clone() }
    }
}

/// A character card, from a path, the bytes of its JSON, PNG or .charx file, or its JSON.
#[pyclass(frozen, module = "hognose")]
pub struct Card {
    inner: hognose::Card,
    recipe: Recipe,
}

#[pymethods]
impl Card {
    #[new]
    fn new(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (inner, source) = Kept::file(source, hognose::Card::read, hognose::Card::from_value)?;
        Ok(Self { inner, recipe: Recipe::new::<Self>(source) })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        self.recipe.reduced(py)
    }

    #[getter]
    fn name(&self) -> &str {
        self.inner.name()
    }

    /// The greeting, and then the alternate ones, with their macros as typed.
    #[getter]
    fn greetings(&self) -> Vec<&str> {
        self.inner.greetings().collect()
    }

    /// A copy of the card's own lorebook, if it has one.
    #[getter]
    fn lorebook(&self) -> Option<Lorebook> {
        Some(Lorebook { inner: self.inner.lorebook()?.clone(), recipe: self.recipe.of_part("lorebook") })
    }

    /// A copy of the card's own regex scripts.
    #[getter]
    fn regex_scripts(&self) -> RegexScripts {
        RegexScripts { inner: self.inner.regex_scripts().clone(), recipe: self.recipe.of_part("regex_scripts") }
    }
}

/// A lorebook, from a path, the bytes of its file, or its JSON.
#[pyclass(module = "hognose")]
pub struct Lorebook {
    inner: hognose::Lorebook,
    recipe: Recipe,
}

#[pymethods]
impl Lorebook {
    #[new]
    fn new(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (inner, source) = Kept::file(source, hognose::Lorebook::read, hognose::Lorebook::from_value)?;
        Ok(Self { inner, recipe: Recipe::new::<Self>(source) })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        self.recipe.reduced(py)
    }

    /// The identifier and the name of each entry, and whether it is on.
    fn entries(&self) -> Listing {
        listing(self.inner.entries())
    }

    /// Switches the entry that has this identifier, or else all that have this name.
    fn switch(&mut self, py: Python<'_>, entry: &str, on: bool) -> PyResult<()> {
        self.inner.switch(entry, on).or_raise(py)?;
        self.recipe.note_switch(entry, on);
        Ok(())
    }

    /// A cheap copy, which is switched apart from this one.
    fn copy(&self) -> Self {
        Self { inner: self.inner.clone(), recipe: self.recipe.clone() }
    }
}

/// One regex script or a list of them, from a path, the bytes of their file, or their JSON.
#[pyclass(module = "hognose")]
pub struct RegexScripts {
    inner: hognose::RegexScripts,
    recipe: Recipe,
}

#[pymethods]
impl RegexScripts {
    #[new]
    fn new(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (inner, source) = Kept::file(source, hognose::RegexScripts::read, hognose::RegexScripts::from_value)?;
        Ok(Self { inner, recipe: Recipe::new::<Self>(source) })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        self.recipe.reduced(py)
    }

    /// The identifier and the name of each script, and whether it is on.
    fn scripts(&self) -> Listing {
        listing(self.inner.scripts())
    }

    /// Switches the script that has this identifier, or else all that have this name.
    fn switch(&mut self, py: Python<'_>, script: &str, on: bool) -> PyResult<()> {
        self.inner.switch(script, on).or_raise(py)?;
        self.recipe.note_switch(script, on);
        Ok(())
    }

    /// A cheap copy, which is switched apart from this one.
    fn copy(&self) -> Self {
        Self { inner: self.inner.clone(), recipe: self.recipe.clone() }
    }
}

/// All that a prompt is built from, beside its preset. `file` is one of SillyTavern's chat files to start from.
///
/// Its keyword arguments are `card`, `user`, `persona`, `history`, `greeting`, `input`, `lorebooks` (a list),
/// `regex_scripts` (a list) and `settings` (a dict). A chat never changes, but it follows the switches of its lorebooks
/// and scripts.
#[pyclass(frozen, module = "hognose")]
pub struct Chat {
    /// Without the lorebooks and the scripts.
    base: hognose::Chat,
    lorebooks: Vec<Py<Lorebook>>,
    scripts: Vec<Py<RegexScripts>>,
    /// What else it was made from, for pickling.
    file: Option<Kept>,
    parts: BTreeMap<String, Kept>,
    settings: BTreeMap<String, Value>,
}

impl Chat {
    pub fn current(&self, py: Python<'_>) -> hognose::Chat {
        let chat =
            self.lorebooks.iter().fold(self.base.clone(), |chat, lorebook| chat.lorebook(&lorebook.borrow(py).inner));
        self.scripts.iter().fold(chat, |chat, scripts| chat.regex_scripts(&scripts.borrow(py).inner))
    }

    fn with(mut self, name: &str, value: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (py, base) = (value.py(), std::mem::take(&mut self.base));
        let json = || Reader::new(1).read(value).or_raise(py);
        self.base = match name {
            "card" => base.card(&value.cast::<Card>()?.get().inner),
            "user" => base.user(&convert::text(value.cast()?)?),
            "persona" => base.persona(&convert::text(value.cast()?)?),
            "input" => base.input(&convert::text(value.cast()?)?),
            "history" => {
                let history = json()?;
                self.parts.insert(name.into(), Kept::Json(history.clone()));
                base.history(&history).or_raise(py)?
            }
            "greeting" => base.greeting(value.extract()?),
            "settings" => {
                let settings = json()?;
                let mut chat = base;
                for (name, value) in settings.entries().ok_or_else(|| PyTypeError::new_err("it must be a dict"))? {
                    self.settings.insert(name.into(), value.clone());
                    chat = chat.set(name, value).or_raise(py)?;
                }
                chat
            }
            "lorebooks" => {
                self.lorebooks = value.extract()?;
                base
            }
            "regex_scripts" => {
                self.scripts = value.extract()?;
                base
            }
            _ => return Err(PyTypeError::new_err("a chat has no such part")),
        };
        if matches!(name, "card" | "user" | "persona" | "input" | "greeting") {
            self.parts.insert(name.into(), Kept::of(value));
        }
        Ok(self)
    }

    fn with_all(self, parts: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        match parts {
            Some(parts) => convert::settings(&parts, self, Self::with),
            None => Ok(self),
        }
    }
}

#[pymethods]
impl Chat {
    #[new]
    #[pyo3(signature = (file = None, **parts))]
    fn new(file: Given, parts: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        let (base, file) =
            file.map(|file| Kept::file(file, hognose::Chat::read, hognose::Chat::from_value)).transpose()?.unzip();
        let base = base.unwrap_or_default();
        Self {
            base,
            lorebooks: Vec::new(),
            scripts: Vec::new(),
            file,
            parts: BTreeMap::new(),
            settings: BTreeMap::new(),
        }
        .with_all(parts)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        static CHAT: Imported = Imported::new("hognose._files", "chat");
        let settings = PyDict::new(py);
        for (name, value) in &self.settings {
            settings.set_item(name, convert::object(py, value)?)?;
        }
        let parts = PyDict::new(py);
        for (name, part) in &self.parts {
            parts.set_item(name, part.object(py)?)?;
        }
        parts.set_item("settings", settings)?;
        parts.set_item("lorebooks", &self.lorebooks)?;
        parts.set_item("regex_scripts", &self.scripts)?;
        let file = self.file.as_ref().map(|file| file.object(py)).transpose()?;
        Ok((CHAT.get(py)?.clone(), (py.get_type::<Self>(), file, parts).into_pyobject(py)?))
    }

    /// A copy with these parts in place of its own. Settings are added to those that it has.
    #[pyo3(signature = (**parts))]
    fn replace(&self, py: Python<'_>, parts: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        let lorebooks = self.lorebooks.iter().map(|lorebook| lorebook.clone_ref(py)).collect();
        let scripts = self.scripts.iter().map(|scripts| scripts.clone_ref(py)).collect();
        Self {
            base: self.base.clone(),
            lorebooks,
            scripts,
            file: self.file.clone(),
            parts: self.parts.clone(),
            settings: self.settings.clone(),
        }
        .with_all(parts)
    }
}
