//! Python's objects to the engine's values.

use std::collections::BTreeMap;

use std::sync::Arc;

use hognose::{Error, ErrorKind, Value, ValueBuilder};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyString, PyType};

use crate::convert::text;
use crate::finalizing::{self, Imported};
use crate::running::raised_by_data;
use crate::shape::{self, Form, Member, Record, Written};
use crate::variables::Variables;

static IS_INSTANCE: Imported = Imported::new("builtins", "isinstance");

/// How deep one variable's value may be.
pub const NESTING: usize = 100;

/// How many digits the integers beyond 64 bits may have together. Converting one takes time by the square of its length,
/// so its digits count once more for each 1,000 of them.
const MOST_DIGITS: usize = 32_000_000;

/// The classes whose instances a plan may use.
pub type Classes = [(Py<PyType>, String)];

/// Objects that are not data, by their address, each with the handle that stands for it.
pub type Handles = BTreeMap<usize, Value>;

/// The host's function for the objects that are not data, as `default` is in `json.dumps`.
pub type Converter = Option<Arc<Py<PyAny>>>;

pub const TOO_LONG: &str = "the request is longer than its limit; raise it with Engine(request_bytes=...)";

pub fn refusal(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Request, message)
}

/// Where in a container the reader is.
enum Place<'py> {
    Index(usize),
    Key(Bound<'py, PyAny>),
    /// In what the container was converted to.
    Converted,
}

/// Reads one Python object into a value.
pub struct Reader<'r, 'py> {
    builder: ValueBuilder,
    /// The open containers, from the outermost.
    open: Vec<(Bound<'py, PyAny>, Place<'py>)>,
    /// How many more may be opened.
    levels: usize,
    /// How much more text there may be.
    room: usize,
    /// The digits that have been converted, for this value and those read with it.
    digits: usize,
    /// Whether code will see it, so that tuples and integer keys stay what they are.
    is_for_code: bool,
    default: Option<&'r Py<PyAny>>,
    /// Whether what is not data is an error only once a run reads it.
    is_patient: bool,
    /// If given, an object that is not data becomes a handle.
    classes: Option<&'r Classes>,
    /// The variable that is read, for messages.
    variable: Option<&'r str>,
    handles: Option<&'r Handles>,
}

impl<'r, 'py> Reader<'r, 'py> {
    /// `levels` is how many containers are around a variable's value: one in a table, and two in a request.
    pub fn new(levels: usize) -> Self {
        Self {
            builder: ValueBuilder::new(),
            open: Vec::new(),
            levels: NESTING + levels,
            room: usize::MAX,
            digits: 0,
            is_for_code: false,
            default: None,
            is_patient: false,
            classes: None,
            variable: None,
            handles: None,
        }
    }

    /// For what is already `depth` containers down in a variable.
    pub fn below(depth: usize) -> Self {
        Self { levels: NESTING.saturating_sub(depth), ..Self::new(0) }
    }

    pub fn of_variable(name: &'r str) -> Self {
        Self { variable: Some(name), ..Self::new(0) }
    }

    pub fn for_code(self, default: &'r Converter) -> Self {
        Self { is_for_code: true, default: default.as_deref(), ..self }
    }

    pub fn patient(self) -> Self {
        Self { is_patient: true, ..self }
    }

    pub fn within(self, request_bytes: usize) -> Self {
        Self { room: request_bytes, ..self }
    }

    pub fn with_handles(self, classes: &'r Classes) -> Self {
        Self { classes: Some(classes), ..self }
    }

    pub fn giving_back(self, handles: &'r Handles) -> Self {
        Self { handles: Some(handles), ..self }
    }

    pub fn read(self, object: &Bound<'py, PyAny>) -> hognose::Result<Value> {
        self.read_among(&Member { object: object.clone(), declared: None }, &mut 0)
    }

    /// As [`Self::read`], for one of several values that share a count of digits.
    pub fn read_among(mut self, member: &Member<'py>, digits: &mut usize) -> hognose::Result<Value> {
        self.digits = *digits;
        let added = self.add(&member.object, member.declared.as_ref()).map_err(|error| self.placed(&error));
        *digits = self.digits;
        added.and_then(|()| self.builder.finish())
    }

