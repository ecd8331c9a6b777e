//! What one of Python's objects reads as. `hognose/_data.py` decides that for each class that is not one of JSON's.

use std::cell::RefCell;
use std::rc::Rc;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType};

use crate::finalizing::{self, Imported};

const DATA: &str = "hognose._data";
static SHAPE_OF: Imported = Imported::new(DATA, "shape_of");
static CLASS_TO_READ: Imported = Imported::new(DATA, "class_to_read");
static PASSIVE_FIELDS: Imported = Imported::new(DATA, "passive_fields");
static MEMBER: Imported = Imported::new(DATA, "member");
static KEYS: Imported = Imported::new(DATA, "keys");
static CONVERTED: Imported = Imported::new(DATA, "converted");
static MISSING: Imported = Imported::new(DATA, "MISSING");

const KEPT_SHAPES: usize = 127;
/// An enum's value can be another enum, but not for ever.
const MOST_UNWRAPPINGS: usize = 8;

/// The types that cross as their text.
#[derive(Clone, Copy)]
pub enum Written {
    Decimal,
    Date,
    Time,
    DateTime { is_folded: bool },
}

pub enum Form<'py> {
    Null,
    Bool(bool),
    Integer(Bound<'py, PyAny>),
    Float(f64),
    Text(Bound<'py, PyString>),
    Written(Written, String),
    Microseconds(i128),
    List(Bound<'py, PyList>),
    /// With the names of its fields, if it has any.
    Tuple(Bound<'py, PyTuple>, Option<Bound<'py, PyTuple>>),
    Record(Record<'py>),
    /// It reads as what this function makes of it, which may take long.
    Convertible(Bound<'py, PyAny>),
    Unknown,
}

/// An object that reads as a dict.
pub enum Record<'py> {
    Dict(Bound<'py, PyDict>),
    Mapping(Bound<'py, PyAny>),
    /// A dataclass or a model, with how to read each field, and whether it can have extra ones.
    Fields(Bound<'py, PyAny>, Bound<'py, PyDict>, bool),
}

/// An object, and the class that the models in it were declared with.
#[derive(Clone)]
pub struct Member<'py> {
    pub object: Bound<'py, PyAny>,
    pub declared: Option<Bound<'py, PyType>>,
}

enum Kind {
    Builtin,
    Mapping,
    Fields(Py<PyDict>, bool),
    NamedTuple(Py<PyTuple>),
    Scalar(Py<PyAny>),
    Container(Py<PyAny>),
    Written(Written, Py<PyAny>),
    Duration(Py<PyAny>),
    Unknown,
}

struct Shape {
    class: Py<PyType>,
    kind: Kind,
    is_data_in_plans: bool,
    /// The fields that can be read without running any of the caller's code.
    passive_fields: Option<Py<PyDict>>,
}

impl Shape {
    #[inline]
    fn of(class: &Bound<'_, PyType>) -> PyResult<Rc<Self>> {
        thread_local! {
            static RECENT: RefCell<[Option<Rc<Shape>>; KEPT_SHAPES]> = const { RefCell::new([const { None }; KEPT_SHAPES]) };
        }
        let place = class.as_ptr().addr() / 16 % KEPT_SHAPES;
        let known = RECENT.try_with(|recent| recent.borrow()[place].clone()).ok().flatten();
        if let Some(shape) = known.filter(|shape| shape.class.is(class)) {
            return Ok(shape);
        }
        let shape = Rc::new(Self::asked_for(class)?);
        drop(RECENT.try_with(|recent| recent.borrow_mut()[place].replace(Rc::clone(&shape))));
        Ok(shape)
    }

    #[cold]
    fn asked_for(class: &Bound<'_, PyType>) -> PyResult<Self> {
        let (name, how, is_data_in_plans): (String, Bound<'_, PyAny>, bool) =
            SHAPE_OF.call(class.py(), (class,))?.extract()?;
        let kind = match &*name {
            "builtin" => Kind::Builtin,
            "mapping" => Kind::Mapping,
            "fields" => how.extract().map(|(fields, has_extras)| Kind::Fields(fields, has_extras))?,
            "named tuple" => Kind::NamedTuple(how.cast_into()?.unbind()),
            "scalar" => Kind::Scalar(how.unbind()),
            "container" => Kind::Container(how.unbind()),
            "decimal" => Kind::Written(Written::Decimal, how.unbind()),
            "date" => Kind::Written(Written::Date, how.unbind()),
            "time" => Kind::Written(Written::Time, how.unbind()),
            "datetime" => Kind::Written(Written::DateTime { is_folded: false }, how.unbind()),
            "timedelta" => Kind::Duration(how.unbind()),
            _ => Kind::Unknown,
        };
        let passive_fields = match &kind {
            Kind::Fields(fields, _) => Some(PASSIVE_FIELDS.call(class.py(), (class, fields))?.cast_into()?.unbind()),
            _ => None,
        };
        Ok(Self { class: class.clone().unbind(), kind, is_data_in_plans, passive_fields })
    }
}

impl<'py> Form<'py> {
    /// The form of an object that is of exactly one of JSON's types, or is a tuple.
    #[inline(always)]
    pub fn of_plain(object: &Bound<'py, PyAny>) -> Option<Self> {
        Some(if let Ok(text) = object.cast_exact::<PyString>() {
            Self::Text(text.clone())
        } else if object.is_exact_instance_of::<PyInt>() {
            Self::Integer(object.clone())
        } else if let Ok(dict) = object.cast_exact::<PyDict>() {
            Self::Record(Record::Dict(dict.clone()))
        } else if let Ok(number) = object.cast_exact::<PyFloat>() {
            Self::Float(number.value())
        } else if let Ok(truth) = object.cast_exact::<PyBool>() {
            Self::Bool(truth.is_true())
        } else if let Ok(list) = object.cast_exact::<PyList>() {
            Self::List(list.clone())
        } else if object.is_none() {
            Self::Null
        } else {
            Self::Tuple(object.cast_exact().ok()?.clone(), None)
        })
    }

    #[inline(always)]
    pub fn of(object: &Bound<'py, PyAny>, declared: Option<&Bound<'py, PyType>>) -> PyResult<Self> {
        match Self::of_plain(object) {
            Some(form) => Ok(form),
            None => Self::of_other(object, declared, MOST_UNWRAPPINGS),
        }
    }

    #[inline(never)]
    fn of_other(
        object: &Bound<'py, PyAny>,
        declared: Option<&Bound<'py, PyType>>,
        unwrappings: usize,
    ) -> PyResult<Self> {
        let py = object.py();
        let mut class = object.get_type();
        if let Some(declared) = declared.filter(|declared| !declared.is(&class)) {
            class = CLASS_TO_READ.call(py, (object, declared))?.cast_into()?;
        }
        let apply = |function: &Py<PyAny>| finalizing::call(function.bind(py), (object,), None);
        Ok(match &Shape::of(&class)?.kind {
            Kind::Fields(fields, has_extras) => {
                Self::Record(Record::Fields(object.clone(), fields.bind(py).clone(), *has_extras))
            }
            Kind::Mapping => Self::Record(Record::Mapping(object.clone())),
            Kind::Builtin if let Ok(text) = object.cast::<PyString>() => Self::Text(text.clone()),
            Kind::Builtin if let Ok(number) = object.cast::<PyFloat>() => Self::Float(number.value()),
            Kind::Builtin => Self::Integer(object.clone()),
            Kind::NamedTuple(names) => Self::Tuple(object.cast::<PyTuple>()?.clone(), Some(names.bind(py).clone())),
            Kind::Scalar(unwrap) if unwrappings > 0 => {
                let inner = apply(unwrap)?;
                match Self::of_plain(&inner).map_or_else(|| Self::of_other(&inner, None, unwrappings - 1), Ok)? {
                    // What is to be converted is the inner object.
                    Self::Convertible(_) | Self::Unknown => Self::Convertible(unwrap.bind(py).clone()),
                    form => form,
                }
            }
            Kind::Container(convert) | Kind::Scalar(convert) => Self::Convertible(convert.bind(py).clone()),
            Kind::Written(Written::DateTime { .. }, write) => {
                let is_folded = finalizing::attribute(object, intern!(py, "fold"))?.is_truthy()?;
                Self::Written(Written::DateTime { is_folded }, apply(write)?.extract()?)
            }
            Kind::Written(kind, write) => Self::Written(*kind, apply(write)?.extract()?),
            Kind::Duration(fields) => {
                let (days, seconds, microseconds): (i64, i64, i64) = apply(fields)?.extract()?;
                Self::Microseconds(
                    (i128::from(days) * 86_400 + i128::from(seconds)) * 1_000_000 + i128::from(microseconds),
                )
            }
            Kind::Unknown => Self::Unknown,
        })
    }
}

/// Whether a plan reads this object, and does not merely pass it on.
pub fn is_data_in_plans(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(Form::of_plain(object).is_some() || Shape::of(&object.get_type())?.is_data_in_plans)
}

/// A field of a model or a dataclass, if reading it ahead of time can have no effect.
#[inline]
pub fn passive_field<'py>(of: &Member<'py>, name: &Bound<'py, PyAny>) -> PyResult<Option<Member<'py>>> {
    let class = of.object.get_type();
    if of.declared.as_ref().is_some_and(|declared| !declared.is(&class)) {
        return Ok(None);
    }
    let shape = Shape::of(&class)?;
    let Some(fields) = &shape.passive_fields else { return Ok(None) };
    field(&of.object, fields.bind(name.py()), false, name)
}

fn unless_missing(object: Bound<'_, PyAny>) -> PyResult<Option<Bound<'_, PyAny>>> {
    Ok((!object.is(MISSING.get(object.py())?)).then_some(object))
}

/// What an object whose form is unknown reads as, if anything. `default` is the host's function for such objects.
pub fn converted<'py>(object: &Bound<'py, PyAny>, default: Option<&Py<PyAny>>) -> PyResult<Option<Bound<'py, PyAny>>> {
    unless_missing(CONVERTED.call(object.py(), (object, default))?)
}

/// What a table reads as, if that is a [`Record`]. A named tuple is one here.
pub fn as_table<'py>(table: &Bound<'py, PyAny>, default: Option<&Py<PyAny>>) -> PyResult<Option<Bound<'py, PyAny>>> {
    let converted = match Form::of(table, None)? {
        Form::Record(_) => return Ok(Some(table.clone())),
        Form::Tuple(items, Some(names)) => {
            let dict = PyDict::new(table.py());
            names.iter().zip(items).try_for_each(|(name, item)| dict.set_item(name, item))?;
            return Ok(Some(dict.into_any()));
        }
        Form::Convertible(convert) => Some(finalizing::call(&convert, (table,), None)?),
        Form::Unknown => converted(table, default)?,
        _ => None,
    };
    match converted {
        Some(converted) if matches!(Form::of(&converted, None)?, Form::Record(_)) => Ok(Some(converted)),
        _ => Ok(None),
    }
}

impl<'py> Record<'py> {
    /// `declared` is the class that the models in this record were declared with.
    #[inline(always)]
    pub fn get(&self, key: &Bound<'py, PyAny>, declared: Option<&Bound<'py, PyType>>) -> PyResult<Option<Member<'py>>> {
        let found = match self {
            Self::Dict(dict) => dict.get_item(key)?,
            Self::Mapping(mapping) => unless_missing(MEMBER.call(key.py(), (mapping, key))?)?,
            Self::Fields(object, fields, has_extras) => return field(object, fields, *has_extras, key),
        };
        Ok(found.map(|object| Member { object, declared: declared.cloned() }))
    }

    /// A model may turn out to have no member for one of these.
    pub fn keys(&self) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let keys = match self {
            Self::Dict(dict) => dict.keys(),
            Self::Mapping(mapping) => KEYS.call(mapping.py(), (mapping,))?.cast_into()?,
            Self::Fields(object, fields, true) if let Some(extras) = extras(object)? => {
                return Ok(fields.keys().iter().chain(extras.keys()).collect());
            }
            Self::Fields(_, fields, _) => fields.keys(),
        };
        Ok(keys.iter().collect())
    }
}

#[inline]
fn field<'py>(
    object: &Bound<'py, PyAny>,
    fields: &Bound<'py, PyDict>,
    has_extras: bool,
    name: &Bound<'py, PyAny>,
) -> PyResult<Option<Member<'py>>> {
    let found = match fields.get_item(name)? {
        Some(how) if how.is_none() || how.is_instance_of::<PyType>() => {
            let declared = if how.is_none() { None } else { how.cast_into().ok() };
            return Ok(Some(Member { object: finalizing::attribute(object, name)?, declared }));
        }
        Some(dump) => unless_missing(finalizing::call(&dump, (object,), None)?)?,
        None if has_extras && let Some(extras) = extras(object)? => extras.get_item(name)?,
        None => None,
    };
    Ok(found.map(|object| Member { object, declared: None }))
}

fn extras<'py>(model: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyDict>>> {
    Ok(finalizing::attribute(model, intern!(model.py(), "__pydantic_extra__"))?.cast_into().ok())
}
