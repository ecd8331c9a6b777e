//! A caller's table as a row: what compiled code names in it is picked out ahead of the run, and read in place.

use hognose::{Field, PathStep, Row};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};

use crate::convert::Given;
use crate::lazy::{Lazy, position};
use crate::reader::Converter;
use crate::running::OrRaise;
use crate::shape::{self, Member};
use crate::variables;

/// Most code names no more paths than this, and then their fields are on the stack.
const FEW: usize = 8;

enum Step {
    Key(Py<PyAny>),
    Index(i64),
}

type Path = Box<[Step]>;

/// The paths of some compiled code, with Python's strings for their keys. They are made for its first run.
pub struct Slots(PyOnceLock<Box<[Path]>>);

/// What a path leads to.
enum Picked<'py> {
    Unread,
    Missing,
    Object(Bound<'py, PyAny>),
}

impl Slots {
    pub fn new() -> Self {
        Self(PyOnceLock::new())
    }

    /// Does `work` with the row for a `variables` argument. `paths` gives those of the code.
    #[inline(always)]
    pub fn with_row<'p, T>(
        &self,
        paths: impl FnOnce() -> Vec<Vec<PathStep<'p>>>,
        given: Given,
        default: &Converter,
        work: impl FnOnce(&Row) -> PyResult<T>,
    ) -> PyResult<T> {
        let lazy = given.map(|table| Lazy::new(table, default).or_raise(table.py())).transpose()?.flatten();
        let (Some(lazy), Some(given)) = (&lazy, given) else {
            return work(&Row::new(&*variables::table(given, default)?));
        };
        let py = given.py();
        let table = lazy.table().bind(py);
        let paths = self.0.get_or_init(py, || paths().iter().map(|path| with_strings(py, path)).collect());
        // These keep the strings alive, whatever becomes of the table during the run.
        let (mut few_picked, mut many_picked, mut few_fields, mut many_fields);
        let (picked, fields): (&mut [Picked], &mut [Field]) = if paths.len() <= FEW {
            few_picked = [const { Picked::Unread }; FEW];
            few_fields = [Field::UNREAD; FEW];
            (&mut few_picked, &mut few_fields[..paths.len()])
        } else {
            many_picked = paths.iter().map(|_| Picked::Unread).collect::<Vec<_>>();
            many_fields = vec![Field::UNREAD; paths.len()];
            (&mut many_picked, &mut many_fields)
        };
        for ((path, picked), field) in paths.iter().zip(picked).zip(&mut *fields) {
            *picked = match pick(table, path) {
                Ok(picked) => picked,
                // It is raised again if the run reads the path.
                Err(raised) if raised.is_instance_of::<PyException>(py) => continue,
                Err(interrupt) => return Err(interrupt),
            };
            *field = picked.field();
        }
        work(&Row::of_fields(fields, lazy))
    }
}

/// They are not interned, because Python 3.12 never frees a string that is.
fn with_strings(py: Python<'_>, path: &[PathStep]) -> Path {
    let step = |step: &PathStep| match *step {
        PathStep::Key(name) => Some(Step::Key(PyString::new(py, name).into_any().unbind())),
        PathStep::Index(index) => Some(Step::Index(index)),
        _ => None,
    };
    path.iter().map(step).collect::<Option<_>>().unwrap_or_default()
}

#[inline(always)]
fn pick<'py>(table: &Bound<'py, PyAny>, path: &[Step]) -> PyResult<Picked<'py>> {
    let (Ok(dict), [Step::Key(name), further @ ..]) = (table.cast_exact::<PyDict>(), path) else {
        return follow(table.clone(), path);
    };
    match dict.get_item(name.bind(table.py()))? {
        None => Ok(Picked::Missing),
        Some(object) if further.is_empty() => Ok(Picked::Object(object)),
        Some(object) => follow(object, further),
    }
}

/// It goes only through what runs none of the caller's code, because the run may never read the path.
#[inline(never)]
fn follow<'py>(object: Bound<'py, PyAny>, steps: &[Step]) -> PyResult<Picked<'py>> {
    let py = object.py();
    let mut member = Member { object, declared: None };
    for step in steps {
        let inner = match step {
            Step::Key(name) if let Ok(dict) = member.object.cast_exact::<PyDict>() => {
                dict.get_item(name.bind(py))?.map(|object| Member { object, declared: member.declared })
            }
            Step::Key(name) => shape::passive_field(&member, name.bind(py))?,
            Step::Index(index) if let Ok(list) = member.object.cast_exact::<PyList>() => {
                let item = position(*index, list.len()).map(|at| list.get_item(at)).transpose()?;
                item.map(|object| Member { object, declared: member.declared })
            }
            Step::Index(_) => None,
        };
        let Some(inner) = inner else { return Ok(Picked::Unread) };
        member = inner;
    }
    Ok(Picked::Object(member.object))
}

impl Picked<'_> {
    #[inline(always)]
    fn field(&self) -> Field<'_> {
        let object = match self {
            Self::Unread => return Field::UNREAD,
            Self::Missing => return Field::MISSING,
            Self::Object(object) => object,
        };
        if let Ok(text) = object.cast_exact::<PyString>() {
            text.to_str().map_or(Field::UNREAD, Field::from)
        } else if object.is_exact_instance_of::<PyInt>() {
            object.extract::<i64>().map_or(Field::UNREAD, Field::from)
        } else if let Ok(number) = object.cast_exact::<PyFloat>() {
            number.value().into()
        } else if let Ok(truth) = object.cast_exact::<PyBool>() {
            truth.is_true().into()
        } else if object.is_none() {
            Field::NULL
        } else {
            Field::UNREAD
        }
    }
}