    pub fn read_table(self, table: &Bound<'py, PyAny>) -> hognose::Result<hognose::Variables> {
        let py = table.py();
        let record = shape::as_table(table, self.default).map_err(|raised| raised_by_data(py, raised))?;
        self.read(record.as_ref().unwrap_or(table))?.try_into()
    }

    /// Reads what is no container.
    pub fn read_scalar(mut self, object: &Bound<'py, PyAny>, form: Form<'py>) -> hognose::Result<Value> {
        self.add_form(object, form, None)?;
        self.builder.finish()
    }

    /// The error, with the way to where the reader is.
    pub fn placed(&self, error: &Error) -> Error {
        let key = |key: &str| format!("[{:?}]", key.chars().take(40).collect::<String>());
        let places = self.open.iter().filter_map(|(_, place)| match place {
            Place::Index(at) => Some(format!("[{at}]")),
            Place::Key(name) if let Ok(name) = name.cast::<PyString>() => Some(key(&name.to_string_lossy())),
            Place::Key(number) => Some(number.extract::<i64>().map_or("[...]".into(), |number| format!("[{number}]"))),
            Place::Converted => None,
        });
        let steps: Vec<_> = self.variable.map(key).into_iter().chain(places).take(9).collect();
        let problem = error.message();
        match steps.len() {
            0 => error.clone(),
            1..=8 => Error::new(error.kind(), format_args!("{problem}, at {}", steps.concat())),
            _ => Error::new(error.kind(), format_args!("{problem}, at {}...", steps[..8].concat())),
        }
    }

    /// Meets an object that is not data, or that raised an exception when it was read.
    #[cold]
    fn refuse(&mut self, object: &Bound<'py, PyAny>, error: Error) -> hognose::Result<()> {
        if error.kind() == ErrorKind::Cancelled {
            return Err(error);
        } else if let Some(handle) = self.handles.and_then(|handles| handles.get(&object.as_ptr().addr())) {
            return self.builder.value(handle).map(drop);
        } else if !self.is_patient {
            return Err(error);
        }
        let error = self.placed(&error);
        let name = format!("{} object", type_name(object));
        self.spend(name.len() + error.message().len())?;
        self.builder.value(&Value::unreadable(error, &name, object.clone().unbind())).map(drop)
    }

    fn spend(&mut self, bytes: usize) -> hognose::Result<()> {
        self.room = self.room.checked_sub(bytes).ok_or_else(|| refusal(TOO_LONG))?;
        Ok(())
    }

    fn add_text(&mut self, string: &Bound<'py, PyString>) -> hognose::Result<()> {
        let text = text(string).map_err(refusal)?;
        self.spend(text.len())?;
        self.builder.text(&text).map(drop)
    }

    fn add(&mut self, object: &Bound<'py, PyAny>, declared: Option<&Bound<'py, PyType>>) -> hognose::Result<()> {
        let form = match self.classes.map(|classes| handle_name(object, classes)) {
            Some(Ok(Some(name))) => {
                return self.builder.value(&Value::opaque(&name, object.clone().unbind())).map(drop);
            }
            Some(Err(raised)) => Err(raised),
            _ => Form::of(object, declared),
        };
        match form {
            Ok(form) => self.add_form(object, form, declared),
            Err(raised) => self.refuse(object, raised_by_data(object.py(), raised)),
        }
    }

    #[inline(always)]
    fn add_form(
        &mut self,
        object: &Bound<'py, PyAny>,
        form: Form<'py>,
        declared: Option<&Bound<'py, PyType>>,
    ) -> hognose::Result<()> {
        match form {
            Form::Null => self.builder.null().map(drop),
            Form::Bool(truth) => self.builder.boolean(truth).map(drop),
            Form::Integer(number) => match number.extract() {
                Ok(small) => self.builder.integer(small).map(drop),
                Err(_) => self.add_long_integer(&number),
            },
            Form::Float(number) => self.builder.float(number).map(drop),
            Form::Text(text) => self.add_text(&text),
            Form::Written(kind, text) => self.add_written(kind, &text).or_else(|error| self.refuse(object, error)),
            Form::Microseconds(count) => self.builder.duration(count).map(drop),
            container => self.add_container(object, container, declared),
        }
    }

