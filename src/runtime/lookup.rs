//! Variables that the host hands over only when a run reads them.

use std::fmt;

use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::data::path::{Path, Step};
use crate::data::{Val, Value, Variables};
use crate::runtime::heap::Heap;

/// A table that stays in the host's own form, so that a run pays only for what it reads. See
/// [`Options::lookup`](crate::Options::lookup).
///
/// ```
/// use std::sync::Arc;
///
/// use hognose::{Engine, Lookup, Options, Result, Value, Variables};
///
/// struct Squares;
///
/// impl Lookup for Squares {
///     fn variable(&self, name: &str) -> Result<Option<Value>> {
///         Ok(name.parse::<i32>().ok().map(|n| i64::from(n).pow(2).into()))
///     }
///
///     fn names(&self) -> Result<Vec<String>> {
///         Ok(Vec::new())
///     }
/// }
///
/// let options = Options::new().lookup(Arc::new(Squares));
/// assert_eq!(Engine::new().render_with("{{getvar:12}}", &Variables::new(), &options)?, "144");
/// # Ok::<(), hognose::Error>(())
/// ```
pub trait Lookup: Send + Sync {
    /// The whole variable of exactly this name, if there is one. A run keeps what it is given.
    ///
    /// # Errors
    /// An error ends the run.
    fn variable(&self, name: &str) -> Result<Option<Value>>;

    /// The names of all the variables, for a run that reads the whole table or looks for the name that was meant.
    ///
    /// # Errors
    /// An error ends the run.
    fn names(&self) -> Result<Vec<String>>;

    /// A chance to answer a read of one small value without making the variable that it is in. If `read` is given no
    /// answer, [`variable`](Self::variable) is called.
    fn peek(&self, read: Peek<'_, '_, '_>) {
        let _ = read;
    }
}

impl Lookup for Variables {
    fn variable(&self, name: &str) -> Result<Option<Value>> {
        Ok(self.get(name))
    }

    fn names(&self) -> Result<Vec<String>> {
        Ok(self.as_value().entries().into_iter().flatten().map(|(name, _)| name.into()).collect())
    }
}

impl fmt::Debug for dyn Lookup + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Lookup")
    }
}

/// One step of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PathStep<'a> {
    /// A key of an object.
    Key(&'a str),
    /// An index into a list, where a negative one counts from the end, or an integer key of an object.
    Index(i64),
}

/// The steps of a path that follow its variable.
#[inline]
pub(crate) fn steps_of(path: Path<'_>) -> impl Iterator<Item = PathStep<'_>> {
    path.steps().iter().map(move |&step| match step {
        Step::Key { name, hash } => PathStep::Key(path.key(name, hash).name()),
        Step::Index(index) => PathStep::Index(index),
    })
}

/// A read of one path, which [`Lookup::peek`] may answer. An answer is not kept, so it should be short.
pub struct Peek<'p, 'h, 'm> {
    pub(crate) path: Path<'p>,
    pub(crate) heap: &'p mut Heap<'h>,
    pub(crate) meter: &'p mut Meter<'m>,
    pub(crate) answer: &'p mut Option<Result<Option<Val>>>,
}

impl<'p> Peek<'p, '_, '_> {
    /// The name of the variable.
    #[inline]
    pub fn name(&self) -> &'p str {
        self.path.variable().name()
    }

    /// The whole path, as it was written.
    pub fn path(&self) -> &'p str {
        self.path.text()
    }

    /// The way from there to the value.
    #[inline]
    pub fn steps(&self) -> impl Iterator<Item = PathStep<'p>> + use<'p> {
        steps_of(self.path)
    }

    #[inline]
    fn found(self, value: Val) {
        *self.answer = Some(Ok(Some(value)));
    }

    /// Answers that nothing is there.
    #[inline]
    pub fn missing(self) {
        *self.answer = Some(Ok(None));
    }

    /// Answers with `None`.
    #[inline]
    pub fn null(self) {
        self.found(Val::None);
    }

    /// Answers with a bool.
    #[inline]
    pub fn boolean(self, truth: bool) {
        self.found(truth.into());
    }

    /// Answers with an integer.
    #[inline]
    pub fn integer(self, number: i64) {
        self.found(Val::Int(number));
    }

    /// Answers with a float.
    #[inline]
    pub fn float(self, number: f64) {
        self.found(number.into());
    }

    /// Answers with any value that is no container, or ends the run with an error.
    ///
    /// A container is left to [`Lookup::variable`], because two reads of it must give the same one.
    pub fn value(self, value: Result<Value>) {
        match value {
            Ok(Value { root, .. }) if root.is_container() => {}
            Ok(Value { document, root: Val::Str(text) }) => self.text(document.text(text)),
            Ok(Value { root: root @ (Val::None | Val::True | Val::False | Val::Int(_) | Val::Float(_)), .. }) => {
                self.found(root)
            }
            Ok(Value { document, root }) => {
                *self.answer = Some(self.heap.import(&document, root, self.meter).map(Some))
            }
            Err(error) => *self.answer = Some(Err(error.ending_the_run())),
        }
    }

    /// Answers with a text, whose copy the run pays for.
    #[inline]
    pub fn text(self, text: &str) {
        *self.answer = Some(self.heap.add_text(text, self.meter).map(|text| Some(Val::Str(text))));
    }
}

impl fmt::Debug for Peek<'_, '_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Peek").field(&self.path.text()).finish()
    }
}
