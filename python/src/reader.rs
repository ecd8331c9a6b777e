//! Python's objects to the engine's values.

use std::collections::BTreeMap;

use hognose::{Error, ErrorKind, Value, ValueBuilder};
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyDate, PyDateTime, PyDelta, PyDict, PyFloat, PyInt, PyList, PyString, PyTime, PyTuple, PyType,
};

use crate::convert::text;
use crate::shape::{self, Record};
use crate::variables::Variables;

/// How deep one variable's value may be.
pub const NESTING: usize = 100;

/// How many digits the integers beyond 64 bits may have together. Converting one takes time by the square of its length,
/// so its digits count once more for each 1,000 of them.
const MOST_DIGITS: usize = 32_000_000;

/// The classes whose instances a plan may use.
pub type Classes = [(Py<PyType>, String)];

/// Objects that are not data, by their address, each with the handle that stands for it.
pub type Handles = BTreeMap<usize, Value>;

pub fn refusal(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Request, message)
}

/// Where in a container the reader is.
enum Place<'py> {
    Index(usize),
    Key(Bound<'py, PyString>),
}

/// Reads one Python object into a value.
pub struct Reader<'r, 'py> {
    builder: ValueBuilder,
    /// The open containers, from the outermost.
    open: Vec<(Bound<'py, PyAny>, Place<'py>)>,
    deepest: usize,
    /// How much more text there may be.
    room: usize,
    /// The digits that have been converted, for this value and those read with it.
    digits: usize,
    /// If given, an object that is not data becomes a handle.
    classes: Option<&'r Classes>,
    /// If given, the name of the variable that is read, in which what is not data is an error only once a run reads it.
    variable: Option<&'r str>,
    handles: Option<&'r Handles>,
}

impl<'r, 'py> Reader<'r, 'py> {
    /// `levels` is how many containers are around a variable's value: one in a table, and two in a request.
    pub fn new(levels: usize) -> Self {
        let (builder, deepest) = (ValueBuilder::new(), NESTING + levels);
        Self {
            builder,
            open: Vec::new(),
            deepest,
            room: usize::MAX,
            digits: 0,
            classes: None,
            variable: None,
            handles: None,
        }
    }

    /// For what is already `depth` containers down in a variable.
    pub fn below(depth: usize) -> Self {
        Self { deepest: NESTING.saturating_sub(depth), ..Self::new(0) }
    }

    pub fn of_variable(name: &'r str) -> Self {
        Self { variable: Some(name), ..Self::new(0) }
    }

    pub fn within(self, request_bytes: usize) -> Self {
        Self { room: request_bytes, ..self }
    }

    pub fn with_handles(self, classes: Option<&'r Classes>) -> Self {
        Self { classes, ..self }
    }

    pub fn giving_back(self, handles: &'r Handles) -> Self {
        Self { handles: Some(handles), ..self }
    }

    pub fn read(self, object: &Bound<'py, PyAny>) -> hognose::Result<Value> {
        self.read_among(object, &mut 0)
    }

    /// As [`Self::read`], for one of several values that share a count of digits.
    pub fn read_among(mut self, object: &Bound<'py, PyAny>, digits: &mut usize) -> hognose::Result<Value> {
        self.digits = *digits;
        let added = self.add(object).map_err(|error| self.placed(error.message()));
        *digits = self.digits;
        added.and_then(|()| self.builder.finish())
    }

    /// An error that gives the way to where the reader is.
    fn placed(&self, problem: &str) -> Error {
        let key = |key: &str| format!("[{:?}]", key.chars().take(40).collect::<String>());
        let places = self.open.iter().map(|(_, place)| match place {
            Place::Index(at) => format!("[{at}]"),
            Place::Key(name) => key(&name.to_string_lossy()),
        });
        let steps: Vec<_> = self.variable.map(key).into_iter().chain(places).take(9).collect();
        match steps.len() {
            0 => refusal(problem),
            1..=8 => refusal(format_args!("{problem}, at {}", steps.concat())),
            _ => refusal(format_args!("{problem}, at {}...", steps[..8].concat())),
        }
    }

