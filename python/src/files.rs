//! SillyTavern's files. Each is read once, and used many times.

use pyo3::prelude::*;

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
    pub inner: hognose::Card,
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
    pub inner: hognose::Lorebook,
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
    pub inner: hognose::RegexScripts,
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
