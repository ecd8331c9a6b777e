//! One of many rows that a program or a template is run for.

use crate::data::{Field, Variables};
use crate::runtime::lookup::Lookup;

/// The variables of one row, for [`Template::render_row`](crate::Template::render_row) and
/// [`Program::value_of_row`](crate::Program::value_of_row).
///
/// A host that keeps its rows in a form of its own asks once for the [`paths`](crate::Template::paths) that are read. For
/// each row it then gives a [`Field`] for each path, and the run reads those in place.
///
/// ```
/// use hognose::{Engine, Field, Lookup, Options, PathStep, Result, Row, Value};
///
/// struct Guest {
///     name: String,
/// }
///
/// impl Lookup for Guest {
///     fn variable(&self, name: &str) -> Result<Option<Value>> {
///         Ok((name == "name").then(|| self.name.as_str().into()))
///     }
///
///     fn names(&self) -> Result<Vec<String>> {
///         Ok(vec!["name".into()])
///     }
/// }
///
/// let line = Engine::new().template("Hello, {{name}}. ")?;
/// assert_eq!(line.paths(), [[PathStep::Key("name")]]);
/// let mut out = String::new();
/// for guest in ["Mara", "Ilse"].map(|name| Guest { name: name.into() }) {
///     let fields = [Field::from(guest.name.as_str())];
///     line.render_row(&mut out, &Row::of_fields(&fields, &guest), &Options::new())?;
/// }
/// assert_eq!(out, "Hello, Mara. Hello, Ilse. ");
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Row<'r> {
    pub(super) variables: Option<&'r Variables>,
    pub(super) fields: &'r [Field<'r>],
    pub(super) lookup: Option<&'r dyn Lookup>,
    pub(super) number: u64,
}

impl<'r> Row<'r> {
    /// A row that is a table of variables.
    #[inline]
    pub fn new(variables: &'r Variables) -> Self {
        Self { variables: Some(variables), fields: &[], lookup: None, number: 0 }
    }

    /// A row whose variables are those of `lookup`. `fields` are what it has at each of the paths, in their order. The lookup
    /// is asked for whatever else the run reads, such as a list, or a path that the code computes.
    #[inline]
    pub fn of_fields(fields: &'r [Field<'r>], lookup: &'r dyn Lookup) -> Self {
        Self { variables: None, fields, lookup: Some(lookup), number: 0 }
    }

    /// Says which row it is, from 0. Under one seed, rows with different numbers roll different dice.
    #[inline]
    pub fn number(self, number: u64) -> Self {
        Self { number, ..self }
    }
}