    /// Meets an object that is not data.
    #[cold]
    fn refuse(&mut self, object: &Bound<'py, PyAny>, problem: impl ToString) -> hognose::Result<()> {
        if let Some(handle) = self.handles.and_then(|handles| handles.get(&object.as_ptr().addr())) {
            return self.builder.value(handle).map(drop);
        } else if self.variable.is_none() {
            return Err(refusal(problem.to_string()));
        }
        let error = self.placed(&problem.to_string());
        let name = format!("{} object", type_name(object));
        self.spend(name.len() + error.message().len())?;
        self.builder.value(&Value::unreadable(error, &name, object.clone().unbind())).map(drop)
    }

    fn spend(&mut self, bytes: usize) -> hognose::Result<()> {
        self.room = (self.room.checked_sub(bytes))
            .ok_or_else(|| refusal("the request is longer than its limit; raise it with Engine(request_bytes=...)"))?;
        Ok(())
    }

    fn add_text(&mut self, string: &Bound<'py, PyString>) -> hognose::Result<()> {
        // The stable ABI of Python 3.9 does not lend a string's bytes.
        if let Ok(encoded) = string.encode_utf8()
            && let Ok(text) = str::from_utf8(encoded.as_bytes())
        {
            self.spend(text.len())?;
            return self.builder.text(text).map(drop);
        }
        let text = text(string).map_err(refusal)?;
        self.spend(text.len())?;
        self.builder.text(&text).map(drop)
    }

    fn add(&mut self, object: &Bound<'py, PyAny>) -> hognose::Result<()> {
        let is_instance =
            |(class, _): &&(Py<PyType>, String)| object.is_instance(class.bind(object.py())).unwrap_or(false);
        if let Some((_, name)) = self.classes.and_then(|classes| classes.iter().find(is_instance)) {
            self.builder.value(&Value::opaque(name, object.clone().unbind()))?;
        } else if let Ok(string) = object.cast::<PyString>() {
            self.add_text(string)?;
        } else if let Ok(truth) = object.cast::<PyBool>() {
            self.builder.boolean(truth.is_true())?;
        } else if object.is_instance_of::<PyInt>() {
            match object.extract() {
                Ok(number) => self.builder.integer(number).map(drop)?,
                Err(_) => self.add_long_integer(object)?,
            }
        } else if let Ok(dict) = object.cast_exact::<PyDict>() {
            self.add_record(object, &Record::Dict(dict))?;
        } else if let Ok(list) = object.cast::<PyList>() {
            self.add_items(object, list.iter())?;
        } else if object.is_none() {
            self.builder.null()?;
        } else if let Ok(number) = object.cast::<PyFloat>() {
            self.builder.float(number.value())?;
        } else {
            self.add_other(object)?;
        }
        Ok(())
    }

    fn add_long_integer(&mut self, object: &Bound<'py, PyAny>) -> hognose::Result<()> {
        let digits = object.py().get_type::<PyInt>().call_method1("__repr__", (object,));
        let digits = digits.and_then(|digits| digits.extract::<String>()).unwrap_or_default();
        self.spend(digits.len())?;
        self.digits += digits.len() * (1 + digits.len() / 1000);
        if self.digits > MOST_DIGITS {
            return Err(refusal(format_args!("the long integers are past the fixed limit of {MOST_DIGITS} digits")));
        }
        self.builder.digits(&digits).map(drop).or_else(|error| self.refuse(object, error.message()))
    }

