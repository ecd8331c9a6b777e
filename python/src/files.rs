//! SillyTavern's files, and the chat that a prompt is built for. Each is read once, and used many times.

use hognose::Value;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyString};

use crate::convert::{self, Given};
use crate::reader::Reader;
use crate::running::{OrRaise, try_detached};

/// Reads what is given as a path, as the bytes of a file, or as its JSON.
fn read<T: Send>(
    source: &Bound<'_, PyAny>,
    from_bytes: fn(&[u8]) -> hognose::Result<T>,
    from_value: fn(&Value) -> hognose::Result<T>,
) -> PyResult<T> {
    let py = source.py();
    if source.is_instance_of::<PyDict>() || source.is_instance_of::<PyList>() {
        let json = Reader::new(1).read(source).or_raise(py)?;
        return try_detached(py, || from_value(&json));
    }
    let content = if source.is_instance_of::<PyString>() || source.hasattr("__fspath__")? {
        py.import("pathlib")?.call_method1("Path", (source,))?.call_method0("read_bytes")?
    } else {
        source.clone()
    };
    let not_a_file = |_| PyTypeError::new_err("expected a path, the bytes of a file, or its JSON as a dict or a list");
    let bytes = content.cast::<PyBytes>().map_err(not_a_file)?.as_bytes();
    try_detached(py, || from_bytes(bytes))
}

type Listing = Vec<(String, String, bool)>;

fn listing<'i>(items: impl Iterator<Item = (&'i str, &'i str, bool)>) -> Listing {
    items.map(|(identifier, name, is_on)| (identifier.into(), name.into(), is_on)).collect()
}

/// A SillyTavern preset or an exported prompt list, from a path, the bytes of its file, or its JSON.
#[pyclass(module = "hognose")]
pub struct Preset(pub hognose::Preset);

#[pymethods]
impl Preset {
    #[new]
    fn new(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        read(source, hognose::Preset::read, hognose::Preset::from_value).map(Self)
    }

    /// The identifier and the name of each prompt in the order, and whether it is on.
    fn prompts(&self) -> Listing {
        listing(self.0.prompts())
    }

    /// Switches the prompt that has this identifier, or else all that have this name.
    fn switch(&mut self, py: Python<'_>, prompt: &str, on: bool) -> PyResult<()> {
        self.0.switch(prompt, on).or_raise(py)
    }

    /// The preset's own regex scripts.
    #[getter]
    fn regex_scripts(&self) -> RegexScripts {
        RegexScripts(self.0.regex_scripts().clone())
    }

    /// A cheap copy, which is switched apart from this one.
    fn copy(&self) -> Self {
        Self(self.0.clone())
    }
}

/// A character card, from a path, the bytes of its JSON, PNG or .charx file, or its JSON.
#[pyclass(frozen, module = "hognose")]
pub struct Card(hognose::Card);

#[pymethods]
impl Card {
    #[new]
    fn new(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        read(source, hognose::Card::read, hognose::Card::from_value).map(Self)
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// The greeting, and then the alternate ones, with their macros as typed.
    #[getter]
    fn greetings(&self) -> Vec<&str> {
        self.0.greetings().collect()
    }

    /// A copy of the card's own lorebook, if it has one.
    #[getter]
    fn lorebook(&self) -> Option<Lorebook> {
        self.0.lorebook().cloned().map(Lorebook)
    }

    /// A copy of the card's own regex scripts.
    #[getter]
    fn regex_scripts(&self) -> RegexScripts {
        RegexScripts(self.0.regex_scripts().clone())
    }
}

/// A lorebook, from a path, the bytes of its file, or its JSON.
#[pyclass(module = "hognose")]
pub struct Lorebook(hognose::Lorebook);

#[pymethods]
impl Lorebook {
    #[new]
    fn new(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        read(source, hognose::Lorebook::read, hognose::Lorebook::from_value).map(Self)
    }

    /// The identifier and the name of each entry, and whether it is on.
    fn entries(&self) -> Listing {
        listing(self.0.entries())
    }

    /// Switches the entry that has this identifier, or else all that have this name.
    fn switch(&mut self, py: Python<'_>, entry: &str, on: bool) -> PyResult<()> {
        self.0.switch(entry, on).or_raise(py)
    }

    /// A cheap copy, which is switched apart from this one.
    fn copy(&self) -> Self {
        Self(self.0.clone())
    }
}

/// One regex script or a list of them, from a path, the bytes of their file, or their JSON.
#[pyclass(module = "hognose")]
pub struct RegexScripts(hognose::RegexScripts);

#[pymethods]
impl RegexScripts {
    #[new]
    fn new(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        read(source, hognose::RegexScripts::read, hognose::RegexScripts::from_value).map(Self)
    }

    /// The identifier and the name of each script, and whether it is on.
    fn scripts(&self) -> Listing {
        listing(self.0.scripts())
    }

    /// Switches the script that has this identifier, or else all that have this name.
    fn switch(&mut self, py: Python<'_>, script: &str, on: bool) -> PyResult<()> {
        self.0.switch(script, on).or_raise(py)
    }

    /// A cheap copy, which is switched apart from this one.
    fn copy(&self) -> Self {
        Self(self.0.clone())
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
}

impl Chat {
    pub fn current(&self, py: Python<'_>) -> hognose::Chat {
        let chat =
            self.lorebooks.iter().fold(self.base.clone(), |chat, lorebook| chat.lorebook(&lorebook.borrow(py).0));
        self.scripts.iter().fold(chat, |chat, scripts| chat.regex_scripts(&scripts.borrow(py).0))
    }

    fn with(mut self, name: &str, value: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (py, base) = (value.py(), std::mem::take(&mut self.base));
        let json = || Reader::new(1).read(value).or_raise(py);
        self.base = match name {
            "card" => base.card(&value.cast::<Card>()?.get().0),
            "user" => base.user(&convert::text(value.cast()?)?),
            "persona" => base.persona(&convert::text(value.cast()?)?),
            "input" => base.input(&convert::text(value.cast()?)?),
            "history" => base.history(&json()?).or_raise(py)?,
            "greeting" => base.greeting(value.extract()?),
            "settings" => {
                let settings = json()?;
                let mut entries = settings.entries().ok_or_else(|| PyTypeError::new_err("it must be a dict"))?;
                entries.try_fold(base, |chat, (name, value)| chat.set(name, value)).or_raise(py)?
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
        let base = file.map(|file| read(file, hognose::Chat::read, hognose::Chat::from_value)).transpose()?;
        Self { base: base.unwrap_or_default(), lorebooks: Vec::new(), scripts: Vec::new() }.with_all(parts)
    }

    /// A copy with these parts in place of its own. Settings are added to those that it has.
    #[pyo3(signature = (**parts))]
    fn replace(&self, py: Python<'_>, parts: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        let lorebooks = self.lorebooks.iter().map(|lorebook| lorebook.clone_ref(py)).collect();
        let scripts = self.scripts.iter().map(|scripts| scripts.clone_ref(py)).collect();
        Self { base: self.base.clone(), lorebooks, scripts }.with_all(parts)
    }
}
