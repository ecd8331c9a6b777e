//! What Python can ask of a chat.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString};

use crate::chat::{Chat, Start, reply_of};
use crate::convert::{self, Given};
use crate::engine::Engine;
use crate::files::Preset;
use crate::finalizing::Imported;
use crate::reader::Reader;
use crate::recipe::{Kept, Reduced};
use crate::running::{self, OrRaise};

/// The parts that a turn uses up, or that it leaves in the chat's file.
const OF_ONE_TURN: [&str; 6] = ["history", "greeting", "input", "type", "quiet_prompt", "timed_lore"];

#[pymethods]
impl Chat {
    #[new]
    #[pyo3(signature = (file = None, **parts))]
    fn new(file: Given, parts: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        let (base, file) =
            file.map(|file| Kept::file(file, hognose::Chat::read, hognose::Chat::from_value)).transpose()?.unzip();
        Self {
            base: base.unwrap_or_default(),
            lorebooks: Vec::new(),
            named_lorebooks: BTreeMap::new(),
            scripts: Vec::new(),
            start: file.map_or(Start::Nothing, Start::File),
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
        parts.set_item("named_lorebooks", &self.named_lorebooks)?;
        parts.set_item("regex_scripts", &self.scripts)?;
        let file = match &self.start {
            Start::Nothing => None,
            Start::File(file) => Some(file.object(py)?),
            Start::Turn(chat) => Some(PyBytes::new(py, chat.to_file().as_bytes()).into_any()),
        };
        Ok((CHAT.get(py)?.clone(), (py.get_type::<Self>(), file, parts).into_pyobject(py)?))
    }

    /// A copy with these parts in place of its own. Settings are added to those that it has.
    #[pyo3(signature = (**parts))]
    fn replace(&self, py: Python<'_>, parts: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        self.copy(py).with_all(parts)
    }

    /// The chat for the next turn, from the response to this chat's prompt and the model's reply. It has the history, the
    /// variables and the timed lore.
    #[pyo3(signature = (engine, preset, response, reply, reasoning = None))]
    fn next(
        &self,
        engine: &Engine,
        preset: &Bound<'_, Preset>,
        response: &Bound<'_, PyDict>,
        reply: &Bound<'_, PyString>,
        reasoning: Option<&Bound<'_, PyString>>,
    ) -> PyResult<Self> {
        let (py, preset) = (preset.py(), preset.borrow().inner.clone());
        let needed = PyDict::new(py);
        for (name, value) in response.copy()? {
            if !["messages", "explanation"].contains(&&*convert::text(name.cast()?)?) {
                needed.set_item(name, value)?;
            }
        }
        let (response, reply, chat) =
            (Reader::new(3).read(&needed).or_raise(py)?, reply_of(reply, reasoning)?, self.current(py)?);
        let after = running::output(py, || chat.next_from_value(&engine.inner, &preset, &response, reply.clone()))?;
        let mut next = self.copy(py);
        next.base = after.without_books_and_scripts();
        next.start = Start::Turn(next.base.clone());
        next.parts.retain(|name, _| !OF_ONE_TURN.contains(&name.as_str()));
        Ok(next)
    }

    /// A copy of the messages so far.
    #[getter]
    fn history<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert::object(py, &self.base.messages())
    }

    /// A copy of the variables that its file or earlier turns have left.
    #[getter]
    fn variables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert::object(py, self.base.variables().as_value())
    }

    /// The bytes of a chat file, which SillyTavern opens and `Chat` reads back.
    fn to_file<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, self.base.to_file().as_bytes())
    }
}
