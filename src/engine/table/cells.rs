//! A row of a batch as a lookup, which makes a value of each cell that is asked for.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, UInt64Type};
use arrow_array::{Array, OffsetSizeTrait, RecordBatch};
use arrow_schema::DataType;

use super::fields;
use super::times::{self, Temporal};
use crate::base::error::{Error, Quoted, Result, error};
use crate::base::platform::HashMap;
use crate::data::path::position;
use crate::data::{Content, Field, Kind, Value, ValueBuilder};
use crate::runtime::lookup::{Lookup, PathStep, Peek};

pub(super) struct Batch {
    records: RecordBatch,
    /// The place of each name among the columns. Of several, it is the last, as in a dict.
    places: HashMap<String, usize>,
}

impl Batch {
    pub fn new(records: RecordBatch) -> Self {
        let names = records.schema_ref().fields().iter().map(|field| field.name().clone());
        Self { places: names.zip(0..).collect(), records }
    }

    /// The column that a path starts from.
    pub fn column_of(&self, path: &[PathStep]) -> Option<&dyn Array> {
        let &PathStep::Key(name) = path.first()? else { return None };
        self.cell(name, 0).map(|cell| cell.array)
    }

    fn cell(&self, name: &str, at: usize) -> Option<Cell<'_>> {
        let place = *self.places.get(name)?;
        Some(Cell { array: self.records.column(place), field: self.records.schema_ref().field(place), at })
    }
}

pub(super) struct Cells<'b> {
    batch: &'b Batch,
    /// Only one thread uses it, but a lookup has to be `Sync`.
    row: AtomicUsize,
}

impl<'b> Cells<'b> {
    pub fn new(batch: &'b Batch) -> Self {
        Self { batch, row: 0.into() }
    }

    #[inline(always)]
    pub fn move_to(&self, row: usize) {
        self.row.store(row, Ordering::Relaxed);
    }

    fn cell(&self, name: &str) -> Option<Cell<'b>> {
        self.batch.cell(name, self.row.load(Ordering::Relaxed))
    }
}

impl Lookup for Cells<'_> {
    fn variable(&self, name: &str) -> Result<Option<Value>> {
        self.cell(name).map(|cell| cell.value(name)).transpose()
    }

    fn names(&self) -> Result<Vec<String>> {
        Ok(self.batch.records.schema_ref().fields().iter().map(|field| field.name().clone()).collect())
    }

    fn peek(&self, read: Peek<'_, '_, '_>) {
        let Some(whole) = self.cell(read.name()) else { return read.missing() };
        if let Some(cell) = read.steps().try_fold(whole, Cell::child)
            && !cell.array.data_type().is_nested()
            && let Ok(value) = cell.value(read.name())
            && value.kind() != Kind::Opaque
        {
            read.value(Ok(value));
        }
    }
}

#[derive(Clone, Copy)]
struct Cell<'t> {
    array: &'t dyn Array,
    field: &'t arrow_schema::Field,
    at: usize,
}

impl<'t> Cell<'t> {
    /// If it is a list: the cell of its first item, and the positions of all.
    fn items(self) -> Option<(Self, Range<usize>)> {
        fn between<O: OffsetSizeTrait>(offsets: &[O], at: usize) -> Range<usize> {
            offsets[at].as_usize()..offsets[at + 1].as_usize()
        }
        fn from<O: OffsetSizeTrait>(offsets: &[O], sizes: &[O], at: usize) -> Range<usize> {
            offsets[at].as_usize()..offsets[at].as_usize() + sizes[at].as_usize()
        }
        let Self { array, at, .. } = self;
        let (field, items, positions) = match array.data_type() {
            DataType::List(field) => {
                let lists = array.as_list::<i32>();
                (field, lists.values(), between(lists.offsets(), at))
            }
            DataType::LargeList(field) => {
                let lists = array.as_list::<i64>();
                (field, lists.values(), between(lists.offsets(), at))
            }
            DataType::ListView(field) => {
                let lists = array.as_list_view::<i32>();
                (field, lists.values(), from(lists.offsets(), lists.sizes(), at))
            }
            DataType::LargeListView(field) => {
                let lists = array.as_list_view::<i64>();
                (field, lists.values(), from(lists.offsets(), lists.sizes(), at))
            }
            DataType::FixedSizeList(field, size) => {
                let size = *size as usize;
                (field, array.as_fixed_size_list().values(), at * size..(at + 1) * size)
            }
            _ => return None,
        };
        Some((Self { array: items, field, at: positions.start }, positions))
    }