    fn add_written(&mut self, kind: Written, text: &str) -> hognose::Result<()> {
        self.spend(text.len())?;
        self.count_digits(if text.len() > 64 { text.len() } else { 0 })?;
        match kind {
            Written::Decimal => self.builder.decimal(text),
            Written::Date => self.builder.date(text),
            Written::Time => self.builder.time(text),
            Written::DateTime { is_folded: false } => self.builder.datetime(text),
            Written::DateTime { is_folded: true } => self.builder.folded_datetime(text),
        }
        .map(drop)
    }

    fn count_digits(&mut self, count: usize) -> hognose::Result<()> {
        self.digits += count * (1 + count / 1000);
        if self.digits > MOST_DIGITS {
            return Err(refusal(format_args!("the long numbers are past the fixed limit of {MOST_DIGITS} digits")));
        }
        Ok(())
    }

    fn add_long_integer(&mut self, object: &Bound<'py, PyAny>) -> hognose::Result<()> {
        let digits = object.py().get_type::<PyInt>().call_method1("__repr__", (object,));
        let digits = digits.and_then(|digits| digits.extract::<String>()).unwrap_or_default();
        self.spend(digits.len())?;
        self.count_digits(digits.len())?;
        self.builder.digits(&digits).map(drop).or_else(|error| self.refuse(object, error))
    }

    /// Goes into an object, or into what it is converted to.
    #[inline(never)]
    fn add_container(
        &mut self,
        object: &Bound<'py, PyAny>,
        form: Form<'py>,
        declared: Option<&Bound<'py, PyType>>,
    ) -> hognose::Result<()> {
        if self.open.iter().any(|(outer, _)| outer.is(object)) {
            return self.refuse(object, refusal("the data is cyclic: it holds itself"));
        }
        let is_conversion = matches!(form, Form::Convertible(_) | Form::Unknown);
        if self.levels == 0 && !is_conversion || self.open.len() > 2 * NESTING + 4 {
            return self.refuse(object, refusal(format_args!("the data is nested more than {NESTING} deep")));
        }
        let converted = match form {
            Form::List(list) => {
                self.builder.open_list()?;
                return self.add_items(object, list.iter(), declared);
            }
            Form::Tuple(tuple, names) => {
                let names: Vec<String> =
                    names.iter().flatten().map(|name| name.extract().unwrap_or_default()).collect();
                let names: Vec<_> = names.iter().map(String::as_str).collect();
                if self.is_for_code { self.builder.open_tuple(&names) } else { self.builder.open_list() }?;
                return self.add_items(object, tuple.iter(), declared);
            }
            Form::Record(record) => return self.add_record(object, &record, declared),
            Form::Convertible(convert) => finalizing::call(&convert, (object,), None).map(Some),
            _ if let Ok(table) = object.cast::<Variables>() => {
                return self.builder.value(table.get().0.as_value()).map(drop);
            }
            _ if self.handles.is_some_and(|handles| handles.contains_key(&object.as_ptr().addr())) => Ok(None),
            _ => shape::converted(object, self.default),
        };
        match converted {
            Ok(Some(converted)) => self.add_at(object, Place::Converted, &converted, declared),
            Ok(None) => {
                let remedy =
                    if self.is_for_code { "convert it, or give the engine a default=" } else { "give what JSON has" };
                self.refuse(
                    object,
                    refusal(format_args!("a value of type {} is not data; {remedy}", type_name(object))),
                )
            }
            Err(raised) => self.refuse(object, raised_by_data(object.py(), raised)),
        }
    }

    #[inline(always)]
    fn add_at(
        &mut self,
        container: &Bound<'py, PyAny>,
        place: Place<'py>,
        value: &Bound<'py, PyAny>,
        declared: Option<&Bound<'py, PyType>>,
    ) -> hognose::Result<()> {
        self.open.push((container.clone(), place));
        self.add(value, declared)?;
        self.open.pop();
        Ok(())
    }