    fn add_other(&mut self, object: &Bound<'py, PyAny>) -> hognose::Result<()> {
        if let Ok(tuple) = object.cast::<PyTuple>() {
            return self.add_items(object, tuple.iter());
        } else if let Ok(table) = object.cast::<Variables>() {
            return self.builder.value(table.get().0.as_value()).map(drop);
        }
        // A plan keeps its hands on the host's own objects.
        let is_for_plan = self.classes.is_some();
        if let Some(record) = Record::of(object).filter(|record| !is_for_plan || matches!(record, Record::Mapping(_))) {
            self.add_record(object, &record)
        } else if let Some(number) = shape::unboxed(object) {
            self.add(&number)
        } else if is_for_plan {
            // No class that is registered has such a name, so this handle has no members.
            let name = format!("{} object", type_name(object));
            self.builder.value(&Value::opaque(&name, object.clone().unbind())).map(drop)
        } else {
            self.add_scalar(object).or_else(|error| self.refuse(object, error.message()))
        }
    }

    fn add_scalar(&mut self, object: &Bound<'py, PyAny>) -> hognose::Result<()> {
        let iso = || object.call_method0("isoformat").and_then(|iso| iso.extract::<String>()).map_err(refusal);
        if object.is_instance_of::<PyDateTime>() {
            self.builder.datetime(&iso()?)?;
        } else if object.is_instance_of::<PyDate>() {
            self.builder.date(&iso()?)?;
        } else if object.is_instance_of::<PyTime>() {
            self.builder.time(&iso()?)?;
        } else if object.is_instance_of::<PyDelta>() {
            let field = |name| object.getattr(name).and_then(|it| it.extract::<i64>()).map(i128::from).map_err(refusal);
            self.builder
                .duration((field("days")? * 86_400 + field("seconds")?) * 1_000_000 + field("microseconds")?)?;
        } else if let Some(number) = shape::decimal(object) {
            self.builder.float(number)?;
        } else {
            let name = type_name(object);
            return Err(refusal(format_args!(
                "a value of type {name} is not data; give None, bool, int, float, str, list or dict"
            )));
        }
        Ok(())
    }

    /// What keeps the reader from going into `container`.
    fn obstacle(&self, container: &Bound<'py, PyAny>) -> Option<String> {
        if self.open.iter().any(|(outer, _)| outer.is(container)) {
            return Some("the data is cyclic: it holds itself".into());
        }
        (self.open.len() == self.deepest).then(|| format!("the data is nested more than {NESTING} deep"))
    }

    fn add_at(
        &mut self,
        container: &Bound<'py, PyAny>,
        place: Place<'py>,
        value: &Bound<'py, PyAny>,
    ) -> hognose::Result<()> {
        self.open.push((container.clone(), place));
        self.add(value)?;
        self.open.pop();
        Ok(())
    }

    fn add_items(
        &mut self,
        container: &Bound<'py, PyAny>,
        items: impl Iterator<Item = Bound<'py, PyAny>>,
    ) -> hognose::Result<()> {
        if let Some(problem) = self.obstacle(container) {
            return self.refuse(container, problem);
        }
        self.builder.open_list()?;
        for (at, item) in items.enumerate() {
            self.add_at(container, Place::Index(at), &item)?;
        }
        self.builder.close().map(drop)
    }

    fn add_record(&mut self, container: &Bound<'py, PyAny>, record: &Record<'_, 'py>) -> hognose::Result<()> {
        if let Some(problem) = self.obstacle(container) {
            return self.refuse(container, problem);
        }
        let entries = match record.entries() {
            Ok(entries) => entries,
            Err(raised) => return self.refuse(container, raised),
        };
        if let Some((key, _)) = entries.iter().find(|(key, _)| !key.is_instance_of::<PyString>()) {
            return self.refuse(container, wrong_key(key).message());
        }
        self.builder.open_object()?;
        for (key, value) in entries {
            let key = key.cast_into::<PyString>().map_err(refusal)?;
            self.add_text(&key)?;
            self.add_at(container, Place::Key(key), &value)?;
        }
        self.builder.close().map(drop)
    }
}

pub fn wrong_key(key: &Bound<'_, PyAny>) -> Error {
    refusal(format_args!("a key must be a str, not {}", type_name(key)))
}

fn type_name(object: &Bound<'_, PyAny>) -> String {
    object.get_type().name().map(|name| name.to_string()).unwrap_or_default()
}