    /// What is one step below it, where that is plain to see.
    fn child(self, step: PathStep) -> Option<Self> {
        if self.array.is_null(self.at) {
            return None;
        }
        match step {
            PathStep::Key(name) => fields::member(self.array, name).map(|(array, field)| Self { array, field, ..self }),
            PathStep::Index(index) => {
                let (first, positions) = self.items()?;
                Some(Self { at: first.at + position(index, positions.len())?, ..first })
            }
        }
    }

    /// `column` is the name of the column that it is in, for messages.
    fn value(self, column: &str) -> Result<Value> {
        let mut builder = ValueBuilder::new();
        self.add_to(&mut builder, column)?;
        builder.finish()
    }

    fn add_to(self, builder: &mut ValueBuilder, column: &str) -> Result<()> {
        let mut small = [Field::UNREAD];
        fields::fill(self.array, &[], &[self.at], &mut small, 1);
        match small[0].0 {
            Content::Scalar(value) => builder.push(value).map(drop),
            Content::Text(text) => builder.text(text).map(drop),
            _ => self.add_other_to(builder, column),
        }
    }

    fn add_other_to(self, builder: &mut ValueBuilder, column: &str) -> Result<()> {
        let Self { array, field, at } = self;
        if let Some((values, places)) = fields::decoded(array, &[at]) {
            return Self { array: values, field, at: places[0] }.add_to(builder, column);
        } else if let Some((first, positions)) = self.items() {
            builder.open_list()?;
            for at in positions {
                Self { at, ..first }.add_to(builder, column)?;
            }
            return builder.close().map(drop);
        }
        let added = match array.data_type() {
            DataType::Struct(members) => {
                builder.open_object()?;
                for (field, array) in members.iter().zip(array.as_struct().columns()) {
                    builder.text(field.name())?;
                    Self { array, field, at }.add_to(builder, column)?;
                }
                builder.close()
            }
            DataType::Map(..) => {
                let maps = array.as_map();
                let (key_field, value_field) = maps.entries_fields();
                builder.open_object()?;
                for at in maps.offsets()[at] as usize..maps.offsets()[at + 1] as usize {
                    Self { array: maps.keys(), field: key_field, at }.add_to(builder, column)?;
                    Self { array: maps.values(), field: value_field, at }.add_to(builder, column)?;
                }
                builder.close()
            }
            DataType::UInt64 => builder.digits(&array.as_primitive::<UInt64Type>().value(at).to_string()),
            DataType::Decimal32(_, scale) => {
                add_decimal(builder, array.as_primitive::<Decimal32Type>().value(at), *scale)
            }
            DataType::Decimal64(_, scale) => {
                add_decimal(builder, array.as_primitive::<Decimal64Type>().value(at), *scale)
            }
            DataType::Decimal128(_, scale) => {
                add_decimal(builder, array.as_primitive::<Decimal128Type>().value(at), *scale)
            }
            DataType::Decimal256(_, scale) => {
                add_decimal(builder, array.as_primitive::<Decimal256Type>().value(at), *scale)
            }
            DataType::FixedSizeBinary(16) if field.extension_type_name() == Some("arrow.uuid") => {
                builder.text(&uuid_text(array.as_fixed_size_binary().value(at)))
            }
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => {
                builder.value(&unreadable(column, error!(Request, "a text is not UTF-8")))
            }
            other => match times::cell(array, at) {
                Some(Ok(Temporal::Plain(value))) => builder.push(value),
                Some(Ok(Temporal::Zoned(moment))) => builder.moment(moment),
                Some(Ok(Temporal::Microseconds(count))) => builder.duration(count),
                Some(Err(error)) => builder.value(&unreadable(column, error)),
                None => builder.value(&unreadable(column, error!(Request, "a value of type {other} is not data"))),
            },
        };
        added.map(drop)
    }
}

fn add_decimal(builder: &mut ValueBuilder, units: impl std::fmt::Display, scale: i8) -> Result<&mut ValueBuilder> {
    builder.decimal(&format!("{units}E{}", -i32::from(scale)))
}

fn uuid_text(bytes: &[u8]) -> String {
    let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

/// What fails only a run that reads it.
#[cold]
fn unreadable(column: &str, cause: Error) -> Value {
    let error = error!(Request, "{}, in the column {}", cause.message(), Quoted(column));
    Value::unreadable(error, "cell", ())
}
