//! Building a value piece by piece, for a host whose data has no JSON text.

use std::fmt;
use std::sync::Arc;

use super::{Builder, FieldNames, Val, Value};
use crate::base::error::{Error, Result, error, fail};
use crate::base::limits::{DATA_NESTING, INTEGER_DIGITS, JSON_STRUCTURE_BYTES, MOST_BYTES};
use crate::semantics::decimal::Decimal;
use crate::semantics::time::{Date, Delta, Moment};

/// A request and its table are each a level above the data.
const DEPTH: usize = DATA_NESTING + 2;

/// Builds a [`Value`] in the order in which its JSON would be written. In an object, keys and values take turns, and a key
/// is a text, an integer or a bool.
///
/// Each method fails with a `RequestError` if the value would be past the limits that hold for JSON, or malformed.
///
/// ```
/// use hognose::{Value, ValueBuilder};
///
/// let mut builder = ValueBuilder::new();
/// builder.open_object()?.text("bag")?.open_list()?.float(1.0)?.value(&Value::from("rope"))?.close()?.close()?;
/// assert_eq!(builder.finish()?.to_string(), r#"{"bag":[1.0,"rope"]}"#);
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Default)]
pub struct ValueBuilder {
    builder: Builder,
    /// The mark of each open container, and what it is.
    open: Vec<(usize, Container)>,
    /// By how much it must stay under the depth of a request.
    levels_above: usize,
}

enum Container {
    List,
    Tuple(Option<FieldNames>),
    Object { has_integer_keys: bool },
}

fn malformed(error: Error) -> Error {
    error!(Request, "{}", error.message())
}

impl ValueBuilder {
    /// A builder that has been given nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// A builder of what is at most a table.
    pub(super) fn for_table() -> Self {
        Self { levels_above: 1, ..Self::default() }
    }

    fn expects_key(&self) -> bool {
        matches!(self.open.last(), Some((mark, Container::Object { .. })) if (self.builder.open() - mark).is_multiple_of(2))
    }

    fn check_room(&self, depth: usize, text: usize) -> Result<()> {
        if self.levels_above + self.open.len() + depth > DEPTH {
            fail!(Request, "the data is nested more than {DATA_NESTING} deep");
        } else if self.builder.document.text.len().saturating_add(text) > MOST_BYTES {
            fail!(Request, "the data holds more than 2 GiB of text");
        } else if self.builder.structure_bytes() > JSON_STRUCTURE_BYTES {
            fail!(Request, "the data holds more values than fit the fixed limit of {} MiB", JSON_STRUCTURE_BYTES >> 20);
        }
        Ok(())
    }

    pub(crate) fn push(&mut self, value: Val) -> Result<&mut Self> {
        if !matches!(value, Val::Str(_)) && self.expects_key() {
            match self.open.last_mut() {
                Some((_, Container::Object { has_integer_keys })) if value.is_integer() => *has_integer_keys = true,
                _ => fail!(Request, "the keys of an object must be texts or integers"),
            }
        }
        self.builder.push(value);
        self.check_room(0, 0).map(|()| self)
    }

    /// Adds `null`.
    pub fn null(&mut self) -> Result<&mut Self> {
        self.push(Val::None)
    }

    /// Adds a bool.
    pub fn boolean(&mut self, truth: bool) -> Result<&mut Self> {
        self.push(truth.into())
    }

    /// Adds an integer.
    pub fn integer(&mut self, number: i64) -> Result<&mut Self> {
        self.push(Val::Int(number))
    }

    /// Adds an integer of any size, from its sign and decimal digits.
    pub fn digits(&mut self, digits: &str) -> Result<&mut Self> {
        let Some(number) =
            (digits.trim_start_matches('-').len() <= INTEGER_DIGITS).then(|| digits.parse().ok()).flatten()
        else {
            fail!(Request, "an integer must be at most {INTEGER_DIGITS} digits")
        };
        let number = self.builder.integer(number);
        self.push(number)
    }

    /// Adds a float.
    pub fn float(&mut self, number: f64) -> Result<&mut Self> {
        self.push(number.into())
    }

    /// Adds a string, or a key.
    pub fn text(&mut self, text: &str) -> Result<&mut Self> {
        self.check_room(0, text.len())?;
        let text = self.builder.text(text);
        self.push(text)
    }

