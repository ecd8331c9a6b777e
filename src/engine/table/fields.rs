//! The small values of a column, as the fields of a block of rows.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayAccessor, downcast_dictionary_array, downcast_run_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;

use super::times::{self, Temporal};
use crate::data::{Content, Field};
use crate::runtime::lookup::PathStep;

/// Writes what `steps` lead to, from each of the array's `positions`, to every `stride`th field. What is not a small value
/// is left unread.
pub(super) fn fill<'t>(
    array: &'t dyn Array,
    steps: &[PathStep],
    positions: &[usize],
    fields: &mut [Field<'t>],
    stride: usize,
) {
    if let Some((values, positions)) = decoded(array, positions) {
        fill(values, steps, &positions, fields, stride);
    } else if let [PathStep::Key(name), further @ ..] = steps
        && let Some((member, _)) = member(array, name)
    {
        fill(member, further, positions, fields, stride);
    } else if steps.is_empty() {
        fill_plain(array, Slots { positions, fields, stride });
    } else {
        Slots { positions, fields, stride }.fill(|_| Field::UNREAD);
    }
    if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
        for (&at, field) in positions.iter().zip(fields.iter_mut().step_by(stride)) {
            if nulls.is_null(at) {
                *field = if steps.is_empty() { Field::NULL } else { Field::UNREAD };
            }
        }
    }
}

/// If the array is a dictionary or has runs: its values, and the place among them of each of `positions`.
pub(super) fn decoded<'t>(array: &'t dyn Array, positions: &[usize]) -> Option<(&'t dyn Array, Vec<usize>)> {
    let (values, mut places): (_, Vec<usize>) = downcast_dictionary_array!(
        array => (array.values(), positions.iter().map(|&at| array.keys().value(at).as_usize()).collect()),
        _ => downcast_run_array!(
            array => (array.values(), positions.iter().map(|&at| array.get_physical_index(at)).collect()),
            _ => return None,
        ),
    );
    // The key of a null can be anything.
    let last = values.len().checked_sub(1)?;
    places.iter_mut().for_each(|place| *place = last.min(*place));
    Some((values, places))
}

/// The member of this name, if the array is a struct. Of several, it is the last, as in a dict.
pub(super) fn member<'t>(array: &'t dyn Array, name: &str) -> Option<(&'t dyn Array, &'t arrow_schema::Field)> {
    let array = array.as_struct_opt()?;
    let at = array.fields().iter().rposition(|field| field.name() == name)?;
    Some((array.column(at), &array.fields()[at]))
}

struct Slots<'s, 't> {
    positions: &'s [usize],
    fields: &'s mut [Field<'t>],
    stride: usize,
}

impl<'t> Slots<'_, 't> {
    #[inline(always)]
    fn fill(self, field_at: impl Fn(usize) -> Field<'t>) {
        for (row, &at) in self.positions.iter().enumerate() {
            self.fields[row * self.stride] = field_at(at);
        }
    }

    fn fill_integers<T: ArrowPrimitiveType<Native: TryInto<i64>>>(self, array: &dyn Array) {
        let numbers = array.as_primitive::<T>().values();
        self.fill(|at| numbers[at].try_into().map_or(Field::UNREAD, Field::from));
    }

    fn fill_floats<T: ArrowPrimitiveType<Native: Into<f64>>>(self, array: &dyn Array) {
        let numbers = array.as_primitive::<T>().values();
        self.fill(|at| Field::from(numbers[at].into()));
    }

    /// A table that came through the C interface may have been read from a file, with no check of its texts.
    fn fill_texts(self, texts: impl ArrayAccessor<Item = &'t str>) {
        self.fill(|at| {
            if texts.is_null(at) {
                return Field::NULL;
            }
            let text = texts.value(at);
            if text.is_ascii() || str::from_utf8(text.as_bytes()).is_ok() { text.into() } else { Field::UNREAD }
        });
    }
}

fn fill_plain<'t>(array: &'t dyn Array, slots: Slots<'_, 't>) {
    match array.data_type() {
        DataType::Null => slots.fill(|_| Field::NULL),
        DataType::Boolean => {
            let truths = array.as_boolean();
            slots.fill(|at| truths.value(at).into())
        }
        DataType::Int8 => slots.fill_integers::<Int8Type>(array),
        DataType::Int16 => slots.fill_integers::<Int16Type>(array),
        DataType::Int32 => slots.fill_integers::<Int32Type>(array),
        DataType::Int64 => slots.fill_integers::<Int64Type>(array),
        DataType::UInt8 => slots.fill_integers::<UInt8Type>(array),
        DataType::UInt16 => slots.fill_integers::<UInt16Type>(array),
        DataType::UInt32 => slots.fill_integers::<UInt32Type>(array),
        DataType::UInt64 => slots.fill_integers::<UInt64Type>(array),
        DataType::Float16 => slots.fill_floats::<Float16Type>(array),
        DataType::Float32 => slots.fill_floats::<Float32Type>(array),
        DataType::Float64 => slots.fill_floats::<Float64Type>(array),
        DataType::Utf8 => slots.fill_texts(array.as_string::<i32>()),
        DataType::LargeUtf8 => slots.fill_texts(array.as_string::<i64>()),
        DataType::Utf8View => slots.fill_texts(array.as_string_view()),
        DataType::Date32
        | DataType::Date64
        | DataType::Time32(_)
        | DataType::Time64(_)
        | DataType::Timestamp(_, None) => slots.fill(|at| match times::cell(array, at) {
            Some(Ok(Temporal::Plain(value))) => Field(Content::Scalar(value)),
            _ => Field::UNREAD,
        }),
        _ => slots.fill(|_| Field::UNREAD),
    }
}