    /// Fills and closes the list or tuple that has just been opened.
    fn add_items(
        &mut self,
        container: &Bound<'py, PyAny>,
        items: impl Iterator<Item = Bound<'py, PyAny>>,
        declared: Option<&Bound<'py, PyType>>,
    ) -> hognose::Result<()> {
        self.levels -= 1;
        for (at, item) in items.enumerate() {
            self.add_at(container, Place::Index(at), &item, declared)?;
        }
        self.levels += 1;
        self.builder.close().map(drop)
    }

    /// Refuses a key that is neither a text nor, where that may be, an integer.
    fn check_key(&self, key: &Bound<'py, PyAny>) -> hognose::Result<()> {
        match Form::of(key, None).map_err(|raised| raised_by_data(key.py(), raised))? {
            Form::Text(_) => Ok(()),
            Form::Bool(_) if self.is_for_code => Ok(()),
            Form::Integer(number) if self.is_for_code && is_short(&number) => Ok(()),
            _ => Err(refusal(format_args!(
                "a key must be a str{}, not {}",
                if self.is_for_code { " or an int" } else { "" },
                type_name(key)
            ))),
        }
    }

    fn add_record(
        &mut self,
        container: &Bound<'py, PyAny>,
        record: &Record<'py>,
        declared: Option<&Bound<'py, PyType>>,
    ) -> hognose::Result<()> {
        let py = container.py();
        // Reading a value can run Python code, which could change the record, so this is a copy.
        let entries: Vec<_> = match record {
            Record::Dict(dict) => dict.iter().map(|(key, value)| (key, Some(value))).collect(),
            _ => match record.keys() {
                Ok(keys) => keys.into_iter().map(|key| (key, None)).collect(),
                Err(raised) => return self.refuse(container, raised_by_data(py, raised)),
            },
        };
        let mut unusual_keys = entries.iter().filter(|(key, _)| !key.is_exact_instance_of::<PyString>());
        if let Err(error) = unusual_keys.try_for_each(|(key, _)| self.check_key(key)) {
            return self.refuse(container, error);
        }
        self.builder.open_object()?;
        self.levels -= 1;
        for (key, value) in entries {
            let member = match value {
                Some(object) => Ok(Some(Member { object, declared: declared.cloned() })),
                None => record.get(&key, declared),
            };
            let Some(member) = member.transpose() else { continue };
            let form = Form::of(&key, None).map_err(|raised| raised_by_data(py, raised))?;
            self.add_form(&key, form, None)?;
            self.open.push((container.clone(), Place::Key(key)));
            match member {
                Ok(Member { object, declared }) => self.add(&object, declared.as_ref())?,
                Err(raised) => self.refuse(&raised.value(py).clone().into_any(), raised_by_data(py, raised))?,
            }
            self.open.pop();
        }
        self.levels += 1;
        self.builder.close().map(drop)
    }
}

/// Whether an integer surely has no more than the 4,300 digits that data may have.
pub fn is_short(number: &Bound<'_, PyAny>) -> bool {
    const BITS: usize = 14_284;
    let bits = || number.py().get_type::<PyInt>().call_method1("bit_length", (number,))?.extract::<usize>();
    number.extract::<i64>().is_ok() || bits().is_ok_and(|bits| bits <= BITS)
}

/// The name of the handle that stands for an object in a plan, unless the plan reads it as data.
fn handle_name(object: &Bound<'_, PyAny>, classes: &Classes) -> PyResult<Option<String>> {
    for (class, name) in classes {
        if IS_INSTANCE.call(object.py(), (object, class))?.is_truthy()? {
            return Ok(Some(name.clone()));
        }
    }
    let is_data = object.is_exact_instance_of::<Variables>() || shape::is_data_in_plans(object)?;
    // No class that is registered has such a name, so this handle has no members.
    Ok((!is_data).then(|| format!("{} object", type_name(object))))
}

fn type_name(object: &Bound<'_, PyAny>) -> String {
    object.get_type().name().map(|name| name.to_string()).unwrap_or_default()
}