    /// Adds a date, from its ISO text.
    pub fn date(&mut self, iso: &str) -> Result<&mut Self> {
        self.push(Val::Date(Date::from_iso(iso).map_err(malformed)?))
    }

    /// Adds a time of day, from its ISO text, which may have an offset.
    pub fn time(&mut self, iso: &str) -> Result<&mut Self> {
        let moment = Moment::from_time_iso(iso).map_err(malformed)?;
        let time = if moment.offset.is_some() {
            Val::ZonedTime(self.builder.moment(moment))
        } else {
            Val::Time(moment.local.time())
        };
        self.push(time)
    }

    /// Adds a date and time, from its ISO text, which may have an offset.
    pub fn datetime(&mut self, iso: &str) -> Result<&mut Self> {
        self.moment(Moment::from_iso(iso).map_err(malformed)?)
    }

    /// The same with Python's `fold=1`: a local time on the second pass of an hour that the zone repeats.
    pub fn folded_datetime(&mut self, iso: &str) -> Result<&mut Self> {
        let moment = Moment::from_iso(iso).map_err(malformed)?;
        self.moment(Moment { local: moment.local.folded(), ..moment })
    }

    pub(crate) fn moment(&mut self, moment: Moment) -> Result<&mut Self> {
        let datetime = if moment.offset.is_some() {
            Val::ZonedDateTime(self.builder.moment(moment))
        } else {
            Val::DateTime(moment.local)
        };
        self.push(datetime)
    }

    /// Adds a decimal, from its text.
    pub fn decimal(&mut self, text: &str) -> Result<&mut Self> {
        let decimal = self.builder.decimal(Decimal::parse(text).map_err(malformed)?);
        self.push(decimal)
    }

    /// Adds a duration.
    pub fn duration(&mut self, microseconds: i128) -> Result<&mut Self> {
        let duration = self.builder.delta(Delta::new(microseconds).map_err(malformed)?);
        self.push(duration)
    }

    /// Adds a copy of a whole value.
    pub fn value(&mut self, value: &Value) -> Result<&mut Self> {
        let (depth, text_bytes) = value.document.extent(value.root);
        self.check_room(depth, text_bytes)?;
        let copy = self.builder.copy(&value.document, value.root);
        self.push(copy)
    }

    /// Starts a list.
    pub fn open_list(&mut self) -> Result<&mut Self> {
        self.open(Container::List)
    }

    /// Starts a tuple. If it is given `fields`, code can also read its items by those names, as those of a named tuple.
    pub fn open_tuple(&mut self, fields: &[&str]) -> Result<&mut Self> {
        self.open(Container::Tuple((!fields.is_empty()).then(|| fields.iter().map(|&name| name.into()).collect())))
    }

    /// Starts an object.
    pub fn open_object(&mut self) -> Result<&mut Self> {
        self.open(Container::Object { has_integer_keys: false })
    }

    fn open(&mut self, container: Container) -> Result<&mut Self> {
        self.check_room(1, 0)?;
        self.open.push((self.builder.open(), container));
        Ok(self)
    }

    /// Ends the innermost list, tuple or object.
    pub fn close(&mut self) -> Result<&mut Self> {
        let is_whole = self.expects_key();
        let container = match self.open.pop_if(|(_, open)| is_whole || !matches!(open, Container::Object { .. })) {
            Some((mark, Container::Object { has_integer_keys: false })) => self.builder.dict(mark),
            Some((mark, Container::Object { has_integer_keys: true })) => self.builder.dict_with_integer_keys(mark),
            Some((mark, Container::List)) => self.builder.list(mark),
            Some((mark, Container::Tuple(fields))) => {
                let tuple = self.builder.tuple(mark);
                if let Some(names) = fields {
                    self.builder.name_fields(tuple, names);
                }
                tuple
            }
            None => fail!(Request, "there is no list to close, and no object whose keys all have values"),
        };
        self.push(container)
    }

    /// Gives the value.
    pub fn finish(self) -> Result<Value> {
        match *self.builder.pending() {
            [root] if self.open.is_empty() => Ok(Value { document: Arc::new(self.builder.document), root }),
            _ => fail!(Request, "exactly one value must be given, with all its lists and objects closed"),
        }
    }
}

impl fmt::Debug for ValueBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ValueBuilder").finish_non_exhaustive()
    }
}
